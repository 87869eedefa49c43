#![doc = include_str!("../README.md")]

// Each folder uses only those before it.
mod files;

mod inputs;

mod settings;

mod analysis;

mod gate;

pub use analysis::{Outcome, analyze_paths};
pub use files::{Repository, changed_source_lines, source_lines, write_atomically};
pub use gate::{CONFIG_FILE, Draft, Error, Project};
pub use inputs::{Cause, Extracted, Failure, extract};
pub use ptxlens_diff::{DiffReport, DiffThresholds};
pub use ptxlens_toolchain::Ptxas;
pub use settings::{Exact, KernelFilter, Progress, Settings};
