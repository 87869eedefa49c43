//! Accesses whose address is not a multiple of their width.

use rustc_hash::FxHashSet;

use super::Certainty;
use super::bounds::offsets_in;
use crate::code::{InstId, Kind};
use crate::dataflow::Arrays;
use crate::facts::Facts;
use crate::symbolic::{Column, Event, Meaning, Sum, WARP};

pub(crate) struct Misaligned {
    pub(crate) inst: InstId,
    pub(crate) bytes: u32,
    pub(crate) thread: usize,
    pub(crate) misalignment: Misalignment,
    pub(crate) certainty: Certainty,
}

#[derive(Clone, Copy)]
pub(crate) enum Misalignment {
    /// The thread is this many bytes from another of its warp, so no start suits both.
    FromLane { other: usize, distance: i64 },
    /// It is this many bytes from the start of its array or pointer.
    FromStart(i64),
}

pub(crate) fn misaligned_accesses(facts: &Facts<'_>) -> Vec<Misaligned> {
    let (domain, mut arrays) = (&facts.trace.domain, Arrays::new(&facts.program));
    let (mut found, mut reported) = (Vec::new(), FxHashSet::default());
    for event in &facts.trace.log.events {
        let inst = event.visit.inst;
        let Some((address, bytes)) = event.extent.filter(|it| it.1.is_power_of_two()) else {
            continue;
        };
        let kind = facts.program.code.insts[inst].op.kind;
        if domain.is_multiple(address.column.into(), bytes)
            || matches!(kind, Kind::LoadFragment | Kind::StoreFragment)
            || reported.contains(&inst)
        {
            continue;
        }
        let Some(certainty) = Certainty::of(&event.visit) else { continue };
        let array = arrays
            .of(event.base)
            .filter(|&it| facts.program.code.variables[it].1.alignment() >= bytes);
        let witness = if let Some(offsets) =
            array.and_then(|array| offsets_in(facts, array, address))
        {
            from_start(facts, event, offsets, bytes).map(|it| (it, certainty))
        } else if let Some(witness) = between_lanes(facts, event, address, bytes) {
            Some((witness, certainty))
        } else if certainty == Certainty::Certain && is_from_one_pointer(facts, address, bytes) {
            from_start(facts, event, address.column, bytes)
                .map(|it| (it, Certainty::IfPointerIsAligned))
        } else {
            None
        };
        if let Some(((thread, misalignment), certainty)) = witness {
            reported.insert(inst);
            found.push(Misaligned { inst, bytes, thread, misalignment, certainty });
        }
    }
    found
}

fn from_start(
    facts: &Facts<'_>,
    event: &Event,
    offsets: Column,
    bytes: u32,
) -> Option<(usize, Misalignment)> {
    let domain = &facts.trace.domain;
    domain.masks.threads(event.visit.threads.likely).find_map(|thread| {
        let offset = domain.columns.at(offsets, thread);
        (offset % i64::from(bytes) != 0).then_some((thread, Misalignment::FromStart(offset)))
    })
}

fn between_lanes(
    facts: &Facts<'_>,
    event: &Event,
    address: Sum,
    bytes: u32,
) -> Option<(usize, Misalignment)> {
    let domain = &facts.trace.domain;
    let threads = domain.masks.threads(event.visit.threads.likely);
    threads.clone().zip(threads.skip(1)).find_map(|(other, thread)| {
        let apart = |column| {
            domain.columns.at(column, thread).wrapping_sub(domain.columns.at(column, other))
        };
        let distance = apart(address.column);
        let is_fault = other / WARP == thread / WARP
            && distance % i64::from(bytes) != 0
            && domain.terms(address).iter().all(|term| apart(term.factor) == 0);
        is_fault.then_some((thread, Misalignment::FromLane { other, distance }))
    })
}

fn is_from_one_pointer(facts: &Facts<'_>, address: Sum, bytes: u32) -> bool {
    let domain = &facts.trace.domain;
    let mut loose = domain
        .terms(address)
        .iter()
        .filter(|term| domain.columns.zero_bits(term.factor) < bytes.trailing_zeros());
    let first = loose.next().filter(|term| term.factor == Column::of(1));
    first.is_some_and(|term| matches!(domain.symbols[term.symbol].meaning, Meaning::Parameter(_)))
        && loose.next().is_none()
}
