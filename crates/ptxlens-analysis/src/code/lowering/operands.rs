//! Decoded operands to the scalar operands of [`Code`](crate::code::Code).

use ptxlens_ir::{self as ir, Base, Origin, Symbol, VariableKey};
use ptxlens_parser::{Constant, StateSpace, Type};

use super::{Lowering, Operand, Scope};
use crate::code::{FrameId, Kind, Op, Product, Register};

impl<'k> Lowering<'k> {
    /// A register of its own for each frame, unless it is declared at module level.
    pub(super) fn register_for(&mut self, declared: &ir::Register) -> Register {
        let fresh = self.new_register(declared.ty.bits());
        match declared.origin {
            Origin::Module(item) => {
                *self.module_registers.entry((item, declared.element)).or_insert(fresh)
            }
            _ => fresh,
        }
    }

    pub(super) fn new_register(&mut self, bits: u32) -> Register {
        self.register_bits.push(bits.min(128) as u8)
    }

    pub(super) fn base(&mut self, scope: &Scope<'k>, base: Base) -> Operand {
        let symbol = match base {
            Base::Register(register) => return Operand::Value(scope.registers[register]),
            Base::Symbol(id) => scope.function.symbol(id),
        };
        match symbol {
            Symbol::Special(register) => Operand::Special(register, 0),
            Symbol::Variable(VariableKey::Parameter(_, index)) if scope.frame == FrameId(0) => {
                Operand::Parameter(index)
            }
            Symbol::Variable(key) => self.variable(scope, key).unwrap_or(Operand::Other),
            _ => Operand::Other,
        }
    }

    /// The address of a variable, unless it is one through which a call passes values.
    fn variable(&mut self, scope: &Scope<'k>, key: VariableKey) -> Option<Operand> {
        let variable = match key {
            VariableKey::Module(item) => self.module.variable(item)?,
            _ => scope.function.variable(key).filter(|it| it.space != StateSpace::Param)?,
        };
        let id = self.variables.entry(key);
        Some(Operand::Variable(*id.or_insert_with(|| self.code.variables.push((key, variable)))))
    }

    /// Emits the sum that `name+4` or `array[%r]` stands for, ahead of the instruction that holds it.
    pub(super) fn emit_sum(&mut self, scope: &mut Scope<'k>, operand: &ir::Operand) {
        let (kind, sources) = match *operand {
            ir::Operand::Offset(base, offset) => {
                (Kind::Add, vec![self.base(scope, base), Operand::Constant(offset)])
            }
            ir::Operand::Element { array, index, offset } => {
                let array = self.base(scope, array);
                let size = match array {
                    Operand::Variable(id) => self.code.variables[id].1.element_bytes().unwrap_or(1),
                    _ => 1,
                };
                let index = index.map_or(Operand::Constant(0), |index| self.base(scope, index));
                let add = Op::synthetic(Kind::Add, Type::S64);
                let element = Operand::Value(self.new_register(64));
                self.emit(scope, add, &[element], &[index, Operand::Constant(offset)], None);
                (Kind::Mad(Product::Low), vec![element, Operand::Constant(size.into()), array])
            }
            _ => return,
        };
        let bits = sources[0].value().map_or(64, |register| self.register_bits[register]);
        let sum = Operand::Value(self.new_register(bits.into()));
        self.emit(scope, Op::synthetic(kind, Type::S64), &[sum], &sources, None);
        scope.sums.push_back(sum);
    }

    #[inline(always)]
    pub(super) fn push_operand(&mut self, scope: &mut Scope<'k>, operand: &ir::Operand) {
        match *operand {
            ir::Operand::Register(it) => {
                self.code.operands.push(Operand::Value(scope.registers[it]))
            }
            _ => self.push_any_operand(scope, operand),
        }
    }

    fn push_any_operand(&mut self, scope: &mut Scope<'k>, operand: &ir::Operand) {
        let lowered = match *operand {
            ir::Operand::Register(register) | ir::Operand::Video { register, .. } => {
                Operand::Value(scope.registers[register])
            }
            ir::Operand::Not(register) => Operand::Negated(scope.registers[register]),
            ir::Operand::Constant(Constant::Integer(value)) => Operand::Constant(value),
            ir::Operand::Constant(Constant::F32(bits)) => Operand::Constant(bits.into()),
            ir::Operand::Constant(Constant::F64(bits)) => Operand::Constant(bits as i64),
            ir::Operand::Special(it) => Operand::Special(it.register, it.axis.unwrap_or(0)),
            ir::Operand::Symbol(id) => self.base(scope, Base::Symbol(id)),
            ir::Operand::Offset(base, _) => {
                scope.sums.pop_front().unwrap_or_else(|| self.base(scope, base))
            }
            ir::Operand::Element { .. } => {
                self.code.operands.push(scope.sums.pop_front().unwrap_or(Operand::Other));
                Operand::Constant(0)
            }
            ir::Operand::Address { base, offset, .. } => {
                let base = base.map_or(Operand::Constant(0), |base| self.base(scope, base));
                self.code.operands.push(base);
                Operand::Constant(offset)
            }
            ir::Operand::Group(_, parts) => {
                let parts = scope.function.operands(parts);
                return parts.iter().for_each(|part| self.push_operand(scope, part));
            }
            _ => Operand::Other,
        };
        self.code.operands.push(lowered);
    }

    /// The scalar operands that one decoded operand flattens to.
    pub(super) fn flatten(&mut self, scope: &mut Scope<'k>, operand: &ir::Operand) -> Vec<Operand> {
        let first = self.code.operands.len();
        self.push_operand(scope, operand);
        self.code.operands.split_off(first)
    }
}
