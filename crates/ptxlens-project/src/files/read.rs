//! Reading a whole file or stream, up to a limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// A file is read whole.
const MAX_FILE_BYTES: u64 = u32::MAX as u64;
/// A pipe or a device may never end.
const MAX_STREAM_BYTES: u64 = 1 << 30;

/// The content of a file, a pipe or a device.
pub(crate) fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return read_stream(File::open(path)?, MAX_STREAM_BYTES);
    }
    if metadata.len() > MAX_FILE_BYTES {
        let message = format!(
            "it has {} bytes, and the limit for a file is {MAX_FILE_BYTES}",
            metadata.len()
        );
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    std::fs::read(path)
}

pub(crate) fn read_standard_input() -> io::Result<Vec<u8>> {
    read_stream(io::stdin(), MAX_STREAM_BYTES)
}

fn read_stream(stream: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let (mut bytes, mut stream) = (Vec::new(), stream.take(limit));
    stream.read_to_end(&mut bytes)?;
    if stream.limit() == 0 {
        let message = format!(
            "it does not end within {limit} bytes, the limit for a pipe or a device; pass a file"
        );
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(bytes)
}

pub(crate) fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_that_never_ends_is_refused() {
        assert_eq!(read_stream(&b"abc"[..], 4).unwrap(), b"abc");
        let error = read_stream(io::repeat(b' '), 4).unwrap_err();
        assert!(error.to_string().contains("does not end within 4 bytes"));
    }
}
