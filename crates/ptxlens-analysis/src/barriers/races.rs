//! Pairs of shared accesses by different warps to the same bytes, with nothing between that could order them.

use ptxlens_report::Operation;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::Kind;
use crate::dataflow::SiteId;
use crate::facts::Facts;
use crate::limits::{Budget, OverBudget};
use crate::symbolic::{Doubts, Event, WARP};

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
struct Reach<'e> {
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
        let reaches =
            epoch.iter().enumerate().filter_map(|(order, event)| reach(facts, event, order));
        let (stores, loads): (Vec<_>, Vec<_>) = reaches.partition(|reach| is_store(reach.event));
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
            budget.spend(facts.trace.store.masks.count(written.threads) as usize + stores.len())?;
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
fn reach<'e>(facts: &Facts<'_>, event: &'e Event, order: usize) -> Option<Reach<'e>> {
    let (site, store) = (&facts.sites[event.site], &facts.trace.store);
    let op = facts.program.code.insts[site.inst].op;
    let is_plain = matches!(
        op.kind,
        Kind::Load | Kind::Store | Kind::LoadMatrix | Kind::StoreMatrix | Kind::AsyncCopy
    ) && !op.is_ordered;
    let is_unsure = event.doubts.has(
        Doubts::ALIGNED
            | Doubts::AGREEING
            | Doubts::DATA
            | Doubts::PICKED
            | Doubts::BY_WARP
            | Doubts::REMOTE,
    );
    let ((least, most), bytes) = store.columns.extremes(event.address.column).zip(site.bytes)?;
    (is_plain && !is_unsure && store.has_only_block_unknowns(event.address)).then(|| Reach {
        event,
        order,
        bytes,
        range: least..most.saturating_add(bytes.into()),
    })
}

fn conflict(
    facts: &Facts<'_>,
    store: &Reach<'_>,
    load: &Reach<'_>,
    stores: &[Reach<'_>],
) -> Option<Race> {
    let lanes = &facts.trace.store;
    // Accesses are aligned to their size, so two overlap if they lie in one unit of the larger.
    let shift = store.bytes.max(load.bytes).trailing_zeros();
    let places = |reach: &Reach<'_>| {
        let (column, threads) = (reach.event.address.column, reach.event.threads);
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
        needs_bounds: (store.event.doubts | load.event.doubts).has(Doubts::BOUNDS),
    })
}
