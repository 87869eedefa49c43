//! One comparison, made while its output is written: a listing can be far larger than memory.

use std::cell::OnceCell;
use std::io;

use ptxlens_tensor::files::FileComparison;
use ptxlens_tensor::{ElementComparison, Error, Listing, Visitor};

use super::watcher::Watcher;

type Comparing<'a> = &'a dyn Fn(&mut dyn Visitor) -> Result<FileComparison, Error>;

/// It keeps the outcome, which decides the exit status even if the output is cut off.
pub struct Run<'a> {
    compare: Comparing<'a>,
    pub listing: Listing,
    outcome: OnceCell<Result<FileComparison, Error>>,
}

impl<'a> Run<'a> {
    pub fn new(compare: Comparing<'a>, listing: Listing) -> Self {
        Self { compare, listing, outcome: OnceCell::new() }
    }

    /// Compares, and hands `list` each listed element with its tensor's name.
    pub fn list<E>(
        &self,
        list: impl FnMut(Option<&str>, &ElementComparison) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut watcher = Watcher::new(self.listing, list);
        self.outcome.get_or_init(|| (self.compare)(&mut watcher));
        watcher.finish()
    }

    /// The result of [`list`](Self::list). The error only ends the output: the outcome has the cause.
    pub fn result(&self) -> io::Result<&FileComparison> {
        let result = self.outcome.get().and_then(|outcome| outcome.as_ref().ok());
        result.ok_or_else(|| io::Error::other("there is no result"))
    }

    /// `None` if the output failed before the comparison began.
    pub fn into_outcome(self) -> Option<Result<FileComparison, Error>> {
        self.outcome.into_inner()
    }
}
