//! The blocks that run together, and a round of turns for their warps.

use rustc_hash::FxHashMap;

use super::access::{Footprint, QuietReads, Releases};
use super::barrier::{Barriers, ClusterBarrier};
use super::mbarrier::Phases;
use super::warp::{Frame, Group, Wait, Warp};
use super::{Core, Machine, Port, Step};
use crate::lanes::{ALL, LANES};
use crate::memory::Unwritten;
use crate::memory::address::RESERVED_SHARED;
use crate::race::{Clock, Layout, Record, Shadow};
use crate::setup::Setup;

/// It is used again for one cluster after another, in rising order.
#[derive(Default)]
pub(crate) struct Cluster {
    index: u64,
    pub(super) blocks: Vec<Cta>,
    pub(super) warps: Vec<Warp>,
    barrier: ClusterBarrier,
}

/// A thread block.
#[derive(Default)]
pub(super) struct Cta {
    pub(super) index: u64,
    pub(super) id: [u32; 3],
    /// A bit for each warp that has not exited.
    pub(super) live_warps: u32,
    pub(super) has_exits: bool,
    pub(super) instructions: u64,
    /// It rises with each barrier and release.
    time: u64,
    pub(super) shared: Vec<u8>,
    pub(super) unwritten: Unwritten,
    pub(super) shadow: Shadow,
    pub(super) quiet: QuietReads,
    pub(super) releases: Releases,
    pub(super) barriers: Barriers,
    /// By their offsets.
    pub(super) mbarriers: FxHashMap<u32, Phases>,
    pub(super) footprint: Footprint,
}

/// What happened in a round.
#[derive(Clone, Copy, Default)]
pub(crate) struct Activity {
    pub(crate) ran: bool,
    pub(crate) polled: bool,
    pub(crate) polled_global: bool,
    /// A value in memory changed, or a thread exited.
    pub(crate) changed: bool,
    pub(crate) changed_global: bool,
}

impl Cta {
    #[inline]
    pub(super) fn now(&self, layout: Layout) -> Record {
        layout.moment(self.index, self.time)
    }

    #[inline]
    pub(super) fn tick(&mut self, layout: Layout) -> Record {
        self.time += u64::from(self.has_time(layout));
        self.now(layout)
    }

    #[inline]
    pub(super) fn has_time(&self, layout: Layout) -> bool {
        self.time < layout.last_time()
    }

    fn start(&mut self, setup: &Setup<'_>, index: u64) {
        (self.index, self.id, self.instructions, self.time) =
            (index, setup.shape.block_id(index), 0, 0);
        (self.live_warps, self.has_exits) = (ALL >> (LANES - setup.shape.warps()), false);
        self.shared.clear();
        self.shared.resize(setup.shared_end as usize, 0);
        if setup.tracks_undefined {
            self.unwritten = Unwritten::all(self.shared.len());
            self.unwritten.define(0..RESERVED_SHARED as usize);
            self.quiet.start(self.shared.len());
        }
        (self.releases, self.barriers) = Default::default();
        self.mbarriers.clear();
        self.footprint.clear();
    }
}

impl Cluster {
    pub(crate) fn start(&mut self, setup: &Setup<'_>, machine: &mut Machine, index: u64) -> Step {
        let (ranks, warps, threads) =
            (setup.shape.ranks() as usize, setup.shape.warps(), setup.shape.threads());
        (self.index, self.barrier) = (index, ClusterBarrier::new(ranks as u32 * threads));
        self.blocks.resize_with(ranks, Cta::default);
        self.warps.resize_with(ranks * warps, Warp::default);
        for (rank, (block, warps)) in
            self.blocks.iter_mut().zip(self.warps.chunks_mut(warps)).enumerate()
        {
            block.start(setup, index * ranks as u64 + rank as u64);
            for (warp, index) in warps.iter_mut().zip(0..) {
                let live = ALL >> ((index + 1) * LANES as u32).saturating_sub(threads);
                let base = machine.registers.allocate(setup.program, 0)?;
                machine.registers.clear(
                    base,
                    setup.program.functions[0].lasting_rows,
                    ALL,
                    setup.tracks_undefined,
                );
                let (groups, frames) =
                    (std::mem::take(&mut warp.groups), std::mem::take(&mut warp.frames));
                *warp = Warp {
                    rank,
                    index,
                    live,
                    groups,
                    frames,
                    clock: Clock::starting_at(block.now(setup.layout)),
                    ..Warp::default()
                };
                warp.frames.clear();
                warp.frames.push(Frame { base, first_slot: 1, lanes: live, ..Frame::default() });
                warp.groups.push(Group { pc: 0, mask: live, frame: 0, wait: Wait::None });
            }
        }
        Ok(())
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.blocks.iter().all(|block| block.live_warps == 0)
    }

    /// Gives each warp a turn.
    pub(crate) fn round(
        &mut self,
        setup: &Setup<'_>,
        machine: &mut Machine,
        port: &mut Port<'_, '_>,
        activity: &mut Activity,
    ) -> Step {
        self.for_each_warp(setup, machine, port, activity, |core| core.turn())?;
        machine.tally.ran_out_of_time |=
            setup.finds_races && !self.blocks.iter().all(|block| block.has_time(setup.layout));
        Ok(())
    }

    pub(super) fn for_each_warp(
        &mut self,
        setup: &Setup<'_>,
        machine: &mut Machine,
        port: &mut Port<'_, '_>,
        activity: &mut Activity,
        mut work: impl FnMut(&mut Core<'_, '_, '_>) -> Step,
    ) -> Step {
        for warp in self.warps.iter_mut().filter(|warp| warp.live != 0) {
            work(&mut Core {
                setup,
                machine,
                port,
                cluster: self.index,
                blocks: &mut self.blocks,
                cluster_barrier: &mut self.barrier,
                activity,
                warp,
                pc: 0,
                mask: 0,
                frame: 0,
                base: 0,
                rival: 0,
                slice: 0,
                has_polled: false,
                has_progressed: false,
            })?;
        }
        Ok(())
    }
}
