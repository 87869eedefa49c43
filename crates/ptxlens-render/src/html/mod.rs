//! One self-contained page. The templates escape all that they are given.

mod chart;
mod control;
mod diff;
mod kernel;
mod lanes;
mod overview;

use askama::Template;
use ptxlens_report::{Control, Report, Vocabulary};

use self::control::ControlName;
pub use self::diff::diff_html;
use self::kernel::Section;
use self::overview::Entry;
use crate::figures;
use crate::findings::worst_first;
use crate::sources::SourceLines;
use crate::words::count_of;

/// Only the worst kernels get a section, so that a page of thousands stays small and quick to open.
const MOST_SECTIONS: usize = 100;
/// Rows of the overview that show at once. A browser takes seconds to lay out thousands.
const MOST_ROWS: usize = 1000;
const MOST_LISTED_LINES: usize = 40_000;

/// What a page holds beside the report or the verdict.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HtmlOptions {
    /// The source lines to quote.
    pub source_lines: SourceLines,
    /// What advice calls the settings and controls.
    pub vocabulary: Vocabulary,
}

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'r> {
    title: String,
    version: &'r str,
    key: String,
    analyze_one: ControlName,
    annotate: ControlName,
    entries: Vec<Entry<'r>>,
    sections: Vec<Section<'r>>,
}

/// A report as one self-contained page: a table of all kernels, and the worst in full. Those that have their
/// [`Detail`](ptxlens_report::Detail) get plots and a listing.
pub fn html(report: &Report, options: &HtmlOptions) -> String {
    let kernels = worst_first(report);
    let mut room = MOST_LISTED_LINES;
    let sections = kernels
        .iter()
        .take(MOST_SECTIONS)
        .enumerate()
        .map(|(index, kernel)| Section::new(index, kernel, options, &mut room));
    let page = Page {
        title: count_of(kernels.len(), "kernel"),
        version: &report.ptxlens_version,
        key: figures::key(&kernels, options.vocabulary),
        analyze_one: ControlName::new(Control::AnalyzeOneKernel, options.vocabulary),
        annotate: ControlName::new(Control::Annotate, options.vocabulary),
        sections: sections.collect(),
        entries: kernels
            .iter()
            .enumerate()
            .map(|(index, kernel)| Entry::new(index, kernel))
            .collect(),
    };
    page.to_string()
}
