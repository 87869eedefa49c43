//! The video instructions, which work on the bytes and halves of a word.

use ptxlens_ir::{Operand, Subwords};
use ptxlens_parser::{Comparison, Keyword, Modifier, Opcode, Type};

use super::Form;
use crate::program::lower::{Decoded, Lowering};
use crate::program::op::{Op, Slot};
use crate::program::operands::MALFORMED;

pub(crate) struct Video {
    pub(crate) to: Slot,
    pub(crate) sources: [Slot; 3],
    /// Without its number: `vadd4` is `Vadd`.
    operation: Operation,
    /// 1, 2 or 4.
    parts: usize,
    /// Of the result, `a` and `b`.
    is_signed: [bool; 3],
    selectors: [Option<Subwords>; 3],
    /// Of `a`, `b` and `c`.
    is_negated: [bool; 3],
    saturates: bool,
    /// How the result is combined with `c`.
    combines: Option<Keyword>,
}

#[derive(Clone, Copy)]
enum Operation {
    Add,
    Sub,
    Average,
    Distance,
    Min,
    Max,
    Shift { is_left: bool, wraps: bool },
    Set(Comparison),
    MultiplyAdd { plus_one: bool, scale: u32 },
}

impl Lowering<'_> {
    pub(super) fn video(&mut self, form: &mut Form<'_>) -> Decoded<Op> {
        use Keyword::*;
        let name = form.opcode.name();
        let stem = name.trim_end_matches(['2', '4']);
        let mut sign = || {
            Ok::<_, ptxlens_ir::scalar::Unsupported>(
                form.modifiers.type_among(&[Type::U32, Type::S32])?.is_signed(),
            )
        };
        let is_signed = [if stem == "vset" { false } else { sign()? }, sign()?, sign()?];
        let operation = match stem {
            "vadd" => Operation::Add,
            "vsub" => Operation::Sub,
            "vavrg" => Operation::Average,
            "vabsdiff" => Operation::Distance,
            "vmin" => Operation::Min,
            "vmax" => Operation::Max,
            "vset" => Operation::Set(
                form.modifiers
                    .take_map(
                        |it| if let Modifier::Comparison(test) = it { Some(test) } else { None },
                    )
                    .ok_or(MALFORMED)?,
            ),
            "vmad" => Operation::MultiplyAdd {
                plus_one: form.has(Po),
                scale: form.modifiers.choose(&[(Shr7, 7), (Shr15, 15)]).unwrap_or(0),
            },
            _ => Operation::Shift {
                is_left: form.opcode == Opcode::Vshl,
                wraps: form.one_of(&[Clamp, Wrap]) == Some(Wrap),
            },
        };
        let split = |operand: Option<&Operand>| match operand.copied() {
            Some(Operand::Video { register, subwords, is_negated }) => {
                (Operand::Register(register), subwords, is_negated)
            }
            other => (
                other.unwrap_or(Operand::Constant(ptxlens_parser::Constant::Integer(0))),
                None,
                false,
            ),
        };
        let (to, [a, b, c]) = (split(form.to), [0, 1, 2].map(|index| split(form.from.get(index))));
        Ok(Op::Video(Box::new(Video {
            sources: [self.word(&a.0)?, self.word(&b.0)?, self.word(&c.0)?],
            to: self.destination(Some(&to.0))?.low,
            operation,
            parts: name[stem.len()..].parse().unwrap_or(1),
            is_signed,
            selectors: [to.1, a.1, b.1],
            is_negated: [a.2, b.2, c.2],
            saturates: form.has(Sat),
            combines: form.one_of(&[Add, Min, Max]),
        })))
    }
}

/// The part of some bits at an index, as a number.
fn part(bits: u64, width: u32, index: u8, is_signed: bool) -> i128 {
    let value = i128::from(bits.unbounded_shr(width * u32::from(index)) & ((1 << width) - 1));
    if is_signed && value >> (width - 1) == 1 { value - (1 << width) } else { value }
}

fn merged(word: u32, value: i128, width: u32, index: u8) -> u32 {
    let field = (((1u64 << width) - 1) as u32).unbounded_shl(width * u32::from(index));
    word & !field | (value as u32).unbounded_shl(width * u32::from(index)) & field
}

fn saturated(value: i128, width: u32, is_signed: bool) -> i128 {
    let least = if is_signed { -(1 << (width - 1)) } else { 0 };
    value.clamp(least, least + (1 << width) - 1)
}

impl Video {
    pub(crate) fn apply(&self, sources: [u32; 3]) -> u32 {
        if self.parts == 1 { self.on_one(sources) } else { self.on_each(sources) }
    }

    fn on_one(&self, [a, b, c]: [u32; 3]) -> u32 {
        let place = |operand: usize| {
            self.selectors[operand]
                .map_or((32, 0), |it| (it.bits.into(), it.indices().first().copied().unwrap_or(0)))
        };
        let [x, y] = [(a, 1), (b, 2)].map(|(word, operand)| {
            part(word.into(), place(operand).0, place(operand).1, self.is_signed[operand])
        });
        if let Operation::MultiplyAdd { plus_one, scale } = self.operation {
            let [negates_product, negates_sum] =
                [self.is_negated[0] != self.is_negated[1], self.is_negated[2]];
            let is_signed =
                self.is_signed[1] || self.is_signed[2] || negates_product || negates_sum;
            let signed = |value: i128, negates| if negates { -value } else { value };
            let sum = (signed(x * y, negates_product)
                + signed(part(c.into(), 32, 0, is_signed), negates_sum)
                + i128::from(plus_one))
                >> scale;
            return if self.saturates { saturated(sum, 32, is_signed) } else { sum } as u32;
        }
        let ((width, index), other) = (place(0), part(c.into(), 32, 0, self.is_signed[0]));
        let value = self.operate(x, y, width);
        match self.combines {
            Some(Keyword::Min) => value.min(other) as u32,
            Some(Keyword::Max) => value.max(other) as u32,
            Some(_) => (value + other) as u32,
            None => merged(c, value, width, index),
        }
    }

    /// A selector picks from the parts of `a` and then those of `b`.
    fn on_each(&self, [a, b, c]: [u32; 3]) -> u32 {
        let (width, both) = (32 / self.parts as u32, crate::lanes::join(a, b));
        let is_written =
            |index: &u8| self.selectors[0].is_none_or(|mask| mask.indices().contains(index));
        (0..self.parts as u8).filter(is_written).fold(c, |result, index| {
            let [x, y] = [1, 2].map(|operand: usize| {
                let chosen = self.selectors[operand]
                    .and_then(|it| it.indices().iter().rev().nth(index.into()).copied());
                part(
                    both,
                    width,
                    chosen.unwrap_or(index + (operand as u8 - 1) * self.parts as u8),
                    self.is_signed[operand],
                )
            });
            let value = self.operate(x, y, width);
            if self.combines.is_some() {
                result.wrapping_add(value as u32)
            } else {
                merged(result, value, width, index)
            }
        })
    }

    fn operate(&self, x: i128, y: i128, width: u32) -> i128 {
        let value = match self.operation {
            Operation::Add | Operation::MultiplyAdd { .. } => x + y,
            Operation::Sub => x - y,
            Operation::Average => (x + y + i128::from(x + y >= 0)) >> 1,
            Operation::Distance => (x - y).abs(),
            Operation::Min => x.min(y),
            Operation::Max => x.max(y),
            Operation::Shift { is_left, wraps } => {
                let by = if wraps { y as u32 & 31 } else { (y as u32).min(32) };
                if is_left { x << by } else { x >> by }
            }
            Operation::Set(test) => ptxlens_ir::scalar::Scalar::Compare(
                ptxlens_ir::scalar::Compare::new(test, Type::S64),
            )
            .evaluate(&[x as u64, y as u64])
            .into(),
        };
        if self.saturates { saturated(value, width, self.is_signed[0]) } else { value }
    }
}
