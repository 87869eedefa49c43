//! Signatures, of free functions and of what belongs to a type or a trait.

use anyhow::{Result, bail, ensure};
use rustdoc_types::{Function, Id, ItemEnum, Type};

use super::{Subject, items, name};
use crate::released::syntax::{self, Printer, Scope, around, each};

impl Subject<'_> {
    /// The functions and constants under `owner`, which is `<Type>` or `<Type as Trait>`.
    pub fn members(
        &mut self,
        printer: Printer<'_>,
        scope: &Scope,
        owner: &str,
        members: &[Id],
    ) -> Result<()> {
        for member in items(printer, members) {
            let path = format!("{owner}::{}", name(member));
            match &member.inner {
                ItemEnum::Function(function) => self.function(printer, scope, &path, function)?,
                ItemEnum::AssocConst { type_, .. } => {
                    self.fact("constant", scope, &format!("{path} => {}", printer.ty(type_)?));
                }
                _ => bail!("the generator has no check for {path}"),
            }
        }
        Ok(())
    }

    pub fn function(
        &mut self,
        printer: Printer<'_>,
        outer: &Scope,
        path: &str,
        function: &Function,
    ) -> Result<()> {
        let Function { sig, generics, header, .. } = function;
        ensure!(!header.is_async && !header.is_unsafe, "the generator has no check for {path}");
        let mut scope = printer.scope(outer, generics)?;
        let mut explicit = syntax::arguments(generics);
        explicit.retain(|it| !it.starts_with('\''));
        let callee = path.to_owned() + &around("::<", &explicit.join(", "), ">");

        // Outside its `impl`, nothing ties the result of a method to `&self` unless that has a name.
        let mut inputs = each(&sig.inputs, |(_, ty)| printer.ty(ty))?;
        let (mut output, mut receiver) = (printer.output(&sig.output)?, "");
        if let Some((first, ty @ Type::BorrowedRef { lifetime, .. })) = sig.inputs.first()
            && first == "self"
        {
            let named = Printer { elided: Some(lifetime.as_deref().unwrap_or("'s")), ..printer };
            let tied = named.output(&sig.output)?;
            if tied != output {
                (inputs[0], output) = (named.ty(ty)?, tied);
                receiver = if lifetime.is_none() { "'s" } else { "" };
            }
        }

        // A pointer is the stricter check, as a call converts its arguments, but it cannot say all.
        let call = format!("({}){output}", inputs.join(", "));
        let is_opaque = call.contains("impl ");
        if !is_opaque {
            let binder = around("for<", receiver, "> ");
            self.fact("function", &scope, &format!("{callee} => {binder}fn{call}"));
        }
        if is_opaque || header.is_const {
            scope.parameters.extend((!receiver.is_empty()).then(|| receiver.to_owned()));
            let named: Vec<_> = ('a'..).zip(inputs).map(|(a, ty)| format!("{a}: {ty}")).collect();
            let constness = if header.is_const { "const " } else { "" };
            let text = format!("{callee} => [{constness}fn]({}){output}", named.join(", "));
            self.fact("call", &scope, &text);
        }
        Ok(())
    }
}
