use crate::SpecialRegister;

/// A name's index in [`Body::symbols`](crate::Body::symbols).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SymbolId(pub(crate) u32);

impl SymbolId {
    /// The index, for tables kept beside the body.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A name and what it resolves to. Each register has exactly one symbol; other things may have several.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol<'a> {
    /// The name as first written.
    pub name: std::borrow::Cow<'a, str>,
    /// What it stands for.
    pub kind: SymbolKind,
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SymbolKind {
    /// A register or variable, by the index of the [`Statement::Variable`](crate::Statement::Variable) that declares it.
    Local(u32),
    /// By its index in [`Function::parameters`](crate::Function::parameters).
    Parameter(u32),
    /// By its index in [`Function::results`](crate::Function::results).
    Result(u32),
    /// A label, prototype or target list, by the index of its statement.
    Label(u32),
    /// A module-level variable or function, by its index in [`Module::items`](crate::Module::items).
    /// A definition is preferred to a declaration.
    Global(u32),
    /// A predefined register.
    Special(SpecialRegister),
    /// A `%` name that is only moved from and is not declared: taken as a special register of a later ISA.
    UnknownSpecial,
    /// A called function that the module does not declare, as in OptiX programs.
    UndeclaredFunction,
}
