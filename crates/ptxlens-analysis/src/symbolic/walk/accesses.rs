//! Records each access as the walk comes to it.

use ptxlens_hardware::AccessPattern;
use ptxlens_ir::index::Table;
use ptxlens_parser::Comparison;
use ptxlens_report::Space;

use super::costs::{CostCache, WarpCost};
use super::loops::LoopStack;
use super::path::{Cursor, PathState};
use super::requests::RequestLog;
use crate::code::Operand;
use crate::dataflow::{Site, SiteId, Sites, UniformIn};
use crate::symbolic::domain::{Abstract, Assumptions, Condition, Domain, Mask, Sample, Sum, Width};
use crate::symbolic::evaluate::{BlockIndex, Evaluator};
use crate::symbolic::shared_log::SharedLog;
use crate::symbolic::trace::{AccessProfile, FirstPass, Uncosted};

pub(super) struct AccessRecorder {
    pub(super) profiles: Table<SiteId, AccessProfile>,
    costs: CostCache,
    /// A run that counts logs each access, and costs none.
    pub(super) log: Option<RequestLog>,
}

/// One execution of an access by the block.
#[derive(Clone, Copy)]
struct Execution {
    pattern: AccessPattern,
    address: Sum,
    active: Mask,
    assumptions: Assumptions,
}

impl AccessRecorder {
    pub(super) fn new(sites: &Sites, log: Option<RequestLog>) -> Self {
        Self {
            profiles: Table::filled(sites.len(), AccessProfile::default()),
            costs: CostCache::default(),
            log,
        }
    }

    pub(super) fn visit(
        &mut self,
        id: SiteId,
        evaluator: &mut Evaluator<'_, '_>,
        cursor: &mut Cursor,
        loops: &LoopStack,
        log: &mut SharedLog,
    ) {
        let (site, profile) = (&evaluator.inputs.sites[id], &mut self.profiles[id]);
        let state = match enabling_condition(site, evaluator) {
            Some((condition, level)) => cursor.under(condition, level, &mut evaluator.domain, log),
            None => cursor.state,
        };
        if let Some(log) = &mut self.log {
            let active = supplying_lanes(site, state.threads.likely, evaluator);
            if active != Mask::NONE {
                let address = match evaluator.operand(site.base, site.inst) {
                    Abstract::Number(base, _) => {
                        Some(address_from(base, site, &mut evaluator.domain))
                    }
                    _ => None,
                };
                log.push(id, state.share.into(), active, address, loops);
            }
            return;
        }
        profile.threads += loops.executions(state, &evaluator.domain);
        let Some(pattern) = site.pattern else { return };
        let active = supplying_lanes(site, state.threads.active(), evaluator);
        if active == Mask::NONE {
            return;
        }
        let execution = match Execution::new(site, pattern, active, state, evaluator) {
            Ok(execution) => execution,
            Err(uncosted) => return profile.give_up(uncosted),
        };
        if site.space == Space::Shared && active == state.threads.likely {
            log.record(id, execution.address, active, state.path, execution.assumptions);
        }
        match *profile {
            AccessProfile { address: None, .. } => profile.address = Some(execution.address),
            AccessProfile { address: Some(first), step: None, .. } => {
                profile.step = evaluator.domain.sub(execution.address, first);
            }
            _ => {}
        }
        self.record(id, execution, evaluator, loops);
    }

    fn record(
        &mut self,
        id: SiteId,
        execution: Execution,
        evaluator: &Evaluator<'_, '_>,
        loops: &LoopStack,
    ) {
        let Execution { pattern, address, active, mut assumptions } = execution;
        let (profile, domain) = (&mut self.profiles[id], &evaluator.domain);
        let costs = self.costs.cost(domain, pattern, address, active);
        if let WarpCost::Uncosted(uncosted) = costs.first {
            profile.give_up(uncosted);
        }
        // An iteration that stands for many has made-up alignment and lanes, so it is used only if no other runs it.
        if loops.is_in_symbolic_iteration() && profile.was_run() {
            return;
        }
        let iteration = loops.innermost().map_or(0, |active| active.iteration);
        let sample = |cost, warp| Sample { cost, warp, iteration, address, active };
        let is_first = |warp| match profile.first {
            FirstPass::NotRun => true,
            FirstPass::Costed(earlier) => warp == 0 && earlier.warp > 0,
            FirstPass::Uncosted(_) => false,
        };
        if let WarpCost::Costed { cost, warp } = costs.first
            && is_first(warp)
        {
            if matches!(evaluator.block_index, BlockIndex::Any) || loops.is_in_symbolic_iteration()
            {
                assumptions |= Assumptions::ANY_BLOCK;
            }
            let has_pointer = pattern.space() == Space::Global;
            if !domain.are_unknowns_aligned(address, pattern.period() as u32, has_pointer) {
                assumptions |= Assumptions::ALIGNED;
            }
            (profile.first, profile.assumptions) =
                (FirstPass::Costed(sample(cost, warp)), assumptions);
        }
        if let Some((cost, warp)) = costs.worst
            && profile.worst.is_none_or(|worst| cost.is_worse_than(worst.cost))
        {
            profile.worst = Some(sample(cost, warp));
        }
    }
}

impl AccessProfile {
    fn give_up(&mut self, uncosted: Uncosted) {
        match (self.first, uncosted) {
            (FirstPass::NotRun, _) => self.first = FirstPass::Uncosted(uncosted),
            (
                FirstPass::Costed(_),
                Uncosted::Address(provenance) | Uncosted::Stride { provenance, .. },
            ) => {
                self.later = self.later.or(Some(provenance));
            }
            _ => {}
        }
    }
}

impl Execution {
    fn new(
        site: &Site,
        pattern: AccessPattern,
        active: Mask,
        state: PathState,
        evaluator: &mut Evaluator<'_, '_>,
    ) -> Result<Self, Uncosted> {
        let base = evaluator.operand(site.base, site.inst);
        let domain = &mut evaluator.domain;
        let is_alone = domain.masks.warps(active).iter().all(|lanes| lanes.count_ones() <= 1);
        let is_picked =
            state.assumptions.intersects(Assumptions::PICKED) && state.threads.likely == Mask::NONE;
        let (base, assumptions) = match base {
            _ if is_picked && !is_alone => return Err(Uncosted::Lanes(state.provenance)),
            Abstract::Number(sum, assumptions) => (sum, assumptions | state.assumptions),
            // Wherever one lane goes, it costs the same.
            other if is_alone => {
                let unknown = domain.fresh(domain.provenance_of(other), true);
                (domain.scale(unknown, pattern.period()), state.assumptions)
            }
            other => return Err(Uncosted::Address(domain.provenance_of(other))),
        };
        Ok(Self { pattern, address: address_from(base, site, domain), active, assumptions })
    }
}

fn supplying_lanes(site: &Site, threads: Mask, evaluator: &mut Evaluator<'_, '_>) -> Mask {
    match site.lanes {
        u32::MAX => threads,
        lanes => evaluator.domain.masks.build(|masks, warp| masks.warps(threads)[warp] & lanes),
    }
}

fn address_from(mut base: Sum, site: &Site, domain: &mut Domain) -> Sum {
    base.column.base = base.column.base.wrapping_add(site.offset);
    if site.is_narrow { domain.wrap(base, Width { bits: 32, is_signed: true }) } else { base }
}

/// What a thread must pass to take part: the guard, and for a copy with a size, that it reads anything.
fn enabling_condition(
    site: &Site,
    evaluator: &mut Evaluator<'_, '_>,
) -> Option<(Condition, UniformIn)> {
    let inputs = evaluator.inputs;
    let (code, values) = (&inputs.program.code, &inputs.program.values);
    let guard = code.guard(&code.insts[site.inst]);
    let passes = guard.map(|guard| evaluator.condition(guard, site.inst));
    let skips = site.size.and_then(|size| match evaluator.operand(size, site.inst) {
        _ if size.value().is_some_and(|value| values.info[value].bits == 1) => {
            Some(evaluator.condition(size, site.inst))
        }
        Abstract::Number(sum, assumptions) => {
            evaluator.domain.compare(Comparison::Eq, Width::S64, sum, Sum::of(0), assumptions)
        }
        _ => None,
    });
    let both = passes.into_iter().chain(skips.map(|skips| skips.negated_if(true)));
    let level = guard.and_then(Operand::value).map(|value| inputs.uniformity.values[value].level);
    Some((both.reduce(|a, b| evaluator.domain.and(a, b))?, level.unwrap_or(UniformIn::Thread)))
}
