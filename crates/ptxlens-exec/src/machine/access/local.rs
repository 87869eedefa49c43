//! Accesses that no other thread can disturb: to a thread's stack, to constants and to the kernel's parameters.

use super::place::{Home, Place};
use super::request::{Request, Shape, updated};
use super::{Access, Action, Addresses};
use crate::lanes::{
    ALL, LANES, Mask, are_equal, blend, bytes_of_lane, first, has, lane_with_bytes, lanes, row,
    whole,
};
use crate::machine::Core;
use crate::machine::registers::Origin;
use crate::memory::Unwritten;

impl Core<'_, '_, '_> {
    /// Gives the lanes of `rest` that are in the first one's array.
    pub(super) fn access_private(
        &mut self,
        access: &Access,
        addresses: &Addresses,
        place: &Place,
        rest: Mask,
    ) -> Mask {
        self.setup.vectors.run(
            #[inline(always)]
            || {
                let (mask, lead) =
                    (place.neighbours(addresses, access.bytes, rest), addresses.low[first(rest)]);
                let offsets = row(|lane| {
                    (place.offset as u32).wrapping_add(if has(mask, lane) {
                        addresses.low[lane].wrapping_sub(lead)
                    } else {
                        0
                    })
                });
                let request =
                    &Request { access: *access, mask, start: 0, offsets, shape: Shape::default() };
                match place.home {
                    Home::Constant(buffer) => request.read(
                        self.port.device().memory.buffers[buffer].bytes(),
                        Some(&Unwritten::default()),
                        &mut self.machine.payload,
                    ),
                    Home::Parameters => request.read(
                        self.setup.launch.arguments,
                        Some(&Unwritten::default()),
                        &mut self.machine.payload,
                    ),
                    _ => self.access_stack(place.start, request),
                }
                mask
            },
        )
    }

    #[inline(always)]
    fn access_stack(&mut self, first_row: usize, request: &Request) {
        let Request { access, mask, offsets, .. } = request;
        let is_by_rows = access.bytes >= 4 && are_equal(offsets, &[offsets[0]; LANES]);
        let (registers, payload) = (&mut self.machine.registers, &mut *self.machine.payload);
        let rows = (first_row + offsets[0] as usize / 4..).take(access.words()).enumerate();
        match access.action {
            Action::Load if is_by_rows => rows.for_each(|(word, row)| {
                let undefined = registers.undefined[row] & whole(*mask);
                blend(&mut payload.words[word], &registers.rows[row], *mask);
                payload.undefined[word] = payload.undefined[word] & !whole(*mask) | undefined;
                payload.origin =
                    if undefined == 0 { payload.origin } else { registers.origins[row] };
            }),
            Action::Store if is_by_rows => rows.for_each(|(word, row)| {
                registers.set(row, &payload.words[word], *mask);
                registers.mark(row, payload.undefined[word], *mask, payload.origin);
            }),
            _ => lanes(*mask).for_each(|lane| {
                self.access_stack_of_lane(first_row + offsets[lane] as usize / 4, request, lane)
            }),
        }
    }

    fn access_stack_of_lane(&mut self, first_row: usize, request: &Request, lane: usize) {
        let (access, byte) = (&request.access, request.offsets[lane] % 4);
        let (registers, payload) = (&mut self.machine.registers, &mut *self.machine.payload);
        let (field, used) = (
            ALL >> (32 - 8 * access.bytes.min(4)) << (8 * byte),
            (0xf >> (4 - access.bytes.min(4))) << byte,
        );
        let (mut old, mut unsure, mut origin) = ([0; 8], 0, Origin::default());
        for (word, row) in (first_row..).take(access.words()).enumerate() {
            let undefined = (bytes_of_lane(registers.undefined[row], lane) & used) >> byte;
            old[word] = (registers.rows[row][lane] & field) >> (8 * byte);
            (unsure, origin) = (
                unsure | undefined << (4 * word),
                if undefined == 0 { origin } else { registers.origins[row] },
            );
        }
        if let Action::Update { update, .. } = access.action {
            let value =
                old[..4].iter().rev().fold(0, |value, &word| value << 32 | u128::from(word));
            payload.put(lane, updated(update, value, payload, lane, access.bytes), access.bytes);
        }
        for (word, row) in (first_row..).take(access.words()).enumerate() {
            if access.writes() {
                registers.rows[row][lane] = registers.rows[row][lane] & !field
                    | payload.words[word][lane] << (8 * byte) & field;
                registers.undefined[row] &= !lane_with_bytes(lane, used);
                registers.mark(
                    row,
                    lane_with_bytes(
                        lane,
                        bytes_of_lane(payload.undefined[word], lane) << byte & used,
                    ),
                    ALL,
                    payload.origin,
                );
            }
            payload.words[word][lane] = old[word];
        }
        payload.define(1 << lane);
        if unsure != 0 && access.returns() {
            payload.mark_lane(lane, unsure);
            payload.origin = origin;
        }
    }
}
