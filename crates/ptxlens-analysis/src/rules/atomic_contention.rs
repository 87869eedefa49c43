use ptxlens_parser::Keyword;
use ptxlens_report::{Dependency, Level, MudaType, Operation, Space};

use super::{Check, Context, Definition, Sink, Text};
use crate::memory::is_combined;
use crate::symbolic::{Assumptions, FirstPass};

pub(super) const RULE: Definition = Definition {
    name: "atomic-contention",
    muda: MudaType::Waiting,
    level: Level::Warning,
    since: 0,
    depends_on: &[Dependency::Code, Dependency::Launch],
    raises: None,
    summary: "All lanes of a warp update one address.",
    explanation: "\
        Atomics on one address are applied one after another, so a warp's 32 updates take 32 turns, and \
        every other warp queues behind them.\n\n\
        ptxas combines a warp's updates only if they are of 32-bit integers, at an address that it can prove to \
        be the same, so the rule is silent there. In shared memory it fires for floats and 64-bit integers, \
        which are a loop that tries again until each lane has won. It is silent for exchanges, and where lanes \
        reach the update by their own data.",
    fix_in_triton: Some(
        "reduce the tile with `tl.sum` first, and make one atomic update of the result",
    ),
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
    for (id, site) in facts.sites.iter().filter(|(_, site)| site.operation == Operation::Atomic) {
        let inst = &facts.program.code.insts[site.inst];
        let is_serial = match site.space {
            _ if inst.has(Keyword::Cas) || inst.has(Keyword::Exch) => false,
            Space::Shared => inst.op.ty.is_float() || inst.op.ty.bits() == 64,
            _ => !is_combined(facts, site),
        };
        let profile = &facts.trace.sites[id];
        let FirstPass::Costed(first) = profile.first else { continue };
        let lanes = facts.trace.domain.masks.warps(first.active)[first.warp as usize].count_ones();
        let is_sure = !profile
            .assumptions
            .intersects(Assumptions::DATA | Assumptions::AGREEING | Assumptions::SPACED_BY_BLOCK)
            && profile.later.is_none();
        let is_one_address = facts.trace.domain.lane_stride(first) == Some(0);
        if is_sure && is_one_address && lanes >= LEAST_LANES && is_serial {
            let is_shared = site.space == Space::Shared;
            let subject = if is_shared { "one shared address" } else { "one address" };
            let reported = sink.at(site.inst, subject, Some(lanes.into()), || Text {
                description: format!(
                    "{lanes} lanes of a warp update the same address{}",
                    context.assuming(profile)
                ),
                impact: format!(
                    "{lanes} {} where 1 would do",
                    if is_shared {
                        "rounds of a compare-and-swap loop"
                    } else {
                        "atomic updates in turn"
                    }
                ),
                suggestion:
                    "add up within the thread and then the warp, and let one lane do the atomic"
                        .to_owned(),
            });
            if let Some(reported) = reported.filter(|_| is_shared || !inst.op.ty.is_float()) {
                reported.finding.since = 1;
            }
        }
    }
}

const LEAST_LANES: u32 = 8;
