//! What a run finds.

use ptxlens_ir::index::Table;

use crate::code::InstId;
use crate::dataflow::SiteId;
use crate::ssa::{BlockId, LoopId};
use crate::symbolic::domain::{Assumptions, Domain, Mask, Provenance, Sample, Sum};
use crate::symbolic::log::EventLog;

pub(crate) struct Trace {
    pub(crate) domain: Domain,
    pub(crate) sites: Table<SiteId, AccessProfile>,
    pub(crate) loops: Table<LoopId, LoopProfile>,
    pub(crate) log: EventLog,
    /// Whether the block index decided a branch.
    pub(super) has_block_branch: bool,
    pub(crate) blocks: Table<BlockId, BlockProfile>,
    pub(crate) is_over_budget: bool,
}

/// Why an access has no cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Uncosted {
    Address(Provenance),
    /// The distance between lanes is a multiple of an unknown. They fall into this many rows.
    Stride {
        provenance: Provenance,
        rows: u32,
        lanes: u32,
    },
    /// Which lanes are active.
    Lanes(Provenance),
}

/// An access as the lowest warp that runs it first does.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum FirstPass {
    #[default]
    NotRun,
    Costed(Sample),
    Uncosted(Uncosted),
}

impl FirstPass {
    pub(crate) fn sample(self) -> Option<Sample> {
        match self {
            Self::Costed(sample) => Some(sample),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct AccessProfile {
    pub(crate) first: FirstPass,
    pub(crate) worst: Option<Sample>,
    /// Why a later pass has no cost, though the first has.
    pub(crate) later: Option<Provenance>,
    pub(crate) assumptions: Assumptions,
    /// Its address on the first pass, even if that has no cost.
    pub(crate) address: Option<Sum>,
    /// What the second pass adds to that.
    pub(crate) step: Option<Sum>,
    /// How many times a thread runs it, summed over the block.
    pub(crate) threads: f64,
}

impl AccessProfile {
    pub(crate) fn was_run(&self) -> bool {
        !matches!(self.first, FirstPass::NotRun)
    }
}

#[derive(Clone)]
pub(crate) struct LoopProfile {
    pub(crate) trips: Trips,
    /// How many times a thread enters the loop, summed over the block.
    pub(crate) entries: f64,
    /// Whether other blocks may make another number of trips.
    pub(crate) depends_on_block: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Trips {
    /// The most for any thread and entry. 0 if the loop is not entered.
    Count(u64),
    Unknown {
        provenance: Provenance,
        formula: Option<String>,
    },
}

#[derive(Clone, Copy, Default)]
pub(crate) struct BlockProfile {
    /// How many times a thread runs the block, summed over the block of threads.
    pub(crate) threads: f64,
    /// Whether that rests on an undecided branch, or may differ in other blocks.
    pub(crate) is_estimate: bool,
    /// The threads that run it, if bounds checks on the grid pass and undecided branches go its way.
    pub(crate) run_by: Mask,
    /// Whether some run it with nothing assumed.
    pub(crate) is_certain: bool,
    /// How its branch was seen to part the threads.
    pub(crate) divergence: Option<Divergence>,
    /// Whether lanes of one warp may be on different sides of it.
    pub(crate) splits_a_warp: bool,
}

/// Evidence that the threads of a block diverge, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Divergence {
    /// Threads of this block take each side, though those of a smaller one might not.
    Seen,
    /// Threads compare their index with an unknown size.
    Bounds,
    /// Threads decide by what this instruction loads for each.
    Data(InstId),
}
