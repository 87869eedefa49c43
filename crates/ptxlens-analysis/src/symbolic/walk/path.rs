//! The path condition: which threads are at a point in the code, and what it took to get them there.

use crate::dataflow::UniformIn;
use crate::symbolic::domain::{Assumptions, Condition, Domain, Mask, Provenance, Threads};
use crate::symbolic::log::EventLog;
use crate::symbolic::paths::Path;

#[derive(Clone, Copy)]
pub(super) struct PathState {
    pub(super) threads: Threads,
    pub(super) assumptions: Assumptions,
    pub(super) provenance: Provenance,
    pub(super) path: Path,
    /// For counting: each side of a branch that a whole warp takes or not, unknown which, counts half.
    pub(super) share: f32,
}

impl PathState {
    pub(super) const ENTRY: Self = Self {
        threads: Threads::ALL,
        assumptions: Assumptions::NONE,
        provenance: Provenance::Address,
        path: Path(0),
        share: 1.0,
    };

    /// Whether some of its threads may also fail the condition.
    pub(super) fn may_fail(self, condition: Condition, domain: &mut Domain) -> bool {
        condition.assumptions.intersects(Assumptions::OPEN)
            && domain.masks.and(self.threads.possible, condition.no.possible) != Mask::NONE
    }

    /// The threads of either.
    pub(super) fn join(self, other: Self, domain: &mut Domain, log: &mut EventLog) -> Self {
        let is_one_path = self.path == other.path;
        let are_rivals = self.share.min(other.share) < 1.0
            && domain.masks.and(self.threads.likely, other.threads.likely) != Mask::NONE;
        Self {
            share: if are_rivals {
                (self.share + other.share).min(1.0)
            } else {
                self.share.max(other.share)
            },
            threads: domain.any(self.threads, other.threads),
            assumptions: self.assumptions | other.assumptions,
            provenance: self.provenance.max(other.provenance),
            path: if is_one_path {
                self.path
            } else {
                log.paths.extend(log.paths.common(self.path, other.path))
            },
        }
    }
}

/// Where the walk stands.
pub(super) struct Cursor {
    pub(super) state: PathState,
    /// Whether the block index has decided a branch or a guard.
    pub(super) has_block_branch: bool,
}

impl Cursor {
    /// The state of the threads for which a condition holds. `level` is that of the predicate.
    pub(super) fn under(
        &mut self,
        condition: Condition,
        level: UniformIn,
        domain: &mut Domain,
        log: &mut EventLog,
    ) -> PathState {
        let mut state =
            PathState { threads: domain.both(self.state.threads, condition.yes), ..self.state };
        if state.may_fail(condition, domain) {
            state.assumptions |= condition.assumptions;
            state.provenance = condition.provenance;
            if condition.assumptions.intersects(Assumptions::UNDECIDED) {
                state.path = log.paths.extend(state.path);
                if level > UniformIn::Block {
                    state.assumptions |= Assumptions::BY_WARP;
                }
            }
        } else if condition.assumptions.intersects(Assumptions::BLOCK_ZERO)
            && state.threads.possible != self.state.threads.possible
        {
            state.assumptions |= Assumptions::BLOCK_ZERO;
            self.has_block_branch = true;
        }
        state
    }
}
