//! What a request's addresses look like relative to each other. A kernel has few such patterns and repeats them, so
//! each is costed once, and then only counted.

use ptxlens_hardware::{AccessPattern, Cost, SECTOR_BYTES};
use ptxlens_report::Space;
use smallvec::SmallVec;

use super::{Access, Action};
use crate::lanes::{ALL, LANES, Mask, Row, are_equal, first, has, lanes, row};
use crate::machine::Tally;
use crate::program::Program;
use crate::program::op::Op;

pub(super) const LINE_BYTES: u32 = 128;

/// A direct-mapped cache.
pub(in crate::machine) struct Patterns {
    entries: Vec<Pattern>,
    /// The entry that each site last used.
    last: Vec<usize>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Key {
    site: u32,
    mask: Mask,
    bytes: u32,
    /// The first lane's place in its line of global memory, or with `SHARED`, in its word.
    phase: u32,
}

const SHARED: u32 = 1 << 31;

#[derive(Clone, Default)]
pub(super) struct Pattern {
    key: Key,
    /// From the first lane.
    deltas: Row,
    pub(super) hits: u64,
    pub(super) leaders: Mask,
    pub(super) witnesses: Mask,
    pub(super) is_contiguous: bool,
    /// The lines of global memory from the first lane's, each with a bit for each byte.
    pub(super) lines: SmallVec<[(i32, u128); 2]>,
    cost: Option<Cost>,
    wavefronts: u32,
    updates: u32,
}

impl Patterns {
    pub(in crate::machine) fn new(program: &Program) -> Self {
        let count = (program.sites.len() * 32).clamp(64, 8192).next_power_of_two();
        Self { entries: vec![Pattern::default(); count], last: vec![0; program.sites.len()] }
    }

    /// `global` is the first lane's address, if it is in global memory.
    #[inline(always)]
    pub(super) fn find(
        &mut self,
        program: &Program,
        tally: &mut Tally,
        access: &Access,
        global: Option<u32>,
        offsets: &Row,
        mask: Mask,
    ) -> &mut Pattern {
        let lead = offsets[first(mask)];
        let key = Key {
            site: access.site,
            mask,
            bytes: access.bytes,
            phase: global.map_or(SHARED | (lead % 4), |address| address % LINE_BYTES),
        };
        let deltas = row(|lane| if has(mask, lane) { offsets[lane].wrapping_sub(lead) } else { 0 });
        let (last, matches) = (&mut self.last[key.site as usize], |it: &Pattern| {
            it.key == key && are_equal(&it.deltas, &deltas)
        });
        if !matches(&self.entries[*last]) {
            *last = hash(key, &deltas) as usize & (self.entries.len() - 1);
            if !matches(&self.entries[*last]) {
                self.entries[*last].flush(tally);
                self.entries[*last] = Pattern::new(program, access, key, deltas);
            }
        }
        &mut self.entries[*last]
    }

    pub(in crate::machine) fn flush(&mut self, tally: &mut Tally) {
        self.entries.iter_mut().for_each(|pattern| pattern.flush(tally));
    }
}

#[inline(always)]
fn hash(key: Key, deltas: &Row) -> u32 {
    const GOLDEN: u32 = 0x9e37_79b9;
    let mixed = (0..LANES).fold(0u32, |sum, lane| {
        sum.wrapping_add(deltas[lane].wrapping_mul(GOLDEN.rotate_left(lane as u32) | 1))
    });
    [key.site, key.mask, key.phase]
        .into_iter()
        .fold(mixed, |hash, word| (hash.rotate_left(13) ^ word).wrapping_mul(GOLDEN))
        >> 16
}

impl Pattern {
    #[cold]
    fn new(program: &Program, access: &Access, key: Key, deltas: Row) -> Self {
        let is_contiguous =
            key.mask == ALL && are_equal(&deltas, &row(|lane| lane as u32 * key.bytes));
        let mut pattern = Self { key, deltas, is_contiguous, ..Self::default() };
        let (addresses, is_shared) = (pattern.addresses(), key.phase & SHARED != 0);
        let mut sorted: SmallVec<[_; LANES]> =
            lanes(key.mask).map(|lane| (addresses[lane], lane)).collect();
        sorted.sort_unstable();
        let mut most_turns = 1;
        for same in sorted.chunk_by(|a, b| a.0 == b.0) {
            let (address, leader) = same[0];
            pattern.leaders |= 1 << leader;
            pattern.witnesses |= 1 << leader | 1 << same[same.len() - 1].1;
            most_turns = most_turns.max(same.len() as u32);
            let (line, bytes) = (
                address.div_euclid(LINE_BYTES.into()) as i32,
                u128::from(ALL >> (32 - key.bytes)) << address.rem_euclid(LINE_BYTES.into()),
            );
            match pattern.lines.last_mut() {
                _ if is_shared => {}
                Some((last, known)) if *last == line => *known |= bytes,
                _ => pattern.lines.push((line, bytes)),
            }
        }
        let (space, is_update) = (
            if is_shared { Space::Shared } else { Space::Global },
            matches!(access.action, Action::Update { .. }),
        );
        let form = match program.instructions[program.sites[key.site as usize].pc as usize].op {
            Op::Load(_) => AccessPattern::plain_load(space, key.bytes),
            _ => AccessPattern::new(space, key.bytes),
        };
        pattern.cost = form.map(|form| form.cost(&addresses, key.mask));
        let passes = pattern.cost.map_or(0, |cost| cost.actual);
        pattern.wavefronts = if is_shared {
            passes + if is_update { most_turns - 1 } else { 0 }
        } else {
            pattern.lines.len() as u32
        };
        if is_update && !is_shared {
            pattern.updates =
                turns_by_sector(sorted.iter().map(|it| it.0)).map(|(_, turns)| turns).sum();
        }
        pattern
    }

    fn addresses(&self) -> [i64; LANES] {
        self.deltas.map(|delta| i64::from(delta as i32) + i64::from(self.key.phase & !SHARED))
    }

    fn flush(&mut self, tally: &mut Tally) {
        let Some(cost) = self.cost.filter(|_| self.hits > 0) else { return };
        let (hits, is_shared, addresses) =
            (std::mem::take(&mut self.hits), self.key.phase & SHARED != 0, self.addresses());
        let site = tally.site(self.key.site, is_shared);
        let traffic = &mut site.traffic;
        traffic.requests += if is_shared { hits } else { 0 };
        traffic.cost += hits * u64::from(cost.actual);
        traffic.ideal += hits * u64::from(cost.ideal);
        traffic.unavoidable += hits * u64::from(cost.unavoidable);
        traffic.wavefronts += hits * u64::from(self.wavefronts);
        traffic.bytes += hits * u64::from(self.key.bytes * self.key.mask.count_ones());
        traffic.updates += hits * u64::from(self.updates);
        site.consider(
            cost,
            (0..LANES).map(|lane| has(self.key.mask, lane).then_some(addresses[lane])),
        );
    }
}

/// Each sector that atomics update, with the most lanes at one of its addresses.
pub(super) fn turns_by_sector(
    addresses: impl Iterator<Item = i64>,
) -> impl Iterator<Item = (i64, u32)> {
    let mut sorted: SmallVec<[_; LANES]> = addresses.collect();
    sorted.sort_unstable();
    let sector = |address: i64| address.div_euclid(SECTOR_BYTES.into());
    let turns =
        |all: &[i64]| all.chunk_by(|a, b| a == b).map(|same| same.len() as u32).max().unwrap_or(0);
    let sectors: SmallVec<[_; LANES]> = sorted
        .chunk_by(|&a, &b| sector(a) == sector(b))
        .map(|all| (sector(all[0]), turns(all)))
        .collect();
    sectors.into_iter()
}
