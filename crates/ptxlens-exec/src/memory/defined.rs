//! Which bytes of some memory have never been given a value.

use std::ops::Range;

/// A bit for each byte. Memory that is all defined takes none.
#[derive(Clone, Default)]
pub(crate) struct Unwritten(Vec<u64>);

impl Unwritten {
    pub(crate) fn all(bytes: usize) -> Self {
        Self(vec![u64::MAX; bytes.div_ceil(64)])
    }

    #[inline]
    pub(crate) fn is_tracked(&self) -> bool {
        !self.0.is_empty()
    }

    /// The bits of an access of up to 32 bytes that is aligned to its size.
    #[inline]
    pub(crate) fn get(&self, offset: usize, bytes: u32) -> u32 {
        self.0
            .get(offset / 64)
            .map_or(0, |word| (word >> (offset % 64) & ones(bytes as usize)) as u32)
    }

    /// The same. `size` is that of the memory.
    #[inline]
    pub(crate) fn set(&mut self, offset: usize, bytes: u32, bits: u32, size: usize) {
        if bits != 0 && self.0.is_empty() {
            self.0.resize(size.div_ceil(64), 0);
        }
        if let Some(word) = self.0.get_mut(offset / 64) {
            *word =
                *word & !(ones(bytes as usize) << (offset % 64)) | u64::from(bits) << (offset % 64);
        }
    }

    pub(crate) fn define(&mut self, range: Range<usize>) {
        for (index, bits) in words(range) {
            let Some(word) = self.0.get_mut(index) else { return };
            *word &= !bits;
        }
    }

    #[inline(always)]
    pub(crate) fn has_any(&self, range: Range<usize>) -> bool {
        let mut any = 0;
        for (index, bits) in words(range) {
            any |= self.0.get(index).map_or(0, |word| word & bits);
        }
        any != 0
    }

    /// The first of these bytes that is not defined.
    pub(crate) fn first_in(&self, range: Range<usize>) -> Option<usize> {
        let known =
            words(range).map_while(|(index, bits)| Some((index, self.0.get(index)? & bits)));
        known
            .filter(|&(_, bits)| bits != 0)
            .map(|(index, bits)| index * 64 + bits.trailing_zeros() as usize)
            .next()
    }
}

#[inline]
fn ones(count: usize) -> u64 {
    !u64::MAX.unbounded_shl(count as u32)
}

/// The words that a range of bytes has bits in, with those bits.
#[inline(always)]
fn words(Range { start, end }: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    (start / 64..end.div_ceil(64)).map(move |index| {
        (index, ones((end - index * 64).min(64)) & !ones(start.saturating_sub(index * 64)))
    })
}
