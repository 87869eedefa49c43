//! How far the work on binaries, or a run, has come.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

/// Hears how many modules or blocks are done, and how many have been found. Both can grow.
#[derive(Clone)]
pub struct Progress {
    counts: Arc<Mutex<(u64, u64)>>,
    listener: Arc<dyn Fn(u64, u64) + Send + Sync>,
}

impl Progress {
    /// The listener is called from the working threads, by one at a time.
    pub fn new(listener: impl Fn(u64, u64) + Send + Sync + 'static) -> Self {
        Self { counts: Arc::default(), listener: Arc::new(listener) }
    }

    pub(crate) fn set(&self, done: u64, found: u64) {
        let mut counts = self.counts.lock().unwrap_or_else(PoisonError::into_inner);
        *counts = (done, found);
        (self.listener)(done, found);
    }

    pub(crate) fn add(&self, done: u64, found: u64) {
        let mut counts = self.counts.lock().unwrap_or_else(PoisonError::into_inner);
        *counts = (counts.0 + done, counts.1 + found);
        (self.listener)(counts.0, counts.1);
    }
}

impl Default for Progress {
    fn default() -> Self {
        Self::new(|_, _| {})
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Progress").field("counts", &self.counts).finish_non_exhaustive()
    }
}
