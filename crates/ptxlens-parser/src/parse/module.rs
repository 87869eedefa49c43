//! Module headers and module-level items.

use nom::Parser;
use nom::character::complete::{char, u16};
use nom::combinator::{cut, opt, verify};
use nom::sequence::{preceded, separated_pair};
use rustc_hash::FxHashMap;

use super::Outline;
use super::data::section;
use super::debug::source_file;
use super::fault::{Fault, Offsets, Parsed, expected, fatal};
use super::function::{function_start, signature, skip_body};
use super::token::{
    after_line, between, byte_at, commas, directive, eat, integer, mark, name, pragma, skip,
    skip_closed, string, word,
};
use super::variable::{declaration, starts_variable};
use crate::{
    Body, ErrorKind, Function, Item, Language, Linkage, Module, ParseError, UnknownDirective,
    Version,
};

pub(super) fn outlines(text: &str) -> Result<Vec<Outline<'_>>, ParseError> {
    let mut outlines = Vec::new();
    let mut input = skip_wrapping(text);
    while !skip(input).is_empty() {
        if outlines.is_empty() && !matches!(word(input), Ok((_, "version"))) {
            break;
        }
        let (rest, outline) =
            outline(text, input).map_err(|failure| Fault::into_error(failure, text))?;
        outlines.push(outline);
        input = skip_wrapping(rest);
    }
    if outlines.is_empty() {
        let is_empty = skip(text.trim_matches(is_padding)).is_empty();
        let kind =
            if is_empty { ErrorKind::Empty } else { ErrorKind::NotPtx(Language::guess(text)) };
        return Err(ParseError::new(text, text.len() - skip(text).len(), kind));
    }
    Ok(outlines)
}

/// NVRTC ends its output with a NUL, DOS with a Ctrl-Z, and joined files keep their byte-order marks.
fn is_padding(c: char) -> bool {
    matches!(c, '\0' | '\x1a' | '\u{feff}')
}

fn starts_dump_banner(input: &str) -> bool {
    input.starts_with("Fatbin ") || input.starts_with("member ")
}

/// Skips what surrounds modules: padding, and the banners of `cuobjdump`. Comments before `.version` are left.
fn skip_wrapping(mut input: &str) -> &str {
    loop {
        let next = skip(input);
        if next.starts_with(is_padding) {
            input = next.trim_start_matches(is_padding);
        } else if starts_dump_banner(next) {
            input = next;
            while !input.is_empty()
                && !input.starts_with(['/', '#', '@'])
                && !input.starts_with(".version")
            {
                input = after_line(input).trim_start();
            }
        } else {
            return input;
        }
    }
}

fn outline<'a>(text: &'a str, input: &'a str) -> Parsed<'a, Outline<'a>> {
    let start = Offsets::of(text).at(skip(input));
    let (mut input, module) = header(input)?;
    let mut outline = Outline {
        text,
        start,
        end: start,
        module,
        globals: FxHashMap::default(),
        bodies: FxHashMap::default(),
    };
    loop {
        let next = skip(input);
        let is_over = next.is_empty() || next.starts_with(is_padding) || starts_dump_banner(next);
        if is_over || matches!(word(next), Ok((_, "version"))) {
            outline.end = Offsets::of(text).at(input);
            return Ok((input, outline));
        }
        input = match outline.item(next) {
            Ok((rest, ())) => rest,
            // A stray or missing brace shows late at this level; the body that holds it knows where.
            Err(failure) => return Err(outline.first_fault_in_bodies().unwrap_or(failure)),
        };
    }
}

fn header(input: &str) -> Parsed<'_, Module<'_>> {
    let banner = between(input, skip(input)).trim();
    let (rest, ()) = directive("`.version`")(input)?;
    let (rest, (major, minor)) = separated_pair(u16::<_, Fault>, char('.'), u16)
        .parse(skip(rest))
        .map_err(|_| expected(rest, "a version, such as 8.0"))?;
    let (words, ()) = directive("`.target`")(rest)?;
    let (rest, mut target_options) = commas(name).parse(words)?;
    let target = target_options.iter().position(|word| is_architecture(word));
    let target = target_options
        .remove(target.ok_or_else(|| expected(words, "an architecture, such as `sm_80`"))?);
    let size = |input| {
        verify(integer, |n| matches!(n, 32 | 64))
            .parse(input)
            .map_err(|_| expected(input, "32 or 64"))
    };
    let (rest, address_size) =
        opt(preceded(directive("`.address_size`"), cut(size))).parse(rest)?;
    let (version, address_size) = (Version { major, minor }, address_size.map(|size| size as u8));
    Ok((rest, Module { banner, version, target, target_options, address_size, items: Vec::new() }))
}

fn is_architecture(word: &str) -> bool {
    let number = word.strip_prefix("sm_").or(word.strip_prefix("compute_"));
    number.is_some_and(|number| number.bytes().take_while(u8::is_ascii_digit).count() >= 2)
}

impl<'a> Outline<'a> {
    fn item(&mut self, input: &'a str) -> Parsed<'a, ()> {
        let offsets = Offsets::of(self.text);
        if let Some((rest, start)) = function_start(input) {
            let (rest, function) = signature(rest, start, offsets)?;
            return self.function(input, rest, function);
        }
        let (rest, first) =
            word(input).map_err(|_| expected(input, "a directive, such as `.entry`"))?;
        let (rest, item) = match first {
            "file" => source_file.map(Item::File).parse(rest)?,
            "section" => section.map(Item::Section).parse(rest)?,
            "pragma" => pragma.map(Item::Pragma).parse(rest)?,
            "target" => commas(name).map(Item::Target).parse(rest)?,
            "alias" => (name, mark("`,`"), name, mark("`;`"))
                .map(|(name, (), target, ())| Item::Alias { name, target })
                .parse(rest)?,
            _ if starts_variable(first) => {
                return declaration(input, offsets, |variable| {
                    self.name_next_item(variable.name, variable.linkage != Some(Linkage::Extern));
                    self.module.items.push(Item::Variable(variable));
                });
            }
            _ => unknown_directive(input, offsets)
                .map(|(rest, unknown)| (rest, Item::Unknown(unknown)))?,
        };
        self.module.items.push(item);
        Ok((rest, ()))
    }

    fn function(
        &mut self,
        start: &'a str,
        input: &'a str,
        mut function: Function<'a>,
    ) -> Parsed<'a, ()> {
        let offsets = Offsets::of(self.text);
        let inside = eat(input, b'{');
        let end = match inside {
            Some(inside) => skip_body(inside).map(|(rest, ())| rest),
            None if skip(input).trim_matches(is_padding).is_empty() => {
                Err(expected("", "`{` or `;`"))
            }
            None => Ok(eat(input, b';').unwrap_or(input)),
        };
        if let Some(inside) = inside {
            if self.globals.get(function.name).is_some_and(|item| self.bodies.contains_key(item)) {
                return Err(fatal(start.len(), ErrorKind::Redefined(function.name.to_owned())));
            }
            self.bodies.insert(self.module.items.len() as u32, offsets.at(inside));
            function.body = Some(Body::default());
        }
        function.span = offsets.span(start, end.as_deref().unwrap_or(""));
        self.name_next_item(function.name, inside.is_some());
        self.module.items.push(Item::Function(function));
        Ok((end?, ()))
    }

    fn name_next_item(&mut self, name: &'a str, is_definition: bool) {
        if is_definition || !self.globals.contains_key(name) {
            self.globals.insert(name, self.module.items.len() as u32);
        }
    }

    fn first_fault_in_bodies(&self) -> Option<nom::Err<Fault>> {
        (0..self.module.items.len()).find_map(|item| self.body(item)?.err())
    }
}

/// A directive of a later ISA. It ends at a semicolon, before a function, or with its line, braces allowing.
pub(super) fn unknown_directive(start: &str, offsets: Offsets) -> Parsed<'_, UnknownDirective<'_>> {
    let (mut end, name) = word(start)?;
    let mut depth = 0usize;
    loop {
        let (next, ()) = skip_closed(end)?;
        let has_ended = between(end, next).contains('\n')
            || byte_at(next, 0) == b'}'
            || function_start(next).is_some();
        if depth == 0 && has_ended {
            break;
        }
        // Without even a line end, this is more likely the stump of a known directive.
        let c = next.chars().next().ok_or_else(|| expected(next, "the rest of this directive"))?;
        end = match c {
            '"' => string(next)?.0,
            _ => &next[c.len_utf8()..],
        };
        match c {
            '{' => depth += 1,
            '}' => depth -= 1,
            ';' if depth == 0 => break,
            _ => {}
        }
    }
    Ok((end, UnknownDirective { name, text: between(start, end), span: offsets.span(start, end) }))
}
