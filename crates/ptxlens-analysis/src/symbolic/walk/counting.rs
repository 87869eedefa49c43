//! Trip counts, in closed form from the comparison that counts a loop.
//!
//! The difference of its operands is an arithmetic progression. If `i - n` is -10 and then -6, a loop that leaves at
//! `i >= n` makes its test four times.

use std::ops::RangeInclusive;

use crate::dataflow::Counter;
use crate::symbolic::domain::{
    Abstract, Assumptions, Domain, Mask, NormalForm, Relation, Sum, Width,
};
use crate::symbolic::evaluate::Evaluator;

#[derive(Clone, Copy)]
pub(super) struct Counting {
    pub(super) counter: Counter,
    /// The comparison's first operand less its second, in the first two iterations.
    differences: [Option<Sum>; 2],
}

impl Counting {
    pub(super) fn new(counter: Counter) -> Self {
        Self { counter, differences: [None; 2] }
    }

    pub(super) fn note_comparison(&mut self, iteration: u64, evaluator: &mut Evaluator<'_, '_>) {
        let Some(difference) = self.differences.get_mut(iteration as usize) else { return };
        let (code, id) = (&evaluator.inputs.program.code, self.counter.compare);
        let inst = &code.insts[id];
        let operands = [0, 1].map(|index| evaluator.operand(code.source(inst, index), id));
        if let [Abstract::Number(a, these), Abstract::Number(b, those)] = operands
            && !(these | those).intersects(Assumptions::ALIGNED | Assumptions::BOUNDS)
            && inst.op.ty.is_integer()
            && !evaluator.is_over_budget()
        {
            let width = match NormalForm::of(self.counter.test).map(|form| form.relation) {
                Some(Relation::Equal) => Width::of(inst.op.ty).signed(),
                _ => Width::of(inst.op.ty),
            };
            let domain = &mut evaluator.domain;
            let (a, b) = (domain.wrap(a, width), domain.wrap(b, width));
            *difference = domain.sub(a, b);
        }
    }

    /// The difference in the first iteration, and what each iteration adds to that.
    fn progression(self, domain: &mut Domain) -> Option<(Sum, Sum)> {
        let [Some(first), Some(second)] = self.differences else { return None };
        Some((first, domain.sub(second, first)?))
    }

    /// From the fewest to the most times that one of the threads makes the test, if that is known.
    pub(super) fn passes(self, threads: Mask, domain: &mut Domain) -> Option<RangeInclusive<u64>> {
        let (first, step) = self.progression(domain)?;
        let (first, step) = (first.concrete()?, step.concrete()?);
        let is_uniform = first.constant().is_some() && step.constant().is_some();
        let (mut fewest, mut most) = (u64::MAX, 0);
        for thread in domain.masks.threads(threads).take(if is_uniform { 1 } else { usize::MAX }) {
            let [first, step] = [first, step].map(|column| domain.columns.at(column, thread));
            let passes = passes_until_exit(self.counter, first, step)?;
            (fewest, most) = (passes.min(fewest), passes.max(most));
        }
        Some(fewest..=most)
    }

    /// How far the counter moves in an iteration, if that is a number.
    pub(super) fn step(self, domain: &mut Domain) -> Option<u64> {
        Some(self.progression(domain)?.1.constant()?.unsigned_abs())
    }

    /// The trip count in terms of parameters.
    pub(super) fn formula(self, domain: &mut Domain) -> Option<String> {
        let (first, step) = self.progression(domain)?;
        domain.trip_formula(self.counter, first, step)
    }
}

/// How many times the test is made, up to and including the one that leaves. `None` if that never comes.
fn passes_until_exit(counter: Counter, difference: i64, step: i64) -> Option<u64> {
    let NormalForm { relation, swaps, negates } = NormalForm::of(counter.test)?;
    let sign = if swaps { -1 } else { 1 };
    let (difference, step) = (i128::from(difference) * sign, i128::from(step) * sign);
    let leaves_when = counter.leaves_when != negates;
    let holds = match relation {
        Relation::Equal => difference == 0,
        Relation::Less => difference < 0,
    };
    let later = match relation {
        _ if holds == leaves_when => 0,
        _ if step == 0 => return None,
        Relation::Equal if leaves_when => (difference % step == 0).then(|| -difference / step)?,
        Relation::Equal => 1,
        Relation::Less if leaves_when => (step < 0).then(|| difference / -step + 1)?,
        Relation::Less => (step > 0).then(|| (step - 1 - difference) / step)?,
    };
    u64::try_from(later).ok()?.checked_add(1)
}
