//! Loops: how many iterations to unroll, and when one symbolic iteration stands for the rest.
//!
//! Two iterations are unrolled, which gives each induction variable its step. A short counted loop is then unrolled to
//! its end. A long one is accelerated (Gonnord and Halbwachs, "Combining widening and acceleration in linear relation
//! analysis", 2006), and any other is widened.
//!
//! `for (i = 0; i < 1000; i++)` runs with `i` as 0 and 1, then as `2 + k` with a weight for all but the last
//! pass, which is unrolled again. `for (i = 0; i < n; i++)` runs with 0 and 1, then with `2 + k` for all the rest.
//!
//! A run that counts wants numbers, so its accelerated iteration is the middle one, and a widened one has an assumed
//! weight. It also takes a counted loop to run to its end, whatever else may break out of it.

use ptxlens_ir::index::Table;

use super::counting::Counting;
use super::frontier::Frontier;
use super::path::PathState;
use super::widening::HeaderPhis;
use crate::code::{InstId, Value};
use crate::ssa::{BlockId, Cfg, LoopId};
use crate::symbolic::domain::{Abstract, Assumptions, Domain, Provenance};
use crate::symbolic::evaluate::Evaluator;
use crate::symbolic::log::EventLog;
use crate::symbolic::trace::{LoopProfile, Trips};

/// Two iterations give each induction variable's step.
const LEAST_UNROLLED: u64 = 2;
/// A loop that halves or doubles ends within this many iterations.
const MOST_UNCOUNTED: u64 = 34;
/// The steps that a counted loop may take to be unrolled to its end. Straight code gains little from that.
const STEPS_IF_STRAIGHT: usize = 300;
const STEPS_IF_BRANCHING: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// One iteration after another.
    Unrolling,
    /// One iteration with an unknown number stands for so many, in which the counter does not end the loop.
    Accelerated(u64),
    /// One iteration after another, from the last that every thread makes.
    Epilogue,
    /// One iteration with an unknown number stands for all the rest.
    Widened,
}

/// One entry into a loop.
pub(super) struct ActiveLoop {
    pub(super) id: LoopId,
    pub(super) iteration: u64,
    /// At the top of this iteration.
    pub(super) state: PathState,
    phase: Phase,
    counting: Option<Counting>,
    /// Why it is not known when the loop ends.
    open_exit: Option<Provenance>,
    /// Whether something other than the counter may end it.
    has_other_exit: bool,
    /// Iterations of the loops around it that this entry stands for.
    outer_weight: f64,
    /// The iterations that a widened one stands for.
    widened_weight: u64,
    unroll_until: u64,
    steps_at_entry: usize,
    /// The induction variables' values at the start of the epilogue.
    epilogue: Vec<(Value, Abstract)>,
}

/// The loops that the walk is in, outermost first, and what it has found of each loop.
pub(super) struct LoopStack {
    active: Vec<ActiveLoop>,
    pub(super) profiles: Table<LoopId, LoopProfile>,
    /// Whether the run counts.
    counts: bool,
    /// The loops that such a run has given an assumed weight.
    pub(super) open: Vec<LoopId>,
}

impl LoopStack {
    pub(super) fn new(cfg: &Cfg, counts: bool) -> Self {
        let unentered =
            LoopProfile { trips: Trips::Count(0), entries: 0.0, depends_on_block: false };
        Self {
            active: Vec::new(),
            profiles: Table::filled(cfg.loops.len(), unentered),
            counts,
            open: Vec::new(),
        }
    }

    pub(super) fn innermost(&self) -> Option<&ActiveLoop> {
        self.active.last()
    }

    pub(super) fn active(&self) -> &[ActiveLoop] {
        &self.active
    }

    /// The iterations that the current one stands for.
    pub(super) fn weight(&self) -> f64 {
        self.innermost().map_or(1.0, |active| match active.phase {
            Phase::Accelerated(count) => active.outer_weight * count as f64,
            Phase::Widened => active.outer_weight * active.widened_weight as f64,
            _ => active.outer_weight,
        })
    }

    /// How many executions by a thread one visit in this state stands for.
    pub(super) fn executions(&self, state: PathState, domain: &Domain) -> f64 {
        self.weight() * f64::from(domain.masks.count(state.threads.likely))
    }

    /// Whether the current iteration is one with an unknown number.
    pub(super) fn is_in_symbolic_iteration(&self) -> bool {
        self.active.iter().any(|it| matches!(it.phase, Phase::Widened | Phase::Accelerated(_)))
    }

    /// Whether this block's branch is a counter that is known not to end its loop yet.
    pub(super) fn must_stay(&self, block: BlockId) -> bool {
        let is_accelerated = |active: &&ActiveLoop| matches!(active.phase, Phase::Accelerated(_));
        self.innermost().filter(is_accelerated).is_some_and(|active| active.is_counted_at(block))
    }

    pub(super) fn enter(
        &mut self,
        id: LoopId,
        state: PathState,
        evaluator: &mut Evaluator<'_, '_>,
    ) {
        self.profiles[id].entries += self.executions(state, &evaluator.domain);
        let mut active = ActiveLoop {
            id,
            iteration: 0,
            state,
            phase: Phase::Unrolling,
            counting: evaluator.inputs.inductions.counters[id].map(Counting::new),
            open_exit: None,
            has_other_exit: false,
            outer_weight: self.weight(),
            widened_weight: 1,
            unroll_until: MOST_UNCOUNTED,
            steps_at_entry: evaluator.fuel.steps,
            epilogue: Vec::new(),
        };
        if evaluator.is_over_budget() {
            (active.phase, active.open_exit) = (Phase::Widened, Some(Provenance::Budget));
            for phi in super::widening::phis(evaluator, id) {
                evaluator.values[phi] = Abstract::Unknown(Provenance::Budget);
            }
        }
        self.active.push(active);
    }

    /// Watches for the comparison that counts the innermost loop.
    pub(super) fn note_evaluated(&mut self, inst: InstId, evaluator: &mut Evaluator<'_, '_>) {
        if let Some(ActiveLoop {
            phase: Phase::Unrolling, counting: Some(counting), iteration, ..
        }) = self.active.last_mut()
            && counting.counter.compare == inst
        {
            counting.note_comparison(*iteration, evaluator);
        }
    }

    /// Records what an edge out of loops says about their counts. True if this is their last chance to end.
    pub(super) fn note_exit(
        &mut self,
        cfg: &Cfg,
        from: BlockId,
        to: BlockId,
        open: Option<Provenance>,
        assumptions: Assumptions,
    ) -> bool {
        let left = cfg.loops_left(from, to).count();
        let mut is_last = left > 0;
        for active in self.active.iter_mut().rev().take(left) {
            let is_break = active.counting.is_some() && !active.is_counted_at(from);
            active.open_exit = active.open_exit.or(open.filter(|_| !(self.counts && is_break)));
            active.has_other_exit |= open.is_some() && !active.is_counted_at(from);
            self.profiles[active.id].depends_on_block |=
                assumptions.intersects(Assumptions::BLOCK_ZERO);
            is_last &= active.phase == Phase::Widened;
        }
        is_last
    }

    /// At the end of the innermost loop's blocks: whether to run them again.
    pub(super) fn repeats(
        &mut self,
        evaluator: &mut Evaluator<'_, '_>,
        frontier: &mut Frontier,
        log: &mut EventLog,
    ) -> bool {
        let Some(mut active) = self.active.pop() else { return false };
        let waiting = &mut frontier.waiting[evaluator.inputs.program.cfg.loops[active.id].header];
        let mut phis =
            HeaderPhis { id: active.id, evaluator, arriving: &mut frontier.arriving, log };
        // A run that counts does not repeat an iteration, which would count it twice.
        let Some(state) =
            waiting.filter(|_| active.phase != Phase::Widened || (!self.counts && phis.retract()))
        else {
            *waiting = None;
            active.finish(&mut self.profiles[active.id].trips, &mut phis);
            return false;
        };
        (active.state, active.iteration) = (state, active.iteration + 1);
        active.plan(&mut phis, self.active.len());
        if let (Phase::Widened, Some(sampling)) = (active.phase, phis.evaluator.sampling()) {
            let step = active.counting.and_then(|it| it.step(&mut phis.evaluator.domain));
            let trips = (sampling.assumed_trips)(active.id, step);
            active.widened_weight = trips.saturating_sub(active.iteration);
            self.open.extend((trips > 1).then_some(active.id));
        }
        self.active.push(active);
        true
    }
}

impl ActiveLoop {
    /// A number that no other entry into a loop has.
    pub(super) fn entry(&self) -> usize {
        self.steps_at_entry
    }

    /// The iteration that a run that counts is in.
    pub(super) fn sampled_iteration(&self) -> u64 {
        self.iteration + self.span().map_or(0, |(before, _)| before)
    }

    /// If this iteration stands for many: how many of those come before it, and how many there are.
    pub(super) fn span(&self) -> Option<(u64, u64)> {
        match self.phase {
            Phase::Accelerated(count) => Some((middle_of(count), count)),
            Phase::Widened => Some((0, self.widened_weight)),
            _ => None,
        }
    }

    fn is_counted_at(&self, block: BlockId) -> bool {
        self.counting.is_some_and(|counting| counting.counter.block == block)
    }

    /// Decides what the next iteration stands for, and sets the phis for it. `depth` loops lie around this one.
    fn plan(&mut self, phis: &mut HeaderPhis<'_, '_, '_>, depth: usize) {
        match self.phase {
            Phase::Widened => return,
            Phase::Accelerated(count) if self.open_exit.is_none() => {
                if phis.evaluator.sampling().is_none() {
                    phis.retract();
                }
                self.epilogue.drain(..).for_each(|(phi, value)| phis.arriving[phi] = value);
                (self.phase, self.iteration) = (Phase::Epilogue, self.iteration + count - 1);
                self.unroll_until = self.iteration + MOST_UNCOUNTED;
                return;
            }
            _ if phis.evaluator.is_over_budget() || self.iteration >= self.unroll_until => {}
            _ if self.open_exit.is_some() => {
                // A race from one iteration into the next takes two to show.
                let is_worth_two = self.counting.is_some() || depth == 0 || phis.has_wait();
                if self.iteration < LEAST_UNROLLED && is_worth_two {
                    return;
                }
            }
            Phase::Unrolling if self.iteration == LEAST_UNROLLED => return self.plan_counted(phis),
            _ => return,
        }
        self.phase = Phase::Widened;
        phis.widen();
    }

    fn plan_counted(&mut self, phis: &mut HeaderPhis<'_, '_, '_>) {
        let counts = phis.evaluator.sampling().is_some();
        let Evaluator { inputs, domain, fuel, .. } = &mut *phis.evaluator;
        let threads = self.state.threads.possible;
        let Some(passes) = self.counting.and_then(|it| it.passes(threads, domain)) else { return };
        let blocks = inputs.program.cfg.loops[self.id].blocks();
        let allowed = if blocks.count() > 2 { STEPS_IF_BRANCHING } else { STEPS_IF_STRAIGHT };
        let steps_each = (fuel.steps - self.steps_at_entry).div_ceil(LEAST_UNROLLED as usize);
        // Where threads make very different numbers of trips, a run that counts takes the mean for all.
        let is_ragged = counts && passes.end() - passes.start() >= MOST_UNCOUNTED;
        let common =
            if is_ragged { passes.start().midpoint(*passes.end()) } else { *passes.start() };
        let skipped = common.saturating_sub(LEAST_UNROLLED + 1);
        if *passes.end() <= (allowed / steps_each) as u64 {
            self.unroll_until = *passes.end();
        } else if skipped > 1 {
            let until_epilogue =
                if is_ragged { passes.end() - (LEAST_UNROLLED + 1) } else { skipped };
            self.epilogue = phis.inductions_after(until_epilogue);
            self.phase = Phase::Accelerated(skipped);
            if counts {
                for (phi, value) in phis.inductions_after(middle_of(skipped)) {
                    phis.arriving[phi] = value;
                }
            } else {
                phis.widen();
            }
        }
    }

    /// Adds this entry to what is known of the loop's trips.
    fn finish(&self, trips: &mut Trips, phis: &mut HeaderPhis<'_, '_, '_>) {
        *trips = match (&*trips, self.phase, self.open_exit) {
            (Trips::Unknown { .. }, ..) => return,
            (&Trips::Count(most), Phase::Unrolling | Phase::Epilogue, None) => {
                let is_at_top = self.counting.is_some_and(|counting| counting.counter.is_at_top);
                Trips::Count(most.max(self.iteration + 1 - u64::from(is_at_top)))
            }
            (_, _, provenance) => {
                // With another exit, the counter's formula is only a bound.
                let counting = self.counting.filter(|_| !self.has_other_exit);
                let formula = counting.and_then(|it| it.formula(&mut phis.evaluator.domain));
                Trips::Unknown { provenance: provenance.unwrap_or(phis.provenance()), formula }
            }
        };
    }
}

/// Odd, so that the sample misses what is done only in every second or sixteenth iteration.
fn middle_of(count: u64) -> u64 {
    (count / 2).saturating_sub(1) | 1
}
