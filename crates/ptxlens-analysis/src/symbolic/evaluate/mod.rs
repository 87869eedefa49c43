//! The transfer functions: from the abstract values of an instruction's operands to those of its results.

mod numbers;
mod operands;

use std::collections::BTreeMap;

use ptxlens_ir::index::Table;
use ptxlens_parser::{Keyword, StateSpace, Type};
use ptxlens_report::ParameterField;

pub(super) use self::numbers::GENERIC_SHARED;
use super::Inputs;
use super::fuel::Fuel;
use super::sampling::Sampling;
use super::slice::Slice;
use crate::code::{Inst, InstId, Kind, Operand, Value};
use crate::dataflow::UniformIn;
use crate::limits::MAX_LANE_NUMBERS;
use crate::symbolic::domain::{
    Abstract, Column, Condition, Domain, Mask, Meaning, Provenance, Sum, Width,
};

/// Which block of the grid is run.
#[derive(Clone, Copy)]
pub(super) enum BlockIndex<'g> {
    Zero,
    /// A symbol, so that what is found holds for any block.
    Any,
    /// One of a known grid, in a run that counts.
    Sampled(&'g Sampling<'g>),
}

/// Knows the current abstract value of each SSA value, and nothing of control flow.
pub(super) struct Evaluator<'g, 'k> {
    pub(super) inputs: &'g Inputs<'g, 'k>,
    pub(super) slice: &'g Slice,
    pub(super) block_index: BlockIndex<'g>,
    pub(super) domain: Domain,
    pub(super) fuel: Fuel,
    pub(super) values: Table<Value, Abstract>,
    /// Those that a run that counts has used.
    pub(super) stand_ins: BTreeMap<ParameterField, i64>,
    thread_index: [Column; 3],
}

impl<'g, 'k> Evaluator<'g, 'k> {
    pub(super) fn new(
        inputs: &'g Inputs<'g, 'k>,
        mut domain: Domain,
        block_index: BlockIndex<'g>,
    ) -> Self {
        let ([x, y, z], slice) = (inputs.block.sizes(), inputs.slice);
        let thread_index =
            [(1, x), (x, y), (x.saturating_mul(y), z)].map(|(stride, size)| match size {
                1 => Column::ZERO,
                _ => domain.columns.build(|_, out| {
                    out.iter_mut().zip(0..).for_each(|(out, t)| *out = i64::from(t / stride % size))
                }),
            });
        let values = Table::filled(inputs.program.values.len(), Abstract::Undefined);
        Self {
            inputs,
            slice,
            block_index,
            domain,
            fuel: Fuel::for_slice(slice),
            values,
            stand_ins: BTreeMap::new(),
            thread_index,
        }
    }

    pub(super) fn sampling(&self) -> Option<&'g Sampling<'g>> {
        match self.block_index {
            BlockIndex::Sampled(sampling) => Some(sampling),
            _ => None,
        }
    }

    pub(super) fn is_over_budget(&self) -> bool {
        self.fuel.is_spent() || self.domain.columns.stored() > MAX_LANE_NUMBERS
    }

    /// Sets the results of an instruction that the `active` threads run.
    pub(super) fn evaluate(&mut self, id: InstId, active: Mask) {
        let code = &self.inputs.program.code;
        let inst = &code.insts[id];
        let guard = code.guard(inst).map(|guard| self.condition(guard, id));
        for (index, result) in code.results(inst).iter().enumerate() {
            let Some(value) = result.value().filter(|&value| self.slice.values[value]) else {
                continue;
            };
            let mut fact = match self.result(inst, id, index, active) {
                Abstract::Unknown(provenance) => self.unknown(value, provenance),
                fact => fact,
            };
            if let Some(guard) = guard {
                let kept = self.operand(code.kept(inst)[index], id);
                fact = self.domain.select(guard, fact, kept);
            }
            self.values[value] = fact;
        }
    }

    /// A value of which nothing is known but its uniformity.
    pub(super) fn unknown(&mut self, value: Value, provenance: Provenance) -> Abstract {
        match self.inputs.uniformity.values[value].level {
            UniformIn::Thread => Abstract::Unknown(provenance),
            level => Abstract::exactly(self.domain.fresh(provenance, level == UniformIn::Warp)),
        }
    }

    fn result(&mut self, inst: &Inst<'_>, id: InstId, index: usize, active: Mask) -> Abstract {
        let code = &self.inputs.program.code;
        let source = |index| code.source(inst, index);
        match inst.op.kind {
            _ if self.is_over_budget() => Abstract::Unknown(Provenance::Budget),
            Kind::Move => self.operand(source(index), id),
            Kind::Add if let Some(sum) = self.plain_sum(inst, id) => sum,
            // Otherwise each of many results would read each of many sources.
            kind if kind.is_pure() && index > 1 && code.sources(inst).len() > 4 => {
                Abstract::Unknown(Provenance::Computed(id))
            }
            Kind::Select => {
                let (choice, yes, no) = (
                    self.condition(source(2), id),
                    self.operand(source(0), id),
                    self.operand(source(1), id),
                );
                self.domain.select(choice, yes, no)
            }
            Kind::And | Kind::Or | Kind::Xor | Kind::Not if inst.op.ty == Type::Pred => {
                let (a, b) = (self.condition(source(0), id), self.condition(source(1), id));
                Abstract::Condition(self.logic(inst.op.kind, a, b))
            }
            Kind::Compare(_) => {
                let compared = self.numbers(inst, id, index, &code.sources(inst)[..2]);
                let compared = self.domain.condition(compared).negated_if(index == 1);
                let Some(&third) = code.sources(inst).get(2) else {
                    return Abstract::Condition(compared);
                };
                let kind = [(Keyword::And, Kind::And), (Keyword::Or, Kind::Or)]
                    .into_iter()
                    .find(|&(word, _)| inst.has(word));
                let third = self.condition(third, id);
                Abstract::Condition(self.logic(
                    kind.map_or(Kind::Xor, |(_, kind)| kind),
                    compared,
                    third,
                ))
            }
            Kind::Load => self.load(inst, id, index),
            Kind::Elect if index == 1 => Abstract::Condition(self.elected(active)),
            Kind::Shuffle if index == 0 => self.numbers(inst, id, index, code.sources(inst)),
            Kind::Atomic | Kind::Texture | Kind::LoadMatrix | Kind::LoadFragment => {
                Abstract::Unknown(Provenance::Loaded(id))
            }
            kind if kind.is_pure() => self.numbers(inst, id, index, code.sources(inst)),
            _ => Abstract::Unknown(Provenance::Computed(id)),
        }
    }

    fn logic(&mut self, kind: Kind, a: Condition, b: Condition) -> Condition {
        match kind {
            Kind::And => self.domain.and(a, b),
            Kind::Or => self.domain.or(a, b),
            Kind::Xor => self.domain.choose(a, b.negated_if(true), b),
            _ => a.negated_if(true),
        }
    }

    /// The first active lane of each warp.
    fn elected(&mut self, active: Mask) -> Condition {
        let first = self.domain.masks.build(|masks, warp| {
            masks.warps(active)[warp] & masks.warps(active)[warp].wrapping_neg()
        });
        self.domain.decided(first)
    }

    fn argument(&mut self, field: ParameterField, result: Operand) -> Option<i64> {
        self.inputs.arguments.get(&field).copied().or_else(|| {
            let stand_in = (self.sampling()?.stand_in)(result.value()?, field)?;
            Some(*self.stand_ins.entry(field).or_insert(stand_in))
        })
    }

    fn load(&mut self, inst: &Inst<'_>, id: InstId, index: usize) -> Abstract {
        let code = &self.inputs.program.code;
        let base = code.source(inst, 0);
        let space = inst.op.space.or(self.inputs.spaces.of(base));
        let (Abstract::Number(address, _), Operand::Constant(offset)) =
            (self.operand(base, id), code.source(inst, 1))
        else {
            return Abstract::Unknown(Provenance::Loaded(id));
        };
        if let ([term], Some(start)) = (self.domain.terms(address), address.column.constant())
            && let Meaning::Named(Operand::Parameter(parameter)) =
                self.domain.symbols[term.symbol].meaning
            && let Ok(offset) = u32::try_from(
                start
                    .wrapping_add(offset)
                    .wrapping_add(index as i64 * i64::from(inst.op.ty.bytes())),
            )
        {
            let field = ParameterField { index: parameter, offset };
            return Abstract::exactly(match self.argument(field, code.results(inst)[index]) {
                Some(value) => Sum::of(Width::of(inst.op.ty).wrap(value)),
                None => self.domain.symbol(
                    Meaning::Parameter(field),
                    Provenance::Parameter(field),
                    false,
                ),
            });
        }
        if space.is_none_or(|space| space == StateSpace::Local)
            || !self.domain.is_warp_uniform(address)
        {
            return Abstract::Unknown(Provenance::Loaded(id));
        }
        let is_per_warp = inst.op.is_ordered || !self.domain.is_block_uniform(address);
        Abstract::exactly(self.domain.fresh(Provenance::Loaded(id), is_per_warp))
    }
}
