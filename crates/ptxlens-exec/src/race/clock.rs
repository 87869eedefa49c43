//! What the lanes of a warp know to have happened before them.

use std::sync::Arc;

use super::{Agent, Knowledge, Layout, Record};
use crate::lanes::{LANES, Mask, lanes};
use crate::program::op::Scope;

#[derive(Clone, Default)]
pub(crate) struct Clock {
    /// The moment after the last barrier of the whole block.
    pub(crate) barrier: Record,
    /// The moment after the last one of the whole warp.
    pub(crate) warp_barrier: Record,
    common: Knowledge,
    /// What single lanes know beyond that.
    own: Option<Arc<[Knowledge; LANES]>>,
}

/// What a fence has made a thread's later atomics and volatile stores hand on.
#[derive(Clone, Default)]
pub(crate) struct Published {
    pub(crate) to_all: Knowledge,
    /// With what a fence of only the block adds.
    pub(crate) to_block: Knowledge,
}

impl Published {
    pub(crate) fn add(&mut self, scope: Scope, known: &Knowledge) {
        self.to_block.join(known);
        if scope == Scope::Device {
            self.to_all.join(known);
        }
    }

    #[inline]
    pub(crate) fn join(&mut self, other: &Self) {
        self.to_all.join(&other.to_all);
        self.to_block.join(&other.to_block);
    }
}

impl Clock {
    pub(crate) fn starting_at(moment: Record) -> Self {
        Self { barrier: moment, warp_barrier: moment, ..Self::default() }
    }

    /// Whether all lanes know the same.
    #[inline]
    pub(crate) fn is_uniform(&self) -> bool {
        self.own.is_none()
    }

    /// `live` is the lanes that have not exited.
    pub(crate) fn acquire(&mut self, mask: Mask, live: Mask, known: &Knowledge) {
        if mask == live {
            self.common.join(known);
        } else if !known.is_empty() {
            let own = Arc::make_mut(self.own.get_or_insert_default());
            lanes(mask).for_each(|lane| own[lane].join(known));
        }
    }

    /// All that these lanes have acquired.
    pub(crate) fn acquired(&self, mask: Mask) -> Knowledge {
        let mut known = self.common.clone();
        self.own.iter().for_each(|own| lanes(mask).for_each(|lane| known.join(&own[lane])));
        known
    }

    /// After a barrier of the whole warp, what any lane knew all do.
    pub(crate) fn pool(&mut self, moment: Record) {
        self.warp_barrier = moment;
        self.share_all();
    }

    /// What any of these lanes has acquired, all of them have.
    pub(crate) fn share(&mut self, mask: Mask, live: Mask) {
        if mask == live { self.share_all() } else { self.acquire(mask, live, &self.acquired(mask)) }
    }

    fn share_all(&mut self) {
        self.own.take().iter().flat_map(|own| own.iter()).for_each(|known| self.common.join(known));
    }

    /// All that has happened before these lanes at a moment, their own accesses included.
    pub(crate) fn release(
        &self,
        layout: Layout,
        moment: Record,
        warp: u32,
        mask: Mask,
        live: Mask,
    ) -> Knowledge {
        let (mut known, block) = (self.acquired(mask), layout.block(moment));
        known.learn(block, Agent::Block, layout.time(self.barrier));
        if mask == live {
            known.learn(block, Agent::Warp(warp), layout.time(moment));
        } else {
            known.learn(block, Agent::Warp(warp), layout.time(self.warp_barrier));
            lanes(mask).for_each(|lane| {
                known.learn(
                    block,
                    Agent::Thread(warp * LANES as u32 + lane as u32),
                    layout.time(moment),
                )
            });
        }
        known
    }
}

/// A warp at the moment of an access.
#[derive(Clone, Copy)]
pub(crate) struct Observer<'c> {
    pub(super) layout: Layout,
    clock: &'c Clock,
    /// The access by lane 0.
    pub(super) record: Record,
    block_start: u64,
    /// Records below this are those of earlier blocks that had the same shared memory.
    floor: u64,
}

impl<'c> Observer<'c> {
    pub(crate) fn new(layout: Layout, clock: &'c Clock, record: Record, floor: Record) -> Self {
        Self {
            layout,
            clock,
            record,
            block_start: layout.block_start(record),
            floor: floor.0.max(1),
        }
    }

    /// Whether there is no such access, or a barrier lies between.
    #[inline(always)]
    pub(super) fn is_behind_barrier(&self, earlier: Record) -> bool {
        earlier.0 < self.floor
            || earlier.0.wrapping_sub(self.block_start) < self.clock.barrier.0 - self.block_start
    }

    /// Whether an access happens before what a lane does now.
    #[inline(always)]
    pub(super) fn follows(&self, earlier: Record, lane: usize) -> bool {
        self.is_behind_barrier(earlier)
            || (earlier.0 ^ (self.record.0 | lane as u64)) & self.layout.identity() == 0
            || self.knows(earlier, lane)
    }

    fn knows(&self, earlier: Record, lane: usize) -> bool {
        let (layout, clock) = (self.layout, self.clock);
        let (block, time) = (layout.block(earlier), layout.time(earlier));
        let is_own_warp = block == layout.block(self.record)
            && earlier.warp() == self.record.warp()
            && !earlier.is_async();
        if layout.block_start(earlier) < self.floor || is_own_warp && earlier < clock.warp_barrier {
            return true;
        }
        let agents: &[Agent] = match earlier.is_async() {
            true => &[Agent::Engine(earlier.thread())],
            false => &[Agent::Block, Agent::Warp(earlier.warp()), Agent::Thread(earlier.thread())],
        };
        let mut clocks = [&clock.common].into_iter().chain(clock.own.iter().map(|own| &own[lane]));
        clocks.any(|known| {
            !known.is_empty() && agents.iter().any(|&agent| time < known.time_of(block, agent))
        })
    }
}
