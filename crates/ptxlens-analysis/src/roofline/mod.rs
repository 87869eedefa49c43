//! The roofline model (Williams, Waterman and Patterson, 2009): arithmetic against global memory traffic, and the loops
//! that weight both.
//!
//! `y[i] = a * x[i] + y[i]` does 2 FLOPs for 12 bytes. That is below the ridge point of any card, so it is memory bound.

mod flops;
mod tally;

use ptxlens_report::{Loop, Roofline, Setting, Unit, build};

pub(crate) use self::flops::{Arithmetic, arithmetic};
use self::tally::{Tally, Work};
use crate::Gpu;
use crate::advice::Advice;
use crate::code::{Inst, Kind};
use crate::dataflow::UniformIn;
use crate::facts::Facts;
use crate::ssa::LoopId;
use crate::symbolic::{Provenance, Trips};

pub(crate) fn roofline(facts: &Facts<'_>, gpu: Option<Gpu>, advice: &Advice) -> Roofline {
    let Work { tally, hot_loop, typical } = tally::per_thread(facts);
    let flops = tally
        .unknown_flops
        .is_none()
        .then(|| tally.flops.values().fold(0.0, |sum, flops| sum + flops));
    let bytes = tally.unknown_bytes.is_none().then_some(tally.bytes);
    let (unit, _) = slowest_unit(&tally, gpu);
    let peak = gpu.and_then(|gpu| gpu.peak_gflops(unit)).filter(|_| flops.is_some());
    // One loop's iteration speaks for the kernel only if the rest would not turn the verdict.
    let verdict = match bound(facts, &tally, gpu, advice) {
        unknown @ Bound::Unknown(_) => unknown,
        own => match bound(facts, &typical, gpu, advice) {
            overall if overall == own || matches!(overall, Bound::Unknown(_)) => overall,
            _ => Bound::Unknown("it depends on trip counts that are not known, since much of the work is outside this loop".to_owned()),
        },
    };
    let (memory_bound, unknown) = match verdict {
        Bound::Unknown(reason) => (None, Some(reason)),
        known => (Some(known == Bound::Memory), None),
    };
    build!(Roofline {
        arithmetic_intensity: flops
            .zip(bytes)
            .filter(|&(_, bytes)| bytes > 0.0)
            .map(|(flops, bytes)| flops / bytes),
        theoretical_peak_gflops: peak,
        memory_bound,
        flops,
        bytes,
        per_iteration_of: hot_loop.map(|id| first_inst(facts, id).line),
        is_estimate: tally.is_estimate,
        unit: flops.map(|_| unit),
        gpu: gpu.map(|gpu| gpu.to_string()),
        peak_bandwidth_gbs: gpu.map(Gpu::bandwidth_gbs),
        ridge_point: peak.zip(gpu).map(|(peak, gpu)| peak / gpu.bandwidth_gbs()),
        unknown,
        flops_by_unit: if flops.is_some() { tally.flops } else { Default::default() },
    })
}

/// The unit that needs the most time, and its FLOPs.
fn slowest_unit(tally: &Tally, gpu: Option<Gpu>) -> (Unit, f64) {
    let time = |&(unit, flops): &(Unit, f64)| match gpu {
        Some(gpu) => gpu.peak_gflops(unit).map_or(f64::INFINITY, |peak| flops / peak),
        None => flops,
    };
    let units = tally.flops.iter().map(|(&unit, &flops)| (unit, flops));
    units.max_by(|a, b| time(a).total_cmp(&time(b))).unwrap_or((Unit::F32, 0.0))
}

#[derive(PartialEq)]
enum Bound {
    Memory,
    Compute,
    /// With the reason.
    Unknown(String),
}

fn bound(facts: &Facts<'_>, tally: &Tally, gpu: Option<Gpu>, advice: &Advice) -> Bound {
    let insts = &facts.program.code.insts;
    let (unit, flops) = slowest_unit(tally, gpu);
    let reason = match (tally.unknown_flops, tally.unknown_bytes, gpu) {
        (Some(id), ..) => {
            format!("the shape of the matrix product at line {} is in a descriptor", insts[id].line)
        }
        (_, Some(id), _) => why_bytes_are_unknown(&insts[id]),
        _ if tally.bytes == 0.0 && flops == 0.0 => {
            "there are no FLOPs and no global accesses".to_owned()
        }
        (.., None) => {
            format!("this architecture has no default card: pass {}", advice.ask_for(Setting::Gpu))
        }
        (.., Some(gpu)) => match gpu.peak_gflops(unit) {
            None => format!("no {unit} peak is known for the {gpu}"),
            Some(peak) if flops / peak >= tally.bytes / gpu.bandwidth_gbs() => return Bound::Compute,
            Some(_) if !is_integer_heavy(tally, gpu) => return Bound::Memory,
            Some(_) => "integer arithmetic, which the roofline leaves out, may take longer than the memory traffic".to_owned(),
        },
    };
    Bound::Unknown(reason)
}

/// Integer instructions issue at best as fast as f32 multiply-adds, which count as two.
fn is_integer_heavy(tally: &Tally, gpu: Gpu) -> bool {
    gpu.peak_gflops(Unit::F32).is_some_and(|peak| {
        2.0 * tally.integer_operations / peak > tally.bytes / gpu.bandwidth_gbs()
    })
}

fn why_bytes_are_unknown(inst: &Inst<'_>) -> String {
    let line = inst.line;
    match inst.op.kind {
        Kind::Texture => format!("the size of the texels read at line {line} is set by the host"),
        Kind::BulkCopy => format!("the size of the bulk copy at line {line} is set at run time"),
        _ => format!("the access at line {line} may or may not reach global memory"),
    }
}

fn first_inst<'f, 'k>(facts: &'f Facts<'k>, id: LoopId) -> &'f Inst<'k> {
    let cfg = &facts.program.cfg;
    &facts.program.code.insts[cfg.insts(cfg.loops[id].header).next().unwrap_or_default()]
}

pub(crate) fn loops(facts: &Facts<'_>, advice: &Advice) -> Vec<Loop> {
    let (code, cfg) = (&facts.program.code, &facts.program.cfg);
    let entries = cfg.loops.iter().map(|(id, found)| {
        // The branch that repeats a loop carries the line of its `for`; its first instruction, that of its body.
        let latch =
            cfg.predecessors[found.header].last().and_then(|&latch| code.branch_of(cfg, latch));
        let mut entry = build!(Loop {
            line: first_inst(facts, id).line,
            source: code.sources.location(latch.and_then(|latch| code.insts[latch].source)),
            depth: found.depth,
            depends_on_block: facts.trace.loops[id].depends_on_block,
            divergent: facts.uniformity.loops[id].level == UniformIn::Thread,
        });
        match &facts.trace.loops[id].trips {
            Trips::Count(count) => entry.trip_count = Some(*count),
            Trips::Unknown { provenance: Provenance::Iteration(at), formula: None }
                if cfg.block_of[*at] == Some(found.header) =>
            {
                entry.unknown = Some("follows no rule that its first iterations show".to_owned());
            }
            Trips::Unknown { provenance, formula } => {
                (entry.unknown, entry.trip_formula) =
                    (Some(provenance.describe(code, advice)), formula.clone())
            }
        }
        entry
    });
    entries.collect()
}
