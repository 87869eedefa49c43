//! What one warp's access costs, given each lane's address.

use ptxlens_report::Space;

use crate::lanes::lanes;

const SECTOR_BYTES: u32 = 32;
const BANKS: usize = 32;
const BANK_BYTES: u32 = 4;
const WAVEFRONT_BYTES: u32 = BANKS as u32 * BANK_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cost {
    /// Sectors or wavefronts.
    pub(crate) actual: u32,
    /// The distinct bytes asked for, in those units.
    pub(crate) ideal: u32,
    /// What no better layout would save: the sector that a misaligned start adds, or a pass for each part of the warp
    /// that a wide access is served in.
    pub(crate) unavoidable: u32,
}

impl Cost {
    /// Whether it is further from its ideal, or as far and larger.
    pub(crate) fn is_worse_than(self, other: Self) -> bool {
        (self.actual * other.ideal, self.actual) > (other.actual * self.ideal, other.actual)
    }
}

/// How an instruction turns addresses into traffic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pattern {
    pub(crate) space: Space,
    /// Per lane.
    pub(crate) bytes: u32,
    /// The lanes that supply addresses.
    pub(crate) lanes: u32,
    /// Whether two parts of a warp that read few addresses between them can share a pass.
    pub(crate) can_merge: bool,
}

impl Pattern {
    /// Moving every address by a multiple of this leaves the cost as it is.
    pub(crate) fn period(self) -> i64 {
        i64::from(if self.space == Space::Shared { BANK_BYTES } else { SECTOR_BYTES })
    }

    pub(crate) fn cost(self, addresses: &[i64; 32], active: u32) -> Cost {
        let mut room = [0; 32];
        let all = distinct(addresses, active, &mut room);
        let bytes = self.covered(all, 0, 1);
        if self.space != Space::Shared {
            let (actual, ideal) =
                (self.covered(all, 0, SECTOR_BYTES), bytes.div_ceil(SECTOR_BYTES));
            let is_misaligned = actual > ideal && self.covered(all, all[0], SECTOR_BYTES) < actual;
            return Cost { actual, ideal, unavoidable: ideal + u32::from(is_misaligned) };
        }
        let mut part = (WAVEFRONT_BYTES / self.bytes.max(BANK_BYTES)).max(1);
        if part < 32
            && self.can_merge
            && all.len() < active.count_ones() as usize
            && comes_in_pairs(addresses, active)
        {
            part *= 2;
        }
        let (mut actual, mut parts) = (0, 0);
        for first in (0..32).step_by(part as usize) {
            let own = active & (u32::MAX >> (32 - part)) << first;
            if own != 0 {
                actual += if own == active {
                    self.passes(all)
                } else {
                    self.passes(distinct(addresses, own, &mut [0; 32]))
                };
                parts += 1;
            }
        }
        let ideal = bytes.div_ceil(WAVEFRONT_BYTES);
        Cost { actual, ideal, unavoidable: ideal.max(parts) }
    }

    /// Calls `visit` with the aligned units that accesses at these rising addresses touch, counted from `origin`.
    #[inline(always)]
    fn units(
        self,
        addresses: &[i64],
        origin: i64,
        unit: u32,
        mut visit: impl FnMut(std::ops::Range<i64>),
    ) {
        let (shift, mut next_free) = (unit.trailing_zeros(), i64::MIN);
        for address in addresses {
            // Far beyond any memory, and clear of overflow.
            let address = address.wrapping_sub(origin).min(i64::MAX - 64);
            let end = ((address + i64::from(self.bytes) - 1) >> shift) + 1;
            visit(next_free.max(address >> shift).min(end)..end);
            next_free = end;
        }
    }

    #[inline(always)]
    fn covered(self, addresses: &[i64], origin: i64, unit: u32) -> u32 {
        let mut count = 0;
        self.units(addresses, origin, unit, |units| count += (units.end - units.start) as u32);
        count
    }

    /// The most distinct words asked of one bank.
    fn passes(self, addresses: &[i64]) -> u32 {
        let mut words = [0u8; BANKS];
        self.units(addresses, 0, BANK_BYTES, |units| {
            units.for_each(|word| words[word as usize % BANKS] += 1)
        });
        words.into_iter().max().unwrap_or(0).into()
    }
}

/// The active lanes' numbers, each once and rising.
pub(crate) fn distinct<'r>(numbers: &[i64; 32], active: u32, room: &'r mut [i64; 32]) -> &'r [i64] {
    if active == u32::MAX && numbers.is_sorted_by(|a, b| a < b) {
        *room = *numbers;
        return room;
    }
    let (mut count, mut last, mut is_rising) = (0, None, true);
    for number in lanes(active).map(|lane| Some(numbers[lane % 32])) {
        room[count % 32] = number.unwrap_or(0);
        count += usize::from(number != last);
        is_rising &= number >= last;
        last = number;
    }
    if !is_rising {
        room[..count].sort_unstable();
        let sorted = std::mem::replace(&mut count, 1);
        for index in 1..sorted {
            room[count] = room[index];
            count += usize::from(room[index] != room[count - 1]);
        }
    }
    &room[..count]
}

/// Whether every lane shares its address with the lane beside it, or every lane with the one two along.
fn comes_in_pairs(addresses: &[i64; 32], active: u32) -> bool {
    let is_paired =
        |lane: usize, other: usize| active >> other & 1 == 0 || addresses[lane] == addresses[other];
    [1, 2].into_iter().any(|distance| lanes(active).all(|lane| is_paired(lane, lane ^ distance)))
}
