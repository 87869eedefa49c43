//! The results of one instruction.

use ptxlens_parser::{Keyword, StateSpace, Type};

use super::columns::Width;
use super::conditions::Condition;
use super::doubt::{Cause, Doubts};
use super::machine::Machine;
use super::state::Known;
use super::sums::{Meaning, Sum};
use crate::code::{Inst, InstId, Kind, Operand, Value};
use crate::dataflow::Level;
use ptxlens_report::ParameterField;

impl Machine<'_, '_> {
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
            let field = ParameterField { index: parameter, offset };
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
