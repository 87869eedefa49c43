//! What each scalar operation computes, for the analysis and the executor alike.
//!
//! A scalar operation is a pure function of one thread's operands. Values are raw bits in a `u64`.
//! Whatever a source has above its type's width is ignored, a result is zero-extended from its
//! type's width, and a predicate is 0 or 1. Reading operands, negating a predicate source and
//! extending a result to a wider register are left to the caller.
//!
//! ```
//! use ptxlens_ir::scalar::{IntegerOp, IntegerType, Scalar};
//!
//! let shift = Scalar::Integer(IntegerOp::Shr, IntegerType::S32);
//! assert_eq!(shift.evaluate(&[0x8000_0000, 4]), 0xf800_0000);
//! ```

mod compare;
mod decode;
mod integer;
mod signature;
mod visitor;

use ptxlens_parser::Type;

pub use compare::{BoolOp, Compare};
pub use decode::{NotScalar, Unsupported};
pub use integer::{
    CarryOp, Direction, ExtendedOp, Half, IntegerOp, IntegerType, OutOfRange, PermuteMode, Product,
};
pub use signature::{Flag, MAX_SOURCES, Signature};
pub use visitor::{Outcome, Visitor};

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
    /// `setp` and `set`.
    Compare(Compare),
    /// `selp`: `c ? a : b`.
    Select(Type),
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
            Self::Compare(compare) => compare.specialize(visitor),
            Self::Select(ty) => {
                let mask = low_bits(ty.bits());
                visitor.visit(move |[a, b, c]| (if is_true(c) { a } else { b }) & mask)
            }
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
