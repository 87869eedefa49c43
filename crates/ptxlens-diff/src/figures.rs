//! The figures of one kernel against its baseline's.

use ptxlens_report::{Metric, Vocabulary};

use crate::accesses::Costs;
use crate::finding_snapshot::count_faults;
use crate::likeness::Likeness;
use crate::thresholds::{grade, growth, rounded};
use crate::work::Growth;
use crate::{Change, DiffThresholds, KernelDiff, KernelSnapshot, Omission, Severity, accesses};

/// Occupancy is a means. At this percentage or less, too few warps may be left to hide latency.
const FEW_WARPS: f64 = 25.0;

/// A kernel on both sides.
#[derive(Clone, Copy)]
pub(crate) struct Pair<'a> {
    pub(crate) before: &'a KernelSnapshot,
    pub(crate) after: &'a KernelSnapshot,
    pub(crate) thresholds: &'a DiffThresholds,
    pub(crate) vocabulary: Vocabulary,
}

pub(crate) fn compare(
    pair: Pair<'_>,
    likeness: &Likeness,
    work: Option<Growth>,
    diff: &mut KernelDiff,
) {
    let chosen = work.map(|_| pair.thresholds.beside_known_work());
    let (all_steps, pair) =
        (pair, Pair { thresholds: chosen.as_ref().unwrap_or(pair.thresholds), ..pair });
    let Pair { before, after, thresholds, .. } = pair;
    let may_be_faster = work.is_some_and(Growth::may_be_faster);
    let is_starved = !may_be_faster && after.occupancy.is_some_and(|percent| percent <= FEW_WARPS);
    let is_checked = |rule: &str| before.was_checked_for(rule) && after.was_checked_for(rule);
    let warnings = |kernel: &KernelSnapshot| {
        count_faults(
            kernel
                .findings
                .iter()
                .filter(|finding| likeness.covers(finding) && is_checked(&finding.rule))
                .filter(|finding| !before.predates(finding) && !after.predates(finding)),
        )
    };
    let changes = [
        pair.physical_registers().filter(|_| likeness.registers),
        before
            .instructions
            .zip(after.instructions)
            .and_then(|(old, new)| pair.instructions(old, new)),
        if is_starved { all_steps } else { pair }.occupancy().filter(|_| likeness.occupancy),
        pair.warning_count(warnings(before), warnings(after)),
        pair.bytes("shared_bytes", |kernel| kernel.shared_bytes, [f64::INFINITY; 2]),
    ];
    diff.changes.extend(changes.into_iter().flatten());

    if likeness.registers {
        let critical =
            if may_be_faster { f64::INFINITY } else { thresholds.spill_increase_critical };
        let steps = [thresholds.spill_increase_warning, critical];
        let frames = [
            pair.bytes("spill_store_bytes", |kernel| kernel.spill_store_bytes, steps),
            pair.bytes("spill_load_bytes", |kernel| kernel.spill_load_bytes, steps),
            pair.bytes("stack_bytes", |kernel| kernel.stack_bytes, steps),
        ];
        diff.changes.extend(frames.into_iter().flatten().map(|it| it.at(after.register_place())));
        if before.spill_store_bytes.is_some() != after.spill_store_bytes.is_some() {
            diff.omit(Omission::UnknownSpills, "spills: only one side knows them");
        }
    }
    if likeness.occupancy && before.occupancy.is_some() != after.occupancy.is_some() {
        diff.omit(Omission::UnknownOccupancy, "occupancy: only one side knows it");
    }
    if likeness.accesses && !before.accesses_cut_short && !after.accesses_cut_short {
        for (metric, old, new) in [
            (Metric::Sectors, &before.sectors, &after.sectors),
            (Metric::Wavefronts, &before.wavefronts, &after.wavefronts),
        ] {
            let change = accesses::compare(metric, old, new, thresholds);
            // The first revision costed merged accesses one by one, and no fragments.
            let is_one_model = before.rule_revision.min(1) == after.rule_revision.min(1)
                || !(old.has_later_model || new.has_later_model);
            diff.changes.extend(change.filter(|_| is_one_model));
            if let Some(why) = Costs::left_out(metric, old, new).filter(|_| work.is_none()) {
                diff.omit(Omission::UnknownCosts, why);
            }
        }
    }
}

/// The few figures that a trueno-explain report has.
pub(crate) fn compare_as_trueno(pair: Pair<'_>, diff: &mut KernelDiff) {
    let Pair { before, after, .. } = pair;
    let Some((old, new)) = before.unsaved.declared.zip(after.unsaved.declared) else {
        let why = "every figure: a baseline or a cubin has none of trueno-explain's";
        diff.omit(Omission::TruenoReport, why);
        return;
    };
    let is_one_model = before.unsaved.is_from_trueno && after.unsaved.is_from_trueno;
    let registers = pair.registers(old.registers as f64, new.registers as f64);
    let changes = [
        registers.map(|change| change.noting("declared virtual registers")),
        pair.instructions(old.instructions, new.instructions),
        pair.occupancy().filter(|_| is_one_model),
        pair.warning_count(old.warnings, new.warnings),
    ];
    diff.changes.extend(changes.into_iter().flatten());
    diff.omit(
        Omission::TruenoReport,
        "physical registers, spills, access costs and single findings: trueno-explain has none",
    );
    if !is_one_model {
        let why = "occupancy: trueno-explain works it out from declared registers";
        diff.omit(Omission::TruenoReport, why);
    }
}

impl Pair<'_> {
    /// Whether the registers are estimates, and the new one lies no higher than the old one's range.
    pub(crate) fn is_within_noise(self) -> bool {
        let highest = self.before.register_range.map(|[_, high]| high).or(self.before.registers);
        self.after.has_estimate() && self.after.registers <= highest
    }

    pub(crate) fn lost_synchronization(self) -> bool {
        self.after.synchronizations < self.before.synchronizations
    }

    fn growing(self, metric: &str, old: f64, new: f64, steps: [f64; 2]) -> Option<Change> {
        let severity = grade(growth(old, new), steps[0], steps[1]);
        let change = Change::new(metric, old, new, severity).at(&self.after.unsaved.start);
        (!self.thresholds.is_negligible(old, new)).then_some(change)
    }

    fn registers(self, old: f64, new: f64) -> Option<Change> {
        let limits = self.thresholds;
        let steps = [limits.register_increase_warning, limits.register_increase_critical];
        self.growing("register_count", old, new, steps)
    }

    fn physical_registers(self) -> Option<Change> {
        let new = f64::from(self.after.registers?);
        let mut change = self.registers(self.before.registers?.into(), new)?;
        change.is_estimate = self.after.has_estimate();
        if new <= self.thresholds.register_floor {
            change.severity = Severity::Info;
        }
        let change = change.at(self.after.register_place());
        Some(if self.is_within_noise() {
            change.within_estimate_error(self.vocabulary)
        } else {
            change
        })
    }

    fn instructions(self, old: u32, new: u32) -> Option<Change> {
        let limits = self.thresholds;
        let steps = [limits.instruction_increase_warning, limits.instruction_increase_critical];
        self.growing("instruction_count", old.into(), new.into(), steps)
    }

    fn bytes(
        self,
        metric: &str,
        of: fn(&KernelSnapshot) -> Option<u64>,
        steps: [f64; 2],
    ) -> Option<Change> {
        self.growing(metric, of(self.before)? as f64, of(self.after)? as f64, steps)
    }

    fn warning_count(self, old: usize, new: usize) -> Option<Change> {
        let (old, new) = (old as f64, new as f64);
        let mut change = self.growing("muda_warnings", old, new, [f64::INFINITY; 2])?;
        if new > old && new - old >= self.thresholds.warning_count_increase {
            change.severity = Severity::Warning;
        }
        Some(change)
    }

    fn occupancy(self) -> Option<Change> {
        let Self { before, after, thresholds, .. } = self;
        let (old, new) = (before.occupancy?, after.occupancy?);
        let severity_from = |old: f64| match rounded(old - new) {
            ..=0.0 => Severity::Info,
            fall if fall >= thresholds.occupancy_decrease_critical => Severity::Critical,
            fall if fall >= thresholds.occupancy_decrease_warning => Severity::Warning,
            _ => Severity::Info,
        };
        let mut change = self.growing("estimated_occupancy", old, new, [f64::INFINITY; 2])?;
        (change.severity, change.is_improvement) = (severity_from(old), new > old);
        change.is_estimate = after.has_estimate();
        if new < old && !after.limiters.is_empty() {
            let limiters: Vec<_> = after.limiters.iter().map(|limiter| limiter.name()).collect();
            change = change.noting(format!("limited by {}", limiters.join(" and ")));
        }
        if !after.is_limited_apart_from_registers() {
            change = change.at(after.register_place());
        }
        // A fall that shared memory causes is sure if it is as deep from the low end of the old range.
        let lowest = before.occupancy_range.map_or(old, |[low, _]| low);
        let is_sure =
            after.is_limited_apart_from_registers() && severity_from(lowest) == change.severity;
        Some(if self.is_within_noise() && !is_sure {
            change.within_estimate_error(self.vocabulary)
        } else {
            change
        })
    }
}
