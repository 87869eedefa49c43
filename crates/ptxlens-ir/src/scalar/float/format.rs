//! Binary floating-point formats from 4 to 64 bits, and rounding to them.
//!
//! An `f64` holds every value of every format exactly, so it is the common currency.

use ptxlens_parser::Type;

use super::RoundingMode;
use crate::scalar::low_bits;

const F64_FRACTION_BITS: u32 = 52;
const F64_BIAS: u64 = 1023;

/// A sign, an exponent and a fraction, with subnormals.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::scalar) struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
    /// The bits of the largest finite value. Greater magnitudes are infinity, if any, and NaNs.
    largest: u64,
}

impl Format {
    pub const F64: Self = Self::ieee(11, 52);
    pub const F32: Self = Self::ieee(8, 23);
    /// Without the 13 zeros that pad it in a register.
    pub const TF32: Self = Self::ieee(8, 10);
    pub const BF16: Self = Self::ieee(8, 7);
    const F16: Self = Self::ieee(5, 10);
    const E5M2: Self = Self::ieee(5, 2);
    const E4M3: Self = Self { exponent_bits: 4, fraction_bits: 3, largest: 0x7e };
    const E3M2: Self = Self { exponent_bits: 3, fraction_bits: 2, largest: 0x1f };
    const E2M3: Self = Self { exponent_bits: 2, fraction_bits: 3, largest: 0x1f };
    const E2M1: Self = Self { exponent_bits: 2, fraction_bits: 1, largest: 0x7 };

    const fn ieee(exponent_bits: u32, fraction_bits: u32) -> Self {
        let infinity = ((1 << exponent_bits) - 1) << fraction_bits;
        Self { exponent_bits, fraction_bits, largest: infinity - 1 }
    }

    /// The format of a float type's elements.
    #[inline]
    pub fn of(ty: Type) -> Self {
        match ty {
            Type::F64 => Self::F64,
            Type::Tf32 => Self::TF32,
            Type::F16 | Type::F16x2 => Self::F16,
            Type::Bf16 | Type::Bf16x2 => Self::BF16,
            Type::E5m2x2 => Self::E5M2,
            Type::E4m3x2 => Self::E4M3,
            Type::E3m2x2 => Self::E3M2,
            Type::E2m3x2 => Self::E2M3,
            Type::E2m1x2 => Self::E2M1,
            _ => Self::F32,
        }
    }

    #[inline]
    pub fn sign_bit(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    #[inline]
    pub fn magnitude(self, bits: u64) -> u64 {
        bits & (self.sign_bit() - 1)
    }

    #[inline]
    pub fn sign(self, bits: u64) -> u64 {
        bits & self.sign_bit()
    }

    #[inline]
    pub fn one(self) -> u64 {
        self.bias() << self.fraction_bits
    }

    /// The canonical NaN. In a format that has no NaN this is the largest value, as `cvt` wants.
    #[inline]
    pub fn nan(self) -> u64 {
        self.sign_bit() - 1
    }

    #[inline]
    pub fn is_finite(self, bits: u64) -> bool {
        self.magnitude(bits) <= self.largest
    }

    #[inline]
    pub fn is_nan(self, bits: u64) -> bool {
        !self.is_finite(bits) & (bits & low_bits(self.fraction_bits) != 0)
    }

    #[inline]
    pub fn is_subnormal(self, bits: u64) -> bool {
        (1..1 << self.fraction_bits).contains(&self.magnitude(bits))
    }

    /// Cuts `bits` to the format and, if `flush` is set, turns a subnormal into a zero of its sign.
    #[inline]
    pub fn flushed(self, bits: u64, flush: bool) -> u64 {
        let magnitude = self.magnitude(bits);
        let least_kept = u64::from(flush) << self.fraction_bits;
        self.sign(bits) | if magnitude < least_kept { 0 } else { magnitude }
    }

    /// An integer that orders numbers as their values do. Both zeros have rank 0.
    #[inline]
    pub fn rank(self, bits: u64) -> i64 {
        let magnitude = self.magnitude(bits) as i64;
        if self.sign(bits) == 0 { magnitude } else { -magnitude }
    }

    /// The NaN `bits` made quiet in another format, with its sign and the top of its payload.
    pub fn quiet_nan_as(self, bits: u64, to: Self) -> u64 {
        let payload = (bits << (64 - self.fraction_bits) | 1 << 63) >> (64 - to.fraction_bits);
        to.signed(self.sign(bits) != 0, (to.largest + 1) | payload)
    }

    /// The exact value. A NaN loses its payload.
    #[inline]
    pub fn value(self, bits: u64) -> f64 {
        // With the fields aligned only the bias differs, for subnormals too.
        let aligned = self.magnitude(bits) << (F64_FRACTION_BITS - self.fraction_bits);
        let rebias = f64::from_bits((2 * F64_BIAS - self.bias()) << F64_FRACTION_BITS);
        let special = if self.is_nan(bits) { f64::NAN } else { f64::INFINITY };
        let magnitude =
            if self.is_finite(bits) { f64::from_bits(aligned) * rebias } else { special };
        if self.sign(bits) == 0 { magnitude } else { -magnitude }
    }

    /// Rounds as IEEE 754 does. A NaN becomes the canonical one.
    #[inline]
    pub fn round(self, value: f64, mode: RoundingMode) -> u64 {
        let overflows = value.is_infinite() | !mode.truncates(value.is_sign_negative());
        self.round_within(value, mode, self.largest + u64::from(overflows))
    }

    /// Rounds as `.satfinite` does: what is too large becomes the largest finite value.
    #[inline]
    pub fn round_finite(self, value: f64, mode: RoundingMode) -> u64 {
        self.round_within(value, mode, self.largest)
    }

    #[inline]
    fn round_within(self, value: f64, mode: RoundingMode, limit: u64) -> u64 {
        let magnitude = value.abs().to_bits();
        let exponent = (magnitude >> F64_FRACTION_BITS).max(1);
        let significand = magnitude - ((exponent - 1) << F64_FRACTION_BITS);
        let least_normal = F64_BIAS + 1 - self.bias();

        let precision_lost = u64::from(F64_FRACTION_BITS - self.fraction_bits);
        let shift = (precision_lost + least_normal.saturating_sub(exponent)).min(63);
        let dropped = (1 << shift) - 1;
        let increment = match mode {
            RoundingMode::NearestEven => (dropped + (significand >> shift & 1)) / 2,
            RoundingMode::NearestAway => (1 << shift) / 2,
            _ if mode.truncates(value.is_sign_negative()) => 0,
            _ => dropped,
        };
        // The hidden bit, and a carry out of the fraction, each add one to the exponent.
        let rounded = (exponent.saturating_sub(least_normal) << self.fraction_bits)
            + ((significand + increment) >> shift);
        let bits = self.signed(value.is_sign_negative(), rounded.min(limit));
        if value.is_nan() { self.nan() } else { bits }
    }

    #[inline]
    fn signed(self, is_negative: bool, magnitude: u64) -> u64 {
        if is_negative { self.sign_bit() | magnitude } else { magnitude }
    }

    #[inline]
    fn bias(self) -> u64 {
        low_bits(self.exponent_bits - 1)
    }
}

/// The distance between the two elements of a packed type, or `None` for a single value.
#[inline]
pub(in crate::scalar) fn pair_stride(ty: Type) -> Option<u32> {
    use Type::*;
    matches!(ty, F32x2 | F16x2 | Bf16x2 | E5m2x2 | E4m3x2 | E3m2x2 | E2m3x2 | E2m1x2 | Ue8m0x2)
        .then(|| ty.bits() / 2)
}
