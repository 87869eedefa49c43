//! One entry for a kernel that was built into several binaries.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::PathBuf;

use ptxlens_report::KernelReport;

/// A kernel's report, and what tells its copies.
pub(super) struct Candidate {
    pub(super) report: KernelReport,
    /// That of its own code, then those of the code that it was linked from. A plain PTX file's kernel has none.
    pub(super) fingerprints: Vec<u64>,
    /// Which of the options that its text was analysed under it is for.
    pub(super) variant: usize,
}

/// Which of several copies to keep: the greatest, field by field.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    is_linked: bool,
    has_ptx: bool,
    fingerprints: usize,
}

impl Candidate {
    fn merit(&self) -> Merit {
        Merit {
            is_linked: !self.report.registers.is_lower_bound,
            has_ptx: self.report.instruction_count.is_some(),
            fingerprints: self.fingerprints.len(),
        }
    }
}

/// Copies are looked for within one scope: a folder that was walked, or a file that was named.
pub(super) fn reports(scopes: Vec<(PathBuf, Vec<Candidate>)>) -> Vec<KernelReport> {
    let all = scopes.iter().flat_map(|(scope, found)| found.iter().map(move |it| (scope, it)));
    let mut best_first: Vec<_> = all.enumerate().collect();
    best_first.sort_by_key(|(_, (_, candidate))| Reverse(candidate.merit()));
    let mut is_copy = vec![false; best_first.len()];
    let mut seen = HashSet::new();
    for (index, (scope, Candidate { report, fingerprints, .. })) in best_first {
        let key =
            |&code: &u64| (scope, &report.demangled_name, &report.arch, &report.launch.name, code);
        is_copy[index] = fingerprints.first().is_some_and(|own| seen.contains(&key(own)));
        seen.extend(fingerprints.iter().map(key));
    }
    let mut reports = Vec::with_capacity(is_copy.len());
    let all = scopes.into_iter().flat_map(|(_, found)| found).zip(is_copy);
    reports.extend(all.filter(|(_, is_copy)| !is_copy).map(|(found, _)| found.report));
    reports
}
