//! A scalar operation as a loop over 32 lanes that the compiler vectorises.

use ptxlens_ir::scalar::{FloatOp, IntegerOp, Operation, Outcome, RoundingMode, Scalar, Visitor};
use ptxlens_parser::Type;

use super::op::{ScalarOp, Slot};
use crate::lanes::{LANES, Mask, Row, Vectors, blend, join};

/// Takes all rows, the operands, the start of the frame and the active lanes.
pub(crate) type RowKernel = Box<dyn Fn(&mut [Row], &ScalarOp, u32, Mask, Vectors) + Send + Sync>;

pub(super) fn row_kernel(scalar: Scalar) -> Option<RowKernel> {
    let signature = scalar.signature();
    let is_wide = signature.sources().iter().chain([&signature.result]).any(|ty| ty.bits() > 32);
    is_vectorisable(scalar).then(|| {
        if is_wide { scalar.specialize(OnRows::<true>) } else { scalar.specialize(OnRows::<false>) }
    })
}

/// The others cost as much for each lane as for one, so they are run only for the lanes that need them.
fn is_vectorisable(scalar: Scalar) -> bool {
    match scalar {
        Scalar::Integer(op, _) => {
            !matches!(op, IntegerOp::Div | IntegerOp::Rem | IntegerOp::Fns | IntegerOp::Clmad(_))
        }
        Scalar::Float(float) => {
            matches!(float.ty, Type::F32 | Type::F64)
                && float.rounding == RoundingMode::NearestEven
                && !matches!(float.op, FloatOp::Approximate(_))
        }
        Scalar::Packed(..) => false,
        _ => true,
    }
}

/// Without `WIDE`, the compiler sees that 32 bits are enough, and fits twice the lanes in a vector.
struct OnRows<const WIDE: bool>;

impl<const WIDE: bool> Visitor for OnRows<WIDE> {
    type Output = RowKernel;

    fn visit<const N: usize>(self, operation: impl Operation<N, u64>) -> RowKernel {
        Box::new(move |rows, op, base, mask, vectors| {
            vectors.run(
                #[inline(always)]
                move || apply::<N, WIDE>(rows, op, base, mask, operation),
            )
        })
    }

    fn visit_with_flag<const N: usize>(self, operation: impl Operation<N, Outcome>) -> RowKernel {
        let value = self.visit(move |sources| operation(sources).value);
        Box::new(move |rows, op, base, mask, vectors| {
            if op.flag == Slot::SINK {
                return value(rows, op, base, mask, vectors);
            }
            // The flag may be a source, and the value may be one too.
            let flags =
                compute::<N, WIDE>(rows, op, base, |sources| operation(sources).flag.into())[0];
            value(rows, op, base, mask, vectors);
            blend(&mut rows[op.flag.at(base)], &flags, mask);
        })
    }
}

#[inline(always)]
fn apply<const N: usize, const WIDE: bool>(
    rows: &mut [Row],
    op: &ScalarOp,
    base: u32,
    mask: Mask,
    operation: impl Fn([u64; N]) -> u64,
) {
    let [low, high] = compute::<N, WIDE>(rows, op, base, operation);
    blend(&mut rows[op.to.low.at(base)], &low, mask);
    if WIDE {
        blend(&mut rows[op.to.high.at(base)], &high, mask);
    }
}

#[inline(always)]
fn compute<const N: usize, const WIDE: bool>(
    rows: &[Row],
    op: &ScalarOp,
    base: u32,
    operation: impl Fn([u64; N]) -> u64,
) -> [Row; 2] {
    let (mut lows, mut highs) = ([&[0; LANES]; N], [&[0; LANES]; N]);
    for (index, source) in op.sources[..N].iter().enumerate() {
        lows[index] = &rows[source.low.at(base)];
        if WIDE {
            highs[index] = &rows[source.high.at(base)];
        }
    }
    let (mut low, mut high) = ([0; LANES], [0; LANES]);
    for lane in 0..LANES {
        let mut sources = [0; N];
        for index in 0..N {
            sources[index] = join(lows[index][lane], highs[index][lane]);
        }
        let value = operation(sources);
        (low[lane], high[lane]) = (value as u32, (value >> 32) as u32);
    }
    [low, high]
}
