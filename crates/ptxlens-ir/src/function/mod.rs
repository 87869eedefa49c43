//! A function, decoded without loss.

mod check;
mod control_flow;
mod decode;
mod operand;
mod print;
mod symbols;

use ptxlens_parser::{Body, Location, Mnemonic, Span, Statement, SymbolId, SymbolKind, Variable};

pub use self::check::{TypeError, TypeErrorKind};
pub use self::operand::{
    Base, Grouping, JumpTableId, Operand, Operands, Origin, Register, RegisterId, Registers,
    Special, Subwords, Symbol,
};
use self::symbols::Symbols;
use crate::cfg::InstId;
use crate::index::Table;
use crate::operation::Operation;
use crate::{ItemId, VariableKey};

/// A function as tables of registers, symbols and instructions, with the syntax that they came from.
///
/// An id or an [`Instruction`] belongs to the function that gave it. A lookup in another may panic.
#[derive(Debug)]
pub struct Function<'a> {
    item: ItemId,
    header: ptxlens_parser::Function<'a>,
    body: Body<'a>,
    symbols: Symbols,
    instructions: Table<InstId, Instruction>,
    operands: Vec<Operand>,
    /// By mnemonic.
    operations: Vec<Operation>,
    /// The statement of each `.loc` and `.pragma`, with the instruction after it.
    annotations: Vec<(InstId, u32)>,
}

/// An instruction. [`Function`] looks up its operation and operands.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    /// The predicate that it runs under.
    pub guard: Option<Guard>,
    /// Where it stands in the text.
    pub span: Span,
    mnemonic: u32,
    operands: Operands,
    has_destination: bool,
}

impl Instruction {
    /// Its index in [`Function::mnemonics`], for tables kept beside the function.
    pub fn mnemonic_index(&self) -> usize {
        self.mnemonic as usize
    }
}

/// `@%p` or `@!%p`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    /// A predicate register, in valid code.
    pub predicate: Base,
    /// Whether the instruction runs where it is false.
    pub is_negated: bool,
}

/// The parts of a `call`.
#[derive(Clone, Copy, Debug)]
pub struct Call<'f> {
    /// Where the results go.
    pub results: &'f [Operand],
    /// A function, or a register that holds the address of one.
    pub target: Base,
    /// What is passed.
    pub arguments: &'f [Operand],
    /// The prototype or target list of an indirect call.
    pub signature: Option<SymbolId>,
}

/// A directive that speaks of the instructions after it.
#[derive(Clone, Copy, Debug)]
pub enum Annotation<'f> {
    /// `.loc`
    Location(&'f Location<'f>),
    /// `.pragma`, with its strings.
    Pragma(&'f [&'f str]),
}

impl<'a> Function<'a> {
    /// Its index among the module's items.
    pub fn item(&self) -> ItemId {
        self.item
    }

    /// Its name, parameters and directives.
    pub fn header(&self) -> &ptxlens_parser::Function<'a> {
        &self.header
    }

    /// Its body as it was written.
    pub fn syntax(&self) -> &Body<'a> {
        &self.body
    }

    /// Its `.reg` parameters and results, and the registers that its body uses.
    pub fn registers(&self) -> &Table<RegisterId, Register> {
        &self.symbols.registers
    }

    /// What each parameter is: registers, or a `.param` variable.
    pub fn parameters(&self) -> &[Symbol] {
        &self.symbols.parameters
    }

    /// What each result is: registers, or a `.param` variable.
    pub fn results(&self) -> &[Symbol] {
        &self.symbols.results
    }

    /// What a name stands for.
    #[inline]
    pub fn symbol(&self, id: SymbolId) -> Symbol {
        self.symbols.resolved[id.index()]
    }

    /// A name as it was written.
    pub fn name(&self, id: SymbolId) -> &str {
        &self.body.symbols()[id.index()].name
    }

    /// The targets of a jump table. One that is not a label is `None`.
    pub fn jump_table(&self, id: JumpTableId) -> &[Option<InstId>] {
        &self.symbols.jump_tables[id]
    }

    /// The variables and registers that its body declares, used or not.
    pub fn declarations(&self) -> impl Iterator<Item = (VariableKey, &Variable<'a>)> {
        let key = |statement| VariableKey::Local(self.item, statement);
        self.body.declarations().map(move |(statement, variable)| (key(statement), variable))
    }

    /// The declaration of one of its own variables, parameters or results.
    pub fn variable(&self, key: VariableKey) -> Option<&Variable<'_>> {
        match key {
            VariableKey::Local(item, statement) if item == self.item => {
                symbols::declaration(&self.body, statement)
            }
            VariableKey::Parameter(item, index) if item == self.item => {
                self.header.parameters.get(index as usize)
            }
            VariableKey::Result(item, index) if item == self.item => {
                self.header.results.get(index as usize)
            }
            _ => None,
        }
    }

    /// The variables in memory that its body names.
    pub fn named_variables(&self) -> impl Iterator<Item = VariableKey> {
        self.symbols.resolved.iter().filter_map(|symbol| match *symbol {
            Symbol::Variable(key) => Some(key),
            _ => None,
        })
    }

    /// The module-level variables and functions that its body names.
    pub fn named_items(&self) -> impl Iterator<Item = ItemId> {
        self.body.symbols().iter().filter_map(|symbol| match symbol.kind {
            SymbolKind::Global(item) => Some(item),
            _ => None,
        })
    }

    /// Its instructions, in order.
    pub fn instructions(&self) -> &Table<InstId, Instruction> {
        &self.instructions
    }

    /// Its `.loc` and `.pragma` directives in order, each with the instruction after it.
    pub fn annotations(&self) -> impl Iterator<Item = (InstId, Annotation<'_>)> {
        self.annotations.iter().filter_map(|&(next, statement)| {
            match self.body.statement(statement)? {
                Statement::Location(location) => Some((next, Annotation::Location(location))),
                Statement::Pragma(words) => Some((next, Annotation::Pragma(words))),
                _ => None,
            }
        })
    }

    /// Its distinct mnemonics, each with what it does.
    pub fn mnemonics(&self) -> impl Iterator<Item = (&Mnemonic<'a>, Operation)> {
        self.body.mnemonics().iter().zip(self.operations.iter().copied())
    }

    /// An instruction's opcode and modifiers.
    #[inline]
    pub fn mnemonic(&self, inst: &Instruction) -> &Mnemonic<'a> {
        &self.body.mnemonics()[inst.mnemonic_index()]
    }

    /// What an instruction does. The number of its operands can pick between forms of one mnemonic.
    pub fn operation(&self, inst: &Instruction) -> Operation {
        match self.operations[inst.mnemonic_index()] {
            Operation::Scalar(scalar) => {
                let form = scalar.with_source_count(self.sources(inst).len());
                Operation::Scalar(form.unwrap_or(scalar))
            }
            other => other,
        }
    }

    /// The operands of a group.
    #[inline]
    pub fn operands(&self, operands: Operands) -> &[Operand] {
        &self.operands[operands.start as usize..operands.end as usize]
    }

    /// The operand that an instruction writes.
    #[inline]
    pub fn destination(&self, inst: &Instruction) -> Option<&Operand> {
        self.operands(inst.operands).first().filter(|_| inst.has_destination)
    }

    /// The operands after the destination.
    #[inline]
    pub fn sources(&self, inst: &Instruction) -> &[Operand] {
        &self.operands(inst.operands)[usize::from(inst.has_destination)..]
    }

    /// The elements of a vector, or else the operand alone.
    pub fn elements<'f>(&'f self, operand: &'f Operand) -> &'f [Operand] {
        match *operand {
            Operand::Group(Grouping::Vector, elements) => self.operands(elements),
            _ => std::slice::from_ref(operand),
        }
    }

    /// The parts of an instruction, if it is a well-formed call.
    pub fn call(&self, inst: &Instruction) -> Option<Call<'_>> {
        if self.operations[inst.mnemonic_index()] != Operation::Call {
            return None;
        }
        let (results, rest) = self.leading_list(self.operands(inst.operands));
        let (target, rest) = match *rest {
            [Operand::Register(register), ref rest @ ..] => (Base::Register(register), rest),
            [Operand::Symbol(symbol), ref rest @ ..] => (Base::Symbol(symbol), rest),
            _ => return None,
        };
        let (arguments, rest) = self.leading_list(rest);
        let signature = match *rest {
            [Operand::Symbol(signature)] => Some(signature),
            _ => None,
        };
        Some(Call { results, target, arguments, signature })
    }

    fn leading_list<'f>(&'f self, operands: &'f [Operand]) -> (&'f [Operand], &'f [Operand]) {
        match operands {
            [Operand::Group(Grouping::List, list), rest @ ..] => (self.operands(*list), rest),
            rest => (&[], rest),
        }
    }
}
