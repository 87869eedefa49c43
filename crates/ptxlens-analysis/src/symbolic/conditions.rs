//! Predicates that are partly unknown.

use ptxlens_parser::Comparison;

use super::columns::{Column, WARP, Width};
use super::doubt::{Cause, Doubts};
use super::masks::Mask;
use super::sums::{Store, Sum};

/// The threads for which something can hold, and those for which it does if the assumptions are right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Threads {
    pub(crate) possible: Mask,
    pub(crate) likely: Mask,
}

impl Threads {
    pub(super) const ALL: Self = Self::exactly(Mask::ALL);
    const UNLIKELY: Self = Self { possible: Mask::ALL, likely: Mask::NONE };

    const fn exactly(mask: Mask) -> Self {
        Self { possible: mask, likely: mask }
    }

    /// The threads to cost an access for.
    pub(crate) fn active(self) -> Mask {
        if self.likely == Mask::NONE { self.possible } else { self.likely }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Condition {
    pub(super) yes: Threads,
    pub(super) no: Threads,
    pub(super) doubts: Doubts,
    pub(super) cause: Cause,
}

impl Condition {
    pub(super) fn undecided(doubts: Doubts, cause: Cause) -> Self {
        Self { yes: Threads::ALL, no: Threads::ALL, doubts, cause }
    }

    fn leaning(to: bool, doubts: Doubts, cause: Cause) -> Self {
        Self { yes: Threads::ALL, no: Threads::UNLIKELY, doubts, cause }.negated_if(!to)
    }

    pub(super) fn negated_if(self, negate: bool) -> Self {
        if negate { Self { yes: self.no, no: self.yes, ..self } } else { self }
    }
}

/// A comparison as `<` or `==`: whether it is `==`, whether its operands swap, and whether its outcome is negated.
pub(super) fn canonical(test: Comparison) -> Option<(bool, bool, bool)> {
    use Comparison::*;
    Some(match test {
        Eq => (true, false, false),
        Ne => (true, false, true),
        Lt | Lo => (false, false, false),
        Ge | Hs => (false, false, true),
        Gt | Hi => (false, true, false),
        Le | Ls => (false, true, true),
        _ => return None,
    })
}

impl Store {
    pub(super) fn decided(&mut self, holds: Mask) -> Condition {
        let no = Threads::exactly(self.masks.not(holds));
        Condition {
            yes: Threads::exactly(holds),
            no,
            doubts: Doubts::NONE,
            cause: Cause::default(),
        }
    }

    #[inline]
    pub(super) fn both(&mut self, a: Threads, b: Threads) -> Threads {
        let possible = self.masks.and(a.possible, b.possible);
        let is_exact = a.likely == a.possible && b.likely == b.possible;
        Threads {
            possible,
            likely: if is_exact { possible } else { self.masks.and(a.likely, b.likely) },
        }
    }

    #[inline]
    pub(super) fn any(&mut self, a: Threads, b: Threads) -> Threads {
        let possible = self.masks.or(a.possible, b.possible);
        let is_exact = a.likely == a.possible && b.likely == b.possible;
        Threads {
            possible,
            likely: if is_exact { possible } else { self.masks.or(a.likely, b.likely) },
        }
    }

    pub(super) fn and(&mut self, a: Condition, b: Condition) -> Condition {
        let (yes, no) = (self.both(a.yes, b.yes), self.any(a.no, b.no));
        let is_decided = self.masks.and(yes.possible, no.possible) == Mask::NONE;
        Condition {
            yes,
            no,
            doubts: if is_decided {
                (a.doubts | b.doubts).within(Doubts::BLOCK_ZERO)
            } else {
                a.doubts | b.doubts
            },
            cause: a.cause.max(b.cause),
        }
    }

    pub(super) fn or(&mut self, a: Condition, b: Condition) -> Condition {
        self.and(a.negated_if(true), b.negated_if(true)).negated_if(true)
    }

    /// `yes` where `choice` holds, else `no`.
    pub(super) fn choose(&mut self, choice: Condition, yes: Condition, no: Condition) -> Condition {
        let (first, second) = (self.and(choice, yes), self.and(choice.negated_if(true), no));
        self.or(first, second)
    }

    /// `doubts` are those of the operands.
    pub(super) fn compare(
        &mut self,
        test: Comparison,
        width: Width,
        a: Sum,
        b: Sum,
        doubts: Doubts,
    ) -> Option<Condition> {
        let (is_equality, swaps, negates) = canonical(test)?;
        let (a, b) = (self.wrap(a, width), self.wrap(b, width));
        let (a, b) = if swaps { (b, a) } else { (a, b) };
        let gap = if a.terms == b.terms { None } else { self.sub(a, b) };
        let condition = match gap {
            _ if a.terms == b.terms => {
                let is_unsigned = !width.is_signed && a.concrete().is_some();
                let holds = self.holds(is_equality, is_unsigned, a.column, b.column);
                let mut condition = self.decided(holds);
                if doubts.has(Doubts::OPEN) {
                    (condition.yes.possible, condition.no.possible) = (Mask::ALL, Mask::ALL);
                    condition.cause = Cause::Assumed;
                }
                condition.doubts = doubts;
                condition
            }
            None => return None,
            Some(gap) if self.is_warp_uniform(gap) && !self.varies_by_index(gap) => {
                Condition::undecided(Doubts::UNDECIDED, self.cause(gap))
            }
            Some(gap) if is_equality && self.is_warp_uniform(gap) => {
                Condition::undecided(Doubts::UNDECIDED, self.cause(gap))
            }
            Some(gap) if is_equality => Condition::leaning(false, Doubts::PICKED, self.cause(gap)),
            Some(gap) => {
                let check = self.bounds_check(width, a, b, self.cause(gap));
                Condition { doubts: check.doubts | self.granularity(gap), ..check }
            }
        };
        Some(condition.negated_if(negates))
    }

    fn holds(&mut self, is_equality: bool, is_unsigned: bool, a: Column, b: Column) -> Mask {
        let flip = if is_unsigned { i64::MIN } else { 0 };
        let test = |a: i64, b: i64| if is_equality { a == b } else { a ^ flip < b ^ flip };
        if let (Some(a), Some(b)) = (a.constant(), b.constant()) {
            return if test(a, b) { Mask::ALL } else { Mask::NONE };
        }
        match self.columns.extremes(a).zip(self.columns.extremes(b)) {
            Some(((low, high), (other_low, other_high)))
                if low.min(other_low) >= 0 && (high < other_low || other_high < low) =>
            {
                return if test(low, other_low) { Mask::ALL } else { Mask::NONE };
            }
            _ => {}
        }
        let (left, right) = (self.columns.offsets(a), self.columns.offsets(b));
        self.masks.build(|_, warp| {
            let pairs =
                left[warp * WARP..][..WARP].iter().zip(&right[warp * WARP..][..WARP]).enumerate();
            pairs.fold(0, |word, (lane, (x, y))| {
                word | u32::from(test(x.wrapping_add(a.base), y.wrapping_add(b.base))) << lane
            })
        })
    }

    /// What the common factor of the unknowns says about where `gap < 0` can part the threads.
    fn granularity(&self, gap: Sum) -> Doubts {
        let gcd = |mut a: u64, mut b: u64| {
            while b != 0 {
                (a, b) = (b, a % b);
            }
            a
        };
        let factor = self
            .terms(gap)
            .iter()
            .fold(0, |common, term| gcd(common, term.factor.base.unsigned_abs()))
            as i64;
        match self
            .columns
            .extremes(gap.column)
            .filter(|_| factor > 1 && self.has_only_block_unknowns(gap))
        {
            Some((least, most)) if least.div_euclid(factor) == most.div_euclid(factor) => {
                Doubts::WHOLE_BLOCKS
            }
            Some(_) if factor % WARP as i64 == 0 => Doubts::WHOLE_WARPS,
            _ => Doubts::NONE,
        }
    }

    /// `a < b`, where one side is an index and the other an unknown size. The index is taken to be in bounds.
    fn bounds_check(&mut self, width: Width, a: Sum, b: Sum, cause: Cause) -> Condition {
        let (index, bound, is_index_first) =
            match (self.varies_by_index(a), self.varies_by_index(b)) {
                (true, false) => (a, b, true),
                (false, true) => (b, a, false),
                _ => return Condition::undecided(Doubts::AGREEING, cause),
            };
        // `i - pad >= 0` and `n - i > 4` are in bounds when the side that holds the index is the greater.
        let falls = self.columns.offsets(index.column).last().is_some_and(|&last| last < 0);
        let is_lower_bound = bound.constant().is_some_and(|bound| bound <= 1 || falls);
        let passes = is_index_first != is_lower_bound;
        let mut condition = Condition::leaning(true, Doubts::BOUNDS, cause);
        // `i - 1 < n` without a sign checks both ends at once, and fails where `i - 1` has wrapped.
        if let Some(column) = index.concrete().filter(|_| !width.is_signed) {
            let column = self.columns.wrap(column, width.signed());
            condition.no.likely = self.holds(false, false, column, Column::ZERO);
            condition.yes.likely = self.masks.not(condition.no.likely);
        }
        condition.negated_if(!passes)
    }
}
