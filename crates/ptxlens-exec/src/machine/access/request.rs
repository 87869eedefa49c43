//! The lanes of an access that lie in one array, and the bytes that they move.

use ptxlens_ir::scalar::{Float, FloatOp, Scalar};
use ptxlens_parser::Type;

use super::{Access, Action, Payload};
use crate::lanes::{ALL, LANES, Mask, Row, ballot, blend, lanes, row};
use crate::memory::Unwritten;
use crate::program::op::Update;

#[derive(Clone)]
pub(super) struct Request {
    pub(super) access: Access,
    pub(super) mask: Mask,
    /// What the offsets count from. A lane that is not in the mask has the offset of one that is.
    pub(super) start: usize,
    pub(super) offsets: Row,
    pub(super) shape: Shape,
}

/// What is known of a request's offsets without looking at each.
#[derive(Clone, Copy, Default)]
pub(super) struct Shape {
    /// The first lane at each address.
    pub(super) leaders: Mask,
    /// With the last at each. Whatever races with any lane races with one of these.
    pub(super) witnesses: Mask,
    /// No offset is larger.
    pub(super) reach: u32,
    /// Whether all 32 lanes follow each other without a gap, from offset 0.
    pub(super) is_contiguous: bool,
    pub(super) octets: [Octet; LANES / OCTET],
}

/// The lanes that one of the host's vectors holds.
pub(super) const OCTET: usize = 8;

#[derive(Clone, Copy, Default)]
pub(super) enum Octet {
    #[default]
    Scattered,
    Same,
    Adjacent,
}

impl Request {
    #[inline(always)]
    pub(super) fn offset(&self, lane: usize) -> usize {
        self.start + self.offsets[lane] as usize
    }

    /// It holds all the bytes.
    #[inline(always)]
    pub(super) fn span(&self) -> std::ops::Range<usize> {
        self.start
            ..self.start.saturating_add(self.shape.reach as usize + self.access.bytes as usize)
    }

    /// Gives the lanes that changed a value.
    #[inline(always)]
    pub(super) fn perform(
        &self,
        memory: &mut [u8],
        unwritten: Option<&mut Unwritten>,
        payload: &mut Payload,
        is_global: bool,
    ) -> Mask {
        match self.access.action {
            Action::Load => {
                self.read(memory, unwritten.as_deref(), payload);
                0
            }
            Action::Store => self.write(memory, unwritten, payload),
            // Only the units at L2 flush, and they do whatever the instruction says.
            Action::Update {
                update:
                    Update::Scalar(
                        Scalar::Float(float @ Float { op: FloatOp::Add, ty: Type::F32, .. }),
                        size,
                    ),
                ..
            } if is_global => self.update(
                Update::Scalar(Scalar::Float(Float { flush: true, ..float }), size),
                memory,
                unwritten,
                payload,
                true,
            ),
            Action::Update { update, .. } => {
                self.update(update, memory, unwritten, payload, is_global)
            }
        }
    }

    #[inline(always)]
    pub(super) fn read(&self, memory: &[u8], unwritten: Option<&Unwritten>, payload: &mut Payload) {
        let (own, words) = (&memory[self.start..], &mut payload.words);
        match self.access.bytes {
            4 => self.read_words(own, &mut words[0]),
            1 => self.gather::<1>(own, words),
            2 => self.gather::<2>(own, words),
            8 => self.gather::<8>(own, words),
            16 => self.gather::<16>(own, words),
            _ => self.gather::<32>(own, words),
        }
        let Some(unwritten) = unwritten else { return };
        payload.define(self.mask);
        // A bit for each byte makes a short span quicker to search than its lanes.
        const SHORT_SPAN: u32 = 1024;
        if unwritten.is_tracked()
            && (self.shape.reach > SHORT_SPAN || unwritten.has_any(self.span()))
        {
            self.read_undefined(unwritten, payload);
        }
    }

    fn read_undefined(&self, unwritten: &Unwritten, payload: &mut Payload) {
        let of_lane = |lane: usize| unwritten.get(self.offset(lane), self.access.bytes);
        if lanes(self.shape.leaders).fold(0, |any, lane| any | of_lane(lane)) != 0 {
            lanes(self.mask).for_each(|lane| payload.mark_lane(lane, of_lane(lane)));
        }
    }

    #[inline(always)]
    fn read_words(&self, memory: &[u8], to: &mut Row) {
        let (words, mut values) = (memory.as_chunks().0, [0; LANES]);
        let word = |offset: u32| u32::from_le_bytes(words[offset as usize / 4]);
        for index in 0..LANES / OCTET {
            let (values, offsets) = (
                &mut values.as_chunks_mut::<OCTET>().0[index],
                &self.offsets.as_chunks::<OCTET>().0[index],
            );
            match self.shape.octets[index] {
                Octet::Same => *values = [word(offsets[0]); OCTET],
                Octet::Adjacent => {
                    let adjacent = &words[offsets[0] as usize / 4..][..OCTET];
                    for lane in 0..OCTET {
                        values[lane] = u32::from_le_bytes(adjacent[lane]);
                    }
                }
                Octet::Scattered => {
                    for lane in 0..OCTET {
                        values[lane] = word(offsets[lane]);
                    }
                }
            }
        }
        blend(to, &values, self.mask);
    }

    #[inline(always)]
    fn gather<const BYTES: usize>(&self, memory: &[u8], words: &mut [Row; 8]) {
        let mut by_lane = [[0; BYTES]; LANES];
        for (bytes, offset) in by_lane.iter_mut().zip(self.offsets) {
            bytes.copy_from_slice(&memory[offset as usize..][..BYTES]);
        }
        for (index, words) in words[..BYTES.div_ceil(4)].iter_mut().enumerate() {
            let of_lane = |lane: usize| {
                let mut word = [0; 4];
                word[..BYTES.min(4)].copy_from_slice(&by_lane[lane][4 * index..][..BYTES.min(4)]);
                u32::from_le_bytes(word)
            };
            blend(words, &row(of_lane), self.mask);
        }
    }

    #[inline(always)]
    fn write(
        &self,
        memory: &mut [u8],
        unwritten: Option<&mut Unwritten>,
        payload: &Payload,
    ) -> Mask {
        let (size, bytes, words) = (memory.len(), self.access.bytes, &payload.words);
        let changed = match bytes {
            4 if self.shape.is_contiguous => {
                let all = &mut memory[self.span()].as_chunks_mut().0[..LANES];
                let changed = ballot(|lane| u32::from_le_bytes(all[lane]) != words[0][lane]);
                all.iter_mut().zip(words[0]).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
                changed
            }
            1 => self.scatter::<1>(memory, words),
            2 => self.scatter::<2>(memory, words),
            4 => self.scatter::<4>(memory, words),
            8 => self.scatter::<8>(memory, words),
            16 => self.scatter::<16>(memory, words),
            _ => self.scatter::<32>(memory, words),
        };
        match unwritten {
            Some(unwritten) if payload.undefined_lanes(bytes).0 & self.mask != 0 => {
                lanes(self.mask).for_each(|lane| {
                    unwritten.set(
                        self.offset(lane),
                        bytes,
                        payload.undefined_of_lane(lane, bytes),
                        size,
                    )
                });
            }
            Some(unwritten) if self.shape.is_contiguous => unwritten.define(self.span()),
            Some(unwritten) if unwritten.is_tracked() => lanes(self.shape.leaders)
                .for_each(|lane| unwritten.set(self.offset(lane), bytes, 0, size)),
            _ => {}
        }
        changed
    }

    #[inline(always)]
    fn scatter<const BYTES: usize>(&self, memory: &mut [u8], words: &[Row; 8]) -> Mask {
        let mut changed = 0;
        for lane in lanes(self.mask) {
            let (mut new, old) = ([0; BYTES], &mut memory[self.offset(lane)..][..BYTES]);
            for word in 0..BYTES.div_ceil(4) {
                new[4 * word..][..BYTES.min(4)]
                    .copy_from_slice(&words[word][lane].to_le_bytes()[..BYTES.min(4)]);
            }
            changed |= Mask::from(*old != new) << lane;
            old.copy_from_slice(&new);
        }
        changed
    }

    /// The lanes take turns from the lowest. The payload is left with the old values. In global memory, what is undefined
    /// has been reported.
    fn update(
        &self,
        update: Update,
        memory: &mut [u8],
        mut unwritten: Option<&mut Unwritten>,
        payload: &mut Payload,
        is_global: bool,
    ) -> Mask {
        let (size, bytes) = (memory.len(), self.access.bytes);
        let (all, unsure_operands) = (ALL >> (32 - bytes), payload.undefined_lanes(bytes).0);
        payload.define(self.mask);
        lanes(self.mask).fold(0, |changed, lane| {
            let place = &mut memory[self.offset(lane)..][..bytes as usize];
            let old = place.iter().rev().fold(0, |value, &byte| value << 8 | u128::from(byte));
            let new = updated(update, old, payload, lane, bytes);
            place.copy_from_slice(&new.to_le_bytes()[..bytes as usize]);
            payload.put(lane, old, bytes);
            if let Some(unwritten) = unwritten.as_deref_mut() {
                let unsure = unwritten.get(self.offset(lane), bytes);
                let stays_unsure = !is_global
                    && (unsure_operands >> lane & 1 == 1
                        || unsure != 0 && !matches!(update, Update::Exchange));
                unwritten.set(self.offset(lane), bytes, if stays_unsure { all } else { 0 }, size);
                payload.mark_lane(lane, if is_global { 0 } else { unsure });
            }
            changed | Mask::from(new != old) << lane
        })
    }
}

/// What an atomic makes of a value, with a lane's operands.
#[inline]
pub(super) fn updated(
    update: Update,
    old: u128,
    payload: &Payload,
    lane: usize,
    bytes: u32,
) -> u128 {
    let operand = payload.get(lane, 0, bytes);
    match update {
        Update::Scalar(scalar, size) => {
            (0..8 * bytes).step_by(8 * size as usize).fold(0, |new, shift| {
                new | u128::from(
                    scalar.evaluate(&[(old >> shift) as u64, (operand >> shift) as u64]),
                ) << shift
            })
        }
        Update::Increment => {
            if old >= operand {
                0
            } else {
                old + 1
            }
        }
        Update::Decrement => {
            if old == 0 || old > operand {
                operand
            } else {
                old - 1
            }
        }
        Update::Exchange => operand,
        Update::CompareAndSwap => {
            if old == operand {
                payload.get(lane, 4, bytes)
            } else {
                old
            }
        }
    }
}
