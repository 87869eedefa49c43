//! The findings of one kernel against its baseline's, by rule and subject.

use std::collections::{BTreeMap, BTreeSet};

use ptxlens_report::Level;

use crate::figures::Pair;
use crate::known::Known;
use crate::likeness::Likeness;
use crate::thresholds::growth;
use crate::{Change, ChangeKind, KernelDiff, KernelSnapshot, Severity, rules};

pub(crate) fn compare(pair: Pair<'_>, likeness: &Likeness, diff: &mut KernelDiff) {
    let covered = |known: &&Known| likeness.covers(known);
    let mut old: Vec<_> = pair.before.findings.iter().filter(covered).map(Some).collect();
    let mut new: Vec<_> = pair.after.findings.iter().filter(covered).map(|it| (it, None)).collect();
    // An access keeps its fault when it changes width, and a parameter when another signature renumbers it.
    let is_renumbered = diff.baseline_name.is_some();
    let words = |known: &Known| match is_renumbered {
        true => known.subject.replace(|c: char| c.is_ascii_digit(), ""),
        false => known.fault().1.to_owned(),
    };
    pair_by(&mut old, &mut new, |it| (&it.rule, &it.subject));
    pair_by(&mut old, &mut new, |it| (&it.rule, words(it), it.cost.map(f64::to_bits)));
    pair_by(&mut old, &mut new, |it| (&it.rule, words(it)));

    let [old_faults, new_faults] = [pair.before, pair.after].map(Faults::of);
    let pairs = new.into_iter().filter(|(new, old)| {
        old.is_some() || pair.before.was_checked_for(&new.rule) && !old_faults.has_sibling(new)
    });
    diff.changes.extend(pairs.filter_map(|(new, old)| judge(pair, old, new)));
    let mended = old.into_iter().flatten().filter(|known| {
        known.counts() && pair.after.was_checked_for(&known.rule) && !new_faults.has_sibling(known)
    });
    diff.changes.extend(mended.map(|known| {
        // Its lines are those of the old code.
        Change { line: None, source: None, ..change(known, figure(known), 0.0, Severity::Info) }
    }));

    let unjudged = pair.after.findings.iter().filter(|it| it.level == Level::Error && !covered(it));
    diff.left_out.extend(unjudged.map(|error| {
        format!("the {} error on {}: `ptxlens analyze` shows it", error.rule, error.subject)
    }));
}

/// Gives each new finding that has no counterpart yet the first old one of its key that is left.
fn pair_by<'a, K: Ord>(
    old: &mut [Option<&'a Known>],
    new: &mut [(&'a Known, Option<&'a Known>)],
    key: impl Fn(&'a Known) -> K,
) {
    let mut left: BTreeMap<K, Vec<_>> = BTreeMap::new();
    for slot in old.iter_mut().rev() {
        if let Some(known) = *slot {
            left.entry(key(known)).or_default().push(slot);
        }
    }
    for (known, earlier) in new.iter_mut().filter(|(_, earlier)| earlier.is_none()) {
        *earlier = left.get_mut(&key(known)).and_then(Vec::pop).and_then(Option::take);
    }
}

/// The rules that each fault of a kernel shows under.
struct Faults<'a>(BTreeMap<(&'a str, &'a str), BTreeSet<&'a str>>);

impl<'a> Faults<'a> {
    fn of(kernel: &'a KernelSnapshot) -> Self {
        let mut rules: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for known in kernel.findings.iter().filter(|known| known.counts()) {
            rules.entry(known.fault()).or_default().insert(&known.rule[..]);
        }
        Self(rules)
    }

    /// One waste can show under two rules whose costs do not compare. The kernel's sectors say if it has grown.
    fn has_sibling(&self, known: &Known) -> bool {
        self.0.get(&known.fault()).is_some_and(|rules| rules.iter().any(|rule| *rule != known.rule))
    }
}

/// A kernel with no baseline fails only on an error.
pub(crate) fn of_added(kernel: &KernelSnapshot) -> Vec<Change> {
    let changes = kernel.findings.iter().filter(|known| known.counts()).map(|known| {
        let is_error = known.level == Level::Error;
        let severity = if is_error { Severity::Critical } else { Severity::Warning };
        let change = change(known, 0.0, figure(known), severity);
        if is_error && known.rests_on_estimate { change.in_doubt() } else { change }
    });
    changes.collect()
}

fn judge(pair: Pair<'_>, old: Option<&Known>, new: &Known) -> Option<Change> {
    let Some(old) = old else {
        let change = change(new, 0.0, figure(new), Severity::Critical);
        let is_noise = may_be_noise(pair, new);
        return new.counts().then(|| if is_noise { change.in_doubt() } else { change });
    };
    let costs = old.cost.zip(new.cost);
    let Some((before, after)) = costs.filter(|&(a, b)| !pair.thresholds.is_negligible(a, b)) else {
        let raised = change(new, figure(old), figure(new), Severity::Warning);
        let note = format!("its level was {} in the baseline", old.level);
        return (new.counts() && new.level > old.level).then(|| raised.noting(note));
    };
    if after < before || !new.counts() {
        return old.counts().then(|| change(new, before, after, Severity::Info));
    }
    let growth = growth(before, after);
    let is_over = growth > pair.thresholds.finding_increase_critical;
    let change =
        change(new, before, after, if is_over { Severity::Critical } else { Severity::Warning });
    // A kernel that spills is at its limit of registers on both sides, so the count says nothing about how much.
    let is_slight_spill = new.rule == rules::SPILL
        && pair.after.has_estimate()
        && growth <= pair.thresholds.spill_increase_critical;
    let is_noise = is_slight_spill || may_be_noise(pair, new);
    Some(if is_noise { change.in_doubt() } else { change })
}

fn may_be_noise(pair: Pair<'_>, finding: &Known) -> bool {
    let is_of_occupancy = rules::OF_OCCUPANCY.contains(&&finding.rule[..]);
    finding.rests_on_estimate
        && pair.is_within_noise()
        && !(is_of_occupancy && pair.after.is_limited_apart_from_registers())
}

fn figure(known: &Known) -> f64 {
    known.cost.unwrap_or(1.0)
}

fn change(known: &Known, before: f64, after: f64, severity: Severity) -> Change {
    let finding = known.to_finding();
    Change {
        kind: ChangeKind::Finding,
        is_estimate: known.rests_on_estimate,
        line: finding.line,
        source: finding.source.clone(),
        finding: Some(finding),
        ..Change::new(&known.rule, before, after, severity)
    }
}
