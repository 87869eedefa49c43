//! Occupancy as each resource varies and the others stay.

use crate::{Arch, Block, MAX_REGISTERS, MAX_THREADS_PER_BLOCK, Resources, WARP_SIZE};

/// Points of a resource's amount and the occupancy that it gives, from 0 to 1.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct OccupancyCurves {
    /// By registers per thread: the first point, the last, and each at which occupancy changes.
    pub by_registers: Vec<(u64, f64)>,
    /// By threads per block, for each whole number of warps.
    pub by_block: Vec<(u64, f64)>,
    /// By bytes of shared memory per block, likewise in steps.
    pub by_shared: Vec<(u64, f64)>,
}

/// `None` if the architecture's limits are not known.
pub fn occupancy_curves(arch: Arch, now: Resources) -> Option<OccupancyCurves> {
    let limits = arch.limits()?;
    let registers = (1..=MAX_REGISTERS)
        .map(|registers| (registers.into(), limits.occupancy(Resources { registers, ..now })));
    let by_registers = steps(registers);

    let blocks = (WARP_SIZE..=MAX_THREADS_PER_BLOCK)
        .step_by(WARP_SIZE as usize)
        .filter_map(|threads| Block::new(&[threads]));
    let by_block = blocks.map(|block| {
        (block.threads().into(), limits.occupancy(Resources { block, max_threads: None, ..now }))
    });

    // Occupancy can only fall where one more byte takes another granule.
    let sizes = (1..limits.block_shared).step_by(limits.shared_granule as usize);
    let sizes = std::iter::once(0).chain(sizes).chain([limits.block_shared]);
    let by_shared =
        steps(sizes.map(|shared_bytes| {
            (shared_bytes, limits.occupancy(Resources { shared_bytes, ..now }))
        }));
    Some(OccupancyCurves { by_registers, by_block: by_block.collect(), by_shared })
}

/// The first point, each at which the value changes, and the last.
fn steps(points: impl Iterator<Item = (u64, f64)>) -> Vec<(u64, f64)> {
    let mut points: Vec<_> = points.collect();
    let last = points.pop();
    points.dedup_by(|next, kept| next.1 == kept.1);
    points.extend(last);
    points.shrink_to_fit();
    points
}
