//! A run that counts: one block of a launch, with a value for every size and a weight for every visit.

use std::collections::BTreeMap;

use ptxlens_ir::index::Table;
use ptxlens_report::ParameterField;
use smallvec::SmallVec;

use super::domain::{Mask, Sum};
use crate::code::Value;
use crate::dataflow::SiteId;
use crate::ssa::{BlockId, LoopId};

/// The block to run, and what to assume.
pub(crate) struct Sampling<'s> {
    pub(crate) block_index: [u32; 3],
    pub(crate) grid: [u32; 3],
    /// Whether ptxas merges an access into another, so that it is not logged.
    pub(crate) is_follower: &'s dyn Fn(SiteId) -> bool,
    /// The value for a load of a parameter that nobody gave, by the load's result.
    pub(crate) stand_in: &'s dyn Fn(Value, ParameterField) -> Option<i64>,
    /// The trips of a loop whose end is not known, given the step of its counter if that is.
    pub(crate) assumed_trips: &'s dyn Fn(LoopId, Option<u64>) -> u64,
}

/// What the block was seen to do.
pub(crate) struct Executions {
    pub(crate) blocks: Table<BlockId, Runs>,
    pub(crate) requests: Vec<Request>,
    pub(crate) stand_ins: BTreeMap<ParameterField, i64>,
    /// The loops whose trips were assumed.
    pub(crate) open_loops: Vec<LoopId>,
    pub(crate) is_over_budget: bool,
}

/// How often a basic block runs.
#[derive(Clone, Copy, Default)]
pub(crate) struct Runs {
    pub(crate) warps: f64,
    pub(crate) threads: f64,
    /// Whether it lies behind a branch that could not be decided.
    pub(crate) is_uncertain: bool,
}

/// One visit to an access by the whole block.
pub(crate) struct Request {
    pub(crate) site: SiteId,
    /// The executions that it stands for.
    pub(crate) weight: f64,
    pub(crate) active: Mask,
    /// `None` if it is not known.
    pub(crate) address: Option<Sum>,
    /// One for each loop around it in which this iteration stands for many. Shared memory needs none.
    pub(crate) sweeps: SmallVec<[Sweep; 2]>,
}

/// How an address moves over the iterations that one stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Sweep {
    /// In bytes. `None` if it is not known.
    pub(crate) step: Option<i64>,
    /// The iterations before this one, and in all.
    pub(crate) before: u64,
    pub(crate) count: u64,
}
