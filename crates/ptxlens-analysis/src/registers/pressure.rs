//! Register pressure: the words whose live ranges cross each point of a block, for any order of its nodes.
//!
//! In SSA form the peak, MaxLive, is the number of registers needed (Hack, "Register allocation for programs in SSA
//! form", 2007). `a = load; b = load; c = a + b; store c` peaks at two words, beside its addresses.

use ptxlens_ir::index::Table;

use super::graph::{Graph, NodeId};
use crate::code::{InstId, Value};
use crate::ssa::{BlockId, Cfg, LiveIn, Program};

/// Later than any walk, so that a value which leaves the block is live in them all.
const LEAVES: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct Highest {
    pub(super) words: u32,
    /// How many nodes come before it.
    pub(super) position: usize,
    /// The words live before the first node.
    pub(super) at_start: u32,
}

#[derive(Clone, Copy)]
struct Mark {
    /// The last walk that found a use of the value. Numbering the walks saves clearing this.
    walk: u32,
    words: u32,
}

/// It is in one block at a time.
pub(super) struct Liveness<'g> {
    graph: &'g Graph,
    cfg: &'g Cfg,
    live_in: LiveIn<Value>,
    marks: Table<Value, Mark>,
    walk: u32,
    /// The values that are live at the end of the block.
    pub(super) leaving: Vec<Value>,
    leaving_words: u32,
}

impl<'g> Liveness<'g> {
    /// `None` if too many values are live.
    pub(super) fn new(
        graph: &'g Graph,
        Program { cfg, values, .. }: &'g Program<'_>,
    ) -> Option<Self> {
        let (mut exposed, mut written) =
            (Vec::with_capacity(graph.nodes.len()), Vec::with_capacity(graph.nodes.len() / 2));
        let mut last_seen: Table<Value, BlockId> =
            values.info.values().map(|info| info.block).collect();
        for block in cfg.blocks() {
            for reads in [graph.inputs_of(block), &graph.handed_on[block]] {
                for &value in reads {
                    let before = std::mem::replace(&mut last_seen[value], block);
                    if before != block {
                        exposed.push((value, block));
                        written.extend(
                            (before == values.info[value].block).then_some((value, before)),
                        );
                    }
                }
            }
        }
        Some(Self {
            graph,
            cfg,
            live_in: LiveIn::compute(cfg, values.len(), &exposed, &written)?,
            marks: graph.words.values().map(|&words| Mark { walk: 0, words }).collect(),
            walk: 0,
            leaving: Vec::with_capacity(64),
            leaving_words: 0,
        })
    }

    pub(super) fn enter(&mut self, block: BlockId) {
        self.leaving.drain(..).for_each(|value| self.marks[value].walk = 0);
        let mut words = 0;
        let mut add = |value: Value| {
            let mark = &mut self.marks[value];
            if std::mem::replace(&mut mark.walk, LEAVES) != LEAVES {
                self.leaving.push(value);
                words += mark.words;
            }
        };
        for &next in &self.cfg.successors[block] {
            self.live_in.for_each(next, &mut add);
        }
        self.graph.handed_on[block].iter().copied().for_each(add);
        self.leaving_words = words;
    }

    pub(super) fn peak(&mut self, order: &[NodeId]) -> Highest {
        self.walk_back(order.iter().copied(), |_, _| {})
    }

    /// Goes from the end of the block through `order`. `look` is given each instruction with the words live at it.
    #[inline]
    pub(super) fn walk_back(
        &mut self,
        order: impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator,
        mut look: impl FnMut(InstId, u32),
    ) -> Highest {
        self.walk += 1;
        let (graph, walk, marks) = (self.graph, self.walk, &mut self.marks);
        let mut words = self.leaving_words;
        let (mut highest, mut position) = (words, order.len());
        for (index, id) in order.enumerate().rev() {
            let node = &graph.nodes[id];
            for value in node.outputs() {
                words -= if marks[value].walk >= walk { marks[value].words } else { 0 };
            }
            for &value in graph.inputs(node) {
                let mark = &mut marks[value];
                words += std::hint::select_unpredictable(mark.walk < walk, mark.words, 0);
                mark.walk = mark.walk.max(walk);
            }
            look(node.inst, words + node.temporaries);
            if words + node.temporaries >= highest {
                (highest, position) = (words + node.temporaries, index);
            }
        }
        Highest { words: highest, position, at_start: words }
    }

    /// The values in registers before `rest`, which is the end of an order.
    pub(super) fn before(mut self, rest: &[NodeId]) -> Vec<Value> {
        self.peak(rest);
        let defined = rest.iter().flat_map(|&id| self.graph.nodes[id].outputs());
        defined.for_each(|value| self.marks[value].walk = 0);
        let live = self.marks.iter().filter(|(_, mark)| mark.walk >= self.walk && mark.words > 0);
        live.map(|(value, _)| value).collect()
    }
}
