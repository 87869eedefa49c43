//! How an operation is handed to the loop that runs it.

/// Receives an operation from [`Scalar::specialize`](super::Scalar::specialize).
///
/// `N` counts the signature's sources, and after them the carry if the operation reads it.
///
/// ```
/// use ptxlens_ir::scalar::{IntegerOp, IntegerType, Operation, Scalar, Visitor};
///
/// struct Warp<'a>(&'a [[u64; 32]]);
///
/// impl Visitor for Warp<'_> {
///     type Output = [u64; 32];
///
///     fn visit<const N: usize>(self, operation: impl Operation<N, u64>) -> [u64; 32] {
///         let rows = &self.0[..N];
///         std::array::from_fn(|lane| operation(std::array::from_fn(|source| rows[source][lane])))
///     }
/// }
///
/// let add = Scalar::Integer(IntegerOp::Add, IntegerType::U32);
/// assert_eq!(add.specialize(Warp(&[[1; 32], [2; 32]])), [3; 32]);
/// ```
pub trait Visitor: Sized {
    /// What the visit returns.
    type Output;

    /// Receives an operation with one result.
    fn visit<const N: usize>(self, operation: impl Operation<N, u64>) -> Self::Output;

    /// Receives an operation that may have a [`Flag`](super::Flag) too. By default it is dropped.
    #[inline(always)]
    fn visit_with_flag<const N: usize>(
        self,
        operation: impl Operation<N, Outcome>,
    ) -> Self::Output {
        self.visit(move |sources| operation(sources).value)
    }
}

/// A function of `N` sources that a visitor may keep.
pub trait Operation<const N: usize, R>: Fn([u64; N]) -> R + Copy + Send + Sync + 'static {}

impl<const N: usize, R, F: Fn([u64; N]) -> R + Copy + Send + Sync + 'static> Operation<N, R> for F {}

/// The results of an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The first result.
    pub value: u64,
    /// The carry out or the second predicate. It means nothing if the signature has no flag.
    pub flag: bool,
}

/// Applies an operation to one thread's sources.
pub(super) struct Evaluate<'a>(pub &'a [u64]);

impl Visitor for Evaluate<'_> {
    type Output = Outcome;

    fn visit<const N: usize>(self, operation: impl Operation<N, u64>) -> Outcome {
        Outcome { value: operation(self.sources()), flag: false }
    }

    fn visit_with_flag<const N: usize>(self, operation: impl Operation<N, Outcome>) -> Outcome {
        operation(self.sources())
    }
}

impl Evaluate<'_> {
    fn sources<const N: usize>(&self) -> [u64; N] {
        std::array::from_fn(|index| self.0.get(index).copied().unwrap_or(0))
    }
}
