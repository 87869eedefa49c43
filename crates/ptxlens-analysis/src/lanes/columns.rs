//! One concrete integer for each thread of a block.
//!
//! A column is a base plus shared offsets that start at zero. Adding a constant, which is most of what unrolled code
//! does, then costs nothing, and what is worked out for one set of offsets serves for all its bases.

use rustc_hash::FxHashMap;

use super::intern::Interner;
use crate::hardware::WARP_SIZE;
use crate::index::{Table, ids};
use crate::ir::Kind;

pub(crate) const WARP: usize = WARP_SIZE as usize;

ids! { Offsets; }

impl Offsets {
    pub(crate) const ZERO: Self = Self(0);
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Column {
    pub(crate) base: i64,
    pub(crate) offsets: Offsets,
}

impl Column {
    pub(crate) const ZERO: Self = Self::of(0);

    pub(crate) const fn of(base: i64) -> Self {
        Self { base, offsets: Offsets::ZERO }
    }

    /// The number that every thread has.
    #[inline]
    pub(crate) fn constant(self) -> Option<i64> {
        (self.offsets == Offsets::ZERO).then_some(self.base)
    }
}

/// How bits are read as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Width {
    pub(super) bits: u8,
    pub(super) is_signed: bool,
}

impl Width {
    pub(super) const S64: Self = Self { bits: 64, is_signed: true };

    pub(super) fn of(ty: ptxlens_parser::Type) -> Self {
        Self { bits: ty.bits().min(64) as u8, is_signed: ty.is_signed() }
    }

    pub(super) fn signed(self) -> Self {
        Self { is_signed: true, ..self }
    }

    #[inline]
    pub(super) fn wrap(self, value: i64) -> i64 {
        let spare = 64 - u32::from(self.bits);
        if self.is_signed {
            value << spare >> spare
        } else {
            ((value as u64) << spare >> spare) as i64
        }
    }
}

#[derive(Clone, Copy)]
struct Shape {
    least: i64,
    most: i64,
    /// Every bit that is set in some offset.
    bits: i64,
    is_warp_uniform: bool,
}

pub(crate) struct Columns {
    offsets: Interner<Offsets, i64>,
    shapes: Table<Offsets, Shape>,
    results: FxHashMap<(Kind, Width, Column, Column), Column>,
    scratch: Vec<i64>,
}

impl Columns {
    pub(super) fn new(threads: u32) -> Self {
        let scratch = vec![0; threads.next_multiple_of(WARP_SIZE) as usize];
        let mut columns = Self {
            offsets: Interner::new(),
            shapes: Table::default(),
            results: FxHashMap::default(),
            scratch,
        };
        columns.build(|_, out| out.fill(0));
        columns
    }

    pub(super) fn stored(&self) -> usize {
        self.offsets.stored()
    }

    #[inline]
    pub(crate) fn offsets(&self, column: Column) -> &[i64] {
        self.offsets.get(column.offsets)
    }

    #[inline]
    pub(crate) fn at(&self, column: Column, thread: usize) -> i64 {
        column.base.wrapping_add(self.offsets(column)[thread])
    }

    #[inline]
    pub(crate) fn of_warp(&self, column: Column, warp: usize) -> [i64; WARP] {
        self.offsets(column).as_chunks().0[warp].map(|offset: i64| offset.wrapping_add(column.base))
    }

    #[inline]
    pub(crate) fn is_warp_uniform(&self, column: Column) -> bool {
        self.shapes[column.offsets].is_warp_uniform
    }

    /// How many low bits are zero for every thread.
    pub(super) fn zero_bits(&self, column: Column) -> u32 {
        (column.base | self.shapes[column.offsets].bits).trailing_zeros()
    }

    /// `None` if they overflow.
    pub(crate) fn extremes(&self, column: Column) -> Option<(i64, i64)> {
        let shape = self.shapes[column.offsets];
        column.base.checked_add(shape.least).zip(column.base.checked_add(shape.most))
    }

    /// Makes a column of what `fill` writes, one number a thread.
    #[inline]
    pub(super) fn build(&mut self, fill: impl FnOnce(&Self, &mut [i64])) -> Column {
        let mut numbers = std::mem::take(&mut self.scratch);
        fill(self, &mut numbers);
        let column = self.store(&mut numbers);
        self.scratch = numbers;
        column
    }

    fn store(&mut self, numbers: &mut [i64]) -> Column {
        let base = numbers[0];
        numbers.iter_mut().for_each(|number| *number = number.wrapping_sub(base));
        let (offsets, is_new) = self.offsets.intern(numbers);
        if is_new {
            let (least, most, bits) =
                numbers.iter().fold((0, 0, 0), |(a, b, c), &n| (n.min(a), n.max(b), n | c));
            let is_warp_uniform =
                numbers.chunks(WARP).all(|warp| warp.iter().all(|&number| number == warp[0]));
            self.shapes.push(Shape { least, most, bits, is_warp_uniform });
        }
        Column { base, offsets }
    }

    /// Applies `operation` thread by thread. `key` must name it, since results are remembered.
    #[inline]
    pub(super) fn zip(
        &mut self,
        key: (Kind, Width),
        a: Column,
        b: Column,
        operation: impl Fn(i64, i64) -> i64,
    ) -> Column {
        if let (Some(a), Some(b)) = (a.constant(), b.constant()) {
            return Column::of(operation(a, b));
        }
        if let Some(&known) = self.results.get(&(key.0, key.1, a, b)) {
            return known;
        }
        let result = self.build(|columns, out| {
            for ((out, x), y) in out.iter_mut().zip(columns.offsets(a)).zip(columns.offsets(b)) {
                *out = operation(x.wrapping_add(a.base), y.wrapping_add(b.base));
            }
        });
        self.results.insert((key.0, key.1, a, b), result);
        result
    }

    #[inline]
    pub(super) fn add(&mut self, a: Column, b: Column) -> Column {
        let offsets = match (a.offsets, b.offsets) {
            (Offsets::ZERO, offsets) | (offsets, Offsets::ZERO) => offsets,
            _ => {
                self.zip(
                    (Kind::Add, Width::S64),
                    Column { base: 0, ..a },
                    Column { base: 0, ..b },
                    i64::wrapping_add,
                )
                .offsets
            }
        };
        Column { base: a.base.wrapping_add(b.base), offsets }
    }

    pub(super) fn mul(&mut self, a: Column, b: Column) -> Column {
        let key = (Kind::Mul(crate::ir::Product::Low), Width::S64);
        match (a.constant(), b.constant()) {
            (Some(0), _) | (_, Some(1)) => a,
            (_, Some(0)) | (Some(1), _) => b,
            (Some(_), None) => self.mul(b, a),
            (_, Some(factor)) => {
                let scaled = self.zip(key, Column { base: 0, ..a }, b, i64::wrapping_mul);
                Column { base: a.base.wrapping_mul(factor), ..scaled }
            }
            (None, None) => self.zip(key, a, b, i64::wrapping_mul),
        }
    }

    /// The same bits, read as a number of that width. Sums and products are left unwrapped until this is needed.
    #[inline]
    pub(super) fn wrap(&mut self, column: Column, width: Width) -> Column {
        let moved = Column { base: width.wrap(column.base), ..column };
        let fits = |(least, most)| width.wrap(least) == least && width.wrap(most) == most;
        if width.bits == 64 || self.extremes(moved).is_some_and(fits) {
            return moved;
        }
        self.zip((Kind::Convert, width), moved, Column::ZERO, |value, _| width.wrap(value))
    }

    /// `chosen` for the threads in `mask`, and `other` for the rest.
    pub(super) fn blend(&mut self, mask: &[u32], chosen: Column, other: Column) -> Column {
        if chosen == other {
            return chosen;
        }
        self.build(|columns, out| {
            for (thread, out) in out.iter_mut().enumerate() {
                *out = columns.at(
                    if mask[thread / WARP] >> (thread % WARP) & 1 == 1 { chosen } else { other },
                    thread,
                );
            }
        })
    }
}
