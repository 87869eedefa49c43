//! Checks operands against the types that their instructions need.
//!
//! The rules are those of the PTX ISA, "Operand Type Information" and "Operand Size Exceeding Instruction-Type Size".
//! Scalar operations, moves, loads, stores, branches and guards are checked in full. Other instructions are checked
//! only for operands that mean nothing.

use ptxlens_parser::{Constant, Span, Type};

use super::{Base, Function, Grouping, Instruction, Operand, RegisterId};
use crate::cfg::InstId;
use crate::operation::Operation;
use crate::scalar::{Flag, Scalar};

/// An instruction whose operands do not fit it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct TypeError {
    /// The instruction.
    pub at: InstId,
    /// Where it stands in the text.
    pub span: Span,
    /// Its first fault.
    pub kind: TypeErrorKind,
}

/// What is wrong with an instruction's operands.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TypeErrorKind {
    /// A register's type does not go with the instruction's.
    #[error("a `.{found}` register stands where `.{expected}` is needed")]
    Mismatch {
        /// The type that the instruction needs.
        expected: Type,
        /// The type of the register.
        found: Type,
    },
    /// There are too many or too few operands, or elements of a vector.
    #[error("{expected} operands are needed, and {found} are given")]
    Count {
        /// How many the instruction takes.
        expected: usize,
        /// How many it has.
        found: usize,
    },
    /// An operand is not of the kind described.
    #[error("{0} is needed")]
    Expected(&'static str),
    /// A name is used in a way that means nothing.
    #[error("`{0}` cannot be used in this way")]
    InvalidUse(String),
}

type Checked = Result<(), TypeErrorKind>;

/// How a register's width must relate to the type that is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Width {
    Exact,
    AtLeast,
}

impl Function<'_> {
    /// The instructions whose operands do not fit them, in order.
    pub fn type_errors(&self) -> impl Iterator<Item = TypeError> {
        self.instructions.iter().filter_map(|(at, inst)| {
            self.check(inst).err().map(|kind| TypeError { at, span: inst.span, kind })
        })
    }

    fn check(&self, inst: &Instruction) -> Checked {
        match inst.guard.map(|guard| guard.predicate) {
            Some(Base::Register(it)) => self.check_register(it, Type::Pred, Width::Exact)?,
            Some(Base::Symbol(_)) => return Err(TypeErrorKind::Expected("a predicate register")),
            None => {}
        }
        self.check_uses(self.operands(inst.operands))?;
        let (mnemonic, sources) = (self.mnemonic(inst), self.sources(inst));
        let destination = || self.destination(inst).ok_or(TypeErrorKind::Expected("a destination"));
        let (ty, length) = (mnemonic.types().next(), mnemonic.vector_length() as usize);
        match (self.operation(inst), ty) {
            (Operation::Scalar(scalar), _) => self.check_scalar(scalar, destination()?, sources),
            (Operation::Move, Some(ty)) => self.check_move(ty, length, destination()?, sources),
            (Operation::Load, Some(ty)) => {
                check_address(sources.first())?;
                self.check_vector(destination()?, length, |it| {
                    self.check_result(it, ty, Width::AtLeast)
                })
            }
            (Operation::Store, Some(ty)) => {
                check_address(sources.first())?;
                let value = sources.get(1).ok_or(TypeErrorKind::Expected("a value to store"))?;
                self.check_vector(value, length, |it| match it {
                    Operand::Sink => Ok(()),
                    _ => self.check_source(it, ty, Width::AtLeast),
                })
            }
            (Operation::Move | Operation::Load | Operation::Store, None) => {
                Err(TypeErrorKind::Expected("a type"))
            }
            (Operation::Branch, _) if self.branch_targets(inst).any(|it| it.is_none()) => {
                Err(TypeErrorKind::Expected("a label"))
            }
            (Operation::Call, _) if self.call(inst).is_none() => {
                Err(TypeErrorKind::Expected("a function"))
            }
            _ => Ok(()),
        }
    }

    fn check_uses(&self, operands: &[Operand]) -> Checked {
        operands.iter().try_for_each(|operand| match *operand {
            Operand::Invalid(id) => Err(TypeErrorKind::InvalidUse(self.name(id).to_owned())),
            Operand::Group(_, inner) => self.check_uses(self.operands(inner)),
            _ => Ok(()),
        })
    }

    fn check_scalar(&self, scalar: Scalar, destination: &Operand, sources: &[Operand]) -> Checked {
        let signature = scalar.signature();
        let width = if signature.allows_wider_registers { Width::AtLeast } else { Width::Exact };
        check_count(signature.sources().len(), sources.len())?;
        match *destination {
            Operand::Group(Grouping::Pair, pair) if signature.flag == Some(Flag::Predicate) => {
                let mut results = self.operands(pair).iter().zip([signature.result, Type::Pred]);
                results.try_for_each(|(result, ty)| self.check_result(result, ty, width))?;
            }
            _ => self.check_result(destination, signature.result, width)?,
        }
        let mut sources = sources.iter().zip(signature.sources());
        sources.try_for_each(|(source, &ty)| self.check_source(source, ty, width))
    }

    fn check_move(
        &self,
        ty: Type,
        length: usize,
        destination: &Operand,
        sources: &[Operand],
    ) -> Checked {
        let [source] = sources else { return check_count(1, sources.len()) };
        // Without `.v2` or `.v4`, a vector holds the parts of one value.
        let shape = |operand| match self.elements(operand).len() {
            parts if length == 1 && parts > 1 => {
                let types = [Type::B8, Type::B16, Type::B32, Type::B64];
                let part = types.into_iter().find(|it| it.bits() * parts as u32 == ty.bits());
                Ok((part.ok_or(TypeErrorKind::Expected("a vector of equal parts"))?, parts))
            }
            _ => Ok((ty, length)),
        };
        let ((to, results), (from, values)) = (shape(destination)?, shape(source)?);
        self.check_vector(destination, results, |it| self.check_result(it, to, Width::Exact))?;
        match source {
            Operand::Special(_) => Ok(()),
            _ => self.check_vector(source, values, |it| self.check_source(it, from, Width::Exact)),
        }
    }

    fn check_vector(
        &self,
        operand: &Operand,
        length: usize,
        check_element: impl Fn(&Operand) -> Checked,
    ) -> Checked {
        let elements = self.elements(operand);
        check_count(length, elements.len())?;
        elements.iter().try_for_each(check_element)
    }

    fn check_result(&self, operand: &Operand, ty: Type, width: Width) -> Checked {
        match *operand {
            Operand::Register(register) => self.check_register(register, ty, width),
            Operand::Sink => Ok(()),
            _ => Err(TypeErrorKind::Expected("a register to write")),
        }
    }

    fn check_source(&self, operand: &Operand, ty: Type, width: Width) -> Checked {
        match *operand {
            Operand::Register(register) => self.check_register(register, ty, width),
            Operand::Not(register) if ty == Type::Pred => self.check_register(register, ty, width),
            Operand::Constant(Constant::F32(_) | Constant::F64(_)) if is_numeric_integer(ty) => {
                Err(TypeErrorKind::Expected("an integer"))
            }
            Operand::Constant(_) | Operand::Special(_) => Ok(()),
            Operand::Symbol(_) | Operand::Offset(..) | Operand::Element { .. } => Ok(()),
            _ => Err(TypeErrorKind::Expected("a register or a constant")),
        }
    }

    fn check_register(&self, register: RegisterId, expected: Type, width: Width) -> Checked {
        let found = self.registers()[register].ty;
        let kinds_clash = (found == Type::Pred) != (expected == Type::Pred)
            || found.is_float() && is_numeric_integer(expected)
            || expected.is_float() && is_numeric_integer(found);
        let may_be_wider = width == Width::AtLeast && !(found.is_float() && expected.is_float());
        let fits =
            found.bits() == expected.bits() || may_be_wider && found.bits() > expected.bits();
        if fits && !kinds_clash { Ok(()) } else { Err(TypeErrorKind::Mismatch { expected, found }) }
    }
}

/// Whether it is `.sN` or `.uN`. Untyped bits go with anything of their width.
fn is_numeric_integer(ty: Type) -> bool {
    ty.is_integer() && !matches!(ty, Type::B8 | Type::B16 | Type::B32 | Type::B64)
}

fn check_count(expected: usize, found: usize) -> Checked {
    if expected == found { Ok(()) } else { Err(TypeErrorKind::Count { expected, found }) }
}

fn check_address(operand: Option<&Operand>) -> Checked {
    match operand {
        Some(Operand::Address { .. } | Operand::Element { .. }) => Ok(()),
        _ => Err(TypeErrorKind::Expected("an address")),
    }
}
