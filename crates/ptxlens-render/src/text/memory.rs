//! The section on memory.

use std::collections::BTreeSet;

use ptxlens_diff::migrate_finding;
use ptxlens_report::{Access, Assumption, Control, Figure, KernelReport, Level, Space};

use super::page::{BAD, GOOD, Grade, Page, WARN};
use crate::figures::coalesced_ratio;
use crate::words::{access_cost, count, grouped, percent, place};

const GROUPS_SHOWN: usize = 4;

pub(super) fn grade(coalesced_ratio: f64) -> Grade {
    match coalesced_ratio {
        0.9.. => Grade("OK", GOOD),
        0.7.. => Grade("WARN", WARN),
        _ => Grade("BAD", BAD),
    }
}

pub(super) fn write(page: &mut Page, kernel: &KernelReport) {
    let memory = &kernel.memory;
    let has_conflict = kernel.warnings.iter().any(|found| {
        found.level >= Level::Warning && migrate_finding(found).raises == Some(Figure::Wavefronts)
    });
    let overall = match coalesced_ratio(kernel) {
        None | Some(0.9..) if has_conflict => Some(Grade("WARN", WARN)),
        ratio => ratio.map(grade),
    };
    page.heading("Memory access pattern", overall);
    let size = |bytes: Option<u64>, what: &str| {
        bytes.filter(|&bytes| bytes > 0).map(|bytes| count(bytes, "byte") + what)
    };
    let dynamic = match kernel.launch.dynamic_shared_bytes {
        None => Some("dynamic size unknown".to_owned()),
        bytes => size(bytes, " dynamic"),
    };
    let spaces = [
        ("Global", memory.global_loads, memory.global_stores, [None, None]),
        (
            "Shared",
            memory.shared_loads,
            memory.shared_stores,
            [size(memory.shared_bytes, " static"), dynamic],
        ),
        (
            "Local",
            memory.local_loads,
            memory.local_stores,
            [size(memory.local_bytes, " declared"), None],
        ),
        ("Generic", memory.generic_loads, memory.generic_stores, [None, None]),
    ];
    for (space, loads, stores, sizes) in spaces {
        let Some((loads, stores)) = loads.zip(stores) else { continue };
        let mut parts = vec![format!("{}, {}", count(loads, "load"), count(stores, "store"))];
        parts.extend(sizes.into_iter().flatten());
        if loads + stores > 0 || parts.len() > 1 || space == "Global" {
            page.field(space, &parts.join("; "));
        }
    }
    let others = [
        (memory.constant_loads, "constant load"),
        (memory.atomics, "atomic"),
        (memory.async_copies, "asynchronous transfer"),
    ];
    let others: Vec<_> =
        others.iter().filter_map(|&(n, noun)| Some(count(n.filter(|&n| n > 0)?, noun))).collect();
    if !others.is_empty() {
        page.field("Other", &others.join(", "));
    }
    costs(page, kernel);
}

/// All that a cubin says.
pub(super) fn write_sizes(page: &mut Page, kernel: &KernelReport) {
    let Some(bytes) = kernel.memory.shared_bytes else { return };
    page.heading("Memory", None);
    let dynamic = kernel.launch.dynamic_shared_bytes;
    let dynamic =
        dynamic.map_or("dynamic size unknown".to_owned(), |it| count(it, "byte") + " dynamic");
    page.field("Shared", &format!("{} static; {dynamic}", count(bytes, "byte")));
}

fn costs(page: &mut Page, kernel: &KernelReport) {
    let (known, unknown): (Vec<_>, Vec<_>) =
        kernel.accesses.iter().partition(|access| access.cost.is_some());
    if let Some(ratio) = coalesced_ratio(kernel) {
        let global = known.iter().filter(|access| access.space == Space::Global).count() as u64;
        page.field(
            "Coalescing",
            &format!(
                "{} (ideal over actual sectors, in {})",
                percent(ratio),
                accesses(global, "known global ")
            ),
        );
    }

    let mut wasteful: Vec<_> =
        known.iter().filter_map(|&access| Some((excess(access)?, access))).collect();
    wasteful.sort_by(|a, b| b.0.total_cmp(&a.0));
    write_groups(page, "Worst", wasteful.iter().map(|&(_, access)| (access, cost_text(access))));
    let later = known.iter().filter_map(|&access| {
        Some((access, format!("after its first pass, {}", access.later_unknown.as_ref()?)))
    });
    write_groups(page, "Later", later);
    if wasteful.is_empty() && !known.is_empty() {
        page.field("Worst", "every known cost is the ideal");
    }
    if !unknown.is_empty() {
        page.field(
            "Unknown",
            &format!("{} of {}", unknown.len(), accesses(kernel.accesses.len() as u64, "")),
        );
        write_groups(
            page,
            "",
            unknown
                .iter()
                .map(|&access| (access, access.unknown.as_deref().unwrap_or_default().to_owned())),
        );
    }

    let assumed: BTreeSet<_> = known.iter().flat_map(|access| &access.assumptions).collect();
    let assumed = assumed.into_iter().map(|assumption| match assumption {
        Assumption::InBounds => "bounds checks pass",
        Assumption::Aligned => "unknown offsets are aligned",
        Assumption::AllLanes => "all lanes take branches that cannot be decided",
        Assumption::BlockZero => {
            "the block is block 0, though others space their lanes differently"
        }
        Assumption::AnyBlock => "code that was not seen to run does so in some block or iteration",
        Assumption::FragmentRows => "each lane of a wmma access moves a piece of one row",
        other => other.name(),
    });
    let assumed: Vec<_> = assumed.collect();
    if !assumed.is_empty() {
        page.field("Assumed", &assumed.join("; "));
    }
}

fn accesses(number: u64, kind: &str) -> String {
    format!("{} {kind}access{}", grouped(number), if number == 1 { "" } else { "es" })
}

/// How many times its ideal an access costs at worst, if that is more than once.
fn excess(access: &Access) -> Option<f64> {
    let (cost, ideal) = access
        .worst
        .as_ref()
        .map_or(access.cost.zip(access.ideal), |worst| Some((worst.cost, worst.ideal)))?;
    (cost > ideal).then(|| f64::from(cost) / f64::from(ideal))
}

fn cost_text(access: &Access) -> String {
    let cost = access_cost(access, access.cost.unwrap_or(0));
    let first = format!("{cost} (ideal {})", access.ideal.unwrap_or(0));
    let Some(worst) = &access.worst else { return first };
    let when = if worst.iteration > 0 {
        format!(" in iteration {}", worst.iteration)
    } else {
        String::new()
    };
    format!("{first}, but {} (ideal {}) for warp {}{when}", worst.cost, worst.ideal, worst.warp)
}

/// The first few accesses. Unrolled copies that have the same thing to say are one line.
fn write_groups<'a>(
    page: &mut Page,
    label: &str,
    entries: impl Iterator<Item = (&'a Access, String)>,
) {
    let mut groups: Vec<(&Access, String, u64)> = Vec::new();
    let mut left_out = 0;
    for (access, text) in entries {
        let key = |access: &'a Access| {
            (access.space, access.operation, access.source.as_ref().map(|at| (&at.file, at.line)))
        };
        let is_full = groups.len() == GROUPS_SHOWN;
        match groups.iter_mut().find(|(first, said, _)| *said == text && key(first) == key(access))
        {
            Some((_, _, copies)) => *copies += 1,
            None if is_full => left_out += 1,
            None => groups.push((access, text, 1)),
        }
    }
    for (index, (access, text, copies)) in groups.iter().enumerate() {
        let others =
            if *copies > 1 { format!(" and {} like it", copies - 1) } else { String::new() };
        let place = place(access.source.as_ref(), access.line);
        page.field(
            if index == 0 { label } else { "" },
            &format!("{place}: {} {}{others}: {text}", access.space, access.operation),
        );
    }
    if left_out > 0 {
        let json = page.vocabulary.control(Control::Json);
        page.field("", &format!("and {left_out} more: see {json}"));
    }
}
