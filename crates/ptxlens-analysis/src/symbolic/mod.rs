//! Runs one block of the kernel on what can be known without its data, to learn each lane's address.
//!
//! Thread indices are concrete for all threads at once, which gets swizzles, division and lane masks right where an
//! affine model gives up. Parameters and uniform loads are symbols. A branch that cannot be decided goes both ways,
//! and a long loop is followed for a few iterations and then jumped over.

mod accesses;
mod arithmetic;
mod bits;
mod branches;
mod columns;
mod conditions;
mod counting;
mod doubt;
mod evaluate;
mod formula;
mod intern;
mod iterate;
mod log;
mod machine;
mod masks;
mod numbers;
mod operands;
mod queries;
mod slice;
mod state;
mod sums;
mod trace;

use std::collections::BTreeMap;

pub(crate) use columns::{Column, WARP};
pub(crate) use doubt::{Cause, Doubts};
pub(crate) use log::Event;
pub(crate) use queries::WarpAccess;
pub(crate) use sums::Store;
pub(crate) use trace::{Gap, Observed, Sample, Split, Trace, Trips};

use self::machine::Machine;
use self::slice::Slice;
use self::trace::Visits;
use crate::Block;
use crate::code::SharedMemory;
use crate::dataflow::{Inductions, Spaces, Uniformity};
use crate::dataflow::{SiteId, Sites};
use crate::ssa::Program;
use ptxlens_hardware::MAX_THREADS_PER_BLOCK;
use ptxlens_report::ParameterField;

/// What `cvta.shared` adds.
const GENERIC_SHARED: i64 = 1 << 40;

/// What the run is given.
pub(crate) struct Given<'p, 'k> {
    pub(crate) program: &'p Program<'k>,
    pub(crate) spaces: &'p Spaces,
    pub(crate) uniformity: &'p Uniformity,
    pub(crate) inductions: &'p Inductions,
    pub(crate) sites: &'p Sites,
    pub(crate) shared: &'p SharedMemory<'k>,
    pub(crate) block: Block,
    pub(crate) arguments: &'p BTreeMap<ParameterField, i64>,
}

pub(crate) fn run(given: &Given<'_, '_>) -> Trace {
    let slice = Slice::of(given.program, given.sites);
    let store = Store::new(given.block.threads().min(MAX_THREADS_PER_BLOCK));
    let mut trace = Machine::new(given, &slice, store, false).run();
    let is_missed = |&id: &SiteId| !trace.sites[id].was_run() && trace.sites[id].threads == 0.0;
    let missed: Vec<_> = given.sites.ids().filter(is_missed).collect();
    if !trace.has_block_branch || missed.is_empty() {
        return trace;
    }
    // Block 0 is special here, as at the edge of a stencil or the start of a scan. A block with an unknown index
    // gives the costs that it missed, and is the better one to count work by.
    let general = Machine::new(given, &slice, trace.store, true).run();
    trace.store = general.store;
    trace.is_over_budget |= general.is_over_budget;
    if missed.iter().all(|&id| !general.sites[id].was_run()) {
        return trace;
    }
    missed.iter().for_each(|&id| trace.sites[id] = general.sites[id]);
    given.sites.ids().for_each(|id| trace.sites[id].threads = general.sites[id].threads);
    for (block, visits) in general.blocks.iter() {
        trace.blocks[block] = Visits {
            threads: visits.threads,
            is_estimate: visits.is_estimate,
            ..trace.blocks[block]
        };
    }
    Trace { loops: general.loops, ..trace }
}
