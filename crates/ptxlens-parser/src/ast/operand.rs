use super::SymbolId;

/// A literal, or the value of a constant expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Constant {
    /// An integer. One above `i64::MAX` wraps.
    Integer(i64),
    /// The bits of a `0f` literal.
    F32(u32),
    /// The bits of a `0d` or decimal literal.
    F64(u64),
}

/// The part of a register that an operand picks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Selector<'a> {
    /// An element of a vector: `.x` or `.r` is 0.
    Element(u8),
    /// The bytes or half-words of a video instruction, such as `b3210`.
    Video(&'a str),
}

/// `[base+offset]`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Address {
    /// A register or variable; `None` for an absolute address.
    pub base: Option<SymbolId>,
    /// Bytes added to it.
    pub offset: i64,
    /// Whether `.unified` follows.
    pub unified: bool,
}

/// The operands inside another. They are looked up with [`Body::parts`](crate::Body::parts).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parts {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

/// An operand. Names are looked up with [`Body::symbol`](crate::Body::symbol).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operand<'a> {
    /// A register, variable, label or function.
    Symbol(SymbolId),
    /// A number.
    Constant(Constant),
    /// `_`
    Sink,
    /// `!%p`
    Not(SymbolId),
    /// `-%r` or `-%r.h0`, in `vmad`.
    Negated(SymbolId, Option<Selector<'a>>),
    /// `%tid.x` or `%r.b0`
    Part(SymbolId, Selector<'a>),
    /// `name+4`, outside brackets.
    Offset(SymbolId, i64),
    /// `array[%r+1]`, where the index counts elements.
    Element {
        /// The array.
        array: SymbolId,
        /// The register in the index.
        index: Option<SymbolId>,
        /// The constant in the index.
        offset: i64,
    },
    /// `[%rd+4]`
    Address(Address),
    /// `[texture, {x, y}]`: a texture, surface or tensor map, and a place in it.
    Coordinates(Parts),
    /// `{a, b}`
    Vector(Parts),
    /// `(a, b)`: the results or arguments of a call.
    List(Parts),
    /// `a|p`: two destinations.
    Pair(Parts),
}

impl Operand<'_> {
    /// Whether it names a place in memory.
    #[inline]
    pub fn is_memory(&self) -> bool {
        matches!(self, Self::Address(_) | Self::Element { .. } | Self::Coordinates(_))
    }
}
