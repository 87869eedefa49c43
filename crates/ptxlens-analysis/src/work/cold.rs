//! Code that is taken never to run: what lies behind an undecided branch and prints, asserts, or is the maths library's
//! slow path. This is the call heuristic of Ball and Larus, "Branch prediction for free", 1993.
//!
//! `sinf` reduces arguments over 105,615 with a table and a loop. That is most of its code, and none of its usual cost.

use ptxlens_ir::index::Table;

use crate::code::{Callee, Operand};
use crate::dataflow::REDUCTION_TABLE;
use crate::ssa::{BlockId, Program};

/// Dominators looked at above a cold instruction.
const MAX_DEPTH: usize = 16;

/// For each cold block, the side of a branch that leads to it.
pub(super) fn cold_blocks(
    Program { code, cfg, .. }: &Program<'_>,
) -> Table<BlockId, Option<BlockId>> {
    let is_slow_path = |callee: Callee<'_>| matches!(callee, Callee::Defined(name) if callee.is_library() && name.contains("slowpath"));
    let calls =
        code.calls.iter().filter(|&&(_, callee)| callee.is_diagnostic() || is_slow_path(callee));
    let mut markers: Vec<_> = calls.map(|&(id, _)| id).collect();
    if let Some((table, _)) =
        code.variables.iter().find(|(_, (_, it))| it.name.contains(REDUCTION_TABLE))
    {
        let names_table = |inst| code.sources(inst).contains(&Operand::Variable(table));
        markers.extend(code.insts.iter().filter(|&(_, inst)| names_table(inst)).map(|(id, _)| id));
    }
    let mut cold = Table::filled(cfg.block_count(), None);
    for block in markers.into_iter().filter_map(|id| cfg.block_of[id]) {
        let dominators = std::iter::successors(Some(block), |&it| cfg.dominators.parent(it));
        let is_side = |&it: &BlockId| matches!(cfg.predecessors[it], [from] if !cfg.post_dominators.dominates(it, from));
        if let Some(side) = dominators.take(MAX_DEPTH).find(is_side) {
            cold[side] = Some(side);
        }
    }
    for block in cfg.blocks() {
        cold[block] = cfg.dominators.parent(block).and_then(|above| cold[above]).or(cold[block]);
    }
    cold
}
