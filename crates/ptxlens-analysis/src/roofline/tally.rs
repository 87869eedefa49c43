//! Work and traffic, weighted by how often each block runs.

use std::collections::BTreeMap;

use ptxlens_ir::index::Table;
use ptxlens_report::{Operation, Space, Unit};

use super::flops::{Arithmetic, arithmetic};
use crate::code::{InstId, Kind};
use crate::facts::Facts;
use crate::ssa::{BlockId, LoopId};
use crate::symbolic::Trips;

/// Only to choose the hot loop and to see whether it decides the verdict, an unknown trip count is taken as this.
const TYPICAL_TRIPS: f64 = 32.0;

#[derive(Clone, Default)]
pub(super) struct Tally {
    pub(super) flops: BTreeMap<Unit, f64>,
    pub(super) integer_operations: f64,
    pub(super) bytes: f64,
    pub(super) is_estimate: bool,
    /// An instruction whose FLOPs are not known, and one whose bytes are not.
    pub(super) unknown_flops: Option<InstId>,
    pub(super) unknown_bytes: Option<InstId>,
}

impl Tally {
    fn add(&mut self, other: &Self, share: f64) {
        other
            .flops
            .iter()
            .for_each(|(&unit, flops)| *self.flops.entry(unit).or_default() += flops * share);
        self.integer_operations += other.integer_operations * share;
        self.bytes += other.bytes * share;
        self.is_estimate |= other.is_estimate;
        self.unknown_flops = self.unknown_flops.or(other.unknown_flops);
        self.unknown_bytes = self.unknown_bytes.or(other.unknown_bytes);
    }

    fn size(&self) -> f64 {
        let unknowns = [self.unknown_flops, self.unknown_bytes].iter().flatten().count();
        self.flops.values().sum::<f64>() + self.bytes + unknowns as f64
    }
}

pub(super) struct Work {
    /// For one thread: over the whole kernel, or over one iteration of the hot loop if a trip count is unknown.
    pub(super) tally: Tally,
    pub(super) hot_loop: Option<LoopId>,
    /// For the whole block and kernel, if each unknown trip count is a typical one.
    pub(super) typical: Tally,
}

pub(super) fn per_thread(facts: &Facts<'_>) -> Work {
    let (cfg, trace) = (&facts.program.cfg, &facts.trace);
    let blocks = by_block(facts);
    let profile = |block: BlockId| trace.blocks[block].threads;
    let is_unknown = |id: LoopId| matches!(trace.loops[id].trips, Trips::Unknown { .. });
    let mut in_loops: Table<LoopId, Tally> = Table::filled(cfg.loops.len(), Tally::default());
    let mut typical = Tally::default();
    for (block, tally) in blocks.iter() {
        cfg.innermost[block].map_or(&mut typical, |id| &mut in_loops[id]).add(tally, 1.0);
    }
    // What turns the iterations that were followed into the typical number.
    let stretch = |id: LoopId| match profile(cfg.loops[id].header) {
        followed if is_unknown(id) && followed > 0.0 => {
            TYPICAL_TRIPS * trace.loops[id].entries / followed
        }
        _ => 1.0,
    };
    let mut has_unknown_part = Table::filled(cfg.loops.len(), false);
    for id in cfg.loops.ids().rev() {
        let (mut inner, parent) = (in_loops[id].clone(), cfg.loops[id].parent);
        let is_open = has_unknown_part[id] || (is_unknown(id) && inner.size() > 0.0);
        inner.is_estimate |= trace.loops[id].depends_on_block && inner.size() > 0.0;
        parent.into_iter().for_each(|parent| has_unknown_part[parent] |= is_open);
        parent.map_or(&mut typical, |parent| &mut in_loops[parent]).add(&inner, stretch(id));
    }

    let heat = |id: LoopId| {
        in_loops[id].size() * cfg.loops_around(cfg.loops[id].header).map(stretch).product::<f64>()
    };
    let candidates = cfg
        .loops
        .ids()
        .filter(|&id| is_unknown(id) && !has_unknown_part[id] && in_loops[id].size() > 0.0);
    let hot_loop = candidates.max_by(|&a, &b| heat(a).total_cmp(&heat(b)));
    let (total, start) =
        hot_loop.map_or((&typical, BlockId(0)), |id| (&in_loops[id], cfg.loops[id].header));
    let mut tally = total.clone();
    let figures = tally.flops.values_mut().chain([&mut tally.integer_operations, &mut tally.bytes]);
    figures.for_each(|figure| *figure /= profile(start));
    if let Some(id) = hot_loop {
        // That the loop goes on is what "per iteration" means, and not an assumption.
        let latches = cfg.predecessors[start].iter().filter(|&&from| from >= start);
        let is_conditional =
            |block| !latches.clone().all(|&latch| cfg.dominators.dominates(block, latch));
        tally.is_estimate =
            cfg.loops[id].blocks().any(|block| blocks[block].is_estimate && is_conditional(block));
        // Other warps may be feeding this loop from one of their own.
        tally.unknown_bytes =
            tally.unknown_bytes.or(typical.unknown_bytes.filter(|_| tally.bytes == 0.0));
    }
    Work { tally, hot_loop, typical }
}

fn by_block(facts: &Facts<'_>) -> Table<BlockId, Tally> {
    let (code, cfg) = (&facts.program.code, &facts.program.cfg);
    let mut blocks: Table<BlockId, Tally> = Table::filled(cfg.block_count(), Tally::default());
    for (block, profile) in facts.trace.blocks.iter().filter(|(_, profile)| profile.threads > 0.0) {
        let tally = &mut blocks[block];
        for id in cfg.insts(block) {
            let inst = &code.insts[id];
            match (arithmetic(inst), inst.op.kind) {
                (Arithmetic::Float(unit, flops), _) => {
                    *tally.flops.entry(unit).or_default() += flops * profile.threads;
                    tally.is_estimate |= profile.is_estimate || code.guard(inst).is_some();
                }
                (Arithmetic::Integer, _) => tally.integer_operations += profile.threads,
                (Arithmetic::UnknownShape, _) => tally.unknown_flops = Some(id),
                (_, Kind::Texture) => tally.unknown_bytes = Some(id),
                (_, Kind::Call) => tally.is_estimate = true,
                _ => tally.is_estimate |= !inst.op.is_known,
            }
        }
    }
    for (id, site) in facts.sites.iter().filter(|(_, site)| site.space != Space::Shared) {
        let threads = facts.trace.sites[id].threads;
        let Some(block) = cfg.block_of[site.inst].filter(|_| threads > 0.0) else { continue };
        let transfers = if site.operation == Operation::Atomic { 2.0 } else { 1.0 };
        match site.bytes.filter(|_| site.space == Space::Global) {
            Some(bytes) => blocks[block].bytes += f64::from(bytes) * threads * transfers,
            None => blocks[block].unknown_bytes = Some(site.inst),
        }
        blocks[block].is_estimate |= facts.trace.blocks[block].is_estimate;
    }
    blocks
}
