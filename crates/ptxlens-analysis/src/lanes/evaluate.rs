//! The results of one instruction.

use ptxlens_parser::{Keyword, Opcode, SpecialRegister, StateSpace, Type};
use smallvec::SmallVec;

use super::GENERIC_SHARED;
use super::columns::{Column, WARP, Width};
use super::conditions::Condition;
use super::doubt::{Cause, Doubts, Field};
use super::machine::Machine;
use super::state::Known;
use super::sums::{Meaning, Sum};
use crate::flow::Level;
use crate::ir::{Inst, InstId, Kind, Operand, Value};
use crate::module::SHARED_START;

impl Machine<'_, '_> {
    #[inline(always)]
    pub(super) fn operand(&mut self, operand: Operand, at: InstId) -> Known {
        match operand {
            Operand::Value(value) => self.known[value],
            Operand::Constant(constant) => Known::exactly(Sum::of(constant)),
            _ => self.any_operand(operand, at),
        }
    }

    fn any_operand(&mut self, operand: Operand, at: InstId) -> Known {
        match operand {
            Operand::Value(value) => self.known[value],
            Operand::Constant(constant) => Known::exactly(Sum::of(constant)),
            Operand::Negated(value) => {
                Known::Condition(self.store.condition(self.known[value]).negated_if(true))
            }
            Operand::Special(register, axis) => self.special(register, axis, at),
            Operand::Variable(id) => {
                match self.given.shared.arrays.get(&self.given.program.code.variables[id].0) {
                    Some(array) => {
                        Known::exactly(Sum::of(SHARED_START.wrapping_add_unsigned(array.offset)))
                    }
                    None => Known::exactly(self.store.symbol(
                        Meaning::Named(operand),
                        Cause::Address,
                        false,
                    )),
                }
            }
            Operand::Parameter(_) => {
                Known::exactly(self.store.symbol(Meaning::Named(operand), Cause::Address, false))
            }
            Operand::Label(_) | Operand::Other => Known::Unknown(Cause::Computed(at)),
        }
    }

    pub(super) fn condition(&mut self, operand: Operand, at: InstId) -> Condition {
        let known = self.operand(operand, at);
        self.store.condition(known)
    }

    fn special(&mut self, register: SpecialRegister, axis: u8, at: InstId) -> Known {
        use SpecialRegister::*;
        let sizes = self.given.block.sizes().map(i64::from);
        let (name, axis) = (Meaning::Named(Operand::Special(register, axis)), usize::from(axis));
        let of_thread: fn(i64) -> i64 = match register {
            Tid if axis < 3 => return Known::exactly(self.thread_index[axis].into()),
            Ntid if axis < 3 => return Known::exactly(Sum::of(sizes[axis])),
            Ctaid | Clusterid | ClusterCtaid | ClusterCtarank if !self.is_any_block => {
                return Known::Number(Sum::of(0), Doubts::BLOCK_ZERO);
            }
            Ctaid | Clusterid | ClusterCtaid | ClusterCtarank => {
                return Known::exactly(self.store.symbol(name, Cause::BlockIndex, false));
            }
            Nctaid | Nclusterid | ClusterNctaid | ClusterNctarank => {
                return Known::exactly(self.store.symbol(name, Cause::GridSize, false));
            }
            Laneid => |lane| lane,
            LanemaskEq => |lane| 1 << lane,
            LanemaskLt => |lane| (1 << lane) - 1,
            LanemaskLe => |lane| (2 << lane) - 1,
            LanemaskGe => |lane| -(1 << lane),
            LanemaskGt => |lane| -(2 << lane),
            _ => return Known::Unknown(Cause::Computed(at)),
        };
        let column = self.store.columns.build(|_, out| {
            out.iter_mut().zip(0..).for_each(|(out, t)| *out = of_thread(t % WARP as i64))
        });
        Known::exactly(column.into())
    }

    /// An unguarded sum of two numbers, which is half of all that is evaluated. `None` for anything else.
    #[inline(always)]
    fn plain_sum(&mut self, inst: &Inst<'_>) -> Option<()> {
        let operands =
            &self.given.program.code.operands[inst.result_range().start..inst.input_range().end];
        let (Kind::Add, &[Operand::Value(result), Operand::Value(a), b]) = (inst.op.kind, operands)
        else {
            return None;
        };
        let number = |value| match self.known[value] {
            Known::Number(sum, doubts) => Some((sum, doubts)),
            _ => None,
        };
        let (a, these) = number(a).filter(|_| inst.result_range().len() == 1)?;
        let (b, those) = match b {
            Operand::Constant(constant) => (Sum::of(constant), Doubts::NONE),
            Operand::Value(value) => number(value)?,
            _ => return None,
        };
        self.known[result] = Known::Number(self.store.add(a, b)?, these | those);
        Some(())
    }

    #[inline(always)]
    pub(super) fn evaluate(&mut self, id: InstId) {
        let inst = &self.given.program.code.insts[id];
        if self.is_over_budget() || self.plain_sum(inst).is_none() {
            self.evaluate_any(inst, id);
        }
    }

    fn evaluate_any(&mut self, inst: &Inst<'_>, id: InstId) {
        let code = &self.given.program.code;
        if let ([Operand::Value(value)], None) = (code.results(inst), code.guard(inst)) {
            self.known[*value] = self.result(inst, id, 0);
            if let Known::Unknown(cause) = self.known[*value] {
                self.known[*value] = self.unknown(*value, cause);
            }
            return;
        }
        let guard = code.guard(inst).map(|guard| self.condition(guard, id));
        for (index, result) in code.results(inst).iter().enumerate() {
            let Some(value) = result.value().filter(|&value| self.slice.values[value]) else {
                continue;
            };
            let mut known = match self.result(inst, id, index) {
                Known::Unknown(cause) => self.unknown(value, cause),
                known => known,
            };
            if let Some(guard) = guard {
                let kept = self.operand(code.kept(inst)[index], id);
                known = self.store.select(guard, known, kept);
            }
            self.known[value] = known;
        }
    }

    /// A value of which nothing is known but its uniformity.
    pub(super) fn unknown(&mut self, value: Value, cause: Cause) -> Known {
        match self.given.uniformity.values[value].level {
            Level::Thread => Known::Unknown(cause),
            level => Known::exactly(self.store.fresh(cause, level == Level::Warp)),
        }
    }

    fn result(&mut self, inst: &Inst<'_>, id: InstId, index: usize) -> Known {
        let code = &self.given.program.code;
        let source = |index| code.source(inst, index);
        match inst.op.kind {
            _ if self.is_over_budget() => Known::Unknown(Cause::Budget),
            Kind::Move => self.operand(source(index), id),
            // Otherwise each of many results would read each of many sources.
            kind if kind.is_pure() && index > 1 && code.sources(inst).len() > 4 => {
                Known::Unknown(Cause::Computed(id))
            }
            Kind::Select => {
                let (choice, yes, no) = (
                    self.condition(source(2), id),
                    self.operand(source(0), id),
                    self.operand(source(1), id),
                );
                self.store.select(choice, yes, no)
            }
            Kind::And | Kind::Or | Kind::Xor | Kind::Not if inst.op.ty == Type::Pred => {
                let (a, b) = (self.condition(source(0), id), self.condition(source(1), id));
                Known::Condition(self.logic(inst.op.kind, a, b))
            }
            Kind::Compare(_) => {
                let compared = self.numbers(inst, id, index, &code.sources(inst)[..2]);
                let compared = self.store.condition(compared).negated_if(index == 1);
                let Some(&third) = code.sources(inst).get(2) else {
                    return Known::Condition(compared);
                };
                let kind = [(Keyword::And, Kind::And), (Keyword::Or, Kind::Or)]
                    .into_iter()
                    .find(|&(word, _)| inst.has(word));
                let third = self.condition(third, id);
                Known::Condition(self.logic(
                    kind.map_or(Kind::Xor, |(_, kind)| kind),
                    compared,
                    third,
                ))
            }
            Kind::Load => self.load(inst, id, index),
            Kind::Elect if index == 1 => Known::Condition(self.elected()),
            Kind::Shuffle if index == 0 => self.numbers(inst, id, index, code.sources(inst)),
            Kind::Atomic | Kind::Texture | Kind::LoadMatrix | Kind::LoadFragment => {
                Known::Unknown(Cause::Loaded(id))
            }
            kind if kind.is_pure() => self.numbers(inst, id, index, code.sources(inst)),
            _ => Known::Unknown(Cause::Computed(id)),
        }
    }

    fn logic(&mut self, kind: Kind, a: Condition, b: Condition) -> Condition {
        match kind {
            Kind::And => self.store.and(a, b),
            Kind::Or => self.store.or(a, b),
            Kind::Xor => self.store.choose(a, b.negated_if(true), b),
            _ => a.negated_if(true),
        }
    }

    /// The first running lane of each warp.
    fn elected(&mut self) -> Condition {
        let running = self.flow.threads.active();
        let first = self.store.masks.build(|masks, warp| {
            masks.warps(running)[warp] & masks.warps(running)[warp].wrapping_neg()
        });
        self.store.decided(first)
    }

    /// An operation all of whose sources must be numbers.
    fn numbers(&mut self, inst: &Inst<'_>, id: InstId, index: usize, sources: &[Operand]) -> Known {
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

    fn load(&mut self, inst: &Inst<'_>, id: InstId, index: usize) -> Known {
        let code = &self.given.program.code;
        let base = code.source(inst, 0);
        let space = inst.op.space.or(self.given.spaces.of(base));
        let (Known::Number(address, _), Operand::Constant(offset)) =
            (self.operand(base, id), code.source(inst, 1))
        else {
            return Known::Unknown(Cause::Loaded(id));
        };
        if let ([term], Some(start)) = (self.store.terms(address), address.column.constant())
            && let Meaning::Named(Operand::Parameter(parameter)) =
                self.store.symbols[term.symbol].meaning
            && let Ok(offset) = u32::try_from(
                start
                    .wrapping_add(offset)
                    .wrapping_add(index as i64 * i64::from(inst.op.ty.bytes())),
            )
        {
            let field = Field { index: parameter, offset };
            return Known::exactly(match self.given.arguments.get(&field) {
                Some(&value) => Sum::of(Width::of(inst.op.ty).wrap(value)),
                None => {
                    self.store.symbol(Meaning::Parameter(field), Cause::Parameter(field), false)
                }
            });
        }
        if space.is_none_or(|space| space == StateSpace::Local)
            || !self.store.is_warp_uniform(address)
        {
            return Known::Unknown(Cause::Loaded(id));
        }
        let is_per_warp = inst.op.is_ordered || !self.store.is_block_uniform(address);
        Known::exactly(self.store.fresh(Cause::Loaded(id), is_per_warp))
    }
}
