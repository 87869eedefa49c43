//! The floating-point operations and their modifiers. Sources are `a`, `b` and `c`, in order.

use ptxlens_parser::Type;

/// Floating-point arithmetic, on each element if the type is packed.
///
/// A NaN result is the canonical one, with every bit but the sign set. Only `.f64` keeps payloads:
/// its result is the first NaN source made quiet, or else `0xfff8_0000_0000_0000`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Float {
    /// The operation.
    pub op: FloatOp,
    /// The type of the result and the sources.
    pub ty: Type,
    /// In mixed precision, as in `add.f32.f16`, the type of every source but the last.
    pub narrow_sources: Option<Type>,
    /// How an inexact result is rounded.
    pub rounding: RoundingMode,
    /// `.ftz`: subnormal sources, and results that are subnormal once rounded, become zeros.
    pub flush: bool,
    /// The range that the result is held to.
    pub clamp: Option<Clamp>,
}

/// What a [`Float`] computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    /// `a + b`
    Add,
    /// `a - b`
    Sub,
    /// `a * b`
    Mul,
    /// `a * b + c`, rounded once: `fma` and `mad`.
    Fma,
    /// `a / b`
    Div,
    /// `1 / a`
    Rcp,
    /// The square root.
    Sqrt,
    /// `|a|`
    Abs,
    /// `-a`
    Neg,
    /// `b` with the sign of `a`.
    Copysign,
    /// The least source, where -0 is less than +0.
    Min(Extremum),
    /// The greatest source.
    Max(Extremum),
    /// A function for which the ISA gives only an error bound.
    Approximate(Approximation),
}

impl FloatOp {
    pub(in crate::scalar) fn source_count(self) -> usize {
        use Approximation::{Div, DivFull};
        match self {
            Self::Fma => 3,
            Self::Min(extremum) | Self::Max(extremum) => 2 + usize::from(extremum.is_ternary),
            Self::Add | Self::Sub | Self::Mul | Self::Div | Self::Copysign => 2,
            Self::Approximate(Div | DivFull) => 2,
            Self::Rcp | Self::Sqrt | Self::Abs | Self::Neg | Self::Approximate(_) => 1,
        }
    }
}

/// The modifiers of `min` and `max`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Extremum {
    /// `.NaN`: a NaN source gives a NaN. Otherwise it is passed over.
    pub propagates_nan: bool,
    /// `.abs`: magnitudes are compared. With two sources it goes with `.xorsign`, and the result
    /// has the sign of their product.
    pub of_magnitudes: bool,
    /// Whether there are three sources.
    pub is_ternary: bool,
}

/// An approximate function. Results are within the ISA's bounds and the same on every host, but
/// they are not the hardware's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Approximation {
    /// `div.approx`: `a * (1 / b)`, where the reciprocal is 0 if `|b|` exceeds 2^126.
    Div,
    /// `div.full`
    DivFull,
    /// `rcp.approx`. With `.ftz.f64` only the high words of source and result count.
    Rcp,
    /// `sqrt.approx`
    Sqrt,
    /// `rsqrt.approx`. With `.ftz.f64` only the high words of source and result count.
    Rsqrt,
    /// `sin.approx`
    Sin,
    /// `cos.approx`
    Cos,
    /// `lg2.approx`
    Lg2,
    /// `ex2.approx`
    Ex2,
    /// `tanh.approx`
    Tanh,
}

/// A rounding direction of IEEE 754.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RoundingMode {
    /// `.rn` and `.rni`
    NearestEven,
    /// `.rna`
    NearestAway,
    /// `.rz` and `.rzi`
    TowardZero,
    /// `.rm` and `.rmi`
    Down,
    /// `.rp` and `.rpi`
    Up,
}

impl RoundingMode {
    /// Whether it never increases the magnitude of a number of this sign.
    #[inline]
    pub(super) fn truncates(self, is_negative: bool) -> bool {
        self == Self::TowardZero || self == if is_negative { Self::Up } else { Self::Down }
    }

    #[inline]
    pub(in crate::scalar) fn to_integral(self, value: f64) -> f64 {
        match self {
            Self::NearestEven => value.round_ties_even(),
            Self::NearestAway => value.round(),
            Self::TowardZero => value.trunc(),
            Self::Down => value.floor(),
            Self::Up => value.ceil(),
        }
    }
}

/// A range that a floating-point result is held to. In both, -0 becomes +0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Clamp {
    /// `.sat`: from 0 to 1. A NaN becomes 0.
    Unit,
    /// `.relu`: from 0 up. A NaN stays.
    Relu,
}

/// A property that `testp` tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatClass {
    /// Neither infinite nor a NaN.
    Finite,
    /// Either infinity.
    Infinite,
    /// Not a NaN.
    Number,
    /// A NaN.
    NotANumber,
    /// Finite and not subnormal, which takes in the zeros.
    Normal,
    /// Nonzero, and less in magnitude than the least normal number.
    Subnormal,
}
