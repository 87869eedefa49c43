//! Decodes floating-point arithmetic.
//!
//! A missing rounding modifier has the meaning that it had before PTX 1.4 made one mandatory.

use ptxlens_parser::Type::{Bf16, Bf16x2, F16, F16x2, F32, F32x2, F64};
use ptxlens_parser::{Keyword, Modifier, Opcode, Rounding, Type};

use super::{Modifiers, Unsupported};
use crate::scalar::{Approximation, Clamp, Extremum, Float, FloatOp, RoundingMode};

pub(super) const DIRECTIONS: &[Rounding] =
    &[Rounding::Rn, Rounding::Rz, Rounding::Rm, Rounding::Rp];

pub(super) fn decode(opcode: Opcode, m: &mut Modifiers) -> Result<Float, Unsupported> {
    use Opcode::*;
    let ty = m.type_among(match opcode {
        Add | Sub | Mul | Fma => &[F16, F16x2, Bf16, Bf16x2, F32, F32x2, F64],
        Abs | Neg | Min | Max => &[F16, F16x2, Bf16, Bf16x2, F32, F64],
        Ex2 | Tanh => &[F16, F16x2, Bf16, Bf16x2, F32],
        Mad | Div | Rcp | Sqrt | Rsqrt | Copysign => &[F32, F64],
        Sin | Cos | Lg2 => &[F32],
        _ => &[],
    })?;
    let op = match opcode {
        Add => return arithmetic(FloatOp::Add, ty, m),
        Sub => return arithmetic(FloatOp::Sub, ty, m),
        Mul => return arithmetic(FloatOp::Mul, ty, m),
        Fma | Mad => return arithmetic(FloatOp::Fma, ty, m),
        Copysign => return Ok(Float::new(FloatOp::Copysign, ty)),
        Abs => FloatOp::Abs,
        Neg => FloatOp::Neg,
        Min => FloatOp::Min(extremum(ty, m)?),
        Max => FloatOp::Max(extremum(ty, m)?),
        _ => return function(opcode, ty, m),
    };
    Ok(Float { flush: flush(ty, m), ..Float::new(op, ty) })
}

fn arithmetic(op: FloatOp, ty: Type, m: &mut Modifiers) -> Result<Float, Unsupported> {
    let is_half = matches!(ty, F16 | F16x2 | Bf16 | Bf16x2);
    let is_fma = op == FloatOp::Fma;
    let narrow_sources = m.take_map(|modifier| match modifier {
        Modifier::Type(narrow @ (F16 | Bf16)) if ty == F32 && op != FloatOp::Mul => Some(narrow),
        _ => None,
    });
    let has_directions = !is_half || (is_fma && matches!(ty, Bf16 | Bf16x2));
    let rounding = mode(m.rounding(if has_directions { DIRECTIONS } else { &[Rounding::Rn] })?);
    let clamp = if matches!(ty, F16 | F16x2 | F32) && m.take(Keyword::Sat) {
        Some(Clamp::Unit)
    } else {
        (is_half && is_fma && m.take(Keyword::Relu)).then_some(Clamp::Relu)
    };
    let flush = narrow_sources.is_none() && flush(ty, m);
    Ok(Float { op, ty, narrow_sources, rounding, flush, clamp })
}

fn extremum(ty: Type, m: &mut Modifiers) -> Result<Extremum, Unsupported> {
    if ty == F64 {
        return Ok(Extremum::default());
    }
    let xors_signs = m.take(Keyword::Xorsign);
    let of_magnitudes = (xors_signs || ty == F32) && m.take(Keyword::Abs);
    if xors_signs && !of_magnitudes {
        return Err(m.missing("`.abs`"));
    }
    let is_ternary = of_magnitudes && !xors_signs;
    Ok(Extremum { propagates_nan: m.take(Keyword::PropagateNan), of_magnitudes, is_ternary })
}

/// Divisions, roots and transcendental functions.
fn function(opcode: Opcode, ty: Type, m: &mut Modifiers) -> Result<Float, Unsupported> {
    let (exact, approximation) = match opcode {
        Opcode::Div => (Some(FloatOp::Div), Approximation::Div),
        Opcode::Rcp => (Some(FloatOp::Rcp), Approximation::Rcp),
        Opcode::Sqrt => (Some(FloatOp::Sqrt), Approximation::Sqrt),
        Opcode::Rsqrt => (None, Approximation::Rsqrt),
        Opcode::Sin => (None, Approximation::Sin),
        Opcode::Cos => (None, Approximation::Cos),
        Opcode::Lg2 => (None, Approximation::Lg2),
        Opcode::Ex2 => (None, Approximation::Ex2),
        Opcode::Tanh => (None, Approximation::Tanh),
        _ => return Err(Unsupported::Opcode(opcode)),
    };
    let approximate =
        |function, flush| Float { flush, ..Float::new(FloatOp::Approximate(function), ty) };
    if opcode == Opcode::Div && ty == F32 && m.take(Keyword::Full) {
        return Ok(approximate(Approximation::DivFull, flush(ty, m)));
    }
    if (ty != F64 || matches!(opcode, Opcode::Rcp | Opcode::Rsqrt)) && m.take(Keyword::Approx) {
        let flush = opcode != Opcode::Tanh && !matches!(ty, F16 | F16x2) && m.take(Keyword::Ftz);
        return Ok(approximate(approximation, flush));
    }
    let rounding = m.rounding(if exact.is_some() { DIRECTIONS } else { &[] })?;
    match exact {
        Some(op) if rounding.is_some() || ty == F64 => {
            Ok(Float { rounding: mode(rounding), flush: flush(ty, m), ..Float::new(op, ty) })
        }
        _ if opcode == Opcode::Tanh || !matches!(ty, F32 | F64) => Err(m.missing("`.approx`")),
        _ => Ok(approximate(approximation, flush(ty, m) || ty == F32)),
    }
}

fn flush(ty: Type, m: &mut Modifiers) -> bool {
    matches!(ty, F16 | F16x2 | F32 | F32x2) && m.take(Keyword::Ftz)
}

pub(super) fn mode(rounding: Option<Rounding>) -> RoundingMode {
    match rounding {
        Some(Rounding::Rna) => RoundingMode::NearestAway,
        Some(Rounding::Rz | Rounding::Rzi) => RoundingMode::TowardZero,
        Some(Rounding::Rm | Rounding::Rmi) => RoundingMode::Down,
        Some(Rounding::Rp | Rounding::Rpi) => RoundingMode::Up,
        _ => RoundingMode::NearestEven,
    }
}
