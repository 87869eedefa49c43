//! What a run tells the rules about an access's cost.

use ptxlens_hardware::Cost;
use ptxlens_report::{AccessKind, Space, Traffic};

use super::sink::Reported;
use super::{Context, Sink, Text};
use crate::code::Kind;
use crate::dataflow::{Site, SiteId};
use crate::executed::{mean_cost, worst_request};
use crate::symbolic::WarpAccess;

impl<'k> Context<'_, 'k> {
    /// The mean cost of each plain access to a space in a run, but for those that the rule has judged without it.
    pub(super) fn only_executed(
        &self,
        space: Space,
        is_judged: impl Fn(SiteId) -> bool,
    ) -> Vec<(Site, &'k Traffic, Cost)> {
        let facts = self.facts();
        let is_plain = |site: &Site| {
            site.fragment.is_none()
                && site.bytes.is_some()
                && !matches!(
                    facts.program.code.insts[site.inst].op.kind,
                    Kind::BulkCopy | Kind::LoadFragment | Kind::StoreFragment
                )
        };
        let sites = facts
            .sites
            .iter()
            .filter(|&(id, site)| facts.executed.is_some() && is_plain(site) && !is_judged(id));
        sites
            .filter_map(|(_, site)| {
                facts
                    .traffic(site)
                    .filter(|it| it.space == space)
                    .map(|it| (Site { space, ..*site }, it, mean_cost(it)))
            })
            .collect()
    }

    pub(super) fn report_executed<'s>(
        &self,
        sink: &'s mut Sink<'_, '_>,
        site: &Site,
        traffic: &Traffic,
        ratio: f64,
        text: impl FnOnce(AccessKind) -> Text,
    ) -> Option<&'s mut Reported> {
        let reported = sink.access(site, Some((ratio * 10.0).round() / 10.0), text)?;
        if self.settings.detail {
            let (addresses, active) = worst_request(traffic);
            reported.draw(site, WarpAccess { addresses, active }, None);
        }
        Some(reported)
    }
}
