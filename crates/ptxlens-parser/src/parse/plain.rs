//! Operands in the few forms that compilers write nearly all the time, each read in one pass. This is what makes
//! the parser fast. It never fails: what it does not take is read by the general grammar, with the same result.

use super::body::BodyParser;
use super::bytes::Eight;
use super::scope::Numbered;
use super::token::{byte_at, decimal, is_name_byte, name_end};
use crate::{Address, Constant, Operand, Parts, SymbolId};

#[inline(always)]
fn after_blanks(input: &str, mut at: usize) -> usize {
    while matches!(byte_at(input, at), b' ' | b'\t') {
        at += 1;
    }
    at
}

impl<'a> BodyParser<'a> {
    /// A mnemonic that has been met before, with blanks after it, and the end of those.
    #[inline(always)]
    pub(super) fn plain_mnemonic(&self, input: &str) -> Option<(usize, u32)> {
        let (length, key) = short_mnemonic(input)?;
        let end = after_blanks(input, length);
        let may_go_on = end == length
            || matches!(byte_at(input, end), b'.' | b':' | b'/' | b'#' | b'@' | ..b' ');
        Some((end, *self.short_mnemonics.get(&key).filter(|_| !may_go_on)?))
    }

    /// Adds operands while they are plain. Gives what follows the semicolon if all were, and otherwise moves `input`
    /// to the first that is not.
    #[inline(always)]
    pub(super) fn plain_operands(&mut self, input: &mut &'a str) -> Option<&'a str> {
        let (text, mut at) = (*input, 0);
        loop {
            // Most operands are registers, and most lines have one space after each comma.
            while matches!(byte_at(text, at), b'%' | b'a'..=b'z')
                && let Some((end, id)) = self.plain_register(text, at)
            {
                match text.as_bytes()[end..] {
                    [b',', next, ..] => at = end + 1 + usize::from(next == b' '),
                    [b';', ..] => {
                        self.body.operands.push(Operand::Symbol(id));
                        return Some(&text[end + 1..]);
                    }
                    _ => break,
                }
                self.body.operands.push(Operand::Symbol(id));
            }
            let (start, parts) = (after_blanks(text, at), self.body.parts.len());
            let found = match byte_at(text, start) {
                b'%' if start > at => {
                    at = start;
                    continue;
                }
                b'[' => self.plain_address(text, after_blanks(text, start + 1)),
                b'{' => self.plain_vector(text, start),
                _ => {
                    plain_constant(text, start).map(|(end, value)| (end, Operand::Constant(value)))
                }
            };
            let Some((end, operand)) =
                found.filter(|&(end, _)| matches!(byte_at(text, end), b',' | b';'))
            else {
                self.body.parts.truncate(parts);
                *input = &text[at..];
                return None;
            };
            self.body.operands.push(operand);
            if byte_at(text, end) == b';' {
                return Some(&text[end + 1..]);
            }
            at = after_blanks(text, end + 1);
        }
    }

    /// A register such as `%r12`, and its end.
    #[inline(always)]
    pub(super) fn plain_register(
        &mut self,
        text: &'a str,
        start: usize,
    ) -> Option<(usize, SymbolId)> {
        let window = text.as_bytes().get(start..)?.first_chunk::<16>()?;
        let head = Eight::of(window)?;
        let stem = head.before_digit() % 8;
        let tail = Eight::of(&window[stem..])?;
        let (digits, packed_stem) =
            (tail.leading_digits() % 8, head.first(stem) | (stem as u64) << 56);
        if digits == 0 || is_name_byte(window[stem + digits]) {
            return None;
        }
        let (end, numbered) =
            (start + stem + digits, Numbered { packed_stem, index: tail.number(digits) });
        Some((end, self.names.resolve_numbered(|| text.get(start..end), numbered)?))
    }

    /// `%rd1]` or `%rd1+8]`
    fn plain_address(&mut self, text: &'a str, start: usize) -> Option<(usize, Operand<'a>)> {
        let (end, base) = self.plain_register(text, start)?;
        let (mut end, mut offset) = (after_blanks(text, end), 0);
        if byte_at(text, end) == b'+' {
            (end, offset) = signed_decimal(text, after_blanks(text, end + 1))?;
            end = after_blanks(text, end);
        }
        let address = Address { base: Some(base), offset, unified: false };
        (byte_at(text, end) == b']').then_some((end + 1, Operand::Address(address)))
    }

    /// `{%f1, %f2}`
    fn plain_vector(&mut self, text: &'a str, mut at: usize) -> Option<(usize, Operand<'a>)> {
        let start = self.body.parts.len() as u32;
        loop {
            let (end, part) = self.plain_register(text, after_blanks(text, at + 1))?;
            self.body.parts.push(Operand::Symbol(part));
            at = after_blanks(text, end);
            match byte_at(text, at) {
                b',' => {}
                b'}' => break,
                _ => return None,
            }
        }
        Some((at + 1, Operand::Vector(Parts { start, end: self.body.parts.len() as u32 })))
    }
}

/// What comes before the first blank or mark, as its length and its bytes, if that is short.
#[inline(always)]
fn short_mnemonic(input: &str) -> Option<(usize, [u64; 3])> {
    let words = [Eight::at(input, 0)?, Eight::at(input, 8)?, Eight::at(input, 16)?];
    let [first, second, third] = words.map(|word| word.leading_at_least(b'.'));
    let second = second * (first / 8);
    let third = third * (second / 8);
    let key = [words[0].first(first), words[1].first(second), words[2].first(third)];
    (third < 8).then_some((first + second + third, key))
}

/// The bytes of a mnemonic as [`short_mnemonic`] gives them. `None` if it is too long.
pub(super) fn mnemonic_key(text: &str) -> Option<[u64; 3]> {
    let mut bytes = [[0; 8]; 3];
    bytes.as_flattened_mut()[..23].get_mut(..text.len())?.copy_from_slice(text.as_bytes());
    Some(bytes.map(u64::from_le_bytes))
}

/// A number with no operator but a minus before a decimal one, and its end.
pub(super) fn plain_constant(text: &str, start: usize) -> Option<(usize, Constant)> {
    let hex = || {
        let end = name_end(text, start + 2);
        let digits = text.as_bytes()[start + 2..end].iter();
        let mut digits = digits.map(|&digit| char::from(digit).to_digit(16));
        let value = digits.try_fold(0u64, |value, digit| Some(value << 4 | u64::from(digit?)))?;
        Some((end, end - start - 2, value))
    };
    match (byte_at(text, start), byte_at(text, start + 1)) {
        (b'0', kind @ (b'f' | b'd' | b'x')) => match (kind, hex()?) {
            (b'f', (end, 8, bits)) => Some((end, Constant::F32(bits as u32))),
            (b'd', (end, 16, bits)) => Some((end, Constant::F64(bits))),
            (b'x', (end, 1..=16, value)) => Some((end, Constant::Integer(value as i64))),
            _ => None,
        },
        _ => signed_decimal(text, start).map(|(end, value)| (end, Constant::Integer(value))),
    }
}

#[inline(always)]
fn signed_decimal(text: &str, start: usize) -> Option<(usize, i64)> {
    let is_negative = byte_at(text, start) == b'-';
    let (end, value) = decimal(text, start + usize::from(is_negative))?;
    Some((end, if is_negative { -(value as i64) } else { value as i64 }))
}
