//! Initialisers and debug sections. One walk both checks them and, on request, decodes them.

use nom::Parser;
use nom::combinator::opt;

use super::expression::{constant, offset};
use super::fault::{Parsed, expected, over_limit};
use super::plain::plain_constant;
use super::token::{between, byte_at, decimal, eat, integer, mark, name, plus_integer, skip, word};
use crate::limits::MAX_SCOPE_DEPTH;
use crate::{Constant, DataValue, InitialItem, Initializer, Section, SectionEntry, Type};

pub(super) fn initializer(input: &str) -> Parsed<'_, Initializer<'_>> {
    let input = skip(input);
    let (rest, ()) = initial_items(input, |_| {})?;
    Ok((rest, Initializer { text: between(input, rest) }))
}

pub(crate) fn initial_items<'a>(
    mut input: &'a str,
    mut emit: impl FnMut(InitialItem<'a>),
) -> Parsed<'a, ()> {
    let mut depth = 0;
    loop {
        let mut is_empty_list = false;
        while let Some(rest) = eat(input, b'{') {
            depth += 1;
            if depth > MAX_SCOPE_DEPTH {
                return Err(over_limit(input, "the nesting of this initialiser", MAX_SCOPE_DEPTH));
            }
            emit(InitialItem::Open);
            input = rest;
            is_empty_list = eat(input, b'}').is_some();
        }
        if let Some((end, value)) = plain_constant(input, 0)
            && byte_at(input, end) == b','
        {
            emit(InitialItem::Constant(value));
            input = &input[end..];
        } else if !is_empty_list {
            if let Ok((rest, (field, ()))) = (name, mark("`=`")).parse(input) {
                emit(InitialItem::Field(field));
                input = rest;
            }
            let (rest, value) = initial_value(input)?;
            emit(value);
            input = rest;
        }
        while let Some(rest) = eat(input, b'}').filter(|_| depth > 0) {
            depth -= 1;
            emit(InitialItem::Close);
            input = rest;
        }
        if depth == 0 {
            return Ok((input, ()));
        }
        input = skip(eat(input, b',').ok_or_else(|| expected(input, "`,` or `}`"))?);
    }
}

fn initial_value(input: &str) -> Parsed<'_, InitialItem<'_>> {
    let (rest, value) = unmasked_value(input)?;
    let (InitialItem::Constant(Constant::Integer(mask)), Some(inside)) = (value, eat(rest, b'('))
    else {
        return Ok((rest, value));
    };
    let (rest, (inner, ())) = (unmasked_value, mark("`)`")).parse(inside)?;
    let masked = match inner {
        InitialItem::Address { name, offset, generic, .. } => {
            InitialItem::Address { name, offset, generic, mask: Some(mask as u64) }
        }
        InitialItem::Constant(Constant::Integer(value)) => {
            let byte = ((value & mask) as u64).wrapping_shr(mask.trailing_zeros());
            InitialItem::Constant(Constant::Integer(byte as i64))
        }
        _ => return Err(expected(inside, "an address or an integer")),
    };
    Ok((rest, masked))
}

fn unmasked_value(input: &str) -> Parsed<'_, InitialItem<'_>> {
    let (rest, (name, generic)) = match name(input) {
        Err(_) | Ok((_, "WARP_SZ")) => return constant.map(InitialItem::Constant).parse(input),
        Ok((rest, "generic")) if eat(rest, b'(').is_some() => {
            (mark("`(`"), name, mark("`)`")).map(|((), name, ())| (name, true)).parse(rest)?
        }
        Ok((rest, name)) => (rest, (name, false)),
    };
    let (rest, offset) = offset(rest)?;
    Ok((rest, InitialItem::Address { name, offset, generic, mask: None }))
}

/// What follows `.section`.
pub(super) fn section(input: &str) -> Parsed<'_, Section<'_>> {
    let (braces, name) = label_or_section(input)?;
    let braces = skip(braces);
    let (rest, ()) = section_entries(braces, |_| {})?;
    Ok((rest, Section { name, text: between(braces, rest) }))
}

pub(crate) fn section_entries<'a>(
    input: &'a str,
    mut emit: impl FnMut(SectionEntry<'a>),
) -> Parsed<'a, ()> {
    let (mut input, ()) = mark("`{`")(input)?;
    loop {
        input = skip(input);
        if let Some((mut rest, ty)) =
            word(input).ok().and_then(|(rest, ty)| Some((rest, Type::from_name(ty)?)))
        {
            loop {
                let value;
                (input, value) = data_value(rest)?;
                emit(SectionEntry::Data(ty, value));
                let Some(next) = eat(input, b',') else { break };
                rest = next;
            }
        } else if let Some(rest) = eat(input, b'}') {
            return Ok((rest, ()));
        } else {
            let label = (name, mark("`:`"))
                .parse(input)
                .map_err(|_| expected(input, "data, a label or `}`"))?;
            input = label.0;
            emit(SectionEntry::Label(label.1.0));
        }
    }
}

#[inline(always)]
fn data_value(input: &str) -> Parsed<'_, DataValue<'_>> {
    let start = skip(input);
    match decimal(start, 0) {
        Some((end, value)) => Ok((&start[end..], DataValue::Integer(value as i64))),
        None => any_data_value(input),
    }
}

fn any_data_value(input: &str) -> Parsed<'_, DataValue<'_>> {
    if let Ok((rest, (minus, value))) = (opt(mark("`-`")), integer).parse(input) {
        return Ok((
            rest,
            DataValue::Integer(if minus.is_some() { value.wrapping_neg() } else { value } as i64),
        ));
    }
    let (rest, label) =
        label_or_section(input).map_err(|_| expected(input, "a number or a label"))?;
    match eat(rest, b'-') {
        Some(rest) => name.map(|start| DataValue::Difference(label, start)).parse(rest),
        None => plus_integer.map(|offset| DataValue::Address(label, offset)).parse(rest),
    }
}

/// A label, or a section's name with its dot.
pub(super) fn label_or_section(input: &str) -> Parsed<'_, &str> {
    let input = skip(input);
    let (rest, _) = word.or(name).parse(input)?;
    Ok((rest, between(input, rest)))
}
