//! Operands as rows. What is no row by itself, such as `%tid.x` or `!%p`, is worked out into one first.

use ptxlens_ir::scalar::{IntegerOp, IntegerType, MAX_SOURCES, Product, Scalar};
use ptxlens_ir::{Base, Grouping, Operand, RegisterId, Special, Symbol, VariableKey};
use ptxlens_parser::{SpecialRegister, StateSpace, SymbolId, Type};

use super::kernels::row_kernel;
use super::lower::{Decoded, Lowering};
use super::op::{Address, Extension, Op, Piece, Pieces, ScalarOp, Slot, Space, Wide};
use crate::memory::address::{self, PARAMETER_SLOT};
use crate::module::constant_bits;

pub(super) const MALFORMED: &str = "its operands do not fit it";
/// The most bytes that one lane moves.
const MOST_BYTES: usize = 32;

impl Lowering<'_> {
    pub(super) fn wide_constant(&mut self, bits: u64) -> Wide {
        Wide { low: self.constant(bits as u32), high: self.constant((bits >> 32) as u32) }
    }

    pub(super) fn scratch(&mut self) -> Wide {
        let first = self.rows.borrow(2);
        Wide { low: Slot::in_frame(first), high: Slot::in_frame(first.saturating_add(1)) }
    }

    fn register(&mut self, register: RegisterId, missing: Slot) -> Wide {
        let mut rows = self.rows.of(register).map(Slot::in_frame);
        Wide { low: rows.next().unwrap_or(missing), high: rows.next().unwrap_or(missing) }
    }

    pub(super) fn source(&mut self, operand: &Operand, ty: Type) -> Decoded<Wide> {
        let value = match *operand {
            Operand::Register(register) => self.register(register, Slot::ZERO),
            Operand::Constant(constant) => self.wide_constant(constant_bits(constant, ty)),
            Operand::Not(register) => {
                let from = self.register(register, Slot::ZERO);
                self.computed(Scalar::Integer(IntegerOp::Not, IntegerType::PRED), &[from])
            }
            Operand::Special(special) => self.special(special)?,
            Operand::Symbol(id) => self.symbol(id)?.0,
            Operand::Offset(base, offset) => {
                let sources = [self.base(base)?.0, self.wide_constant(offset as u64)];
                self.computed(Scalar::Integer(IntegerOp::Add, IntegerType::U64), &sources)
            }
            Operand::Element { .. } => {
                let Address { base, offset, .. } = self.address(operand, None)?;
                let sources = [base, self.wide_constant(offset as u64)];
                self.computed(Scalar::Integer(IntegerOp::Add, IntegerType::U64), &sources)
            }
            _ => return Err(MALFORMED.into()),
        };
        Ok(if ty.bits() <= 32 { Wide { high: Slot::ZERO, ..value } } else { value })
    }

    pub(super) fn word(&mut self, operand: &Operand) -> Decoded<Slot> {
        Ok(self.source(operand, Type::B32)?.low)
    }

    pub(super) fn destination(&mut self, operand: Option<&Operand>) -> Decoded<Wide> {
        match operand {
            Some(&Operand::Register(register)) => Ok(self.register(register, Slot::SINK)),
            Some(Operand::Sink) => Ok(Wide::SINK),
            _ => Err(MALFORMED.into()),
        }
    }

    /// `d` or `d|p`
    pub(super) fn destinations(&mut self, operand: Option<&Operand>) -> Decoded<(Wide, Slot)> {
        let Some(&Operand::Group(Grouping::Pair, pair)) = operand else {
            return Ok((self.destination(operand)?, Slot::SINK));
        };
        let pair = self.function.operands(pair);
        Ok((self.destination(pair.first())?, self.destination(pair.get(1))?.low))
    }

    pub(super) fn scalar_op(scalar: Scalar, from: &[Wide], to: Wide, flag: Slot) -> Op {
        let mut sources = [Wide::ZERO; MAX_SOURCES];
        sources[..from.len()].copy_from_slice(from);
        Op::Scalar(Box::new(ScalarOp {
            scalar,
            kernel: row_kernel(scalar),
            sources,
            source_count: from.len(),
            to,
            flag,
        }))
    }

    pub(super) fn computed(&mut self, scalar: Scalar, sources: &[Wide]) -> Wide {
        let to = self.scratch();
        self.prepare(Self::scalar_op(scalar, sources, to, Slot::SINK));
        if scalar.signature().result.bits() <= 32 { Wide { high: Slot::ZERO, ..to } } else { to }
    }

    pub(super) fn special_op(
        &mut self,
        Special { register, axis, symbol }: Special,
        to: Wide,
    ) -> Decoded<Op> {
        use SpecialRegister::*;
        let name = self.function.name(symbol);
        let number = name
            .strip_prefix("%envreg")
            .filter(|_| register == Envreg)
            .and_then(|it| it.parse().ok());
        self.program.uses_reserved_shared |=
            matches!(register, ReservedSmemOffsetBegin | ReservedSmemOffset0 | ReservedSmemOffset1);
        match register {
            Pm | CurrentGraphExec | Perctamemoryoffset | Perctamemorysize | LocalityDomainId => {
                Err(super::lower::Refusal(format!("`{name}` is not supported")))
            }
            _ => Ok(Op::Special { to, register, index: number.or(axis).unwrap_or(0) }),
        }
    }

    fn special(&mut self, special: Special) -> Decoded<Wide> {
        let to = self.scratch();
        let op = self.special_op(special, to)?;
        self.prepare(op);
        Ok(to)
    }

    fn base(&mut self, base: Base) -> Decoded<(Wide, Option<Space>)> {
        match base {
            Base::Register(register) => Ok((self.register(register, Slot::ZERO), None)),
            Base::Symbol(id) => self.symbol(id),
        }
    }

    /// The address that a name stands for, and its space.
    pub(super) fn symbol(&mut self, id: SymbolId) -> Decoded<(Wide, Option<Space>)> {
        let found = match self.function.symbol(id) {
            Symbol::Variable(key) if let Some(local) = self.local(key) => {
                let to = self.scratch().low;
                self.prepare(Op::LocalAddress { to, local });
                return Ok((Wide { low: to, high: Slot::ZERO }, Some(Space::Local)));
            }
            Symbol::Variable(key) => self.variable_address(key),
            Symbol::Function(item) => self
                .scope
                .module
                .device_function(item)
                .map(|it| (address::of_function(it.item()), None)),
            _ => None,
        };
        let missing = || {
            format!(
                "`{}` is not defined in this module, or is of a kind that is not supported",
                self.function.name(id)
            )
        };
        let (address, space) = found.ok_or_else(|| super::lower::Refusal(missing()))?;
        Ok((self.wide_constant(address), space))
    }

    fn variable_address(&self, key: VariableKey) -> Option<(u64, Option<Space>)> {
        if let Some(bytes) = self.scope.arguments.get(&key) {
            return Some((
                (address::of_slot(PARAMETER_SLOT) + bytes.start).into(),
                Some(Space::Const),
            ));
        }
        match self.variable(key)?.space {
            StateSpace::Shared => {
                Some(((*self.scope.shared_addresses.get(&key)?).into(), Some(Space::Shared)))
            }
            space => Some((self.scope.variables.address(key)?, self.space(space))),
        }
    }

    /// A kernel's parameters lie in the constant space, and a function's on its stack.
    pub(super) fn space(&self, space: StateSpace) -> Option<Space> {
        match space {
            StateSpace::Global => Some(Space::Global),
            StateSpace::Const | StateSpace::ParamEntry => Some(Space::Const),
            StateSpace::Param if self.is_kernel() => Some(Space::Const),
            StateSpace::Local | StateSpace::Param | StateSpace::ParamFunc => Some(Space::Local),
            _ => (space.base() == StateSpace::Shared).then_some(Space::Shared),
        }
    }

    /// `named` is the space that the instruction names.
    pub(super) fn address(
        &mut self,
        operand: &Operand,
        named: Option<StateSpace>,
    ) -> Decoded<Address> {
        let ((base, own), offset) = match *operand {
            Operand::Address { base: Some(base), offset, .. } => (self.base(base)?, offset),
            Operand::Address { base: None, offset, .. } => ((Wide::ZERO, None), offset),
            Operand::Element { array: Base::Symbol(array), index, offset } => {
                let Symbol::Variable(key) = self.function.symbol(array) else {
                    return Err(MALFORMED.into());
                };
                let bytes =
                    self.variable(key).and_then(|it| it.element_bytes()).ok_or(MALFORMED)?;
                let (start, space) = self.symbol(array)?;
                let index = index.map_or(Ok((Wide::ZERO, None)), |index| self.base(index))?.0;
                let sources = [index, self.wide_constant(bytes.into()), start];
                let element = self.computed(
                    Scalar::Integer(IntegerOp::Mad(Product::Wide), IntegerType::S32),
                    &sources,
                );
                ((element, space), offset.wrapping_mul(bytes.into()))
            }
            _ => return Err(MALFORMED.into()),
        };
        Ok(Address { base, offset, space: own.or(named.and_then(|space| self.space(space))) })
    }

    /// Where the elements of an operand lie among the bytes of a lane, from `start` on.
    pub(super) fn pieces(
        &mut self,
        operand: &Operand,
        ty: Type,
        start: usize,
        is_written: bool,
    ) -> Decoded<Pieces> {
        let (mut pieces, size) = (Vec::new(), ty.bytes() as usize);
        for (element, offset) in self.function.elements(operand).iter().zip((start..).step_by(size))
        {
            let slots: Vec<_> = match *element {
                _ if offset + size > MOST_BYTES => return Err("it moves more than 32 bytes".into()),
                Operand::Register(register) => self.rows.of(register).map(Slot::in_frame).collect(),
                Operand::Sink => continue,
                _ if is_written => return Err(MALFORMED.into()),
                _ => self.source(element, ty).map(|it| vec![it.low, it.high])?,
            };
            let (extension, only) = if ty.is_signed() {
                (Extension::Sign, Extension::OnlySign)
            } else {
                (Extension::Zero, Extension::OnlyZero)
            };
            for (slot, at) in slots.into_iter().zip((0..).step_by(4)) {
                let (at, extension) =
                    if at < size { (at, extension) } else { (size.saturating_sub(4), only) };
                if is_written || extension != only {
                    pieces.push(Piece {
                        slot,
                        offset: (offset + at) as u8,
                        bytes: size.min(4) as u8,
                        extension,
                    });
                }
            }
        }
        Ok(pieces.into())
    }
}

/// Whole rows, one after the other.
pub(super) fn whole_words(slots: impl Iterator<Item = Slot>) -> Pieces {
    slots
        .zip((0..).step_by(4))
        .map(|(slot, offset)| Piece { slot, offset, bytes: 4, extension: Extension::Zero })
        .collect()
}
