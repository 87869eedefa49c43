//! A saved report, with the listings that it does not store.

use std::path::Path;

use ptxlens_analysis::Block;
use ptxlens_diff::Snapshot;
use ptxlens_report::{KernelReport, Report};

use super::analyze_paths;
use crate::files::read_file;
use crate::inputs::{Cause, Failure};
use crate::settings::{KernelFilter, Settings};

/// Reads a report that was saved as JSON, and keeps the kernels that the filter chooses.
pub fn open_report(path: &Path, filter: Option<&KernelFilter>) -> Result<Report, Failure> {
    let read = || {
        let bytes = read_file(path)?;
        // This names what is wrong with a file that is damaged, newer or something else.
        Snapshot::from_json(&bytes)?;
        serde_json::from_str::<Report>(&ptxlens_parser::decode(&bytes))
            .ok()
            .filter(|it| it.kernels.iter().all(|it| !it.target.is_empty()))
            .ok_or(Cause::NotReport)
    };
    let mut report = read().map_err(|cause| Failure::new(path, cause))?;
    if let Some(filter) = filter {
        filter.retain(&mut report.kernels, |it| [it.name.clone(), it.demangled_name.clone()]);
    }
    Ok(report)
}

/// Gives a kernel of a saved report its `detail` again, from the file that it names. That is looked for from the
/// current folder, and then from the report's.
pub fn restore_detail(kernel: &mut KernelReport, report: &Path) -> Result<(), Failure> {
    let file = [Path::new(&kernel.file).to_owned(), report.with_file_name("").join(&kernel.file)]
        .into_iter()
        .find(|it| it.is_file());
    let changed = || Failure { file: kernel.file.clone(), cause: Cause::ChangedSinceReport };
    let mut settings = Settings {
        kernel: Some(KernelFilter::new(&kernel.name)).filter(|_| kernel.variant.is_none()),
        ..Settings::default()
    };
    (settings.options.detail, settings.options.arch, settings.options.block) =
        (true, kernel.arch.parse().ok(), Block::new(&kernel.launch.block));
    let mut outcome = analyze_paths(&[file.ok_or_else(changed)?], &settings);
    outcome.failures.pop().map_or(Ok(()), Err)?;
    let is_same = |it: &KernelReport| {
        (&it.name, it.line, &it.digest, it.instruction_count)
            == (&kernel.name, kernel.line, &kernel.digest, kernel.instruction_count)
    };
    kernel.detail = outcome.report.kernels.into_iter().find(is_same).ok_or_else(changed)?.detail;
    Ok(())
}
