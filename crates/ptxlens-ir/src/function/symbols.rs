//! Resolves a body's names, and numbers its registers.

use ptxlens_parser::{
    Body, Item, Outline, StateSpace, Statement, SymbolId, SymbolKind, Type, Variable,
};
use rustc_hash::FxHashMap;

use super::{JumpTableId, Origin, Register, RegisterId, Registers, Symbol};
use crate::cfg::InstId;
use crate::index::Table;
use crate::{ItemId, VariableKey};

#[derive(Debug, Default)]
pub(super) struct Symbols {
    /// By [`SymbolId`].
    pub(super) resolved: Vec<Symbol>,
    pub(super) parameters: Vec<Symbol>,
    pub(super) results: Vec<Symbol>,
    pub(super) registers: Table<RegisterId, Register>,
    pub(super) jump_tables: Table<JumpTableId, Vec<Option<InstId>>>,
}

pub(super) fn declaration<'b>(body: &'b Body<'_>, statement: u32) -> Option<&'b Variable<'b>> {
    match body.statement(statement)? {
        Statement::Variable(variable) => Some(variable),
        _ => None,
    }
}

impl Symbols {
    pub(super) fn resolve(
        outline: &Outline<'_>,
        item: ItemId,
        header: &ptxlens_parser::Function<'_>,
        body: &Body<'_>,
    ) -> Self {
        let count = body.symbols().len();
        let (resolved, registers) = (Vec::with_capacity(count), Table::with_capacity(count));
        let mut symbols = Self { resolved, registers, ..Self::default() };
        for (index, parameter) in (0..).zip(&header.parameters) {
            let key = VariableKey::Parameter(item, index);
            let symbol = symbols.declare(parameter, key, Origin::Parameter(index));
            symbols.parameters.push(symbol);
        }
        for (index, result) in (0..).zip(&header.results) {
            let key = VariableKey::Result(item, index);
            let symbol = symbols.declare(result, key, Origin::Result(index));
            symbols.results.push(symbol);
        }
        let labels = symbols.resolve_labels(body);
        let mut module_level = FxHashMap::default();
        for (id, symbol) in body.symbol_ids().zip(body.symbols()) {
            let resolved = match symbol.kind {
                SymbolKind::Local(statement) => declaration(body, statement).map(|variable| {
                    symbols.declare(variable, VariableKey::Local(item, statement), Origin::Body(id))
                }),
                SymbolKind::Parameter(index) => symbols.parameters.get(index as usize).copied(),
                SymbolKind::Result(index) => symbols.results.get(index as usize).copied(),
                SymbolKind::Label(statement) => {
                    labels.get(&statement).copied().or(Some(Symbol::CallSignature(statement)))
                }
                SymbolKind::Global(item) => {
                    Some(*module_level.entry(item).or_insert_with(|| symbols.import(outline, item)))
                }
                SymbolKind::Special(register) => Some(Symbol::Special(register)),
                SymbolKind::UndeclaredFunction => Some(Symbol::UndeclaredFunction),
                _ => None,
            };
            symbols.resolved.push(resolved.unwrap_or(Symbol::Unknown));
        }
        symbols
    }

    /// Labels and jump tables, by their statements.
    fn resolve_labels(&mut self, body: &Body<'_>) -> FxHashMap<u32, Symbol> {
        let (mut labels, mut tables, mut next) = (FxHashMap::default(), Vec::new(), InstId(0));
        body.statements().enumerate().for_each(|(index, statement)| match statement {
            Statement::Instruction(_) => next.0 += 1,
            Statement::Label(_) => drop(labels.insert(index as u32, Symbol::Label(next))),
            Statement::BranchTargets(table) => tables.push((index as u32, table)),
            _ => {}
        });
        for (index, table) in tables {
            let place = |&target: &SymbolId| match body.symbol(target)?.kind {
                SymbolKind::Label(statement) => match labels.get(&statement)? {
                    Symbol::Label(place) => Some(*place),
                    _ => None,
                },
                _ => None,
            };
            let id = self.jump_tables.push(table.targets.iter().map(place).collect());
            labels.insert(index, Symbol::JumpTable(id));
        }
        labels
    }

    fn import(&mut self, outline: &Outline<'_>, item: ItemId) -> Symbol {
        match outline.module().items.get(item as usize) {
            Some(Item::Variable(variable)) => {
                self.declare(variable, VariableKey::Module(item), Origin::Module(item))
            }
            Some(Item::Function(_)) => Symbol::Function(item),
            _ => Symbol::Unknown,
        }
    }

    #[inline]
    fn declare(&mut self, variable: &Variable<'_>, key: VariableKey, origin: Origin) -> Symbol {
        if variable.space != StateSpace::Reg {
            return Symbol::Variable(key);
        }
        let (first, ty) = (self.registers.end(), variable.ty.unwrap_or(Type::B32));
        for index in 0..variable.vector.unwrap_or(1) {
            self.registers.push(Register { ty, origin, element: variable.vector.map(|_| index) });
        }
        Symbol::Registers(Registers { first, vector: variable.vector })
    }
}
