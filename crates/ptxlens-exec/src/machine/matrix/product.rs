//! `mma`, `wmma.mma` and `wgmma`.

use ptxlens_ir::scalar::BoolOp;
use ptxlens_parser::Type;

use super::Workspace;
use super::dot::{self, Arithmetic};
use super::fragment::{Layout, Matrix};
use crate::lanes::{ALL, join};
use crate::machine::access::{Access, Action};
use crate::machine::copies::{Effect, engine};
use crate::machine::registers::Origin;
use crate::machine::{Core, Step};
use crate::program::op::{Engine, Product, WarpgroupProduct};

impl Core<'_, '_, '_> {
    #[inline(always)]
    pub(super) fn multiply(&mut self, workspace: &mut Workspace, product: &Product) {
        let layouts = match product.in_quads {
            Some([a_by_columns, b_by_columns]) => {
                [!a_by_columns, b_by_columns, true].map(|along_rows| Layout::Quads { along_rows })
            }
            None => [Layout::Tiles; 3],
        };
        for ((fragment, layout), matrix) in [&product.a, &product.b, &product.c]
            .into_iter()
            .zip(layouts)
            .zip(&mut workspace.operands)
        {
            self.read_fragment(fragment, layout, matrix);
        }
        self.accumulate(workspace, product, false);
        self.write_fragment(&product.d, layouts[2], &mut workspace.operands[2]);
    }

    #[inline(always)]
    pub(super) fn multiply_in_warpgroup(
        &mut self,
        workspace: &mut Workspace,
        op: &WarpgroupProduct,
    ) -> Step {
        let (product, engine) = (&op.product, engine::tensor_cores(self.warp.index));
        let access = Access {
            engine: Some(engine),
            issuer: Some(0),
            ..Access::new(op.site, 16, Action::Load)
        };
        for (index, (fragment, first_row)) in
            [(&product.a, self.warp.index as usize % 4 * product.a.rows), (&product.b, 0)]
                .into_iter()
                .enumerate()
        {
            let (matrix, descriptor) = (&mut workspace.operands[index], op.descriptors[index]);
            if fragment.slots.is_empty() {
                let descriptor = join(self.row(descriptor.low)[0], self.row(descriptor.high)[0]);
                self.read_described(
                    &access,
                    descriptor,
                    fragment,
                    first_row,
                    op.is_transposed[index],
                    &mut workspace.bytes,
                    matrix,
                )?;
            } else {
                self.read_fragment(fragment, Layout::Tiles, matrix);
            }
        }
        let sums = &mut workspace.operands[2];
        self.read_fragment(&product.c, Layout::Tiles, sums);
        if self.truth(op.accumulates) == 0 {
            sums.values.fill(0);
            sums.shadow.clear();
        }
        self.accumulate(workspace, product, op.negates);
        self.write_fragment(&product.d, Layout::Tiles, &mut workspace.operands[2]);
        let moment = self.tick();
        self.take_off(Engine::TensorCores, ALL, Effect::Ends(engine, moment));
        Ok(())
    }

    /// Adds the product of the first two operands to the third.
    fn accumulate(&self, workspace: &mut Workspace, product: &Product, negates: bool) {
        let Workspace { operands: [a, b, sums], factors, .. } = workspace;
        let (count, [m, n, k]) = if product.in_quads.is_some() {
            (4, [8, 8, 4])
        } else {
            (1, [product.a.rows, product.b.rows, product.a.columns])
        };
        if !(a.shadow.is_empty() && b.shadow.is_empty() && sums.shadow.is_empty()) {
            spread_undefined(product, [a, b], sums, [m, n, k]);
        }
        let parts = |matrix: &Matrix| matrix.values.len() / count;
        let (a_parts, b_parts, sum_parts) =
            (a.values.chunks(parts(a)), b.values.chunks(parts(b)), parts(sums));
        for ((a, b), sums) in a_parts.zip(b_parts).zip(sums.values.chunks_mut(sum_parts)) {
            self.setup.vectors.run(
                #[inline(always)]
                || match product.a.ty {
                    Type::F64 => multiply_doubles(a, b, sums, k),
                    ty if ty.is_float() => dot::multiply(
                        Arithmetic::of(self.setup.arch, ty),
                        product,
                        [a, b],
                        sums,
                        k,
                        negates,
                        factors,
                    ),
                    _ => multiply_integers(product, a, b, sums, k),
                },
            );
        }
    }
}

/// A sum is undefined if any of its terms is. An integer times zero is zero, but garbage may be a NaN.
#[cold]
fn spread_undefined(
    product: &Product,
    [a, b]: [&Matrix; 2],
    sums: &mut Matrix,
    [m, n, k]: [usize; 3],
) {
    let origin = [&*sums, a, b]
        .into_iter()
        .find(|matrix| !matrix.shadow.is_empty())
        .map(|matrix| matrix.origin);
    let (parts, is_float) = (product.a.units_per_element(), product.a.ty.is_float());
    let unsure_rows = |matrix: &Matrix| {
        matrix
            .shadow
            .chunks(k * parts)
            .map(|line| line.iter().any(|&unit| unit != 0))
            .collect::<Vec<_>>()
    };
    let unsure = [unsure_rows(a), unsure_rows(b)];
    sums.origin = Origin { is_computed: true, ..origin.unwrap_or_default() };
    sums.shadow.resize(sums.values.len(), 0);
    for (index, element) in sums.shadow.chunks_mut(parts).enumerate() {
        let lines = [index / n, index / (m * n) * n + index % n];
        let may_matter = |side: usize, matrix: &Matrix, other: &Matrix| {
            let is_zero = |at: usize| {
                other.values[at] == 0 && other.shadow.get(at).is_none_or(|&unit| unit == 0)
            };
            unsure[side].get(lines[side]) == Some(&true)
                && (is_float
                    || (0..k).any(|at| {
                        matrix.shadow[lines[side] * k + at] != 0
                            && !is_zero(lines[1 - side] * k + at)
                    }))
        };
        if element.iter().any(|&unit| unit != 0) || may_matter(0, a, b) || may_matter(1, b, a) {
            element.fill(ALL);
        }
    }
}

/// One fused multiply-add after another, along `k`.
#[inline(always)]
fn multiply_doubles(a: &[u32], b: &[u32], sums: &mut [u32], k: usize) {
    let number = |&[low, high]: &[u32; 2]| f64::from_bits(join(low, high));
    let pairs =
        a.as_chunks().0.chunks(k).flat_map(|a| b.as_chunks().0.chunks(k).map(move |b| (a, b)));
    for ((a, b), sum) in pairs.zip(sums.as_chunks_mut().0) {
        let value =
            a.iter().zip(b).fold(number(sum), |sum, (a, b)| number(a).mul_add(number(b), sum));
        let bits = if value.is_nan() { f64::NAN } else { value }.to_bits();
        *sum = [bits as u32, (bits >> 32) as u32];
    }
}

#[inline(always)]
fn multiply_integers(product: &Product, a: &[u32], b: &[u32], sums: &mut [u32], k: usize) {
    let [a_shift, b_shift] =
        [product.a.ty, product.b.ty].map(|ty| if ty.is_signed() { 32 - ty.bits() } else { 0 });
    let mut sums = sums.iter_mut();
    for a in a.chunks_exact(k) {
        for (b, sum) in b.chunks_exact(k).zip(&mut sums) {
            let pairs = a.iter().zip(b);
            let terms: i32 = match product.on_bits {
                Some(BoolOp::Xor) => pairs.map(|(a, b)| (a ^ b) as i32).sum(),
                _ => pairs
                    .map(|(a, b)| {
                        ((a << a_shift) as i32 >> a_shift) * ((b << b_shift) as i32 >> b_shift)
                    })
                    .sum(),
            };
            *sum = if product.saturates {
                (*sum as i32).saturating_add(terms)
            } else {
                (*sum as i32).wrapping_add(terms)
            } as u32;
        }
    }
}
