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
        let note = |rule| {
            format!("`{rule}` reached its budget, so part of the kernel was not checked for it")
        };
        report.notes.extend(self.cut_short.into_iter().map(note));
    }
}

pub(crate) fn findings(context: &Context<'_, '_>) -> Verdicts {
    let Context { report, facts, options, .. } = *context;
    collect(report, Some(facts), options, |rule, sink| rule.check(context, sink))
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
