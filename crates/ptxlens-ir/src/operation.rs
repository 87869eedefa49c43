//! What a mnemonic does.

use ptxlens_parser::{Keyword, Mnemonic, Modifier, Opcode, Scope};

use crate::scalar::{NotScalar, Scalar};

/// The family of an instruction. Types, spaces and hints stay with its [`Mnemonic`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// A function of one thread's operands.
    Scalar(Scalar),
    /// A scalar opcode in a form that is invalid or not modelled. [`Scalar::decode`] gives the reason.
    UnsupportedScalar,
    /// `mov`, which also packs and unpacks.
    Move,
    /// `cvta`
    ToGeneric,
    /// `cvta.to`
    FromGeneric,
    /// `ld` and `ldu`
    Load,
    /// `st`
    Store,
    /// `atom` and `red`
    Atomic,
    /// `ldmatrix`
    LoadMatrix,
    /// `stmatrix`
    StoreMatrix,
    /// `wmma.load`, whose lane layout is not documented.
    LoadFragment,
    /// `wmma.store`
    StoreFragment,
    /// `cp.async`
    AsyncCopy,
    /// A copy by the copy engine.
    BulkCopy,
    /// A fetch from a texture, or an access to a surface.
    Texture,
    /// A matrix product on the tensor cores.
    Mma,
    /// `shfl`
    Shuffle(ShuffleMode),
    /// One result for the whole warp: `vote`, `redux` and `activemask`.
    Vote,
    /// `elect`
    Elect,
    /// `bar` or `barrier` among the threads of a block.
    Barrier,
    /// Any other fence, wait or signal.
    Sync,
    /// `bra` and `brx.idx`
    Branch,
    /// `call`
    Call,
    /// `ret`
    Return,
    /// `exit`
    Exit,
    /// `trap`
    Trap,
    /// Any other opcode, known or not.
    Other,
}

impl Operation {
    /// An unknown modifier leaves the family as it is, unless the opcode is scalar.
    pub fn decode(mnemonic: &Mnemonic<'_>) -> Self {
        match (Scalar::decode(mnemonic), mnemonic.opcode()) {
            (Ok(scalar), _) => Self::Scalar(scalar),
            (Err(NotScalar::Unsupported(_)), _) => Self::UnsupportedScalar,
            (Err(NotScalar::OtherOpcode), Some(opcode)) => Self::family(opcode, mnemonic),
            (Err(NotScalar::OtherOpcode), None) => Self::Other,
        }
    }

    fn family(opcode: Opcode, mnemonic: &Mnemonic<'_>) -> Self {
        use Opcode::*;
        let has = |keyword| mnemonic.has(keyword);
        let names_two_spaces = || mnemonic.spaces().count() == 2;
        let spans_cluster = || mnemonic.modifiers().contains(&Modifier::Scope(Scope::Cluster));
        match opcode {
            Mov => Self::Move,
            Cvta if has(Keyword::To) => Self::FromGeneric,
            Cvta => Self::ToGeneric,
            Ld | Ldu => Self::Load,
            St if !has(Keyword::Bulk) => Self::Store,
            Atom | Red => Self::Atomic,
            Ldmatrix => Self::LoadMatrix,
            Stmatrix => Self::StoreMatrix,
            Wmma if has(Keyword::Load) => Self::LoadFragment,
            Wmma if has(Keyword::Store) => Self::StoreFragment,
            Wmma | Mma => Self::Mma,
            Wgmma if has(Keyword::MmaAsync) => Self::Mma,
            Tcgen05 if has(Keyword::Mma) => Self::Mma,
            Cp if names_two_spaces() && has(Keyword::Bulk) => Self::BulkCopy,
            Cp if names_two_spaces() => Self::AsyncCopy,
            Cp | Wgmma => Self::Sync,
            Tex | Tld4 | Suld | Sust | Sured => Self::Texture,
            Shfl => Self::Shuffle(ShuffleMode::of(mnemonic)),
            Vote | Redux | Activemask => Self::Vote,
            Elect => Self::Elect,
            Bar | Barrier if !has(Keyword::Warp) && !spans_cluster() => Self::Barrier,
            Bra | Brx => Self::Branch,
            Call => Self::Call,
            Ret => Self::Return,
            Exit => Self::Exit,
            Trap => Self::Trap,
            _ if opcode.class() == ptxlens_parser::Class::Synchronization => Self::Sync,
            _ => Self::Other,
        }
    }
}

/// How `shfl` picks the lane that it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShuffleMode {
    /// `.up`: the lane `b` below.
    Up,
    /// `.down`: the lane `b` above.
    Down,
    /// `.bfly`: the lane whose number differs in the bits of `b`.
    Butterfly,
    /// `.idx`: lane `b` of the segment.
    Index,
}

impl ShuffleMode {
    fn of(mnemonic: &Mnemonic<'_>) -> Self {
        let modes = [
            (Keyword::Up, Self::Up),
            (Keyword::Down, Self::Down),
            (Keyword::Bfly, Self::Butterfly),
        ];
        let named = modes.into_iter().find(|&(keyword, _)| mnemonic.has(keyword));
        named.map_or(Self::Index, |(_, mode)| mode)
    }

    /// The lane that `lane` reads, for the operands `b` and `c`. `None` if that is out of range, where the lane
    /// keeps its own value.
    #[inline]
    pub fn source_lane(self, lane: u32, b: u32, c: u32) -> Option<u32> {
        let (lane, by) = (lane & 31, b & 31);
        let (clamp, segment_mask) = (c & 31, c >> 8 & 31);
        let first = lane & segment_mask;
        let bound = first | clamp & !segment_mask;
        let source = match self {
            Self::Up => return lane.checked_sub(by).filter(|&source| source >= bound),
            Self::Down => lane + by,
            Self::Butterfly => lane ^ by,
            Self::Index => first | by & !segment_mask,
        };
        (source <= bound).then_some(source)
    }
}
