#[derive(Clone, Copy, PartialEq)]
enum Family {
    Predicate,
    Bits,
    Unsigned,
    Signed,
    Float,
    Opaque,
}

macro_rules! types {
    ($($family:ident => { $($variant:ident = $text:literal / $bits:literal,)* })*) => {
        words! {
            /// The type of a variable, or of an instruction's operands.
            Type { $($($variant = $text,)*)* }
        }

        impl Type {
            /// Its width in bits. A packed type counts all its parts.
            #[inline]
            pub fn bits(self) -> u32 {
                const BITS: &[u32] = &[$($($bits,)*)*];
                BITS[self as usize]
            }

            #[inline]
            fn family(self) -> Family {
                const FAMILIES: &[(Type, Family)] = &[$($((Type::$variant, Family::$family),)*)*];
                FAMILIES[self as usize].1
            }
        }
    };
}

// The number after each name is its width in bits.
types! {
    Predicate => {
        Pred = "pred"/1,
    }
    Bits => {
        B1 = "b1"/1, B2 = "b2"/2, B4 = "b4"/4, B8 = "b8"/8, B16 = "b16"/16, B32 = "b32"/32, B64 = "b64"/64,
        B128 = "b128"/128, B8x16 = "b8x16"/128, B6x16P32 = "b6x16_p32"/128, B4x16P64 = "b4x16_p64"/128,
        B1024 = "b1024"/1024,
    }
    Unsigned => {
        U2 = "u2"/2, U4 = "u4"/4, U8 = "u8"/8, U16 = "u16"/16, U32 = "u32"/32, U16x2 = "u16x2"/32,
        U8x4 = "u8x4"/32, U64 = "u64"/64,
    }
    Signed => {
        S2 = "s2"/2, S4 = "s4"/4, S8 = "s8"/8, S16 = "s16"/16, S2f6x2 = "s2f6x2"/16, S32 = "s32"/32,
        S16x2 = "s16x2"/32, S8x4 = "s8x4"/32, S64 = "s64"/64,
    }
    Float => {
        E2m1 = "e2m1"/4, E2m3 = "e2m3"/6, E3m2 = "e3m2"/6, E4m3 = "e4m3"/8, E5m2 = "e5m2"/8, Ue8m0 = "ue8m0"/8,
        Ue4m3 = "ue4m3"/8, Ue5m3 = "ue5m3"/8, E2m1x2 = "e2m1x2"/8, F16 = "f16"/16, Bf16 = "bf16"/16,
        E4m3x2 = "e4m3x2"/16, E5m2x2 = "e5m2x2"/16, E2m3x2 = "e2m3x2"/16, E3m2x2 = "e3m2x2"/16,
        Ue8m0x2 = "ue8m0x2"/16, Ue5m3x2 = "ue5m3x2"/16, E2m1x4 = "e2m1x4"/16, F32 = "f32"/32, Tf32 = "tf32"/32,
        F16x2 = "f16x2"/32, Bf16x2 = "bf16x2"/32, E4m3x4 = "e4m3x4"/32, E5m2x4 = "e5m2x4"/32,
        E2m3x4 = "e2m3x4"/32, E3m2x4 = "e3m2x4"/32, F64 = "f64"/64, F32x2 = "f32x2"/64,
    }
    Opaque => {
        Texref = "texref"/64, Samplerref = "samplerref"/64, Surfref = "surfref"/64,
    }
}

impl Type {
    /// Its size in whole bytes.
    #[inline]
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// Whether it is a floating-point type, packed or not.
    #[inline]
    pub fn is_float(self) -> bool {
        self.family() == Family::Float
    }

    /// Whether it is a signed integer type, packed or not.
    #[inline]
    pub fn is_signed(self) -> bool {
        self.family() == Family::Signed
    }

    /// Whether it holds one integer, or untyped bits, of 8 to 64 bits.
    #[inline]
    pub fn is_integer(self) -> bool {
        use Type::*;
        matches!(self, B8 | B16 | B32 | B64 | U8 | U16 | U32 | U64 | S8 | S16 | S32 | S64)
    }
}
