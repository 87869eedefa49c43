//! From a mnemonic to the operation that it names.
//!
//! Each decoder takes the modifiers that its form allows. One that is left over is an error, so
//! none can be ignored. Some forms that today's ptxas refuses are accepted, where they are old or
//! have only one possible meaning.

mod compare;
mod convert;
mod float;
mod integer;
mod modifiers;

use ptxlens_parser::{Class, Mnemonic, Opcode, Type};

pub use self::modifiers::Modifiers;
use super::FloatOp::{Max, Min};
use super::{Float, Scalar};

/// Why a mnemonic has no [`Scalar`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotScalar {
    /// The opcode is unknown, or moves data, reaches memory or other threads, or branches.
    #[error("it is not a scalar operation")]
    OtherOpcode,
    /// The opcode is a scalar one, in a form that is invalid or not modelled.
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
}

/// The part of a scalar mnemonic that is invalid or not modelled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unsupported {
    /// No form of the opcode is modelled.
    #[error("`{0}` is not supported")]
    Opcode(Opcode),
    /// The type does not go with the rest of the mnemonic.
    #[error("the type `.{0}` is not supported in this form")]
    Type(Type),
    /// The modifier, with its dot, does not go with the rest of the mnemonic.
    #[error("`{0}` is not supported in this form")]
    Modifier(String),
    /// A modifier of this description is needed.
    #[error("{0} is missing")]
    Missing(&'static str),
}

impl Scalar {
    /// The operation that `mnemonic` names. Follow it with [`Self::with_source_count`].
    pub fn decode(mnemonic: &Mnemonic) -> Result<Self, NotScalar> {
        let opcode = mnemonic.opcode().filter(|&it| is_scalar(it)).ok_or(NotScalar::OtherOpcode)?;
        let mut modifiers = Modifiers::of(mnemonic);
        let scalar = match opcode {
            _ if opcode.class() == Class::Video => Err(Unsupported::Opcode(opcode)),
            Opcode::Setp => compare::setp(&mut modifiers),
            Opcode::Set => compare::set(&mut modifiers),
            Opcode::Selp => compare::selp(&mut modifiers),
            Opcode::Slct => compare::slct(&mut modifiers),
            Opcode::Testp => compare::testp(&mut modifiers),
            Opcode::Cvt => convert::decode(&mut modifiers),
            _ if mnemonic.types().next().is_some_and(Type::is_float) => {
                float::decode(opcode, &mut modifiers).map(Self::Float)
            }
            _ => integer::decode(opcode, &mut modifiers),
        }?;
        modifiers.finish()?;
        Ok(scalar)
    }

    /// The form that has `count` source operands, if there is one.
    ///
    /// Only the operands tell a `min.f32` or `max.f32` of three sources from one of two.
    pub fn with_source_count(mut self, count: usize) -> Option<Self> {
        if let Self::Float(Float { op: Min(extremum) | Max(extremum), ty: Type::F32, .. }) =
            &mut self
            && !extremum.of_magnitudes
        {
            extremum.is_ternary = count == 3;
        }
        (self.signature().sources().len() == count).then_some(self)
    }
}

fn is_scalar(opcode: Opcode) -> bool {
    use Class::*;
    match opcode {
        Opcode::Cvt => true,
        Opcode::Isspacep | Opcode::Istypep => false,
        _ => matches!(
            opcode.class(),
            Arithmetic | Division | Transcendental | Logic | Comparison | Video
        ),
    }
}
