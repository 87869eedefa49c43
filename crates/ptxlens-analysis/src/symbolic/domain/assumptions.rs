//! What is assumed where something is not known.

use ptxlens_report::Assumption;

bitflags::bitflags! {
    /// The assumptions behind a value or a path.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct Assumptions: u16 {
        /// A bounds check passes.
        const BOUNDS = 1;
        /// An unknown uniform offset is aligned.
        const ALIGNED = 1 << 1;
        /// A branch has an outcome that is not known, but is the same for a whole warp.
        const UNDECIDED = 1 << 2;
        /// Lanes agree on a condition that rests on unknown sizes.
        const AGREEING = 1 << 3;
        /// Each lane decides by its own data.
        const DATA = 1 << 4;
        /// An equality with an unknown picks out lanes.
        const PICKED = 1 << 5;
        /// The block index is taken as any.
        const ANY_BLOCK = 1 << 6;
        /// The block index, taken as 0, has a part in it.
        const BLOCK_ZERO = 1 << 7;
        /// The block index, taken as 0, has a part in how the lanes are spaced.
        const SPACED_BY_BLOCK = 1 << 8;
        /// An undecided branch may go differently for different warps.
        const BY_WARP = 1 << 9;
        /// An address in another block's shared memory.
        const REMOTE = 1 << 10;
        /// The size in a bounds check is a multiple of a warp.
        const WHOLE_WARPS = 1 << 11;
        /// The size in a bounds check is a multiple of all that the block's indices span.
        const WHOLE_BLOCKS = 1 << 12;
        /// A bounds check is not on an index into the grid, so the size may well be less than the block's.
        const WITHIN_BLOCK = 1 << 13;
        /// The lanes of a `wmma` access take pieces of the fragment's rows.
        const FRAGMENT_ROWS = 1 << 14;
    }
}

impl Assumptions {
    pub(crate) const NONE: Self = Self::empty();
    /// Those that leave a choice open. The others only say where a known outcome comes from.
    pub(crate) const OPEN: Self = Self::BOUNDS
        .union(Self::ALIGNED)
        .union(Self::UNDECIDED)
        .union(Self::AGREEING)
        .union(Self::DATA)
        .union(Self::PICKED);
    /// Those under which the threads or their addresses may well be others than recorded.
    pub(crate) const GUESSED: Self = Self::ALIGNED
        .union(Self::AGREEING)
        .union(Self::DATA)
        .union(Self::PICKED)
        .union(Self::BY_WARP)
        .union(Self::REMOTE);

    /// Those that a report names.
    pub(crate) fn reported(self) -> Vec<Assumption> {
        let all = [
            (Self::BOUNDS, Assumption::InBounds),
            (Self::ALIGNED, Assumption::Aligned),
            (Self::AGREEING | Self::DATA, Assumption::AllLanes),
            (Self::SPACED_BY_BLOCK, Assumption::BlockZero),
            (Self::ANY_BLOCK, Assumption::AnyBlock),
            (Self::FRAGMENT_ROWS, Assumption::FragmentRows),
        ];
        all.into_iter()
            .filter(|&(assumptions, _)| self.intersects(assumptions))
            .map(|(_, assumption)| assumption)
            .collect()
    }
}
