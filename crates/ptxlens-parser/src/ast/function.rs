use super::{Attribute, Body, Variable};
use crate::{Linkage, Span, Tuning};

/// Who can call a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// `.entry`: launched from the host.
    Kernel,
    /// `.func`: called from other device code.
    Device,
}

/// A kernel or device function.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Function<'a> {
    /// Its name, mangled if the compiler mangled it.
    pub name: &'a str,
    /// Kernel or device function.
    pub kind: FunctionKind,
    /// `.visible` and its kin.
    pub linkage: Option<Linkage>,
    /// `.attribute(...)`
    pub attributes: Vec<Attribute<'a>>,
    /// What it returns.
    pub results: Vec<Variable<'a>>,
    /// What it takes.
    pub parameters: Vec<Variable<'a>>,
    /// Launch bounds and the like.
    pub directives: Vec<FunctionDirective<'a>>,
    /// `None` for a declaration.
    pub body: Option<Body<'a>>,
    /// From its first word to its closing brace.
    pub span: Span,
}

impl Function<'_> {
    /// The numbers given to a directive, if the function has it.
    pub fn tuning(&self, wanted: Tuning) -> Option<&[u32]> {
        self.directives.iter().rev().find_map(|directive| match directive {
            FunctionDirective::Numbers(tuning, numbers) if *tuning == wanted => Some(&numbers[..]),
            _ => None,
        })
    }
}

/// A directive between a signature and a body.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FunctionDirective<'a> {
    /// One that takes numbers or nothing, such as `.maxntid 128, 1, 1`.
    Numbers(Tuning, Vec<u32>),
    /// One that takes strings: `.pragma` or `.language`.
    Strings(Tuning, Vec<&'a str>),
    /// One that this version does not know: its name without the dot, and its arguments as text.
    Unknown(&'a str, &'a str),
}
