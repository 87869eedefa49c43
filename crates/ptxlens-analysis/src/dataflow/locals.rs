//! Private arrays that are indexed at run time, which defeats scalar replacement of aggregates (Muchnick, "Advanced
//! Compiler Design and Implementation", 12.2).
//!
//! Each address is traced up its use-def chain to a variable. `depot + 16` is a constant place, which can become a
//! register. `depot + 16 + 4 * i` is an indexed access to the array at offset 16.

use std::collections::{BTreeMap, BTreeSet};

use ptxlens_parser::StateSpace;

use crate::code::{InstId, Kind, Operand, VariableId};
use crate::ssa::Program;

/// Instructions and phis looked through to find the array behind an address.
const SEARCH_BUDGET: u32 = 64;
/// The start of the name of the table with which `sinf` and its kin reduce a large argument.
pub(crate) const REDUCTION_TABLE: &str = "__cudart_i2opi";

pub(crate) struct IndexedLocal {
    /// Those with a computed index. There is at least one.
    pub(crate) accesses: Vec<InstId>,
    /// Whether all that is stored there is kernel parameters, at constant places.
    pub(crate) is_parameter_copy: bool,
    pub(crate) is_in_loop: bool,
    /// Of all the function's private arrays, which compilers put in one variable.
    pub(crate) bytes: u64,
}

/// A variable, and the offset in it from which an address is computed.
type Array = (VariableId, i64);

pub(crate) fn indexed_locals(program: &Program<'_>) -> Vec<IndexedLocal> {
    let Program { code, cfg, .. } = program;
    if code.variables.values().all(|(_, variable)| variable.space != StateSpace::Local) {
        return Vec::new();
    }
    let mut indexed: BTreeMap<Array, Vec<InstId>> = BTreeMap::new();
    let (mut reduction_blocks, mut computed) = (BTreeSet::new(), BTreeSet::new());
    for (id, inst) in
        code.effects().filter(|(_, inst)| matches!(inst.op.kind, Kind::Load | Kind::Store))
    {
        let is_candidate = matches!(
            inst.op.space,
            None | Some(StateSpace::Local | StateSpace::Global | StateSpace::Const)
        );
        let found = is_candidate
            .then(|| root(program, code.source(inst, 0), &mut { SEARCH_BUDGET }))
            .flatten();
        let Some((array, is_indexed)) = found else { continue };
        let variable = code.variables[array.0].1;
        if variable.name.contains(REDUCTION_TABLE) {
            reduction_blocks.extend(cfg.block_of[id]);
        } else if variable.space == StateSpace::Local {
            let is_computed = |&value: &Operand| !is_parameter(program, value);
            if inst.op.kind == Kind::Store
                && (is_indexed || code.sources(inst).iter().skip(2).any(is_computed))
            {
                computed.insert(array.0);
            }
            indexed.entry(array).or_default().extend(is_indexed.then_some(id));
        }
    }
    let is_reduction =
        |&id: &InstId| cfg.block_of[id].is_some_and(|block| reduction_blocks.contains(&block));
    let arrays = indexed.iter().filter(|(_, accesses)| !accesses.iter().any(is_reduction));
    let mut found: BTreeMap<VariableId, IndexedLocal> = BTreeMap::new();
    for (&(variable, _), accesses) in arrays {
        let bytes = code.variables[variable].1.bytes().unwrap_or(0);
        for &access in accesses {
            let local = found.entry(variable).or_insert(IndexedLocal {
                accesses: Vec::new(),
                bytes,
                is_parameter_copy: !computed.contains(&variable),
                is_in_loop: false,
            });
            local.accesses.push(access);
            local.is_in_loop |= cfg.loop_depth(access) > 0;
        }
    }
    found.into_values().collect()
}

/// The array that an address lies in, and whether its place there is computed.
fn root(program: &Program<'_>, address: Operand, budget: &mut u32) -> Option<(Array, bool)> {
    let Program { code, values, .. } = program;
    *budget = budget.checked_sub(1)?;
    if let Operand::Variable(variable) = address {
        return Some(((variable, 0), false));
    }
    if let Some(phi) = values.phi(address.value()?) {
        let (array, is_indexed) = root(program, Operand::Value(*phi.inputs.first()?), budget)?;
        return Some((array, is_indexed || phi.inputs.len() > 1));
    }
    let inst = &code.insts[values.def_inst(address)?];
    let (first, second) = (code.source(inst, 0), code.source(inst, 1));
    match (inst.op.kind, values.constant(code, second)) {
        (Kind::Move | Kind::Convert | Kind::ToGeneric | Kind::FromGeneric, _) => {
            root(program, first, budget)
        }
        // Only a constant added to the variable itself picks the array. Later ones move within it.
        (Kind::Add, Some(offset)) if is_whole_variable(program, first) => {
            root(program, first, budget).map(|((variable, _), _)| ((variable, offset), false))
        }
        (Kind::Add | Kind::Or, Some(_)) => root(program, first, budget),
        (Kind::Add | Kind::Select, _) => {
            Some((root(program, first, budget).or_else(|| root(program, second, budget))?.0, true))
        }
        (Kind::Sub, _) => Some((root(program, first, budget)?.0, true)),
        (Kind::Mad(_), _) => Some((root(program, code.source(inst, 2), budget)?.0, true)),
        _ => None,
    }
}

fn is_parameter(Program { code, values, .. }: &Program<'_>, value: Operand) -> bool {
    values.def_inst(value).is_some_and(|id| code.insts[id].op.space == Some(StateSpace::Param))
}

fn is_whole_variable(Program { code, values, .. }: &Program<'_>, operand: Operand) -> bool {
    let cast = values
        .def_inst(operand)
        .map(|id| &code.insts[id])
        .filter(|inst| inst.op.kind == Kind::ToGeneric);
    matches!(
        values.moved(code, cast.map_or(operand, |cast| code.source(cast, 0))),
        Operand::Variable(_)
    )
}
