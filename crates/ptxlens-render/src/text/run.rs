//! What a kernel printed in a run, and the run's verdict.

use owo_colors::Style;
use ptxlens_report::{KernelReport, Run};

use super::page::{BAD, DIM, GOOD, Grade, Page};
use crate::words::{count_of, grouped};

pub(super) fn write_printed(page: &mut Page, run: &Run) {
    if !run.printed.is_empty() {
        page.heading("Printed", None);
    }
    for line in run.printed.lines() {
        page.put("  │ ", DIM).put(&line.replace('\t', "    "), Style::new()).end_line();
    }
}

pub(super) fn write_verdict(page: &mut Page, kernel: &KernelReport, run: &Run) {
    page.heading(
        "Run",
        Some(if kernel.failed_run() { Grade("FAILED", BAD) } else { Grade("passed", GOOD) }),
    );
    if run.launches > 1 {
        page.field(
            "Launches",
            &format!("{}, with {} blocks in all", grouped(run.launches), grouped(run.blocks)),
        );
    }
    let defects =
        kernel.warnings.iter().filter(|it| it.fails_run() && it.details.is_empty()).count();
    page.field("Defects", &if defects == 0 { "none".to_owned() } else { defects.to_string() });
    for (index, output) in run.outputs.iter().enumerate() {
        let elements = count_of(output.elements as usize, "element");
        let verdict = match (output.mismatches, output.passed) {
            (0, _) => format!("matches {} in all {elements}", output.reference),
            (count, true) => format!(
                "differs from {} in {} of {elements}, which is allowed",
                output.reference,
                grouped(count)
            ),
            (count, false) => {
                format!("differs from {} in {} of {elements}", output.reference, grouped(count))
            }
        };
        page.field(if index == 0 { "Outputs" } else { "" }, &format!("{} {verdict}", output.name));
    }
    for (index, note) in run.unchecked.iter().enumerate() {
        page.field(if index == 0 { "Note" } else { "" }, note);
    }
}
