//! Comparisons: `setp` and `set`.

use ptxlens_parser::{Comparison, Type};

use super::{IntegerType, Outcome, Visitor, is_true};

/// A comparison of `a` with `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Compare {
    /// The test. Decoding turns `lo`, `ls`, `hi` and `hs` into `lt`, `le`, `gt` and `ge`.
    pub test: Comparison,
    /// The type of `a` and `b`.
    pub source: Type,
    /// `.pred` for `setp`. For `set`, truth is 1.0 in a float type and all ones in an integer.
    pub result: Type,
    /// How the answer is combined with a third source, if there is one.
    pub combine: Option<BoolOp>,
    /// `.ftz`: subnormal sources count as zero.
    pub flush: bool,
}

/// An operation on two predicates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BoolOp {
    /// `.and`
    And,
    /// `.or`
    Or,
    /// `.xor`
    Xor,
}

impl BoolOp {
    /// Combines two predicates.
    #[inline]
    pub fn apply(self, a: bool, b: bool) -> bool {
        match self {
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
        }
    }
}

impl Compare {
    /// The `setp` with no further modifier.
    pub fn new(test: Comparison, source: Type) -> Self {
        Self { test, source, result: Type::Pred, combine: None, flush: false }
    }

    #[inline(always)]
    pub(super) fn specialize<V: Visitor>(self, v: V) -> V::Output {
        let relations = Relations::accepted_by(self.test);
        let ty = IntegerType::with_layout_of(self.source);
        let truth = if self.result == Type::F32 {
            0x3f80_0000
        } else {
            super::low_bits(self.result.bits())
        };
        let finish = move |p: bool, q| Outcome { value: if p { truth } else { 0 }, flag: q };
        let holds = move |a, b| relations.hold(ty.rank(a), ty.rank(b));
        match self.combine {
            None => v.visit_with_flag(move |[a, b]| finish(holds(a, b), !holds(a, b))),
            Some(op) => v.visit_with_flag(move |[a, b, c]| {
                finish(op.apply(holds(a, b), is_true(c)), op.apply(!holds(a, b), is_true(c)))
            }),
        }
    }
}

/// A test as the set of IEEE 754's four relations that pass it, so that one closure serves all.
#[derive(Clone, Copy)]
struct Relations {
    less: bool,
    equal: bool,
    greater: bool,
    unordered: bool,
}

impl Relations {
    #[inline]
    fn accepted_by(test: Comparison) -> Self {
        use Comparison::*;
        Self {
            less: matches!(test, Lt | Le | Ne | Lo | Ls | Ltu | Leu | Neu | Num),
            equal: matches!(test, Eq | Le | Ge | Ls | Hs | Equ | Leu | Geu | Num),
            greater: matches!(test, Gt | Ge | Ne | Hi | Hs | Gtu | Geu | Neu | Num),
            unordered: matches!(test, Equ | Neu | Ltu | Leu | Gtu | Geu | Nan),
        }
    }

    #[inline]
    fn hold<T: PartialOrd>(self, a: T, b: T) -> bool {
        let (less, equal, greater) = (a < b, a == b, a > b);
        (self.less & less)
            | (self.equal & equal)
            | (self.greater & greater)
            | (self.unordered & !(less | equal | greater))
    }
}
