//! Exact figures for a file's kernels, from ptxas or from a build's log.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use ptxlens_analysis::{Arch, Kernel, Options};
use ptxlens_report::Measured;
use ptxlens_toolchain::{Log, Ptxas};
use rayon::prelude::*;

use crate::files::read_file;
use crate::inputs::{Cause, Failure};

/// Where exact figures come from. A file with a kernel that gets none fails; it is never estimated instead.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Exact {
    /// ptxas runs once for each module and architecture, with [`Options::max_registers`] as its `-maxrregcount`.
    Ptxas(Ptxas),
    /// What ptxas printed in a build.
    Log(Log),
}

/// A kernel, and the options to analyse it with.
pub(crate) type Job<'k> = (&'k Kernel<'k>, &'k Options);

impl Exact {
    /// Reads the logs of a build, in the order in which they were written.
    pub fn read_logs(paths: &[impl AsRef<Path>]) -> Result<Self, Failure> {
        let mut text = String::new();
        for path in paths.iter().map(AsRef::as_ref) {
            let bytes = read_file(path).map_err(|error| Failure::new(path, error))?;
            text += &ptxlens_parser::decode(&bytes);
            text.push('\n');
        }
        let log = Log::parse(&text);
        if log.is_empty() {
            let names: Vec<_> = paths.iter().map(|path| path.as_ref().to_string_lossy()).collect();
            return Err(Failure { file: names.join(", "), cause: Cause::EmptyLog });
        }
        Ok(Self::Log(log))
    }

    /// The figures for each job, in order.
    pub(crate) fn measure(&self, jobs: &[Job<'_>]) -> Result<Vec<Measured>, Cause> {
        match self {
            Self::Ptxas(ptxas) => assemble(ptxas, jobs),
            Self::Log(log) => jobs.iter().map(|job| look_up(log, job)).collect(),
        }
    }
}

fn look_up(log: &Log, (kernel, options): &Job<'_>) -> Result<Measured, Cause> {
    let arch = kernel.arch(options).to_string();
    let mut measured = log.measured(kernel.name(), &arch)?;
    measured.is_lower_bound |= kernel.needs_linking() && !log.is_linked(kernel.name(), &arch);
    Ok(measured)
}

/// What one run of ptxas depends on.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    module_start: u32,
    arch: Arch,
    max_registers: Option<u32>,
}

impl Run {
    fn of((kernel, options): &Job<'_>) -> Self {
        Self {
            module_start: kernel.module_start(),
            arch: kernel.arch(options),
            max_registers: options.max_registers,
        }
    }
}

fn assemble(ptxas: &Ptxas, jobs: &[Job<'_>]) -> Result<Vec<Measured>, Cause> {
    let mut seen = BTreeSet::new();
    let firsts: Vec<_> = jobs.iter().filter(|job| seen.insert(Run::of(job))).collect();
    let assemble_one = |job: &Job<'_>| {
        let run = Run::of(job);
        let limit = run.max_registers.map(|limit| format!("-maxrregcount={limit}"));
        let ptxas = ptxas.clone().with_arguments(limit);
        ptxas.assemble(&job.0.module_text(), &run.arch.to_string()).map(|log| (run, log))
    };
    // All are collected before the first error is taken, so that it is the same one on every run.
    let logs: Vec<_> = firsts.into_par_iter().with_max_len(1).map(assemble_one).collect();
    let logs: BTreeMap<_, _> = logs.into_iter().collect::<Result<_, _>>()?;
    let measure = |job: &Job<'_>| {
        let run = Run::of(job);
        Ok(logs[&run].measured(job.0.name(), &run.arch.to_string())?)
    };
    jobs.iter().map(measure).collect()
}
