//! Telling binaries apart by their first bytes.

use super::{fatbin, number};

const EM_CUDA: u64 = 190;

/// A kind of file that can hold GPU code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Container {
    /// What `nvcc -fatbin` writes.
    Fatbin,
    /// Machine code for one architecture.
    Cubin,
    /// An object, an executable or a shared library.
    Elf,
    /// A static library.
    Archive,
    /// A Python wheel, or any other zip file.
    Zip,
}

impl Container {
    /// How many of a file's first bytes [`of`](Self::of) looks at.
    pub const SIGNATURE_BYTES: u64 = 20;

    /// Tells them apart by content.
    pub fn of(start: &[u8]) -> Option<Self> {
        Some(match start {
            _ if start.starts_with(&fatbin::MAGIC) => Self::Fatbin,
            [0x7f, b'E', b'L', b'F', ..] if number::<2>(start, 18) == Some(EM_CUDA) => Self::Cubin,
            [0x7f, b'E', b'L', b'F', ..] => Self::Elf,
            _ if start.starts_with(b"!<arch>\n") || start.starts_with(b"!<thin>\n") => {
                Self::Archive
            }
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            _ => return None,
        })
    }

    /// Whether these bytes, though they may be damaged, show a trace of GPU code. Compressed ones show none.
    #[doc(hidden)]
    pub fn shows_gpu_code(bytes: &[u8]) -> bool {
        Self::of(bytes) == Some(Self::Cubin)
            || memchr::memmem::find(bytes, &fatbin::MAGIC).is_some()
    }
}
