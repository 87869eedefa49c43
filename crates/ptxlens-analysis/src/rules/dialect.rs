//! Puts a fix in the words of the language that the kernel was written in. Rules word theirs for CUDA.

use ptxlens_report::KernelReport;

use super::Rule;
use crate::facts::Facts;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Cuda,
    Triton,
    Numba,
    Julia,
}

/// CUDA's word, numba's and Julia's.
const WORDS: [[&str; 3]; 4] = [
    ["threadIdx.x", "cuda.threadIdx.x", "threadIdx().x"],
    ["__syncthreads()", "cuda.syncthreads()", "sync_threads()"],
    ["__syncwarp()", "cuda.syncwarp()", "sync_warp()"],
    ["__ballot_sync", "cuda.ballot_sync", "vote_ballot_sync"],
];

impl Dialect {
    pub(super) fn of(report: &KernelReport, facts: Option<&Facts<'_>>) -> Self {
        let is_in =
            |extension| report.source.as_ref().is_some_and(|at| at.file.ends_with(extension));
        let is_from_llvm = report.compiler.as_ref().is_some_and(|name| name.contains("LLVM"));
        if report.demangled_name.contains("[abi:v") || report.name.starts_with("_ZN6cudapy") {
            Self::Numba
        } else if facts.is_some_and(|facts| facts.shared.is_tritons())
            || is_from_llvm && is_in(".py")
        {
            Self::Triton
        } else if is_in(".jl") || report.name.contains("CuDeviceArray") {
            Self::Julia
        } else {
            Self::Cuda
        }
    }

    pub(super) fn reword(self, rule: Rule, fix: &mut String) {
        let column = match self {
            Self::Cuda => return,
            Self::Triton => {
                return rule.fix_in_triton().into_iter().for_each(|own| own.clone_into(fix));
            }
            Self::Numba => 1,
            Self::Julia => 2,
        };
        WORDS.iter().for_each(|words| *fix = fix.replace(words[0], words[column]));
    }
}
