//! Tests against the ptxas of `cargo xtask toolkit`, which `cargo xtask ci` puts on `PATH`.

#![cfg(test)]

mod support;

use serde_json::{Value, json};
use support::{Done, example, finish, ptxlens, run};

const CALLS: &str = include_str!("data/ptxas/calls.ptx");
const UNLINKED: &str = include_str!("data/ptxas/unlinked.ptx");

fn analyze(flags: &str, input: impl AsRef<[u8]>) -> Done {
    finish(&mut ptxlens(format!("analyze --ptxas - --format json {flags}").trim()), input.as_ref())
}

/// One field of each kernel.
fn column(done: &Done, pointer: &str) -> Value {
    let report = done.json();
    report["kernels"]
        .as_array()
        .unwrap()
        .iter()
        .map(|k| k.pointer(pointer).unwrap().clone())
        .collect()
}

#[test]
#[ignore = "needs ptxas"]
fn the_figures_are_those_of_the_recorded_log() {
    let data = "crates/ptxlens/tests/data/ptxas";
    let logged =
        run(&format!("analyze {data}/calls.ptx --ptxas-log {data}/calls.txt --format json"));
    let done = analyze("", CALLS);
    for pointer in ["/registers", "/memory", "/occupancy"] {
        assert_eq!(column(&done, pointer), column(&logged, pointer));
    }
    assert_eq!(column(&done, "/registers/source"), json!(["ptxas", "ptxas"]));
    assert_eq!(column(&done, "/ptxas_version"), json!(["13.5.37", "13.5.37"]));
}

#[test]
#[ignore = "needs ptxas"]
fn architectures_and_arguments_reach_ptxas() {
    let done = analyze("--kernel tight --arch sm_80,sm_90", CALLS);
    assert_eq!(column(&done, "/arch"), json!(["sm_80", "sm_90"]));
    let frames = column(&done, "/memory/called_frames");
    assert_ne!(frames[0], frames[1]);
    for flags in ["--max-registers 40", "--ptxas-arg -maxrregcount=40"] {
        assert_eq!(column(&analyze(flags, CALLS), "/registers/per_thread"), json!([32, 40]));
    }
    let relocatable = analyze("--ptxas-arg=-c", CALLS);
    assert_eq!(column(&relocatable, "/registers/is_lower_bound"), json!([true, true]));
}

#[test]
#[ignore = "needs ptxas"]
fn each_module_of_a_dump_is_assembled_as_it_needs() {
    let banner = "\nFatbin ptx code:\n================\narch = sm_80\n\n";
    let done = analyze("", format!("{banner}{CALLS}{banner}{UNLINKED}\0"));
    assert_eq!(column(&done, "/registers/per_thread"), json!([32, 64, 24, 24, 10, 8]));
    assert_eq!(
        column(&done, "/registers/is_lower_bound"),
        json!([false, false, true, true, true, true])
    );
}

#[test]
#[ignore = "needs ptxas"]
fn a_function_that_the_driver_supplies_needs_no_linking() {
    let done = analyze(
        "--kernel caller",
        UNLINKED
            .replace("_Z6helperPKfi", "vprintf")
            .replace(".param .b32 param1", ".param .b64 param1")
            .replace(".b32 vprintf_param_1", ".b64 vprintf_param_1"),
    );
    assert_eq!(column(&done, "/registers/is_lower_bound"), json!([false]));
}

#[test]
#[ignore = "needs ptxas"]
fn files_as_users_save_them_give_the_same_figures() {
    let text = format!("\u{feff}{CALLS}// größe\n.file 1 \"größe.cu\"\n\0").replace('\n', "\r\n");
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = tempfile::tempdir().unwrap();
    for bytes in [text.as_bytes(), &utf16] {
        std::fs::write(folder.path().join("größe 1.ptx"), bytes).unwrap();
        let done = finish(ptxlens("analyze --format json --ptxas").arg(folder.path()), b"");
        assert_eq!(column(&done, "/registers/per_thread"), json!([32, 64]));
    }
}

#[test]
#[ignore = "needs ptxas"]
fn an_error_has_ptxas_s_words_and_the_line_of_the_whole_input() {
    let input = example("saxpy.ptx") + &CALLS.replacen("ret;", "wgmma.fence.sync.aligned;", 1);
    let line = input.lines().position(|line| line.contains("wgmma")).unwrap() + 1;
    let done = analyze("", &input);
    assert_eq!((done.status, &done.stdout[..]), (2, ""));
    let expected =
        format!("failed: ptxas line {line}; error : Instruction 'wgmma.fence' not supported");
    assert!(done.stderr.contains(&expected), "{}", done.stderr);
}

#[test]
#[ignore = "needs ptxas"]
fn a_target_that_ptxas_has_dropped_points_to_arch() {
    let old = CALLS.replace(".target sm_80", ".target sm_52");
    let done = analyze("", &old);
    assert_eq!(done.status, 2);
    assert!(done.stderr.contains("does not know sm_52; pass --arch"), "{}", done.stderr);
    assert_eq!(column(&analyze("--arch sm_80", &old), "/registers/per_thread"), json!([32, 64]));
}

#[test]
#[ignore = "needs ptxas"]
fn a_project_is_checked_with_exact_figures() {
    let scratch = tempfile::TempDir::new().unwrap();
    std::fs::write(scratch.path().join("calls.ptx"), CALLS).unwrap();
    let check = |config: &str, flags: &str| {
        let config = format!("inputs = ['calls.ptx']\n{config}");
        std::fs::write(scratch.path().join("ptxlens.toml"), config).unwrap();
        finish(ptxlens(&format!("check {flags}")).current_dir(&scratch), b"")
    };
    assert_eq!(check("ptxas = true", "--update").status, 0);
    assert_eq!(check("", "--ptxas").status, 0);
    let squeezed = check("ptxas = true\nptxas_args = ['-maxrregcount=24']", "--all");
    assert!(
        squeezed.status == 1 && squeezed.stdout.contains("spill stores"),
        "{}",
        squeezed.stdout
    );
    let estimated = check("", "--all");
    assert!(
        estimated.status == 0 && estimated.stdout.contains("not compared"),
        "{}",
        estimated.stdout
    );
}
