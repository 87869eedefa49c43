//! Address-space inference, as in LLVM's `InferAddressSpaces` (Wu and others, "gpucc: an open-source GPGPU compiler",
//! 2016): a forward fixed point over the flat lattice `Origin`.
//!
//! ```text
//! p = cvta.shared tile          shared
//! q = p + 4 * i                 shared: a pointer plus a number
//! r = c ? q : parameter         untraced: shared or global
//! ```

use ptxlens_ir::index::Table;
use ptxlens_parser::StateSpace;

use crate::code::{Code, Inst, Kind, Operand, Value};
use crate::limits::MAX_SWEEPS;
use crate::ssa::Program;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// A number, or not yet seen.
    Number,
    /// A 64-bit kernel parameter. If it is a pointer it is a global one, since the host has no others.
    Parameter,
    Space(StateSpace),
    /// Loaded or returned, or one of several spaces.
    Untraced,
}

impl Origin {
    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Number, any) | (any, Self::Number) => any,
            (Self::Parameter, global @ Self::Space(StateSpace::Global))
            | (global @ Self::Space(StateSpace::Global), Self::Parameter) => global,
            _ if self == other => self,
            _ => Self::Untraced,
        }
    }

    /// In a sum, what is surely a pointer makes the rest an offset.
    fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::Space(_), Self::Space(_)) => self.join(other),
            (pointer @ Self::Space(_), _) | (_, pointer @ Self::Space(_)) => pointer,
            _ => self.join(other),
        }
    }
}

#[derive(Default)]
pub(crate) struct Spaces {
    values: Table<Value, Origin>,
    variables: Vec<StateSpace>,
}

impl Spaces {
    pub(crate) fn compute(program: &Program<'_>) -> Self {
        let Program { code, cfg, values } = program;
        let is_generic = |inst: &Inst<'_>| inst.op.space.is_none() && inst.op.kind.has_address();
        if !code.effects().any(|(_, inst)| is_generic(inst)) {
            return Self::default();
        }
        let variables = code.variables.values().map(|(_, variable)| variable.space).collect();
        let mut spaces = Self { values: Table::filled(values.len(), Origin::Number), variables };
        for sweep in 0.. {
            let mut has_changed = false;
            for block in cfg.blocks() {
                for phi in &values.phis[block] {
                    let before = spaces.values[phi.value];
                    let start = if sweep == MAX_SWEEPS { Origin::Untraced } else { before };
                    spaces.values[phi.value] =
                        phi.inputs.iter().fold(start, |sum, &input| sum.join(spaces.values[input]));
                    has_changed |= spaces.values[phi.value] != before;
                }
                for inst in cfg.insts(block).map(|id| &code.insts[id]) {
                    let result = code
                        .kept(inst)
                        .iter()
                        .fold(spaces.transfer(program, inst), |sum, &kept| {
                            sum.join(spaces.origin(kept))
                        });
                    let is_wide = |&value: &Value| values.info[value].bits >= code.address_bits;
                    code.written(inst)
                        .filter(is_wide)
                        .for_each(|value| spaces.values[value] = result);
                }
            }
            if !has_changed {
                break;
            }
        }
        spaces
    }

    /// `None` if it cannot be traced.
    pub(crate) fn of(&self, address: Operand) -> Option<StateSpace> {
        match self.origin(address) {
            Origin::Parameter => Some(StateSpace::Global),
            Origin::Space(space) => Some(space),
            Origin::Number | Origin::Untraced => None,
        }
    }

    /// The space that an instruction's first address is in.
    pub(crate) fn accessed(&self, code: &Code<'_>, inst: &Inst<'_>) -> Option<StateSpace> {
        inst.op.space.or_else(|| self.of(code.source(inst, 0)))
    }

    fn origin(&self, operand: Operand) -> Origin {
        match operand {
            Operand::Value(value) if !self.values.is_empty() => self.values[value],
            Operand::Variable(id) => self
                .variables
                .get(id.0 as usize)
                .map_or(Origin::Untraced, |&space| Origin::Space(space)),
            Operand::Parameter(_) => Origin::Space(StateSpace::Param),
            _ => Origin::Number,
        }
    }

    fn transfer(&self, Program { code, .. }: &Program<'_>, inst: &Inst<'_>) -> Origin {
        let source = |index| self.origin(code.source(inst, index));
        match inst.op.kind {
            Kind::ToGeneric | Kind::FromGeneric => {
                inst.op.space.map_or(Origin::Untraced, Origin::Space)
            }
            Kind::Load if source(0) == Origin::Space(StateSpace::Param) => Origin::Parameter,
            Kind::Move | Kind::Convert => source(0),
            Kind::Add | Kind::And | Kind::Or | Kind::Xor => source(0).plus(source(1)),
            Kind::Sub if matches!(source(1), Origin::Space(_)) => Origin::Number,
            Kind::Sub => source(0),
            Kind::Mad(_) => source(2),
            Kind::Select | Kind::Min | Kind::Max => source(0).join(source(1)),
            Kind::Mul(_)
            | Kind::Shl
            | Kind::Shr
            | Kind::Div
            | Kind::Rem
            | Kind::Neg
            | Kind::Not => Origin::Number,
            _ => Origin::Untraced,
        }
    }
}
