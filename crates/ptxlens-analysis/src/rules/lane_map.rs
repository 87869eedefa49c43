//! The picture of one warp's addresses that goes with a finding about an access.

use ptxlens_report::{LaneMap, Lanes, build};

use super::sink::Reported;
use crate::dataflow::Site;
use crate::symbolic::WarpAccess;

impl Reported {
    /// Draws the lanes as they are, and as the finding's suggestion would have them.
    pub(super) fn draw(&mut self, site: &Site, now: WarpAccess, mended: Option<WarpAccess>) {
        let Some(pattern) = site.pattern else { return };
        let lanes = |WarpAccess { addresses, active }| {
            let each = addresses.iter().enumerate();
            build!(Lanes {
                addresses: each
                    .map(|(lane, &address)| (active >> lane & 1 == 1).then_some(address))
                    .collect(),
                cost: pattern.cost(&addresses, active).actual
            })
        };
        self.lane_map = Some(build!(LaneMap {
            rule: self.finding.rule.clone(),
            line: self.finding.line.unwrap_or(0),
            space: site.space,
            bytes: pattern.bytes(),
            now: lanes(now),
            mended: mended.map(lanes)
        }));
    }
}
