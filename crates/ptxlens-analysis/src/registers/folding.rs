//! The code as ptxas sees it after instruction selection, which folds what the hardware does for free.
//!
//! In `w = mul.wide i, 4; p = base + w; x = load [p]`, with `base` a parameter, one multiply-add makes `p`. Neither `w`
//! nor `base` needs a register.

use ptxlens_ir::index::{Lists, Table};
use ptxlens_parser::{Class, Keyword, SpecialRegister, StateSpace, Type};

use super::expansion::temporaries;
use super::graph::{Graph, Mobility, Node, NodeId};
use crate::code::{Inst, InstId, Kind, Operand, Product, Value};
use crate::dataflow::{Demand, UniformIn};
use crate::facts::Facts;
use crate::launch::Setup;
use crate::ssa::{Program, Values};

/// How a value is held.
#[derive(Clone, Copy)]
struct Held {
    /// The value whose register serves for it, or `NO_REGISTER`.
    holder: Value,
    /// One past the last instruction that took it as an input.
    taken_by: u32,
    words: u8,
    demand: Demand,
    /// Whether it is a 32-bit value that is only widened and scaled, which one multiply-add does where it is used.
    is_index: bool,
}

struct Builder<'f, 'k> {
    facts: &'f Facts<'k>,
    values: Table<Value, Held>,
    nodes: Table<NodeId, Node>,
    inputs: Vec<Value>,
    has_uniform_registers: bool,
    is_optimised: bool,
}

const NO_REGISTER: Value = Values::UNDEFINED;

impl Graph {
    pub(super) fn build(facts: &Facts<'_>, setup: &Setup) -> Self {
        let Program { code, cfg, values } = &facts.program;
        let demands = &facts.demands;
        let held = values.info.iter().zip(demands.values()).map(|((holder, info), &demand)| {
            let words = [0, u8::from(info.bits > 1), (info.bits + 30) / 32][demand as usize];
            Held { holder, taken_by: 0, words, demand, is_index: false }
        });
        let mut builder = Builder {
            facts,
            values: held.collect(),
            nodes: Table::with_capacity(code.insts.len()),
            inputs: Vec::with_capacity(2 * code.insts.len()),
            has_uniform_registers: setup.arch.number() >= 75,
            is_optimised: !setup.is_debug,
        };
        let by_block = cfg.blocks().map(|block| {
            let start = builder.nodes.end();
            for id in cfg.insts(block).filter(|&id| code.insts[id].op.kind != Kind::Nop) {
                builder.add(id);
            }
            (start, builder.nodes.end())
        });
        let by_block = by_block.collect();

        let mut handed_on = Vec::with_capacity(2 * values.phis.total());
        for block in cfg.blocks() {
            for phi in values.phis[block]
                .iter()
                .filter(|phi| builder.values[phi.value].demand != Demand::None)
            {
                let inputs = cfg.predecessors[block]
                    .iter()
                    .zip(&phi.inputs)
                    .map(|(&from, &input)| (from, builder.values[input].holder));
                handed_on.extend(inputs.filter(|&(_, input)| input != NO_REGISTER));
            }
        }
        let words = builder.values.values().map(|held| held.words.into()).collect();
        let Builder { nodes, inputs, .. } = builder;
        Self {
            nodes,
            inputs,
            by_block,
            words,
            handed_on: Lists::group(cfg.block_count(), handed_on.into_iter()),
        }
    }
}

/// In a warp's own issue slots, given that other warps fill most of the wait.
#[inline]
fn latency(inst: &Inst<'_>, mobility: Mobility) -> u8 {
    match mobility {
        Mobility::Load { is_shared: false } | Mobility::ReadOnlyLoad => 30,
        Mobility::Load { is_shared: true } => 12,
        Mobility::Store { .. } => 1,
        _ if inst.op.kind == Kind::Shuffle => 12,
        _ if inst.op.ty == Type::F64 || inst.op.kind == Kind::Mma => 6,
        _ => 3,
    }
}

impl Builder<'_, '_> {
    fn is_uniform(&self, value: Value) -> bool {
        self.has_uniform_registers && self.facts.uniformity.values[value].level <= UniformIn::Block
    }

    #[inline]
    fn holder_of(&self, operand: Operand) -> Value {
        operand.value().map_or(NO_REGISTER, |value| self.values[value].holder)
    }

    /// Adds a node, unless the instruction leaves no machine code of its own.
    #[inline(always)]
    fn add(&mut self, id: InstId) {
        let code = &self.facts.program.code;
        let inst = &code.insts[id];
        let mobility = self.mobility(inst);
        let is_removable = !matches!(mobility, Mobility::Fixed | Mobility::Store { .. });
        // An instruction's results have consecutive numbers.
        let (mut end, mut count, mut output_words, mut is_needed) = (0, 0, 0, !is_removable);
        for value in code.written(inst) {
            (end, count) = (value.0 + 1, count + 1);
            output_words += u32::from(self.values[value].words);
            is_needed |= self.values[value].demand != Demand::None;
        }
        if !is_needed {
            return;
        }
        let (outputs, first_input) = (Value(end - count)..Value(end), self.inputs.len());
        let mut are_all_held = true;
        for &operand in &code.operands[inst.input_range()] {
            match self.holder_of(operand) {
                NO_REGISTER => are_all_held = false,
                held if std::mem::replace(&mut self.values[held].taken_by, id.0 + 1)
                    != id.0 + 1 =>
                {
                    self.inputs.push(held)
                }
                _ => {}
            }
        }
        if is_removable
            && self.is_optimised
            && code.guard(inst).is_none()
            && let Some(holder) = self.folded(inst, outputs.start, self.inputs.len() == first_input)
        {
            self.inputs.truncate(first_input);
            return code.written(inst).for_each(|value| self.values[value].holder = holder);
        }
        let materialised = if are_all_held { 0 } else { self.materialised(inst) };
        self.nodes.push(Node {
            inst: id,
            mobility,
            temporaries: temporaries(&self.facts.program, inst).max(materialised),
            latency: latency(inst, mobility),
            inputs: first_input as u32..self.inputs.len() as u32,
            outputs,
            output_words,
        });
    }

    /// Registers for operands that have none of their own. An arithmetic instruction can read one from the constant
    /// bank or a uniform register, and a memory instruction none.
    fn materialised(&self, inst: &Inst<'_>) -> u32 {
        let Program { code, values, .. } = &self.facts.program;
        let is_memory = inst.op.kind.has_address();
        let (mut sum, mut most) = (0, 0);
        for (index, &operand) in code.sources(inst).iter().enumerate() {
            let words = match operand {
                Operand::Value(value)
                    if self.values[value].holder == NO_REGISTER
                        && values.constant(code, operand) != Some(0) =>
                {
                    u32::from(self.values[value].words)
                }
                Operand::Constant(constant) if constant != 0 && !(is_memory && index == 1) => {
                    inst.op.ty.bits().div_ceil(32).min(2)
                }
                _ => 0,
            };
            (sum, most) = (sum + words, most.max(words));
        }
        if is_memory { sum } else { sum - most }
    }

    #[inline(always)]
    fn mobility(&self, inst: &Inst<'_>) -> Mobility {
        let is_shared = inst.op.space == Some(StateSpace::Shared);
        match inst.op.kind {
            _ if inst.op.is_ordered => Mobility::Fixed,
            Kind::Load if matches!(inst.op.space, Some(StateSpace::Param | StateSpace::Const)) => {
                Mobility::Free
            }
            Kind::Load if inst.has(Keyword::Nc) => Mobility::ReadOnlyLoad,
            Kind::Load | Kind::LoadMatrix | Kind::LoadFragment => Mobility::Load { is_shared },
            Kind::Store
            | Kind::StoreMatrix
            | Kind::StoreFragment
            | Kind::Atomic
            | Kind::AsyncCopy => Mobility::Store { is_shared },
            Kind::Mma if !inst.has(Keyword::MmaAsync) && !inst.result_range().is_empty() => {
                Mobility::Free
            }
            Kind::Shuffle => Mobility::Free,
            // A carry keeps its chain in order, as stores are kept.
            Kind::Opaque
                if inst.op.opcode.is_some_and(|opcode| opcode.class() == Class::Arithmetic) =>
            {
                Mobility::Store { is_shared: true }
            }
            kind if kind.is_pure() => Mobility::Free,
            _ => Mobility::Fixed,
        }
    }

    /// The register that serves for an instruction's results, if they need none of their own.
    #[inline(always)]
    fn folded(&mut self, inst: &Inst<'_>, result: Value, no_inputs: bool) -> Option<Value> {
        if !no_inputs
            && matches!(inst.op.kind, Kind::Other | Kind::Load | Kind::Mad(_) | Kind::Compare(_))
        {
            return None;
        }
        let Program { code, values, .. } = &self.facts.program;
        let (first, second) = (code.source(inst, 0), code.source(inst, 1));
        let is_free = |operand: &Operand| match *operand {
            Operand::Special(register, _) => {
                matches!(register, SpecialRegister::Ntid | SpecialRegister::Nctaid)
            }
            other => self.holder_of(other) == NO_REGISTER,
        };
        let all_free = no_inputs && code.sources(inst).iter().all(is_free);
        let is_constant = values.constant(code, second).is_some();
        let is_index = first.value().is_some_and(|value| self.values[value].is_index);
        let is_integer = || !inst.op.is_float() && !inst.op.ty.is_float();
        let widens = || inst.op.ty.bits() == 64 && inst.op.source_ty.bits() < 64;
        let holder = match inst.op.kind {
            Kind::Move
            | Kind::Convert
            | Kind::ToGeneric
            | Kind::FromGeneric
            | Kind::Unpack
            | Kind::Pack
                if all_free =>
            {
                NO_REGISTER
            }
            Kind::Load
                if all_free
                    && matches!(inst.op.space, Some(StateSpace::Param | StateSpace::Const)) =>
            {
                NO_REGISTER
            }
            Kind::Div | Kind::Rem if !is_constant => return None,
            kind if no_inputs && kind.is_pure() && is_integer() && self.is_uniform(result) => {
                NO_REGISTER
            }
            Kind::ToGeneric | Kind::FromGeneric => self.holder_of(first),
            Kind::Unpack if inst.op.ty.bits() <= 32 => self.holder_of(first),
            Kind::Pack
                if inst.op.ty.bits() <= 32 && self.holder_of(first) == self.holder_of(second) =>
            {
                self.holder_of(first)
            }
            // A constant offset goes into the address, or is added again where it is used.
            Kind::Add if is_constant => {
                self.values[result].is_index = is_index;
                self.holder_of(first)
            }
            Kind::Or if is_constant => self.holder_of(first),
            // A shared address is a register plus a uniform base.
            Kind::Add if is_free(&first) && self.values[result].demand == Demand::LowWord => {
                self.holder_of(second)
            }
            Kind::Convert if widens() => self.index(result, first),
            Kind::Mul(Product::Wide) if is_free(&second) => self.index(result, first),
            Kind::Shl if is_constant && is_index => self.index(result, first),
            _ => return None,
        };
        Some(holder)
    }

    fn index(&mut self, result: Value, source: Operand) -> Value {
        self.values[result].is_index = true;
        self.holder_of(source)
    }
}
