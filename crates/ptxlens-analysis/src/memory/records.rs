//! Accesses with which each thread goes through a record of its own, such as `in[8 * i]` to `in[8 * i + 7]`.
//!
//! Each alone uses a small part of the sectors that it touches, and together they use all.

use ptxlens_report::{Operation, Space};
use rustc_hash::FxHashMap;

use crate::dataflow::SiteId;
use crate::facts::Facts;
use crate::ssa::LoopId;
use crate::symbolic::{Offsets, Sample, Terms};

/// Accesses whose addresses differ by constants.
type Family = (Operation, Option<LoopId>, Terms, Offsets);

pub(crate) struct Records<'f, 'k> {
    facts: &'f Facts<'k>,
    /// Thread 0's address and the bytes from there, in order.
    fields: FxHashMap<Family, Vec<(i64, u32)>>,
}

pub(crate) struct Record {
    pub(crate) bytes: u64,
    /// The most bytes of one record that the accesses use.
    pub(crate) used: u64,
}

impl<'f, 'k> Records<'f, 'k> {
    pub(crate) fn new(facts: &'f Facts<'k>) -> Self {
        let mut fields: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (id, site) in facts.sites.iter().filter(|(_, site)| site.space == Space::Global) {
            if let Some((first, bytes)) = facts.trace.sites[id].first.sample().zip(site.bytes) {
                fields
                    .entry(family(facts, id, first))
                    .or_default()
                    .push((first.address.column.base, bytes));
            }
        }
        for alike in fields.values_mut() {
            alike.sort_unstable();
            alike.dedup_by_key(|field| field.0);
        }
        Self { facts, fields }
    }

    /// `None` unless the lanes are evenly spaced.
    pub(crate) fn around(&self, id: SiteId) -> Option<Record> {
        let first = self.facts.trace.sites[id].first.sample()?;
        let bytes = self.facts.trace.domain.lane_stride(first)?.unsigned_abs();
        let (fields, own) =
            (self.fields.get(&family(self.facts, id, first))?, first.address.column.base);
        let nearby = &fields
            [fields.partition_point(|field| field.0 <= own.saturating_sub_unsigned(bytes))..];
        let start = nearby.first()?.0;
        let within =
            nearby.iter().take_while(|field| field.0.abs_diff(start) < bytes).take(MOST_FIELDS);
        Some(Record { bytes, used: within.map(|field| u64::from(field.1)).sum() })
    }
}

/// A thread that takes more than this is walking along a row.
const MOST_FIELDS: usize = 32;

fn family(facts: &Facts<'_>, id: SiteId, first: Sample) -> Family {
    let (site, cfg) = (&facts.sites[id], &facts.program.cfg);
    let within = cfg.block_of[site.inst].and_then(|block| cfg.innermost[block]);
    (site.operation, within, first.address.terms, first.address.column.offsets)
}
