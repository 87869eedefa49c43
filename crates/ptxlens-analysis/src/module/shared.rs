//! Where a kernel's shared variables lie, by the rules that ptxas 13.5 was seen to follow.

use ptxlens_parser::{Item, Linkage, StateSpace, SymbolKind, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use super::reach::globals;
use super::{ModuleIndex, Reach, VariableKey, demangle};

/// Dynamic shared memory starts on at least this boundary.
const LEAST_DYNAMIC_ALIGNMENT: u32 = 16;

/// The address that the first array is given, so that no shared pointer is null.
pub(crate) const SHARED_START: i64 = 1 << 16;

pub(crate) struct SharedLayout<'k> {
    pub(crate) arrays: FxHashMap<VariableKey, SharedArray<'k>>,
    /// `None` if the size overflows.
    pub(crate) static_bytes: Option<u64>,
    pub(crate) uses_dynamic: bool,
    /// Whether Triton laid out the shared memory and placed the barriers, so that the author cannot move them.
    pub(crate) is_tritons: bool,
    by_offset: Vec<SharedArray<'k>>,
}

#[derive(Clone, Copy)]
pub(crate) struct SharedArray<'k> {
    pub(crate) variable: &'k Variable<'k>,
    pub(crate) offset: u64,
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

pub(super) fn is_dynamic(variable: &Variable<'_>) -> bool {
    variable.space == StateSpace::Shared && variable.linkage == Some(Linkage::Extern)
}

impl SharedArray<'_> {
    /// Its name in the source, without the function that a compiler puts before it.
    pub(crate) fn name(self) -> String {
        let name = demangle(self.variable.name);
        name.rsplit("::")
            .next()
            .and_then(|name| name.rsplit("_$_").next())
            .unwrap_or_default()
            .to_owned()
    }
}

impl<'k> SharedLayout<'k> {
    /// The array that an address lies in, and the offset there.
    pub(crate) fn array_at(&self, address: i64) -> Option<(SharedArray<'k>, u64)> {
        let offset = u64::try_from(address as u32 as i64 - SHARED_START).ok()?;
        let below =
            &self.by_offset[..self.by_offset.partition_point(|array| array.offset <= offset)];
        below.last().map(|&array| (array, offset - array.offset))
    }

    pub(crate) fn of(module: &'k ModuleIndex<'k>, reach: &Reach<'k>) -> Self {
        let mut variables = reachable_variables(module, reach);
        variables.sort_by_key(|&(group, order, key, _)| (group, order, key.statement));
        variables.dedup_by_key(|&mut (_, _, key, _)| key);
        let (fixed, dynamic) =
            variables.split_at(variables.partition_point(|entry| entry.0 < Group::Dynamic));

        let mut arrays = FxHashMap::default();
        let mut end = Some(0u64);
        for &(_, _, key, variable) in fixed {
            let offset =
                end.and_then(|end| end.checked_next_multiple_of(variable.alignment().into()));
            arrays.insert(key, SharedArray { variable, offset: offset.unwrap_or(0) });
            let bytes = variable
                .bytes()
                .and_then(|bytes| bytes.checked_mul(variable.range.unwrap_or(1).into()));
            end = offset.zip(bytes).and_then(|(offset, bytes)| offset.checked_add(bytes));
        }
        // One dynamic array anywhere in the module pads every kernel's static size.
        let padding =
            module.dynamic_shared_alignment.map_or(1, |align| align.max(LEAST_DYNAMIC_ALIGNMENT));
        let static_bytes = end.and_then(|end| end.checked_next_multiple_of(padding.into()));
        let offset = static_bytes.unwrap_or(0);
        arrays.extend(
            dynamic.iter().map(|&(_, _, key, variable)| (key, SharedArray { variable, offset })),
        );
        let mut by_offset: Vec<_> = arrays.values().copied().collect();
        by_offset.sort_by_key(|array| (array.offset, array.variable.name));
        let is_tritons = dynamic.iter().any(|(.., variable)| variable.name == "global_smem");
        Self { arrays, static_bytes, uses_dynamic: !dynamic.is_empty(), is_tritons, by_offset }
    }
}

fn reachable_variables<'k>(
    module: &'k ModuleIndex<'k>,
    reach: &Reach<'k>,
) -> Vec<(Group, u32, VariableKey, &'k Variable<'k>)> {
    let mut variables = Vec::new();
    for &defined in &reach.functions {
        for item in globals(defined.body) {
            if let Item::Variable(variable) = module.item(item)
                && variable.space == StateSpace::Shared
            {
                let group = match variable.linkage {
                    Some(Linkage::Extern) => Group::Dynamic,
                    Some(_) => Group::Linked,
                    None => Group::Module,
                };
                variables.push((group, item, VariableKey { item, statement: None }, variable));
            }
        }
        let mut unused: FxHashSet<u32> = FxHashSet::default();
        let own: Vec<_> = defined
            .body
            .declarations()
            .filter(|(_, variable)| variable.space == StateSpace::Shared)
            .collect();
        unused.extend(own.iter().map(|&(statement, _)| statement));
        for symbol in defined.body.symbols() {
            match symbol.kind {
                _ if unused.is_empty() => break,
                SymbolKind::Local(statement) => drop(unused.remove(&statement)),
                _ => {}
            }
        }
        let order =
            module.first_declared.get(defined.function.name).copied().unwrap_or(defined.item);
        for (statement, variable) in own {
            let group = match (is_dynamic(variable), unused.contains(&statement)) {
                (true, _) => Group::Dynamic,
                (_, true) => Group::Unused,
                _ => Group::Function,
            };
            variables.push((
                group,
                order,
                VariableKey { item: defined.item, statement: Some(statement) },
                variable,
            ));
        }
    }
    variables
}
