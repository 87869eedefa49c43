//! Accesses that leave the shared, local or constant array that their address is computed from.

use ptxlens_parser::StateSpace;
use ptxlens_report::Operation;
use rustc_hash::FxHashSet;

use super::Certainty;
use crate::code::{InstId, Kind, Operand, SHARED_START, VariableId};
use crate::dataflow::Arrays;
use crate::facts::Facts;
use crate::ssa::Program;
use crate::symbolic::{Assumptions, Column, Event, Meaning, Sum};

/// The instructions looked through from an address to the mask on its index.
const MOST_DEPTH: u32 = 6;

pub(crate) struct Overrun {
    pub(crate) inst: InstId,
    pub(crate) space: StateSpace,
    pub(crate) operation: Operation,
    pub(crate) array: VariableId,
    pub(crate) is_dynamic: bool,
    pub(crate) size: i64,
    /// The byte that is furthest outside.
    pub(crate) byte: i64,
    /// The first that leaves the array, and how many do. `None` where data decides.
    pub(crate) threads: Option<(usize, usize)>,
    pub(crate) certainty: Certainty,
}

pub(crate) fn overruns(facts: &Facts<'_>, dynamic_bytes: Option<u64>) -> Vec<Overrun> {
    let (mut arrays, mut found) = (Arrays::new(&facts.program), Vec::new());
    let mut reported = FxHashSet::default();
    for event in &facts.trace.log.events {
        let Some(space) = event.space.filter(|&space| space != StateSpace::Global) else {
            continue;
        };
        let Some(certainty) = Certainty::of(&event.visit) else { continue };
        // Whether a loop goes round again is just what keeps a correct index inside its array.
        if certainty != Certainty::Certain && event.visit.is_repeat
            || reported.contains(&event.visit.inst)
        {
            continue;
        }
        let Some(array) = arrays.of(event.base) else { continue };
        let (key, variable) = facts.program.code.variables[array];
        let is_dynamic = facts.shared.is_dynamic(key);
        let size =
            if is_dynamic { dynamic_bytes } else { variable.bytes().filter(|&size| size > 0) };
        let Some(size) =
            size.and_then(|size| i64::try_from(size).ok()).filter(|_| variable.space == space)
        else {
            continue;
        };
        let exact = event
            .extent
            .and_then(|(address, bytes)| Some((offsets_in(facts, array, address)?, bytes)));
        let outside = match exact {
            Some((offsets, bytes)) => outside(facts, event, offsets, bytes, size)
                .map(|(byte, threads)| (byte, Some(threads), certainty)),
            None => last_byte_by_mask(facts, event)
                .filter(|&byte| byte >= size)
                .map(|byte| (byte, None, Certainty::IfMaskIsFilled)),
        };
        if let Some((byte, threads, certainty)) = outside {
            let (inst, operation) = (event.visit.inst, event.operation);
            reported.insert(inst);
            found.push(Overrun {
                inst,
                space,
                operation,
                array,
                is_dynamic,
                size,
                byte,
                threads,
                certainty,
            });
        }
    }
    found
}

/// Each thread's offset from the start of a variable, if it is known.
pub(super) fn offsets_in(facts: &Facts<'_>, array: VariableId, address: Sum) -> Option<Column> {
    let domain = &facts.trace.domain;
    let start = match (
        facts.shared.offset_of(facts.program.code.variables[array].0),
        domain.terms(address),
    ) {
        (Some(offset), []) => SHARED_START.wrapping_add_unsigned(offset),
        (None, [term])
            if term.factor == Column::of(1)
                && domain.symbols[term.symbol].meaning
                    == Meaning::Named(Operand::Variable(array)) =>
        {
            0
        }
        _ => return None,
    };
    Some(Column { base: address.column.base.wrapping_sub(start), ..address.column })
}

fn outside(
    facts: &Facts<'_>,
    event: &Event,
    offsets: Column,
    bytes: u32,
    size: i64,
) -> Option<(i64, (usize, usize))> {
    let (domain, last) = (&facts.trace.domain, size - i64::from(bytes));
    if domain.columns.extremes(offsets).is_some_and(|(least, most)| least >= 0 && most <= last) {
        return None;
    }
    // These spaces have 32-bit addresses, and the hardware ignores the bits above.
    let threads = domain
        .masks
        .threads(event.visit.threads.likely)
        .map(|thread| (thread, i64::from(domain.columns.at(offsets, thread) as i32)));
    let outside = threads.filter(|(_, offset)| !(0..=last).contains(offset));
    let bytes = outside
        .clone()
        .map(|(_, offset)| if offset < 0 { offset } else { offset + i64::from(bytes) - 1 });
    Some((bytes.max_by_key(|byte| byte.abs())?, (outside.clone().next()?.0, outside.count())))
}

/// For an access such as `table[key & 255]` that no test on data guards.
fn last_byte_by_mask(facts: &Facts<'_>, event: &Event) -> Option<i64> {
    let code = &facts.program.code;
    let inst = &code.insts[event.visit.inst];
    if event.visit.assumptions.intersects(Assumptions::UNDECIDED)
        || !matches!(inst.op.kind, Kind::Load | Kind::Store | Kind::Atomic)
    {
        return None;
    }
    let offset = facts.program.values.constant(code, code.source(inst, 1))?;
    let bytes = inst.mnemonic?.access_bytes()?;
    greatest(&facts.program, event.base, MOST_DEPTH)?
        .checked_add(offset)?
        .checked_add(i64::from(bytes) - 1)
}

/// The most that an expression of masked data can be, with a variable's address taken as 0.
fn greatest(program: &Program<'_>, operand: Operand, depth: u32) -> Option<i64> {
    let Program { code, values, .. } = program;
    match values.moved(code, operand) {
        Operand::Variable(_) => return Some(0),
        Operand::Constant(constant) => return Some(constant),
        _ => {}
    }
    let (inst, depth) = (&code.insts[values.def_inst(operand)?], depth.checked_sub(1)?);
    let of = |index| greatest(program, code.source(inst, index), depth);
    let constant = values.constant(code, code.source(inst, 1)).filter(|&it| it > 0);
    match inst.op.kind {
        Kind::Convert | Kind::ToGeneric | Kind::FromGeneric => of(0),
        Kind::Add => of(0)?.checked_add(of(1)?),
        Kind::Shl => of(0)?.checked_mul(2i64.checked_pow(constant?.try_into().ok()?)?),
        Kind::Mul(_) => of(0)?.checked_mul(constant?),
        Kind::Mad(_) => of(0)?.checked_mul(constant?)?.checked_add(of(2)?),
        // Compilers write the zero extension of a byte or a half as a mask too.
        Kind::And => constant.filter(|&mask| {
            loaded_bits(program, code.source(inst, 0)).is_some_and(|bits| mask.count_ones() < bits)
        }),
        _ => None,
    }
}

/// The width of the load that a value is, apart from a shift by a constant.
fn loaded_bits(Program { code, values, .. }: &Program<'_>, operand: Operand) -> Option<u32> {
    let mut inst = &code.insts[values.def_inst(operand)?];
    let mut dropped = 0;
    if matches!(inst.op.kind, Kind::Shl | Kind::Shr) {
        let shift = u32::try_from(values.constant(code, code.source(inst, 1))?).ok()?;
        dropped = if inst.op.kind == Kind::Shr { shift } else { 0 };
        inst = &code.insts[values.def_inst(code.source(inst, 0))?];
    }
    let is_data = inst.op.kind == Kind::Load && inst.op.space != Some(StateSpace::Param);
    inst.op.ty.bits().checked_sub(dropped).filter(|_| is_data)
}
