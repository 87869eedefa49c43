//! Barriers in shared memory, whose phases complete when their arrivals and their bytes have all come.

use super::access::{Access, Action, Addresses};
use super::{Core, Step};
use crate::defects::Fault;
use crate::lanes::{LANES, Mask, ballot, first, lanes};
use crate::memory::address::SharedTag;
use crate::program::op::{Engine, Mbarrier, MbarrierAction, Ordering};
use crate::race::Knowledge;

const BYTES: u32 = 8;

/// The state of one mbarrier. Its bytes in memory are opaque, so it is kept beside them.
#[derive(Default)]
pub(super) struct Phases {
    expected: i64,
    missing_arrivals: i64,
    missing_bytes: i64,
    phase: u32,
    gathering: Knowledge,
    completed: Knowledge,
}

impl Phases {
    fn advance(&mut self, arrivals: i64, bytes: i64) {
        self.missing_arrivals -= arrivals;
        self.missing_bytes -= bytes;
        if self.missing_arrivals == 0 && self.missing_bytes == 0 {
            (self.phase, self.missing_arrivals, self.completed) =
                (self.phase.wrapping_add(1), self.expected, self.gathering.clone());
        }
    }
}

impl Core<'_, '_, '_> {
    pub(super) fn mbarrier(&mut self, op: &Mbarrier, active: Mask) -> Step {
        let (addresses, operands) = (self.addresses(&op.at.address, active), *self.row(op.operand));
        if let MbarrierAction::Init = op.action {
            self.machine.payload.broadcast(&[0; BYTES as usize]);
            for lane in lanes(self.access(
                &Access::new(op.at.site, BYTES, Action::Store),
                &addresses,
                active,
            )?) {
                let ((rank, offset), expected) =
                    (self.mbarrier_key(addresses.low[lane]), operands[lane].into());
                self.blocks[rank].mbarriers.insert(
                    offset,
                    Phases { expected, missing_arrivals: expected, ..Phases::default() },
                );
            }
            return Ok(());
        }
        let valid = self.find_mbarriers(op.at.site, &addresses, active)?;
        let known = match op.action {
            MbarrierAction::Arrive { releases: true, .. } => self.release(valid),
            MbarrierAction::Arrive { .. } => self.warp.published.to_block.clone(),
            MbarrierAction::ArriveAfterCopies { .. } => {
                self.finish_flights(Engine::Copies, None, valid);
                self.release(valid)
            }
            _ => Knowledge::default(),
        };
        // A wait at one that is not valid ends, so that the run goes on.
        let (mut results, mut missing, mut rest) = ([1; LANES], [0; LANES], valid);
        while rest != 0 {
            let address = addresses.low[first(rest)];
            let (same, (rank, offset)) =
                (rest & ballot(|lane| addresses.low[lane] == address), self.mbarrier_key(address));
            rest &= !same;
            let Some(state) = self.blocks[rank].mbarriers.get_mut(&offset) else { continue };
            state.gathering.join(&known);
            for lane in lanes(same) {
                missing[lane] = state.missing_arrivals as u32;
                results[lane] = state.apply(op.action, operands[lane]);
            }
            match op.action {
                MbarrierAction::Invalidate => drop(self.blocks[rank].mbarriers.remove(&offset)),
                MbarrierAction::Test => self.warp.clock.acquire(
                    same & ballot(|lane| results[lane] == 1),
                    self.warp.live,
                    &state.completed,
                ),
                _ => (self.has_progressed, self.activity.changed) = (true, true),
            }
        }
        let waiting = active & ballot(|lane| results[lane] == 0);
        if matches!(op.action, MbarrierAction::Test) && waiting != 0 {
            self.poll(&addresses, waiting);
        }
        self.set(op.to.low, &results, active);
        self.set(op.to.high, &missing, active);
        Ok(())
    }

    /// Each lane's copy of so many bytes has ended.
    pub(super) fn complete_bytes(
        &mut self,
        site: u32,
        addresses: &Addresses,
        mask: Mask,
        bytes: u32,
        known: &Knowledge,
    ) -> Step {
        for lane in lanes(self.find_mbarriers(site, addresses, mask)?) {
            let (rank, offset) = self.mbarrier_key(addresses.low[lane]);
            if let Some(state) = self.blocks[rank].mbarriers.get_mut(&offset) {
                state.gathering.join(known);
                state.advance(0, bytes.into());
            }
        }
        (self.has_progressed, self.activity.changed) = (true, true);
        Ok(())
    }

    fn mbarrier_key(&self, address: u32) -> (usize, u32) {
        let tag = SharedTag::of(address);
        (tag.rank().unwrap_or(self.warp.rank), tag.offset(address) as u32)
    }

    /// The lanes whose mbarrier is valid. Using one is an atomic read, which its initialisation must come before.
    fn find_mbarriers(&mut self, site: u32, addresses: &Addresses, mask: Mask) -> Step<Mask> {
        let access = Access {
            ordering: Ordering { is_strong: true, ..Ordering::default() },
            ..Access::new(site, BYTES, Action::Load)
        };
        let (placed, mut missing, mut known) = (self.access(&access, addresses, mask)?, 0, None);
        for lane in lanes(placed) {
            let key @ (rank, offset) = self.mbarrier_key(addresses.low[lane]);
            if known == Some(key) || self.blocks[rank].mbarriers.contains_key(&offset) {
                known = Some(key)
            } else {
                missing |= 1 << lane
            }
        }
        if missing != 0 {
            let element = self.element_at(
                addresses.space_of(first(missing)),
                addresses.get(first(missing)),
                BYTES,
            );
            self.report(Fault::UndefinedMbarrier, missing, None, |who| {
                format!("{who} uses {element} as an mbarrier, which no thread has initialised yet")
            });
        }
        Ok(placed & !missing)
    }

    /// Says what its phase lacks.
    pub(super) fn mbarrier_state(&self, address: u32) -> Option<String> {
        let (rank, offset) = self.mbarrier_key(address);
        let Phases { expected, missing_arrivals, missing_bytes, phase, .. } =
            *self.blocks.get(rank)?.mbarriers.get(&offset)?;
        let bytes = match missing_bytes {
            0 => String::new(),
            1.. => format!(", and {missing_bytes} bytes fewer than it expects"),
            _ => format!(", and {} bytes more than it expects", -missing_bytes),
        };
        Some(format!(
            "whose phase {phase} has had {} of its {expected} arrivals{bytes}",
            expected - missing_arrivals
        ))
    }
}

impl Phases {
    /// Gives the token of an arrival, or the answer to a test.
    fn apply(&mut self, action: MbarrierAction, operand: u32) -> u32 {
        let (phase, number) = (self.phase, i64::from(operand));
        match action {
            MbarrierAction::Test => return (phase ^ operand) & 1,
            MbarrierAction::ExpectBytes => self.advance(0, -number),
            MbarrierAction::CompleteBytes => self.advance(0, number),
            MbarrierAction::Arrive { expects_bytes, drops, .. } => {
                let (arrivals, bytes) = if expects_bytes { (1, -number) } else { (number, 0) };
                self.expected -= if drops { arrivals } else { 0 };
                self.advance(arrivals, bytes);
            }
            MbarrierAction::ArriveAfterCopies { increments: false } => self.advance(1, 0),
            MbarrierAction::ArriveAfterCopies { .. }
            | MbarrierAction::Init
            | MbarrierAction::Invalidate => {}
        }
        phase
    }
}
