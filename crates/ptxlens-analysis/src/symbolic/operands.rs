//! What is known of an operand: a value, a constant, an address or a special register.

use ptxlens_parser::SpecialRegister;

use super::columns::WARP;
use super::conditions::Condition;
use super::doubt::{Cause, Doubts};
use super::machine::Machine;
use super::state::Known;
use super::sums::{Meaning, Sum};
use crate::code::SHARED_START;
use crate::code::{InstId, Operand};

impl Machine<'_, '_> {
    #[inline(always)]
    pub(super) fn operand(&mut self, operand: Operand, at: InstId) -> Known {
        match operand {
            Operand::Value(value) => self.known[value],
            Operand::Constant(constant) => Known::exactly(Sum::of(constant)),
            Operand::Negated(value) => {
                Known::Condition(self.store.condition(self.known[value]).negated_if(true))
            }
            Operand::Special(register, axis) => self.special(register, axis, at),
            Operand::Variable(_) | Operand::Parameter(_) => {
                Known::exactly(self.address_of(operand))
            }
            Operand::Label(_) | Operand::Other => Known::Unknown(Cause::Computed(at)),
        }
    }

    /// Only a shared array lies at a known place.
    fn address_of(&mut self, named: Operand) -> Sum {
        if let Operand::Variable(id) = named
            && let Some(offset) =
                self.given.shared.offset_of(self.given.program.code.variables[id].0)
        {
            return Sum::of(SHARED_START.wrapping_add_unsigned(offset));
        }
        self.store.symbol(Meaning::Named(named), Cause::Address, false)
    }

    pub(super) fn condition(&mut self, operand: Operand, at: InstId) -> Condition {
        let known = self.operand(operand, at);
        self.store.condition(known)
    }

    fn special(&mut self, register: SpecialRegister, axis: u8, at: InstId) -> Known {
        use SpecialRegister::*;
        let sizes = self.given.block.sizes().map(i64::from);
        let (name, axis) = (Meaning::Named(Operand::Special(register, axis)), usize::from(axis));
        let of_thread: fn(i64) -> i64 = match register {
            Tid if axis < 3 => return Known::exactly(self.thread_index[axis].into()),
            Ntid if axis < 3 => return Known::exactly(Sum::of(sizes[axis])),
            Ctaid | Clusterid | ClusterCtaid | ClusterCtarank if !self.is_any_block => {
                return Known::Number(Sum::of(0), Doubts::BLOCK_ZERO);
            }
            Ctaid | Clusterid | ClusterCtaid | ClusterCtarank => {
                return Known::exactly(self.store.symbol(name, Cause::BlockIndex, false));
            }
            Nctaid | Nclusterid | ClusterNctaid | ClusterNctarank => {
                return Known::exactly(self.store.symbol(name, Cause::GridSize, false));
            }
            Laneid => |lane| lane,
            LanemaskEq => |lane| 1 << lane,
            LanemaskLt => |lane| (1 << lane) - 1,
            LanemaskLe => |lane| (2 << lane) - 1,
            LanemaskGe => |lane| -(1 << lane),
            LanemaskGt => |lane| -(2 << lane),
            _ => return Known::Unknown(Cause::Computed(at)),
        };
        let column = self.store.columns.build(|_, out| {
            out.iter_mut().zip(0..).for_each(|(out, t)| *out = of_thread(t % WARP as i64))
        });
        Known::exactly(column.into())
    }
}
