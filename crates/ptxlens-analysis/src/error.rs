//! What can go wrong.

use ptxlens_parser::ParseError;

/// Why a text could not be analysed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not valid PTX.
    #[error(transparent)]
    Parse(#[from] ParseError),
}
