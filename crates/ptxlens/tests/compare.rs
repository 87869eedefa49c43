//! `ptxlens compare` on files that numpy and safetensors wrote.
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

use std::io::Read;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tensors");

fn command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ptxlens"));
    command.current_dir(FIXTURES).env_remove("CLICOLOR_FORCE").arg("compare");
    command.args(arguments.split_whitespace());
    command
}

/// The exit status, standard output and standard error.
fn run(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, err)
}

fn compare(arguments: &str) -> (i32, String, String) {
    run(&mut command(arguments))
}

fn document(arguments: &str) -> Value {
    serde_json::from_str(&compare(&format!("{arguments} --format json")).1).unwrap()
}

#[test]
fn every_case_has_the_outcome_of_the_numpy_reference() {
    let cases = include_str!("tensors/cases.tsv");
    for case in cases.lines().skip(1) {
        let fields: Vec<&str> = case.split('\t').collect();
        let [actual, expected, flags, exit, mismatches, _why] = fields[..] else {
            panic!("{case}")
        };
        let flags = if flags == "-" { "" } else { flags };
        let (status, out, err) = compare(&format!("{actual} {expected} {flags} --format json"));
        assert_eq!(status.to_string(), exit, "{case}\n{err}");
        if status == 2 {
            assert!(out.is_empty() && err.starts_with("error: "), "{case}");
            assert!(!err.contains("os error"), "{case}\n{err}");
        } else {
            let total = &serde_json::from_str::<Value>(&out).unwrap()["mismatches"];
            assert_eq!(total.to_string(), mismatches.replace('-', "null"), "{case}");
        }
    }
}

#[test]
fn the_manual_shows_a_real_report() {
    let (status, out, _) = compare("tile_edge.actual.npy tile_edge.expected.npy");
    assert_eq!(status, 1);
    assert!(out.contains("columns 8..13 (the last 5)"), "{out}");
    assert!(include_str!("../../../docs/tensors.md").contains(&out), "{out}");
}

#[test]
fn json_names_each_tensor_and_keeps_nan_apart_from_unknown() {
    let missing = document("missing.actual.npz missing.expected.safetensors");
    assert_eq!((&missing["schema_version"], &missing["passed"]), (&json!(1), &json!(false)));
    let outcomes = missing["tensors"].as_array().unwrap().iter().map(|tensor| &tensor["outcome"]);
    assert_eq!(outcomes.filter(|&outcome| outcome == "only_in_expected").count(), 1);

    let nans = document("nan_one_side.actual.npy nan_one_side.expected.npy");
    let worst = nans["tensors"][0]["failure"]["worst"].as_array().unwrap();
    let nan_got = worst.iter().find(|element| element["verdict"] == "nan_got").unwrap();
    assert_eq!((&nan_got["actual"], &nan_got["delta"]), (&json!("NaN"), &Value::Null));
}

#[test]
fn a_json_listing_has_a_line_for_each_element_and_is_not_begun_for_a_bad_file() {
    let listing = |files: &str| compare(&format!("{files} --print fail --format json"));
    let out = listing("bool_mask.actual.npy bool_mask.expected.npy").1;
    let is_element = |line: &&str| line.starts_with("    {\"tensor\":null,");
    assert_eq!(out.lines().filter(is_element).count(), 6, "{out}");
    let (status, out, _) = listing("missing.npy bool_mask.expected.npy");
    assert_eq!((status, &out[..]), (2, ""));
}

#[test]
fn print_lists_all_elements_or_the_wrong_ones() {
    let listed = |arguments: &str| {
        let lines = compare(arguments).1.lines().filter(|line| line.starts_with('[')).count();
        assert_eq!(document(arguments)["elements"].as_array().unwrap().len(), lines);
        lines
    };
    assert_eq!(listed("bool_mask.actual.npy bool_mask.expected.npy --print all"), 36);
    assert_eq!(listed("bool_mask.actual.npy bool_mask.expected.npy --print fail"), 6);
    assert_eq!(listed("bool_mask.actual.npy bool_mask.actual.npy --print fail"), 0);
    assert_eq!(listed("model.actual.safetensors model.expected.safetensors --print fail"), 7);

    let (_, out, _) =
        compare("bool_mask.actual.npy bool_mask.expected.npy --print all --color always");
    assert!(
        out.contains("\x1b[31m[0, 0] wrong value") && out.contains("\x1b[32m[0, 1] ok"),
        "{out}"
    );
}

#[test]
fn mismatches_can_be_allowed_or_cut_short() {
    let status = |flags| compare(&format!("bool_mask.actual.npy bool_mask.expected.npy {flags}")).0;
    assert_eq!(["--max-mismatches 6", "--max-mismatches 17%"].map(status), [0, 0]);
    assert_eq!(["--max-mismatches 5", "--max-mismatches 16%", "--fail-fast"].map(status), [1; 3]);
    assert_eq!(
        ["--max-mismatches 0.5", "--max-mismatches -1%", "--atol -1e-3"].map(status),
        [2; 3]
    );
}

#[test]
fn numpy_s_anonymous_type_can_be_named() {
    let (_, _, err) = compare("void1.actual.npy void1.expected.npy");
    assert!(err.contains("void1.actual.npy") && err.contains("--dtype e4m3fn"), "{err}");
    assert_eq!(compare("void1.actual.npy void1.expected.npy --dtype float8_e4m3fn").0, 0);
}

#[test]
fn an_error_leaves_the_output_file_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("report.txt");
    let status = |arguments| run(command(arguments).arg("--output").arg(&path)).0;
    assert_eq!(status("scalar.actual.npy scalar.expected.npy"), 1);
    assert_eq!(status("truncated.actual.npy truncated.expected.npy"), 2);
    assert!(std::fs::read_to_string(&path).unwrap().starts_with("FAIL 1 of 1 element differs"));
}

#[test]
fn a_reader_that_leaves_early_does_not_change_the_verdict() {
    let folder = tempfile::tempdir().unwrap();
    let [actual, expected] = [1, 0].map(|last| {
        let path = folder.path().join(format!("{last}.bin"));
        std::fs::write(&path, [vec![0; 199_999], vec![last]].concat()).unwrap();
        path
    });
    let mut command = command("--dtype u8 --shape 400x500 --print all");
    let mut child = command.args([actual, expected]).stdout(Stdio::piped()).spawn().unwrap();
    let mut start = [0; 9];
    child.stdout.take().unwrap().read_exact(&mut start).unwrap();
    assert_eq!((&start, child.wait().unwrap().code()), (b"[0, 0] ok", Some(1)));
}
