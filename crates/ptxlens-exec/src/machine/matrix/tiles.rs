//! Matrices between memory and registers: `ldmatrix`, `stmatrix`, `movmatrix`, `wmma.load`, `wmma.store`, and the
//! operands that `wgmma` reads by their descriptors.

use super::Workspace;
use super::fragment::{Layout, Matrix, planes};
use crate::Swizzle;
use crate::lanes::{ALL, LANES, Mask, Row, row};
use crate::machine::access::{Access, Action, Addresses};
use crate::machine::{Core, Step};
use crate::program::op::{Address, Fragment, Slot, Space};

const PIECE_BYTES: usize = 16;

/// Of 8 by 8 halves.
#[inline(always)]
fn transposed(matrix: &Row) -> Row {
    let element =
        |down: usize, across: usize| matrix[down * 4 + across / 2] >> (16 * (across % 2)) & 0xffff;
    row(|lane| element(lane % 4 * 2, lane / 4) | element(lane % 4 * 2 + 1, lane / 4) << 16)
}

impl Core<'_, '_, '_> {
    pub(super) fn transpose(&mut self, to: Slot, from: Slot) {
        let origin = self.origin_of(&[from]);
        let rows: Vec<_> = planes(origin.is_some())
            .iter()
            .map(|&plane| (plane, transposed(&self.plane_row(from, plane))))
            .collect();
        rows.into_iter().for_each(|(plane, values)| {
            self.set_plane(to, plane, &values, origin.unwrap_or_default())
        });
    }

    /// Eight lanes give the addresses of each matrix's rows.
    #[inline(always)]
    pub(super) fn move_rows(
        &mut self,
        site: u32,
        address: &Address,
        matrices: &[Slot],
        transposes: bool,
        is_store: bool,
    ) -> Step {
        let givers = ALL >> (LANES - 8 * matrices.len());
        let (addresses, oriented) = (self.addresses(address, givers), |matrix: Row| {
            if transposes { transposed(&matrix) } else { matrix }
        });
        if is_store {
            let origin = self.origin_of(matrices);
            (self.machine.payload.origin, self.machine.payload.undefined) =
                (origin.unwrap_or_default(), Default::default());
            for &plane in planes(origin.is_some()) {
                let mut words = [[0; LANES]; 4];
                for (index, &slot) in matrices.iter().enumerate() {
                    let matrix = oriented(self.plane_row(slot, plane));
                    (0..LANES)
                        .for_each(|lane| words[lane % 4][8 * index + lane / 4] = matrix[lane]);
                }
                words
                    .iter()
                    .enumerate()
                    .for_each(|(word, values)| self.machine.payload.set_plane(word, plane, values));
            }
            return self
                .access(&Access::new(site, PIECE_BYTES as u32, Action::Store), &addresses, givers)
                .map(drop);
        }
        self.access(&Access::new(site, PIECE_BYTES as u32, Action::Load), &addresses, givers)?;
        for &plane in
            planes(self.machine.payload.undefined_lanes(PIECE_BYTES as u32).0 & givers != 0)
        {
            let payload = &self.machine.payload;
            let (words, origin) = (
                [0, 1, 2, 3].map(|word| plane.of(&payload.words[word], payload.undefined[word])),
                payload.origin,
            );
            for (index, &slot) in matrices.iter().enumerate() {
                self.set_plane(
                    slot,
                    plane,
                    &oriented(row(|lane| words[lane % 4][(8 * index + lane / 4) % LANES])),
                    origin,
                );
            }
        }
        Ok(())
    }

    #[expect(clippy::too_many_arguments, reason = "they are the fields of the operation")]
    pub(super) fn move_tile(
        &mut self,
        workspace: &mut Workspace,
        site: u32,
        address: &Address,
        stride: Slot,
        fragment: &Fragment,
        is_transposed: bool,
        is_store: bool,
    ) -> Step {
        let (start, bits) = (self.addresses(address, ALL), fragment.ty.bits() as usize);
        let (lines, line_bytes) = if is_transposed {
            (fragment.columns, fragment.rows * bits / 8)
        } else {
            (fragment.rows, fragment.columns * bits / 8)
        };
        let (first, pitch) = (start.get(0), u64::from(self.row(stride)[0]) * bits as u64 / 8);
        let piece =
            1 << (first | pitch | line_bytes as u64).trailing_zeros().clamp(2, PIECE_BYTES.ilog2());
        let pieces = (0..lines as u64).flat_map(|line| {
            (0..line_bytes as u64)
                .step_by(piece)
                .map(move |offset| first.wrapping_add(line * pitch + offset))
        });
        let (Workspace { operands: [matrix, ..], bytes, .. }, access) = (
            workspace,
            Access::new(site, piece as u32, if is_store { Action::Store } else { Action::Load }),
        );
        if is_store {
            self.read_fragment(fragment, Layout::Tiles, matrix);
            to_bytes(matrix, fragment, is_transposed, bytes);
            self.machine.payload.origin = matrix.origin;
            return self.store_pieces(&access, start.space, pieces, bytes);
        }
        self.load_pieces(&access, start.space, pieces, bytes, matrix)?;
        from_bytes(bytes, fragment, is_transposed, matrix);
        self.write_fragment(fragment, Layout::Tiles, matrix);
        Ok(())
    }

    /// Reads the rows of a `wgmma` operand from `first_row` on. Each has 32 bytes along `k`.
    #[expect(clippy::too_many_arguments, reason = "they are borrowed from different owners")]
    pub(super) fn read_described(
        &mut self,
        access: &Access,
        descriptor: u64,
        fragment: &Fragment,
        first_row: usize,
        is_transposed: bool,
        bytes: &mut [Vec<u8>; 2],
        matrix: &mut Matrix,
    ) -> Step {
        let [start, leading, stride] =
            [0, 16, 32].map(|shift| (descriptor >> shift & 0x3fff) as usize * PIECE_BYTES);
        let swizzle = [Swizzle::None, Swizzle::Bytes128, Swizzle::Bytes64, Swizzle::Bytes32]
            [(descriptor >> 62) as usize];
        let (span, rows) = (swizzle.span() as usize, first_row..first_row + fragment.rows);
        // Eight lines of `span` bytes make an atom. The two offsets lead from one atom to the next.
        let (along, across) = if is_transposed && swizzle == Swizzle::None {
            (stride, leading)
        } else {
            (leading, stride)
        };
        let (lines, line_bytes) = if is_transposed {
            (0..fragment.columns, 2 * rows.start..2 * rows.end)
        } else {
            (rows, 0..32)
        };
        let offset = move |line: usize, byte: usize| {
            line / 8 * across
                + line % 8 * span
                + (byte >> span.ilog2()) * along
                + (byte & (span - 1))
        };
        let pieces = lines.flat_map(|line| {
            line_bytes
                .clone()
                .step_by(PIECE_BYTES)
                .map(move |byte| swizzle.apply((start + offset(line, byte)) as u32).into())
        });
        self.load_pieces(access, Some(Space::Shared), pieces, bytes, matrix)?;
        from_bytes(bytes, fragment, is_transposed, matrix);
        Ok(())
    }

    fn load_pieces(
        &mut self,
        access: &Access,
        space: Option<Space>,
        mut pieces: impl Iterator<Item = u64>,
        bytes: &mut [Vec<u8>; 2],
        matrix: &mut Matrix,
    ) -> Step {
        bytes.iter_mut().for_each(Vec::clear);
        while let Some((addresses, mask)) = next_pieces(&mut pieces, space) {
            self.access(access, &addresses, mask)?;
            let (payload, start) = (&self.machine.payload, bytes[0].len());
            let has_undefined = payload.undefined_lanes(access.bytes).0 & mask != 0;
            matrix.origin = if has_undefined { payload.origin } else { matrix.origin };
            for (&plane, bytes) in planes(has_undefined).iter().zip(bytes.iter_mut()) {
                bytes.resize(start + (mask.count_ones() * access.bytes) as usize, 0);
                for word in 0..access.bytes as usize / 4 {
                    let values = plane.of(&payload.words[word], payload.undefined[word]);
                    let pieces = bytes[start..].chunks_exact_mut(access.bytes as usize);
                    pieces.zip(values).for_each(|(piece, value)| {
                        piece[4 * word..][..4].copy_from_slice(&value.to_le_bytes())
                    });
                }
            }
        }
        let [values, shadow] = bytes;
        shadow.resize(if shadow.is_empty() { 0 } else { values.len() }, 0);
        Ok(())
    }

    fn store_pieces(
        &mut self,
        access: &Access,
        space: Option<Space>,
        mut pieces: impl Iterator<Item = u64>,
        bytes: &[Vec<u8>; 2],
    ) -> Step {
        let (words, mut start) = (access.bytes as usize / 4, 0);
        while let Some((addresses, mask)) = next_pieces(&mut pieces, space) {
            self.machine.payload.undefined = Default::default();
            for (&plane, bytes) in planes(!bytes[1].is_empty()).iter().zip(bytes) {
                let all = bytes.as_chunks().0;
                for word in 0..words {
                    let values = row(|lane| {
                        all.get(start + lane * words + word).copied().map_or(0, u32::from_le_bytes)
                    });
                    self.machine.payload.set_plane(word, plane, &values);
                }
            }
            self.access(access, &addresses, mask)?;
            start += LANES * words;
        }
        Ok(())
    }
}

#[inline(always)]
fn next_pieces(
    pieces: &mut impl Iterator<Item = u64>,
    space: Option<Space>,
) -> Option<(Addresses, Mask)> {
    let (mut addresses, mut mask) = (Addresses { space, ..Addresses::default() }, 0);
    for (lane, address) in pieces.take(LANES).enumerate() {
        addresses.put(lane, address);
        mask |= 1 << lane;
    }
    (mask != 0).then_some((addresses, mask))
}

/// Calls `visit` with each unit's index in the matrix, and its index in memory.
#[inline(always)]
fn for_each_unit(fragment: &Fragment, is_transposed: bool, mut visit: impl FnMut(usize, usize)) {
    if !is_transposed {
        return (0..fragment.units()).for_each(|unit| visit(unit, unit));
    }
    let (rows, columns, parts) = (fragment.rows, fragment.columns, fragment.units_per_element());
    for part in 0..parts {
        for down in 0..rows {
            (0..columns).for_each(|across| {
                visit(
                    (down * columns + across) * parts + part,
                    (across * rows + down) * parts + part,
                )
            });
        }
    }
}

fn from_bytes(bytes: &[Vec<u8>; 2], fragment: &Fragment, is_transposed: bool, matrix: &mut Matrix) {
    let bits = fragment.unit_bits();
    matrix.shadow.clear();
    for (&plane, bytes) in planes(!bytes[1].is_empty()).iter().zip(bytes) {
        let (units, words) = (matrix.plane_mut(plane), bytes.as_chunks().0);
        units.resize(fragment.units(), 0);
        for_each_unit(fragment, is_transposed, |unit, at| {
            units[unit] =
                u32::from_le_bytes(words[at * bits / 32]) >> (at * bits % 32) & ALL >> (32 - bits)
        });
    }
}

/// Only sums are stored, and their elements have whole bytes.
fn to_bytes(matrix: &Matrix, fragment: &Fragment, is_transposed: bool, bytes: &mut [Vec<u8>; 2]) {
    let size = fragment.unit_bits() / 8;
    bytes[1].clear();
    for (&plane, bytes) in planes(!matrix.shadow.is_empty()).iter().zip(bytes) {
        bytes.resize(fragment.units() * size, 0);
        for_each_unit(fragment, is_transposed, |unit, at| {
            bytes[at * size..][..size]
                .copy_from_slice(&matrix.plane(plane)[unit].to_le_bytes()[..size])
        });
    }
}
