//! Predicates that are partly unknown.

use ptxlens_parser::Comparison;

use super::columns::{Column, WARP, Width};
use super::masks::Mask;
use super::sums::{Domain, Sum};
use super::{Assumptions, Provenance};

/// The threads for which something can hold, and those for which it does if the assumptions are right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Threads {
    pub(crate) possible: Mask,
    pub(crate) likely: Mask,
}

impl Threads {
    pub(in crate::symbolic) const ALL: Self = Self::exactly(Mask::ALL);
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
    pub(in crate::symbolic) yes: Threads,
    pub(in crate::symbolic) no: Threads,
    pub(in crate::symbolic) assumptions: Assumptions,
    pub(in crate::symbolic) provenance: Provenance,
}

impl Condition {
    pub(in crate::symbolic) fn undecided(assumptions: Assumptions, provenance: Provenance) -> Self {
        Self { yes: Threads::ALL, no: Threads::ALL, assumptions, provenance }
    }

    fn leaning(to: bool, assumptions: Assumptions, provenance: Provenance) -> Self {
        Self { yes: Threads::ALL, no: Threads::UNLIKELY, assumptions, provenance }.negated_if(!to)
    }

    pub(in crate::symbolic) fn negated_if(self, negate: bool) -> Self {
        if negate { Self { yes: self.no, no: self.yes, ..self } } else { self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    Equal,
    Less,
}

/// A comparison in terms of `==` or `<`: `a <= b` is `!(b < a)`.
#[derive(Clone, Copy)]
pub(crate) struct NormalForm {
    pub(crate) relation: Relation,
    pub(crate) swaps: bool,
    pub(crate) negates: bool,
}

impl NormalForm {
    /// `None` for a test that only floats have.
    pub(crate) fn of(test: Comparison) -> Option<Self> {
        use Comparison::*;
        let relation = match test {
            Eq | Ne => Relation::Equal,
            Lt | Lo | Ge | Hs | Gt | Hi | Le | Ls => Relation::Less,
            _ => return None,
        };
        let swaps = matches!(test, Gt | Hi | Le | Ls);
        Some(Self { relation, swaps, negates: matches!(test, Ne | Ge | Hs | Le | Ls) })
    }
}

impl Domain {
    pub(in crate::symbolic) fn decided(&mut self, holds: Mask) -> Condition {
        let no = Threads::exactly(self.masks.not(holds));
        Condition {
            yes: Threads::exactly(holds),
            no,
            assumptions: Assumptions::NONE,
            provenance: Provenance::default(),
        }
    }

    #[inline]
    pub(in crate::symbolic) fn both(&mut self, a: Threads, b: Threads) -> Threads {
        let possible = self.masks.and(a.possible, b.possible);
        let is_exact = a.likely == a.possible && b.likely == b.possible;
        Threads {
            possible,
            likely: if is_exact { possible } else { self.masks.and(a.likely, b.likely) },
        }
    }

    #[inline]
    pub(in crate::symbolic) fn any(&mut self, a: Threads, b: Threads) -> Threads {
        let possible = self.masks.or(a.possible, b.possible);
        let is_exact = a.likely == a.possible && b.likely == b.possible;
        Threads {
            possible,
            likely: if is_exact { possible } else { self.masks.or(a.likely, b.likely) },
        }
    }

    pub(in crate::symbolic) fn and(&mut self, a: Condition, b: Condition) -> Condition {
        let (yes, no) = (self.both(a.yes, b.yes), self.any(a.no, b.no));
        let is_decided = self.masks.and(yes.possible, no.possible) == Mask::NONE;
        Condition {
            yes,
            no,
            assumptions: if is_decided {
                (a.assumptions | b.assumptions).intersection(Assumptions::BLOCK_ZERO)
            } else {
                a.assumptions | b.assumptions
            },
            provenance: a.provenance.max(b.provenance),
        }
    }

    pub(in crate::symbolic) fn or(&mut self, a: Condition, b: Condition) -> Condition {
        self.and(a.negated_if(true), b.negated_if(true)).negated_if(true)
    }

    /// `yes` where `choice` holds, else `no`.
    pub(in crate::symbolic) fn choose(
        &mut self,
        choice: Condition,
        yes: Condition,
        no: Condition,
    ) -> Condition {
        let (first, second) = (self.and(choice, yes), self.and(choice.negated_if(true), no));
        self.or(first, second)
    }

    /// `assumptions` are those of the operands.
    pub(in crate::symbolic) fn compare(
        &mut self,
        test: Comparison,
        width: Width,
        a: Sum,
        b: Sum,
        assumptions: Assumptions,
    ) -> Option<Condition> {
        let NormalForm { relation, swaps, negates } = NormalForm::of(test)?;
        let is_equality = relation == Relation::Equal;
        let (a, b) = (self.wrap(a, width), self.wrap(b, width));
        let (a, b) = if swaps { (b, a) } else { (a, b) };
        let difference = if a.terms == b.terms { None } else { self.sub(a, b) };
        let condition = match difference {
            _ if a.terms == b.terms => {
                let is_unsigned = !width.is_signed && a.concrete().is_some();
                let holds = self.holds(relation, is_unsigned, a.column, b.column);
                let mut condition = self.decided(holds);
                if assumptions.intersects(Assumptions::OPEN) {
                    (condition.yes.possible, condition.no.possible) = (Mask::ALL, Mask::ALL);
                    condition.provenance = Provenance::Assumed;
                }
                condition.assumptions = assumptions;
                condition
            }
            None => return None,
            Some(difference)
                if self.is_warp_uniform(difference) && !self.varies_by_index(difference) =>
            {
                Condition::undecided(Assumptions::UNDECIDED, self.provenance(difference))
            }
            Some(difference) if is_equality && self.is_warp_uniform(difference) => {
                Condition::undecided(Assumptions::UNDECIDED, self.provenance(difference))
            }
            Some(difference) if is_equality => {
                Condition::leaning(false, Assumptions::PICKED, self.provenance(difference))
            }
            Some(difference) => {
                let check = self.bounds_check(width, a, b, self.provenance(difference));
                let mut assumed = check.assumptions | self.granularity(difference);
                assumed
                    .set(Assumptions::WITHIN_BLOCK, !assumptions.contains(Assumptions::BLOCK_ZERO));
                Condition { assumptions: assumed, ..check }
            }
        };
        Some(condition.negated_if(negates))
    }

    fn holds(&mut self, relation: Relation, is_unsigned: bool, a: Column, b: Column) -> Mask {
        let flip = if is_unsigned { i64::MIN } else { 0 };
        let test = |a: i64, b: i64| match relation {
            Relation::Equal => a == b,
            Relation::Less => a ^ flip < b ^ flip,
        };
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

    /// What the common factor of the unknowns says about where `difference < 0` can part the threads.
    fn granularity(&self, difference: Sum) -> Assumptions {
        let gcd = |mut a: u64, mut b: u64| {
            while b != 0 {
                (a, b) = (b, a % b);
            }
            a
        };
        let factor = self
            .terms(difference)
            .iter()
            .fold(0, |common, term| gcd(common, term.factor.base.unsigned_abs()))
            as i64;
        match self
            .columns
            .extremes(difference.column)
            .filter(|_| factor > 1 && self.has_only_block_unknowns(difference))
        {
            Some((least, most)) if least.div_euclid(factor) == most.div_euclid(factor) => {
                Assumptions::WHOLE_BLOCKS
            }
            Some(_) if factor % WARP as i64 == 0 => Assumptions::WHOLE_WARPS,
            _ => Assumptions::NONE,
        }
    }

    /// `a < b`, where one side is an index and the other an unknown size. The index is taken to be in bounds.
    fn bounds_check(&mut self, width: Width, a: Sum, b: Sum, provenance: Provenance) -> Condition {
        let (index, bound, is_index_first) =
            match (self.varies_by_index(a), self.varies_by_index(b)) {
                (true, false) => (a, b, true),
                (false, true) => (b, a, false),
                _ => return Condition::undecided(Assumptions::AGREEING, provenance),
            };
        // `i - pad >= 0` and `n - i > 4` are in bounds when the side that holds the index is the greater.
        let falls = self.columns.offsets(index.column).last().is_some_and(|&last| last < 0);
        let is_lower_bound = bound.constant().is_some_and(|bound| bound <= 1 || falls);
        let passes = is_index_first != is_lower_bound;
        let mut condition = Condition::leaning(true, Assumptions::BOUNDS, provenance);
        // `i - 1 < n` without a sign checks both ends at once, and fails where `i - 1` has wrapped.
        if let Some(column) = index.concrete().filter(|_| !width.is_signed) {
            let column = self.columns.wrap(column, width.signed());
            condition.no.likely = self.holds(Relation::Less, false, column, Column::ZERO);
            condition.yes.likely = self.masks.not(condition.no.likely);
        }
        condition.negated_if(!passes)
    }
}
