//! The flags that set the rules.

use std::collections::BTreeMap;
use std::str::FromStr;

use anyhow::{Context, Result};
use ptxlens_analysis::{Rule, ValueError};
use ptxlens_project::Project;
use ptxlens_report::{Dependency, Finding, KernelReport, Level};

#[derive(clap::Args)]
#[command(next_help_heading = "Rules")]
pub struct RuleFlags {
    /// Switch a rule off. `ptxlens explain` lists them. May repeat
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<Rule>,
    /// Move a threshold, such as a rule's uncoalesced-ratio=4 or a comparison's register-floor=40. May repeat
    #[arg(long, value_name = "NAME=N", value_parser = threshold)]
    threshold: Vec<(String, f64)>,
}

impl RuleFlags {
    pub fn apply(&self, project: &mut Project) -> Result<()> {
        project.settings.options.rule_levels.extend(self.allow.iter().map(|&rule| (rule, None)));
        Ok(self
            .threshold
            .iter()
            .try_for_each(|(name, value)| project.set_threshold(name, *value))?)
    }
}

fn threshold(text: &str) -> Result<(String, f64)> {
    let parsed = text.split_once('=').and_then(|(name, value)| Some((name, value.parse().ok()?)));
    let (name, value) =
        parsed.context("expected a name and a number, such as uncoalesced-ratio=4")?;
    Project::default().set_threshold(name, value)?;
    Ok((name.to_owned(), value))
}

/// What `--deny` names.
#[derive(Clone, Copy)]
pub enum Denied {
    Rule(Rule),
    /// This level and those above it.
    Level(Level),
}

impl Denied {
    pub fn names() -> impl Iterator<Item = &'static str> + Clone {
        let levels = [Level::Error, Level::Warning, Level::Note].map(Level::name);
        Rule::all().map(Rule::name).chain(levels)
    }

    /// A rule whose silence on this kernel proves nothing, and why. A level is held only to the rules that could run.
    pub fn why_unchecked(
        self,
        kernel: &KernelReport,
        levels: &BTreeMap<Rule, Option<Level>>,
    ) -> Option<(Rule, &'static str)> {
        let is_named = matches!(self, Self::Rule(_));
        let mut rules = Rule::all().filter(|&rule| match self {
            Self::Rule(named) => rule == named,
            Self::Level(level) => {
                levels.get(&rule).copied().unwrap_or(Some(rule.level())) >= Some(level)
            }
        });
        rules.find_map(|rule| {
            let reads = |dependency| is_named && rule.depends_on().contains(&dependency);
            let why = match () {
                () if levels.get(&rule) == Some(&None) => "it is switched off",
                () if is_named && rule.needs_run() => "only `ptxlens run` finds it",
                () if kernel.unchecked_rules.iter().any(|it| it == rule.name()) => {
                    "the analysis reached a budget"
                }
                () if reads(Dependency::Code) && kernel.instruction_count.is_none() => {
                    "there is no PTX"
                }
                () if reads(Dependency::KnownBlock) && kernel.launch.block_assumed => {
                    "its block is not known: pass --block"
                }
                () => return None,
            };
            Some((rule, why))
        })
    }

    pub fn covers(self, finding: &Finding) -> bool {
        match self {
            Self::Rule(rule) => finding.rule == rule.name(),
            Self::Level(level) => finding.level >= level,
        }
    }
}

impl FromStr for Denied {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        // `--deny warnings` is what rustc has taught.
        let level = Level::from_name(text.strip_suffix('s').unwrap_or(text)).map(Self::Level);
        level
            .or(text.parse().ok().map(Self::Rule))
            .ok_or_else(|| ValueError::misspelt(text, "a rule or a level", Self::names()))
    }
}
