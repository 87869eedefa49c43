//! Sectors and wavefronts over the ideal, for a whole kernel.
//!
//! The figure is the summed cost over the summed ideal. It also rises when a loop with an old fault is unrolled, or
//! a good access is taken out, though nothing got worse. So its severity goes no further than the new waste does.

use std::collections::{BTreeMap, BTreeSet};

use ptxlens_report::{Access, Assumption, Metric};
use serde::{Deserialize, Serialize};

use crate::snapshot::Place;
use crate::thresholds::{grade, growth, rounded};
use crate::{Change, DiffThresholds, Severity};

/// The key under which accesses of unknown cost are counted.
const UNKNOWN: &str = "unknown";
/// The end of the key of a wasteful pattern that occurs in a loop.
const IN_A_LOOP: &str = " in a loop";

/// The accesses of one metric, counted by their cost and ideal.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "BTreeMap<String, u32>", into = "BTreeMap<String, u32>")]
pub(crate) struct Costs {
    known: BTreeMap<Pattern, u32>,
    unknown: u32,
    /// The wasteful patterns that unrolling could multiply.
    looped: BTreeSet<Pattern>,
    /// Whether some are merged, or are fragments. A baseline does not keep this.
    pub(crate) has_later_model: bool,
    /// The first access of each wasteful pattern.
    places: BTreeMap<Pattern, Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Pattern {
    cost: u32,
    ideal: u32,
}

impl Pattern {
    fn new(cost: u32, ideal: u32) -> Option<Self> {
        (cost > 0 && ideal > 0).then_some(Self { cost, ideal })
    }

    fn ratio(self) -> f64 {
        f64::from(self.cost) / f64::from(self.ideal)
    }

    fn waste(self) -> f64 {
        f64::from(self.cost.saturating_sub(self.ideal))
    }
}

impl Costs {
    pub(crate) fn of(accesses: &[Access], metric: Metric) -> Self {
        let mut costs = Self::default();
        for access in accesses.iter().filter(|access| access.metric == Some(metric)) {
            costs.has_later_model |= access.merged_bytes.is_some()
                || access.assumptions.contains(&Assumption::FragmentRows);
            if access.merged_into.is_some() {
                continue;
            }
            // Unrolling makes an instruction of each iteration, so the worst one counts and not the first.
            let worst = access.worst.as_ref().map(|worst| (worst.cost, worst.ideal));
            let figures = worst.or(access.cost.zip(access.ideal));
            match figures.and_then(|(cost, ideal)| Pattern::new(cost, ideal)) {
                Some(pattern) => {
                    *costs.known.entry(pattern).or_default() += 1;
                    if pattern.waste() == 0.0 {
                        continue;
                    }
                    costs.looped.extend((access.loop_depth > 0).then_some(pattern));
                    let place = || Place { line: Some(access.line), source: access.source.clone() };
                    costs.places.entry(pattern).or_insert_with(place);
                }
                None => costs.unknown += 1,
            }
        }
        costs
    }

    /// What to say if costs have become unknown, or known. More copies of the same accesses are neither.
    pub(crate) fn left_out(metric: Metric, before: &Self, after: &Self) -> Option<String> {
        let (old, new) = (before.unknown, after.unknown);
        let known = after.sum(|_| 1.0).total_cmp(&before.sum(|_| 1.0));
        let has_moved = old != new && (old == 0 || new.cmp(&old) == known.reverse());
        has_moved.then(|| {
            format!("the {metric} of accesses whose cost is unknown: {old} in the baseline and {new} now")
        })
    }

    pub(crate) fn known_count(&self) -> u64 {
        self.known.values().copied().map(u64::from).sum()
    }

    /// Whether costs that were unknown have become known.
    pub(crate) fn reveals(&self, before: &Self) -> bool {
        self.unknown < before.unknown && self.known_count() > before.known_count()
    }

    fn count(&self, pattern: Pattern) -> u32 {
        self.known.get(&pattern).copied().unwrap_or(0)
    }

    fn sum(&self, of: impl Fn(Pattern) -> f64) -> f64 {
        self.known.iter().map(|(&pattern, &count)| of(pattern) * f64::from(count)).sum()
    }

    fn cost(&self) -> f64 {
        self.sum(|pattern| pattern.cost.into())
    }

    fn ratio(&self) -> Option<f64> {
        (!self.known.is_empty()).then(|| self.cost() / self.sum(|pattern| pattern.ideal.into()))
    }
}

pub(crate) fn compare(
    metric: Metric,
    before: &Costs,
    after: &Costs,
    thresholds: &DiffThresholds,
) -> Option<Change> {
    let name = format!("{metric}_over_ideal");
    let new = after.ratio()?;
    let Some(old) = before.ratio() else {
        // With nothing to have grown from, it is left to the findings to say whether the waste is too much.
        let first = Change { metric: name, current: Some(rounded(new)), ..Change::default() };
        return (new > 1.0).then(|| first.noting("the baseline has no such access of known cost"));
    };
    if thresholds.is_negligible(old, new) {
        return None;
    }
    let change = |severity| Change::new(&name, rounded(old), rounded(new), severity);
    if new < old {
        return Some(change(Severity::Info));
    }
    let (waste, Some(worst)) = new_waste(before, after) else {
        return Some(
            change(Severity::Info)
                .noting("the mix of accesses changed, but there is no new kind of waste"),
        );
    };
    let growth = growth(old, new).min(growth(before.cost(), before.cost() + waste));
    let severity =
        grade(growth, thresholds.access_increase_warning, thresholds.access_increase_critical);
    let cause = format!("an access takes {} {metric} where {} would do", worst.cost, worst.ideal);
    let place = after.places.get(&worst).cloned().unwrap_or_default();
    Some(change(severity).noting(cause).at(&place))
}

/// The waste that was added less the waste that went, and the worst pattern that added some.
fn new_waste(before: &Costs, after: &Costs) -> (f64, Option<Pattern>) {
    let gone = |pattern| before.count(pattern).saturating_sub(after.count(pattern));
    let mut patterns: Vec<_> = after.known.keys().copied().collect();
    patterns.sort_by(|a, b| b.ratio().total_cmp(&a.ratio()));

    // The old patterns from the best on, each with the accesses that went of it and of those before it.
    let mut lost: Vec<_> = before.known.keys().map(|&old| (old.ratio(), gone(old))).collect();
    lost.sort_by(|a, b| a.0.total_cmp(&b.0));
    (1..lost.len()).for_each(|at| lost[at].1 = lost[at].1.saturating_add(lost[at - 1].1));

    // An access whose cost was not known before may always have been this bad.
    let mut revealed = before.unknown.saturating_sub(after.unknown);
    let (mut added, mut worst, mut replaced) = (0.0, None, 0_u32);
    for pattern in patterns {
        let mut extra = after.count(pattern).saturating_sub(before.count(pattern));
        let excused = extra.min(revealed);
        (extra, revealed) = (extra - excused, revealed - excused);
        // The worst iteration of a loop may take one sector more than the others.
        let misaligned = Pattern { cost: pattern.cost.saturating_add(1), ..pattern };
        if before.looped.contains(&pattern) || before.looped.contains(&misaligned) {
            // More of a pattern that was in a loop is unrolling, unless they took the place of better accesses.
            let better = &lost[..lost.partition_point(|&(ratio, _)| ratio < pattern.ratio())];
            let lost = better.last().map_or(0, |&(_, lost)| lost);
            extra = extra.min(lost.saturating_sub(replaced));
        }
        replaced = replaced.saturating_add(extra);
        added += pattern.waste() * f64::from(extra);
        worst = worst.or((added > 0.0).then_some(pattern));
    }
    let mended: f64 = before.known.keys().map(|&old| old.waste() * f64::from(gone(old))).sum();
    (added - mended, worst)
}

impl From<Costs> for BTreeMap<String, u32> {
    fn from(costs: Costs) -> Self {
        let known = costs.known.iter().map(|(pattern, &count)| {
            let end = if costs.looped.contains(pattern) { IN_A_LOOP } else { "" };
            (format!("{}/{}{end}", pattern.cost, pattern.ideal), count)
        });
        known.chain((costs.unknown > 0).then(|| (UNKNOWN.to_owned(), costs.unknown))).collect()
    }
}

impl TryFrom<BTreeMap<String, u32>> for Costs {
    type Error = String;

    fn try_from(mut counts: BTreeMap<String, u32>) -> Result<Self, String> {
        let mut costs = Self { unknown: counts.remove(UNKNOWN).unwrap_or(0), ..Self::default() };
        for (key, count) in counts.into_iter().filter(|&(_, count)| count > 0) {
            let pattern = (key.trim_end_matches(IN_A_LOOP).split_once('/'))
                .and_then(|(cost, ideal)| Pattern::new(cost.parse().ok()?, ideal.parse().ok()?))
                .ok_or_else(|| format!("`{key}` is not a cost and its ideal"))?;
            costs.known.insert(pattern, count);
            costs.looped.extend(key.ends_with(IN_A_LOOP).then_some(pattern));
        }
        Ok(costs)
    }
}
