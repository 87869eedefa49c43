//! What a mnemonic means to the passes.

use ptxlens_parser::{
    Class, Comparison, Keyword, MemoryOrder, Mnemonic, Modifier, Opcode, Scope, StateSpace, Type,
};

/// The operations that some pass tells apart. Arithmetic kinds are for plain integers and predicates only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// A copy that renaming has removed.
    Nop,
    Move,
    /// `mov.b64 d, {a, b}`
    Pack,
    /// `mov.b64 {a, b}, s`
    Unpack,
    Convert,
    ToGeneric,
    FromGeneric,
    Add,
    Sub,
    Neg,
    Abs,
    Mul(Product),
    Mad(Product),
    Div,
    Rem,
    Min,
    Max,
    And,
    Or,
    Xor,
    Not,
    Shl,
    Shr,
    /// `setp`, on any type.
    Compare(Comparison),
    /// `selp`, on any type.
    Select,
    /// Anything else whose result depends only on its operands.
    Other,
    Load,
    Store,
    Atomic,
    LoadMatrix,
    StoreMatrix,
    /// `wmma.load`, whose lane layout is not documented.
    LoadFragment,
    StoreFragment,
    /// `cp.async`
    AsyncCopy,
    /// A copy by the copy engine.
    BulkCopy,
    Texture,
    Mma,
    Shuffle,
    /// One result for the whole warp: `vote`, `redux`, `activemask`.
    Vote,
    Elect,
    /// `bar` or `barrier` among the threads of a block.
    Barrier,
    /// Any other fence, wait or signal.
    Sync,
    Branch,
    /// A call whose body follows in place.
    InlinedCall,
    Call,
    Trap,
    /// Anything else that has effects, or whose result each thread gets for itself.
    Opaque,
}

/// The part of an integer product that is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Product {
    Low,
    High,
    Wide,
}

impl Kind {
    /// Whether its first two sources are an address.
    #[inline]
    pub(crate) fn has_address(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Load | Store
                | Atomic
                | LoadMatrix
                | StoreMatrix
                | LoadFragment
                | StoreFragment
                | AsyncCopy
        )
    }

    /// Whether the result depends on the operands alone, and nothing else happens.
    #[inline]
    pub(crate) fn is_pure(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Nop | Move
                | Pack
                | Unpack
                | Convert
                | ToGeneric
                | FromGeneric
                | Compare(_)
                | Select
                | Other
        ) || matches!(self, Add | Sub | Neg | Abs | Mul(_) | Mad(_) | Div | Rem | Min | Max)
            || matches!(self, And | Or | Xor | Not | Shl | Shr)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Op {
    pub(crate) kind: Kind,
    pub(crate) opcode: Option<Opcode>,
    /// The first type: for `cvt`, the result's.
    pub(crate) ty: Type,
    /// The last type: for `cvt`, the source's.
    pub(crate) source_ty: Type,
    pub(crate) space: Option<StateSpace>,
    /// Volatile, or part of the memory model's ordering.
    pub(crate) is_ordered: bool,
    pub(crate) is_known: bool,
}

impl Op {
    /// An operation that lowering adds.
    pub(crate) fn synthetic(kind: Kind, ty: Type) -> Self {
        Self {
            kind,
            opcode: None,
            ty,
            source_ty: ty,
            space: None,
            is_ordered: false,
            is_known: true,
        }
    }

    pub(crate) fn is_float(self) -> bool {
        self.source_ty.is_float()
    }
}

pub(crate) fn decode(mnemonic: &Mnemonic<'_>) -> Op {
    let ty = mnemonic.types().next().unwrap_or(Type::B32);
    let source_ty = mnemonic.types().last().unwrap_or(ty);
    let opcode = mnemonic.opcode();
    let is_known = mnemonic.is_known();
    let is_plain = (ty.is_integer() && source_ty.is_integer() || ty == Type::Pred)
        && is_known
        && ![Keyword::Sat, Keyword::Cc, Keyword::Relu, Keyword::Pack]
            .into_iter()
            .any(|word| mnemonic.has(word));
    let kind = opcode.map_or(Kind::Opaque, |opcode| {
        let integer = is_plain.then(|| integer_kind(opcode, mnemonic)).flatten();
        integer.unwrap_or_else(|| general_kind(opcode, mnemonic))
    });
    let is_matrix_move = matches!(kind, Kind::LoadMatrix | Kind::StoreMatrix);
    Op {
        kind,
        opcode,
        ty,
        source_ty,
        space: mnemonic
            .spaces()
            .next()
            .map(StateSpace::base)
            .or(is_matrix_move.then_some(StateSpace::Shared)),
        is_ordered: mnemonic.order().is_some_and(|order| order != MemoryOrder::Weak),
        is_known,
    }
}

fn integer_kind(opcode: Opcode, mnemonic: &Mnemonic<'_>) -> Option<Kind> {
    let product = match (mnemonic.has(Keyword::Wide), mnemonic.has(Keyword::Hi)) {
        (true, _) => Product::Wide,
        (_, true) => Product::High,
        _ => Product::Low,
    };
    Some(match opcode {
        Opcode::Cvt => Kind::Convert,
        Opcode::Add => Kind::Add,
        Opcode::Sub => Kind::Sub,
        Opcode::Neg => Kind::Neg,
        Opcode::Abs => Kind::Abs,
        Opcode::Mul => Kind::Mul(product),
        Opcode::Mad => Kind::Mad(product),
        Opcode::Mul24 if product == Product::Low => Kind::Mul(product),
        Opcode::Mad24 if product == Product::Low => Kind::Mad(product),
        Opcode::Div => Kind::Div,
        Opcode::Rem => Kind::Rem,
        Opcode::Min => Kind::Min,
        Opcode::Max => Kind::Max,
        Opcode::And => Kind::And,
        Opcode::Or => Kind::Or,
        Opcode::Xor => Kind::Xor,
        Opcode::Not => Kind::Not,
        Opcode::Shl => Kind::Shl,
        Opcode::Shr => Kind::Shr,
        _ => return None,
    })
}

fn general_kind(opcode: Opcode, mnemonic: &Mnemonic<'_>) -> Kind {
    use Opcode::*;
    let has = |keyword| mnemonic.has(keyword);
    let names_two_spaces = mnemonic.spaces().count() == 2;
    match opcode {
        Mov => Kind::Move,
        Cvta if has(Keyword::To) => Kind::FromGeneric,
        Cvta => Kind::ToGeneric,
        Setp => mnemonic.comparison().map_or(Kind::Other, Kind::Compare),
        Selp => Kind::Select,
        // The carry is hidden state.
        Addc | Subc | Madc => Kind::Opaque,
        Add | Sub | Mad if has(Keyword::Cc) => Kind::Opaque,
        Ld | Ldu => Kind::Load,
        St if has(Keyword::Bulk) => Kind::Opaque,
        St => Kind::Store,
        Atom | Red => Kind::Atomic,
        Ldmatrix => Kind::LoadMatrix,
        Stmatrix => Kind::StoreMatrix,
        Wmma if has(Keyword::Load) => Kind::LoadFragment,
        Wmma if has(Keyword::Store) => Kind::StoreFragment,
        Wmma | Mma => Kind::Mma,
        Wgmma if has(Keyword::MmaAsync) => Kind::Mma,
        Tcgen05 if has(Keyword::Mma) => Kind::Mma,
        Cp if names_two_spaces && has(Keyword::Bulk) => Kind::BulkCopy,
        Cp if names_two_spaces => Kind::AsyncCopy,
        Cp | Wgmma => Kind::Sync,
        Tex | Tld4 | Suld | Sust | Sured => Kind::Texture,
        Shfl => Kind::Shuffle,
        Vote | Redux | Activemask => Kind::Vote,
        Elect => Kind::Elect,
        Bar | Barrier
            if has(Keyword::Warp)
                || mnemonic.modifiers().contains(&Modifier::Scope(Scope::Cluster)) =>
        {
            Kind::Sync
        }
        Bar | Barrier => Kind::Barrier,
        Bra | Brx | Ret | Exit => Kind::Branch,
        Call => Kind::Call,
        Trap => Kind::Trap,
        _ => match opcode.class() {
            Class::Synchronization => Kind::Sync,
            Class::Arithmetic | Class::Division | Class::Transcendental | Class::Logic => {
                Kind::Other
            }
            Class::Comparison | Class::Conversion | Class::Video => Kind::Other,
            _ => Kind::Opaque,
        },
    }
}
