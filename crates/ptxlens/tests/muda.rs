//! Findings on the command line.

#![cfg(test)]

mod support;

use support::run;

const TRANSPOSE: &str = "analyze examples/transpose.ptx --block 32x32";

#[test]
fn a_finding_shows_the_source_line_the_cost_and_the_fix() {
    let text = run(TRANSPOSE).stdout;
    for part in [
        "warning[bank-conflict]",
        "--> transpose.cu:8",
        " 8 |   out[",
        "= cost: 32 wavefronts where 1 would do",
        "= fix: add 4 bytes",
    ] {
        assert!(text.contains(part), "{part}\n{text}");
    }
    assert!(run("analyze examples/saxpy.ptx").stdout.contains("No muda found."));
}

#[test]
fn only_a_denied_finding_changes_the_status() {
    for (flags, status) in [
        ("--all", 0),
        ("--deny bank-conflict", 1),
        ("--deny warning", 1),
        ("--deny note", 1),
        ("--deny error", 0),
        ("--deny warning --allow bank-conflict", 0),
        ("--deny warning --threshold bank-conflict-warning=32", 0),
        ("--deny warning missing.ptx", 2),
    ] {
        assert_eq!(run(&format!("{TRANSPOSE} {flags}")).status, status, "{flags}");
    }
}

#[test]
fn a_misspelt_name_gets_a_suggestion() {
    for (arguments, meant) in [
        (format!("{TRANSPOSE} --deny bank-conflicts"), "bank-conflict"),
        (format!("{TRANSPOSE} --deny eror"), "error"),
        (format!("{TRANSPOSE} --allow spill"), "register-spill"),
        (format!("{TRANSPOSE} --threshold uncoalesced=3"), "uncoalesced-ratio"),
        ("explain fp64".to_owned(), "fp64-promotion"),
    ] {
        let done = run(&arguments);
        assert!(
            done.status == 2 && done.stderr.contains(&format!("did you mean `{meant}`?")),
            "{}",
            done.stderr
        );
    }
}

#[test]
fn the_rules_explain_themselves() {
    assert_eq!(run("explain --format json").json()["rules"].as_array().unwrap().len(), 29);
    assert!(run("explain").stdout.contains("missing-barrier     error"));
    assert!(run("explain bank-conflict").stdout.contains("tile[32][33]"));
    let reference = std::fs::read_to_string(support::root().join("docs/rules.md")).unwrap();
    assert!(reference == run("explain --format markdown").stdout, "run `cargo xtask rules`");
}
