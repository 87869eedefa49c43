//! What each scalar operation computes, for the analysis and the executor alike.
//!
//! A scalar operation is a pure function of one thread's operands. Values are raw bits in a `u64`.
//! Whatever a source has above its type's width is ignored, a result is zero-extended from its
//! type's width, and a predicate is 0 or 1. Reading operands, negating a predicate source and
//! extending a result to a wider register are left to the caller.
//!
//! Results are the same on every host. Not modelled are the video instructions, stochastic
//! rounding, `fma.oob`, scaled conversions, the types `.s2f6x2` and `.ue5m3x2`, and the `.ftz` that
//! an `sm_1x` target implies.
//!
//! ```
//! use ptxlens_ir::scalar::{IntegerOp, IntegerType, Scalar};
//!
//! let shift = Scalar::Integer(IntegerOp::Shr, IntegerType::S32);
//! assert_eq!(shift.evaluate(&[0x8000_0000, 4]), 0xf800_0000);
//! ```

mod compare;
mod convert;
mod decode;
mod float;
mod integer;
mod signature;
mod visitor;

pub use compare::{BoolOp, Compare};
pub use convert::Convert;
pub use decode::{Modifiers, NotScalar, Unsupported};
pub use float::{Approximation, Clamp, Extremum, Float, FloatClass, FloatOp, RoundingMode};
pub use integer::{
    CarryOp, Direction, ExtendedOp, Half, IntegerOp, IntegerType, OutOfRange, PermuteMode, Product,
};
use ptxlens_parser::{Comparison, Type};
pub use signature::{Flag, MAX_SOURCES, Signature};
pub use visitor::{Operation, Outcome, Visitor};

/// An operation with every modifier that changes its result.
///
/// One that is built by hand, in a form that PTX lacks, has an unspecified result but never panics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// Arithmetic or logic on integers, untyped bits or predicates.
    Integer(IntegerOp, IntegerType),
    /// The same on each element of a packed type, such as `.s16x2`.
    Packed(IntegerOp, Type),
    /// Extended-precision arithmetic, which reads or writes the carry.
    Extended(ExtendedOp, IntegerType),
    /// Floating-point arithmetic.
    Float(Float),
    /// `setp` and `set`.
    Compare(Compare),
    /// `selp`: `c ? a : b`.
    Select(Type),
    /// `slct`: `c >= 0 ? a : b`.
    SelectBySign {
        /// The type of `a` and `b`.
        ty: Type,
        /// The type of `c`.
        condition: Type,
        /// `.ftz`: a subnormal `c` counts as zero.
        flush: bool,
    },
    /// `testp`
    Classify(FloatClass, Type),
    /// `cvt` between integers.
    Resize {
        /// The type of the result.
        to: IntegerType,
        /// The type of the source.
        from: IntegerType,
        /// `.sat`: the value is clamped, not truncated.
        saturate: bool,
    },
    /// `cvt` from or to a floating-point type.
    Convert(Convert),
    /// `cvt.pack`: `a` and `b`, saturated to this type, are shifted into `c` in that order.
    Pack(IntegerType),
}

impl Scalar {
    /// The first result. The carry, if read, follows the last source; a missing source is 0.
    pub fn evaluate(self, sources: &[u64]) -> u64 {
        self.outcome(sources).value
    }

    /// Both results, for sources as [`evaluate`](Self::evaluate) takes them.
    pub fn outcome(self, sources: &[u64]) -> Outcome {
        self.specialize(visitor::Evaluate(sources))
    }

    /// Hands `visitor` the operation as a closure, so that a loop over lanes matches only once.
    ///
    /// Always inlined, so that the loop is compiled with the caller's target features.
    #[inline(always)]
    pub fn specialize<V: Visitor>(self, visitor: V) -> V::Output {
        match self {
            Self::Integer(op, ty) => integer::specialize(op, ty, visitor),
            Self::Packed(op, ty) => integer::specialize_packed(op, ty, visitor),
            Self::Extended(op, ty) => op.specialize(ty, visitor),
            Self::Float(float) => float.specialize(visitor),
            Self::Compare(compare) => compare.specialize(visitor),
            Self::Select(ty) => {
                let mask = low_bits(ty.bits());
                visitor.visit(move |[a, b, c]| (if is_true(c) { a } else { b }) & mask)
            }
            Self::SelectBySign { ty, condition, flush } => {
                let mask = low_bits(ty.bits());
                let test = Compare { flush, ..Compare::new(Comparison::Ge, condition) };
                visitor.visit(move |[a, b, c]| (if test.holds(c, 0) { a } else { b }) & mask)
            }
            Self::Classify(class, ty) => {
                let format = float::Format::of(ty);
                visitor.visit(move |[a]| class.contains(format, a).into())
            }
            Self::Resize { to, from, saturate: false } => {
                visitor.visit(move |[a]| to.truncate(from.extend(a)))
            }
            Self::Resize { to, from, saturate: true } => {
                visitor.visit(move |[a]| to.saturate(from.number(a)))
            }
            Self::Convert(convert) => convert.specialize(visitor),
            Self::Pack(to) if to.bits >= 16 => {
                visitor.visit(move |[a, b]| convert::pack(to, a, b, 0))
            }
            Self::Pack(to) => visitor.visit(move |[a, b, c]| convert::pack(to, a, b, c)),
        }
    }
}

/// A mask of the lowest `count` bits.
#[inline]
fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

#[inline]
fn is_true(predicate: u64) -> bool {
    predicate & 1 != 0
}
