use ptxlens_report::{Dependency, Level, Limiter, MudaType, Operation};

use super::{Check, Context, Definition, Sink, Text};
use crate::barriers::races;

pub(super) const RULE: Definition = Definition {
    name: "missing-barrier",
    muda: MudaType::Defects,
    level: Level::Error,
    depends_on: &[Dependency::Code, Dependency::Launch, Dependency::KnownBlock],
    raises: None,
    summary: "Two warps use one shared word with no barrier between.",
    explanation: "\
        Warps run at their own pace. If one writes a shared word and another reads it, in either order \
        and with no barrier between, the value read is a matter of luck.\n\n\
        A finding names the two accesses, the two warps and the byte. It is a warning if it needs a bounds check \
        to pass. Where the block is only assumed, only the gate shows it, and only if it is new. The rule is silent \
        where an address or a lane's path comes from data, and for volatile accesses, atomics and bulk copies. It is silent across anything that could \
        order the warps: named barriers, mbarriers, a flag that is waited for, and calls that are not followed.",
    block: "256",
    bad: "
__global__ void reverse(float* data) {
  __shared__ float stage[256];
  stage[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = stage[255 - threadIdx.x];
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
    let cannot_launch = context
        .report
        .occupancy
        .as_ref()
        .is_some_and(|found| found.limiters == [Limiter::BlockSize]);
    if cannot_launch {
        return;
    }
    let sites = context.sites();
    let mut found = Vec::new();
    sink.searched = races(context.facts(), &mut found);
    for race in found {
        let (earlier, later) = (&sites[race.earlier.site], &sites[race.later.site]);
        let (subject, does, did) = match later.operation {
            Operation::Load => ("read after write", "reads", "writes"),
            _ => ("write after read", "writes", "reads"),
        };
        let condition = if race.needs_bounds { ", assuming that bounds checks pass" } else { "" };
        let round = if later.inst <= earlier.inst { " in the iteration before" } else { "" };
        let reported = sink.at(later.inst, subject, None, || Text {
            description: format!(
                "warp {} {does} {} here, which warp {} {did} at {}{round}, with no barrier to say which comes first{condition}",
                race.later.warp,
                race.place,
                race.earlier.warp,
                context.place(earlier.inst)
            ),
            impact: format!("{} threads may get a wrong value, depending on which warp runs first", race.threads),
            suggestion: "put a block barrier (`__syncthreads()`) between the two".to_owned(),
        });
        let Some(reported) = reported else { continue };
        reported.assumes_block = context.setup.is_block_assumed();
        if race.needs_bounds || reported.assumes_block {
            reported.finding.level = Level::Warning;
        }
    }
}
