//! The global memory that a block has touched, which tells what it finds in its cache.

use rustc_hash::FxHashMap;

use super::pattern::{LINE_BYTES, PatternId};
use super::{Access, Port};
use crate::machine::{Core, Step, Stop};

/// The bytes of each line that it has read, and those that it has written.
pub(in crate::machine) type Footprint = FxHashMap<u64, [u128; 2]>;

/// A block's first read or write of some bytes of a line.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub(super) bytes: u128,
    pub(super) line: u64,
    pub(super) buffer: u32,
    pub(super) site: u32,
    /// A bit for each sector that is new to the block.
    pub(super) sectors: u8,
    pub(super) is_write: bool,
}

#[inline(always)]
fn sectors(bytes: u128) -> u8 {
    (0..4).fold(0, |sectors, sector| {
        sectors | u8::from((bytes >> (32 * sector)) as u32 != 0) << sector
    })
}

impl Core<'_, '_, '_> {
    /// `address` is that of the first lane.
    #[inline(always)]
    pub(super) fn count_global(
        &mut self,
        buffer: usize,
        access: &Access,
        pattern: PatternId,
        address: u64,
    ) -> Step {
        let (machine, site, is_write) = (&mut *self.machine, access.site, access.writes());
        let pattern = &machine.patterns[pattern];
        let reads_frozen = !is_write && matches!(self.port, Port::Frozen(..));
        for &(delta, bytes) in &pattern.lines {
            let low = (address as u32).wrapping_add((delta as u32).wrapping_mul(LINE_BYTES));
            let line = (address >> 32 << 32 | u64::from(low)) / u64::from(LINE_BYTES);
            let is_written = |footprint: &Footprint| {
                footprint.get(&line).is_some_and(|known| known[1] & bytes != 0)
            };
            if reads_frozen && self.blocks.iter().any(|block| is_written(&block.footprint)) {
                return Err(Stop::NeedsOrder);
            }
            let known = &mut self.blocks[self.warp.rank].footprint.entry(line).or_default()
                [usize::from(is_write)];
            let touch = Touch {
                bytes: bytes & !*known,
                line,
                buffer: buffer as u32,
                site,
                sectors: sectors(bytes) & !sectors(*known),
                is_write,
            };
            if touch.bytes != 0 {
                *known |= bytes;
                let traffic = &mut machine.tally.site(site, false).traffic;
                traffic.new_bytes += u64::from(touch.bytes.count_ones());
                traffic.new_sectors += u64::from(touch.sectors.count_ones());
                match self.port {
                    Port::Direct(device) => device.touch(&touch, &mut machine.tally),
                    Port::Frozen(_, log) => log.touches.push(touch),
                }
            }
        }
        Ok(())
    }
}
