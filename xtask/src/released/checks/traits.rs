//! Traits, and what implements them.

use anyhow::Result;
use rustdoc_types::{Id, Impl, Item, ItemEnum, Trait};

use super::{Subject, items, name};
use crate::released::exports::Unnameable;
use crate::released::syntax::{Printer, Scope, around, each};

/// The compiler implements these, and stable Rust cannot name them.
const UNSTABLE: [&str; 4] = ["Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"];
/// For the `'_` of an `impl`, which a check would otherwise be free to choose.
const ANY_LIFETIME: &str = "'any";

impl Subject<'_> {
    pub fn impls(&mut self, printer: Printer<'_>, impls: &[Id]) -> Result<()> {
        for item in items(printer, impls) {
            let ItemEnum::Impl(block) = &item.inner else { continue };
            if block.is_negative || block.blanket_impl.is_some() {
                continue;
            }
            match self.block(printer, block) {
                // It is of a private trait, or for a private type.
                Err(error) if block.trait_.is_some() && error.is::<Unnameable>() => {}
                result => result?,
            }
        }
        Ok(())
    }

    fn block(&mut self, printer: Printer<'_>, block: &Impl) -> Result<()> {
        let named = Printer { elided: Some(ANY_LIFETIME), ..printer };
        let this = &named.ty(&block.for_)?;
        let mut bound = None;
        if let Some(path) = &block.trait_ {
            if UNSTABLE.contains(&path.path.as_str()) {
                return Ok(());
            }
            let named = Printer { this, ..named };
            let mut types = Vec::new();
            for member in items(printer, &block.items) {
                if let ItemEnum::AssocType { type_: Some(ty), .. } = &member.inner {
                    types.push(format!("{} = {}", name(member), named.ty(ty)?));
                }
            }
            bound = Some(named.path_with(path, types)?);
        }
        let printer = Printer { this, ..printer };
        let mut scope = printer.scope(&Scope::default(), &block.generics)?;
        if bound.iter().chain([this]).any(|text| text.contains(ANY_LIFETIME)) {
            scope.parameters.push(ANY_LIFETIME.to_owned());
        }
        match bound {
            Some(bound) => self.list("implements", &scope, this, vec![bound]),
            None => self.members(printer, &scope, &format!("<{this}>"), &block.items)?,
        }
        Ok(())
    }

    pub fn definition(
        &mut self,
        printer: Printer<'_>,
        scope: &Scope,
        bound: &str,
        definition: &Trait,
    ) -> Result<()> {
        let mut user = scope.clone();
        user.parameters.push(format!("This: ?Sized + {bound}"));
        let any = Printer { this: "This", ..printer };
        self.members(any, &user, &format!("<This as {bound}>"), &definition.items)?;
        if definition.is_dyn_compatible {
            self.fact("alias", scope, &format!("dyn {bound} => dyn {bound}"));
        }

        let mut is_sealed = false;
        for supertrait in definition.bounds.chunks(1) {
            match any.bounds(supertrait) {
                Err(error) if error.is::<Unnameable>() => is_sealed = true,
                result => self.list("implements", &user, "This", result?),
            }
        }
        if is_sealed {
            return Ok(());
        }
        let mut mine = scope.clone();
        mine.parameters.push("This".to_owned());
        mine.predicates
            .extend(printer.bounds(&definition.bounds)?.iter().map(|it| format!("Self: {it}")));
        // Once with what is required, so that no more can be, and once with all that can be overridden.
        for overrides in [false, true] {
            let members =
                items(printer, &definition.items).filter(|it| overrides || is_required(it));
            let members =
                members.map(|it| implementation(printer, it)).collect::<Result<String>>()?;
            self.fact("implementable", &mine, &format!("{bound} {{{members} }}"));
        }
        Ok(())
    }
}

fn is_required(member: &Item) -> bool {
    match &member.inner {
        ItemEnum::Function(function) => !function.has_body,
        ItemEnum::AssocConst { value, .. } => value.is_none(),
        _ => true,
    }
}

fn implementation(printer: Printer<'_>, member: &Item) -> Result<String> {
    let name = name(member);
    Ok(match &member.inner {
        ItemEnum::Function(function) => {
            let scope = printer.scope(&Scope::default(), &function.generics)?;
            let inputs = each(&function.sig.inputs, |(name, ty)| {
                Ok(format!("{}: {}", if name == "self" { name } else { "_" }, printer.ty(ty)?))
            })?;
            format!(
                " fn {name}{}({}){}{} {{ any() }}",
                around("<", &scope.parameters(), ">"),
                inputs.join(", "),
                printer.output(&function.sig.output)?,
                scope.where_clause()
            )
        }
        ItemEnum::AssocConst { type_, .. } => {
            format!(" const {name}: {} = any();", printer.ty(type_)?)
        }
        _ => anyhow::bail!("the generator cannot implement {name}"),
    })
}
