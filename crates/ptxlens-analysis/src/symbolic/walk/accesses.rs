//! Records each access as the walk comes to it.

use ptxlens_hardware::AccessPattern;
use ptxlens_ir::index::Table;
use ptxlens_parser::{Comparison, StateSpace};
use ptxlens_report::Space;
use smallvec::SmallVec;

use super::costs::{CostCache, WarpCost};
use super::loops::LoopStack;
use super::path::{Cursor, PathState};
use super::requests::RequestLog;
use crate::code::Operand;
use crate::dataflow::{Fragment, Site, SiteId, Sites, UniformIn};
use crate::symbolic::domain::{
    Abstract, Assumptions, Condition, Domain, Mask, Provenance, Sample, Sum, Width,
};
use crate::symbolic::evaluate::{BlockIndex, Evaluator, GENERIC_SHARED};
use crate::symbolic::log::{Event, EventLog, Time};
use crate::symbolic::sampling::Request;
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
        log: &mut EventLog,
    ) {
        if evaluator.sampling().is_some_and(|sampling| (sampling.is_follower)(id)) {
            return;
        }
        let (site, profile) = (&evaluator.inputs.sites[id], &mut self.profiles[id]);
        let state = match enabling_condition(site, evaluator) {
            Some((condition, level)) => cursor.under(condition, level, &mut evaluator.domain, log),
            None => cursor.state,
        };
        if let Some(log) = &mut self.log {
            let active = supplying_lanes(site, state.threads.likely, evaluator);
            if active != Mask::NONE {
                let address = address(site, evaluator).ok().map(|(address, _)| address);
                let sweeps = match site.space {
                    Space::Shared => SmallVec::new(),
                    _ => log.sweeps(id, address, loops),
                };
                let weight = f64::from(state.share) * loops.weight();
                log.requests.push(Request { site: id, weight, active, address, sweeps });
            }
            return;
        }
        profile.threads += loops.executions(state, &evaluator.domain);
        let active = supplying_lanes(site, state.threads.active(), evaluator);
        if active == Mask::NONE {
            return;
        }
        let address = address(site, evaluator);
        log.events.push(event(site, address.ok(), state, evaluator, loops, log.now));
        let Some(pattern) = site.pattern else { return };
        let execution = match Execution::new(pattern, address, active, state, &mut evaluator.domain)
        {
            Ok(execution) => execution,
            Err(uncosted) => return profile.give_up(uncosted),
        };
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
        pattern: AccessPattern,
        address: Address,
        active: Mask,
        state: PathState,
        domain: &mut Domain,
    ) -> Result<Self, Uncosted> {
        let is_alone = domain.masks.warps(active).iter().all(|lanes| lanes.count_ones() <= 1);
        let is_picked =
            state.assumptions.intersects(Assumptions::PICKED) && state.threads.likely == Mask::NONE;
        let (address, assumptions) = match address {
            _ if is_picked && !is_alone => return Err(Uncosted::Lanes(state.provenance)),
            Ok((sum, assumptions)) => (sum, assumptions | state.assumptions),
            // Wherever one lane goes, it costs the same.
            Err(provenance) if is_alone => {
                let unknown = domain.fresh(provenance, true);
                (domain.scale(unknown, pattern.period()), state.assumptions)
            }
            Err(provenance) => return Err(Uncosted::Address(provenance)),
        };
        Ok(Self { pattern, address, active, assumptions })
    }
}

fn event(
    site: &Site,
    address: Option<(Sum, Assumptions)>,
    mut state: PathState,
    evaluator: &mut Evaluator<'_, '_>,
    loops: &LoopStack,
    time: Time,
) -> Event {
    state.threads.possible = supplying_lanes(site, state.threads.possible, evaluator);
    state.threads.likely = supplying_lanes(site, state.threads.likely, evaluator);
    let in_space = address.map(|(mut sum, _)| {
        if site.space == Space::Shared && sum.column.base >= GENERIC_SHARED / 2 {
            sum.column.base -= GENERIC_SHARED;
        }
        sum
    });
    Event {
        visit: state.visit(site.inst, address.map_or(Assumptions::NONE, |it| it.1), loops),
        space: match site.space {
            Space::Global => Some(StateSpace::Global),
            Space::Shared => Some(StateSpace::Shared),
            _ => None,
        },
        operation: site.operation,
        base: site.base,
        extent: in_space.zip(site.pattern.map(AccessPattern::bytes)),
        time,
    }
}

fn supplying_lanes(site: &Site, threads: Mask, evaluator: &mut Evaluator<'_, '_>) -> Mask {
    match site.lanes {
        u32::MAX => threads,
        lanes => evaluator.domain.masks.build(|masks, warp| masks.warps(threads)[warp] & lanes),
    }
}

/// Each thread's address, or why it is not known.
type Address = Result<(Sum, Assumptions), Provenance>;

fn address(site: &Site, evaluator: &mut Evaluator<'_, '_>) -> Address {
    let mut number = |operand| match evaluator.operand(operand, site.inst) {
        Abstract::Number(sum, assumptions) => Ok((sum, assumptions)),
        other => Err(evaluator.domain.provenance_of(other)),
    };
    let (mut sum, mut assumptions) = number(site.base)?;
    sum.column.base = sum.column.base.wrapping_add(site.offset);
    if let Some(fragment) = site.fragment {
        let packed = Operand::Constant(fragment.row_elements.into());
        let (stride, assumed) = number(fragment.stride.unwrap_or(packed))?;
        assumptions |= assumed | Assumptions::FRAGMENT_ROWS;
        sum = pieces(fragment, sum, stride, &mut evaluator.domain)
            .ok_or(Provenance::Computed(site.inst))?;
    }
    let narrow = Width { bits: 32, is_signed: true };
    Ok((if site.is_narrow { evaluator.domain.wrap(sum, narrow) } else { sum }, assumptions))
}

/// The piece of a fragment that each lane is taken to move. `stride` is in elements.
fn pieces(fragment: Fragment, start: Sum, stride: Sum, domain: &mut Domain) -> Option<Sum> {
    let row = domain.columns.by_lane(|lane| (lane % fragment.rows * fragment.element_bytes).into());
    let within =
        domain.columns.by_lane(|lane| (lane / fragment.rows * fragment.piece_bytes).into());
    let row_start = domain.mul(stride, row.into())?;
    let offset = domain.add(row_start, within.into())?;
    domain.add(start, offset)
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
