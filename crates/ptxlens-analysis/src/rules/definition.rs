//! What a rule is, and how it is set.

use std::fmt;
use std::str::FromStr;

use ptxlens_report::{Dependency, Figure, Level, MudaType};

use super::{Context, DEFINITIONS, Figures, Sink};
use crate::ValueError;
use crate::ssa::Program;

pub(super) struct Definition {
    pub(super) name: &'static str,
    pub(super) muda: MudaType,
    pub(super) level: Level,
    /// The [`REVISION`](super::REVISION) that added it.
    pub(super) since: u32,
    pub(super) depends_on: &'static [Dependency],
    pub(super) raises: Option<Figure>,
    pub(super) summary: &'static str,
    pub(super) explanation: &'static str,
    /// The fix for an author who has no threads or shared arrays to change, where the rule's own speaks of those.
    pub(super) fix_in_triton: Option<&'static str>,
    /// The block that both examples are launched with.
    pub(super) block: &'static str,
    pub(super) bad: &'static str,
    pub(super) good: &'static str,
    pub(super) check: Check,
}

#[derive(Clone, Copy)]
pub(super) enum Check {
    /// It runs only where there is PTX within the budget.
    Code(fn(&Context<'_, '_>, &mut Sink<'_, '_>)),
    /// It runs for any kernel, and is given the code if there is any.
    Resources(fn(Figures<'_>, Option<&Program<'_>>, &mut Sink<'_, '_>)),
    /// Only the executor finds it.
    OnlyInRuns,
}

/// One rule, such as `bank-conflict`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rule(usize);

/// A kernel in CUDA that a rule fires on, and the same one mended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Example {
    /// The block that both are launched with, on sm_80 or the first target that has their instructions.
    pub block: &'static str,
    /// The rule fires on this.
    pub bad: &'static str,
    /// The rule is silent on this.
    pub good: &'static str,
}

impl Rule {
    /// Every rule, those that usually matter most first.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (0..DEFINITIONS.len()).map(Self)
    }

    fn definition(self) -> &'static Definition {
        &DEFINITIONS[self.0]
    }

    /// Its name.
    pub fn name(self) -> &'static str {
        self.definition().name
    }

    /// The kind of waste that it finds.
    pub fn muda_type(self) -> MudaType {
        self.definition().muda
    }

    /// The level of its findings. One that rests on an assumption, or that the author plainly chose, gets a lower one.
    pub fn level(self) -> Level {
        self.definition().level
    }

    /// What it finds, in one line.
    pub fn summary(self) -> &'static str {
        self.definition().summary
    }

    /// Why that matters and when it is silent, in paragraphs of Markdown.
    pub fn explanation(self) -> &'static str {
        self.definition().explanation
    }

    /// Its example.
    pub fn example(self) -> Example {
        let Definition { block, bad, good, .. } = self.definition();
        Example { block, bad: bad.trim_start_matches('\n'), good: good.trim_start_matches('\n') }
    }

    /// What it reads. Two analyses that differ in one of these may differ in its findings.
    pub fn depends_on(self) -> &'static [Dependency] {
        self.definition().depends_on
    }

    /// The figure of a kernel that its waste raises.
    pub fn raises(self) -> Option<Figure> {
        self.definition().raises
    }

    /// Whether only a run of the kernel can find it.
    pub fn needs_run(self) -> bool {
        matches!(self.check(), Check::OnlyInRuns)
    }

    pub(super) fn since(self) -> u32 {
        self.definition().since
    }

    pub(super) fn fix_in_triton(self) -> Option<&'static str> {
        self.definition().fix_in_triton
    }

    pub(super) fn check(self) -> Check {
        self.definition().check
    }
}

impl FromStr for Rule {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let found = Self::all().find(|rule| rule.name() == text);
        found.ok_or_else(|| ValueError::misspelt(text, "a rule", Self::all().map(Self::name)))
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Where the rules that measure something start to fire.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RuleThresholds {
    /// `uncoalesced-access` fires from this many times the ideal sectors. The default is 2.
    pub uncoalesced_ratio: f64,
    /// `bank-conflict` is a note from this many times the least wavefronts. The default is 2.
    pub bank_conflict_note: f64,
    /// `bank-conflict` is a warning above this many times the least wavefronts. The default is 2.
    pub bank_conflict_warning: f64,
    /// `low-occupancy` fires at this occupancy or less, from 0 to 1. The default is 0.25.
    pub low_occupancy: f64,
    /// Waste is only a note in code that takes less than this share of the cycles. The default is 0.05.
    pub minor_share: f64,
}

impl Default for RuleThresholds {
    fn default() -> Self {
        Self {
            uncoalesced_ratio: 2.0,
            bank_conflict_note: 2.0,
            bank_conflict_warning: 2.0,
            low_occupancy: 0.25,
            minor_share: 0.05,
        }
    }
}

impl RuleThresholds {
    /// The names that [`set`](Self::set) takes.
    pub const NAMES: &[&str] = &[
        "uncoalesced-ratio",
        "bank-conflict-note",
        "bank-conflict-warning",
        "low-occupancy",
        "minor-share",
    ];

    /// Sets one by the name of its field, with `-` or `_` between the words.
    pub fn set(&mut self, name: &str, value: f64) -> Result<(), ValueError> {
        let ratio = (1.0..=f64::MAX, "a ratio of 1 or more");
        let fields = [
            (&mut self.uncoalesced_ratio, ratio.clone()),
            (&mut self.bank_conflict_note, ratio.clone()),
            (&mut self.bank_conflict_warning, ratio),
            (&mut self.low_occupancy, (0.0..=1.0, "an occupancy from 0 to 1")),
            (&mut self.minor_share, (0.0..=1.0, "a share from 0 to 1")),
        ];
        let names = Self::NAMES.iter().copied();
        let found = names.clone().zip(fields).find(|field| field.0 == name.replace('_', "-"));
        let (_, (field, (range, expected))) =
            found.ok_or_else(|| ValueError::misspelt(name, "a threshold", names))?;
        *field = Some(value)
            .filter(|value| range.contains(value))
            .ok_or_else(|| ValueError::new(&value.to_string(), expected))?;
        Ok(())
    }
}
