//! Widening (Cousot and Cousot, "Abstract interpretation", 1977): makes one iteration stand for all later ones.
//!
//! An induction variable that went from `a` to `b` becomes `b + k * (b - a)` for a fresh unknown `k`. Any other value
//! whose lanes moved together keeps their spacing, and gets an unknown offset. That guess is checked after the
//! iteration, and a value that breaks it goes to `Unknown` for another. Each phi can fall once, so this ends.

use ptxlens_ir::index::Table;

use crate::code::Value;
use crate::ssa::LoopId;
use crate::symbolic::domain::{Abstract, Provenance, Sum, Width};
use crate::symbolic::evaluate::Evaluator;
use crate::symbolic::log::EventLog;
use crate::symbolic::slice::Step;

/// A loop's phis between two iterations: the evaluator has their last values, and `arriving` the next.
pub(super) struct HeaderPhis<'h, 'g, 'k> {
    pub(super) id: LoopId,
    pub(super) evaluator: &'h mut Evaluator<'g, 'k>,
    pub(super) arriving: &'h mut Table<Value, Abstract>,
    pub(super) log: &'h mut EventLog,
}

/// The phis of a loop's header that are in the slice.
pub(super) fn phis<'g, 'k>(
    evaluator: &Evaluator<'g, 'k>,
    id: LoopId,
) -> impl Iterator<Item = Value> + use<'g, 'k> {
    let (program, slice) = (evaluator.inputs.program, evaluator.slice);
    let phis = program.values.phis[program.cfg.loops[id].header].iter();
    phis.map(|phi| phi.value).filter(|&phi| slice.values[phi])
}

impl HeaderPhis<'_, '_, '_> {
    /// That of what changes with this loop's iterations.
    pub(super) fn provenance(&self) -> Provenance {
        let cfg = &self.evaluator.inputs.program.cfg;
        Provenance::Iteration(cfg.insts(cfg.loops[self.id].header).next().unwrap_or_default())
    }

    /// Whether the loop has something that may order warps.
    pub(super) fn has_wait(&self) -> bool {
        let (cfg, slice) = (&self.evaluator.inputs.program.cfg, self.evaluator.slice);
        let mut steps = cfg.loops[self.id].blocks().flat_map(|block| &slice.steps[block]);
        steps.any(|step| matches!(step, Step::Wait(_)))
    }

    /// Moves the phis on by an unknown number of iterations.
    pub(super) fn widen(&mut self) {
        self.log.skip(self.has_wait());
        let provenance = self.provenance();
        let iterations = self.evaluator.domain.fresh(provenance, false);
        for phi in phis(self.evaluator, self.id) {
            self.arriving[phi] = self.advanced(phi, iterations);
        }
    }

    /// What the induction variables will be after so many more iterations.
    pub(super) fn inductions_after(&mut self, iterations: u64) -> Vec<(Value, Abstract)> {
        let is_induction = &self.evaluator.inputs.inductions.is_induction;
        let inductions = phis(self.evaluator, self.id).filter(|&phi| is_induction[phi]);
        inductions.map(|phi| (phi, self.advanced(phi, Sum::of(iterations as i64)))).collect()
    }

    fn advanced(&mut self, phi: Value, iterations: Sum) -> Abstract {
        let provenance = self.provenance();
        let Evaluator { inputs, domain, values, .. } = &mut *self.evaluator;
        let (Abstract::Number(last, these), Abstract::Number(next, those)) =
            (values[phi], self.arriving[phi])
        else {
            return Abstract::Unknown(domain.provenance_of(self.arriving[phi]).max(provenance));
        };
        let step = domain.sub(next, last);
        let moved = if inputs.inductions.is_induction[phi] {
            let width =
                Width { bits: inputs.program.values.info[phi].bits.min(64), is_signed: true };
            let step = step.map(|step| domain.wrap(step, width));
            let distance = step.and_then(|step| domain.mul(step, iterations));
            distance.and_then(|distance| domain.add(next, distance))
        } else {
            let is_spaced_alike = step.is_some_and(|step| domain.is_warp_uniform(step));
            let shift = domain.fresh(provenance, !inputs.uniformity.is_block_uniform(phi));
            domain.add(next, shift).filter(|_| is_spaced_alike)
        };
        moved.map_or(Abstract::Unknown(provenance), |sum| Abstract::Number(sum, these | those))
    }

    /// After an iteration that stood for many: gives up on each phi whose lanes turned out not to keep their spacing.
    /// True if there was one, so that the iteration must be run again.
    pub(super) fn retract(&mut self) -> bool {
        let (mut has_retracted, is_over_budget) = (false, self.evaluator.is_over_budget());
        let least = if is_over_budget { Provenance::Budget } else { self.provenance() };
        for phi in phis(self.evaluator, self.id) {
            let Evaluator { inputs, domain, values, .. } = &mut *self.evaluator;
            let is_kept = match (values[phi], self.arriving[phi]) {
                (Abstract::Number(..), _) if is_over_budget => false,
                _ if inputs.inductions.is_induction[phi] => true,
                _ if inputs.uniformity.is_warp_uniform(phi) => true,
                (Abstract::Number(before, _), Abstract::Number(after, _)) => {
                    domain.sub(after, before).is_some_and(|step| domain.is_warp_uniform(step))
                }
                (before, _) => !matches!(before, Abstract::Number(..)),
            };
            let provenance = domain.provenance_of(self.arriving[phi]).max(least);
            self.arriving[phi] = if is_kept { values[phi] } else { Abstract::Unknown(provenance) };
            has_retracted |= !is_kept;
        }
        has_retracted
    }
}
