use ptxlens_report::{Dependency, Level, MudaType};

use super::{Check, Context, Definition, Sink, Text};
use crate::dataflow::indexed_locals;

pub(super) const RULE: Definition = Definition {
    name: "local-memory",
    muda: MudaType::Transport,
    level: Level::Warning,
    since: 0,
    depends_on: &[Dependency::Code, Dependency::Stack],
    raises: None,
    summary: "A private array is indexed at run time, so it lives in memory.",
    explanation: "\
        Registers cannot be indexed. A private array or by-value parameter whose index is not a constant \
        goes to local memory, which is as far away as global memory.\n\n\
        The rule is silent for constant indices, printf's argument buffer, the table inside `sinf` and \
        its kin, arrays small enough for ptxas to turn into selects, and where ptxas shows no stack \
        frame.",
    fix_in_triton: None,
    block: "64",
    bad: "
__global__ void commonest(const unsigned char* keys, int* out, int n) {
  int bins[64] = {};
  for (int k = 0; k < n; ++k) ++bins[keys[k * 64 + threadIdx.x] % 64];
  out[threadIdx.x] = bins[n % 64];
}",
    good: "
__global__ void commonest(const unsigned char* keys, int* out, int n) {
  __shared__ int bins[64][64];
  for (int b = 0; b < 64; ++b) bins[b][threadIdx.x] = 0;
  for (int k = 0; k < n; ++k) ++bins[keys[k * 64 + threadIdx.x] % 64][threadIdx.x];
  out[threadIdx.x] = bins[n % 64][threadIdx.x];
}",
    check: Check::Code(check),
};

fn check(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    let memory = &context.report.memory;
    if memory.stack_bytes == Some(0) && memory.called_frames.is_empty() {
        return;
    }
    for array in indexed_locals(context.program()) {
        // ptxas reads a parameter in place if it is indexed only now and then.
        let may_vanish =
            array.bytes <= LARGEST_IN_REGISTERS || (array.is_parameter_copy && !array.is_in_loop);
        if may_vanish && memory.stack_bytes.is_none() {
            continue;
        }
        let (what, suggestion) = match array.is_parameter_copy {
            true => (
                "a by-value parameter",
                "declare it `const __grid_constant__`, so that it is read in place",
            ),
            false => (
                "a private array",
                "unroll the loops that index it so that each index is a constant, or move it to shared memory",
            ),
        };
        let Some(access) = sink.costliest(&array.accesses) else { continue };
        sink.at(access, "private array", Some(array.bytes as f64), || Text {
            description: format!("{what} is indexed at run time, so it lives in local memory"),
            impact: format!(
                "up to {} bytes a thread, indexed by {} of the instructions",
                array.bytes,
                array.accesses.len()
            ),
            suggestion: suggestion.to_owned(),
        });
    }
}

/// ptxas keeps an array of up to this many bytes in registers, and selects among them.
const LARGEST_IN_REGISTERS: u64 = 32;
