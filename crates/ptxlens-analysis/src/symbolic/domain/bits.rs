//! Integer operations that the sums have no algebra for, such as bit fields and permutations.

use ptxlens_ir::scalar::{IntegerOp, MAX_SOURCES, Scalar};

use super::{Assumptions, Column, Domain, Sum, Width};
use crate::code::Kind;

impl Domain {
    /// Exact on concrete sources. With unknowns, only an unsigned `bfe` has a result.
    pub(in crate::symbolic) fn bit_operation(
        &mut self,
        scalar: Scalar,
        sources: &[Sum],
        assumptions: &mut Assumptions,
    ) -> Option<Sum> {
        use IntegerOp::*;
        let Scalar::Integer(op, ty) = scalar else { return None };
        let width = Width { bits: ty.bits, is_signed: ty.is_signed };
        if let (Bfe, &[value, start, length]) = (op, sources)
            && value.concrete().is_none()
            && !width.is_signed
        {
            let mask = 1i64.checked_shl(length.constant()?.try_into().ok()?)?.wrapping_sub(1);
            let shifted = self.binary(Kind::Shr, width, value, start, assumptions)?;
            return self.binary(Kind::And, width, shifted, Sum::of(mask), assumptions);
        }
        let mut columns = [Column::ZERO; MAX_SOURCES];
        for (column, source) in columns.iter_mut().zip(sources) {
            *column = source.concrete()?;
        }
        let result = Width::of(scalar.signature().result);
        let evaluate = |sources: [i64; MAX_SOURCES]| {
            result.wrap(scalar.evaluate(&sources.map(|source| source as u64)) as i64)
        };
        if columns.iter().all(|column| column.constant().is_some()) {
            return Some(Sum::of(evaluate(columns.map(|column| column.base))));
        }
        let built = self.columns.build(|all, out| {
            for (thread, out) in out.iter_mut().enumerate() {
                *out = evaluate(columns.map(|column| all.at(column, thread)));
            }
        });
        Some(built.into())
    }
}
