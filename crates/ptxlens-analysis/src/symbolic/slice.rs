//! The backward slice (Weiser, "Program slicing", 1981) of every address and branch. Nothing else is evaluated.
//!
//! In `i = tid * 4; x = load [a + i]; y = x * x; store [b + i], y` the slice holds `i` and the two sums. The product
//! `y` is left out, and with it nearly all the arithmetic of a typical kernel.

use ptxlens_ir::index::{Lists, Table};
use ptxlens_parser::StateSpace;

use crate::code::{Inst, InstId, Kind, Operand, Value};
use crate::dataflow::{SiteId, Sites, Spaces, first_site_from};
use crate::ssa::{BlockId, Definition, Program};

#[derive(Clone, Copy)]
pub(super) enum Step {
    Evaluate(InstId),
    Access(SiteId),
    /// Something that may order the accesses of different warps.
    Wait(InstId),
    /// Something that only the lanes of a warp, or one thread, wait at.
    Converge(InstId),
    /// An access to local or constant memory, which has no cost but has bounds.
    Uncosted(InstId),
}

pub(crate) struct Slice {
    pub(super) values: Table<Value, bool>,
    pub(super) steps: Lists<BlockId, Step>,
    /// The steps of each block that take fuel.
    pub(super) work: Table<BlockId, u32>,
    /// Those steps, blocks and phis in all.
    pub(super) size: usize,
}

impl Slice {
    pub(crate) fn of(
        Program { code, cfg, values }: &Program<'_>,
        spaces: &Spaces,
        sites: &Sites,
    ) -> Self {
        let mut work: Vec<Value> = Vec::with_capacity(sites.len() + cfg.block_count() + 16);
        for site in sites.values() {
            for operand in [
                Some(site.base),
                site.size,
                site.fragment.and_then(|it| it.stride),
                code.guard(&code.insts[site.inst]),
            ] {
                work.extend(operand.and_then(Operand::value));
            }
        }
        let is_uncosted = |inst: &Inst<'_>| {
            matches!(inst.op.kind, Kind::Load | Kind::Store)
                && matches!(
                    spaces.accessed(code, inst),
                    Some(StateSpace::Local | StateSpace::Const)
                )
        };
        for (_, inst) in code.effects() {
            let operand =
                if is_uncosted(inst) { Some(code.source(inst, 0)) } else { code.member_mask(inst) };
            let guard = operand.and_then(|_| code.guard(inst));
            work.extend(operand.into_iter().chain(guard).filter_map(Operand::value));
        }
        work.extend(
            cfg.blocks()
                .filter_map(|block| code.branch_of(cfg, block))
                .flat_map(|id| code.read(&code.insts[id])),
        );

        let mut needed = Table::filled(values.len(), false);
        let mut is_evaluated = Table::filled(code.insts.len(), false);
        while let Some(value) = work.pop() {
            if std::mem::replace(&mut needed[value], true) {
                continue;
            }
            match values.info[value].definition {
                Definition::Undefined => {}
                Definition::Phi(_) => {
                    work.extend(values.phi(value).into_iter().flat_map(|phi| &phi.inputs))
                }
                Definition::Inst(id) if std::mem::replace(&mut is_evaluated[id], true) => {}
                Definition::Inst(id) => {
                    let inst = &code.insts[id];
                    let is_followed = inst.op.kind.is_pure()
                        || matches!(inst.op.kind, Kind::Load | Kind::Shuffle);
                    let skipped = if is_followed { 0 } else { code.sources(inst).len() };
                    for operand in &code.operands[inst.input_range()][skipped..] {
                        work.extend(operand.value().filter(|&input| !needed[input]));
                    }
                }
            }
        }

        let mut steps = Lists::with_capacity(cfg.block_count(), code.insts.len());
        for block in cfg.blocks() {
            let first = cfg.insts(block).next().unwrap_or_default();
            let mut site = first_site_from(sites, first);
            for id in cfg.insts(block) {
                while site < sites.end() && sites[site].inst == id {
                    steps.push(Step::Access(site));
                    site.0 += 1;
                }
                let inst = &code.insts[id];
                if is_uncosted(inst) {
                    steps.push(Step::Uncosted(id));
                } else if code.may_order_warps(id, is_evaluated[id]) {
                    steps.push(Step::Wait(id));
                } else if inst.op.kind.is_collective() || inst.op.kind == Kind::Sync {
                    steps.push(Step::Converge(id));
                }
                if is_evaluated[id] {
                    steps.push(Step::Evaluate(id));
                }
            }
            steps.end_list();
        }
        let takes_fuel = |step: &&Step| !matches!(step, Step::Converge(_) | Step::Uncosted(_));
        let work: Table<BlockId, u32> = cfg
            .blocks()
            .map(|block| steps[block].iter().filter(takes_fuel).count() as u32)
            .collect();
        Self {
            values: needed,
            size: work.values().sum::<u32>() as usize + cfg.block_count() + values.phis.total(),
            steps,
            work,
        }
    }
}
