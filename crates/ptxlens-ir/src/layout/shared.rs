//! Where a kernel's shared variables lie, by the rules that ptxas 13.5 was seen to follow.

use std::cell::LazyCell;

use ptxlens_parser::{Linkage, StateSpace, Variable};
use rustc_hash::FxHashSet;

use super::{Layout, Placement};
use crate::{Function, ItemId, Module, Reach, VariableKey};

/// Dynamic shared memory starts on at least this boundary.
const LEAST_DYNAMIC_ALIGNMENT: u32 = 16;

/// The shared memory of one kernel: its static arrays, then the dynamic ones, which all start at one offset.
#[derive(Debug)]
pub struct SharedLayout<'k> {
    layout: Layout<'k>,
    static_count: usize,
    by_offset: Vec<Placement<'k>>,
}

/// ptxas places variables in this order, and within each group as they are declared.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Linked,
    Module,
    Function,
    /// A function's variables take room even when nothing uses them. A module's do not.
    Unused,
    Dynamic,
}

struct Candidate<'k> {
    group: Group,
    declared_at: ItemId,
    key: VariableKey,
    variable: &'k Variable<'k>,
}

pub(crate) fn is_dynamic_shared(variable: &Variable<'_>) -> bool {
    variable.space == StateSpace::Shared && variable.linkage == Some(Linkage::Extern)
}

impl<'k> SharedLayout<'k> {
    /// The layout for the kernel of `reach`.
    pub fn of(module: &'k Module<'k>, reach: &Reach<'k>) -> Self {
        let mut candidates = Vec::new();
        for function in reach.functions() {
            candidates.extend(module_variables(module, function));
            candidates.extend(own_variables(module, function));
        }
        candidates.sort_by_key(|it| (it.group, it.declared_at, it.key));
        candidates.dedup_by_key(|it| it.key);
        let static_count = candidates.partition_point(|it| it.group < Group::Dynamic);
        let (fixed, dynamic) = candidates.split_at(static_count);

        let mut layout = Layout::new(fixed.iter().map(|it| (it.key, it.variable)));
        // One dynamic array anywhere in the module pads every kernel's static size.
        let alignment = module.dynamic_shared_alignment();
        let padding = alignment.map_or(1, |align| align.max(LEAST_DYNAMIC_ALIGNMENT));
        layout.bytes = layout.bytes.and_then(|end| end.checked_next_multiple_of(padding.into()));
        let offset = layout.bytes.unwrap_or(0);
        for &Candidate { key, variable, .. } in dynamic {
            layout.place(Placement { key, variable, offset });
        }
        let mut by_offset = layout.placements.clone();
        by_offset.sort_by_key(|array| (array.offset, array.variable.name));
        Self { layout, static_count, by_offset }
    }

    /// The size of the static arrays, where the dynamic ones start. `None` if a size is open or overflows.
    pub fn static_bytes(&self) -> Option<u64> {
        self.layout.bytes
    }

    /// The `.extern` arrays, which a launch gives a size.
    pub fn dynamic_arrays(&self) -> &[Placement<'k>] {
        &self.layout.placements[self.static_count..]
    }

    /// Where an array lies, if the kernel can reach it.
    pub fn find(&self, key: VariableKey) -> Option<Placement<'k>> {
        self.layout.find(key)
    }

    /// The last array that starts at or before an offset.
    pub fn array_at(&self, offset: u64) -> Option<Placement<'k>> {
        let count = self.by_offset.partition_point(|array| array.offset <= offset);
        self.by_offset[..count].last().copied()
    }
}

fn module_variables<'k>(
    module: &'k Module<'k>,
    function: &Function<'_>,
) -> impl Iterator<Item = Candidate<'k>> {
    function.named_items().filter_map(|item| {
        let variable = module.variable(item).filter(|it| it.space == StateSpace::Shared)?;
        let group = match variable.linkage {
            Some(Linkage::Extern) => Group::Dynamic,
            Some(_) => Group::Linked,
            None => Group::Module,
        };
        Some(Candidate { group, declared_at: item, key: VariableKey::Module(item), variable })
    })
}

fn own_variables<'k>(
    module: &Module<'_>,
    function: &'k Function<'k>,
) -> impl Iterator<Item = Candidate<'k>> {
    let used = LazyCell::new(|| function.named_variables().collect::<FxHashSet<_>>());
    let declared_at = module.first_declaration(function);
    let shared = function.declarations().filter(|(_, it)| it.space == StateSpace::Shared);
    shared.map(move |(key, variable)| {
        let group = match used.contains(&key) {
            _ if is_dynamic_shared(variable) => Group::Dynamic,
            true => Group::Function,
            false => Group::Unused,
        };
        Candidate { group, declared_at, key, variable }
    })
}
