//! The error that parsers pass around: small, and placed by how much input was left.

use nom::IResult;

use super::token::{is_name_byte, skip};
use crate::{ErrorKind, ParseError, Span};

pub(crate) type Parsed<'a, T> = IResult<&'a str, T, Fault>;
pub(crate) type Failure = nom::Err<Fault>;

#[derive(Debug)]
pub(crate) struct Fault {
    remaining: usize,
    cause: Complaint,
}

#[derive(Debug)]
enum Complaint {
    Expected(&'static str),
    Other(Box<ErrorKind>),
}

/// No match here. An enclosing `opt` or `alt` may try something else.
pub(super) fn expected(input: &str, what: &'static str) -> Failure {
    nom::Err::Error(Fault { remaining: input.len(), cause: Complaint::Expected(what) })
}

/// A fault that no other reading can mend.
pub(super) fn fatal(remaining: usize, kind: ErrorKind) -> Failure {
    nom::Err::Failure(Fault { remaining, cause: Complaint::Other(Box::new(kind)) })
}

pub(super) fn over_limit(input: &str, what: &'static str, limit: usize) -> Failure {
    fatal(input.len(), ErrorKind::Limit { what, limit })
}

impl Fault {
    pub(super) fn into_error(failure: Failure, text: &str) -> ParseError {
        let fault = match failure {
            nom::Err::Error(fault) | nom::Err::Failure(fault) => fault,
            nom::Err::Incomplete(_) => {
                Self { remaining: 0, cause: Complaint::Expected("more input") }
            }
        };
        let rest = skip(&text[text.len() - fault.remaining..]);
        let (rest, kind) = match fault.cause {
            Complaint::Other(kind) => (rest, *kind),
            Complaint::Expected(_) if rest.starts_with("/*") => {
                (rest, ErrorKind::UnexpectedEnd { expected: "`*/`" })
            }
            Complaint::Expected(expected) if rest.trim_matches('\0').is_empty() => {
                (rest, ErrorKind::UnexpectedEnd { expected })
            }
            Complaint::Expected(expected) => {
                (rest, ErrorKind::Unexpected { expected, found: first_token(rest) })
            }
        };
        ParseError::new(text, text.len() - rest.len(), kind)
    }
}

fn first_token(text: &str) -> String {
    let in_word = |c: &char| *c == '.' || *c == '%' || u8::try_from(*c).is_ok_and(is_name_byte);
    let word: String = text.chars().take_while(in_word).take(40).collect();
    if word.is_empty() { text.chars().take(1).flat_map(char::escape_debug).collect() } else { word }
}

impl nom::error::ParseError<&str> for Fault {
    fn from_error_kind(input: &str, _: nom::error::ErrorKind) -> Self {
        Self { remaining: input.len(), cause: Complaint::Expected("valid PTX") }
    }

    fn append(_: &str, _: nom::error::ErrorKind, other: Self) -> Self {
        other
    }

    fn or(self, other: Self) -> Self {
        if self.remaining < other.remaining { self } else { other }
    }
}

/// Turns what is left of the input into offsets from its start.
#[derive(Clone, Copy)]
pub(super) struct Offsets {
    total: usize,
}

impl Offsets {
    pub(super) fn of(text: &str) -> Self {
        Self { total: text.len() }
    }

    pub(super) fn at(self, rest: &str) -> usize {
        self.total - rest.len()
    }

    pub(super) fn span(self, from: &str, to: &str) -> Span {
        Span { start: self.at(from) as u32, end: self.at(to) as u32 }
    }
}
