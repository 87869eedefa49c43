//! A schedule with little register pressure: the written order, with each node that would raise the pressure sunk to
//! its first use. Operands are then placed tallest first (Sethi and Ullman, "The generation of optimal code for
//! arithmetic expressions", 1970).
//!
//! `a = load; b = load; c = load; d = a + b; e = d + c` becomes `a, b, d, c, e`, with two values live and not three.

use std::cmp::Reverse;

use ptxlens_ir::index::Table;

use super::graph::{Graph, Mobility, Node, NodeId};
use crate::code::Value;
use crate::ssa::BlockId;

/// Counted among a value's uses when it outlives the block.
const LEAVES: u32 = 1 << 30;

#[derive(Clone, Copy, Default)]
struct State {
    /// Uses that are still to come.
    uses: u32,
    /// While its definition is put off, the length of the longest chain of such nodes that ends in it. Otherwise 0.
    height: u32,
    definition: NodeId,
}

pub(super) struct Scheduler<'g> {
    graph: &'g Graph,
    values: Table<Value, State>,
    is_placed: Table<NodeId, bool>,
    order: Vec<NodeId>,
    stack: Vec<NodeId>,
    /// Of global memory, and of shared.
    waiting_loads: [Vec<NodeId>; 2],
}

impl<'g> Scheduler<'g> {
    pub(super) fn new(graph: &'g Graph) -> Self {
        let longest = graph.longest_block();
        let room = || Vec::with_capacity(longest);
        Self {
            graph,
            values: Table::filled(graph.words.len(), State::default()),
            is_placed: Table::filled(graph.nodes.len(), false),
            order: room(),
            stack: room(),
            waiting_loads: [room(), room()],
        }
    }

    pub(super) fn order(&mut self, block: BlockId, leaving: &[Value]) -> &[NodeId] {
        let graph = self.graph;
        self.order.clear();
        self.waiting_loads.iter_mut().for_each(Vec::clear);
        leaving.iter().for_each(|&value| self.values[value].uses = LEAVES);
        graph.inputs_of(block).iter().for_each(|&value| self.values[value].uses += 1);
        for id in graph.written(block) {
            let node = &graph.nodes[id];
            let is_pinned = matches!(node.mobility, Mobility::Fixed | Mobility::Store { .. });
            match node.mobility {
                Mobility::Fixed => (0..2).for_each(|space| self.place_loads(space)),
                Mobility::Store { is_shared } => self.place_loads(is_shared.into()),
                _ => {}
            }
            let (mut freed, mut height) = (0, 0);
            for &value in graph.inputs(node) {
                let state = self.values[value];
                freed += u32::from(state.uses == 1 && state.height == 0) * graph.words[value];
                height = height.max(state.height);
            }
            if is_pinned || freed >= node.output_words.max(1) {
                if height == 0 {
                    self.append(id, node)
                } else {
                    self.place(id)
                }
                continue;
            }
            for value in node.outputs() {
                self.values[value] =
                    State { height: height + 1, definition: id, ..self.values[value] };
            }
            if let Mobility::Load { is_shared } = node.mobility {
                self.waiting_loads[usize::from(is_shared)].push(id);
            }
        }
        for id in graph.written(block) {
            if !self.is_placed[id]
                && graph.nodes[id].outputs().any(|value| self.values[value].uses >= LEAVES)
            {
                self.place(id);
            }
        }
        if self.order.len() < graph.written(block).len() {
            graph.written(block).for_each(|id| self.place(id));
        }
        leaving.iter().for_each(|&value| self.values[value].uses = 0);
        &self.order
    }

    fn place_loads(&mut self, space: usize) {
        for index in 0..self.waiting_loads[space].len() {
            self.place(self.waiting_loads[space][index]);
        }
        self.waiting_loads[space].clear();
    }

    /// Places a node after all that it rests on, the longest chain first.
    fn place(&mut self, mut id: NodeId) {
        let graph = self.graph;
        while !self.is_placed[id] {
            let node = &graph.nodes[id];
            let mut tallest = (0, Reverse(NodeId(0)));
            for &value in graph.inputs(node) {
                tallest = tallest
                    .max((self.values[value].height, Reverse(self.values[value].definition)));
            }
            if let (1.., Reverse(definition)) = tallest {
                self.stack.push(std::mem::replace(&mut id, definition));
            } else {
                self.append(id, node);
                id = self.stack.pop().unwrap_or(id);
            }
        }
    }

    fn append(&mut self, id: NodeId, node: &Node) {
        self.is_placed[id] = true;
        node.outputs().for_each(|value| self.values[value].height = 0);
        self.graph.inputs(node).iter().for_each(|&value| self.values[value].uses -= 1);
        self.order.push(id);
    }
}
