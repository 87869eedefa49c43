use ptxlens_report::{Dependency, Level, MudaType};

use super::{Check, Context, Definition, ShownFor, Sink, Text, Witness};
use crate::defects::{Use, unset_registers, unset_shared_reads};

pub(super) const RULE: Definition = Definition {
    name: "uninitialized-read",
    muda: MudaType::Defects,
    level: Level::Error,
    since: 1,
    depends_on: &[Dependency::Code, Dependency::Launch, Dependency::KnownBlock],
    raises: None,
    summary: "A register or shared word that nothing writes decides an address, a branch or an output.",
    explanation: "\
        Registers and shared memory start with whatever the last kernel left there, which is often zero in a \
        test and not in production.\n\n\
        The rule needs a value that no path writes, and a thread that uses it. It is silent where a select \
        or a mask could drop the value, for an undefined register that is stored as it is, like a struct's \
        padding, and for an array that a store with an unknown address may have filled.",
    fix_in_triton: None,
    block: "256",
    bad: "
__global__ void smooth(const float* in, float* out) {
  __shared__ float line[257];
  line[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = line[threadIdx.x] + line[threadIdx.x + 1];
}",
    good: "
__global__ void smooth(const float* in, float* out) {
  __shared__ float line[257];
  line[threadIdx.x] = in[threadIdx.x];
  if (threadIdx.x == 0) line[256] = 0.0f;
  __syncthreads();
  out[threadIdx.x] = line[threadIdx.x] + line[threadIdx.x + 1];
}",
    check: Check::Code(check),
};

fn check(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    if context.cannot_launch() {
        return;
    }
    let impact = || "the result depends on what ran before".to_owned();
    for found in unset_registers(context.facts()) {
        let witness = Witness {
            inst: found.inst,
            subject: "register",
            certainty: found.certainty,
            shown_for: ShownFor::AnyShape,
        };
        context.report_defect(sink, witness, || Text {
            description: format!(
                "{} here comes from a register that nothing writes",
                noun(found.used_as)
            ),
            impact: impact(),
            suggestion: "give the variable a value where it is declared".to_owned(),
        });
    }
    let mut reads = Vec::new();
    sink.searched = unset_shared_reads(context.facts(), &mut reads);
    for found in reads {
        let witness = Witness {
            inst: found.load,
            subject: "shared word",
            certainty: found.certainty,
            shown_for: ShownFor::ThisBlock,
        };
        context.report_defect(sink, witness, || Text {
            description: format!(
                "thread {} reads {}, which nothing has written, and {} at {} comes from it",
                found.thread,
                context.shared().describe(Some(found.address)),
                noun(found.used_as),
                context.place(found.user)
            ),
            impact: impact(),
            suggestion: "write every word that is read, with a barrier between, or skip the read"
                .to_owned(),
        });
    }
}

fn noun(used_as: Use) -> &'static str {
    match used_as {
        Use::Address => "the address",
        Use::Branch => "the condition",
        Use::Output => "the value stored",
    }
}
