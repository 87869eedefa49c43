//! Loads through the read-only cache that can follow `griddepcontrol.wait`.

use ptxlens_ir::index::Table;
use ptxlens_parser::{Keyword, Opcode};

use crate::code::{InstId, Kind};
use crate::ssa::{BlockId, Program};

/// Each with a wait that it can follow.
pub(crate) fn loads_after_grid_wait(
    Program { code, cfg, .. }: &Program<'_>,
) -> Vec<(InstId, InstId)> {
    let is_wait = |id: InstId| {
        code.insts[id].op.opcode == Some(Opcode::Griddepcontrol)
            && code.insts[id].has(Keyword::Wait)
    };
    let mut found = Vec::new();
    if !code.insts.ids().any(is_wait) {
        return found;
    }
    // Blocks are in reverse postorder. A load that only a back edge brings after the wait has also run before it.
    let mut waits: Table<BlockId, Option<InstId>> = Table::filled(cfg.block_count(), None);
    for block in cfg.blocks() {
        let mut wait = cfg.predecessors[block].iter().find_map(|&from| waits[from]);
        for id in code.effects_in(cfg, block) {
            let inst = &code.insts[id];
            wait = wait.or(is_wait(id).then_some(id));
            let is_read_only = inst.op.kind == Kind::Load && inst.has(Keyword::Nc);
            found.extend(wait.filter(|_| is_read_only).map(|wait| (id, wait)));
        }
        waits[block] = wait;
    }
    found
}
