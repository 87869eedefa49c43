//! The backward slice (Weiser, "Program slicing", 1981) of every address and branch. Nothing else is evaluated.
//!
//! In `i = tid * 4; x = load [a + i]; y = x * x; store [b + i], y` the slice holds `i` and the two sums. The product
//! `y` is left out, and with it nearly all the arithmetic of a typical kernel.

use ptxlens_ir::index::{Lists, Table};

use crate::code::{InstId, Kind, Operand, Value};
use crate::dataflow::{SiteId, Sites, first_site_from};
use crate::ssa::{BlockId, Definition, Program};

#[derive(Clone, Copy)]
pub(super) enum Step {
    Evaluate(InstId),
    Access(SiteId),
    /// Something that may order the accesses of different warps.
    Wait(InstId),
}

pub(crate) struct Slice {
    pub(super) values: Table<Value, bool>,
    pub(super) steps: Lists<BlockId, Step>,
    /// Steps, blocks and phis in all.
    pub(super) size: usize,
}

impl Slice {
    pub(crate) fn of(Program { code, cfg, values }: &Program<'_>, sites: &Sites) -> Self {
        let mut work: Vec<Value> = Vec::with_capacity(sites.len() + cfg.block_count() + 16);
        for site in sites.values() {
            for operand in [Some(site.base), site.size, code.guard(&code.insts[site.inst])] {
                work.extend(operand.and_then(Operand::value));
            }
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
                if code.may_order_warps(id, is_evaluated[id]) {
                    steps.push(Step::Wait(id));
                }
                if is_evaluated[id] {
                    steps.push(Step::Evaluate(id));
                }
            }
            steps.end_list();
        }
        Self {
            values: needed,
            size: steps.total() + cfg.block_count() + values.phis.total(),
            steps,
        }
    }
}
