//! Paths as a code host knows them.

use std::path::{Component, Path, PathBuf};

use ptxlens_diff::DiffReport;
use ptxlens_report::Report;

/// A checkout, in which a code host names files from the top.
#[derive(Clone, Debug)]
pub struct Repository {
    top: PathBuf,
    /// The folder that a report's paths start from.
    start: PathBuf,
}

impl Repository {
    /// The git repository that holds the folder which a report's paths start from, or else the current folder.
    pub fn around(start: &Path) -> std::io::Result<Self> {
        let start = start.join(".").canonicalize()?;
        let top = start.ancestors().find(|folder| folder.join(".git").exists());
        let top = top.map_or_else(|| Path::new(".").canonicalize(), |top| Ok(top.to_owned()))?;
        Ok(Self { top, start })
    }

    /// The path from the top, if the file is in the repository, and else the path as it is.
    ///
    /// A compiler names a source file from where it ran, which may have been another machine. So the file is also
    /// looked for beside the PTX that names it, and by the longest end of its path.
    pub fn locate(&self, file: &str, named_in: Option<&str>) -> String {
        let path = PathBuf::from(file.replace('\\', "/"));
        let mut candidates = vec![self.start.join(&path)];
        if let Some(ptx) = named_in.filter(|_| !candidates[0].exists()) {
            candidates.extend(self.start.join(ptx).parent().map(|folder| folder.join(&path)));
            let is_name = |part: &Component<'_>| matches!(part, Component::Normal(_));
            let names: Vec<_> = path.components().filter(is_name).collect();
            let ends = (0..names.len()).map(|skipped| PathBuf::from_iter(&names[skipped..]));
            candidates.extend(ends.flat_map(|end| [self.start.join(&end), self.top.join(end)]));
        }
        let inside = |candidate: &PathBuf| {
            let path = candidate.canonicalize().ok().filter(|path| path.is_file())?;
            Some(path.strip_prefix(&self.top).ok()?.to_str()?.replace('\\', "/"))
        };
        candidates.iter().find_map(inside).unwrap_or_else(|| file.to_owned())
    }

    /// Gives each finding's source file the path that [`locate`](Self::locate) finds.
    pub fn locate_findings(&self, report: &mut Report) {
        for kernel in &mut report.kernels {
            for source in kernel.warnings.iter_mut().filter_map(|it| it.source.as_mut()) {
                source.file = self.locate(&source.file, Some(&kernel.file)).into();
            }
        }
    }

    /// The same for each change of a verdict.
    pub fn locate_changes(&self, diff: &mut DiffReport) {
        for kernel in &mut diff.kernels {
            for source in kernel.changes.iter_mut().filter_map(|it| it.source.as_mut()) {
                source.file = self.locate(&source.file, kernel.file.as_deref()).into();
            }
        }
    }
}
