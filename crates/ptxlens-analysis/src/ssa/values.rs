//! SSA values, and where each is defined.

use ptxlens_ir::index::{Lists, Table};
use smallvec::SmallVec;

use super::BlockId;
use crate::code::{Code, InstId, Kind, Operand, Register, Value};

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
    pub(super) register: Register,
}

pub(crate) struct Values {
    pub(crate) info: Table<Value, ValueInfo>,
    pub(crate) phis: Lists<BlockId, Phi>,
}

impl Values {
    pub(crate) const UNDEFINED: Value = Value(0);

    pub(crate) fn len(&self) -> usize {
        self.info.len()
    }

    /// The instruction that defines an operand, if one does.
    #[inline]
    pub(crate) fn def_inst(&self, operand: Operand) -> Option<InstId> {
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
        match self.def_inst(operand).map(|id| &code.insts[id]) {
            Some(inst) if inst.op.kind == Kind::Move && inst.input_range().len() == 1 => {
                code.source(inst, 0)
            }
            _ => operand,
        }
    }
}
