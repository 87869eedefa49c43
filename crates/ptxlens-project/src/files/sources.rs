//! The lines of the user's source that findings and listings point at.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ptxlens_diff::DiffReport;
use ptxlens_report::{Report, SourceLocation};

/// A larger file is not source code.
const MAX_SOURCE_BYTES: u64 = 16 << 20;

/// The text of the source lines of findings and listings, by the kernel's file and the place.
/// One that cannot be read is left out.
///
/// A relative path is looked for beside the PTX, and then in the working folder.
pub fn source_lines(report: &Report) -> BTreeMap<(String, SourceLocation), String> {
    let places = report.kernels.iter().flat_map(|kernel| {
        let found = kernel.warnings.iter().filter_map(|finding| finding.source.as_ref());
        let listed = kernel.detail.iter().flat_map(|detail| &detail.sources);
        found.chain(listed).map(|at| (&kernel.file, at))
    });
    lines_at(places, Path::new(""))
}

/// The same as [`source_lines`] for the changes of a verdict whose paths start from `root`.
pub fn changed_source_lines(
    diff: &DiffReport,
    root: &Path,
) -> BTreeMap<(String, SourceLocation), String> {
    let places = diff.kernels.iter().flat_map(|kernel| {
        kernel.changes.iter().filter_map(|change| kernel.file.as_ref().zip(change.source.as_ref()))
    });
    lines_at(places, root)
}

fn lines_at<'a>(
    places: impl Iterator<Item = (&'a String, &'a SourceLocation)>,
    root: &Path,
) -> BTreeMap<(String, SourceLocation), String> {
    let mut files = BTreeMap::new();
    let mut lines = BTreeMap::new();
    for (ptx, at) in places {
        let text = files.entry((ptx, &at.file)).or_insert_with(|| read(root, ptx, &at.file));
        let line = text.as_ref().and_then(|text| text.get(at.line.checked_sub(1)? as usize));
        lines.extend(line.map(|line| ((ptx.clone(), at.clone()), line.clone())));
    }
    lines
}

fn read(root: &Path, ptx: &str, source: &str) -> Option<Vec<String>> {
    let candidates = [root.join(ptx).with_file_name("").join(source), root.join(source)];
    let is_source = |path: &PathBuf| {
        path.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_SOURCE_BYTES)
    };
    let bytes = std::fs::read(candidates.into_iter().find(is_source)?).ok()?;
    Some(ptxlens_parser::decode(&bytes).lines().map(str::to_owned).collect())
}
