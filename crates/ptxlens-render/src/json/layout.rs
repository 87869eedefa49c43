//! The white space of JSON.

use std::io::{self, Write};

use serde_json::ser::Formatter;

/// The document, its kernels, a kernel and one of its lists.
const INDENTED_LEVELS: usize = 4;
const LONGEST_BREAK: &[u8; 1 + 2 * INDENTED_LEVELS] = b"\n        ";

/// Indents down to the entries of a kernel's lists, each of which takes one line. Accesses are most of a report, so
/// this halves its size, and lets `grep` show a whole access.
#[derive(Default)]
pub(super) struct Layout {
    /// The arrays and objects that are open.
    depth: usize,
    /// Whether the innermost of them has no entry so far.
    is_empty: bool,
}

impl Layout {
    fn open(&mut self, out: &mut (impl Write + ?Sized), bracket: &[u8]) -> io::Result<()> {
        self.depth += 1;
        self.is_empty = true;
        out.write_all(bracket)
    }

    fn separate(&mut self, out: &mut (impl Write + ?Sized), is_first: bool) -> io::Result<()> {
        self.is_empty = false;
        if self.depth > INDENTED_LEVELS {
            return if is_first { Ok(()) } else { out.write_all(b", ") };
        }
        if !is_first {
            out.write_all(b",")?;
        }
        self.break_line(out)
    }

    fn close(&mut self, out: &mut (impl Write + ?Sized), bracket: &[u8]) -> io::Result<()> {
        self.depth -= 1;
        if !std::mem::take(&mut self.is_empty) && self.depth < INDENTED_LEVELS {
            self.break_line(out)?;
        }
        out.write_all(bracket)
    }

    fn break_line(&self, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        out.write_all(&LONGEST_BREAK[..1 + 2 * self.depth])
    }
}

impl Formatter for Layout {
    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"[")
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.separate(out, first)
    }

    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"]")
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"{")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.separate(out, first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"}")
    }
}
