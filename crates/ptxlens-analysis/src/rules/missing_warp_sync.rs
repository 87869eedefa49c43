use ptxlens_hardware::Arch;
use ptxlens_parser::StateSpace;
use ptxlens_report::{Dependency, Level, MudaType};
use rustc_hash::FxHashSet;

use super::phrases::threads;
use super::{Check, Context, Definition, ShownFor, Sink, Text, Witness};
use crate::defects::{Scope, races};

pub(super) const RULE: Definition = Definition {
    name: "missing-warp-sync",
    muda: MudaType::Defects,
    level: Level::Warning,
    since: 1,
    depends_on: &[Dependency::Code, Dependency::Launch, Dependency::KnownBlock],
    raises: None,
    summary: "Lanes of one warp exchange through plain shared memory with no `__syncwarp`.",
    explanation: "\
        From sm_70 on, the lanes of a warp need not run in step. On any card, the compiler may also reorder \
        a thread's accesses to different words, or keep one in a register.\n\n\
        The rule is silent for volatile accesses, across a shuffle, a vote or a matrix instruction, before \
        sm_70, and in Triton's kernels, whose barriers the compiler places.",
    fix_in_triton: None,
    block: "256",
    bad: "
__global__ void swap_lanes(float* x) {
  __shared__ float stage[256];
  stage[threadIdx.x] = x[threadIdx.x];
  x[threadIdx.x] = stage[threadIdx.x ^ 1];
}",
    good: "
__global__ void swap_lanes(float* x) {
  __shared__ float stage[256];
  stage[threadIdx.x] = x[threadIdx.x];
  __syncwarp();
  x[threadIdx.x] = stage[threadIdx.x ^ 1];
}",
    check: Check::Code(check),
};

fn check(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    if context.cannot_launch() || context.setup.arch < Arch::sm(70) || context.shared().is_tritons()
    {
        return;
    }
    let (mut found, mut between_warps) = (Vec::new(), Vec::new());
    sink.searched = races(context.facts(), StateSpace::Shared, Scope::Lanes, &mut found);
    if !found.is_empty() {
        // The block barrier that those need mends these too.
        sink.searched = sink.searched.and(races(
            context.facts(),
            StateSpace::Shared,
            Scope::Warps,
            &mut between_warps,
        ));
        let pairs: FxHashSet<_> =
            between_warps.iter().map(|it| (it.earlier.inst, it.later.inst)).collect();
        found.retain(|it| !pairs.contains(&(it.earlier.inst, it.later.inst)));
    }
    for race in found {
        let witness = Witness {
            inst: race.later.inst,
            subject: race.subject(),
            certainty: race.certainty,
            shown_for: ShownFor::ThisBlock,
        };
        context.report_defect(sink, witness, || Text {
            description: race.describe(
                context,
                &context.shared().describe(race.address),
                |party| format!("thread {}", party.thread),
            ) + ", in the same warp and with nothing to say which comes first",
            impact: format!("{} may get a wrong value", threads(race.threads)),
            suggestion: if race.is_update {
                "make the update atomic, or add up with shuffles"
            } else {
                "put `__syncwarp()` between the two, or use a shuffle"
            }
            .to_owned(),
        });
    }
}
