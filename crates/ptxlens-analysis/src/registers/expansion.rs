//! Instructions that the hardware does not have. ptxas expands them, often with a call to a slow path, and each needs
//! registers of its own while it runs.

use ptxlens_parser::{Keyword, Opcode, Type};

use crate::code::{Inst, Kind};
use crate::ssa::Program;

#[inline]
pub(super) fn temporaries(Program { code, values, .. }: &Program<'_>, inst: &Inst<'_>) -> u32 {
    let is_exact = || !inst.has(Keyword::Approx) && !inst.has(Keyword::Full);
    match (inst.op.kind, inst.op.opcode, inst.op.ty) {
        (Kind::Div | Kind::Rem, ..) if values.constant(code, code.source(inst, 1)).is_some() => 1,
        (Kind::Div | Kind::Rem, _, ty) if ty.bits() == 64 => 11,
        (Kind::Div | Kind::Rem, ..) => 3,
        (_, Some(Opcode::Div), Type::F64) => 14,
        (_, Some(Opcode::Sqrt | Opcode::Rcp), Type::F64) if is_exact() => 10,
        (_, Some(Opcode::Div), Type::F32) if is_exact() => 7,
        (_, Some(Opcode::Sqrt | Opcode::Rcp), Type::F32) if is_exact() => 4,
        (Kind::Call, ..) => 10,
        _ => 0,
    }
}
