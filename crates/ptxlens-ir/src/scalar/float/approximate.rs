//! The `.approx` functions. They come from `libm`, as the host's own differ between platforms.

use super::{Approximation, Format};

const HIGH_WORD: u64 = 0xffff_ffff_0000_0000;

impl Approximation {
    /// Only the divisions read `b`. Only `Rcp` and `Rsqrt` exist beyond single precision.
    pub(super) fn apply(self, a: f64, b: f64) -> f64 {
        let single = |function: fn(f32) -> f32| function(a as f32).into();
        match self {
            Self::Div if b.abs() > f64::from(f32::MIN_POSITIVE).recip() => a * 0f64.copysign(b),
            Self::Div | Self::DivFull => a / b,
            Self::Rcp => a.recip(),
            Self::Sqrt => a.sqrt(),
            Self::Rsqrt => a.sqrt().recip(),
            Self::Sin => single(libm::sinf),
            Self::Cos => single(libm::cosf),
            Self::Lg2 => single(libm::log2f),
            Self::Ex2 => single(libm::exp2f),
            Self::Tanh => single(libm::tanhf),
        }
    }

    /// `rcp.approx.ftz.f64` and `rsqrt.approx.ftz.f64`, which have 20 bits of fraction.
    pub(super) fn of_high_word(self, flushed: u64) -> u64 {
        let result = self.apply(f64::from_bits(flushed & HIGH_WORD), 0.0);
        let bits = if result.is_nan() { Format::F64.nan() } else { result.to_bits() };
        Format::F64.flushed(bits, true) & HIGH_WORD
    }
}
