//! The types of an operation's operands.

use ptxlens_parser::Type;

use super::{
    CarryOp, Compare, Convert, ExtendedOp, Float, IntegerOp, IntegerType, Product, Scalar,
};

/// The most values that an operation reads, the carry included.
pub const MAX_SOURCES: usize = 5;

/// What an operation reads and writes. An operand that may be of any type of its width is `.bN`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signature {
    /// The type of the first result.
    pub result: Type,
    /// What the second result is, if there is one.
    pub flag: Option<Flag>,
    /// Whether it reads the carry, which is passed after the last source.
    pub reads_carry: bool,
    /// Whether a register may be wider than its type, as in `cvt`. The caller then sign-extends a
    /// result of a signed type.
    pub allows_wider_registers: bool,
    sources: [Type; MAX_SOURCES],
    source_count: u8,
}

/// The meaning of [`Outcome::flag`](super::Outcome::flag).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    /// The predicate after the `|` of the destination.
    Predicate,
    /// The carry out.
    Carry,
}

impl Signature {
    /// The type of each source operand.
    pub fn sources(&self) -> &[Type] {
        &self.sources[..self.source_count.into()]
    }

    fn new(result: Type, sources: &[Type]) -> Self {
        let mut padded = [result; MAX_SOURCES];
        padded[..sources.len()].copy_from_slice(sources);
        Self {
            result,
            flag: None,
            reads_carry: false,
            allows_wider_registers: false,
            sources: padded,
            source_count: sources.len() as u8,
        }
    }

    fn uniform(ty: Type, source_count: usize) -> Self {
        Self::new(ty, &[ty; MAX_SOURCES][..source_count])
    }
}

impl Scalar {
    /// What it reads and writes.
    pub fn signature(self) -> Signature {
        match self {
            Self::Integer(op, ty) => integer(op, ty),
            Self::Packed(IntegerOp::Neg | IntegerOp::Abs, ty) => Signature::uniform(ty, 1),
            Self::Packed(_, ty) => Signature::uniform(ty, 2),
            Self::Extended(op, ty) => extended(op, ty),
            Self::Compare(compare) => comparison(compare),
            Self::Select(ty) => Signature::new(ty, &[ty, ty, Type::Pred]),
            Self::SelectBySign { ty, condition, .. } => Signature::new(ty, &[ty, ty, condition]),
            Self::Classify(_, ty) => Signature::new(Type::Pred, &[ty]),
            Self::Float(float) => floating(float),
            Self::Resize { to, from, .. } => conversion(numeric(to), &[numeric(from)]),
            Self::Convert(convert @ Convert { to, from, .. }) => {
                conversion(to, &[from; 2][..convert.source_count()])
            }
            Self::Pack(to) if to.bits >= 16 => Signature::new(Type::U32, &[Type::S32; 2]),
            Self::Pack(_) => Signature::new(Type::U32, &[Type::S32, Type::S32, Type::B32]),
        }
    }
}

fn integer(op: IntegerOp, ty: IntegerType) -> Signature {
    use IntegerOp::*;
    use Type::{B32, Pred, S32, U32};
    let (number, bits, wide) = (numeric(ty), untyped(ty), numeric(ty.doubled()));
    match op {
        Abs | Neg => Signature::uniform(number, 1),
        Mul(Product::Wide) => Signature::new(wide, &[number, number]),
        Mad(Product::Wide) => Signature::new(wide, &[number, number, wide]),
        Add | Sub | AddSat | SubSat | Mul(_) | Mul24(_) | Div | Rem | Min | Max | MinRelu
        | MaxRelu => Signature::uniform(number, 2),
        Mad(_) | MadHighSat | Clmad(_) | Mad24(_) | Mad24HighSat | Sad => {
            Signature::uniform(number, 3)
        }
        Dp4a { b_is_signed } | Dp2a { b_is_signed, .. } => {
            let word = |is_signed| if is_signed { S32 } else { U32 };
            let sum = word(ty.is_signed || b_is_signed);
            Signature::new(sum, &[number, word(b_is_signed), sum])
        }
        Not | Cnot | Brev => Signature::uniform(bits, 1),
        And | Or | Xor => Signature::uniform(bits, 2),
        Lop3 => Signature::uniform(bits, 4),
        Lop3Test(_) => Signature {
            flag: Some(Flag::Predicate),
            ..Signature::new(bits, &[bits, bits, bits, bits, Pred])
        },
        Shr if ty.is_signed => Signature::new(number, &[number, U32]),
        Shl | Shr => Signature::new(bits, &[bits, U32]),
        Shf(..) => Signature::new(B32, &[B32, B32, U32]),
        Bfe => Signature::new(number, &[number, U32, U32]),
        Bfi => Signature::new(bits, &[bits, bits, U32, U32]),
        Bmsk(_) => Signature::uniform(bits, 2),
        Szext(_) => Signature::new(number, &[number, U32]),
        Prmt(_) => Signature::uniform(B32, 3),
        Popc | Clz => Signature::new(U32, &[bits]),
        Bfind { .. } => Signature::new(U32, &[number]),
        Fns => Signature::new(B32, &[B32, B32, S32]),
    }
}

fn extended(op: ExtendedOp, ty: IntegerType) -> Signature {
    Signature {
        flag: op.writes_carry.then_some(Flag::Carry),
        reads_carry: op.reads_carry,
        ..Signature::uniform(numeric(ty), if matches!(op.op, CarryOp::Mad(_)) { 3 } else { 2 })
    }
}

fn floating(Float { op, ty, narrow_sources, .. }: Float) -> Signature {
    let narrow = narrow_sources.unwrap_or(ty);
    Signature::new(ty, &[narrow, narrow, ty][3 - op.source_count()..])
}

fn conversion(to: Type, sources: &[Type]) -> Signature {
    Signature { allows_wider_registers: true, ..Signature::new(to, sources) }
}

fn comparison(Compare { source, result, combine, .. }: Compare) -> Signature {
    let sources = [source, source, Type::Pred];
    Signature {
        flag: (result == Type::Pred).then_some(Flag::Predicate),
        ..Signature::new(result, &sources[..2 + usize::from(combine.is_some())])
    }
}

fn numeric(ty: IntegerType) -> Type {
    let (unsigned, signed) = match ty.bits {
        ..=1 => (Type::Pred, Type::Pred),
        2..=8 => (Type::U8, Type::S8),
        9..=16 => (Type::U16, Type::S16),
        17..=32 => (Type::U32, Type::S32),
        _ => (Type::U64, Type::S64),
    };
    if ty.is_signed { signed } else { unsigned }
}

fn untyped(ty: IntegerType) -> Type {
    match ty.bits {
        ..=1 => Type::Pred,
        2..=8 => Type::B8,
        9..=16 => Type::B16,
        17..=32 => Type::B32,
        _ => Type::B64,
    }
}
