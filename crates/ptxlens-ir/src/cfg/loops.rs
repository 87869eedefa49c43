//! The loop nesting forest, from natural loops (Aho, Lam, Sethi and Ullman, "Compilers", 9.6.6),
//! collapsed innermost first with union-find, as in Tarjan's reducibility test (1974).
//!
//! An edge whose target dominates its source is a back edge. Its loop is that target, the header,
//! and every block that reaches the source without passing the header. With `1 → 2, 2 → 4, 4 → 1`
//! and `1 → 3`, the loop is {1, 2, 4}, and block 3 is renumbered to come after all of it.

use super::BlockId;
use super::dominators::Dominators;
use crate::index::{Id, Lists, Table, range};

crate::ids! {
    /// A natural loop.
    pub LoopId;
}

/// The blocks from `header` up to `end`.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    /// The block that dominates all of it.
    pub header: BlockId,
    /// The first block after it.
    pub end: BlockId,
    /// The loop around it.
    pub parent: Option<LoopId>,
    /// 1 for an outermost loop.
    pub depth: u32,
}

impl Loop {
    /// Whether a block is in it, or in a loop inside it.
    pub fn contains(&self, block: BlockId) -> bool {
        self.header <= block && block < self.end
    }

    /// Its blocks, the header first.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = BlockId> + Clone + use<> {
        range(self.header, self.end)
    }
}

pub(super) struct Nesting {
    /// The old blocks in their new order. The other fields use the new numbers.
    pub(super) order: Vec<BlockId>,
    pub(super) loops: Table<LoopId, Loop>,
    pub(super) innermost: Table<BlockId, Option<LoopId>>,
}

/// An irreducible cycle has no header that dominates it, and is no loop here.
pub(super) fn nest(
    blocks: usize,
    rpo: &[BlockId],
    predecessors: &Lists<BlockId, BlockId>,
    tree: &Dominators,
) -> Nesting {
    let mut is_header: Table<BlockId, bool> = Table::filled(blocks, false);
    // The header of the innermost loop around a block; for a header, that of the loop around its own.
    let mut around: Table<BlockId, Option<BlockId>> = Table::filled(blocks, None);
    // The outermost header found so far, kept short by path halving.
    let mut outermost: Table<BlockId, BlockId> = (0..blocks).map(BlockId::new).collect();
    let mut work = Vec::new();
    for &header in rpo.iter().rev() {
        work.extend(predecessors[header].iter().filter(|&&latch| tree.dominates(header, latch)));
        is_header[header] = !work.is_empty();
        while let Some(mut block) = work.pop() {
            while outermost[block] != block {
                outermost[block] = outermost[outermost[block]];
                block = outermost[block];
            }
            if block != header && tree.dominates(header, block) {
                (around[block], outermost[block]) = (Some(header), header);
                work.extend(&predecessors[block]);
            }
        }
    }

    let top = BlockId::new(blocks);
    let members = rpo.iter().map(|&block| (around[block].unwrap_or(top), block));
    let members = Lists::group(blocks + 1, members);
    let mut nesting = Nesting {
        order: Vec::with_capacity(rpo.len()),
        loops: Table::default(),
        innermost: Table::with_capacity(rpo.len()),
    };
    let mut stack = vec![(None, members[top].iter())];
    while let Some((current, rest)) = stack.last_mut() {
        let (mut current, here) = (*current, nesting.innermost.end());
        let Some(&block) = rest.next() else {
            current.into_iter().for_each(|id| nesting.loops[id].end = here);
            stack.pop();
            continue;
        };
        if is_header[block] {
            current = Some(nesting.loops.push(Loop {
                header: here,
                end: here,
                parent: current,
                depth: stack.len() as u32,
            }));
            stack.push((current, members[block].iter()));
        }
        nesting.order.push(block);
        nesting.innermost.push(current);
    }
    nesting
}
