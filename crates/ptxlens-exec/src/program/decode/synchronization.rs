//! Exchanges within a warp, barriers, fences and mbarriers.

use ptxlens_ir::Operand;
use ptxlens_ir::operation::ShuffleMode;
use ptxlens_ir::scalar::{BoolOp, Extremum, Float, FloatOp, Scalar};
use ptxlens_parser::{Keyword, MemoryOrder, Modifier, Opcode, StateSpace, Type};
use ptxlens_report::Operation;

use super::Form;
use super::memory::UPDATES;
use crate::program::lower::{Decoded, Lowering};
use crate::program::op::{
    Address, Barrier, Collective, CollectiveKind, Mbarrier, MbarrierAction, MbarrierAt, Op, Slot,
    Space, Update, Wide,
};
use crate::program::operands::MALFORMED;

impl Lowering<'_> {
    pub(super) fn collective(&mut self, form: &mut Form<'_>) -> Decoded<Op> {
        use CollectiveKind as Kind;
        use Keyword::{All, Any, Ballot, Bfly, Down, Idx, Sync, Uni, Up};
        let mut sources = form.from;
        let members = match sources.split_last().filter(|_| form.has(Sync)) {
            Some((members, rest)) => {
                sources = rest;
                Some(self.word(members)?)
            }
            None => None,
        };
        let ty =
            if form.opcode == Opcode::Elect { Type::B32 } else { form.modifiers.any_type()? };
        let (to, flag) = self.destinations(form.to)?;
        let modes = [
            (Up, ShuffleMode::Up),
            (Down, ShuffleMode::Down),
            (Bfly, ShuffleMode::Butterfly),
            (Idx, ShuffleMode::Index),
        ];
        let kind = match (form.opcode, sources.len()) {
            (Opcode::Activemask, 0) => return Ok(Op::ActiveMask(to.low)),
            (Opcode::Elect, 0) => Some(Kind::Elect),
            (Opcode::Shfl, 3) => form.modifiers.choose(&modes).map(Kind::Shuffle),
            (Opcode::Vote, 1) => form.modifiers.choose(&[
                (All, Kind::All),
                (Any, Kind::Any),
                (Uni, Kind::Uniform),
                (Ballot, Kind::Ballot),
            ]),
            (Opcode::Match, 1) => {
                form.modifiers.choose(&[(All, Kind::MatchAll), (Any, Kind::MatchAny)])
            }
            (Opcode::Redux, 1) => reduction(form, ty).map(Kind::Reduce),
            _ => None,
        };
        let value = sources.first().map_or(Ok(Wide::ZERO), |value| self.source(value, ty))?;
        let mut control = |index| sources.get(index).map_or(Ok(Slot::ZERO), |it| self.word(it));
        let controls = [control(1)?, control(2)?];
        Ok(Op::Collective(Box::new(Collective {
            kind: kind.ok_or(MALFORMED)?,
            members,
            to: to.low,
            flag,
            value,
            controls,
        })))
    }

    pub(super) fn warp_barrier(members: Option<Slot>) -> Op {
        let (to, flag) = (Slot::SINK, Slot::SINK);
        Op::Collective(Box::new(Collective {
            kind: CollectiveKind::Barrier,
            members,
            to,
            flag,
            value: Wide::ZERO,
            controls: [Slot::ZERO; 2],
        }))
    }

    pub(super) fn barrier(&mut self, form: &mut Form<'_>) -> Decoded<Op> {
        use Keyword::*;
        let is_aligned = form.has(Aligned) || form.opcode == Opcode::Bar;
        let scope = form
            .modifiers
            .take_map(|it| if let Modifier::Scope(scope) = it { Some(scope) } else { None });
        let action = form.one_of(&[Sync, Arrive, Wait, Red]).ok_or(MALFORMED)?;
        if form.has(Warp) {
            return Ok(Self::warp_barrier(Some(self.word(&form.sources::<1>()?[0])?)));
        }
        if scope == Some(ptxlens_parser::Scope::Cluster) {
            let releases = form.order() != Some(MemoryOrder::Relaxed);
            return Ok(if action == Wait {
                Op::ClusterWait
            } else {
                Op::ClusterArrive { releases }
            });
        }
        let (mut sources, mut reduction) = (form.from, None);
        if let Some((predicate, rest)) = sources.split_last().filter(|_| action == Red) {
            let operation = form
                .modifiers
                .choose(&[(And, Some(BoolOp::And)), (Or, Some(BoolOp::Or)), (Popc, None)])
                .ok_or(MALFORMED)?;
            form.modifiers.any_type()?;
            (sources, reduction) = (
                rest,
                Some((
                    self.destination(form.to)?.low,
                    self.source(predicate, Type::Pred)?.low,
                    operation,
                )),
            );
        }
        let (id, count) = match sources {
            [id] if action != Wait => (self.word(id)?, None),
            [id, count] => (self.word(id)?, Some(self.word(count)?)),
            _ => return Err(MALFORMED.into()),
        };
        Ok(Op::Barrier(Box::new(Barrier {
            id,
            count,
            waits: action != Arrive,
            is_aligned,
            reduction,
        })))
    }

    pub(super) fn mbarrier(&mut self, form: &mut Form<'_>) -> Decoded<Op> {
        use Keyword::{
            Arrive, ArriveDrop, CompleteTx, ExpectTx, Init, Inval, NoComplete, Parity, TestWait,
            TryWait,
        };
        let (space, order, _) = (form.space(), form.order(), form.scope());
        form.modifiers.type_among(&[Type::B64])?;
        // A token has the phase in its low half, and the arrivals that were missing in its high one.
        if form.has(Keyword::PendingCount) {
            let token = self.source(&form.sources::<1>()?[0], Type::B64)?;
            return Ok(Op::Move { to: self.destination(form.to)?.low, from: token.high });
        }
        let action = match form
            .one_of(&[Init, Inval, Arrive, ArriveDrop, TestWait, TryWait, ExpectTx, CompleteTx])
        {
            Some(Init) => MbarrierAction::Init,
            Some(Inval) => MbarrierAction::Invalidate,
            Some(ExpectTx) => MbarrierAction::ExpectBytes,
            Some(CompleteTx) => MbarrierAction::CompleteBytes,
            Some(TestWait | TryWait) => {
                form.allow(&[Parity]);
                MbarrierAction::Test
            }
            Some(keyword) => {
                form.allow(&[NoComplete]);
                MbarrierAction::Arrive {
                    expects_bytes: form.has(ExpectTx),
                    drops: keyword == ArriveDrop,
                    releases: order != Some(MemoryOrder::Relaxed),
                }
            }
            None => return Err("this operation on an mbarrier is not supported".into()),
        };
        let operand = match form.from.get(1) {
            Some(operand) => self.word(operand)?,
            None => self.constant(1),
        };
        let to = form.to.map_or(Ok(Wide::SINK), |_| self.destination(form.to))?;
        Ok(Op::Mbarrier(Box::new(Mbarrier {
            at: self.mbarrier_at(form.from.first().ok_or(MALFORMED)?, space)?,
            action,
            to,
            operand,
        })))
    }

    pub(super) fn mbarrier_at(
        &mut self,
        operand: &Operand,
        space: Option<StateSpace>,
    ) -> Decoded<MbarrierAt> {
        let address = Address { space: Some(Space::Shared), ..self.address(operand, space)? };
        Ok(MbarrierAt { site: self.site(Operation::Atomic, 8, false), address })
    }
}

fn reduction(form: &mut Form<'_>, ty: Type) -> Option<Scalar> {
    let keyword = form.one_of(&UPDATES)?;
    if ty == Type::F32 {
        let extremum =
            Extremum { propagates_nan: form.has(Keyword::PropagateNan), ..Extremum::default() };
        let op = [(Keyword::Min, FloatOp::Min(extremum)), (Keyword::Max, FloatOp::Max(extremum))]
            .into_iter()
            .find(|it| it.0 == keyword)?
            .1;
        return Some(Scalar::Float(Float::new(op, ty)));
    }
    match Update::new(keyword, ty)? {
        Update::Scalar(scalar, 4) => Some(scalar),
        _ => None,
    }
}

/// `None` for a fence between proxies. All accesses here go through one.
pub(super) fn fence(form: &mut Form<'_>) -> Option<Op> {
    use Keyword::*;
    let (is_of_proxies, _, _, scope) = (form.has(Proxy), form.order(), form.space(), form.scope());
    form.allow(&[
        MbarrierInit,
        Alias,
        Async,
        AsyncGeneric,
        TensormapGeneric,
        SyncRestrictSharedCta,
        SyncRestrictSharedCluster,
    ]);
    (!is_of_proxies).then_some(Op::Fence(scope))
}
