use crate::isa::Writes;
use crate::{Comparison, Keyword, MatrixShape, MemoryOrder, Modifier, Opcode, StateSpace, Type};

/// An opcode with its modifiers, such as `ld.global.v4.f32`. Instructions that are spelt alike share one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mnemonic<'a> {
    name: &'a str,
    opcode: Option<Opcode>,
    modifiers: Vec<Modifier<'a>>,
    pub(super) writes: Writes,
    pub(crate) fewest_operands: u8,
}

macro_rules! modifiers_of {
    ($mnemonic:expr, $variant:ident) => {
        $mnemonic.modifiers.iter().filter_map(|modifier| match modifier {
            Modifier::$variant(value) => Some(*value),
            _ => None,
        })
    };
}

impl<'a> Mnemonic<'a> {
    pub(crate) fn new(name: &'a str, words: impl Iterator<Item = &'a str>) -> Self {
        let opcode = Opcode::from_name(name);
        let compares = matches!(opcode, Some(Opcode::Set | Opcode::Setp));
        Self {
            name,
            opcode,
            modifiers: words.map(|word| Modifier::from_name(word, compares)).collect(),
            writes: opcode.map_or(Writes::First, Opcode::writes),
            fewest_operands: opcode.map_or(0, |opcode| opcode.fewest_operands() as u8),
        }
    }

    /// The text before the first dot.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// `None` for an opcode that this version does not know.
    #[inline]
    pub fn opcode(&self) -> Option<Opcode> {
        self.opcode
    }

    /// The modifiers, in the order written.
    pub fn modifiers(&self) -> &[Modifier<'a>] {
        &self.modifiers
    }

    /// Whether the opcode and every modifier are known.
    pub fn is_known(&self) -> bool {
        self.opcode.is_some() && modifiers_of!(self, Unknown).next().is_none()
    }

    /// Whether it has this modifier.
    #[inline]
    pub fn has(&self, keyword: Keyword) -> bool {
        modifiers_of!(self, Keyword).any(|found| found == keyword)
    }

    /// Its types in order: for `cvt`, the destination's and then the source's.
    pub fn types(&self) -> impl Iterator<Item = Type> {
        modifiers_of!(self, Type)
    }

    /// Its state spaces in order: for `cp.async`, the destination's and then the source's.
    pub fn spaces(&self) -> impl Iterator<Item = StateSpace> {
        modifiers_of!(self, Space)
    }

    /// The `4` of `.v4`, else 1.
    pub fn vector_length(&self) -> u32 {
        modifiers_of!(self, Vector).next().map_or(1, u32::from)
    }

    /// The `4` of `.x4`, else 1.
    pub fn repeats(&self) -> u32 {
        modifiers_of!(self, Repeat).next().map_or(1, u32::from)
    }

    /// The shape of a matrix instruction.
    pub fn shape(&self) -> Option<MatrixShape> {
        modifiers_of!(self, Shape).next()
    }

    /// The test of a comparison.
    pub fn comparison(&self) -> Option<Comparison> {
        modifiers_of!(self, Comparison).next()
    }

    /// The ordering of an access or a fence.
    pub fn order(&self) -> Option<MemoryOrder> {
        modifiers_of!(self, Order).next()
    }

    /// The bytes that one thread moves with `ld`, `st`, `atom` or `red`.
    pub fn access_bytes(&self) -> Option<u32> {
        Some(self.types().next()?.bytes() * self.vector_length())
    }
}
