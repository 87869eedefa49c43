//! Memory versions, a one-variable form of memory SSA (Novillo, "Memory SSA", 2007), and the redundant loads that
//! value numbering finds with them.
//!
//! Anything that may write, and any join of different versions, starts a new one. In `x = *p; y = *p; *q = 0; z = *p`
//! the first two loads share a version, so `y` repeats `x`, and `z` does not.

use ptxlens_ir::index::Table;
use ptxlens_parser::StateSpace;
use rustc_hash::FxHashMap;

use super::numbering::Numbering;
use super::{SiteId, Sites};
use crate::code::{Inst, InstId, Kind};
use crate::ssa::{BlockId, Program};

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

/// The loads that are neither volatile nor atomic, with their blocks.
pub(crate) fn plain_loads<'s>(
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
    let loads: Vec<_> = plain_loads(program, sites).collect();
    let (mut numbering, mut first_loads) = (Numbering::new(program), FxHashMap::default());
    let mut uses: FxHashMap<u32, u32> = FxHashMap::default();
    loads.iter().for_each(|&(id, _)| *uses.entry(versions[sites[id].inst]).or_default() += 1);
    let mut repeats = Vec::new();
    for (id, block) in loads {
        let (site, version) = (&sites[id], versions[sites[id].inst]);
        if uses[&version] == 1 {
            continue;
        }
        let address = numbering.address(site.base, site.offset);
        let key = (version, address, site.bytes, site.space, code.guard(&code.insts[site.inst]));
        let (first, above) = *first_loads.entry(key).or_insert((site.inst, block));
        if first != site.inst && cfg.dominators.dominates(above, block) {
            repeats.push((first, id));
        }
    }
    repeats
}
