//! What a run finds.

use super::doubt::{Cause, Doubts};
use super::log::Log;
use super::masks::Mask;
use super::sums::{Store, Sum};
use crate::code::InstId;
use crate::dataflow::SiteId;
use crate::ssa::{BlockId, LoopId};
use ptxlens_hardware::Cost;
use ptxlens_ir::index::Table;

pub(crate) struct Trace {
    pub(crate) store: Store,
    pub(crate) sites: Table<SiteId, Observed>,
    pub(crate) loops: Table<LoopId, Repeats>,
    pub(crate) log: Log,
    /// Whether the block index decided a branch.
    pub(super) has_block_branch: bool,
    pub(crate) blocks: Table<BlockId, Visits>,
    pub(crate) is_over_budget: bool,
}

/// One warp's execution of an access.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    pub(crate) cost: Cost,
    pub(crate) warp: u32,
    pub(crate) iteration: u64,
    /// The addresses and the active threads of the whole block at that time.
    pub(crate) address: Sum,
    pub(crate) active: Mask,
}

/// Why an access has no cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gap {
    Address(Cause),
    /// The distance between lanes is a multiple of an unknown. They fall into this many rows.
    Stride {
        cause: Cause,
        rows: u32,
        lanes: u32,
    },
    /// Which lanes are active.
    Lanes(Cause),
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Observed {
    /// For the lowest warp that runs it, on its first pass.
    pub(crate) first: Option<Result<Sample, Gap>>,
    pub(crate) worst: Option<Sample>,
    /// Why a later pass has no cost, though the first has.
    pub(crate) later: Option<Cause>,
    pub(crate) doubts: Doubts,
    /// Its address on the first pass, even if that has no cost.
    pub(crate) address: Option<Sum>,
    /// What the second pass adds to that.
    pub(crate) step: Option<Sum>,
    /// How many times a thread runs it, summed over the block.
    pub(crate) threads: f64,
}

impl Observed {
    pub(crate) fn was_run(&self) -> bool {
        self.first.is_some()
    }
}

#[derive(Clone)]
pub(crate) struct Repeats {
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
        cause: Cause,
        formula: Option<String>,
    },
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Visits {
    /// How many times a thread runs the block, summed over the block of threads.
    pub(crate) threads: f64,
    /// Whether that rests on an undecided branch, or may differ in other blocks.
    pub(crate) is_estimate: bool,
    /// How its branch was seen to part the threads.
    pub(crate) split: Option<Split>,
    /// Whether lanes of one warp may be on different sides of it.
    pub(crate) splits_a_warp: bool,
}

/// Evidence that the threads of a block go different ways, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Split {
    /// Threads of this block go each way, though those of a smaller one might not.
    Seen,
    /// Threads compare their index with an unknown size.
    Bounds,
    /// Threads decide by what this instruction loads for each.
    Data(InstId),
}
