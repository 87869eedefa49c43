//! A report to a writer.

use std::io::{self, Write};

use ptxlens_report::Report;

use crate::json::write_json;
use crate::text::{TextOptions, text};

/// How [`write_report`] writes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum OutputFormat<'a> {
    /// As [`text`] does.
    Text(&'a TextOptions),
    /// As [`format_json`](crate::format_json) does, without holding the text in memory.
    Json,
}

/// Writes a report and flushes.
///
/// ```
/// use ptxlens_render::{OutputFormat, TextOptions, format_json, write_report};
/// use ptxlens_report::Report;
///
/// let (report, mut json, mut text) = (Report::new(Vec::new()), Vec::new(), Vec::new());
/// write_report(&mut json, &report, OutputFormat::Json)?;
/// write_report(&mut text, &report, OutputFormat::Text(&TextOptions::default()))?;
/// assert_eq!(json, format_json(&report).as_bytes());
/// assert_eq!(text, b"No kernels found.\n");
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn write_report(
    mut out: impl Write,
    report: &Report,
    format: OutputFormat<'_>,
) -> io::Result<()> {
    match format {
        OutputFormat::Json => write_json(out, report),
        OutputFormat::Text(options) => {
            out.write_all(text(report, options).as_bytes())?;
            out.flush()
        }
    }
}
