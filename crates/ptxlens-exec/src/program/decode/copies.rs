//! `cp.async` and the bulk copies.

use ptxlens_ir::scalar::Scalar;
use ptxlens_ir::{Grouping, Operand};
use ptxlens_parser::{Constant, Keyword, StateSpace, Type};
use ptxlens_report::Operation;

use super::Form;
use super::memory::UPDATES;
use crate::program::lower::{Decoded, Lowering};
use crate::program::op::{
    Address, BulkCopy, Copy, Engine, Extent, Mbarrier, MbarrierAction, Op, Reduction, Slot, Space,
    Wide,
};
use crate::program::operands::MALFORMED;

impl Lowering<'_> {
    pub(super) fn asynchronous_copy(&mut self, form: &mut Form<'_>) -> Decoded<Option<Op>> {
        use Keyword::*;
        form.allow(&[Async]);
        let engine = if form.has(Bulk) { Engine::BulkCopies } else { Engine::Copies };
        if form.has(WaitAll) {
            self.emit(Op::Commit(engine));
            return Ok(Some(Op::Await(engine, 0)));
        }
        Ok(Some(match group_op(form, engine)? {
            Some(op) => op,
            None if engine == Engine::BulkCopies => self.bulk_copy(form)?,
            None if form.has(Mbarrier) && form.has(Arrive) => self.arrive_after_copies(form)?,
            None => self.small_copy(form)?,
        }))
    }

    fn arrive_after_copies(&mut self, form: &mut Form<'_>) -> Decoded<Op> {
        let (action, space) = (
            MbarrierAction::ArriveAfterCopies { increments: !form.has(Keyword::Noinc) },
            form.space(),
        );
        form.modifiers.type_among(&[Type::B64])?;
        let at = self.mbarrier_at(&form.sources::<1>()?[0], space)?;
        Ok(Op::Mbarrier(Box::new(Mbarrier { at, action, to: Wide::SINK, operand: Slot::ZERO })))
    }

    fn small_copy(&mut self, form: &mut Form<'_>) -> Decoded<Op> {
        form.drop_cache_hints();
        let spaces = [form.space(), form.space()];
        let [to, from, Operand::Constant(Constant::Integer(bytes @ (4 | 8 | 16))), size @ ..] =
            form.from
        else {
            return Err(MALFORMED.into());
        };
        let (bytes, whole) = (*bytes as u32, self.wide_constant(*bytes as u64));
        let size = match size {
            [] => whole.low,
            [ignores @ (Operand::Register(it) | Operand::Not(it))]
                if self.function.registers()[*it].ty == Type::Pred =>
            {
                let sources = [Wide::ZERO, whole, self.source(ignores, Type::Pred)?];
                self.computed(Scalar::Select(Type::B32), &sources).low
            }
            [size] => self.word(size)?,
            _ => return Err(MALFORMED.into()),
        };
        let (to, from) = (self.address(to, spaces[0])?, self.address(from, spaces[1])?);
        if (to.space, from.space) != (Some(Space::Shared), Some(Space::Global)) {
            return Err("it must copy from global to shared memory".into());
        }
        let site = self.site(Operation::Load, bytes, true);
        self.site(Operation::Store, bytes, true);
        Ok(Op::Copy(Box::new(Copy { site, to, from, bytes, size })))
    }

    fn bulk_copy(&mut self, form: &mut Form<'_>) -> Decoded<Op> {
        use Keyword::*;
        form.drop_cache_hints();
        form.allow(&[Tile, BulkGroup, Noftz, CtaGroup1]);
        let (spaces, is_tensor) = ([form.space(), form.space()], form.has(Tensor));
        let reduction = form
            .has(Reduce)
            .then(|| Some(Reduction(form.one_of(&UPDATES)?, form.modifiers.any_type().ok())))
            .flatten();
        let mut operands = form.from.iter();
        let mut next = || operands.next().ok_or(MALFORMED);
        let ((to, stored_at), (from, loaded_at)) =
            (self.side(next()?, spaces[0])?, self.side(next()?, spaces[1])?);
        let extent = match stored_at.xor(loaded_at) {
            Some(corner) if is_tensor => {
                let rank =
                    form.modifiers.choose(&[(Dim1, 1), (Dim2, 2), (Dim3, 3), (Dim4, 4), (Dim5, 5)]);
                let corner = self
                    .function
                    .elements(&corner)
                    .iter()
                    .map(|it| self.word(it))
                    .collect::<Decoded<smallvec::SmallVec<_>>>()?;
                Extent::Tile(
                    Some(corner).filter(|corner| Some(corner.len()) == rank).ok_or(MALFORMED)?,
                )
            }
            None if !is_tensor => Extent::Bytes(self.word(next()?)?),
            _ => return Err(MALFORMED.into()),
        };
        let mbarrier = if form.has(MbarrierCompleteTxBytes) {
            Some(self.mbarrier_at(next()?, None)?)
        } else {
            None
        };
        let multicast = if form.has(MulticastCluster) { Some(self.word(next()?)?) } else { None };
        let is_global = spaces.map(|space| space == Some(StateSpace::Global));
        let site = self.site(Operation::Load, 16, is_global[1]);
        self.site(
            if reduction.is_some() { Operation::Atomic } else { Operation::Store },
            16,
            is_global[0],
        );
        self.site(Operation::Load, 16, false);
        Ok(Op::BulkCopy(Box::new(BulkCopy {
            site,
            to,
            from,
            extent,
            reduction,
            mbarrier,
            multicast,
        })))
    }

    /// An address, or the generic address of a tensor map with coordinates.
    fn side(
        &mut self,
        operand: &Operand,
        space: Option<StateSpace>,
    ) -> Decoded<(Address, Option<Operand>)> {
        let Operand::Group(Grouping::Coordinates, parts) = *operand else {
            return Ok((self.address(operand, space)?, None));
        };
        let &[map, corner] = self.function.operands(parts) else { return Err(MALFORMED.into()) };
        let (base, space) = match map {
            Operand::Symbol(id) => self.symbol(id)?,
            _ => (self.source(&map, Type::U64)?, None),
        };
        Ok((Address { base, offset: 0, space }, Some(corner)))
    }
}

/// `commit_group` or `wait_group`, if it is one.
pub(super) fn group_op(form: &mut Form<'_>, engine: Engine) -> Decoded<Option<Op>> {
    if !form.has(Keyword::WaitGroup) {
        return Ok(form.has(Keyword::CommitGroup).then_some(Op::Commit(engine)));
    }
    form.allow(&[Keyword::Read]);
    match form.to.into_iter().chain(form.from).next() {
        Some(&Operand::Constant(Constant::Integer(pending @ 0..0x1_0000))) => {
            Ok(Some(Op::Await(engine, pending as u32)))
        }
        _ => Err(MALFORMED.into()),
    }
}
