//! Which kernel of the baseline each current kernel is.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use crate::names::{stable_name, without_signature};
use crate::{KernelSnapshot, resemblance};

/// Files that agree in this many last parts of their paths, and not in all, are not told apart.
const MOST_PATH_PARTS: usize = 64;

type Naming = fn(&KernelSnapshot) -> String;

/// From the strictest: the name, then without hashes, then without the signature or the Triton variant.
const NAMINGS: [Naming; 3] = [
    |kernel| match &kernel.variant {
        Some(variant) => format!("{}({variant})", kernel.name),
        None => kernel.name.clone(),
    },
    |kernel| stable_name(kernel.demangled_name()),
    |kernel| match kernel.variant {
        Some(_) => stable_name(&kernel.name),
        None => without_signature(kernel.demangled_name()),
    },
];

/// For each current kernel, the index of its baseline.
pub(crate) fn by_name(before: &[KernelSnapshot], after: &[KernelSnapshot]) -> Vec<Option<usize>> {
    let is_from_trueno = before.iter().chain(after).any(|kernel| kernel.unsaved.is_from_trueno);
    if is_from_trueno && before.len() == 1 && after.len() == 1 {
        return vec![Some(0)];
    }
    let mut matcher = Matcher::new(before, after);
    matcher.pair_numbered_variants();
    for (round, naming) in NAMINGS.into_iter().enumerate() {
        matcher.pair(|kernel| Some(naming(kernel)), NAMINGS[..round].last().copied());
    }
    matcher.pair_across_launches_and_archs();
    resemblance::pair(before, after, &mut matcher.found);
    matcher.found
}

/// The same, whatever the names are.
pub(crate) fn by_arch(before: &[KernelSnapshot], after: &[KernelSnapshot]) -> Vec<Option<usize>> {
    let mut matcher = Matcher::new(before, after);
    matcher.pair(|_| Some(()), None);
    matcher.has_archs = false;
    matcher.pair(|_| Some(()), None);
    matcher.found
}

struct Matcher<'a> {
    sides: [Side<'a>; 2],
    found: Vec<Option<usize>>,
    taken: Vec<bool>,
    /// A trueno-explain report names no architecture.
    has_archs: bool,
    has_launches: bool,
}

struct Side<'a> {
    kernels: &'a [KernelSnapshot],
    /// The parts of each kernel's path.
    paths: Vec<Vec<&'a str>>,
    /// How many folders they all start with.
    shared_folders: usize,
}

/// How much of two paths must agree.
#[derive(Clone, Copy)]
enum Part {
    Whole,
    BelowSharedFolder,
    Last(usize),
}

impl<'a> Side<'a> {
    fn new(kernels: &'a [KernelSnapshot]) -> Self {
        let parts = |kernel: &'a KernelSnapshot| -> Vec<_> {
            kernel.file.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect()
        };
        let paths: Vec<_> = kernels.iter().map(parts).collect();
        let shared = |path: &Vec<&str>| {
            let common = path.iter().zip(&paths[0]).take_while(|(a, b)| a == b).count();
            common.min(path.len().saturating_sub(1))
        };
        Self { kernels, shared_folders: paths.iter().map(shared).min().unwrap_or(0), paths }
    }

    fn path(&self, index: usize, part: Part) -> &[&'a str] {
        let path = &self.paths[index];
        match part {
            Part::Whole => path,
            Part::BelowSharedFolder => &path[self.shared_folders..],
            Part::Last(count) => &path[path.len().saturating_sub(count)..],
        }
    }

    /// A file of several modules can hold one kernel more than once. Those are paired in their order.
    fn is_one_candidate(&self, indices: &[usize]) -> bool {
        let identity = |&index: &usize| {
            let kernel = &self.kernels[index];
            (&kernel.file, &kernel.name, &kernel.arch, &kernel.launch)
        };
        indices.windows(2).all(|pair| identity(&pair[0]) == identity(&pair[1]))
    }
}

impl<'a> Matcher<'a> {
    fn new(before: &'a [KernelSnapshot], after: &'a [KernelSnapshot]) -> Self {
        Self {
            sides: [Side::new(before), Side::new(after)],
            found: vec![None; after.len()],
            taken: vec![false; before.len()],
            has_launches: true,
            has_archs: !before.iter().chain(after).any(|kernel| kernel.unsaved.is_from_trueno),
        }
    }

    /// Pairs the kernels left over that have one name, where their files leave only one candidate. Two that a
    /// `stricter` naming also took for namesakes were kept apart on purpose.
    fn pair<N: Hash + Eq>(
        &mut self,
        naming: impl Fn(&'a KernelSnapshot) -> Option<N>,
        stricter: Option<Naming>,
    ) {
        let mut namesakes: HashMap<_, [Vec<usize>; 2]> = HashMap::new();
        let old = (0..self.taken.len()).filter(|&index| !self.taken[index]).map(|index| (0, index));
        let new = (0..self.found.len()).filter(|&i| self.found[i].is_none()).map(|i| (1, i));
        for (side, index) in old.chain(new) {
            let kernel = &self.sides[side].kernels[index];
            let setting = (
                self.has_archs.then_some(&kernel.arch),
                self.has_launches.then_some(&kernel.launch),
            );
            if let Some(name) = naming(kernel) {
                namesakes.entry((name, setting)).or_default()[side].push(index);
            }
        }

        for group in namesakes.values() {
            let paths = (0..2).flat_map(|side| group[side].iter().map(move |&index| (side, index)));
            let longest = paths.map(|(side, index)| self.sides[side].paths[index].len()).max();
            let ends = (0..=longest.unwrap_or(0).min(MOST_PATH_PARTS)).rev().map(Part::Last);
            for part in [Part::Whole, Part::BelowSharedFolder].into_iter().chain(ends) {
                let is_settled = group[0].iter().all(|&old| self.taken[old])
                    || group[1].iter().all(|&new| self.found[new].is_some());
                if !is_settled {
                    self.pair_by_path(group, part, stricter);
                }
            }
        }
    }

    fn pair_by_path(&mut self, namesakes: &[Vec<usize>; 2], part: Part, stricter: Option<Naming>) {
        let [before, after] = &self.sides;
        let mut by_path: HashMap<_, [Vec<usize>; 2]> = HashMap::new();
        for (side, indices) in namesakes.iter().enumerate() {
            for &index in indices {
                by_path.entry(self.sides[side].path(index, part)).or_default()[side].push(index);
            }
        }
        for [old, new] in by_path.values() {
            if !(before.is_one_candidate(old) && after.is_one_candidate(new)) {
                continue;
            }
            for (&old, &new) in old.iter().zip(new) {
                let were_parted = stricter
                    .is_some_and(|name| name(&before.kernels[old]) == name(&after.kernels[new]));
                if !were_parted && !self.taken[old] && self.found[new].is_none() {
                    (self.found[new], self.taken[old]) = (Some(old), true);
                }
            }
        }
    }

    /// A kernel that is left over on both sides under one name has had its launch renamed, or is built for another
    /// architecture.
    fn pair_across_launches_and_archs(&mut self) {
        let setting: Naming = |kernel| format!("{} {:?}", kernel.arch, kernel.launch);
        self.has_launches = false;
        self.pair(|kernel| Some(NAMINGS[1](kernel)), Some(setting));
        (self.has_launches, self.has_archs) = (true, false);
        self.pair(|kernel| Some(NAMINGS[1](kernel)), Some(setting));
    }

    /// Variants of one label are numbered by size, so an edit to one can renumber the others. Those are found by their
    /// figures first. What is then left keeps its number, or else is the only one left of its label.
    fn pair_numbered_variants(&mut self) {
        let kernels = self.sides.iter().flat_map(|side| side.kernels);
        let labels: HashSet<_> =
            kernels.filter_map(|it| Some((&it.name, it.shared_label.as_ref()?))).collect();
        let label = |kernel: &'a KernelSnapshot| {
            let label = kernel.shared_label.as_ref().or(kernel.variant.as_ref())?;
            labels.get(&(&kernel.name, label)).copied()
        };
        self.pair(|kernel| Some((label(kernel)?, kernel.size())), None);
        self.pair(|kernel| Some((label(kernel)?, &kernel.variant)), None);
        self.pair(label, Some(NAMINGS[0]));
    }
}
