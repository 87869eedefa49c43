//! Updates of one global word that every block makes with a plain load and store, as in `if (tid == 0) *total += x`.
//!
//! Block 0 shows the candidates. A run with an unknown block index then shows whether the others make them too.

use ptxlens_parser::StateSpace;
use ptxlens_report::Operation;
use rustc_hash::FxHashMap;

use super::Certainty;
use super::footprint::Footprint;
use crate::code::{InstId, Kind, Operand};
use crate::facts::Facts;
use crate::launch::Setup;
use crate::limits::{Budget, OverBudget};
use crate::symbolic::{self, Assumptions, Meaning, Trace};

pub(crate) struct Update {
    pub(crate) load: InstId,
    pub(crate) store: InstId,
    pub(crate) certainty: Certainty,
}

pub(crate) fn updates_by_every_block(
    facts: &Facts<'_>,
    setup: &Setup,
) -> Result<Vec<Update>, OverBudget> {
    let code = &facts.program.code;
    let certainty = match setup.grid.map(|grid| grid.sizes()) {
        Some([1, 1, 1]) => return Ok(Vec::new()),
        Some(_) => Certainty::Certain,
        None => Certainty::IfSeveralBlocks,
    };
    let may_take_turns = || {
        code.effects().any(|(_, inst)| {
            inst.op.is_ordered || matches!(inst.op.kind, Kind::Atomic | Kind::Call)
        })
    };
    if fixed_updates(facts, &facts.trace)?.is_empty() || may_take_turns() {
        return Ok(Vec::new());
    }
    if setup.grid.is_none() && !code.reads_block_index() {
        return Ok(Vec::new());
    }
    let any_block = symbolic::run_any_block(&facts.inputs(setup.block, &setup.arguments));
    let found = fixed_updates(facts, &any_block)?.into_iter();
    Ok(found.map(|(load, store)| Update { load, store, certainty }).collect())
}

/// The loads and stores that surely run, at an address in which only parameters and variables have a part.
fn fixed_updates(facts: &Facts<'_>, trace: &Trace) -> Result<Vec<(InstId, InstId)>, OverBudget> {
    let (domain, mut budget) = (&trace.domain, Budget::for_pairs_of(trace.log.events.len()));
    let events = trace.log.events.iter().enumerate().filter(|(_, event)| {
        event.space == Some(StateSpace::Global)
            && !event.visit.assumptions.intersects(Assumptions::OPEN | Assumptions::BLOCK_ZERO)
    });
    let footprints =
        events.filter_map(|(order, event)| Footprint::of(domain, order, event)).filter(|it| {
            domain.terms(it.address).iter().all(|term| {
                matches!(
                    domain.symbols[term.symbol].meaning,
                    Meaning::Parameter(_) | Meaning::Named(Operand::Variable(_))
                )
            })
        });
    let (mut loads, mut found) = (FxHashMap::default(), Vec::new());
    for access in footprints {
        let key = (access.address, access.threads());
        if access.event.operation == Operation::Load {
            loads.insert(key, access);
        } else if let Some(load) =
            loads.remove(&key).filter(|it| !found.contains(&(it.inst(), access.inst())))
        {
            budget.spend(facts.program.code.insts.len())?;
            found.extend(access.updates(facts, &load).then(|| (load.inst(), access.inst())));
        }
    }
    Ok(found)
}
