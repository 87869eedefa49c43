//! How much work a run may do.

use super::slice::Slice;
use crate::limits::MAX_STEPS_PER_INSTRUCTION;

pub(super) struct Fuel {
    /// Blocks entered and instructions evaluated. They decide how far a loop is unrolled.
    pub(super) steps: usize,
    /// Inputs given to phis, and entries of jump tables tried.
    pub(super) merges: usize,
    limit: usize,
}

impl Fuel {
    pub(super) fn for_slice(slice: &Slice) -> Self {
        Self { steps: 0, merges: 0, limit: MAX_STEPS_PER_INSTRUCTION * (slice.size + 1000) }
    }

    pub(super) fn is_spent(&self) -> bool {
        self.steps + self.merges > self.limit
    }
}
