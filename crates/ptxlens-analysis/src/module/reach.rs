//! The functions that a kernel can reach.

use ptxlens_parser::{Body, SymbolKind};
use rustc_hash::FxHashSet;

use super::{Defined, ItemId, ModuleIndex};

pub(crate) struct Reach<'k> {
    /// The kernel, then each function once.
    pub(crate) functions: Vec<Defined<'k>>,
}

impl<'k> Reach<'k> {
    /// An indirect call is taken to reach any function whose address is in a table or in the code reached.
    pub(crate) fn from(module: &'k ModuleIndex<'k>, kernel: Defined<'k>) -> Self {
        let mut functions = vec![kernel];
        let mut seen = FxHashSet::default();
        let mut has_tables = false;
        let mut next = 0;
        while let Some(&Defined { body, .. }) = functions.get(next) {
            next += 1;
            let needs_tables =
                !has_tables && !module.tabled_functions.is_empty() && calls_indirectly(body);
            has_tables |= needs_tables;
            let tabled = module.tabled_functions.iter().copied().take_while(|_| needs_tables);
            let callees =
                globals(body).chain(tabled).filter_map(|item| module.device_function(item));
            functions.extend(callees.filter(|callee| seen.insert(callee.item)));
        }
        Self { functions }
    }
}

/// The module-level items that a body names.
pub(super) fn globals(body: &Body<'_>) -> impl Iterator<Item = ItemId> {
    body.symbols().iter().filter_map(|symbol| match symbol.kind {
        SymbolKind::Global(item) => Some(item),
        _ => None,
    })
}

fn calls_indirectly(body: &Body<'_>) -> bool {
    body.instructions()
        .filter_map(|instruction| instruction.as_call())
        .any(|call| call.signature.is_some())
}
