//! Occupancy, for a kernel and on its own.

use ptxlens_report::{Occupancy, OccupancyStep, Setting};

use super::TextOptions;
use super::page::{ACCENT, Page};
use crate::words::{count, listed, percent};

/// What the occupancy was worked out from.
#[derive(Clone, Copy)]
pub(super) struct Usage {
    pub(super) registers: u32,
    pub(super) shared: u64,
    pub(super) is_estimate: bool,
    pub(super) is_dynamic_unknown: bool,
}

/// The calculator's answer for a block that uses so many registers per thread and bytes of shared memory.
pub fn occupancy_text(
    title: &str,
    found: &Occupancy,
    registers: u32,
    shared: u64,
    options: &TextOptions,
) -> String {
    let mut page = Page::new(options);
    page.wrapped(0, title, ACCENT);
    write(
        &mut page,
        found,
        Usage { registers, shared, is_estimate: false, is_dynamic_unknown: false },
    );
    page.text
}

pub(super) fn write(page: &mut Page, found: &Occupancy, usage: Usage) {
    let (mark, kind) = if usage.is_estimate { ("~", " (estimate)") } else { ("", "") };
    let limiters = listed(&found.limiters.iter().map(|limiter| limiter.name()).collect::<Vec<_>>());
    let summary = if found.blocks_per_sm == 0 {
        format!("{mark}0%{kind}: this block cannot launch, because of its {limiters}")
    } else {
        let bound = if found.is_upper_bound { "at most " } else { "" };
        let blocks = count(found.blocks_per_sm, "block");
        let warps = format!(
            "{} of {} warps in {blocks} per SM",
            found.warps_per_sm, found.max_warps_per_sm
        );
        let limit =
            if found.occupancy < 1.0 { format!(", limited by {limiters}") } else { String::new() };
        format!("{bound}{mark}{}{kind}: {warps}{limit}", percent(found.occupancy))
    };
    page.field("Occupancy", &summary);
    if found.is_upper_bound && usage.is_dynamic_unknown {
        let size = page.vocabulary.name(Setting::DynamicShared);
        page.field(
            "",
            &format!("an upper bound: dynamic shared memory is not counted until you pass {size}"),
        );
    }
    if let Some([low, high]) = found.range {
        let ptxas = page.vocabulary.name(Setting::Ptxas);
        page.field(
            "",
            &format!(
                "{} to {} over the likely range of registers: {ptxas} settles it",
                percent(low),
                percent(high)
            ),
        );
    }
    if let Some(step) = &found.next_step {
        page.field("Next step", &next_step(step, usage));
    }
    match &found.best_block {
        Some(best) if best.occupancy > found.occupancy => {
            page.field(
                "Best block",
                &format!("{} threads give {mark}{}", best.threads, percent(best.occupancy)),
            );
        }
        Some(_) if found.occupancy < 1.0 => page.field("Best block", "no other size does better"),
        _ => {}
    }
}

fn next_step(step: &OccupancyStep, usage: Usage) -> String {
    let about = if usage.is_estimate { "about " } else { "" };
    let changes = [
        step.registers.map(|most| {
            let fewer = count(usage.registers.saturating_sub(most), "fewer register");
            format!("{about}{fewer} (at most {most})")
        }),
        step.shared_bytes.map(|most| {
            format!("{} of shared memory", count(usage.shared.saturating_sub(most), "fewer byte"))
        }),
        step.barriers.map(|most| format!("at most {}", count(most, "barrier"))),
    ];
    format!(
        "{} would give {}",
        listed(&changes.into_iter().flatten().collect::<Vec<_>>()),
        percent(step.occupancy)
    )
}
