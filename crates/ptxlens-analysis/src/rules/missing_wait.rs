use ptxlens_report::{Dependency, Level, MudaType};

use super::{Check, Context, Definition, ShownFor, Sink, Text, Witness};
use crate::defects::early_reads;

pub(super) const RULE: Definition = Definition {
    name: "missing-wait",
    muda: MudaType::Defects,
    level: Level::Error,
    since: 1,
    depends_on: &[Dependency::Code, Dependency::Launch, Dependency::KnownBlock],
    raises: None,
    summary: "What `cp.async` copies is read before it has surely arrived.",
    explanation: "\
        A barrier does not wait for asynchronous copies. Only a wait that covers the copy's group does, and \
        only for the thread that made the copy, so other warps need a barrier after it. `wait_group N` \
        leaves the newest N groups in flight.\n\n\
        The rule is silent where an address comes from data, and across an mbarrier or a call that is not \
        followed.",
    fix_in_triton: None,
    block: "128",
    bad: "
#include <cuda_pipeline.h>
__global__ void reverse(const float* in, float* out) {
  __shared__ float stage[128];
  __pipeline_memcpy_async(&stage[threadIdx.x], in + threadIdx.x, 4);
  __pipeline_commit();
  __syncthreads();
  out[threadIdx.x] = stage[127 - threadIdx.x];
}",
    good: "
#include <cuda_pipeline.h>
__global__ void reverse(const float* in, float* out) {
  __shared__ float stage[128];
  __pipeline_memcpy_async(&stage[threadIdx.x], in + threadIdx.x, 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  out[threadIdx.x] = stage[127 - threadIdx.x];
}",
    check: Check::Code(check),
};

fn check(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    if context.cannot_launch() {
        return;
    }
    let mut all = Vec::new();
    sink.searched = early_reads(context.facts(), &mut all);
    for found in all {
        let shown_for = ShownFor::for_thread(found.reader.max(found.copier));
        let witness = Witness {
            inst: found.load,
            subject: "copy in flight",
            certainty: found.certainty,
            shown_for,
        };
        context.report_defect(sink, witness, || {
            let (why, suggestion) = match found.wait.map(|wait| context.place(wait)) {
                None => (
                    "with no wait between".to_owned(),
                    "wait for the copy's group, and then pass a block barrier",
                ),
                Some(wait) if found.has_landed => (
                    format!("with no barrier after the wait at {wait}"),
                    "put a block barrier (`__syncthreads()`) after the wait",
                ),
                Some(wait) => (
                    format!("and the wait at {wait} leaves that copy in flight"),
                    "commit the copy before the wait, and let the wait leave fewer groups pending",
                ),
            };
            Text {
                description: format!(
                    "thread {} reads {} here, which thread {} copies at {}, {why}",
                    found.reader,
                    context.shared().describe(found.address),
                    found.copier,
                    context.place(found.copy)
                ),
                impact: "the read may get what was there before the copy".to_owned(),
                suggestion: suggestion.to_owned(),
            }
        });
    }
}
