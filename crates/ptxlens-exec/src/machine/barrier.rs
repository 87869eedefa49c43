//! The barriers of a block and of a cluster, and fences.

use std::sync::{Arc, OnceLock};

use ptxlens_ir::scalar::BoolOp;

use super::interpret::Flow;
use super::warp::Wait;
use super::{Core, Step};
use crate::defects::{Fault, Sighting};
use crate::lanes::{LANES, Mask, first, lanes};
use crate::program::op::{self, Op, Scope};
use crate::race::{Agent, Knowledge, Published, Record};

const NAMED_BARRIERS: usize = 16;
const WARPS_PER_GROUP: u32 = 4;

/// A phase of a barrier, which has a value once it has completed.
pub(super) type Pending = Arc<OnceLock<Release>>;

/// What a barrier hands to the threads that waited.
#[derive(Default)]
pub(super) struct Release {
    /// If the whole block waited, all before this has happened.
    moment: Option<Record>,
    known: Knowledge,
    published: Published,
    threads: u32,
    /// Those whose predicate was true.
    ones: u32,
}

/// A block's named barriers, and after them one for each warpgroup's tensor cores.
#[derive(Default)]
pub(super) struct Barriers {
    phases: Vec<Option<Phase>>,
    /// Warps that met from different instructions. That is how specialised warps work, so it is a defect only if a later
    /// barrier then misses some of them.
    mismatch: Option<(Arrival, u32)>,
}

#[derive(Clone)]
struct Arrival {
    sighting: Sighting,
    thread: u32,
}

struct Phase {
    /// The warps that may take part, and the threads that complete it, if not all.
    warps: u32,
    count: Option<u32>,
    /// The lanes of warps that have not arrived whole, and where the first of them did.
    partial: Vec<(u32, Mask, Arrival)>,
    arrivals: u32,
    waiting_warps: u32,
    /// The lowest aligned instruction that threads wait at, and another.
    lowest: Option<Arrival>,
    other: Option<u32>,
    release: Release,
    pending: Pending,
}

#[derive(Default)]
pub(super) struct ClusterBarrier {
    live: u32,
    missing: u32,
    known: Knowledge,
    pending: Option<Pending>,
}

impl ClusterBarrier {
    pub(super) fn new(threads: u32) -> Self {
        Self { live: threads, missing: threads, ..Self::default() }
    }

    fn count(&mut self, threads: u32) {
        self.missing = self.missing.saturating_sub(threads);
        if self.missing == 0
            && let Some(pending) = self.pending.take()
        {
            pending.get_or_init(|| Release {
                known: std::mem::take(&mut self.known),
                ..Release::default()
            });
            self.missing = self.live;
        }
    }
}

impl Core<'_, '_, '_> {
    /// All that has happened before these lanes, for others to acquire.
    pub(super) fn release(&mut self, mask: Mask) -> Knowledge {
        if !self.setup.finds_races {
            return Knowledge::default();
        }
        let moment = self.tick();
        self.warp.clock.release(self.setup.layout, moment, self.warp.index, mask, self.warp.live)
    }

    pub(super) fn fence(&mut self, scope: Scope, active: Mask) {
        let known = self.release(active);
        self.warp.published.add(scope, &known);
    }

    pub(super) fn barrier(&mut self, barrier: &op::Barrier, active: Mask) -> Step<Flow> {
        let (id, count) = (
            self.row(barrier.id)[first(active)] as usize,
            barrier.count.map(|count| self.row(count)[first(active)]),
        );
        if id >= NAMED_BARRIERS
            || count.is_some_and(|count| count == 0 || !count.is_multiple_of(LANES as u32))
        {
            return Err(self.halt(Fault::Trap, active, |who| format!("{who} names barrier {id} or a count that is not valid: there are 16, for whole warps")));
        }
        let all = self.setup.shape.warps() as u32 * LANES as u32;
        let known = match barrier.waits && count.is_none_or(|count| count == all) {
            true => self.warp.clock.acquired(active),
            false => self.release(active),
        };
        let ones = barrier
            .reduction
            .map_or(0, |(_, predicate, _)| (self.truth(predicate) & active).count_ones());
        let published = self.warp.published.clone();
        let release = &mut self.phase(id, Mask::MAX, count).release;
        release.published.join(&published);
        (release.threads, release.ones) =
            (release.threads + active.count_ones(), release.ones + ones);
        let pending = self.arrive(id, active, &known, barrier.waits, barrier.is_aligned);
        Ok(if barrier.waits { self.suspend(active, Wait::Barrier(pending)) } else { Flow::Next })
    }

    /// The four warps share their tensor cores' operands, so what is complete for one is for all.
    pub(super) fn wait_for_warpgroup(&mut self, active: Mask, known: &Knowledge) -> Flow {
        let group = self.warp.index / WARPS_PER_GROUP;
        let id = NAMED_BARRIERS + group as usize;
        self.phase(id, ((1 << WARPS_PER_GROUP) - 1) << (group * WARPS_PER_GROUP), None);
        let pending = self.arrive(id, active, known, true, false);
        self.suspend(active, Wait::Barrier(pending))
    }

    fn phase(&mut self, id: usize, warps: u32, count: Option<u32>) -> &mut Phase {
        let phases = &mut self.block_mut().barriers.phases;
        if phases.len() <= id {
            phases.resize_with(id + 1, || None);
        }
        phases[id].get_or_insert_with(|| Phase {
            warps,
            count,
            partial: Vec::new(),
            arrivals: 0,
            waiting_warps: 0,
            lowest: None,
            other: None,
            release: Release::default(),
            pending: Pending::default(),
        })
    }

    fn arrive(
        &mut self,
        id: usize,
        active: Mask,
        known: &Knowledge,
        waits: bool,
        is_aligned: bool,
    ) -> Pending {
        let sighting = Sighting {
            pc: self.pc,
            fault: Fault::DivergentBarrier,
            calls: self.warp.calls(self.frame),
            other: None,
        };
        let (arrival, warp, pc) =
            (Arrival { sighting, thread: self.thread(first(active)) }, self.warp.index, self.pc);
        let phase = self.phase(id, Mask::MAX, None);
        phase.release.known.join(known);
        phase.waiting_warps |= u32::from(waits) << warp;
        if is_aligned && phase.count.is_none() {
            match phase.lowest.as_ref().map(|lowest| lowest.sighting.pc) {
                Some(lowest) if lowest <= pc => {
                    phase.other = phase.other.or((lowest < pc).then_some(pc))
                }
                higher => (phase.lowest, phase.other) = (Some(arrival.clone()), higher),
            }
        }
        let pending = phase.pending.clone();
        match phase.partial.iter_mut().find(|it| it.0 == warp) {
            Some((_, lanes, earlier)) => {
                *lanes |= active;
                if is_aligned && earlier.sighting.pc != pc {
                    let (low, high) = if earlier.sighting.pc < pc {
                        (earlier.clone(), pc)
                    } else {
                        (arrival, earlier.sighting.pc)
                    };
                    self.report_divergence(low, high, "its warp");
                }
            }
            None => phase.partial.push((warp, active, arrival)),
        }
        self.settle(id);
        pending
    }

    fn report_divergence(
        &mut self,
        Arrival { sighting, thread }: Arrival,
        other: u32,
        whose: &str,
    ) {
        let (shape, block) = (self.setup.shape, self.block().index);
        self.machine.tally.defects.report(Sighting { other: Some(other), ..sighting }, self.cluster, 1, || {
            format!("{} waits at a barrier that other threads of {whose} pass by: they go on to another", shape.who(block, thread))
        });
    }

    /// Counts this warp if all its lanes have arrived, and completes the phase if it was the last.
    fn settle(&mut self, id: usize) {
        let (warp, live, layout, all) = (
            self.warp.index,
            self.warp.live,
            self.setup.layout,
            self.setup.shape.warps() as u32 * LANES as u32,
        );
        let block = &mut self.blocks[self.warp.rank];
        let Some(phase) = &mut block.barriers.phases[id] else { return };
        if let Some(index) = phase.partial.iter().position(|it| it.0 == warp && live & !it.1 == 0) {
            phase.partial.swap_remove(index);
            phase.arrivals += LANES as u32;
        }
        let are_all_waiting =
            phase.partial.is_empty() && block.live_warps & phase.warps & !phase.waiting_warps == 0;
        let is_complete = match phase.count {
            // A warp that has exited counts as having arrived.
            Some(count) => phase.arrivals >= count || are_all_waiting && count <= all,
            None => are_all_waiting || phase.arrivals >= all,
        };
        let Some(Phase { mut release, waiting_warps, lowest, other, pending, count, .. }) =
            block.barriers.phases[id].take_if(|_| is_complete)
        else {
            return;
        };
        if id < NAMED_BARRIERS {
            let moment = block.tick(layout);
            if are_all_waiting {
                release.moment = Some(moment);
            } else if count.is_none_or(|count| count == all) {
                lanes(waiting_warps).for_each(|warp| {
                    release.known.learn(block.index, Agent::Warp(warp as u32), layout.time(moment))
                });
            }
        }
        pending.get_or_init(|| release);
        let is_of_block = id < NAMED_BARRIERS && count.is_none();
        match block.barriers.mismatch.take_if(|_| is_of_block && block.has_exits) {
            Some((arrival, other)) => self.report_divergence(arrival, other, "its block"),
            None if !block.has_exits && is_of_block && block.barriers.mismatch.is_none() => {
                block.barriers.mismatch = lowest.zip(other)
            }
            None => {}
        }
    }

    /// The running group is the one that waited.
    pub(super) fn pass_barrier(&mut self, release: &Release) {
        if let Some(moment) = release.moment {
            self.warp.clock.barrier = moment;
            self.warp.clock.pool(moment);
        }
        self.warp.clock.acquire(self.mask, self.warp.live, &release.known);
        self.warp.published.join(&release.published);
        if let Op::Barrier(barrier) = &self.setup.program.instructions[self.pc as usize].op
            && let Some((to, _, operation)) = barrier.reduction
        {
            let value = match operation {
                None => release.ones,
                Some(BoolOp::And) => (release.ones == release.threads).into(),
                Some(_) => (release.ones > 0).into(),
            };
            self.set(to, &[value; LANES], self.mask);
        }
    }

    /// No barrier waits for threads that have exited.
    pub(super) fn leave_barriers(&mut self, exited: Mask) {
        let (ended, arrived) =
            (u32::from(self.warp.live == 0) << self.warp.index, self.arrived_in_cluster());
        let block = self.block_mut();
        (block.live_warps, block.has_exits) = (block.live_warps & !ended, true);
        (0..block.barriers.phases.len()).for_each(|id| self.settle(id));
        self.cluster_barrier.live -= exited.count_ones();
        self.cluster_barrier.count((exited & !arrived).count_ones());
    }

    fn arrived_in_cluster(&self) -> Mask {
        self.warp
            .cluster_arrival
            .as_ref()
            .filter(|(pending, _)| pending.get().is_none())
            .map_or(0, |&(_, lanes)| lanes)
    }

    pub(super) fn arrive_in_cluster(&mut self, releases: bool, active: Mask) {
        let known =
            if releases { self.release(active) } else { self.warp.published.to_all.clone() };
        let (earlier, barrier) = (self.arrived_in_cluster(), &mut *self.cluster_barrier);
        barrier.known.join(&known);
        self.warp.cluster_arrival =
            Some((barrier.pending.get_or_insert_default().clone(), earlier | active));
        barrier.count((active & !earlier).count_ones());
    }

    pub(super) fn wait_in_cluster(&mut self, active: Mask) -> Flow {
        let pending = self.warp.cluster_arrival.as_ref().map(|(pending, _)| pending.clone());
        self.suspend(active, Wait::Barrier(pending.unwrap_or_default()))
    }
}
