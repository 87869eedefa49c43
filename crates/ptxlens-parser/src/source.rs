//! Text, and positions in it.

use std::borrow::Cow;
use std::ops::Range;

/// Turns a file's bytes into text: UTF-8, or UTF-16 with a byte-order mark. Stray bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A range of bytes in the parsed text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

impl Span {
    /// The span as an index into the text.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Finds the line of a byte offset, in constant time.
#[derive(Clone, Debug)]
pub struct LineIndex {
    /// For each 64 bytes: the line that they start on, and a bit for each of them that is a line feed.
    stretches: Vec<(u32, u64)>,
}

impl LineIndex {
    /// Indexes the text that the offsets refer to.
    pub fn new(text: &str) -> Self {
        let (whole, rest) = text.as_bytes().as_chunks::<64>();
        let last = std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0));
        let mut line = 1u32;
        let stretches = whole.iter().chain([&last]).map(line_feeds).map(|feeds| {
            let next = line.saturating_add(feeds.count_ones());
            (std::mem::replace(&mut line, next), feeds)
        });
        Self { stretches: stretches.collect() }
    }

    /// The line that holds `offset`, counted from 1. An offset past the end is on the last line.
    #[inline]
    pub fn line(&self, offset: u32) -> u32 {
        let offset = (offset as usize).min(64 * self.stretches.len() - 1);
        let (line, feeds) = self.stretches[offset / 64];
        line.saturating_add((feeds & !(u64::MAX << (offset % 64))).count_ones())
    }
}

#[inline]
fn line_feeds(bytes: &[u8; 64]) -> u64 {
    // Multiplying by this gathers the lowest bits of eight bytes in the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let marks = bytes.map(|byte| u8::from(byte == b'\n'));
    let words = marks.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
    words.rfold(0, |feeds, word| feeds << 8 | word.wrapping_mul(GATHER) >> 56)
}

#[cfg(test)]
mod tests {
    use super::LineIndex;

    #[test]
    fn a_line_is_one_more_than_the_line_feeds_before_it() {
        for length in [0, 1, 63, 64, 65, 300] {
            let text: String =
                (0..length).map(|n| if n * n % 7 < 2 { '\n' } else { 'x' }).collect();
            let index = LineIndex::new(&text);
            for offset in 0..length + 70 {
                let feeds = text[..offset.min(length)].matches('\n').count();
                assert_eq!(index.line(offset as u32) as usize, feeds + 1);
            }
        }
    }
}
