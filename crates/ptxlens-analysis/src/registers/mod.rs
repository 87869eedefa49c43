//! Physical registers, from a model of what ptxas does.
//!
//! The code *needs* the peak of the schedule with the least pressure. ptxas *wants* more, to hide latency, and takes it as far as the
//! next occupancy step, or as far as the limit if the kernel names one. The constants were fitted to ptxas 13.5.

mod blocks;
mod critical_path;
mod expansion;
mod folding;
mod graph;
mod min_pressure;
mod peak;
mod pressure;

use ptxlens_hardware::MAX_REGISTERS;
use ptxlens_report::Peak;
use rustc_hash::FxHashMap;

use self::blocks::{Pressure, pressure};
use self::graph::Graph;
use self::pressure::Liveness;
use crate::code::{InstId, Kind};
use crate::facts::Facts;
use crate::launch::Setup;

/// The stack pointer and the two registers that the hardware keeps.
const RESERVED: u32 = 3;
/// With one spare to move values through, the least that any kernel gets.
const OVERHEAD: u32 = RESERVED + 1;
/// The calling convention's least.
const LEAST_WITH_CALLS: f64 = 24.0;
/// The most registers at each number of warps per scheduler.
const OCCUPANCY_STEPS: [u32; 11] = [32, 40, 48, 56, 64, 72, 80, 96, 128, 168, MAX_REGISTERS];

/// Aligned pairs and register banks leave holes: this share of a small count.
const HOLES: f64 = 0.15;
const MOST_HOLES: f64 = 2.1;
/// Short branches are merged, and values pinned across the others: this much for each doubling of the blocks.
const PER_KERNEL_DOUBLING: f64 = 0.4;
/// From sm_90 on, parameters are more often loaded into registers.
const FOR_LOADED_PARAMETERS: f64 = 1.0;
/// Without its optimiser ptxas keeps this many times what is needed.
const UNOPTIMISED: f64 = 1.4;

pub(crate) struct Estimate {
    pub(crate) registers: u32,
    pub(crate) range: [u32; 2],
    /// The fewest registers with which nothing spills.
    pub(crate) needed: u32,
    /// Whether it calls code that the estimate does not cover.
    pub(crate) has_unseen_calls: bool,
    pub(crate) peak: Option<Peak>,
    /// The words live at each instruction that leaves machine code. It is filled only on request.
    pub(crate) live: FxHashMap<InstId, u32>,
}

/// `None` if too many values are live.
pub(crate) fn estimate(facts: &Facts<'_>, setup: &Setup, by_instruction: bool) -> Option<Estimate> {
    let code = &facts.program.code;
    let graph = Graph::build(facts, setup);
    let mut liveness = Liveness::new(&graph, &facts.program)?;
    let Pressure { need, mut want, if_hoisted, blocks, tightest, live } =
        pressure(facts, &graph, &mut liveness, by_instruction);

    let mut not_inlined =
        code.calls.iter().filter(|&&(id, _)| code.insts[id].op.kind == Kind::Call).peekable();
    want += f64::from(RESERVED)
        + (HOLES * want).min(MOST_HOLES)
        + PER_KERNEL_DOUBLING * f64::from(blocks.max(1)).log2();
    want += if setup.arch.number() >= 90 { FOR_LOADED_PARAMETERS } else { 0.0 };
    want = want.max(if not_inlined.peek().is_some() { LEAST_WITH_CALLS } else { 0.0 });
    let has_unseen_calls = not_inlined.any(|(_, callee)| !callee.is_driver());

    let registers = match need {
        0 if code.calls.is_empty() => OVERHEAD,
        _ if setup.is_debug => (f64::from(need + RESERVED) * UNOPTIMISED).round() as u32,
        _ => (want.round() as u32).min(budget(setup, need + OVERHEAD)),
    };
    let (limit, registers) = (setup.register_limit, registers.min(setup.register_limit));
    // Once past full occupancy, ptxas has the rest of a step for nothing.
    let hoisted = match if_hoisted + OVERHEAD {
        few if few <= OCCUPANCY_STEPS[0] => few,
        many => OCCUPANCY_STEPS.into_iter().find(|&step| step >= many).unwrap_or(MAX_REGISTERS),
    };
    let highest =
        if has_unseen_calls { limit } else { (registers + registers.div_ceil(4) + 2).max(hoisted) };
    Some(Estimate {
        registers,
        range: [(registers * 4 / 5).max(OVERHEAD).min(registers), highest.min(limit)],
        needed: need + OVERHEAD,
        has_unseen_calls,
        live,
        peak: peak::describe(&facts.program, &graph, liveness, tightest.0, &tightest.1),
    })
}

/// The most that ptxas spends unasked: what costs no more occupancy than the need does.
fn budget(setup: &Setup, needed: u32) -> u32 {
    let free = setup.arch.limits().map_or(0, |limits| limits.registers_at_full_occupancy());
    let step = OCCUPANCY_STEPS.into_iter().find(|&step| step >= needed.max(free));
    step.filter(|_| !setup.has_register_target).unwrap_or(MAX_REGISTERS)
}
