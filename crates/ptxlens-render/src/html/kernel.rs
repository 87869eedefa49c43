//! One kernel's part of the page.

use std::collections::HashSet;

use ptxlens_report::{Finding, KernelReport};

use super::HtmlOptions;
use super::chart::{self, Chart};
use super::lanes::Picture;
use crate::listing::{self, Row, RowKind};
use crate::sources::source_text;
use crate::text::summary;

/// One listing may take this many of the page's lines.
const MOST_LINES: usize = 10_000;
/// Findings past this many are shown without pictures.
const MOST_PICTURED: usize = 4;

pub(super) struct Section<'r> {
    pub(super) index: usize,
    pub(super) kernel: &'r KernelReport,
    /// The report's sections as the terminal shows them.
    pub(super) summary: String,
    pub(super) findings: Vec<Shown<'r>>,
    pub(super) charts: Vec<Chart>,
    pub(super) rows: Vec<Row<'r>>,
    pub(super) rows_left_out: usize,
    most_live: u32,
}

pub(super) struct Shown<'r> {
    pub(super) finding: &'r Finding,
    pub(super) code: Option<String>,
    /// Its line, if the listing has it.
    pub(super) listed_line: Option<u32>,
    pub(super) pictures: Vec<Picture>,
}

impl<'r> Section<'r> {
    /// `room` is the lines of listing that the page can still take.
    pub(super) fn new(
        index: usize,
        kernel: &'r KernelReport,
        options: &HtmlOptions,
        room: &mut usize,
    ) -> Self {
        let (detail, sources) = (kernel.detail.as_ref(), &options.source_lines);
        let mut rows =
            detail.map_or(Vec::new(), |detail| listing::interleaved(kernel, detail, sources));
        let (all_rows, most_live) =
            (rows.len(), rows.iter().filter_map(|row| row.live).max().unwrap_or(0));
        rows.truncate(if all_rows.min(MOST_LINES) <= *room { MOST_LINES } else { 0 });
        *room -= rows.len();
        let listed = rows.iter().filter(|row| !row.findings.is_empty()).map(|row| row.line);
        let listed: HashSet<_> = listed.collect();
        let findings = kernel.warnings.iter().enumerate().map(|(rank, finding)| Shown {
            finding,
            code: finding
                .source
                .as_ref()
                .and_then(|at| source_text(sources, &kernel.file, at))
                .map(|code| code.trim().to_owned()),
            listed_line: finding.line.filter(|line| listed.contains(line)),
            pictures: detail
                .filter(|_| rank < MOST_PICTURED)
                .map_or(Vec::new(), |detail| Picture::of(finding, detail)),
        });
        Self {
            index,
            kernel,
            summary: summary(kernel, options.vocabulary),
            findings: findings.collect(),
            charts: detail.map_or(Vec::new(), |detail| chart::all(kernel, detail)),
            rows_left_out: all_rows - rows.len(),
            rows,
            most_live,
        }
    }

    pub(super) fn bar_percent(&self, row: &Row<'_>) -> u32 {
        row.live.unwrap_or(0) * 100 / self.most_live.max(1)
    }
}

impl Row<'_> {
    pub(super) fn class(&self) -> &'static str {
        match self.kind {
            RowKind::Code => "code",
            RowKind::Label | RowKind::LoopStart => "label",
            RowKind::Heading | RowKind::Source => "source",
        }
    }

    pub(super) fn loop_bars(&self) -> String {
        "│".repeat(self.loop_depth.min(8) as usize)
    }
}
