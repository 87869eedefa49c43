//! The figures that come from NVIDIA's tools.

use ptxlens_report::{Control, KernelReport, RegisterSource};

use super::page::Page;
use crate::figures::bound_mark;
use crate::words::{count, grouped};

/// The registers, with where they come from.
pub(super) fn registers(per_thread: u32, kernel: &KernelReport) -> String {
    let (mark, source) = (bound_mark(kernel), kernel.registers.source);
    let tool = if source == RegisterSource::Cubin { ", built by ptxas" } else { "" };
    let version = kernel.ptxas_version.as_ref().map(|v| format!("{tool} {v}")).unwrap_or_default();
    format!("{mark}{per_thread} per thread (from {source}{version})")
}

pub(super) fn write(page: &mut Page, kernel: &KernelReport) {
    if kernel.registers.source == RegisterSource::Estimate {
        return;
    }
    let memory = &kernel.memory;
    if kernel.registers.is_lower_bound {
        let log = page.vocabulary.control(Control::PtxasLog);
        page.field(
            "Not linked",
            &format!("linking can raise the registers and the shared memory, and so lower the occupancy; \
             for final figures, analyze the linked binary, or give {log} the output of a build with -Xptxas -v -Xnvlink -v"),
        );
    }
    if let Some(bytes) = memory.stack_bytes {
        page.field("Stack frame", &if bytes == 0 { "none".into() } else { count(bytes, "byte") });
    }
    if let Some((stores, loads)) = memory.spill_store_bytes.zip(memory.spill_load_bytes) {
        let do_calls_spill = memory.called_frames.iter().any(|frame| frame.spill_store_bytes > 0);
        let scope = if do_calls_spill { " in the kernel's own code" } else { "" };
        page.field("Spills", &(spills(stores, loads).unwrap_or_else(|| "none".into()) + scope));
    }
    for frame in &memory.called_frames {
        let stack = (frame.stack_bytes > 0)
            .then(|| format!("has a stack frame of {}", count(frame.stack_bytes, "byte")));
        let spills = spills(frame.spill_store_bytes, frame.spill_load_bytes)
            .map(|spills| format!("spills: {spills}"));
        let facts: Vec<_> = stack.into_iter().chain(spills).collect();
        page.field("Calls", &format!("{}, which {}", frame.demangled_name, facts.join(" and ")));
    }
}

fn spills(stores: u64, loads: u64) -> Option<String> {
    (stores > 0 || loads > 0)
        .then(|| format!("{} of stores and {} of loads", count(stores, "byte"), grouped(loads)))
}
