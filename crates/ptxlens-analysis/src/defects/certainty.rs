//! What a defect rests on.

use crate::symbolic::{Assumptions, Provenance, Visit};

/// Surest first, so that the greater of two is that of both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Certainty {
    Certain,
    /// A branch goes this way, which depends on something that is not known.
    IfTaken(Provenance),
    IfInBounds,
    /// The data uses the whole range of its mask.
    IfMaskIsFilled,
    IfPointerIsAligned,
    IfSeveralBlocks,
    /// The lanes of a warp do not run in step.
    IfLanesDrift,
}

impl Certainty {
    /// `None` if the visit is no evidence.
    pub(super) fn of(visit: &Visit) -> Option<Self> {
        let is_guess = visit.assumptions.intersects(Assumptions::WITHIN_BLOCK);
        Self::with_any_bounds(visit).filter(|_| !is_guess)
    }

    /// The same, if bounds checks on a size that may be less than the block pass too.
    pub(super) fn with_any_bounds(visit: &Visit) -> Option<Self> {
        visit.is_evidence().then(|| match visit.assumptions {
            assumed if assumed.intersects(Assumptions::BOUNDS) => Self::IfInBounds,
            assumed if assumed.intersects(Assumptions::UNDECIDED) => {
                Self::IfTaken(visit.provenance)
            }
            _ => Self::Certain,
        })
    }
}
