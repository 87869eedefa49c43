//! The operations that a warp runs.

use ptxlens_ir::operation::ShuffleMode;
use ptxlens_ir::scalar::{BoolOp, MAX_SOURCES, Scalar};
use ptxlens_parser::SpecialRegister;
use smallvec::SmallVec;

pub(crate) use super::decode::matrix::{Fragment, MatrixOp, Product, WarpgroupProduct};
pub(crate) use super::decode::video::Video;
use super::kernels::RowKernel;

/// A row: one of the constants, or with the top bit set, one of the current frame's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Slot(u32);

impl Slot {
    pub(crate) const ZERO: Self = Self(0);
    /// It is written and never read.
    pub(crate) const SINK: Self = Self(1);
    const IN_FRAME: u32 = 1 << 31;

    pub(super) fn constant(index: usize) -> Self {
        Self(index as u32)
    }

    pub(crate) fn in_frame(row: u32) -> Self {
        Self(row | Self::IN_FRAME)
    }

    pub(super) fn is_constant(self) -> bool {
        self.0 & Self::IN_FRAME == 0
    }

    /// Its index among all rows, for a frame that starts at `base`.
    #[inline(always)]
    pub(crate) fn at(self, base: u32) -> usize {
        ((self.0 & !Self::IN_FRAME) + (base & (self.0 as i32 >> 31) as u32)) as usize
    }
}

/// A value of up to 64 bits. The high half of a narrow one is [`Slot::ZERO`] to read and [`Slot::SINK`] to write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Wide {
    pub(crate) low: Slot,
    pub(crate) high: Slot,
}

impl Wide {
    pub(crate) const ZERO: Self = Self { low: Slot::ZERO, high: Slot::ZERO };
    pub(crate) const SINK: Self = Self { low: Slot::SINK, high: Slot::SINK };
}

pub(crate) struct Instruction {
    pub(crate) op: Op,
    /// A predicate, and whether it is negated.
    pub(crate) guard: Option<(Slot, bool)>,
}

pub(crate) enum Op {
    /// The start of a basic block of so many PTX instructions.
    Enter {
        block: u32,
        length: u32,
    },
    Jump(u32),
    JumpTable {
        index: Slot,
        targets: Box<[u32]>,
    },
    Call(Box<Call>),
    Return,
    Exit,
    Trap,
    Move {
        to: Slot,
        from: Slot,
    },
    MoveWide {
        to: Wide,
        from: Wide,
    },
    /// Packs some rows into bytes, and unpacks those into others.
    Repack {
        from: Pieces,
        to: Pieces,
    },
    Scalar(Box<ScalarOp>),
    Video(Box<Video>),
    /// `index` is the axis, or the number in the register's name.
    Special {
        to: Wide,
        register: SpecialRegister,
        index: u8,
    },
    ActiveMask(Slot),
    LocalAddress {
        to: Slot,
        local: u32,
    },
    /// `mapa`, or without a rank, `getctarank`.
    Rank {
        to: Slot,
        address: Slot,
        rank: Option<Slot>,
    },
    Argument {
        to: Pieces,
        offset: u32,
        bytes: u32,
    },
    Load(Box<Transfer>),
    Store(Box<Transfer>),
    Atomic(Box<Atomic>),
    Collective(Box<Collective>),
    Barrier(Box<Barrier>),
    ClusterArrive {
        releases: bool,
    },
    ClusterWait,
    Fence(Scope),
    Sleep,
    Mbarrier(Box<Mbarrier>),
    Copy(Box<Copy>),
    BulkCopy(Box<BulkCopy>),
    Commit(Engine),
    /// Waits until only so many groups are in flight.
    Await(Engine, u32),
    Matrix(Box<MatrixOp>),
    Unsupported(Box<(String, String)>),
}

pub(crate) struct ScalarOp {
    pub(crate) scalar: Scalar,
    pub(crate) sources: [Wide; MAX_SOURCES],
    pub(crate) source_count: usize,
    pub(crate) to: Wide,
    pub(crate) flag: Slot,
    /// `None` for one that no vector instruction does.
    pub(crate) kernel: Option<RowKernel>,
}

/// Where a row lies among the bytes that a lane moves.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub(crate) slot: Slot,
    pub(crate) offset: u8,
    pub(crate) bytes: u8,
    pub(crate) extension: Extension,
}

/// What a row that is unpacked gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extension {
    Zero,
    Sign,
    /// Only what the extension adds: the high half of a register that is wider than the value.
    OnlyZero,
    OnlySign,
}

pub(crate) type Pieces = Box<[Piece]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Global,
    Shared,
    Local,
    Const,
}

#[derive(Clone, Copy)]
pub(crate) struct Address {
    pub(crate) base: Wide,
    pub(crate) offset: i64,
    /// `None` for a generic one.
    pub(crate) space: Option<Space>,
}

/// The threads that a fence or a release orders for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Block,
    Device,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Ordering {
    /// Volatile or atomic.
    pub(crate) is_strong: bool,
    /// Whether it is atomic only among the threads of its block.
    pub(crate) is_of_block: bool,
    pub(crate) releases: Option<Scope>,
}

pub(crate) struct Transfer {
    pub(crate) site: u32,
    pub(crate) address: Address,
    pub(crate) bytes: u32,
    pub(crate) pieces: Pieces,
    pub(crate) ordering: Ordering,
}

pub(crate) struct Atomic {
    pub(crate) operands: Transfer,
    pub(crate) update: Update,
    /// Empty if nothing reads the old value.
    pub(crate) results: Pieces,
    /// The mbarrier that `red.async` signals.
    pub(crate) signals: Option<MbarrierAt>,
}

/// What an atomic makes of a value and its operand.
#[derive(Clone, Copy)]
pub(crate) enum Update {
    /// On each element of so many bytes.
    Scalar(Scalar, u32),
    Increment,
    Decrement,
    Exchange,
    /// The operand is the expected value and then the new one.
    CompareAndSwap,
}

pub(crate) struct Collective {
    pub(crate) kind: CollectiveKind,
    /// `None` in the old forms, which take whichever lanes are there.
    pub(crate) members: Option<Slot>,
    pub(crate) to: Slot,
    pub(crate) flag: Slot,
    pub(crate) value: Wide,
    /// The lane and the limits of a shuffle.
    pub(crate) controls: [Slot; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CollectiveKind {
    Shuffle(ShuffleMode),
    All,
    Any,
    Uniform,
    Ballot,
    MatchAny,
    MatchAll,
    Reduce(Scalar),
    Elect,
    Barrier,
}

pub(crate) struct Barrier {
    pub(crate) id: Slot,
    pub(crate) count: Option<Slot>,
    pub(crate) waits: bool,
    pub(crate) is_aligned: bool,
    /// The result, the predicate, and the operation, which is a count if there is none.
    pub(crate) reduction: Option<(Slot, Slot, Option<BoolOp>)>,
}

#[derive(Clone, Copy)]
pub(crate) struct MbarrierAt {
    pub(crate) site: u32,
    pub(crate) address: Address,
}

pub(crate) struct Mbarrier {
    pub(crate) at: MbarrierAt,
    pub(crate) action: MbarrierAction,
    pub(crate) to: Wide,
    pub(crate) operand: Slot,
}

#[derive(Clone, Copy)]
pub(crate) enum MbarrierAction {
    Init,
    Invalidate,
    ExpectBytes,
    CompleteBytes,
    /// The operand is the bytes if it expects some, and else the count.
    Arrive {
        expects_bytes: bool,
        drops: bool,
        releases: bool,
    },
    /// `cp.async.mbarrier.arrive`
    ArriveAfterCopies {
        increments: bool,
    },
    /// The operand's low bit is the phase's parity, in a token too.
    Test,
}

/// `cp.async`
pub(crate) struct Copy {
    /// That of the read. The next is that of the write.
    pub(crate) site: u32,
    pub(crate) to: Address,
    pub(crate) from: Address,
    pub(crate) bytes: u32,
    /// The bytes to read. The rest are zeros.
    pub(crate) size: Slot,
}

pub(crate) struct BulkCopy {
    /// That of the read, then that of the write, then that of the tensor map.
    pub(crate) site: u32,
    pub(crate) to: Address,
    pub(crate) from: Address,
    pub(crate) extent: Extent,
    pub(crate) reduction: Option<Reduction>,
    /// Without one, it belongs to a bulk group.
    pub(crate) mbarrier: Option<MbarrierAt>,
    /// The blocks of the cluster that get it.
    pub(crate) multicast: Option<Slot>,
}

pub(crate) enum Extent {
    Bytes(Slot),
    /// The global side is a tensor map, and these are the tile's corner.
    Tile(SmallVec<[Slot; 5]>),
}

/// A tensor copy takes the type from its map.
#[derive(Clone, Copy)]
pub(crate) struct Reduction(
    pub(crate) ptxlens_parser::Keyword,
    pub(crate) Option<ptxlens_parser::Type>,
);

/// What works beside the threads, and has groups to commit and wait for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Engine {
    Copies,
    BulkCopies,
    TensorCores,
}

pub(crate) struct Call {
    pub(crate) target: Target,
    /// The rows of each.
    pub(crate) arguments: Vec<Vec<Slot>>,
    pub(crate) results: Vec<Vec<Slot>>,
}

pub(crate) enum Target {
    Function(u32),
    Pointer(Wide),
    /// With a site for what it reads.
    Builtin(Builtin, u32),
}

#[derive(Clone, Copy)]
pub(crate) enum Builtin {
    Printf,
    AssertFail,
    Malloc,
    Free,
}
