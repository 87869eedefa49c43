//! The memory that a `wmma` fragment covers.
//!
//! Which lane holds which element is not documented. Each lane is taken to move one piece of a row, the rows in turn,
//! which is what the `ldmatrix` does that ptxas makes of a 16 by 16 load of halves from shared memory.

use ptxlens_hardware::WARP_SIZE;
use ptxlens_parser::{Keyword, Type};

use crate::code::{Code, Inst, Kind, Operand};

/// A row of `ldmatrix`.
const LEAST_PIECE_BYTES: u32 = 16;

/// A row is what lies together in memory: for `.col`, a column of the matrix.
#[derive(Clone, Copy)]
pub(crate) struct Fragment {
    pub(crate) rows: u32,
    pub(crate) row_elements: u32,
    pub(crate) element_bytes: u32,
    pub(crate) piece_bytes: u32,
    /// The elements from one row to the next, if the instruction gives them.
    pub(crate) stride: Option<Operand>,
}

impl Fragment {
    /// `None` for another instruction, and for elements of less than a byte.
    pub(super) fn of(code: &Code<'_>, inst: &Inst<'_>) -> Option<Self> {
        let (height, width) = matrix_size(inst)?;
        let (rows, row_elements) =
            if inst.has(Keyword::Col) { (width, height) } else { (height, width) };
        let element_bytes = inst.op.ty.bits() / 8;
        let lane_bytes = lane_bytes(inst)?;
        let piece_bytes = lane_bytes.max(LEAST_PIECE_BYTES).min(row_elements * element_bytes);
        let stored = match inst.op.kind {
            Kind::StoreFragment => lane_bytes / if inst.op.ty == Type::F64 { 8 } else { 4 },
            _ => 0,
        };
        let stride = code.sources(inst).get(2 + stored as usize).copied();
        (piece_bytes >= lane_bytes.max(1) && (1..=WARP_SIZE).contains(&rows)).then_some(Self {
            rows,
            row_elements,
            element_bytes,
            piece_bytes,
            stride,
        })
    }

    /// The lanes that have a piece.
    pub(super) fn lanes(self) -> u32 {
        let pieces = self.rows * self.row_elements * self.element_bytes / self.piece_bytes;
        u32::MAX >> WARP_SIZE.saturating_sub(pieces)
    }
}

/// A lane's share of the matrix.
pub(super) fn lane_bytes(inst: &Inst<'_>) -> Option<u32> {
    let (height, width) = matrix_size(inst)?;
    Some((height * width).checked_mul(inst.op.ty.bits())? / 8 / WARP_SIZE)
}

fn matrix_size(inst: &Inst<'_>) -> Option<(u32, u32)> {
    let is_fragment = matches!(inst.op.kind, Kind::LoadFragment | Kind::StoreFragment);
    let shape = inst.mnemonic.filter(|_| is_fragment)?.shape()?;
    let (height, width) = match (inst.has(Keyword::A), inst.has(Keyword::B)) {
        (true, _) => (shape.m, shape.k?),
        (_, true) => (shape.k?, shape.n),
        _ => (shape.m, shape.n),
    };
    Some((height.into(), width.into()))
}
