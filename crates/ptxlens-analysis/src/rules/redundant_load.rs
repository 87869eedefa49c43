use ptxlens_report::{Dependency, Level, MudaType};

use super::{Check, Context, Definition, Sink, Text};
use crate::dataflow::repeated_loads;

pub(super) const RULE: Definition = Definition {
    name: "redundant-load",
    muda: MudaType::Transport,
    level: Level::Note,
    since: 0,
    depends_on: &[Dependency::Code],
    raises: None,
    summary: "An address is loaded again with no store or barrier between.",
    explanation: "\
        The second load gives the value that the first one did. ptxas usually removes it, so this is a \
        note: it mostly shows inline assembly or a generator that hides the repeat from the compiler.\n\n\
        The rule is silent for volatile and ordered loads, and in debug builds.",
    fix_in_triton: None,
    block: "256",
    bad: r#"
__device__ float load(const float* p) {
  float v;
  asm volatile("ld.global.f32 %0, [%1];" : "=f"(v) : "l"(p));
  return v;
}
__global__ void square(const float* in, float* out) {
  out[threadIdx.x] = load(in + threadIdx.x) * load(in + threadIdx.x);
}"#,
    good: r#"
__device__ float load(const float* p) {
  float v;
  asm volatile("ld.global.f32 %0, [%1];" : "=f"(v) : "l"(p));
  return v;
}
__global__ void square(const float* in, float* out) {
  float v = load(in + threadIdx.x);
  out[threadIdx.x] = v * v;
}"#,
    check: Check::Code(check),
};

fn check(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    if context.setup.is_debug {
        return;
    }
    for (first, again) in repeated_loads(context.program(), context.sites(), context.versions()) {
        let site = &context.sites()[again];
        sink.access(site, None, |access| Text {
            description: format!(
                "this {access} repeats the one at {}, and nothing between can change the value",
                context.place(first)
            ),
            impact: "1 extra load, unless ptxas removes it".to_owned(),
            suggestion: "keep the first value in a variable".to_owned(),
        });
    }
}
