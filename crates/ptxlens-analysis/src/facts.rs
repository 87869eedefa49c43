//! The passes, run in order over one kernel.

use crate::flow::{Cfg, Inductions, Spaces, Uniformity, Values};
use crate::ir::Code;
use crate::lanes::{self, Given, Trace};
use crate::launch::Setup;
use crate::limits::{MAX_LOOP_DEPTH, MAX_TABLE_ENTRIES};
use crate::memory::{Sites, VectorGroup, Versions, find_sites, vector_groups, versions};
use crate::module::SharedLayout;

/// A kernel's code with its control flow and data flow.
pub(crate) struct Program<'k> {
    pub(crate) code: Code<'k>,
    pub(crate) cfg: Cfg,
    pub(crate) values: Values,
}

impl<'k> Program<'k> {
    /// Fails with the budget that the code is over.
    pub(crate) fn new(mut code: Code<'k>) -> Result<Self, String> {
        if code.table_entries > MAX_TABLE_ENTRIES {
            return Err(format!(
                "its jump tables have more than {MAX_TABLE_ENTRIES} entries in all"
            ));
        }
        let cfg = code.control_flow();
        if cfg.loops.values().any(|found| found.depth > MAX_LOOP_DEPTH) {
            return Err(format!("its loops nest more than {MAX_LOOP_DEPTH} deep"));
        }
        let values =
            Values::rename(&mut code, &cfg).ok_or("too many values are live across its blocks")?;
        Ok(Self { code, cfg, values })
    }
}

/// What the passes find. Figures and rules read this, and do no data flow of their own.
pub(crate) struct Facts<'k> {
    pub(crate) program: Program<'k>,
    pub(crate) shared: SharedLayout<'k>,
    pub(crate) uniformity: Uniformity,
    pub(crate) inductions: Inductions,
    pub(crate) sites: Sites,
    pub(crate) trace: Trace,
    pub(crate) versions: Versions,
    pub(crate) vectors: Vec<VectorGroup>,
}

impl<'k> Facts<'k> {
    pub(crate) fn compute(program: Program<'k>, shared: SharedLayout<'k>, setup: &Setup) -> Self {
        let spaces = Spaces::compute(&program);
        let uniformity = Uniformity::compute(&program, &spaces, setup.block);
        let inductions = Inductions::compute(&program);
        let sites = find_sites(&program, &spaces);
        let trace = lanes::run(&Given {
            program: &program,
            spaces: &spaces,
            uniformity: &uniformity,
            inductions: &inductions,
            sites: &sites,
            shared: &shared,
            block: setup.block,
            arguments: &setup.arguments,
        });
        let versions = versions(&program);
        let vectors = vector_groups(&program, &sites, &versions, &trace);
        Self { program, shared, uniformity, inductions, sites, trace, versions, vectors }
    }

    /// Whether a pass that follows the launch reached its budget.
    pub(crate) fn is_cut_short(&self) -> bool {
        self.trace.is_over_budget || self.uniformity.is_over_budget
    }
}
