//! Instructions: a guard, a mnemonic and operands.

use std::borrow::Cow;

use super::body::BodyParser;
use super::fault::{Parsed, expected};
use super::operand::Place;
use super::plain::mnemonic_key;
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
        let (rest, mnemonic) = self.mnemonic(input)?;
        self.operands(start, guard, mnemonic, rest)
    }

    /// The rest of an instruction, after its mnemonic.
    #[inline(always)]
    pub(super) fn operands(
        &mut self,
        start: &'a str,
        guard: Option<Guard>,
        mnemonic: u32,
        mut rest: &'a str,
    ) -> Parsed<'a, ()> {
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

    fn mnemonic(&mut self, input: &'a str) -> Parsed<'a, u32> {
        let (text, rest) = input.split_at(mnemonic_end(input));
        match self.known_mnemonic(text) {
            Some(known) if eat(rest, b'.').is_none() => Ok((rest, known)),
            _ => self.new_mnemonic(input),
        }
    }

    fn known_mnemonic(&self, text: &str) -> Option<u32> {
        match mnemonic_key(text) {
            Some(key) => self.short_mnemonics.get(&key).copied(),
            None => self.long_mnemonics.get(text).copied(),
        }
    }

    /// One that is not in the table, or that has gaps between its words.
    fn new_mnemonic(&mut self, input: &'a str) -> Parsed<'a, u32> {
        let (mut rest, opcode) = name(input)?;
        if !byte_at(opcode, 0).is_ascii_alphabetic() && byte_at(opcode, 0) != b'_' {
            return Err(expected(input, "an instruction, a label or `}`"));
        }
        let mut length = opcode.len();
        let words = std::iter::from_fn(|| {
            let found;
            (rest, found) = word(rest).ok()?;
            length += 1 + found.len();
            Some(found)
        });
        let mnemonic = Mnemonic::new(opcode, words);
        if let Some(after_dot) = eat(rest, b'.') {
            return Err(expected(after_dot, "a modifier"));
        }
        let mut text = Cow::from(between(input, rest));
        if text.len() > length {
            text = mnemonic.to_string().into();
            if let Some(known) = self.known_mnemonic(&text) {
                return Ok((rest, known));
            }
        }
        let index = self.body.mnemonics.len() as u32;
        self.body.mnemonics.push(mnemonic);
        match mnemonic_key(&text) {
            Some(key) => self.short_mnemonics.insert(key, index),
            None => self.long_mnemonics.insert(text, index),
        };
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
