use ptxlens_report::{Dependency, Level, MudaType};

use super::{Check, Context, Definition, Sink, Text};
use crate::code::Callee;

pub(super) const RULE: Definition = Definition {
    name: "debug-code",
    muda: MudaType::Overprocessing,
    level: Level::Warning,
    since: 0,
    depends_on: &[Dependency::Code],
    raises: None,
    summary: "The kernel can reach printf or assert, or is a debug build.",
    explanation: "\
        Even if it never runs, a call to printf or a failed assertion makes ptxas reserve registers for \
        the calling convention, and stops code from moving across it. A `debug` target, which `nvcc -G` \
        sets, turns the optimiser off altogether. A call that a branch on data guards is only a note.",
    fix_in_triton: Some("remove `tl.device_print` and `tl.device_assert`, and unset TRITON_DEBUG"),
    block: "256",
    bad: r#"
__global__ void scale(float* x) {
  printf("scaling %d", threadIdx.x);
  x[threadIdx.x] *= 2.0f;
}"#,
    good: "
__global__ void scale(float* x, int* has_negative) {
  if (x[threadIdx.x] < 0.0f) *has_negative = 1;
  x[threadIdx.x] *= 2.0f;
}",
    check: Check::Code(check),
};

fn check(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    if context.setup.is_debug {
        let text = Text {
            description:
                "this is a debug build (`.target ... debug`), which ptxas does not optimise"
                    .to_owned(),
            impact: format!(
                "all {} instructions are compiled as they stand",
                context.report.instruction_count.unwrap_or(0)
            ),
            suggestion: "build with -lineinfo in place of -G".to_owned(),
        };
        sink.kernel("debug build", None, text);
    }
    let (code, cfg) = (&context.program().code, &context.program().cfg);
    for &(id, callee) in
        code.calls.iter().filter(|&&(id, _)| cfg.block_of[id].is_some() || id > code.exit)
    {
        let (subject, suggestion) = match callee {
            Callee::External("vprintf") => {
                ("printf", "remove it, or put it behind a compile-time switch")
            }
            Callee::External("__assertfail" | "__assert_fail") => {
                ("assert", "build releases with -DNDEBUG, or report through a flag in memory")
            }
            _ => continue,
        };
        sink.at(id, subject, None, || Text {
            description: format!("the kernel can reach {subject}"),
            impact: "at least 24 registers are reserved for the call".to_owned(),
            suggestion: suggestion.to_owned(),
        });
    }
}
