//! Scalar operations on the lanes of a warp.

use ptxlens_ir::scalar::MAX_SOURCES;

use super::Core;
use super::registers::Origin;
use crate::lanes::{LANES, Mask, blend, join, lanes, row, touched, whole};
use crate::program::op::{ScalarOp, Video};

impl Core<'_, '_, '_> {
    #[inline(always)]
    pub(super) fn compute(&mut self, op: &ScalarOp, active: Mask) {
        if self.setup.tracks_undefined {
            self.propagate(op, active);
        }
        match &op.kernel {
            Some(kernel) => {
                kernel(&mut self.machine.registers.rows, op, self.base, active, self.setup.vectors)
            }
            None => self.compute_by_lane(op, active),
        }
    }

    #[inline(always)]
    pub(super) fn sources_of_lane(&self, op: &ScalarOp, lane: usize) -> [u64; MAX_SOURCES] {
        let mut values = [0; MAX_SOURCES];
        for (value, source) in values.iter_mut().zip(&op.sources[..op.source_count]) {
            *value = join(self.row(source.low)[lane], self.row(source.high)[lane]);
        }
        values
    }

    /// A lane with the sources of the one before takes its result, so what is uniform is worked out once.
    fn compute_by_lane(&mut self, op: &ScalarOp, active: Mask) {
        let (mut values, mut last) = ([0; LANES], None);
        for lane in lanes(active) {
            let sources = self.sources_of_lane(op, lane);
            values[lane] = match last {
                Some((same, value)) if same == sources => value,
                _ => op.scalar.evaluate(&sources),
            };
            last = Some((sources, values[lane]));
        }
        let rows = &mut self.machine.registers.rows;
        blend(&mut rows[op.to.low.at(self.base)], &row(|lane| values[lane] as u32), active);
        blend(
            &mut rows[op.to.high.at(self.base)],
            &row(|lane| (values[lane] >> 32) as u32),
            active,
        );
    }

    pub(super) fn video(&mut self, video: &Video, active: Mask) {
        let sources = video.sources.map(|slot| self.row(slot));
        let values = row(|lane| video.apply(sources.map(|source| source[lane])));
        let (undefined, origin) = self.undefined_among(video.sources, active);
        self.set(video.to, &values, active);
        self.machine.registers.mark(
            video.to.at(self.base),
            whole(touched(undefined)),
            active,
            Origin { is_computed: true, ..origin },
        );
    }
}
