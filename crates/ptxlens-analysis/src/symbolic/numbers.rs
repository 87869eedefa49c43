//! Instructions whose sources must all be numbers.

use ptxlens_parser::{Keyword, Opcode, StateSpace, Type};
use smallvec::SmallVec;

use super::GENERIC_SHARED;
use super::columns::{Column, WARP, Width};
use super::conditions::Condition;
use super::doubt::{Cause, Doubts};
use super::machine::Machine;
use super::state::Known;
use super::sums::Sum;
use crate::code::{Inst, InstId, Kind, Operand, Value};
use crate::dataflow::Level;

impl Machine<'_, '_> {
    /// An operation all of whose sources must be numbers.
    pub(super) fn numbers(
        &mut self,
        inst: &Inst<'_>,
        id: InstId,
        index: usize,
        sources: &[Operand],
    ) -> Known {
        let (mut sums, mut doubts) = (SmallVec::<[Sum; 4]>::new(), Doubts::NONE);
        let (mut unknown, mut has_block_zero) = (None, false);
        for &source in sources {
            match self.operand(source, id) {
                Known::Number(sum, assumed) => {
                    sums.push(sum);
                    doubts |= assumed;
                    has_block_zero |= assumed.has(Doubts::BLOCK_ZERO)
                        && sums.len() <= 2
                        && sum.constant().is_some();
                }
                Known::Condition(_) => unknown = unknown.max(Some(Cause::Computed(id))),
                other => unknown = unknown.max(Some(self.store.cause_of(other))),
            }
        }
        let is_scaling = matches!(
            inst.op.kind,
            Kind::Mul(_) | Kind::Mad(_) | Kind::Shl | Kind::Shr | Kind::Div | Kind::Rem | Kind::And
        );
        if has_block_zero
            && is_scaling
            && sums.iter().take(2).any(|&sum| self.store.varies_by_index(sum))
        {
            doubts |= Doubts::SPACED_BY_BLOCK;
        }
        if let Some(cause) = unknown {
            // What lanes exchange may well be the same for all, as after a reduction.
            let cause = if inst.op.kind == Kind::Shuffle { Cause::Computed(id) } else { cause };
            let is_shared = matches!(inst.op.kind, Kind::Compare(_))
                && self.given.uniformity.values[self.first_result(inst)].level < Level::Thread;
            return if is_shared {
                Known::Condition(Condition::undecided(Doubts::UNDECIDED, cause))
            } else {
                Known::Unknown(cause)
            };
        }
        if let (Kind::Compare(test), &[a, b], true) =
            (inst.op.kind, &sums[..], inst.op.ty.is_integer())
        {
            self.note_comparison(id, a, b, doubts);
            if let Some(condition) = self.store.compare(test, Width::of(inst.op.ty), a, b, doubts) {
                return Known::Condition(condition);
            }
        }
        if let Some(sum) = self.arithmetic(inst, index, &sums, &mut doubts) {
            return Known::Number(sum, doubts);
        }
        let is_followed = !inst.op.is_float()
            && !inst.op.ty.is_float()
            && sums.iter().any(|sum| sum.concrete().is_none());
        let culprits = sums.iter().filter(|&&sum| is_followed && sum.concrete().is_none());
        let cause = culprits.map(|&sum| self.store.cause(sum)).max().unwrap_or(Cause::Computed(id));
        if !sums.iter().all(|&sum| self.store.is_warp_uniform(sum)) {
            return Known::Unknown(cause);
        }
        let is_per_warp = !sums.iter().all(|&sum| self.store.is_block_uniform(sum));
        Known::exactly(self.store.fresh(cause, is_per_warp))
    }

    fn first_result(&self, inst: &Inst<'_>) -> Value {
        self.given.program.code.written(inst).next().unwrap_or_default()
    }

    fn arithmetic(
        &mut self,
        inst: &Inst<'_>,
        index: usize,
        sources: &[Sum],
        doubts: &mut Doubts,
    ) -> Option<Sum> {
        let (store, width) = (&mut self.store, Width::of(inst.op.ty));
        let window = if inst.op.space == Some(StateSpace::Shared) && width.bits == 64 {
            GENERIC_SHARED
        } else {
            0
        };
        let part = |parts: usize| Width {
            bits: (usize::from(width.bits) / parts).max(1) as u8,
            is_signed: false,
        };
        match (inst.op.kind, sources) {
            (Kind::Convert, &[a]) => {
                let read = store.wrap(a, Width::of(inst.op.source_ty));
                // Bits above a narrow type are cut off, which a sum with unknowns does not show by itself.
                if width.bits < 32
                    && inst.op.source_ty.bits() > inst.op.ty.bits()
                    && read.concrete().is_none()
                {
                    *doubts |= Doubts::ALIGNED;
                }
                Some(store.wrap(read, width))
            }
            (Kind::ToGeneric, &[a]) => store.add(a, Sum::of(window)),
            (Kind::FromGeneric, &[a]) => store.add(a, Sum::of(-window)),
            (Kind::Neg, &[a]) => Some(store.scale(a, -1)),
            (Kind::Not, &[a]) => store.sub(Sum::of(-1), a),
            (Kind::Abs, &[a]) => {
                let negated = store.scale(a, -1);
                store.binary(Kind::Max, width, a, negated, doubts)
            }
            (Kind::Mad(product), &[a, b, c]) => {
                let product = store.binary(Kind::Mul(product), width, a, b, doubts)?;
                store.add(product, c)
            }
            (Kind::Pack, parts) if inst.op.ty != Type::B128 => {
                let part = part(parts.len());
                parts.iter().rev().try_fold(Sum::of(0), |whole, &next| {
                    let (high, low) = (
                        store.scale(whole, 1i64.wrapping_shl(part.bits.into())),
                        store.wrap(next, part),
                    );
                    store.add(high, low)
                })
            }
            (Kind::Unpack, &[a]) if inst.op.ty != Type::B128 => {
                let bits = i64::from(part(inst.result_range().len()).bits);
                store.binary(Kind::Shr, width, a, Sum::of(bits * index as i64), doubts)
            }
            (Kind::Shuffle, &[value, lane, limits, ..]) => self.shuffle(inst, value, lane, limits),
            (Kind::Other, &[a, rank]) if inst.op.opcode == Some(Opcode::Mapa) => {
                *doubts |= Doubts::REMOTE;
                store.is_warp_uniform(rank).then_some(a)
            }
            (Kind::Other, _) => store.bit_operation(inst, sources, doubts),
            (Kind::Compare(_), _) => None,
            (kind, &[a, b]) => store.binary(kind, width, a, b, doubts),
            _ => None,
        }
    }

    fn shuffle(&mut self, inst: &Inst<'_>, value: Sum, lane: Sum, limits: Sum) -> Option<Sum> {
        if self.store.is_warp_uniform(value) {
            return Some(value);
        }
        let (operand, limits) = (lane.concrete()?, limits.constant()?);
        let (clamp, segment) = (limits & 31, limits >> 8 & 31);
        let mode =
            [Keyword::Up, Keyword::Down, Keyword::Bfly].into_iter().find(|&mode| inst.has(mode));
        let from = |lane: i64, operand: i64| {
            let (first, by) = (lane & segment, operand & 31);
            let edge = first | clamp & !segment;
            let (source, is_valid): (i64, fn(&i64, &i64) -> bool) = match mode {
                Some(Keyword::Up) => (lane - by, i64::ge),
                Some(Keyword::Down) => (lane + by, i64::le),
                Some(_) => (lane ^ by, i64::le),
                None => (first | by & !segment, i64::le),
            };
            (if is_valid(&source, &edge) { source } else { lane }) as usize
        };
        Some(self.store.map(value, |columns, column: Column| {
            columns.build(|columns, out| {
                for (thread, out) in out.iter_mut().enumerate() {
                    let lane = thread % WARP;
                    *out = columns
                        .at(column, thread - lane + from(lane as i64, columns.at(operand, thread)));
                }
            })
        }))
    }
}
