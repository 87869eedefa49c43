//! Operands of the tree to operands of [`Code`](super::Code).

use ptxlens_parser::{
    Constant, Instruction, Item, Operand as Written, Selector, StateSpace, SymbolId, SymbolKind,
    Type, Variable,
};

use super::lower::{Lowering, Scope};
use super::{Kind, Op, Operand, Product, Value};
use crate::module::{Defined, VariableKey};

/// What a name stands for in one frame.
#[derive(Clone, Copy)]
pub(super) enum Binding {
    /// One register, or the consecutive parts of a vector register.
    Registers(Value, u8),
    /// A `.param` variable through which a call passes values.
    Passed(u32),
    Operand(Operand),
}

impl<'k> Lowering<'k> {
    /// New registers for the scalar ones that a body declares and uses, by symbol.
    pub(super) fn plain_registers(&mut self, defined: Defined<'k>) -> Vec<Option<Value>> {
        let bits_of = |statement| {
            let variable = defined.declaration(statement)?;
            (variable.space == StateSpace::Reg && variable.vector.is_none())
                .then(|| variable.ty.map_or(32, Type::bits))
        };
        let first_ones: [_; 16] = std::array::from_fn(|statement| bits_of(statement as u32));
        let registers = defined.body.symbols().iter().map(|symbol| {
            let SymbolKind::Local(statement) = symbol.kind else { return None };
            let bits =
                first_ones.get(statement as usize).copied().unwrap_or_else(|| bits_of(statement));
            Some(self.new_register(bits?))
        });
        registers.collect()
    }

    #[inline(always)]
    pub(super) fn binding(&mut self, scope: &mut Scope<'k>, id: SymbolId) -> Binding {
        match scope.registers[id.index()] {
            Some(register) => Binding::Registers(register, 1),
            None => self.other_binding(scope, id),
        }
    }

    fn other_binding(&mut self, scope: &mut Scope<'k>, id: SymbolId) -> Binding {
        scope.bindings.get(&id).copied().unwrap_or_else(|| {
            let binding = self.bind(scope, scope.defined.body.symbols()[id.index()].kind);
            scope.bindings.insert(id, binding);
            binding
        })
    }

    fn bind(&mut self, scope: &Scope<'k>, kind: SymbolKind) -> Binding {
        let defined = scope.defined;
        let passed =
            |this: &mut Self, given: &[Binding], declared: &'k [Variable<'k>], index: u32| {
                given
                    .get(index as usize)
                    .copied()
                    .unwrap_or_else(|| this.bind_storage(&declared[index as usize]))
            };
        match kind {
            SymbolKind::Local(statement) => match defined.declaration(statement) {
                Some(variable) if matches!(variable.space, StateSpace::Reg | StateSpace::Param) => {
                    self.bind_storage(variable)
                }
                Some(variable) => self.bind_memory(
                    VariableKey { item: defined.item, statement: Some(statement) },
                    variable,
                ),
                None => Binding::Operand(Operand::Other),
            },
            SymbolKind::Parameter(index) => {
                passed(self, &scope.parameters, &defined.function.parameters, index)
            }
            SymbolKind::Result(index) => {
                passed(self, &scope.results, &defined.function.results, index)
            }
            SymbolKind::Global(item) => match self.module.item(item) {
                Item::Variable(variable) if variable.space == StateSpace::Reg => {
                    let fresh = self.bind_storage(variable);
                    *self.module_registers.entry(item).or_insert(fresh)
                }
                Item::Variable(variable) => {
                    self.bind_memory(VariableKey { item, statement: None }, variable)
                }
                _ => Binding::Operand(Operand::Other),
            },
            SymbolKind::Special(register) => Binding::Operand(Operand::Special(register, 0)),
            _ => Binding::Operand(Operand::Other),
        }
    }

    /// New storage for a `.reg` or `.param` variable.
    pub(super) fn bind_storage(&mut self, variable: &Variable<'_>) -> Binding {
        if variable.space != StateSpace::Reg {
            self.parameter_blocks += 1;
            return Binding::Passed(self.parameter_blocks);
        }
        let (first, parts) = (self.code.register_bits.end(), variable.vector.unwrap_or(1));
        for _ in 0..parts {
            self.new_register(variable.ty.map_or(32, Type::bits));
        }
        Binding::Registers(first, parts)
    }

    fn bind_memory(&mut self, key: VariableKey, variable: &'k Variable<'k>) -> Binding {
        let id =
            *self.variables.entry(key).or_insert_with(|| self.code.variables.push((key, variable)));
        Binding::Operand(Operand::Variable(id))
    }

    #[inline]
    fn scalar(&mut self, scope: &mut Scope<'k>, id: SymbolId) -> Operand {
        match self.binding(scope, id) {
            Binding::Registers(first, _) => Operand::Value(first),
            Binding::Passed(_) => Operand::Other,
            Binding::Operand(operand) => operand,
        }
    }

    pub(super) fn predicate(
        &mut self,
        scope: &mut Scope<'k>,
        id: SymbolId,
        negated: bool,
    ) -> Operand {
        match self.scalar(scope, id) {
            Operand::Value(value) if negated => Operand::Negated(value),
            Operand::Value(value) => Operand::Value(value),
            _ => Operand::Other,
        }
    }

    /// Emits the sums that `name+4` and `array[%r]` stand for, ahead of the instruction that holds them.
    pub(super) fn add_helpers(&mut self, scope: &mut Scope<'k>, instruction: Instruction<'_>) {
        for operand in instruction.operands {
            match *operand {
                Written::Offset(base, offset) => {
                    let sources = [self.scalar(scope, base), Operand::Constant(offset)];
                    self.add_helper(scope, Kind::Add, &sources);
                }
                Written::Element { array, index, offset } => {
                    let array = self.scalar(scope, array);
                    let size = match array {
                        Operand::Variable(id) => {
                            self.code.variables[id].1.element_bytes().unwrap_or(1)
                        }
                        _ => 1,
                    };
                    let index =
                        index.map_or(Operand::Constant(0), |index| self.scalar(scope, index));
                    let add = Op::synthetic(Kind::Add, Type::S64);
                    let element = Operand::Value(self.new_register(64));
                    self.emit(scope, add, &[element], &[index, Operand::Constant(offset)], None);
                    self.add_helper(
                        scope,
                        Kind::Mad(Product::Low),
                        &[element, Operand::Constant(size.into()), array],
                    );
                }
                _ => {}
            }
        }
    }

    fn add_helper(&mut self, scope: &mut Scope<'k>, kind: Kind, sources: &[Operand]) {
        let bits = sources[0].value().map_or(64, |value| self.code.register_bits[value]);
        let sum = Operand::Value(self.new_register(bits.into()));
        self.emit(scope, Op::synthetic(kind, Type::S64), &[sum], sources, None);
        scope.helpers.push_back(sum);
    }

    #[inline(always)]
    pub(super) fn push_operand(&mut self, scope: &mut Scope<'k>, operand: &Written<'_>) {
        match *operand {
            Written::Symbol(id) if let Some(register) = scope.registers[id.index()] => {
                self.code.operands.push(Operand::Value(register));
            }
            Written::Constant(Constant::Integer(value)) => {
                self.code.operands.push(Operand::Constant(value))
            }
            _ => self.push_other_operand(scope, operand),
        }
    }

    fn push_other_operand(&mut self, scope: &mut Scope<'k>, operand: &Written<'_>) {
        let lowered = match *operand {
            Written::Symbol(id) => match self.binding(scope, id) {
                Binding::Registers(first, parts) => {
                    let parts =
                        (0..u32::from(parts)).map(|part| Operand::Value(Value(first.0 + part)));
                    return self.code.operands.extend(parts);
                }
                _ => self.scalar(scope, id),
            },
            Written::Constant(Constant::F32(bits)) => Operand::Constant(bits.into()),
            Written::Constant(Constant::F64(bits)) => Operand::Constant(bits as i64),
            Written::Not(id) => self.predicate(scope, id, true),
            Written::Part(id, Selector::Element(part)) => match self.binding(scope, id) {
                Binding::Registers(first, parts) if part < parts => {
                    Operand::Value(Value(first.0 + u32::from(part)))
                }
                Binding::Operand(Operand::Special(register, _)) => Operand::Special(register, part),
                _ => Operand::Other,
            },
            Written::Part(id, _) | Written::Negated(id, _) => self.scalar(scope, id),
            Written::Offset(id, _) => {
                scope.helpers.pop_front().unwrap_or_else(|| self.scalar(scope, id))
            }
            Written::Element { .. } => {
                self.code.operands.push(scope.helpers.pop_front().unwrap_or(Operand::Other));
                Operand::Constant(0)
            }
            Written::Address(address) => {
                let base =
                    address.base.map_or(Operand::Constant(0), |base| self.scalar(scope, base));
                self.code.operands.push(base);
                Operand::Constant(address.offset)
            }
            Written::Coordinates(parts)
            | Written::Vector(parts)
            | Written::List(parts)
            | Written::Pair(parts) => {
                let parts = scope.defined.body.parts(parts);
                return parts.iter().for_each(|part| self.push_operand(scope, part));
            }
            _ => Operand::Other,
        };
        self.code.operands.push(lowered);
    }

    /// The operands that one written operand flattens to.
    pub(super) fn flattened(
        &mut self,
        scope: &mut Scope<'k>,
        operand: &Written<'_>,
    ) -> Vec<Operand> {
        let first = self.code.operands.len();
        self.push_operand(scope, operand);
        self.code.operands.split_off(first)
    }
}
