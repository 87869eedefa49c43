//! An order that hides latency, whatever it costs in registers.

use std::collections::BinaryHeap;

use super::graph::{Graph, LONGEST_LATENCY, Mobility, Node, NodeId};
use crate::code::Value;
use crate::ssa::BlockId;
use ptxlens_ir::index::{Table, range};

/// Ends a linked list.
const END: u32 = u32::MAX;
/// Nodes that wait for a result are kept by the cycle in which it comes, modulo this.
const WHEEL: u32 = u32::BITS;
const _: () = assert!((LONGEST_LATENCY as u32) < WHEEL);

/// A node of the run that is being ordered.
#[derive(Clone, Copy)]
struct Slot {
    /// The nodes before it that have not been issued.
    waits_for: u32,
    ready_at: u32,
    /// The cycles from its issue to the end of the longest chain that rests on it.
    way: u32,
    latency: u32,
    first_edge: u32,
    next_in_wheel: u32,
}

#[derive(Clone, Copy)]
struct Edge {
    from: u32,
    to: u32,
    /// The next from the same slot.
    next: u32,
}

pub(super) struct Scheduler<'g> {
    graph: &'g Graph,
    /// The node that makes each value, once its run has been met.
    made_by: Table<Value, NodeId>,
    slots: Vec<Slot>,
    edges: Vec<Edge>,
    /// The way above the inverted slot, so that the greatest is the one to issue.
    ready: BinaryHeap<u64>,
    order: Vec<NodeId>,
}

impl<'g> Scheduler<'g> {
    pub(super) fn new(graph: &'g Graph) -> Self {
        let longest = graph.longest_block();
        Self {
            graph,
            made_by: Table::filled(graph.words.len(), NodeId(END)),
            slots: Vec::with_capacity(longest),
            edges: Vec::with_capacity(2 * longest),
            ready: BinaryHeap::with_capacity(longest),
            order: Vec::with_capacity(longest),
        }
    }

    /// Orders each run of nodes between two that nothing can pass.
    pub(super) fn order(&mut self, block: BlockId) -> &[NodeId] {
        let is_fixed = |node: &Node| node.mobility == Mobility::Fixed;
        self.order.clear();
        let mut first = self.graph.by_block[block].0;
        for run in self.graph.nodes_of(block).chunk_by(|a, b| !is_fixed(a) && !is_fixed(b)) {
            let end = NodeId(first.0 + run.len() as u32);
            if run.len() < 3 {
                self.order.extend(range(first, end));
            } else {
                self.link(first, run);
                self.issue(first);
            }
            first = end;
        }
        &self.order
    }

    /// Finds what each node waits for, and its way.
    fn link(&mut self, first: NodeId, run: &[Node]) {
        let Self { graph, made_by, slots, edges, .. } = self;
        slots.clear();
        edges.clear();
        let mut last_store = [END; 2];
        for (node, to) in run.iter().zip(0..) {
            let before = edges.len();
            let mut wait_for = |from: u32| {
                if let Some(slot) = slots.get_mut(from as usize) {
                    let next = std::mem::replace(&mut slot.first_edge, edges.len() as u32);
                    edges.push(Edge { from, to, next });
                }
            };
            match node.mobility {
                Mobility::Store { is_shared } => {
                    wait_for(std::mem::replace(&mut last_store[usize::from(is_shared)], to));
                }
                Mobility::Load { is_shared } => wait_for(last_store[usize::from(is_shared)]),
                _ => {}
            }
            for &value in graph.inputs(node) {
                wait_for(made_by[value].0.wrapping_sub(first.0));
            }
            node.outputs().for_each(|value| made_by[value] = NodeId(first.0 + to));
            let (waits_for, latency) = ((edges.len() - before) as u32, node.latency.into());
            slots.push(Slot {
                waits_for,
                ready_at: 0,
                way: latency,
                latency,
                first_edge: END,
                next_in_wheel: END,
            });
        }
        for edge in edges.iter().rev() {
            let rest = slots[edge.to as usize].way;
            let slot = &mut slots[edge.from as usize];
            slot.way = slot.way.max(slot.latency + rest);
        }
    }

    /// List scheduling: each cycle issues the ready node with the longest way still to go.
    fn issue(&mut self, first: NodeId) {
        let Self { slots, edges, ready, order, .. } = self;
        let rank = |slot: &Slot, index: u32| u64::from(slot.way) << 32 | u64::from(!index);
        let free = slots.iter().zip(0..).filter(|(slot, _)| slot.waits_for == 0);
        ready.extend(free.map(|(slot, index)| rank(slot, index)));
        let (mut wheel, mut filled, mut cycle) = ([END; WHEEL as usize], 0u32, 0);
        loop {
            let mut due = std::mem::replace(&mut wheel[(cycle % WHEEL) as usize], END);
            filled &= !(1 << (cycle % WHEEL));
            while let Some(slot) = slots.get(due as usize) {
                ready.push(rank(slot, due));
                due = slot.next_in_wheel;
            }
            let Some(index) = ready.pop().map(|rank| !(rank as u32)) else {
                if filled == 0 {
                    return;
                }
                cycle += filled.rotate_right(cycle).trailing_zeros();
                continue;
            };
            order.push(NodeId(first.0 + index));
            let Slot { latency, first_edge: mut next, .. } = slots[index as usize];
            while let Some(edge) = edges.get(next as usize) {
                let user = &mut slots[edge.to as usize];
                user.ready_at = user.ready_at.max(cycle + latency);
                user.waits_for -= 1;
                if user.waits_for == 0 {
                    let place = user.ready_at % WHEEL;
                    user.next_in_wheel = std::mem::replace(&mut wheel[place as usize], edge.to);
                    filled |= 1 << place;
                }
                next = edge.next;
            }
            cycle += 1;
        }
    }
}
