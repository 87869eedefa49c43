//! A project in a scratch folder.

#![cfg(test)]

use std::fs;

use ptxlens_diff::{ChangeKind, Presence};
use ptxlens_project::{
    DiffReport, DiffThresholds, Error, KernelFilter, Project, Repository, analyze_paths,
};
use tempfile::TempDir;

const SAXPY: &str = include_str!("../../../examples/saxpy.ptx");
const GEMM: &str = include_str!("../../../examples/gemm.ptx");
const TRANSPOSE: &str = include_str!("../../../examples/transpose.ptx");
const BASELINE: &str = "ptxlens-baseline.json";

struct Scratch(TempDir);

impl Scratch {
    /// Holds saxpy and both gemms, with this after `inputs`.
    fn new(config: &str) -> Self {
        let scratch = Self(TempDir::new().unwrap());
        scratch.write("ptx/saxpy.ptx", SAXPY);
        scratch.write("ptx/gemm.ptx", GEMM);
        scratch.configure(config);
        scratch
    }

    fn configure(&self, config: &str) {
        self.write("ptxlens.toml", &format!("inputs = [\"ptx\"]\n{config}"));
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn open(&self) -> Result<Project, Error> {
        Project::open(self.0.path().join("ptxlens.toml"))
    }

    fn check(&self) -> Result<DiffReport, Error> {
        self.open()?.check()
    }

    fn update(&self) -> Result<DiffReport, Error> {
        self.open()?.update()
    }
}

fn strided_saxpy() -> String {
    assert!(SAXPY.contains("%r1, 4;"));
    SAXPY.replace("%r1, 4;", "%r1, 128;")
}

#[test]
fn a_regression_fails_until_the_baseline_is_updated() {
    let scratch = Scratch::new("");
    assert!(matches!(scratch.check(), Err(Error::NoBaseline(_))));
    scratch.update().unwrap();
    assert!(scratch.check().unwrap().kernels.iter().all(|kernel| kernel.changes.is_empty()));

    scratch.write("ptx/saxpy.ptx", &strided_saxpy());
    let diff = scratch.check().unwrap();
    assert!(diff.has_regression && diff.notes[0].contains("if this is meant, run an update"));
    assert_eq!(diff.kernels[2].changes[0].source.as_ref().unwrap().to_string(), "saxpy.cu:4");
    scratch.update().unwrap();
    assert!(!scratch.check().unwrap().has_regression);

    fs::remove_file(scratch.0.path().join("ptx/saxpy.ptx")).unwrap();
    assert_eq!(scratch.check().unwrap().kernels[2].changes[0].kind, ChangeKind::Removal);
}

#[test]
fn the_baseline_is_the_same_in_any_folder_and_by_any_path_to_the_inputs() {
    let first = Scratch::new("");
    first.update().unwrap();
    let second = Scratch::new("");
    second.write("ptx/saxpy.ptx", &format!("\n\n{SAXPY}").replace('\n', "\r\n"));
    for inputs in
        [&["./ptx/s*.ptx", "**/gemm.ptx", "ptx"].map(Into::into)[..], &[first.0.path().join("ptx")]]
    {
        let mut project = second.open().unwrap();
        project.inputs = inputs.to_vec();
        project.update().unwrap();
        let within = |text: String| text.replace("\"ptx/", "\"");
        assert_eq!(within(second.read(BASELINE)), within(first.read(BASELINE)));
    }
    assert!(first.read(BASELINE).contains("\"file\": \"ptx/gemm.ptx\""));
}

#[test]
fn a_baseline_that_cannot_be_read_is_left_as_it_is() {
    let scratch = Scratch::new("");
    scratch.update().unwrap();
    let good = scratch.read(BASELINE);
    let newer = good.replace("\"schema_version\": 1", "\"schema_version\": 2");
    for (text, advice) in
        [(&good[..300], "delete it"), ("", "delete it"), (&newer, "newer ptxlens")]
    {
        scratch.write(BASELINE, text);
        for error in [scratch.check().unwrap_err(), scratch.update().unwrap_err()] {
            assert!(error.to_string().contains(advice), "{error}");
        }
        assert_eq!(scratch.read(BASELINE), text);
    }
}

#[test]
fn a_bad_input_is_no_pass_no_removal_and_no_update() {
    let scratch = Scratch::new("");
    scratch.update().unwrap();
    let good = scratch.read(BASELINE);
    scratch.write("ptx/gemm.ptx", "not PTX");
    let Err(Error::Inputs { failures, partial: Some(diff), .. }) = scratch.check() else {
        panic!()
    };
    assert!(
        failures[0].file.ends_with("gemm.ptx") && diff.failed_inputs == [&failures[0].file[..]]
    );
    assert_eq!((diff.kernels.len(), diff.kernels[0].presence), (1, Presence::Both));
    assert!(scratch.update().is_err() && scratch.read(BASELINE) == good);
}

#[test]
fn a_later_table_goes_before_an_earlier_one_and_a_flag_before_both() {
    let scratch = Scratch::new(
        "[[kernel]]\npattern = '*'\nblock = 64\n\
         [[kernel]]\npattern = 'gemm'\nblock = '32x32'\nargs = { 3 = 64 }\n\
         [[kernel]]\npattern = 'gemm<16>'\nfile = 'ptx/g*'\nblock = '16x16'\nargs = { 3 = 128 }\n\
         [[kernel]]\npattern = 'sax'\nblock = 1\n\
         [[kernel]]\npattern = '*'\nfile = 'other.ptx'\nblock = 2",
    );
    let launches = |project: &Project| -> Vec<_> {
        let kernels = analyze_paths(&[project.root.join("ptx")], &project.settings).report.kernels;
        kernels
            .iter()
            .map(|it| (it.launch.block[0], it.launch.arguments.get("3").copied()))
            .collect()
    };
    let mut project = scratch.open().unwrap();
    assert_eq!(launches(&project), [(16, Some(128)), (32, Some(64)), (64, None)]);
    project.settings.options.block = "8".parse().ok();
    project.settings.options.arguments = vec!["3=7".parse().unwrap()];
    assert_eq!(launches(&project)[..2], [(8, Some(7)); 2]);
}

#[test]
fn rule_levels_thresholds_and_allowances_decide_what_fails() {
    let scratch = Scratch::new("");
    scratch.update().unwrap();
    scratch.write("ptx/transpose.ptx", TRANSPOSE);
    let check = |settings: &str, of_kernel: &str| {
        scratch.configure(&format!(
            "{settings}\n[[kernel]]\npattern = 'transpose'\nblock = '32x32'\n{of_kernel}"
        ));
        let diff = scratch.check().unwrap();
        let is_unused = diff.notes.iter().any(|note| note.contains("matches no finding"));
        (diff.kernels[3].changes.len(), diff.has_regression, is_unused)
    };
    let strict = "[rules]\nbank-conflict = 'error'";
    let allow = |subject| {
        format!("allow = [{{ rule = 'bank-conflict', subject = '{subject}', reason = 'rare' }}]")
    };
    assert_eq!(check("", ""), (1, false, false));
    assert_eq!(check(strict, ""), (1, true, false));
    assert_eq!(check(strict, &allow("load")), (0, false, false));
    assert_eq!(check(strict, &allow("store")), (1, true, true));
    assert_eq!(check("[rules]\nbank-conflict = 'off'", ""), (0, false, false));
    assert_eq!(check("[thresholds]\nbank_conflict_warning = 32", ""), (0, false, false));
}

#[test]
fn a_removed_barrier_fails_at_the_line_of_the_race() {
    let scratch = Scratch::new("[[kernel]]\npattern = 'transpose'\nblock = '32x32'");
    scratch.write("ptx/transpose.ptx", TRANSPOSE);
    scratch.update().unwrap();
    let lines = TRANSPOSE.lines().filter(|line| !line.contains("bar.sync"));
    scratch.write("ptx/transpose.ptx", &lines.collect::<Vec<_>>().join("\n"));
    let diff = scratch.check().unwrap();
    let change = &diff.kernels[3].changes[0];
    assert!(diff.has_regression && diff.summary.starts_with("1 critical"));
    assert_eq!((&change.metric[..], change.source.as_ref().unwrap().line), ("missing-barrier", 8));
}

#[test]
fn the_documented_configuration_is_valid() {
    let page = include_str!("../../../docs/configuration.md");
    let scratch = Scratch::new("");
    scratch.write("ptxlens.toml", page.split("```").nth(1).unwrap().strip_prefix("toml").unwrap());
    assert_eq!(scratch.open().unwrap().thresholds.cycles_increase_critical, 40.0);
    assert!(DiffThresholds::NAMES.iter().all(|name| page.contains(name)));
}

#[test]
fn an_update_is_advised_only_where_it_would_guard_more() {
    let deep = |loops: usize| {
        let tops: String = (0..loops).map(|n| format!("L{n}: add.s32 %r, %r, 1;")).collect();
        let ends: String = (0..loops).rev().map(|n| format!("@%p bra L{n};")).collect();
        let padding = "add.s32 %r, %r, 1;".repeat(600 - 2 * loops);
        let body = format!(".reg .b32 %r; .reg .pred %p; {tops} {ends} {padding}");
        format!(".version 8.0 .target sm_80 .entry deep {{ {body} }}")
    };
    let (within, over) = (deep(1), deep(300));
    for (before, after, is_advised) in
        [(&over, &over, false), (&within, &over, true), (&over, &within, true)]
    {
        let scratch = Scratch::new("");
        scratch.write("ptx/deep.ptx", before);
        scratch.update().unwrap();
        scratch.write("ptx/deep.ptx", after);
        let diff = scratch.check().unwrap();
        assert!(diff.kernels[0].left_out[0].contains("reached a budget"));
        assert_eq!(diff.has_regression, before == &within, "work that was known is now unknown");
        assert_eq!(
            diff.notes.iter().any(|it| it.contains("run an update")),
            is_advised,
            "{diff:?}"
        );
    }
}

#[test]
fn an_update_does_not_lift_a_budget() {
    let scratch = Scratch::new("[[kernel]]\npattern = 'gemm<32>'\nbudget = { max_registers = 4 }");
    let diff = scratch.update().unwrap();
    let failed: Vec<_> = diff.kernels.iter().map(|kernel| kernel.has_regression).collect();
    assert_eq!(failed, [false, true, false]);
    assert_eq!(scratch.check().unwrap(), diff);
}

#[test]
fn settings_that_match_nothing_are_reported() {
    let scratch = Scratch::new(
        "[[kernel]]\npattern = 'nothing'\n\
         [[kernel]]\npattern = 'saxpy'\nargs = { 9 = 1 }\nallow = [{ rule = 'bank-conflict', reason = 'old' }]",
    );
    let notes = scratch.update().unwrap().notes;
    let expected = ["`nothing` matches no kernel", "9=1 names no parameter", "matches no finding"];
    assert!(
        notes.len() == 3 && notes.iter().zip(expected).all(|(it, part)| it.contains(part)),
        "{notes:?}"
    );
}

#[test]
fn a_check_of_some_kernels_or_architectures_misses_none() {
    let scratch = Scratch::new("archs = ['sm_80', 'sm_90']");
    assert_eq!(scratch.update().unwrap().kernels.len(), 6);
    let mut project = scratch.open().unwrap();
    project.settings.kernel = Some(KernelFilter::new("gemm"));
    project.settings.archs = vec!["sm_90".parse().unwrap()];
    let diff = project.check().unwrap();
    assert_eq!((diff.kernels.len(), diff.has_regression), (2, false));
    assert!(matches!(project.update(), Err(Error::PartialUpdate)));
}

#[test]
fn a_wrong_configuration_is_an_error_with_its_line() {
    let kernel = |line| format!("[[kernel]]\npattern = 'k'\n{line}");
    for (config, expected) in [
        ("input = []".to_owned(), ":2: unknown field `input`"),
        ("archs = ['80x']".to_owned(), ":2: `80x` is not"),
        ("ptxas = 3".to_owned(), ":2: `ptxas` must be"),
        ("ptxas_args = ['-O2']".to_owned(), ":2: `ptxas_args` needs"),
        ("[thresholds]\nregisters = 5".to_owned(), ":3: `registers` is not a threshold"),
        (
            "[rules]\nbank-conflicts = 'off'".to_owned(),
            ":3: `bank-conflicts` is not a rule; did you",
        ),
        ("[rules]\nbank-conflict = 'deny'".to_owned(), ":3: unknown variant `deny`"),
        (kernel("blok = 32"), ":4: unknown field `blok`"),
        (kernel("block = 0"), ":4: `0` is not a block size"),
        (kernel("budget = { registers = 5 }"), ":4: unknown field `registers`"),
        (kernel("budget = { min_occupancy = 50 }"), ":4: `min_occupancy` is from 0 to 1"),
        (kernel("allow = [{ rule = 'bank-conflict' }]"), ":4: missing field `reason`"),
        (kernel("allow = [{ rule = 'bank-conflict', reason = '' }]"), ":4: an allowance needs"),
    ] {
        let error = Scratch::new(&config).open().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_source_file_is_found_in_the_repository() {
    let scratch = Scratch::new("");
    for name in [".git/HEAD", "gpu/src/a.cu", "gpu/ptx/b.cu"] {
        scratch.write(name, "");
    }
    let repository = Repository::around(&scratch.0.path().join("gpu")).unwrap();
    let found = ["src/a.cu", "b.cu", "/docker/build/gpu/src/a.cu", "C:\\w\\src\\a.cu", "/opt/c.h"]
        .map(|source| repository.locate(source, Some("ptx/k.ptx")));
    assert_eq!(found, ["gpu/src/a.cu", "gpu/ptx/b.cu", "gpu/src/a.cu", "gpu/src/a.cu", "/opt/c.h"]);
}
