//! Logs what has no cost: synchronisation, and accesses to local and constant memory.

use ptxlens_report::Operation;

use super::Interpreter;
use super::loops::LoopStack;
use super::path::PathState;
use crate::code::{InstId, Kind, Operand};
use crate::dataflow::UniformIn;
use crate::symbolic::domain::{Abstract, Assumptions, Mask, Sum};
use crate::symbolic::log::{Event, Visit};

impl PathState {
    /// `operands` are the assumptions behind the instruction's operands.
    pub(super) fn visit(self, inst: InstId, mut operands: Assumptions, loops: &LoopStack) -> Visit {
        // Such an operand was clamped or selected, and what it is out of bounds was dropped.
        operands.set(Assumptions::WITHIN_BLOCK, operands.contains(Assumptions::BOUNDS));
        Visit {
            inst,
            threads: self.threads,
            path: self.path,
            assumptions: self.assumptions | operands,
            provenance: self.provenance,
            is_repeat: loops.active().iter().any(|active| active.iteration > 0),
            is_symbolic: loops.is_in_symbolic_iteration(),
        }
    }
}

impl Interpreter<'_, '_> {
    pub(super) fn wait(&mut self, inst: InstId) {
        let (code, threads) = (&self.program().code, self.cursor.state.threads.possible);
        let is_whole = match code.is_unaligned_barrier(inst) {
            true => threads == Mask::ALL,
            false => self.evaluator.domain.masks.warps(threads).iter().all(|&lanes| lanes != 0),
        };
        self.log.wait(is_whole, code.is_block_barrier(inst));
        // Its guard is not evaluated, so it is not known who passes it.
        let is_guarded = code.guard(&code.insts[inst]).is_some();
        let assumed = if is_guarded { Assumptions::DATA } else { Assumptions::NONE };
        self.log.synchronize(Some(self.cursor.state.visit(inst, assumed, &self.loops)), None);
    }

    pub(super) fn converge(&mut self, inst: InstId) {
        let code = &self.program().code;
        let (state, members) = match code.member_mask(&code.insts[inst]) {
            Some(mask) => (self.guarded(inst), self.number(mask, inst)),
            None => (self.cursor.state, None),
        };
        let visit = state.visit(inst, members.map_or(Assumptions::NONE, |it| it.1), &self.loops);
        self.log.synchronize(Some(visit), members.and_then(|it| it.0.concrete()));
    }

    pub(super) fn access_uncosted(&mut self, id: InstId) {
        let code = &self.program().code;
        let (inst, state) = (&code.insts[id], self.guarded(id));
        let base = code.source(inst, 0);
        let (known, offset) = (self.number(base, id), self.number(code.source(inst, 1), id));
        let address = known.zip(offset).and_then(|(a, b)| self.evaluator.domain.add(a.0, b.0));
        self.log.events.push(Event {
            visit: state.visit(id, known.map_or(Assumptions::NONE, |it| it.1), &self.loops),
            space: self.evaluator.inputs.spaces.accessed(code, inst),
            operation: if inst.op.kind == Kind::Load { Operation::Load } else { Operation::Store },
            base,
            extent: address.zip(inst.mnemonic.and_then(|mnemonic| mnemonic.access_bytes())),
            time: self.log.now,
        });
    }

    fn number(&mut self, operand: Operand, at: InstId) -> Option<(Sum, Assumptions)> {
        match self.evaluator.operand(operand, at) {
            Abstract::Number(sum, assumptions) => Some((sum, assumptions)),
            _ => None,
        }
    }

    /// The state of the threads that pass an instruction's guard.
    fn guarded(&mut self, inst: InstId) -> PathState {
        let (code, uniformity) = (&self.program().code, self.evaluator.inputs.uniformity);
        let Some(guard) = code.guard(&code.insts[inst]) else { return self.cursor.state };
        let level = guard.value().map_or(UniformIn::Thread, |value| uniformity.values[value].level);
        let condition = self.evaluator.condition(guard, inst);
        self.cursor.under(condition, level, &mut self.evaluator.domain, &mut self.log)
    }
}
