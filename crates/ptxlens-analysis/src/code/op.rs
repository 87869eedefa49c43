//! The coarse view of an operation that the passes share.

use ptxlens_ir::Function;
use ptxlens_ir::operation::Operation;
use ptxlens_ir::scalar::{Half, IntegerOp, Product, Scalar};
use ptxlens_parser::{Class, Comparison, Keyword, MemoryOrder, Mnemonic, Opcode, StateSpace, Type};

/// The operations that some pass tells apart. Arithmetic kinds are for plain integers and predicates only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// A copy that SSA construction has propagated.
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
    /// `mul24.lo` is the low product too. The evaluator cuts its operands to 24 bits.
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
    /// The marker that an inlined body follows.
    InlinedCall,
    Call,
    Trap,
    /// Anything else that has effects, or whose result each thread gets for itself.
    Opaque,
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

    /// Whether the lanes of a warp run it together.
    pub(crate) fn is_collective(self) -> bool {
        use Kind::*;
        matches!(self, Shuffle | Vote | Elect | Mma)
            || matches!(self, LoadMatrix | StoreMatrix | LoadFragment | StoreFragment)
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

    /// One for each of a function's mnemonics.
    pub(crate) fn table(function: &Function<'_>) -> Vec<Self> {
        function.mnemonics().map(|(mnemonic, operation)| Self::of(mnemonic, operation)).collect()
    }

    fn of(mnemonic: &Mnemonic<'_>, operation: Operation) -> Self {
        let kind = kind(mnemonic, operation);
        let ty = mnemonic.types().next().unwrap_or(Type::B32);
        let is_matrix_move = matches!(kind, Kind::LoadMatrix | Kind::StoreMatrix);
        let named_space = mnemonic.spaces().next().map(StateSpace::base);
        Self {
            kind,
            opcode: mnemonic.opcode(),
            ty,
            source_ty: mnemonic.types().last().unwrap_or(ty),
            space: named_space.or(is_matrix_move.then_some(StateSpace::Shared)),
            is_ordered: mnemonic.order().is_some_and(|order| order != MemoryOrder::Weak),
            is_known: mnemonic.is_known(),
        }
    }

    pub(crate) fn is_float(self) -> bool {
        self.source_ty.is_float()
    }
}

fn kind(mnemonic: &Mnemonic<'_>, operation: Operation) -> Kind {
    match operation {
        Operation::Scalar(Scalar::Integer(op, _)) => integer_kind(op),
        Operation::Scalar(Scalar::Resize { saturate: false, .. }) => Kind::Convert,
        Operation::Scalar(_) | Operation::UnsupportedScalar => match mnemonic.opcode() {
            Some(Opcode::Setp) => mnemonic.comparison().map_or(Kind::Other, Kind::Compare),
            Some(Opcode::Selp) => Kind::Select,
            // The carry is hidden state.
            Some(Opcode::Addc | Opcode::Subc | Opcode::Madc) => Kind::Opaque,
            _ if mnemonic.has(Keyword::Cc) => Kind::Opaque,
            _ => Kind::Other,
        },
        Operation::Move => Kind::Move,
        Operation::ToGeneric => Kind::ToGeneric,
        Operation::FromGeneric => Kind::FromGeneric,
        Operation::Load => Kind::Load,
        Operation::Store => Kind::Store,
        Operation::Atomic => Kind::Atomic,
        Operation::LoadMatrix => Kind::LoadMatrix,
        Operation::StoreMatrix => Kind::StoreMatrix,
        Operation::LoadFragment => Kind::LoadFragment,
        Operation::StoreFragment => Kind::StoreFragment,
        Operation::AsyncCopy => Kind::AsyncCopy,
        Operation::BulkCopy => Kind::BulkCopy,
        Operation::Texture => Kind::Texture,
        Operation::Mma => Kind::Mma,
        Operation::Vote => Kind::Vote,
        Operation::Elect => Kind::Elect,
        Operation::Barrier => Kind::Barrier,
        Operation::Sync => Kind::Sync,
        Operation::Call => Kind::Call,
        Operation::Trap => Kind::Trap,
        Operation::Shuffle(_) => Kind::Shuffle,
        Operation::Branch | Operation::Return | Operation::Exit => Kind::Branch,
        Operation::Other => match mnemonic.opcode().map(Opcode::class) {
            Some(Class::Comparison | Class::Conversion) => Kind::Other,
            _ => Kind::Opaque,
        },
    }
}

fn integer_kind(op: IntegerOp) -> Kind {
    match op {
        IntegerOp::Mul(product) => Kind::Mul(product),
        IntegerOp::Mad(product) => Kind::Mad(product),
        IntegerOp::Mul24(Half::Low) => Kind::Mul(Product::Low),
        IntegerOp::Mad24(Half::Low) => Kind::Mad(Product::Low),
        IntegerOp::Add => Kind::Add,
        IntegerOp::Sub => Kind::Sub,
        IntegerOp::Neg => Kind::Neg,
        IntegerOp::Abs => Kind::Abs,
        IntegerOp::Div => Kind::Div,
        IntegerOp::Rem => Kind::Rem,
        IntegerOp::Min => Kind::Min,
        IntegerOp::Max => Kind::Max,
        IntegerOp::And => Kind::And,
        IntegerOp::Or => Kind::Or,
        IntegerOp::Xor => Kind::Xor,
        IntegerOp::Not => Kind::Not,
        IntegerOp::Shl => Kind::Shl,
        IntegerOp::Shr => Kind::Shr,
        _ => Kind::Other,
    }
}
