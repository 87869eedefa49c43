//! Which definition each use sees: renames the code's registers to values that are each written once.
//!
//! Copies vanish here, so no later pass is moved by them. A value made in a loop leaves it only through a phi, which
//! is where lanes that left at different times meet.

use std::cell::LazyCell;

use smallvec::SmallVec;

use super::{BlockId, Cfg, Merging};
use crate::ir::{Code, InstId, Kind, Operand, Value};
use ptxlens_ir::index::{Lists, Table};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Definition {
    /// A register that is read before anything writes it.
    Undefined,
    Inst(InstId),
    /// By its index among the block's phis.
    Phi(u32),
}

#[derive(Clone, Copy)]
pub(crate) struct ValueInfo {
    pub(crate) definition: Definition,
    pub(crate) block: BlockId,
    pub(crate) bits: u8,
}

#[derive(Clone)]
pub(crate) struct Phi {
    pub(crate) value: Value,
    /// One for each predecessor, in the same order.
    pub(crate) inputs: SmallVec<[Value; 4]>,
    register: Value,
}

pub(crate) struct Values {
    pub(crate) info: Table<Value, ValueInfo>,
    pub(crate) phis: Lists<BlockId, Phi>,
}

impl Values {
    pub(crate) const UNDEFINED: Value = Value(0);

    /// `None` if the code is over budget, and is then left as it was.
    pub(crate) fn rename(code: &mut Code<'_>, cfg: &Cfg) -> Option<Self> {
        let Merging { live, written } = Merging::find(code, cfg)?;
        let mut values = Self {
            info: Table::with_capacity(code.register_bits.len() + code.insts.len() / 2),
            phis: Lists::with_capacity(cfg.block_count(), cfg.block_count()),
        };
        values.info.push(ValueInfo {
            definition: Definition::Undefined,
            block: BlockId(0),
            bits: 0,
        });
        let mut current: Table<Value, Value> =
            Table::filled(code.register_bits.len(), Self::UNDEFINED);
        // For each block not yet reached, a row of values for each edge into it, in the order of `live`.
        let mut arriving: Table<BlockId, Vec<Value>> = Table::filled(cfg.block_count(), Vec::new());

        // Where control only falls from one block into the next, `current` is right as it stands.
        let follows_on = |block: BlockId| matches!(cfg.predecessors[block], [from] if from.0 + 1 == block.0 && cfg.innermost[from] == cfg.innermost[block]);
        let mut registers = Vec::with_capacity(64);

        for block in cfg.blocks() {
            let rows = std::mem::take(&mut arriving[block]);
            let merge = LazyCell::new(|| Merge::at(cfg, block));
            let mut phis = 0;
            registers.clear();
            if !follows_on(block) {
                live.for_each(block, |register| registers.push(register));
            }
            for (column, &register) in registers.iter().enumerate() {
                let inputs = rows.chunks_exact(registers.len()).map(|row| row[column]);
                current[register] = match merge.single(inputs.clone(), &written[register], &values)
                {
                    Some(value) => value,
                    None => {
                        let definition = Definition::Phi(phis);
                        phis += 1;
                        let value = values.info.push(ValueInfo {
                            definition,
                            block,
                            bits: code.register_bits[register],
                        });
                        values.phis.push(Phi { value, inputs: inputs.collect(), register });
                        value
                    }
                };
            }
            values.phis.end_list();
            cfg.insts(block).for_each(|id| values.rename_inst(code, id, block, &mut current));
            for &next in cfg.successors[block].iter().filter(|&&next| !follows_on(next)) {
                if next > block {
                    let row = &mut arriving[next];
                    if row.is_empty() {
                        row.reserve(live.count(next) * cfg.predecessors[next].len());
                    }
                    live.for_each(next, |register| row.push(current[register]));
                } else {
                    values
                        .phis
                        .list_mut(next)
                        .iter_mut()
                        .for_each(|phi| phi.inputs.push(current[phi.register]));
                }
            }
        }
        for id in code.insts.ids().filter(|&id| cfg.block_of[id].is_none()) {
            let inst = code.insts[id];
            code.operands[inst.result_range().start..inst.input_range().end]
                .iter_mut()
                .filter(|operand| operand.value().is_some())
                .for_each(|operand| *operand = Operand::Other);
        }
        Some(values)
    }

    #[inline(always)]
    fn rename_inst(
        &mut self,
        code: &mut Code<'_>,
        id: InstId,
        block: BlockId,
        current: &mut Table<Value, Value>,
    ) {
        let inst = &mut code.insts[id];
        if inst.op.kind == Kind::Move
            && let [Operand::Value(to), Operand::Value(from)] =
                code.operands[inst.result_range().start..inst.input_range().end]
            && code.register_bits[to] == code.register_bits[from]
        {
            current[to] = current[from];
            inst.op.kind = Kind::Nop;
            code.operands[inst.result_range().start..inst.input_range().end].fill(Operand::Other);
            return;
        }
        for operand in &mut code.operands[inst.input_range()] {
            if let Operand::Value(register) | Operand::Negated(register) = operand {
                *register = current[*register];
            }
        }
        for operand in &mut code.operands[inst.result_range()] {
            if let Operand::Value(register) | Operand::Negated(register) = operand {
                let bits = code.register_bits[*register];
                current[*register] =
                    self.info.push(ValueInfo { definition: Definition::Inst(id), block, bits });
                *register = current[*register];
            }
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.info.len()
    }

    /// The instruction that makes an operand, if one does.
    #[inline]
    pub(crate) fn maker(&self, operand: Operand) -> Option<InstId> {
        match self.info[operand.value()?].definition {
            Definition::Inst(inst) => Some(inst),
            _ => None,
        }
    }

    pub(crate) fn phi(&self, value: Value) -> Option<&Phi> {
        let ValueInfo { definition: Definition::Phi(index), block, .. } = self.info[value] else {
            return None;
        };
        Some(&self.phis[block][index as usize])
    }

    /// The number that an operand is, directly or through a `mov`.
    #[inline]
    pub(crate) fn constant(&self, code: &Code<'_>, operand: Operand) -> Option<i64> {
        match self.moved(code, operand) {
            Operand::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    /// What an operand was moved from, or the operand itself.
    #[inline]
    pub(crate) fn moved(&self, code: &Code<'_>, operand: Operand) -> Operand {
        match self.maker(operand).map(|id| &code.insts[id]) {
            Some(inst) if inst.op.kind == Kind::Move && inst.input_range().len() == 1 => {
                code.source(inst, 0)
            }
            _ => operand,
        }
    }
}

/// What decides whether a register needs a phi at one block.
struct Merge {
    is_irreducible: bool,
    /// The blocks of the loop that starts here.
    own_loop: Option<(BlockId, BlockId)>,
    /// The blocks of the loops that edges leave to get here.
    left_loops: SmallVec<[(BlockId, BlockId); 2]>,
}

impl Merge {
    fn at(cfg: &Cfg, block: BlockId) -> Self {
        let span = |id| (cfg.loops[id].header, cfg.loops[id].end);
        let left = |&from| cfg.loops_left(from, block).last().map(span);
        let mut left_loops: SmallVec<_> = cfg.predecessors[block].iter().filter_map(left).collect();
        left_loops.dedup();
        Self {
            is_irreducible: cfg.is_irreducible_entry[block],
            own_loop: cfg.loop_at(block).map(span),
            left_loops,
        }
    }

    /// The one value that arrives, if no phi is needed.
    #[inline]
    fn single(
        &self,
        mut inputs: impl Iterator<Item = Value>,
        written: &[BlockId],
        values: &Values,
    ) -> Option<Value> {
        let first = inputs.next().unwrap_or(Values::UNDEFINED);
        let changes_in_loop = self.own_loop.is_some_and(|(header, end)| {
            written
                .get(written.partition_point(|&block| block < header))
                .is_some_and(|&block| block < end)
        });
        let leaves_loop = self
            .left_loops
            .iter()
            .any(|&(header, end)| (header..end).contains(&values.info[first].block));
        (!self.is_irreducible
            && !changes_in_loop
            && !leaves_loop
            && inputs.all(|input| input == first))
        .then_some(first)
    }
}
