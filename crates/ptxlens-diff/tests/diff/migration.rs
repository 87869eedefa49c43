//! The fields that ptxlens 0.1.0 did not write.

use ptxlens_diff::{Snapshot, migrate_finding};
use ptxlens_report::{Finding, Report, build};
use serde_json::{Value, json};

use crate::support::*;

const REPORT: &str = include_str!("../data/report-0.1.0.json");
const BASELINE: &str = include_str!("../data/baseline-0.1.0.json");

fn kernels(snapshot: &Snapshot) -> Vec<Value> {
    let baseline: Value = serde_json::from_str(&snapshot.to_json()).unwrap();
    baseline["kernels"].as_array().unwrap().clone()
}

fn migrated(rule: &str, subject: &str) -> Value {
    let stored = build!(Finding { rule: rule.to_owned(), subject: subject.to_owned() });
    json!(migrate_finding(&stored))
}

#[test]
fn each_released_rule_gets_what_it_depends_on_and_raises() {
    for (rules, depends_on, raises) in [
        ("launch-limit low-occupancy", json!(["occupancy"]), None),
        ("register-spill", json!(["code", "registers"]), Some("spills")),
        ("local-memory", json!(["code", "stack"]), None),
        ("missing-barrier divergent-barrier", json!(["code", "launch", "known-block"]), None),
        ("call-in-loop debug-code fp64-promotion generic-address", json!(["code"]), None),
        ("redundant-load redundant-barrier", json!(["code"]), None),
        ("slow-division atomic-contention", json!(["code", "launch"]), None),
        ("uncoalesced-access narrow-access", json!(["code", "launch"]), Some("sectors")),
        ("bank-conflict", json!(["code", "launch"]), Some("wavefronts")),
    ] {
        for rule in rules.split(' ') {
            let finding = migrated(rule, "");
            assert_eq!(
                (&finding["depends_on"], finding["raises"].as_str()),
                (&depends_on, raises),
                "{rule}"
            );
        }
    }
}

#[test]
fn only_a_subject_that_names_an_access_gives_one() {
    assert_eq!(
        migrated("bank-conflict", "16-byte shared store")["access"],
        json!({"space": "shared", "operation": "store", "bytes": 16})
    );
    assert_eq!(migrated("generic-address", "shared pointer")["access"], Value::Null);
}

#[test]
fn a_finding_that_has_the_fields_keeps_them() {
    let mut later = finding("fp64-promotion", "4-byte global load", 1.0);
    later.rule = "bank-conflict".to_owned();
    assert_eq!(*migrate_finding(&later), later);
}

#[test]
fn a_released_file_is_migrated_however_it_is_read() {
    for snapshot in [
        Snapshot::from_json(BASELINE.as_bytes()).unwrap(),
        Snapshot::from_json(REPORT.as_bytes()).unwrap(),
        serde_json::from_str(BASELINE).unwrap(),
        Snapshot::from(&serde_json::from_str::<Report>(REPORT).unwrap()),
    ] {
        let kernels = kernels(&snapshot);
        let values = |field: &str| Vec::from_iter(kernels.iter().filter_map(|it| it.get(field)));
        assert_eq!(values("variant"), ["256, warps 4, stages 3; *f32, *f32, i32"]);
        assert_eq!(values("accesses_cut_short"), [true]);
        let findings = values("findings").into_iter().flat_map(|it| it.as_array().unwrap());
        let having = |field: &str| findings.clone().filter(|it| it.get(field).is_some()).count();
        assert_eq!(["rule", "depends_on", "raises", "access"].map(having), [8, 8, 6, 5]);
    }
}

#[test]
fn a_numbered_variant_gets_the_label_that_it_shares() {
    let numbered = BASELINE.replace("*f32, *f32, i32)", "*f32, *f32, i32; #2)");
    let kernels = kernels(&Snapshot::from_json(numbered.as_bytes()).unwrap());
    let labels = Vec::from_iter(kernels.iter().filter_map(|it| it.get("shared_label")));
    assert_eq!(labels, ["256, warps 4, stages 3; *f32, *f32, i32"]);
}
