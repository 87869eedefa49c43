//! What one file adds to a report.

use ptxlens_analysis::Argument;

use super::distinct::Candidate;
use crate::inputs::{Cause, Input};

/// What a file, or a part of one, gave.
#[derive(Default)]
pub(super) struct FileReport {
    pub(super) kernels: Vec<Candidate>,
    pub(super) used_arguments: Vec<Argument>,
    pub(super) notes: Vec<String>,
    /// Whether any GPU code was analysed, even if it has no kernels.
    pub(super) has_code: bool,
}

impl FileReport {
    /// For GPU code that is sound but of no use: a failure if the file was named, and else a note.
    pub(super) fn passed_over(input: &Input, cause: Cause) -> Result<Self, Cause> {
        if input.is_named() {
            return Err(cause);
        }
        Ok(Self { notes: vec![format!("{}: {cause}", input.name())], ..Self::default() })
    }

    pub(super) fn append(&mut self, other: Self) {
        self.kernels.extend(other.kernels);
        self.used_arguments.extend(other.used_arguments);
        self.notes.extend(other.notes);
        self.has_code |= other.has_code;
    }
}
