//! What one file may ask of the machine.

use super::BinaryError;

/// One fatbin entry, once it is decompressed.
pub(super) const MAX_ENTRY_BYTES: u64 = 1 << 30;
/// One file of a wheel, once it is decompressed.
pub(super) const MAX_MEMBER_BYTES: u64 = 4 << 30;
/// Archives and wheels inside each other.
pub(super) const MAX_NESTING: usize = 4;
/// The name of a member of an archive or a wheel.
pub(super) const MAX_NAME_BYTES: usize = 4096;
/// All that a file unpacks to, over its own size.
const MAX_GROWTH: u64 = 250;
/// What any file may unpack to, however small it is.
const ALWAYS_ALLOWED_BYTES: u64 = 256 << 20;
/// The names and sections that are read from an ELF file or an archive, over its size. Only names share bytes in a sound one.
const MAX_OVERLAP: u64 = 8;

/// What a file may still unpack to. The headers say how much that is, so a bomb is refused while it is still packed.
pub(super) struct Unpacked {
    bytes: u64,
    limit: u64,
}

impl Unpacked {
    pub(super) fn from_file(file: &[u8]) -> Self {
        let limit = (file.len() as u64).saturating_mul(MAX_GROWTH).max(ALWAYS_ALLOWED_BYTES);
        Self { bytes: 0, limit }
    }

    pub(super) fn add(&mut self, bytes: u64) -> Result<(), BinaryError> {
        self.bytes = self.bytes.saturating_add(bytes);
        BinaryError::unless_within("the whole file", self.bytes, self.limit)
    }
}

/// Keeps the work on a file in step with its size, where many headers point at the same bytes.
pub(super) struct Overlap {
    what: &'static str,
    bytes_left: u64,
}

impl Overlap {
    pub(super) fn within(what: &'static str, file: &[u8]) -> Self {
        Self { what, bytes_left: (file.len() as u64).saturating_mul(MAX_OVERLAP) }
    }

    /// Counts a part as read, and hands it on.
    pub(super) fn read<'a>(&mut self, part: &'a [u8]) -> Result<&'a [u8], BinaryError> {
        self.bytes_left = (self.bytes_left.checked_sub(part.len() as u64))
            .ok_or_else(|| BinaryError::corrupt(self.what, "its parts overlap"))?;
        Ok(part)
    }
}
