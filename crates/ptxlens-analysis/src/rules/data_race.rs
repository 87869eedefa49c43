use ptxlens_parser::StateSpace;
use ptxlens_report::{Dependency, Level, MudaType};

use super::phrases::threads;
use super::{Check, Context, Definition, ShownFor, Sink, Text, Witness};
use crate::defects::{Certainty, Scope, races, updates_by_every_block};
use crate::limits::OverBudget;

pub(super) const RULE: Definition = Definition {
    name: "data-race",
    muda: MudaType::Defects,
    level: Level::Error,
    since: 1,
    depends_on: &[Dependency::Code, Dependency::Launch, Dependency::KnownBlock],
    raises: None,
    summary: "Threads read and write one global word with no atomic or barrier.",
    explanation: "\
        `*total += x` is a load and a store. When several threads make it, one can overwrite what another \
        has just added. The same holds where one thread writes an element that another reads.\n\n\
        The finding is an error between warps, or between blocks if the grid is given, and a warning between \
        the lanes of a warp. Two pointers are taken not to overlap. The rule is silent for volatile \
        accesses, for addresses that come from data, and between the blocks of a kernel that has atomics, \
        with which they may take turns.",
    fix_in_triton: Some(
        "use `tl.atomic_add`, or put `tl.debug_barrier()` between a store and a load of the same elements",
    ),
    block: "256",
    bad: "
__global__ void sum(const float* in, float* total) {
  *total += in[threadIdx.x];
}",
    good: "
__global__ void sum(const float* in, float* total) {
  atomicAdd(total, in[threadIdx.x]);
}",
    check: Check::Code(check),
};

const USE_AN_ATOMIC: &str =
    "make the update atomic, or let each write an element of its own and add those up afterwards";

fn check(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    if !context.cannot_launch() {
        sink.searched = within_block(context, sink, Scope::Warps)
            .and(within_block(context, sink, Scope::Lanes))
            .and(between_blocks(context, sink));
    }
}

fn within_block(
    context: &Context<'_, '_>,
    sink: &mut Sink<'_, '_>,
    scope: Scope,
) -> Result<(), OverBudget> {
    let mut found = Vec::new();
    let searched = races(context.facts(), StateSpace::Global, scope, &mut found);
    for race in found {
        let subject = if race.is_update { "update" } else { race.subject() };
        let certainty = if scope == Scope::Lanes && !race.is_update {
            Certainty::IfLanesDrift
        } else {
            race.certainty
        };
        let witness =
            Witness { inst: race.later.inst, subject, certainty, shown_for: ShownFor::ThisBlock };
        context.report_defect(sink, witness, || Text {
            description: race.describe(context, "a global word", |party| format!("thread {}", party.thread)) + ", with no atomic or barrier",
            impact: format!("{} may get a wrong value, depending on which runs first", threads(race.threads)),
            suggestion: if race.is_update { USE_AN_ATOMIC } else { "write to another array than is read, or put a barrier between the two if one block does it all" }.to_owned(),
        });
    }
    searched
}

fn between_blocks(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) -> Result<(), OverBudget> {
    for update in updates_by_every_block(context.facts(), context.setup)? {
        let witness = Witness {
            inst: update.store,
            subject: "update",
            certainty: update.certainty,
            shown_for: ShownFor::AnyShape,
        };
        context.report_defect(sink, witness, || Text {
            description: format!(
                "every block updates the same global word here, after a plain load at {}",
                context.place(update.load)
            ),
            impact: "one block may overwrite what another has added".to_owned(),
            suggestion: USE_AN_ATOMIC.to_owned(),
        });
    }
    Ok(())
}
