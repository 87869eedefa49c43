//! Divisions that a compiler adds, and the author did not write. Both are matched as peepholes.
//!
//! LLVM's runtime unrolling computes `(distance / step + 1) & 3` to choose where an unrolled loop starts, and its
//! `BypassSlowDivision` puts a 32-bit `div` beside a 64-bit one.

use rustc_hash::FxHashSet;

use crate::code::{InstId, Kind, Value};
use crate::ssa::Program;

/// Instructions after a division in which a compiler works out how an unrolled loop starts.
const WINDOW: u32 = 24;

/// Whether an instruction's result, masked to an unrolling remainder, goes into a comparison and nowhere else nearby.
pub(crate) fn only_steers(Program { code, .. }: &Program<'_>, id: InstId) -> bool {
    let mut derived: FxHashSet<Value> = code.written(&code.insts[id]).collect();
    let mut is_masked = false;
    for inst in
        (id.0 + 1..code.insts.end().0).take(WINDOW as usize).map(|next| &code.insts[InstId(next)])
    {
        if code.read(inst).any(|value| derived.contains(&value)) {
            match inst.op.kind {
                Kind::And => is_masked = true,
                Kind::Add | Kind::Not | Kind::Convert => {}
                Kind::Compare(_) if is_masked => return true,
                _ => return false,
            }
            derived.extend(code.written(inst));
        }
    }
    false
}

/// Whether it is the 32-bit shortcut that LLVM puts beside a 64-bit division, for operands that turn out small.
pub(crate) fn is_fast_path(Program { code, values, .. }: &Program<'_>, id: InstId) -> bool {
    let narrowing =
        values.def_inst(code.source(&code.insts[id], 0)).map(|narrowing| &code.insts[narrowing]);
    let Some(dividend) =
        narrowing.filter(|inst| inst.op.kind == Kind::Convert).map(|inst| code.source(inst, 0))
    else {
        return false;
    };
    let mut nearby = (id.0.saturating_sub(WINDOW)..code.insts.end().0)
        .take(2 * WINDOW as usize)
        .map(|other| &code.insts[InstId(other)]);
    nearby.any(|other| {
        matches!(other.op.kind, Kind::Div | Kind::Rem) && code.source(other, 0) == dividend
    })
}
