//! One trial's counts, by instruction: the mean over some blocks of the launch.

use std::collections::BTreeMap;
use std::ops::Range;

use ptxlens_hardware::{Grid, SECTOR_BYTES};
use ptxlens_ir::index::Table;
use ptxlens_report::{Counts, Operation, ParameterField, Space};
use rustc_hash::FxHashMap;

use super::cold::cold_blocks;
use super::footprint::join;
use super::instructions::Instructions;
use super::requests::RequestCosts;
use super::sharing::Sharing;
use super::stand_ins::{StandIns, Trial, assumed_trips};
use super::traffic::{Stream, traffic};
use crate::code::InstId;
use crate::dataflow::{SiteId, first_site_from};
use crate::facts::Facts;
use crate::launch::Setup;
use crate::ssa::{BlockId, LoopId};
use crate::symbolic::{self, Domain, Executions, Runs, Sampling};

/// What is the same for every trial and block.
pub(super) struct Counter<'c, 'k> {
    facts: &'c Facts<'k>,
    setup: &'c Setup,
    instructions: Instructions,
    stand_ins: StandIns,
    sharing: Sharing,
    cold: Table<BlockId, Option<BlockId>>,
}

/// The columns and costs that are worked out so far. Few of them depend on a trial's sizes.
pub(super) struct Memo {
    domain: Domain,
    costs: RequestCosts,
}

impl Memo {
    /// A domain with more words is left behind, so that it is not held twice.
    const MOST_KEPT: usize = 1 << 18;

    pub(super) fn of(facts: &Facts<'_>) -> Option<Self> {
        let domain = &facts.trace.domain;
        (domain.words() <= Self::MOST_KEPT).then(|| Self::new(domain.clone()))
    }

    fn new(domain: Domain) -> Self {
        Self { domain, costs: RequestCosts::default() }
    }
}

/// For one block.
pub(super) struct Tally {
    pub(super) runs: Table<BlockId, Runs>,
    pub(super) by_site: Table<SiteId, Counts>,
    pub(super) stand_ins: BTreeMap<ParameterField, i64>,
    pub(super) open_loops: Vec<LoopId>,
    pub(super) unknown_sites: Vec<SiteId>,
}

impl<'c, 'k> Counter<'c, 'k> {
    pub(super) fn new(facts: &'c Facts<'k>, setup: &'c Setup) -> Self {
        Self {
            facts,
            setup,
            instructions: Instructions::new(facts, setup),
            stand_ins: StandIns::find(facts),
            sharing: Sharing::find(facts),
            cold: cold_blocks(&facts.program),
        }
    }

    /// The grid that the kernel is run in, if it reads its size and none is given.
    pub(super) fn assumed_grid(&self) -> Option<[u32; 3]> {
        self.sharing
            .reads_grid_size()
            .then(|| self.sharing.assumed_grid())
            .filter(|_| self.setup.grid.is_none())
    }

    /// `None` if a run reached its budget. Where a size is a stand-in only block 0 is run, since the others may lie
    /// beyond it.
    pub(super) fn tally(&self, trial: Trial, memo: &mut Option<Memo>) -> Option<Tally> {
        let inputs = self.facts.inputs(self.setup.block, &self.setup.arguments);
        let Memo { mut domain, mut costs } =
            memo.take().unwrap_or_else(|| Memo::new(inputs.new_domain()));
        domain.columns.renew_budget();
        let grid = self.setup.grid.map_or_else(|| self.sharing.assumed_grid(), Grid::sizes);
        let run = |block_index, domain| {
            let stand_in = &|load, field| self.stand_ins.value(trial, load, field);
            let assumed_trips = &|id, step| assumed_trips(self.facts, trial, id, step);
            let is_follower = &|id| self.facts.merges.is_follower(id);
            let (seen, domain) = symbolic::sample(
                &inputs,
                &Sampling { block_index, grid, is_follower, stand_in, assumed_trips },
                domain,
            );
            (!seen.is_over_budget).then_some((seen, domain))
        };
        let (first, mut domain) = run([0; 3], domain)?;
        let exact_grid = self.setup.grid.filter(|_| first.stand_ins.is_empty());
        let others = exact_grid.map(other_blocks).unwrap_or_default();
        let mut samples = vec![(1.0 - others.iter().map(|it| it.0).sum::<f64>(), first)];
        for (weight, index) in others {
            let seen;
            (seen, domain) = run(index, domain)?;
            samples.push((weight, seen));
        }
        let tally = self.mean(trial, &domain, &mut costs, &samples, exact_grid);
        *memo = (domain.words() <= Memo::MOST_KEPT).then_some(Memo { domain, costs });
        Some(tally)
    }

    fn mean(
        &self,
        trial: Trial,
        domain: &Domain,
        costs: &mut RequestCosts,
        samples: &[(f64, Executions)],
        exact_grid: Option<Grid>,
    ) -> Tally {
        let (cfg, sites) = (&self.facts.program.cfg, &self.facts.sites);
        let mut tally = Tally {
            runs: Table::filled(cfg.block_count(), Runs::default()),
            by_site: Table::filled(sites.len(), Counts::default()),
            stand_ins: BTreeMap::new(),
            open_loops: Vec::new(),
            unknown_sites: Vec::new(),
        };
        let mut parts = Vec::new();
        let mut extents: FxHashMap<Stream, Option<Range<i64>>> = FxHashMap::default();
        for (weight, seen) in samples {
            let is_run = |block: BlockId| {
                self.cold[block].is_none_or(|side| !seen.blocks[side].is_uncertain)
            };
            for (block, runs) in seen.blocks.iter().filter(|&(block, _)| is_run(block)) {
                tally.runs[block].warps += weight * runs.warps;
                tally.runs[block].threads += weight * runs.threads;
            }
            let requests = seen
                .requests
                .iter()
                .filter(|it| cfg.block_of[sites[it.site].inst].is_some_and(is_run));
            let traffic = traffic(self.facts, trial, domain, costs, requests);
            for (id, counts) in traffic.by_site.iter() {
                tally.by_site[id].add(counts, *weight);
                tally.by_site[id].access_width += weight * counts.access_width;
            }
            parts.extend(
                traffic
                    .parts
                    .into_iter()
                    .map(|(stream, site, sectors)| (stream, site, weight * sectors)),
            );
            for (stream, extent) in traffic.extents {
                let known = extents.entry(stream).or_insert(extent.clone());
                *known = known.clone().zip(extent).map(|(a, b)| join(&a, &b));
            }
            tally.stand_ins.extend(&seen.stand_ins);
            tally.open_loops.extend(&seen.open_loops);
            tally.unknown_sites.extend(traffic.unknown);
        }
        tally.unknown_sites.sort_unstable();
        tally.unknown_sites.dedup();
        let extent = |stream| Some((exact_grid?, extents.get(&stream)?.clone()?));
        self.share_among_blocks(&mut tally.by_site, parts, extent);
        tally
    }

    /// Takes off each access's `dram_sectors` what other blocks touch too. A launch touches no more of a buffer than lies
    /// between its first block's addresses and its last's. Where those are not known, the code says what is shared.
    fn share_among_blocks(
        &self,
        by_site: &mut Table<SiteId, Counts>,
        mut parts: Vec<(Stream, SiteId, f64)>,
        extent: impl Fn(Stream) -> Option<(Grid, Range<i64>)>,
    ) {
        let mut kept: Table<SiteId, Option<f64>> = Table::filled(by_site.len(), None);
        parts.sort_by_key(|&(stream, site, _)| (stream, site));
        for parts in parts.chunk_by(|a, b| a.0 == b.0) {
            let Some((grid, extent)) = extent(parts[0].0) else { continue };
            let touched = grid.blocks() as f64 * parts.iter().map(|part| part.2).sum::<f64>();
            let distinct =
                ((extent.end - extent.start) as f64 / f64::from(SECTOR_BYTES) / touched).min(1.0);
            parts.iter().for_each(|&(_, site, _)| kept[site] = Some(distinct));
        }
        for id in by_site.ids() {
            let (counts, site) = (&mut by_site[id], &self.facts.sites[id]);
            if site.operation == Operation::Atomic
                && self.sharing.is_common(id)
                && counts.dram_sectors > 0.0
            {
                counts.serial_updates = counts.atomic_updates / counts.dram_sectors.max(1.0);
            }
            if site.space != Space::Shared {
                let by_code = 1.0 / self.sharing.sharers(id, self.setup.grid.map(Grid::sizes));
                let is_exact = self.sharing.is_by_axes(id);
                counts.dram_sectors *= kept[id]
                    .map_or(by_code, |kept| if is_exact { kept.min(by_code) } else { kept });
            }
        }
    }

    /// Calls `visit` for each instruction that runs, with what it asks for.
    pub(super) fn for_each(&self, tally: &Tally, mut visit: impl FnMut(InstId, &Counts)) {
        let (cfg, sites) = (&self.facts.program.cfg, &self.facts.sites);
        for (block, &Runs { warps, threads, .. }) in
            tally.runs.iter().filter(|(_, runs)| runs.warps > 0.0)
        {
            let mut site = first_site_from(sites, cfg.insts(block).next().unwrap_or_default());
            for id in cfg.insts(block) {
                let has_site = site < sites.end() && sites[site].inst == id;
                let mut counts = Counts::default();
                if !self.instructions.count(id, warps, threads, &mut counts) && !has_site {
                    continue;
                }
                while site < sites.end() && sites[site].inst == id {
                    counts.add(&tally.by_site[site], 1.0);
                    site.0 += 1;
                }
                visit(id, &counts);
            }
        }
    }

    pub(super) fn total(&self, tally: &Tally) -> Counts {
        let (mut total, cfg) = (Counts::default(), &self.facts.program.cfg);
        for (block, &Runs { warps, threads, .. }) in
            tally.runs.iter().filter(|(_, runs)| runs.warps > 0.0)
        {
            for id in cfg.insts(block) {
                self.instructions.count(id, warps, threads, &mut total);
            }
        }
        tally.by_site.values().for_each(|counts| total.add(counts, 1.0));
        total.serial_updates =
            tally.by_site.values().map(|it| it.serial_updates).fold(0.0, f64::max);
        let widths =
            self.facts.sites.iter().filter_map(|(id, site)| {
                Some((site.pattern?.bytes(), tally.by_site[id].access_width))
            });
        let (weighted, bytes) = widths.fold((0.0, 0.0), |(sum, all), (width, bytes)| {
            (sum + f64::from(width) * bytes, all + bytes)
        });
        total.access_width = if bytes > 0.0 { weighted / bytes } else { 0.0 };
        total
    }
}

/// The blocks to run beside block 0, each with the part of the grid that it stands for: the last, whose addresses bound
/// the launch's, and three that form a Latin square over the rest.
fn other_blocks(grid: Grid) -> Vec<(f64, [u32; 3])> {
    let (sizes, one) = (grid.sizes(), 1.0 / grid.blocks() as f64);
    let inner = (0..3).filter(|_| grid.blocks() > 2).map(|sample| {
        let at = |axis: usize| {
            (u64::from(sizes[axis]) * (2 * ((sample + axis) % 3) as u64 + 1) / 6) as u32
        };
        ((1.0 - 2.0 * one) / 3.0, [at(0), at(1), at(2)])
    });
    inner.chain((grid.blocks() > 1).then(|| (one, sizes.map(|size| size - 1)))).collect()
}
