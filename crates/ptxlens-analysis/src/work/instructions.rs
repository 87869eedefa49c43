//! What each run of an instruction asks for, apart from its traffic to global and shared memory.

use ptxlens_ir::index::Table;
use ptxlens_parser::StateSpace;
use ptxlens_report::{Counts, Unit};

use super::issue::{Issue, issues};
use crate::code::{InstId, Kind};
use crate::dataflow::indexed_locals;
use crate::facts::Facts;
use crate::launch::Setup;
use crate::roofline::{Arithmetic, arithmetic};

pub(super) struct Instructions(Table<InstId, Run>);

/// One run of an instruction.
#[derive(Clone, Copy, Default)]
struct Run {
    issue: Issue,
    /// Those of a shuffle, a texture or local memory.
    wavefronts: u32,
    /// For each thread.
    flops: f64,
    tensor_unit: Option<Unit>,
}

impl Instructions {
    pub(super) fn new(facts: &Facts<'_>, setup: &Setup) -> Self {
        let (code, mut issues) = (&facts.program.code, issues(facts));
        for id in facts.sites.ids().filter(|&id| facts.merges.is_follower(id)) {
            issues[facts.sites[id].inst] = Issue::default();
        }
        // ptxas keeps private arrays with constant indices in registers.
        let has_local_memory = setup.is_debug || !indexed_locals(&facts.program).is_empty();
        let runs = code.insts.values().zip(issues.values()).map(|(inst, &issue)| {
            let is_local = matches!(inst.op.kind, Kind::Load | Kind::Store)
                && inst.op.space.or(facts.spaces.of(code.source(inst, 0)))
                    == Some(StateSpace::Local);
            if issue.total == 0 || is_local && !has_local_memory {
                return Run::default();
            }
            let wavefronts = match is_local {
                true => inst.mnemonic.and_then(|it| it.access_bytes()).unwrap_or(4).div_ceil(4),
                false => matches!(inst.op.kind, Kind::Shuffle | Kind::Texture).into(),
            };
            let (flops, tensor_unit) = match arithmetic(inst) {
                Arithmetic::Float(Unit::F16 | Unit::F32 | Unit::F64, flops) => (flops, None),
                Arithmetic::Float(unit, flops) => (flops, Some(unit)),
                _ => (0.0, None),
            };
            Run { issue, wavefronts, flops, tensor_unit }
        });
        Self(runs.collect())
    }

    /// Adds so many runs by warps and by threads. False if ptxas makes nothing of it.
    #[inline]
    pub(super) fn count(&self, id: InstId, warps: f64, threads: f64, counts: &mut Counts) -> bool {
        let Run { issue, wavefronts, flops, tensor_unit } = self.0[id];
        if issue.total == 0 {
            return false;
        }
        counts.warp_instructions += warps * f64::from(issue.total);
        counts.f32_instructions += warps * f64::from(issue.f32);
        counts.f64_instructions += warps * f64::from(issue.f64);
        counts.f16_instructions += warps * f64::from(issue.f16);
        counts.special_instructions += warps * f64::from(issue.special);
        counts.flops += threads * flops;
        if let Some(unit) = tensor_unit {
            *counts.tensor_flops.entry(unit).or_default() += threads * flops;
        }
        if wavefronts > 0 {
            counts.memory_requests += warps;
            counts.other_wavefronts += warps * f64::from(wavefronts);
        }
        true
    }
}
