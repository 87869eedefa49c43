//! `cp.async`, and the groups in which threads wait for what goes on beside them.
//!
//! Such an operation has its effect at once, but its accesses belong to its engine until the wait. So whatever touches
//! the same memory before that is a race, whichever value it would have seen.

use super::access::{Access, Action};
use super::interpret::Flow;
use super::{Core, Step};
use crate::lanes::{LANES, Mask, Row, ballot, has, lanes, row};
use crate::memory::address::SharedTag;
use crate::program::op::{Copy, Engine};
use crate::race::{Agent, Knowledge, Record};

/// The operations that one warp may have in flight. Hardware stalls long before; here the oldest counts as complete.
const MOST_IN_FLIGHT: usize = 4096;

/// The numbers of a block's engines in the race check.
pub(super) mod engine {
    pub(in crate::machine) const COPIES: u32 = 1023;

    pub(in crate::machine) fn bulk_copies(warp: u32) -> u32 {
        warp
    }

    pub(in crate::machine) fn tensor_cores(warp: u32) -> u32 {
        32 + warp
    }

    /// The copies that signal the mbarrier at an address.
    pub(in crate::machine) fn signalling(address: u32) -> u32 {
        64 + address / 8 % 512
    }
}

#[derive(Default)]
pub(super) struct InFlight {
    /// The groups that each lane has committed, for each [`Engine`].
    committed: [Row; 3],
    flights: Vec<Flight>,
}

struct Flight {
    engine: Engine,
    mask: Mask,
    /// The group that it belongs to in each lane.
    groups: Row,
    effect: Effect,
}

pub(super) enum Effect {
    /// Each lane's bytes of shared memory become its own write.
    Lands { site: u32, addresses: Row, bytes: u32 },
    /// What an engine did before a moment becomes known.
    Ends(u32, Record),
}

impl Core<'_, '_, '_> {
    pub(super) fn copy(&mut self, copy: &Copy, active: Mask) -> Step {
        let sizes = *self.row(copy.size);
        let (whole, some) = (
            active & ballot(|lane| sizes[lane] >= copy.bytes),
            active & ballot(|lane| sizes[lane] > 0),
        );
        let (mut from, to) = (self.addresses(&copy.from, some), self.addresses(&copy.to, active));
        let mut parts = Vec::new();
        for lane in lanes(some & !whole) {
            let (start, mut value, mut undefined) = (from.get(lane), 0, 0);
            for byte in 0..sizes[lane] {
                from.put(lane, start.wrapping_add(byte.into()));
                self.access(&Access::new(copy.site, 1, Action::Load), &from, 1 << lane)?;
                value |= self.machine.payload.get(lane, 0, 1) << (8 * byte);
                undefined |= self.machine.payload.undefined_of_lane(lane, 1) << byte;
            }
            parts.push((lane, value, undefined));
        }
        self.access(&Access::new(copy.site, copy.bytes, Action::Load), &from, whole)?;
        if whole != active {
            self.machine.payload.clear(active & !whole);
        }
        for (lane, value, undefined) in parts {
            self.machine.payload.put(lane, value, copy.bytes);
            self.machine.payload.mark_lane(lane, undefined);
        }
        let done = self.access(
            &Access {
                engine: Some(engine::COPIES),
                ..Access::new(copy.site + 1, copy.bytes, Action::Store)
            },
            &to,
            active,
        )?;
        self.take_off(
            Engine::Copies,
            done,
            Effect::Lands { site: copy.site + 1, addresses: to.low, bytes: copy.bytes },
        );
        Ok(())
    }

    pub(super) fn take_off(&mut self, engine: Engine, mask: Mask, effect: Effect) {
        if self.setup.finds_races {
            let in_flight = self.warp.in_flight.get_or_insert_default();
            in_flight.flights.push(Flight {
                engine,
                mask,
                groups: in_flight.committed[engine as usize],
                effect,
            });
            if in_flight.flights.len() > MOST_IN_FLIGHT {
                let oldest = in_flight.flights.remove(0);
                self.land(&oldest.effect, oldest.mask);
            }
        }
    }

    pub(super) fn commit(&mut self, engine: Engine, active: Mask) {
        if self.setup.finds_races {
            let groups =
                &mut self.warp.in_flight.get_or_insert_default().committed[engine as usize];
            *groups = row(|lane| groups[lane].wrapping_add(has(active, lane).into()));
        }
    }

    pub(super) fn await_groups(&mut self, engine: Engine, left: u32, active: Mask) -> Flow {
        let known = self.finish_flights(engine, Some(left), active);
        if engine == Engine::TensorCores {
            self.wait_for_warpgroup(active, &known)
        } else {
            Flow::Next
        }
    }

    /// Ends all but the last `left` groups, or without that, all operations whether committed or not.
    pub(super) fn finish_flights(
        &mut self,
        engine: Engine,
        left: Option<u32>,
        active: Mask,
    ) -> Knowledge {
        let mut known = Knowledge::default();
        let Some(mut in_flight) = self.warp.in_flight.take() else { return known };
        let committed = in_flight.committed[engine as usize];
        for flight in in_flight.flights.iter_mut().filter(|flight| flight.engine == engine) {
            let due = flight.mask
                & active
                & ballot(|lane| {
                    left.is_none_or(|left| committed[lane].wrapping_sub(flight.groups[lane]) > left)
                });
            if due != 0 {
                known.join(&self.land(&flight.effect, due));
                flight.mask &= !due;
            }
        }
        in_flight.flights.retain(|flight| flight.mask != 0);
        self.warp.in_flight = Some(in_flight);
        known
    }

    fn land(&mut self, effect: &Effect, mask: Mask) -> Knowledge {
        let (layout, mut known) = (self.setup.layout, Knowledge::default());
        match *effect {
            Effect::Lands { site, ref addresses, bytes } => {
                let record = layout
                    .access(self.block().now(layout), site, self.warp.index * LANES as u32)
                    .with(Record::WRITES);
                for lane in lanes(mask) {
                    let offset = SharedTag::of(addresses[lane]).offset(addresses[lane]) as usize;
                    let block = self.block_mut();
                    block.shadow.replace(record.with(lane as u64), offset, bytes as usize);
                    block.quiet.land(offset, block.now(layout));
                }
            }
            Effect::Ends(engine, moment) => {
                known.learn(self.block().index, Agent::Engine(engine), layout.time(moment));
                self.warp.clock.acquire(mask, self.warp.live, &known);
            }
        }
        known
    }
}
