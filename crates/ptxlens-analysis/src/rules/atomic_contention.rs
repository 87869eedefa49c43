use ptxlens_report::{Dependency, Level, MudaType, Operation, Space};

use super::{Check, Context, Definition, Sink, Text};
use crate::symbolic::{Assumptions, FirstPass};

pub(super) const RULE: Definition = Definition {
    name: "atomic-contention",
    muda: MudaType::Waiting,
    level: Level::Warning,
    depends_on: &[Dependency::Code, Dependency::Launch],
    raises: None,
    summary: "All lanes of a warp update one global address.",
    explanation: "\
        Atomics on one address are applied one after another, so a warp's 32 updates take 32 turns, and \
        every other warp queues behind them.\n\n\
        The rule fires for floating-point updates. It is silent for integer ones, which ptxas combines \
        within the warp, and where lanes reach the update by their own data.",
    block: "256",
    bad: "
__global__ void sum(const float* in, float* total, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) atomicAdd(total, in[i]);
}",
    good: "
__global__ void sum(const float* in, float* total, int n) {
  float part = 0.0f;
  for (int i = threadIdx.x; i < n; i += blockDim.x) part += in[i];
  for (int d = 16; d > 0; d /= 2) part += __shfl_down_sync(~0u, part, d);
  if (threadIdx.x % 32 == 0) atomicAdd(total, part);
}",
    check: Check::Code(check),
};

fn check(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    let facts = context.facts();
    for (id, site) in facts
        .sites
        .iter()
        .filter(|(_, site)| (site.space, site.operation) == (Space::Global, Operation::Atomic))
    {
        let profile = &facts.trace.sites[id];
        let FirstPass::Costed(first) = profile.first else { continue };
        let lanes = facts.trace.domain.masks.warps(first.active)[first.warp as usize].count_ones();
        let is_sure = !profile
            .assumptions
            .intersects(Assumptions::DATA | Assumptions::AGREEING | Assumptions::SPACED_BY_BLOCK)
            && profile.later.is_none();
        let is_one_address = facts.trace.domain.lane_stride(first) == Some(0);
        if is_sure
            && is_one_address
            && lanes >= LEAST_LANES
            && facts.program.code.insts[site.inst].op.ty.is_float()
        {
            sink.at(site.inst, "one address", Some(lanes.into()), || Text {
                description: format!(
                    "{lanes} lanes of a warp update the same address{}",
                    context.assuming(profile)
                ),
                impact: format!("{lanes} atomic updates in turn where 1 would do"),
                suggestion:
                    "add up within the thread and then the warp, and let one lane do the atomic"
                        .to_owned(),
            });
        }
    }
}

const LEAST_LANES: u32 = 8;
