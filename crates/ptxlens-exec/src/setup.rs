//! What stays the same throughout a launch.

use ptxlens_hardware::{Arch, Grid};
use ptxlens_report::grouped;

use crate::lanes::{LANES, Row, Vectors, row};
use crate::memory::address::RESERVED_SHARED;
use crate::program::Program;
use crate::race::Layout;
use crate::{Checks, Launch};

pub(crate) struct Setup<'s> {
    pub(crate) program: &'s Program,
    pub(crate) launch: &'s Launch<'s>,
    pub(crate) arch: Arch,
    pub(crate) shape: Shape,
    pub(crate) layout: Layout,
    pub(crate) finds_races: bool,
    pub(crate) tracks_undefined: bool,
    pub(crate) vectors: Vectors,
    /// Where a block's shared memory ends.
    pub(crate) shared_end: u32,
    /// `%tid` for each warp.
    pub(crate) thread_ids: Vec<[Row; 3]>,
}

impl<'s> Setup<'s> {
    pub(crate) fn new(
        program: &'s Program,
        launch: &'s Launch<'s>,
        arch: Arch,
        cluster: Option<Grid>,
    ) -> Self {
        let shape = Shape {
            grid: launch.grid.sizes(),
            block: launch.block.sizes(),
            cluster: cluster.map(Grid::sizes),
        };
        let (layout, checks_all) =
            (Layout::new(launch.grid.blocks(), program.sites.len()), launch.checks == Checks::All);
        let static_end = RESERVED_SHARED + program.static_shared_bytes as u32;
        let ids = |warp: usize| {
            [0, 1, 2].map(|axis| row(|lane| shape.thread_id((warp * LANES + lane) as u32)[axis]))
        };
        Self {
            program,
            launch,
            arch,
            shape,
            layout: layout.unwrap_or_default(),
            finds_races: checks_all && layout.is_some(),
            tracks_undefined: checks_all,
            vectors: Vectors::detect(launch.uses_vectors),
            shared_end: program
                .shared_arrays
                .iter()
                .map(|array| array.start)
                .fold(static_end, u32::max)
                + launch.dynamic_shared_bytes as u32,
            thread_ids: (0..shape.warps()).map(ids).collect(),
        }
    }
}

/// The sizes of a launch. Blocks are numbered in the order in which they start: cluster by cluster, and then by rank.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) cluster: Option<[u32; 3]>,
}

impl Shape {
    pub(crate) fn threads(self) -> u32 {
        self.block.iter().product()
    }

    pub(crate) fn warps(self) -> usize {
        (self.threads() as usize).div_ceil(LANES)
    }

    pub(crate) fn cluster_sizes(self) -> [u32; 3] {
        self.cluster.unwrap_or([1; 3])
    }

    /// The blocks of a cluster.
    pub(crate) fn ranks(self) -> u32 {
        self.cluster_sizes().iter().product()
    }

    pub(crate) fn grid_in_clusters(self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.grid[axis] / self.cluster_sizes()[axis])
    }

    pub(crate) fn clusters(self) -> u64 {
        self.grid_in_clusters().into_iter().map(u64::from).product()
    }

    pub(crate) fn block_id(self, block: u64) -> [u32; 3] {
        let (ranks, sizes) = (u64::from(self.ranks()), self.cluster_sizes());
        let (cluster, within) = (
            coordinates(block / ranks, self.grid_in_clusters()),
            coordinates(block % ranks, sizes),
        );
        [0, 1, 2].map(|axis| cluster[axis] * sizes[axis] + within[axis])
    }

    pub(crate) fn thread_id(self, thread: u32) -> [u32; 3] {
        coordinates(thread.into(), self.block)
    }

    /// Such as `2` or `(2, 5)`.
    pub(crate) fn block_name(self, block: u64) -> String {
        name(self.block_id(block), self.grid)
    }

    /// Such as `thread 37 of block 2`.
    pub(crate) fn who(self, block: u64, thread: u32) -> String {
        format!(
            "thread {} of block {}",
            name(self.thread_id(thread), self.block),
            self.block_name(block)
        )
    }
}

fn coordinates(index: u64, [x, y, _]: [u32; 3]) -> [u32; 3] {
    let (x, y) = (u64::from(x), u64::from(y));
    [index % x, index / x % y, index / x / y].map(|it| it as u32)
}

fn name([x, y, z]: [u32; 3], sizes: [u32; 3]) -> String {
    match sizes {
        [_, 1, 1] => grouped(x.into()),
        [_, _, 1] => format!("({x}, {y})"),
        _ => format!("({x}, {y}, {z})"),
    }
}
