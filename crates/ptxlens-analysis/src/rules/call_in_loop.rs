use ptxlens_report::{Dependency, Level, MudaType};

use super::{Check, Context, Definition, Sink, Text};
use crate::code::Callee;
use ptxlens_ir::names::demangle;

pub(super) const RULE: Definition = Definition {
    name: "call-in-loop",
    muda: MudaType::Overprocessing,
    level: Level::Warning,
    since: 0,
    depends_on: &[Dependency::Code],
    raises: None,
    summary: "A loop calls a function that was not inlined.",
    explanation: "\
        A call passes its arguments through fixed registers, and nothing is optimised or overlapped \
        across it. An indirect call also makes the kernel reserve registers for any function that it \
        might reach.\n\n\
        The rule is silent for the maths library's slow paths, for the driver's functions, for calls on \
        the way to a trap, and in debug builds.",
    fix_in_triton: Some("drop `noinline=True` from the function"),
    block: "256",
    bad: "
__device__ __noinline__ float relax(float v) { return v * v * 0.25f + 0.5f; }
__global__ void iterate(float* x, int n) {
  float v = x[threadIdx.x];
  for (int k = 0; k < n; ++k) v = relax(v);
  x[threadIdx.x] = v;
}",
    good: "
__device__ __forceinline__ float relax(float v) { return v * v * 0.25f + 0.5f; }
__global__ void iterate(float* x, int n) {
  float v = x[threadIdx.x];
  for (int k = 0; k < n; ++k) v = relax(v);
  x[threadIdx.x] = v;
}",
    check: Check::Code(check),
};

fn check(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    let (code, cfg) = (&context.program().code, &context.program().cfg);
    for &(id, callee) in code.calls.iter().filter(|_| !context.setup.is_debug) {
        let header = cfg.block_of[id]
            .and_then(|block| cfg.innermost[block])
            .and_then(|within| cfg.insts(cfg.loops[within].header).next());
        // A call within a callee is mended by mending the call that the loop itself makes.
        if header.is_none_or(|header| code.insts[header].frame != code.insts[id].frame)
            || callee.is_library()
        {
            continue;
        }
        let (subject, what, suggestion) = match callee {
            Callee::Defined(name) => (
                "direct call",
                format!("`{}`", demangle(name)),
                "let it be inlined: drop `__noinline__`, or add `__forceinline__`",
            ),
            Callee::External(name) => (
                "direct call",
                format!("`{}`", demangle(name)),
                "define it in this file, or link with `-dlto`, so that it can be inlined",
            ),
            Callee::Indirect => (
                "indirect call",
                "a function pointer".to_owned(),
                "make the function a template argument, or choose it before the loop",
            ),
        };
        sink.at(id, subject, None, || Text {
            description: format!("this call to {what} was not inlined"),
            impact: "1 call and return in each iteration".to_owned(),
            suggestion: suggestion.to_owned(),
        });
    }
}
