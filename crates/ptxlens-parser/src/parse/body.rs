//! The statements of a body.

use std::borrow::Cow;

use nom::Parser;
use nom::combinator::opt;
use nom::sequence::delimited;
use rustc_hash::FxHashMap;

use super::debug::{location, source_file};
use super::fault::{Failure, Offsets, Parsed, expected, fatal, over_limit};
use super::function::{function_start, prototype};
use super::module::unknown_directive;
use super::scope::{Names, Role};
use super::token::{byte_at, commas, eat, integer32, mark, name, pragma, skip, word};
use super::variable::{declaration, starts_variable};
use crate::limits::{MAX_SCOPE_DEPTH, MAX_TARGETS_PER_BYTE};
use crate::{
    Body, Directive, Entry, ErrorKind, Function, FunctionKind, Label, SymbolKind, TargetList,
};

/// Compiler output runs to about this many bytes an instruction, which sizes the tables.
const BYTES_PER_STATEMENT: usize = 32;
const USUAL_MNEMONICS: usize = 100;

pub(super) struct BodyParser<'a> {
    pub(super) offsets: Offsets,
    /// A body has few distinct mnemonics, so each is decoded once. The short ones are found by their bytes.
    pub(super) long_mnemonics: FxHashMap<Cow<'a, str>, u32>,
    pub(super) short_mnemonics: FxHashMap<[u64; 3], u32>,
    pub(super) names: Names<'a>,
    pub(super) body: Body<'a>,
    /// What ranges of labels may still expand to. Each label takes room in the text.
    spare_targets: usize,
}

/// Adds an item to one of a body's tables, and gives its index.
fn add<T>(table: &mut Vec<T>, item: T) -> u32 {
    table.push(item);
    table.len() as u32 - 1
}

impl<'a> BodyParser<'a> {
    /// From just past the opening brace through the closing one.
    pub(super) fn parse(
        text: &'a str,
        start: usize,
        function: &Function<'a>,
        globals: &FxHashMap<&str, u32>,
    ) -> Result<Body<'a>, Failure> {
        let statements = function.span.range().len() / BYTES_PER_STATEMENT;
        let mnemonics = statements.min(USUAL_MNEMONICS);
        let mut parser = Self {
            offsets: Offsets::of(text),
            long_mnemonics: FxHashMap::default(),
            short_mnemonics: FxHashMap::with_capacity_and_hasher(mnemonics, Default::default()),
            spare_targets: MAX_TARGETS_PER_BYTE * function.span.range().len(),
            names: Names::with_capacity(statements),
            body: Body {
                entries: Vec::with_capacity(statements),
                operands: Vec::with_capacity(3 * statements),
                mnemonics: Vec::with_capacity(mnemonics),
                variables: Vec::with_capacity(statements.min(8)),
                labels: Vec::with_capacity(statements / 16),
                ..Body::default()
            },
        };
        for (result, index) in function.results.iter().zip(0..) {
            parser.names.declare(result, SymbolKind::Result(index));
        }
        for (parameter, index) in function.parameters.iter().zip(0..) {
            parser.names.declare(parameter, SymbolKind::Parameter(index));
        }
        let mut input = skip(&text[start..]);
        while byte_at(input, 0) != b'}' || parser.names.depth() > 0 {
            let (rest, ()) = parser.statement(input)?;
            input = match rest.as_bytes() {
                [b'\n', b'\t', b'a'..=b'z', ..] => &rest[2..],
                _ => skip(rest),
            };
        }
        if let Some((name, at)) = parser.names.redeclared {
            return Err(fatal(text.len() - at as usize, ErrorKind::Redefined(name.to_owned())));
        }
        let mut body = Body { symbols: parser.names.finish(globals)?, ..parser.body };
        // A kernel's body is dropped once it is analysed, but all those that it may call are kept.
        if function.kind == FunctionKind::Device {
            body.shrink_to_fit();
        }
        Ok(body)
    }

    fn next_statement(&self) -> u32 {
        self.body.entries.len() as u32
    }

    fn rare(&mut self, directive: Directive<'a>) -> Entry {
        Entry::Directive(add(&mut self.body.directives, directive))
    }

    #[inline(always)]
    fn statement(&mut self, input: &'a str) -> Parsed<'a, ()> {
        let (rest, entry) = match byte_at(input, 0) {
            b'{' if self.names.depth() == MAX_SCOPE_DEPTH => {
                return Err(over_limit(input, "the nesting of scopes", MAX_SCOPE_DEPTH));
            }
            b'{' => {
                self.names.open();
                (&input[1..], Entry::Open)
            }
            b'}' => {
                self.names.close();
                (&input[1..], Entry::Close)
            }
            b'.' => return self.directive(input),
            b'@' => return self.guarded_instruction(input),
            b'a'..=b'z' if let Some((end, mnemonic)) = self.plain_mnemonic(input) => {
                return self.operands(input, None, mnemonic, &input[end..]);
            }
            _ => {
                let (rest, first) =
                    name(input).map_err(|_| expected(input, "an instruction, a label or `}`"))?;
                let Some(rest) = eat(rest, b':') else {
                    return self.instruction(input, None, input);
                };
                self.labelled(input, first, rest)?
            }
        };
        self.body.entries.push(entry);
        Ok((rest, ()))
    }

    fn directive(&mut self, input: &'a str) -> Parsed<'a, ()> {
        let (rest, first) = word(input)?;
        let (rest, entry) = match first {
            "loc" => {
                let (rest, location) = location(rest)?;
                (rest, Entry::Location(add(&mut self.body.locations, location)))
            }
            "pragma" => pragma.map(|strings| self.rare(Directive::Pragma(strings))).parse(rest)?,
            "file" => source_file.map(|file| self.rare(Directive::File(file))).parse(rest)?,
            "reg" | "param" => return self.variables(input),
            _ if first == "version" || function_start(input).is_some() => {
                return Err(expected(input, "`}`"));
            }
            _ if starts_variable(first) => return self.variables(input),
            _ => {
                let (rest, unknown) = unknown_directive(input, self.offsets)?;
                (rest, self.rare(Directive::Unknown(unknown)))
            }
        };
        self.body.entries.push(entry);
        Ok((rest, ()))
    }

    fn variables(&mut self, input: &'a str) -> Parsed<'a, ()> {
        declaration(input, self.offsets, |variable| {
            self.names.declare(&variable, SymbolKind::Local(self.next_statement()));
            let index = add(&mut self.body.variables, variable);
            self.body.entries.push(Entry::Variable(index));
        })
    }

    /// What a label names: a place in the code, a prototype or a list of targets.
    fn labelled(&mut self, start: &'a str, name: &'a str, input: &'a str) -> Parsed<'a, Entry> {
        self.names.define_label(name, self.next_statement(), start.len())?;
        let (rest, directive) = match word(input) {
            Ok((rest, "callprototype")) => prototype(rest, name, self.offsets)
                .map(|(rest, found)| (rest, Directive::Prototype(found))),
            Ok((rest, "calltargets")) => self
                .targets(rest, name, Role::Callee)
                .map(|(rest, list)| (rest, Directive::CallTargets(list))),
            Ok((rest, "branchtargets")) => self
                .targets(rest, name, Role::Label)
                .map(|(rest, list)| (rest, Directive::BranchTargets(list))),
            _ => {
                let label = Label { name, span: self.offsets.span(start, input) };
                return Ok((input, Entry::Label(add(&mut self.body.labels, label))));
            }
        }?;
        Ok((rest, self.rare(directive)))
    }

    fn targets(
        &mut self,
        input: &'a str,
        list_name: &'a str,
        role: Role,
    ) -> Parsed<'a, TargetList<'a>> {
        let entry = |input: &'a str| {
            let range = opt(delimited(mark("`<`"), integer32, mark("`>`")));
            (name, range).map(|(name, range)| (name, range, input)).parse(input)
        };
        let (rest, (entries, ())) = (commas(entry), mark("`;`")).parse(input)?;
        let mut targets = Vec::new();
        for (name, range, at) in entries {
            match range {
                None => targets.push(self.names.wait_for(name.into(), role, at.len())),
                Some(count) => {
                    let left = self.spare_targets.checked_sub(count as usize);
                    self.spare_targets =
                        left.ok_or_else(|| expected(at, "a range of labels that exist"))?;
                    let names = (0..count).map(|n| format!("{name}{n}").into());
                    targets.extend(names.map(|name| self.names.wait_for(name, role, at.len())));
                }
            }
        }
        Ok((rest, TargetList { name: list_name, targets }))
    }
}
