//! The tree. It borrows from the parsed text, and is flat where PTX nests, so no walk of it recurses.

mod body;
mod data;
mod function;
mod instruction;
mod mnemonic;
mod module;
mod operand;
mod statement;
mod symbol;
mod variable;

pub use body::Body;
pub use data::{DataValue, InitialItem, Initializer, Section, SectionEntry};
pub use function::{Function, FunctionDirective, FunctionKind};
pub use instruction::{Branch, Call, Guard, Instruction, Transfer};
pub use mnemonic::Mnemonic;
pub use module::{Item, Module, SourceFile, UnknownDirective, Version};
pub use operand::{Address, Constant, Operand, Parts, Selector};
pub use statement::{Label, Location, Position, Prototype, Statement, TargetList};
pub use symbol::{Symbol, SymbolId, SymbolKind};
pub use variable::{Attribute, Pointee, Variable};

pub(crate) use body::{Directive, Entry};
