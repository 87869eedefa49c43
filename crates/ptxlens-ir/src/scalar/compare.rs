//! Comparisons: `setp` and `set`.

use ptxlens_parser::{Comparison, Type};

use super::float::{Format, pair_stride};
use super::{IntegerType, Outcome, Visitor, is_true, low_bits};

/// A comparison of `a` with `b`.
///
/// The second predicate of `setp` comes from the complement of the test, or for a packed type from
/// the test of the high elements.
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
        let is_plain = self.result == Type::Pred && pair_stride(self.source).is_none();
        let with_complement = |p: bool| Outcome { value: p.into(), flag: !p };
        let relations = Relations::accepted_by(self.test);
        match self.combine {
            // In 32 bits, a vector holds twice the lanes.
            None if is_plain && self.source == Type::F32 && !self.flush => {
                v.visit_with_flag(move |sources: [u64; 2]| {
                    let [a, b] = sources.map(|bits| f32::from_bits(bits as u32));
                    with_complement(
                        relations.ordered(a, b) | relations.unordered & (a.is_nan() | b.is_nan()),
                    )
                })
            }
            None if is_plain && self.source.is_integer() && self.source.bits() == 32 => {
                let bias = u32::from(!self.source.is_signed()) << 31;
                v.visit_with_flag(move |[a, b]| {
                    with_complement(
                        relations.ordered((a as u32 ^ bias) as i32, (b as u32 ^ bias) as i32),
                    )
                })
            }
            None if is_plain && self.source.is_float() => {
                let (format, flush) = (Format::of(self.source), self.flush);
                v.visit_with_flag(move |[a, b]| {
                    with_complement(relations.floats(format, flush, a, b))
                })
            }
            None if is_plain => {
                let ty = IntegerType::with_layout_of(self.source);
                v.visit_with_flag(move |[a, b]| with_complement(relations.integers(ty, a, b)))
            }
            None => v.visit_with_flag(move |[a, b]| self.apply(a, b, false)),
            Some(_) => v.visit_with_flag(move |[a, b, c]| self.apply(a, b, is_true(c))),
        }
    }

    fn apply(self, a: u64, b: u64, c: bool) -> Outcome {
        let stride = pair_stride(self.source);
        let first = self.holds(a, b);
        // The second predicate is the high elements' answer, or else the complement.
        let second = stride.map_or(!first, |stride| self.holds(a >> stride, b >> stride));
        let [p, q] = [first, second].map(|it| self.combine.map_or(it, |op| op.apply(it, c)));
        let truth = match stride {
            _ if self.result.is_float() => Format::of(self.result).one(),
            Some(stride) if self.result != Type::Pred => low_bits(stride),
            _ => low_bits(self.result.bits()),
        };
        let high = match stride {
            Some(stride) if q && self.result != Type::Pred => truth << stride,
            _ => 0,
        };
        Outcome { value: high | if p { truth } else { 0 }, flag: q }
    }

    /// The test alone, on the low elements.
    #[inline]
    pub(super) fn holds(self, a: u64, b: u64) -> bool {
        let relations = Relations::accepted_by(self.test);
        if self.source.is_float() {
            relations.floats(Format::of(self.source), self.flush, a, b)
        } else {
            relations.integers(IntegerType::with_layout_of(self.source), a, b)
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
    fn integers(self, ty: IntegerType, a: u64, b: u64) -> bool {
        self.ordered(ty.rank(a), ty.rank(b))
    }

    #[inline]
    fn floats(self, format: Format, flush: bool, a: u64, b: u64) -> bool {
        let rank = |bits| format.rank(format.flushed(bits, flush));
        let ordered = self.ordered(rank(a), rank(b));
        if format.is_nan(a) | format.is_nan(b) { self.unordered } else { ordered }
    }

    #[inline]
    fn ordered<T: PartialOrd>(self, a: T, b: T) -> bool {
        (self.less & (a < b)) | (self.equal & (a == b)) | (self.greater & (a > b))
    }
}
