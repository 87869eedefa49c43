//! Shifts, bit fields, permutations and searches.

use super::{Direction, IntegerType, OutOfRange, PermuteMode};
use crate::scalar::low_bits;

const NOT_FOUND: u32 = u32::MAX;

impl OutOfRange {
    #[inline]
    pub(super) fn limit(self, count: u64) -> u32 {
        match self {
            Self::Clamp => (count as u32).min(32),
            Self::Wrap => count as u32 % 32,
        }
    }
}

impl PermuteMode {
    /// The generic selector that `control` stands for.
    #[inline]
    pub(super) fn selector(self, control: u64) -> u64 {
        let selectors = match self {
            Self::Generic => return control,
            Self::ForwardExtract => [0x3210, 0x4321, 0x5432, 0x6543],
            Self::BackwardExtract => [0x5670, 0x6701, 0x7012, 0x0123],
            Self::Replicate8 => [0x0000, 0x1111, 0x2222, 0x3333],
            Self::EdgeClampLeft => [0x3210, 0x3211, 0x3222, 0x3333],
            Self::EdgeClampRight => [0x0000, 0x1110, 0x2210, 0x3210],
            Self::Replicate16 => [0x1010, 0x3232, 0x1010, 0x3232],
        };
        selectors[control as usize % 4]
    }
}

#[inline]
pub(super) fn permute(low: u64, high: u64, selector: u64) -> u64 {
    let bytes = concatenate(low, high);
    (0..4).fold(0, |result, index| {
        let nibble = selector >> (4 * index);
        let byte = bytes >> (8 * (nibble & 7)) & 0xff;
        let byte = if nibble & 8 == 0 { byte } else { (byte >> 7) * 0xff };
        result | byte << (8 * index)
    })
}

#[inline]
pub(super) fn shift_right(ty: IntegerType, value: u64, amount: u32) -> u64 {
    let fill = ty.sign_fill(value);
    ty.truncate(ty.truncate(value ^ fill).unbounded_shr(amount) ^ fill)
}

/// `amount` is at most 32.
#[inline]
pub(super) fn funnel_shift(direction: Direction, low: u64, high: u64, amount: u32) -> u64 {
    let amount = if direction == Direction::Left { 32 - amount } else { amount };
    concatenate(low, high) >> amount & low_bits(32)
}

#[inline]
fn concatenate(low: u64, high: u64) -> u64 {
    high << 32 | low & low_bits(32)
}

/// A mask of `length` bits from bit `start`.
#[inline]
pub(super) fn field(start: u32, length: u32) -> u64 {
    low_bits(length).unbounded_shl(start)
}

#[inline]
pub(super) fn extract(ty: IntegerType, value: u64, start: u32, length: u32) -> u64 {
    if length == 0 {
        return 0;
    }
    // The shift supplies the sign bits of a field that runs past the top.
    let field = ty.with_bits(length.min(ty.width()) as u8);
    ty.truncate(field.extend(shift_right(ty, value, start)))
}

#[inline]
pub(super) fn insert(value: u64, base: u64, start: u32, length: u32) -> u64 {
    choose(field(start, length), value.unbounded_shl(start), base)
}

/// Bit `4a + 2b + c` of `table`, at each position.
#[inline]
pub(super) fn look_up(a: u64, b: u64, c: u64, table: u64) -> u64 {
    let entry = |index: u32| (table >> index & 1).wrapping_neg();
    let pair = |index| choose(c, entry(index + 1), entry(index));
    choose(a, choose(b, pair(6), pair(4)), choose(b, pair(2), pair(0)))
}

#[inline]
fn choose(mask: u64, ones: u64, zeros: u64) -> u64 {
    ones & mask | zeros & !mask
}

#[inline]
pub(super) fn leading_zeros(ty: IntegerType, value: u64) -> u32 {
    ty.truncate(value).leading_zeros() - (64 - ty.width())
}

#[inline]
pub(super) fn find_highest(ty: IntegerType, value: u64, from_top: bool) -> u32 {
    match leading_zeros(ty, value ^ ty.sign_fill(value)) {
        zeros if zeros == ty.width() => NOT_FOUND,
        zeros if from_top => zeros,
        zeros => ty.width() - 1 - zeros,
    }
}

/// Searches up from `base` for a positive `offset`, and down for a negative one.
pub(super) fn find_nth(mask: u32, base: u32, offset: i32) -> u32 {
    let is_set = |position: &u32| mask >> position & 1 != 0;
    let skipped = offset.unsigned_abs().saturating_sub(1) as usize;
    let found = match offset {
        _ if base >= 32 => None,
        0 => Some(base).filter(is_set),
        1.. => (base..32).filter(is_set).nth(skipped),
        _ => (0..=base).rev().filter(is_set).nth(skipped),
    };
    found.unwrap_or(NOT_FOUND)
}
