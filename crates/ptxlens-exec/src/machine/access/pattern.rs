//! What a request's addresses look like relative to each other. A kernel has few such patterns and repeats them, so
//! each is costed once, and then only counted.

use std::ops::{Index, IndexMut};

use ptxlens_hardware::{AccessPattern, Cost, SECTOR_BYTES};
use ptxlens_report::Space;
use smallvec::SmallVec;

use super::request::{OCTET, Octet, Request, Shape};
use super::{Access, Action};
use crate::lanes::{ALL, LANES, Mask, Row, are_equal, blend, first, has, lanes, row};
use crate::machine::Tally;
use crate::program::Program;
use crate::program::op::Op;

pub(super) const LINE_BYTES: u32 = 128;

/// A direct-mapped cache.
pub(in crate::machine) struct Patterns {
    entries: Vec<Pattern>,
    /// The entry that each site last used.
    last: Vec<PatternId>,
}

/// It holds until the next pattern is looked for.
#[derive(Clone, Copy)]
pub(in crate::machine) struct PatternId(usize);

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
pub(in crate::machine) struct Pattern {
    key: Key,
    /// From the first lane.
    deltas: Row,
    pub(super) hits: u64,
    pub(super) least: i32,
    /// Whether all lanes are aligned if the first is.
    pub(super) is_aligned: bool,
    /// With offsets that count from the lowest lane.
    pub(super) shape: Shape,
    /// The lines of global memory from the first lane's, each with a bit for each byte.
    pub(super) lines: SmallVec<[(i32, u128); 2]>,
    cost: Option<Cost>,
    wavefronts: u32,
    updates: u32,
}

impl Patterns {
    pub(in crate::machine) fn new(program: &Program) -> Self {
        let count = (program.sites.len() * 32).clamp(64, 8192).next_power_of_two();
        Self {
            entries: vec![Pattern::default(); count],
            last: vec![PatternId(0); program.sites.len()],
        }
    }

    /// `addresses` are the low halves.
    #[inline(always)]
    pub(super) fn find(
        &mut self,
        program: &Program,
        tally: &mut Tally,
        access: &Access,
        is_shared: bool,
        addresses: &Row,
        mask: Mask,
    ) -> PatternId {
        let lead = addresses[first(mask)];
        let key = Key {
            site: access.site,
            mask,
            bytes: access.bytes,
            phase: if is_shared { SHARED | (lead % 4) } else { lead % LINE_BYTES },
        };
        let mut deltas = row(|lane| addresses[lane].wrapping_sub(lead));
        if mask != ALL {
            blend(&mut deltas, &[0; LANES], !mask);
        }
        let PatternId(last) = &mut self.last[key.site as usize];
        if !self.entries[*last].is(key, &deltas) {
            *last = hash(key, &deltas) as usize & (self.entries.len() - 1);
            if !self.entries[*last].is(key, &deltas) {
                self.entries[*last].flush(tally);
                self.entries[*last] = Pattern::new(program, access, key, deltas);
            }
        }
        PatternId(*last)
    }

    /// The same, out of the way of the common case.
    #[cold]
    pub(super) fn find_apart(
        &mut self,
        program: &Program,
        tally: &mut Tally,
        access: &Access,
        is_shared: bool,
        addresses: &Row,
        mask: Mask,
    ) -> PatternId {
        self.find(program, tally, access, is_shared, addresses, mask)
    }

    pub(in crate::machine) fn flush(&mut self, tally: &mut Tally) {
        self.entries.iter_mut().for_each(|pattern| pattern.flush(tally));
    }
}

impl Index<PatternId> for Patterns {
    type Output = Pattern;

    #[inline(always)]
    fn index(&self, id: PatternId) -> &Pattern {
        &self.entries[id.0]
    }
}

impl IndexMut<PatternId> for Patterns {
    #[inline(always)]
    fn index_mut(&mut self, id: PatternId) -> &mut Pattern {
        &mut self.entries[id.0]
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
    #[inline(always)]
    fn is(&self, key: Key, deltas: &Row) -> bool {
        self.key == key && are_equal(&self.deltas, deltas)
    }

    /// `start` is where its lowest lane is.
    #[inline(always)]
    pub(super) fn request(&self, access: &Access, start: usize) -> Request {
        let offsets = row(|lane| self.deltas[lane].wrapping_sub(self.least as u32));
        Request { access: *access, mask: self.key.mask, start, offsets, shape: self.shape }
    }

    #[cold]
    fn new(program: &Program, access: &Access, key: Key, deltas: Row) -> Self {
        let is_spaced = |deltas: &[u32], step: u32| {
            deltas.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == step)
        };
        let octet = |index: usize| match &deltas[index * OCTET..][..OCTET] {
            octet if is_spaced(octet, 0) => Octet::Same,
            octet if is_spaced(octet, key.bytes) => Octet::Adjacent,
            _ => Octet::Scattered,
        };
        let (least, most) = deltas.iter().fold((0, 0), |(least, most), &delta| {
            (least.min(delta as i32), most.max(delta as i32))
        });
        let shape = Shape {
            reach: most.abs_diff(least),
            is_contiguous: key.mask == ALL && is_spaced(&deltas, key.bytes),
            octets: std::array::from_fn(octet),
            ..Shape::default()
        };
        let mut pattern = Self {
            key,
            deltas,
            least,
            is_aligned: deltas.iter().all(|delta| delta.is_multiple_of(key.bytes)),
            shape,
            ..Self::default()
        };
        let (addresses, is_shared) = (pattern.addresses(), key.phase & SHARED != 0);
        let mut sorted: SmallVec<[_; LANES]> =
            lanes(key.mask).map(|lane| (addresses[lane], lane)).collect();
        sorted.sort_unstable();
        let mut most_turns = 1;
        for same in sorted.chunk_by(|a, b| a.0 == b.0) {
            let (address, leader) = same[0];
            pattern.shape.leaders |= 1 << leader;
            pattern.shape.witnesses |= 1 << leader | 1 << same[same.len() - 1].1;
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
