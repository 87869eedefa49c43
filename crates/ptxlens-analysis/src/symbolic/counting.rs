//! Trip counts, from the comparison that counts a loop.

use super::columns::Width;
use super::conditions::canonical;
use super::doubt::Doubts;
use super::iterate::{Phase, Running};
use super::machine::Machine;
use super::sums::Sum;
use super::trace::Trips;
use crate::code::{InstId, Kind};
use crate::dataflow::Counter;

impl Machine<'_, '_> {
    pub(super) fn note_comparison(&mut self, inst: InstId, a: Sum, b: Sum, doubts: Doubts) {
        let Some(running) =
            self.running.last_mut().filter(|running| running.phase == Phase::Following)
        else {
            return;
        };
        let is_counter = self.given.inductions.counters[running.id]
            .is_some_and(|counter| counter.compare == inst);
        if let Some(gap) = running
            .gaps
            .get_mut(running.iteration as usize)
            .filter(|_| is_counter && !doubts.has(Doubts::ALIGNED | Doubts::BOUNDS))
        {
            let op = self.given.program.code.insts[inst].op;
            let is_equality = matches!(op.kind, Kind::Compare(test) if canonical(test).is_some_and(|form| form.0));
            let width = if is_equality { Width::of(op.ty).signed() } else { Width::of(op.ty) };
            let (a, b) = (self.store.wrap(a, width), self.store.wrap(b, width));
            *gap = self.store.sub(a, b);
        }
    }

    /// The counter, its gap in the first iteration, and what each iteration adds to that.
    fn progression(&mut self, running: &Running) -> Option<(Counter, Sum, Sum)> {
        let [Some(first), Some(second)] = running.gaps else { return None };
        Some((self.given.inductions.counters[running.id]?, first, self.store.sub(second, first)?))
    }

    /// The fewest and the most times that a thread passes the counter, if both are known.
    pub(super) fn passes(&mut self, running: &Running) -> Option<(u64, u64)> {
        let (counter, first, step) = self.progression(running)?;
        let (first, step) = (first.concrete()?, step.concrete()?);
        let is_uniform = first.constant().is_some() && step.constant().is_some();
        let mut threads = self
            .store
            .masks
            .threads(running.flow.threads.possible)
            .take(if is_uniform { 1 } else { usize::MAX });
        threads.try_fold((u64::MAX, 0), |(fewest, most), thread| {
            let passes = passes_until_exit(
                counter,
                self.store.columns.at(first, thread),
                self.store.columns.at(step, thread),
            )?;
            Some((passes.min(fewest), passes.max(most)))
        })
    }

    pub(super) fn finish(&mut self, running: &Running) {
        let counter = self.given.inductions.counters[running.id];
        let trips = match (&self.loops[running.id].trips, running.phase, running.open_exit) {
            (Trips::Unknown { .. }, ..) => return,
            (&Trips::Count(most), Phase::Following | Phase::Ending, None) => {
                let is_at_top = counter.is_some_and(|counter| counter.is_at_top);
                Trips::Count(most.max(running.iteration + 1 - u64::from(is_at_top)))
            }
            (_, _, cause) => {
                // With another way out, the counter's formula is only a bound.
                let progression = self.progression(running).filter(|_| !running.has_other_exit);
                let formula = progression
                    .and_then(|(counter, first, step)| self.trip_formula(counter, first, step));
                Trips::Unknown { cause: cause.unwrap_or(self.iteration_cause(running.id)), formula }
            }
        };
        self.loops[running.id].trips = trips;
    }
}

/// How many times the test is made, up to and including the one that leaves. `None` if that never comes.
fn passes_until_exit(counter: Counter, gap: i64, step: i64) -> Option<u64> {
    let (is_equality, swaps, negates) = canonical(counter.test)?;
    let sign = if swaps { -1 } else { 1 };
    let (gap, step) = (i128::from(gap) * sign, i128::from(step) * sign);
    let leaves_when = counter.leaves_when != negates;
    let later = match (is_equality, leaves_when) {
        _ if (if is_equality { gap == 0 } else { gap < 0 }) == leaves_when => 0,
        _ if step == 0 => return None,
        (true, true) => (gap % step == 0).then(|| -gap / step)?,
        (true, false) => 1,
        (false, true) => (step < 0).then(|| gap / -step + 1)?,
        (false, false) => (step > 0).then(|| (step - 1 - gap) / step)?,
    };
    u64::try_from(later).ok()?.checked_add(1)
}
