//! One file to read, and how it was come by.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub(crate) const STANDARD_INPUT: &str = "-";
/// A file is read whole.
const MAX_FILE_BYTES: u64 = u32::MAX as u64;
/// A pipe or a device may never end.
const MAX_STREAM_BYTES: u64 = 1 << 30;

pub(crate) struct Input {
    path: PathBuf,
    pub(crate) origin: Origin,
    /// Its content, if that has been read: a pipe gives it only once.
    bytes: Option<Vec<u8>>,
}

/// A file that was named must hold GPU code. Of those that were come upon, one must.
pub(crate) enum Origin {
    Named,
    /// Found by the walk of this folder.
    Folder(PathBuf),
    /// Matched by this pattern.
    Pattern(PathBuf),
}

impl Input {
    pub(crate) fn new(path: PathBuf, origin: Origin) -> Self {
        Self { path, origin, bytes: None }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn is_named(&self) -> bool {
        matches!(self.origin, Origin::Named)
    }

    pub(crate) fn name(&self) -> String {
        self.path.display().to_string()
    }

    pub(crate) fn read(&self) -> io::Result<Cow<'_, [u8]>> {
        match &self.bytes {
            Some(bytes) => Ok(bytes.into()),
            None if self.path == Path::new(STANDARD_INPUT) => {
                read_stream(io::stdin(), MAX_STREAM_BYTES).map(Cow::from)
            }
            None => read_file(&self.path).map(Cow::from),
        }
    }

    /// Reads it, and keeps the bytes for the next reader.
    pub(crate) fn peek(&mut self) -> io::Result<&[u8]> {
        let bytes = self.read()?.into_owned();
        Ok(self.bytes.insert(bytes))
    }
}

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
