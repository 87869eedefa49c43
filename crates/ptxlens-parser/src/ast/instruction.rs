use super::{Body, Mnemonic, Operand, SymbolId};
use crate::isa::Writes;
use crate::{Keyword, Opcode, Span, StateSpace};

/// `@%p` or `@!%p`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Guard {
    /// The predicate register.
    pub predicate: SymbolId,
    /// Whether the instruction runs where it is false.
    pub negated: bool,
}

/// Any instruction. The `as_*` methods give named views of the common forms.
#[derive(Clone, Copy)]
pub struct Instruction<'b> {
    /// The predicate that it runs under.
    pub guard: Option<Guard>,
    /// Its opcode and modifiers.
    pub mnemonic: &'b Mnemonic<'b>,
    /// Its operands, in order.
    pub operands: &'b [Operand<'b>],
    /// From its guard to its semicolon.
    pub span: Span,
    pub(super) mnemonic_index: u32,
    pub(crate) body: &'b Body<'b>,
}

impl std::fmt::Debug for Instruction<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{self}` at {:?}", self.span.range())
    }
}

impl<'b> Instruction<'b> {
    /// `None` for an opcode that this version does not know.
    #[inline]
    pub fn opcode(&self) -> Option<Opcode> {
        self.mnemonic.opcode()
    }

    /// Its mnemonic's index in [`Body::mnemonics`], for tables kept beside the body.
    #[inline]
    pub fn mnemonic_index(&self) -> usize {
        self.mnemonic_index as usize
    }

    /// The operand that it writes. An unknown opcode is taken to write its first, as nearly all do.
    #[inline]
    pub fn destination(&self) -> Option<&'b Operand<'b>> {
        let first = self.operands.first()?;
        let written = match self.mnemonic.writes {
            Writes::Nothing => false,
            Writes::First => !first.is_memory() && !matches!(first, Operand::Constant(_)),
            Writes::FirstWith(keyword) => self.mnemonic.has(keyword),
            Writes::Results => matches!(first, Operand::List(_)),
        };
        written.then_some(first)
    }

    /// The operands after the destination.
    pub fn sources(&self) -> &'b [Operand<'b>] {
        &self.operands[usize::from(self.destination().is_some())..]
    }

    /// `ld` or `ldu`
    pub fn as_load(&self) -> Option<Transfer<'b>> {
        match (self.opcode()?, self.operands) {
            (Opcode::Ld | Opcode::Ldu, [value, address, ..]) => Some(self.transfer(address, value)),
            _ => None,
        }
    }

    /// `st`
    pub fn as_store(&self) -> Option<Transfer<'b>> {
        match (self.opcode()?, self.operands) {
            (Opcode::St, [address, value, ..]) => Some(self.transfer(address, value)),
            _ => None,
        }
    }

    fn transfer(&self, address: &'b Operand<'b>, value: &'b Operand<'b>) -> Transfer<'b> {
        Transfer {
            space: self.mnemonic.spaces().next(),
            bytes: self.mnemonic.access_bytes(),
            address,
            value,
        }
    }

    /// `bra` or `brx.idx`
    pub fn as_branch(&self) -> Option<Branch<'b>> {
        let (index, target) = match (self.opcode()?, self.operands) {
            (Opcode::Bra, [Operand::Symbol(target), ..]) => (None, *target),
            (Opcode::Brx, [index, Operand::Symbol(table)]) => (Some(index), *table),
            _ => return None,
        };
        Some(Branch { target, index, uniform: self.mnemonic.has(Keyword::Uni) })
    }

    /// `call`
    pub fn as_call(&self) -> Option<Call<'b>> {
        let list = |operands: &'b [Operand<'b>]| match operands {
            [Operand::List(list), rest @ ..] => (self.body.parts(*list), rest),
            rest => (&[][..], rest),
        };
        self.opcode().filter(|&opcode| opcode == Opcode::Call)?;
        let (results, [Operand::Symbol(target), rest @ ..]) = list(self.operands) else {
            return None;
        };
        let (arguments, rest) = list(rest);
        let signature = match rest {
            [Operand::Symbol(signature)] => Some(*signature),
            _ => None,
        };
        Some(Call { results, target: *target, arguments, signature })
    }
}

/// A load or a store.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Transfer<'b> {
    /// `None` for a generic address.
    pub space: Option<StateSpace>,
    /// The bytes that one thread moves.
    pub bytes: Option<u32>,
    /// Where in memory.
    pub address: &'b Operand<'b>,
    /// The registers loaded, or the value stored.
    pub value: &'b Operand<'b>,
}

/// A branch.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Branch<'b> {
    /// A label, or the jump table of `brx.idx`.
    pub target: SymbolId,
    /// The index into the jump table.
    pub index: Option<&'b Operand<'b>>,
    /// Whether `.uni` promises that a warp's lanes agree.
    pub uniform: bool,
}

/// A call.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Call<'b> {
    /// Where the results go.
    pub results: &'b [Operand<'b>],
    /// A function, or a register that holds one's address.
    pub target: SymbolId,
    /// What is passed.
    pub arguments: &'b [Operand<'b>],
    /// The prototype or target list of an indirect call.
    pub signature: Option<SymbolId>,
}
