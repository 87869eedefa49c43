//! Physical registers, from a model of what ptxas does.
//!
//! The code *needs* the peak of its thriftiest order. ptxas *wants* more, to hide latency, and takes it as far as the
//! next occupancy step, or as far as the limit if the kernel names one. The constants were fitted to ptxas 13.5.

mod demand;
mod eager;
mod expansion;
mod folding;
mod graph;
mod peak;
mod pressure;
mod thrifty;

use std::cmp::Reverse;

use ptxlens_report::Peak;
use rustc_hash::FxHashMap;

use self::graph::{Graph, Mobility, NodeId};
use self::pressure::Liveness;
use crate::facts::Facts;
use crate::flow::BlockId;
use crate::hardware::MAX_REGISTERS;
use crate::ir::{InstId, Kind};
use crate::launch::Setup;

/// The stack pointer and the two registers that the hardware keeps.
const RESERVED: u32 = 3;
/// With one spare to move values through, the least that any kernel gets.
const OVERHEAD: u32 = RESERVED + 1;
/// The calling convention's least.
const LEAST_WITH_CALLS: f64 = 24.0;
/// The most registers at each number of warps per scheduler.
const OCCUPANCY_STEPS: [u32; 11] = [32, 40, 48, 56, 64, 72, 80, 96, 128, 168, MAX_REGISTERS];

/// The share of the latency-hiding order's extra pressure that ptxas takes on.
const HOISTED: f64 = 0.7;
/// A register is held until its load has read it, so addresses overlap: this much for each word loaded.
const PER_GLOBAL_WORD: f64 = 0.15;
/// Independent work is interleaved: this much for each doubling of a block's length.
const PER_BLOCK_DOUBLING: f64 = 0.3;
/// ptxas unrolls a counted loop of up to this many instructions, and has so much more in flight for each load.
const LONGEST_UNROLLED: usize = 90;
const PER_UNROLLED_LOAD: f64 = 0.65;
/// The most that all of the above add.
const MOST_FOR_LATENCY: f64 = 29.0;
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
    let Pressure { need, mut want, blocks, tightest, live } =
        pressure(facts, &graph, &mut liveness, by_instruction);

    let mut unfollowed =
        code.calls.iter().filter(|&&(id, _)| code.insts[id].op.kind == Kind::Call).peekable();
    want += f64::from(RESERVED)
        + (HOLES * want).min(MOST_HOLES)
        + PER_KERNEL_DOUBLING * f64::from(blocks.max(1)).log2();
    want += if setup.arch.number() >= 90 { FOR_LOADED_PARAMETERS } else { 0.0 };
    want = want.max(if unfollowed.peek().is_some() { LEAST_WITH_CALLS } else { 0.0 });
    let has_unseen_calls = unfollowed.any(|(_, callee)| !callee.is_driver());

    let registers = match need {
        0 if code.calls.is_empty() => OVERHEAD,
        _ if setup.is_debug => (f64::from(need + RESERVED) * UNOPTIMISED).round() as u32,
        _ => (want.round() as u32).min(budget(setup, need + OVERHEAD)),
    };
    let (limit, registers) = (setup.register_limit, registers.min(setup.register_limit));
    let highest = if has_unseen_calls { limit } else { registers + registers.div_ceil(4) + 2 };
    Some(Estimate {
        registers,
        range: [(registers * 4 / 5).max(OVERHEAD).min(registers), highest.min(limit)],
        needed: need + OVERHEAD,
        has_unseen_calls,
        live,
        peak: peak::describe(&facts.program, &graph, liveness, tightest.0, &tightest.1),
    })
}

/// The most that any block needs and wants.
#[derive(Default)]
struct Pressure {
    need: u32,
    want: f64,
    /// Those that have machine code.
    blocks: u32,
    /// The first block that needs that much, in its best order.
    tightest: (BlockId, Vec<NodeId>),
    live: FxHashMap<InstId, u32>,
}

fn pressure(
    facts: &Facts<'_>,
    graph: &Graph,
    liveness: &mut Liveness<'_>,
    by_instruction: bool,
) -> Pressure {
    let blocks = facts.program.cfg.blocks().filter(|&block| graph.written(block).len() > 0);
    let as_written = blocks.map(|block| {
        liveness.enter(block);
        (block, liveness.walk_back(graph.written(block), |_, _| {}))
    });
    let mut as_written: Vec<_> = as_written.collect();
    // With the likeliest first, most blocks can be seen to change nothing before they are scheduled.
    as_written.sort_unstable_by_key(|&(block, peak)| (Reverse(peak.words), block));

    let (mut thrifty, mut eager) = (thrifty::Scheduler::new(graph), eager::Scheduler::new(graph));
    let mut found = Pressure { blocks: as_written.len() as u32, ..Pressure::default() };
    let mut written = Vec::new();
    for (block, peak) in as_written {
        let Latency { allowance, most_added } = Latency::of(facts, graph, block);
        let want = |least: u32, eager: u32| {
            f64::from(least)
                + (HOISTED * f64::from(eager.saturating_sub(least)) + allowance)
                    .min(MOST_FOR_LATENCY)
        };
        let is_tighter = |words| (words, Reverse(block)) > (found.need, Reverse(found.tightest.0));
        if !by_instruction
            && !is_tighter(peak.words)
            && want(peak.words, peak.at_start + most_added) <= found.want
        {
            continue;
        }
        liveness.enter(block);
        written.clear();
        written.extend(graph.written(block));
        let orders = [&written, thrifty.order(block, &liveness.leaving), eager.order(block)];
        let peaks = orders
            .map(|order| if order == written { peak.words } else { liveness.peak(order).words });
        let best = (0..orders.len()).min_by_key(|&index| peaks[index]).unwrap_or(0);
        if by_instruction {
            liveness.walk_back(orders[best].iter().copied(), |inst, words| {
                found.live.extend([(inst, words)])
            });
        }
        if is_tighter(peaks[best]) {
            (found.need, found.tightest) = (peaks[best], (block, orders[best].to_vec()));
        }
        found.want = found.want.max(want(peaks[best], peaks[2]));
    }
    found
}

struct Latency {
    /// The registers that a block is given to hide latency, in any order.
    allowance: f64,
    /// No order has more than this many words live beyond those at its start.
    most_added: u32,
}

impl Latency {
    fn of(facts: &Facts<'_>, graph: &Graph, block: BlockId) -> Self {
        let nodes = graph.nodes_of(block);
        let (mut loads, mut global_words, mut words, mut temporaries) = (0, 0, 0, 0);
        for node in nodes {
            loads += u32::from(node.mobility.is_load());
            if matches!(node.mobility, Mobility::Load { is_shared: false } | Mobility::ReadOnlyLoad)
            {
                global_words += node.output_words;
            }
            (words, temporaries) = (words + node.output_words, temporaries.max(node.temporaries));
        }
        let is_unrolled = loads > 0 && nodes.len() <= LONGEST_UNROLLED && is_unrolled(facts, block);
        let allowance = PER_GLOBAL_WORD * f64::from(global_words)
            + PER_BLOCK_DOUBLING * (1.0 + nodes.len() as f64).log2()
            + if is_unrolled { PER_UNROLLED_LOAD * f64::from(loads) } else { 0.0 };
        Self { allowance, most_added: words + temporaries }
    }
}

/// Whether a block is the body of a plain counted loop that no pragma protects.
fn is_unrolled(facts: &Facts<'_>, block: BlockId) -> bool {
    let (code, cfg) = (&facts.program.code, &facts.program.cfg);
    cfg.innermost[block].is_some_and(|id| {
        let mut blocks = cfg.loops[id].blocks();
        let is_protected =
            |block| cfg.insts(block).any(|inst| code.not_unrolled.binary_search(&inst).is_ok());
        facts.inductions.counters[id].is_some_and(|counter| counter.has_constant_step)
            && blocks.clone().nth(2).is_none()
            && blocks.all(|block| cfg.innermost[block] == Some(id) && !is_protected(block))
    })
}

/// The most that ptxas spends unasked: what costs no more occupancy than the need does.
fn budget(setup: &Setup, needed: u32) -> u32 {
    let free = setup.arch.limits().map_or(0, |limits| limits.registers_at_full_occupancy());
    let step = OCCUPANCY_STEPS.into_iter().find(|&step| step >= needed.max(free));
    step.filter(|_| !setup.has_register_target).unwrap_or(MAX_REGISTERS)
}
