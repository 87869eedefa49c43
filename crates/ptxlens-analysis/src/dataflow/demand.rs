//! Demanded bits, as in LLVM's pass of that name, counted in words: how much of each value anything needs.
//!
//! ptxas drops dead code, and the high half of a 64-bit value that ends up as a 32-bit one or as a shared or local
//! address. In `w = a + b; n = cvt.u32.u64 w`, all of `w`, `a` and `b` take one register each.

use ptxlens_ir::index::Table;
use ptxlens_parser::StateSpace;

use crate::code::{Code, Inst, Kind, Product, Value};
use crate::ssa::{Definition, Program};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Demand {
    None,
    LowWord,
    All,
}

pub(crate) fn demands(Program { code, cfg, values }: &Program<'_>) -> Table<Value, Demand> {
    let mut demands = Table::filled(values.len(), Demand::None);
    // Uses follow definitions, so one walk backwards settles all but what loops carry.
    let mut carried = Vec::new();
    for block in cfg.blocks().rev() {
        for inst in cfg.insts(block).rev().map(|id| &code.insts[id]) {
            let mut of_result = if is_kept(inst) { Demand::All } else { Demand::None };
            for value in code.written(inst) {
                of_result = of_result.max(demands[value]);
            }
            if of_result != Demand::None {
                of_inputs(code, inst, of_result, |value, demand| {
                    demands[value] = demands[value].max(demand)
                });
            }
        }
        for phi in &values.phis[block] {
            for &input in &phi.inputs {
                if values.info[input].block >= block {
                    carried.push((input, demands[phi.value]));
                } else {
                    demands[input] = demands[input].max(demands[phi.value]);
                }
            }
        }
    }
    while let Some((value, demand)) = carried.pop() {
        if demands[value] >= demand {
            continue;
        }
        demands[value] = demand;
        match values.info[value].definition {
            Definition::Inst(id) if !is_kept(&code.insts[id]) => {
                of_inputs(code, &code.insts[id], demand, |input, demand| {
                    carried.push((input, demand))
                });
            }
            _ => {
                let inputs = values.phi(value).into_iter().flat_map(|phi| &phi.inputs);
                carried.extend(inputs.map(|&input| (input, demand)));
            }
        }
    }
    demands
}

#[inline(always)]
fn of_inputs(
    code: &Code<'_>,
    inst: &Inst<'_>,
    of_result: Demand,
    mut need: impl FnMut(Value, Demand),
) {
    let usual = of_input(inst, of_result);
    let is_short_address = inst.op.kind.has_address()
        && matches!(
            inst.op.space,
            Some(StateSpace::Shared | StateSpace::Local | StateSpace::Const)
        );
    let mut demand = if is_short_address { Demand::LowWord } else { usual };
    for operand in &code.operands[inst.input_range()] {
        if let Some(value) = operand.value() {
            need(value, demand);
        }
        demand = usual;
    }
}

/// Whether it stays even if nothing uses its results.
#[inline]
fn is_kept(inst: &Inst<'_>) -> bool {
    !inst.op.kind.is_pure() && (inst.op.kind != Kind::Load || inst.op.is_ordered)
}

#[inline]
fn of_input(inst: &Inst<'_>, of_result: Demand) -> Demand {
    match inst.op.kind {
        Kind::Convert if inst.op.ty.bits() <= 32 => Demand::LowWord,
        Kind::FromGeneric if inst.op.space != Some(StateSpace::Global) => Demand::LowWord,
        Kind::Add
        | Kind::Sub
        | Kind::Mul(Product::Low)
        | Kind::Mad(Product::Low | Product::Wide)
        | Kind::Shl => of_result,
        Kind::And | Kind::Or | Kind::Xor | Kind::Not | Kind::Neg | Kind::Select | Kind::Move => {
            of_result
        }
        _ => Demand::All,
    }
}
