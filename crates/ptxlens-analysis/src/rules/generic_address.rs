use ptxlens_report::{Dependency, Level, MudaType, Operation, Space};

use super::{Check, Context, Definition, Sink, Text};
use crate::code::{InstId, Kind};

pub(super) const RULE: Definition = Definition {
    name: "generic-address",
    muda: MudaType::Transport,
    level: Level::Warning,
    since: 0,
    depends_on: &[Dependency::Code],
    raises: None,
    summary: "A load or store names no state space.",
    explanation: "\
        When the compiler cannot tell where a pointer points, the hardware decides at each access. That \
        takes a 64-bit address even for shared memory, and rules out the read-only cache.\n\n\
        A kernel gets one finding for each space, which is a note where the pointer plainly is a kernel \
        parameter and the compiler left it generic. The rule is silent for a thread's own stack, for \
        volatile and ordered accesses, which libraries write this way on purpose, and in debug builds.",
    fix_in_triton: None,
    block: "256",
    bad: "
__global__ void reverse(const float* in, float* out, int cached) {
  __shared__ float cache[256];
  cache[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  const float* from = cached ? cache : in;
  out[threadIdx.x] = from[255 - threadIdx.x];
}",
    good: "
__global__ void reverse(const float* in, float* out, int cached) {
  __shared__ float cache[256];
  cache[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = cached ? cache[255 - threadIdx.x] : __ldg(&in[255 - threadIdx.x]);
}",
    check: Check::Code(check),
};

fn check(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    let (code, cfg) = (&context.program().code, &context.program().cfg);
    if context.setup.is_debug {
        return;
    }
    for space in [Space::Shared, Space::Generic, Space::Global] {
        let sites = context
            .sites()
            .values()
            .filter(|site| site.space == space && site.operation != Operation::Atomic);
        let mut generic =
            sites.map(|site| (site.inst, &code.insts[site.inst])).filter(|&(id, inst)| {
                let is_plain = matches!(inst.op.kind, Kind::Load | Kind::Store)
                    && inst.op.space.is_none()
                    && !inst.op.is_ordered;
                is_plain && !code.is_in_library(inst.frame) && cfg.is_on_normal_path(id)
            });
        let Some((first, _)) = generic.next() else { continue };
        let (target, suggestion) = match space {
            Space::Shared => (
                "shared memory",
                "keep the pointer's origin in sight: align by adding an offset, not through an integer, and inline functions that take it",
            ),
            Space::Global => (
                "global memory",
                "inline functions that take the pointer, or say where it points, with `__builtin_assume(__isGlobal(p))` or a pointer in address space 1",
            ),
            _ => (
                "a space that is decided at run time",
                "give each space its own pointer and code path, or say where it points with `__builtin_assume(__isGlobal(p))`",
            ),
        };
        let reported = sink.at(first, &format!("{space} pointer"), None, || Text {
            description: format!("this access reaches {target} through a generic address"),
            impact: format!(
                "the space is looked up each time, here and at {} more",
                generic.count()
            ),
            suggestion: suggestion.to_owned(),
        });
        // numba and rustc pass every array so, and their users have no way to say more.
        if let Some(reported) =
            reported.filter(|_| space == Space::Global && is_plain_parameter(context, first))
        {
            reported.finding.level = Level::Note;
        }
    }
}

fn is_plain_parameter(context: &Context<'_, '_>, access: InstId) -> bool {
    let code = &context.program().code;
    code.frames[code.insts[access].frame].call.is_none()
}
