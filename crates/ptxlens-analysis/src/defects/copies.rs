//! Reads of what `cp.async` may not have delivered yet. The log is replayed, with the copies that are in flight.
//!
//! A commit or a wait that any thread makes is taken to hold for all, which can only hide a fault.

use ptxlens_parser::{Keyword, Opcode, StateSpace};
use ptxlens_report::Operation;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Certainty;
use super::footprint::Footprint;
use crate::code::{InstId, Kind};
use crate::facts::Facts;
use crate::limits::{Budget, OverBudget};
use crate::symbolic::{Domain, Synchronization, WARP};

pub(crate) struct EarlyRead {
    pub(crate) load: InstId,
    pub(crate) copy: InstId,
    pub(crate) reader: usize,
    pub(crate) copier: usize,
    /// `None` if it has unknowns.
    pub(crate) address: Option<i64>,
    /// The last wait between the two.
    pub(crate) wait: Option<InstId>,
    /// Whether that covers the copy, so that only a barrier after it is missing.
    pub(crate) has_landed: bool,
    pub(crate) certainty: Certainty,
}

struct Copy<'e> {
    footprint: Footprint<'e>,
    /// How many commits came before it.
    group: i64,
    wait: Option<InstId>,
    has_landed: bool,
}

#[derive(Default)]
struct InFlight<'e> {
    copies: Vec<Copy<'e>>,
    commits: i64,
}

/// Adds them to `found`, which keeps what was found before any budget ran out.
pub(crate) fn early_reads(facts: &Facts<'_>, found: &mut Vec<EarlyRead>) -> Result<(), OverBudget> {
    let (code, domain, log) = (&facts.program.code, &facts.trace.domain, &facts.trace.log);
    let mut budget = Budget::for_pairs_of(log.events.len());
    let (mut in_flight, mut synchronizations) =
        (InFlight::default(), log.synchronizations.iter().peekable());
    let (mut cleared, mut reported) = (FxHashSet::default(), FxHashSet::default());
    for (order, event) in log.events.iter().enumerate() {
        while let Some(passed) = synchronizations.next_if(|it| it.position <= order) {
            budget.spend(in_flight.copies.len())?;
            in_flight.pass(facts, passed);
        }
        let is_copy = code.insts[event.visit.inst].op.kind == Kind::AsyncCopy;
        let is_read = event.operation == Operation::Load && !in_flight.copies.is_empty();
        if event.space != Some(StateSpace::Shared)
            || event.time.is_out_of_step
            || !(is_copy || is_read)
        {
            continue;
        }
        let Some(access) = Footprint::of(domain, order, event) else { continue };
        if is_copy {
            in_flight.copies.push(Copy {
                footprint: access,
                group: in_flight.commits,
                wait: None,
                has_landed: false,
            });
            continue;
        }
        budget.spend(in_flight.copies.len())?;
        for &Copy { ref footprint, wait, has_landed, .. } in
            in_flight.copies.iter().filter(|it| it.footprint.may_overlap(&access))
        {
            let visits = [footprint.event.visit, event.visit];
            let [Some(a), Some(b)] = visits.map(|visit| Certainty::of(&visit)) else { continue };
            let shape = (footprint.shape_with(&access), has_landed);
            if reported.contains(&access.inst())
                || cleared.contains(&shape)
                || !log.paths.are_compatible(visits[0].path, visits[1].path)
            {
                continue;
            }
            budget.spend(domain.masks.count(footprint.threads()) as usize)?;
            let Some((copier, reader, address)) = overlap(domain, footprint, &access, has_landed)
            else {
                cleared.insert(shape);
                continue;
            };
            reported.insert(access.inst());
            let (load, copy, address) =
                (access.inst(), footprint.inst(), access.address.concrete().map(|_| address));
            found.push(EarlyRead {
                load,
                copy,
                reader,
                copier,
                address,
                wait,
                has_landed,
                certainty: a.max(b),
            });
        }
    }
    Ok(())
}

/// A thread that copies, one that reads, and the address. Once a copy has landed, only another warp can miss it.
fn overlap(
    domain: &Domain,
    copy: &Footprint<'_>,
    load: &Footprint<'_>,
    has_landed: bool,
) -> Option<(usize, usize, i64)> {
    let granule = copy.granule_with(load);
    let copiers: FxHashMap<_, _> =
        copy.granules(domain, granule).map(|(thread, address)| (address, thread)).collect();
    load.granules(domain, granule).find_map(|(reader, address)| {
        let copier = *copiers.get(&address)?;
        let is_own =
            || (reader / WARP * WARP..).take(WARP).any(|lane| copy.covers(domain, lane, address));
        (!has_landed || !is_own()).then_some((copier, reader, address))
    })
}

impl InFlight<'_> {
    fn pass(&mut self, facts: &Facts<'_>, synchronization: &Synchronization) {
        let code = &facts.program.code;
        let Some(id) = synchronization.visit.map(|visit| visit.inst) else {
            return self.copies.clear();
        };
        let inst = &code.insts[id];
        match inst.op.kind {
            Kind::Barrier => self.copies.retain(|copy| !copy.has_landed),
            _ if code.may_order_warps(id, true) => self.copies.clear(),
            _ if inst.op.opcode != Some(Opcode::Cp) => {}
            _ if inst.has(Keyword::CommitGroup) => self.commits += 1,
            _ => {
                let pending = facts.program.values.constant(code, code.source(inst, 0));
                let first_open =
                    pending.map_or(i64::MAX, |pending| self.commits.saturating_sub(pending));
                for copy in self.copies.iter_mut().filter(|copy| !copy.has_landed) {
                    (copy.wait, copy.has_landed) = (Some(id), copy.group < first_open);
                }
            }
        }
    }
}
