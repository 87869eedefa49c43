//! What the shape of the block has to do with an uncoalesced access. The fix is a loop interchange on thread indices.
//!
//! If `a[x * 1024 + y]` is linear in both, swapping x and y puts the lanes of a warp side by side.

use crate::Block;
use crate::dataflow::{Site, SiteId};
use crate::facts::Facts;
use crate::symbolic::{Column, Domain, Sample};

/// A thread that moves on by no more than this is walking along a row.
const LONGEST_STEP: u64 = 256;

pub(crate) enum Reshape {
    SwapAxes,
    Block(Block),
}

pub(crate) struct Better {
    pub(crate) change: Reshape,
    /// Of the first warp, after the change.
    pub(crate) addresses: [i64; 32],
    pub(crate) sectors: u32,
}

/// A change that makes an access ideal. The address must be linear in x and y.
pub(crate) fn better_block(
    domain: &Domain,
    block: Block,
    site: &Site,
    sample: Sample,
) -> Option<Better> {
    let ([width, height, 1], pattern) = (block.sizes(), site.pattern?) else { return None };
    let offsets = domain
        .columns
        .offsets(sample.address.column)
        .get(..block.threads() as usize)
        .filter(|_| height > 1)?;
    let (by_x, by_y) = (if width > 1 { offsets[1] } else { 0 }, offsets[width as usize]);
    let offset = |thread: u32, width: u32, by_x: i64, by_y: i64| {
        by_x.wrapping_mul((thread % width).into())
            .wrapping_add(by_y.wrapping_mul((thread / width).into()))
    };
    let is_linear =
        offsets.iter().zip(0..).all(|(&found, thread)| found == offset(thread, width, by_x, by_y));
    if !is_linear || !domain.has_only_block_unknowns(sample.address) {
        return None;
    }
    let wider = Block::new(&[32, block.threads() / 32])
        .filter(|wider| wider.threads() == block.threads() && width > 1);
    let changes = wider.map(|wider| (Reshape::Block(wider), 32, by_x, by_y)).into_iter();
    changes.chain([(Reshape::SwapAxes, width, by_y, by_x)]).find_map(
        |(change, width, by_x, by_y)| {
            let addresses = std::array::from_fn(|lane| offset(lane as u32, width, by_x, by_y));
            let cost = pattern.cost(&addresses, u32::MAX);
            (cost.actual <= cost.unavoidable && by_x != 0).then_some(Better {
                change,
                addresses,
                sectors: cost.actual,
            })
        },
    )
}

/// For an access whose lanes are an unknown stride apart: whether the kernel also goes through the memory between
/// them. If it does, the stride is the length of a row, and not an increment that may well be 1.
pub(crate) fn walks_its_row(facts: &Facts<'_>, id: SiteId) -> bool {
    let (profile, domain) = (&facts.trace.sites[id], &facts.trace.domain);
    let Some(address) = profile.address else { return false };
    let is_short = |step: i64| step != 0 && step.unsigned_abs() <= LONGEST_STEP;
    let is_neighbour = |other: SiteId| {
        facts.trace.sites[other].address.is_some_and(|other| {
            (other.terms, other.column.offsets) == (address.terms, address.column.offsets)
                && is_short(other.column.base.wrapping_sub(address.column.base))
        })
    };
    let nearby = (id.0.saturating_sub(8)..facts.sites.end().0).take(17).map(SiteId);
    let by_other_axis = address.column.offsets != Column::ZERO.offsets
        && domain.columns.is_warp_uniform(address.column);
    // A stride that is given in bytes may be that of a small struct, whose fields are then the neighbours.
    let is_in_elements = domain.is_aligned(address, facts.sites[id].bytes.unwrap_or(1));
    profile.step.and_then(|step| step.constant()).is_some_and(is_short)
        || is_in_elements && (by_other_axis || nearby.into_iter().any(is_neighbour))
}
