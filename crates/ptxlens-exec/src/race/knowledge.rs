//! A vector clock as a persistent Patricia tree (Okasaki and Gill, "Fast mergeable integer maps", 1998).
//!
//! Clocks that a chain of 100,000 blocks hand on differ in a few entries each. They share the rest, and a join skips
//! what is shared, so the chain costs `n log n` and not `n²`.

use std::sync::Arc;

use super::Agent;

/// For each agent, the time before which its accesses are known to have happened.
#[derive(Clone, Default)]
pub(crate) struct Knowledge(Option<Arc<Node>>);

enum Node {
    Leaf {
        key: u64,
        time: u64,
    },
    /// The keys agree with `prefix` above `bit`, which tells the two sides apart.
    Branch {
        prefix: u64,
        bit: u64,
        sides: [Arc<Node>; 2],
    },
}

impl Knowledge {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub(crate) fn learn(&mut self, block: u64, agent: Agent, time: u64) {
        if time > self.time_of(block, agent) {
            self.join(&Self(Some(Arc::new(Node::Leaf { key: agent.key(block), time }))));
        }
    }

    #[inline]
    pub(crate) fn join(&mut self, other: &Self) {
        if let Some(theirs) = &other.0 {
            self.0 =
                Some(self.0.as_ref().map_or_else(|| theirs.clone(), |ours| merge(ours, theirs)));
        }
    }

    pub(super) fn time_of(&self, block: u64, agent: Agent) -> u64 {
        let (wanted, Some(mut node)) = (agent.key(block), self.0.as_ref()) else { return 0 };
        loop {
            match **node {
                Node::Leaf { key, time } => return if key == wanted { time } else { 0 },
                Node::Branch { bit, ref sides, .. } => {
                    node = &sides[usize::from(wanted & bit != 0)]
                }
            }
        }
    }
}

impl Node {
    fn span(&self) -> (u64, u64) {
        match *self {
            Self::Leaf { key, .. } => (key, 0),
            Self::Branch { prefix, bit, .. } => (prefix, bit),
        }
    }
}

/// Gives back one of the two wherever it already holds the other.
fn merge(a: &Arc<Node>, b: &Arc<Node>) -> Arc<Node> {
    let (a, b) = if a.span().1 >= b.span().1 { (a, b) } else { (b, a) };
    let ((prefix, bit), (other, other_bit)) = (a.span(), b.span());
    let differing = (prefix ^ other) & !(bit << 1).saturating_sub(1);
    match (&**a, &**b) {
        _ if Arc::ptr_eq(a, b) => a.clone(),
        _ if differing != 0 => {
            let bit = 1 << differing.ilog2();
            let sides =
                if prefix & bit == 0 { [a.clone(), b.clone()] } else { [b.clone(), a.clone()] };
            Arc::new(Node::Branch { prefix, bit, sides })
        }
        (Node::Leaf { time, .. }, Node::Leaf { time: theirs, .. }) => {
            if time >= theirs { a } else { b }.clone()
        }
        (Node::Branch { sides: ours, .. }, Node::Branch { sides: theirs, .. })
            if bit == other_bit =>
        {
            let sides = [merge(&ours[0], &theirs[0]), merge(&ours[1], &theirs[1])];
            let same =
                [(a, ours), (b, theirs)].into_iter().find(|(_, known)| are_same(known, &sides));
            same.map_or_else(
                || Arc::new(Node::Branch { prefix, bit, sides }),
                |(node, _)| node.clone(),
            )
        }
        (Node::Branch { sides: ours, .. }, _) => {
            let (mut sides, side) = (ours.clone(), usize::from(other & bit != 0));
            sides[side] = merge(&ours[side], b);
            if are_same(ours, &sides) {
                a.clone()
            } else {
                Arc::new(Node::Branch { prefix, bit, sides })
            }
        }
        // The wider of the two is first, so this is not reached.
        (Node::Leaf { .. }, Node::Branch { .. }) => b.clone(),
    }
}

fn are_same(a: &[Arc<Node>; 2], b: &[Arc<Node>; 2]) -> bool {
    Arc::ptr_eq(&a[0], &b[0]) && Arc::ptr_eq(&a[1], &b[1])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{Agent, Knowledge};

    proptest! {
        #[test]
        fn a_join_has_the_later_time_of_each_agent(sides in any::<[Vec<(u8, u8, u8)>; 2]>()) {
            let [mut ours, theirs] = sides.each_ref().map(|entries| {
                let mut known = Knowledge::default();
                entries.iter().for_each(|&(block, thread, time)| known.learn((block % 9).into(), Agent::Thread((thread % 9).into()), time.into()));
                known
            });
            ours.join(&theirs);
            for (block, thread) in (0..81).map(|it| (it / 9, it % 9)) {
                let times = sides.iter().flatten().filter(|it| (it.0 % 9, it.1 % 9) == (block, thread));
                let latest = times.map(|it| u64::from(it.2)).max().unwrap_or(0);
                prop_assert_eq!(ours.time_of(block.into(), Agent::Thread(thread.into())), latest);
            }
        }
    }
}
