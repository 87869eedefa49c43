//! Which format a file has, and raw dumps, which have none.

use std::path::Path;

use super::tensor_file::{Array, byte_len};
use super::{FileError, FileOptions, Hint, npy};
use crate::text::Tuple;

/// Enough of a file's start to tell the formats apart.
pub(super) const SIGNATURE_LEN: u64 = 9;

pub(super) enum Format {
    Npy,
    Npz,
    Safetensors,
    Raw,
}

impl Format {
    /// By the extension, and failing that by `start`, the first bytes of a file of `len`.
    pub(super) fn of(
        path: &Path,
        start: &[u8],
        len: u64,
        hints: &FileOptions,
    ) -> Result<Self, FileError> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        // Raw numbers can start with any bytes, so a dump of the stated size is taken at its word.
        let stated = hints.dtype.zip(hints.shape.as_ref());
        let fits_raw =
            stated.is_some_and(|(dtype, shape)| byte_len(dtype, shape).ok() == Some(len));
        let is_pickle = matches!(start, [0x80, 2..=5, ..]);
        Ok(match (extension.to_str(), start) {
            (Some("npy" | "npz"), _) if is_pickle => return Err(FileError::Pickle),
            (Some("npy"), _) => Self::Npy,
            (Some("npz"), _) => Self::Npz,
            (Some("safetensors"), _) => Self::Safetensors,
            _ if start.starts_with(npy::MAGIC) => Self::Npy,
            _ if fits_raw => Self::Raw,
            (_, [b'P', b'K', 3, 4, ..]) => Self::Npz,
            (_, [_, _, _, _, 0, 0, 0, 0, b'{']) => Self::Safetensors,
            _ if is_pickle && stated.is_none() => return Err(FileError::Pickle),
            _ => Self::Raw,
        })
    }
}

/// A file of `len` bytes as the array that the hints describe.
pub(super) fn raw(len: u64, hints: &FileOptions) -> Result<Array, FileError> {
    let (Some(dtype), Some(shape)) = (hints.dtype, &hints.shape) else {
        let [dtype, shape] = [Hint::DType(None), Hint::Shape].map(|hint| hints.name(hint));
        return Err(FileError::Unsupported(format!(
            "not .npy, .npz or .safetensors; a raw dump needs both {dtype} and {shape}"
        )));
    };
    match byte_len(dtype, shape)? {
        needed if needed == len => Ok(Array::row_major(dtype, shape.clone(), 0)),
        needed => Err(FileError::Malformed(format!(
            "{dtype} {} takes {needed} bytes, but the file has {len}",
            Tuple(shape)
        ))),
    }
}
