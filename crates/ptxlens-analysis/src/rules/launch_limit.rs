use ptxlens_hardware::MAX_THREADS_PER_BLOCK;
use ptxlens_report::{Dependency, Level, Limiter, MudaType, Setting};

use super::{Check, Definition, Figures, Sink, Text};
use crate::ssa::Program;

pub(super) const RULE: Definition = Definition {
    name: "launch-limit",
    muda: MudaType::Defects,
    level: Level::Error,
    since: 0,
    depends_on: &[Dependency::Occupancy],
    raises: None,
    summary: "The kernel cannot be launched with this block.",
    explanation: "\
        The driver refuses a block that is larger than the hardware or the kernel's launch bounds allow, \
        or that needs more registers or shared memory than a multiprocessor has. ptxas refuses more than \
        48 KiB of static shared memory, except for the `a` targets.\n\n\
        Where the cause is an estimate of the registers, the finding is a warning.",
    fix_in_triton: None,
    block: "256",
    bad: "
__global__ void __launch_bounds__(128) fill(float* out) {
  out[threadIdx.x] = 1.0f;
}",
    good: "
__global__ void __launch_bounds__(256) fill(float* out) {
  out[threadIdx.x] = 1.0f;
}",
    check: Check::Resources(check),
};

fn check(figures: Figures<'_>, _: Option<&Program<'_>>, sink: &mut Sink<'_, '_>) {
    let Figures { report, setup, advice, .. } = figures;
    let impact = || "the launch fails, and 0 threads run".to_owned();
    if let Some(bytes) = report
        .memory
        .shared_bytes
        .filter(|&bytes| bytes > MAX_STATIC_SHARED && !setup.arch.is_specific())
    {
        let text = Text {
            description: format!("{bytes} bytes of static shared memory are over the limit of {MAX_STATIC_SHARED}"),
            impact: "ptxas refuses the kernel, and 0 threads run".to_owned(),
            suggestion: "make the array `extern __shared__`, and raise cudaFuncAttributeMaxDynamicSharedMemorySize".to_owned(),
        };
        sink.kernel("shared memory", None, text);
    }
    let Some(found) = report.occupancy.as_ref().filter(|found| found.blocks_per_sm == 0) else {
        return;
    };
    let (block, threads) = (setup.block, setup.block.threads());
    for &limiter in &found.limiters {
        let step = found.next_step.as_ref();
        let (description, suggestion) = match (limiter, setup.required_block, setup.max_threads) {
            (Limiter::BlockSize, Some(required), _) if required != block => (
                format!("the kernel requires blocks of {required}, not {block}"),
                format!("launch it with {required}"),
            ),
            (Limiter::BlockSize, _, Some(most)) if threads > most => (
                format!("a block of {threads} threads is over the kernel's launch bound of {most}"),
                format!("launch at most {most} threads, or raise the bound"),
            ),
            (Limiter::BlockSize, ..) => (
                format!("a block of {block} is more than the hardware allows"),
                format!("launch at most {MAX_THREADS_PER_BLOCK} threads, and at most 64 in z"),
            ),
            (Limiter::Registers, ..) => {
                let (mark, basis) = if report.registers.range.is_some() {
                    (
                        "about ",
                        format!(" (an estimate: {} settles it)", advice.ask_for(Setting::Ptxas)),
                    )
                } else {
                    ("", String::new())
                };
                let bound = if setup.has_register_target {
                    format!("lower its register limit to suit {threads} threads")
                } else {
                    format!("add `__launch_bounds__({threads})`")
                };
                let registers = report.registers.per_thread.unwrap_or(0);
                let most = step
                    .and_then(|step| step.registers)
                    .map_or(String::new(), |most| format!(", which holds it to {most} registers"));
                (
                    format!(
                        "{threads} threads of {mark}{registers} registers do not fit in the register file{basis}"
                    ),
                    format!("launch a smaller block, or {bound}{most}"),
                )
            }
            (Limiter::SharedMemory, ..) => {
                let most = step
                    .and_then(|step| step.shared_bytes)
                    .map_or("less".to_owned(), |most| format!("at most {most} bytes"));
                (
                    format!("the block's shared memory is more than {} has", setup.arch),
                    format!("use {most}"),
                )
            }
            _ => continue,
        };
        let finding =
            sink.kernel(limiter.name(), None, Text { description, impact: impact(), suggestion });
        finding.rests_on_estimate =
            limiter == Limiter::Registers && report.registers.range.is_some();
        if limiter == Limiter::Registers && (finding.rests_on_estimate || setup.is_block_assumed())
        {
            finding.level = Level::Warning;
        }
    }
}

const MAX_STATIC_SHARED: u64 = 48 << 10;
