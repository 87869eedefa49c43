//! Instructions whose sources must all be numbers.

use ptxlens_ir::operation::Operation;
use ptxlens_parser::{Opcode, StateSpace, Type};
use smallvec::SmallVec;

use super::Evaluator;
use crate::code::{Inst, InstId, Kind, Operand, Value};
use crate::dataflow::UniformIn;
use crate::symbolic::domain::{
    Abstract, Assumptions, Column, Condition, Provenance, Sum, WARP, Width,
};

/// What `cvta.shared` adds.
pub(in crate::symbolic) const GENERIC_SHARED: i64 = 1 << 40;

impl Evaluator<'_, '_> {
    /// A short way for the sum of two numbers, which unrolled code is full of.
    #[inline]
    pub(super) fn plain_sum(&mut self, inst: &Inst<'_>, id: InstId) -> Option<Abstract> {
        let &[a, b] = self.inputs.program.code.sources(inst) else { return None };
        match (self.operand(a, id), self.operand(b, id)) {
            (Abstract::Number(a, these), Abstract::Number(b, those)) => {
                Some(Abstract::Number(self.domain.add(a, b)?, these | those))
            }
            _ => None,
        }
    }

    /// An operation all of whose sources must be numbers.
    pub(super) fn numbers(
        &mut self,
        inst: &Inst<'_>,
        id: InstId,
        index: usize,
        sources: &[Operand],
    ) -> Abstract {
        let (mut sums, mut assumptions) = (SmallVec::<[Sum; 4]>::new(), Assumptions::NONE);
        let (mut unknown, mut has_block_zero) = (None, false);
        for &source in sources {
            match self.operand(source, id) {
                Abstract::Number(sum, assumed) => {
                    sums.push(sum);
                    assumptions |= assumed;
                    has_block_zero |= assumed.intersects(Assumptions::BLOCK_ZERO)
                        && sums.len() <= 2
                        && sum.constant().is_some();
                }
                Abstract::Condition(_) => unknown = unknown.max(Some(Provenance::Computed(id))),
                other => unknown = unknown.max(Some(self.domain.provenance_of(other))),
            }
        }
        let is_scaling = matches!(
            inst.op.kind,
            Kind::Mul(_) | Kind::Mad(_) | Kind::Shl | Kind::Shr | Kind::Div | Kind::Rem | Kind::And
        );
        if has_block_zero
            && is_scaling
            && sums.iter().take(2).any(|&sum| self.domain.varies_by_index(sum))
        {
            assumptions |= Assumptions::SPACED_BY_BLOCK;
        }
        if let Some(provenance) = unknown {
            // What lanes exchange may well be the same for all, as after a reduction.
            let provenance =
                if inst.op.kind == Kind::Shuffle { Provenance::Computed(id) } else { provenance };
            let is_shared = matches!(inst.op.kind, Kind::Compare(_))
                && self.inputs.uniformity.values[self.first_result(inst)].level < UniformIn::Thread;
            return if is_shared {
                Abstract::Condition(Condition::undecided(Assumptions::UNDECIDED, provenance))
            } else {
                Abstract::Unknown(provenance)
            };
        }
        if let (Kind::Compare(test), &[a, b]) = (inst.op.kind, &sums[..])
            && inst.op.ty.is_integer()
            && let Some(condition) =
                self.domain.compare(test, Width::of(inst.op.ty), a, b, assumptions)
        {
            return Abstract::Condition(condition);
        }
        if matches!(inst.op.opcode, Some(Opcode::Mul24 | Opcode::Mad24)) {
            // A factor with unknowns is taken to fit, as a sum is taken not to overflow.
            let narrow = Width { bits: 24, ..Width::of(inst.op.ty) };
            sums.iter_mut().take(2).for_each(|factor| *factor = self.domain.wrap(*factor, narrow));
        }
        if let Some(sum) = self.arithmetic(inst, index, &sums, &mut assumptions) {
            return Abstract::Number(sum, assumptions);
        }
        let is_followed = !inst.op.is_float()
            && !inst.op.ty.is_float()
            && sums.iter().any(|sum| sum.concrete().is_none());
        let culprits = sums.iter().filter(|&&sum| is_followed && sum.concrete().is_none());
        let provenance = culprits
            .map(|&sum| self.domain.provenance(sum))
            .max()
            .unwrap_or(Provenance::Computed(id));
        if !sums.iter().all(|&sum| self.domain.is_warp_uniform(sum)) {
            return Abstract::Unknown(provenance);
        }
        let is_per_warp = !sums.iter().all(|&sum| self.domain.is_block_uniform(sum));
        Abstract::exactly(self.domain.fresh(provenance, is_per_warp))
    }

    fn first_result(&self, inst: &Inst<'_>) -> Value {
        self.inputs.program.code.written(inst).next().unwrap_or_default()
    }

    fn arithmetic(
        &mut self,
        inst: &Inst<'_>,
        index: usize,
        sources: &[Sum],
        assumptions: &mut Assumptions,
    ) -> Option<Sum> {
        let (domain, width) = (&mut self.domain, Width::of(inst.op.ty));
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
                let read = domain.wrap(a, Width::of(inst.op.source_ty));
                // Bits above a narrow type are cut off, which a sum with unknowns does not show by itself.
                if width.bits < 32
                    && inst.op.source_ty.bits() > inst.op.ty.bits()
                    && read.concrete().is_none()
                {
                    *assumptions |= Assumptions::ALIGNED;
                }
                Some(domain.wrap(read, width))
            }
            (Kind::ToGeneric, &[a]) => domain.add(a, Sum::of(window)),
            (Kind::FromGeneric, &[a]) => domain.add(a, Sum::of(-window)),
            (Kind::Neg, &[a]) => Some(domain.scale(a, -1)),
            (Kind::Not, &[a]) => domain.sub(Sum::of(-1), a),
            (Kind::Abs, &[a]) => {
                let negated = domain.scale(a, -1);
                domain.binary(Kind::Max, width, a, negated, assumptions)
            }
            (Kind::Mad(product), &[a, b, c]) => {
                let product = domain.binary(Kind::Mul(product), width, a, b, assumptions)?;
                domain.add(product, c)
            }
            (Kind::Pack, parts) if inst.op.ty != Type::B128 => {
                let part = part(parts.len());
                parts.iter().rev().try_fold(Sum::of(0), |whole, &next| {
                    let (high, low) = (
                        domain.scale(whole, 1i64.wrapping_shl(part.bits.into())),
                        domain.wrap(next, part),
                    );
                    domain.add(high, low)
                })
            }
            (Kind::Unpack, &[a]) if inst.op.ty != Type::B128 => {
                let bits = i64::from(part(inst.result_range().len()).bits);
                domain.binary(Kind::Shr, width, a, Sum::of(bits * index as i64), assumptions)
            }
            (Kind::Shuffle, &[value, lane, limits, ..]) => self.shuffle(inst, value, lane, limits),
            (Kind::Other, &[a, rank]) if inst.op.opcode == Some(Opcode::Mapa) => {
                *assumptions |= Assumptions::REMOTE;
                domain.is_warp_uniform(rank).then_some(a)
            }
            (Kind::Other, _) if index == 0 && inst.op.ty.is_integer() => match inst.operation()? {
                Operation::Scalar(scalar) => domain.bit_operation(scalar, sources, assumptions),
                _ => None,
            },
            (Kind::Other | Kind::Compare(_), _) => None,
            (kind, &[a, b]) => domain.binary(kind, width, a, b, assumptions),
            _ => None,
        }
    }

    fn shuffle(&mut self, inst: &Inst<'_>, value: Sum, lane: Sum, limits: Sum) -> Option<Sum> {
        if self.domain.is_warp_uniform(value) {
            return Some(value);
        }
        let (operand, limits) = (lane.concrete()?, limits.constant()?);
        let Operation::Shuffle(mode) = inst.operation()? else { return None };
        let from = |lane: usize, operand: i64| {
            let source = mode.source_lane(lane as u32, operand as u32, limits as u32);
            source.map_or(lane, |source| source as usize)
        };
        Some(self.domain.map(value, |columns, column: Column| {
            columns.build(|columns, out| {
                for (thread, out) in out.iter_mut().enumerate() {
                    let lane = thread % WARP;
                    *out =
                        columns.at(column, thread - lane + from(lane, columns.at(operand, thread)));
                }
            })
        }))
    }
}
