//! The passes, run in order over one kernel.

use std::collections::BTreeMap;

use ptxlens_hardware::Block;
use ptxlens_ir::index::Table;
use ptxlens_report::ParameterField;

use crate::code::{SharedMemory, Value};
use crate::dataflow::{
    Demand, Inductions, Sites, Spaces, Uniformity, Versions, demands, find_sites, versions,
};
use crate::launch::Setup;
use crate::ssa::Program;
use crate::symbolic::{self, Inputs, Slice, Trace};

/// What the passes find. Figures and rules read this, and do no data flow of their own.
pub(crate) struct Facts<'k> {
    pub(crate) program: Program<'k>,
    pub(crate) shared: SharedMemory<'k>,
    pub(crate) spaces: Spaces,
    pub(crate) uniformity: Uniformity,
    pub(crate) inductions: Inductions,
    pub(crate) demands: Table<Value, Demand>,
    pub(crate) sites: Sites,
    pub(crate) versions: Versions,
    pub(crate) trace: Trace,
    slice: Slice,
}

impl<'k> Facts<'k> {
    pub(crate) fn compute(program: Program<'k>, shared: SharedMemory<'k>, setup: &Setup) -> Self {
        let spaces = Spaces::compute(&program);
        let uniformity = Uniformity::compute(&program, &spaces, setup.block);
        let inductions = Inductions::compute(&program);
        let sites = find_sites(&program, &spaces);
        let slice = Slice::of(&program, &spaces, &sites);
        let trace = symbolic::run(&Inputs {
            program: &program,
            spaces: &spaces,
            uniformity: &uniformity,
            inductions: &inductions,
            sites: &sites,
            shared: &shared,
            slice: &slice,
            block: setup.block,
            arguments: &setup.arguments,
        });
        let (demands, versions) = (demands(&program), versions(&program));
        Self {
            program,
            shared,
            spaces,
            uniformity,
            inductions,
            demands,
            sites,
            versions,
            trace,
            slice,
        }
    }

    /// For another run of the symbolic evaluator.
    pub(crate) fn inputs<'f>(
        &'f self,
        block: Block,
        arguments: &'f BTreeMap<ParameterField, i64>,
    ) -> Inputs<'f, 'k> {
        let Self { program, spaces, uniformity, inductions, sites, shared, slice, .. } = self;
        Inputs { program, spaces, uniformity, inductions, sites, shared, slice, block, arguments }
    }

    /// Whether a pass that follows the launch reached its budget.
    pub(crate) fn is_cut_short(&self) -> bool {
        self.trace.is_over_budget || self.uniformity.is_over_budget
    }
}
