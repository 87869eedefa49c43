//! Decodes operations on integers, untyped bits and predicates.

use ptxlens_parser::{Keyword, Opcode, Type};

use super::{Modifiers, Unsupported};
use crate::scalar::{
    BoolOp, CarryOp, Direction, ExtendedOp, Half, IntegerOp, IntegerType, OutOfRange, PermuteMode,
    Product, Scalar,
};

pub(super) fn decode(opcode: Opcode, m: &mut Modifiers) -> Result<Scalar, Unsupported> {
    let ty = m.any_type()?;
    let integer = IntegerType::with_layout_of(ty);
    if let Some(op) = extended(opcode, m)? {
        let is_valid = ty.is_integer() && ty.bits() >= 32;
        return is_valid.then_some(Scalar::Extended(op, integer)).ok_or(Unsupported::Type(ty));
    }
    if matches!(ty, Type::U16x2 | Type::S16x2 | Type::U8x4 | Type::S8x4) {
        return Ok(Scalar::Packed(packed(opcode, ty, m)?, ty));
    }
    if !allows(opcode, ty) {
        return Err(Unsupported::Type(ty));
    }
    Ok(Scalar::Integer(operation(opcode, integer, m)?, integer))
}

/// Untyped bits pass for unsigned integers, as in early PTX, and integers for untyped bits.
fn allows(opcode: Opcode, ty: Type) -> bool {
    use Opcode::*;
    let widths = match opcode {
        And | Or | Xor | Not if ty == Type::Pred => return true,
        Abs | Neg if !ty.is_signed() => return false,
        Mul24 | Mad24 | Dp2a | Dp4a | Lop3 | Shf | Bmsk | Szext | Prmt | Fns => 32..=32,
        Bfe | Bfi | Popc | Clz | Brev | Bfind => 32..=64,
        Clmad => 64..=64,
        Add | Sub | Mul | Mad | Sad | Div | Rem | Min | Max | Abs | Neg => 16..=64,
        And | Or | Xor | Not | Cnot | Shl | Shr => 16..=64,
        _ => return false,
    };
    ty.is_integer() && widths.contains(&ty.bits())
}

fn operation(opcode: Opcode, ty: IntegerType, m: &mut Modifiers) -> Result<IntegerOp, Unsupported> {
    use IntegerOp::*;
    let is_s32 = ty == IntegerType::S32;
    Ok(match opcode {
        Opcode::Add if ty.bits == 32 && m.take(Keyword::Sat) => AddSat,
        Opcode::Sub if is_s32 && m.take(Keyword::Sat) => SubSat,
        Opcode::Min if is_s32 && m.take(Keyword::Relu) => MinRelu,
        Opcode::Max if is_s32 && m.take(Keyword::Relu) => MaxRelu,
        Opcode::Add => Add,
        Opcode::Sub => Sub,
        Opcode::Min => Min,
        Opcode::Max => Max,
        Opcode::Mul => Mul(product(ty, m)?),
        Opcode::Mad => match product(ty, m)? {
            Product::High if is_s32 && m.take(Keyword::Sat) => MadHighSat,
            product => Mad(product),
        },
        Opcode::Mul24 => Mul24(half(m)?),
        Opcode::Mad24 => match half(m)? {
            Half::High if is_s32 && m.take(Keyword::Sat) => Mad24HighSat,
            half => Mad24(half),
        },
        Opcode::Clmad => Clmad(half(m)?),
        Opcode::Sad => Sad,
        Opcode::Div => Div,
        Opcode::Rem => Rem,
        Opcode::Abs => Abs,
        Opcode::Neg => Neg,
        Opcode::Dp4a => Dp4a { b_is_signed: second_is_signed(m)? },
        Opcode::Dp2a => Dp2a { half: half(m)?, b_is_signed: second_is_signed(m)? },
        Opcode::And => And,
        Opcode::Or => Or,
        Opcode::Xor => Xor,
        Opcode::Not => Not,
        Opcode::Cnot => Cnot,
        Opcode::Lop3 => {
            let combine = m.choose(&[(Keyword::And, BoolOp::And), (Keyword::Or, BoolOp::Or)]);
            combine.map_or(Lop3, Lop3Test)
        }
        Opcode::Shl => Shl,
        Opcode::Shr => Shr,
        Opcode::Shf => Shf(direction(m)?, out_of_range(m)?),
        Opcode::Bfe => Bfe,
        Opcode::Bfi => Bfi,
        Opcode::Bmsk => Bmsk(out_of_range(m)?),
        Opcode::Szext => Szext(out_of_range(m)?),
        Opcode::Prmt => Prmt(permute_mode(m)),
        Opcode::Popc => Popc,
        Opcode::Clz => Clz,
        Opcode::Brev => Brev,
        Opcode::Bfind => Bfind { shift_amount: m.take(Keyword::Shiftamt) },
        Opcode::Fns => Fns,
        _ => return Err(Unsupported::Opcode(opcode)),
    })
}

fn packed(opcode: Opcode, ty: Type, m: &mut Modifiers) -> Result<IntegerOp, Unsupported> {
    Ok(match opcode {
        Opcode::Add if m.take(Keyword::Sat) => IntegerOp::AddSat,
        Opcode::Sub if m.take(Keyword::Sat) => IntegerOp::SubSat,
        Opcode::Min if ty.is_signed() && m.take(Keyword::Relu) => IntegerOp::MinRelu,
        Opcode::Max if ty.is_signed() && m.take(Keyword::Relu) => IntegerOp::MaxRelu,
        Opcode::Add => IntegerOp::Add,
        Opcode::Sub => IntegerOp::Sub,
        Opcode::Min => IntegerOp::Min,
        Opcode::Max => IntegerOp::Max,
        Opcode::Neg if ty.is_signed() => IntegerOp::Neg,
        _ => return Err(Unsupported::Type(ty)),
    })
}

fn extended(opcode: Opcode, m: &mut Modifiers) -> Result<Option<ExtendedOp>, Unsupported> {
    use Opcode::*;
    let reads_carry = matches!(opcode, Addc | Subc | Madc);
    let writes_carry = (reads_carry || matches!(opcode, Add | Sub | Mad)) && m.take(Keyword::Cc);
    let op = match opcode {
        _ if !reads_carry && !writes_carry => return Ok(None),
        Add | Addc => CarryOp::Add,
        Sub | Subc => CarryOp::Sub,
        _ => CarryOp::Mad(half(m)?),
    };
    Ok(Some(ExtendedOp { op, reads_carry, writes_carry }))
}

fn product(ty: IntegerType, m: &mut Modifiers) -> Result<Product, Unsupported> {
    use Keyword::{Hi, Lo, Wide};
    match m.choose(&[(Lo, Product::Low), (Hi, Product::High), (Wide, Product::Wide)]) {
        Some(Product::Wide) if ty.bits > 32 => Err(Unsupported::Modifier(format!(".{Wide}"))),
        product => product.ok_or_else(|| m.missing("`.lo`, `.hi` or `.wide`")),
    }
}

fn half(m: &mut Modifiers) -> Result<Half, Unsupported> {
    m.choose(&[(Keyword::Lo, Half::Low), (Keyword::Hi, Half::High)])
        .ok_or_else(|| m.missing("`.lo` or `.hi`"))
}

fn direction(m: &mut Modifiers) -> Result<Direction, Unsupported> {
    m.choose(&[(Keyword::L, Direction::Left), (Keyword::R, Direction::Right)])
        .ok_or_else(|| m.missing("`.l` or `.r`"))
}

fn out_of_range(m: &mut Modifiers) -> Result<OutOfRange, Unsupported> {
    m.choose(&[(Keyword::Clamp, OutOfRange::Clamp), (Keyword::Wrap, OutOfRange::Wrap)])
        .ok_or_else(|| m.missing("`.clamp` or `.wrap`"))
}

fn second_is_signed(m: &mut Modifiers) -> Result<bool, Unsupported> {
    Ok(m.type_among(&[Type::U32, Type::S32])?.is_signed())
}

fn permute_mode(m: &mut Modifiers) -> PermuteMode {
    let mode = m.choose(&[
        (Keyword::F4e, PermuteMode::ForwardExtract),
        (Keyword::B4e, PermuteMode::BackwardExtract),
        (Keyword::Rc8, PermuteMode::Replicate8),
        (Keyword::Ecl, PermuteMode::EdgeClampLeft),
        (Keyword::Ecr, PermuteMode::EdgeClampRight),
        (Keyword::Rc16, PermuteMode::Replicate16),
    ]);
    mode.unwrap_or(PermuteMode::Generic)
}
