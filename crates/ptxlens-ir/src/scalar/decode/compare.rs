//! Decodes comparisons and selections.

use ptxlens_parser::Type::{self, *};
use ptxlens_parser::{Comparison, Keyword, Modifier};

use super::{Modifiers, Unsupported};
use crate::scalar::{BoolOp, Compare, FloatClass, Scalar};

const SELECTABLE: &[Type] = &[B16, B32, B64, U16, U32, U64, S16, S32, S64, F32, F64];

pub(super) fn setp(m: &mut Modifiers) -> Result<Scalar, Unsupported> {
    compare(Pred, m)
}

pub(super) fn set(m: &mut Modifiers) -> Result<Scalar, Unsupported> {
    compare(m.type_among(&[U16, S16, U32, S32, F16, Bf16, F32, F16x2, Bf16x2])?, m)
}

pub(super) fn selp(m: &mut Modifiers) -> Result<Scalar, Unsupported> {
    m.type_among(SELECTABLE).map(Scalar::Select)
}

pub(super) fn slct(m: &mut Modifiers) -> Result<Scalar, Unsupported> {
    let (ty, condition) = (m.type_among(SELECTABLE)?, m.type_among(&[S32, F32])?);
    Ok(Scalar::SelectBySign { ty, condition, flush: condition == F32 && m.take(Keyword::Ftz) })
}

pub(super) fn testp(m: &mut Modifiers) -> Result<Scalar, Unsupported> {
    let class = m.choose(&[
        (Keyword::Finite, FloatClass::Finite),
        (Keyword::Infinite, FloatClass::Infinite),
        (Keyword::Number, FloatClass::Number),
        (Keyword::Notanumber, FloatClass::NotANumber),
        (Keyword::Normal, FloatClass::Normal),
        (Keyword::Subnormal, FloatClass::Subnormal),
    ]);
    let class = class.ok_or_else(|| m.missing("a property to test"))?;
    Ok(Scalar::Classify(class, m.type_among(&[F32, F64])?))
}

fn compare(result: Type, m: &mut Modifiers) -> Result<Scalar, Unsupported> {
    let source = m.any_type()?;
    let is_valid = match source {
        F16x2 | Bf16x2 => result == source || matches!(result, Pred | U32 | S32),
        F16 | Bf16 => !matches!(result, F32 | F16x2 | Bf16x2),
        _ => SELECTABLE.contains(&source) && !matches!(result, U16 | S16 | F16x2 | Bf16x2),
    };
    if !is_valid {
        return Err(Unsupported::Type(source));
    }
    let flush = matches!(source, F32 | F16 | F16x2) && m.take(Keyword::Ftz);
    let test = test(source, m)?;
    let combine = m.choose(&[
        (Keyword::And, BoolOp::And),
        (Keyword::Or, BoolOp::Or),
        (Keyword::Xor, BoolOp::Xor),
    ]);
    Ok(Scalar::Compare(Compare { test, source, result, combine, flush }))
}

fn test(source: Type, m: &mut Modifiers) -> Result<Comparison, Unsupported> {
    use Comparison::*;
    let written = m.take_map(|modifier| match modifier {
        Modifier::Comparison(test) => Some(test),
        _ => None,
    });
    let is_unsigned = source.is_integer() && !source.is_signed();
    match written.ok_or_else(|| m.missing("a comparison"))? {
        test @ (Eq | Ne | Lt | Le | Gt | Ge) => Ok(test),
        test @ (Equ | Neu | Ltu | Leu | Gtu | Geu | Num | Nan) if source.is_float() => Ok(test),
        Lo if is_unsigned => Ok(Lt),
        Ls if is_unsigned => Ok(Le),
        Hi if is_unsigned => Ok(Gt),
        Hs if is_unsigned => Ok(Ge),
        test => Err(Unsupported::Modifier(format!(".{test}"))),
    }
}
