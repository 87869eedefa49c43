//! Instructions: a guard, a mnemonic and operands.

use std::borrow::Cow;

use nom::Parser;
use nom::multi::many0;

use super::body::BodyParser;
use super::fault::{Parsed, expected};
use super::operand::Place;
use super::scope::Role;
use super::token::{between, byte_at, eat, mnemonic_end, name, skip, word};
use crate::{Entry, Guard, Mnemonic, Opcode, Operand};

impl<'a> BodyParser<'a> {
    /// From the `@` on.
    pub(super) fn guarded_instruction(&mut self, start: &'a str) -> Parsed<'a, ()> {
        let negation = eat(&start[1..], b'!');
        let input = negation.unwrap_or(&start[1..]);
        let (rest, predicate) = match self.plain_register(input, 0) {
            Some((end, register)) => (&input[end..], register),
            None => self.symbol(input, Role::Value)?,
        };
        let input = skip(rest);
        name(input).map_err(|_| expected(input, "an instruction"))?;
        self.instruction(start, Some(Guard { predicate, negated: negation.is_some() }), input)
    }

    /// `input` starts with the opcode, and `start` with the guard if there is one.
    pub(super) fn instruction(
        &mut self,
        start: &'a str,
        guard: Option<Guard>,
        input: &'a str,
    ) -> Parsed<'a, ()> {
        let (mut rest, mnemonic) = self.mnemonic(input)?;
        let first = self.body.operands.len();
        let end = loop {
            if let Some(end) = self.plain_operands(&mut rest) {
                break end;
            }
            let before = &self.body.operands[first..];
            if let Some(end) = eat(rest, b';').filter(|_| before.is_empty()) {
                break end;
            }
            let place = next_place(self.body.mnemonics[mnemonic as usize].opcode(), before);
            let (after, operand) = self.operand(rest, place)?;
            self.body.operands.push(operand);
            match eat(after, b',') {
                Some(next) => rest = next,
                None => break eat(after, b';').ok_or_else(|| expected(after, "`,` or `;`"))?,
            }
        };
        let last = self.body.operands.len();
        let span = self.offsets.span(start, end);
        if last - first < self.body.mnemonics[mnemonic as usize].fewest_operands.into() {
            return Err(expected(&start[span.range().len() - 1..], "another operand"));
        }
        let operands = (first as u32, last as u32);
        self.body.entries.push(Entry::Instruction { guard, mnemonic, operands, span });
        Ok((end, ()))
    }

    #[inline(always)]
    fn mnemonic(&mut self, input: &'a str) -> Parsed<'a, u32> {
        let (text, rest) = input.split_at(mnemonic_end(input));
        let rest = skip(rest);
        match self.mnemonics.get(text) {
            Some(&known) if byte_at(rest, 0) != b'.' => Ok((rest, known)),
            _ => self.new_mnemonic(input),
        }
    }

    /// One that is not in the table, or that has gaps between its words.
    #[cold]
    fn new_mnemonic(&mut self, input: &'a str) -> Parsed<'a, u32> {
        let (rest, (opcode, words)) = (name, many0(word)).parse(input)?;
        if !byte_at(opcode, 0).is_ascii_alphabetic() && byte_at(opcode, 0) != b'_' {
            return Err(expected(input, "an instruction, a label or `}`"));
        }
        if let Some(after_dot) = eat(rest, b'.') {
            return Err(expected(after_dot, "a modifier"));
        }
        let (mnemonic, text) = (Mnemonic::new(opcode, &words), between(input, rest));
        let has_gaps = text.len() > words.iter().fold(opcode.len(), |sum, word| sum + 1 + word.len());
        let key = if has_gaps { Cow::Owned(mnemonic.to_string()) } else { text.into() };
        let index = *self.mnemonics.entry(key).or_insert_with(|| {
            self.body.mnemonics.push(mnemonic);
            self.body.mnemonics.len() as u32 - 1
        });
        Ok((rest, index))
    }
}

fn next_place(opcode: Option<Opcode>, before: &[Operand<'_>]) -> Place {
    let role = match (opcode, before) {
        (Some(Opcode::Bra), []) | (Some(Opcode::Brx), [_]) => Role::Label,
        (Some(Opcode::Call), [] | [Operand::List(_)]) => Role::Callee,
        (Some(Opcode::Mov | Opcode::Cvt), [_]) => Role::MoveSource,
        _ => Role::Value,
    };
    Place { role, takes_lists: opcode == Some(Opcode::Call) }
}
