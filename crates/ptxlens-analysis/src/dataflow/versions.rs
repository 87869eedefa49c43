//! Loads that see the same memory: repeats of one address, and neighbours that could be one vector.

use ptxlens_parser::StateSpace;
use ptxlens_report::Space;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{SiteId, Sites};
use crate::code::{Inst, InstId, Kind};
use crate::ssa::BlockId;
use crate::ssa::Program;
use crate::symbolic::{Doubts, Trace, WarpAccess};
use ptxlens_hardware::AccessPattern;
use ptxlens_ir::index::Table;

/// Two plain loads with the same version have nothing between them that could change memory.
pub(crate) type Versions = Table<InstId, u32>;

fn may_write(inst: &Inst<'_>) -> bool {
    match inst.op.kind {
        Kind::Load | Kind::LoadMatrix | Kind::LoadFragment => inst.op.is_ordered,
        Kind::Store => !matches!(inst.op.space, Some(StateSpace::Local | StateSpace::Param)),
        Kind::Branch | Kind::InlinedCall | Kind::Shuffle | Kind::Vote | Kind::Elect => false,
        kind => !kind.is_pure(),
    }
}

pub(crate) fn versions(Program { code, cfg, .. }: &Program<'_>) -> Versions {
    let mut versions = Table::filled(code.insts.len(), 0);
    let mut at_end: Table<BlockId, u32> = Table::filled(cfg.block_count(), 0);
    let mut latest = 0;
    for block in cfg.blocks() {
        // An edge from further on has no version yet, so the top of a loop always starts a new one.
        let mut arriving = cfg.predecessors[block].iter().map(|&from| at_end[from]);
        let first = arriving.next().filter(|&first| arriving.all(|other| other == first));
        let mut renew = || {
            latest += 1;
            latest
        };
        let mut version = first.unwrap_or_else(&mut renew);
        for id in code.effects_in(cfg, block) {
            if may_write(&code.insts[id]) {
                version = renew();
            }
            versions[id] = version;
        }
        at_end[block] = version;
    }
    versions
}

fn plain_loads<'s>(
    program: &'s Program<'_>,
    sites: &'s Sites,
) -> impl Iterator<Item = (SiteId, BlockId)> + 's {
    let Program { code, cfg, .. } = program;
    sites.iter().filter_map(|(id, site)| {
        let inst = &code.insts[site.inst];
        cfg.block_of[site.inst]
            .filter(|_| inst.op.kind == Kind::Load && !inst.op.is_ordered)
            .map(|block| (id, block))
    })
}

/// Each load that repeats one which every path to it has made, after that one's instruction.
pub(crate) fn repeated_loads(
    program: &Program<'_>,
    sites: &Sites,
    versions: &Versions,
) -> Vec<(InstId, SiteId)> {
    let Program { code, cfg, .. } = program;
    let loads = plain_loads(program, sites).map(|(id, block)| {
        let site = &sites[id];
        ((versions[site.inst], site.base.value(), site.offset), id, block)
    });
    let mut loads: Vec<_> = loads.collect();
    loads.sort_unstable();
    let mut repeats = Vec::new();
    for alike in loads.chunk_by(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1) {
        let mut first_loads = FxHashMap::default();
        for &(_, id, block) in alike {
            let site = &sites[id];
            let key = (site.base, site.bytes, site.space, code.guard(&code.insts[site.inst]));
            let (first, above) = *first_loads.entry(key).or_insert((site.inst, block));
            if first != site.inst && cfg.dominators.dominates(above, block) {
                repeats.push((first, id));
            }
        }
    }
    repeats.sort_unstable_by_key(|&(_, again)| again);
    repeats
}

/// Scalar global loads that one aligned vector load could replace.
pub(crate) struct VectorGroup {
    /// By rising address.
    pub(crate) sites: SmallVec<[SiteId; 4]>,
    pub(crate) bytes: u32,
    pub(crate) sectors: u32,
    pub(crate) sectors_if_merged: u32,
}

pub(crate) fn vector_groups(
    program: &Program<'_>,
    sites: &Sites,
    versions: &Versions,
    trace: &Trace,
) -> Vec<VectorGroup> {
    let mut candidates = Vec::new();
    for (id, block) in plain_loads(program, sites) {
        let (site, observed) = (&sites[id], &trace.sites[id]);
        let is_sure = !observed.doubts.has(Doubts::SPACED_BY_BLOCK | Doubts::ANY_BLOCK)
            && observed.later.is_none();
        // Where one load already fills its sectors, its lanes are too close to be a vector apart.
        let first = observed
            .first
            .and_then(Result::ok)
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
                && trace.store.is_aligned(first.address, bytes)
                && trace.sites[id].step.is_none_or(|step| trace.store.is_multiple(step, bytes))
        };
        let bytes = [16, 8, 4].into_iter().find(fits);
        let (group, after) = rest.split_at(bytes.map_or(1, |bytes| (bytes / each) as usize));
        rest = after;
        let Some(merged) = bytes.and_then(|bytes| AccessPattern::plain_load(Space::Global, bytes))
        else {
            continue;
        };
        let WarpAccess { addresses, active } = trace.store.warp_access(first);
        groups.push(VectorGroup {
            sites: group.iter().map(|load| load.2).collect(),
            bytes: merged.bytes(),
            sectors: group.iter().map(|load| load.3.cost.actual).sum(),
            sectors_if_merged: merged.cost(&addresses, active).actual,
        });
    }
    groups
}
