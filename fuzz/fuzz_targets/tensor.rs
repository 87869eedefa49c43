//! The readers of `.npy`, `.npz` and `.safetensors` files, with a comparison and its text behind them.

#![no_main]

use std::path::Path;

use ptxlens_tensor::Options;
use ptxlens_tensor::files::{FileComparison, FileOptions, compare_files};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Without an extension, the content decides the format.
    let folder = tempfile::tempdir().expect("a scratch folder");
    let [actual, expected] = ["actual", "expected"].map(|name| folder.path().join(name));
    std::fs::write(&actual, bytes).expect("a scratch file");
    let Some(with_itself) = compare(&actual, &actual) else { return };
    assert!(with_itself.passed, "{with_itself}");

    // The end is data, so this gives the explanations something to work on.
    let mut changed = bytes.to_vec();
    changed.iter_mut().rev().take(bytes.len() / 3).for_each(|byte| *byte = byte.rotate_left(1));
    std::fs::write(&expected, changed).expect("a scratch file");
    if let Some(result) = compare(&actual, &expected) {
        assert!(!result.to_string().is_empty());
    }
});

fn compare(actual: &Path, expected: &Path) -> Option<FileComparison> {
    compare_files(actual, expected, &FileOptions::new(), &Options::new()).ok()
}
