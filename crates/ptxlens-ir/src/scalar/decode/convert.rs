//! Decodes `cvt`.

use ptxlens_parser::Rounding::{Rmi, Rn, Rna, Rni, Rp, Rpi, Rz, Rzi};
use ptxlens_parser::Type::{self, *};
use ptxlens_parser::{Keyword, Rounding};

use super::float::{DIRECTIONS, mode};
use super::{Modifiers, Unsupported};
use crate::scalar::{Clamp, Convert, IntegerType, Scalar};

const INTEGRAL: &[Rounding] = &[Rni, Rzi, Rmi, Rpi];

pub(super) fn decode(m: &mut Modifiers) -> Result<Scalar, Unsupported> {
    if m.take(Keyword::Pack) {
        return pack(m);
    }
    let (to, from) = (m.any_type()?, m.any_type()?);
    if to.is_integer() && from.is_integer() {
        let [to, from] = [to, from].map(IntegerType::with_layout_of);
        return Ok(Scalar::Resize { to, from, saturate: m.take(Keyword::Sat) });
    }
    let is_ordinary = |ty: Type| ty.is_integer() || matches!(ty, F16 | Bf16 | F32 | F64);
    let convert = match (is_ordinary(to), is_ordinary(from)) {
        (true, true) => ordinary(to, from, m),
        (true, false) => Err(Unsupported::Type(from)),
        (false, _) => special(to, from, m),
    };
    convert.map(Scalar::Convert)
}

/// Between integers and the types that have arithmetic.
fn ordinary(to: Type, from: Type, m: &mut Modifiers) -> Result<Convert, Unsupported> {
    let to_integral = to.is_integer() || to == from;
    let rounding = m.rounding(if to_integral { INTEGRAL } else { DIRECTIONS })?;
    let is_lossy = to.is_integer() || from.is_integer() || to.bits() < from.bits();
    if is_lossy && rounding.is_none() {
        return Err(m.missing("a rounding modifier"));
    }
    let is_to_half = matches!((to, from), (F16 | Bf16, F32));
    let clamp = if m.take(Keyword::Sat) {
        to.is_float().then_some(Clamp::Unit)
    } else {
        (is_to_half && m.take(Keyword::Relu)).then_some(Clamp::Relu)
    };
    Ok(Convert {
        rounding: mode(rounding),
        to_integral: to_integral && rounding.is_some(),
        flush: (to == F32 || from == F32) && m.take(Keyword::Ftz),
        clamp,
        keeps_finite: is_to_half && m.take(Keyword::Satfinite),
        ..Convert::new(to, from)
    })
}

/// To `.tf32` or a packed type.
fn special(to: Type, from: Type, m: &mut Modifiers) -> Result<Convert, Unsupported> {
    let is_tiny = |ty| matches!(ty, E4m3x2 | E5m2x2 | E2m3x2 | E3m2x2 | E2m1x2);
    let roundings: &[Rounding] = match (to, from) {
        (Tf32, F32) => &[Rna, Rn, Rz],
        (F16x2 | Bf16x2, F32) => &[Rn, Rz],
        (Ue8m0x2, F32 | Bf16x2) => &[Rz, Rp],
        (Bf16x2, Ue8m0x2) => &[Rn],
        (F16x2 | Bf16x2, _) if is_tiny(from) => &[Rn],
        (_, F32 | F16x2 | Bf16x2) if is_tiny(to) => &[Rn, Rz],
        (Tf32 | F16x2 | Bf16x2 | Ue8m0x2, _) => return Err(Unsupported::Type(from)),
        _ => return Err(Unsupported::Type(if is_tiny(to) { from } else { to })),
    };
    let rounding = m.rounding(roundings)?.ok_or_else(|| m.missing("a rounding modifier"))?;
    let keeps_finite = m.take(Keyword::Satfinite);
    if is_tiny(to) && !keeps_finite {
        return Err(m.missing("`.satfinite`"));
    }
    let clamp = (to != Ue8m0x2 && m.take(Keyword::Relu)).then_some(Clamp::Relu);
    Ok(Convert { rounding: mode(Some(rounding)), clamp, keeps_finite, ..Convert::new(to, from) })
}

fn pack(m: &mut Modifiers) -> Result<Scalar, Unsupported> {
    let to = m.type_among(&[U2, S2, U4, S4, U8, S8, U16, S16])?;
    m.type_among(&[S32])?;
    if to.bits() < 16 {
        m.type_among(&[B32])?;
    }
    if !m.take(Keyword::Sat) {
        return Err(m.missing("`.sat`"));
    }
    Ok(Scalar::Pack(IntegerType::with_layout_of(to)))
}
