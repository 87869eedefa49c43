//! Neighbouring shared accesses that ptxas merges into one wide one, as a load-store vectoriser does.
//!
//! Accesses of one basic block, base and guard, with nothing between that could alias them, are sorted by offset and
//! cut greedily into aligned runs. `s[4 * tid]` to `s[4 * tid + 3]` of floats become one `LDS.128`.

use std::ops::Index;

use ptxlens_hardware::AccessPattern;
use ptxlens_ir::index::Table;
use ptxlens_report::{Operation, Space};
use rustc_hash::FxHashMap;

use crate::code::{Kind, Value};
use crate::dataflow::{Site, SiteId, Sites, first_site_from};
use crate::ssa::Program;
use crate::symbolic::{AccessProfile, Domain, FirstPass, Sample, Trace, WarpAccess};

#[derive(Clone, Copy, Default)]
pub(crate) enum Merge {
    #[default]
    Alone,
    /// The access with the lowest address, which stands for its run.
    Leader(AccessPattern),
    Follower(SiteId),
}

pub(crate) struct Merges {
    by_site: Table<SiteId, Merge>,
    /// Each leader, at the width of its run.
    widened: FxHashMap<SiteId, (Site, AccessProfile)>,
}

impl Merges {
    pub(crate) fn is_follower(&self, id: SiteId) -> bool {
        matches!(self[id], Merge::Follower(_))
    }

    pub(crate) fn widened(&self, leader: SiteId) -> Option<(&Site, &AccessProfile)> {
        self.widened.get(&leader).map(|(site, profile)| (site, profile))
    }
}

impl Index<SiteId> for Merges {
    type Output = Merge;

    fn index(&self, id: SiteId) -> &Merge {
        &self.by_site[id]
    }
}

/// Accesses that differ only in their offsets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Family {
    /// Counts the points that no access of this kind can be moved past.
    interval: u32,
    operation: Operation,
    bytes: u32,
    base: Option<Value>,
    guard: Option<Value>,
}

pub(crate) fn merges(program: &Program<'_>, sites: &Sites, trace: &Trace) -> Merges {
    let (mut by_site, mut widened) =
        (Table::filled(sites.len(), Merge::Alone), FxHashMap::default());
    let mut candidates = candidates(program, sites, trace);
    candidates.sort_unstable();
    candidates.dedup_by_key(|&mut (family, address, _)| (family, address));
    let mut rest = &candidates[..];
    while let [(family, start, leader), ..] = *rest {
        let profile = &trace.sites[leader];
        let fits = |&bytes: &u32| {
            let is_aligned = |sum| trace.domain.is_multiple(sum, bytes);
            let last = rest.get(((bytes / family.bytes) as usize).wrapping_sub(1));
            bytes > family.bytes
                && last.is_some_and(|it| {
                    it.0 == family && it.1.wrapping_sub(start) == i64::from(bytes - family.bytes)
                })
                && profile.address.is_some_and(is_aligned)
                && profile.step.is_none_or(is_aligned)
        };
        let pattern = [16, 8, 4].into_iter().find(fits).and_then(|bytes| match family.operation {
            Operation::Load => AccessPattern::plain_load(Space::Shared, bytes),
            _ => AccessPattern::new(Space::Shared, bytes),
        });
        let (run, after) =
            rest.split_at(pattern.map_or(1, |it| (it.bytes() / family.bytes) as usize));
        run[1..].iter().for_each(|&(.., id)| by_site[id] = Merge::Follower(leader));
        if let Some(pattern) = pattern {
            by_site[leader] = Merge::Leader(pattern);
            widened.insert(leader, widen(&trace.domain, sites[leader], *profile, pattern));
        }
        rest = after;
    }
    Merges { by_site, widened }
}

/// The plain shared loads and stores, each with thread 0's address.
fn candidates(program: &Program<'_>, sites: &Sites, trace: &Trace) -> Vec<(Family, i64, SiteId)> {
    let (code, cfg) = (&program.code, &program.cfg);
    let (mut candidates, mut interval) = (Vec::new(), 0);
    if sites.values().all(|site| site.space != Space::Shared) {
        return candidates;
    }
    for block in cfg.blocks() {
        let (mut last, mut next) =
            (None, first_site_from(sites, cfg.insts(block).next().unwrap_or_default()));
        for id in code.effects_in(cfg, block) {
            while next < sites.end() && sites[next].inst < id {
                next.0 += 1;
            }
            let inst = &code.insts[id];
            let is_plain = matches!(inst.op.kind, Kind::Load | Kind::Store) && !inst.op.is_ordered;
            let site = (next < sites.end()).then(|| &sites[next]).filter(|site| site.inst == id);
            match site {
                Some(site) if is_plain && site.space == Space::Shared => {
                    interval += u32::from(last.replace(site.operation) != Some(site.operation));
                    let guard = code.guard(inst).and_then(|guard| guard.value());
                    let (operation, base) = (site.operation, site.base.value());
                    let known =
                        site.bytes.filter(|&bytes| bytes > 0).zip(trace.sites[next].address);
                    candidates.extend(known.map(|(bytes, address)| {
                        (
                            Family { interval, operation, bytes, base, guard },
                            address.column.base,
                            next,
                        )
                    }));
                }
                _ if is_plain || matches!(inst.op.kind, Kind::Shuffle | Kind::Vote | Kind::Mma) => {
                }
                _ => last = None,
            }
        }
    }
    candidates
}

fn widen(
    domain: &Domain,
    site: Site,
    profile: AccessProfile,
    pattern: AccessPattern,
) -> (Site, AccessProfile) {
    let widened = |sample: Sample| {
        let WarpAccess { addresses, active } = domain.warp_access(sample);
        let mut cost = pattern.cost(&addresses, active);
        // The author did not choose the width, so the passes that it takes in any layout are not waste.
        cost.ideal = cost.unavoidable;
        Sample { cost, ..sample }
    };
    let first = profile.first.sample().map(widened);
    let worst = profile.worst.map(widened).into_iter().chain(first);
    let worst =
        worst.reduce(|worst, next| if next.cost.is_worse_than(worst.cost) { next } else { worst });
    let first = first.map_or(profile.first, FirstPass::Costed);
    (
        Site { pattern: Some(pattern), bytes: Some(pattern.bytes()), ..site },
        AccessProfile { first, worst, ..profile },
    )
}
