//! The output of a comparison, written while it runs.

use std::io::{self, BufWriter, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use ptxlens_render::cli::printable;
use ptxlens_report::SCHEMA_VERSION;
use ptxlens_tensor::files::FileComparison;
use ptxlens_tensor::{ElementComparison, Listing, Visitor};
use serde::Serialize;

use crate::output::Format;

/// A comparison that is over sooner shows no progress.
const PROGRESS_DELAY: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Print {
    All,
    Fail,
}

#[derive(Serialize)]
struct Document<'a> {
    schema_version: u32,
    #[serde(flatten)]
    result: &'a FileComparison,
}

/// Writes the listed elements as they come and then the result, and shows progress meanwhile.
pub struct Writer<'a> {
    out: BufWriter<&'a mut dyn Write>,
    format: Format,
    colour: bool,
    print: Option<Print>,
    tensor: Option<String>,
    /// Elements listed: in all, and of this tensor.
    listed: (usize, usize),
    written: io::Result<()>,
    bar: ProgressBar,
}

#[derive(Serialize)]
struct Listed<'a> {
    tensor: Option<&'a str>,
    #[serde(flatten)]
    element: &'a ElementComparison,
}

impl<'a> Writer<'a> {
    pub fn new(out: &'a mut dyn Write, format: Format, print: Option<Print>, colour: bool) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% {msg}");
        let bar = ProgressBar::hidden().with_style(style.expect("the template is valid"));
        Self {
            out: BufWriter::with_capacity(1 << 16, out),
            format,
            colour,
            print,
            tensor: None,
            listed: (0, 0),
            written: Ok(()),
            bar: bar.with_finish(ProgressFinish::AndClear),
        }
    }

    fn list(&mut self, element: &ElementComparison) -> io::Result<()> {
        let (in_all, in_tensor) = self.listed;
        self.listed = (in_all + 1, in_tensor + 1);
        if self.format == Format::Json {
            write!(self.out, "{}\n    ", if in_all == 0 { "{\n  \"elements\": [" } else { "," })?;
            let listed = Listed { tensor: self.tensor.as_deref(), element };
            return Ok(serde_json::to_writer(&mut self.out, &listed)?);
        }
        if let Some(name) = self.tensor.as_deref().filter(|_| in_tensor == 0) {
            writeln!(self.out, "{}:", printable(name))?;
        }
        self.line(element)
    }

    fn line(&mut self, text: &dyn std::fmt::Display) -> io::Result<()> {
        if self.colour { writeln!(self.out, "{text:#}") } else { writeln!(self.out, "{text}") }
    }

    pub fn finish(mut self, result: &FileComparison) -> io::Result<()> {
        self.bar.finish_and_clear();
        std::mem::replace(&mut self.written, Ok(()))?;
        let any_listed = self.listed.0 > 0;
        if self.format == Format::Json {
            let document = Document { schema_version: SCHEMA_VERSION, result };
            if self.print.is_some() {
                // The document was opened for the listing, and continues after it.
                let opening = if any_listed { "\n  ]," } else { "{\n  \"elements\": []," };
                let rest = serde_json::to_string_pretty(&document)?.replacen('{', opening, 1);
                self.out.write_all(rest.as_bytes())?;
            } else {
                serde_json::to_writer_pretty(&mut self.out, &document)?;
            }
            writeln!(self.out)?;
        } else {
            if any_listed {
                writeln!(self.out)?;
            }
            self.line(result)?;
        }
        self.out.flush()
    }
}

impl Visitor for Writer<'_> {
    fn element(&mut self, element: &ElementComparison) {
        if self.written.is_ok() {
            self.written = self.list(element);
        }
    }

    fn listing(&self) -> Listing {
        match self.print.filter(|_| self.written.is_ok()) {
            Some(Print::All) => Listing::All,
            Some(Print::Fail) => Listing::Mismatches,
            None => Listing::Nothing,
        }
    }

    fn tensor(&mut self, name: &str) {
        (self.tensor, self.listed.1) = (Some(name.to_owned()), 0);
        self.bar.set_message(printable(name).into_owned());
    }

    fn progress(&mut self, done: usize, total: usize) {
        // A bar would be drawn over a listing.
        if self.print.is_some() || self.bar.elapsed() < PROGRESS_DELAY {
            return;
        }
        if self.bar.length().is_none() {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.update(|state| {
            state.set_len(total as u64);
            state.set_pos(done as u64);
        });
    }
}
