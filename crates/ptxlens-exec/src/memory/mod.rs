//! The device's global memory.

pub(crate) mod address;
mod defined;
mod tensor_map;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use ptxlens_report::grouped;

use self::address::{MAX_BUFFER_BYTES, MAX_BUFFERS};
pub(crate) use self::defined::Unwritten;
pub(crate) use self::tensor_map::field as tensor_field;
pub use self::tensor_map::{Swizzle, TensorElement, TensorMap};
use crate::Error;
use crate::limits::DEFAULT_MEMORY_BYTES;

/// The buffers that kernels can reach. Nothing else of the host's is within their reach.
pub struct Memory<'m> {
    pub(crate) buffers: Vec<Buffer<'m>>,
    /// The buffers at addresses of the host's choice, by those.
    mapped: BTreeMap<u64, usize>,
    limit: u64,
    pub(crate) used: u64,
    /// The part of that which kernels have allocated.
    pub(crate) heap_bytes: u64,
}

/// What a new buffer holds.
#[derive(Debug)]
#[non_exhaustive]
pub enum Contents<'m> {
    /// So many bytes that nothing has written. They read as zeros, and using one is a defect.
    Undefined(u64),
    /// So many zeros.
    Zeros(u64),
    /// These bytes.
    Owned(Vec<u8>),
    /// These bytes, which kernels update in place.
    Borrowed(&'m mut [u8]),
}

/// How messages speak of a buffer or an array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Elements {
    pub(crate) name: String,
    pub(crate) bytes: Option<u32>,
}

impl Elements {
    /// `name` is a phrase, such as `` `y` ``. Without the size of an element, messages count bytes.
    pub fn new(name: impl Into<String>, element_bytes: Option<u32>) -> Self {
        Self { name: name.into(), bytes: element_bytes.filter(|&bytes| bytes > 0) }
    }

    /// Such as ``element 7 of `y` ``, for an access of `width` bytes, and the size of what that counts.
    pub(crate) fn at(&self, offset: i64, width: u32) -> (String, u64) {
        let fits = |bytes: &u32| offset % i64::from(*bytes) == 0;
        let (unit, bytes) = match self.bytes.filter(fits) {
            Some(bytes) => ("element".to_owned(), bytes),
            None if self.bytes.is_none() && width > 1 && fits(&width) => {
                (format!("{width}-byte element"), width)
            }
            None => ("byte".to_owned(), 1),
        };
        let index = grouped(offset.unsigned_abs() / u64::from(bytes));
        (
            format!("{unit} {}{index} of {}", if offset < 0 { "-" } else { "" }, self.name),
            bytes.into(),
        )
    }
}

enum Storage<'m> {
    Owned(Vec<u8>),
    Borrowed(&'m mut [u8]),
}

pub(crate) struct Buffer<'m> {
    pub(crate) start: u64,
    storage: Storage<'m>,
    pub(crate) unwritten: Unwritten,
    pub(crate) elements: Elements,
    pub(crate) is_freed: bool,
    pub(crate) is_on_heap: bool,
}

impl Buffer<'_> {
    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        match &self.storage {
            Storage::Owned(bytes) => bytes,
            Storage::Borrowed(bytes) => bytes,
        }
    }

    #[inline]
    pub(crate) fn parts_mut(&mut self) -> (&mut [u8], &mut Unwritten) {
        match &mut self.storage {
            Storage::Owned(bytes) => (bytes, &mut self.unwritten),
            Storage::Borrowed(bytes) => (bytes, &mut self.unwritten),
        }
    }
}

impl Default for Memory<'_> {
    /// With a limit of 8 GiB.
    fn default() -> Self {
        Self::with_limit(DEFAULT_MEMORY_BYTES)
    }
}

impl<'m> Memory<'m> {
    /// One whose buffers may take so many bytes in all.
    pub fn with_limit(limit: u64) -> Self {
        Self { buffers: Vec::new(), mapped: BTreeMap::new(), limit, used: 0, heap_bytes: 0 }
    }

    /// The bytes that are free, and the limit.
    pub fn room(&self) -> (u64, u64) {
        (self.limit - self.used, self.limit)
    }

    /// Adds a buffer, and returns its address. That is a multiple of 256, and is never used again.
    pub fn allocate(&mut self, elements: Elements, contents: Contents<'m>) -> Result<u64, Error> {
        self.add(address::of_buffer(self.buffers.len()), elements, contents)
    }

    /// Adds a buffer at an address of the host's own, as for pinned memory.
    pub fn map(
        &mut self,
        address: u64,
        elements: Elements,
        contents: Contents<'m>,
    ) -> Result<(), Error> {
        self.add(address, elements, contents)?;
        self.mapped.insert(address, self.buffers.len() - 1);
        Ok(())
    }

    fn add(
        &mut self,
        start: u64,
        elements: Elements,
        contents: Contents<'m>,
    ) -> Result<u64, Error> {
        let size = match &contents {
            Contents::Undefined(size) | Contents::Zeros(size) => *size,
            Contents::Owned(bytes) => bytes.len() as u64,
            Contents::Borrowed(bytes) => bytes.len() as u64,
        };
        if size > self.room().0.min(MAX_BUFFER_BYTES) || self.buffers.len() == MAX_BUFFERS {
            return Err(Error::Memory {
                what: elements.name,
                limit: self.limit.min(MAX_BUFFER_BYTES),
            });
        }
        self.used += size;
        let unwritten = match contents {
            Contents::Undefined(_) => Unwritten::all(size as usize),
            _ => Unwritten::default(),
        };
        let storage = match contents {
            Contents::Undefined(_) | Contents::Zeros(_) => Storage::Owned(vec![0; size as usize]),
            Contents::Owned(bytes) => Storage::Owned(bytes),
            Contents::Borrowed(bytes) => Storage::Borrowed(bytes),
        };
        self.buffers.push(Buffer {
            start,
            storage,
            unwritten,
            elements,
            is_freed: false,
            is_on_heap: false,
        });
        Ok(start)
    }

    /// Ends the buffer that starts at an address. A kernel that uses it later is out of bounds.
    pub fn free(&mut self, address: u64) -> Result<(), Error> {
        let found = self.index_of(address).map(|index| &mut self.buffers[index]);
        let buffer = found
            .filter(|it| it.start == address && !it.is_freed)
            .ok_or(Error::Address { address, bytes: 0 })?;
        let size = buffer.bytes().len() as u64;
        self.used -= size;
        self.heap_bytes -= if buffer.is_on_heap { size } else { 0 };
        (buffer.storage, buffer.unwritten, buffer.is_freed) =
            (Storage::Owned(Vec::new()), Unwritten::default(), true);
        self.mapped.remove(&address);
        Ok(())
    }

    /// The addresses of the buffer that holds an address.
    pub fn extent(&self, address: u64) -> Option<Range<u64>> {
        let buffer = &self.buffers[self.index_of(address)?];
        Some(buffer.start..buffer.start + buffer.bytes().len() as u64)
            .filter(|extent| extent.contains(&address))
    }

    /// So many bytes from an address.
    pub fn read(&self, address: u64, bytes: u64) -> Result<&[u8], Error> {
        let (index, range) = self.locate(address, bytes)?;
        Ok(&self.buffers[index].bytes()[range])
    }

    /// So many bytes from an address, to be written. They count as defined from then on.
    pub fn write(&mut self, address: u64, bytes: u64) -> Result<&mut [u8], Error> {
        let (index, range) = self.locate(address, bytes)?;
        let (bytes, unwritten) = self.buffers[index].parts_mut();
        unwritten.define(range.clone());
        Ok(&mut bytes[range])
    }

    /// Copies between buffers. What is undefined stays so.
    pub fn copy(&mut self, to: u64, from: u64, bytes: u64) -> Result<(), Error> {
        let ((target, place), data) = (self.locate(to, bytes)?, self.read(from, bytes)?.to_vec());
        let mut holes = Unwritten::default();
        self.undefined(from, bytes)?.for_each(|hole| holes.set(hole, 1, 1, data.len()));
        self.write(to, bytes)?.copy_from_slice(&data);
        let (all, unwritten) = self.buffers[target].parts_mut();
        let holes = std::iter::successors(holes.first_in(0..data.len()), |hole| {
            holes.first_in(hole + 1..data.len())
        });
        holes.for_each(|hole| unwritten.set(place.start + hole, 1, 1, all.len()));
        Ok(())
    }

    /// The offsets of those of these bytes that hold no defined value. Only runs with every check carry them along.
    pub fn undefined(
        &self,
        address: u64,
        bytes: u64,
    ) -> Result<impl Iterator<Item = usize>, Error> {
        let (index, Range { start, end }) = self.locate(address, bytes)?;
        let unwritten = &self.buffers[index].unwritten;
        Ok(std::iter::successors(unwritten.first_in(start..end), move |hole| {
            unwritten.first_in(hole + 1..end)
        })
        .map(move |hole| hole - start))
    }

    fn locate(&self, address: u64, bytes: u64) -> Result<(usize, Range<usize>), Error> {
        let found = self.index_of(address).and_then(|index| {
            let buffer = &self.buffers[index];
            let start = address.checked_sub(buffer.start).filter(|_| !buffer.is_freed)?;
            let end = start.checked_add(bytes).filter(|&end| end <= buffer.bytes().len() as u64)?;
            Some((index, start as usize..end as usize))
        });
        found.ok_or(Error::Address { address, bytes })
    }

    /// The buffer that an address is nearest to, which it may lie outside of.
    #[inline]
    pub(crate) fn index_of(&self, address: u64) -> Option<usize> {
        match address::buffer_index(address) {
            Some(index) => self
                .buffers
                .get(index)
                .filter(|it| it.start == address::of_buffer(index))
                .map(|_| index),
            None => {
                const NEAR: u64 = 1 << 20;
                let (&start, &index) = self.mapped.range(..=address).next_back()?;
                (address - start < self.buffers[index].bytes().len() as u64 + NEAR).then_some(index)
            }
        }
    }
}

impl fmt::Debug for Memory<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory")
            .field("buffers", &self.buffers.len())
            .field("used", &self.used)
            .finish()
    }
}
