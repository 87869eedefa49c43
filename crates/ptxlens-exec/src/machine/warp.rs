//! The lanes of a warp, in groups that are at one operation, and their call stacks.

use std::cmp::Reverse;

use super::barrier::Pending;
use super::copies::InFlight;
use crate::defects::Calls;
use crate::lanes::Mask;
use crate::program::op::Space;
use crate::race::{Clock, Published};

#[derive(Default)]
pub(super) struct Warp {
    /// That of its block in the cluster, and its own place in the block.
    pub(super) rank: usize,
    pub(super) index: u32,
    /// The lanes that have not exited.
    pub(super) live: Mask,
    /// All but the one that is running.
    pub(super) groups: Vec<Group>,
    /// The kernel's is first. One with no lanes is free.
    pub(super) frames: Vec<Frame>,
    pub(super) clock: Clock,
    pub(super) published: Published,
    pub(super) in_flight: Option<Box<InFlight>>,
    /// The phase of the cluster's barrier that it last arrived in, and the lanes that did.
    pub(super) cluster_arrival: Option<(Pending, Mask)>,
    pub(super) last_poll: Option<Poll>,
}

pub(super) struct Group {
    pub(super) pc: u32,
    pub(super) mask: Mask,
    pub(super) frame: u32,
    pub(super) wait: Wait,
}

/// A group that waits is still at the operation that it waits in.
pub(super) enum Wait {
    None,
    /// It spins, and lets the others go first.
    Turn,
    Barrier(Pending),
    /// For the other lanes of a member mask.
    Members,
    /// For all lanes to reach the same operation.
    Warp,
}

/// One call, which all lanes that make it from the same frame and operation share.
#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    pub(super) base: u32,
    pub(super) function: u32,
    pub(super) parent: u32,
    pub(super) call: u32,
    pub(super) depth: u32,
    /// That of its first variable in the local space.
    pub(super) first_slot: u32,
    /// Those that are in it, or in a function that it has called.
    pub(super) lanes: Mask,
}

/// A look at memory that another thread may change.
#[derive(Clone, Copy)]
pub(super) struct Poll {
    pub(super) pc: u32,
    pub(super) frame: u32,
    pub(super) mask: Mask,
    pub(super) space: Space,
    pub(super) address: u64,
}

impl Warp {
    /// Takes the lanes that are furthest behind, of those that can run. With them comes the operation at which
    /// the next are.
    pub(super) fn take_next(&mut self) -> Option<(Group, u32)> {
        let ready = |groups: &[Group]| {
            let ready =
                groups.iter().enumerate().filter(|(_, group)| matches!(group.wait, Wait::None));
            ready
                .min_by_key(|(_, group)| {
                    (Reverse(self.frames[group.frame as usize].depth), group.pc, group.frame)
                })
                .map(|(index, _)| index)
        };
        let index = ready(&self.groups)?;
        let mut group = self.groups.swap_remove(index);
        let mut rival = u32::MAX;
        self.groups.retain(|other| {
            let is_near = matches!(other.wait, Wait::None) && other.frame == group.frame;
            let joins = is_near && other.pc == group.pc;
            group.mask |= if joins { other.mask } else { 0 };
            rival = if is_near && !joins { rival.min(other.pc) } else { rival };
            !joins
        });
        Some((group, rival))
    }

    /// A frame and its callers.
    pub(super) fn stack(&self, frame: u32) -> impl Iterator<Item = &Frame> {
        let parent =
            |frame: &&Frame| (frame.depth > 0).then(|| &self.frames[frame.parent as usize]);
        std::iter::successors(Some(&self.frames[frame as usize]), parent)
    }

    pub(super) fn calls(&self, frame: u32) -> Calls {
        self.stack(frame).filter(|frame| frame.depth > 0).map(|frame| frame.call).collect()
    }
}
