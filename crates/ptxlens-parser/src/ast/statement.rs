use super::{FunctionDirective, Instruction, SourceFile, SymbolId, UnknownDirective, Variable};
use crate::Span;

/// Something in a body.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Statement<'b> {
    /// An instruction.
    Instruction(Instruction<'b>),
    /// `name:`
    Label(&'b Label<'b>),
    /// One register, range of registers or variable.
    Variable(&'b Variable<'b>),
    /// `{`
    Open,
    /// `}`
    Close,
    /// `.loc`
    Location(&'b Location<'b>),
    /// `.file`, which old compilers put in bodies.
    File(&'b SourceFile<'b>),
    /// `.pragma`, with its strings.
    Pragma(&'b [&'b str]),
    /// `name: .callprototype`
    Prototype(&'b Prototype<'b>),
    /// `name: .calltargets`
    CallTargets(&'b TargetList<'b>),
    /// `name: .branchtargets`
    BranchTargets(&'b TargetList<'b>),
    /// A directive that this version does not know.
    Unknown(&'b UnknownDirective<'b>),
}

/// A place in the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Label<'a> {
    /// Its name.
    pub name: &'a str,
    /// Where it stands.
    pub span: Span,
}

/// A place in a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// The index of a [`SourceFile`].
    pub file: u32,
    /// The line, from 1. Compilers write 0 for code that has none.
    pub line: u32,
    /// The column, from 1, or 0.
    pub column: u32,
}

/// Where the instructions that follow came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location<'a> {
    /// The place itself.
    pub position: Position,
    /// The inlined function's name, as a label in `.debug_str` and an offset from it.
    pub function_name: Option<(&'a str, i64)>,
    /// The call that was inlined.
    pub inlined_at: Option<Position>,
}

/// The signature of an indirect call.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prototype<'a> {
    /// The label that calls name it by.
    pub name: &'a str,
    /// What the callee returns.
    pub results: Vec<Variable<'a>>,
    /// What the callee takes.
    pub parameters: Vec<Variable<'a>>,
    /// `.noreturn` and the like.
    pub directives: Vec<FunctionDirective<'a>>,
}

/// A jump table, or the functions that an indirect call can reach.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TargetList<'a> {
    /// The label that instructions name it by.
    pub name: &'a str,
    /// Its entries, with a range such as `L<2>` written out.
    pub targets: Vec<SymbolId>,
}
