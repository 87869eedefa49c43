//! Counts of what is written in a kernel and the functions that it reaches, each function once.

use std::collections::BTreeMap;

use ptxlens_ir::{Function, Instruction, Module, Operand, Origin, Reach, Symbol};
use ptxlens_parser::{
    Class, FunctionDirective, LineIndex, Opcode, StateSpace, Statement, Type, Variable,
};
use ptxlens_report::{Memory, Registers, Unmodelled, build};
use rustc_hash::FxHashMap;

use super::{Kind, Op};
use crate::limits::MAX_DIRECTIVES_NAMED;

#[derive(Clone, Default)]
pub(crate) struct Census {
    /// Only the declared counts are filled.
    pub(crate) registers: Registers,
    /// Only the counts of instructions and the local size are filled.
    pub(crate) memory: Memory,
    pub(crate) instructions: u32,
    mix: [u32; MIX_NAMES.len()],
    pub(crate) unmodelled_count: u32,
    /// Each unknown word with the offset of its first use.
    unmodelled: FxHashMap<String, u32>,
}

const MIX_NAMES: [&str; 11] = [
    "copy",
    "move",
    "float",
    "integer",
    "conversion",
    "memory",
    "matrix",
    "warp",
    "synchronization",
    "control",
    "other",
];
const COPIES: usize = 0;

impl Census {
    /// What a module adds to each of its kernels.
    pub(crate) fn of_module(module: &Module<'_>) -> Self {
        let mut census = Self::zeroed();
        for directive in module.unknown_directives() {
            if census.unmodelled.len() < MAX_DIRECTIVES_NAMED {
                census.note_unmodelled(format!(".{}", directive.name), directive.span.start);
            } else {
                census.unmodelled_count += 1;
            }
        }
        census
    }

    pub(crate) fn with_kernel(mut self, reach: &Reach<'_>) -> Self {
        reach.functions().iter().for_each(|function| self.count_function(function));
        self
    }

    /// With PTX in hand, what is never met counts as 0 and not as unknown.
    fn zeroed() -> Self {
        let registers = build!(Registers {
            f32_regs: Some(0),
            f64_regs: Some(0),
            pred_regs: Some(0),
            b16_regs: Some(0),
            b32_regs: Some(0),
            b64_regs: Some(0),
            b128_regs: Some(0)
        });
        let memory = build!(Memory {
            global_loads: Some(0),
            global_stores: Some(0),
            shared_loads: Some(0),
            shared_stores: Some(0),
            local_loads: Some(0),
            local_stores: Some(0),
            generic_loads: Some(0),
            generic_stores: Some(0),
            constant_loads: Some(0),
            atomics: Some(0),
            synchronizations: Some(0),
            async_copies: Some(0),
            local_bytes: Some(0)
        });
        Self { registers, memory, ..Self::default() }
    }

    pub(crate) fn mix(&self) -> BTreeMap<String, u32> {
        let counts = MIX_NAMES.iter().zip(self.mix).filter(|&(_, count)| count > 0);
        counts.map(|(&name, count)| (name.to_owned(), count)).collect()
    }

    pub(crate) fn unmodelled(&self, lines: &LineIndex) -> Vec<Unmodelled> {
        let mut words: Vec<_> =
            self.unmodelled.iter().map(|(name, &offset)| (offset, name)).collect();
        words.sort();
        words
            .iter()
            .map(|&(offset, name)| {
                build!(Unmodelled { name: name.clone(), line: lines.line(offset) })
            })
            .collect()
    }

    fn note_unmodelled(&mut self, name: String, offset: u32) {
        self.unmodelled_count += 1;
        self.unmodelled.entry(name).or_insert(offset);
    }

    fn count_function(&mut self, function: &Function<'_>) {
        let header = function.header();
        for directive in &header.directives {
            if let FunctionDirective::Unknown(name, _) = directive {
                self.note_unmodelled(format!(".{name}"), header.span.start);
            }
        }
        header.parameters.iter().chain(&header.results).for_each(|it| self.count_variable(it));
        function.syntax().statements().for_each(|statement| match statement {
            Statement::Variable(variable) => self.count_variable(variable),
            Statement::Unknown(found) => {
                self.note_unmodelled(format!(".{}", found.name), found.span.start)
            }
            _ => {}
        });
        let ops = Op::table(function);
        let mut uses = vec![0; ops.len()];
        for inst in function.instructions().values() {
            let op = ops[inst.mnemonic_index()];
            if let Some(word) = unmodelled_word(function, inst, op) {
                self.note_unmodelled(word, inst.span.start);
            }
            if is_copy(function, inst, op) {
                self.mix[COPIES] += 1;
            } else {
                uses[inst.mnemonic_index()] += 1;
            }
            self.instructions += 1;
        }
        ops.iter().zip(uses).for_each(|(&op, count)| self.count_uses(op, count));
    }

    fn count_variable(&mut self, variable: &Variable<'_>) {
        for qualifier in &variable.unknown_qualifiers {
            self.note_unmodelled(format!(".{qualifier}"), variable.span.start);
        }
        let copies = u64::from(variable.range.unwrap_or(1));
        match (variable.space, variable.ty) {
            (StateSpace::Local, _) => {
                let sizes = self.memory.local_bytes.zip(variable.bytes());
                self.memory.local_bytes =
                    sizes.and_then(|(sum, bytes)| sum.checked_add(bytes.checked_mul(copies)?));
            }
            (StateSpace::Reg, Some(ty)) => {
                let count = match (ty, ty.bits()) {
                    (Type::Pred, _) => &mut self.registers.pred_regs,
                    (Type::F32, _) => &mut self.registers.f32_regs,
                    (Type::F64, _) => &mut self.registers.f64_regs,
                    (_, ..=16) => &mut self.registers.b16_regs,
                    (_, ..=32) => &mut self.registers.b32_regs,
                    (_, ..=64) => &mut self.registers.b64_regs,
                    _ => &mut self.registers.b128_regs,
                };
                let count = count.get_or_insert(0);
                *count = count.saturating_add(copies * u64::from(variable.vector.unwrap_or(1)));
            }
            _ => {}
        }
    }

    fn count_uses(&mut self, op: Op, uses: u32) {
        let mix_index = match op.opcode.map(Opcode::class) {
            Some(Class::Move) => 1,
            Some(
                Class::Arithmetic | Class::Division | Class::Transcendental | Class::Comparison,
            ) if op.is_float() => 2,
            Some(
                Class::Arithmetic
                | Class::Division
                | Class::Logic
                | Class::Comparison
                | Class::Video,
            ) => 3,
            Some(Class::Conversion) => 4,
            Some(Class::Memory | Class::Texture) => 5,
            Some(Class::Matrix) => 6,
            Some(Class::Warp) => 7,
            Some(Class::Synchronization) => 8,
            Some(Class::Control) => 9,
            _ => 10,
        };
        self.mix[mix_index] += uses;
        if let Some(count) = memory_count(&mut self.memory, op) {
            *count.get_or_insert(0) += uses;
        }
    }
}

/// The mnemonic or special register that this version does not know.
fn unmodelled_word(function: &Function<'_>, inst: &Instruction, op: Op) -> Option<String> {
    match *function.sources(inst) {
        _ if !op.is_known => Some(function.mnemonic(inst).to_string()),
        [Operand::Symbol(id) | Operand::Invalid(id)] if function.symbol(id) == Symbol::Unknown => {
            Some(function.name(id).to_owned())
        }
        _ => None,
    }
}

/// Whether it only copies one of the body's registers to the whole of another.
fn is_copy(function: &Function<'_>, inst: &Instruction, op: Op) -> bool {
    let (Kind::Move, None, Some(to), [from]) =
        (op.kind, inst.guard, function.destination(inst), function.sources(inst))
    else {
        return false;
    };
    // A vector register is decoded as its elements, and so looks like `{a, b}`, which packs.
    let named = |operand| match *function.elements(operand) {
        [Operand::Register(first), ref rest @ ..] => {
            let register = function.registers()[first];
            (rest.is_empty() || register.element.is_some()).then_some((register, rest.len()))
        }
        _ => None,
    };
    named(from).is_some_and(|(register, _)| matches!(register.origin, Origin::Body(_)))
        && named(to).is_some_and(|(register, others)| register.element.is_none() || others > 0)
}

fn memory_count(memory: &mut Memory, op: Op) -> Option<&mut Option<u32>> {
    let (loads, stores) = match op.space {
        _ if matches!(op.kind, Kind::Barrier | Kind::Sync) => {
            return Some(&mut memory.synchronizations);
        }
        _ if op.kind == Kind::Atomic => return Some(&mut memory.atomics),
        _ if matches!(op.kind, Kind::AsyncCopy | Kind::BulkCopy) => {
            return Some(&mut memory.async_copies);
        }
        Some(StateSpace::Global) => (&mut memory.global_loads, &mut memory.global_stores),
        Some(StateSpace::Shared) => (&mut memory.shared_loads, &mut memory.shared_stores),
        Some(StateSpace::Local) => (&mut memory.local_loads, &mut memory.local_stores),
        Some(StateSpace::Const) => {
            return (op.kind == Kind::Load).then_some(&mut memory.constant_loads);
        }
        None => (&mut memory.generic_loads, &mut memory.generic_stores),
        Some(_) => return None,
    };
    match op.kind {
        Kind::Load | Kind::LoadMatrix | Kind::LoadFragment => Some(loads),
        Kind::Store | Kind::StoreMatrix | Kind::StoreFragment => Some(stores),
        _ => None,
    }
}
