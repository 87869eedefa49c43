//! The instructions that leave machine code, and the values in registers that pass between them.

use std::ops::Range;

use ptxlens_ir::ids;
use ptxlens_ir::index::{Lists, Table, range};

use crate::code::{InstId, Value};
use crate::ssa::BlockId;

ids! { pub(crate) NodeId; }

/// How freely a node can move within its block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mobility {
    Free,
    /// It cannot pass a store to the same space, or a barrier.
    Load {
        is_shared: bool,
    },
    /// A load of memory that the kernel does not write.
    ReadOnlyLoad,
    Store {
        is_shared: bool,
    },
    Fixed,
}

impl Mobility {
    pub(super) fn is_load(self) -> bool {
        matches!(self, Self::Load { .. } | Self::ReadOnlyLoad)
    }
}

pub(super) struct Node {
    pub(super) inst: InstId,
    pub(super) mobility: Mobility,
    /// Issue slots until its results can be used.
    pub(super) latency: u8,
    /// Registers that it needs only while it runs.
    pub(super) temporaries: u32,
    /// Its place in [`Graph::inputs`].
    pub(super) inputs: Range<u32>,
    pub(super) outputs: Range<Value>,
    pub(super) output_words: u32,
}

impl Node {
    #[inline]
    pub(super) fn outputs(&self) -> impl Iterator<Item = Value> {
        (self.outputs.start.0..self.outputs.end.0).map(Value)
    }
}

pub(super) struct Graph {
    /// Block by block, as written.
    pub(super) nodes: Table<NodeId, Node>,
    pub(super) inputs: Vec<Value>,
    pub(super) by_block: Table<BlockId, (NodeId, NodeId)>,
    /// The 32-bit registers that each value takes.
    pub(super) words: Table<Value, u32>,
    /// The values that each block hands to the phis of its successors.
    pub(super) handed_on: Lists<BlockId, Value>,
}

impl Graph {
    /// Each once.
    #[inline]
    pub(super) fn inputs(&self, node: &Node) -> &[Value] {
        &self.inputs[node.inputs.start as usize..node.inputs.end as usize]
    }

    #[inline]
    pub(super) fn written(
        &self,
        block: BlockId,
    ) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator + Clone {
        range(self.by_block[block].0, self.by_block[block].1)
    }

    #[inline]
    pub(super) fn nodes_of(&self, block: BlockId) -> &[Node] {
        let (start, end) = self.by_block[block];
        &self.nodes.values().as_slice()[start.0 as usize..end.0 as usize]
    }

    pub(super) fn longest_block(&self) -> usize {
        self.by_block.ids().map(|block| self.written(block).len()).max().unwrap_or(0)
    }

    /// Those of all the nodes of a block.
    pub(super) fn inputs_of(&self, block: BlockId) -> &[Value] {
        match self.nodes_of(block) {
            [] => &[],
            nodes => {
                &self.inputs
                    [nodes[0].inputs.start as usize..nodes[nodes.len() - 1].inputs.end as usize]
            }
        }
    }
}
