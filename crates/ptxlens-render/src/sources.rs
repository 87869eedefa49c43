//! The lines of the user's source that the caller has read.

use std::collections::BTreeMap;

use ptxlens_diff::{Change, KernelDiff};
use ptxlens_report::SourceLocation;

/// The text of source lines, by the kernel's `file` and the place. A line that is missing is not quoted.
///
/// This crate reads no files: `ptxlens-project` gathers these for a report or a verdict.
pub type SourceLines = BTreeMap<(String, SourceLocation), String>;

pub(crate) fn source_text<'s>(
    sources: &'s SourceLines,
    file: &str,
    at: &SourceLocation,
) -> Option<&'s str> {
    sources.get(&(file.to_owned(), at.clone())).map(String::as_str)
}

pub(crate) fn changed_text<'s>(
    sources: &'s SourceLines,
    kernel: &KernelDiff,
    change: &Change,
) -> Option<&'s str> {
    source_text(sources, kernel.file.as_ref()?, change.source.as_ref()?)
}
