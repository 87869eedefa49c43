//! The tree of undecided branches that a run has taken.

use ptxlens_ir::ids;
use ptxlens_ir::index::Table;

ids! {
    /// The undecided branches that were taken to get somewhere. Id 0 is none.
    pub(crate) Path;
}

#[derive(Clone, Copy, Default)]
struct Fork {
    parent: Path,
    /// A skew-binary jump pointer (Myers, "An applicative random-access stack", 1983): any ancestor is a
    /// logarithmic number of steps away.
    leap: Path,
    depth: u32,
}

pub(crate) struct Paths {
    forks: Table<Path, Fork>,
}

impl Paths {
    pub(super) fn new() -> Self {
        Self { forks: Table::filled(1, Fork::default()) }
    }

    pub(super) fn extend(&mut self, parent: Path) -> Path {
        let above = self.forks[parent];
        let (next, last) = (self.forks[above.leap], self.forks[self.forks[above.leap].leap]);
        let leap =
            if above.depth - next.depth == next.depth - last.depth { next.leap } else { parent };
        self.forks.push(Fork { parent, leap, depth: above.depth + 1 })
    }

    /// The part that two paths share.
    pub(super) fn common(&self, mut a: Path, mut b: Path) -> Path {
        while a != b {
            if self.forks[a].depth < self.forks[b].depth {
                std::mem::swap(&mut a, &mut b);
            }
            let (deep, other) = (self.forks[a], self.forks[b]);
            (a, b) = match deep.depth == other.depth {
                true if deep.leap == other.leap => (deep.parent, other.parent),
                true => (deep.leap, other.leap),
                false if self.forks[deep.leap].depth < other.depth => (deep.parent, b),
                false => (deep.leap, b),
            };
        }
        a
    }

    /// Whether whatever takes one of the paths takes the other too, so that both can happen.
    pub(crate) fn are_compatible(&self, a: Path, b: Path) -> bool {
        self.common(a, b) == a.min(b)
    }
}

#[cfg(test)]
mod tests {
    use super::{Path, Paths};

    #[test]
    fn leaps_find_what_a_climb_by_parents_finds() {
        let mut tree = Paths::new();
        let paths: Vec<_> =
            (0..300).map(|n: u32| tree.extend(Path(n.saturating_sub(n * n % 11 / 4)))).collect();
        for (&a, &b) in paths.iter().flat_map(|a| paths.iter().map(move |b| (a, b))) {
            let (mut later, mut earlier) = (a.max(b), a.min(b));
            while later != earlier {
                let parent = tree.forks[later].parent;
                (later, earlier) = (parent.max(earlier), parent.min(earlier));
            }
            assert_eq!(tree.common(a, b), earlier);
        }
    }
}
