//! Member masks that do not match the lanes that run their instruction.
//!
//! A named lane need not be at the same instruction: it may have exited, or be at another of the same kind. It is at
//! fault if it goes on to a block barrier with fewer of them behind it, since each side then waits for the other.

use rustc_hash::FxHashSet;

use super::Certainty;
use crate::code::{InstId, Kind};
use crate::facts::Facts;
use crate::limits::{Budget, OverBudget};
use crate::symbolic::{Column, Domain, Mask, Synchronization, Visit, WARP};

pub(crate) struct BadMask {
    pub(crate) inst: InstId,
    pub(crate) caller: usize,
    pub(crate) mask: u32,
    pub(crate) fault: MaskFault,
    pub(crate) certainty: Certainty,
}

#[derive(Clone, Copy)]
pub(crate) enum MaskFault {
    LeavesOutCaller,
    WaitsElsewhere { lane: usize, barrier: InstId },
}

/// Adds them to `found`, which keeps what was found before any budget ran out.
pub(crate) fn mask_faults(facts: &Facts<'_>, found: &mut Vec<BadMask>) -> Result<(), OverBudget> {
    let (domain, all) = (&facts.trace.domain, &facts.trace.log.synchronizations);
    let (mut budget, mut judged) = (Budget::for_pairs_of(all.len()), FxHashSet::default());
    let mut suspects = rustc_hash::FxHashMap::default();
    for (index, synchronization) in all.iter().enumerate() {
        let Some((visit, members)) = synchronization.visit.zip(synchronization.members) else {
            continue;
        };
        let Some(certainty) = Certainty::of(&visit) else { continue };
        let key = (members, visit.threads.likely, visit.threads.possible);
        let Some((caller, absent)) =
            *suspects.entry(key).or_insert_with(|| suspect(domain, &visit, members))
        else {
            continue;
        };
        if !judged.insert(visit.inst) {
            continue;
        }
        let fault = match absent {
            None => Some((MaskFault::LeavesOutCaller, certainty)),
            Some(absent) => {
                budget.spend(all.len())?;
                deadlock(facts, all, index, caller, absent).map(|(barrier, reached)| {
                    (
                        MaskFault::WaitsElsewhere { lane: absent % WARP, barrier },
                        certainty.max(reached),
                    )
                })
            }
        };
        let mask = domain.columns.at(members, caller) as u32;
        found.extend(fault.map(|(fault, certainty)| BadMask {
            inst: visit.inst,
            caller,
            mask,
            fault,
            certainty,
        }));
    }
    Ok(())
}

/// A caller, and a thread that it names which is not there. With none, the caller does not name itself.
fn suspect(domain: &Domain, visit: &Visit, members: Column) -> Option<(usize, Option<usize>)> {
    let (existing, present) =
        (domain.masks.warps(Mask::ALL), domain.masks.warps(visit.threads.possible));
    domain.masks.threads(visit.threads.likely).find_map(|caller| {
        let (named, warp) = (domain.columns.at(members, caller) as u32, caller / WARP);
        match named & existing[warp] & !present[warp] {
            _ if named >> (caller % WARP) & 1 == 0 => Some((caller, None)),
            0 => None,
            absent => Some((caller, Some(warp * WARP + absent.trailing_zeros() as usize))),
        }
    })
}

/// The barrier at which the absent thread waits for the caller of the instruction at `index`.
fn deadlock(
    facts: &Facts<'_>,
    all: &[Synchronization],
    index: usize,
    caller: usize,
    absent: usize,
) -> Option<(InstId, Certainty)> {
    let (code, domain) = (&facts.program.code, &facts.trace.domain);
    let suspect = all[index].visit?;
    let is_wait = |it: &Synchronization| {
        it.visit.is_some_and(|visit| {
            matches!(code.insts[visit.inst].op.kind, Kind::Barrier | Kind::Call)
                && domain.masks.contains(visit.threads.possible, absent)
        })
    };
    let (start, end) = (
        all[..index].iter().rposition(is_wait).map_or(0, |it| it + 1),
        index + all[index..].iter().position(is_wait)?,
    );
    let (mut awaited, mut met) = (0, 0);
    for other in &all[start..end] {
        let Some(visit) = other
            .visit
            .filter(|it| code.insts[it.inst].op.opcode == code.insts[suspect.inst].op.opcode)
        else {
            continue;
        };
        let names = |by, thread: usize| {
            other.members.map(|it| domain.columns.at(it, by) >> (thread % WARP) & 1 == 1)
        };
        let is_awaited = visit.is_evidence()
            && domain.masks.contains(visit.threads.likely, caller)
            && names(caller, absent) == Some(true);
        let is_met = domain.masks.contains(visit.threads.possible, absent)
            && names(absent, caller) != Some(false);
        if is_met && visit.is_symbolic && !is_awaited {
            return None;
        }
        (awaited, met) = (awaited + usize::from(is_awaited), met + usize::from(is_met));
    }
    let barrier = all[end].visit?;
    let holds_both =
        [caller, absent].iter().all(|&it| domain.masks.contains(barrier.threads.likely, it));
    let is_fault = met < awaited
        && holds_both
        && code.is_block_barrier(barrier.inst)
        && facts.trace.log.paths.are_compatible(suspect.path, barrier.path);
    Some((barrier.inst, Certainty::of(&barrier).filter(|_| is_fault)?))
}
