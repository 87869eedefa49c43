//! Findings as a baseline keeps them.

use std::collections::BTreeSet;

use ptxlens_report::{Finding, Level, build};
use serde::{Deserialize, Serialize};

use crate::rules;
use crate::snapshot::is_default;
use crate::thresholds::rounded;

/// A finding, by what stays the same from one build to the next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Known {
    /// The rule that found it.
    pub(crate) rule: String,
    /// What it is about.
    pub(crate) subject: String,
    /// How much it matters.
    pub(crate) level: Level,
    /// How bad it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cost: Option<f64>,
    /// Whether it rests on estimated registers.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) rests_on_estimate: bool,
    #[serde(skip)]
    pub(crate) in_full: Option<Box<Finding>>,
}

/// How many findings share a rule and subject depends on unrolling and line information, so one stands for all.
pub(crate) fn worst_of_each(findings: &[Finding]) -> Vec<Known> {
    let mut sorted: Vec<_> = findings.iter().collect();
    let cost = |finding: &Finding| finding.cost.unwrap_or(0.0);
    sorted.sort_by(|a, b| {
        let worst_first = b.level.cmp(&a.level).then(cost(b).total_cmp(&cost(a)));
        (&a.rule, &a.subject).cmp(&(&b.rule, &b.subject)).then(worst_first)
    });
    let groups = sorted.chunk_by(|a, b| a.rule == b.rule && a.subject == b.subject);
    let known = groups.map(|group| Known {
        rule: group[0].rule.clone(),
        subject: group[0].subject.clone(),
        level: group[0].level,
        cost: group.iter().filter_map(|finding| finding.cost).reduce(f64::max).map(rounded),
        rests_on_estimate: group[0].rests_on_estimate,
        in_full: Some(Box::new(group[0].clone())),
    });
    known.collect()
}

/// The distinct warnings and errors.
pub(crate) fn count_faults<'a>(findings: impl Iterator<Item = &'a Known>) -> usize {
    findings.filter(|known| known.counts()).map(Known::fault).collect::<BTreeSet<_>>().len()
}

impl Known {
    /// Its rule and subject, without what unrolling changes, such as the width of an access.
    pub(crate) fn fault(&self) -> (&str, &str) {
        (rules::family(&self.rule), self.subject.trim_start_matches(|c: char| c.is_ascii_digit()))
    }

    /// Notes are kept only so that one whose level is raised is not taken for new.
    pub(crate) fn counts(&self) -> bool {
        self.level >= Level::Warning
    }

    pub(crate) fn to_finding(&self) -> Finding {
        self.in_full.as_deref().cloned().unwrap_or_else(|| {
            build!(Finding {
                rule: self.rule.clone(),
                subject: self.subject.clone(),
                level: self.level,
                cost: self.cost,
                rests_on_estimate: self.rests_on_estimate,
            })
        })
    }
}
