use ptxlens_report::{Dependency, Level, MudaType};

use super::{Check, Context, Definition, Sink, Text};
use crate::defects::truncated_products;

pub(super) const RULE: Definition = Definition {
    name: "index-truncation",
    muda: MudaType::Defects,
    level: Level::Warning,
    since: 1,
    depends_on: &[Dependency::Code, Dependency::Launch],
    raises: None,
    summary: "A 64-bit product is cut to 32 bits on its way to an address.",
    explanation: "\
        An index that is worked out in 64 bits and then kept in an `int` wraps once the array has 2^31 \
        elements. Small tests pass, and the first large model reads the wrong rows.\n\n\
        The rule is silent for products by a constant, where a shift, a mask or a remainder brings the value \
        into range, and where the arguments show that it fits.",
    fix_in_triton: Some(
        "keep the offset in int64, or make the factors int32 too if it always fits",
    ),
    block: "256",
    bad: "
__global__ void gather(const float* table, const long long* rows, float* out, long long width) {
  int at = rows[blockIdx.x] * width + threadIdx.x;
  out[blockIdx.x * 256 + threadIdx.x] = table[at];
}",
    good: "
__global__ void gather(const float* table, const long long* rows, float* out, long long width) {
  long long at = rows[blockIdx.x] * width + threadIdx.x;
  out[blockIdx.x * 256 + threadIdx.x] = table[at];
}",
    check: Check::Code(check),
};

fn check(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    for found in truncated_products(context.facts()) {
        sink.at(found.cut, "64-bit product", None, || Text {
            description: format!(
                "the 64-bit product at {} is cut to 32 bits here, and then forms the address at {}",
                context.place(found.product),
                context.place(found.access)
            ),
            impact: "the wrong element is used if the product reaches 2^31".to_owned(),
            suggestion:
                "keep the index in a 64-bit type, or make the factors 32-bit too if it always fits"
                    .to_owned(),
        });
    }
}
