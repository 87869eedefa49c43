//! Dominator trees, by the iterative method of Cooper, Harvey and Kennedy.

use super::BlockId;
use crate::index::{Id, Lists, Table};

/// The blocks that `root` reaches, in reverse postorder. A block's first successor comes as early as it can.
pub(super) fn reverse_postorder(
    blocks: usize,
    root: BlockId,
    successors: &Lists<BlockId, BlockId>,
) -> Vec<BlockId> {
    let mut seen: Table<BlockId, bool> = Table::filled(blocks, false);
    let mut order = Vec::with_capacity(blocks);
    let mut stack = vec![(root, successors[root].iter())];
    seen[root] = true;
    while let Some((block, rest)) = stack.last_mut() {
        match rest.next_back() {
            Some(&next) if !std::mem::replace(&mut seen[next], true) => {
                stack.push((next, successors[next].iter()))
            }
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

pub(crate) struct Dominators {
    parent: Table<BlockId, Option<BlockId>>,
    /// Each block's subtree as a range of preorder numbers. It is empty for a block that the root does not reach.
    subtree: Table<BlockId, (u32, u32)>,
}

impl Dominators {
    /// `order` is a reverse postorder from the root.
    pub(super) fn compute(
        blocks: usize,
        order: &[BlockId],
        predecessors: &Lists<BlockId, BlockId>,
    ) -> Self {
        const NONE: usize = usize::MAX;
        let mut position: Table<BlockId, usize> = Table::filled(blocks, NONE);
        order.iter().enumerate().for_each(|(index, &block)| position[block] = index);
        let mut above = vec![NONE; order.len()];
        above[0] = 0;
        let mut known = Vec::new();
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (index, &block) in order.iter().enumerate().skip(1) {
                known.clear();
                known.extend(
                    predecessors[block]
                        .iter()
                        .map(|&p| position[p])
                        .filter(|&p| p != NONE && above[p] != NONE),
                );
                // Latest first, so that a block with very many predecessors climbs the tree only once.
                known.sort_unstable_by(|a, b| b.cmp(a));
                let common = known.iter().copied().reduce(|mut a, mut b| {
                    while a != b {
                        if a > b { a = above[a] } else { b = above[b] }
                    }
                    a
                });
                has_changed |=
                    std::mem::replace(&mut above[index], common.unwrap_or(NONE)) != above[index];
            }
        }

        let mut size = vec![1u32; order.len()];
        (1..order.len()).rev().for_each(|index| size[above[index]] += size[index]);
        let mut tree = Self {
            parent: Table::filled(blocks, None),
            subtree: Table::filled(blocks, (u32::MAX, 0)),
        };
        let mut next_free = vec![1u32; order.len()];
        tree.subtree[order[0]] = (0, size[0]);
        for (index, &block) in order.iter().enumerate().skip(1) {
            let start = next_free[above[index]];
            next_free[above[index]] += size[index];
            next_free[index] = start + 1;
            tree.parent[block] = Some(order[above[index]]);
            tree.subtree[block] = (start, start + size[index]);
        }
        tree
    }

    /// The same tree for the blocks of `order`, under their `numbers`.
    pub(super) fn renumbered(
        &self,
        order: &[BlockId],
        numbers: &Table<BlockId, Option<BlockId>>,
    ) -> Self {
        Self {
            parent: order.iter().map(|&old| numbers[self.parent[old]?]).collect(),
            subtree: order.iter().map(|&old| self.subtree[old]).collect(),
        }
    }

    /// The tree of a graph in which nothing is reached.
    pub(super) fn empty(blocks: usize) -> Self {
        Self { parent: Table::filled(blocks, None), subtree: Table::filled(blocks, (u32::MAX, 0)) }
    }

    pub(crate) fn parent(&self, block: BlockId) -> Option<BlockId> {
        self.parent[block]
    }

    /// A block dominates itself.
    #[inline]
    pub(crate) fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        (self.subtree[above].0..self.subtree[above].1).contains(&self.subtree[below].0)
    }
}

/// The same edges, grouped by where they start and by where they end.
pub(super) fn both_ways(
    blocks: usize,
    edges: &[(BlockId, BlockId)],
) -> [Lists<BlockId, BlockId>; 2] {
    let forwards = Lists::group(blocks, edges.iter().copied());
    let reversed = (0..blocks).map(BlockId::new);
    let reversed = reversed.flat_map(|from| forwards[from].iter().map(move |&to| (to, from)));
    let backwards = Lists::group(blocks, reversed);
    [forwards, backwards]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_block_dominates_what_is_cut_off_without_it(edges in prop::collection::vec((0..9u32, 0..9u32), 0..20)) {
            let edges: Vec<_> = edges.into_iter().map(|(from, to)| (BlockId(from), BlockId(to))).collect();
            let [successors, predecessors] = both_ways(9, &edges);
            let order = reverse_postorder(9, BlockId(0), &successors);
            let tree = Dominators::compute(9, &order, &predecessors);
            for &removed in &order[1..] {
                let rest: Vec<_> = edges.iter().copied().filter(|&(_, to)| to != removed).collect();
                let still_reached = reverse_postorder(9, BlockId(0), &Lists::group(9, rest.into_iter()));
                for &block in &order {
                    prop_assert_eq!(tree.dominates(removed, block), !still_reached.contains(&block));
                }
            }
        }
    }
}
