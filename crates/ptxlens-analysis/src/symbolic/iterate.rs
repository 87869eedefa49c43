//! Loops: how many iterations to follow, and how to stand in for the rest.

use super::columns::Width;
use super::doubt::{Cause, Doubts};
use super::machine::{Flow, Machine};
use super::slice::Step;
use super::state::Known;
use super::sums::Sum;
use crate::code::Value;
use crate::ssa::{BlockId, LoopId};

/// Two iterations give each induction variable's step.
const LEAST_FOLLOWED: u64 = 2;
/// A loop that halves or doubles ends within this many iterations.
const MOST_UNCOUNTED: u64 = 34;
/// The steps that a counted loop may take to be followed to its end. Straight code gains little from that.
const STEPS_IF_STRAIGHT: usize = 300;
const STEPS_IF_BRANCHING: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    /// One iteration after another.
    Following,
    /// One iteration with an unknown number stands for so many, in which the counter does not end the loop.
    Middle(u64),
    /// One iteration after another, from the last that every thread makes.
    Ending,
    /// One iteration with an unknown number stands for all the rest.
    Any,
}

pub(super) struct Running {
    pub(super) id: LoopId,
    pub(super) iteration: u64,
    /// The flow at the top of this iteration.
    pub(super) flow: Flow,
    pub(super) phase: Phase,
    /// Why it is not known when the loop ends.
    pub(super) open_exit: Option<Cause>,
    /// Whether something other than the counter may end it.
    pub(super) has_other_exit: bool,
    /// The counter's first operand less its second, in the first two iterations.
    pub(super) gaps: [Option<Sum>; 2],
    /// Iterations of the loops around it that this entry stands for.
    outer_weight: f64,
    /// The iteration at which following stops.
    follow_until: u64,
    steps_at_entry: usize,
    /// The induction variables' values for the iteration after the middle.
    ending: Vec<(Value, Known)>,
}

impl<'g, 'k> Machine<'g, 'k> {
    /// The iterations that the current one stands for.
    pub(super) fn weight(&self) -> f64 {
        self.running.last().map_or(1.0, |running| match running.phase {
            Phase::Middle(count) => running.outer_weight * count as f64,
            _ => running.outer_weight,
        })
    }

    /// Whether the current iteration is one with an unknown number.
    pub(super) fn is_in_any_iteration(&self) -> bool {
        self.running.iter().any(|running| matches!(running.phase, Phase::Any | Phase::Middle(_)))
    }

    /// Whether this block's branch is a counter that is known not to end its loop yet.
    pub(super) fn must_stay(&self, block: BlockId) -> bool {
        self.running.last().is_some_and(|running| {
            matches!(running.phase, Phase::Middle(_)) && self.is_counter(running.id, block)
        })
    }

    fn is_counter(&self, id: LoopId, block: BlockId) -> bool {
        self.given.inductions.counters[id].is_some_and(|counter| counter.block == block)
    }

    pub(super) fn enter_loop(&mut self, id: LoopId) {
        self.loops[id].entries +=
            self.weight() * f64::from(self.store.masks.count(self.flow.threads.likely));
        let mut running = Running {
            id,
            iteration: 0,
            flow: self.flow,
            phase: Phase::Following,
            open_exit: None,
            has_other_exit: false,
            gaps: [None; 2],
            outer_weight: self.weight(),
            follow_until: MOST_UNCOUNTED,
            steps_at_entry: self.steps,
            ending: Vec::new(),
        };
        if self.is_over_budget() {
            (running.phase, running.open_exit) = (Phase::Any, Some(Cause::Budget));
            self.phis(id).for_each(|phi| self.known[phi] = Known::Unknown(Cause::Budget));
        }
        self.running.push(running);
    }

    /// Records what an edge out of loops says about their counts. True if this is their last chance to end.
    pub(super) fn note_exit(
        &mut self,
        from: BlockId,
        to: BlockId,
        open: Option<Cause>,
        doubts: Doubts,
    ) -> bool {
        let left = self.given.program.cfg.loops_left(from, to).count();
        let mut is_last = left > 0;
        for depth in self.running.len().saturating_sub(left)..self.running.len() {
            let (id, is_counter) =
                (self.running[depth].id, self.is_counter(self.running[depth].id, from));
            let running = &mut self.running[depth];
            running.open_exit = running.open_exit.or(open);
            running.has_other_exit |= open.is_some() && !is_counter;
            self.loops[id].depends_on_block |= doubts.has(Doubts::BLOCK_ZERO);
            is_last &= running.phase == Phase::Any;
        }
        is_last
    }

    /// At the end of the innermost loop's blocks: whether to run them again.
    pub(super) fn repeats(&mut self) -> bool {
        let Some(mut running) = self.running.pop() else { return false };
        let header = self.given.program.cfg.loops[running.id].header;
        let again = self.waiting[header]
            .filter(|_| running.phase != Phase::Any || self.retracts(running.id));
        let Some(flow) = again else {
            self.waiting[header] = None;
            self.finish(&running);
            return false;
        };
        (running.flow, running.iteration) = (flow, running.iteration + 1);
        self.plan(&mut running);
        self.running.push(running);
        true
    }

    /// After an iteration that stood for all: gives up on each phi whose lanes turned out not to keep their spacing.
    /// True if there was one, so that the iteration must be run again.
    fn retracts(&mut self, id: LoopId) -> bool {
        let (mut has_retracted, is_over_budget) = (false, self.is_over_budget());
        for phi in self.phis(id) {
            let is_kept = match (self.known[phi], self.arriving[phi]) {
                (Known::Number(..), _) if is_over_budget => false,
                _ if self.given.inductions.is_induction[phi]
                    || self.given.uniformity.is_warp_uniform(phi) =>
                {
                    true
                }
                (Known::Number(before, _), Known::Number(after, _)) => self
                    .store
                    .sub(after, before)
                    .is_some_and(|step| self.store.is_warp_uniform(step)),
                (before, _) => !matches!(before, Known::Number(..)),
            };
            let cause = self.store.cause_of(self.arriving[phi]).max(if is_over_budget {
                Cause::Budget
            } else {
                self.iteration_cause(id)
            });
            self.arriving[phi] = if is_kept { self.known[phi] } else { Known::Unknown(cause) };
            has_retracted |= !is_kept;
        }
        has_retracted
    }

    /// Decides what the next iteration stands for, and sets the phis for it.
    fn plan(&mut self, running: &mut Running) {
        let id = running.id;
        let is_counted = self.given.inductions.counters[id].is_some();
        match running.phase {
            Phase::Any => return,
            Phase::Middle(count) if running.open_exit.is_none() => {
                self.retracts(id);
                running.ending.drain(..).for_each(|(phi, known)| self.arriving[phi] = known);
                (running.phase, running.iteration) = (Phase::Ending, running.iteration + count - 1);
                running.follow_until = running.iteration + MOST_UNCOUNTED;
                return;
            }
            _ if self.is_over_budget() || running.iteration >= running.follow_until => {}
            _ if running.open_exit.is_some() => {
                if running.iteration < LEAST_FOLLOWED && (is_counted || self.running.is_empty()) {
                    return;
                }
            }
            Phase::Following if running.iteration == LEAST_FOLLOWED => {
                return self.plan_counted(running);
            }
            _ => return,
        }
        running.phase = Phase::Any;
        self.generalise(id);
    }

    fn plan_counted(&mut self, running: &mut Running) {
        let Some((fewest, most)) = self.passes(running) else { return };
        let blocks = self.given.program.cfg.loops[running.id].blocks();
        let allowed = if blocks.count() > 2 { STEPS_IF_BRANCHING } else { STEPS_IF_STRAIGHT };
        let steps_each = (self.steps - running.steps_at_entry).div_ceil(LEAST_FOLLOWED as usize);
        let skipped = fewest.saturating_sub(LEAST_FOLLOWED + 1);
        if most <= (allowed / steps_each) as u64 {
            running.follow_until = most;
        } else if skipped > 1 {
            let inductions =
                self.phis(running.id).filter(|&phi| self.given.inductions.is_induction[phi]);
            running.ending = inductions
                .map(|phi| (phi, self.advanced(running.id, phi, Sum::of(skipped as i64))))
                .collect();
            running.phase = Phase::Middle(skipped);
            self.generalise(running.id);
        }
    }

    /// Moves the phis on by an unknown number of iterations.
    fn generalise(&mut self, id: LoopId) {
        let mut steps =
            self.given.program.cfg.loops[id].blocks().flat_map(|block| &self.slice.steps[block]);
        if steps.any(|step| matches!(step, Step::Wait(_))) {
            self.log.break_epoch();
        }
        let distance = self.store.fresh(self.iteration_cause(id), false);
        for phi in self.phis(id) {
            self.arriving[phi] = self.advanced(id, phi, distance);
        }
    }

    fn advanced(&mut self, id: LoopId, phi: Value, distance: Sum) -> Known {
        let cause = self.iteration_cause(id);
        let (Known::Number(last, these), Known::Number(next, those)) =
            (self.known[phi], self.arriving[phi])
        else {
            return Known::Unknown(self.store.cause_of(self.arriving[phi]).max(cause));
        };
        let moved = if self.given.inductions.is_induction[phi] {
            let width =
                Width { bits: self.given.program.values.info[phi].bits.min(64), is_signed: true };
            let step = self.store.sub(next, last).map(|step| self.store.wrap(step, width));
            step.and_then(|step| self.store.mul(step, distance))
                .and_then(|way| self.store.add(next, way))
        } else {
            // Lanes that have kept their spacing so far may keep it, which `retracts` checks.
            let is_spaced_alike =
                self.store.sub(next, last).is_some_and(|step| self.store.is_warp_uniform(step));
            let shift = self.store.fresh(cause, !self.given.uniformity.is_block_uniform(phi));
            self.store.add(next, shift).filter(|_| is_spaced_alike)
        };
        moved.map_or(Known::Unknown(cause), |sum| Known::Number(sum, these | those))
    }

    pub(super) fn iteration_cause(&self, id: LoopId) -> Cause {
        let cfg = &self.given.program.cfg;
        Cause::Iteration(cfg.insts(cfg.loops[id].header).next().unwrap_or_default())
    }

    fn phis(&self, id: LoopId) -> impl Iterator<Item = Value> + use<'g, 'k> {
        let (program, slice) = (self.given.program, self.slice);
        let phis = program.values.phis[program.cfg.loops[id].header].iter();
        phis.map(|phi| phi.value).filter(|&phi| slice.values[phi])
    }
}
