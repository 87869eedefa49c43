//! The header of a `.safetensors` file: its length, then JSON that places each tensor.

use std::io::Read;

use safetensors::tensor::{Dtype, Metadata};

use super::FileError;
use super::tensor_file::{Array, Entry, byte_len};
use crate::DType;

/// The format's own limit.
const MAX_HEADER_LEN: u64 = 100_000_000;

/// Reads the header of a file of `len` bytes.
pub(super) fn read(file: &mut impl Read, len: u64) -> Result<Vec<Entry>, FileError> {
    let mut header_len = [0; 8];
    file.read_exact(&mut header_len)?;
    let (header_len, rest) = (u64::from_le_bytes(header_len), len.saturating_sub(8));
    if header_len > rest {
        return Err(FileError::claims("the header", header_len, rest));
    }
    if header_len > MAX_HEADER_LEN {
        return Err(FileError::Malformed(format!("a header of {header_len} bytes is too long")));
    }
    // This also checks that the tensors' sizes and offsets tile the data without a gap.
    let metadata: Metadata = serde_json::from_reader(file.take(header_len))
        .map_err(|error| FileError::Malformed(format!("bad safetensors header: {error}")))?;
    let (needed, held) = (metadata.data_len() as u64, rest - header_len);
    if needed > held {
        return Err(FileError::claims("the data", needed, held));
    }
    if needed < held {
        return Err(FileError::stray(held - needed));
    }
    let entries = metadata.tensors().into_iter().map(|(name, info)| {
        let start = 8 + header_len + info.data_offsets.0 as u64;
        let array = dtype(info.dtype).and_then(|dtype| {
            byte_len(dtype, &info.shape).map(|_| Array::row_major(dtype, info.shape.clone(), start))
        });
        Entry { name: Some(name), array }
    });
    Ok(entries.collect())
}

fn dtype(dtype: Dtype) -> Result<DType, FileError> {
    // The format's names for the types that can be compared are all among ours.
    let unsupported = |_| FileError::Unsupported(format!("type {dtype} cannot be compared"));
    dtype.to_string().parse().map_err(unsupported)
}
