//! Bit-field and other rare integer instructions.

use ptxlens_parser::{Keyword, Opcode};

use super::columns::{Column, Width};
use super::doubt::Doubts;
use super::sums::{Store, Sum};
use crate::code::{Inst, Kind};

impl Store {
    pub(super) fn bit_operation(
        &mut self,
        inst: &Inst<'_>,
        sources: &[Sum],
        doubts: &mut Doubts,
    ) -> Option<Sum> {
        let (opcode, width) = (inst.op.opcode?, Width::of(inst.op.ty));
        if !inst.op.ty.is_integer() || !inst.op.is_known {
            return None;
        }
        if let (Opcode::Bfe, &[value, start, length]) = (opcode, sources)
            && value.concrete().is_none()
            && !width.is_signed
        {
            let mask = 1i64.checked_shl(length.constant()?.try_into().ok()?)?.wrapping_sub(1);
            let shifted = self.binary(Kind::Shr, width, value, start, doubts)?;
            return self.binary(Kind::And, width, shifted, Sum::of(mask), doubts);
        }
        let mut columns = [Column::ZERO; 4];
        for (column, source) in columns.iter_mut().zip(sources) {
            *column = source.concrete()?;
        }
        let operation = operation(inst, opcode, width)?;
        if let [Some(a), Some(b), Some(c), Some(d)] = columns.map(Column::constant) {
            return Some(Sum::of(operation([a, b, c, d])));
        }
        let built = self.columns.build(|all, out| {
            out.iter_mut().enumerate().for_each(|(thread, out)| {
                *out = operation(columns.map(|column| all.at(column, thread)))
            });
        });
        Some(built.into())
    }
}

/// What the instruction does for one thread.
fn operation(
    inst: &Inst<'_>,
    opcode: Opcode,
    width: Width,
) -> Option<impl Fn([i64; 4]) -> i64 + use<>> {
    use Opcode::*;
    let has_mode = inst.mnemonic?.modifiers().len() > 1;
    let is_handled = match opcode {
        Bfe | Bfi | Shf | Popc | Clz | Brev | Cnot => true,
        Prmt | Lop3 => !has_mode,
        Bfind => !has_mode && !width.is_signed,
        _ => false,
    };
    let (is_left, clamps, bits) =
        (inst.has(Keyword::L), inst.has(Keyword::Clamp), u32::from(width.bits));
    let unsigned = Width { is_signed: false, ..width };
    let ones = |count: u32| u64::MAX.checked_shr(64 - count.min(64)).unwrap_or(0);
    is_handled.then_some(move |sources: [i64; 4]| {
        let [a, b, c, d] = sources.map(|source| unsigned.wrap(source) as u64);
        let byte = |value: u64| u32::from(value as u8);
        let both = b << 32 | a & 0xffff_ffff;
        let result = match opcode {
            Bfe if byte(c) == 0 => 0,
            Bfe => {
                let shifted = if width.is_signed {
                    (width.wrap(a as i64) >> byte(b).min(63)) as u64
                } else {
                    a.checked_shr(byte(b)).unwrap_or(0)
                };
                Width { bits: byte(c).min(bits) as u8, ..width }.wrap(shifted as i64) as u64
            }
            Bfi => {
                let field = ones(byte(d)).checked_shl(byte(c)).unwrap_or(0);
                b & !field | a.wrapping_shl(byte(c)) & field
            }
            Shf => {
                let by = if clamps { c.min(32) } else { c & 31 };
                if is_left { both << by >> 32 } else { both >> by }
            }
            Prmt => (0..4).fold(0, |result, place| {
                let selector = c >> (4 * place);
                let picked = (both >> (8 * (selector & 7))) as u8;
                result
                    | u64::from(if selector & 8 == 0 { picked } else { (picked as i8 >> 7) as u8 })
                        << (8 * place)
            }),
            Lop3 => (0..8).filter(|row| d >> row & 1 == 1).fold(0, |result, row| {
                let literal = |value: u64, bit: i32| if row & bit == 0 { !value } else { value };
                result | literal(a, 4) & literal(b, 2) & literal(c, 1)
            }),
            Popc => a.count_ones().into(),
            Clz => (a.leading_zeros() - (64 - bits)).into(),
            Brev => a.reverse_bits() >> (64 - bits),
            Bfind => a.checked_ilog2().unwrap_or(u32::MAX).into(),
            _ => u64::from(a == 0),
        };
        result as i64
    })
}
