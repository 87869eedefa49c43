//! Why a file cannot be used.

use std::io;
use std::path::Path;

use crate::Error;
use crate::text::Plain;

/// Why a file, or one tensor in it, cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The system could not read it, or it does not decompress.
    #[error(transparent)]
    Io(io::Error),

    /// It holds less than its header says.
    #[error("truncated: {0}")]
    Truncated(String),

    /// It holds Python objects, and loading those would run code.
    #[error("it holds a Python pickle, which is never loaded: save plain arrays instead")]
    Pickle,

    /// It breaks the rules of its format.
    #[error("{}", Plain(.0))]
    Malformed(String),

    /// Its type or format is unknown, or not one that can be compared.
    #[error("{}", Plain(.0))]
    Unsupported(String),
}

impl FileError {
    pub(super) fn claims(what: &str, claimed: u64, held: u64) -> Self {
        Self::Truncated(format!("{what} should be {claimed} bytes, but only {held} are there"))
    }

    pub(super) fn stray(bytes: u64) -> Self {
        Self::Malformed(format!("{bytes} bytes belong to no tensor"))
    }

    pub(super) fn at(self, path: &Path) -> Error {
        Error::File { path: path.to_owned(), source: self }
    }
}

impl From<io::Error> for FileError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::Truncated("it ends too soon".to_owned()),
            _ => Self::Io(error),
        }
    }
}
