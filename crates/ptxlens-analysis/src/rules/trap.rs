use ptxlens_report::{Dependency, Level, MudaType};

use super::{Check, Definition};

pub(super) const RULE: Definition = Definition {
    name: "trap",
    muda: MudaType::Defects,
    level: Level::Error,
    since: 1,
    depends_on: &[Dependency::Code],
    raises: None,
    summary: "A thread fails an assertion, or runs `trap`.",
    explanation: "\
        Either ends the launch, and on a card the context with it. Rust's panics and the bounds checks of \
        numba and Julia end so too.\n\n\
        Only a run finds it. A call through a bad function pointer and a stack overflow are reported under \
        this rule as well.",
    fix_in_triton: None,
    block: "64",
    bad: "
__global__ void count(int* out) {
  if (threadIdx.x >= 32) __trap();
  out[threadIdx.x] = threadIdx.x;
}",
    good: "
__global__ void count(int* out) {
  if (threadIdx.x >= 32) return;
  out[threadIdx.x] = threadIdx.x;
}",
    check: Check::OnlyInRuns,
};
