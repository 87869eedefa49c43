//! Data races on shared memory, by barrier intervals (Li and Gopalakrishnan, "Scalable SMT-based verification of GPU
//! kernel functions", 2010).
//!
//! Accesses by different warps within one interval, an epoch of the log, have no happens-before order. Each store and
//! load there are compared address by address. In `s[tid] = x; y = s[tid + 1]`, thread 31 of warp 0 reads what thread 32
//! of warp 1 writes.

use ptxlens_report::Operation;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::Kind;
use crate::dataflow::SiteId;
use crate::facts::Facts;
use crate::limits::{Budget, OverBudget};
use crate::symbolic::{Assumptions, Event, WARP};

pub(crate) struct Race {
    pub(crate) earlier: Party,
    pub(crate) later: Party,
    /// Such as ``byte 128 of `tile` ``.
    pub(crate) place: String,
    /// How many threads read what another warp writes.
    pub(crate) threads: usize,
    pub(crate) needs_bounds: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Party {
    pub(crate) site: SiteId,
    pub(crate) warp: u32,
}

/// An event with the bytes that it can touch, apart from its unknowns.
struct Footprint<'e> {
    event: &'e Event,
    order: usize,
    bytes: u32,
    range: std::ops::Range<i64>,
}

/// Adds them to `races`, which keeps what was found before any budget ran out.
pub(crate) fn races(facts: &Facts<'_>, races: &mut Vec<Race>) -> Result<(), OverBudget> {
    let log = &facts.trace.log;
    let mut budget = Budget::for_pairs_of(log.events.len());
    // Unrolled code and later iterations repeat the same pairs of lane patterns.
    let mut cleared = FxHashSet::default();
    let mut reported = FxHashSet::default();
    for epoch in log.events.chunk_by(|a, b| a.epoch == b.epoch) {
        let is_store = |event: &Event| facts.sites[event.site].operation == Operation::Store;
        if epoch.iter().all(is_store) || !epoch.iter().any(is_store) {
            continue;
        }
        let footprints =
            epoch.iter().enumerate().filter_map(|(order, event)| footprint(facts, event, order));
        let (stores, loads): (Vec<_>, Vec<_>) =
            footprints.partition(|footprint| is_store(footprint.event));
        for (store, load) in
            stores.iter().flat_map(|store| loads.iter().map(move |load| (store, load)))
        {
            let (written, read) = (store.event, load.event);
            budget.spend(1)?;
            let overlaps = store.range.start < load.range.end && load.range.start < store.range.end;
            if !overlaps
                || written.address.terms != read.address.terms
                || reported.contains(&(written.site, read.site))
            {
                continue;
            }
            let unit = store.bytes.max(load.bytes);
            let (a, b) = (written.address.column, read.address.column);
            let pair = (
                a.offsets,
                b.offsets,
                a.base.wrapping_sub(b.base),
                a.base % i64::from(unit),
                written.threads,
                read.threads,
                unit,
            );
            if cleared.contains(&pair) || !log.are_compatible(written.path, read.path) {
                continue;
            }
            budget
                .spend(facts.trace.domain.masks.count(written.threads) as usize + stores.len())?;
            match conflict(facts, store, load, &stores) {
                Some(race) => {
                    races.extend(reported.insert((written.site, read.site)).then_some(race))
                }
                None => drop(cleared.insert(pair)),
            }
        }
    }
    Ok(())
}

/// `None` for an event that cannot be evidence.
fn footprint<'e>(facts: &Facts<'_>, event: &'e Event, order: usize) -> Option<Footprint<'e>> {
    let (site, domain) = (&facts.sites[event.site], &facts.trace.domain);
    let op = facts.program.code.insts[site.inst].op;
    let is_plain = matches!(
        op.kind,
        Kind::Load | Kind::Store | Kind::LoadMatrix | Kind::StoreMatrix | Kind::AsyncCopy
    ) && !op.is_ordered;
    let is_unsure = event.assumptions.intersects(
        Assumptions::ALIGNED
            | Assumptions::AGREEING
            | Assumptions::DATA
            | Assumptions::PICKED
            | Assumptions::BY_WARP
            | Assumptions::REMOTE,
    );
    let ((least, most), bytes) = domain.columns.extremes(event.address.column).zip(site.bytes)?;
    (is_plain && !is_unsure && domain.has_only_block_unknowns(event.address)).then(|| Footprint {
        event,
        order,
        bytes,
        range: least..most.saturating_add(bytes.into()),
    })
}

fn conflict(
    facts: &Facts<'_>,
    store: &Footprint<'_>,
    load: &Footprint<'_>,
    stores: &[Footprint<'_>],
) -> Option<Race> {
    let lanes = &facts.trace.domain;
    // Accesses are aligned to their size, so two overlap if they lie in one unit of the larger.
    let shift = store.bytes.max(load.bytes).trailing_zeros();
    let places = |footprint: &Footprint<'_>| {
        let (column, threads) = (footprint.event.address.column, footprint.event.threads);
        lanes
            .masks
            .threads(threads)
            .map(move |thread| ((thread / WARP) as u32, lanes.columns.at(column, thread)))
    };
    let mut writers: FxHashMap<i64, u32> = FxHashMap::default();
    places(store)
        .for_each(|(warp, address)| *writers.entry(address >> shift).or_default() |= 1 << warp);
    let foreign = |&(warp, address): &(u32, i64)| {
        writers.get(&(address >> shift)).is_some_and(|&warps| warps >> warp & 1 == 0)
    };
    let mut victims = places(load).filter(foreign);
    let (reader, address) = victims.next()?;

    // Where every warp writes a word for itself, they most likely write the same value.
    let mut own_stores =
        stores.iter().filter(|other| other.range.contains(&address) && other.order < load.order);
    if store.order < load.order
        && own_stores.any(|other| places(other).any(|place| place == (reader, address)))
    {
        return None;
    }
    let writer =
        Party { site: store.event.site, warp: writers[&(address >> shift)].trailing_zeros() };
    let reader = Party { site: load.event.site, warp: reader };
    let (earlier, later) =
        if store.order < load.order { (writer, reader) } else { (reader, writer) };
    let array = facts.shared.array_at(address).filter(|_| load.event.address.concrete().is_some());
    Some(Race {
        earlier,
        later,
        place: array.map_or("a shared word".to_owned(), |(array, offset)| {
            format!("byte {offset} of `{}`", array.name())
        }),
        threads: 1 + victims.count(),
        needs_bounds: (store.event.assumptions | load.event.assumptions)
            .intersects(Assumptions::BOUNDS),
    })
}
