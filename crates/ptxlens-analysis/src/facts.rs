//! The passes, run in order over one kernel.

use crate::code::SharedMemory;
use crate::dataflow::{Inductions, Sites, Spaces, Uniformity, Versions, find_sites, versions};
use crate::launch::Setup;
use crate::ssa::Program;
use crate::symbolic::{self, Inputs, Trace};

/// What the passes find. Figures and rules read this, and do no data flow of their own.
pub(crate) struct Facts<'k> {
    pub(crate) program: Program<'k>,
    pub(crate) shared: SharedMemory<'k>,
    pub(crate) uniformity: Uniformity,
    pub(crate) inductions: Inductions,
    pub(crate) sites: Sites,
    pub(crate) trace: Trace,
    pub(crate) versions: Versions,
}

impl<'k> Facts<'k> {
    pub(crate) fn compute(program: Program<'k>, shared: SharedMemory<'k>, setup: &Setup) -> Self {
        let spaces = Spaces::compute(&program);
        let uniformity = Uniformity::compute(&program, &spaces, setup.block);
        let inductions = Inductions::compute(&program);
        let sites = find_sites(&program, &spaces);
        let trace = symbolic::run(&Inputs {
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
        Self { program, shared, uniformity, inductions, sites, trace, versions }
    }

    /// Whether a pass that follows the launch reached its budget.
    pub(crate) fn is_cut_short(&self) -> bool {
        self.trace.is_over_budget || self.uniformity.is_over_budget
    }
}
