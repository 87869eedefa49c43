//! Dominator trees, by the simple form of Lengauer and Tarjan's algorithm ("A fast algorithm for
//! finding dominators in a flowgraph", 1979), which is close to linear on any graph.
//!
//! A block dominates another if every path from the root to the other passes it. In the diamond
//! `0 → 1, 0 → 2, 1 → 3, 2 → 3`, block 0 is the immediate dominator of all three others. The same
//! search on reversed edges, from the exit, gives post-dominators.

use super::BlockId;
use crate::index::{Id, Lists, Table};

const NONE: u32 = u32::MAX;

/// A depth-first search. A block's first successor comes as early in reverse postorder as it can.
pub(super) struct Search {
    /// Each block that was reached, with its parent's place in this list.
    preorder: Vec<(BlockId, u32)>,
    place: Table<BlockId, u32>,
    pub(super) reverse_postorder: Vec<BlockId>,
}

impl Search {
    pub(super) fn from(root: BlockId, blocks: usize, successors: &Lists<BlockId, BlockId>) -> Self {
        let (mut preorder, mut postorder) =
            (Vec::with_capacity(blocks), Vec::with_capacity(blocks));
        let mut place = Table::filled(blocks, NONE);
        let mut stack = Vec::with_capacity(blocks);
        stack.push((root, successors[root].iter()));
        place[root] = 0;
        preorder.push((root, 0));
        while let Some((block, rest)) = stack.last_mut() {
            match rest.next_back() {
                Some(&next) if place[next] == NONE => {
                    place[next] = preorder.len() as u32;
                    preorder.push((next, place[*block]));
                    stack.push((next, successors[next].iter()));
                }
                Some(_) => {}
                None => {
                    postorder.push(*block);
                    stack.pop();
                }
            }
        }
        postorder.reverse();
        Self { preorder, place, reverse_postorder: postorder }
    }
}

/// A block while dominators are found. Blocks are named by their places in preorder.
#[derive(Clone, Copy)]
struct Vertex {
    semidominator: u32,
    dominator: u32,
    /// In the forest of the blocks done so far, and the block with the least semidominator on the way there.
    ancestor: u32,
    least: u32,
    /// A linked list of the blocks whose semidominator this is.
    bucket: u32,
    next_in_bucket: u32,
}

/// The block with the least semidominator on the path up from `start`, which is compressed.
fn eval(vertices: &mut [Vertex], start: u32, path: &mut Vec<usize>) -> Vertex {
    let mut at = start as usize;
    while vertices.get(vertices[at].ancestor as usize).is_some_and(|above| above.ancestor != NONE) {
        path.push(at);
        at = vertices[at].ancestor as usize;
    }
    while let Some(below) = path.pop() {
        let semidominator = |at: usize| vertices[vertices[at].least as usize].semidominator;
        if semidominator(at) < semidominator(below) {
            vertices[below].least = vertices[at].least;
        }
        vertices[below].ancestor = vertices[at].ancestor;
        at = below;
    }
    let least = vertices[at].least;
    Vertex { least, ..vertices[least as usize] }
}

/// The immediate dominator of each block, by their places in preorder.
fn immediate(search: &Search, predecessors: &Lists<BlockId, BlockId>) -> Vec<usize> {
    let vertices = (0..search.preorder.len() as u32).map(|own| Vertex {
        semidominator: own,
        dominator: 0,
        ancestor: NONE,
        least: own,
        bucket: NONE,
        next_in_bucket: NONE,
    });
    let (mut vertices, mut path): (Vec<_>, _) = (vertices.collect(), Vec::new());
    for (own, &(block, parent)) in search.preorder.iter().enumerate().skip(1).rev() {
        let reached =
            predecessors[block].iter().map(|&from| search.place[from]).filter(|&from| from != NONE);
        let candidates = reached.map(|from| eval(&mut vertices, from, &mut path).semidominator);
        let semidominator = candidates.fold(parent, u32::min);
        let next_in_bucket =
            std::mem::replace(&mut vertices[semidominator as usize].bucket, own as u32);
        vertices[own] = Vertex { semidominator, next_in_bucket, ancestor: parent, ..vertices[own] };
        let mut waiting = std::mem::replace(&mut vertices[parent as usize].bucket, NONE);
        while waiting != NONE {
            let found = eval(&mut vertices, waiting, &mut path);
            let vertex = &mut vertices[waiting as usize];
            vertex.dominator = if found.semidominator < parent { found.least } else { parent };
            waiting = vertex.next_in_bucket;
        }
    }
    let mut above = Vec::with_capacity(vertices.len());
    for Vertex { dominator, semidominator, .. } in vertices {
        above.push(if dominator == semidominator {
            dominator as usize
        } else {
            above[dominator as usize]
        });
    }
    above
}

/// A dominator or post-dominator tree.
#[derive(Clone, Debug)]
pub struct Dominators {
    parent: Table<BlockId, Option<BlockId>>,
    /// Each block's subtree as a range of preorder numbers. It is empty for a block that the root does not reach.
    subtree: Table<BlockId, (u32, u32)>,
}

impl Dominators {
    pub(super) fn compute(search: &Search, predecessors: &Lists<BlockId, BlockId>) -> Self {
        let (order, above) = (&search.preorder, immediate(search, predecessors));
        let mut size = vec![1u32; order.len()];
        (1..order.len()).rev().for_each(|index| size[above[index]] += size[index]);
        let mut tree = Self::empty(search.place.len());
        let mut next_free = vec![1u32; order.len()];
        tree.subtree[order[0].0] = (0, size[0]);
        for (index, &(block, _)) in order.iter().enumerate().skip(1) {
            let start = next_free[above[index]];
            next_free[above[index]] += size[index];
            next_free[index] = start + 1;
            tree.parent[block] = Some(order[above[index]].0);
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

    /// The immediate dominator. The root has none, nor has a block that it does not reach.
    pub fn parent(&self, block: BlockId) -> Option<BlockId> {
        self.parent[block]
    }

    /// A block dominates itself.
    #[inline]
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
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
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_block_dominates_what_is_cut_off_without_it(edges in prop::collection::vec((0..9u32, 0..9u32), 0..20)) {
            let edges: Vec<_> = edges.into_iter().map(|(from, to)| (BlockId(from), BlockId(to))).collect();
            let [successors, predecessors] = both_ways(9, &edges);
            let search = Search::from(BlockId(0), 9, &successors);
            let tree = Dominators::compute(&search, &predecessors);
            let order = search.reverse_postorder;
            for &removed in &order[1..] {
                let rest: Vec<_> = edges.iter().copied().filter(|&(_, to)| to != removed).collect();
                let still_reached = Search::from(BlockId(0), 9, &Lists::group(9, rest.into_iter())).reverse_postorder;
                for &block in &order {
                    prop_assert_eq!(tree.dominates(removed, block), !still_reached.contains(&block));
                }
            }
        }
    }
}
