//! The registers that may need a phi: the "global names" of semi-pruned SSA (Briggs, Cooper, Harvey and Simpson,
//! "Practical improvements to the construction and destruction of static single assignment form", 1998). Only they
//! are worth the cost of liveness.
//!
//! A register that is read only in the block that writes it is local. So, here, is one whose only write dominates
//! every read, with no loop left on the way: in `a: %x = …; b: use %x`, the value that `a` defines simply stays.

use ptxlens_ir::index::{Lists, Table};

use super::{BlockId, Cfg, LiveIn};
use crate::code::{Code, Register};

pub(super) struct GlobalNames {
    pub(super) live: LiveIn<Register>,
    /// The blocks that write each, in rising order.
    pub(super) written: Lists<Register, BlockId>,
}

/// Block 0 is empty, so it stands for none.
#[derive(Clone, Copy, Default)]
struct Usage {
    last_seen: BlockId,
    last_written: BlockId,
    is_rewritten: bool,
    is_global: bool,
}

impl GlobalNames {
    /// `None` if too many are live. A guarded write also reads.
    pub(super) fn find(
        code: &Code<'_, Register>,
        register_count: usize,
        cfg: &Cfg,
    ) -> Option<Self> {
        let mut registers = Table::filled(register_count, Usage::default());
        let (mut exposed, mut written) =
            (Vec::with_capacity(code.insts.len()), Vec::with_capacity(code.insts.len() / 2));
        for block in cfg.blocks() {
            for inst in cfg.insts(block).map(|id| &code.insts[id]) {
                for register in code.read(inst) {
                    if std::mem::replace(&mut registers[register].last_seen, block) != block {
                        exposed.push((register, block));
                    }
                }
                for register in code.written(inst) {
                    let usage = &mut registers[register];
                    usage.last_seen = block;
                    let before = std::mem::replace(&mut usage.last_written, block);
                    if before != block && before != BlockId(0) {
                        usage.is_rewritten = true;
                        written.push((register, before));
                    }
                }
            }
        }

        // Most registers are written in one block, and read only below it and within its loop. They need no phi.
        let is_reducible = !cfg.is_irreducible_entry.values().any(|&is_entry| is_entry);
        for &(register, block) in &exposed {
            let usage = &mut registers[register];
            let home = usage.last_written;
            let is_settled = is_reducible
                && !usage.is_rewritten
                && (BlockId(1)..block).contains(&home)
                && cfg.dominators.dominates(home, block)
                && cfg.innermost[home].is_none_or(|id| cfg.loops[id].contains(block));
            if !is_settled && !std::mem::replace(&mut usage.is_global, true) && home != BlockId(0) {
                written.push((register, home));
            }
        }
        exposed.retain(|&(register, _)| registers[register].is_global);
        written.retain(|&(register, _)| registers[register].is_global);
        Some(Self {
            live: LiveIn::compute(cfg, registers.len(), &exposed, &written)?,
            written: Lists::group(registers.len(), written.iter().copied()),
        })
    }
}
