//! The control flow graph of the code that can run.
//!
//! Blocks are numbered so that every edge goes forward, except back to a loop's header or into a cycle with two
//! entries, and so that each loop is a range of numbers.

use super::dominators::{Dominators, Search, both_ways};
use super::loops::{Loop, LoopId, nest};
use crate::index::{Id, Lists, Table, ids, range};
use crate::ir::{Code, InstId, Kind, Operand};

ids! { BlockId; }

/// Each block's first instruction, and the one after its last.
type Spans = Table<BlockId, (InstId, InstId)>;

pub(crate) struct Cfg {
    spans: Spans,
    /// The same, as places in [`Code::effects`].
    effect_spans: Table<BlockId, (u32, u32)>,
    /// The next block in the text first, if control can fall into it.
    pub(crate) successors: Lists<BlockId, BlockId>,
    /// In rising order.
    pub(crate) predecessors: Lists<BlockId, BlockId>,
    /// `None` for code that cannot run.
    pub(crate) block_of: Table<InstId, Option<BlockId>>,
    pub(crate) dominators: Dominators,
    /// Paths that end in a trap or never end are left out, so an assertion does not split its function in two.
    pub(crate) post_dominators: Dominators,
    pub(crate) loops: Table<LoopId, Loop>,
    pub(crate) innermost: Table<BlockId, Option<LoopId>>,
    /// Whether an edge goes backwards into a block without closing a loop.
    pub(crate) is_irreducible_entry: Table<BlockId, bool>,
    pub(crate) exit: Option<BlockId>,
}

impl Cfg {
    pub(crate) fn build(code: &Code<'_>) -> Self {
        let (text_spans, text_edges) = split(code);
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
        let mut block_of = Table::filled(code.insts.len(), None);
        for (block, &(start, end)) in spans.iter() {
            range(start, end).for_each(|inst| block_of[inst] = Some(block));
        }

        let count = spans.len();
        let [successors, predecessors] = both_ways(count, &edges);
        let exit = block_of[code.exit];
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
        let mut effects = code.effects.iter().peekable();
        let mut passed = 0;
        let by_text: Table<BlockId, _> = text_spans
            .values()
            .map(|&(_, end)| {
                let start = passed;
                passed += std::iter::from_fn(|| effects.next_if(|&&id| id < end)).count() as u32;
                (start, passed)
            })
            .collect();
        Self {
            effect_spans: nesting.order.iter().map(|&old| by_text[old]).collect(),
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

    pub(crate) fn len(&self) -> usize {
        self.spans.len()
    }

    pub(crate) fn blocks(&self) -> impl DoubleEndedIterator<Item = BlockId> + Clone + use<> {
        self.spans.ids()
    }

    #[inline]
    pub(crate) fn insts(
        &self,
        block: BlockId,
    ) -> impl DoubleEndedIterator<Item = InstId> + Clone + use<> {
        range(self.spans[block].0, self.spans[block].1)
    }

    /// A block's instructions that are not pure.
    #[inline]
    pub(crate) fn effects<'c>(
        &self,
        code: &'c Code<'_>,
        block: BlockId,
    ) -> impl DoubleEndedIterator<Item = InstId> + use<'c> {
        let (start, end) = self.effect_spans[block];
        code.effects[start as usize..end as usize].iter().copied()
    }

    /// The branch that ends a block, if one does.
    pub(crate) fn branch(&self, code: &Code<'_>, block: BlockId) -> Option<InstId> {
        self.insts(block).next_back().filter(|&last| code.insts[last].op.kind == Kind::Branch)
    }

    /// The loop that a block is the header of.
    pub(crate) fn loop_at(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block].filter(|&id| self.loops[id].header == block)
    }

    /// The loops around a block, innermost first.
    pub(crate) fn loops_around(&self, block: BlockId) -> impl Iterator<Item = LoopId> + Clone {
        std::iter::successors(self.innermost[block], |&id| self.loops[id].parent)
    }

    /// The loops that an edge leaves, innermost first.
    pub(crate) fn loops_left(
        &self,
        from: BlockId,
        to: BlockId,
    ) -> impl Iterator<Item = LoopId> + Clone {
        self.loops_around(from).take_while(move |&id| !self.loops[id].contains(to))
    }

    /// Whether a thread can get from this block to the end of the kernel.
    pub(crate) fn can_finish(&self, block: BlockId) -> bool {
        self.post_dominators.dominates(block, block)
    }

    /// Whether an instruction can run, and not only on the way to a trap.
    pub(crate) fn is_on_normal_path(&self, inst: InstId) -> bool {
        self.block_of[inst].is_some_and(|block| self.can_finish(block))
    }

    pub(crate) fn loop_depth(&self, inst: InstId) -> u32 {
        self.block_of[inst]
            .and_then(|block| self.innermost[block])
            .map_or(0, |id| self.loops[id].depth)
    }
}

/// Blocks and edges in the order of the text. The first block is empty, so that nothing jumps to it.
fn split(code: &Code<'_>) -> (Spans, Vec<(BlockId, BlockId)>) {
    let targets = |inst| {
        code.sources(inst).iter().filter_map(|operand| match *operand {
            Operand::Label(label) => Some(code.labels[label]),
            _ => None,
        })
    };
    let mut starts = Vec::with_capacity(2 * code.labels.len() + 8);
    starts.extend([InstId(0), code.exit, code.insts.end()]);
    for (id, inst) in
        code.effects().filter(|(_, inst)| matches!(inst.op.kind, Kind::Branch | Kind::Trap))
    {
        starts.extend(targets(inst).chain([InstId(id.0 + 1)]));
    }
    starts.sort_unstable();
    starts.dedup();

    let spans: Table<BlockId, _> = [(InstId(0), InstId(0))]
        .into_iter()
        .chain(starts.array_windows().map(|&[a, b]| (a, b)))
        .collect();
    let mut edges = Vec::with_capacity(2 * spans.len());
    edges.push((BlockId(0), BlockId(1)));
    let mut reached = Vec::new();
    for (block, &(_, end)) in spans.iter().skip(1) {
        let last = &code.insts[InstId(end.0 - 1)];
        let next = BlockId(block.0 + 1);
        let falls_through =
            !matches!(last.op.kind, Kind::Branch | Kind::Trap) || code.guard(last).is_some();
        reached.clear();
        reached.extend(
            targets(last)
                .map(|target| BlockId::new(starts.partition_point(|&start| start <= target))),
        );
        reached.extend(falls_through.then_some(next));
        reached.sort_unstable_by_key(|&to| (to != next, to));
        reached.dedup();
        edges.extend(reached.iter().map(|&to| (block, to)));
    }
    (spans, edges)
}
