//! From the registers of a warp to a matrix by rows, and back.
//!
//! A matrix is cut into tiles of 8 rows, taken downwards first. Each lane has a run of one row of each tile, and four
//! lanes make up the row. That one rule gives every layout in the ISA but that of `m8n8k4` on halves, and is how the
//! opaque fragments of `wmma` lie on sm_80 too.

use crate::lanes::{ALL, LANES, Row, row};
use crate::machine::Core;
use crate::machine::access::Plane;
use crate::machine::registers::Origin;
use crate::program::op::{Fragment, Slot};

/// Each element's bits by rows. One of 64 bits takes two words.
#[derive(Default)]
pub(super) struct Matrix {
    pub(super) values: Vec<u32>,
    /// Empty if all are defined.
    pub(super) shadow: Vec<u32>,
    pub(super) origin: Origin,
}

impl Matrix {
    pub(super) fn plane(&self, plane: Plane) -> &[u32] {
        if plane == Plane::Values { &self.values } else { &self.shadow }
    }

    pub(super) fn plane_mut(&mut self, plane: Plane) -> &mut Vec<u32> {
        if plane == Plane::Values { &mut self.values } else { &mut self.shadow }
    }
}

pub(super) fn planes(has_undefined: bool) -> &'static [Plane] {
    if has_undefined { &[Plane::Values, Plane::Shadow] } else { &[Plane::Values] }
}

/// Where the elements of a fragment are.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    Tiles,
    /// Four matrices of 8 rows, one for each pair of quads. A lane's elements lie along a row, or else down a column.
    Quads {
        along_rows: bool,
    },
}

impl Fragment {
    /// Those of an element, or of each half of a wider one.
    pub(super) fn unit_bits(&self) -> usize {
        self.ty.bits().min(32) as usize
    }

    pub(super) fn units_per_element(&self) -> usize {
        self.ty.bits().div_ceil(32) as usize
    }

    pub(super) fn units(&self) -> usize {
        self.rows * self.columns * self.units_per_element()
    }

    /// The index in the matrix of each lane's so-manieth unit.
    #[inline(always)]
    fn indices(&self, layout: Layout, unit: usize) -> Row {
        match layout {
            Layout::Tiles => {
                let (run, width) = (
                    self.run() * self.units_per_element(),
                    self.columns * self.units_per_element(),
                );
                // Runs and rows are powers of two.
                let (tile, down) = (unit >> run.ilog2(), self.rows / 8);
                let start = (tile & (down - 1)) * 8 * width
                    + (tile >> down.ilog2()) * 4 * run
                    + (unit & (run - 1));
                row(|lane| {
                    start as u32 + lane as u32 / 4 * width as u32 + lane as u32 % 4 * run as u32
                })
            }
            Layout::Quads { along_rows } => row(|lane| {
                let (down, across) =
                    match (self.is_accumulator && self.unit_bits() == 32, along_rows) {
                        (true, _) => ((lane & 1) + (unit & 2), (unit & 5) + (lane & 2)),
                        (_, true) => (lane % 4, unit),
                        (_, false) => (unit, lane % 4),
                    };
                ((lane / 4 % 4 * 8 + lane / 16 * 4 + down)
                    * if self.is_accumulator { 8 } else { 4 }
                    + across) as u32
            }),
        }
    }
}

impl Core<'_, '_, '_> {
    #[inline(always)]
    pub(super) fn plane_row(&self, slot: Slot, plane: Plane) -> Row {
        plane.of(self.row(slot), self.undefined(slot))
    }

    /// The values must be set first.
    #[inline(always)]
    pub(super) fn set_plane(&mut self, slot: Slot, plane: Plane, values: &Row, origin: Origin) {
        match plane {
            Plane::Values => self.set(slot, values, ALL),
            Plane::Shadow => self.machine.registers.mark(
                slot.at(self.base),
                Plane::undefined(values),
                ALL,
                origin,
            ),
        }
    }

    /// Where the undefined bytes of these rows come from, if they have any.
    #[inline(always)]
    pub(super) fn origin_of(&self, slots: &[Slot]) -> Option<Origin> {
        slots
            .iter()
            .find(|&&slot| self.undefined(slot) != 0)
            .map(|slot| self.machine.registers.origins[slot.at(self.base)])
    }

    #[inline(always)]
    pub(super) fn read_fragment(&self, fragment: &Fragment, layout: Layout, matrix: &mut Matrix) {
        let (slots, bits) = (&fragment.slots[..fragment.filled()], fragment.unit_bits());
        let origin = self.origin_of(slots);
        matrix.origin = origin.unwrap_or_default();
        matrix.shadow.clear();
        for &plane in planes(origin.is_some()) {
            let (units, mut unit) = (matrix.plane_mut(plane), 0);
            units.resize(fragment.units(), 0);
            for &slot in slots {
                let words = self.plane_row(slot, plane);
                for shift in (0..32).step_by(bits) {
                    let (indices, values) = (
                        fragment.indices(layout, unit),
                        row(|lane| words[lane] >> shift & ALL >> (32 - bits)),
                    );
                    (0..LANES).for_each(|lane| units[indices[lane] as usize] = values[lane]);
                    unit += 1;
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn write_fragment(&mut self, fragment: &Fragment, layout: Layout, matrix: &Matrix) {
        let bits = fragment.unit_bits();
        for &plane in planes(!matrix.shadow.is_empty()) {
            let units = matrix.plane(plane);
            for (&slot, index) in fragment.slots.iter().zip((0..fragment.filled()).cycle()) {
                let mut words = [0; LANES];
                for (shift, unit) in (0..32).step_by(bits).zip(index << (32 / bits).ilog2()..) {
                    let indices = fragment.indices(layout, unit);
                    words = row(|lane| {
                        words[lane] | (units[indices[lane] as usize] & ALL >> (32 - bits)) << shift
                    });
                }
                self.set_plane(slot, plane, &words, matrix.origin);
            }
        }
    }
}
