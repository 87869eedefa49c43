//! What the client says about each item, in the macros of its `checks.rs`.

mod data;
mod functions;
mod traits;

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use rustdoc_types::{Generics, Id, Item, ItemEnum, ItemKind};

use super::exports::{Export, Exports};
use super::release::Libraries;
use super::syntax::{self, Printer, Scope, around};

/// One fact. Those that differ only in their entry are written as one list.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Check {
    /// The path of the exported item.
    pub subject: String,
    pub start: String,
    pub entry: String,
    pub end: String,
}

pub fn of(libraries: &Libraries) -> Result<BTreeSet<Check>> {
    let exports = Exports::of(libraries)?;
    let mut checks = BTreeSet::new();
    for export in &exports.all {
        let mut subject = Subject { path: &export.path, checks: &mut checks };
        subject
            .export(&exports, export)
            .with_context(|| format!("cannot check {}", export.path))?;
    }
    Ok(checks)
}

/// Gathers the checks of one exported item.
struct Subject<'a> {
    path: &'a str,
    checks: &'a mut BTreeSet<Check>,
}

impl Subject<'_> {
    fn export(&mut self, exports: &Exports<'_>, export: &Export<'_>) -> Result<()> {
        let (path, home) = (self.path, exports.name(export.summary)?);
        // A re-exported function may become one that forwards. Anything else must stay the same item.
        let stands_alone = path == home || export.summary.kind == ItemKind::Function;
        let Some((docs, item)) = export.item.filter(|_| stands_alone) else {
            self.line(format!("same!({path}, {home});"));
            return Ok(());
        };
        let printer = Printer { exports, docs, this: "Self", elided: None };
        let none = &Scope::default();
        let generic = |generics: &Generics| {
            let arguments = around("<", &syntax::arguments(generics).join(", "), ">");
            anyhow::Ok((printer.scope(none, generics)?, format!("{path}{arguments}")))
        };
        match &item.inner {
            ItemEnum::Function(function) => self.function(printer, none, path, function)?,
            ItemEnum::Constant { type_, .. } => {
                self.fact("constant", none, &format!("{path} => {}", printer.ty(type_)?));
            }
            ItemEnum::TypeAlias(alias) => {
                let (scope, name) = generic(&alias.generics)?;
                self.fact("alias", &scope, &format!("{name} => {}", printer.ty(&alias.type_)?));
            }
            ItemEnum::Struct(it) => {
                let (scope, this) = &generic(&it.generics)?;
                self.structure(Printer { this, ..printer }, scope, item, it)?;
                self.impls(printer, &it.impls)?;
            }
            ItemEnum::Enum(it) => {
                let (scope, this) = &generic(&it.generics)?;
                self.enumeration(Printer { this, ..printer }, scope, item, it)?;
                self.impls(printer, &it.impls)?;
            }
            ItemEnum::Trait(it) => {
                let (scope, bound) = &generic(&it.generics)?;
                self.definition(printer, scope, bound, it)?;
                self.impls(printer, &it.implementations)?;
            }
            // Arguments cannot be made up from a macro's rules, so the client has them written out.
            ItemEnum::Macro(_) => self.line(format!("invoke_{}!({path});", name(item))),
            _ => bail!("the generator has no check for a {:?}", export.summary.kind),
        }
        Ok(())
    }

    fn add(&mut self, start: String, entry: String, end: String) {
        self.checks.insert(Check { subject: self.path.to_owned(), start, end, entry });
    }

    fn line(&mut self, line: String) {
        self.add(line, String::new(), String::new());
    }

    fn fact(&mut self, kind: &str, scope: &Scope, text: &str) {
        self.line(format!("{kind}!([{}] {text}{});", scope.parameters(), scope.where_clause()));
    }

    fn list(&mut self, kind: &str, scope: &Scope, head: &str, entries: Vec<String>) {
        let start = format!("{kind}!([{}] {head} {{ ", scope.parameters());
        for entry in entries {
            self.add(start.clone(), entry, format!(" }}{});", scope.where_clause()));
        }
    }
}

fn name(item: &Item) -> &str {
    item.name.as_deref().unwrap_or_default()
}

fn items<'a>(printer: Printer<'a>, ids: &'a [Id]) -> impl Iterator<Item = &'a Item> {
    ids.iter().map(move |id| &printer.docs.index[id])
}
