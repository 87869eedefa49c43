#![doc = include_str!("../README.md")]

mod analyze;
mod binary;
mod by_kernel;
mod check;
mod config;
mod contents;
mod diff;
mod distinct;
mod error;
mod exact;
mod extract;
mod failure;
mod filter;
mod inputs;
mod join;
mod progress;
mod project;
mod repository;
mod settings;
mod sides;
mod sources;
mod triton;
mod walk;
mod write;

pub use analyze::{Outcome, analyze_paths};
pub use error::Error;
pub use exact::Exact;
pub use extract::{Extracted, extract};
pub use failure::{Cause, Failure};
pub use filter::KernelFilter;
pub use progress::Progress;
pub use project::{CONFIG_FILE, Project};
pub use ptxlens_diff::{DiffReport, DiffThresholds};
pub use ptxlens_toolchain::Ptxas;
pub use repository::Repository;
pub use settings::Settings;
pub use sources::{changed_source_lines, source_lines};
pub use write::write_atomically;

/// The examples of the CI guide must compile.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/ci.md")]
struct Guide;
