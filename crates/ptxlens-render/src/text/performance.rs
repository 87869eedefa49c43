//! The section on performance.

use ptxlens_report::{Control, KernelReport, Loop, Roofline};

use super::page::{ACCENT, Grade, Page};
use crate::words::{decimal, grouped, place, trips};

const LOOPS_SHOWN: usize = 4;

pub(super) fn write(page: &mut Page, kernel: &KernelReport) {
    let verdict = kernel
        .roofline
        .memory_bound
        .filter(|_| kernel.work.is_none())
        .map(|bound| if bound { "memory-bound" } else { "compute-bound" });
    page.heading("Performance estimate", verdict.map(|word| Grade(word, ACCENT)));
    let mut mix: Vec<_> = kernel.instruction_mix.iter().collect();
    mix.sort_by_key(|&(_, &count)| std::cmp::Reverse(count));
    let mix: Vec<_> =
        mix.iter().map(|&(kind, &count)| format!("{} {kind}", grouped(count.into()))).collect();
    let separator = if mix.is_empty() { "" } else { ": " };
    page.field(
        "Instructions",
        &format!(
            "{} in the PTX{separator}{}",
            grouped(kernel.instruction_count.unwrap_or(0).into()),
            mix.join(", ")
        ),
    );
    for (index, found) in kernel.loops.iter().take(LOOPS_SHOWN).enumerate() {
        page.field(if index == 0 { "Loops" } else { "" }, &loop_text(found));
    }
    if kernel.loops.len() > LOOPS_SHOWN {
        let json = page.vocabulary.control(Control::Json);
        page.field("", &format!("and {} more: see {json}", kernel.loops.len() - LOOPS_SHOWN));
    }
    work(page, kernel);
    verdict_lines(page, &kernel.roofline);
}

fn loop_text(found: &Loop) -> String {
    let depth = if found.depth > 1 { format!(", at depth {}", found.depth) } else { String::new() };
    format!("{}{depth}: {}", place(found.source.as_ref(), found.line), trips(found))
}

fn work(page: &mut Page, kernel: &KernelReport) {
    let roofline = &kernel.roofline;
    if roofline.flops.is_none() && roofline.bytes.is_none() {
        return;
    }
    let mark = if roofline.is_estimate { "~" } else { "" };
    let by_unit = roofline
        .flops_by_unit
        .iter()
        .map(|(unit, &flops)| format!("{mark}{} {unit}", decimal(flops)));
    let flops = match roofline.flops {
        None => "unknown".to_owned(),
        Some(_) if roofline.flops_by_unit.is_empty() => "0".to_owned(),
        Some(_) => by_unit.collect::<Vec<_>>().join(" + "),
    };
    let bytes =
        roofline.bytes.map_or("unknown".to_owned(), |bytes| format!("{mark}{}", decimal(bytes)));
    page.field(
        "Per thread",
        &format!("{flops} FLOPs and {bytes} global bytes (as requested, before caches)"),
    );
    if let Some(hot) = roofline
        .per_iteration_of
        .and_then(|line| kernel.loops.iter().find(|found| found.line == line))
    {
        let why = hot.unknown.as_deref().unwrap_or("is unknown");
        let place = place(hot.source.as_ref(), hot.line);
        page.field(
            "",
            &format!("for one iteration of the loop at {place}, whose trip count {why}"),
        );
    }
    if roofline.is_estimate {
        page.field(
            "",
            "an estimate: blocks may differ, and both sides of an undecided branch are counted",
        );
    }
    if let Some(intensity) = roofline.arithmetic_intensity {
        page.field("Intensity", &format!("{mark}{} FLOPs per byte", decimal(intensity)));
    }
}

fn verdict_lines(page: &mut Page, roofline: &Roofline) {
    if let Roofline {
        ridge_point: Some(ridge),
        gpu: Some(gpu),
        unit: Some(unit),
        theoretical_peak_gflops: Some(peak),
        peak_bandwidth_gbs: Some(bandwidth),
        ..
    } = roofline
    {
        let peaks = format!("{} {unit} GFLOP/s, {} GB/s", decimal(*peak), decimal(*bandwidth));
        page.field(
            "Ridge point",
            &format!("{} FLOPs per byte on the {gpu} ({peaks})", decimal(*ridge)),
        );
    }
    if let Some(why) = &roofline.unknown {
        page.field("No verdict", why);
    }
}
