//! The section on work: a bar for each resource, and where the cycles go.

use owo_colors::Style;
use ptxlens_report::{Control, Counts, KernelReport, Setting, Work, WorkScope, WorkSource};

use super::page::{ACCENT, Page};
use crate::words::{decimal, listed, percent, place};

const BAR_WIDTH: f64 = 20.0;
/// A resource or a loop with less of the cycles is not shown.
const LEAST_SHOWN: f64 = 0.02;
const LOOPS_SHOWN: usize = 3;
const SIZES_NAMED: usize = 4;

pub(super) fn write(page: &mut Page, kernel: &KernelReport) {
    let Some(work) = &kernel.work else {
        if let Some(why) = &kernel.work_unknown {
            page.heading("Work", None);
            page.field("Unknown", why);
        }
        return;
    };
    page.heading("Work", None);
    let scope = if work.per == WorkScope::Launch { "the launch" } else { "one block" };
    page.field(
        "Cycles",
        &format!("at least ~{} for {scope}, on the {}", whole(work.cycles), work.gpu),
    );
    if work.source == WorkSource::Executed {
        page.field("Counted", &counted(&work.counts));
    }
    if work.cycles > 0.0 {
        page.field("Bottleneck", work.bound.title());
    }
    for (resource, cycles) in work.resources.iter().filter(|it| *it.1 >= LEAST_SHOWN * work.cycles)
    {
        let share = (cycles / work.cycles).clamp(0.0, 1.0);
        let bar = "█".repeat((share * BAR_WIDTH).ceil() as usize);
        page.plain(&format!(
            "    {:<11}{:>5} ",
            resource.name(),
            percent((share * 100.0).round() / 100.0)
        ));
        page.put(&bar, if *resource == work.bound { ACCENT } else { Style::new() }).end_line();
    }
    let mut loops: Vec<_> = kernel
        .loops
        .iter()
        .filter_map(|it| Some((it.share.filter(|&share| share >= LEAST_SHOWN)?, it)))
        .collect();
    loops.sort_by(|a, b| b.0.total_cmp(&a.0));
    let loops = loops.iter().take(LOOPS_SHOWN).map(|(share, it)| {
        format!("{} in the loop at {}", percent(*share), place(it.source.as_ref(), it.line))
    });
    let lines = work
        .lines
        .iter()
        .map(|it| format!("{} at {}", percent(it.share), place(it.source.as_ref(), it.line)));
    for (index, part) in loops.chain(lines).enumerate() {
        page.field(if index == 0 { "Spent" } else { "" }, &part);
    }
    for (index, note) in assumed_sizes(page, kernel, work).iter().chain(&work.notes).enumerate() {
        page.field(if index == 0 { "Assumed" } else { "" }, note);
    }
}

fn counted(counts: &Counts) -> String {
    let traffic = [
        (counts.global_load_sectors, "sectors loaded"),
        (counts.global_store_sectors, "sectors stored"),
        (counts.shared_load_wavefronts, "wavefronts of shared loads"),
        (counts.shared_store_wavefronts, "wavefronts of shared stores"),
    ];
    let traffic = traffic
        .into_iter()
        .filter(|it| it.0 > 0.0)
        .map(|(count, what)| format!(", {} {what}", whole(count)));
    format!("~{} machine instructions", whole(counts.warp_instructions))
        + &traffic.collect::<String>()
}

fn whole(cycles: f64) -> String {
    decimal(if cycles < 10.0 { cycles } else { cycles.round() })
}

fn assumed_sizes(page: &Page, kernel: &KernelReport, work: &Work) -> Option<String> {
    if work.stand_ins.len() > SIZES_NAMED {
        let init = page.vocabulary.control(Control::Init);
        return Some(format!("stand-ins for {} sizes: {init} lists them", work.stand_ins.len()));
    }
    let values = work.stand_ins.iter().map(|it| match it.setting {
        Setting::Argument(field) => match kernel.parameter_names.get(field.index as usize) {
            Some(name) => format!("{name} is {}", it.value),
            None => format!("parameter {field} is {}", it.value),
        },
        _ => format!("the grid has {} blocks", it.value),
    });
    let values: Vec<_> = values.collect();
    let settings: Vec<_> =
        work.stand_ins.iter().map(|it| page.vocabulary.name(it.setting)).collect();
    (!values.is_empty()).then(|| format!("{}: pass {}", listed(&values), listed(&settings)))
}
