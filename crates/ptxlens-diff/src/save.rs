//! Writing a baseline, so that its changes read well in a review.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::Formatter;

use crate::{Snapshot, stable_name};

impl Snapshot {
    /// The text of a baseline: sorted, and with one figure or finding a line.
    pub fn to_json(&self) -> String {
        let mut sorted = self.clone();
        for kernel in &mut sorted.kernels {
            let stable = stable_name(kernel.demangled_name());
            if stable != kernel.demangled_name() || stable.contains("(anonymous namespace)") {
                (kernel.name, kernel.demangled_name) = (stable, None);
            }
        }
        sorted.kernels.sort_by(|a, b| {
            (&a.file, &a.name, &a.arch, &a.launch).cmp(&(&b.file, &b.name, &b.arch, &b.launch))
        });
        let mut bytes = Vec::new();
        let mut serializer = Serializer::with_formatter(&mut bytes, Layout::default());
        sorted.serialize(&mut serializer).expect("every key is a string");
        String::from_utf8(bytes).expect("JSON is UTF-8") + "\n"
    }
}

/// Gives a line to each field of a kernel, and to each of its findings.
#[derive(Default)]
struct Layout {
    /// The arrays and objects that are open.
    depth: usize,
    /// Whether the innermost of them has no entry so far.
    is_empty: bool,
    /// Whether the kernel's field that is being written is `findings`.
    is_in_findings: bool,
}

impl Layout {
    /// The baseline, its kernels and a kernel are open.
    const KERNEL_DEPTH: usize = 3;

    fn has_a_line_per_entry(&self) -> bool {
        self.depth <= Self::KERNEL_DEPTH + usize::from(self.is_in_findings)
    }

    fn open(&mut self, out: &mut (impl Write + ?Sized), bracket: &[u8]) -> io::Result<()> {
        self.depth += 1;
        self.is_empty = true;
        out.write_all(bracket)
    }

    fn separate(&mut self, out: &mut (impl Write + ?Sized), is_first: bool) -> io::Result<()> {
        self.is_empty = false;
        if self.has_a_line_per_entry() {
            write!(out, "{}\n{:2$}", if is_first { "" } else { "," }, "", 2 * self.depth)
        } else {
            out.write_all(if is_first { b"" } else { b", " })
        }
    }

    fn close(&mut self, out: &mut (impl Write + ?Sized), bracket: &[u8]) -> io::Result<()> {
        if !std::mem::take(&mut self.is_empty) && self.has_a_line_per_entry() {
            write!(out, "\n{:1$}", "", 2 * (self.depth - 1))?;
        }
        self.depth -= 1;
        out.write_all(bracket)
    }
}

impl Formatter for Layout {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        // The last string before a field's array opens is its key.
        if self.depth == Self::KERNEL_DEPTH {
            self.is_in_findings = text == "findings";
        }
        out.write_all(text.as_bytes())
    }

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
