use ptxlens_diff::Severity::{Critical, Info, Warning};
use ptxlens_report::{Finding, KernelReport, Level};

use crate::support::*;

fn having(findings: &[Finding]) -> KernelReport {
    with(|kernel| kernel.warnings = findings.to_vec())
}

fn conflict(cost: f64) -> Finding {
    finding("bank-conflict", "shared load", cost)
}

fn at(level: Level, mut finding: Finding) -> Finding {
    finding.level = level;
    finding
}

#[test]
fn an_old_finding_passes_wherever_it_moves_and_however_many_it_becomes() {
    let mut moved = conflict(8.0);
    moved.line = Some(99);
    let after = having(&[conflict(4.0), moved, conflict(8.0)]);
    assert_eq!(severities(&diff(&[having(&[conflict(8.0)])], &[after])), []);
}

#[test]
fn a_new_or_costlier_finding_fails_and_a_mended_one_is_an_improvement() {
    let from =
        |old: &[Finding], new: &[Finding]| severity("bank-conflict", having(old), having(new));
    let note = at(Level::Note, conflict(2.0));
    assert_eq!(from(&[], &[conflict(4.0)]), Some(Critical));
    assert_eq!(from(&[conflict(4.0)], &[conflict(4.0), conflict(8.0)]), Some(Critical));
    assert_eq!(from(std::slice::from_ref(&note), &[conflict(4.0)]), Some(Critical));
    assert_eq!(from(std::slice::from_ref(&note), &[conflict(2.0)]), Some(Warning));
    assert_eq!(from(&[], &[note]), None);
    assert_eq!(from(&[conflict(8.0)], &[conflict(4.0)]), Some(Info));
    let mended = diff(&[having(&[conflict(8.0)])], &[having(&[])]);
    assert!(mended.kernels[0].changes.iter().all(|change| change.is_improvement));
}

#[test]
fn two_more_findings_are_a_warning_by_their_count() {
    let two = [conflict(4.0), finding("slow-division", "div", 1.0)];
    assert_eq!(severity("muda_warnings", having(&[]), having(&two[..1])), Some(Info));
    assert_eq!(severity("muda_warnings", having(&[]), having(&two)), Some(Warning));
}

#[test]
fn a_finding_on_estimated_registers_fails_only_beyond_the_old_range() {
    let with_finding = |rule, registers, cost| {
        let mut kernel = estimated(registers, 0.25);
        kernel.warnings.push(finding(rule, "registers", cost));
        kernel.warnings[0].rests_on_estimate = true;
        kernel
    };
    for rule in ["low-occupancy", "launch-limit", "register-spill"] {
        let found =
            [68, 69].map(|new| severity(rule, estimated(60, 0.25), with_finding(rule, new, 1.0)));
        assert_eq!(found, [Some(Warning), Some(Critical)]);
    }
    // Tighter launch bounds can make a kernel spill beyond doubt while its count falls.
    let spill = |cost| {
        let mut kernel = with_finding("register-spill", 48, cost);
        kernel.warnings[0].rests_on_estimate = false;
        kernel
    };
    assert_eq!(severity("register-spill", estimated(90, 0.25), spill(40.0)), Some(Critical));
    let found = [42.0, 80.0].map(|cost| severity("register-spill", spill(40.0), spill(cost)));
    assert_eq!(found, [Some(Warning), Some(Critical)]);
}

#[test]
fn a_finding_follows_its_parameter_through_a_changed_signature() {
    let of = |name: &str, subject| {
        let mut kernel = kernel(name);
        kernel.warnings.push(finding("uncoalesced-access", subject, 8.0));
        [kernel]
    };
    let before = of("k(float*)", "load through parameter 0");
    assert!(!diff(&before, &of("k(int, float*)", "load through parameter 1")).has_regression);
    assert!(diff(&before, &of("k(float*)", "load through parameter 1")).has_regression);
}

#[test]
fn an_old_fault_is_not_new_at_another_width() {
    let of = |subject, cost| [having(&[finding("uncoalesced-access", subject, cost)])];
    assert!(!diff(&of("4-byte global load", 8.0), &of("16-byte global load", 2.0)).has_regression);
    assert!(diff(&of("16-byte global load", 2.0), &of("4-byte global load", 8.0)).has_regression);
    assert!(diff(&of("4-byte global load", 8.0), &of("4-byte global store", 8.0)).has_regression);
}

#[test]
fn a_strided_access_that_unrolls_into_narrow_ones_is_the_same_fault() {
    let [strided, narrow] = ["uncoalesced-access", "narrow-access"]
        .map(|rule| finding(rule, "4-byte global load", 4.0));
    let both = having(&[strided.clone(), narrow.clone()]);
    let [strided, narrow] = [strided, narrow].map(|only| having(&[only]));
    for (before, after) in [(&strided, &both), (&strided, &narrow), (&narrow, &strided)] {
        assert_eq!(
            severities(&diff(std::slice::from_ref(before), std::slice::from_ref(after))),
            []
        );
    }
}

#[test]
fn an_added_kernel_fails_only_on_an_error() {
    let added =
        |level| diff(&[kernel("old")], &[kernel("old"), having(&[at(level, conflict(4.0))])]);
    assert_eq!(severities(&added(Level::Warning)), [("bank-conflict", Warning)]);
    assert!(added(Level::Error).has_regression);
}

#[test]
fn a_rule_that_was_cut_short_neither_mends_a_finding_nor_makes_it_new() {
    let cut_short = |findings: &[Finding]| {
        let mut kernel = having(findings);
        kernel.unchecked_rules = vec!["bank-conflict".to_owned()];
        [kernel]
    };
    let whole = [having(&[conflict(8.0)])];
    for verdict in [diff(&whole, &cut_short(&[])), diff(&cut_short(&[]), &whole)] {
        assert_eq!(severities(&verdict), []);
        assert!(
            verdict.kernels[0].left_out[0]
                .starts_with("bank-conflict: the analysis reached a budget")
        );
    }
    assert!(diff(&[having(&[])], &cut_short(&[conflict(8.0)])).has_regression);
}
