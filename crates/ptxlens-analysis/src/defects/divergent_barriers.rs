//! Barrier divergence (Betts and others, "GPUVerify", 2012): a barrier that is control dependent on a branch which
//! was seen to part a block's threads.
//!
//! From each side of the branch, a search runs up to the immediate post-dominator, where the threads reconverge. In
//! `if (tid < 64) { barrier; } store;` one side meets a barrier and the other goes on, so it is reported.

use ptxlens_ir::index::Table;
use ptxlens_parser::StateSpace;
use ptxlens_report::Space;

use crate::code::{Inst, InstId, Kind, Operand};
use crate::dataflow::first_site_from;
use crate::facts::Facts;
use crate::limits::{Budget, OverBudget};
use crate::ssa::{BlockId, Program};
use crate::symbolic::Divergence;

pub(crate) struct Divergent {
    pub(crate) barrier: InstId,
    pub(crate) branch: InstId,
    pub(crate) divergence: Divergence,
    /// Whether the threads that skip it meet no other barrier. A compiler makes the same of an early `return` that
    /// stores something first.
    pub(crate) may_be_exit: bool,
    /// Where the thread dependence enters.
    pub(crate) origin: InstId,
}

/// Adds them to `found`, which keeps what was found before any budget ran out.
pub(crate) fn divergent_barriers(
    facts: &Facts<'_>,
    found: &mut Vec<Divergent>,
) -> Result<(), OverBudget> {
    let Program { code, cfg, .. } = &facts.program;
    if facts.trace.blocks.values().all(|profile| profile.divergence.is_none()) {
        return Ok(());
    }
    let barrier_in: Table<BlockId, _> = cfg
        .blocks()
        .map(|block| code.effects_in(cfg, block).find(|&id| code.is_block_barrier(id)))
        .collect();
    if barrier_in.values().all(Option::is_none) {
        return Ok(());
    }
    let goes_on = leads_to(&facts.program, has_effect);
    let meets_barrier = leads_to(&facts.program, |inst| inst.op.kind == Kind::Barrier);
    let mut seen: Table<BlockId, Option<(BlockId, BlockId)>> =
        Table::filled(cfg.block_count(), None);
    let mut budget = Budget::for_pairs_of(cfg.block_count());
    for (block, profile) in facts.trace.blocks.iter() {
        let divergence = profile.divergence.filter(|&divergence| is_evidence(facts, divergence));
        let (Some(divergence), Some(reconvergence), Some(branch)) =
            (divergence, cfg.post_dominators.parent(block), code.branch_of(cfg, block))
        else {
            continue;
        };
        // Threads that fail the same check again go on only from where that one ends.
        let resumed = if checks_again(&facts.program, block, reconvergence) {
            cfg.post_dominators.parent(reconvergence)
        } else {
            Some(reconvergence)
        };
        let do_others_go_on = resumed.is_some_and(|resumed| goes_on[resumed]);
        let mut first_barrier = |start: BlockId| {
            let mut work = vec![start];
            while let Some(next) = work.pop() {
                budget.spend(cfg.successors[next].len())?;
                if next != reconvergence
                    && cfg.can_finish(next)
                    && seen[next].replace((block, start)) != Some((block, start))
                {
                    work.extend(&cfg.successors[next]);
                    if let Some(barrier) = barrier_in[next] {
                        return Ok(Some(barrier));
                    }
                }
            }
            Ok(None)
        };
        let barriers = cfg.successors[block].iter().map(|&side| first_barrier(side));
        let barriers = barriers.collect::<Result<Vec<_>, _>>()?;
        // Whole warps may wait at different instructions of one barrier, as specialised warps do.
        let is_fault = match barriers.iter().all(Option::is_some) {
            // So may lanes, at one that is not aligned.
            true => {
                let is_aligned = |&it: &InstId| !code.is_unaligned_barrier(it);
                profile.splits_a_warp
                    && barriers[0] != barriers[1]
                    && barriers.iter().flatten().any(is_aligned)
            }
            false => do_others_go_on,
        };
        let is_assertion = cfg.successors[block].iter().any(|&side| !cfg.can_finish(side));
        if let Some(&barrier) =
            barriers.iter().flatten().next().filter(|_| is_fault && !is_assertion)
        {
            let is_in_loop = cfg.innermost[block].is_some();
            let may_be_exit =
                !is_in_loop && barriers.contains(&None) && !meets_barrier[reconvergence];
            found.push(Divergent {
                barrier,
                branch,
                divergence,
                may_be_exit,
                origin: facts.uniformity.branches[block].because,
            });
        }
    }
    Ok(())
}

/// Data counts only if threads read it from global memory at addresses of their own. Shared memory often holds copies
/// of one value.
fn is_evidence(facts: &Facts<'_>, divergence: Divergence) -> bool {
    let Divergence::Data(load) = divergence else { return true };
    let site = first_site_from(&facts.sites, load);
    let is_global = site < facts.sites.end()
        && (facts.sites[site].inst, facts.sites[site].space) == (load, Space::Global);
    let address = is_global.then(|| facts.trace.sites[site].first.sample()).flatten();
    address.is_some_and(|sample| {
        facts.trace.domain.lane_stride(sample).is_some_and(|stride| stride != 0)
    })
}

/// Whether `later` does nothing but branch on a comparison that `block` has branched on, alone or with another.
fn checks_again(
    Program { code, cfg, values }: &Program<'_>,
    block: BlockId,
    later: BlockId,
) -> bool {
    let definitions = |operands: &[Operand]| -> Vec<_> {
        operands
            .iter()
            .filter_map(|&operand| Some(&code.insts[values.def_inst(operand)?]))
            .collect()
    };
    let compared = |block| -> Vec<_> {
        let guard = code.branch_of(cfg, block).and_then(|branch| code.guard(&code.insts[branch]));
        let parts = definitions(guard.as_slice()).into_iter().flat_map(|inst| match inst.op.kind {
            Kind::And | Kind::Or | Kind::Not => definitions(code.sources(inst)),
            _ => vec![inst],
        });
        parts
            .filter(|inst| matches!(inst.op.kind, Kind::Compare(_)))
            .map(|inst| code.sources(inst))
            .collect()
    };
    let first = compared(block);
    !code.effects_in(cfg, later).any(|id| has_effect(&code.insts[id]))
        && compared(later).iter().any(|again| first.contains(again))
}

fn has_effect(inst: &Inst<'_>) -> bool {
    match inst.op.kind {
        Kind::Store => inst.op.space != Some(StateSpace::Local),
        kind => matches!(
            kind,
            Kind::Atomic | Kind::Barrier | Kind::Call | Kind::StoreFragment | Kind::BulkCopy
        ),
    }
}

/// Whether such an instruction can run from the top of each block on.
fn leads_to(
    Program { code, cfg, .. }: &Program<'_>,
    is_wanted: fn(&Inst<'_>) -> bool,
) -> Table<BlockId, bool> {
    let mut leads = Table::filled(cfg.block_count(), false);
    let mut work: Vec<_> = cfg
        .blocks()
        .filter(|&block| code.effects_in(cfg, block).any(|id| is_wanted(&code.insts[id])))
        .collect();
    while let Some(block) = work.pop() {
        if !std::mem::replace(&mut leads[block], true) {
            work.extend(&cfg.predecessors[block]);
        }
    }
    leads
}
