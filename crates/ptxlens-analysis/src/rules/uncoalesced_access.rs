use std::cell::LazyCell;

use ptxlens_report::{Dependency, Figure, Level, MudaType, Operation, Setting, Space};
use rustc_hash::FxHashSet;

use super::phrases::when;
use super::{Check, Context, Definition, Sink, Text};
use crate::dataflow::Site;
use crate::memory::{Better, Record, Records, Reshape, better_block, vector_groups, walks_its_row};
use crate::symbolic::{AccessProfile, FirstPass, Provenance, Sample, Uncosted, WarpAccess};

pub(super) const RULE: Definition = Definition {
    name: "uncoalesced-access",
    muda: MudaType::Waiting,
    level: Level::Warning,
    since: 0,
    depends_on: &[Dependency::Code, Dependency::Launch],
    raises: Some(Figure::Sectors),
    summary: "A warp's global access touches far more sectors than its data fills.",
    explanation: "\
        Global memory moves in 32-byte sectors. When neighbouring lanes use addresses that are far \
        apart, most of each sector is fetched for nothing.\n\n\
        The rule fires from twice the ideal (threshold `uncoalesced-ratio`), not counting the one extra \
        sector of a misaligned start, and only when at least two sectors are wasted. It also fires where \
        each thread walks a row of its own whose length is a parameter. Without a run, it is silent where the address \
        comes from data. It is always silent where the gaps are only inactive lanes, where a thread's neighbouring loads use up the \
        sectors, and where a `narrow-access` finding covers the loads and the waste is under eight times.",
    fix_in_triton: Some(
        "make one axis of the tile contiguous, with a stride that is the constant 1; if it already is, let \
         Triton know that the pointer and the strides are multiples of 16 (unspecialised arguments and `%` on \
         offsets hide that; `tl.multiple_of` and `tl.max_contiguous` say it)",
    ),
    block: "32x8",
    bad: "
__global__ void brighten(float* image) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  image[x * 4096 + y] += 1.0f;
}",
    good: "
__global__ void brighten(float* image) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  image[y * 4096 + x] += 1.0f;
}",
    check: Check::Code(check),
};

fn check(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    let facts = context.facts();
    let in_vectors: FxHashSet<_> =
        vector_groups(facts).into_iter().flat_map(|group| group.sites).collect();
    let records = LazyCell::new(|| Records::new(facts));
    // Which lane of a fragment takes which bytes is only assumed.
    let global = facts
        .sites
        .iter()
        .filter(|(_, site)| site.space == Space::Global && site.fragment.is_none());
    for (id, site) in global {
        let profile = &facts.trace.sites[id];
        match (profile.first, profile.worst) {
            (FirstPass::Costed(_), Some(worst)) => {
                let cost = worst.cost;
                let wasted = cost.actual.saturating_sub(cost.unavoidable);
                let ratio = f64::from(cost.ideal + wasted) / f64::from(cost.ideal);
                let threshold = context.settings.thresholds.uncoalesced_ratio;
                let whole_record = || {
                    records.around(id).filter(|it| (it.bytes as f64) < threshold * it.used as f64)
                };
                // L1 keeps a sector for the next load, and passes each store on.
                let is_covered = || {
                    site.operation == Operation::Load && whole_record().is_some()
                        || ratio < ALWAYS_REPORTED && in_vectors.contains(&id)
                };
                if ratio >= threshold
                    && wasted >= LEAST_WASTED
                    && !is_covered()
                    && !is_only_masked(context, site, worst)
                {
                    let reported = sink.access(site, Some(ratio), |_| {
                        measured(context, site, profile, worst, whole_record())
                    });
                    if let Some(reported) = reported.filter(|_| context.settings.detail) {
                        let domain = &facts.trace.domain;
                        let mended =
                            better_block(domain, context.setup.block, site, worst).map(|better| {
                                WarpAccess { addresses: better.addresses, active: u32::MAX }
                            });
                        reported.draw(site, domain.warp_access(worst), mended);
                    }
                }
            }
            (
                FirstPass::Uncosted(Uncosted::Stride {
                    provenance: Provenance::Parameter(field),
                    rows,
                    lanes,
                }),
                _,
            ) if facts.executed.is_none() => {
                let ideal = (lanes * site.bytes.unwrap_or(0)).div_ceil(32).max(1);
                let ratio = f64::from(rows) / f64::from(ideal);
                let is_bad = ratio >= context.settings.thresholds.uncoalesced_ratio
                    && rows == lanes
                    && rows >= ideal + LEAST_WASTED;
                if is_bad && walks_its_row(facts, id) {
                    sink.access(site, Some(ratio), |access| Text {
                        description: format!(
                            "each lane of this {access} is in a row of its own, whose length is parameter {field} and is \
                             assumed to be 32 bytes or more{}",
                            context.assuming(profile)
                        ),
                        impact: format!("up to {rows} sectors where {ideal} would do"),
                        suggestion: format!("{}; {} gives the exact cost", for_rows(context, site, profile), context.advice.ask_for(Setting::Argument(field))),
                    });
                }
            }
            _ => {}
        }
    }
    check_executed(context, sink);
}

/// The accesses whose addresses only the run knows.
fn check_executed(context: &Context<'_, '_>, sink: &mut Sink<'_, '_>) {
    let is_costed = |id| context.facts().trace.sites[id].first.sample().is_some();
    for (site, traffic, mean) in context.only_executed(Space::Global, is_costed) {
        let ratio = (traffic.ideal + traffic.cost - traffic.unavoidable.min(traffic.cost)) as f64
            / traffic.ideal as f64;
        if ratio >= context.settings.thresholds.uncoalesced_ratio
            && mean.actual >= mean.unavoidable + LEAST_WASTED
        {
            context.report_executed(sink, &site, traffic, ratio, |access| Text {
                description: format!("the lanes of this {access} were scattered in this run"),
                impact: format!("{} sectors where {} would do, on average", mean.actual, mean.ideal),
                suggestion: "sort or group the indices so that neighbouring lanes take neighbouring elements, or give each row to a warp".to_owned(),
            });
        }
    }
}

const LEAST_WASTED: u32 = 2;
const ALWAYS_REPORTED: f64 = 8.0;

/// Whether the addresses are adjacent, and the gaps are only lanes that are switched off.
fn is_only_masked(context: &Context<'_, '_>, site: &Site, sample: Sample) -> bool {
    let WarpAccess { addresses, .. } = context.facts().trace.domain.warp_access(sample);
    site.pattern
        .map(|pattern| pattern.cost(&addresses, u32::MAX))
        .is_some_and(|cost| cost.actual <= cost.unavoidable)
}

fn measured(
    context: &Context<'_, '_>,
    site: &Site,
    profile: &AccessProfile,
    worst: Sample,
    record: Option<Record>,
) -> Text {
    let (domain, sectors) = (&context.facts().trace.domain, worst.cost.actual);
    let stride = domain
        .lane_stride(worst)
        .filter(|stride| stride.unsigned_abs() > site.bytes.unwrap_or(0).into());
    let spacing = stride
        .map_or("scattered".to_owned(), |stride| format!("{} bytes apart", stride.unsigned_abs()));
    Text {
        description: format!("the lanes of this {} are {spacing}{}", site.kind(), context.assuming(profile)),
        impact: format!("{sectors} sectors where {} would do{}", worst.cost.ideal, when(worst, profile)),
        suggestion: match (better_block(domain, context.setup.block, site, worst), stride) {
            _ if let Some(Record { bytes, .. }) = record.filter(|_| site.operation == Operation::Store) => match bytes {
                2 | 4 | 8 | 16 => format!("each thread fills {bytes} adjacent bytes: make that one {bytes}-byte store, through an aligned vector type"),
                _ => format!("each thread fills {bytes} adjacent bytes: use the widest aligned vector type, or pass the data through a shared tile"),
            },
            (Some(Better { change: Reshape::SwapAxes, sectors, .. }), _) => {
                format!("swap x and y, so that threadIdx.x goes along the row: that takes {sectors} sectors")
            }
            (Some(Better { change: Reshape::Block(block), sectors, .. }), _) => {
                format!("if the kernel allows it, launch blocks of {block}: that takes {sectors} sectors")
            }
            (None, Some(stride)) if stride.unsigned_abs() <= 128 => {
                "let neighbouring lanes take neighbouring elements: use an array for each field of a struct, and \
                 interleave the elements that one thread handles"
                    .to_owned()
            }
            _ => "let threadIdx.x select the innermost index, or pass the data through a shared tile".to_owned(),
        },
    }
}

fn for_rows(context: &Context<'_, '_>, site: &Site, profile: &AccessProfile) -> &'static str {
    let next_row = context.setup.block.sizes()[0] as usize;
    let by_y = profile.address.and_then(|address| {
        context.facts().trace.domain.columns.offsets(address.column).get(next_row).copied()
    });
    if by_y.is_some() && by_y == site.bytes.map(i64::from) {
        "swap x and y, so that threadIdx.x goes along the row"
    } else {
        "give each row to a warp so that its lanes go along the row, or store the data transposed"
    }
}
