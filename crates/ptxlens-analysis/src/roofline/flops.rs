//! The floating-point operations of one instruction, per thread.

use ptxlens_parser::{Class, Keyword, Opcode, Type};
use ptxlens_report::Unit;

use crate::code::{Inst, Kind};

pub(crate) enum Arithmetic {
    None,
    Float(Unit, f64),
    Integer,
    /// A matrix product whose shape is in a descriptor.
    UnknownShape,
}

/// A fused multiply-add is two. Any other sum, product, quotient, root or transcendental is one. Signs, minima,
/// comparisons and conversions are none.
#[inline(always)]
pub(crate) fn arithmetic(inst: &Inst<'_>) -> Arithmetic {
    use Opcode::*;
    let Some(opcode) = inst.op.opcode else { return Arithmetic::None };
    if inst.op.kind == Kind::Mma {
        return matrix_work(inst).unwrap_or(Arithmetic::UnknownShape);
    }
    if !inst.op.ty.is_float() {
        let is_arithmetic = matches!(
            opcode.class(),
            Class::Arithmetic | Class::Division | Class::Logic | Class::Video
        );
        return if is_arithmetic { Arithmetic::Integer } else { Arithmetic::None };
    }
    let operations = match opcode {
        Fma | Mad => 2,
        Add | Sub | Mul | Div => 1,
        Atom | Red if inst.has(Keyword::Add) => {
            inst.mnemonic.map_or(1, |mnemonic| mnemonic.vector_length())
        }
        _ if opcode.class() == Class::Transcendental => 1,
        _ => return Arithmetic::None,
    };
    let (unit, parts) = match inst.op.ty {
        Type::F64 => (Unit::F64, 1),
        Type::F32 => (Unit::F32, 1),
        Type::F32x2 => (Unit::F32, 2),
        ty => (Unit::F16, ty.bits() / 16),
    };
    Arithmetic::Float(unit, f64::from(operations * parts))
}

fn matrix_work(inst: &Inst<'_>) -> Option<Arithmetic> {
    let mnemonic = inst.mnemonic?;
    let shape = mnemonic.shape()?;
    // Types are those of D, A, B and C. `wmma` on f16 names only D and C.
    let input = if mnemonic.types().count() > 2 { mnemonic.types().nth(1)? } else { Type::F16 };
    let unit = match (input, input.bits()) {
        (Type::F64, _) => Unit::TensorF64,
        (Type::Tf32, _) => Unit::TensorTf32,
        (_, 4) if !input.is_float() => Unit::TensorInt4,
        _ if !input.is_float() => Unit::TensorInt,
        (_, 16) => Unit::TensorF16,
        (_, 4) if inst.has(Keyword::KindMxf4) || inst.has(Keyword::KindMxf4nvf4) => Unit::TensorF4,
        _ => Unit::TensorF8,
    };
    let threads = match inst.op.opcode? {
        Opcode::Wgmma => 128.0,
        // Each group of eight threads works out a product of its own.
        Opcode::Mma if input == Type::F16 && (shape.m, shape.n, shape.k) == (8, 8, Some(4)) => 8.0,
        _ => 32.0,
    };
    // Half of a sparse operand is zeros, which are not multiplied.
    let density =
        if inst.has(Keyword::Sp) || inst.has(Keyword::SpOrderedMetadata) { 0.5 } else { 1.0 };
    Some(Arithmetic::Float(
        unit,
        2.0 * f64::from(shape.m) * f64::from(shape.n) * f64::from(shape.k?) * density / threads,
    ))
}
