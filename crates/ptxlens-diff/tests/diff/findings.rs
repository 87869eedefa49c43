use ptxlens_diff::Severity::{Critical, Info, Warning};
use ptxlens_report::Operation::{Load, Store};
use ptxlens_report::Space::{Global, Shared};
use ptxlens_report::{Dependency, Finding, KernelReport, Level, RegisterSource};

use crate::support::*;

fn having(findings: &[Finding]) -> KernelReport {
    with(|kernel| kernel.warnings = findings.to_vec())
}

fn conflict(cost: f64) -> Finding {
    of_access("bank-conflict", 4, Shared, Load, cost)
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
    let two = [conflict(4.0), finding("slow-division", "integer division", 1.0)];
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
fn a_finding_follows_its_kernel_through_a_changed_signature() {
    let of = |name: &str, operation| {
        let mut kernel = kernel(name);
        kernel.warnings.push(of_access("uncoalesced-access", 4, Global, operation, 8.0));
        [kernel]
    };
    let before = of("k(float*)", Load);
    assert_eq!(severities(&diff(&before, &of("k(int, float*)", Load))), []);
    assert_eq!(
        severities(&diff(&before, &of("k(int, float*)", Store))),
        [("uncoalesced-access", Critical), ("uncoalesced-access", Info)]
    );
}

#[test]
fn an_old_fault_is_not_new_at_another_width() {
    let of = |bytes, operation, cost| {
        [having(&[of_access("uncoalesced-access", bytes, Global, operation, cost)])]
    };
    assert!(!diff(&of(4, Load, 8.0), &of(16, Load, 2.0)).has_regression);
    assert!(diff(&of(16, Load, 2.0), &of(4, Load, 8.0)).has_regression);
    assert!(diff(&of(4, Load, 8.0), &of(4, Store, 8.0)).has_regression);
}

#[test]
fn a_fault_is_known_by_its_access_and_not_by_the_wording_of_its_subject() {
    let mut reworded = conflict(8.0);
    reworded.subject = "a load of shared words".to_owned();
    assert_eq!(severities(&diff(&[having(&[conflict(8.0)])], &[having(&[reworded])])), []);
}

#[test]
fn a_finding_of_any_rule_is_judged_where_the_sides_agree_in_what_it_depends_on() {
    use Dependency::{Code, KnownBlock, Launch, Occupancy, Registers, Stack};
    let unjudged = |edit: fn(&mut KernelReport)| -> Vec<_> {
        let is_unjudged = |&dependency: &Dependency| {
            let mut new = conflict(8.0);
            (new.rule, new.depends_on) = ("a-later-rule".to_owned(), vec![dependency]);
            let mut after = exact(40, 1.0);
            after.warnings.push(new);
            edit(&mut after);
            severity("a-later-rule", exact(40, 1.0), after).is_none()
        };
        [Code, Launch, KnownBlock, Registers, Stack, Occupancy]
            .into_iter()
            .filter(is_unjudged)
            .collect()
    };
    assert_eq!(unjudged(|_| {}), []);
    assert_eq!(unjudged(|it| it.instruction_count = None), [Code, Launch]);
    assert_eq!(unjudged(|it| it.launch.block = [64, 1, 1]), []);
    assert_eq!(unjudged(|it| it.launch.arguments = [("2".to_owned(), 1)].into()), [Launch]);
    assert_eq!(unjudged(|it| it.launch.block_assumed = true), []);
    assert_eq!(unjudged(|it| it.launch.dynamic_shared_bytes = None), [Occupancy]);
    assert_eq!(
        unjudged(|it| it.registers.source = RegisterSource::Estimate),
        [Registers, Stack, Occupancy]
    );
}

#[test]
fn a_division_that_an_argument_brings_to_light_is_no_regression() {
    let ptx = ".version 8.0 .target sm_80 .address_size 64
        .entry k(.param .u64 data, .param .u32 n) {
            .reg .b32 %r<4>; .reg .b64 %rd<1>; .reg .pred %p;
            ld.param.u64 %rd0, [data];
            ld.param.u32 %r0, [n];
            mov.u32 %r1, 0;
        LOOP:
            ld.global.u32 %r2, [%rd0];
            div.u32 %r3, %r2, %r0;
            st.global.u32 [%rd0], %r3;
            add.u64 %rd0, %rd0, 4;
            add.u32 %r1, %r1, 1;
            setp.lt.u32 %p, %r1, %r0;
            @%p bra LOOP;
        }";
    let sides = ["n=1", "n=64"].map(|argument| {
        let mut options = ptxlens_analysis::Options::default();
        options.arguments.push(argument.parse().unwrap());
        ptxlens_analysis::analyze(ptx, &options).unwrap().kernels
    });
    let divides =
        |side: &Vec<KernelReport>| side[0].warnings.iter().any(|it| it.rule == "slow-division");
    assert_eq!(sides.each_ref().map(divides), [false, true]);
    assert_eq!(severities(&diff(&sides[0], &sides[1])), [("cycles", ptxlens_diff::Severity::Info)]);
}

#[test]
fn a_strided_access_that_unrolls_into_narrow_ones_is_the_same_fault() {
    let [strided, narrow] =
        ["uncoalesced-access", "narrow-access"].map(|rule| of_access(rule, 4, Global, Load, 4.0));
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

#[test]
fn a_baseline_that_predates_a_rule_only_warns_of_it() {
    let mut defect = at(Level::Error, conflict(4.0));
    defect.since = 1;
    let of_revision = |revision, findings: &[Finding]| {
        let mut kernel = having(findings);
        kernel.rule_revision = revision;
        kernel
    };
    let now = of_revision(1, &[defect]);
    assert_eq!(severity("bank-conflict", of_revision(1, &[]), now.clone()), Some(Critical));
    let verdict = diff(&[of_revision(0, &[])], &[now]);
    assert_eq!(severities(&verdict), [("bank-conflict", Warning)]);
    assert!(verdict.kernels[0].changes[0].note.as_ref().unwrap().contains("an update"));
}

#[test]
fn an_undecided_pair_fails_only_if_a_barrier_went() {
    let having = |barriers, pairs: &[Finding]| {
        with(|kernel| {
            (kernel.memory.synchronizations, kernel.undecided) = (Some(barriers), pairs.to_vec())
        })
    };
    let mut pair = [conflict(1.0)];
    pair[0].muda_type = ptxlens_report::MudaType::Defects;
    assert_eq!(severity("bank-conflict", having(1, &[]), having(0, &pair)), Some(Critical));
    assert_eq!(severity("bank-conflict", having(1, &[]), having(1, &pair)), None);
    assert_eq!(severity("bank-conflict", having(1, &pair), having(0, &pair)), None);
    assert_eq!(severity("bank-conflict", having(0, &pair), having(1, &[])), None);
}
