//! The options that an error asks for.

use std::fmt::{self, Display, Formatter};

use crate::DType;

/// One of the [`FileOptions`](super::FileOptions) that an error can ask for. `Display` names it in plain words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hint {
    /// The name of the tensor to compare.
    Tensor,
    /// The type, with one that is shown as an example.
    DType(Option<DType>),
    /// The shape.
    Shape,
}

impl Display for Hint {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tensor => f.write_str("its name"),
            Self::DType(None) => f.write_str("a type"),
            Self::DType(Some(example)) => write!(f, "the type {example}"),
            Self::Shape => f.write_str("a shape"),
        }
    }
}
