use ptxlens_parser::StateSpace;
use ptxlens_report::{Dependency, Level, MudaType};

use super::phrases::threads;
use super::sink::Listing;
use super::{Check, Context, Definition, ShownFor, Sink, Text, Witness};
use crate::defects::{Certainty, Scope, races, undecided_pairs};
use ptxlens_ir::names::variable_name;

pub(super) const RULE: Definition = Definition {
    name: "missing-barrier",
    muda: MudaType::Defects,
    level: Level::Error,
    since: 0,
    depends_on: &[Dependency::Code, Dependency::Launch, Dependency::KnownBlock],
    raises: None,
    summary: "Two warps use one shared word with no barrier between.",
    explanation: "\
        Warps run at their own pace. If one writes a shared word and another reads it, in either order \
        and with no barrier between, the value read is a matter of luck.\n\n\
        A finding names the two accesses, the two warps and the byte. It is a warning if it needs a bounds \
        check to pass. `volatile` orders nothing, so such a load counts where its value reaches an output. \
        The rule is silent for atomics and bulk copies, and across anything that could order the warps: \
        named barriers, mbarriers, a flag that is waited for, and calls that are not followed.\n\n\
        Where an address or a lane's path comes from data, nothing is reported, but the gate fails a change \
        that removes the only barrier or wait between a store and a load.",
    fix_in_triton: None,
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
    if context.cannot_launch() {
        return;
    }
    let mut found = Vec::new();
    sink.searched = races(context.facts(), StateSpace::Shared, Scope::Warps, &mut found);
    for race in found {
        // Both accesses are on one path, so whatever runs that path has the race.
        let certainty = if let Certainty::IfTaken(_) = race.certainty {
            Certainty::Certain
        } else {
            race.certainty
        };
        let witness = Witness {
            inst: race.later.inst,
            subject: race.subject(),
            certainty,
            shown_for: ShownFor::ThisBlock,
        };
        let reported = context.report_defect(sink, witness, || Text {
            description: race.describe(
                context,
                &context.shared().describe(race.address),
                |party| format!("warp {}", party.warp()),
            ) + ", with no barrier to say which comes first",
            impact: format!(
                "{} may get a wrong value, depending on which warp runs first",
                threads(race.threads)
            ),
            suggestion: if race.is_update { "make the update atomic" } else { PUT_A_BARRIER }
                .to_owned(),
        });
        if let Some(reported) = reported.filter(|_| !race.is_plain) {
            reported.finding.since = 1;
        }
    }
    for pair in
        undecided_pairs(context.facts()).into_iter().filter(|_| !context.shared().is_tritons())
    {
        let array = variable_name(context.program().code.variables[pair.array].1.name);
        let reported = sink.at(pair.later, &format!("unordered {} in {array}", pair.operation), None, || Text {
            description: format!(
                "no barrier or wait lies between this {} and the access to `{array}` at {}, and their addresses are not known",
                pair.operation,
                context.place(pair.earlier)
            ),
            impact: "a wrong value, if two threads meet at one word".to_owned(),
            suggestion: "put back the barrier or wait, unless each thread keeps to words of its own".to_owned(),
        });
        if let Some(reported) = reported {
            (reported.listing, reported.finding.level, reported.finding.since) =
                (Listing::Undecided, Level::Warning, 1);
        }
    }
}

const PUT_A_BARRIER: &str = "put a block barrier (`__syncthreads()`) between the two";
