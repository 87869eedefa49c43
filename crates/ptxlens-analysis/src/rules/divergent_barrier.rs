use ptxlens_report::{Dependency, Level, MudaType};

use super::{Check, Context, Definition, Sink, Text};
use crate::defects::divergent_barriers;
use crate::symbolic::Divergence;

pub(super) const RULE: Definition = Definition {
    name: "divergent-barrier",
    muda: MudaType::Defects,
    level: Level::Error,
    since: 0,
    depends_on: &[Dependency::Code, Dependency::Launch, Dependency::KnownBlock],
    raises: None,
    summary: "Only some of a block's threads reach a barrier.",
    explanation: "\
        Every thread of the block must reach the same barrier. If some skip it and go on, the result is \
        undefined: the block can hang, or pass a later barrier in its place.\n\n\
        A finding names the branch and where the thread dependence enters. It needs evidence: threads \
        seen to go different ways, an index compared with a size, or a value that each thread loads from \
        an address of its own. The rule is silent where the other threads only exit, for barriers with a \
        thread count, and where the verdict hangs on an assumed block. It is a warning where the others meet no further \
        barrier, since an early `return` that stores something first compiles to the same code.",
    fix_in_triton: None,
    block: "256",
    bad: "
__global__ void halve(const float* in, float* out, int n) {
  __shared__ float stage[256];
  float v = 0.0f;
  if (threadIdx.x < n) {
    stage[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    v = stage[threadIdx.x / 2];
  }
  __syncthreads();
  stage[threadIdx.x] = v;
  __syncthreads();
  out[threadIdx.x] = stage[255 - threadIdx.x];
}",
    good: "
__global__ void halve(const float* in, float* out, int n) {
  __shared__ float stage[256];
  if (threadIdx.x < n) stage[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  float v = threadIdx.x < n ? stage[threadIdx.x / 2] : 0.0f;
  __syncthreads();
  stage[threadIdx.x] = v;
  __syncthreads();
  out[threadIdx.x] = stage[255 - threadIdx.x];
}",
    check: Check::Code(check),
};

fn check(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    let mut all = Vec::new();
    sink.searched = divergent_barriers(context.facts(), &mut all);
    all.sort_by_key(|found| found.may_be_exit);
    for found in all {
        let because = match found.divergence {
            Divergence::Seen if context.setup.is_block_assumed() => continue,
            Divergence::Seen | Divergence::Bounds => {
                format!("the thread index read at {}", context.place(found.origin))
            }
            Divergence::Data(load) => format!("what each thread loads at {}", context.place(load)),
        };
        let unless =
            if found.may_be_exit { ", unless the others return early in the source" } else { "" };
        let reported = sink.at(found.barrier, "barrier", None, || Text {
            description: format!("not every thread reaches this barrier: the branch at {} depends on {because}{unless}", context.place(found.branch)),
            impact: "undefined behaviour: a hang, or wrong results".to_owned(),
            suggestion: "move the barrier out of the branch, or make the condition or trip count the same for the whole block".to_owned(),
        });
        if let Some(reported) = reported.filter(|_| found.may_be_exit) {
            reported.finding.level = Level::Warning;
        }
    }
}
