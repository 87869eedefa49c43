//! Operands. The first byte decides the form, so nothing is read twice.

use super::body::BodyParser;
use super::expression::{constant, integer_constant, offset};
use super::fault::{Parsed, expected};
use super::scope::Role;
use super::token::{byte_at, eat, mark, name, skip, starts_name, word};
use crate::{Address, Operand, Parts, Selector, SymbolId};

/// What the instruction makes of the operand being read.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) role: Role,
    /// Whether `(` opens a list, as in a call, and not an expression.
    pub(super) takes_lists: bool,
}

fn starts_symbol(input: &str) -> bool {
    let input = skip(input);
    let first = byte_at(input, 0);
    starts_name(first) && !(first == b'W' && matches!(name(input), Ok((_, "WARP_SZ"))))
}

impl<'a> BodyParser<'a> {
    #[inline]
    pub(super) fn symbol(&mut self, input: &'a str, role: Role) -> Parsed<'a, SymbolId> {
        let (rest, name) = name(input)?;
        Ok((rest, self.names.resolve(name, role, rest.len() + name.len())))
    }

    pub(super) fn operand(&mut self, input: &'a str, place: Place) -> Parsed<'a, Operand<'a>> {
        let input = skip(input);
        let (rest, first) = match byte_at(input, 0) {
            b'[' => return self.bracketed(&input[1..]),
            b'(' if place.takes_lists => {
                return self
                    .list(&input[1..], "`)`")
                    .map(|(rest, list)| (rest, Operand::List(list)));
            }
            _ => self.vector_or_scalar(input, place.role)?,
        };
        match eat(rest, b'|') {
            None => Ok((rest, first)),
            Some(rest) => {
                let (rest, second) = self.scalar(rest, Role::Value)?;
                Ok((rest, Operand::Pair(self.parts(&[first, second]))))
            }
        }
    }

    #[inline]
    fn vector_or_scalar(&mut self, input: &'a str, role: Role) -> Parsed<'a, Operand<'a>> {
        match eat(input, b'{') {
            Some(inside) => {
                self.list(inside, "`}`").map(|(rest, list)| (rest, Operand::Vector(list)))
            }
            None => self.scalar(input, role),
        }
    }

    /// Scalars with commas between, through the closing mark.
    fn list(&mut self, mut input: &'a str, close: &'static str) -> Parsed<'a, Parts> {
        let start = self.body.parts.len();
        while self.body.parts.len() > start || mark(close)(input).is_err() {
            let part;
            (input, part) = self.scalar(input, Role::Value)?;
            self.body.parts.push(part);
            let Some(next) = eat(input, b',') else { break };
            input = next;
        }
        Ok((mark(close)(input)?.0, self.parts_from(start)))
    }

    fn parts(&mut self, parts: &[Operand<'a>]) -> Parts {
        self.body.parts.extend(parts);
        self.parts_from(self.body.parts.len() - parts.len())
    }

    fn parts_from(&self, start: usize) -> Parts {
        Parts { start: start as u32, end: self.body.parts.len() as u32 }
    }

    #[inline]
    fn scalar(&mut self, input: &'a str, role: Role) -> Parsed<'a, Operand<'a>> {
        let input = skip(input);
        match byte_at(input, 0) {
            b'_' if matches!(name(input), Ok((_, "_"))) => Ok((&input[1..], Operand::Sink)),
            _ if starts_symbol(input) => self.named(input, role),
            b'!' if starts_symbol(&input[1..]) => {
                self.symbol(&input[1..], Role::Value).map(|(rest, id)| (rest, Operand::Not(id)))
            }
            b'-' if starts_symbol(&input[1..]) => {
                let (rest, id) = self.symbol(&input[1..], Role::Value)?;
                selector(rest).map(|(rest, selector)| (rest, Operand::Negated(id, selector)))
            }
            _ => constant(input).map(|(rest, value)| (rest, Operand::Constant(value))),
        }
    }

    /// A name, and any selector, offset or index after it.
    #[inline]
    fn named(&mut self, input: &'a str, role: Role) -> Parsed<'a, Operand<'a>> {
        let (rest, id) = self.symbol(input, role)?;
        let next = skip(rest);
        match byte_at(next, 0) {
            b'.' => selector(rest).map(|(rest, part)| {
                (rest, part.map_or(Operand::Symbol(id), |p| Operand::Part(id, p)))
            }),
            b'+' => offset(next).map(|(rest, offset)| (rest, Operand::Offset(id, offset))),
            b'[' => {
                let (rest, (index, offset)) = self.base_and_offset(&next[1..])?;
                Ok((mark("`]`")(rest)?.0, Operand::Element { array: id, index, offset }))
            }
            _ => Ok((rest, Operand::Symbol(id))),
        }
    }

    fn base_and_offset(&mut self, input: &'a str) -> Parsed<'a, (Option<SymbolId>, i64)> {
        if !starts_symbol(input) {
            return integer_constant(input).map(|(rest, offset)| (rest, (None, offset)));
        }
        let (rest, base) = self.symbol(input, Role::Value)?;
        offset(rest).map(|(rest, offset)| (rest, (Some(base), offset)))
    }

    /// An address or coordinates, after the `[`.
    fn bracketed(&mut self, input: &'a str) -> Parsed<'a, Operand<'a>> {
        let (mut rest, (base, offset)) = self.base_and_offset(input)?;
        if let (Some(base), Some(_)) = (base, eat(rest, b',')) {
            let mut parts = vec![if offset == 0 {
                Operand::Symbol(base)
            } else {
                Operand::Offset(base, offset)
            }];
            while let Some(next) = eat(rest, b',') {
                let part;
                (rest, part) = self.vector_or_scalar(next, Role::Value)?;
                parts.push(part);
            }
            return Ok((mark("`]`")(rest)?.0, Operand::Coordinates(self.parts(&parts))));
        }
        let (rest, ()) = mark("`]`")(rest)?;
        let (rest, unified) = match word(rest) {
            Ok((rest, "unified")) => (rest, true),
            _ => (rest, false),
        };
        Ok((rest, Operand::Address(Address { base, offset, unified })))
    }
}

fn selector(input: &str) -> Parsed<'_, Option<Selector<'_>>> {
    let Ok((rest, part)) = word(input) else { return Ok((input, None)) };
    let selector = match part.as_bytes() {
        b"x" | b"r" => Selector::Element(0),
        b"y" | b"g" => Selector::Element(1),
        b"z" | b"b" => Selector::Element(2),
        b"w" | b"a" => Selector::Element(3),
        [b'b' | b'h', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => {
            Selector::Video(part)
        }
        _ => return Err(expected(input, "`,`, `;` or a selector such as `.x`")),
    };
    Ok((rest, Some(selector)))
}
