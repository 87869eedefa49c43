//! What clusters that ran side by side did to global memory. Replayed in their order, it has the serial result, provided
//! that none read what an earlier one wrote.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::footprint::Touch;
use super::races::Actor;
use super::request::Request;
use super::{Device, Payload};
use crate::defects::Calls;
use crate::lanes::{Row, Undefined};
use crate::limits::MAX_LOG_BYTES;
use crate::machine::{Step, Stop, Tally};
use crate::race::Clock;
use crate::setup::Setup;

#[derive(Default)]
pub(crate) struct Log {
    entries: Vec<Entry>,
    /// What the writes among them write.
    words: Vec<(Row, Undefined)>,
    pub(super) touches: Vec<Touch>,
    clusters: Vec<Part>,
}

struct Entry {
    buffer: usize,
    request: Request,
    actor: Actor,
    clock: Clock,
    calls: Calls,
    first_word: usize,
}

struct Part {
    cluster: u64,
    entries: Range<usize>,
    touches: Range<usize>,
}

impl Log {
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&self.entries[..])
            + size_of_val(&self.words[..])
            + size_of_val(&self.touches[..])
    }

    pub(crate) fn clear(&mut self) {
        self.entries.clear();
        self.words.clear();
        self.touches.clear();
        self.clusters.clear();
    }

    #[inline(always)]
    pub(super) fn defer(
        &mut self,
        buffer: usize,
        request: &Request,
        actor: Actor,
        clock: &Clock,
        payload: &Payload,
        calls: Calls,
    ) -> Step {
        self.entries.push(Entry {
            buffer,
            request: request.clone(),
            actor,
            clock: clock.clone(),
            calls,
            first_word: self.words.len(),
        });
        self.words.extend(
            (0..written_words(request)).map(|word| (payload.words[word], payload.undefined[word])),
        );
        if self.bytes() > MAX_LOG_BYTES { Err(Stop::NeedsOrder) } else { Ok(()) }
    }

    pub(crate) fn end_cluster(&mut self, cluster: u64) {
        let (entries, touches) =
            self.clusters.last().map_or((0, 0), |last| (last.entries.end, last.touches.end));
        self.clusters.push(Part {
            cluster,
            entries: entries..self.entries.len(),
            touches: touches..self.touches.len(),
        });
    }

    /// Does nothing and gives false if a cluster should have seen another's write.
    pub(crate) fn replay(
        logs: &[&Self],
        setup: &Setup<'_>,
        device: &mut Device<'_>,
        tally: &mut Tally,
    ) -> bool {
        let mut parts: Vec<_> =
            logs.iter().flat_map(|&log| log.clusters.iter().map(move |part| (log, part))).collect();
        parts.sort_unstable_by_key(|(_, part)| part.cluster);
        let touches = || parts.iter().flat_map(|(log, part)| &log.touches[part.touches.clone()]);
        if !are_independent(touches) {
            return false;
        }
        let mut payload = Payload::default();
        setup.vectors.run(
            #[inline(always)]
            || {
                touches().for_each(|touch| device.touch(touch, tally));
                for (log, part) in &parts {
                    for Entry { buffer, request, actor, clock, calls, first_word } in
                        &log.entries[part.entries.clone()]
                    {
                        for (word, &(values, undefined)) in
                            log.words[*first_word..][..written_words(request)].iter().enumerate()
                        {
                            (payload.words[word], payload.undefined[word]) = (values, undefined);
                        }
                        let payload = request.access.writes().then_some(&mut payload);
                        device.perform(
                            setup,
                            *buffer,
                            request,
                            *actor,
                            clock,
                            payload,
                            &mut tally.defects,
                            || calls.clone(),
                        );
                    }
                }
            },
        );
        true
    }
}

#[inline(always)]
fn written_words(request: &Request) -> usize {
    match request.access.action {
        super::Action::Load => 0,
        super::Action::Update { update: crate::program::op::Update::CompareAndSwap, .. } => {
            4 + request.access.words()
        }
        _ => request.access.words(),
    }
}

fn are_independent<'t, I: Iterator<Item = &'t Touch>>(touches: impl Fn() -> I) -> bool {
    let mut kinds = FxHashSet::default();
    for touch in touches() {
        kinds.insert((touch.buffer, touch.is_write));
    }
    let mut written = FxHashMap::<u64, u128>::default();
    touches().filter(|touch| kinds.contains(&(touch.buffer, !touch.is_write))).all(|touch| {
        match touch.is_write {
            true => {
                *written.entry(touch.line).or_default() |= touch.bytes;
                true
            }
            false => written.get(&touch.line).is_none_or(|bytes| bytes & touch.bytes == 0),
        }
    })
}
