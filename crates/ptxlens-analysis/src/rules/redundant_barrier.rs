use ptxlens_report::{Dependency, Level, MudaType};

use super::{Check, Context, Definition, Sink, Text};
use crate::defects::{Side, idle_barriers};

pub(super) const RULE: Definition = Definition {
    name: "redundant-barrier",
    muda: MudaType::Waiting,
    level: Level::Note,
    since: 0,
    depends_on: &[Dependency::Code],
    raises: None,
    summary: "A barrier has no memory access on one side.",
    explanation: "\
        A barrier orders the accesses before it against those after it. With none on one side, up to the \
        next barrier or the kernel's edge, it only makes warps wait.\n\n\
        Where a source line has several copies, all must be idle. The rule is silent in kernels with \
        named barriers, \
        and in Triton's, whose barriers the compiler places.",
    fix_in_triton: None,
    block: "256",
    bad: "
__global__ void reverse(float* data) {
  __shared__ float stage[256];
  stage[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = stage[255 - threadIdx.x];
  __syncthreads();
}",
    good: "
__global__ void reverse(float* data) {
  __shared__ float stage[256];
  stage[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = stage[255 - threadIdx.x];
}",
    check: Check::Code(check),
};

fn check(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    if context.shared().is_tritons() {
        return;
    }
    for (barrier, side) in idle_barriers(context.program()) {
        let (subject, reach) = match side {
            Side::Before => ("nothing before", "since the last barrier or the kernel's start"),
            Side::After => ("nothing after", "before the next barrier or the kernel's end"),
        };
        sink.at(barrier, subject, None, || Text {
            description: format!("this barrier orders nothing: there is no memory access {reach}"),
            impact: "1 needless wait for the whole block".to_owned(),
            suggestion: "remove it".to_owned(),
        });
    }
}
