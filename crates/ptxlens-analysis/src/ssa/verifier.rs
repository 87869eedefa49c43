//! The SSA verifier, which debug builds run on every kernel.

use ptxlens_ir::index::Table;

use super::{BlockId, Definition, Program, Values};
use crate::code::{InstId, Value};

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Violation {
    /// It is written twice or never, or not where its entry in [`Values`] says.
    NotDefinedOnce(Value),
    /// A use in this block can be reached without passing the definition.
    NotDominated(Value, BlockId),
    /// It is used in this block, outside the loop that defines it, and not by a phi on the way out.
    EscapesLoop(Value, BlockId),
    /// The phi does not have one input for each predecessor.
    PhiArity(Value),
}

pub(super) fn verify(program: &Program<'_>) -> Result<(), Violation> {
    let Program { code, cfg, values } = program;
    let mut is_defined: Table<Value, bool> = Table::filled(values.len(), false);
    is_defined[Values::UNDEFINED] = true;
    let mut define = |value: Value, definition, block| {
        let info = values.info[value];
        let is_first = !std::mem::replace(&mut is_defined[value], true);
        let is_as_recorded = info.definition == definition && info.block == block;
        (is_first && is_as_recorded).then_some(()).ok_or(Violation::NotDefinedOnce(value))
    };
    for block in cfg.blocks() {
        for (phi, index) in values.phis[block].iter().zip(0..) {
            define(phi.value, Definition::Phi(index), block)?;
            if phi.inputs.len() != cfg.predecessors[block].len() {
                return Err(Violation::PhiArity(phi.value));
            }
            for (&input, &from) in phi.inputs.iter().zip(&cfg.predecessors[block]) {
                check_use(program, input, from, None)?;
            }
        }
        for id in cfg.insts(block) {
            let inst = &code.insts[id];
            code.read(inst).try_for_each(|value| check_use(program, value, block, Some(id)))?;
            code.written(inst).try_for_each(|value| define(value, Definition::Inst(id), block))?;
        }
    }
    let missing = is_defined.iter().find(|&(_, &is_defined)| !is_defined);
    missing.map_or(Ok(()), |(value, _)| Err(Violation::NotDefinedOnce(value)))
}

/// A use by an instruction of `block`, or else by a phi on an edge out of it.
fn check_use(
    Program { cfg, values, .. }: &Program<'_>,
    value: Value,
    block: BlockId,
    user: Option<InstId>,
) -> Result<(), Violation> {
    let info = values.info[value];
    let is_dominated = match (info.definition, user) {
        (Definition::Undefined, _) => return Ok(()),
        (Definition::Inst(definer), Some(user)) if info.block == block => definer < user,
        _ => cfg.dominators.dominates(info.block, block),
    };
    if !is_dominated {
        return Err(Violation::NotDominated(value, block));
    }
    let stays_in_loop = cfg.innermost[info.block].is_none_or(|id| cfg.loops[id].contains(block));
    stays_in_loop.then_some(()).ok_or(Violation::EscapesLoop(value, block))
}
