//! The rules. Each is one file with its manual and its examples, and reads what the passes have found.

mod definition;
mod phrases;
mod sink;

use ptxlens_report::{Finding, KernelReport};

use self::definition::Definition;
pub use self::definition::{Example, Rule, RuleThresholds};
use self::sink::{Sink, Text};
use crate::Options;
use crate::facts::Facts;
use crate::launch::Setup;
use crate::limits::OverBudget;

mod atomic_contention;
mod bank_conflict;
mod call_in_loop;
mod debug_code;
mod divergent_barrier;
mod fp64_promotion;
mod generic_address;
mod launch_limit;
mod local_memory;
mod low_occupancy;
mod missing_barrier;
mod narrow_access;
mod redundant_barrier;
mod redundant_load;
mod register_spill;
mod slow_division;
mod uncoalesced_access;

/// Of findings at one level, those of an earlier rule usually cost more, and come first.
const DEFINITIONS: &[Definition] = &[
    launch_limit::RULE,
    missing_barrier::RULE,
    divergent_barrier::RULE,
    debug_code::RULE,
    register_spill::RULE,
    local_memory::RULE,
    uncoalesced_access::RULE,
    bank_conflict::RULE,
    atomic_contention::RULE,
    fp64_promotion::RULE,
    low_occupancy::RULE,
    slow_division::RULE,
    call_in_loop::RULE,
    narrow_access::RULE,
    generic_address::RULE,
    redundant_load::RULE,
    redundant_barrier::RULE,
];

/// The rules that miss faults when the run of the lanes is cut short, and when there is no estimate of the registers.
const READ_LANES: [&str; 6] = [
    missing_barrier::RULE.name,
    divergent_barrier::RULE.name,
    uncoalesced_access::RULE.name,
    bank_conflict::RULE.name,
    atomic_contention::RULE.name,
    narrow_access::RULE.name,
];
const READ_REGISTERS: [&str; 3] =
    [launch_limit::RULE.name, register_spill::RULE.name, low_occupancy::RULE.name];

/// What a rule can read.
pub(crate) struct Context<'c, 'k> {
    pub(crate) facts: &'c Facts<'k>,
    /// With everything but its findings.
    pub(crate) report: &'c KernelReport,
    pub(crate) setup: &'c Setup,
    pub(crate) options: &'c Options,
    /// The estimate of the fewest registers with which nothing spills.
    pub(crate) needed_registers: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Verdicts {
    /// Worst first.
    findings: Vec<Finding>,
    /// The rules that reached their budgets.
    cut_short: Vec<Rule>,
}

impl Verdicts {
    pub(crate) fn add_to(self, report: &mut KernelReport) {
        report.warnings = self.findings;
        report.unchecked_rules = self.cut_short.iter().map(Rule::to_string).collect();
        if (1..DEFINITIONS.len()).contains(&self.cut_short.len()) {
            let rules = report.unchecked_rules.join(", ");
            report.notes.push(format!(
                "the analysis reached a budget, so part of the kernel was not checked for {rules}"
            ));
        }
    }
}

pub(crate) fn findings(context: &Context<'_, '_>) -> Verdicts {
    let Context { report, facts, options, .. } = *context;
    collect(report, Some(facts), options, |rule, sink| {
        rule.check(context, sink);
        let lacks_lanes = facts.trace.is_over_budget || facts.uniformity.is_over_budget;
        let lacks_registers =
            context.needed_registers.is_none() && report.memory.spill_store_bytes.is_none();
        if lacks_lanes && READ_LANES.contains(&rule.name())
            || lacks_registers && READ_REGISTERS.contains(&rule.name())
        {
            sink.searched = Err(OverBudget);
        }
    })
}

/// For a kernel whose code is over the budget.
pub(crate) fn findings_over_budget(
    report: &KernelReport,
    setup: &Setup,
    options: &Options,
) -> Verdicts {
    Verdicts { cut_short: Rule::all().collect(), ..findings_without_code(report, setup, options) }
}

/// Those of the rules that need only a kernel's resources.
pub(crate) fn findings_without_code(
    report: &KernelReport,
    setup: &Setup,
    options: &Options,
) -> Verdicts {
    collect(report, None, options, |rule, sink| match rule.name() {
        name if name == launch_limit::RULE.name => launch_limit::judge(report, setup, sink),
        // Nothing shows whether it uses tensor cores, so it gets the benefit of the doubt.
        name if name == low_occupancy::RULE.name => {
            low_occupancy::judge(report, setup, options, || true, sink)
        }
        _ => {}
    })
}

fn collect<'c, 'k>(
    report: &'c KernelReport,
    facts: Option<&'c Facts<'k>>,
    options: &Options,
    check: impl Fn(Rule, &mut Sink<'c, 'k>),
) -> Verdicts {
    let mut verdicts = Verdicts::default();
    for rule in Rule::all() {
        let chosen = options.rule_levels.get(&rule).copied();
        if chosen != Some(None) {
            let mut sink = Sink::new(report, facts, rule, chosen.flatten());
            check(rule, &mut sink);
            verdicts.cut_short.extend(sink.searched.is_err().then_some(rule));
            verdicts.findings.extend(sink.finish());
        }
    }
    verdicts.findings.sort_by_key(|finding| std::cmp::Reverse(finding.level));
    verdicts
}
