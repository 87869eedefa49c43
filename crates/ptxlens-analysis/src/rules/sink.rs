//! Collects one rule's findings, and makes one of the unrolled copies of a source line.

use std::collections::BTreeMap;

use ptxlens_report::{Finding, KernelReport, Level, build};

use super::Rule;
use crate::facts::Facts;
use crate::ir::InstId;
use crate::limits::OverBudget;

/// What a finding says.
pub(super) struct Text {
    pub(super) description: String,
    pub(super) impact: String,
    pub(super) suggestion: String,
}

/// The subject and the source line. Without line information, equal costs are taken as copies.
type Identity = (String, Result<(u32, u32), u64>);

pub(super) struct Sink<'c, 'k> {
    report: &'c KernelReport,
    /// `None` for a kernel with no PTX.
    facts: Option<&'c Facts<'k>>,
    rule: Rule,
    /// The level that the user has set.
    chosen: Option<Level>,
    findings: BTreeMap<Identity, Finding>,
    /// Whether the rule looked everywhere.
    pub(super) searched: Result<(), OverBudget>,
}

impl<'c, 'k> Sink<'c, 'k> {
    pub(super) fn new(
        report: &'c KernelReport,
        facts: Option<&'c Facts<'k>>,
        rule: Rule,
        chosen: Option<Level>,
    ) -> Self {
        Self { report, facts, rule, chosen, findings: BTreeMap::new(), searched: Ok(()) }
    }

    /// Reports an instruction, unless it is inside a library function. `text` is asked for, and the finding returned,
    /// only if it is the worst of its copies so far.
    pub(super) fn at(
        &mut self,
        id: InstId,
        subject: &str,
        cost: Option<f64>,
        text: impl FnOnce() -> Text,
    ) -> Option<&mut Finding> {
        let code = &self.facts?.program.code;
        let inst = &code.insts[id];
        if code.is_in_library(inst.frame) {
            return None;
        }
        let place =
            inst.source.map(|source| code.sources.position(source)).map(|at| (at.file, at.line));
        let key = (subject.to_owned(), place.ok_or(cost.map_or(0, f64::to_bits)));
        let copies = self.findings.get(&key).map_or(0, |earlier| earlier.copies) + 1;
        if let Some(earlier) = self.findings.get_mut(&key).filter(|earlier| earlier.cost >= cost) {
            earlier.copies = copies;
            return None;
        }
        let mut finding = self.finding(subject, cost, text());
        (finding.line, finding.source, finding.copies) =
            (Some(inst.line), code.sources.location(inst.source), copies);
        finding.impact += &match self.facts?.program.cfg.loop_depth(id) {
            0 => String::new(),
            1 => ", in a loop".to_owned(),
            depth => format!(", in a loop of depth {depth}"),
        };
        Some(self.findings.entry(key).insert_entry(finding).into_mut())
    }

    /// Reports the kernel as a whole.
    pub(super) fn kernel(&mut self, subject: &str, cost: Option<f64>, text: Text) -> &mut Finding {
        let mut finding = self.finding(subject, cost, text);
        (finding.line, finding.source) = (self.report.line, self.report.source.clone());
        self.findings.entry((subject.to_owned(), Err(0))).or_insert(finding)
    }

    fn finding(
        &self,
        subject: &str,
        cost: Option<f64>,
        Text { description, impact, suggestion }: Text,
    ) -> Finding {
        build!(Finding {
            rule: self.rule.name().to_owned(),
            level: self.rule.level(),
            muda_type: self.rule.muda_type(),
            subject: subject.to_owned(),
            cost,
            copies: 1,
            description,
            impact,
            suggestion,
        })
    }

    /// Costliest first. A level that the user has set does not raise a finding that its rule has lowered.
    pub(super) fn finish(self) -> Vec<Finding> {
        let mut findings: Vec<_> = self.findings.into_values().collect();
        for (finding, chosen) in
            findings.iter_mut().filter_map(|finding| Some((finding, self.chosen?)))
        {
            finding.level =
                if finding.level < self.rule.level() { finding.level.min(chosen) } else { chosen };
        }
        findings.sort_by(|a, b| {
            b.cost.unwrap_or(0.0).total_cmp(&a.cost.unwrap_or(0.0)).then(a.line.cmp(&b.line))
        });
        findings
    }
}
