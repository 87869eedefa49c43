//! The width and signedness of an integer.

use ptxlens_parser::Type;

use crate::scalar::low_bits;

/// How an integer operation reads its sources. Untyped bits and predicates count as unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntegerType {
    /// The width, from 1 for a predicate to 64.
    pub bits: u8,
    /// Whether the top bit is a sign.
    pub is_signed: bool,
}

impl IntegerType {
    /// `.pred`
    pub const PRED: Self = Self { bits: 1, is_signed: false };
    /// `.u32` or `.b32`
    pub const U32: Self = Self { bits: 32, is_signed: false };
    /// `.s32`
    pub const S32: Self = Self { bits: 32, is_signed: true };
    /// `.u64` or `.b64`
    pub const U64: Self = Self { bits: 64, is_signed: false };
    /// `.s64`
    pub const S64: Self = Self { bits: 64, is_signed: true };

    /// `None` unless `ty` is a predicate, or one integer or untyped bits of 8 to 64 bits.
    pub fn of(ty: Type) -> Option<Self> {
        (ty.is_integer() || ty == Type::Pred).then(|| Self::with_layout_of(ty))
    }

    /// Cuts `value` to the width.
    #[inline]
    pub fn truncate(self, value: u64) -> u64 {
        value & low_bits(self.width())
    }

    /// Cuts `value` to the width, then sign- or zero-extends it to 64 bits.
    #[inline]
    pub fn extend(self, value: u64) -> u64 {
        // No branch and no 64-bit arithmetic shift, which AVX2 lacks.
        self.rank(value).wrapping_sub(self.sign_bit())
    }

    /// The number that `value` stands for.
    #[inline]
    pub fn number(self, value: u64) -> i128 {
        i128::from(self.rank(value)) - i128::from(self.sign_bit())
    }

    /// The bits of the value that is nearest to `number`.
    #[inline]
    pub fn saturate(self, number: i128) -> u64 {
        let least = -i128::from(self.sign_bit());
        let greatest = least + i128::from(low_bits(self.width()));
        self.truncate(number.max(least).min(greatest) as u64)
    }

    /// The distance from the least value, which orders signed and unsigned values alike.
    #[inline]
    pub(in crate::scalar) fn rank(self, value: u64) -> u64 {
        self.truncate(value) ^ self.sign_bit()
    }

    #[inline]
    pub(in crate::scalar) fn with_layout_of(ty: Type) -> Self {
        Self { bits: ty.bits().min(64) as u8, is_signed: ty.is_signed() }
    }

    #[inline]
    pub(in crate::scalar) fn with_bits(self, bits: u8) -> Self {
        Self { bits, ..self }
    }

    /// The type of a `.wide` product.
    #[inline]
    pub(in crate::scalar) fn doubled(self) -> Self {
        self.with_bits(self.bits.min(32) * 2)
    }

    /// `bits`, within the range that the arithmetic relies on.
    #[inline]
    pub(super) fn width(self) -> u32 {
        u32::from(self.bits).clamp(1, 64)
    }

    /// All ones if `value` is negative, else 0.
    #[inline]
    pub(super) fn sign_fill(self, value: u64) -> u64 {
        if value & self.sign_bit() != 0 { u64::MAX } else { 0 }
    }

    #[inline]
    fn sign_bit(self) -> u64 {
        u64::from(self.is_signed) << (self.width() - 1)
    }
}
