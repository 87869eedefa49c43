//! Which accesses many blocks make alike, for a launch whose sizes are not all known: a dependence analysis on the
//! block index.
//!
//! Each axis of the grid is a coordinate, and so is each quotient or remainder of a block index. A block's stores are
//! its own, so they depend on all the coordinates that tell blocks apart. In a matrix product, `c` depends on x and y,
//! and `a` only on y: the blocks along x share it.

use ptxlens_ir::index::Table;
use ptxlens_parser::SpecialRegister;
use ptxlens_report::Space;

use crate::code::{Inst, Kind, Operand, Value};
use crate::dataflow::{Site, SiteId, UniformIn};
use crate::facts::Facts;
use crate::ssa::Program;

/// The blocks along a coordinate whose size is not known.
const ASSUMED_BLOCKS: u32 = 64;
/// Along an axis whose size the kernel reads, few enough for a grid-stride loop to have several trips.
const ASSUMED_STRIDING_BLOCKS: u32 = 4;

/// A bit for each coordinate. The first three are the axes.
type Coordinates = u32;
const AXES: Coordinates = 0b111;

pub(super) struct Sharing {
    by_site: Table<SiteId, Coordinates>,
    /// The axes whose index or size the kernel reads.
    indexed: Coordinates,
    sized: Coordinates,
    /// Those of the access that has the most.
    finest: Coordinates,
}

impl Sharing {
    pub(super) fn find(facts: &Facts<'_>) -> Self {
        let Program { code, cfg, values } = &facts.program;
        let mut depends: Table<Value, Coordinates> = Table::filled(values.len(), 0);
        let (mut indexed, mut sized, mut next) = (0, 0, AXES + 1);
        for block in cfg.blocks() {
            // What a loop adds to a value rarely brings a new coordinate, so one sweep is enough.
            for phi in &values.phis[block] {
                depends[phi.value] = phi.inputs.iter().fold(0, |all, &input| all | depends[input]);
            }
            for inst in cfg.insts(block).map(|id| &code.insts[id]) {
                let mut own = 0;
                for &operand in &code.operands[inst.input_range()] {
                    match operand {
                        Operand::Value(value) => own |= depends[value],
                        Operand::Special(
                            SpecialRegister::Ctaid | SpecialRegister::Clusterid,
                            axis,
                        ) => {
                            own |= 1 << axis.min(2);
                            indexed |= own & AXES;
                        }
                        Operand::Special(SpecialRegister::Nctaid, axis) => {
                            sized |= 1 << axis.min(2)
                        }
                        _ => {}
                    }
                }
                if own != 0 && next != 0 && splits_index(facts, inst, &depends) {
                    (own, next) = (next, next << 1);
                }
                code.written(inst).for_each(|value| depends[value] = own);
            }
        }
        let of_site = |site: &Site| {
            site.base.value().filter(|_| site.space != Space::Shared).map_or(0, |it| depends[it])
        };
        let by_site: Table<SiteId, _> = facts.sites.values().map(of_site).collect();
        let finest = by_site.values().copied().max_by_key(|it| it.count_ones()).unwrap_or(0);
        Self { by_site, indexed, sized, finest }
    }

    pub(super) fn assumed_grid(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| match (self.sized >> axis & 1, self.indexed >> axis & 1) {
            (1, _) => ASSUMED_STRIDING_BLOCKS,
            (_, 1) => ASSUMED_BLOCKS,
            _ => 1,
        })
    }

    pub(super) fn reads_grid_size(&self) -> bool {
        self.sized != 0
    }

    /// Whether no quotient or remainder has a part, so that the grid's sizes say exactly who shares the access.
    pub(super) fn is_by_axes(&self, site: SiteId) -> bool {
        (self.by_site[site] | self.finest) & !AXES == 0
    }

    /// Whether every block has the same addresses.
    pub(super) fn is_common(&self, site: SiteId) -> bool {
        self.by_site[site] == 0
    }

    /// How many blocks have the same addresses as one does.
    pub(super) fn sharers(&self, site: SiteId, grid: Option<[u32; 3]>) -> f64 {
        let own = self.by_site[site];
        let size = |bit: u32| match grid {
            Some(grid) if bit < 3 => f64::from(grid[bit as usize]),
            _ => f64::from(ASSUMED_BLOCKS),
        };
        let all = grid.map_or(f64::INFINITY, |grid| grid.into_iter().map(f64::from).product());
        if own == 0 {
            // A kernel that never asks which block it is in is for one block.
            return if grid.is_some() {
                all
            } else if self.indexed == 0 {
                1.0
            } else {
                f64::from(ASSUMED_BLOCKS * ASSUMED_BLOCKS)
            };
        }
        let missing = if own & !self.finest == 0 { self.finest & !own } else { 0 };
        // Two coordinates that the access lacks may be halves of one that it has.
        let along = (0..Coordinates::BITS).filter(|bit| missing >> bit & 1 == 1).map(size);
        along.fold(1.0, f64::max).min(all)
    }
}

/// Whether it takes a quotient or a remainder of something that is the same for a whole block.
fn splits_index(facts: &Facts<'_>, inst: &Inst<'_>, depends: &Table<Value, Coordinates>) -> bool {
    let code = &facts.program.code;
    let of = |index| code.source(inst, index).value().map_or(0, |value| depends[value]);
    let is_split = match inst.op.kind {
        Kind::Div | Kind::Rem | Kind::Shr | Kind::And => true,
        // `i - i / n * n`
        Kind::Sub => of(0) != 0 && of(1) & !AXES & !of(0) != 0,
        _ => false,
    };
    is_split
        && code.written(inst).all(|value| facts.uniformity.values[value].level <= UniformIn::Block)
}
