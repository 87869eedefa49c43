use super::Keyword;

/// The kind of work that an opcode does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Class {
    /// Adding, multiplying and their kin.
    Arithmetic,
    /// Division and remainder.
    Division,
    /// Roots, reciprocals, logarithms and trigonometry.
    Transcendental,
    /// Bit operations and shifts.
    Logic,
    /// Comparisons and selections.
    Comparison,
    /// `mov`.
    Move,
    /// Conversions of values and addresses.
    Conversion,
    /// Operations on bytes and half-words within a register.
    Video,
    /// Loads, stores, atomics and copies.
    Memory,
    /// Texture and surface accesses.
    Texture,
    /// Tensor-core operations.
    Matrix,
    /// Exchanges between the lanes of a warp.
    Warp,
    /// Barriers, fences and waits.
    Synchronization,
    /// Branches, calls and returns.
    Control,
    /// Debugging, profiling and resource control.
    Other,
}

/// Which operand an opcode writes. An address is never written, even where it comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Writes {
    Nothing,
    First,
    FirstWith(Keyword),
    /// The list that comes before a call's target.
    Results,
}

macro_rules! opcodes {
    ($($class:ident, $writes:expr => { $($variant:ident = $text:literal / $operands:literal,)* })*) => {
        words! {
            /// The part of a mnemonic before the first dot.
            Opcode { $($($variant = $text,)*)* }
        }

        impl Opcode {
            /// The kind of work that it does.
            #[inline]
            pub fn class(self) -> Class {
                const CLASSES: &[(Opcode, Class)] = &[$($((Opcode::$variant, Class::$class),)*)*];
                CLASSES[self as usize].1
            }

            pub(crate) fn writes(self) -> Writes {
                match self { $($(Self::$variant)|* => $writes,)* }
            }

            pub(crate) fn fewest_operands(self) -> usize {
                match self { $($(Self::$variant => $operands,)*)* }
            }
        }
    };
}

// The number after each name is the fewest operands that any form of it takes.
opcodes! {
    Arithmetic, Writes::First => {
        Abs = "abs"/2, Neg = "neg"/2, Add = "add"/3, Addc = "addc"/3, Sub = "sub"/3, Subc = "subc"/3,
        Mul = "mul"/3, Mul24 = "mul24"/3, Min = "min"/3, Max = "max"/3, Copysign = "copysign"/3, Mad = "mad"/4,
        Mad24 = "mad24"/4, Madc = "madc"/4, Fma = "fma"/4, Sad = "sad"/4, Dp2a = "dp2a"/4, Dp4a = "dp4a"/4,
        Clmad = "clmad"/4,
    }
    Division, Writes::First => {
        Div = "div"/3, Rem = "rem"/3,
    }
    Transcendental, Writes::First => {
        Rcp = "rcp"/2, Sqrt = "sqrt"/2, Rsqrt = "rsqrt"/2, Sin = "sin"/2, Cos = "cos"/2, Lg2 = "lg2"/2,
        Ex2 = "ex2"/2, Tanh = "tanh"/2,
    }
    Logic, Writes::First => {
        Not = "not"/2, Cnot = "cnot"/2, Popc = "popc"/2, Clz = "clz"/2, Brev = "brev"/2, Bfind = "bfind"/2,
        And = "and"/3, Or = "or"/3, Xor = "xor"/3, Shl = "shl"/3, Shr = "shr"/3, Bmsk = "bmsk"/3,
        Szext = "szext"/3, Shf = "shf"/4, Bfe = "bfe"/4, Prmt = "prmt"/4, Fns = "fns"/4, Bfi = "bfi"/5,
        Lop3 = "lop3"/5,
    }
    Comparison, Writes::First => {
        Testp = "testp"/2, Isspacep = "isspacep"/2, Istypep = "istypep"/2, Set = "set"/3, Setp = "setp"/3,
        Selp = "selp"/4, Slct = "slct"/4,
    }
    Move, Writes::First => {
        Mov = "mov"/2,
    }
    Conversion, Writes::First => {
        Createpolicy = "createpolicy"/1, Cvt = "cvt"/2, Cvta = "cvta"/2, Getctarank = "getctarank"/2,
        Spcompress = "spcompress"/2, Spdecompress = "spdecompress"/2, Mapa = "mapa"/3,
    }
    Video, Writes::First => {
        Vabsdiff = "vabsdiff"/3, Vadd = "vadd"/3, Vmax = "vmax"/3, Vmin = "vmin"/3, Vset = "vset"/3,
        Vshl = "vshl"/3, Vshr = "vshr"/3, Vsub = "vsub"/3, Vmad = "vmad"/4, Vabsdiff2 = "vabsdiff2"/4,
        Vabsdiff4 = "vabsdiff4"/4, Vadd2 = "vadd2"/4, Vadd4 = "vadd4"/4, Vavrg2 = "vavrg2"/4,
        Vavrg4 = "vavrg4"/4, Vmax2 = "vmax2"/4, Vmax4 = "vmax4"/4, Vmin2 = "vmin2"/4, Vmin4 = "vmin4"/4,
        Vset2 = "vset2"/4, Vset4 = "vset4"/4, Vsub2 = "vsub2"/4, Vsub4 = "vsub4"/4,
    }
    Memory, Writes::First => {
        Fabric = "fabric"/0, Stacksave = "stacksave"/1, Ld = "ld"/2, Ldu = "ldu"/2, Ldmatrix = "ldmatrix"/2,
        Multimem = "multimem"/2, Alloca = "alloca"/2, Atom = "atom"/3,
    }
    Memory, Writes::Nothing => {
        Cp = "cp"/0, Prefetch = "prefetch"/1, Prefetchu = "prefetchu"/1, Stackrestore = "stackrestore"/1,
        Tensormap = "tensormap"/1, St = "st"/2, Red = "red"/2, Stmatrix = "stmatrix"/2,
        Applypriority = "applypriority"/2, Discard = "discard"/2,
    }
    Texture, Writes::First => {
        Tex = "tex"/2, Tld4 = "tld4"/2, Txq = "txq"/2, Suld = "suld"/2, Suq = "suq"/2,
    }
    Texture, Writes::Nothing => {
        Sust = "sust"/2, Sured = "sured"/2,
    }
    Matrix, Writes::First => {
        Wgmma = "wgmma"/0, Wmma = "wmma"/2, Movmatrix = "movmatrix"/2, Mma = "mma"/4,
    }
    Matrix, Writes::FirstWith(Keyword::Ld) => {
        Tcgen05 = "tcgen05"/0,
    }
    Warp, Writes::First => {
        Activemask = "activemask"/1, Vote = "vote"/2, Elect = "elect"/2, Match = "match"/3, Redux = "redux"/3,
        Shfl = "shfl"/4,
    }
    Synchronization, Writes::FirstWith(Keyword::Red) => {
        Barrier = "barrier"/0, Bar = "bar"/1,
    }
    Synchronization, Writes::First => {
        Mbarrier = "mbarrier"/1, Clusterlaunchcontrol = "clusterlaunchcontrol"/2,
    }
    Synchronization, Writes::Nothing => {
        Membar = "membar"/0, Fence = "fence"/0, Griddepcontrol = "griddepcontrol"/0, Nanosleep = "nanosleep"/1,
    }
    Control, Writes::Results => {
        Call = "call"/1,
    }
    Control, Writes::Nothing => {
        Ret = "ret"/0, Exit = "exit"/0, Trap = "trap"/0, Bra = "bra"/1, Brx = "brx"/2,
    }
    Other, Writes::Nothing => {
        Brkpt = "brkpt"/0, Trace = "trace"/0, Pmevent = "pmevent"/1, Setmaxnreg = "setmaxnreg"/1,
    }
}
