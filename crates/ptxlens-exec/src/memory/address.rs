//! The address spaces. Every address remembers its buffer or array, so that an overrun never lands in another unseen.
//!
//! ```text
//! buffer     BUFFERS + (index << 36) + offset        from the middle of its 64 GiB
//! shared     rank << 24 | array << 18 | offset       the low 18 bits are the hardware's, for banks and descriptors
//! local      slot << 20 | BIAS + offset              a slot for each variable of each frame
//! constant   slot << 20 | BIAS + offset              slot 1 is the kernel's parameters
//! ```
//!
//! A generic address is one of the last three in the low half, and its space's window in the high half.

/// Above all that a host's own pointers reach.
const BUFFERS: u64 = 1 << 48;
const BUFFER_SHIFT: u32 = 36;
pub(crate) const MAX_BUFFER_BYTES: u64 = 1 << (BUFFER_SHIFT - 1);
pub(crate) const MAX_BUFFERS: usize = 1 << 26;

pub(crate) const SHARED_WINDOW: u32 = 0x7f00_0001;
pub(crate) const LOCAL_WINDOW: u32 = 0x7f00_0002;
pub(crate) const CONST_WINDOW: u32 = 0x7f00_0003;
const FUNCTION_WINDOW: u64 = 0x7f00_0004;

pub(crate) fn of_buffer(index: usize) -> u64 {
    BUFFERS + ((index as u64) << BUFFER_SHIFT) + MAX_BUFFER_BYTES
}

/// The buffer in whose range an address lies.
#[inline]
pub(crate) fn buffer_index(address: u64) -> Option<usize> {
    Some((address.checked_sub(BUFFERS)? >> BUFFER_SHIFT) as usize)
}

pub(crate) fn of_function(item: u32) -> u64 {
    FUNCTION_WINDOW << 32 | u64::from(item) << 4
}

const SLOT_SHIFT: u32 = 20;
/// Room below a variable, so that a negative index stays in its slot.
const SLOT_BIAS: u32 = 1 << 18;
pub(crate) const MAX_SLOT_BYTES: u64 = 512 << 10;
pub(crate) const SLOTS: u32 = 1 << (32 - SLOT_SHIFT);
pub(crate) const PARAMETER_SLOT: u32 = 1;

#[inline]
pub(crate) fn of_slot(slot: u32) -> u32 {
    slot << SLOT_SHIFT | SLOT_BIAS
}

#[inline]
pub(crate) fn slot(address: u32) -> u32 {
    address >> SLOT_SHIFT
}

/// Cards keep the first kibibyte of shared memory for themselves, so no array is at null.
pub(crate) const RESERVED_SHARED: u32 = 1024;
const ARRAY_SHIFT: u32 = 18;
const RANK_SHIFT: u32 = 24;
/// Tag 0 stands for all of a block's shared memory.
pub(crate) const MAX_ARRAY_TAG: usize = (1 << (RANK_SHIFT - ARRAY_SHIFT)) - 2;
/// A negative index of up to this many bytes keeps its array's tag.
const ARRAY_BIAS: u32 = 16 << 10;

/// The part of a shared address that names a block of the cluster and an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct SharedTag(u32);

impl SharedTag {
    pub(crate) fn new(array: u32) -> Self {
        Self(array << ARRAY_SHIFT)
    }

    #[inline(always)]
    pub(crate) fn of(address: u32) -> Self {
        Self(address.wrapping_add(ARRAY_BIAS) >> ARRAY_SHIFT << ARRAY_SHIFT)
    }

    /// `None` for the block of whichever thread uses the address.
    #[inline]
    pub(crate) fn rank(self) -> Option<usize> {
        ((self.0 >> RANK_SHIFT) as usize).checked_sub(1)
    }

    #[inline]
    pub(crate) fn array(self) -> usize {
        (self.0 << (32 - RANK_SHIFT) >> (32 - RANK_SHIFT + ARRAY_SHIFT)) as usize
    }

    /// An address's offset in its block's shared memory.
    #[inline]
    pub(crate) fn offset(self, address: u32) -> i64 {
        (address.wrapping_sub(self.0) as i32).into()
    }

    pub(crate) fn address(self, offset: u32) -> u32 {
        self.0.wrapping_add(offset)
    }
}

/// The same place in another block of the cluster.
pub(crate) fn in_rank(address: u32, rank: u32) -> u32 {
    address & ((1 << RANK_SHIFT) - 1) | (rank.min(u8::MAX as u32 - 1) + 1) << RANK_SHIFT
}
