//! Registers, names and operands.

use ptxlens_parser::{Constant, SpecialRegister, SymbolId, Type};

use crate::cfg::InstId;
use crate::{ItemId, VariableKey, ids};

ids! {
    /// A scalar register of one function.
    pub RegisterId;
    /// A `.branchtargets` list of one function.
    pub JumpTableId;
}

/// A scalar register, or one element of a vector register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    /// As it was declared.
    pub ty: Type,
    /// Where it was declared.
    pub origin: Origin,
    /// Its place in a vector register.
    pub element: Option<u8>,
}

/// The declaration of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// In the body. The symbol has its name.
    Body(SymbolId),
    /// The function's parameter at this index.
    Parameter(u32),
    /// The function's result at this index.
    Result(u32),
    /// At module level, so that all functions share it.
    Module(ItemId),
}

/// The consecutive registers of one declared name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers {
    /// The only one, or element 0.
    pub first: RegisterId,
    /// The length of a vector register.
    pub vector: Option<u8>,
}

impl Registers {
    /// Each of them.
    pub fn iter(self) -> impl ExactSizeIterator<Item = RegisterId> + Clone {
        let RegisterId(first) = self.first;
        (first..first + u32::from(self.vector.unwrap_or(1))).map(RegisterId)
    }
}

/// What a name in a function's body stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    /// A register. Operands name its elements by [`RegisterId`].
    Registers(Registers),
    /// A predefined register.
    Special(SpecialRegister),
    /// A variable in memory, a `.param` included.
    Variable(VariableKey),
    /// A function that the module declares.
    Function(ItemId),
    /// A label, by the instruction after it. That is one past the last for a label that ends the body.
    Label(InstId),
    /// A `.branchtargets` list.
    JumpTable(JumpTableId),
    /// A `.callprototype` or `.calltargets`, by the index of its statement.
    CallSignature(u32),
    /// A called function that the module does not declare, as in OptiX programs.
    UndeclaredFunction,
    /// A special register of a later ISA.
    Unknown,
}

/// A read of a predefined register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Special {
    /// Which one.
    pub register: SpecialRegister,
    /// 0 for `.x`.
    pub axis: Option<u8>,
    /// Its name, which tells `%envreg1` from `%envreg2`.
    pub symbol: SymbolId,
}

/// The name in an address or a sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// The value of a register.
    Register(RegisterId),
    /// Any other name, such as a variable for its address.
    Symbol(SymbolId),
}

/// The bytes or half-words that a video instruction picks, such as `.b3210`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subwords {
    /// 8 or 16.
    pub bits: u8,
    pub(super) count: u8,
    pub(super) indices: [u8; 4],
}

impl Subwords {
    /// The indices as they are written, the most significant first.
    pub fn indices(&self) -> &[u8] {
        &self.indices[..self.count.into()]
    }
}

/// How operands are written together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    /// `{a, b}`, or a whole vector register.
    Vector,
    /// `a|p`: two destinations.
    Pair,
    /// `(a, b)`: the results or arguments of a call.
    List,
    /// `[texture, {x, y}]`: a texture, surface or tensor map, and a place in it.
    Coordinates,
}

/// Consecutive operands, which [`Function::operands`](super::Function::operands) looks up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operands {
    pub(super) start: u32,
    pub(super) end: u32,
}

/// An operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    /// A scalar register.
    Register(RegisterId),
    /// `!%p`
    Not(RegisterId),
    /// `%r.b0` or `-%r.h1`, in a video instruction.
    Video {
        /// The register.
        register: RegisterId,
        /// `None` for the whole of it.
        subwords: Option<Subwords>,
        /// Whether a minus comes before it.
        is_negated: bool,
    },
    /// A number, with the type of its literal.
    Constant(Constant),
    /// A predefined register.
    Special(Special),
    /// Any other name, which [`Function::symbol`](super::Function::symbol) resolves.
    Symbol(SymbolId),
    /// `name+4`, outside brackets.
    Offset(Base, i64),
    /// `[%rd+4]`
    Address {
        /// `None` for an absolute address.
        base: Option<Base>,
        /// Bytes added to it.
        offset: i64,
        /// Whether `.unified` follows.
        is_unified: bool,
    },
    /// `array[%r+1]`, where the index counts elements.
    Element {
        /// The array.
        array: Base,
        /// The name in the index.
        index: Option<Base>,
        /// The constant in the index.
        offset: i64,
    },
    /// Several operands as one.
    Group(Grouping, Operands),
    /// `_`
    Sink,
    /// A use of this name that means nothing, such as `!` before a variable or `.w` of a pair.
    Invalid(SymbolId),
}
