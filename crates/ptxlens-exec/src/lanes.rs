//! A 32-bit word for each lane of a warp, and the choice of vector instructions for loops over them.

pub(crate) use ptxlens_hardware::lanes;

pub(crate) const LANES: usize = 32;

/// A set of lanes, one bit each.
pub(crate) type Mask = u32;
pub(crate) const ALL: Mask = u32::MAX;

pub(crate) type Row = [u32; LANES];

/// The bytes of a [`Row`] that hold no defined value: one [`Mask`] for each of the four.
pub(crate) type Undefined = u128;

/// Every byte of these lanes.
#[inline(always)]
pub(crate) fn whole(mask: Mask) -> Undefined {
    let half = u64::from(mask) << 32 | u64::from(mask);
    u128::from(half) << 64 | u128::from(half)
}

/// The lanes that have an undefined byte.
#[inline(always)]
pub(crate) fn touched(undefined: Undefined) -> Mask {
    let half = (undefined >> 64) as u64 | undefined as u64;
    (half >> 32 | half) as u32
}

/// The low `count` bytes of all lanes.
#[inline(always)]
pub(crate) fn low_bytes(count: u32) -> Undefined {
    !Undefined::MAX.unbounded_shl(count * LANES as u32)
}

/// One lane's undefined bytes, as four bits.
pub(crate) fn bytes_of_lane(undefined: Undefined, lane: usize) -> u32 {
    (0..4).fold(0, |bytes, byte| bytes | ((undefined >> (byte * LANES + lane)) as u32 & 1) << byte)
}

/// The inverse of [`bytes_of_lane`].
pub(crate) fn lane_with_bytes(lane: usize, bytes: u32) -> Undefined {
    (0..4).fold(0, |all, byte| all | u128::from(bytes >> byte & 1) << (byte * LANES + lane))
}

#[inline(always)]
pub(crate) fn has(mask: Mask, lane: usize) -> bool {
    mask & 1 << lane != 0
}

/// The lowest lane of a set that is not empty.
#[inline(always)]
pub(crate) fn first(mask: Mask) -> usize {
    mask.trailing_zeros() as usize % LANES
}

#[inline(always)]
pub(crate) fn row(mut of_lane: impl FnMut(usize) -> u32) -> Row {
    // A plain loop, since `array::from_fn` is not always inlined, and is then compiled without the vectors.
    let mut row = [0; LANES];
    for (lane, word) in row.iter_mut().enumerate() {
        *word = of_lane(lane);
    }
    row
}

/// The lanes for which a test holds.
#[inline(always)]
pub(crate) fn ballot(holds: impl Fn(usize) -> bool) -> Mask {
    let mut mask = 0;
    for lane in 0..LANES {
        mask |= if holds(lane) { 1 << lane } else { 0 };
    }
    mask
}

#[inline(always)]
pub(crate) fn are_equal(a: &Row, b: &Row) -> bool {
    let mut difference = 0;
    for lane in 0..LANES {
        difference |= a[lane] ^ b[lane];
    }
    difference == 0
}

/// Copies the lanes of `mask`.
#[inline(always)]
pub(crate) fn blend(to: &mut Row, from: &Row, mask: Mask) {
    if mask == ALL {
        *to = *from;
    } else {
        *to = row(|lane| {
            let chosen = u32::from(has(mask, lane)).wrapping_neg();
            from[lane] & chosen | to[lane] & !chosen
        });
    }
}

#[inline(always)]
pub(crate) fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// Proof of which vector instructions the host has. Every path gives the same bits.
#[derive(Clone, Copy)]
pub(crate) struct Vectors {
    #[cfg(target_arch = "x86_64")]
    has_avx2: bool,
}

#[cfg(target_arch = "x86_64")]
impl Vectors {
    pub(crate) fn detect(is_allowed: bool) -> Self {
        let has_avx2 = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        Self { has_avx2: is_allowed && has_avx2 }
    }

    /// Runs a closure, which must be `#[inline(always)]` to be compiled for each choice.
    #[inline(always)]
    #[expect(
        unsafe_code,
        reason = "the only way to call code for instructions that are found at run time"
    )]
    pub(crate) fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        #[inline(never)]
        fn plain<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `detect` is the only way to set `has_avx2`, and it has found each of these features.
        if self.has_avx2 { unsafe { with_avx2(work) } } else { plain(work) }
    }
}

/// Other hosts, such as AArch64 with NEON, have their vectors in every build.
#[cfg(not(target_arch = "x86_64"))]
impl Vectors {
    pub(crate) fn detect(_: bool) -> Self {
        Self {}
    }

    #[inline(always)]
    pub(crate) fn run<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}
