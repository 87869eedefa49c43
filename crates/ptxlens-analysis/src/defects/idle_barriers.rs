//! Redundant barriers, by a reaching analysis in each direction (as LLVM's `OpenMPOpt` removes aligned
//! barriers). An access that other threads can see generates the fact, and a barrier kills it.
//!
//! In `store; barrier; barrier; load` no access reaches the second barrier from before, so it orders nothing.

use ptxlens_ir::index::Table;
use ptxlens_parser::{Keyword, StateSpace};
use rustc_hash::FxHashSet;

use crate::code::{Inst, InstId, Kind};
use crate::ssa::{BlockId, Program};

#[derive(Clone, Copy)]
pub(crate) enum Side {
    Before,
    After,
}

pub(crate) fn idle_barriers(program: &Program<'_>) -> Vec<(InstId, Side)> {
    let Program { code, cfg, .. } = program;
    let barriers: Vec<_> = code
        .effects()
        .filter(|(id, inst)| inst.op.kind == Kind::Barrier && cfg.block_of[*id].is_some())
        .map(|(id, _)| id)
        .collect();
    if barriers.is_empty() || !barriers.iter().all(|&id| code.is_block_barrier(id)) {
        return Vec::new();
    }
    // Of two barriers in a row, only one can go.
    let before = unneeded(program, Side::Before, &FxHashSet::default());
    let after = unneeded(program, Side::After, &before);
    let side = |id| {
        [(&before, Side::Before), (&after, Side::After)]
            .into_iter()
            .find(|(idle, _)| idle.contains(&id))
    };
    let needed_lines: FxHashSet<_> = barriers
        .iter()
        .filter(|&&id| side(id).is_none())
        .filter_map(|&id| code.insts[id].source)
        .collect();
    let is_needed =
        |id: InstId| code.insts[id].source.is_some_and(|source| needed_lines.contains(&source));
    barriers
        .iter()
        .filter(|&&id| !is_needed(id))
        .filter_map(|&id| Some((id, side(id)?.1)))
        .collect()
}

/// The barriers that no access reaches from one side, once those in `removed` are gone.
fn unneeded(
    Program { code, cfg, .. }: &Program<'_>,
    side: Side,
    removed: &FxHashSet<InstId>,
) -> FxHashSet<InstId> {
    let mut idle = FxHashSet::default();
    // Whether an access can reach the edge of each block that faces that side.
    let mut is_reached: Table<BlockId, bool> = Table::filled(cfg.block_count(), false);
    let mut work: Vec<_> = cfg.blocks().collect();
    while let Some(block) = work.pop() {
        let mut has_access = is_reached[block];
        let step = |id: InstId| {
            let inst = &code.insts[id];
            if inst.op.kind != Kind::Barrier || removed.contains(&id) {
                has_access |= is_seen_by_others(inst);
            } else if std::mem::take(&mut has_access) || inst.has(Keyword::Red) {
                idle.remove(&id);
            } else {
                idle.insert(id);
            }
        };
        let onwards = match side {
            Side::Before => {
                code.effects_in(cfg, block).for_each(step);
                &cfg.successors[block]
            }
            Side::After => {
                code.effects_in(cfg, block).rev().for_each(step);
                &cfg.predecessors[block]
            }
        };
        work.extend(
            onwards
                .iter()
                .filter(|&&next| has_access && !std::mem::replace(&mut is_reached[next], true)),
        );
    }
    idle
}

fn is_seen_by_others(inst: &Inst<'_>) -> bool {
    match inst.op.kind {
        Kind::Load | Kind::Store => !matches!(
            inst.op.space,
            Some(StateSpace::Param | StateSpace::Const | StateSpace::Local)
        ),
        Kind::Branch
        | Kind::InlinedCall
        | Kind::Trap
        | Kind::Shuffle
        | Kind::Vote
        | Kind::Elect
        | Kind::Barrier => false,
        kind => !kind.is_pure(),
    }
}
