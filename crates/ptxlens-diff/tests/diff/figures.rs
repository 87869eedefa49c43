use ptxlens_diff::Severity::{Critical, Info, Warning};
use ptxlens_diff::{Budget, DiffThresholds, check_report, compare_reports};
use ptxlens_report::{FunctionFrame, KernelReport, Limiter, Report, build};

use crate::support::*;

#[test]
fn registers_count_from_just_over_each_step_and_never_at_32_or_under() {
    let cases = [(40, 44, Info), (40, 45, Warning), (40, 50, Warning), (40, 51, Critical)];
    for (old, new, expected) in cases.into_iter().chain([(10, 32, Info), (10, 33, Critical)]) {
        let found = severity("register_count", exact(old, 1.0), exact(new, 1.0));
        assert_eq!(found, Some(expected), "{old} to {new}");
    }
}

#[test]
fn instructions_are_counted_without_copies() {
    let of = |count, copies| {
        with(|kernel| {
            kernel.instruction_count = Some(count);
            kernel.instruction_mix.insert("copy".to_owned(), copies);
        })
    };
    let found = [1001, 1002, 1150, 1151, 1500, 1501]
        .map(|count| severity("instruction_count", of(1000, 0), of(count, 0)));
    assert_eq!(found, [None, Some(Info), Some(Info), Some(Warning), Some(Warning), Some(Critical)]);
    assert_eq!(severity("instruction_count", of(100, 0), of(300, 200)), None);
}

#[test]
fn occupancy_counts_from_each_step_itself() {
    let found = [0.61, 0.6, 0.46, 0.45, 0.9]
        .map(|new| severity("estimated_occupancy", exact(40, 0.7), exact(40, new)).unwrap());
    assert_eq!(found, [Info, Warning, Warning, Critical, Info]);
    assert!(diff(&[exact(40, 0.5)], &[exact(40, 1.0)]).kernels[0].changes[0].is_improvement);
}

#[test]
fn the_step_from_32_to_33_registers_fails_only_when_it_is_exact() {
    assert!(diff(&[exact(32, 1.0)], &[exact(33, 0.75)]).has_regression);
    let noise = diff(&[estimated(32, 1.0)], &[estimated(33, 0.75)]);
    assert_eq!(severities(&noise), [("estimated_occupancy", Warning), ("register_count", Info)]);
    assert!(noise.kernels[0].changes[0].note.as_ref().unwrap().contains("pass a ptxas"));
    assert!(!diff(&[estimated(32, 1.0)], &[estimated(40, 0.75)]).has_regression);
    let beyond = diff(&[estimated(32, 1.0)], &[estimated(41, 0.625)]);
    assert_eq!(beyond.summary, "2 critical regression(s), 0 warning(s)");
}

#[test]
fn a_fall_from_shared_memory_fails_unless_the_old_estimate_could_explain_it() {
    let mut after = estimated(30, 0.5);
    after.occupancy.as_mut().unwrap().limiters = vec![Limiter::SharedMemory];
    let mut before = estimated(30, 1.0);
    assert_eq!(severity("estimated_occupancy", before.clone(), after.clone()), Some(Critical));
    before.occupancy.as_mut().unwrap().range = Some([0.625, 1.0]);
    assert_eq!(severity("estimated_occupancy", before, after), Some(Warning));
}

#[test]
fn spills_from_zero_are_critical_and_have_no_percentage() {
    let of = |bytes| with(|kernel| kernel.memory.spill_store_bytes = Some(bytes));
    let change = &diff(&[of(0)], &[of(4)]).kernels[0].changes[0];
    assert_eq!((change.severity, change.percent_change), (Critical, None));
    let found = [0, 101, 125, 126].map(|new| severity("spill_store_bytes", of(100), of(new)));
    assert_eq!(found, [Info, Warning, Warning, Critical].map(Some));

    let mut in_a_callee = of(0);
    in_a_callee.memory.called_frames.push(build!(FunctionFrame { spill_store_bytes: 8 }));
    assert_eq!(severity("spill_store_bytes", of(0), in_a_callee), Some(Critical));
}

#[test]
fn sectors_count_only_as_far_as_accesses_got_worse() {
    let cases: [(&[u32], &[u32], _); 11] = [
        (&[], &[32], Some(Info)),
        (&[4, 4], &[32, 32], Some(Critical)),
        (&[4, 4], &[5, 5], Some(Warning)),
        (&[4, 4, 4], &[4, 4, 5], Some(Info)),
        (&[4, 4, 4, 32], &[4, 32, 32, 32], Some(Critical)),
        (&[32, 4], &[4, 4], Some(Info)),
        // Unrolled, a good access taken out, and a cost that became known.
        (&[4, 4, 4, 32], &[4, 4, 4, 32, 32, 32, 32], Some(Info)),
        (&[4, 4, 4, 9], &[4, 4, 4, 8, 8, 8, 8, 8, 8, 9], Some(Info)),
        (&[4, 4, 4, 32], &[32], Some(Info)),
        (&[4, 0], &[4, 32], Some(Info)),
        (&[4, 32], &[4, 32, 4, 32], None),
    ];
    for (old, new, expected) in cases {
        assert_eq!(severity("sectors_over_ideal", sectors(old), sectors(new)), expected, "{new:?}");
    }
}

#[test]
fn more_of_an_old_fault_counts_where_there_was_no_loop_to_unroll() {
    let mut before = sectors(&[4, 4, 4, 32]);
    before.accesses.iter_mut().for_each(|access| access.loop_depth = 0);
    let after = sectors(&[4, 4, 4, 32, 32, 32]);
    assert_eq!(severity("sectors_over_ideal", before, after), Some(Critical));
}

#[test]
fn unlike_sides_are_compared_only_where_they_can_be() {
    let mut after = exact(100, 0.25);
    after.instruction_count = Some(200);
    let mixed = diff(&[estimated(20, 1.0)], &[after]);
    assert_eq!(severities(&mixed), [("instruction_count", Critical)]);
    assert!(mixed.kernels[0].left_out[0].contains("estimated in the baseline and exact now"));
}

#[test]
fn access_costs_that_were_cut_short_are_not_compared() {
    let [mut before, after] = [sectors(&[4]), sectors(&[32])];
    assert_eq!(severity("sectors_over_ideal", before.clone(), after.clone()), Some(Critical));
    before.accesses_cut_short = true;
    assert_eq!(severity("sectors_over_ideal", before, after), None);
}

#[test]
fn a_change_of_tools_is_noted() {
    let report = |version: &str| {
        let mut report = Report::new(vec![with(|kernel| kernel.compiler = Some(version.into()))]);
        report.ptxlens_version = version.to_owned();
        report
    };
    let diff = compare_reports(&report("1"), &report("2"), &DiffThresholds::default());
    assert!(diff.notes[0].starts_with("ptxlens changed from 1 to 2") && !diff.has_regression);
    assert!(diff.notes[1].starts_with("the compiler changed from 1 to 2"));
}

#[test]
fn thresholds_are_set_by_name() {
    let mut thresholds = DiffThresholds::default();
    thresholds.set("register-increase-critical", 5.0).unwrap();
    let [before, after] = [40, 43].map(|registers| Report::new(vec![exact(registers, 1.0)]));
    assert!(compare_reports(&before, &after, &thresholds).has_regression);
    assert!(thresholds.set("registers", 5.0).is_err());
    assert!(thresholds.set("register_floor", f64::NAN).is_err());
}

#[test]
fn a_budget_fails_on_an_estimate_only_if_all_its_range_is_over() {
    let check = |kernel: KernelReport, budget: Budget| {
        let report = Report::new(vec![kernel]);
        let diff = check_report(&(&report).into(), &report, &DiffThresholds::default(), |_| budget);
        severities(&diff).first().map(|change| change.1)
    };
    let registers = build!(Budget { max_registers: Some(40) });
    let found = [exact(40, 1.0), exact(41, 1.0), estimated(48, 1.0), estimated(49, 1.0)]
        .map(|kernel| check(kernel, registers));
    assert_eq!(found, [None, Some(Critical), Some(Warning), Some(Critical)]);

    let occupancy = build!(Budget { min_occupancy: Some(0.5) });
    assert_eq!([0.5, 0.4].map(|share| check(exact(8, share), occupancy)), [None, Some(Critical)]);

    let spills = build!(Budget { max_spill_bytes: Some(0) });
    let found = [None, Some(0), Some(4)]
        .map(|bytes| check(with(|kernel| kernel.memory.spill_store_bytes = bytes), spills));
    assert_eq!(found, [Some(Warning), None, Some(Critical)]);
}
