//! The integer operations and their modifiers. Sources are `a`, `b`, `c` and `d`, in order.

use crate::scalar::BoolOp;

/// An operation on integers, untyped bits or predicates. Results wrap unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntegerOp {
    /// `a + b`
    Add,
    /// `a - b`
    Sub,
    /// `a + b`, saturated.
    AddSat,
    /// `a - b`, saturated.
    SubSat,
    /// A part of `a * b`.
    Mul(Product),
    /// A part of `a * b`, plus `c`.
    Mad(Product),
    /// The high half of `a * b`, plus `c`, saturated.
    MadHighSat,
    /// The low or high 32 bits of the 48-bit product of the sources' low 24 bits.
    Mul24(Half),
    /// `Mul24` plus `c`.
    Mad24(Half),
    /// The high `Mul24` plus `c`, saturated.
    Mad24HighSat,
    /// Half of the carry-less product of `a` and `b`, xor `c`.
    Clmad(Half),
    /// `|a - b| + c`
    Sad,
    /// `a / b`, truncated. The ISA leaves `a / 0` open: here it is `a` if signed, else 0.
    Div,
    /// The remainder, with the sign of `a`. The ISA leaves `a % 0` open: here it is 0.
    Rem,
    /// The lesser source.
    Min,
    /// The greater source.
    Max,
    /// The lesser source, or 0 if that is negative.
    MinRelu,
    /// The greater source, or 0 if that is negative.
    MaxRelu,
    /// `|a|`
    Abs,
    /// `-a`
    Neg,
    /// The dot product of the bytes of `a` and `b`, plus `c`. The type is that of `a`.
    Dp4a {
        /// Whether the bytes of `b` are signed.
        b_is_signed: bool,
    },
    /// The dot product of the halves of `a` and two bytes of `b`, plus `c`.
    Dp2a {
        /// Which bytes of `b`.
        half: Half,
        /// Whether they are signed.
        b_is_signed: bool,
    },
    /// `a & b`
    And,
    /// `a | b`
    Or,
    /// `a ^ b`
    Xor,
    /// `~a`
    Not,
    /// 1 if `a` is 0, else 0.
    Cnot,
    /// The bitwise function of `a`, `b` and `c` whose truth table is `d`.
    Lop3,
    /// `Lop3`, with a second result: whether the first is nonzero, combined with a fifth source.
    Lop3Test(BoolOp),
    /// `a << b`. Amounts are clamped to the width.
    Shl,
    /// `a >> b`, arithmetic if signed. Amounts are clamped to the width.
    Shr,
    /// Funnel shift of `b:a` by `c`.
    Shf(Direction, OutOfRange),
    /// The `c` bits of `a` from bit `b`, extended.
    Bfe,
    /// `b` with its `d` bits from bit `c` replaced by the low bits of `a`.
    Bfi,
    /// A mask of `b` bits from bit `a`.
    Bmsk(OutOfRange),
    /// The low `b` bits of `a`, extended.
    Szext(OutOfRange),
    /// Four bytes of `b:a`, chosen by `c`.
    Prmt(PermuteMode),
    /// The number of set bits.
    Popc,
    /// The number of leading zeros.
    Clz,
    /// The bits in reverse order.
    Brev,
    /// The position of the highest bit that differs from the sign, or `0xffffffff`.
    Bfind {
        /// `.shiftamt`: count from the top.
        shift_amount: bool,
    },
    /// The position of the `c`th set bit of `a` from bit `b`, or `0xffffffff`.
    Fns,
}

/// The part of a full product that is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Product {
    /// `.lo`
    Low,
    /// `.hi`
    High,
    /// `.wide`: all of it.
    Wide,
}

/// One end of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Half {
    /// `.lo`
    Low,
    /// `.hi`
    High,
}

/// The direction of a funnel shift.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// `.l`: keeps the high word.
    Left,
    /// `.r`: keeps the low word.
    Right,
}

/// What becomes of a bit count of 32 or more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OutOfRange {
    /// `.clamp`: it is 32.
    Clamp,
    /// `.wrap`: it is taken modulo 32.
    Wrap,
}

/// How `prmt` reads its selector. All but `Generic` use only its low two bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PermuteMode {
    /// A nibble for each byte: three bits of index, and one that replicates the byte's sign.
    Generic,
    /// `.f4e`
    ForwardExtract,
    /// `.b4e`
    BackwardExtract,
    /// `.rc8`
    Replicate8,
    /// `.ecl`
    EdgeClampLeft,
    /// `.ecr`
    EdgeClampRight,
    /// `.rc16`
    Replicate16,
}
