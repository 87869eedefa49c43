//! The paths by which a client reaches each item. Rustdoc gives only where an item is defined.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};
use rustdoc_types::{Crate, Id, Item, ItemEnum, ItemKind, ItemSummary};

use super::release::Libraries;

const PRELUDE: &str = "AsRef Box Clone Copy Default Eq ExactSizeIterator Fn FnMut FnOnce From Into \
    IntoIterator Iterator Option Ord PartialEq PartialOrd Send Sized String Sync TryFrom Unpin Vec";

/// The same in the documents of every crate, which an `Id` is not.
type Definition<'a> = (&'a [String], ItemKind);

fn definition(summary: &ItemSummary) -> Definition<'_> {
    (&summary.path, summary.kind)
}

pub struct Export<'a> {
    pub path: String,
    pub summary: &'a ItemSummary,
    /// `None` for an item of a third party.
    pub item: Option<(&'a Crate, &'a Item)>,
}

pub struct Exports<'a> {
    libraries: &'a Libraries,
    pub all: Vec<Export<'a>>,
    names: HashMap<Definition<'a>, String>,
}

/// The error for an item of the workspace that no client can name.
#[derive(Debug)]
pub struct Unnameable(pub String);

impl std::fmt::Display for Unnameable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "no library within the promise exports {}", self.0)
    }
}

impl<'a> Exports<'a> {
    pub fn of(libraries: &'a Libraries) -> Result<Self> {
        let mut exports = Self { libraries, all: Vec::new(), names: HashMap::new() };
        for library in libraries.values() {
            if let Some(alias) = &library.alias {
                exports.add(&library.docs, library.docs.root, alias.clone())?;
            }
        }
        // An item goes by its path in its own library, where it has one.
        exports.all.sort_by_cached_key(|export| {
            let home = libraries.get(&export.summary.path[0]).and_then(|it| it.alias.as_deref());
            (home != export.path.split("::").next(), export.path.clone())
        });
        for export in exports.all.iter().filter(|export| export.item.is_some()) {
            exports.names.entry(definition(export.summary)).or_insert_with(|| export.path.clone());
        }
        Ok(exports)
    }

    fn add(&mut self, docs: &'a Crate, id: Id, path: String) -> Result<()> {
        let summary = docs.paths.get(&id);
        let item = match summary {
            Some(summary) => self.find(summary)?,
            // A private module that a glob re-exports has no path.
            None => docs.index.get(&id).map(|item| (docs, item)),
        };
        let Some((docs, Item { inner: ItemEnum::Module(module), .. })) = item else {
            let summary = summary.with_context(|| format!("{path} has no definition"))?;
            self.all.push(Export { path, summary, item });
            return Ok(());
        };
        for member in module.items.iter().map(|id| &docs.index[id]) {
            let (id, name) = match &member.inner {
                ItemEnum::Use(it) => (it.id, (!it.is_glob).then_some(&it.name)),
                _ => (Some(member.id), member.name.as_ref()),
            };
            let path = name.map_or_else(|| path.clone(), |name| format!("{path}::{name}"));
            self.add(docs, id.with_context(|| format!("{path} is a primitive"))?, path)?;
        }
        Ok(())
    }

    /// The item in the documents of the library that defines it.
    fn find(&self, summary: &ItemSummary) -> Result<Option<(&'a Crate, &'a Item)>> {
        let Some(library) = self.libraries.get(&summary.path[0]) else { return Ok(None) };
        let docs = &library.docs;
        let found = docs.paths.iter().find(|(_, it)| definition(it) == definition(summary));
        let item = found.and_then(|(id, _)| docs.index.get(id));
        Ok(Some((docs, item.with_context(|| format!("{:?} has no documents", summary.path))?)))
    }

    pub fn name(&self, summary: &ItemSummary) -> Result<String> {
        if let Some(name) = self.names.get(&definition(summary)) {
            return Ok(name.clone());
        }
        // Other crates define items in private modules too. These are the places where they export them.
        Ok(match &summary.path.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            path @ [home, ..] if self.libraries.contains_key(*home) => {
                bail!(Unnameable(path.join("::")))
            }
            ["core", "result", "Result"] => "Result".to_owned(),
            ["core" | "alloc" | "std", module, .., name] => {
                let is_in_prelude = PRELUDE.split(' ').any(|it| it == *name);
                if is_in_prelude { (*name).to_owned() } else { format!("std::{module}::{name}") }
            }
            [home, .., name] => format!("{}::{name}", home.trim_end_matches("_core")),
            path => path.join("::"),
        })
    }
}
