//! The functions that a kernel can reach: a breadth-first walk of the call graph.

use rustc_hash::FxHashSet;

use super::Module;
use crate::Function;

/// A kernel and the device functions that it can reach.
#[derive(Debug)]
pub struct Reach<'k> {
    functions: Vec<&'k Function<'k>>,
}

impl<'k> Reach<'k> {
    /// An indirect call is taken to reach any function whose address is in a table or in the code reached.
    pub fn of(module: &'k Module<'k>, kernel: &'k Function<'k>) -> Self {
        let mut functions = vec![kernel];
        let mut seen = FxHashSet::default();
        let mut tabled = &module.tabled_functions[..];
        let mut next = 0;
        while let Some(&function) = functions.get(next) {
            next += 1;
            let needs_tables = !tabled.is_empty() && calls_indirectly(function);
            let from_tables = if needs_tables { std::mem::take(&mut tabled) } else { &[] };
            let named = function.named_items().chain(from_tables.iter().copied());
            let callees = named.filter_map(|item| module.device_function(item));
            functions.extend(callees.filter(|callee| seen.insert(callee.item())));
        }
        Self { functions }
    }

    /// The kernel.
    pub fn kernel(&self) -> &'k Function<'k> {
        self.functions[0]
    }

    /// Each device function once, nearest first.
    pub fn callees(&self) -> &[&'k Function<'k>] {
        &self.functions[1..]
    }

    /// The kernel, then its callees.
    pub fn functions(&self) -> &[&'k Function<'k>] {
        &self.functions
    }
}

fn calls_indirectly(function: &Function<'_>) -> bool {
    let mut calls = function.instructions().values().filter_map(|inst| function.call(inst));
    calls.any(|call| call.signature.is_some())
}
