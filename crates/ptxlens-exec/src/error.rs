//! Why a launch has no outcome. A fault of the kernel itself is a defect in the outcome, and none of these.

use ptxlens_parser::ParseError;

/// Why a module could not be loaded, or a kernel could not be run to its end.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not valid PTX.
    #[error(transparent)]
    Parse(#[from] ParseError),
    /// The text has no kernel of this name.
    #[error("there is no kernel `{0}`")]
    NoKernel(String),
    /// A thread reached something that the executor does not do.
    #[error("`{what}` at PTX line {line} cannot be run: {reason}")]
    #[non_exhaustive]
    Unsupported {
        /// The instruction or declaration.
        what: String,
        /// The line of the PTX.
        line: u32,
        /// What about it is not supported.
        reason: String,
    },
    /// A driver would refuse the launch.
    #[error("the kernel cannot be launched: {0}")]
    Launch(String),
    /// A block ran more instructions than the launch allows.
    #[error(
        "block {block} had not ended after {budget} warp instructions; it was in the loop at PTX line {line}"
    )]
    #[non_exhaustive]
    Budget {
        /// Its index.
        block: String,
        /// The instructions allowed.
        budget: u64,
        /// The line at which the loop starts.
        line: u32,
        /// The offset of that in the text.
        offset: u32,
    },
    /// More memory is needed than the limit allows.
    #[error("{what} needs more than the {limit} bytes of memory that are allowed")]
    #[non_exhaustive]
    Memory {
        /// What needs it.
        what: String,
        /// The limit.
        limit: u64,
    },
    /// The host named memory that the device does not have.
    #[error("{bytes} bytes at {address:#x} are not inside one buffer")]
    #[non_exhaustive]
    Address {
        /// Where they start.
        address: u64,
        /// How many they are.
        bytes: u64,
    },
    /// The launch's `progress` said to stop.
    #[error("the run was interrupted")]
    Interrupted,
}
