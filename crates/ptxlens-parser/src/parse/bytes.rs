//! Tests on eight bytes of text at once. A loop over bytes ends where the processor cannot foresee it.

const EACH: u64 = u64::MAX / 255;
const TOPS: u64 = EACH << 7;

/// Eight bytes, the first lowest.
#[derive(Clone, Copy)]
pub(super) struct Eight(u64);

impl Eight {
    /// `None` near the end of the text.
    #[inline(always)]
    pub(super) fn at(text: &str, at: usize) -> Option<Self> {
        Self::of(text.as_bytes().get(at..)?)
    }

    #[inline(always)]
    pub(super) fn of(bytes: &[u8]) -> Option<Self> {
        Some(Self(u64::from_le_bytes(*bytes.first_chunk()?)))
    }

    /// The top bit of each byte whose lower seven bits are `least` or more.
    #[inline(always)]
    fn at_least(self, least: u8) -> u64 {
        ((self.0 | TOPS) - EACH * u64::from(least)) & TOPS
    }

    #[inline(always)]
    fn digits(self) -> u64 {
        self.at_least(b'0') & !self.at_least(b'9' + 1) & !self.0
    }

    /// How many bytes come before the first that is below `least`, at most 8.
    #[inline(always)]
    pub(super) fn leading_at_least(self, least: u8) -> usize {
        (self.at_least(least) ^ TOPS).trailing_zeros() as usize / 8
    }

    #[inline(always)]
    pub(super) fn before_digit(self) -> usize {
        self.digits().trailing_zeros() as usize / 8
    }

    #[inline(always)]
    pub(super) fn leading_digits(self) -> usize {
        (self.digits() ^ TOPS).trailing_zeros() as usize / 8
    }

    /// The first `count` bytes, and zeros for the rest.
    #[inline(always)]
    pub(super) fn first(self, count: usize) -> u64 {
        self.0 & !u64::MAX.unbounded_shl(8 * count as u32)
    }

    /// The number that the first `count` bytes spell. They are from 1 to 8 digits.
    #[inline(always)]
    pub(super) fn number(self, count: usize) -> u32 {
        let digits = (self.0 & (EACH * 0xF)) << (64 - 8 * count);
        let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
        (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Eight;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

        #[test]
        fn agrees_with_a_loop_over_the_bytes(text in "[0-9]{0,9}[/:0-9%r°¹ ]{8}") {
            let (eight, bytes) = (Eight::at(&text, 0).unwrap(), &text.as_bytes()[..8]);
            let digits = bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
            prop_assert_eq!(eight.leading_digits(), digits);
            prop_assert_eq!(eight.before_digit(), bytes.iter().take_while(|byte| !byte.is_ascii_digit()).count());
            if digits > 0 {
                prop_assert_eq!(Ok(eight.number(digits)), text[..digits].parse());
            }
        }
    }
}
