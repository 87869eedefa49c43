//! Why a binary could not be read.

use std::fmt::Display;

use super::limits::MAX_NESTING;

/// Why a binary could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BinaryError {
    /// A header, a size or compressed data is wrong.
    #[error("the {what} is truncated or corrupt: {reason}")]
    #[non_exhaustive]
    Corrupt {
        /// The kind of container.
        what: &'static str,
        /// What is wrong with it.
        reason: String,
    },
    /// Something would decompress to more than its cap.
    #[error("{what} unpacks to {bytes} bytes or more, which is over the limit of {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// The kind of content.
        what: &'static str,
        /// Its size, by the headers that were read.
        bytes: u64,
        /// The cap.
        limit: u64,
    },
    /// Archives lie too deep inside each other.
    #[error("archives are nested more than {MAX_NESTING} deep")]
    TooDeep,
    /// The archive only names its members.
    #[error("a thin archive holds no code itself; pass the objects that it names")]
    ThinArchive,
    /// The fault is in a member of an archive or a wheel.
    #[error("{member}: {cause}")]
    #[non_exhaustive]
    InMember {
        /// Its name.
        member: String,
        /// The fault.
        cause: Box<BinaryError>,
    },
}

impl BinaryError {
    pub(crate) fn corrupt(what: &'static str, reason: impl Display) -> Self {
        Self::Corrupt { what, reason: reason.to_string() }
    }

    pub(super) fn unless_within(what: &'static str, bytes: u64, limit: u64) -> Result<(), Self> {
        if bytes > limit { Err(Self::TooLarge { what, bytes, limit }) } else { Ok(()) }
    }

    pub(super) fn within(self, member: Option<&str>) -> Self {
        match member {
            Some(member) => Self::InMember { member: member.to_owned(), cause: Box::new(self) },
            None => self,
        }
    }
}
