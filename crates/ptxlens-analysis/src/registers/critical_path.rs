//! A schedule that hides latency, whatever it costs in registers: list scheduling by critical path (Gibbons and
//! Muchnick, "Efficient instruction scheduling for a pipelined architecture", 1986).
//!
//! Each cycle issues the ready node with the greatest height. `a = load; b = a + 1; c = load; d = c + 1` becomes
//! `a, c, b, d`, so that both loads are in flight at once.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ptxlens_ir::index::{Table, range};

use super::graph::{Graph, Mobility, Node, NodeId};
use crate::code::Value;
use crate::ssa::BlockId;

/// A node of the region that is being scheduled. Slots are numbered from the region's first node.
#[derive(Clone, Copy)]
struct Slot {
    /// Its predecessors that have not been issued.
    waits_for: u32,
    ready_at: u32,
    /// The length of the critical path from its issue to the end of the region, in cycles.
    height: u32,
    latency: u32,
    /// The head of its list of edges.
    first_edge: Option<u32>,
}

#[derive(Clone, Copy)]
struct Edge {
    from: u32,
    to: u32,
    /// The next from the same slot.
    next: Option<u32>,
}

pub(super) struct Scheduler<'g> {
    graph: &'g Graph,
    /// The node that defines each value, once its region has been met.
    definitions: Table<Value, Option<NodeId>>,
    slots: Vec<Slot>,
    edges: Vec<Edge>,
    /// By height, then the earliest slot.
    ready: BinaryHeap<(u32, Reverse<u32>)>,
    /// Slots that wait only for a result to arrive, by its cycle.
    pending: BinaryHeap<Reverse<(u32, u32)>>,
    order: Vec<NodeId>,
}

impl<'g> Scheduler<'g> {
    pub(super) fn new(graph: &'g Graph) -> Self {
        let longest = graph.longest_block();
        Self {
            graph,
            definitions: Table::filled(graph.words.len(), None),
            slots: Vec::with_capacity(longest),
            edges: Vec::with_capacity(2 * longest),
            ready: BinaryHeap::new(),
            pending: BinaryHeap::new(),
            order: Vec::with_capacity(longest),
        }
    }

    /// Schedules each region between two nodes that nothing can pass.
    pub(super) fn order(&mut self, block: BlockId) -> &[NodeId] {
        let is_fixed = |node: &Node| node.mobility == Mobility::Fixed;
        self.order.clear();
        let mut first = self.graph.by_block[block].0;
        for region in self.graph.nodes_of(block).chunk_by(|a, b| !is_fixed(a) && !is_fixed(b)) {
            let end = NodeId(first.0 + region.len() as u32);
            if region.len() < 3 {
                self.order.extend(range(first, end));
            } else {
                self.build_dependences(first, region);
                self.issue(first);
            }
            first = end;
        }
        &self.order
    }

    /// Finds what each node waits for, and its height.
    fn build_dependences(&mut self, first: NodeId, region: &[Node]) {
        let Self { graph, definitions, slots, edges, .. } = self;
        slots.clear();
        edges.clear();
        // To global memory, and to shared.
        let mut last_store = [None; 2];
        for (node, to) in region.iter().zip(0..) {
            let store = match node.mobility {
                Mobility::Store { is_shared } => last_store[usize::from(is_shared)].replace(to),
                Mobility::Load { is_shared } => last_store[usize::from(is_shared)],
                _ => None,
            };
            let inputs = graph.inputs(node).iter();
            let definers = inputs.filter_map(|&value| definitions[value]?.0.checked_sub(first.0));
            let mut waits_for = 0;
            for from in store.into_iter().chain(definers).filter(|&from| from < to) {
                let next = slots[from as usize].first_edge.replace(edges.len() as u32);
                edges.push(Edge { from, to, next });
                waits_for += 1;
            }
            node.outputs().for_each(|value| definitions[value] = Some(NodeId(first.0 + to)));
            let latency = node.latency.into();
            slots.push(Slot { waits_for, ready_at: 0, height: latency, latency, first_edge: None });
        }
        for edge in edges.iter().rev() {
            let rest = slots[edge.to as usize].height;
            let slot = &mut slots[edge.from as usize];
            slot.height = slot.height.max(slot.latency + rest);
        }
    }

    fn issue(&mut self, first: NodeId) {
        let Self { slots, edges, ready, pending, order, .. } = self;
        let free = slots.iter().zip(0..).filter(|(slot, _)| slot.waits_for == 0);
        ready.extend(free.map(|(slot, index)| (slot.height, Reverse(index))));
        let mut cycle = 0;
        loop {
            while let Some(&Reverse((due, index))) = pending.peek()
                && (due <= cycle || ready.is_empty())
            {
                pending.pop();
                ready.push((slots[index as usize].height, Reverse(index)));
                cycle = cycle.max(due);
            }
            let Some((_, Reverse(index))) = ready.pop() else { return };
            order.push(NodeId(first.0 + index));
            let Slot { latency, first_edge: mut next, .. } = slots[index as usize];
            while let Some(edge) = next.map(|edge| edges[edge as usize]) {
                let user = &mut slots[edge.to as usize];
                user.ready_at = user.ready_at.max(cycle + latency);
                user.waits_for -= 1;
                if user.waits_for == 0 {
                    pending.push(Reverse((user.ready_at, edge.to)));
                }
                next = edge.next;
            }
            cycle += 1;
        }
    }
}
