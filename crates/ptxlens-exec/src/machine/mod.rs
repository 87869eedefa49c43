//! Runs the warps of a cluster.
//!
//! A [`Machine`] is what one host thread keeps from cluster to cluster. A [`Core`] is one warp's turn on it, and each
//! family of instructions adds its methods to that.

mod access;
mod arithmetic;
mod barrier;
mod builtins;
mod bulk;
mod cluster;
mod collective;
mod control;
mod copies;
mod interpret;
mod matrix;
mod mbarrier;
mod printf;
mod registers;
mod special;
mod stall;
mod tally;
mod undefined;
mod warp;

pub(crate) use self::access::{Device, Log, Port};
use self::access::{Patterns, Payload};
use self::barrier::ClusterBarrier;
use self::cluster::Cta;
pub(crate) use self::cluster::{Activity, Cluster};
use self::registers::Registers;
pub(crate) use self::tally::Tally;
use self::warp::Warp;
use crate::Error;
use crate::defects::{Fault, Sighting};
use crate::lanes::{LANES, Mask, Row, first};
use crate::program::op::Slot;
use crate::race::Record;
use crate::setup::Setup;

/// Why a launch does not go on.
pub(crate) enum Stop {
    Error(Box<Error>),
    /// A trap or a deadlock, which is among the defects.
    Halt,
    /// What a cluster does next depends on other clusters, so it cannot run beside them.
    NeedsOrder,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(Box::new(error))
    }
}

pub(crate) type Step<T = ()> = Result<T, Stop>;

pub(crate) struct Machine {
    registers: Registers,
    /// What the current access moves.
    payload: Box<Payload>,
    patterns: Patterns,
    matrices: Option<Box<matrix::Workspace>>,
    pub(crate) tally: Tally,
    /// The warp instructions that it has run.
    pub(crate) instructions: u64,
}

impl Machine {
    pub(crate) fn new(setup: &Setup<'_>) -> Self {
        Self {
            registers: Registers::new(setup.program),
            payload: Box::default(),
            patterns: Patterns::new(setup.program),
            matrices: None,
            tally: Tally::new(setup.program),
            instructions: 0,
        }
    }

    /// What it has counted and found since this was last called.
    pub(crate) fn take_tally(&mut self, setup: &Setup<'_>) -> Tally {
        self.patterns.flush(&mut self.tally);
        std::mem::replace(&mut self.tally, Tally::new(setup.program))
    }
}

struct Core<'c, 'p, 'm> {
    setup: &'c Setup<'c>,
    machine: &'c mut Machine,
    port: &'c mut Port<'p, 'm>,
    /// The index of the cluster, and its blocks by rank.
    cluster: u64,
    blocks: &'c mut [Cta],
    cluster_barrier: &'c mut ClusterBarrier,
    activity: &'c mut Activity,
    warp: &'c mut Warp,
    /// The group that is running, and the first row of its frame.
    pc: u32,
    mask: Mask,
    frame: u32,
    base: u32,
    /// From this operation on, another group of the warp goes first.
    rival: u32,
    /// The back edges and calls that are left of the turn.
    slice: u32,
    /// Since the last back edge.
    has_polled: bool,
    has_progressed: bool,
}

impl Core<'_, '_, '_> {
    #[inline(always)]
    fn row(&self, slot: Slot) -> &Row {
        &self.machine.registers.rows[slot.at(self.base)]
    }

    #[inline(always)]
    fn set(&mut self, slot: Slot, values: &Row, mask: Mask) {
        self.machine.registers.set(slot.at(self.base), values, mask);
    }

    #[inline(always)]
    fn block(&self) -> &Cta {
        &self.blocks[self.warp.rank]
    }

    #[inline(always)]
    fn block_mut(&mut self) -> &mut Cta {
        &mut self.blocks[self.warp.rank]
    }

    fn thread(&self, lane: usize) -> u32 {
        self.warp.index * LANES as u32 + lane as u32
    }

    /// The moment after all that the block has done so far.
    #[inline]
    fn tick(&mut self) -> Record {
        let layout = self.setup.layout;
        self.block_mut().tick(layout)
    }

    /// `describe` is given the name of the first of the threads.
    #[cold]
    fn report(
        &mut self,
        fault: Fault,
        mask: Mask,
        other: Option<u32>,
        describe: impl FnOnce(String) -> String,
    ) {
        let sighting = Sighting { pc: self.pc, fault, calls: self.warp.calls(self.frame), other };
        let (shape, block, thread) =
            (self.setup.shape, self.block().index, self.thread(first(mask)));
        self.machine.tally.defects.report(sighting, self.cluster, mask.count_ones(), || {
            describe(shape.who(block, thread))
        });
    }

    /// Reports what ends the launch.
    #[cold]
    fn halt(&mut self, fault: Fault, mask: Mask, describe: impl FnOnce(String) -> String) -> Stop {
        self.report(fault, mask, None, describe);
        Stop::Halt
    }
}
