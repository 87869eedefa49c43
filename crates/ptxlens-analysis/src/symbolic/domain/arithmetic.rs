//! Integer operations on sums.

use ptxlens_ir::scalar::{IntegerOp, Scalar, Visitor};

use super::Assumptions;
use super::columns::{Column, Columns, Width};
use super::sums::{Domain, Sum};
use crate::code::{Kind, Product};

/// An unknown that is taken to be aligned has at least this many low bits clear.
const ASSUMED_ZERO_BITS: u32 = 16;

/// Applies a scalar operation to two columns.
struct Zip<'c> {
    columns: &'c mut Columns,
    key: (Kind, Width),
    computed: Width,
    a: Column,
    b: Column,
}

impl Visitor for Zip<'_> {
    type Output = Column;

    fn visit<const N: usize>(self, operation: impl Fn([u64; N]) -> u64) -> Column {
        self.columns.zip(self.key, self.a, self.b, |a, b| {
            let sources = std::array::from_fn(|index| if index == 0 { a } else { b } as u64);
            self.computed.wrap(operation(sources) as i64)
        })
    }
}

impl Domain {
    /// `None` if the result cannot be told, even in part. Sums and products are left unwrapped.
    pub(in crate::symbolic) fn binary(
        &mut self,
        kind: Kind,
        width: Width,
        a: Sum,
        b: Sum,
        assumptions: &mut Assumptions,
    ) -> Option<Sum> {
        match kind {
            Kind::Add => return self.add(a, b),
            Kind::Sub => return self.sub(a, b),
            Kind::Mul(Product::Low) => return self.mul(a, b),
            _ => {}
        }
        let is_shift = matches!(kind, Kind::Shl | Kind::Shr);
        let is_bitwise = matches!(kind, Kind::And | Kind::Or | Kind::Xor);
        let width = if is_bitwise { width.signed() } else { width };
        let b = self.wrap(b, if is_shift { Width { bits: 32, is_signed: false } } else { width });
        if let (Kind::Shl, Some(by)) = (kind, b.concrete()) {
            let bits = i64::from(width.bits);
            let factor = self
                .columns
                .zip((kind, width), by, Column::ZERO, |by, _| if by < bits { 1 << by } else { 0 });
            return self.mul(a, factor.into());
        }
        let a = self.wrap(a, width);
        match (kind, a.concrete(), b.concrete()) {
            (Kind::Mul(Product::Wide), ..) => self.mul(a, b),
            (_, Some(a), Some(b)) => self.concrete(kind, width, a, b).map(Sum::from),
            (Kind::Shl, ..) if self.is_warp_uniform(b) => {
                let factor = self.result(kind, width, Sum::of(1), b);
                self.mul(a, factor)
            }
            (_, Some(_), None) if is_bitwise => self.partly_known(kind, width, b, a, assumptions),
            _ => self.partly_known(kind, width, a, b, assumptions),
        }
    }

    /// A thread that divides by zero is one that does not run the instruction, or whose result is undefined.
    fn concrete(&mut self, kind: Kind, width: Width, a: Column, b: Column) -> Option<Column> {
        let op = match kind {
            Kind::And => IntegerOp::And,
            Kind::Or => IntegerOp::Or,
            Kind::Xor => IntegerOp::Xor,
            Kind::Shr => IntegerOp::Shr,
            Kind::Div => IntegerOp::Div,
            Kind::Rem => IntegerOp::Rem,
            Kind::Min => IntegerOp::Min,
            Kind::Max => IntegerOp::Max,
            Kind::Mul(Product::High) => IntegerOp::Mul(Product::High),
            _ => return None,
        };
        // The column of a sum with unknowns is not wrapped, so only a high product, which needs its width, is narrow.
        let computed =
            if kind == Kind::Mul(Product::High) { width } else { Width { bits: 64, ..width } };
        let zip = Zip { columns: &mut self.columns, key: (kind, width), computed, a, b };
        Some(Scalar::Integer(op, computed.into()).specialize(zip))
    }

    fn partly_known(
        &mut self,
        kind: Kind,
        width: Width,
        a: Sum,
        b: Sum,
        assumptions: &mut Assumptions,
    ) -> Option<Sum> {
        if let Some(exact) = b.concrete().and_then(|b| self.beside_unknowns(kind, width, a, b)) {
            return Some(exact);
        }
        if self.is_warp_uniform(a) && self.is_warp_uniform(b) {
            if let (Kind::Rem, Some(divisor)) = (kind, b.constant()) {
                // Written by its quotient, so that `x - x % c` is seen to be a multiple of `c`.
                let quotient = self.result(Kind::Div, width, a, b);
                let whole = self.scale(quotient, divisor);
                return self.sub(a, whole);
            }
            let unknown = self.result(kind, width, a, b);
            // A mask's low zeros are the result's too, which keeps its alignment known.
            let zero_bits = b
                .concrete()
                .filter(|_| kind == Kind::And)
                .map_or(0, |mask| self.columns.zero_bits(mask));
            return Some(if zero_bits == 0 { unknown } else { self.aligned(unknown, zero_bits) });
        }
        match kind {
            Kind::Min | Kind::Max if self.is_warp_uniform(a) != self.is_warp_uniform(b) => {
                *assumptions |= Assumptions::BOUNDS;
                Some(if self.is_warp_uniform(a) { b } else { a })
            }
            _ => {
                *assumptions |= Assumptions::ALIGNED;
                self.as_if_aligned(kind, width, a, b)
            }
        }
    }

    fn aligned(&mut self, unknown: Sum, zero_bits: u32) -> Sum {
        let zero_bits = zero_bits.min(ASSUMED_ZERO_BITS);
        let quotient = self.result(Kind::Shr, Width::S64, unknown, Sum::of(zero_bits.into()));
        self.scale(quotient, 1 << zero_bits)
    }

    /// The exact result, where the unknowns of `a` lie wholly above the bits that `b` touches.
    fn beside_unknowns(&mut self, kind: Kind, width: Width, a: Sum, b: Column) -> Option<Sum> {
        let zero_bits = self.zero_bits_of_unknowns(a).min(62);
        let (least, most) = self.columns.extremes(b)?;
        let (is_low, is_high) =
            (least >= 0 && most >> zero_bits == 0, most < 0 && least >> zero_bits == -1);
        let power = b.constant().filter(|&b| b > 0 && b.count_ones() == 1).map(i64::trailing_zeros);
        match (kind, power) {
            (Kind::And, _) if is_low => self.concrete(kind, width, a.column, b).map(Sum::from),
            (Kind::And, _) if is_high => {
                Some(Sum { column: self.concrete(kind, width, a.column, b)?, ..a })
            }
            (Kind::Or | Kind::Xor, _) if is_low => {
                Some(Sum { column: self.concrete(kind, width, a.column, b)?, ..a })
            }
            (Kind::Xor, _) if b.constant() == Some(-1) => self.sub(Sum::of(-1), a),
            (Kind::Shr, _) if least == most && most <= i64::from(zero_bits) => {
                Some(self.map(a, |columns, column| {
                    columns.zip((kind, Width::S64), column, b, |a, b| a >> b.min(63))
                }))
            }
            (Kind::Div, Some(power)) if !width.is_signed => {
                self.beside_unknowns(Kind::Shr, width, a, Column::of(power.into()))
            }
            (Kind::Rem, Some(_)) if !width.is_signed => {
                self.beside_unknowns(Kind::And, width, a, Column::of(most - 1))
            }
            _ => None,
        }
    }

    /// The result if the unknowns are multiples of whatever they meet, so that they and the columns do not interact.
    fn as_if_aligned(&mut self, kind: Kind, width: Width, a: Sum, b: Sum) -> Option<Sum> {
        let unknowns = a.unknowns();
        if matches!(kind, Kind::Or | Kind::Xor) {
            let is_shared = self.is_warp_uniform(unknowns) && self.is_warp_uniform(b.unknowns());
            let unknowns =
                self.add(unknowns, b.unknowns()).filter(|_| is_shared || b.concrete().is_some())?;
            return Some(Sum {
                column: self.concrete(kind, width, a.column, b.column)?,
                ..unknowns
            });
        }
        let by = b
            .concrete()
            .filter(|&by| self.is_warp_uniform(unknowns) && self.columns.is_warp_uniform(by))?;
        let (least, most) = self.columns.extremes(by)?;
        // A width that no instruction has keeps these results apart from the cached concrete ones.
        let floor = (kind, Width { bits: 63, is_signed: true });
        let bits = u32::from(width.bits);
        let column = match kind {
            Kind::And if least >= 0 && most >> ASSUMED_ZERO_BITS == 0 => {
                return self.concrete(kind, width, a.column, by).map(Sum::from);
            }
            Kind::And => {
                // A mask that clears only the top bits is there to stop an overflow.
                let ones =
                    self.columns.zip(floor, by, Column::ZERO, |by, _| by | -1 << ASSUMED_ZERO_BITS);
                return Some(Sum { column: self.concrete(kind, width, a.column, ones)?, ..a });
            }
            Kind::Rem if least > 0 => {
                return Some(self.columns.zip(floor, a.column, by, i64::rem_euclid).into());
            }
            Kind::Div if least > 0 => self.columns.zip(floor, a.column, by, i64::div_euclid),
            // The sign of an index is taken as plus.
            Kind::Shr if least >= i64::from(bits) - 1 => return Some(Sum::of(0)),
            Kind::Shr => self.concrete(kind, Width::S64, a.column, by)?,
            Kind::Mul(Product::High) => {
                // The column may be negative, and its product is then rounded down, not wrapped.
                let wide =
                    |it: i64| if width.is_signed { i128::from(it) } else { i128::from(it as u64) };
                let unwrapped = (kind, Width { bits: width.bits - 1, ..width });
                self.columns.zip(unwrapped, a.column, by, |a, b| {
                    (wide(a).wrapping_mul(wide(b)) >> bits) as i64
                })
            }
            _ => return None,
        };
        Some(Sum { column, ..self.result(kind, width, unknowns, b) })
    }
}
