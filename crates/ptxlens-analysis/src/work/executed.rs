//! The work of launches that were run. How often each instruction ran and where each access went are exact. What ptxas
//! makes of an instruction is the same model as without a run.

use ptxlens_hardware::{Gpu, Rates};
use ptxlens_parser::Keyword;
use ptxlens_report::{
    Counts, Measured, Operation, Runs, Space, Traffic, Work, WorkScope, WorkSource, build,
};

use super::instructions::Instructions;
use super::{Shares, costed, spill_requests};
use crate::code::{InstId, Kind};
use crate::dataflow::{SiteId, first_site_from};
use crate::executed::{Executed, worst_request};
use crate::facts::Facts;
use crate::launch::Setup;
use crate::memory::is_combined;
use crate::merging::Merge;

pub(crate) fn executed_work(
    facts: &Facts<'_>,
    executed: &Executed<'_>,
    setup: &Setup,
    measured: Option<&Measured>,
) -> (Work, Shares) {
    let (program, execution) = (&facts.program, executed.execution);
    let instructions = Instructions::new(facts, setup);
    let (mut total, mut by_inst, mut widths, mut runs) =
        (Counts::default(), Vec::new(), [0.0; 2], 0.0);
    let all_updates = execution.accesses.iter().map(|it| it.updates).sum::<u64>().max(1) as f64;
    for (id, inst) in program.code.insts.iter() {
        // Each `ret` is a jump to the one exit, which has no place in the text.
        let (weight, ran) = match id == program.code.exit {
            true => (1.0, build!(Runs { warps: execution.warps })),
            false => (executed.weight(program, id), executed.runs(inst)),
        };
        if weight == 0.0 || ran.warps == 0 {
            continue;
        }
        let mut counts = Counts::default();
        instructions.count(id, weight * ran.warps as f64, weight * ran.threads as f64, &mut counts);
        for traffic in executed.traffic(inst) {
            counts.add(&traffic_counts(facts, id, traffic), weight);
            if let Some(width) = global_width(facts, id, traffic) {
                widths = [
                    widths[0] + f64::from(width) * traffic.bytes as f64,
                    widths[1] + traffic.bytes as f64,
                ];
            }
        }
        counts.serial_updates =
            execution.serial_updates as f64 * counts.atomic_updates / all_updates;
        total.add(&counts, 1.0);
        runs += weight * ran.warps as f64;
        by_inst.push((id, counts));
    }
    total.spill_requests = spill_requests(facts, runs, measured);
    total.round(0);
    total.access_width =
        if widths[1] > 0.0 { (widths[0] / widths[1] * 10.0).round() / 10.0 } else { 0.0 };
    let gpu = setup.gpu.unwrap_or_else(|| Gpu::nearest_to(setup.arch));
    let rates = Rates::per_launch(gpu, (execution.blocks / execution.launches.max(1)).max(1));
    let shares = Shares::new(facts, setup, &rates, rates.bound(&total), |visit| {
        by_inst.iter().for_each(|(id, counts)| visit(*id, counts))
    });
    let mut work = costed(facts, setup, gpu, &rates, total, &shares);
    (work.source, work.per) = (WorkSource::Executed, WorkScope::Launch);
    (work, shares)
}

fn site_of(facts: &Facts<'_>, id: InstId) -> Option<SiteId> {
    Some(first_site_from(&facts.sites, id))
        .filter(|&site| site < facts.sites.end() && facts.sites[site].inst == id)
}

fn global_width(facts: &Facts<'_>, id: InstId, traffic: &Traffic) -> Option<u32> {
    let site = site_of(facts, id).filter(|_| traffic.space == Space::Global)?;
    facts.sites[site].bytes.filter(|_| {
        matches!(
            facts.program.code.insts[id].op.kind,
            Kind::Load | Kind::Store | Kind::Atomic | Kind::AsyncCopy
        )
    })
}

/// L1 is taken to keep all that a block has read, as it is without a run.
fn traffic_counts(facts: &Facts<'_>, id: InstId, traffic: &Traffic) -> Counts {
    let (inst, mut counts) = (&facts.program.code.insts[id], Counts::default());
    let site = site_of(facts, id);
    let (requests, cost, wavefronts) =
        (traffic.requests as f64, traffic.cost as f64, traffic.wavefronts as f64);
    let is_copy = matches!(inst.op.kind, Kind::AsyncCopy | Kind::BulkCopy);
    if traffic.space == Space::Shared {
        *match traffic.operation {
            Operation::Load => &mut counts.shared_load_wavefronts,
            Operation::Store => &mut counts.shared_store_wavefronts,
            _ => &mut counts.other_wavefronts,
        } = wavefronts;
        (counts.memory_requests, counts.merged_wavefronts) =
            match site.map_or(Merge::Alone, |site| facts.merges[site]) {
                Merge::Alone => (if is_copy { 0.0 } else { requests }, 0.0),
                Merge::Follower(_) => (0.0, wavefronts),
                Merge::Leader(merged) => {
                    let (addresses, active) = worst_request(traffic);
                    (
                        requests,
                        wavefronts - requests * f64::from(merged.cost(&addresses, active).actual),
                    )
                }
            };
        return counts;
    }
    if inst.op.kind != Kind::BulkCopy {
        (counts.memory_requests, counts.other_wavefronts) = (requests, wavefronts);
    }
    match traffic.operation {
        Operation::Load => counts.global_load_sectors = cost,
        Operation::Store => counts.global_store_sectors = cost,
        _ if site.is_some_and(|site| is_combined(facts, &facts.sites[site])) => {
            counts.atomic_updates = cost
        }
        _ => counts.atomic_updates = traffic.updates as f64,
    }
    let is_written = traffic.operation != Operation::Load;
    let bypasses = is_written
        || inst.op.is_ordered
        || inst.op.kind == Kind::BulkCopy
        || inst.has(Keyword::Cg)
        || inst.has(Keyword::Cv);
    counts.l2_sectors = if bypasses { cost } else { traffic.new_sectors as f64 };
    counts.dram_sectors = traffic.dram_sectors as f64;
    counts.async_bytes = if is_copy { traffic.bytes as f64 } else { 0.0 };
    *if is_written { &mut counts.bytes_stored } else { &mut counts.bytes_read } =
        traffic.new_bytes as f64;
    counts
}
