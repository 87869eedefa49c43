//! The format of a `[[run]]` table.

use std::collections::BTreeMap;

use ptxlens_analysis::{Arch, Block, Grid};
use ptxlens_exec::Checks;
use ptxlens_tensor::{MaxMismatches, Options};
use serde::Deserialize;
use toml::Spanned;

use super::config::{ConfigError, Parsed, file_pattern};
use crate::run::{Assignment, Run, TensorPath, Value};
use crate::settings::KernelFilter;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RunTable {
    kernel: String,
    name: Option<String>,
    file: Option<String>,
    arch: Option<Parsed<Arch>>,
    grid: Parsed<Grid>,
    block: Option<Parsed<Block>>,
    cluster: Option<Parsed<Grid>>,
    dynamic_shared: Option<u64>,
    #[serde(default)]
    args: BTreeMap<String, Parsed<Value>>,
    #[serde(default)]
    globals: BTreeMap<String, Parsed<TensorPath>>,
    #[serde(default)]
    expect: BTreeMap<String, Parsed<TensorPath>>,
    epsilon: Option<f64>,
    rtol: Option<f64>,
    atol: Option<f64>,
    ulps: Option<u64>,
    max_mismatches: Option<Parsed<MaxMismatches>>,
    checks: Option<Parsed<Checks>>,
    #[serde(default)]
    seed: u64,
    budget: Option<u64>,
}

pub(super) fn runs(tables: Vec<Spanned<RunTable>>) -> Result<Vec<Run>, ConfigError> {
    for (index, table) in tables.iter().enumerate() {
        let is_namesake =
            |other: &Spanned<RunTable>| other.get_ref().identity() == table.get_ref().identity();
        if tables[..index].iter().any(is_namesake) {
            return Err(ConfigError::new(
                table.span(),
                "the kernel has another run of this name: give each its own `name`",
            ));
        }
    }
    Ok(tables.into_iter().map(|table| table.into_inner().into_run()).collect())
}

fn assignments<T>(values: BTreeMap<String, Parsed<T>>) -> Vec<Assignment<T>> {
    values.into_iter().map(|(target, value)| Assignment::new(target, value.0)).collect()
}

impl RunTable {
    fn identity(&self) -> impl PartialEq {
        (&self.kernel, &self.file, &self.name, self.arch.as_ref().map(|arch| arch.0))
    }

    fn into_run(self) -> Run {
        let exact = Run::new(self.grid.0);
        let has_tolerance =
            self.epsilon.or(self.rtol).or(self.atol).is_some() || self.ulps.is_some();
        let mut tolerance = if has_tolerance { Options::new() } else { exact.tolerance.clone() };
        tolerance = self.epsilon.into_iter().fold(tolerance, Options::epsilon);
        tolerance = self.rtol.into_iter().fold(tolerance, Options::rtol);
        tolerance = self.atol.into_iter().fold(tolerance, Options::atol);
        tolerance = self.ulps.into_iter().fold(tolerance, Options::ulps);
        Run {
            name: self.name,
            kernel: Some(KernelFilter::new(&self.kernel)),
            file: self.file.as_deref().map(file_pattern),
            arch: self.arch.map(|it| it.0),
            block: self.block.map(|it| it.0),
            cluster: self.cluster.map(|it| it.0),
            dynamic_shared_bytes: self.dynamic_shared,
            arguments: assignments(self.args),
            globals: assignments(self.globals),
            expected: assignments(self.expect),
            tolerance: self
                .max_mismatches
                .into_iter()
                .fold(tolerance, |options, most| options.max_mismatches(most.0)),
            checks: self.checks.map_or(exact.checks, |it| it.0),
            seed: self.seed,
            budget: self.budget,
            ..exact
        }
    }
}
