//! The section on muda, in the style of rustc's diagnostics.

use owo_colors::Style;
use ptxlens_report::{Control, Finding, KernelReport, Level, Setting};

use super::page::{ACCENT, BAD, BOLD, GOOD, Grade, Page, WARN};
use super::{Snippet, TextOptions, snippet};
use crate::findings::{LEVELS_WORST_FIRST, findings_at, why_unchecked};
use crate::sources::source_text;
use crate::words::{count_of, listed};

/// Findings of one rule that are shown in full, unless all are asked for.
const SHOWN_PER_RULE: usize = 3;

pub(super) fn style(level: Level) -> Style {
    match level {
        Level::Error => BAD,
        Level::Warning => WARN,
        _ => ACCENT,
    }
}

pub(super) fn write(page: &mut Page, kernel: &KernelReport, options: &TextOptions) {
    let Some(worst) = kernel.warnings.first() else {
        let reason = why_unchecked(kernel);
        page.heading("Muda (waste)", reason.is_none().then_some(Grade("OK", GOOD)));
        page.plain("  ").plain(reason.unwrap_or("No muda found.")).end_line();
        return skipped(page, kernel);
    };
    let counts: Vec<_> = (LEVELS_WORST_FIRST.into_iter())
        .map(|level| (findings_at(kernel, level), level))
        .filter(|&(number, _)| number > 0)
        .map(|(number, level)| count_of(number, level.name()))
        .collect();
    page.end_line();
    page.put("Muda (waste)", BOLD).plain("  ").put(&listed(&counts), style(worst.level)).end_line();
    for group in kernel.warnings.chunk_by(|a, b| (&a.rule, a.level) == (&b.rule, b.level)) {
        let shown = if options.all { group.len() } else { group.len().min(SHOWN_PER_RULE) };
        group[..shown].iter().for_each(|finding| write_finding(page, kernel, finding, options));
        if shown < group.len() {
            let all = page.vocabulary.control(Control::ShowAll);
            page.end_line();
            page.wrapped(
                0,
                &format!("... and {} more of {}: pass {all}", group.len() - shown, group[0].rule),
                Style::new(),
            );
        }
    }
    skipped(page, kernel);
}

fn skipped(page: &mut Page, kernel: &KernelReport) {
    if kernel.launch.block_assumed
        && kernel.memory.shared_loads > Some(0)
        && kernel.memory.shared_stores > Some(0)
    {
        if !kernel.warnings.is_empty() {
            page.end_line();
        }
        let block = page.vocabulary.name(Setting::Block);
        page.plain("  ").wrapped(
            2,
            &format!(
                "Only the gate looks for missing barriers while the block is assumed: pass {block}."
            ),
            Style::new(),
        );
    }
}

fn write_finding(page: &mut Page, kernel: &KernelReport, finding: &Finding, options: &TextOptions) {
    page.end_line();
    let label = format!("{}[{}]", finding.level, finding.rule);
    page.put(&label, style(finding.level)).plain(": ");
    page.run_on(label.len() + 2, 4, &finding.description, BOLD);
    let line = finding.line.unwrap_or(0);
    let place = match &finding.source {
        Some(at) => {
            let text = source_text(&options.source_lines, &kernel.file, at);
            Snippet { file: &at.file, line: at.line, column: at.column, text }
        }
        None => Snippet {
            file: kernel.ptx_file.as_ref().unwrap_or(&kernel.file),
            line,
            column: 0,
            text: None,
        },
    };
    let gutter = " ".repeat(snippet::write(page, place));
    let copies = if finding.copies > 1 {
        format!(" and {} more like it", finding.copies - 1)
    } else {
        String::new()
    };
    let in_ptx = (finding.source.is_some() || finding.copies > 1)
        .then(|| ("PTX", format!("line {line}{copies}")));
    let cost = format!(
        "{} ({})",
        crate::findings::impact(finding),
        finding.muda_type.name().to_lowercase()
    );
    let callers = crate::findings::callers(finding).map(|callers| ("from", callers));
    for (label, text) in callers
        .into_iter()
        .chain([("cost", cost), ("fix", finding.suggestion.clone())])
        .chain(in_ptx)
    {
        page.put(&format!("{gutter} = "), ACCENT).put(&format!("{label}: "), BOLD);
        page.wrapped(gutter.len() + label.len() + 5, &text, Style::new());
    }
    write_details(page, &gutter, finding);
}

pub(super) fn write_details(page: &mut Page, gutter: &str, finding: &Finding) {
    for line in &finding.details {
        page.put(&format!("{gutter} | "), ACCENT).plain(line).end_line();
    }
}
