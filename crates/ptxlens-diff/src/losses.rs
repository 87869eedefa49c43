//! What a kernel had and has lost: hardware that it used, and costs that were known.

use ptxlens_hardware::SECTOR_BYTES;
use ptxlens_report::Counts;

use crate::figures::Pair;
use crate::work::Growth;
use crate::{Change, ChangeKind, KernelDiff, KernelSnapshot, Omission, Severity};

/// The mean width must fall to this share of what it was.
const NARROWER: f64 = 0.75;
/// The least share of its loads that a kernel must have copied asynchronously to have had a pipeline.
const PIPELINED: f64 = 0.25;

pub(crate) fn compare(pair: Pair<'_>, growth: Option<Growth>, diff: &mut KernelDiff) {
    let Pair { before, after, .. } = pair;
    let may_be_faster = growth.is_some_and(Growth::may_be_faster);
    let unless_faster = |severity| if may_be_faster { Severity::Info } else { severity };
    let mut lost = |metric, severity, note: String| {
        let change = Change {
            kind: ChangeKind::Loss,
            is_improvement: false,
            percent_change: None,
            ..Change::new(metric, 1.0, 0.0, severity)
        };
        diff.changes.push(change.noting(note).at(&after.unsaved.start));
    };
    let hints: Vec<_> = before
        .divisible
        .iter()
        .filter(|name| !after.divisible.contains(name))
        .map(|name| format!("`{name}`"))
        .collect();
    if !hints.is_empty() && after.variant.is_some() {
        let note = format!(
            "Triton no longer knows that {} is a multiple of 16, so it cannot widen accesses",
            hints.join(" or ")
        );
        lost("divisibility_hint", unless_faster(Severity::Warning), note);
    }
    let words: Vec<_> = after
        .unmodelled
        .iter()
        .filter(|word| !before.unmodelled.contains(word))
        .map(|word| format!("`{word}`"))
        .collect();
    if !words.is_empty() && !before.predates_work() {
        lost(
            "modelled_instructions",
            Severity::Critical,
            format!("this version does not know what {} does or costs", words.join(" or ")),
        );
    }
    let (Some(old), Some(new)) = (&before.work, &after.work) else {
        if let (Some(_), Some(why), Some(_)) =
            (&before.work, &after.work_unknown, after.instructions)
        {
            lost("known_work", Severity::Critical, why.clone());
        }
        return omit_work(before, after, diff);
    };
    if uses_tensor_cores(&old.counts) && !uses_tensor_cores(&new.counts) {
        lost(
            "tensor_cores",
            unless_faster(Severity::Warning),
            "its matrix products no longer run on them".to_owned(),
        );
    }
    let loaded = old.counts.global_load_sectors * f64::from(SECTOR_BYTES);
    if old.counts.async_bytes > PIPELINED * loaded && new.counts.async_bytes == 0.0 {
        let note = "loads no longer overlap with the work on earlier ones. In Triton, `num_stages` of 1 or a lost divisibility hint does this";
        lost("async_copies", unless_faster(Severity::Critical), note.to_owned());
    }
    let (known, are_known) = (before.known_accesses(), after.known_accesses());
    if new.unknown_accesses > old.unknown_accesses
        && are_known < known
        && before.arguments == after.arguments
    {
        let note = format!(
            "accesses whose addresses the code does not give: {} now, and {} in the baseline",
            new.unknown_accesses, old.unknown_accesses
        );
        lost(
            "known_costs",
            if may_be_faster { Severity::Warning } else { Severity::Critical },
            note,
        );
    }
    let (wide, narrow) = (old.counts.access_width, new.counts.access_width);
    if narrow > 0.0 && narrow <= NARROWER * wide {
        let change = Change {
            is_improvement: false,
            ..Change::new("access_width", wide, narrow, unless_faster(Severity::Warning))
        };
        diff.changes
            .push(change.at(after.unsaved.costliest.as_ref().unwrap_or(&after.unsaved.start)));
    }
}

fn uses_tensor_cores(counts: &Counts) -> bool {
    counts.tensor_flops.values().any(|&flops| flops > 0.0)
}

/// A side with no PTX has an omission of its own.
fn omit_work(before: &KernelSnapshot, after: &KernelSnapshot, diff: &mut KernelDiff) {
    match (&before.work_unknown, &after.work_unknown) {
        _ if before.predates_work() && after.predates_work() => {}
        _ if before.instructions.is_none() || after.instructions.is_none() => {}
        (_, Some(why)) => {
            diff.omit(Omission::UnknownWork, format!("work, so static counts decide: {why}"))
        }
        (Some(why), _) => diff.omit(
            Omission::NoWorkInBaseline,
            format!("work, so static counts decide: in the baseline, {why}"),
        ),
        _ => diff.omit(
            Omission::NoWorkInBaseline,
            "work, so static counts decide: a side is from a version that did not count it",
        ),
    }
}
