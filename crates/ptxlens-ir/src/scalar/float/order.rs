//! Operations that compare or classify, and so work on the bits without rounding.

use super::{Clamp, Extremum, FloatClass, Format};

impl Extremum {
    pub(super) fn of(self, format: Format, is_max: bool, sources: [u64; 3]) -> u64 {
        if !self.is_ternary {
            return self.of_two(format, is_max, sources[0], sources[1]);
        }
        let [a, b, c] = sources.map(|bits| self.compared(format, bits));
        self.of_two(format, is_max, self.of_two(format, is_max, a, b), c)
    }

    #[inline]
    pub(super) fn of_two(self, format: Format, is_max: bool, a: u64, b: u64) -> u64 {
        let sign = if self.of_magnitudes { format.sign(a ^ b) } else { 0 };
        let (a, b) = (self.compared(format, a), self.compared(format, b));
        let (a_is_nan, b_is_nan) = (format.is_nan(a), format.is_nan(b));
        // Negative numbers move down by one, which puts -0 below +0.
        let rank = |bits| format.rank(bits) - i64::from(format.sign(bits) != 0);
        let takes_a = b_is_nan | (!a_is_nan & ((rank(a) > rank(b)) == is_max));
        let is_nan = if self.propagates_nan { a_is_nan | b_is_nan } else { a_is_nan & b_is_nan };
        if is_nan { format.nan() } else { sign | if takes_a { a } else { b } }
    }

    #[inline]
    fn compared(self, format: Format, bits: u64) -> u64 {
        if self.of_magnitudes { format.magnitude(bits) } else { bits }
    }
}

#[inline]
pub(in crate::scalar) fn clamp(format: Format, bits: u64, range: Option<Clamp>) -> u64 {
    match range {
        None => bits,
        Some(Clamp::Relu) if format.is_nan(bits) => format.nan(),
        Some(_) if format.is_nan(bits) || format.sign(bits) != 0 => 0,
        Some(Clamp::Relu) => bits,
        Some(Clamp::Unit) => bits.min(format.one()),
    }
}

impl FloatClass {
    #[inline]
    pub(in crate::scalar) fn contains(self, format: Format, bits: u64) -> bool {
        match self {
            Self::Finite => format.is_finite(bits),
            Self::Infinite => !format.is_finite(bits) && !format.is_nan(bits),
            Self::Number => !format.is_nan(bits),
            Self::NotANumber => format.is_nan(bits),
            Self::Normal => format.is_finite(bits) && !format.is_subnormal(bits),
            Self::Subnormal => format.is_subnormal(bits),
        }
    }
}
