//! Neighbouring loads that could be one vector, as a load-store vectoriser finds them (LLVM's `LoadStoreVectorizer`).
//!
//! Loads of one block, memory version and guard whose addresses differ by constants are sorted, and cut greedily into
//! aligned runs: `a[4 * i]` to `a[4 * i + 3]` of floats make one load of 16 bytes.

use ptxlens_hardware::AccessPattern;
use ptxlens_report::Space;
use smallvec::SmallVec;

use crate::dataflow::{SiteId, plain_loads};
use crate::facts::Facts;
use crate::symbolic::{Assumptions, WarpAccess};

/// Scalar global loads that one aligned vector load could replace.
pub(crate) struct VectorGroup {
    /// By rising address.
    pub(crate) sites: SmallVec<[SiteId; 4]>,
    pub(crate) bytes: u32,
    pub(crate) sectors: u32,
    pub(crate) sectors_if_merged: u32,
}

pub(crate) fn vector_groups(
    Facts { program, sites, versions, trace, .. }: &Facts<'_>,
) -> Vec<VectorGroup> {
    let mut candidates = Vec::new();
    for (id, block) in plain_loads(program, sites) {
        let (site, profile) = (&sites[id], &trace.sites[id]);
        let is_sure =
            !profile.assumptions.intersects(Assumptions::SPACED_BY_BLOCK | Assumptions::ANY_BLOCK)
                && profile.later.is_none();
        // Where one load already fills its sectors, its lanes are too close to be a vector apart.
        let first = profile
            .first
            .sample()
            .filter(|first| is_sure && first.cost.actual > first.cost.unavoidable);
        if let (Space::Global, Some(first), Some(bytes @ ..16)) = (site.space, first, site.bytes) {
            let (column, guard) =
                (first.address.column, program.code.guard(&program.code.insts[site.inst]));
            let family = (
                block,
                versions[site.inst],
                bytes,
                first.address.terms,
                column.offsets,
                guard.and_then(|guard| guard.value()),
            );
            candidates.push((family, column.base, id, first));
        }
    }
    candidates.sort_by_key(|&(family, base, ..)| (family, base));
    candidates.dedup_by_key(|&mut (family, base, ..)| (family, base));

    let mut groups = Vec::new();
    let mut rest = &candidates[..];
    while let [(family, base, id, first), ..] = *rest {
        let each = family.2;
        let fits = |&bytes: &u32| {
            let count = (bytes / each) as usize;
            let is_run = |last: &(_, i64, _, _)| {
                last.0 == family && last.1.wrapping_sub(base) == i64::from(bytes - each)
            };

            count > 1
                && rest.get(count - 1).is_some_and(is_run)
                && trace.domain.is_aligned(first.address, bytes)
                && trace.sites[id].step.is_none_or(|step| trace.domain.is_multiple(step, bytes))
        };
        let bytes = [16, 8, 4].into_iter().find(fits);
        let (group, after) = rest.split_at(bytes.map_or(1, |bytes| (bytes / each) as usize));
        rest = after;
        let Some(merged) = bytes.and_then(|bytes| AccessPattern::plain_load(Space::Global, bytes))
        else {
            continue;
        };
        let WarpAccess { addresses, active } = trace.domain.warp_access(first);
        groups.push(VectorGroup {
            sites: group.iter().map(|load| load.2).collect(),
            bytes: merged.bytes(),
            sectors: group.iter().map(|load| load.3.cost.actual).sum(),
            sectors_if_merged: merged.cost(&addresses, active).actual,
        });
    }
    groups
}
