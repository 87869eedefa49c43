use ptxlens_report::{Dependency, Level, MudaType};

use super::{Check, Context, Definition, Sink, Text};
use crate::defects::loads_after_grid_wait;

pub(super) const RULE: Definition = Definition {
    name: "stale-readonly-load",
    muda: MudaType::Defects,
    level: Level::Warning,
    since: 1,
    depends_on: &[Dependency::Code],
    raises: None,
    summary: "`ld.global.nc` follows `griddepcontrol.wait`.",
    explanation: "\
        With a programmatic dependent launch, the kernel before this one may still be writing until the \
        wait. A read-only load promises that its data never changes while this kernel runs, so ptxas may \
        move it above the wait. Compilers make such loads from `const __restrict__` pointers and `__ldg`.\n\n\
        It is harmless for data that the earlier kernel does not write, which the code does not show. The rule is \
        silent in CUB's kernels, which launch their own predecessors and ask for such loads only on their input.",
    fix_in_triton: None,
    block: "256",
    bad: r#"
__global__ void scale(const float* __restrict__ in, float* __restrict__ out) {
  asm volatile("griddepcontrol.wait;" ::: "memory");
  out[threadIdx.x] = 2.0f * in[threadIdx.x];
}"#,
    good: r#"
__global__ void scale(const float* in, float* out) {
  asm volatile("griddepcontrol.wait;" ::: "memory");
  out[threadIdx.x] = 2.0f * in[threadIdx.x];
}"#,
    check: Check::Code(check),
};

fn check(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    let is_cubs = |name: &str| name.trim_start_matches("void ").starts_with("cub::");
    if is_cubs(&context.report.demangled_name) {
        return;
    }
    for (load, wait) in loads_after_grid_wait(context.program()) {
        sink.at(load, "read-only load", None, || Text {
            description: format!("this read-only load may be moved above the wait for the earlier kernel at {}", context.place(wait)),
            impact: "it may get an old value, assuming that the earlier kernel writes this data".to_owned(),
            suggestion: "drop `__restrict__` and `__ldg` for what that kernel writes, and load the rest before the wait".to_owned(),
        });
    }
}
