//! Costs each access as the run comes to it.

use ptxlens_parser::Comparison;
use ptxlens_report::Space;

use super::columns::{Column, Offsets, WARP, Width};
use super::doubt::{Cause, Doubts};
use super::log::Event;
use super::machine::{Flow, Machine};
use super::masks::Mask;
use super::state::Known;
use super::sums::{Store, Sum, Terms};
use super::trace::{Gap, Observed, Sample};
use crate::code::Operand;
use crate::dataflow::Level;
use crate::dataflow::{Site, SiteId};
use ptxlens_hardware::{AccessPattern, Cost, distinct};

/// All that a cost depends on. Unrolled copies and later iterations mostly differ in none of it.
pub(super) type CostKey = (AccessPattern, Sum, Mask);

/// One execution by the whole block, with the warp of each cost.
#[derive(Clone, Copy)]
pub(super) struct BlockCost {
    first: Result<(Cost, u32), Gap>,
    worst: Option<(Cost, u32)>,
}

impl Machine<'_, '_> {
    pub(super) fn access(&mut self, id: SiteId) {
        let site = &self.given.sites[id];
        let flow = self.flow_at(site);
        self.sites[id].threads +=
            self.weight() * f64::from(self.store.masks.count(flow.threads.likely));
        let Some(pattern) = site.pattern else { return };
        let mut active = flow.threads.active();
        if site.lanes != u32::MAX {
            active = self.store.masks.build(|masks, warp| masks.warps(active)[warp] & site.lanes);
        }
        if active == Mask::NONE {
            return;
        }
        let is_alone =
            |store: &Store| store.masks.warps(active).iter().all(|word| word.count_ones() <= 1);
        let is_picked = flow.doubts.has(Doubts::PICKED) && flow.threads.likely == Mask::NONE;
        let (base, doubts) = match self.operand(site.base, site.inst) {
            _ if is_picked && !is_alone(&self.store) => {
                return self.give_up(id, Gap::Lanes(flow.cause));
            }
            Known::Number(sum, doubts) => (sum, doubts | flow.doubts),
            // Wherever one lane goes, it costs the same.
            other if is_alone(&self.store) => {
                let unknown = self.store.fresh(self.store.cause_of(other), true);
                (self.store.scale(unknown, pattern.period()), flow.doubts)
            }
            other => return self.give_up(id, Gap::Address(self.store.cause_of(other))),
        };
        let mut address = base;
        address.column.base = base.column.base.wrapping_add(site.offset);
        if site.is_narrow {
            address = self.store.wrap(address, Width { bits: 32, is_signed: true });
        }
        if site.space == Space::Shared && !self.log.is_out_of_step && active == flow.threads.likely
        {
            let (epoch, path) = (self.log.epoch, flow.path);
            self.log.events.push(Event { site: id, address, threads: active, epoch, path, doubts });
        }
        match self.sites[id] {
            Observed { address: None, .. } => self.sites[id].address = Some(address),
            Observed { address: Some(first), step: None, .. } if site.space == Space::Global => {
                self.sites[id].step = self.store.sub(address, first);
            }
            _ => {}
        }
        self.record(id, pattern, address, active, doubts);
    }

    /// The threads that pass the instruction's guard, and that read anything if it is a copy with a size.
    fn flow_at(&mut self, site: &Site) -> Flow {
        let (code, values) = (&self.given.program.code, &self.given.program.values);
        let guard = code.guard(&code.insts[site.inst]);
        let mut condition = guard.map(|guard| self.condition(guard, site.inst));
        if let Some(size) = site.size {
            let skips = match self.operand(size, site.inst) {
                _ if size.value().is_some_and(|value| values.info[value].bits == 1) => {
                    Some(self.condition(size, site.inst))
                }
                Known::Number(sum, doubts) => {
                    self.store.compare(Comparison::Eq, Width::S64, sum, Sum::of(0), doubts)
                }
                _ => None,
            };
            let both = condition.into_iter().chain(skips.map(|skips| skips.negated_if(true)));
            condition = both.reduce(|a, b| self.store.and(a, b));
        }
        let level = guard
            .and_then(Operand::value)
            .map_or(Level::Thread, |value| self.given.uniformity.values[value].level);
        condition.map_or(self.flow, |condition| self.under(condition, level))
    }

    fn give_up(&mut self, id: SiteId, gap: Gap) {
        let observed = &mut self.sites[id];
        if let (Ok(_), Gap::Address(cause) | Gap::Stride { cause, .. }) =
            (observed.first.get_or_insert(Err(gap)), gap)
        {
            observed.later = observed.later.or(Some(cause));
        }
    }

    fn record(
        &mut self,
        id: SiteId,
        pattern: AccessPattern,
        address: Sum,
        active: Mask,
        doubts: Doubts,
    ) {
        let store = &self.store;
        let has_strides =
            store.terms(address).iter().any(|term| term.factor.offsets != Offsets::ZERO);
        let essence = Sum {
            column: Column { base: address.column.base & (pattern.period() - 1), ..address.column },
            terms: if has_strides { address.terms } else { Terms::NONE },
        };
        let costs = *self
            .costs
            .entry((pattern, essence, active))
            .or_insert_with(|| store.block_cost(pattern, essence, active));

        if let Err(gap) = costs.first {
            self.give_up(id, gap);
        }
        // An iteration that stands for many has made-up alignment and lanes, so it is used only if no other runs it.
        if self.is_in_any_iteration() && self.sites[id].was_run() {
            return;
        }
        let (store, doubts) = (
            &self.store,
            if self.is_any_block || self.is_in_any_iteration() {
                doubts | Doubts::ANY_BLOCK
            } else {
                doubts
            },
        );
        let iteration = self.running.last().map_or(0, |running| running.iteration);
        let sample = |(cost, warp)| Sample { cost, warp, iteration, address, active };
        let observed = &mut self.sites[id];
        let is_first = match (observed.first, costs.first) {
            (None, _) => true,
            (Some(Ok(earlier)), Ok((_, warp))) => warp == 0 && earlier.warp > 0,
            _ => false,
        };
        if is_first {
            observed.first = Some(costs.first.map(sample));
            observed.doubts = if store.are_unknowns_aligned(
                address,
                pattern.period() as u32,
                pattern.space() == Space::Global,
            ) {
                doubts
            } else {
                doubts | Doubts::ALIGNED
            };
        }
        if let Some(worst) = costs
            .worst
            .filter(|(cost, _)| observed.worst.is_none_or(|worst| cost.is_worse_than(worst.cost)))
        {
            observed.worst = Some(sample(worst));
        }
    }
}

impl Store {
    fn block_cost(&self, pattern: AccessPattern, address: Sum, active: Mask) -> BlockCost {
        let offsets = self.columns.offsets(address.column);
        let mut found: Option<BlockCost> = None;
        let mut previous: Option<(usize, u32, Cost)> = None;
        for (warp, &word) in
            self.masks.warps(active).iter().enumerate().filter(|&(_, &word)| word != 0)
        {
            let own = &offsets[warp * WARP..][..WARP];
            let repeats = |&(other, other_word, _): &(usize, u32, Cost)| {
                let shift = own[0].wrapping_sub(offsets[other * WARP]);
                word == other_word
                    && shift & (pattern.period() - 1) == 0
                    && own
                        .iter()
                        .zip(&offsets[other * WARP..][..WARP])
                        .fold(0, |odd, (a, b)| odd | a.wrapping_sub(*b) ^ shift)
                        == 0
            };
            let cost = self.unknown_stride(address, warp, word).map_or(Ok(()), Err).map(|()| {
                let computed = || pattern.cost(&self.columns.of_warp(address.column, warp), word);
                let cost = previous.filter(repeats).map_or_else(computed, |(_, _, cost)| cost);
                previous = Some((warp, word, cost));
                (cost, warp as u32)
            });
            let found = found.get_or_insert(BlockCost { first: cost, worst: None });
            if let Ok(cost) = cost
                && found.worst.is_none_or(|(worst, _)| cost.0.is_worse_than(worst))
            {
                found.worst = Some(cost);
            }
        }
        found.unwrap_or(BlockCost { first: Err(Gap::Address(Cause::default())), worst: None })
    }

    /// An unknown whose factor differs between the active lanes of a warp.
    fn unknown_stride(&self, address: Sum, warp: usize, word: u32) -> Option<Gap> {
        let strides = self
            .terms(address)
            .iter()
            .filter(|term| !self.columns.is_warp_uniform(term.factor))
            .filter_map(|term| {
                let rows = distinct(&self.columns.of_warp(term.factor, warp), word).len();
                (rows > 1).then_some((self.symbols[term.symbol].cause, rows as u32))
            });
        strides.max().map(|(cause, rows)| Gap::Stride { cause, rows, lanes: word.count_ones() })
    }
}
