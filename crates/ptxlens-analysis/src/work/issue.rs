//! The machine instructions that ptxas makes of each PTX instruction.
//!
//! Expansions are those of ptxas 13.5 for sm_80 and sm_90, read with nvdisasm, without their slow paths. Dead code,
//! copies and what fits in another instruction's operand are free: in `w = mul.wide i, 4; p = base + w; load [p + 8]`
//! only the sum and the load are issued.

use ptxlens_ir::index::Table;
use ptxlens_parser::{Class, Keyword, Opcode, SpecialRegister, StateSpace, Type};

use crate::code::{Code, Inst, InstId, Kind, Operand, Product};
use crate::dataflow::Demand;
use crate::facts::Facts;
use crate::ssa::{Program, Values};

/// Machine instructions: in all, and for each arithmetic unit that has a rate of its own.
#[derive(Clone, Copy, Default)]
pub(super) struct Issue {
    pub(super) total: u8,
    pub(super) f32: u8,
    pub(super) f64: u8,
    pub(super) f16: u8,
    pub(super) special: u8,
}

impl Issue {
    const FREE: Self = Self::plain(0);

    const fn plain(total: u8) -> Self {
        Self { total, f32: 0, f64: 0, f16: 0, special: 0 }
    }

    const fn special(total: u8, special: u8) -> Self {
        Self { special, ..Self::plain(total) }
    }

    /// One special function, refined or scaled in single precision.
    const fn single(total: u8, f32: u8) -> Self {
        Self { f32, ..Self::special(total, 1) }
    }

    const fn double(total: u8, f64: u8) -> Self {
        Self { f64, ..Self::special(total, 1) }
    }
}

/// What a value goes into. Of several uses, the greatest holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    None,
    /// Only the bases of addresses, which take a constant offset.
    Address,
    /// One integer sum, which can shift, multiply or add a third operand.
    OneSum,
    /// One logical operation, which can have a third operand.
    OneLogic,
    Other,
}

pub(super) fn issues(facts: &Facts<'_>) -> Table<InstId, Issue> {
    let Program { code, cfg, values } = &facts.program;
    let mut uses = Table::filled(values.len(), Use::None);
    for phi in cfg.blocks().flat_map(|block| &values.phis[block]) {
        phi.inputs.iter().for_each(|&input| uses[input] = Use::Other);
    }
    // A function that is not inlined has no data flow, and only a run counts it.
    let unfollowed = |(id, inst): (InstId, &Inst<'_>)| {
        Issue::plain((id > code.exit && inst.op.opcode != Some(Opcode::Mov)).into())
    };
    let mut issues: Table<InstId, Issue> = code.insts.iter().map(unfollowed).collect();
    // Backwards, so that each value's uses are known.
    for id in cfg.blocks().rev().flat_map(|block| cfg.insts(block).rev()) {
        let inst = &code.insts[id];
        let result = code.written(inst).max_by_key(|&value| facts.demands[value]);
        let demand = result.map_or(Demand::None, |value| facts.demands[value]);
        if inst.op.kind.is_pure() && demand == Demand::None {
            continue;
        }
        let used = result.map_or(Use::Other, |value| uses[value]);
        let words = if inst.op.ty.bits() == 64 && demand == Demand::All { 2 } else { 1 };
        issues[id] = issue(&facts.program, inst, used, words);
        let is_folded = issues[id].total == 0;
        for (index, input) in code.operands[inst.input_range()].iter().enumerate() {
            let this = match inst.op.kind {
                kind if kind.has_address() && index == 0 => Use::Address,
                Kind::ToGeneric | Kind::FromGeneric => used,
                Kind::Add if is_folded && used == Use::Address => used,
                Kind::Add | Kind::Sub if !is_folded && index < 2 => Use::OneSum,
                Kind::And | Kind::Or | Kind::Xor if !is_folded && index == 0 => Use::OneLogic,
                _ => Use::Other,
            };
            if let Some(value) = input.value() {
                uses[value] = match (uses[value], this) {
                    (Use::None, _) | (Use::Address, Use::Address) => this,
                    _ => Use::Other,
                };
            }
        }
    }
    issues
}

/// `words` is 2 for a 64-bit operation whose high half is needed.
fn issue(
    Program { code, values, .. }: &Program<'_>,
    inst: &Inst<'_>,
    used: Use,
    words: u8,
) -> Issue {
    let constant = values.constant(code, code.source(inst, 1));
    let is_guarded = code.guard(inst).is_some();
    Issue::plain(match inst.op.kind {
        Kind::Nop | Kind::InlinedCall | Kind::ToGeneric | Kind::FromGeneric => 0,
        Kind::Move | Kind::Select if is_guarded => words,
        Kind::Move => match code.source(inst, 0) {
            Operand::Special(SpecialRegister::Ntid | SpecialRegister::Nctaid, _) => 0,
            source => u8::from(matches!(source, Operand::Special(..))),
        },
        Kind::Pack => u8::from(inst.op.ty.bits() <= 32),
        Kind::Unpack => 0,
        Kind::Convert => {
            u8::from(inst.op.ty.bits() == 64 && inst.op.source_ty.is_signed() && words == 2)
        }
        Kind::Load if matches!(inst.op.space, Some(StateSpace::Param | StateSpace::Const)) => {
            u8::from(values.moved(code, code.source(inst, 0)).value().is_some())
        }
        Kind::Add if constant.is_some() && used == Use::Address => 0,
        Kind::Or if constant.is_some() && used == Use::Address => 0,
        Kind::Add | Kind::Mul(Product::Low) if used == Use::OneSum && words == 1 => 0,
        Kind::Mul(Product::Wide) if used == Use::OneSum => 0,
        Kind::Shl if used == Use::OneSum && constant.is_some() => 0,
        Kind::Add if words == 2 && is_wide_product(code, values, inst) => 1,
        Kind::And | Kind::Or | Kind::Xor if used == Use::OneLogic => 0,
        Kind::Not => 0,
        Kind::Mul(Product::Low) | Kind::Mad(Product::Low) if words == 2 => 4,
        Kind::Mul(Product::High) | Kind::Mad(Product::High) if inst.op.ty.bits() == 64 => 7,
        Kind::Div | Kind::Rem => return division(inst, constant),
        Kind::Min | Kind::Max if words == 2 => 4,
        Kind::Compare(_) if inst.op.ty == Type::F64 => return Issue { f64: 1, ..Issue::plain(1) },
        Kind::Compare(_) => inst.op.ty.bits().div_ceil(32) as u8,
        Kind::Other if inst.op.opcode == Some(Opcode::Cvt) => return conversion(inst),
        Kind::Other if inst.op.ty.is_float() => return float(inst),
        Kind::Other => match inst.op.opcode {
            Some(Opcode::Bfe | Opcode::Bfi) => {
                if constant.is_some() {
                    2
                } else {
                    4
                }
            }
            Some(Opcode::Clz) => return Issue::special(2, 1),
            Some(Opcode::Popc | Opcode::Brev | Opcode::Bfind) => {
                return Issue::special(words, words);
            }
            _ => 1,
        },
        Kind::Branch => u8::from(is_guarded || inst.op.opcode != Some(Opcode::Bra)),
        // One machine instruction for each register of a fragment, and two for a 16x16x16 product.
        Kind::LoadFragment | Kind::StoreFragment => 4,
        Kind::Mma if inst.op.opcode == Some(Opcode::Wmma) => 2,
        kind if kind.is_pure() => words,
        _ => 1,
    })
}

fn is_wide_product(code: &Code<'_>, values: &Values, sum: &Inst<'_>) -> bool {
    let mut definitions = code.sources(sum).iter().filter_map(|&source| values.def_inst(source));
    definitions.any(|id| code.insts[id].op.kind == Kind::Mul(Product::Wide))
}

fn division(inst: &Inst<'_>, divisor: Option<i64>) -> Issue {
    let is_signed = inst.op.ty.is_signed();
    match (divisor, inst.op.ty.bits()) {
        (Some(divisor), bits) if divisor.count_ones() == 1 => {
            Issue::plain(bits.div_ceil(32) as u8 * if is_signed { 3 } else { 1 })
        }
        (_, 64) => Issue::special(if is_signed { 88 } else { 72 }, 3),
        (Some(_), _) => Issue::special(if is_signed { 18 } else { 14 }, 3),
        (None, _) => Issue::special(if is_signed { 25 } else { 18 }, 3),
    }
}

fn conversion(inst: &Inst<'_>) -> Issue {
    match (inst.op.ty, inst.op.source_ty) {
        // Doubles are converted at the rate of the slower of the two units.
        (Type::F64, _) | (_, Type::F64) => Issue::double(1, 1),
        (Type::F32, Type::F32) if inst.has(Keyword::Sat) => Issue { f32: 1, ..Issue::plain(1) },
        (to, from) if to == from || to.is_float() != from.is_float() => Issue::special(1, 1),
        _ => Issue::plain(1),
    }
}

fn float(inst: &Inst<'_>) -> Issue {
    use Opcode::*;
    let Some(opcode) = inst.op.opcode else { return Issue::plain(1) };
    // Without `.ftz`, an approximation scales subnormal operands before and after.
    let (is_approximate, flushes) = (inst.has(Keyword::Approx), inst.has(Keyword::Ftz));
    match (opcode, inst.op.ty) {
        (Neg | Abs, _) => Issue::FREE,
        (Rcp | Rsqrt, Type::F64) if flushes => Issue::special(2, 1),
        (Div, Type::F64) => Issue::double(14, 8),
        (Rcp, Type::F64) => Issue::double(10, 5),
        (Sqrt, Type::F64) => Issue::double(15, 8),
        (Rsqrt, Type::F64) => Issue::double(11, 5),
        (Min | Max, Type::F64) => Issue { f64: 1, ..Issue::plain(5) },
        (_, Type::F64) => Issue { f64: 1, ..Issue::plain(1) },
        (Div, _) if is_approximate => {
            if flushes {
                Issue::single(2, 1)
            } else {
                Issue::single(5, 3)
            }
        }
        (Div, _) if inst.has(Keyword::Full) => {
            if flushes {
                Issue::single(5, 3)
            } else {
                Issue::single(8, 5)
            }
        }
        // Each of the next three has two more instructions that mark where its slow path rejoins.
        (Div, _) => Issue::single(10, 5),
        (Rcp, _) if !is_approximate => Issue::single(11, 3),
        (Sqrt, _) if !is_approximate => Issue::single(11, 4),
        (Sin | Cos, _) => Issue::single(2, 1),
        (Ex2 | Tanh, Type::F16x2 | Type::Bf16x2) => Issue::special(3, 2),
        (Rcp, _) if !flushes => Issue::single(7, 2),
        (Sqrt | Rsqrt | Ex2 | Lg2, Type::F32) if !flushes => Issue::single(4, 2),
        _ if matches!(opcode.class(), Class::Transcendental | Class::Division) => {
            Issue::special(1, 1)
        }
        (Add | Sub | Mul | Fma | Mad, Type::F32) => Issue { f32: 1, ..Issue::plain(1) },
        (Add | Sub | Mul | Fma, Type::F32x2) => Issue { f32: 2, ..Issue::plain(1) },
        (Add | Sub | Mul | Fma, _) => Issue { f16: 1, ..Issue::plain(1) },
        _ => Issue::plain(1),
    }
}
