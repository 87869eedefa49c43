//! What atomic and volatile writes hand on to the threads that read them.
//!
//! Every such read acquires, with or without a fence after it: code that polls a flag often has none, and works.

use rustc_hash::FxHashMap;

use super::request::Request;
use crate::lanes::{ballot, lanes};
use crate::machine::Core;
use crate::machine::warp::Warp;
use crate::race::{Knowledge, Published};

/// By buffer and word, with the block that `to_block` is for.
#[derive(Default)]
pub(in crate::machine) struct Releases(FxHashMap<(usize, usize), (Published, u64)>);

impl Releases {
    pub(super) fn acquire(&self, buffer: usize, request: &Request, warp: &mut Warp, block: u64) {
        for lane in lanes(if self.0.is_empty() { 0 } else { request.shape.leaders }) {
            let Some((published, owner)) = self.0.get(&(buffer, request.offset(lane) / 4)) else {
                continue;
            };
            let readers =
                request.mask & ballot(|other| request.offsets[other] == request.offsets[lane]);
            warp.clock.acquire(readers, warp.live, &published.to_all);
            if *owner == block {
                warp.clock.acquire(readers, warp.live, &published.to_block);
            }
        }
    }

    pub(super) fn release(
        &mut self,
        buffer: usize,
        request: &Request,
        handed: &Published,
        block: u64,
    ) {
        for lane in lanes(if handed.to_block.is_empty() { 0 } else { request.shape.leaders }) {
            let (published, owner) = self.0.entry((buffer, request.offset(lane) / 4)).or_default();
            if std::mem::replace(owner, block) != block {
                published.to_block = Knowledge::default();
            }
            published.join(handed);
        }
    }
}

impl Core<'_, '_, '_> {
    pub(super) fn handed_on(&mut self, request: &Request) -> Published {
        let mut handed = self.warp.published.clone();
        if let Some(scope) = request.access.ordering.releases {
            handed.add(scope, &self.release(request.mask));
        }
        handed
    }
}
