use ptxlens_report::{Dependency, Level, Limiter, MudaType, Occupancy};

use super::phrases::percent;
use super::{Check, Definition, Figures, Sink, Text};
use crate::code::Kind;
use crate::ssa::Program;

pub(super) const RULE: Definition = Definition {
    name: "low-occupancy",
    muda: MudaType::Waiting,
    level: Level::Warning,
    since: 0,
    depends_on: &[Dependency::Occupancy],
    raises: None,
    summary: "Too few warps fit on a multiprocessor to hide latency.",
    explanation: "\
        While one warp waits for memory, others must be there to run. Registers, shared memory and the \
        block size set how many fit.\n\n\
        The rule fires at 25% or less (threshold `low-occupancy`). It is a note for a kernel that uses \
        tensor cores or names its own register budget, since that trade is chosen. It is silent where \
        the block is only assumed and another size would do.",
    fix_in_triton: None,
    block: "64",
    bad: "
__global__ void reverse(float* data) {
  __shared__ float stage[10240];
  for (int k = threadIdx.x; k < 10240; k += blockDim.x) stage[k] = data[k];
  __syncthreads();
  for (int k = threadIdx.x; k < 10240; k += blockDim.x) data[k] = stage[10239 - k];
}",
    good: "
__global__ void reverse(float* data) {
  __shared__ float stage[1024];
  for (int k = threadIdx.x; k < 1024; k += blockDim.x) stage[k] = data[k];
  __syncthreads();
  for (int k = threadIdx.x; k < 1024; k += blockDim.x) data[k] = stage[1023 - k];
}",
    check: Check::Resources(check),
};

fn check(figures: Figures<'_>, program: Option<&Program<'_>>, sink: &mut Sink<'_, '_>) {
    let Figures { report, setup, settings, .. } = figures;
    let threshold = settings.thresholds.low_occupancy;
    let Some(found) = report
        .occupancy
        .as_ref()
        .filter(|found| found.blocks_per_sm > 0 && found.occupancy <= threshold)
    else {
        return;
    };
    if setup.is_block_assumed()
        && found.best_block.as_ref().is_some_and(|best| best.occupancy > threshold)
    {
        return;
    }
    let limiters: Vec<_> = found.limiters.iter().map(|limiter| limiter.name()).collect();
    let rests_on_estimate =
        report.registers.range.is_some() && found.limiters == [Limiter::Registers];
    let basis = [
        (rests_on_estimate, ", by an estimate of the registers"),
        (setup.is_block_assumed(), ", for an assumed block"),
    ];
    let basis: String =
        basis.into_iter().filter_map(|(holds, text)| holds.then_some(text)).collect();
    let text = Text {
        description: format!(
            "occupancy is {}, limited by {}{basis}",
            percent(found.occupancy),
            limiters.join(" and ")
        ),
        impact: format!(
            "{} warps on a multiprocessor that holds {}",
            found.warps_per_sm, found.max_warps_per_sm
        ),
        suggestion: suggestion(found),
    };
    let finding = sink.kernel("occupancy", Some(1.0 - found.occupancy), text);
    finding.rests_on_estimate = rests_on_estimate;
    // Where nothing shows whether it uses tensor cores, it gets the benefit of the doubt.
    let uses_tensor_cores = program
        .is_none_or(|program| program.code.insts.values().any(|inst| inst.op.kind == Kind::Mma));
    if uses_tensor_cores
        || report.memory.tensor_columns.is_some()
        || (setup.has_register_target && found.limiters.contains(&Limiter::Registers))
    {
        finding.level = Level::Note;
    }
}

fn suggestion(found: &Occupancy) -> String {
    let step = found.next_step.as_ref().map(|step| {
        let needs = [
            step.registers.map(|most| format!("{most} registers")),
            step.shared_bytes.map(|most| format!("{most} bytes of shared memory")),
            step.barriers.map(|most| format!("{most} barriers")),
        ];
        format!(
            "at most {} would give {}",
            needs.into_iter().flatten().collect::<Vec<_>>().join(" and "),
            percent(step.occupancy)
        )
    });
    let best = found.best_block.as_ref().filter(|best| best.occupancy > found.occupancy);
    let block = best.map(|best| {
        format!("blocks of {} threads would give {}", best.threads, percent(best.occupancy))
    });
    let remedies: Vec<_> = step.into_iter().chain(block).collect();
    if found.limiters.contains(&Limiter::TensorMemory) {
        "allocate fewer columns of tensor memory".to_owned()
    } else if remedies.is_empty() {
        "allow a larger block in the kernel's launch bounds".to_owned()
    } else {
        remedies.join("; ")
    }
}
