//! Findings as a baseline keeps them.

use std::collections::BTreeSet;

use ptxlens_report::{
    AccessKind, Dependency, Figure, Finding, Level, MudaType, Operation, Space, build,
};
use serde::{Deserialize, Serialize};

use crate::snapshot::is_default;
use crate::thresholds::rounded;

/// A finding, by what stays the same from one build to the next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct FindingSnapshot {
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
    /// Whether it makes the kernel wrong, and not slow.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) is_defect: bool,
    /// Whether it holds only if the assumed block is the real one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) assumes_block: bool,
    /// Whether it is a pair of accesses that may race, and not a finding.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) is_undecided: bool,
    /// The first revision of the rules that could have found it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) since: u32,
    /// What its rule reads.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) depends_on: Vec<Dependency>,
    /// The figure of the kernel that it raises.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) raises: Option<Figure>,
    /// The kind of access that `subject` names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) access: Option<AccessKind>,
    /// The finding of a report, with the texts and places that a baseline leaves out.
    #[serde(skip)]
    pub(crate) in_full: Option<Box<Finding>>,
}

/// A waste, whichever rule it shows under and however wide its access is. Unrolling changes both: it turns a strided
/// access into narrow ones side by side.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Fault<'a> {
    family: RuleFamily<'a>,
    pub(crate) subject: Subject<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum RuleFamily<'a> {
    /// All rules that raise this figure.
    Raising(Figure),
    Alone(&'a str),
}

/// What a finding is about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subject<'a> {
    /// Accesses of any width.
    Access(Space, Operation),
    /// One of the fixed names that a rule has for its cases.
    Named(&'a str),
}

/// How many findings share a rule and subject depends on unrolling and line information, so one stands for all.
pub(crate) fn worst_of_each(findings: &[Finding]) -> Vec<FindingSnapshot> {
    let mut sorted: Vec<_> = findings.iter().collect();
    let cost = |finding: &Finding| finding.cost.unwrap_or(0.0);
    sorted.sort_by(|a, b| {
        let worst_first = b.level.cmp(&a.level).then(cost(b).total_cmp(&cost(a)));
        (&a.rule, &a.subject).cmp(&(&b.rule, &b.subject)).then(worst_first)
    });
    let groups = sorted.chunk_by(|a, b| a.rule == b.rule && a.subject == b.subject);
    let worst = groups.map(|group| FindingSnapshot {
        rule: group[0].rule.clone(),
        subject: group[0].subject.clone(),
        level: group[0].level,
        cost: group.iter().filter_map(|finding| finding.cost).reduce(f64::max).map(rounded),
        rests_on_estimate: group[0].rests_on_estimate,
        is_defect: group[0].muda_type == MudaType::Defects,
        assumes_block: false,
        is_undecided: false,
        since: group.iter().map(|finding| finding.since).min().unwrap_or(0),
        depends_on: group[0].depends_on.clone(),
        raises: group[0].raises,
        access: group[0].access,
        in_full: Some(Box::new(group[0].clone())),
    });
    worst.collect()
}

/// The distinct warnings and errors.
pub(crate) fn count_faults<'a>(findings: impl Iterator<Item = &'a FindingSnapshot>) -> usize {
    findings
        .filter(|finding| finding.counts() && !finding.is_tentative())
        .map(FindingSnapshot::fault)
        .collect::<BTreeSet<_>>()
        .len()
}

impl FindingSnapshot {
    pub(crate) fn fault(&self) -> Fault<'_> {
        let of_access = |access: AccessKind| Subject::Access(access.space, access.operation);
        Fault {
            family: self.raises.map_or(RuleFamily::Alone(&self.rule), RuleFamily::Raising),
            subject: self.access.map_or(Subject::Named(&self.subject), of_access),
        }
    }

    /// Notes are kept only so that one whose level is raised is not taken for new.
    pub(crate) fn counts(&self) -> bool {
        self.level >= Level::Warning
    }

    /// Whether a report keeps it apart from its findings.
    pub(crate) fn is_tentative(&self) -> bool {
        self.assumes_block || self.is_undecided
    }

    pub(crate) fn to_finding(&self) -> Finding {
        let mut finding = self.in_full.as_deref().cloned().unwrap_or_else(|| {
            build!(Finding {
                rule: self.rule.clone(),
                subject: self.subject.clone(),
                level: self.level,
                muda_type: if self.is_defect { MudaType::Defects } else { MudaType::default() },
                cost: self.cost,
                since: self.since,
                rests_on_estimate: self.rests_on_estimate,
            })
        });
        // A migration may have filled these in.
        finding.depends_on.clone_from(&self.depends_on);
        (finding.raises, finding.access) = (self.raises, self.access);
        finding
    }
}
