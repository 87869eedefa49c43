//! Valid files with seeded damage. Each gives a result or an error that names it, and never a panic.

#![cfg(test)]

mod support;

use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use ptxlens_project::{Error, Exact, Outcome, Project, Settings, analyze_paths};
use ptxlens_render::{TextOptions, diff_text, text};
use ptxlens_tensor::Options;
use ptxlens_tensor::files::{FileOptions, compare_files};
use support::root;
use tempfile::TempDir;

const BINARIES: &[&str] = &[
    "none.fatbin",
    "speed.fatbin",
    "size.fatbin",
    "concat.fatbin",
    "transpose.cubin",
    "saxpy.o",
    "liblinked.so",
    "libkernels.a",
    "kernels.whl",
];
const SAVED: &[&str] = &["report-0.1.0-ptxas.json", "baseline-0.1.0.json", "trueno-current.json"];
const TENSORS: &[&str] = &[
    "fortran.actual.npy",
    "complex64.actual.npy",
    "npz_mixed.actual.npz",
    "int_widths.actual.npz",
    "model.actual.safetensors",
];
/// The edges of the types that numbers are read into.
const NUMBERS: &[&str] =
    &["0", "-1", "256", "0.5", "4294967295", "4294967296", "18446744073709551615", "1e308"];

#[derive(Clone, Debug)]
enum Damage {
    Cut(Index),
    Flip(Index, u8),
    /// Sets an aligned field of 4 or 8 bytes.
    Fill(Index, usize, u8),
    /// Replaces one run of digits.
    Number(Index, &'static str),
    Remove(Index, usize),
    Repeat(Index, usize),
}

fn damage() -> impl Strategy<Value = Vec<Damage>> {
    let place = any::<Index>;
    let one = prop_oneof![
        1 => place().prop_map(Damage::Cut),
        3 => (place(), 0..8_u8).prop_map(|(at, bit)| Damage::Flip(at, bit)),
        2 => (place(), select(&[4, 8][..]), select(&[0, 0x7f, 0xff][..]))
            .prop_map(|(at, length, byte)| Damage::Fill(at, length, byte)),
        4 => (place(), select(NUMBERS)).prop_map(|(at, number)| Damage::Number(at, number)),
        1 => (place(), 1..80_usize).prop_map(|(at, length)| Damage::Remove(at, length)),
        1 => (place(), 1..80_usize).prop_map(|(at, length)| Damage::Repeat(at, length)),
    ];
    proptest::collection::vec(one, 1..3)
}

impl Damage {
    fn apply(&self, bytes: &mut Vec<u8>) {
        let size = bytes.len();
        let span = |start: usize, length: usize| start..size.min(start + length);
        match *self {
            _ if size == 0 => {}
            Self::Cut(at) => bytes.truncate(at.index(size)),
            Self::Flip(at, bit) => bytes[at.index(size)] ^= 1 << bit,
            Self::Fill(at, length, byte) => bytes[span(at.index(size) & !3, length)].fill(byte),
            Self::Number(at, number) => {
                let is_start =
                    |&at: &usize| bytes[at].is_ascii_digit() && !bytes[at - 1].is_ascii_digit();
                let starts: Vec<_> = (1..size).filter(is_start).collect();
                if let Some(&start) = starts.get(at.index(starts.len().max(1))) {
                    let digits = bytes[start..].iter().take_while(|it| it.is_ascii_digit()).count();
                    bytes.splice(span(start, digits), number.bytes());
                }
            }
            Self::Remove(at, length) => drop(bytes.drain(span(at.index(size), length))),
            Self::Repeat(at, length) => {
                let copy = bytes[span(at.index(size), length)].to_vec();
                bytes.splice(span(at.index(size), 0), copy);
            }
        }
    }
}

/// Writes a damaged copy of a file to a folder.
fn damaged(file: &Path, damage: &[Damage], folder: &TempDir) -> PathBuf {
    let mut bytes = fs::read(file).unwrap();
    damage.iter().for_each(|damage| damage.apply(&mut bytes));
    let copy = folder.path().join(file.file_name().unwrap());
    fs::write(&copy, bytes).unwrap();
    copy
}

fn assert_report_or_failure(file: &Path, Outcome { report, failures, .. }: Outcome) {
    assert!(failures.is_empty() || report.kernels.is_empty());
    assert!(failures.iter().all(|failure| Path::new(&failure.file) == file));
    let mut occupancies = report.kernels.iter().filter_map(|kernel| kernel.estimated_occupancy);
    assert!(occupancies.all(|share| (0.0..=1.0).contains(&share)));
    assert!(report.kernels.is_empty() || !text(&report, &TextOptions::default()).is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn binaries(name in select(BINARIES), damage in damage()) {
        let (data, folder) = (root().join("crates/ptxlens-toolchain/tests/data"), TempDir::new()?);
        let file = damaged(&data.join("binaries").join(name), &damage, &folder);
        assert_report_or_failure(&file, analyze_paths(&[&file], &Settings::default()));
    }

    #[test]
    fn triton_caches(extension in select(&["json", "ttir", "cubin"][..]), damage in damage()) {
        let cache = root().join("crates/ptxlens-toolchain/tests/data/triton/SGEH5ZMR/row_sum");
        let folder = TempDir::new()?;
        let [file, ..] = ["ptx", "json", "ttir", "cubin"].map(|it| {
            damaged(&cache.with_extension(it), if it == extension { &damage } else { &[] }, &folder)
        });
        assert_report_or_failure(&file, analyze_paths(&[&file], &Settings::default()));
    }

    #[test]
    fn ptxas_logs(damage in damage()) {
        let (data, folder) = (root().join("crates/ptxlens/tests/data/ptxas"), TempDir::new()?);
        let log = damaged(&data.join("calls.txt"), &damage, &folder);
        let mut settings = Settings::default();
        match Exact::read_logs(&[&log]) {
            Ok(exact) => {
                settings.exact = Some(exact);
                let file = data.join("calls.ptx");
                let outcome = analyze_paths(&[&file], &settings);
                let mut sources = outcome.report.kernels.iter().map(|it| it.registers.source.name());
                assert!(sources.all(|source| source == "ptxas"));
                assert_report_or_failure(&file, outcome);
            }
            Err(failure) => assert_eq!(Path::new(&failure.file), log),
        }
    }

    #[test]
    fn reports_and_baselines(name in select(SAVED), damage in damage()) {
        let (intact, folder) = (root().join("crates/ptxlens-diff/tests/data").join(name), TempDir::new()?);
        let file = damaged(&intact, &damage, &folder);
        for (before, after) in [(&intact, &file), (&file, &intact), (&file, &file)] {
            match Project::default().diff(before, after) {
                Ok(diff) => {
                    assert!(before != after || !diff.has_regression);
                    assert!(!diff_text(&diff, &TextOptions::default()).is_empty());
                }
                Err(error) => assert!(error.to_string().contains(file.to_str().unwrap()), "{error}"),
            }
        }
    }

    #[test]
    fn configurations(damage in damage()) {
        let folder = TempDir::new()?;
        let file = damaged(&root().join("examples/ptxlens.toml"), &damage, &folder);
        match Project::open(&file) {
            Ok(project) => {
                let ptx = root().join("examples/transpose.ptx");
                assert_report_or_failure(&ptx, analyze_paths(&[&ptx], &project.settings));
            }
            Err(Error::Config { line, .. }) => {
                let lines = fs::read(&file)?.split(|byte| b"\r\n".contains(byte)).count();
                assert!((1..=lines).contains(&(line as usize)));
            }
            Err(error) => panic!("{error}"),
        }
    }

    #[test]
    fn tensors(name in select(TENSORS), damage in damage()) {
        let (intact, folder) = (root().join("crates/ptxlens/tests/tensors").join(name), TempDir::new()?);
        let file = damaged(&intact, &damage, &folder);
        let compare = |other| compare_files(&file, other, &FileOptions::new(), &Options::new());
        assert!(compare(&file).map_or(true, |result| result.passed));
        if let Ok(result) = compare(&intact) {
            assert!(!matches!(damage[..], [Damage::Cut(_)]), "a cut file was read");
            assert!(!result.to_string().is_empty());
        }
    }
}
