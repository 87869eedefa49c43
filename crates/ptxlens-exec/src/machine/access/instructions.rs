//! `ld`, `st`, `atom` and `red`.

use super::{Access, Action, Addresses};
use crate::lanes::{Mask, first};
use crate::machine::warp::Poll;
use crate::machine::{Core, Step};
use crate::program::op::{Atomic, Space, Transfer};

impl Core<'_, '_, '_> {
    #[inline(always)]
    fn transfer(&mut self, transfer: &Transfer, action: Action, active: Mask) -> Step {
        let access = Access {
            ordering: transfer.ordering,
            ..Access::new(transfer.site, transfer.bytes, action)
        };
        let addresses = self.addresses(&transfer.address, active);
        if access.ordering.is_strong && access.returns() {
            self.poll(&addresses, active);
        }
        self.access(&access, &addresses, active).map(drop)
    }

    #[inline(always)]
    pub(in crate::machine) fn load(&mut self, load: &Transfer, active: Mask) -> Step {
        self.transfer(load, Action::Load, active)?;
        self.unpack(&load.pieces, active);
        Ok(())
    }

    #[inline(always)]
    pub(in crate::machine) fn store(&mut self, store: &Transfer, active: Mask) -> Step {
        self.pack(&store.pieces, active);
        self.transfer(store, Action::Store, active)
    }

    pub(in crate::machine) fn atomic(&mut self, atomic: &Atomic, active: Mask) -> Step {
        self.pack(&atomic.operands.pieces, active);
        self.transfer(
            &atomic.operands,
            Action::Update { update: atomic.update, returns: !atomic.results.is_empty() },
            active,
        )?;
        self.unpack(&atomic.results, active);
        let Some(at) = &atomic.signals else { return Ok(()) };
        let (addresses, known) = (self.addresses(&at.address, active), self.release(active));
        self.complete_bytes(at.site, &addresses, active, atomic.operands.bytes, &known)
    }

    pub(in crate::machine) fn poll(&mut self, addresses: &Addresses, mask: Mask) {
        let (space, address) = (addresses.space_of(first(mask)), addresses.get(first(mask)));
        self.warp.last_poll = Some(Poll { pc: self.pc, frame: self.frame, mask, space, address });
        (self.has_polled, self.activity.polled) = (true, true);
        self.activity.polled_global |= space == Space::Global;
    }
}
