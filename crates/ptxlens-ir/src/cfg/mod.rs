//! The control flow graph of the code that can run, with its dominators and loops.
//!
//! Blocks are numbered in a reverse postorder that keeps each loop in one range of numbers. Every
//! edge goes forward, except a back edge to a loop's header and an edge into an irreducible cycle.
//! So one sweep in order visits each definition before the uses that it dominates.

mod dominators;
mod loops;

pub use dominators::Dominators;
use dominators::{Search, both_ways};
use loops::nest;
pub use loops::{Loop, LoopId};

use crate::index::{Id, Lists, Table, range};

crate::ids! {
    /// An instruction, by its place in a list of them.
    pub InstId;
    /// A basic block. Block 0 is the entry: it is empty, so that nothing jumps to it.
    pub BlockId;
}

/// The entries of jump tables that one graph may have, summed over the branches that use them.
pub const MAX_TABLE_ENTRIES: usize = 1_000_000;

/// An instruction that ends a basic block.
#[derive(Clone, Debug)]
pub struct Terminator {
    /// The instruction itself.
    pub at: InstId,
    /// Where it may jump.
    pub targets: Vec<InstId>,
    /// Whether control may also go on to the next instruction.
    pub falls_through: bool,
}

/// Each block's first instruction, and the one after its last.
type Spans = Table<BlockId, (InstId, InstId)>;

/// The basic blocks that the entry reaches.
#[derive(Clone, Debug)]
pub struct Cfg {
    spans: Spans,
    /// The next block in the text first, if control can fall into it.
    pub successors: Lists<BlockId, BlockId>,
    /// In rising order.
    pub predecessors: Lists<BlockId, BlockId>,
    /// `None` for code that cannot run.
    pub block_of: Table<InstId, Option<BlockId>>,
    /// Rooted at the entry.
    pub dominators: Dominators,
    /// Rooted at the exit. Paths that trap or never end are left out, so that an assertion does not
    /// split its function in two.
    pub post_dominators: Dominators,
    /// The natural loops, each after the one around it.
    pub loops: Table<LoopId, Loop>,
    /// The innermost loop around each block.
    pub innermost: Table<BlockId, Option<LoopId>>,
    /// Whether a retreating edge that is no back edge enters the block.
    pub is_irreducible_entry: Table<BlockId, bool>,
    /// Where threads finish. `None` if none can.
    pub exit: Option<BlockId>,
}

impl Cfg {
    /// The graph of the instructions before `end`, whose `terminators` are given in order. Threads
    /// finish at the instruction `exit`.
    ///
    /// # Panics
    /// If `exit` or a target is not before `end`, or control can run past the last instruction.
    pub fn new(end: InstId, exit: InstId, terminators: &[Terminator]) -> Self {
        let (text_spans, text_edges) = split(end, exit, terminators);
        let count = text_spans.len();
        let [successors, predecessors] = both_ways(count, &text_edges);
        let search = Search::from(BlockId(0), count, &successors);
        let dominators = Dominators::compute(&search, &predecessors);
        let nesting = nest(count, &search.reverse_postorder, &predecessors, &dominators);

        let mut renumbered: Table<BlockId, Option<BlockId>> = Table::filled(count, None);
        nesting
            .order
            .iter()
            .enumerate()
            .for_each(|(new, &old)| renumbered[old] = Some(BlockId::new(new)));
        let edges: Vec<_> = text_edges
            .into_iter()
            .filter_map(|(from, to)| renumbered[from].zip(renumbered[to]))
            .collect();
        let spans: Table<BlockId, _> = nesting.order.iter().map(|&old| text_spans[old]).collect();
        let mut block_of = Table::filled(end.index(), None);
        for (block, &(start, end)) in spans.iter() {
            range(start, end).for_each(|inst| block_of[inst] = Some(block));
        }

        let count = spans.len();
        let [successors, predecessors] = both_ways(count, &edges);
        let exit = block_of[exit];
        let post_dominators = match exit {
            Some(exit) => {
                Dominators::compute(&Search::from(exit, count, &predecessors), &successors)
            }
            None => Dominators::empty(count),
        };
        let dominators = dominators.renumbered(&nesting.order, &renumbered);
        let is_irreducible_entry = spans.ids().map(|block| {
            predecessors[block]
                .iter()
                .any(|&from| from >= block && !dominators.dominates(block, from))
        });
        let is_irreducible_entry = is_irreducible_entry.collect();
        let (loops, innermost) = (nesting.loops, nesting.innermost);
        Self {
            spans,
            successors,
            predecessors,
            block_of,
            dominators,
            post_dominators,
            loops,
            innermost,
            is_irreducible_entry,
            exit,
        }
    }

    /// The number of blocks.
    pub fn block_count(&self) -> usize {
        self.spans.len()
    }

    /// Each block, in order.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = BlockId> + Clone + use<> {
        self.spans.ids()
    }

    /// A block's instructions, in order.
    #[inline]
    pub fn insts(&self, block: BlockId) -> impl DoubleEndedIterator<Item = InstId> + Clone + use<> {
        range(self.spans[block].0, self.spans[block].1)
    }

    /// The loop that a block is the header of.
    pub fn loop_at(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block].filter(|&id| self.loops[id].header == block)
    }

    /// The loops around a block, innermost first.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = LoopId> + Clone {
        std::iter::successors(self.innermost[block], |&id| self.loops[id].parent)
    }

    /// The loops that an edge leaves, innermost first.
    pub fn loops_left(&self, from: BlockId, to: BlockId) -> impl Iterator<Item = LoopId> + Clone {
        self.loops_around(from).take_while(move |&id| !self.loops[id].contains(to))
    }

    /// Whether a thread can get from this block to the exit.
    pub fn can_finish(&self, block: BlockId) -> bool {
        self.post_dominators.dominates(block, block)
    }

    /// Whether an instruction can run, and not only on the way to a trap.
    pub fn is_on_normal_path(&self, inst: InstId) -> bool {
        self.block_of[inst].is_some_and(|block| self.can_finish(block))
    }

    /// The number of loops around an instruction.
    pub fn loop_depth(&self, inst: InstId) -> u32 {
        self.block_of[inst]
            .and_then(|block| self.innermost[block])
            .map_or(0, |id| self.loops[id].depth)
    }
}

/// Blocks and edges in the order of the text.
fn split(
    end: InstId,
    exit: InstId,
    terminators: &[Terminator],
) -> (Spans, Vec<(BlockId, BlockId)>) {
    let mut leaders = vec![InstId(0), exit, end];
    for Terminator { at, targets, .. } in terminators {
        leaders.push(InstId(at.0 + 1));
        leaders.extend(targets);
    }
    leaders.sort_unstable();
    leaders.dedup();
    let block_at = |inst| BlockId::new(leaders.partition_point(|&leader| leader <= inst));
    let spans: Spans = [(InstId(0), InstId(0))]
        .into_iter()
        .chain(leaders.array_windows().map(|&[start, end]| (start, end)))
        .collect();

    let mut edges = vec![(BlockId(0), BlockId(1))];
    let mut terminators = terminators.iter().peekable();
    for (block, &(_, end)) in spans.iter().skip(1) {
        let next = BlockId(block.0 + 1);
        let terminator = terminators.next_if(|terminator| terminator.at < end);
        let first = edges.len();
        let targets = terminator.iter().flat_map(|terminator| &terminator.targets);
        edges.extend(targets.map(|&target| (block, block_at(target))));
        if terminator.is_none_or(|terminator| terminator.falls_through) {
            edges.push((block, next));
        }
        edges[first..].sort_unstable_by_key(|&(_, to)| (to != next, to));
    }
    edges.dedup();
    (spans, edges)
}
