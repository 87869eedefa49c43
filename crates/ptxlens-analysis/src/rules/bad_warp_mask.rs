use ptxlens_report::{Dependency, Level, MudaType};

use super::{Check, Context, Definition, ShownFor, Sink, Text, Witness};
use crate::defects::{MaskFault, mask_faults};

pub(super) const RULE: Definition = Definition {
    name: "bad-warp-mask",
    muda: MudaType::Defects,
    level: Level::Error,
    since: 1,
    depends_on: &[Dependency::Code, Dependency::Launch, Dependency::KnownBlock],
    raises: None,
    summary: "A `.sync` mask names lanes that wait elsewhere, or leaves out the caller.",
    explanation: "\
        A shuffle, a vote or `__syncwarp` waits for every lane that its mask names and that has not exited. \
        If one of those is at a block barrier instead, the warp hangs or reads rubbish. A lane that is not \
        in its own mask gets an undefined result.\n\n\
        The rule is silent where the other lanes exit, or run an instruction of the same kind on another \
        branch, and where the mask or the branch comes from data.",
    fix_in_triton: None,
    block: "32",
    bad: "
__global__ void add_pairs(float* x) {
  x[threadIdx.x] += __shfl_xor_sync(0xffff, x[threadIdx.x], 1);
}",
    good: "
__global__ void add_pairs(float* x) {
  x[threadIdx.x] += __shfl_xor_sync(0xffffffff, x[threadIdx.x], 1);
}",
    check: Check::Code(check),
};

fn check(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    if context.cannot_launch() {
        return;
    }
    let mut all = Vec::new();
    sink.searched = mask_faults(context.facts(), &mut all);
    for found in all {
        let (mask, caller) = (found.mask, found.caller);
        let (subject, shown_for, description, suggestion) = match found.fault {
            MaskFault::LeavesOutCaller => (
                "caller left out",
                ShownFor::for_thread(caller),
                format!(
                    "thread {caller} runs this with the mask {mask:#x}, which leaves out its own lane"
                ),
                "name every lane that runs it, or keep the others out with a branch",
            ),
            MaskFault::WaitsElsewhere { lane, barrier } => (
                "lane elsewhere",
                ShownFor::for_thread(caller),
                format!(
                    "thread {caller} runs this with the mask {mask:#x}, but lane {lane} of its warp waits at the barrier at {}",
                    context.place(barrier)
                ),
                "move it out of the branch, or take the mask from a `__ballot_sync` of the condition",
            ),
        };
        let witness = Witness { inst: found.inst, subject, certainty: found.certainty, shown_for };
        context.report_defect(sink, witness, || Text {
            description,
            impact: "undefined behaviour: a hang, or wrong results".to_owned(),
            suggestion: suggestion.to_owned(),
        });
    }
}
