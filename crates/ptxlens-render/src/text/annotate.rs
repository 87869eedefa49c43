//! One kernel's code with a gutter of facts.

use owo_colors::Style;
use ptxlens_report::{Detail, Finding, KernelReport};
use unicode_width::UnicodeWidthStr;

use super::page::{ACCENT, BAD, BOLD, DIM, Page};
use super::{TextOptions, kernel, muda};
use crate::fit::{keep_start, printable};
use crate::listing::{self, Row, RowKind};
use crate::words::grouped;

const BAR_WIDTH: u32 = 6;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
/// Deeper loops share the last column of the gutter.
const MOST_LOOP_BARS: u32 = 4;
/// Remarks start at this column of the code, where there is room.
const REMARK_COLUMN: usize = 44;

/// Which code a listing shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum View {
    /// The PTX, with the source lines that it came from.
    Ptx,
    /// The source lines alone, with the facts of their instructions rolled up.
    Source,
}

/// A kernel's code with the facts beside each line. `detail` is [`KernelReport::detail`], which the analysis
/// fills in on request.
pub fn annotated(
    kernel: &KernelReport,
    detail: &Detail,
    view: View,
    options: &TextOptions,
) -> String {
    let rows = match view {
        View::Ptx => listing::interleaved(kernel, detail, &options.source_lines),
        View::Source => listing::by_source(kernel, detail, &options.source_lines),
    };
    let mut page = Page::new(options);
    kernel::header(&mut page, kernel);
    let runs = if kernel.run.is_some() { "runs by a warp, " } else { "" };
    page.field(
        "Gutter",
        &format!("line, {runs}live registers (an estimate; ◀ is the peak), and a │ for each loop"),
    );
    listing::unplaced(kernel, &rows)
        .into_iter()
        .for_each(|finding| write_finding(&mut page, 2, finding));
    page.end_line();
    let most = |figure: fn(&Row<'_>) -> u32| rows.iter().map(figure).max().unwrap_or(0);
    let gutter = Gutter {
        digits: most(|row| row.line).to_string().len(),
        run_digits: rows
            .iter()
            .filter_map(|row| row.runs)
            .max()
            .map_or(0, |most| grouped(most).len() + 2),
        most_live: most(|row| row.live.unwrap_or(0)).max(1),
        loops: most(|row| row.loop_depth).min(MOST_LOOP_BARS),
    };
    for row in &rows {
        let indent = gutter.write(&mut page, row);
        write_row(&mut page, indent, row);
        row.findings.iter().for_each(|finding| write_finding(&mut page, indent, finding));
    }
    page.text
}

struct Gutter {
    digits: usize,
    /// 0 without a run.
    run_digits: usize,
    most_live: u32,
    loops: u32,
}

impl Gutter {
    /// Returns the columns that it takes.
    fn write(&self, page: &mut Page, row: &Row<'_>) -> usize {
        let line = if row.has_number() { row.line.to_string() } else { String::new() };
        let (live, eighths) = row.live.map_or((String::new(), 0), |live| {
            (live.to_string(), (live * BAR_WIDTH * 8).div_ceil(self.most_live))
        });
        let bar = "█".repeat(eighths as usize / 8) + EIGHTHS[eighths as usize % 8];
        let depth = row.loop_depth.min(self.loops) as usize;
        let loops = if row.kind == RowKind::LoopStart {
            "│".repeat(depth.saturating_sub(1)) + "┌"
        } else {
            "│".repeat(depth)
        };
        let parts = [
            (format!("{line:>0$}", self.digits), DIM),
            (
                format!(
                    "{:>1$}",
                    row.runs.map(|runs| grouped(runs) + "×").unwrap_or_default(),
                    self.run_digits
                ),
                Style::new(),
            ),
            (format!(" {live:>0$} ", self.most_live.to_string().len()), DIM),
            (format!("{bar:0$}", BAR_WIDTH as usize), ACCENT.remove_all_effects()),
            ((if row.is_peak { "◀" } else { " " }).to_owned(), BAD),
            (format!("{loops:0$} ", self.loops as usize), DIM),
        ];
        for (text, style) in &parts {
            page.put(text, *style);
        }
        parts.iter().map(|(text, _)| text.width()).sum()
    }
}

fn write_row(page: &mut Page, indent: usize, row: &Row<'_>) {
    let (style, lead) = match row.kind {
        RowKind::Code => (Style::new(), "  "),
        RowKind::Heading => (ACCENT, ""),
        RowKind::Source => (BOLD, ""),
        RowKind::Label | RowKind::LoopStart => (DIM, ""),
    };
    let remark_column = if row.text.is_empty() { 0 } else { REMARK_COLUMN };
    let room = page.width.saturating_sub(indent);
    let text = keep_start(&format!("{lead}{}", printable(&row.text.replace('\t', "  "))), room);
    page.put(&text, style);
    let mut column = text.width();
    for remark in &row.remarks {
        let (remark, style) = (printable(&remark.text), if remark.is_bad { BAD } else { DIM });
        let start = (column + 2).max(remark_column.min(room.saturating_sub(remark.width())));
        if start + remark.width() <= room {
            page.plain(&" ".repeat(start - column)).put(&remark, style);
            column = start + remark.width();
        } else {
            page.end_line();
            page.plain(&" ".repeat(indent + 4)).wrapped(indent + 4, &remark, style);
            page.text.pop();
            column = room;
        }
    }
    page.end_line();
}

fn write_finding(page: &mut Page, indent: usize, finding: &Finding) {
    let label = format!("{}[{}]", finding.level, finding.rule);
    page.plain(&" ".repeat(indent))
        .put(&format!("^ {label}"), muda::style(finding.level))
        .end_line();
    for text in [
        format!("{}: {}", finding.description, finding.impact),
        format!("fix: {}", finding.suggestion),
    ] {
        page.plain(&" ".repeat(indent + 2)).wrapped(indent + 2, &text, Style::new());
    }
}
