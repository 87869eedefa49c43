//! Runs every rule that is switched on, and notes those that could not see the whole kernel.

use ptxlens_report::{Dependency, KernelReport, LaneMap, Level, MudaType};

use super::dialect::Dialect;
use super::sink::{Listing, Reported};
use super::{Check, Context, Figures, REVISION, Rule, Sink};
use crate::facts::Facts;
use crate::work::Shares;

#[derive(Default)]
pub(crate) struct Findings {
    /// Worst first.
    reported: Vec<Reported>,
    /// The rules that reached a budget.
    cut_short: Vec<Rule>,
}

impl Findings {
    /// Gives back the findings' lane maps, which belong to the report's detail.
    pub(crate) fn add_to(self, report: &mut KernelReport) -> Vec<LaneMap> {
        let mut lane_maps = Vec::new();
        report.rule_revision = REVISION;
        for Reported { finding, lane_map, listing, .. } in self.reported {
            let list = match listing {
                Listing::Warnings => &mut report.warnings,
                Listing::UnderAssumedBlock => &mut report.under_assumed_block,
                Listing::Undecided => &mut report.undecided,
            };
            list.push(finding);
            lane_maps.extend(lane_map);
        }
        report.unchecked_rules = self.cut_short.iter().map(Rule::to_string).collect();
        if (1..Rule::all().filter(|rule| !rule.needs_run()).count()).contains(&self.cut_short.len())
        {
            let rules = report.unchecked_rules.join(", ");
            report.notes.push(format!(
                "the analysis reached a budget, so part of the kernel was not checked for {rules}"
            ));
        }
        lane_maps
    }
}

pub(crate) fn findings(
    figures: Figures<'_>,
    facts: &Facts<'_>,
    shares: Option<&Shares>,
) -> Findings {
    run(figures, Some(facts), shares)
}

/// Those of the rules that need only a kernel's resources.
pub(crate) fn findings_without_code(figures: Figures<'_>) -> Findings {
    run(figures, None, None)
}

/// For a kernel whose code is over the budget.
pub(crate) fn findings_over_budget(figures: Figures<'_>) -> Findings {
    let is_cut_short =
        |rule: &Rule| !(rule.needs_run() || figures.observed.is_some() && is_left_to_runs(*rule));
    Findings { cut_short: Rule::all().filter(is_cut_short).collect(), ..run(figures, None, None) }
}

/// A run has seen what such a rule could only predict.
fn is_left_to_runs(rule: Rule) -> bool {
    rule.muda_type() == MudaType::Defects && !matches!(rule.check(), Check::Resources(_))
}

fn run(figures: Figures<'_>, facts: Option<&Facts<'_>>, shares: Option<&Shares>) -> Findings {
    let program = facts.map(|facts| &facts.program);
    let (mut found, dialect) = (Findings::default(), Dialect::of(figures.report, facts));
    for rule in Rule::all() {
        let chosen_level = match figures.settings.rule_levels.get(&rule) {
            Some(None) => continue,
            chosen => chosen.copied().flatten(),
        };
        let mut sink = Sink::new(figures.report, facts, shares, rule);
        let observed = figures.observed.filter(|_| is_left_to_runs(rule));
        match (rule.check(), facts) {
            _ if let Some(observed) = observed => {
                observed.iter().filter(|it| it.rule == rule.name()).for_each(|it| sink.observe(it))
            }
            (Check::Resources(check), _) => check(figures, program, &mut sink),
            (Check::Code(check), Some(facts)) => {
                check(&Context::new(rule, figures, facts), &mut sink)
            }
            (Check::Code(_), None) | (Check::OnlyInRuns, _) => continue,
        }
        let is_missing =
            |&read: &Dependency| facts.is_some_and(|facts| is_cut_short(read, figures, facts));
        if sink.searched.is_err() || observed.is_none() && rule.depends_on().iter().any(is_missing)
        {
            found.cut_short.push(rule);
        }
        for mut reported in sink.finish(chosen_level, figures.settings.thresholds.minor_share) {
            // What a run excuses has no fix.
            if reported.finding.occurrences.is_none() || reported.finding.level != Level::Note {
                dialect.reword(rule, &mut reported.finding.suggestion);
            }
            found.reported.push(reported);
        }
    }
    // A finding about the whole kernel has no share of its own, and goes first.
    found.reported.sort_by(|Reported { finding: a, .. }, Reported { finding: b, .. }| {
        b.level.cmp(&a.level).then(b.share.unwrap_or(1.0).total_cmp(&a.share.unwrap_or(1.0)))
    });
    found
}

/// Whether a budget stopped the pass that finds what a rule reads.
fn is_cut_short(read: Dependency, figures: Figures<'_>, facts: &Facts<'_>) -> bool {
    match read {
        Dependency::Launch => facts.is_cut_short(),
        Dependency::Registers | Dependency::Occupancy => {
            figures.needed_registers.is_none() && figures.report.memory.spill_store_bytes.is_none()
        }
        _ => false,
    }
}
