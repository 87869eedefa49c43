//! The floating-point arithmetic of the tensor cores, which is not IEEE's.
//!
//! Products are exact. A block of them and the sum so far are aligned to the largest exponent among them, truncated,
//! and added at once. The model and its figures are those of Khattak and Mikaitis, "Accurate Models of NVIDIA Tensor
//! Cores" (2025).

use ptxlens_hardware::Arch;
use ptxlens_ir::scalar::{Convert, Scalar};
use ptxlens_parser::Type;

use crate::program::op::Product;

/// The sums that are worked out side by side.
const WIDTH: usize = 8;
/// Eight rows of them.
const TILE: usize = 8 * WIDTH;
/// The exponent of a zero, which no alignment is to.
const NONE: i32 = -1000;
const CANONICAL_NAN: u32 = 0x7fff_ffff;

#[derive(Clone, Copy)]
pub(super) struct Arithmetic {
    /// The products that are added at once.
    block: usize,
    /// The bits that a term keeps below the largest exponent.
    fraction_bits: u32,
}

impl Arithmetic {
    pub(super) fn of(arch: Arch, ty: Type) -> Self {
        let (block, fraction_bits) = match (ty.bits(), arch.number()) {
            (8, _) => (16, 13),
            (_, ..75) => (4, 23),
            (_, ..80) => (4, 24),
            (_, ..90) => (8, 24),
            _ => (16, 25),
        };
        Self { block: if ty == Type::Tf32 { block / 2 } else { block }, fraction_bits }
    }
}

#[derive(Clone, Copy)]
struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
    /// The low bits that are ignored.
    padding: u32,
}

/// A matrix taken apart. A value is `sign * significand * 2^(exponent - fraction bits)`.
#[derive(Default)]
pub(super) struct Factors {
    /// 0 or -1.
    signs: Vec<i32>,
    exponents: Vec<i32>,
    significands: Vec<u32>,
    transposed: Vec<u32>,
}

impl Format {
    fn of(ty: Type) -> Self {
        let (exponent_bits, fraction_bits, padding) = match ty {
            Type::F16 => (5, 10, 0),
            Type::Bf16 => (8, 7, 0),
            Type::Tf32 => (8, 10, 13),
            Type::E4m3 => (4, 3, 0),
            Type::E5m2 => (5, 2, 0),
            _ => (8, 23, 0),
        };
        Self { exponent_bits, fraction_bits, padding }
    }

    #[inline(always)]
    fn magnitude(self, bits: u32) -> u32 {
        bits >> self.padding & ((1 << (self.exponent_bits + self.fraction_bits)) - 1)
    }

    /// E4M3 has no infinity, and one NaN.
    #[inline(always)]
    fn is_finite(self, bits: u32) -> bool {
        let infinity = ((1 << self.exponent_bits) - 1) << self.fraction_bits;
        self.magnitude(bits) < if self.exponent_bits == 4 { infinity | 7 } else { infinity }
    }

    #[inline(always)]
    fn parts(self, bits: u32) -> (i32, i32, u32) {
        let (magnitude, bias) = (self.magnitude(bits), (1 << (self.exponent_bits - 1)) - 1);
        let field = (magnitude >> self.fraction_bits).max(1);
        let sign =
            (bits << (31 - self.padding - self.exponent_bits - self.fraction_bits)) as i32 >> 31;
        (
            sign,
            if magnitude == 0 { NONE } else { field as i32 - bias },
            magnitude - ((field - 1) << self.fraction_bits),
        )
    }

    fn value(self, bits: u32) -> f64 {
        let (sign, exponent, significand) = self.parts(bits);
        let magnitude = match self.is_finite(bits) {
            true => f64::from(significand) * power_of_two(exponent - self.fraction_bits as i32),
            false if significand.is_power_of_two() => f64::INFINITY,
            false => f64::NAN,
        };
        if sign == 0 { magnitude } else { -magnitude }
    }
}

#[inline(always)]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent.max(-1022) + 1023) as u64) << 52)
}

impl Factors {
    /// Gives whether all are finite.
    #[inline(always)]
    fn fill(&mut self, format: Format, elements: &[u32], shift: u32, negates: bool) -> bool {
        let count = elements.len();
        self.signs.resize(count, 0);
        self.exponents.resize(count, 0);
        self.significands.resize(count, 0);
        let (signs, exponents, significands) = (
            &mut self.signs[..count],
            &mut self.exponents[..count],
            &mut self.significands[..count],
        );
        let mut are_finite = true;
        for index in 0..count {
            let (sign, exponent, significand) = format.parts(elements[index]);
            (signs[index], exponents[index], significands[index]) =
                (sign ^ -i32::from(negates), exponent, significand << shift);
            are_finite &= format.is_finite(elements[index]);
        }
        are_finite
    }
}

/// `a` and `b` have rows of `k` elements. The sums go in with `c`'s type, and come out with `d`'s.
#[inline(always)]
pub(super) fn multiply(
    arithmetic: Arithmetic,
    product: &Product,
    [a, b]: [&[u32]; 2],
    sums: &mut [u32],
    k: usize,
    negates: bool,
    [left, right]: &mut [Factors; 2],
) {
    let (formats, n) = ([Format::of(product.a.ty), Format::of(product.b.ty)], b.len() / k);
    // Each strip of `b` lies by `k`, so that one step reads a vector.
    let mut strips = std::mem::take(&mut right.transposed);
    strips.resize(b.len(), 0);
    for (strip, rows) in strips.chunks_exact_mut(WIDTH * k).zip(b.chunks_exact(WIDTH * k)) {
        for (column, line) in rows.chunks_exact(k).enumerate() {
            strip
                .as_chunks_mut::<WIDTH>()
                .0
                .iter_mut()
                .zip(line)
                .for_each(|(step, &element)| step[column % WIDTH] = element);
        }
    }
    let shift = arithmetic.fraction_bits - formats[0].fraction_bits - formats[1].fraction_bits;
    let are_finite =
        left.fill(formats[0], a, shift, negates) & right.fill(formats[1], &strips, 0, false);
    right.transposed = strips;
    convert(sums, product.c.ty, Type::F32);
    let before = if are_finite { Vec::new() } else { sums.to_vec() };
    let (block, is_half) = (arithmetic.block.min(k), product.d.ty == Type::F16);
    for start in (0..k).step_by(block) {
        for (first_row, sums) in (0..).step_by(8).zip(sums.chunks_exact_mut(8 * n)) {
            for strip in 0..n / WIDTH {
                let mut tile = [0; TILE];
                for down in 0..8 {
                    tile[down * WIDTH..][..WIDTH]
                        .copy_from_slice(&sums[down * n + strip * WIDTH..][..WIDTH]);
                }
                let exact = add_block(
                    arithmetic.fraction_bits,
                    (left, first_row * k + start, k),
                    (right, strip * k + start),
                    block,
                    &tile,
                );
                if is_half {
                    round(&exact, &mut tile, to_half);
                } else {
                    round(&exact, &mut tile, |value| {
                        truncated(value, arithmetic.fraction_bits.min(23))
                    });
                }
                for down in 0..8 {
                    sums[down * n + strip * WIDTH..][..WIDTH]
                        .copy_from_slice(&tile[down * WIDTH..][..WIDTH]);
                }
            }
        }
    }
    for (index, before) in before.into_iter().enumerate() {
        let terms = a[index / n * k..][..k]
            .iter()
            .zip(&b[index % n * k..][..k])
            .map(|(&a, &b)| formats[0].value(a) * formats[1].value(b));
        let sum = terms.sum::<f64>() * if negates { -1.0 } else { 1.0 }
            + f64::from(f32::from_bits(before));
        sums[index] = if sum.is_finite() { sums[index] } else { (sum as f32).to_bits() };
    }
    sums.iter_mut()
        .for_each(|sum| *sum = if f32::from_bits(*sum).is_nan() { CANONICAL_NAN } else { *sum });
    convert(sums, Type::F32, product.d.ty);
}

#[inline(always)]
fn convert(values: &mut [u32], from: Type, to: Type) {
    if from != to {
        let convert = Scalar::Convert(Convert::new(to, from));
        values.iter_mut().for_each(|value| *value = convert.evaluate(&[(*value).into()]) as u32);
    }
}

/// A sum that is no longer finite stays as it is.
#[inline(always)]
fn round(exact: &[f64; TILE], sums: &mut [u32; TILE], rounded: impl Fn(f64) -> f32) {
    for index in 0..TILE {
        let is_kept = u32::from(!Format::of(Type::F32).is_finite(sums[index])).wrapping_neg();
        sums[index] = sums[index] & is_kept | rounded(exact[index]).to_bits() & !is_kept;
    }
}

/// For a tile, the sum of `count` aligned products and of `sums`, which an `f64` holds exactly. `a` has rows of `k`.
#[inline(always)]
fn add_block(
    fraction_bits: u32,
    (a, a_start, k): (&Factors, usize, usize),
    (b, b_start): (&Factors, usize),
    count: usize,
    sums: &[u32; TILE],
) -> [f64; TILE] {
    let b_signs = &b.signs.as_chunks::<WIDTH>().0[b_start..][..count];
    let b_exponents = &b.exponents.as_chunks::<WIDTH>().0[b_start..][..count];
    let b_significands = &b.significands.as_chunks::<WIDTH>().0[b_start..][..count];
    let (single, mut largest) = (Format::of(Type::F32), [0; TILE]);
    for index in 0..TILE {
        largest[index] = single.parts(sums[index]).1;
    }
    for (down, largest) in largest.as_chunks_mut::<WIDTH>().0.iter_mut().enumerate() {
        let mut most = *largest;
        for (a, b) in a.exponents[a_start + down * k..][..count].iter().zip(b_exponents) {
            along_lanes_only();
            for lane in 0..WIDTH {
                most[lane] = most[lane].max(a + b[lane]);
            }
        }
        *largest = most;
    }
    // The magnitudes of 16 terms fill 32 bits, so those of the negative ones are summed apart.
    let (mut all, mut negative) = ([0u32; TILE], [0u32; TILE]);
    for index in 0..TILE {
        let (sign, exponent, significand) = single.parts(sums[index]);
        all[index] = (significand << 2)
            .unbounded_shr((largest[index] - exponent) as u32 + 25 - fraction_bits);
        negative[index] = all[index] & sign as u32;
    }
    for down in 0..TILE / WIDTH {
        let start = a_start + down * k;
        let (a_signs, a_exponents, a_significands) = (
            &a.signs[start..][..count],
            &a.exponents[start..][..count],
            &a.significands[start..][..count],
        );
        let (most, mut sum, mut negative_sum) = (
            largest.as_chunks::<WIDTH>().0[down],
            all.as_chunks::<WIDTH>().0[down],
            negative.as_chunks::<WIDTH>().0[down],
        );
        for step in 0..count {
            along_lanes_only();
            for lane in 0..WIDTH {
                let below = (most[lane] - a_exponents[step] - b_exponents[step][lane]) as u32;
                let term =
                    a_significands[step].wrapping_mul(b_significands[step][lane]) >> below.min(31);
                sum[lane] = sum[lane].wrapping_add(term);
                negative_sum[lane] = negative_sum[lane]
                    .wrapping_add(term & (a_signs[step] ^ b_signs[step][lane]) as u32);
            }
        }
        (all.as_chunks_mut().0[down], negative.as_chunks_mut().0[down]) = (sum, negative_sum);
    }
    let mut exact = [0.0; TILE];
    for index in 0..TILE {
        exact[index] = (f64::from(all[index]) - 2.0 * f64::from(negative[index]))
            * power_of_two(largest[index] - fraction_bits as i32);
    }
    exact
}

/// Keeps the compiler from vectorising the loop around it, which is slower than vectorising the lanes within.
#[inline(always)]
fn along_lanes_only() {
    std::hint::black_box(());
}

/// Toward zero, to so many bits of fraction. What is too large becomes infinite.
#[inline(always)]
fn truncated(value: f64, fraction_bits: u32) -> f32 {
    let cut = f64::from_bits(value.to_bits() & u64::MAX << (52 - fraction_bits));
    // Only a subnormal result is rounded here, and perhaps upwards.
    let near = cut as f32;
    f32::from_bits(
        near.to_bits() - u32::from((f64::from(near).abs() > cut.abs()) & near.is_finite()),
    )
}

/// To the nearest `f16`, by adding a number whose last place is that of the result.
#[inline(always)]
fn to_half(value: f64) -> f32 {
    const LARGEST: f64 = 65504.0;
    let exponent = (value.abs().to_bits() >> 52) as i32 - 1023;
    let magic = 1.5 * power_of_two(exponent.max(-14) - 10 + 52);
    let rounded = value.abs() + magic - magic;
    (if rounded > LARGEST { f64::INFINITY } else { rounded }).copysign(value) as f32
}
