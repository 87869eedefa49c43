//! The shape of a thread block.

use std::fmt;
use std::str::FromStr;

use crate::ValueError;

/// The most threads in a block, on every architecture.
pub const MAX_THREADS_PER_BLOCK: u32 = 1024;
const MAX_DEPTH: u32 = 64;

/// Threads per block in x, y and z. None is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block([u32; 3]);

impl Block {
    /// From one to three sizes, x first. `None` if there are more, or one is zero.
    pub fn new(sizes: &[u32]) -> Option<Self> {
        let is_valid = (1..=3).contains(&sizes.len()) && !sizes.contains(&0);
        is_valid.then(|| Self([0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1))))
    }

    /// The sizes in x, y and z.
    pub fn sizes(self) -> [u32; 3] {
        self.0
    }

    /// Threads in all.
    pub fn threads(self) -> u32 {
        self.0.into_iter().fold(1, u32::saturating_mul)
    }

    /// Whether any card can launch it.
    pub fn fits_hardware(self) -> bool {
        self.threads() <= MAX_THREADS_PER_BLOCK && self.0[2] <= MAX_DEPTH
    }
}

impl Default for Block {
    /// What is assumed where nothing says: 256 threads in x.
    fn default() -> Self {
        Self([256, 1, 1])
    }
}

impl FromStr for Block {
    type Err = ValueError;

    /// Takes `256`, `32x8` and `32x8x1`, or the same with commas.
    fn from_str(text: &str) -> Result<Self, ValueError> {
        let expected = "a block size, such as 256 or 32x8";
        Self::new(&parse_sizes(text, expected)?).ok_or_else(|| ValueError::new(text, expected))
    }
}

/// Sizes with `x` or commas between them. `1,024` is refused: no size starts with a zero, so that is one number.
pub(crate) fn parse_sizes(text: &str, expected: &str) -> Result<Vec<u32>, ValueError> {
    if text.split(',').skip(1).any(|size| size.len() == 3 && size.starts_with('0')) {
        return Err(ValueError::new(text, format!("{expected}: write thousands without a comma")));
    }
    let sizes = text.split(['x', 'X', '×', ',']).map(|size| size.trim().parse());
    sizes.collect::<Result<_, _>>().map_err(|_| ValueError::new(text, expected))
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.0;
        write!(f, "{x}x{y}x{z}")
    }
}
