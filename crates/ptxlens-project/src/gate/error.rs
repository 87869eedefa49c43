//! Why a project gave no verdict.

use std::io;
use std::path::PathBuf;

use ptxlens_analysis::Argument;
use ptxlens_diff::{DiffReport, LoadError};
use ptxlens_report::{Control, Vocabulary};

use super::CONFIG_FILE;
use crate::inputs::Failure;

/// Why a project could not be opened, compared or updated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The configuration or the baseline could not be read.
    #[error("cannot read {}: {reason}", path.display())]
    #[non_exhaustive]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        reason: io::Error,
    },
    /// The baseline could not be written. The old one is as it was.
    #[error("cannot write {}: {reason}", path.display())]
    #[non_exhaustive]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        reason: io::Error,
    },
    /// The configuration is wrong.
    #[error("{}:{line}: {message}", path.display())]
    #[non_exhaustive]
    Config {
        /// The file.
        path: PathBuf,
        /// Counted from 1.
        line: u32,
        /// What is wrong.
        message: String,
    },
    /// A threshold has an unknown name, or a value out of its range.
    #[error("{0}")]
    Threshold(String),
    /// The configuration names nothing to check.
    #[error(
        "there is nothing to check: add `inputs = [\"build/ptx\"]` to the top of {CONFIG_FILE}"
    )]
    NoInputs,
    /// There is no baseline yet.
    #[error("{}", self.message(Vocabulary::default()))]
    NoBaseline(PathBuf),
    /// The baseline is damaged or of a newer format. It is left as it is.
    #[error("{}", self.message(Vocabulary::default()))]
    #[non_exhaustive]
    Baseline {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: LoadError,
    },
    /// Some inputs could not be analysed.
    #[error("{}", self.message(Vocabulary::default()))]
    #[non_exhaustive]
    Inputs {
        /// Each with its cause.
        failures: Vec<Failure>,
        /// The verdict on the others, if there are any.
        partial: Option<Box<DiffReport>>,
    },
    /// A side has nothing to compare.
    #[error("{side} has no kernel{}", pattern.as_ref().map(|it| format!(" that matches `{it}`")).unwrap_or_default())]
    #[non_exhaustive]
    NoKernels {
        /// Its path, or what it is.
        side: String,
        /// The filter that was in force.
        pattern: Option<String>,
    },
    /// A pattern that must choose one kernel matches several.
    #[error("`{pattern}` must choose one kernel, and matches {}", candidates.join("; "))]
    #[non_exhaustive]
    Ambiguous {
        /// The pattern.
        pattern: String,
        /// The name and file of each.
        candidates: Vec<String>,
    },
    /// An argument that is for every kernel fits none.
    #[error(
        "the argument {0} names no parameter of any kernel; count from 0, or use the name in the PTX"
    )]
    UnusedArgument(Argument),
    /// Both sides are `-`.
    #[error("only one side can be standard input")]
    StandardInputTwice,
    /// An update was asked for with a filter.
    #[error("an update writes the whole baseline, so it cannot be for some kernels only")]
    PartialUpdate,
    /// The ptxas that the configuration asks for cannot be run.
    #[error(transparent)]
    Toolchain(#[from] ptxlens_toolchain::Error),
}

impl Error {
    /// What `Display` gives, with its advice in a front end's words.
    pub fn message(&self, vocabulary: Vocabulary) -> String {
        let update = vocabulary.control(Control::UpdateBaseline);
        match self {
            Self::NoBaseline(path) => {
                format!(
                    "there is no baseline at {}: run {update}, and commit the file",
                    path.display()
                )
            }
            Self::Baseline { path, reason } => {
                let remedy = match reason {
                    LoadError::Newer { .. } => String::new(),
                    _ => {
                        format!(". Restore it from version control, or delete it and run {update}")
                    }
                };
                let reason = reason.message(vocabulary);
                format!("cannot use the baseline {}: {reason}{remedy}", path.display())
            }
            Self::Inputs { failures, .. } => {
                Vec::from_iter(failures.iter().map(|it| it.message(vocabulary))).join("; ")
            }
            Self::Toolchain(error) => error.message(vocabulary),
            other => other.to_string(),
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Inputs { failures: vec![failure], partial: None }
    }
}
