//! A project and its verdicts: `ptxlens.toml`, the baseline, and the comparison of two builds.

mod check;
mod config;
mod diff;
mod error;
mod project;
mod sides;

pub use self::error::Error;
pub use self::project::{CONFIG_FILE, Project};
