//! Wording that several rules share.

use ptxlens_report::{Operation, Setting};

use super::Context;
use crate::code::InstId;
use crate::defects::{Party, Race};
use crate::symbolic::{AccessProfile, Assumptions, FirstPass, Sample};

impl Context<'_, '_> {
    /// `scale.cu:7`, or `PTX line 31` without line information.
    pub(super) fn place(&self, id: InstId) -> String {
        let code = &self.program().code;
        let inst = &code.insts[id];
        code.sources
            .location(self.program().located(id).source)
            .map_or(format!("PTX line {}", inst.line), |source| source.to_string())
    }

    /// What a finding about an access rests on, as a clause to end its description, or nothing.
    pub(super) fn assuming(&self, profile: &AccessProfile) -> String {
        let block = self.setup.is_block_assumed().then(|| {
            format!(
                "a block of {} (pass {})",
                self.setup.block,
                self.advice.ask_for(Setting::Block)
            )
        });
        let assumed = [
            (profile.assumptions.intersects(Assumptions::BOUNDS), "that bounds checks pass"),
            (
                profile.assumptions.intersects(Assumptions::DATA | Assumptions::AGREEING),
                "that all lanes take the branch",
            ),
            (profile.assumptions.intersects(Assumptions::SPACED_BY_BLOCK), "block 0"),
        ];
        let assumed = assumed.into_iter().filter_map(|(holds, text)| holds.then_some(text));
        let assumed: Vec<_> = block.as_deref().into_iter().chain(assumed).collect();
        if assumed.is_empty() {
            String::new()
        } else {
            format!(", assuming {}", assumed.join(" and "))
        }
    }
}

/// Which warp and iteration a cost is for, unless it is the first.
pub(super) fn when(sample: Sample, profile: &AccessProfile) -> String {
    match profile.first {
        FirstPass::Costed(first) if first.cost == sample.cost => String::new(),
        _ if sample.iteration > 0 => {
            format!(" (warp {}, iteration {})", sample.warp, sample.iteration)
        }
        _ => format!(" (warp {})", sample.warp),
    }
}

/// `37.5%`
pub(super) fn percent(share: f64) -> String {
    format!("{}%", (share * 1000.0).round() / 10.0)
}

/// `1 thread`, `2 threads`
pub(super) fn threads(count: usize) -> String {
    format!("{count} thread{}", if count == 1 { "" } else { "s" })
}

pub(super) fn does(operation: Operation) -> &'static str {
    if operation == Operation::Load { "reads" } else { "writes" }
}

impl Race {
    pub(super) fn subject(&self) -> &'static str {
        if self.later.operation == Operation::Load {
            "read after write"
        } else {
            "write after read"
        }
    }

    /// `name` says who a party is.
    pub(super) fn describe(
        &self,
        context: &Context<'_, '_>,
        place: &str,
        name: impl Fn(Party) -> String,
    ) -> String {
        let (later, earlier) = (self.later, self.earlier);
        let round = if later.inst <= earlier.inst { " in the iteration before" } else { "" };
        format!(
            "{} {} {place} here, which {} {} at {}{round}",
            name(later),
            does(later.operation),
            name(earlier),
            does(earlier.operation),
            context.place(earlier.inst)
        )
    }
}
