//! What each block needs in the schedule with the least pressure, and what ptxas would give it to hide latency, which
//! lies between that and the pressure of the critical-path schedule.

use std::cmp::Reverse;

use ptxlens_ir::index::Table;
use rustc_hash::FxHashMap;

use super::graph::{Graph, Mobility, NodeId};
use super::pressure::Liveness;
use super::{critical_path, min_pressure};
use crate::code::InstId;
use crate::facts::Facts;
use crate::ssa::{BlockId, LoopId};
use crate::symbolic::Trips;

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

/// ptxas unrolls a loop of up to so many trips whole, and makes so many copies of another.
const MOST_UNROLLED_TRIPS: u64 = 32;
const USUAL_COPIES: u32 = 4;
/// The words that a block must load to be a long run.
const LONG_RUN: u32 = 48;
const ADDRESS_WORDS: u32 = 2;
const MOST_IN_FLIGHT: u32 = 64;

/// The most that any block needs and wants.
#[derive(Default)]
pub(super) struct Pressure {
    pub(super) need: u32,
    pub(super) want: f64,
    /// The most that ptxas may take to start many loads at once: in a loop that it unrolls, of which compilers leave
    /// it few and builders many, or in a long run of them.
    pub(super) if_hoisted: u32,
    /// Those that have machine code.
    pub(super) blocks: u32,
    /// The first block that needs that much, in its best order.
    pub(super) tightest: (BlockId, Vec<NodeId>),
    pub(super) live: FxHashMap<InstId, u32>,
}

pub(super) fn pressure(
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

    let (mut min_pressure, mut critical_path) =
        (min_pressure::Scheduler::new(graph), critical_path::Scheduler::new(graph));
    let mut found = Pressure { blocks: as_written.len() as u32, ..Pressure::default() };
    let mut written = Vec::new();
    let in_flight: Table<LoopId, u32> =
        facts.program.cfg.loops.ids().map(|id| words_in_flight(facts, graph, id)).collect();
    for (block, peak) in as_written {
        let loads = graph.nodes_of(block).iter().filter(|node| node.mobility.is_load());
        let own: u32 = loads.map(|node| node.output_words).sum();
        let unrolled = facts.program.cfg.innermost[block].map_or(0, |id| in_flight[id]);
        if let words @ 1.. = unrolled.max(if own >= LONG_RUN { own } else { 0 }) {
            found.if_hoisted = found.if_hoisted.max(peak.words + words);
        }
        let Latency { allowance, most_added } = Latency::of(facts, graph, block);
        let want = |least: u32, critical_path: u32| {
            f64::from(least)
                + (HOISTED * f64::from(critical_path.saturating_sub(least)) + allowance)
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
        let orders =
            [&written, min_pressure.order(block, &liveness.leaving), critical_path.order(block)];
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

/// What the loads of a counted loop hold, with their addresses, if ptxas unrolls it. 0 for one that it leaves alone.
fn words_in_flight(facts: &Facts<'_>, graph: &Graph, id: LoopId) -> u32 {
    let (code, cfg) = (&facts.program.code, &facts.program.cfg);
    let blocks = cfg.loops[id].blocks();
    let is_open = |block| {
        cfg.innermost[block] == Some(id)
            && cfg.insts(block).all(|inst| code.not_unrolled.binary_search(&inst).is_err())
    };
    if facts.inductions.counters[id].is_none() || !blocks.clone().all(is_open) {
        return 0;
    }
    let nodes = blocks.flat_map(|block| graph.nodes_of(block));
    let loaded: u32 = nodes
        .clone()
        .filter(|node| node.mobility.is_load())
        .map(|node| node.output_words + ADDRESS_WORDS)
        .sum();
    match facts.trace.loops[id].trips {
        Trips::Count(trips @ ..=MOST_UNROLLED_TRIPS) => (loaded * trips as u32).min(MOST_IN_FLIGHT),
        _ if nodes.count() <= LONGEST_UNROLLED => (loaded * USUAL_COPIES).min(MOST_IN_FLIGHT),
        _ => 0,
    }
}
