use ptxlens_hardware::MAX_REGISTERS;
use ptxlens_parser::{Keyword, Opcode};
use ptxlens_report::{Dependency, Figure, Level, MudaType, RegisterSource, Setting};

use super::{Check, Context, Definition, Sink, Text};
use crate::ssa::Program;
use ptxlens_ir::names::demangle;

pub(super) const RULE: Definition = Definition {
    name: "register-spill",
    muda: MudaType::Transport,
    level: Level::Warning,
    since: 0,
    depends_on: &[Dependency::Code, Dependency::Registers],
    raises: Some(Figure::Spills),
    summary: "More values are live than the register limit holds.",
    explanation: "\
        Under `.maxnreg`, launch bounds, nvcc's `-maxrregcount` or the hardware's 255, ptxas moves the values \
        that do not fit to local memory and back.\n\n\
        From PTX, or a cubin that has a stack, this is a prediction: it fires when the estimated need is over the limit, \
        or over what `setmaxnreg` raises that to. A cubin at its limit, with a stack that nothing else explains, spills. It does \
        not foresee the few bytes that ptxas sometimes spills by choice to reach an occupancy step. With \
        ptxas's figures it reports the bytes really spilt, in called functions too.",
    fix_in_triton: Some("use a smaller tile, a larger `num_warps` or a smaller `num_stages`"),
    block: "1024",
    bad: "
__global__ void __launch_bounds__(1024, 2) smooth(float* data, int steps) {
  float a[48];
  for (int j = 0; j < 48; ++j) a[j] = data[j * 1024 + threadIdx.x];
#pragma unroll 1
  for (int s = 0; s < steps; ++s)
    for (int j = 0; j < 48; ++j) a[j] = 0.5f * a[j] + a[(j + 1) % 48];
  for (int j = 0; j < 48; ++j) data[j * 1024 + threadIdx.x] = a[j];
}",
    good: "
__global__ void __launch_bounds__(1024) smooth(float* data, int steps) {
  float a[48];
  for (int j = 0; j < 48; ++j) a[j] = data[j * 1024 + threadIdx.x];
#pragma unroll 1
  for (int s = 0; s < steps; ++s)
    for (int j = 0; j < 48; ++j) a[j] = 0.5f * a[j] + a[(j + 1) % 48];
  for (int j = 0; j < 48; ++j) data[j * 1024 + threadIdx.x] = a[j];
}",
    check: Check::Code(check),
};

fn check(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    let (registers, memory) = (&context.report.registers, &context.report.memory);
    let limit = context.setup.register_limit.max(raised_limit(context.program()));
    let is_predicted = match registers.source {
        // A cubin records no spills, but there are none without a stack.
        RegisterSource::Cubin => memory.stack_bytes != Some(0),
        source => source == RegisterSource::Estimate,
    };
    let unexplained_stack = memory.stack_bytes.filter(|&bytes| {
        let has_other_use =
            memory.local_bytes != Some(0) || !context.program().code.calls.is_empty();
        registers.source == RegisterSource::Cubin
            && bytes > 0
            && !has_other_use
            && registers.per_thread >= Some(limit)
    });
    let is_foreseen = context.needed_registers() > Some(limit);
    let unexplained_stack = unexplained_stack.filter(|_| !is_foreseen);
    let (description, impact, cost, is_marginal) = if let Some(bytes) = unexplained_stack {
        let description = format!(
            "the kernel is at its limit of {limit} registers and has a stack but no local array, so it spills"
        );
        (
            description,
            format!("{bytes} bytes a thread go through local memory"),
            bytes as f64,
            false,
        )
    } else if is_predicted {
        let Some(needed) = context.needed_registers().filter(|&needed| needed > limit) else {
            return;
        };
        let description = format!(
            "the kernel needs about {needed} registers and may have {limit}, so it probably spills (an estimate: {} settles it)",
            context.advice.ask_for(Setting::Ptxas)
        );
        let impact =
            format!("about {} bytes a thread go through local memory", 4 * (needed - limit));
        (description, impact, f64::from(4 * (needed - limit)), needed * 4 / 5 <= limit)
    } else {
        let calls = memory.called_frames.iter().filter(|frame| frame.spill_store_bytes > 0);
        let stores = memory.spill_store_bytes.unwrap_or(0)
            + calls.clone().map(|frame| frame.spill_store_bytes).sum::<u64>();
        let loads = memory.spill_load_bytes.unwrap_or(0)
            + calls.clone().map(|frame| frame.spill_load_bytes).sum::<u64>();
        if stores == 0 {
            return;
        }
        let inside: String =
            calls.map(|frame| format!(", and in `{}`", demangle(&frame.name))).collect();
        let description = format!(
            "ptxas spills to keep the kernel at {} registers{inside}",
            registers.per_thread.unwrap_or(limit)
        );
        (
            description,
            format!("{stores} bytes of spill stores and {loads} of loads in the code"),
            stores as f64,
            false,
        )
    };
    let largest =
        registers.peak.as_ref().and_then(|peak| peak.live.first()).map_or(String::new(), |live| {
            let place =
                live.source.as_ref().map_or(format!("PTX line {}", live.line), ToString::to_string);
            format!("; at the peak, {} registers hold values from {place}", live.words)
        });
    let raise = if limit < MAX_REGISTERS {
        "raise the limit by loosening the launch bounds, or "
    } else {
        ""
    };
    let suggestion = format!(
        "{raise}keep fewer values live, with a smaller tile for each thread or less unrolling{largest}"
    );
    let finding = sink.kernel("registers", Some(cost), Text { description, impact, suggestion });
    (finding.rests_on_estimate, finding.since) = (is_marginal, unexplained_stack.is_some().into());
    if let Some(peak) = &registers.peak {
        (finding.line, finding.source) = (Some(peak.line), peak.source.clone());
    }
}

/// The most that `setmaxnreg` asks for. ptxas allocates the code after it up to that.
fn raised_limit(Program { code, values, .. }: &Program<'_>) -> u32 {
    let raises = code
        .insts
        .values()
        .filter(|inst| inst.op.opcode == Some(Opcode::Setmaxnreg) && inst.has(Keyword::Inc));
    raises
        .filter_map(|inst| u32::try_from(values.constant(code, code.source(inst, 0))?).ok())
        .max()
        .unwrap_or(0)
}
