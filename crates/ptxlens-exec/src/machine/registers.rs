//! The rows of all resident warps, and which of their bytes hold no defined value.

use crate::Error;
use crate::lanes::{ALL, LANES, Mask, Row, Undefined, blend, whole};
use crate::limits::MAX_ROWS;
use crate::program::Program;
use crate::program::op::Space;

pub(super) struct Registers {
    /// The constants, and then the frames.
    pub(super) rows: Vec<Row>,
    pub(super) undefined: Vec<Undefined>,
    /// It means something only for a row with undefined bytes.
    pub(super) origins: Vec<Origin>,
    /// The first rows of frames that are no longer in use, for each function.
    free: Vec<Vec<u32>>,
}

/// Where the undefined bytes of a row come from.
#[derive(Clone, Copy, Default)]
pub(super) struct Origin {
    pub(super) source: Source,
    pub(super) pc: u32,
    /// Whether arithmetic has been done on them.
    pub(super) is_computed: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Source {
    /// A register or a private array.
    #[default]
    Private,
    /// With the width of the load.
    Memory(Space, u64, u8),
    AbsentLane(u8),
}

impl Registers {
    pub(super) fn new(program: &Program) -> Self {
        let count = program.constants.len();
        Self {
            rows: program.constants.iter().map(|&word| [word; LANES]).collect(),
            undefined: vec![0; count],
            origins: vec![Origin::default(); count],
            free: vec![Vec::new(); program.functions.len()],
        }
    }

    /// The first row of a new frame.
    pub(super) fn allocate(&mut self, program: &Program, function: u32) -> Result<u32, Error> {
        if let Some(base) = self.free[function as usize].pop() {
            return Ok(base);
        }
        let base = self.rows.len();
        let end = base + program.functions[function as usize].rows as usize;
        if end > MAX_ROWS {
            return Err(Error::Memory {
                what: "the registers and stacks of the resident threads".to_owned(),
                limit: (MAX_ROWS * size_of::<Row>()) as u64,
            });
        }
        self.rows.resize(end, [0; LANES]);
        self.undefined.resize(end, 0);
        self.origins.resize(end, Origin::default());
        Ok(base as u32)
    }

    pub(super) fn release(&mut self, function: u32, base: u32) {
        self.free[function as usize].push(base);
    }

    /// Makes rows read as zeros that nothing has written.
    pub(super) fn clear(&mut self, base: u32, count: u32, mask: Mask, tracks_undefined: bool) {
        let range = base as usize..(base + count) as usize;
        match mask {
            ALL => self.rows[range.clone()].fill([0; LANES]),
            _ => self.rows[range.clone()].iter_mut().for_each(|row| blend(row, &[0; LANES], mask)),
        }
        if tracks_undefined {
            self.undefined[range.clone()].iter_mut().for_each(|bytes| *bytes |= whole(mask));
            self.origins[range].fill(Origin::default());
        }
    }

    #[inline(always)]
    pub(super) fn set(&mut self, row: usize, values: &Row, mask: Mask) {
        blend(&mut self.rows[row], values, mask);
        self.undefined[row] &= !whole(mask);
    }

    /// Says which bytes of these lanes are undefined, after they were set.
    #[inline(always)]
    pub(super) fn mark(&mut self, row: usize, undefined: Undefined, mask: Mask, origin: Origin) {
        if undefined & whole(mask) != 0 {
            self.undefined[row] |= undefined & whole(mask);
            self.origins[row] = origin;
        }
    }

    #[inline(always)]
    pub(super) fn copy(&mut self, to: usize, from: usize, mask: Mask) {
        let (values, undefined) = (self.rows[from], self.undefined[from]);
        self.set(to, &values, mask);
        if undefined != 0 {
            self.mark(to, undefined, mask, self.origins[from]);
        }
    }
}
