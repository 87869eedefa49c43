//! Floating-point arithmetic.
//!
//! The common `.f32` and `.f64` forms are native operations that vectorise. Every other form is
//! computed in `f64` and rounded to its format.

mod approximate;
mod format;
mod inexact;
mod op;
mod order;

pub(super) use format::{Format, pair_stride};
pub(super) use inexact::Inexact;
pub use op::{Approximation, Clamp, Extremum, Float, FloatClass, FloatOp, RoundingMode};
pub(super) use order::clamp;
use ptxlens_parser::Type;

use super::Visitor;

/// What an invalid `.f64` operation gives.
const DEFAULT_NAN: u64 = 0xfff8_0000_0000_0000;
const QUIET_BIT: u64 = 1 << 51;

impl Float {
    /// The operation with no modifier: to nearest, with subnormals.
    pub fn new(op: FloatOp, ty: Type) -> Self {
        let rounding = RoundingMode::NearestEven;
        Self { op, ty, narrow_sources: None, rounding, flush: false, clamp: None }
    }

    #[inline(always)]
    pub(super) fn specialize<V: Visitor>(self, v: V) -> V::Output {
        use FloatOp::*;
        use Type::{F32, F64};
        let Self { op, ty, flush, .. } = self;
        let is_plain = self == Self { flush: flush && ty == F32, ..Self::new(op, ty) };
        match (op, is_plain.then_some(ty)) {
            (Add, Some(F32)) if !flush => v.visit(|x| single(x, false, |[a, b]| a + b)),
            (Sub, Some(F32)) if !flush => v.visit(|x| single(x, false, |[a, b]| a - b)),
            (Mul, Some(F32)) if !flush => v.visit(|x| single(x, false, |[a, b]| a * b)),
            (Fma, Some(F32)) if !flush => {
                v.visit(|x| single(x, false, |[a, b, c]| a.mul_add(b, c)))
            }
            (Add, Some(F32)) => v.visit(move |x| single(x, flush, |[a, b]| a + b)),
            (Sub, Some(F32)) => v.visit(move |x| single(x, flush, |[a, b]| a - b)),
            (Mul, Some(F32)) => v.visit(move |x| single(x, flush, |[a, b]| a * b)),
            (Fma, Some(F32)) => v.visit(move |x| single(x, flush, |[a, b, c]| a.mul_add(b, c))),
            (Div, Some(F32)) => v.visit(move |x| single(x, flush, |[a, b]| a / b)),
            (Rcp, Some(F32)) => v.visit(move |x| single(x, flush, |[a]| 1.0 / a)),
            (Sqrt, Some(F32)) => v.visit(move |x| single(x, flush, |[a]| a.sqrt())),
            (Abs, Some(F32)) => v.visit(move |x| single(x, flush, |[a]| a.abs())),
            (Neg, Some(F32)) => v.visit(move |x| single(x, flush, |[a]| -a)),
            (Min(extremum) | Max(extremum), Some(F32)) if !extremum.is_ternary => {
                let is_max = matches!(op, Max(_));
                v.visit(move |sources: [u64; 2]| {
                    let [a, b] = sources.map(|bits| Format::F32.flushed(bits, flush));
                    extremum.of_two(Format::F32, is_max, a, b)
                })
            }
            (Add, Some(F64)) => v.visit(|x| double(x, |[a, b]| a + b)),
            (Sub, Some(F64)) => v.visit(|x| double(x, |[a, b]| a - b)),
            (Mul, Some(F64)) => v.visit(|x| double(x, |[a, b]| a * b)),
            (Fma, Some(F64)) => v.visit(|x| double(x, |[a, b, c]| a.mul_add(b, c))),
            (Div, Some(F64)) => v.visit(|x| double(x, |[a, b]| a / b)),
            _ => match op.source_count() {
                1 => v.visit(move |[a]| self.apply([a, 0, 0])),
                2 => v.visit(move |[a, b]| self.apply([a, b, 0])),
                _ => v.visit(move |sources| self.apply(sources)),
            },
        }
    }

    fn apply(self, sources: [u64; 3]) -> u64 {
        let low = self.element(sources);
        match pair_stride(self.ty) {
            Some(stride) => self.element(sources.map(|bits| bits >> stride)) << stride | low,
            None => low,
        }
    }

    fn element(self, sources: [u64; 3]) -> u64 {
        use FloatOp::*;
        let format = Format::of(self.ty);
        let sources @ [a, b, _] = sources.map(|bits| format.flushed(bits, self.flush));
        let [x, y, z] = self.values(sources);
        let mode = self.rounding;
        let result = match self.op {
            Copysign => return format.sign(a) | format.magnitude(b),
            Abs | Neg if format.is_nan(a) && format == Format::F64 => return a,
            Abs | Neg if format.is_nan(a) => format.nan(),
            Abs => format.magnitude(a),
            Neg => a ^ format.sign_bit(),
            Min(extremum) => extremum.of(format, false, sources),
            Max(extremum) => extremum.of(format, true, sources),
            Approximate(function) if format == Format::F64 && self.flush => {
                return function.of_high_word(a);
            }
            Approximate(function) => format.round(function.apply(x, y), mode),
            Add => multiply_add(format, mode, x, 1.0, y),
            Sub => multiply_add(format, mode, x, 1.0, -y),
            Fma => multiply_add(format, mode, x, y, z),
            Mul if format == Format::F64 => Inexact::product(x, y).round(format, mode),
            // An `f64` holds the product of any two narrower numbers.
            Mul => format.round(x * y, mode),
            Div => Inexact::quotient(x, y).round(format, mode),
            Rcp => Inexact::quotient(1.0, x).round(format, mode),
            Sqrt => Inexact::root(x).round(format, mode),
        };
        let is_double_nan = format == Format::F64 && format.is_nan(result);
        let result = if is_double_nan { double_nan(sources) } else { result };
        clamp(format, format.flushed(result, self.flush), self.clamp)
    }

    /// The value of each source.
    fn values(self, sources: [u64; 3]) -> [f64; 3] {
        let format = Format::of(self.ty);
        let narrow = self.narrow_sources.map_or(format, Format::of);
        let last = self.op.source_count() - 1;
        std::array::from_fn(|index| {
            if index < last { narrow } else { format }.value(sources[index])
        })
    }
}

/// `a * b + c`, or `a + c` if `b` is 1.
fn multiply_add(format: Format, mode: RoundingMode, a: f64, b: f64, c: f64) -> u64 {
    // A sum that cancels is -0 when rounding down, and +0 otherwise.
    if mode == RoundingMode::Down {
        let negated = multiply_add(format, RoundingMode::Up, -a, b, -c);
        return if format.is_nan(negated) { negated } else { negated ^ format.sign_bit() };
    }
    let is_product_exact = format != Format::F64 || b == 1.0;
    let exact = if is_product_exact { Inexact::sum(a * b, c) } else { Inexact::fused(a, b, c) };
    exact.round(format, mode)
}

#[inline]
fn single<const N: usize>(sources: [u64; N], flush: bool, op: impl Fn([f32; N]) -> f32) -> u64 {
    // In 32 bits, so that a vector holds twice as many lanes as with `Format::flushed`.
    let kept = if flush { 1 << 31 } else { u32::MAX };
    let flushed = |bits: u32| if bits & f32::INFINITY.to_bits() == 0 { bits & kept } else { bits };
    let result = op(sources.map(|bits| f32::from_bits(flushed(bits as u32))));
    if result.is_nan() { Format::F32.nan() } else { flushed(result.to_bits()).into() }
}

#[inline]
fn double<const N: usize>(sources: [u64; N], op: impl Fn([f64; N]) -> f64) -> u64 {
    let result = op(sources.map(f64::from_bits));
    if result.is_nan() { double_nan(sources) } else { result.to_bits() }
}

/// Hosts disagree on which NaN an operation gives, so theirs is never used.
#[inline]
fn double_nan<const N: usize>(sources: [u64; N]) -> u64 {
    let first = |later, bits| if f64::from_bits(bits).is_nan() { bits | QUIET_BIT } else { later };
    sources.into_iter().rev().fold(DEFAULT_NAN, first)
}
