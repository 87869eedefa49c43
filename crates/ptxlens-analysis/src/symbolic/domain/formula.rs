//! Trip counts in terms of parameters.

use ptxlens_parser::SpecialRegister;

use super::conditions::{NormalForm, Relation};
use super::sums::{Domain, Meaning, Sum};
use crate::code::{Kind, Operand, Product};
use crate::dataflow::Counter;

/// A formula that nests deeper than this helps nobody.
const MAX_NESTING: u32 = 4;

impl Domain {
    /// Thread 0's trip count, given the counter's difference in the first iteration and its step.
    pub(in crate::symbolic) fn trip_formula(
        &mut self,
        counter: Counter,
        difference: Sum,
        step: Sum,
    ) -> Option<String> {
        let NormalForm { relation, swaps, negates } = NormalForm::of(counter.test)?;
        let is_equality = relation == Relation::Equal;
        let leaves_when = counter.leaves_when != negates;
        // Turned so that the loop runs while the difference is below zero and the step is upwards.
        let is_falling = if is_equality { step.column.base < 0 } else { swaps != leaves_when };
        let sign = if is_falling { -1 } else { 1 };
        let (difference, step) = (self.scale(difference, sign), self.scale(step, sign));
        let first = if counter.is_at_top { Sum::of(0) } else { step };
        let distance = self.sub(first, difference)?;
        let distance = self.add(distance, Sum::of(i64::from(!is_equality && leaves_when)))?;
        if is_equality && !leaves_when || distance.concrete().is_some() && step.concrete().is_some()
        {
            return None;
        }
        let (distance_text, step_text) = (self.text(distance, 0)?, self.text(step, 1)?);
        Some(match step.constant() {
            Some(1) => distance_text,
            Some(..=0) => return None,
            _ if is_equality => format!("{} / {step_text}", self.text(distance, 1)?),
            _ => format!("ceil({} / {step_text})", self.text(distance, 1)?),
        })
    }

    /// A sum as thread 0 has it, in parentheses if it is nested and needs them.
    fn text(&self, sum: Sum, nesting: u32) -> Option<String> {
        let mut parts = Vec::new();
        for term in self.terms(sum).iter().filter(|term| term.factor.base != 0) {
            let (factor, name) =
                self.term_text(term.factor.base, self.symbols[term.symbol].meaning, nesting)?;
            parts.push((
                factor < 0,
                if factor.unsigned_abs() == 1 {
                    name
                } else {
                    format!("{} * {name}", factor.unsigned_abs())
                },
            ));
        }
        if sum.column.base != 0 || parts.is_empty() {
            parts.push((sum.column.base < 0, sum.column.base.unsigned_abs().to_string()));
        }
        parts.sort_by_key(|&(is_negative, _)| is_negative);
        let signed = parts.iter().enumerate().map(|(index, (is_negative, text))| {
            let sign =
                [["", "-"], [" + ", " - "]][usize::from(index > 0)][usize::from(*is_negative)];
            format!("{sign}{text}")
        });
        let text: String = signed.collect();
        let is_compound = parts.len() > 1 || (text.contains(' ') && !text.starts_with('('));
        Some(if nesting > 0 && is_compound { format!("({text})") } else { text })
    }

    fn term_text(&self, factor: i64, meaning: Meaning, nesting: u32) -> Option<(i64, String)> {
        let text = match meaning {
            Meaning::Parameter(field) if field.offset == 0 => format!("param{field}"),
            Meaning::Parameter(field) => format!("param{}[{}]", field.index, field.offset),
            Meaning::Named(Operand::Special(SpecialRegister::Nctaid, axis)) => {
                format!("gridDim.{}", "xyz".get(axis.into()..=axis.into())?)
            }
            Meaning::Result(kind, _, a, b) if nesting < MAX_NESTING => {
                let (a, b) = (self.text(a, nesting + 1)?, self.text(b, nesting + 1)?);
                let operator = match kind {
                    Kind::Min => return Some((factor, format!("min({a}, {b})"))),
                    Kind::Max => return Some((factor, format!("max({a}, {b})"))),
                    Kind::Mul(Product::Low) => "*",
                    Kind::Div => "/",
                    Kind::Rem => "%",
                    Kind::And => "&",
                    Kind::Or => "|",
                    Kind::Xor => "^",
                    Kind::Shl => "<<",
                    Kind::Shr => ">>",
                    _ => return None,
                };
                format!("({a} {operator} {b})")
            }
            _ => return None,
        };
        Some((factor, text))
    }
}
