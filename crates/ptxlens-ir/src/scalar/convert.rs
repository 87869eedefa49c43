//! Conversions from and to floating-point types, and `cvt.pack`.

use ptxlens_parser::Type;

use super::float::{Format, Inexact, clamp, pair_stride};
use super::{Clamp, IntegerType, RoundingMode, Visitor};

/// A `.tf32` is an `.f32` with this many low bits clear.
const TF32_PADDING: u32 = 13;
const UE8M0_NAN: u64 = 0xff;

/// A `cvt` from or to a floating-point type.
///
/// A packed result comes from one packed source, or from two sources of which `a` is the high
/// element. A NaN keeps its payload into `.f64` and from there to `.f32`, and is otherwise
/// canonical.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Convert {
    /// The type of the result.
    pub to: Type,
    /// The type of the sources.
    pub from: Type,
    /// How an inexact result is rounded.
    pub rounding: RoundingMode,
    /// `.rni` and its kin: the value is rounded to a whole number.
    pub to_integral: bool,
    /// `.ftz`: a subnormal `.f32`, as source or result, becomes a zero.
    pub flush: bool,
    /// The range that a floating-point result is held to. An integer result always saturates.
    pub clamp: Option<Clamp>,
    /// `.satfinite`: the largest finite value stands in for an infinite result.
    pub keeps_finite: bool,
}

impl Convert {
    /// The conversion with no modifier: to nearest, with subnormals.
    pub fn new(to: Type, from: Type) -> Self {
        Self {
            to,
            from,
            rounding: RoundingMode::NearestEven,
            to_integral: false,
            flush: false,
            clamp: None,
            keeps_finite: false,
        }
    }

    pub(super) fn source_count(self) -> usize {
        if pair_stride(self.to).is_some() && pair_stride(self.from).is_none() { 2 } else { 1 }
    }

    #[inline(always)]
    pub(super) fn specialize<V: Visitor>(self, v: V) -> V::Output {
        use Type::{Bf16, F16, F32};
        let is_plain = self == Self::new(self.to, self.from);
        let (to, from) = (Format::of(self.to), Format::of(self.from));
        match (self.to, self.from) {
            (F32, F16 | Bf16) | (F16 | Bf16, F32) if is_plain => {
                v.visit(move |[a]| to.round(from.value(a), RoundingMode::NearestEven))
            }
            (F32, integer) if is_plain && integer.is_integer() && integer.bits() <= 32 => {
                let from = IntegerType::with_layout_of(integer);
                v.visit(move |[a]| (from.extend(a) as i64 as f32).to_bits().into())
            }
            _ if self.source_count() == 2 => v.visit(move |[a, b]| self.pair(a, b)),
            _ => v.visit(move |[a]| match pair_stride(self.from) {
                Some(stride) => self.pair(a >> stride, a),
                None => self.element(a),
            }),
        }
    }

    fn pair(self, high: u64, low: u64) -> u64 {
        self.element(high) << pair_stride(self.to).unwrap_or(0) | self.element(low)
    }

    fn element(self, bits: u64) -> u64 {
        let (to, from) = (Format::of(self.to), Format::of(self.from));
        let value = match self.from {
            integer if !integer.is_float() => {
                let number = IntegerType::with_layout_of(integer).number(bits);
                return self.finish(Inexact::integer(number).round(to, self.rounding));
            }
            Type::Ue8m0x2 => ue8m0_value(bits & 0xff),
            _ => from.value(from.flushed(bits, self.flush && from == Format::F32)),
        };
        let value = if self.to_integral { self.rounding.to_integral(value) } else { value };
        match self.to {
            integer if !integer.is_float() => self.integer(value),
            Type::Ue8m0x2 => self.ue8m0(value),
            Type::F32 | Type::F64 if value.is_nan() && [to, from].contains(&Format::F64) => {
                self.finish(from.quiet_nan_as(bits, to))
            }
            _ if self.keeps_finite => self.finish(to.round_finite(value, self.rounding)),
            _ => self.finish(to.round(value, self.rounding)),
        }
    }

    fn finish(self, bits: u64) -> u64 {
        let to = Format::of(self.to);
        let bits = clamp(to, to.flushed(bits, self.flush && to == Format::F32), self.clamp);
        if to == Format::TF32 { bits << TF32_PADDING } else { bits }
    }

    fn integer(self, value: f64) -> u64 {
        let to = IntegerType::with_layout_of(self.to);
        if value.is_nan() && (self.from == Type::F64 || to.bits == 64) {
            1 << (to.bits - 1)
        } else {
            to.saturate(value as i128)
        }
    }

    /// A `.ue8m0` is the exponent of an `.f32` alone, so its least value is 2^-127, not zero.
    fn ue8m0(self, value: f64) -> u64 {
        let magnitude = value.abs();
        if magnitude.is_nan() {
            return UE8M0_NAN;
        }
        let below = u64::from((magnitude as f32).to_bits() >> 23);
        let rounds_up = self.rounding == RoundingMode::Up && magnitude > ue8m0_value(below);
        (below + u64::from(rounds_up)).min(UE8M0_NAN - u64::from(self.keeps_finite))
    }
}

fn ue8m0_value(bits: u64) -> f64 {
    if bits == UE8M0_NAN { f64::NAN } else { libm::scalbn(1.0, bits as i32 - 127) }
}

#[inline]
pub(super) fn pack(to: IntegerType, a: u64, b: u64, c: u64) -> u64 {
    let shift_in = |word: u64, source| {
        word.unbounded_shl(to.bits.into()) | to.saturate(IntegerType::S32.number(source))
    };
    IntegerType::U32.truncate(shift_in(shift_in(c, a), b))
}
