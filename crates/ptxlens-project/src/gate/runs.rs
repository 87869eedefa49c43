//! The launches of a project's `[[run]]` tables, as entries of its report.

use ptxlens_report::KernelReport;

use super::Project;
use crate::inputs::{Cause, Failure, Input, RunError};
use crate::run::{Executed, Found, Run};
use crate::settings::Settings;

#[derive(Default)]
pub(super) struct Runs {
    /// Those of the baseline's build, and those of the current one.
    pub(super) kernels: [Vec<KernelReport>; 2],
    pub(super) failures: Vec<Failure>,
    pub(super) notes: Vec<String>,
}

impl Project {
    /// A run whose kernel is in none of the inputs is a failure.
    pub(super) fn run_all(&self, inputs: &[Result<Input, Failure>], settings: &Settings) -> Runs {
        let mut runs = Runs::default();
        for run in self.rooted_runs() {
            let found = Found::among(inputs.iter().flatten(), &title(&run), &run, settings);
            if found.as_ref().is_ok_and(|found| !is_wanted(found, settings)) {
                continue;
            }
            let report = |found: Found| {
                Executed::new(&found, &run, settings)
                    .and_then(|it| it.report(&found, settings))
                    .map_err(|cause| found.failure(cause))
            };
            match found.and_then(report) {
                Ok(kernel) => runs.kernels[1].push(kernel),
                Err(failure) => runs.failures.push(failure),
            }
        }
        runs
    }

    /// Runs two builds on the same inputs, and compares the current one's outputs with the baseline's. The builds may be
    /// only part of the project, so a run whose kernel they lack is passed over.
    pub(super) fn run_both(&self, sides: [&[Result<Input, Failure>]; 2]) -> Runs {
        let (mut runs, settings) = (Runs::default(), &self.settings);
        for run in self.rooted_runs() {
            let [before, after] = sides.map(|inputs| {
                let found =
                    match Found::among(inputs.iter().flatten(), &title(&run), &run, settings) {
                        Err(Failure {
                            cause: Cause::Run(RunError::Choice { candidates, .. }),
                            ..
                        }) if candidates.is_empty() => return Ok(None),
                        Ok(found) if !is_wanted(&found, settings) => return Ok(None),
                        found => found?,
                    };
                Executed::new(&found, &run, settings)
                    .map_err(|cause| found.failure(cause))
                    .map(|executed| Some((executed, found)))
            });
            let mut pair = [
                before.unwrap_or_else(|failure: Failure| {
                    runs.notes.push(format!(
                        "the outputs of {} are not compared: in the baseline, {}",
                        title(&run),
                        failure.cause.message(settings.options.vocabulary)
                    ));
                    None
                }),
                None,
            ];
            pair[1] = after.map_err(|failure| runs.failures.push(failure)).ok().flatten();
            match &mut pair {
                [Some((before, _)), Some(_)] if before.has_defect() => runs.notes.push(format!(
                    "the outputs of {} are not compared, because the baseline fails it",
                    title(&run)
                )),
                [Some((before, _)), Some((after, found))] => runs.failures.extend(
                    after
                        .compare_with_build(before, &run)
                        .err()
                        .map(|error| found.failure(error.into())),
                ),
                _ => {}
            }
            for (kernels, (executed, found)) in runs
                .kernels
                .iter_mut()
                .zip(pair)
                .filter_map(|(kernels, side)| Some((kernels, side?)))
            {
                kernels.extend(
                    executed
                        .report(&found, settings)
                        .map_err(|cause| runs.failures.push(found.failure(cause))),
                );
            }
        }
        runs
    }

    fn rooted_runs(&self) -> impl Iterator<Item = Run> {
        self.runs.iter().map(|run| Run {
            root: self.root.join(&run.root),
            name: Some(run.name.clone().unwrap_or("run".to_owned())),
            ..run.clone()
        })
    }
}

fn is_wanted(found: &Found, settings: &Settings) -> bool {
    settings
        .kernel
        .as_ref()
        .is_none_or(|filter| filter.could_keep([&found.name, &found.demangled_name]))
}

fn title(run: &Run) -> String {
    format!("the run of `{}`", run.kernel.as_ref().map_or("the kernel", |filter| filter.pattern()))
}

/// An input that cannot be read fails its analysis and each run that looks in it, and is named once.
pub(super) fn add_failures(failures: &mut Vec<Failure>, more: Vec<Failure>) {
    for failure in more {
        if failures.iter().all(|known| known.to_string() != failure.to_string()) {
            failures.push(failure);
        }
    }
}
