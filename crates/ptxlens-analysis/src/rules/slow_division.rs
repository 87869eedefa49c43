use ptxlens_report::{Dependency, Level, MudaType};

use super::{Check, Context, Definition, Sink, Text};
use crate::code::Kind;
use crate::dataflow::{is_fast_path, is_invariant, only_steers};
use crate::symbolic::Trips;

pub(super) const RULE: Definition = Definition {
    name: "slow-division",
    muda: MudaType::Overprocessing,
    level: Level::Warning,
    since: 0,
    depends_on: &[Dependency::Code, Dependency::Launch],
    raises: None,
    summary: "A loop divides integers by a value that is not a constant.",
    explanation: "\
        The hardware has no integer divider. ptxas expands a 32-bit division or remainder to about 20 \
        instructions, and a 64-bit one to a call of about 70. By a constant it is a multiplication and a \
        shift.\n\n\
        The rule is silent where neither operand changes in the loop, where the loop runs once, and for \
        the division with which a compiler counts an inner loop's iterations.",
    fix_in_triton: Some("make the divisor a `tl.constexpr`, or divide before the loop"),
    block: "256",
    bad: "
__global__ void add_bias(float* x, const float* bias, unsigned n, unsigned width) {
  for (unsigned i = threadIdx.x; i < n; i += blockDim.x) x[i] += bias[i % width];
}",
    good: "
__global__ void add_bias(float* x, const float* bias, unsigned rows, unsigned width) {
  for (unsigned row = 0; row < rows; ++row)
    for (unsigned i = threadIdx.x; i < width; i += 256) x[row * width + i] += bias[i];
}",
    check: Check::Code(check),
};

fn check(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    let program = context.program();
    let (code, cfg) = (&program.code, &program.cfg);
    for (id, inst) in
        code.insts.iter().filter(|(_, inst)| matches!(inst.op.kind, Kind::Div | Kind::Rem))
    {
        let Some(within) = cfg.block_of[id].and_then(|block| cfg.innermost[block]) else {
            continue;
        };
        let repeats = &context.facts().trace.loops[within];
        let is_harmless = program.values.constant(code, code.source(inst, 1)).is_some()
            || matches!(repeats.trips, Trips::Count(0 | 1))
                && !repeats.depends_on_block
                && cfg.loops[within].depth == 1
            || code
                .sources(inst)
                .iter()
                .all(|&source| is_invariant(program, cfg.loops[within], source))
            || only_steers(program, id)
            || is_fast_path(program, id);
        if !is_harmless {
            let (bits, instructions) = if inst.op.ty.bits() == 64 { (64, 70) } else { (32, 20) };
            sink.at(id, "integer division", Some(instructions.into()), || Text {
                description: format!("a {bits}-bit integer division or remainder by a value that is not a constant"),
                impact: format!("about {instructions} instructions each time"),
                suggestion: "make the divisor a compile-time constant, step the quotient and remainder along with the loop, or multiply by a reciprocal worked out on the host".to_owned(),
            });
        }
    }
}
