//! Which threads leave a block by which edge.

use super::Interpreter;
use super::path::PathState;
use crate::code::{InstId, Kind, Operand};
use crate::dataflow::UniformIn;
use crate::ssa::BlockId;
use crate::symbolic::domain::{Abstract, Assumptions, Condition, Mask, Provenance, Threads, WARP};
use crate::symbolic::trace::Divergence;

impl Interpreter<'_, '_> {
    pub(super) fn leave(&mut self, block: BlockId) {
        let (code, cfg) = (&self.program().code, &self.program().cfg);
        let successors = &cfg.successors[block];
        let last = cfg.insts(block).next_back().unwrap_or_default();
        let guard = code.guard(&code.insts[last]).filter(|_| code.branch_of(cfg, block).is_some());
        let is_table = code.sources(&code.insts[last]).len() > 1;
        match (successors, guard) {
            (&[only], _) => self.follow(block, only, self.cursor.state),
            (&[a, b], _) if self.loops.must_stay(block) => {
                self.follow(
                    block,
                    if cfg.loops_left(block, a).next().is_none() { a } else { b },
                    self.cursor.state,
                );
            }
            (&[untaken, taken], Some(guard)) if !is_table => {
                let condition = self.evaluator.condition(guard, last);
                self.note_divergence(block, condition);
                self.branch(block, untaken, taken, condition.negated_if(true));
                self.branch(block, taken, untaken, condition);
            }
            _ => successors.iter().for_each(|&to| {
                self.evaluator.fuel.merges += 1;
                let condition = self.jumps_to(last, to);
                self.branch(block, to, to, condition);
            }),
        }
    }

    fn note_divergence(&mut self, block: BlockId, condition: Condition) {
        let likely = self.cursor.state.threads.likely;
        let sides = [condition.yes, condition.no]
            .map(|side| self.evaluator.domain.masks.and(likely, side.possible));
        let is_certain = !self
            .cursor
            .state
            .assumptions
            .intersects(Assumptions::AGREEING | Assumptions::ALIGNED | Assumptions::ANY_BLOCK);
        let divergence =
            match (condition.assumptions.intersection(Assumptions::OPEN), condition.provenance) {
                _ if sides.contains(&Mask::NONE)
                    || !is_certain
                    || condition.assumptions.intersects(Assumptions::WHOLE_BLOCKS) =>
                {
                    None
                }
                (Assumptions::BOUNDS, _)
                    if condition.assumptions.intersects(Assumptions::WHOLE_WARPS) =>
                {
                    Some(Divergence::Seen)
                }
                (Assumptions::NONE, _) => Some(Divergence::Seen),
                (
                    Assumptions::BOUNDS,
                    Provenance::Parameter(_) | Provenance::GridSize | Provenance::Loaded(_),
                ) => Some(Divergence::Bounds),
                (Assumptions::DATA, Provenance::Loaded(inst)) => Some(Divergence::Data(inst)),
                _ => None,
            };
        let [yes, no] = sides.map(|side| self.evaluator.domain.masks.warps(side));
        let is_within_warp = self.evaluator.inputs.uniformity.branches[block].level
            == UniformIn::Thread
            && yes.iter().zip(no).any(|(yes, no)| *yes != 0 && *no != 0);
        self.blocks[block].splits_a_warp |= is_within_warp;
        self.blocks[block].divergence = self.blocks[block].divergence.max(divergence);
    }

    /// The condition under which a jump table leads to a block.
    fn jumps_to(&mut self, branch: InstId, to: BlockId) -> Condition {
        let (code, cfg) = (&self.program().code, &self.program().cfg);
        let inst = &code.insts[branch];
        let index = self.evaluator.operand(code.source(inst, 0), branch);
        let column = match (index, code.guard(inst)) {
            (Abstract::Number(sum, Assumptions::NONE), None) => sum.concrete(),
            _ => None,
        };
        let Some(column) = column else {
            let condition = self.evaluator.domain.condition(index);
            return Condition::undecided(
                condition.assumptions | Assumptions::UNDECIDED,
                condition.provenance,
            );
        };
        let leads_there = |entry: i64| {
            let target =
                usize::try_from(entry).ok().and_then(|entry| code.sources(inst).get(entry + 1));
            matches!(target, Some(&Operand::Label(label)) if cfg.block_of[code.labels[label]] == Some(to))
        };
        let columns = &self.evaluator.domain.columns;
        let mask = self.evaluator.domain.masks.build(|_, warp| {
            (0..WARP).fold(0, |word, lane| {
                word | u32::from(leads_there(columns.at(column, warp * WARP + lane))) << lane
            })
        });
        self.evaluator.domain.decided(mask)
    }

    fn branch(&mut self, from: BlockId, to: BlockId, other: BlockId, condition: Condition) {
        let cfg = &self.program().cfg;
        let level = self.evaluator.inputs.uniformity.branches[from].level;
        let mut state =
            self.cursor.under(condition, level, &mut self.evaluator.domain, &mut self.log);
        let is_open = state.may_fail(condition, &mut self.evaluator.domain);
        let all_likely = self
            .evaluator
            .domain
            .masks
            .and(state.threads.possible, self.cursor.state.threads.likely);
        if is_open && cfg.can_finish(to) != cfg.can_finish(other) {
            // An assertion is taken to hold.
            let likely = if cfg.can_finish(to) { all_likely } else { Mask::NONE };
            state = PathState { threads: Threads { likely, ..state.threads }, ..self.cursor.state };
        } else if self.loops.note_exit(
            cfg,
            from,
            to,
            is_open.then_some(condition.provenance),
            condition.assumptions,
        ) && is_open
        {
            state.threads.likely = all_likely;
        } else if state.threads.likely == Mask::NONE
            && condition.assumptions.intersection(Assumptions::OPEN) == Assumptions::BOUNDS
            && self.only_ends(other)
        {
            // However a bounds check is written, passing it means going on.
            state.threads.likely = all_likely;
        }
        if is_open && self.is_toss_up(from, [to, other], condition) {
            state.share /= 2.0;
        }
        self.follow(from, to, state);
    }

    /// Whether nothing favours a side of a branch: neither is an assertion, an early return or a loop's exit.
    fn is_toss_up(&self, from: BlockId, sides: [BlockId; 2], condition: Condition) -> bool {
        let cfg = &self.program().cfg;
        let goes_on = |side| {
            cfg.can_finish(side)
                && !self.only_ends(side)
                && cfg.loops_left(from, side).next().is_none()
        };
        self.evaluator.sampling().is_some()
            && condition.assumptions.intersection(Assumptions::OPEN) == Assumptions::UNDECIDED
            && sides[0] != sides[1]
            && sides.into_iter().all(goes_on)
    }

    fn only_ends(&self, block: BlockId) -> bool {
        let (code, cfg) = (&self.program().code, &self.program().cfg);
        let is_empty = || cfg.insts(block).all(|id| code.insts[id].op.kind == Kind::Branch);
        Some(block) == cfg.exit || (cfg.successors[block] == *cfg.exit.as_slice() && is_empty())
    }

    fn follow(&mut self, from: BlockId, to: BlockId, state: PathState) {
        self.frontier.follow(from, to, state, &mut self.evaluator, &mut self.log);
    }
}
