//! The listing, curves and lane maps of one kernel.

mod listing;

use ptxlens_hardware::occupancy_curves;
use ptxlens_ir::Reach;
use ptxlens_parser::LineIndex;
use ptxlens_report::{Detail, LaneMap};

use crate::Resources;
use crate::facts::Facts;
use crate::launch::Setup;
use crate::registers::Estimate;

/// What a report was made from.
pub(crate) struct Finished<'f, 'k> {
    pub(crate) facts: &'f Facts<'k>,
    pub(crate) reach: &'f Reach<'k>,
    pub(crate) setup: &'f Setup,
    pub(crate) estimate: Option<&'f Estimate>,
    pub(crate) resources: Option<Resources>,
    pub(crate) lines: &'f LineIndex,
}

pub(crate) fn detail(finished: &Finished<'_, '_>, lane_maps: Vec<LaneMap>) -> Detail {
    let mut detail = Detail::default();
    listing::add(&mut detail, finished);
    let curves = finished
        .resources
        .and_then(|now| occupancy_curves(finished.setup.arch, now))
        .unwrap_or_default();
    detail.occupancy_by_registers = curves.by_registers;
    detail.occupancy_by_block = curves.by_block;
    detail.occupancy_by_shared = curves.by_shared;
    detail.lane_maps = lane_maps;
    detail
}
