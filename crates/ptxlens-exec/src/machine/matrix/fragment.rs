//! From the registers of a warp to a matrix by rows, and back.
//!
//! A matrix is cut into tiles of 8 rows, taken downwards first. Each lane has a run of one row of each tile, and four
//! lanes make up the row. That one rule gives every layout in the ISA but that of `m8n8k4` on halves, and is how the
//! opaque fragments of `wmma` lie on sm_80 too.

use crate::lanes::{ALL, LANES, Row};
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
    /// Room for its fragment.
    registers: Vec<Row>,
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

    /// The units that one lane has together.
    fn unit_run(&self) -> usize {
        self.run() * self.units_per_element()
    }

    /// Where each tile starts in the matrix, in the order of the registers.
    #[inline(always)]
    fn tile_starts(&self) -> impl Iterator<Item = usize> {
        let (width, rows) = (self.columns * self.units_per_element(), self.rows);
        (0..width)
            .step_by(4 * self.unit_run())
            .flat_map(move |across| (0..rows / 8).map(move |down| 8 * down * width + across))
    }

    /// For each unit in [`Layout::Quads`]: its register, its lane, its shift there, and its index in the four matrices.
    fn quad_units(&self, along_rows: bool) -> impl Iterator<Item = (usize, usize, usize, usize)> {
        let (bits, is_accumulator) = (self.unit_bits(), self.is_accumulator);
        (0..self.units()).map(move |index| {
            let (unit, lane) = (index / LANES, index % LANES);
            let (down, across) = match (is_accumulator && bits == 32, along_rows) {
                (true, _) => ((lane & 1) + (unit & 2), (unit & 5) + (lane & 2)),
                (_, true) => (lane % 4, unit),
                (_, false) => (unit, lane % 4),
            };
            (
                unit * bits / 32,
                lane,
                unit * bits % 32,
                (lane / 4 % 4 * 8 + lane / 16 * 4 + down) * if is_accumulator { 8 } else { 4 }
                    + across,
            )
        })
    }

    #[inline(always)]
    fn spread(&self, layout: Layout, registers: &[Row], units: &mut [u32]) {
        match (layout, self.unit_run(), self.unit_bits()) {
            (Layout::Quads { along_rows }, _, bits) => {
                self.quad_units(along_rows).for_each(|(register, lane, shift, index)| {
                    units[index] = registers[register][lane] >> shift & ALL >> (32 - bits)
                });
            }
            (_, 1, _) => self.spread_tiles::<1, 32>(registers, units),
            (_, 2, 16) => self.spread_tiles::<2, 16>(registers, units),
            (_, 2, _) => self.spread_tiles::<2, 32>(registers, units),
            (_, 4, 8) => self.spread_tiles::<4, 8>(registers, units),
            (_, 4, _) => self.spread_tiles::<4, 32>(registers, units),
            (_, 8, _) => self.spread_tiles::<8, 4>(registers, units),
            _ => self.spread_tiles::<32, 1>(registers, units),
        }
    }

    #[inline(always)]
    fn spread_tiles<const RUN: usize, const BITS: usize>(
        &self,
        registers: &[Row],
        units: &mut [u32],
    ) {
        let width = self.columns * self.units_per_element();
        for (registers, start) in registers.chunks_exact(RUN * BITS / 32).zip(self.tile_starts()) {
            let mut tile = [[0; RUN]; LANES];
            for (lane, run) in tile.iter_mut().enumerate() {
                for (index, unit) in run.iter_mut().enumerate() {
                    *unit = registers[index * BITS / 32][lane] >> (index * BITS % 32)
                        & ALL >> (32 - BITS);
                }
            }
            for down in 0..8 {
                units[start + down * width..][..4 * RUN]
                    .copy_from_slice(tile[4 * down..][..4].as_flattened());
            }
        }
    }

    /// The registers must start as zeros.
    #[inline(always)]
    fn collect(&self, layout: Layout, units: &[u32], registers: &mut [Row]) {
        match (layout, self.unit_run(), self.unit_bits()) {
            (Layout::Quads { along_rows }, _, bits) => {
                self.quad_units(along_rows).for_each(|(register, lane, shift, index)| {
                    registers[register][lane] |= (units[index] & ALL >> (32 - bits)) << shift
                });
            }
            (_, 1, _) => self.collect_tiles::<1, 32>(units, registers),
            (_, 2, 16) => self.collect_tiles::<2, 16>(units, registers),
            (_, 2, _) => self.collect_tiles::<2, 32>(units, registers),
            (_, 4, 8) => self.collect_tiles::<4, 8>(units, registers),
            (_, 4, _) => self.collect_tiles::<4, 32>(units, registers),
            (_, 8, _) => self.collect_tiles::<8, 4>(units, registers),
            _ => self.collect_tiles::<32, 1>(units, registers),
        }
    }

    #[inline(always)]
    fn collect_tiles<const RUN: usize, const BITS: usize>(
        &self,
        units: &[u32],
        registers: &mut [Row],
    ) {
        let width = self.columns * self.units_per_element();
        for (registers, start) in
            registers.chunks_exact_mut(RUN * BITS / 32).zip(self.tile_starts())
        {
            let mut tile = [[0; RUN]; LANES];
            for down in 0..8 {
                tile[4 * down..][..4]
                    .as_flattened_mut()
                    .copy_from_slice(&units[start + down * width..][..4 * RUN]);
            }
            for (lane, run) in tile.iter().enumerate() {
                for (index, unit) in run.iter().enumerate() {
                    registers[index * BITS / 32][lane] |=
                        (unit & ALL >> (32 - BITS)) << (index * BITS % 32);
                }
            }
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

    pub(super) fn read_fragment(&self, fragment: &Fragment, layout: Layout, matrix: &mut Matrix) {
        let slots = &fragment.slots[..fragment.filled()];
        let origin = self.origin_of(slots);
        matrix.origin = origin.unwrap_or_default();
        matrix.shadow.clear();
        let mut registers = std::mem::take(&mut matrix.registers);
        self.setup.vectors.run(
            #[inline(always)]
            || {
                for &plane in planes(origin.is_some()) {
                    registers.clear();
                    for &slot in slots {
                        registers.push(self.plane_row(slot, plane));
                    }
                    matrix.plane_mut(plane).resize(fragment.units(), 0);
                    fragment.spread(layout, &registers, matrix.plane_mut(plane));
                }
            },
        );
        matrix.registers = registers;
    }

    pub(super) fn write_fragment(
        &mut self,
        fragment: &Fragment,
        layout: Layout,
        matrix: &mut Matrix,
    ) {
        let mut registers = std::mem::take(&mut matrix.registers);
        self.setup.vectors.run(
            #[inline(always)]
            || {
                for &plane in planes(!matrix.shadow.is_empty()) {
                    registers.clear();
                    registers.resize(fragment.filled(), [0; LANES]);
                    fragment.collect(layout, matrix.plane(plane), &mut registers);
                    for (&slot, values) in fragment.slots.iter().zip(registers.iter().cycle()) {
                        self.set_plane(slot, plane, values, matrix.origin);
                    }
                }
            },
        );
        matrix.registers = registers;
    }
}
