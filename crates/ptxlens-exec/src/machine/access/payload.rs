//! The bytes that each lane moves, on their way between registers and memory.

use crate::lanes::{
    ALL, LANES, Mask, Row, Undefined, ballot, blend, bytes_of_lane, has, lane_with_bytes,
    low_bytes, row, touched, whole,
};
use crate::machine::Core;
use crate::machine::registers::{Origin, Source};
use crate::program::op::{Extension, Piece};

const WORDS: usize = 8;

#[derive(Clone, Default)]
pub(in crate::machine) struct Payload {
    pub(in crate::machine) words: [Row; WORDS],
    pub(in crate::machine) undefined: [Undefined; WORDS],
    pub(in crate::machine) origin: Origin,
}

/// Code that only moves bytes about is run once for their values, and again for which are undefined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::machine) enum Plane {
    Values,
    /// An undefined byte is all ones, and a defined one zero.
    Shadow,
}

impl Plane {
    #[inline(always)]
    pub(in crate::machine) fn of(self, values: &Row, undefined: Undefined) -> Row {
        match self {
            Self::Values => *values,
            Self::Shadow => row(|lane| {
                u32::from_le_bytes([0, 1, 2, 3].map(|byte| {
                    u8::from(has((undefined >> (byte * LANES)) as Mask, lane)) * u8::MAX
                }))
            }),
        }
    }

    pub(in crate::machine) fn undefined(shadow: &Row) -> Undefined {
        (0..4).fold(0, |all, byte| {
            all | Undefined::from(ballot(|lane| shadow[lane].to_le_bytes()[byte] != 0))
                << (byte * LANES)
        })
    }
}

impl Payload {
    /// Gives all lanes the same defined bytes.
    #[inline(always)]
    pub(in crate::machine) fn broadcast(&mut self, bytes: &[u8]) {
        for (index, bytes) in bytes.chunks(4).enumerate() {
            let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
            (self.words[index], self.undefined[index]) = ([word; LANES], 0);
        }
    }

    #[inline(always)]
    pub(in crate::machine) fn set_plane(&mut self, word: usize, plane: Plane, values: &Row) {
        match plane {
            Plane::Values => self.words[word] = *values,
            Plane::Shadow => self.undefined[word] = Plane::undefined(values),
        }
    }

    /// Gives these lanes zeros.
    pub(in crate::machine) fn clear(&mut self, mask: Mask) {
        self.words.iter_mut().for_each(|words| blend(words, &[0; LANES], mask));
        self.define(mask);
    }

    #[inline(always)]
    pub(super) fn define(&mut self, mask: Mask) {
        self.undefined.iter_mut().for_each(|bytes| *bytes &= !whole(mask));
    }

    /// The lanes in which any of so many bytes is undefined, and those in which all are.
    #[inline(always)]
    pub(in crate::machine) fn undefined_lanes(&self, bytes: u32) -> (Mask, Mask) {
        let (words, used) = (&self.undefined[..bytes.div_ceil(4) as usize], low_bytes(bytes));
        let (any, all) =
            words.iter().fold((0, Undefined::MAX), |(any, all), word| (any | word, all & word));
        (touched(any & used), !touched(!all & used))
    }

    /// A bit for each of a lane's first bytes.
    pub(in crate::machine) fn undefined_of_lane(&self, lane: usize, bytes: u32) -> u32 {
        let words = self.undefined[..bytes.div_ceil(4) as usize].iter().rev();
        words.fold(0, |bits, &word| bits << 4 | bytes_of_lane(word, lane)) & ALL >> (32 - bytes)
    }

    pub(in crate::machine) fn mark_lane(&mut self, lane: usize, bits: u32) {
        for (word, shift) in self
            .undefined
            .iter_mut()
            .zip((0..32).step_by(4))
            .filter(|&(_, shift)| bits >> shift & 0xf != 0)
        {
            *word |= lane_with_bytes(lane, bits >> shift);
        }
    }

    /// Up to 16 bytes of a lane, from a word on.
    #[inline]
    pub(in crate::machine) fn get(&self, lane: usize, first_word: usize, bytes: u32) -> u128 {
        let words = self.words[first_word..][..bytes.div_ceil(4) as usize].iter().rev();
        words.fold(0, |value, words| value << 32 | u128::from(words[lane]))
            & u128::MAX >> (128 - 8 * bytes)
    }

    #[inline]
    pub(in crate::machine) fn put(&mut self, lane: usize, value: u128, bytes: u32) {
        for (index, words) in self.words[..bytes.div_ceil(4) as usize].iter_mut().enumerate() {
            words[lane] = (value >> (32 * index)) as u32;
        }
    }
}

impl Core<'_, '_, '_> {
    #[inline(always)]
    pub(in crate::machine) fn pack(&mut self, pieces: &[Piece], active: Mask) {
        let (payload, registers) = (&mut *self.machine.payload, &self.machine.registers);
        payload.origin = Origin::default();
        for piece in pieces {
            let (at, word, byte) = (
                piece.slot.at(self.base),
                usize::from(piece.offset / 4),
                u32::from(piece.offset % 4),
            );
            let (values, used) = (&registers.rows[at], low_bytes(piece.bytes.into()));
            let undefined = registers.undefined[at] & used & whole(active);
            if byte == 0 {
                (payload.words[word], payload.undefined[word]) = (*values, undefined);
            } else {
                let (old, field) =
                    (&payload.words[word], ALL >> (32 - 8 * u32::from(piece.bytes)) << (8 * byte));
                payload.words[word] =
                    row(|lane| old[lane] & !field | values[lane] << (8 * byte) & field);
                payload.undefined[word] =
                    payload.undefined[word] & !(used << (32 * byte)) | undefined << (32 * byte);
            }
            if undefined != 0
                && !payload.origin.is_computed
                && (payload.origin.source == Source::Private || registers.origins[at].is_computed)
            {
                payload.origin = registers.origins[at];
            }
        }
    }

    #[inline(always)]
    pub(in crate::machine) fn unpack(&mut self, pieces: &[Piece], active: Mask) {
        let (payload, registers) = (&*self.machine.payload, &mut self.machine.registers);
        for &Piece { slot, offset, bytes, extension } in pieces {
            let (at, word, byte) =
                (slot.at(self.base), usize::from(offset / 4), u32::from(offset % 4));
            let (values, mut undefined) = (&payload.words[word], payload.undefined[word]);
            if bytes == 4 && matches!(extension, Extension::Zero | Extension::Sign) {
                registers.set(at, values, active);
            } else {
                let (unused, own) =
                    (32 - 8 * u32::from(bytes), undefined >> (32 * byte) & low_bytes(bytes.into()));
                let at_top = |lane: usize| values[lane] >> (8 * byte) << unused;
                let (values, extended) = match extension {
                    Extension::Zero => (row(|lane| at_top(lane) >> unused), own),
                    Extension::Sign => {
                        (row(|lane| (at_top(lane) as i32 >> unused) as u32), whole(touched(own)))
                    }
                    Extension::OnlyZero => ([0; LANES], 0),
                    Extension::OnlySign => {
                        (row(|lane| (at_top(lane) as i32 >> 31) as u32), whole(touched(own)))
                    }
                };
                registers.set(at, &values, active);
                undefined = extended;
            }
            registers.mark(at, undefined, active, payload.origin);
        }
    }
}
