//! The log of a run that counts: each access, with how its address moves in the loops around it.

use ptxlens_ir::index::Table;
use smallvec::SmallVec;

use super::loops::LoopStack;
use crate::dataflow::SiteId;
use crate::symbolic::domain::Sum;
use crate::symbolic::sampling::{Request, Sweep};

/// An access's first address in one iteration of a loop.
#[derive(Clone, Copy)]
struct Sighting {
    /// Tells this entry into the loop from others.
    entry: usize,
    iteration: u64,
    address: Sum,
    step: Option<i64>,
}

pub(super) struct RequestLog {
    pub(super) requests: Vec<Request>,
    /// By the depth of the loop.
    sightings: Table<SiteId, SmallVec<[Option<Sighting>; 2]>>,
}

impl RequestLog {
    pub(super) fn new(sites: usize) -> Self {
        Self {
            requests: Vec::with_capacity(3 * sites),
            sightings: Table::filled(sites, SmallVec::new()),
        }
    }

    pub(super) fn sweeps(
        &mut self,
        site: SiteId,
        address: Option<Sum>,
        loops: &LoopStack,
    ) -> SmallVec<[Sweep; 2]> {
        let (sightings, mut sweeps) = (&mut self.sightings[site], SmallVec::new());
        sightings.resize(loops.active().len(), None);
        for (sighting, within) in sightings.iter_mut().zip(loops.active()) {
            let (entry, iteration) = (within.entry(), within.sampled_iteration());
            *sighting = address.map(|address| match sighting.filter(|last| last.entry == entry) {
                Some(last) if last.iteration == iteration => last,
                Some(last) => {
                    Sighting { entry, iteration, address, step: last.step_to(iteration, address) }
                }
                None => Sighting { entry, iteration, address, step: None },
            });
            if let Some((before, count)) = within.span() {
                sweeps.push(Sweep { step: sighting.and_then(|it| it.step), before, count });
            }
        }
        sweeps
    }
}

impl Sighting {
    /// The step between two neighbouring iterations is exact. A longer distance gives a mean, which is the only step
    /// of an address that moves now and then.
    fn step_to(self, iteration: u64, address: Sum) -> Option<i64> {
        let distance = address.column.base.wrapping_sub(self.address.column.base);
        let iterations = i64::try_from(iteration.abs_diff(self.iteration)).ok()?;
        let mean = distance.checked_div(iterations).filter(|_| address.terms == self.address.terms);
        self.step.filter(|&step| step != 0).or(mean)
    }
}
