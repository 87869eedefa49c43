//! One line a kernel.

use std::collections::BTreeSet;

use owo_colors::Style;
use ptxlens_report::{Control, KernelReport, Level};
use unicode_width::UnicodeWidthStr;

use super::page::{BOLD, DIM, Page};
use super::{TextOptions, kernel, memory, muda};
use crate::figures;
use crate::fit::{keep_start, printable, short_path};
use crate::name::Name;
use crate::words::count_of;

/// Unless all are asked for.
const MOST_ROWS: usize = 100;
const LEAST_NAME_WIDTH: usize = 16;
const GAP: &str = "  ";
const TITLES: [&str; 6] = ["Arch", "Regs", "Occ", "Shared", "Coal", "Muda"];
const TITLES_KEY: &str = "Regs: registers per thread. Occ: occupancy. Shared: bytes per block. \
                          Coal: coalescing. Muda: errors and warnings.";

type Cell = (String, Style);

pub(super) fn write(page: &mut Page, kernels: &[&KernelReport], options: &TextOptions) {
    let files: BTreeSet<_> = kernels.iter().map(|kernel| &kernel.file[..]).collect();
    let place = match files.first() {
        Some(&only) if files.len() == 1 => only.to_owned(),
        _ => count_of(files.len(), "file"),
    };
    let total = count_of(kernels.len(), "kernel");
    page.wrapped(0, &format!("{total} in {place}, worst first"), BOLD);
    page.wrapped(0, &format!("{TITLES_KEY} {}", figures::key(kernels, options.vocabulary)), DIM);
    page.end_line();

    let most = if options.all { kernels.len() } else { kernels.len().min(MOST_ROWS) };
    let (shown, rest) = kernels.split_at(most);
    write_rows(page, shown, files.len() > 1);
    if !rest.is_empty() {
        let more = count_of(rest.len(), "more kernel");
        let [all, json] = [Control::ShowAll, Control::Json].map(|it| page.vocabulary.control(it));
        page.wrapped(0, &format!("... and {more}: pass {all}, or {json}"), DIM);
    }
}

fn write_rows(page: &mut Page, kernels: &[&KernelReport], has_files: bool) {
    let rows: Vec<_> = kernels.iter().map(|kernel| cells(kernel)).collect();
    let widths: [usize; TITLES.len()] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].0.width()).fold(TITLES[column].len(), usize::max)
    });
    let room = page.width.saturating_sub(widths.iter().map(|width| width + GAP.len()).sum());
    let for_files = kernels.iter().map(|kernel| printable(&kernel.file).width() + GAP.len()).max();
    let for_files = for_files.filter(|_| has_files).unwrap_or(0).min(room * 2 / 5);
    let for_names = (room - for_files).max(LEAST_NAME_WIDTH);
    let name = |kernel: &&KernelReport| {
        let launch = kernel
            .launch
            .name
            .as_ref()
            .map(|name| format!(" [{}]", keep_start(&printable(name), for_names / 3)))
            .unwrap_or_default();
        Name::of(kernel).short(for_names - launch.width()) + &launch
    };
    let names: Vec<_> = kernels.iter().map(name).collect();
    let name_width = names.iter().map(|name| name.width()).fold("Kernel".len(), usize::max);
    let file_width = room.saturating_sub(name_width + GAP.len()).max(LEAST_NAME_WIDTH / 2);

    let mut line = |(name, style): Cell, figures: &[Cell], file: &str| {
        page.put(&name, style).plain(&" ".repeat(name_width.saturating_sub(name.width())));
        for ((text, style), width) in figures.iter().zip(widths) {
            page.plain(&" ".repeat(GAP.len() + width - text.width())).put(text, *style);
        }
        if has_files {
            page.plain(GAP).put(&short_path(&printable(file), file_width), DIM);
        }
        page.end_line();
    };
    line(("Kernel".to_owned(), DIM), &TITLES.map(|title| (title.to_owned(), DIM)), "File");
    for ((kernel, name), row) in kernels.iter().zip(names).zip(&rows) {
        line((name, Style::new()), row, &kernel.file);
    }
}

fn cells(kernel: &KernelReport) -> [Cell; TITLES.len()] {
    let registers = kernel.registers.per_thread.map(|registers| kernel::grade(registers).1);
    let coalescing = figures::coalesced_ratio(kernel).map(|ratio| memory::grade(ratio).1);
    let worst = kernel.warnings.first().map(|finding| finding.level);
    let worst = worst.filter(|&level| level > Level::Note);
    [
        (Some(kernel.arch.clone()), None),
        (figures::registers(kernel), registers.map(Style::remove_all_effects)),
        (figures::occupancy(kernel), None),
        (figures::shared(kernel), None),
        (figures::coalescing(kernel), coalescing.map(Style::remove_all_effects)),
        (figures::muda(kernel), worst.map(muda::style)),
    ]
    .map(|(text, style)| text.map_or(("-".to_owned(), DIM), |it| (it, style.unwrap_or_default())))
}
