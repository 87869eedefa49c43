//! The occupancy calculator. It gives the answers of NVIDIA's, with the shared memory opt-in raised and the
//! default carve-out.

use ptxlens_report::{BestBlock, Limiter, Occupancy, OccupancyStep, build};

use crate::{Arch, Block, Limits, MAX_THREADS_PER_BLOCK, WARP_SIZE};

/// The most registers that one thread can have.
pub const MAX_REGISTERS: u32 = 255;
const SM_REGISTERS: u32 = 65536;
const TENSOR_COLUMNS: u32 = 512;
/// Registers are given out to a thread in eights.
const REGISTER_GRANULE: u32 = 8;
/// A block's fit is checked as if its warps were spread over four schedulers, even where there are two.
const CHECKED_BANKS: u32 = 4;

/// What one block of a kernel needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resources {
    /// Its shape.
    pub block: Block,
    /// Registers per thread.
    pub registers: u32,
    /// Shared memory, static and dynamic.
    pub shared_bytes: u64,
    /// Block barriers.
    pub barriers: u32,
    /// Columns of tensor memory. A block that finds too few free waits for them, so it is resident but idle.
    pub tensor_columns: u32,
    /// The most threads that the kernel's launch bounds allow.
    pub max_threads: Option<u32>,
}

impl Resources {
    /// A block with no shared memory, barriers or launch bounds.
    pub fn new(block: Block, registers: u32) -> Self {
        Self {
            block,
            registers,
            shared_bytes: 0,
            barriers: 0,
            tensor_columns: 0,
            max_threads: None,
        }
    }

    /// The same with another register count.
    pub fn with_registers(self, registers: u32) -> Self {
        Self { registers, ..self }
    }
}

/// How many such blocks fit on one multiprocessor. `None` if the architecture's limits are not known.
///
/// ```
/// use ptxlens_hardware::{Resources, occupancy};
///
/// let result = occupancy("sm_80".parse()?, Resources::new("256".parse()?, 72)).expect("a known architecture");
/// assert_eq!((result.blocks_per_sm, result.occupancy), (3, 0.375));
/// assert_eq!(result.next_step.and_then(|step| step.registers), Some(64));
/// # Ok::<(), ptxlens_hardware::ValueError>(())
/// ```
pub fn occupancy(arch: Arch, resources: Resources) -> Option<Occupancy> {
    let limits = arch.limits()?;
    let bounds = limits.bounds(resources);
    let blocks = limits.resident_blocks(resources);
    let limiters =
        bounds.iter().filter(|&&(_, bound)| bound == blocks).map(|&(limiter, _)| limiter);
    Some(build!(Occupancy {
        blocks_per_sm: blocks,
        warps_per_sm: blocks * warps(resources),
        max_warps_per_sm: limits.warps,
        occupancy: limits.occupancy(resources),
        // Nothing else matters about a block that is too large.
        limiters: if bounds[0].1 == 0 { vec![Limiter::BlockSize] } else { limiters.collect() },
        next_step: limits.next_step(resources, blocks + 1),
        best_block: limits.best_block(resources),
    }))
}

/// The most registers with which `blocks` blocks of `threads` fit. `None` if no count makes them fit.
pub fn register_limit(arch: Arch, threads: u32, blocks: u32) -> Option<u32> {
    let limits = arch.limits()?;
    let warps = threads.div_ceil(WARP_SIZE);
    if threads > MAX_THREADS_PER_BLOCK || blocks > limits.blocks || warps * blocks > limits.warps {
        return None;
    }
    limits.most_registers(warps, blocks)
}

fn warps(resources: Resources) -> u32 {
    resources.block.threads().div_ceil(WARP_SIZE)
}

impl Limits {
    /// The most registers with which every warp slot is filled.
    pub fn registers_at_full_occupancy(&self) -> u32 {
        self.most_registers(1, self.warps).unwrap_or(0)
    }

    /// The blocks that each resource has room for.
    fn bounds(&self, resources: Resources) -> [(Limiter, u32); 7] {
        let Resources { block, max_threads, .. } = resources;
        let is_allowed =
            block.fits_hardware() && max_threads.is_none_or(|most| block.threads() <= most);
        let by_barriers =
            self.barriers.and_then(|barriers| barriers.checked_div(resources.barriers));
        [
            (Limiter::BlockSize, if is_allowed { u32::MAX } else { 0 }),
            (Limiter::Registers, self.blocks_by_registers(warps(resources), resources.registers)),
            (Limiter::SharedMemory, self.blocks_by_shared(resources.shared_bytes)),
            (Limiter::Warps, self.warps / warps(resources)),
            (Limiter::Blocks, self.blocks),
            (Limiter::Barriers, by_barriers.unwrap_or(u32::MAX)),
            (
                Limiter::TensorMemory,
                TENSOR_COLUMNS.checked_div(resources.tensor_columns).unwrap_or(u32::MAX),
            ),
        ]
    }

    fn resident_blocks(&self, resources: Resources) -> u32 {
        self.bounds(resources).iter().map(|&(_, blocks)| blocks).min().unwrap_or(0)
    }

    /// Resident warps over the most, from 0 to 1.
    pub fn occupancy(&self, resources: Resources) -> f64 {
        f64::from(self.resident_blocks(resources) * warps(resources)) / f64::from(self.warps)
    }

    fn blocks_by_registers(&self, warps: u32, registers: u32) -> u32 {
        if registers > MAX_REGISTERS + 1 {
            return 0;
        }
        let per_warp = registers.next_multiple_of(REGISTER_GRANULE) * WARP_SIZE;
        if per_warp.saturating_mul(warps.next_multiple_of(CHECKED_BANKS)) > self.block_registers {
            return 0;
        }
        let per_bank = (SM_REGISTERS / self.register_banks).checked_div(per_warp);
        per_bank.map_or(u32::MAX, |per_bank| per_bank * self.register_banks / warps)
    }

    fn blocks_by_shared(&self, bytes: u64) -> u32 {
        if bytes > self.block_shared {
            return 0;
        }
        let allocated = (bytes + self.reserved_shared).next_multiple_of(self.shared_granule);
        self.sm_shared.checked_div(allocated).map_or(u32::MAX, |blocks| blocks as u32)
    }

    fn most_registers(&self, warps: u32, blocks: u32) -> Option<u32> {
        let mut counts =
            (1..=MAX_REGISTERS.div_ceil(REGISTER_GRANULE)).rev().map(|n| n * REGISTER_GRANULE);
        counts
            .find(|&count| self.blocks_by_registers(warps, count) >= blocks)
            .map(|count| count.min(MAX_REGISTERS))
    }

    fn next_step(&self, now: Resources, blocks: u32) -> Option<OccupancyStep> {
        let granules = self.sm_shared / u64::from(blocks) / self.shared_granule;
        let most_shared = (granules * self.shared_granule)
            .checked_sub(self.reserved_shared)?
            .min(self.block_shared);
        let then = Resources {
            registers: now.registers.min(self.most_registers(warps(now), blocks)?),
            shared_bytes: now.shared_bytes.min(most_shared),
            barriers: now
                .barriers
                .min(self.barriers.map_or(u32::MAX, |barriers| barriers / blocks)),
            ..now
        };
        (self.resident_blocks(then) >= blocks).then(|| {
            build!(OccupancyStep {
                registers: (then.registers < now.registers).then_some(then.registers),
                shared_bytes: (then.shared_bytes < now.shared_bytes).then_some(then.shared_bytes),
                barriers: (then.barriers < now.barriers).then_some(then.barriers),
                occupancy: self.occupancy(then),
            })
        })
    }

    fn best_block(&self, resources: Resources) -> Option<BestBlock> {
        let sizes = (1..=MAX_THREADS_PER_BLOCK / WARP_SIZE)
            .filter_map(|warps| Block::new(&[warps * WARP_SIZE]));
        let (block, occupancy) = sizes
            .map(|block| (block, self.occupancy(Resources { block, ..resources })))
            .max_by(|a, b| a.1.total_cmp(&b.1))?;
        (occupancy > 0.0).then(|| build!(BestBlock { threads: block.threads(), occupancy }))
    }
}
