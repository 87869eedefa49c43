use ptxlens_report::{Dependency, Level, MudaType};

use super::{Check, Context, Definition, ShownFor, Sink, Text, Witness};
use crate::defects::{Misalignment, misaligned_accesses};

pub(super) const RULE: Definition = Definition {
    name: "misaligned-access",
    muda: MudaType::Defects,
    level: Level::Error,
    since: 1,
    depends_on: &[Dependency::Code, Dependency::Launch, Dependency::KnownBlock],
    raises: None,
    summary: "An address is not a multiple of its access's width.",
    explanation: "\
        The hardware needs each access aligned to its whole width, 16 bytes for a `float4`. One that is not \
        stops the kernel with a misaligned-address fault.\n\n\
        The finding is an error where the offset in an aligned array is known, or where two lanes lie so \
        that no pointer could suit both. A constant offset from a pointer parameter is a warning, since the \
        caller may make up for it.",
    fix_in_triton: None,
    block: "32",
    bad: "
__global__ void ids(const char* records, unsigned* out) {
  out[threadIdx.x] = *reinterpret_cast<const unsigned*>(records + threadIdx.x * 18);
}",
    good: "
__global__ void ids(const char* records, unsigned* out) {
  auto halves = reinterpret_cast<const unsigned short*>(records + threadIdx.x * 18);
  out[threadIdx.x] = halves[0] | unsigned(halves[1]) << 16;
}",
    check: Check::Code(check),
};

fn check(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    if context.cannot_launch() {
        return;
    }
    for found in misaligned_accesses(context.facts()) {
        let (bytes, thread) = (found.bytes, found.thread);
        let subject = format!("{bytes}-byte access");
        // The spacing of neighbouring lanes is the same in any row.
        let shown_for = ShownFor::for_thread(thread.saturating_sub(1));
        let witness =
            Witness { inst: found.inst, subject: &subject, certainty: found.certainty, shown_for };
        context.report_defect(sink, witness, || Text {
            description: match found.misalignment {
                Misalignment::FromStart(offset) => format!("thread {thread} makes this {subject} at byte {offset}, which is no multiple of {bytes}"),
                Misalignment::FromLane { other, distance } => format!(
                    "threads {other} and {thread} make this {subject} {} bytes apart, so one is not at a multiple of {bytes}",
                    distance.unsigned_abs()
                ),
            },
            impact: "the kernel stops with a misaligned address".to_owned(),
            suggestion: format!("round the offset up to a multiple of {bytes}, or use a narrower type"),
        });
    }
}
