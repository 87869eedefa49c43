//! Extended-precision arithmetic.
//!
//! The carry is the ISA's `CC.CF`, which after a subtraction is the borrow. Hardware keeps the
//! borrow inverted, which shows only where one chain mixes additions and subtractions.

use super::arithmetic::multiply_high;
use super::{Half, IntegerType};
use crate::scalar::{Outcome, Visitor};

/// `add.cc`, `addc`, `sub.cc`, `subc`, `mad.cc` or `madc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExtendedOp {
    /// The arithmetic.
    pub op: CarryOp,
    /// Whether the opcode ends in `c`.
    pub reads_carry: bool,
    /// `.cc`
    pub writes_carry: bool,
}

/// The arithmetic of an [`ExtendedOp`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CarryOp {
    /// `a + b + carry`
    Add,
    /// `a - b - borrow`
    Sub,
    /// Half of `a * b`, plus `c` and the carry.
    Mad(Half),
}

impl ExtendedOp {
    #[inline(always)]
    pub(in crate::scalar) fn specialize<V: Visitor>(self, ty: IntegerType, v: V) -> V::Output {
        let op = self.op;
        match (op, self.reads_carry) {
            (CarryOp::Mad(_), true) => {
                v.visit_with_flag(move |[a, b, c, carry]| op.apply(ty, [a, b, c], carry))
            }
            (CarryOp::Mad(_), false) => v.visit_with_flag(move |abc| op.apply(ty, abc, 0)),
            (_, true) => v.visit_with_flag(move |[a, b, carry]| op.apply(ty, [a, b, 0], carry)),
            (_, false) => v.visit_with_flag(move |[a, b]| op.apply(ty, [a, b, 0], 0)),
        }
    }
}

impl CarryOp {
    #[inline]
    fn apply(self, ty: IntegerType, [a, b, c]: [u64; 3], carry: u64) -> Outcome {
        let word = |value| i128::from(ty.truncate(value));
        let carry = i128::from(carry & 1);
        let exact = match self {
            Self::Add => word(a) + word(b) + carry,
            Self::Sub => word(a) - word(b) - carry,
            Self::Mad(Half::Low) => word(a.wrapping_mul(b)) + word(c) + carry,
            Self::Mad(Half::High) => word(multiply_high(ty, a, b)) + word(c) + carry,
        };
        Outcome { value: ty.truncate(exact as u64), flag: exact >> ty.width() != 0 }
    }
}
