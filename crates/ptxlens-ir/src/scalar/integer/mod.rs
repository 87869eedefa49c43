//! Integer arithmetic and logic.
//!
//! Widths and signs are captured values, not type parameters: they reduce to masks that a loop
//! hoists, and one closure then serves every type.

mod arithmetic;
mod bits;
mod extended;
mod op;
mod types;

pub use extended::{CarryOp, ExtendedOp};
pub use op::{Direction, Half, IntegerOp, OutOfRange, PermuteMode, Product};
use ptxlens_parser::Type;
pub use types::IntegerType;

use self::arithmetic::{
    divide, dot_product, maximum, minimum, multiply_24, multiply_carryless, multiply_high,
    multiply_wide, remainder,
};
use super::{Outcome, Scalar, Visitor, is_true};

#[inline(always)]
pub(super) fn specialize<V: Visitor>(op: IntegerOp, ty: IntegerType, v: V) -> V::Output {
    use IntegerOp::*;
    let cut = move |value| ty.truncate(value);
    let add = move |a: u64, b| cut(a.wrapping_add(b));
    let add_saturated = move |a, b| ty.saturate(ty.number(a) + ty.number(b));
    let relu = move |value| value & !ty.sign_fill(value);
    match op {
        Add => v.visit(move |[a, b]| add(a, b)),
        Sub => v.visit(move |[a, b]| cut(a.wrapping_sub(b))),
        AddSat => v.visit(move |[a, b]| add_saturated(a, b)),
        SubSat => v.visit(move |[a, b]| ty.saturate(ty.number(a) - ty.number(b))),
        Mul(Product::Low) => v.visit(move |[a, b]| cut(a.wrapping_mul(b))),
        Mul(Product::High) => v.visit(move |[a, b]| multiply_high(ty, a, b)),
        Mul(Product::Wide) => v.visit(move |[a, b]| ty.doubled().truncate(multiply_wide(ty, a, b))),
        Mad(Product::Low) => v.visit(move |[a, b, c]| add(a.wrapping_mul(b), c)),
        Mad(Product::High) => v.visit(move |[a, b, c]| add(multiply_high(ty, a, b), c)),
        Mad(Product::Wide) => {
            v.visit(move |[a, b, c]| ty.doubled().truncate(multiply_wide(ty, a, b).wrapping_add(c)))
        }
        MadHighSat => v.visit(move |[a, b, c]| add_saturated(multiply_high(ty, a, b), c)),
        Mul24(half) => v.visit(move |[a, b]| multiply_24(ty, half, a, b)),
        Mad24(half) => v.visit(move |[a, b, c]| add(multiply_24(ty, half, a, b), c)),
        Mad24HighSat => {
            v.visit(move |[a, b, c]| add_saturated(multiply_24(ty, Half::High, a, b), c))
        }
        Clmad(half) => v.visit(move |[a, b, c]| cut(multiply_carryless(half, a, b) ^ c)),
        Sad => v.visit(move |[a, b, c]| add(ty.rank(a).abs_diff(ty.rank(b)), c)),
        Div => v.visit(move |[a, b]| divide(ty, a, b)),
        Rem => v.visit(move |[a, b]| remainder(ty, a, b)),
        Min => v.visit(move |[a, b]| minimum(ty, a, b)),
        Max => v.visit(move |[a, b]| maximum(ty, a, b)),
        MinRelu => v.visit(move |[a, b]| relu(minimum(ty, a, b))),
        MaxRelu => v.visit(move |[a, b]| relu(maximum(ty, a, b))),
        Abs => v.visit(move |[a]| cut((a ^ ty.sign_fill(a)).wrapping_sub(ty.sign_fill(a)))),
        Neg => v.visit(move |[a]| cut(a.wrapping_neg())),
        Dp4a { b_is_signed } => {
            v.visit(move |[a, b, c]| add(dot_product::<4>(a, ty.is_signed, b, b_is_signed), c))
        }
        Dp2a { half, b_is_signed } => v.visit(move |[a, b, c]| {
            let b = if half == Half::High { b >> 16 } else { b };
            add(dot_product::<2>(a, ty.is_signed, b, b_is_signed), c)
        }),
        And => v.visit(move |[a, b]| cut(a & b)),
        Or => v.visit(move |[a, b]| cut(a | b)),
        Xor => v.visit(move |[a, b]| cut(a ^ b)),
        Not => v.visit(move |[a]| cut(!a)),
        Cnot => v.visit(move |[a]| u64::from(cut(a) == 0)),
        Lop3 => v.visit(move |[a, b, c, table]| cut(bits::look_up(a, b, c, table))),
        Lop3Test(combine) => v.visit_with_flag(move |[a, b, c, table, q]| {
            let value = cut(bits::look_up(a, b, c, table));
            Outcome { value, flag: combine.apply(value != 0, is_true(q)) }
        }),
        Shl => v.visit(move |[a, b]| cut(a.unbounded_shl(b as u32))),
        Shr => v.visit(move |[a, b]| bits::shift_right(ty, a, b as u32)),
        Shf(direction, mode) => {
            v.visit(move |[a, b, c]| bits::funnel_shift(direction, a, b, mode.limit(c)))
        }
        // Positions and lengths are 8 bits wide.
        Bfe => v.visit(move |[a, b, c]| bits::extract(ty, a, b as u32 & 0xff, c as u32 & 0xff)),
        Bfi => {
            v.visit(move |[a, b, c, d]| cut(bits::insert(a, b, c as u32 & 0xff, d as u32 & 0xff)))
        }
        Bmsk(mode) => v.visit(move |[a, b]| cut(bits::field(mode.limit(a), mode.limit(b)))),
        Szext(mode) => v.visit(move |[a, b]| bits::extract(ty, a, 0, mode.limit(b))),
        Prmt(mode) => v.visit(move |[a, b, c]| bits::permute(a, b, mode.selector(c))),
        Popc => v.visit(move |[a]| cut(a).count_ones().into()),
        Clz => v.visit(move |[a]| bits::leading_zeros(ty, a).into()),
        Brev => v.visit(move |[a]| a.reverse_bits() >> (64 - ty.width())),
        Bfind { shift_amount } => {
            v.visit(move |[a]| bits::find_highest(ty, a, shift_amount).into())
        }
        Fns => v.visit(move |[a, b, c]| bits::find_nth(a as u32, b as u32, c as i32).into()),
    }
}

#[inline(always)]
pub(super) fn specialize_packed<V: Visitor>(op: IntegerOp, ty: Type, v: V) -> V::Output {
    if matches!(op, IntegerOp::Neg | IntegerOp::Abs) {
        v.visit(move |[a]| each_element(op, ty, a, 0))
    } else {
        v.visit(move |[a, b]| each_element(op, ty, a, b))
    }
}

fn each_element(op: IntegerOp, packed: Type, a: u64, b: u64) -> u64 {
    let bits = if matches!(packed, Type::U8x4 | Type::S8x4) { 8 } else { 16 };
    let element = IntegerType { bits, is_signed: packed.is_signed() };
    (0..32).step_by(bits.into()).fold(0, |result, shift| {
        result | Scalar::Integer(op, element).evaluate(&[a >> shift, b >> shift]) << shift
    })
}
