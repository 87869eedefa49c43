//! Exact figures, as far as they can be tested without ptxas.

#![cfg(test)]

mod support;

use support::{Done, finish, ptxlens, root, run};

const DATA: &str = "crates/ptxlens/tests/data/ptxas";

fn recorded(name: &str) -> String {
    std::fs::read_to_string(root().join(DATA).join(name)).unwrap()
}

fn with_log(arguments: &str, log: &[u8]) -> Done {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("build.txt");
    std::fs::write(&path, log).unwrap();
    finish(ptxlens(&format!("analyze {DATA}/{arguments} --ptxas-log")).arg(path), b"")
}

fn assert_fails(done: &Done, message: &str) {
    assert_eq!((done.status, &done.stdout[..]), (2, ""));
    assert!(done.stderr.contains(message), "{}", done.stderr);
}

#[test]
fn a_log_gives_the_figures_and_the_spills_of_called_functions() {
    let done = with_log("calls.ptx --kernel tight", recorded("calls.txt").as_bytes());
    for expected in [
        "32 per thread (from ptxas), limit 32",
        "Stack frame  216 bytes",
        "8 bytes of stores and 0 of loads in the kernel's own code",
        "helper(float const*, int), which spills: 420 bytes of stores and 428 of loads",
    ] {
        assert!(done.stdout.contains(expected), "{}", done.stdout);
    }
}

#[test]
fn a_log_from_powershell_reads_the_same() {
    let log = recorded("calls.txt");
    let saved = format!("\u{feff}{}", log.replace('\n', "\r\n"));
    let utf16: Vec<_> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let json = |log| with_log("calls.ptx --format json", log).json();
    assert_eq!(json(&utf16), json(log.as_bytes()));
}

#[test]
fn figures_are_lower_bounds_until_the_linker_gives_its_own() {
    let registers = |log: &str| {
        let report = with_log("unlinked.ptx --kernel caller --format json", log.as_bytes()).json();
        let registers = &report["kernels"][0]["registers"];
        (registers["per_thread"].as_u64().unwrap(), registers["is_lower_bound"] == true)
    };
    let linked = recorded("linked.txt");
    let unlinked = &linked[..linked.find("nvlink").unwrap()];
    assert_eq!(registers(&linked), (155, false));
    assert_eq!(registers(unlinked), (24, true));
    // Here only the PTX shows that the module is to be linked.
    let own_lines = &unlinked[unlinked.find("Compiling entry function 'caller'").unwrap()..];
    assert_eq!(registers(own_lines), (24, true));

    let text = with_log("unlinked.ptx", unlinked.as_bytes()).stdout;
    let row = text.lines().find(|line| line.starts_with("caller ")).unwrap();
    assert!(row.contains("≥24") && row.contains("≤100%"), "{row}");
    assert!(text.contains("≥24 per thread (from ptxas)"), "{text}");
}

#[test]
fn what_a_log_does_not_cover_is_an_error() {
    let log = recorded("calls.txt");
    assert_fails(&with_log("unlinked.ptx", log.as_bytes()), "does not cover `caller` for sm_80");
    assert_fails(&with_log("calls.ptx --arch sm_90", log.as_bytes()), "only for sm_80");
    assert_fails(&with_log("calls.ptx", b"Build succeeded."), "build with `-Xptxas -v`");
    assert_fails(&run("analyze examples --ptxas-log missing.txt"), "missing.txt: ");
}

#[test]
fn a_missing_ptxas_is_one_error() {
    let done = finish(ptxlens("analyze --ptxas examples").env("PATH", root().join(DATA)), b"");
    assert_fails(&done, "cannot run `ptxas`");
    assert_eq!(done.stderr.lines().count(), 1);
}

#[test]
fn flags_that_would_do_nothing_are_refused() {
    assert_fails(&run("analyze examples --ptxas-arg -O2"), "--ptxas");
    assert_fails(&run("analyze examples --ptxas --ptxas-log a.txt"), "cannot be used with");
}

#[cfg(unix)]
#[test]
fn a_ptxas_that_hangs_or_crashes_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let with_ptxas = |behaviour: &str, seconds: u32| {
        // Another process writes it: a handle of ours could leak into another test's child and keep it from running.
        let write =
            format!("echo '#!/bin/sh\n[ $1 = --version ] || {behaviour}' >ptxas; chmod +x ptxas");
        let mut shell = std::process::Command::new("sh");
        assert!(shell.args(["-c", &write]).current_dir(&folder).status().unwrap().success());
        let flag = format!("--ptxas={}", folder.path().join("ptxas").display());
        finish(
            ptxlens(&format!("analyze examples/saxpy.ptx --ptxas-timeout {seconds}")).arg(flag),
            b"",
        )
    };
    assert_fails(&with_ptxas("exec sleep 600", 1), "ptxas was stopped after 1 s");
    assert_fails(&with_ptxas("kill -9 $$", 600), "signal: 9");
    assert_fails(&with_ptxas("true", 600), "does not cover");
}
