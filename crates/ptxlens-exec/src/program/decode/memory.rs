//! Loads, stores and atomics.

use ptxlens_ir::cfg::InstId;
use ptxlens_ir::scalar::{Extremum, Float, FloatOp, IntegerOp, IntegerType, Scalar};
use ptxlens_ir::{Base, Operand, Symbol};
use ptxlens_parser::{Constant, Keyword, Opcode, Type};
use ptxlens_report::Operation;

use super::Form;
use crate::memory::tensor_field;
use crate::program::lower::{Decoded, Lowering};
use crate::program::op::{Atomic, Op, Ordering, Pieces, Slot, Transfer, Update};
use crate::program::operands::{MALFORMED, whole_words};

pub(super) const UPDATES: [Keyword; 10] = {
    use Keyword::*;
    [Add, Min, Max, Inc, Dec, And, Or, Xor, Cas, Exch]
};

/// The instructions after a load that are searched for an atomic on its address.
const MOST_AHEAD: u32 = 64;

impl Lowering<'_> {
    /// The type of an element, and the bytes of all.
    fn moved_bytes(&self, form: &mut Form<'_>, value: &Operand) -> Decoded<(Type, u32)> {
        let (length, ty) = (form.vector(), form.modifiers.any_type()?);
        let is_whole =
            self.function.elements(value).len() == length as usize && ty.bytes().is_power_of_two();
        Ok(is_whole
            .then_some((ty, length * ty.bytes()))
            .filter(|&(_, bytes)| bytes <= 32)
            .ok_or(MALFORMED)?)
    }

    pub(super) fn load(&mut self, form: &mut Form<'_>) -> Decoded<Op> {
        form.drop_cache_hints();
        let (space, mut ordering, to) = (form.space(), form.ordering(), form.to.ok_or(MALFORMED)?);
        let ((ty, bytes), [address]) = (self.moved_bytes(form, to)?, form.sources()?);
        ordering.is_strong |= form.has(Keyword::Cv) || self.is_peek(address);
        let pieces = self.pieces(to, ty, 0, true)?;
        if let Some(offset) = self.in_arguments(address, bytes) {
            return Ok(Op::Argument { to: pieces, offset, bytes });
        }
        if let Some(from) = self.in_rows(address, bytes) {
            return Ok(Op::Repack { from, to: pieces });
        }
        let address = self.address(address, space)?;
        Ok(Op::Load(Box::new(Transfer {
            site: self.site(Operation::Load, bytes, true),
            address,
            bytes,
            pieces,
            ordering,
        })))
    }

    pub(super) fn store(&mut self, form: &mut Form<'_>) -> Decoded<Op> {
        if form.has(Keyword::Async) {
            return self.update(form, Keyword::Exch);
        }
        form.drop_cache_hints();
        let (space, ordering, [address, value]) = (form.space(), form.ordering(), form.sources()?);
        let (ty, bytes) = self.moved_bytes(form, value)?;
        let pieces = self.pieces(value, ty, 0, false)?;
        if let Some(to) = self.in_rows(address, bytes) {
            return Ok(Op::Repack { from: pieces, to });
        }
        let address = self.address(address, space)?;
        Ok(Op::Store(Box::new(Transfer {
            site: self.site(Operation::Store, bytes, true),
            address,
            bytes,
            pieces,
            ordering,
        })))
    }

    /// Whether a plain load only looks at a word that an atomic then updates, as before a compare-and-swap loop or
    /// a maximum. A stale value does no harm there, so it counts as relaxed.
    fn is_peek(&self, address: &Operand) -> bool {
        let all = self.function.instructions();
        let ahead =
            (self.at.0 + 1..all.end().0).take(MOST_AHEAD as usize).map(|id| &all[InstId(id)]);
        let opcode = |inst| self.function.mnemonic(inst).opcode();
        let mut before_barrier =
            ahead.take_while(|inst| !matches!(opcode(inst), Some(Opcode::Bar | Opcode::Barrier)));
        before_barrier.any(|inst| {
            matches!(opcode(inst), Some(Opcode::Atom | Opcode::Red))
                && !self.function.mnemonic(inst).has(Keyword::Add)
                && self.function.sources(inst).first() == Some(address)
        })
    }

    fn named_place(&self, address: &Operand) -> Option<(ptxlens_ir::VariableKey, u32)> {
        let Operand::Address { base: Some(Base::Symbol(id)), offset, .. } = *address else {
            return None;
        };
        let Symbol::Variable(key) = self.function.symbol(id) else { return None };
        Some((key, u16::try_from(offset).ok()?.into()))
    }

    fn in_arguments(&self, address: &Operand, bytes: u32) -> Option<u32> {
        let (key, offset) = self.named_place(address)?;
        let range = self.scope.arguments.get(&key)?;
        Some(range.start + offset).filter(|start| start + bytes <= range.end)
    }

    /// Whole words of a variable on the stack are rows like any other.
    fn in_rows(&self, address: &Operand, bytes: u32) -> Option<Pieces> {
        let (key, offset) = self.named_place(address)?;
        let place = self.stack.get(&key).filter(|it| {
            bytes >= 4 && offset.is_multiple_of(bytes) && offset + bytes <= it.bytes
        })?;
        Some(whole_words(
            (place.first_row.saturating_add(offset / 4)..)
                .take(bytes as usize / 4)
                .map(Slot::in_frame),
        ))
    }

    pub(super) fn atomic(&mut self, form: &mut Form<'_>) -> Decoded<Op> {
        form.allow(&[Keyword::Async]);
        let keyword = form.one_of(&UPDATES).ok_or("an operation is missing")?;
        self.update(form, keyword)
    }

    fn update(&mut self, form: &mut Form<'_>, keyword: Keyword) -> Decoded<Op> {
        form.drop_cache_hints();
        form.allow(&[Keyword::Noftz]);
        let (space, ordering) = (form.space(), Ordering { is_strong: true, ..form.ordering() });
        let (address, value, extra) = match form.from {
            [address, value] => (address, value, None),
            [address, value, extra] => (address, value, Some(extra)),
            _ => return Err(MALFORMED.into()),
        };
        let (ty, bytes) = self.moved_bytes(form, value)?;
        let update = Update::new(keyword, ty)
            .filter(|_| bytes <= 16)
            .ok_or("the operation does not go with the type")?;
        let mut pieces = self.pieces(value, ty, 0, false)?.into_vec();
        let mut signals = None;
        match (keyword, form.has(Keyword::MbarrierCompleteTxBytes), extra) {
            (Keyword::Cas, false, Some(new)) => pieces.extend(self.pieces(new, ty, 16, false)?),
            (_, true, Some(mbarrier)) => signals = Some(self.mbarrier_at(mbarrier, space)?),
            (_, false, None) if keyword != Keyword::Cas => {}
            _ => return Err(MALFORMED.into()),
        }
        let is_read = |to: &&Operand| {
            self.function
                .elements(to)
                .iter()
                .any(|it| matches!(*it, Operand::Register(it) if self.rows.is_read(it)))
        };
        let results = form
            .to
            .filter(is_read)
            .map_or(Ok(Pieces::default()), |to| self.pieces(to, ty, 0, true))?;
        let address = self.address(address, space)?;
        let site = self.site(Operation::Atomic, bytes, true);
        self.program.sites[site as usize].is_of_block = ordering.is_of_block;
        let operands = Transfer { site, address, bytes, pieces: pieces.into(), ordering };
        Ok(Op::Atomic(Box::new(Atomic { operands, update, results, signals })))
    }

    /// `tensormap.replace` is a store to one field, and `tensormap.cp_fenceproxy` a copy of all.
    pub(super) fn tensor_map_edit(&mut self, form: &mut Form<'_>) -> Decoded<Option<Op>> {
        use Keyword::*;
        if form.has(CpFenceproxy) {
            return self.tensor_map_copy(form);
        }
        let fields = [
            (GlobalAddress, tensor_field::ADDRESS),
            (GlobalStride, tensor_field::STRIDES),
            (GlobalDim, tensor_field::LENGTHS),
            (BoxDim, tensor_field::TILE),
            (ElementStride, tensor_field::STEPS),
            (Rank, tensor_field::RANK),
            (Elemtype, tensor_field::ELEMENT),
            (SwizzleMode, tensor_field::SWIZZLE),
            (FillMode, tensor_field::FILL),
            (InterleaveLayout, tensor_field::INTERLEAVE),
            (SwizzleAtomicity, tensor_field::ATOMICITY),
        ];
        form.allow(&[Replace, Tile]);
        let (field, space) =
            (form.modifiers.choose(&fields).ok_or("a field is missing")?, form.space());
        let (_, ty) = (
            form.modifiers.type_among(&[Type::B1024])?,
            form.modifiers.type_among(&[Type::B32, Type::B64])?,
        );
        let (map, index, value) = match *form.from {
            [map, value] => (map, 0, value),
            [map, Operand::Constant(Constant::Integer(index @ 0..5)), value] => (map, index, value),
            _ => return Err(MALFORMED.into()),
        };
        // The instruction numbers the floating-point types in another order than the driver does.
        let value = match value {
            Operand::Constant(Constant::Integer(code @ 8..=10))
                if field == tensor_field::ELEMENT =>
            {
                Operand::Constant(Constant::Integer([10, 8, 9][code as usize - 8]))
            }
            other => other,
        };
        let (mut address, bytes) = (self.address(&map, space)?, ty.bytes());
        address.offset = address.offset.wrapping_add(field as i64 * 4 + index * i64::from(bytes));
        let pieces = self.pieces(&value, ty, 0, false)?;
        Ok(Some(Op::Store(Box::new(Transfer {
            site: self.site(Operation::Store, bytes, false),
            address,
            bytes,
            pieces,
            ordering: Ordering::default(),
        }))))
    }

    fn tensor_map_copy(&mut self, form: &mut Form<'_>) -> Decoded<Option<Op>> {
        form.allow(&[Keyword::TensormapGeneric, Keyword::Sync, Keyword::Aligned]);
        let (spaces, _, [to, from, _]) =
            ([form.space(), form.space()], form.ordering(), form.sources()?);
        let (to, from, words) =
            (self.address(to, spaces[0])?, self.address(from, spaces[1])?, self.rows.borrow(4));
        self.emit(Self::warp_barrier(None));
        for offset in (0..crate::TensorMap::BYTES as i64).step_by(16) {
            for (mut address, operation) in [(from, Operation::Load), (to, Operation::Store)] {
                address.offset = address.offset.wrapping_add(offset);
                let pieces = whole_words((words..).take(4).map(Slot::in_frame));
                let transfer = Box::new(Transfer {
                    site: self.site(operation, 16, false),
                    address,
                    bytes: 16,
                    pieces,
                    ordering: Ordering { is_strong: true, ..Ordering::default() },
                });
                self.emit(if operation == Operation::Load {
                    Op::Load(transfer)
                } else {
                    Op::Store(transfer)
                });
            }
        }
        Ok(Some(Self::warp_barrier(None)))
    }
}

impl Update {
    pub(crate) fn new(keyword: Keyword, ty: Type) -> Option<Self> {
        let float = |op| Some(Scalar::Float(Float::new(op, ty))).filter(|_| ty.bits() >= 16);
        let integer = |op| Some(Scalar::Integer(op, IntegerType::of(ty)?));
        let scalar = match keyword {
            Keyword::Exch => return Some(Self::Exchange),
            Keyword::Cas => return Some(Self::CompareAndSwap),
            Keyword::Inc if ty == Type::U32 => return Some(Self::Increment),
            Keyword::Dec if ty == Type::U32 => return Some(Self::Decrement),
            Keyword::Add if ty.is_float() => float(FloatOp::Add),
            Keyword::Min if ty.is_float() => float(FloatOp::Min(Extremum::default())),
            Keyword::Max if ty.is_float() => float(FloatOp::Max(Extremum::default())),
            Keyword::Add => integer(IntegerOp::Add),
            Keyword::Min => integer(IntegerOp::Min),
            Keyword::Max => integer(IntegerOp::Max),
            Keyword::And => integer(IntegerOp::And),
            Keyword::Or => integer(IntegerOp::Or),
            Keyword::Xor => integer(IntegerOp::Xor),
            _ => None,
        };
        Some(Self::Scalar(scalar?, ty.bytes()))
    }
}
