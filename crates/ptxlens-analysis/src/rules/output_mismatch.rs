use ptxlens_report::{Dependency, Level, MudaType};

use super::{Check, Definition};

pub(super) const RULE: Definition = Definition {
    name: "output-mismatch",
    muda: MudaType::Defects,
    level: Level::Error,
    since: 1,
    depends_on: &[Dependency::Code],
    raises: None,
    summary: "After a run, a buffer differs from what it should hold.",
    explanation: "\
        The reference is a tensor that the run is told to expect, or in a comparison of two builds, what the \
        older one computes from the same inputs. They must be equal unless a tolerance is given. An element \
        that the kernel never wrote counts as a NaN, or as all ones in an integer.\n\n\
        The finding is at the last store to the first wrong element, and has the diagnosis of `compare`.",
    fix_in_triton: None,
    block: "64",
    bad: "
__global__ void halves(float* out) {
  out[threadIdx.x] = threadIdx.x / 2;
}",
    good: "
__global__ void halves(float* out) {
  out[threadIdx.x] = threadIdx.x / 2.0f;
}",
    check: Check::OnlyInRuns,
};
