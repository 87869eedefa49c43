//! A kernel's main figures with their marks, for the tables of every format. `None` is unknown.

use ptxlens_report::{KernelReport, Level, RegisterSource, Setting, Space, Vocabulary};

use crate::findings::{findings_at, why_unchecked};
use crate::words::{count_of, grouped, percent};

/// Static and dynamic, as far as that is known.
pub(crate) fn shared_bytes(kernel: &KernelReport) -> Option<u64> {
    let dynamic = kernel.launch.dynamic_shared_bytes.unwrap_or(0);
    Some(kernel.memory.shared_bytes?.saturating_add(dynamic))
}

/// The sign before a figure from before linking.
pub(crate) fn bound_mark(kernel: &KernelReport) -> &'static str {
    if kernel.registers.is_lower_bound { "≥" } else { "" }
}

/// The sign before the registers and what rests on them.
pub(crate) fn estimate_mark(kernel: &KernelReport) -> &'static str {
    if kernel.registers.source == RegisterSource::Estimate { "~" } else { "" }
}

pub(crate) fn block(kernel: &KernelReport) -> String {
    let [x, y, z] = kernel.launch.block;
    format!("{x}x{y}x{z}")
}

pub(crate) fn registers(kernel: &KernelReport) -> Option<String> {
    Some(format!("{}{}{}", bound_mark(kernel), estimate_mark(kernel), kernel.registers.per_thread?))
}

pub(crate) fn occupancy(kernel: &KernelReport) -> Option<String> {
    let is_bound = kernel.occupancy.as_ref().is_some_and(|found| found.is_upper_bound);
    let bound = if is_bound || kernel.registers.is_lower_bound { "≤" } else { "" };
    Some(format!("{bound}{}{}", estimate_mark(kernel), percent(kernel.estimated_occupancy?)))
}

pub(crate) fn shared(kernel: &KernelReport) -> Option<String> {
    let more = if kernel.launch.dynamic_shared_bytes.is_none() { "+" } else { "" };
    Some(format!("{}{}{more}", bound_mark(kernel), grouped(shared_bytes(kernel)?)))
}

/// `None` where most global accesses have no known cost, since the others do not speak for the kernel.
pub(crate) fn coalesced_ratio(kernel: &KernelReport) -> Option<f64> {
    let global = kernel.accesses.iter().filter(|access| access.space != Space::Shared);
    let known = global.clone().filter(|access| access.cost.is_some()).count();
    kernel.memory.coalesced_ratio.filter(|_| 2 * known >= global.count())
}

/// Rounded down, so that only the ideal reads as 100%.
pub(crate) fn coalescing(kernel: &KernelReport) -> Option<String> {
    Some(format!("{}%", (coalesced_ratio(kernel)? * 100.0).floor()))
}

/// `1E 2W`
pub(crate) fn muda(kernel: &KernelReport) -> Option<String> {
    match [Level::Error, Level::Warning].map(|level| findings_at(kernel, level)) {
        [0, 0] => why_unchecked(kernel).is_none().then(|| "0".to_owned()),
        [0, warnings] => Some(format!("{warnings}W")),
        [errors, 0] => Some(format!("{errors}E")),
        [errors, warnings] => Some(format!("{errors}E {warnings}W")),
    }
}

/// What the marks mean, and what limits the figures of these kernels.
pub(crate) fn key(kernels: &[&KernelReport], vocabulary: Vocabulary) -> String {
    let block = vocabulary.name(Setting::Block);
    let number = |test: fn(&KernelReport) -> bool| {
        let number = kernels.iter().filter(|kernel| test(kernel)).count();
        (number > 0).then(|| count_of(number, "kernel"))
    };
    let sentences = [
        Some("~ is an estimate, and - is unknown.".to_owned()),
        number(|kernel| kernel.launch.dynamic_shared_bytes.is_none())
            .map(|_| "≤ and + leave out dynamic shared memory.".to_owned()),
        number(|kernel| kernel.registers.is_lower_bound).map(|_| {
            "≥ is from before linking, which can raise it and so lower the occupancy.".to_owned()
        }),
        number(|kernel| kernel.instruction_count.is_none()).map(|some| {
            format!("There is no PTX for {some}, so only resources are checked there.")
        }),
        number(|kernel| kernel.launch.block_assumed)
            .map(|some| format!("The block size is assumed for {some}: pass {block}.")),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
