//! What is known of an operand: a value, a constant, an address or a special register.

use ptxlens_parser::SpecialRegister;

use super::{BlockIndex, Evaluator};
use crate::code::{InstId, Operand, SHARED_START};
use crate::symbolic::domain::{Abstract, Assumptions, Condition, Meaning, Provenance, Sum};

impl Evaluator<'_, '_> {
    #[inline(always)]
    pub(in crate::symbolic) fn operand(&mut self, operand: Operand, at: InstId) -> Abstract {
        match operand {
            Operand::Value(value) => self.values[value],
            Operand::Constant(constant) => Abstract::exactly(Sum::of(constant)),
            Operand::Negated(value) => {
                Abstract::Condition(self.domain.condition(self.values[value]).negated_if(true))
            }
            Operand::Special(register, axis) => self.special(register, axis, at),
            Operand::Variable(_) | Operand::Parameter(_) => {
                Abstract::exactly(self.address_of(operand))
            }
            Operand::Label(_) | Operand::Other => Abstract::Unknown(Provenance::Computed(at)),
        }
    }

    /// Only a shared array lies at a known place.
    #[inline(never)]
    fn address_of(&mut self, named: Operand) -> Sum {
        if let Operand::Variable(id) = named
            && let Some(offset) =
                self.inputs.shared.offset_of(self.inputs.program.code.variables[id].0)
        {
            return Sum::of(SHARED_START.wrapping_add_unsigned(offset));
        }
        self.domain.symbol(Meaning::Named(named), Provenance::Address, false)
    }

    pub(in crate::symbolic) fn condition(&mut self, operand: Operand, at: InstId) -> Condition {
        let fact = self.operand(operand, at);
        self.domain.condition(fact)
    }

    #[inline(never)]
    fn special(&mut self, register: SpecialRegister, axis: u8, at: InstId) -> Abstract {
        use SpecialRegister::*;
        let sizes = self.inputs.block.sizes().map(i64::from);
        let (name, axis) = (Meaning::Named(Operand::Special(register, axis)), usize::from(axis));
        let of_thread: fn(i64) -> i64 = match register {
            Tid if axis < 3 => return Abstract::exactly(self.thread_index[axis].into()),
            Ntid if axis < 3 => return Abstract::exactly(Sum::of(sizes[axis])),
            Ctaid | Nctaid if let Some(sampling) = self.sampling().filter(|_| axis < 3) => {
                let known = if register == Ctaid { sampling.block_index } else { sampling.grid };
                return Abstract::exactly(Sum::of(known[axis].into()));
            }
            Clusterid | ClusterCtaid | ClusterCtarank if self.sampling().is_some() => {
                return Abstract::exactly(Sum::of(0));
            }
            Ctaid | Clusterid | ClusterCtaid | ClusterCtarank
                if matches!(self.block_index, BlockIndex::Zero) =>
            {
                return Abstract::Number(Sum::of(0), Assumptions::BLOCK_ZERO);
            }
            Ctaid | Clusterid | ClusterCtaid | ClusterCtarank => {
                return Abstract::exactly(self.domain.symbol(name, Provenance::BlockIndex, false));
            }
            Nctaid | Nclusterid | ClusterNctaid | ClusterNctarank => {
                return Abstract::exactly(self.domain.symbol(name, Provenance::GridSize, false));
            }
            Laneid => |lane| lane,
            LanemaskEq => |lane| 1 << lane,
            LanemaskLt => |lane| (1 << lane) - 1,
            LanemaskLe => |lane| (2 << lane) - 1,
            LanemaskGe => |lane| -(1 << lane),
            LanemaskGt => |lane| -(2 << lane),
            _ => return Abstract::Unknown(Provenance::Computed(at)),
        };
        Abstract::exactly(self.domain.columns.by_lane(|lane| of_thread(lane.into())).into())
    }
}
