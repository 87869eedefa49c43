use ptxlens_report::{Dependency, Level, MudaType, Unit};

use super::{Check, Context, Definition, Sink, Text};
use crate::dataflow::promotions;

pub(super) const RULE: Definition = Definition {
    name: "fp64-promotion",
    muda: MudaType::Overprocessing,
    level: Level::Warning,
    since: 0,
    depends_on: &[Dependency::Code],
    raises: None,
    summary: "A float is widened to double, computed on, and narrowed back.",
    explanation: "\
        A literal without its `f`, or a call to `exp` for `expf`, makes the whole expression double. \
        Most cards do that at 1/32 or 1/64 of the speed, and the extra precision is thrown away.\n\n\
        The rule is silent for code that is double throughout, for a sum that a loop keeps in double, \
        for printf's arguments, and inside `sinf` and its kin.",
    fix_in_triton: Some(
        "keep the expression in float32, with `.to(tl.float32)` on any float64 argument or constant",
    ),
    block: "256",
    bad: "
__global__ void decay(float* x) {
  x[threadIdx.x] = x[threadIdx.x] * 0.99 + 0.01;
}",
    good: "
__global__ void decay(float* x) {
  x[threadIdx.x] = x[threadIdx.x] * 0.99f + 0.01f;
}",
    check: Check::Code(check),
};

fn check(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    let gpu = context.setup.gpu;
    let slowdown =
        gpu.and_then(|gpu| Some((gpu, gpu.peak_gflops(Unit::F32)? / gpu.peak_gflops(Unit::F64)?)));
    for promotion in promotions(context.program()) {
        sink.at(promotion.widening, "float through double", None, || Text {
            description: format!("a float is widened to double, computed on, and narrowed again at {}", context.place(promotion.narrowing)),
            impact: match slowdown {
                Some((gpu, times)) => format!("2 conversions, and arithmetic at 1/{times:.0} of the f32 rate on the {gpu}"),
                None => "2 conversions, and arithmetic at the f64 rate".to_owned(),
            },
            suggestion: "write literals as floats (`0.5f`, `float32(0.5)`, `0.5f0`), and call the float forms of functions".to_owned(),
        });
    }
}
