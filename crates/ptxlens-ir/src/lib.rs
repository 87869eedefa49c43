#![doc = include_str!("../README.md")]

pub mod cfg;
mod function;
pub mod index;
pub mod layout;
mod module;
pub mod names;
pub mod operation;
pub mod scalar;

pub use function::{
    Annotation, Base, Call, Function, Grouping, Guard, Instruction, JumpTableId, Operand, Operands,
    Origin, Register, RegisterId, Registers, Special, Subwords, Symbol, TypeError, TypeErrorKind,
};
pub use module::{Definition, ItemId, Module, Reach, VariableKey};
