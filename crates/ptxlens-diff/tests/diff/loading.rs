use ptxlens_diff::{DiffReport, DiffThresholds, LoadError, Severity, Snapshot, compare_snapshots};
use ptxlens_report::{Occupancy, Report, SourceLocation, build};
use serde_json::Value;

use crate::support::*;

const REPORT: &str = include_str!("../data/report-0.1.0.json");
const BASELINE: &str = include_str!("../data/baseline-0.1.0.json");
const TRUENO: [&str; 2] =
    [include_str!("../data/trueno-baseline.json"), include_str!("../data/trueno-current.json")];

fn compare(before: &str, after: &str) -> DiffReport {
    let [before, after] = [before, after].map(|text| Snapshot::from_json(text.as_bytes()).unwrap());
    compare_snapshots(&before, &after, &DiffThresholds::default())
}

fn without(document: &str, place: &str, field: &str) -> Result<Snapshot, LoadError> {
    let mut document: Value = serde_json::from_str(document).unwrap();
    document.pointer_mut(place).unwrap().as_object_mut().unwrap().remove(field).unwrap();
    Snapshot::from_json(document.to_string().as_bytes())
}

#[test]
fn two_trueno_reports_give_its_own_diff() {
    let theirs: Value = serde_json::from_str(include_str!("../data/trueno-diff.json")).unwrap();
    let ours = serde_json::to_value(&compare(TRUENO[0], TRUENO[1]).kernels[0]).unwrap();
    for field in ["name", "has_regression", "summary"] {
        assert_eq!(ours[field], theirs[field]);
    }
    let changes = |diff: &Value| -> Vec<_> {
        let fields =
            |it: &Value| ["metric", "baseline", "current", "severity"].map(|f| it[f].clone());
        diff["changes"].as_array().unwrap().iter().map(fields).collect()
    };
    assert_eq!(changes(&ours), changes(&theirs));
}

#[test]
fn a_trueno_report_is_either_side_of_one_of_ours() {
    let mut report: Report = serde_json::from_str(REPORT).unwrap();
    report.kernels.retain(|kernel| kernel.file == "k/saxpy.ptx");
    let ours = &serde_json::to_string(&report).unwrap()[..];
    for (before, after) in [(ours, TRUENO[1]), (TRUENO[1], ours)] {
        let diff = compare(before, after);
        let metrics: Vec<_> = severities(&diff).iter().map(|change| change.0).collect();
        assert!(metrics.contains(&"register_count") && !metrics.contains(&"estimated_occupancy"));
    }
    assert_eq!(severities(&compare(ours, TRUENO[1]))[0], ("register_count", Severity::Critical));
}

#[test]
fn a_report_loads_in_any_encoding() {
    let windows = format!("\u{feff}{}", REPORT.replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.as_bytes(), &utf16] {
        assert!(Snapshot::is_json(bytes));
        assert_eq!(Snapshot::from_json(bytes), Snapshot::from_json(REPORT.as_bytes()));
    }
}

#[test]
fn a_report_may_lack_a_field_unless_the_verdict_rests_on_it() {
    assert!(without(REPORT, "/kernels/0", "loops").is_ok());
    assert!(without(REPORT, "/kernels/0/registers", "is_uncalibrated").is_ok());
    for (document, place, field) in [
        (REPORT, "/kernels/0", "warnings"),
        (REPORT, "/kernels/0/registers", "per_thread"),
        (REPORT, "", "schema_version"),
        (BASELINE, "/kernels/0", "findings"),
        (TRUENO[0], "/registers", "f32_regs"),
    ] {
        assert!(without(document, place, field).unwrap_err().to_string().contains(field));
    }
}

#[test]
fn other_documents_are_refused_with_the_cause() {
    let error = |text: &str| Snapshot::from_json(text.as_bytes()).unwrap_err();
    assert!(matches!(error(&BASELINE[..200]), LoadError::Damaged(_)));
    assert!(error("{\n<<<<<<< HEAD\n").to_string().contains("merge conflict"));
    let newer = error(r#"{"schema_version": 2, "kind": 0}"#);
    assert!(matches!(newer, LoadError::Newer { found: 2, known: 1, .. }));
    assert_eq!(error("{}"), LoadError::Foreign);
    assert_eq!(
        error(&serde_json::to_string(&compare(REPORT, REPORT)).unwrap()),
        LoadError::Foreign
    );
}

#[test]
fn a_baseline_is_the_same_after_code_has_moved() {
    let text = |line, names: [&str; 2]| {
        let kernels = names.map(|name| {
            let mut kernel = sectors(&[4, 32]);
            let source = Some(build!(SourceLocation { file: "/src/k.cu".into(), line }));
            (kernel.name, kernel.line, kernel.accesses[0].line) = (name.into(), Some(line), line);
            kernel.warnings = vec![finding("bank-conflict", "a \"b\" [", 4.0); line as usize];
            (kernel.warnings[0].line, kernel.warnings[0].source) = (Some(line), source);
            kernel
        });
        Snapshot::from(&Report::new(kernels.to_vec())).to_json()
    };
    let baseline = text(1, ["a", "b"]);
    assert_eq!(baseline, text(7, ["b", "a"]));
    assert!(
        baseline.contains("\n      \"sectors\": {\"32/4 in a loop\": 1, \"4/4\": 1},\n"),
        "{baseline}"
    );
    assert!(baseline.contains("\n        {\"rule\": \"bank-conflict\", \"subject\""), "{baseline}");
}

#[test]
fn figures_at_the_edge_of_their_type_give_a_baseline_that_reads_back() {
    let kernel = with(|kernel| {
        kernel.occupancy = Some(build!(Occupancy { range: Some([-1e308, 1e308]) }));
        kernel.warnings = vec![finding("bank-conflict", "a", 1e308)];
    });
    let kernels = [kernel];
    assert_eq!(severities(&diff(&kernels, &kernels)), []);
}
