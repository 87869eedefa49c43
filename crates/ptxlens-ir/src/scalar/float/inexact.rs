//! Correct rounding in any direction, from native round-to-nearest and the sign of its error.
//!
//! An `f64` result moves to its neighbour if it erred the wrong way. A narrower result is rounded
//! to odd first, which makes the second rounding harmless (Boldo and Melquiond, 2008).

use std::cmp::Ordering;

use super::{Format, RoundingMode};

/// A real number, as the nearest `f64` and the side of it on which the number lies.
#[derive(Clone, Copy)]
pub(in crate::scalar) struct Inexact {
    nearest: f64,
    residual: Ordering,
}

impl Inexact {
    pub fn integer(number: i128) -> Self {
        let nearest = number as f64;
        Self { nearest, residual: number.cmp(&(nearest as i128)) }
    }

    /// Dekker's Fast2Sum.
    pub fn sum(a: f64, b: f64) -> Self {
        let (large, small) = if a.abs() >= b.abs() { (a, b) } else { (b, a) };
        let nearest = large + small;
        let residual = small.partial_cmp(&(nearest - large)).unwrap_or(Ordering::Equal);
        Self { nearest, residual }
    }

    pub fn product(a: f64, b: f64) -> Self {
        let nearest = a * b;
        Self { nearest, residual: compare_product(a, b, nearest) }
    }

    pub fn quotient(a: f64, b: f64) -> Self {
        let nearest = a / b;
        let excess = compare_product(nearest, b, a);
        Self { nearest, residual: if b < 0.0 { excess } else { excess.reverse() } }
    }

    pub fn root(a: f64) -> Self {
        let nearest = a.sqrt();
        // The square of -0 is +0, which the test of signs would take for an error.
        let residual =
            if a == 0.0 { Ordering::Equal } else { compare_product(nearest, nearest, a) };
        Self { nearest, residual: residual.reverse() }
    }

    pub fn fused(a: f64, b: f64, c: f64) -> Self {
        let nearest = a.mul_add(b, c);
        let residual = if ![a, b, c].iter().all(|source| source.is_finite()) {
            Ordering::Equal
        } else if nearest.is_infinite() {
            if nearest < 0.0 { Ordering::Greater } else { Ordering::Less }
        } else {
            // This residual may not fit an `f64`, so it is found in integers.
            let exact = Wide::of(a).times(Wide::of(b)).plus(Wide::of(c));
            exact.plus(Wide::of(-nearest)).significand.cmp(&0)
        };
        Self { nearest, residual }
    }

    pub fn round(self, format: Format, mode: RoundingMode) -> u64 {
        let Self { nearest, residual } = self;
        let takes_neighbour = match mode {
            _ if format != Format::F64 => nearest.to_bits() % 2 == 0,
            RoundingMode::NearestEven | RoundingMode::NearestAway => false,
            RoundingMode::TowardZero => residual.is_gt() == nearest.is_sign_negative(),
            RoundingMode::Down => residual.is_lt(),
            RoundingMode::Up => residual.is_gt(),
        };
        let value = match residual {
            Ordering::Less if takes_neighbour => nearest.next_down(),
            Ordering::Greater if takes_neighbour => nearest.next_up(),
            _ => nearest,
        };
        format.round(value, mode)
    }
}

/// Compares the exact `a * b` with `c`. Gives `Equal` if the difference is a NaN.
fn compare_product(a: f64, b: f64, c: f64) -> Ordering {
    // A difference that underflows keeps its sign, whereas an exact zero is positive both ways.
    let is_negative = |difference: f64| difference.is_sign_negative() && !difference.is_nan();
    is_negative((-a).mul_add(b, c)).cmp(&is_negative(a.mul_add(b, -c)))
}

/// `significand * 2^exponent`, with room for a product of two `f64`s.
#[derive(Clone, Copy)]
struct Wide {
    significand: i128,
    exponent: i32,
}

impl Wide {
    fn of(finite: f64) -> Self {
        let magnitude = finite.abs().to_bits();
        let exponent = (magnitude >> 52).max(1);
        let significand = i128::from(magnitude - ((exponent - 1) << 52));
        Self {
            significand: if finite < 0.0 { -significand } else { significand },
            exponent: exponent as i32 - 1075,
        }
    }

    fn times(self, other: Self) -> Self {
        Self {
            significand: self.significand * other.significand,
            exponent: self.exponent + other.exponent,
        }
    }

    /// The sum, rounded to odd at 120 bits or more: still on the same side of every `f64`.
    fn plus(self, other: Self) -> Self {
        let (a, b) = match (self.significand, other.significand) {
            (0, _) => return other,
            (_, 0) => return self,
            _ => (self.normalized(), other.normalized()),
        };
        let (large, small) = if a.exponent >= b.exponent { (a, b) } else { (b, a) };
        let shift = (large.exponent - small.exponent).min(127);
        let aligned = small.significand >> shift;
        let sticky = i128::from(aligned << shift != small.significand);
        Self { significand: large.significand + (aligned | sticky), exponent: large.exponent }
    }

    /// With the top bit at 124, or at 125 if a sum has carried it there.
    fn normalized(self) -> Self {
        let shift = self.significand.unsigned_abs().leading_zeros().saturating_sub(3);
        Self { significand: self.significand << shift, exponent: self.exponent - shift as i32 }
    }
}
