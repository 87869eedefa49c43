//! Which threads leave a block by which edge.

use super::columns::WARP;
use super::conditions::{Condition, Threads};
use super::doubt::{Cause, Doubts};
use super::machine::{Flow, Machine};
use super::masks::Mask;
use super::state::Known;
use super::trace::Split;
use crate::code::{InstId, Kind, Operand};
use crate::dataflow::Level;
use crate::ssa::BlockId;

impl Machine<'_, '_> {
    /// The flow of the threads for which a condition holds. `level` is that of the predicate.
    pub(super) fn under(&mut self, condition: Condition, level: Level) -> Flow {
        let mut flow =
            Flow { threads: self.store.both(self.flow.threads, condition.yes), ..self.flow };
        if self.is_open(flow, condition) {
            (flow.doubts, flow.cause) = (flow.doubts | condition.doubts, condition.cause);
            if condition.doubts.has(Doubts::UNDECIDED) {
                flow.path = self.log.extend(flow.path);
                flow.doubts |= if level > Level::Block { Doubts::BY_WARP } else { Doubts::NONE };
            }
        } else if condition.doubts.has(Doubts::BLOCK_ZERO)
            && flow.threads.possible != self.flow.threads.possible
        {
            flow.doubts |= Doubts::BLOCK_ZERO;
            self.has_block_branch = true;
        }
        flow
    }

    /// Whether some thread of the flow may also fail the condition.
    fn is_open(&mut self, flow: Flow, condition: Condition) -> bool {
        condition.doubts.has(Doubts::OPEN)
            && self.store.masks.and(flow.threads.possible, condition.no.possible) != Mask::NONE
    }

    pub(super) fn leave(&mut self, block: BlockId) {
        let (code, cfg) = (&self.given.program.code, &self.given.program.cfg);
        let successors = &cfg.successors[block];
        let last = cfg.insts(block).next_back().unwrap_or_default();
        let guard = code.guard(&code.insts[last]).filter(|_| code.branch_of(cfg, block).is_some());
        let is_table = code.sources(&code.insts[last]).len() > 1;
        match (successors, guard) {
            (&[only], _) => self.follow(block, only, self.flow),
            (&[a, b], _) if self.must_stay(block) => {
                self.follow(
                    block,
                    if cfg.loops_left(block, a).next().is_none() { a } else { b },
                    self.flow,
                );
            }
            (&[untaken, taken], Some(guard)) if !is_table => {
                let condition = self.condition(guard, last);
                self.note_split(block, condition);
                self.branch(block, untaken, taken, condition.negated_if(true));
                self.branch(block, taken, untaken, condition);
            }
            _ => successors.iter().for_each(|&to| {
                self.merges += 1;
                let condition = self.jumps_to(last, to);
                self.branch(block, to, to, condition);
            }),
        }
    }

    fn note_split(&mut self, block: BlockId, condition: Condition) {
        let running = self.flow.threads.likely;
        let sides =
            [condition.yes, condition.no].map(|side| self.store.masks.and(running, side.possible));
        let is_certain =
            !self.flow.doubts.has(Doubts::AGREEING | Doubts::ALIGNED | Doubts::ANY_BLOCK);
        let split = match (condition.doubts.within(Doubts::OPEN), condition.cause) {
            _ if sides.contains(&Mask::NONE)
                || !is_certain
                || condition.doubts.has(Doubts::WHOLE_BLOCKS) =>
            {
                None
            }
            (Doubts::BOUNDS, _) if condition.doubts.has(Doubts::WHOLE_WARPS) => Some(Split::Seen),
            (Doubts::NONE, _) => Some(Split::Seen),
            (Doubts::BOUNDS, Cause::Parameter(_) | Cause::GridSize | Cause::Loaded(_)) => {
                Some(Split::Bounds)
            }
            (Doubts::DATA, Cause::Loaded(inst)) => Some(Split::Data(inst)),
            _ => None,
        };
        let [yes, no] = sides.map(|side| self.store.masks.warps(side));
        let is_within_warp = self.given.uniformity.branches[block].level == Level::Thread
            && yes.iter().zip(no).any(|(yes, no)| *yes != 0 && *no != 0);
        self.blocks[block].splits_a_warp |= is_within_warp;
        self.blocks[block].split = self.blocks[block].split.max(split);
    }

    /// The condition under which a jump table leads to a block.
    fn jumps_to(&mut self, branch: InstId, to: BlockId) -> Condition {
        let (code, cfg) = (&self.given.program.code, &self.given.program.cfg);
        let inst = &code.insts[branch];
        let index = self.operand(code.source(inst, 0), branch);
        let column = match (index, code.guard(inst)) {
            (Known::Number(sum, Doubts::NONE), None) => sum.concrete(),
            _ => None,
        };
        let Some(column) = column else {
            let condition = self.store.condition(index);
            return Condition::undecided(condition.doubts | Doubts::UNDECIDED, condition.cause);
        };
        let leads_there = |entry: i64| {
            let target =
                usize::try_from(entry).ok().and_then(|entry| code.sources(inst).get(entry + 1));
            matches!(target, Some(&Operand::Label(label)) if cfg.block_of[code.labels[label]] == Some(to))
        };
        let columns = &self.store.columns;
        let mask = self.store.masks.build(|_, warp| {
            (0..WARP).fold(0, |word, lane| {
                word | u32::from(leads_there(columns.at(column, warp * WARP + lane))) << lane
            })
        });
        self.store.decided(mask)
    }

    fn branch(&mut self, from: BlockId, to: BlockId, other: BlockId, condition: Condition) {
        let cfg = &self.given.program.cfg;
        let mut flow = self.under(condition, self.given.uniformity.branches[from].level);
        let is_open = self.is_open(flow, condition);
        let all_likely = self.store.masks.and(flow.threads.possible, self.flow.threads.likely);
        if is_open && cfg.can_finish(to) != cfg.can_finish(other) {
            // An assertion is taken to hold.
            let likely = if cfg.can_finish(to) { all_likely } else { Mask::NONE };
            flow = Flow { threads: Threads { likely, ..flow.threads }, ..self.flow };
        } else if self.note_exit(from, to, is_open.then_some(condition.cause), condition.doubts)
            && is_open
        {
            flow.threads.likely = all_likely;
        } else if flow.threads.likely == Mask::NONE
            && condition.doubts.within(Doubts::OPEN) == Doubts::BOUNDS
            && self.only_ends(other)
        {
            // Whichever way a bounds check is written, passing it means going on.
            flow.threads.likely = all_likely;
        }
        self.follow(from, to, flow);
    }

    fn only_ends(&self, block: BlockId) -> bool {
        let (code, cfg) = (&self.given.program.code, &self.given.program.cfg);
        let is_empty = || cfg.insts(block).all(|id| code.insts[id].op.kind == Kind::Branch);
        Some(block) == cfg.exit || (cfg.successors[block] == *cfg.exit.as_slice() && is_empty())
    }

    fn follow(&mut self, from: BlockId, to: BlockId, flow: Flow) {
        let (cfg, values) = (&self.given.program.cfg, &self.given.program.values);
        if flow.threads.possible == Mask::NONE
            || (to <= from && !cfg.dominators.dominates(to, from))
        {
            return;
        }
        let edge = cfg.predecessors[to].partition_point(|&other| other < from);
        let earlier = self.waiting[to];
        // Threads come by this edge or by an earlier one, which is a choice like any other.
        let choice = earlier.map(|earlier| {
            let agree = self.given.uniformity.joins[to].level < Level::Thread;
            let doubts = if agree { Doubts::UNDECIDED } else { flow.doubts | earlier.doubts };
            Condition {
                yes: flow.threads,
                no: earlier.threads,
                doubts,
                cause: flow.cause.max(earlier.cause),
            }
        });
        self.merges += values.phis[to].len();
        for phi in values.phis[to].iter().filter(|phi| self.slice.values[phi.value]) {
            let input = self.known[phi.inputs[edge]];
            self.arriving[phi.value] = choice
                .map_or(input, |choice| self.store.select(choice, input, self.arriving[phi.value]));
        }
        self.waiting[to] = Some(earlier.map_or(flow, |earlier| Flow {
            threads: self.store.any(flow.threads, earlier.threads),
            doubts: flow.doubts | earlier.doubts,
            cause: flow.cause.max(earlier.cause),
            path: if flow.path == earlier.path {
                flow.path
            } else {
                self.log.extend(self.log.common(flow.path, earlier.path))
            },
        }));
    }
}
