//! The table of all kernels, in each format that has one.

#![cfg(test)]

use ptxlens_render::{HtmlOptions, TextOptions, html, markdown, text};
use ptxlens_report::{KernelReport, RegisterSource, Registers, Report, build};

/// The later a kernel, the worse.
fn report(kernels: u32) -> Report {
    let kernel = |number| {
        build!(KernelReport {
            demangled_name: format!("kernel_{number}"),
            registers: build!(Registers { per_thread: Some(number) }),
        })
    };
    Report::new((0..kernels).map(kernel).collect())
}

#[test]
fn text_lists_the_worst_hundred_unless_all_are_asked_for() {
    let rows = |page: &str| {
        page.lines().filter(|line| line.starts_with("kernel_") && line.contains('~')).count()
    };
    let mut options = TextOptions::default();
    let page = text(&report(130), &options);
    assert_eq!(rows(&page), 100);
    assert!(page.contains("kernel_30 ") && !page.contains("kernel_29 "), "{page}");
    assert!(page.contains("and 30 more kernels: pass --all"), "{page}");
    assert!(!text(&report(100), &options).contains("more kernel"));
    options.all = true;
    assert_eq!(rows(&text(&report(130), &options)), 130);
}

#[test]
fn html_holds_every_row_and_shows_a_thousand() {
    let page = html(&report(1003), &HtmlOptions::default());
    let counts = ["<tr><td title", "<tr hidden>", "<section "].map(|tag| page.matches(tag).count());
    assert_eq!(counts, [1000, 3, 100]);
    assert!(page.contains("<tr hidden><td title=\"kernel_0\">"));
}

#[test]
fn a_figure_from_before_linking_is_marked_in_every_format() {
    let mut report = report(25);
    let registers = &mut report.kernels[24].registers;
    (registers.source, registers.is_lower_bound) = (RegisterSource::Ptxas, true);
    let pages = [
        text(&report, &TextOptions::default()),
        markdown(&report),
        html(&report, &HtmlOptions::default()),
    ];
    for page in pages {
        assert!(page.contains("≥24") && page.contains("≥ is from"), "{page}");
    }
}
