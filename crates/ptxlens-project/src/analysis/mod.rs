//! From inputs to a report, on all cores. Each kind of input has a file: PTX text, a binary, a Triton cache.

mod binary;
mod distinct;
mod file_report;
mod join;
mod paths;
mod text;
mod triton;

pub(crate) use self::paths::analyze_inputs;
pub use self::paths::{Outcome, analyze_paths};
