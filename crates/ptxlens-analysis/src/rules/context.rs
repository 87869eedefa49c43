//! What a rule can read. Reading what its `depends_on` does not name fails in debug builds, so the list cannot drift.

use std::collections::BTreeMap;

use ptxlens_report::{Dependency, Finding, KernelReport, Level};

use super::{Rule, RuleThresholds};
use crate::advice::Advice;
use crate::code::SharedMemory;
use crate::dataflow::{Sites, Versions};
use crate::facts::Facts;
use crate::launch::Setup;
use crate::ssa::Program;

/// What the caller asks of the rules.
#[derive(Clone, Copy)]
pub(crate) struct RuleSettings<'c> {
    pub(crate) thresholds: RuleThresholds,
    pub(crate) rule_levels: &'c BTreeMap<Rule, Option<Level>>,
    pub(crate) detail: bool,
}

/// What is known of any kernel, with PTX or without.
#[derive(Clone, Copy)]
pub(crate) struct Figures<'c> {
    /// With everything but its findings.
    pub(crate) report: &'c KernelReport,
    pub(crate) setup: &'c Setup,
    pub(crate) settings: RuleSettings<'c>,
    pub(crate) advice: &'c Advice,
    /// The estimate of the fewest registers with which nothing spills.
    pub(crate) needed_registers: Option<u32>,
    /// If it was executed, the defects that were seen.
    pub(crate) observed: Option<&'c [Finding]>,
}

/// One rule's view of a kernel with PTX.
pub(super) struct Context<'c, 'k> {
    pub(super) report: &'c KernelReport,
    pub(super) setup: &'c Setup,
    pub(super) settings: RuleSettings<'c>,
    pub(super) advice: &'c Advice,
    needed_registers: Option<u32>,
    facts: &'c Facts<'k>,
    rule: Rule,
}

impl<'c, 'k> Context<'c, 'k> {
    pub(super) fn new(rule: Rule, figures: Figures<'c>, facts: &'c Facts<'k>) -> Self {
        let Figures { report, setup, settings, advice, needed_registers, .. } = figures;
        Self { report, setup, settings, advice, needed_registers, facts, rule }
    }

    pub(super) fn program(&self) -> &'c Program<'k> {
        &self.facts.program
    }

    pub(super) fn sites(&self) -> &'c Sites {
        &self.facts.sites
    }

    pub(super) fn versions(&self) -> &'c Versions {
        &self.facts.versions
    }

    pub(super) fn shared(&self) -> &'c SharedMemory<'k> {
        &self.facts.shared
    }

    /// All the facts, those that follow from the block and the arguments among them.
    pub(super) fn facts(&self) -> &'c Facts<'k> {
        self.reads(Dependency::Launch);
        self.facts
    }

    pub(super) fn needed_registers(&self) -> Option<u32> {
        self.reads(Dependency::Registers);
        self.needed_registers
    }

    fn reads(&self, dependency: Dependency) {
        debug_assert!(
            self.rule.depends_on().contains(&dependency),
            "{} reads {dependency}",
            self.rule
        );
    }
}
