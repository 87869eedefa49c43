//! The threads that wait at blocks not yet visited, and the values that they bring to the phis there.

use ptxlens_ir::index::Table;

use super::path::PathState;
use crate::code::Value;
use crate::dataflow::UniformIn;
use crate::ssa::{BlockId, Program};
use crate::symbolic::domain::{Abstract, Assumptions, Condition, Mask};
use crate::symbolic::evaluate::Evaluator;
use crate::symbolic::log::EventLog;

pub(super) struct Frontier {
    pub(super) waiting: Table<BlockId, Option<PathState>>,
    /// What each phi will be, from the edges followed so far.
    pub(super) arriving: Table<Value, Abstract>,
    /// The state in which each block was last entered from outside any loop that it heads.
    pub(super) entered: Table<BlockId, Option<PathState>>,
}

impl Frontier {
    pub(super) fn new(Program { cfg, values, .. }: &Program<'_>) -> Self {
        let entered = Table::filled(cfg.block_count(), None);
        let mut waiting = entered.clone();
        waiting[BlockId(0)] = Some(PathState::ENTRY);
        Self { waiting, arriving: Table::filled(values.len(), Abstract::Undefined), entered }
    }

    /// Sends threads along an edge. One that goes back into an irreducible loop is not followed.
    pub(super) fn follow(
        &mut self,
        from: BlockId,
        to: BlockId,
        state: PathState,
        evaluator: &mut Evaluator<'_, '_>,
        log: &mut EventLog,
    ) {
        let (inputs, slice) = (evaluator.inputs, evaluator.slice);
        let Program { cfg, values, .. } = inputs.program;
        if state.threads.possible == Mask::NONE
            || (to <= from && !cfg.dominators.dominates(to, from))
        {
            return;
        }
        let edge = cfg.predecessors[to].partition_point(|&other| other < from);
        let earlier = self.waiting[to];
        // Threads come by this edge or by an earlier one, which is a choice like any other.
        let choice = earlier.map(|earlier| Condition {
            yes: state.threads,
            no: earlier.threads,
            assumptions: match inputs.uniformity.joins[to].level {
                UniformIn::Thread => state.assumptions | earlier.assumptions,
                _ => Assumptions::UNDECIDED,
            },
            provenance: state.provenance.max(earlier.provenance),
        });
        evaluator.fuel.merges += values.phis[to].len();
        let domain = &mut evaluator.domain;
        for phi in values.phis[to].iter().filter(|phi| slice.values[phi.value]) {
            let (input, arriving) =
                (evaluator.values[phi.inputs[edge]], &mut self.arriving[phi.value]);
            *arriving = choice.map_or(input, |choice| domain.select(choice, input, *arriving));
        }
        self.waiting[to] = Some(earlier.map_or(state, |earlier| state.join(earlier, domain, log)));
    }
}
