//! What a run has counted and found.

use ptxlens_hardware::Cost;
use ptxlens_report::{Execution, Runs, Space, Traffic, build};

use crate::defects::Defects;
use crate::program::Program;

pub(crate) struct Tally {
    /// For each basic block.
    pub(super) runs: Vec<Runs>,
    /// For each site, in global and in shared memory.
    sites: Vec<[SiteTally; 2]>,
    pub(crate) defects: Defects,
    /// Whether a block passed more barriers than the race check can tell apart.
    pub(crate) ran_out_of_time: bool,
}

#[derive(Clone, Default)]
pub(super) struct SiteTally {
    pub(super) traffic: Traffic,
    worst: Option<Cost>,
}

impl SiteTally {
    /// Ties go to the lower addresses, so the order of the requests does not matter.
    pub(super) fn consider(
        &mut self,
        cost: Cost,
        addresses: impl Iterator<Item = Option<i64>> + Clone,
    ) {
        let is_lower = || addresses.clone().lt(self.traffic.worst.iter().copied());
        if self.worst.is_none_or(|worst| {
            cost.is_worse_than(worst) || !worst.is_worse_than(cost) && is_lower()
        }) {
            (self.worst, self.traffic.worst) = (Some(cost), addresses.collect());
        }
    }
}

impl Tally {
    pub(crate) fn new(program: &Program) -> Self {
        Self {
            runs: vec![Runs::default(); program.blocks.len()],
            sites: vec![Default::default(); program.sites.len()],
            defects: Defects::default(),
            ran_out_of_time: false,
        }
    }

    #[inline(always)]
    pub(super) fn site(&mut self, site: u32, is_shared: bool) -> &mut SiteTally {
        &mut self.sites[site as usize][usize::from(is_shared)]
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.runs.iter_mut().zip(other.runs).for_each(|(ours, theirs)| ours.add(theirs));
        for (ours, theirs) in
            self.sites.as_flattened_mut().iter_mut().zip(other.sites.as_flattened())
        {
            ours.traffic.add(&theirs.traffic);
            theirs
                .worst
                .into_iter()
                .for_each(|cost| ours.consider(cost, theirs.traffic.worst.iter().copied()));
        }
        self.defects.merge(other.defects);
        self.ran_out_of_time |= other.ran_out_of_time;
    }

    pub(crate) fn finish(self, program: &Program) -> Execution {
        let run = program.blocks.iter().zip(self.runs).filter(|(_, runs)| runs.warps > 0);
        let instructions = run
            .flat_map(|(offsets, runs)| offsets.iter().map(move |&offset| (offset, runs)))
            .collect();
        let mut accesses = Vec::new();
        for (site, tallies) in
            program.sites.iter().zip(self.sites).filter(|(site, _)| site.is_counted)
        {
            for (SiteTally { mut traffic, .. }, space) in
                tallies.into_iter().zip([Space::Global, Space::Shared])
            {
                (traffic.offset, traffic.space, traffic.operation) =
                    (program.places[site.pc as usize].1, space, site.operation);
                accesses.extend(Some(traffic).filter(|traffic| traffic.requests > 0));
            }
        }
        accesses.sort_by_key(|it| (it.offset, it.space, it.operation));
        build!(Execution {
            launches: 1,
            instructions,
            accesses,
            defects: self.defects.finish(program)
        })
    }
}
