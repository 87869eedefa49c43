//! One access in 64 bits. From the top: whether it is asynchronous, its block, the block's time, its site, its flags
//! and its thread. So the accesses that a barrier puts behind a thread are one range of numbers.

use crate::lanes::LANES;

const THREAD_BITS: u32 = 10;
const SITE_SHIFT: u32 = 15;
const ASYNC: u64 = 1 << 63;

/// 0 is no access.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Record(pub(super) u64);

impl Record {
    const OFFSET_SHIFT: u32 = THREAD_BITS;
    /// Volatile or atomic: two such never race.
    pub(crate) const STRONG: u64 = 1 << 12;
    pub(crate) const WRITES: u64 = 1 << 13;
    /// Another thread has stored the same value.
    pub(super) const SHARES_VALUE: u64 = 1 << 14;

    #[inline]
    pub(crate) fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }

    #[inline]
    pub(crate) fn with(self, flags: u64) -> Self {
        Self(self.0 | flags)
    }

    #[inline]
    pub(crate) fn is_async(self) -> bool {
        self.has(ASYNC)
    }

    /// Made by a copy engine or a tensor core, which only its own kind of wait orders.
    pub(crate) fn by_engine(self, engine: u32) -> Self {
        Self(self.0 >> THREAD_BITS << THREAD_BITS | ASYNC | u64::from(engine))
    }

    /// The thread in its block, or the engine.
    #[inline]
    pub(crate) fn thread(self) -> u32 {
        self.0 as u32 & ((1 << THREAD_BITS) - 1)
    }

    #[inline]
    pub(crate) fn warp(self) -> u32 {
        self.thread() / LANES as u32
    }

    /// Where in its word an access of less than a word starts.
    #[inline]
    pub(super) fn offset(self) -> u32 {
        (self.0 >> Self::OFFSET_SHIFT) as u32 & 3
    }

    #[inline]
    pub(super) fn at_offset(self, offset: usize) -> Self {
        self.with((offset as u64 & 3) << Self::OFFSET_SHIFT)
    }
}

/// Whose accesses a time in a [`Knowledge`](super::Knowledge) stands for.
#[derive(Clone, Copy)]
pub(crate) enum Agent {
    Thread(u32),
    Warp(u32),
    Block,
    Engine(u32),
}

/// The widths of the fields, which a launch's grid and code decide.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    time_shift: u32,
    block_shift: u32,
}

impl Default for Layout {
    /// For a launch whose races are not looked for.
    fn default() -> Self {
        Self { time_shift: SITE_SHIFT, block_shift: 62 }
    }
}

impl Layout {
    /// `None` if too few bits are left for the time.
    pub(crate) fn new(blocks: u64, sites: usize) -> Option<Self> {
        const LEAST_TIME_BITS: u32 = 8;
        let bits = |count: u64| u64::BITS - count.leading_zeros();
        let (time_shift, block_shift) =
            (SITE_SHIFT + bits(sites as u64), 63u32.checked_sub(bits(blocks + 1))?);
        (block_shift >= time_shift + LEAST_TIME_BITS).then_some(Self { time_shift, block_shift })
    }

    /// The least record of a block at a time.
    #[inline]
    pub(crate) fn moment(self, block: u64, time: u64) -> Record {
        Record((block + 1) << self.block_shift | time << self.time_shift)
    }

    #[inline]
    pub(crate) fn access(self, moment: Record, site: u32, thread: u32) -> Record {
        moment.with(u64::from(site) << SITE_SHIFT | u64::from(thread))
    }

    pub(crate) fn last_time(self) -> u64 {
        (1 << (self.block_shift - self.time_shift)) - 1
    }

    #[inline]
    pub(crate) fn block(self, record: Record) -> u64 {
        ((record.0 & !ASYNC) >> self.block_shift).wrapping_sub(1)
    }

    #[inline]
    pub(crate) fn time(self, record: Record) -> u64 {
        record.0 >> self.time_shift & self.last_time()
    }

    #[inline]
    pub(crate) fn site(self, record: Record) -> u32 {
        ((record.0 & ((1 << self.time_shift) - 1)) >> SITE_SHIFT) as u32
    }

    /// The bits that say who made an access. Two records differ in a higher one the further apart their threads are.
    #[inline]
    pub(super) fn identity(self) -> u64 {
        u64::MAX << self.block_shift | ((1 << THREAD_BITS) - 1)
    }

    #[inline]
    pub(super) fn block_start(self, record: Record) -> u64 {
        (record.0 & !ASYNC) >> self.block_shift << self.block_shift
    }
}

impl Agent {
    pub(super) fn key(self, block: u64) -> u64 {
        let (kind, number) = match self {
            Self::Thread(thread) => (0, thread),
            Self::Warp(warp) => (1, warp),
            Self::Block => (2, 0),
            Self::Engine(engine) => (3, engine),
        };
        (block << 2 | kind) << THREAD_BITS | u64::from(number)
    }
}
