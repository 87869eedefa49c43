//! Products, quotients and extremes.

use super::{Half, IntegerType};

/// The low 64 bits of the full product.
#[inline]
pub(super) fn multiply_wide(ty: IntegerType, a: u64, b: u64) -> u64 {
    ty.extend(a).wrapping_mul(ty.extend(b))
}

#[inline]
pub(super) fn multiply_high(ty: IntegerType, a: u64, b: u64) -> u64 {
    // A 128-bit product does not vectorise, so narrow types avoid it.
    ty.truncate(if ty.width() <= 32 {
        multiply_wide(ty, a, b) >> ty.width()
    } else {
        (ty.number(a).wrapping_mul(ty.number(b)) >> ty.width()) as u64
    })
}

#[inline]
pub(super) fn multiply_24(ty: IntegerType, half: Half, a: u64, b: u64) -> u64 {
    let product = multiply_wide(ty.with_bits(24), a, b);
    ty.truncate(if half == Half::High { product >> 16 } else { product })
}

pub(super) fn multiply_carryless(half: Half, a: u64, b: u64) -> u64 {
    let terms = (0..64).filter(|bit| a >> bit & 1 != 0).map(|bit| u128::from(b) << bit);
    let product = terms.fold(0, |sum, term| sum ^ term);
    (if half == Half::High { product >> 64 } else { product }) as u64
}

#[inline]
pub(super) fn divide(ty: IntegerType, a: u64, b: u64) -> u64 {
    let (a, b) = (ty.extend(a), ty.extend(b));
    ty.truncate(match b {
        0 if ty.is_signed => a,
        0 => 0,
        _ if ty.is_signed => (a as i64).wrapping_div(b as i64) as u64,
        _ => a / b,
    })
}

#[inline]
pub(super) fn remainder(ty: IntegerType, a: u64, b: u64) -> u64 {
    let (a, b) = (ty.extend(a), ty.extend(b));
    ty.truncate(match b {
        0 => 0,
        _ if ty.is_signed => (a as i64).wrapping_rem(b as i64) as u64,
        _ => a % b,
    })
}

#[inline]
pub(super) fn minimum(ty: IntegerType, a: u64, b: u64) -> u64 {
    ty.truncate(if ty.rank(a) < ty.rank(b) { a } else { b })
}

#[inline]
pub(super) fn maximum(ty: IntegerType, a: u64, b: u64) -> u64 {
    ty.truncate(if ty.rank(a) > ty.rank(b) { a } else { b })
}

/// The dot product of the `N` elements of a word `a` with the low `N` bytes of `b`.
#[inline]
pub(super) fn dot_product<const N: u8>(
    a: u64,
    a_is_signed: bool,
    b: u64,
    b_is_signed: bool,
) -> u64 {
    let element = IntegerType { bits: 32 / N, is_signed: a_is_signed };
    let byte = IntegerType { bits: 8, is_signed: b_is_signed };
    (0..N)
        .map(|i| element.extend(a >> (i * element.bits)).wrapping_mul(byte.extend(b >> (i * 8))))
        .fold(0, u64::wrapping_add)
}
