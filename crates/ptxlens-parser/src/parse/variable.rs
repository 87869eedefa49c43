//! Declarations of registers, variables and parameters.

use nom::Parser;
use nom::combinator::{cut, opt};
use nom::sequence::{delimited, preceded, terminated};

use super::data::initializer;
use super::fault::{Offsets, Parsed, expected};
use super::token::{commas, eat, integer, integer32, mark, name, skip, word};
use crate::{Attribute, Linkage, Modifier, Pointee, Span, StateSpace, Type, Variable};

/// Whether a declaration can start with this directive.
pub(super) fn starts_variable(word: &str) -> bool {
    StateSpace::from_name(word).is_some()
        || Linkage::from_name(word).is_some()
        || matches!(word, "align" | "attribute")
}

/// A declaration through its semicolon. `emit` is given each name in it.
pub(super) fn declaration<'a>(
    input: &'a str,
    offsets: Offsets,
    mut emit: impl FnMut(Variable<'a>),
) -> Parsed<'a, ()> {
    let start = skip(input);
    let (mut input, mut variable) = qualifiers(start)?;
    loop {
        (input, ()) = declarator(input, &mut variable)?;
        (input, variable.initializer) =
            opt(preceded(mark("`=`"), cut(initializer))).parse(input)?;
        variable.span = offsets.span(start, input);
        let Some(rest) = eat(input, b',') else {
            emit(variable);
            return mark("`;`")(input);
        };
        emit(variable.clone());
        input = rest;
    }
}

/// An optional list of parameters or results in parentheses.
pub(super) fn parameters(input: &str, offsets: Offsets) -> Parsed<'_, Vec<Variable<'_>>> {
    let Some(inside) = eat(input, b'(') else { return Ok((input, Vec::new())) };
    if let Some(rest) = eat(inside, b')') {
        return Ok((rest, Vec::new()));
    }
    let parameter = |input| {
        let start = skip(input);
        let (rest, mut variable) = qualifiers(start)?;
        let (rest, ()) = declarator(rest, &mut variable)?;
        variable.span = offsets.span(start, rest);
        Ok((rest, variable))
    };
    terminated(commas(parameter), mark("`)`")).parse(inside)
}

/// What follows `.attribute`.
pub(super) fn attributes(input: &str) -> Parsed<'_, Vec<Attribute<'_>>> {
    let attribute = |input| {
        let arguments = opt(delimited(mark("`(`"), cut(commas(integer)), cut(mark("`)`"))));
        (word, arguments)
            .map(|(name, list)| Attribute { name, arguments: list.unwrap_or_default() })
            .parse(input)
    };
    delimited(mark("`(`"), commas(attribute), mark("`)`")).parse(input)
}

/// The dotted words before a name. ptxas takes them in nearly any order.
fn qualifiers(start: &str) -> Parsed<'_, Variable<'_>> {
    let mut space = None;
    let mut variable = Variable {
        name: "",
        range: None,
        linkage: None,
        space: StateSpace::Reg,
        bank: None,
        align: None,
        vector: None,
        ty: None,
        pointee: None,
        attributes: Vec::new(),
        unknown_qualifiers: Vec::new(),
        dimensions: Vec::new(),
        initializer: None,
        span: Span::default(),
    };
    let mut input = start;
    while let Ok((rest, qualifier)) = word(input) {
        input = rest;
        if let Some(ty) = Type::from_name(qualifier) {
            variable.ty = Some(ty);
        } else if let Some(found) = StateSpace::from_name(qualifier) {
            *variable.pointee.as_mut().map_or(&mut space, |pointee| &mut pointee.space) =
                Some(found);
            (input, variable.bank) =
                opt(delimited(mark("`[`"), integer32, mark("`]`"))).parse(input)?;
        } else if qualifier == "align" {
            let align =
                variable.pointee.as_mut().map_or(&mut variable.align, |pointee| &mut pointee.align);
            (input, *align) = integer32.map(Some).parse(input)?;
        } else if qualifier == "ptr" {
            variable.pointee = Some(Pointee::default());
        } else if qualifier == "attribute" {
            (input, variable.attributes) = attributes(input)?;
        } else if let Some(linkage) = Linkage::from_name(qualifier) {
            variable.linkage = Some(linkage);
        } else if let Modifier::Vector(length) = Modifier::from_name(qualifier, false) {
            variable.vector = Some(length);
        } else {
            variable.unknown_qualifiers.push(qualifier);
        }
    }
    variable.space =
        space.ok_or_else(|| expected(input, "a state space, such as `.reg` or `.param`"))?;
    if variable.ty.is_none() && variable.unknown_qualifiers.is_empty() {
        return Err(expected(input, "a type, such as `.b32`"));
    }
    Ok((input, variable))
}

/// A name with its range or its dimensions.
fn declarator<'a>(mut input: &'a str, variable: &mut Variable<'a>) -> Parsed<'a, ()> {
    let range = opt(preceded(mark("`<`"), cut(terminated(integer32, mark("`>`")))));
    (input, (variable.name, variable.range)) = (name, range).parse(input)?;
    variable.dimensions.clear();
    while let Some(inside) = eat(input, b'[') {
        let length;
        (input, length) = cut(terminated(opt(integer), mark("`]`"))).parse(inside)?;
        variable.dimensions.push(length);
    }
    Ok((input, ()))
}
