//! The race check of shared memory, which puts off most reads.
//!
//! A kernel mostly reads what was written before the last barrier, and writes it again only after the next. Such a read
//! cannot race with an earlier write, and is only noted. It is entered into the shadow if a write comes near it before
//! the next barrier, and is otherwise dropped.

use std::ops::Range;

use super::place::shared_element;
use super::races::Actor;
use super::request::Request;
use crate::lanes::{Mask, lanes};
use crate::machine::Core;
use crate::race::Record;

const CHUNK_BYTES: usize = 256;
const MOST_DEFERRED: usize = 2048;

#[derive(Default)]
pub(in crate::machine) struct QuietReads {
    chunks: Vec<Chunk>,
    deferred: Vec<(Request, Actor)>,
    /// The barrier that they come after.
    since: Record,
}

#[derive(Clone, Copy, Default)]
struct Chunk {
    /// The moment of the last write.
    written: Record,
    /// The lanes' asynchronous copies that have not landed. Other engines' writes stay for good.
    in_flight: u32,
    /// The barrier after which a read was last put off.
    read_since: Record,
}

impl QuietReads {
    pub(in crate::machine) fn start(&mut self, shared_bytes: usize) {
        self.chunks.clear();
        self.chunks.resize(shared_bytes.div_ceil(CHUNK_BYTES), Chunk::default());
        self.deferred.clear();
    }

    #[inline(always)]
    fn around(&mut self, bytes: Range<usize>) -> &mut [Chunk] {
        let end = bytes.end.div_ceil(CHUNK_BYTES).min(self.chunks.len());
        &mut self.chunks[bytes.start / CHUNK_BYTES..end]
    }

    /// One lane's copy has become an ordinary write.
    #[inline]
    pub(in crate::machine) fn land(&mut self, offset: usize, moment: Record) {
        if let Some(chunk) = self.chunks.get_mut(offset / CHUNK_BYTES) {
            (chunk.in_flight, chunk.written) = (chunk.in_flight.saturating_sub(1), moment);
        }
    }
}

impl Core<'_, '_, '_> {
    /// `changed` is the lanes whose write changed a value.
    #[inline(always)]
    pub(super) fn check_shared(&mut self, rank: usize, request: &Request, changed: Mask) {
        let (actor, access, barrier) = (self.actor(), &request.access, self.warp.clock.barrier);
        let Some(moment) = actor.moment else { return };
        // Another block's writes are not ordered by this one's barriers.
        if self.blocks.len() == 1 {
            let quiet = &mut self.blocks[rank].quiet;
            if barrier > quiet.since {
                quiet.since = barrier;
                quiet.deferred.clear();
            }
            let since = quiet.since;
            let is_plain = access.engine.is_none()
                && !access.ordering.is_strong
                && barrier == since
                && quiet.deferred.len() < MOST_DEFERRED;
            let chunks = quiet.around(request.span());
            if access.writes() {
                let mut is_near_reads = false;
                for chunk in chunks {
                    (chunk.written, is_near_reads) =
                        (moment, is_near_reads | (chunk.read_since == since));
                }
                if access.engine.is_some() {
                    for lane in lanes(request.mask) {
                        let chunk = &mut quiet.chunks[request.offset(lane) / CHUNK_BYTES];
                        chunk.in_flight = chunk.in_flight.saturating_add(1);
                    }
                }
                if is_near_reads {
                    self.enter_deferred(rank);
                }
            } else if is_plain
                && chunks.iter().all(|chunk| chunk.written < barrier && chunk.in_flight == 0)
            {
                chunks.iter_mut().for_each(|chunk| chunk.read_since = since);
                return quiet.deferred.push((request.clone(), actor));
            }
        }
        self.check_now(rank, request, actor, changed);
    }

    fn enter_deferred(&mut self, rank: usize) {
        let mut deferred = std::mem::take(&mut self.blocks[rank].quiet.deferred);
        deferred.drain(..).for_each(|(request, actor)| self.check_now(rank, &request, actor, 0));
        self.blocks[rank].quiet.deferred = deferred;
    }

    fn check_now(&mut self, rank: usize, request: &Request, actor: Actor, changed: Mask) {
        let (floor, access) = (self.setup.layout.moment(self.blocks[0].index, 0), &request.access);
        let shadow = &mut self.blocks[rank].shadow;
        let clashes = self.setup.vectors.run(
            #[inline(always)]
            || {
                actor.check(
                    self.setup,
                    request,
                    shadow,
                    &self.warp.clock,
                    floor,
                    &mut { i64::MAX },
                    changed,
                )
            },
        );
        for clash in clashes {
            let element = |offset| shared_element(self.setup, offset as u32, access.bytes);
            clash.report(
                self.setup,
                &mut self.machine.tally.defects,
                actor,
                access,
                self.warp.calls(self.frame),
                true,
                element,
            );
        }
    }
}
