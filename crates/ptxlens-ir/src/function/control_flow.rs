//! Where a function's branches lead.

use super::{Function, Instruction, Operand, Symbol};
use crate::cfg::{Cfg, InstId, MAX_TABLE_ENTRIES, Terminator};
use crate::operation::Operation;

impl Function<'_> {
    /// Where a `bra` or `brx.idx` may jump. A target that is not a label is `None`.
    pub fn branch_targets(
        &self,
        branch: &Instruction,
    ) -> impl ExactSizeIterator<Item = Option<InstId>> {
        let target = self.sources(branch).last().and_then(|operand| match *operand {
            Operand::Symbol(id) => Some(self.symbol(id)),
            _ => None,
        });
        let (label, table) = match target {
            Some(Symbol::JumpTable(id)) => (None, Some(self.jump_table(id))),
            Some(Symbol::Label(place)) => (Some(place), None),
            _ => (None, None),
        };
        (0..table.map_or(1, <[_]>::len)).map(move |index| table.map_or(label, |table| table[index]))
    }

    /// Its control-flow graph, in which a call does not end a block. The exit block holds one id past the last
    /// instruction. `None` if its branches have more than [`MAX_TABLE_ENTRIES`] targets from jump tables.
    pub fn control_flow(&self) -> Option<Cfg> {
        let exit = self.instructions.end();
        let (mut terminators, mut table_entries) = (Vec::new(), 0);
        for (at, inst) in self.instructions.iter() {
            let targets = match self.operations[inst.mnemonic_index()] {
                Operation::Branch => {
                    let targets = self.branch_targets(inst);
                    table_entries += if targets.len() > 1 { targets.len() } else { 0 };
                    if table_entries > MAX_TABLE_ENTRIES {
                        return None;
                    }
                    targets.map(|target| target.unwrap_or(exit)).collect()
                }
                Operation::Return | Operation::Exit => vec![exit],
                Operation::Trap => Vec::new(),
                _ => continue,
            };
            terminators.push(Terminator { at, targets, falls_through: inst.guard.is_some() });
        }
        terminators.push(Terminator { at: exit, targets: Vec::new(), falls_through: false });
        Some(Cfg::new(InstId(exit.0 + 1), exit, &terminators))
    }
}
