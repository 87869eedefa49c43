//! The instructions of the tensor cores.

use ptxlens_ir::Operand;
use ptxlens_ir::scalar::BoolOp;
use ptxlens_parser::{Constant, Keyword, MatrixShape, Modifier, Opcode, Type};
use ptxlens_report::Operation;

use super::Form;
use super::copies::group_op;
use crate::program::lower::{Decoded, Lowering};
use crate::program::op::{Address, Engine, Op, Slot, Space, Wide};
use crate::program::operands::MALFORMED;

pub(crate) enum MatrixOp {
    /// `ldmatrix` and `stmatrix`: a row for each matrix of 8 by 8 halves.
    Rows {
        site: u32,
        address: Address,
        matrices: Vec<Slot>,
        transposes: bool,
        is_store: bool,
    },
    Transpose {
        to: Slot,
        from: Slot,
    },
    /// `wmma.load` and `wmma.store`. The stride is in elements.
    Tile {
        site: u32,
        address: Address,
        stride: Slot,
        fragment: Fragment,
        is_transposed: bool,
        is_store: bool,
    },
    Product(Product),
    Warpgroup(WarpgroupProduct),
}

/// A matrix that is spread over the lanes. `B` is held as its transpose, so that its rows run along `k` as `A`'s do.
#[derive(Clone)]
pub(crate) struct Fragment {
    /// Two for each element of 64 bits.
    pub(crate) slots: Vec<Slot>,
    pub(crate) ty: Type,
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    pub(crate) is_accumulator: bool,
}

/// `d = a * b + c`
pub(crate) struct Product {
    pub(crate) a: Fragment,
    pub(crate) b: Fragment,
    pub(crate) c: Fragment,
    pub(crate) d: Fragment,
    pub(crate) saturates: bool,
    /// What stands for the multiplication of single bits.
    pub(crate) on_bits: Option<BoolOp>,
    /// For `m8n8k4` on halves, which is four products: whether `a` and `b` are given by columns.
    pub(crate) in_quads: Option<[bool; 2]>,
}

/// One warp's 16 rows of a `wgmma`.
pub(crate) struct WarpgroupProduct {
    pub(crate) site: u32,
    /// An operand that is in shared memory has no slots.
    pub(crate) product: Product,
    pub(crate) descriptors: [Wide; 2],
    /// A predicate. Where it is false, `c` counts as zero.
    pub(crate) accumulates: Slot,
    pub(crate) negates: bool,
    pub(crate) is_transposed: [bool; 2],
}

const INPUTS: [Type; 11] = {
    use Type::*;
    [F16, Bf16, Tf32, F64, E4m3, E5m2, S8, U8, S4, U4, B1]
};
const SUMS: [Type; 4] = [Type::F16, Type::F32, Type::F64, Type::S32];

fn shape(form: &mut Form<'_>) -> Decoded<[usize; 3]> {
    let shape = form
        .modifiers
        .take_map(|it| if let Modifier::Shape(shape) = it { Some(shape) } else { None });
    let MatrixShape { m, n, k } = shape.ok_or("a shape is missing")?;
    let is_valid = [8, 16, 32, 64].contains(&m)
        && n.is_multiple_of(8)
        && (8..=256).contains(&n)
        && k.is_none_or(|k| k.is_power_of_two() && k <= 256);
    Ok(is_valid
        .then_some([m, n, k.unwrap_or(0)].map(usize::from))
        .ok_or("the shape is not supported")?)
}

/// Takes the first layout that is left: true for `.col`.
fn by_columns(form: &mut Form<'_>) -> Decoded<bool> {
    Ok(form
        .modifiers
        .choose(&[(Keyword::Row, false), (Keyword::Col, true)])
        .ok_or("a layout is missing")?)
}

impl Lowering<'_> {
    pub(super) fn matrix(&mut self, form: &mut Form<'_>) -> Decoded<Option<Op>> {
        use Keyword::*;
        form.allow(&[Sync, Aligned]);
        let opcode = form.opcode;
        let op = match opcode {
            Opcode::Ldmatrix | Opcode::Stmatrix | Opcode::Movmatrix => self.matrix_rows(form)?,
            Opcode::Wgmma if form.has(Fence) => return Ok(None),
            Opcode::Wgmma if form.has(MmaAsync) => self.warpgroup_product(form)?,
            Opcode::Wgmma => {
                return Ok(Some(group_op(form, Engine::TensorCores)?.ok_or(MALFORMED)?));
            }
            Opcode::Wmma if !form.has(Mma) => self.tile(form)?,
            _ => self.product(form)?,
        };
        Ok(Some(Op::Matrix(Box::new(op))))
    }

    fn slots(
        &mut self,
        operand: Option<&Operand>,
        ty: Type,
        is_written: bool,
    ) -> Decoded<Vec<Slot>> {
        let mut slots = Vec::new();
        for element in self.function.elements(operand.ok_or(MALFORMED)?) {
            let held = if matches!(ty, Type::F32 | Type::F64) { ty } else { Type::B32 };
            let value = if is_written {
                self.destination(Some(element))?
            } else {
                self.source(element, held)?
            };
            slots.extend([value.low].into_iter().chain((ty == Type::F64).then_some(value.high)));
        }
        Ok(slots)
    }

    /// It may have more rows than its elements fill, which then hold them again.
    fn fragment(
        &mut self,
        operand: Option<&Operand>,
        ty: Type,
        [rows, columns]: [usize; 2],
        role: Role,
    ) -> Decoded<Fragment> {
        let slots = self.slots(operand, ty, role == Role::Result || role == Role::Loaded)?;
        let fragment = Fragment {
            slots,
            ty,
            rows,
            columns,
            is_accumulator: matches!(role, Role::Sum | Role::Result),
        };
        Ok(Some(fragment).filter(Fragment::is_whole).ok_or(MALFORMED)?)
    }

    fn matrix_rows(&mut self, form: &mut Form<'_>) -> Decoded<MatrixOp> {
        if shape(form)? != [8, 8, 0] {
            return Err("only the shape `.m8n8` is supported".into());
        }
        let count = form.modifiers.take_map(|it| {
            if let Modifier::Repeat(count @ ..=4) = it { Some(usize::from(count)) } else { None }
        });
        let (transposes, space, _) =
            (form.has(Keyword::Trans), form.space(), form.modifiers.type_among(&[Type::B16])?);
        let is_store = form.opcode == Opcode::Stmatrix;
        let first = form.from.first().ok_or(MALFORMED)?;
        if form.opcode == Opcode::Movmatrix {
            return Ok(MatrixOp::Transpose {
                from: self.word(first)?,
                to: self.destination(form.to)?.low,
            });
        }
        let matrices =
            self.slots(if is_store { form.from.get(1) } else { form.to }, Type::B32, !is_store)?;
        if Some(matrices.len()) != count {
            return Err(MALFORMED.into());
        }
        let address = Address { space: Some(Space::Shared), ..self.address(first, space)? };
        let site = self.site(if is_store { Operation::Store } else { Operation::Load }, 16, true);
        Ok(MatrixOp::Rows { site, address, matrices, transposes, is_store })
    }

    fn tile(&mut self, form: &mut Form<'_>) -> Decoded<MatrixOp> {
        use Keyword::*;
        let is_store = form.one_of(&[Load, Store]).ok_or(MALFORMED)? == Store;
        let (which, [m, n, k]) = (form.one_of(&[A, B, C, D]).ok_or(MALFORMED)?, shape(form)?);
        let (size, types) = match which {
            A => ([m, k], &INPUTS[..]),
            B => ([n, k], &INPUTS[..]),
            _ => ([m, n], &SUMS[..]),
        };
        let (is_transposed, space, ty) =
            (by_columns(form)? != (which == B), form.space(), form.modifiers.type_among(types)?);
        if is_transposed && ty.bits() < 8 {
            return Err("elements of less than a byte must lie along `k`".into());
        }
        let role = if is_store {
            Role::Sum
        } else if matches!(which, A | B) {
            Role::Loaded
        } else {
            Role::Result
        };
        let fragment =
            self.fragment(if is_store { form.from.get(1) } else { form.to }, ty, size, role)?;
        let stride = match form.from.get(1 + usize::from(is_store)) {
            Some(stride) => self.word(stride)?,
            None => self.constant(size[usize::from(!is_transposed)] as u32),
        };
        let address = self.address(form.from.first().ok_or(MALFORMED)?, space)?;
        let site = self.site(if is_store { Operation::Store } else { Operation::Load }, 4, true);
        Ok(MatrixOp::Tile { site, address, stride, fragment, is_transposed, is_store })
    }

    fn product(&mut self, form: &mut Form<'_>) -> Decoded<MatrixOp> {
        use Keyword::*;
        if form.one_of(&[Sp, SpOrderedMetadata, BlockScale]).is_some() {
            return Err("sparse and block-scaled products are not supported".into());
        }
        let ([m, n, k], layouts) = (shape(form)?, [by_columns(form)?, by_columns(form)?]);
        let types: Vec<_> = std::iter::from_fn(|| form.modifiers.any_type().ok()).collect();
        let [d, a, b, c] = match types[..] {
            [d, c] => [d, Type::F16, Type::F16, c],
            [d, a, b, c] => [d, a, b, c],
            _ => return Err(MALFORMED.into()),
        };
        check_types([a, b], [c, d])?;
        form.allow(&[Popc, KindF8f6f4]);
        form.modifiers.rounding(&[ptxlens_parser::Rounding::Rn])?;
        let on_bits = form.modifiers.choose(&[(Xor, BoolOp::Xor), (And, BoolOp::And)]);
        let in_quads = ([m, n, k] == [8, 8, 4] && a == Type::F16).then_some(layouts);
        // Four products of 8 rows are held as one of 32 would be.
        let ([rows, width], depth) = if in_quads.is_some() { ([16, 16], 8) } else { ([m, n], k) };
        let [from_a, from_b, from_c] = form.sources::<3>()?.each_ref().map(Some);
        Ok(MatrixOp::Product(Product {
            a: self.fragment(from_a, a, [rows, depth], Role::Factor)?,
            b: self.fragment(from_b, b, [width, depth], Role::Factor)?,
            c: self.fragment(from_c, c, [rows, width], Role::Sum)?,
            d: self.fragment(form.to, d, [rows, width], Role::Result)?,
            saturates: form.has(Satfinite),
            on_bits,
            in_quads,
        }))
    }

    fn warpgroup_product(&mut self, form: &mut Form<'_>) -> Decoded<MatrixOp> {
        if form.has(Keyword::Sp) {
            return Err("sparse products are not supported".into());
        }
        let [m, n, k] = shape(form)?;
        let (d, a, b) =
            (form.modifiers.any_type()?, form.modifiers.any_type()?, form.modifiers.any_type()?);
        check_types([a, b], [d, d])?;
        let [from_a, from_b, accumulates, rest @ ..] = form.from else {
            return Err(MALFORMED.into());
        };
        let number = |operand: &Operand| {
            if let Operand::Constant(Constant::Integer(number)) = *operand {
                Some(number)
            } else {
                None
            }
        };
        let rest: Vec<_> = rest.iter().map(number).collect::<Option<_>>().ok_or(MALFORMED)?;
        let in_memory =
            |ty, rows| Fragment { slots: Vec::new(), ty, rows, columns: k, is_accumulator: false };
        let (a, descriptor) = match from_a {
            Operand::Group(..) => {
                (self.fragment(Some(from_a), a, [16, k], Role::Factor)?, Wide::ZERO)
            }
            _ => (in_memory(a, 16), self.source(from_a, Type::B64)?),
        };
        let is_transposed = match rest[..] {
            [_, _, a, b] => [a != 0, b != 0],
            [_, _, b] => [false, b != 0],
            _ => [false; 2],
        };
        if m != 64
            || k * b.bits() as usize != 256
            || is_transposed.contains(&true) && b.bits() != 16
            || d == Type::F64
        {
            return Err("the shape is not supported".into());
        }
        form.allow(&[Keyword::Popc]);
        let d = self.fragment(form.to, d, [16, n], Role::Result)?;
        let product = Product {
            a,
            b: in_memory(b, n),
            c: d.clone(),
            d,
            saturates: form.has(Keyword::Satfinite),
            on_bits: form.has(Keyword::And).then_some(BoolOp::And),
            in_quads: None,
        };
        Ok(MatrixOp::Warpgroup(WarpgroupProduct {
            product,
            descriptors: [descriptor, self.source(from_b, Type::B64)?],
            accumulates: self.source(accumulates, Type::Pred)?.low,
            negates: rest.iter().take(2).filter(|&&scale| scale < 0).count() == 1,
            is_transposed,
            site: self.site(Operation::Load, 16, false),
        }))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Factor,
    /// A factor that is written.
    Loaded,
    Sum,
    Result,
}

fn check_types([a, b]: [Type; 2], sums: [Type; 2]) -> Decoded {
    let goes_with = |sum: &Type| {
        SUMS.contains(sum)
            && sum.is_float() == a.is_float()
            && (*sum == Type::F64) == (a == Type::F64)
    };
    let is_valid = INPUTS.contains(&a)
        && INPUTS.contains(&b)
        && (a.bits(), a.is_float()) == (b.bits(), b.is_float())
        && sums.iter().all(goes_with);
    if is_valid { Ok(()) } else { Err("these types are not supported".into()) }
}

impl Fragment {
    /// The neighbouring elements of a row that one lane has together. A tile of 8 rows has four such runs to a row.
    pub(crate) fn run(&self) -> usize {
        if self.is_accumulator { 2 } else { (32 / self.ty.bits() as usize).max(1) }
    }

    /// The slots that its elements fill.
    pub(crate) fn filled(&self) -> usize {
        self.rows * self.columns * self.ty.bits() as usize / 1024
    }

    fn is_whole(&self) -> bool {
        self.filled() > 0
            && self.columns.is_multiple_of(4 * self.run())
            && self.slots.len() >= self.filled()
    }
}
