//! From the syntax of a body to instructions over resolved operands.

use ptxlens_parser::{
    Body, Operand as Syntax, Outline, ParseError, Parts, Selector, Statement, SymbolId,
};

use super::symbols::Symbols;
use super::{
    Base, Function, Grouping, Guard, Instruction, Operand, Operands, Registers, Special, Subwords,
    Symbol,
};
use crate::Definition;
use crate::index::Table;
use crate::operation::Operation;

impl<'a> Function<'a> {
    pub(crate) fn decode(
        outline: &Outline<'a>,
        Definition { item, header }: Definition<'_, 'a>,
    ) -> Result<Self, ParseError> {
        let body = outline.parse_body(item as usize)?.unwrap_or_default();
        let symbols = Symbols::resolve(outline, item, header, &body);
        let statements = body.statements().len();
        let mut decoder = Decoder {
            body: &body,
            symbols: &symbols,
            operands: Vec::with_capacity(3 * statements),
        };
        let (mut instructions, mut annotations) = (Table::with_capacity(statements), Vec::new());
        body.statements().enumerate().for_each(|(index, statement)| match statement {
            Statement::Instruction(syntax) => {
                instructions.push(decoder.instruction(syntax));
            }
            Statement::Location(_) | Statement::Pragma(_) => {
                annotations.push((instructions.end(), index as u32));
            }
            _ => {}
        });
        Ok(Self {
            item,
            header: header.clone(),
            operands: decoder.operands,
            operations: body.mnemonics().iter().map(Operation::decode).collect(),
            body,
            symbols,
            instructions,
            annotations,
        })
    }
}

struct Decoder<'d> {
    body: &'d Body<'d>,
    symbols: &'d Symbols,
    operands: Vec<Operand>,
}

impl Decoder<'_> {
    fn instruction(&mut self, syntax: ptxlens_parser::Instruction<'_>) -> Instruction {
        let guard = syntax.guard.map(|guard| Guard {
            predicate: self.base(guard.predicate),
            is_negated: guard.negated,
        });
        Instruction {
            guard,
            span: syntax.span,
            mnemonic: syntax.mnemonic_index() as u32,
            operands: self.list(syntax.operands),
            has_destination: syntax.destination().is_some(),
        }
    }

    fn list(&mut self, list: &[Syntax<'_>]) -> Operands {
        // The room comes first, because the operands of a group are added behind it.
        let (start, end) = (self.operands.len(), self.operands.len() + list.len());
        self.operands.resize(end, Operand::Sink);
        for (at, syntax) in (start..).zip(list) {
            self.operands[at] = match *syntax {
                Syntax::Symbol(id) if let Base::Register(it) = self.base(id) => {
                    Operand::Register(it)
                }
                _ => self.operand(syntax),
            };
        }
        Operands { start: start as u32, end: end as u32 }
    }

    fn operand(&mut self, syntax: &Syntax<'_>) -> Operand {
        match *syntax {
            Syntax::Symbol(id) => self.whole(id),
            Syntax::Constant(constant) => Operand::Constant(constant),
            Syntax::Not(id) => match self.base(id) {
                Base::Register(register) => Operand::Not(register),
                Base::Symbol(_) => Operand::Invalid(id),
            },
            Syntax::Part(id, selector) => self.part(id, Some(selector), false),
            Syntax::Negated(id, selector) => self.part(id, selector, true),
            Syntax::Offset(id, offset) => Operand::Offset(self.base(id), offset),
            Syntax::Element { array, index, offset } => Operand::Element {
                array: self.base(array),
                index: index.map(|index| self.base(index)),
                offset,
            },
            Syntax::Address(address) => Operand::Address {
                base: address.base.map(|base| self.base(base)),
                offset: address.offset,
                is_unified: address.unified,
            },
            Syntax::Coordinates(parts) => self.group(Grouping::Coordinates, parts),
            Syntax::Vector(parts) => self.group(Grouping::Vector, parts),
            Syntax::List(parts) => self.group(Grouping::List, parts),
            Syntax::Pair(parts) => self.group(Grouping::Pair, parts),
            _ => Operand::Sink,
        }
    }

    fn group(&mut self, grouping: Grouping, parts: Parts) -> Operand {
        Operand::Group(grouping, self.list(self.body.parts(parts)))
    }

    fn whole(&mut self, id: SymbolId) -> Operand {
        match self.symbols.resolved[id.index()] {
            Symbol::Registers(Registers { first, vector: None }) => Operand::Register(first),
            Symbol::Registers(vector) => {
                let start = self.operands.len() as u32;
                self.operands.extend(vector.iter().map(Operand::Register));
                let elements = Operands { start, end: self.operands.len() as u32 };
                Operand::Group(Grouping::Vector, elements)
            }
            Symbol::Special(register) => {
                Operand::Special(Special { register, axis: None, symbol: id })
            }
            _ => Operand::Symbol(id),
        }
    }

    fn part(&self, id: SymbolId, selector: Option<Selector<'_>>, is_negated: bool) -> Operand {
        let video = |register, subwords| Operand::Video { register, subwords, is_negated };
        let part = match (self.symbols.resolved[id.index()], selector) {
            (Symbol::Special(register), Some(Selector::Element(axis))) if !is_negated => {
                Some(Operand::Special(Special { register, axis: Some(axis), symbol: id }))
            }
            (Symbol::Registers(registers), Some(Selector::Element(index))) => {
                let element = registers.iter().nth(index.into());
                element.map(|it| if is_negated { video(it, None) } else { Operand::Register(it) })
            }
            (Symbol::Registers(registers), Some(Selector::Video(text))) => {
                subwords(text).map(|subwords| video(registers.first, Some(subwords)))
            }
            (Symbol::Registers(registers), None) => Some(video(registers.first, None)),
            _ => None,
        };
        part.unwrap_or(Operand::Invalid(id))
    }

    fn base(&self, id: SymbolId) -> Base {
        match self.symbols.resolved[id.index()] {
            Symbol::Registers(Registers { first, vector: None }) => Base::Register(first),
            _ => Base::Symbol(id),
        }
    }
}

fn subwords(selector: &str) -> Option<Subwords> {
    let (&unit, digits) = selector.as_bytes().split_first()?;
    let mut indices = [0; 4];
    for (index, digit) in indices.get_mut(..digits.len())?.iter_mut().zip(digits) {
        *index = digit.wrapping_sub(b'0');
    }
    Some(Subwords { bits: if unit == b'h' { 16 } else { 8 }, count: digits.len() as u8, indices })
}
