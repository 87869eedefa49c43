//! The addresses behind findings about coalescing and banks.

use std::collections::BTreeMap;

use ptxlens_report::{LaneMap, Lanes, Space, build};

use super::Finished;
use crate::memory::{Relayouts, better_block};

pub(super) fn of_findings(
    Finished { report, facts, setup, .. }: &Finished<'_, '_>,
) -> Vec<LaneMap> {
    let (store, mut relayouts) = (&facts.trace.store, Relayouts::new(facts));
    let mut first_costed = BTreeMap::new();
    for (id, site) in facts.sites.iter() {
        if let Some((pattern, worst)) = site.pattern.zip(facts.trace.sites[id].worst) {
            let line = facts.program.code.insts[site.inst].line;
            first_costed.entry((Some(line), site.space)).or_insert((site, pattern, worst));
        }
    }
    let mut maps = Vec::new();
    for finding in &report.warnings {
        let space = match &finding.rule[..] {
            "uncoalesced-access" => Space::Global,
            "bank-conflict" => Space::Shared,
            _ => continue,
        };
        let Some(&(site, pattern, worst)) = first_costed.get(&(finding.line, space)) else {
            continue;
        };
        let lanes = |(addresses, active): ([i64; 32], u32)| {
            let each = addresses
                .iter()
                .enumerate()
                .map(|(lane, &address)| (active >> lane & 1 == 1).then_some(address));
            build!(Lanes {
                addresses: each.collect(),
                cost: pattern.cost(&addresses, active).actual
            })
        };
        let (addresses, active) = store.warp_addresses(worst);
        let mended = match space {
            Space::Global => better_block(store, setup.block, site, worst)
                .map(|better| (better.addresses, u32::MAX)),
            _ if facts.shared.is_tritons => None,
            _ => relayouts
                .mending(worst)
                .unwrap_or_default()
                .map(|found| (addresses.map(|address| found.moved(address)), active)),
        };
        let (line, bytes) = (finding.line.unwrap_or(0), pattern.bytes);
        maps.push(build!(LaneMap {
            rule: finding.rule.clone(),
            line,
            space,
            bytes,
            now: lanes((addresses, active)),
            mended: mended.map(lanes)
        }));
    }
    maps
}
