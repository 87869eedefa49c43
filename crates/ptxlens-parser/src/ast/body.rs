use super::{
    Guard, Instruction, Label, Location, Mnemonic, Operand, Parts, Prototype, SourceFile,
    Statement, Symbol, SymbolId, TargetList, UnknownDirective, Variable,
};
use crate::Span;

/// The code of a function.
///
/// It holds a few flat tables, and [`Statement`] and [`Instruction`] are views into them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body<'a> {
    pub(crate) entries: Vec<Entry>,
    pub(crate) operands: Vec<Operand<'a>>,
    pub(crate) parts: Vec<Operand<'a>>,
    pub(crate) mnemonics: Vec<Mnemonic<'a>>,
    pub(crate) labels: Vec<Label<'a>>,
    pub(crate) variables: Vec<Variable<'a>>,
    pub(crate) locations: Vec<Location<'a>>,
    pub(crate) directives: Vec<Directive<'a>>,
    pub(crate) symbols: Vec<Symbol<'a>>,
}

/// A statement as it is stored. Its numbers are indices into the body's tables.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Entry {
    Instruction { guard: Option<Guard>, mnemonic: u32, operands: (u32, u32), span: Span },
    Label(u32),
    Variable(u32),
    Open,
    Close,
    Location(u32),
    Directive(u32),
}

/// The statements that are rare.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Directive<'a> {
    File(SourceFile<'a>),
    Pragma(Vec<&'a str>),
    Prototype(Prototype<'a>),
    CallTargets(TargetList<'a>),
    BranchTargets(TargetList<'a>),
    Unknown(UnknownDirective<'a>),
}

impl<'a> Body<'a> {
    /// Everything between the outer braces. Inner scopes are [`Statement::Open`] and [`Statement::Close`].
    #[inline]
    pub fn statements(&self) -> impl ExactSizeIterator<Item = Statement<'_>> + Clone {
        self.entries.iter().map(
            #[inline(always)]
            |entry| self.view(entry),
        )
    }

    /// The statement at that index, which is how [`SymbolKind`](crate::SymbolKind) names one.
    #[inline]
    pub fn statement(&self, index: u32) -> Option<Statement<'_>> {
        self.entries.get(index as usize).map(|entry| self.view(entry))
    }

    /// The instructions, in order.
    #[inline]
    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> + Clone {
        self.statements().filter_map(|statement| match statement {
            Statement::Instruction(instruction) => Some(instruction),
            _ => None,
        })
    }

    /// The registers and variables that it declares, each with the index of its statement.
    pub fn declarations(&self) -> impl Iterator<Item = (u32, &Variable<'a>)> + Clone {
        self.entries.iter().zip(0..).filter_map(|(entry, statement)| match *entry {
            Entry::Variable(index) => Some((statement, &self.variables[index as usize])),
            _ => None,
        })
    }

    /// Each distinct mnemonic, indexed by [`Instruction::mnemonic_index`].
    pub fn mnemonics(&self) -> &[Mnemonic<'a>] {
        &self.mnemonics
    }

    /// Every name that the instructions use, indexed by [`SymbolId`].
    #[inline]
    pub fn symbols(&self) -> &[Symbol<'a>] {
        &self.symbols
    }

    /// The id of each of [`symbols`](Self::symbols), in order.
    pub fn symbol_ids(&self) -> impl Iterator<Item = SymbolId> + use<> {
        (0..self.symbols.len() as u32).map(SymbolId)
    }

    /// What a name in one of this body's instructions stands for.
    #[inline]
    pub fn symbol(&self, id: SymbolId) -> Option<&Symbol<'a>> {
        self.symbols.get(id.index())
    }

    /// The operands inside one of this body's operands.
    #[inline]
    pub fn parts(&self, parts: Parts) -> &[Operand<'a>] {
        self.parts.get(parts.start as usize..parts.end as usize).unwrap_or_default()
    }

    #[inline(always)]
    fn view(&self, entry: &Entry) -> Statement<'_> {
        match *entry {
            Entry::Instruction { guard, mnemonic, operands: (start, end), span } => {
                Statement::Instruction(Instruction {
                    guard,
                    mnemonic: &self.mnemonics[mnemonic as usize],
                    operands: &self.operands[start as usize..end as usize],
                    span,
                    mnemonic_index: mnemonic,
                    body: self,
                })
            }
            Entry::Label(index) => Statement::Label(&self.labels[index as usize]),
            Entry::Variable(index) => Statement::Variable(&self.variables[index as usize]),
            Entry::Open => Statement::Open,
            Entry::Close => Statement::Close,
            Entry::Location(index) => Statement::Location(&self.locations[index as usize]),
            Entry::Directive(index) => match &self.directives[index as usize] {
                Directive::File(file) => Statement::File(file),
                Directive::Pragma(strings) => Statement::Pragma(strings),
                Directive::Prototype(prototype) => Statement::Prototype(prototype),
                Directive::CallTargets(list) => Statement::CallTargets(list),
                Directive::BranchTargets(list) => Statement::BranchTargets(list),
                Directive::Unknown(directive) => Statement::Unknown(directive),
            },
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.entries.shrink_to_fit();
        self.operands.shrink_to_fit();
        self.mnemonics.shrink_to_fit();
        self.labels.shrink_to_fit();
        self.variables.shrink_to_fit();
        self.locations.shrink_to_fit();
        self.symbols.shrink_to_fit();
    }

    pub(crate) fn clear_spans(&mut self) {
        let clear = |variable: &mut Variable<'_>| variable.span = Span::default();
        for entry in &mut self.entries {
            if let Entry::Instruction { span, .. } = entry {
                *span = Span::default();
            }
        }
        self.labels.iter_mut().for_each(|label| label.span = Span::default());
        self.variables.iter_mut().for_each(clear);
        for directive in &mut self.directives {
            match directive {
                Directive::Unknown(unknown) => unknown.span = Span::default(),
                Directive::Prototype(p) => {
                    p.results.iter_mut().chain(&mut p.parameters).for_each(clear)
                }
                _ => {}
            }
        }
    }
}
