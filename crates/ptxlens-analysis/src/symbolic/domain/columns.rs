//! One concrete integer for each thread of a block.
//!
//! A column is a base plus shared offsets that start at zero. Adding a constant, which is most of what unrolled code
//! does, then costs nothing, and what is worked out for one set of offsets serves for all its bases.

use std::hash::BuildHasher;

use ptxlens_hardware::{WARP_SIZE, lanes};
use ptxlens_ir::ids;
use ptxlens_ir::index::Table;
use ptxlens_ir::scalar::IntegerType;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::code::{Kind, Product};

pub(crate) const WARP: usize = WARP_SIZE as usize;

ids! { pub(crate) Offsets; }

impl Offsets {
    pub(crate) const ZERO: Self = Self(0);
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
// Without padding a sum takes 16 bytes, and sums are copied all the time.
#[repr(C, packed(4))]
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
    pub(in crate::symbolic) bits: u8,
    pub(in crate::symbolic) is_signed: bool,
}

impl Width {
    pub(in crate::symbolic) const S64: Self = Self { bits: 64, is_signed: true };

    pub(in crate::symbolic) fn of(ty: ptxlens_parser::Type) -> Self {
        Self { bits: ty.bits().min(64) as u8, is_signed: ty.is_signed() }
    }

    pub(in crate::symbolic) fn signed(self) -> Self {
        Self { is_signed: true, ..self }
    }

    #[inline]
    pub(in crate::symbolic) fn wrap(self, value: i64) -> i64 {
        let spare = 64 - u32::from(self.bits);
        if self.is_signed {
            value << spare >> spare
        } else {
            ((value as u64) << spare >> spare) as i64
        }
    }
}

const PRODUCT: (Kind, Width) = (Kind::Mul(Product::Low), Width::S64);

#[derive(Clone)]
struct Shape {
    offsets: Box<[i64]>,
    least: i64,
    most: i64,
    /// Every bit that is set in some offset.
    bits: i64,
    is_warp_uniform: bool,
}

#[derive(Clone)]
pub(crate) struct Columns {
    shapes: Table<Offsets, Shape>,
    /// Of two shapes with one hash, the later is stored anew each time.
    by_hash: FxHashMap<u64, Offsets>,
    results: FxHashMap<(Kind, Width, Column, Column), Column>,
    threads: usize,
    /// The shapes that earlier runs have made.
    inherited: usize,
    /// Room for the next column, left by one that was known.
    spare: Option<Box<[i64]>>,
}

impl Columns {
    pub(in crate::symbolic) fn new(threads: u32) -> Self {
        let mut columns = Self {
            shapes: Table::with_capacity(32),
            by_hash: FxHashMap::with_capacity_and_hasher(32, FxBuildHasher),
            results: FxHashMap::with_capacity_and_hasher(100, FxBuildHasher),
            threads: threads.next_multiple_of(WARP_SIZE) as usize,
            inherited: 0,
            spare: None,
        };
        columns.build(|_, out| out.fill(0));
        columns
    }

    pub(in crate::symbolic) fn stored(&self) -> usize {
        (self.shapes.len() - self.inherited) * self.threads
    }

    /// With those of earlier runs.
    pub(super) fn held(&self) -> usize {
        self.shapes.len() * self.threads
    }

    /// From here on, only new columns count as stored.
    pub(crate) fn renew_budget(&mut self) {
        self.inherited = self.shapes.len();
    }

    #[inline]
    pub(crate) fn offsets(&self, column: Column) -> &[i64] {
        &self.shapes[column.offsets].offsets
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

    /// Whether two warps have the same numbers, a whole number of periods apart. A period is a power of two.
    pub(crate) fn repeats(&self, column: Column, warps: [usize; 2], period: i64) -> bool {
        let [a, b] = warps.map(|warp| &self.offsets(column).as_chunks::<WARP>().0[warp]);
        let shift = b[0].wrapping_sub(a[0]);
        let stray = a.iter().zip(b).fold(0, |stray, (a, b)| stray | b.wrapping_sub(*a) ^ shift);
        shift & (period - 1) == 0 && stray == 0
    }

    /// Whether each thread has more than the one before it.
    pub(crate) fn is_rising(&self, column: Column) -> bool {
        self.offsets(column).is_sorted_by(|a, b| a < b)
    }

    /// How many low bits are zero for every thread.
    pub(crate) fn zero_bits(&self, column: Column) -> u32 {
        (column.base | self.shapes[column.offsets].bits).trailing_zeros()
    }

    /// `None` if they overflow.
    pub(crate) fn extremes(&self, column: Column) -> Option<(i64, i64)> {
        let shape = &self.shapes[column.offsets];
        column.base.checked_add(shape.least).zip(column.base.checked_add(shape.most))
    }

    /// Makes a column of what `fill` writes, one number a thread.
    #[inline]
    pub(in crate::symbolic) fn build(&mut self, fill: impl FnOnce(&Self, &mut [i64])) -> Column {
        let mut numbers = self.spare.take().unwrap_or_else(|| vec![0; self.threads].into());
        fill(self, &mut numbers);
        self.intern(numbers)
    }

    /// A column that is the same in every warp.
    pub(in crate::symbolic) fn by_lane(&mut self, of_lane: impl Fn(u32) -> i64) -> Column {
        let warp: [i64; WARP] = std::array::from_fn(|lane| of_lane(lane as u32));
        self.build(|_, out| out.as_chunks_mut().0.fill(warp))
    }

    fn intern(&mut self, mut numbers: Box<[i64]>) -> Column {
        let base = numbers[0];
        numbers.iter_mut().for_each(|number| *number = number.wrapping_sub(base));
        let next = self.shapes.end();
        let known = *self.by_hash.entry(FxBuildHasher.hash_one(&numbers)).or_insert(next);
        if known != next && self.shapes[known].offsets == numbers {
            self.spare = Some(numbers);
            return Column { base, offsets: known };
        }
        let bits = numbers.iter().fold(0, |bits, number| bits | number);
        // Processors compare short numbers eight at a time, and offsets are seldom long.
        let (least, most) = if i16::try_from(bits).is_ok_and(|bits| bits >= 0) {
            (0, numbers.iter().fold(0, |most, &number| (number as i16).max(most)).into())
        } else {
            numbers
                .iter()
                .fold((0, 0), |(least, most), &number| (number.min(least), number.max(most)))
        };
        let is_warp_uniform = numbers.chunks(WARP).all(|warp| warp[1..] == warp[..WARP - 1]);
        let offsets =
            self.shapes.push(Shape { offsets: numbers, least, most, bits, is_warp_uniform });
        Column { base, offsets }
    }

    /// Applies `operation` thread by thread. `key` must name it, since results are remembered.
    #[inline]
    pub(in crate::symbolic) fn zip(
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
            if let Some(b) = b.constant() {
                let pairs = out.iter_mut().zip(columns.offsets(a));
                return pairs.for_each(|(out, x)| *out = operation(x.wrapping_add(a.base), b));
            }
            for ((out, x), y) in out.iter_mut().zip(columns.offsets(a)).zip(columns.offsets(b)) {
                *out = operation(x.wrapping_add(a.base), y.wrapping_add(b.base));
            }
        });
        self.results.insert((key.0, key.1, a, b), result);
        result
    }

    #[inline]
    pub(in crate::symbolic) fn add(&mut self, a: Column, b: Column) -> Column {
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

    #[inline]
    pub(in crate::symbolic) fn mul(&mut self, a: Column, b: Column) -> Column {
        match (a.constant(), b.constant()) {
            (Some(0), _) | (_, Some(1)) => a,
            (_, Some(0)) | (Some(1), _) => b,
            (Some(a), Some(b)) => Column::of(a.wrapping_mul(b)),
            (Some(factor), None) => self.scale(b, factor),
            (None, Some(factor)) => self.scale(a, factor),
            (None, None) => self.zip(PRODUCT, a, b, i64::wrapping_mul),
        }
    }

    fn scale(&mut self, column: Column, factor: i64) -> Column {
        let scaled =
            self.zip(PRODUCT, Column { base: 0, ..column }, Column::of(factor), i64::wrapping_mul);
        Column { base: column.base.wrapping_mul(factor), ..scaled }
    }

    /// The same bits, read as a number of that width. Sums and products are left unwrapped until this is needed.
    #[inline(always)]
    pub(in crate::symbolic) fn wrap(&mut self, column: Column, width: Width) -> Column {
        let moved = Column { base: width.wrap(column.base), ..column };
        let fits = |(least, most)| width.wrap(least) == least && width.wrap(most) == most;
        if width.bits == 64
            || column.offsets == Offsets::ZERO
            || self.extremes(moved).is_some_and(fits)
        {
            return moved;
        }
        self.wrap_each(moved, width)
    }

    #[cold]
    fn wrap_each(&mut self, column: Column, width: Width) -> Column {
        self.zip((Kind::Convert, width), column, Column::ZERO, |value, _| width.wrap(value))
    }

    /// `chosen` for the threads in `mask`, and `other` for the rest.
    pub(in crate::symbolic) fn blend(
        &mut self,
        mask: &[u32],
        chosen: Column,
        other: Column,
    ) -> Column {
        if chosen == other {
            return chosen;
        }
        self.build(|columns, out| {
            for (warp, (out, &word)) in out.as_chunks_mut().0.iter_mut().zip(mask).enumerate() {
                let (most, rest, exceptions) = if word.count_ones() > 16 {
                    (chosen, other, !word)
                } else {
                    (other, chosen, word)
                };
                *out = columns.of_warp(most, warp);
                lanes(exceptions).for_each(|lane| out[lane] = columns.at(rest, warp * WARP + lane));
            }
        })
    }
}

impl From<Width> for IntegerType {
    fn from(Width { bits, is_signed }: Width) -> Self {
        Self { bits, is_signed }
    }
}
