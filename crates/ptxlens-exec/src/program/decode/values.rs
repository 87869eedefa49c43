//! Arithmetic, moves, and conversions of addresses.

use ptxlens_ir::Operand;
use ptxlens_ir::scalar::{Compare, Flag, IntegerType, Scalar};
use ptxlens_parser::{Comparison, Keyword, Opcode, Type};

use super::Form;
use crate::memory::address::{CONST_WINDOW, LOCAL_WINDOW, SHARED_WINDOW};
use crate::program::lower::{Decoded, Lowering};
use crate::program::op::{Op, Slot, Space, Wide};
use crate::program::operands::MALFORMED;

impl Lowering<'_> {
    pub(super) fn scalar(&mut self, scalar: Scalar, form: &Form<'_>) -> Decoded {
        let scalar = scalar.with_source_count(form.from.len()).ok_or(MALFORMED)?;
        let signature = scalar.signature();
        let sources = form
            .from
            .iter()
            .zip(signature.sources())
            .map(|(operand, &ty)| self.source(operand, ty));
        let mut sources = sources.collect::<Decoded<Vec<_>>>()?;
        sources.extend(signature.reads_carry.then_some(Wide { low: self.carry, high: Slot::ZERO }));
        let (to, predicate) = self.destinations(form.to)?;
        let flag = if signature.flag == Some(Flag::Carry) { self.carry } else { predicate };
        self.emit(Self::scalar_op(scalar, &sources, to, flag));

        // `cvt` extends its result to a register that is wider than its type.
        let register_bits = match form.to {
            Some(&Operand::Register(register)) => self.function.registers()[register].ty.bits(),
            _ => 0,
        };
        if register_bits > signature.result.bits()
            && (signature.result.is_signed() || register_bits > 32)
        {
            let from = IntegerType {
                bits: signature.result.bits() as u8,
                is_signed: signature.result.is_signed(),
            };
            let extension = Scalar::Resize { to: IntegerType::S64, from, saturate: false };
            self.emit(Self::scalar_op(
                extension,
                &[Wide { high: Slot::ZERO, ..to }],
                to,
                Slot::SINK,
            ));
        }
        Ok(())
    }

    pub(super) fn copy(&mut self, form: &mut Form<'_>) -> Decoded<Op> {
        let (length, ty) = (form.vector(), form.modifiers.any_type()?);
        let (&[from], to) = (form.sources()?, form.to.ok_or(MALFORMED)?);
        let [from_count, to_count] =
            [&from, to].map(|operand| self.function.elements(operand).len() as u32);
        if matches!((from, to), (Operand::Group(..), _) | (_, Operand::Group(..))) || ty.bits() > 64
        {
            let part = |count: u32| {
                let sizes = [Type::B8, Type::B16, Type::B32, Type::B64, Type::B128];
                let part = sizes.into_iter().find(|it| it.bits() * count == ty.bits() * length);
                if count == length { Some(ty) } else { part }.ok_or(MALFORMED)
            };
            return Ok(Op::Repack {
                from: self.pieces(&from, part(from_count)?, 0, false)?,
                to: self.pieces(to, part(to_count)?, 0, true)?,
            });
        }
        let to = self.destination(form.to)?;
        match from {
            Operand::Special(special) => self.special_op(special, to),
            _ => Ok(moved(to, self.source(&from, ty)?)),
        }
    }

    fn window(&mut self, form: &mut Form<'_>) -> Decoded<Option<Slot>> {
        let window = match form
            .space()
            .and_then(|space| self.space(space))
            .ok_or("a state space is missing")?
        {
            Space::Global => return Ok(None),
            Space::Shared => SHARED_WINDOW,
            Space::Local => LOCAL_WINDOW,
            Space::Const => CONST_WINDOW,
        };
        Ok(Some(self.constant(window)))
    }

    pub(super) fn convert_address(&mut self, form: &mut Form<'_>) -> Decoded<Op> {
        let (is_to_space, window, ty) =
            (form.has(Keyword::To), self.window(form)?, form.modifiers.any_type()?);
        let from = self.source(&form.sources::<1>()?[0], ty)?;
        let high = window.map_or(from.high, |window| if is_to_space { Slot::ZERO } else { window });
        Ok(moved(self.destination(form.to)?, Wide { high, ..from }))
    }

    pub(super) fn test_space(&mut self, form: &mut Form<'_>) -> Decoded<Op> {
        let (test, window) = match self.window(form)? {
            Some(window) => (Comparison::Eq, window),
            None => (Comparison::Lt, self.constant(SHARED_WINDOW)),
        };
        let address = self.source(&form.sources::<1>()?[0], Type::U64)?;
        let sources = [address.high, window].map(|low| Wide { low, high: Slot::ZERO });
        Ok(Self::scalar_op(
            Scalar::Compare(Compare::new(test, Type::U32)),
            &sources,
            self.destination(form.to)?,
            Slot::SINK,
        ))
    }

    pub(super) fn rank(&mut self, form: &mut Form<'_>) -> Decoded<Op> {
        let (_, ty, to) = (form.space(), form.modifiers.any_type()?, self.destination(form.to)?);
        let address = self.source(form.from.first().ok_or(MALFORMED)?, ty)?;
        let rank = match form.opcode {
            Opcode::Mapa => Some(self.word(&form.sources::<2>()?[1])?),
            _ => None,
        };
        self.emit(Op::Move { to: to.high, from: address.high });
        Ok(Op::Rank { to: to.low, address: address.low, rank })
    }
}

fn moved(to: Wide, from: Wide) -> Op {
    if to.high == Slot::SINK {
        Op::Move { to: to.low, from: from.low }
    } else {
        Op::MoveWide { to, from }
    }
}
