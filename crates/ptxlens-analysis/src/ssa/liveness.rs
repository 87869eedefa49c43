//! Liveness at the tops of blocks, by path exploration (Brandner, Boissinot, Darte, Dupont de Dinechin and Rastello,
//! "Computing liveness sets for SSA-form programs", 2011), for 64 registers or values at a time.
//!
//! From each block that reads a name, the walk goes back along edges and marks it live, until it meets a block that
//! writes it. With edges `a → b → c`, a write in `a` and a read in `c`, the name is live into `c` and `b`. The work is
//! at most the size of the answer.

use std::collections::BinaryHeap;
use std::marker::PhantomData;

use ptxlens_ir::ids;
use ptxlens_ir::index::{Id, Lists, Table};

use super::{BlockId, Cfg};
use crate::limits::MAX_LIVE_ENTRIES;

ids! {
    /// 64 consecutive values.
    pub(crate) Batch;
}

/// The registers or values that are live on entry to each block.
pub(crate) struct LiveIn<V>(Lists<BlockId, (Batch, u64)>, PhantomData<V>);

#[derive(Clone, Copy, Default)]
struct Bits {
    live: u64,
    written: u64,
    is_queued: bool,
}

impl<V: Id> LiveIn<V> {
    /// `exposed` has the blocks that read a value before they write it, and `written` the blocks that write such a
    /// value. `None` if too many are live.
    pub(crate) fn compute(
        cfg: &Cfg,
        values: usize,
        exposed: &[(V, BlockId)],
        written: &[(V, BlockId)],
    ) -> Option<Self> {
        let batches = values.div_ceil(64);
        let [exposed, written] = [exposed, written].map(|pairs| {
            let bits = pairs.iter().map(|&(value, block)| {
                (Batch::new(value.index() / 64), (block, value.index() as u32 % 64))
            });
            Lists::group(batches, bits)
        });
        let mut blocks: Table<BlockId, Bits> = Table::filled(cfg.block_count(), Bits::default());
        let (mut entries, mut reached, mut count) =
            (Vec::with_capacity(4 * cfg.block_count()), Vec::with_capacity(cfg.block_count()), 0);
        // The latest block first, so that most are done once.
        let mut work = BinaryHeap::with_capacity(cfg.block_count());
        for batch in (0..batches).map(Batch::new) {
            written[batch].iter().for_each(|&(block, bit)| blocks[block].written |= 1 << bit);
            let mut add = |bits: &mut Bits, work: &mut BinaryHeap<_>, block, live: u64| {
                if live & !bits.live != 0 {
                    reached.extend((bits.live == 0).then_some(block));
                    bits.live |= live;
                    if !std::mem::replace(&mut bits.is_queued, true) {
                        work.push(block);
                    }
                }
            };
            for &(block, bit) in &exposed[batch] {
                add(&mut blocks[block], &mut work, block, 1 << bit);
            }
            while let Some(block) = work.pop() {
                blocks[block].is_queued = false;
                for &from in &cfg.predecessors[block] {
                    let live = blocks[block].live & !blocks[from].written;
                    add(&mut blocks[from], &mut work, from, live);
                }
            }
            for block in reached.drain(..) {
                let live = std::mem::take(&mut blocks[block].live);
                count += live.count_ones() as usize;
                entries.push((block, (batch, live)));
            }
            written[batch].iter().for_each(|&(block, _)| blocks[block].written = 0);
            if count > MAX_LIVE_ENTRIES {
                return None;
            }
        }
        Some(Self(Lists::group(cfg.block_count(), entries.iter().copied()), PhantomData))
    }

    pub(crate) fn count(&self, block: BlockId) -> usize {
        self.0[block].iter().map(|(_, live)| live.count_ones() as usize).sum()
    }

    /// Calls `visit` with the values live at the top of a block, in rising order.
    #[inline(always)]
    pub(crate) fn for_each(&self, block: BlockId, mut visit: impl FnMut(V)) {
        for &(batch, mut live) in &self.0[block] {
            while live != 0 {
                visit(V::new(64 * batch.index() + live.trailing_zeros() as usize));
                live &= live - 1;
            }
        }
    }
}
