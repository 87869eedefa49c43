//! The lanes of an access that lie in one array, and the bytes that they move.

use ptxlens_ir::scalar::{Float, FloatOp, Scalar};
use ptxlens_parser::Type;

use super::pattern::Pattern;
use super::{Access, Action, Payload};
use crate::lanes::{ALL, LANES, Mask, Row, ballot, lanes, row};
use crate::memory::Unwritten;
use crate::program::op::Update;

#[derive(Clone)]
pub(super) struct Request {
    pub(super) access: Access,
    pub(super) mask: Mask,
    /// What the offsets count from. A lane that is not in the mask has the offset of one that is.
    pub(super) start: usize,
    pub(super) offsets: Row,
    /// The first lane at each address.
    pub(super) leaders: Mask,
    /// With the last at each. Whatever races with any lane races with one of these.
    pub(super) witnesses: Mask,
    /// Whether all 32 lanes follow each other without a gap.
    pub(super) is_contiguous: bool,
}

impl Request {
    #[inline(always)]
    pub(super) fn follow(&mut self, pattern: &Pattern) {
        (self.leaders, self.witnesses, self.is_contiguous) =
            (pattern.leaders, pattern.witnesses, pattern.is_contiguous);
    }

    #[inline(always)]
    pub(super) fn offset(&self, lane: usize) -> usize {
        self.start + self.offsets[lane] as usize
    }

    #[inline(always)]
    fn span(&self) -> std::ops::Range<usize> {
        self.offset(0)..self.offset(0) + LANES * self.access.bytes as usize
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
            4 if self.is_contiguous => {
                let (all, _) = memory[self.span()].as_chunks();
                words[0] = row(|lane| u32::from_le_bytes(all[..LANES][lane]));
            }
            1 => self.gather::<1>(own, words),
            2 => self.gather::<2>(own, words),
            4 => self.gather::<4>(own, words),
            8 => self.gather::<8>(own, words),
            16 => self.gather::<16>(own, words),
            _ => self.gather::<32>(own, words),
        }
        payload.define(self.mask);
        let Some(unwritten) = unwritten.filter(|unwritten| unwritten.is_tracked()) else { return };
        let of_lane = |lane: usize| unwritten.get(self.offset(lane), self.access.bytes);
        let any = if self.is_contiguous {
            unwritten.first_in(self.span()).is_some()
        } else {
            lanes(self.leaders).fold(0, |any, lane| any | of_lane(lane)) != 0
        };
        if any {
            lanes(self.mask).for_each(|lane| payload.mark_lane(lane, of_lane(lane)));
        }
    }

    #[inline(always)]
    fn gather<const BYTES: usize>(&self, memory: &[u8], words: &mut [Row; 8]) {
        let mut of_lane = |lane: usize| {
            for (words, bytes) in
                words.iter_mut().zip(memory[self.offsets[lane] as usize..][..BYTES].chunks(4))
            {
                let mut word = [0; 4];
                word[..bytes.len()].copy_from_slice(bytes);
                words[lane] = u32::from_le_bytes(word);
            }
        };
        if self.mask == ALL {
            (0..LANES).for_each(&mut of_lane)
        } else {
            lanes(self.mask).for_each(of_lane)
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
            4 if self.is_contiguous => {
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
            Some(unwritten) if self.is_contiguous => unwritten.define(self.span()),
            Some(unwritten) if unwritten.is_tracked() => lanes(self.leaders)
                .for_each(|lane| unwritten.set(self.offset(lane), bytes, 0, size)),
            _ => {}
        }
        changed
    }

    #[inline(always)]
    fn scatter<const BYTES: usize>(&self, memory: &mut [u8], words: &[Row; 8]) -> Mask {
        lanes(self.mask).fold(0, |changed, lane| {
            let (mut new, old) = ([0; BYTES], &mut memory[self.offset(lane)..][..BYTES]);
            new.chunks_mut(4).zip(words).for_each(|(bytes, words)| {
                bytes.copy_from_slice(&words[lane].to_le_bytes()[..BYTES.min(4)])
            });
            let is_changed = *old != new;
            old.copy_from_slice(&new);
            changed | Mask::from(is_changed) << lane
        })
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
