//! Function signatures and call prototypes.

use nom::Parser;
use nom::combinator::{cut, opt};
use nom::sequence::preceded;

use super::fault::{Offsets, Parsed, expected};
use super::token::{
    after_comment, between, byte_at, commas, directive, eat, integer32, mark, name, pragma, skip,
    skip_closed, string, word,
};
use super::variable::{attributes, parameters, starts_variable};
use crate::{Function, FunctionDirective, FunctionKind, Linkage, Prototype, Span, Tuning};

/// The linkage and kind, if a function starts here.
pub(super) fn function_start(input: &str) -> Option<(&str, (Option<Linkage>, FunctionKind))> {
    let (rest, (linkage, kind)) =
        (opt(word.map_opt(Linkage::from_name)), word).parse(input).ok()?;
    match kind {
        "entry" => Some((rest, (linkage, FunctionKind::Kernel))),
        "func" => Some((rest, (linkage, FunctionKind::Device))),
        _ => None,
    }
}

/// From after `.entry` or `.func` up to the body or semicolon.
pub(super) fn signature(
    input: &str,
    (linkage, kind): (Option<Linkage>, FunctionKind),
    offsets: Offsets,
) -> Parsed<'_, Function<'_>> {
    let list = |input| parameters(input, offsets);
    let attributes =
        opt(preceded(directive("`.attribute`"), cut(attributes))).map(Option::unwrap_or_default);
    let (rest, (attributes, results, name, parameters, directives)) =
        (attributes, list, name, list, directives).parse(input)?;
    let span = Span::default();
    Ok((
        rest,
        Function {
            name,
            kind,
            linkage,
            attributes,
            results,
            parameters,
            directives,
            body: None,
            span,
        },
    ))
}

/// What follows `name: .callprototype`.
pub(super) fn prototype<'a>(
    input: &'a str,
    name: &'a str,
    offsets: Offsets,
) -> Parsed<'a, Prototype<'a>> {
    let list = |input| parameters(input, offsets);
    let (rest, (results, (), parameters, directives, ())) =
        (list, mark("`_`"), list, directives, mark("`;`")).parse(input)?;
    Ok((rest, Prototype { name, results, parameters, directives }))
}

fn directives(mut input: &str) -> Parsed<'_, Vec<FunctionDirective<'_>>> {
    let mut directives = Vec::new();
    while let Ok((rest, name)) = word(input) {
        let directive;
        (input, directive) = match Tuning::from_name(name) {
            Some(Tuning::Pragma) => {
                pragma.map(|list| FunctionDirective::Strings(Tuning::Pragma, list)).parse(rest)?
            }
            Some(tuning) if eat(rest, b'"').is_some() => {
                commas(string).map(|list| FunctionDirective::Strings(tuning, list)).parse(rest)?
            }
            Some(
                tuning @ (Tuning::NoReturn | Tuning::ExplicitCluster | Tuning::BlocksAreClusters),
            ) => (rest, FunctionDirective::Numbers(tuning, Vec::new())),
            Some(tuning) => commas(integer32)
                .map(|list| FunctionDirective::Numbers(tuning, list))
                .parse(rest)?,
            // A declaration may lack its semicolon, so the next item can start here.
            None if starts_item(name) => break,
            None => {
                let (rest, arguments) = unknown_arguments(skip(rest))?;
                (rest, FunctionDirective::Unknown(name, arguments))
            }
        };
        directives.push(directive);
    }
    Ok((input, directives))
}

fn starts_item(word: &str) -> bool {
    starts_variable(word)
        || matches!(word, "entry" | "func" | "alias" | "file" | "section" | "target" | "version")
}

fn unknown_arguments(start: &str) -> Parsed<'_, &str> {
    let mut end = start;
    loop {
        let (next, ()) = skip_closed(end)?;
        end = match next.chars().next() {
            None | Some('.' | '{' | '}' | ';') => return Ok((end, between(start, end))),
            Some('"') => string(next)?.0,
            Some(other) => &next[other.len_utf8()..],
        };
    }
}

/// Finds the end of a body without parsing it, from just past its opening brace.
pub(super) fn skip_body(mut input: &str) -> Parsed<'_, ()> {
    let mut depth = 1usize;
    // Strings and line markers are rare, so they are looked for apart from the braces and slashes.
    let mut clear_of_rare = 0;
    loop {
        let Some(mut at) = memchr::memchr3(b'{', b'}', b'/', input.as_bytes()) else {
            return Err(expected("", "`}`"));
        };
        if clear_of_rare <= at {
            let window = &input.as_bytes()[..input.len().min(at + 4096)];
            clear_of_rare = memchr::memchr2(b'"', b'#', window).unwrap_or(window.len());
            at = at.min(clear_of_rare);
        }
        let token = &input[at..];
        let rest = match byte_at(token, 0) {
            b'{' => {
                depth += 1;
                &token[1..]
            }
            b'}' if depth == 1 => return Ok((&token[1..], ())),
            b'}' => {
                depth -= 1;
                &token[1..]
            }
            b'"' => string(token)?.0,
            _ if let Some(rest) = after_comment(token) => rest,
            _ if token.starts_with("/*") => return Err(expected(token, "`*/`")),
            _ => &token[1..],
        };
        clear_of_rare = clear_of_rare.saturating_sub(input.len() - rest.len());
        input = rest;
    }
}
