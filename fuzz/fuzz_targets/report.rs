//! The loader of reports and baselines, with a diff and its text behind it.

#![no_main]

use std::sync::LazyLock;

use ptxlens_diff::{DiffReport, DiffThresholds, Snapshot, compare_snapshots};
use ptxlens_render::{TextOptions, diff_markdown, diff_text};

static INTACT: LazyLock<Snapshot> = LazyLock::new(|| {
    let baseline = include_bytes!("../../crates/ptxlens-diff/tests/data/baseline-0.1.0.json");
    Snapshot::from_json(baseline).expect("every release reads it")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(loaded) = Snapshot::from_json(bytes) else { return };
    for diff in [compare(&INTACT, &loaded), compare(&loaded, &INTACT)] {
        diff_text(&diff, &TextOptions::default());
        diff_markdown(&diff);
    }
    assert!(!compare(&loaded, &loaded).has_regression, "it is worse than itself");
    let saved = Snapshot::from_json(loaded.to_json().as_bytes()).expect("a baseline reads back");
    assert_eq!(saved.kernels.len(), loaded.kernels.len());
});

fn compare(before: &Snapshot, after: &Snapshot) -> DiffReport {
    compare_snapshots(before, after, &DiffThresholds::default())
}
