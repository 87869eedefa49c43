//! Fields and variants, and whether there can be more of them.

use anyhow::Result;
use rustdoc_types::{Attribute, Enum, Id, Item, ItemEnum, Struct, StructKind, VariantKind};

use super::{Subject, items, name};
use crate::released::syntax::{Printer, Scope};

/// A struct or a variant.
struct Record {
    path: String,
    /// Those that are public.
    fields: Vec<Id>,
    is_tuple: bool,
    can_be_built: bool,
}

impl Record {
    fn braced(path: String, item: &Item, fields: &[Id], has_private: bool) -> Self {
        let can_be_built = is_exhaustive(item) && !has_private;
        Self { path, fields: fields.to_vec(), is_tuple: false, can_be_built }
    }

    fn tuple(path: String, item: &Item, fields: &[Option<Id>]) -> Self {
        let public: Vec<_> = fields.iter().flatten().copied().collect();
        Self { is_tuple: true, ..Self::braced(path, item, &public, fields.contains(&None)) }
    }
}

fn is_exhaustive(item: &Item) -> bool {
    !item.attrs.contains(&Attribute::NonExhaustive)
}

impl Subject<'_> {
    pub fn structure(
        &mut self,
        printer: Printer<'_>,
        scope: &Scope,
        item: &Item,
        definition: &Struct,
    ) -> Result<()> {
        let path = self.path.to_owned();
        let record = match &definition.kind {
            StructKind::Unit if is_exhaustive(item) => {
                self.fact("constant", scope, &format!("{path} => {}", printer.this));
                return Ok(());
            }
            StructKind::Unit => Record::braced(path, item, &[], false),
            StructKind::Tuple(fields) => Record::tuple(path, item, fields),
            StructKind::Plain { fields, has_stripped_fields } => {
                Record::braced(path, item, fields, *has_stripped_fields)
            }
        };
        self.record(printer, scope, &record)
    }

    pub fn enumeration(
        &mut self,
        printer: Printer<'_>,
        scope: &Scope,
        item: &Item,
        definition: &Enum,
    ) -> Result<()> {
        let head = &format!("{} => {}", printer.this, self.path);
        if is_exhaustive(item) {
            let names = items(printer, &definition.variants).map(|it| name(it).to_owned());
            self.list("exhaustive", scope, head, names.collect());
        }
        for variant in items(printer, &definition.variants) {
            let ItemEnum::Variant(shape) = &variant.inner else { continue };
            let path = format!("{}::{}", self.path, name(variant));
            let record = match &shape.kind {
                VariantKind::Plain if is_exhaustive(variant) => {
                    self.list("units", scope, head, vec![name(variant).to_owned()]);
                    continue;
                }
                VariantKind::Plain => Record::braced(path, variant, &[], false),
                VariantKind::Tuple(fields) => Record::tuple(path, variant, fields),
                VariantKind::Struct { fields, has_stripped_fields } => {
                    Record::braced(path, variant, fields, *has_stripped_fields)
                }
            };
            self.record(printer, scope, &record)?;
        }
        Ok(())
    }

    fn record(&mut self, printer: Printer<'_>, scope: &Scope, record: &Record) -> Result<()> {
        let (path, this) = (&record.path, printer.this);
        let (mut types, mut fields) = (Vec::new(), Vec::new());
        for field in items(printer, &record.fields) {
            let ItemEnum::StructField(ty) = &field.inner else { continue };
            let ty = printer.ty(ty)?;
            fields.push(format!("{}: {ty}", name(field)));
            types.push(ty);
        }
        if record.can_be_built && record.is_tuple {
            self.fact("function", scope, &format!("{path} => fn({}) -> {this}", types.join(", ")));
        } else {
            let kind = if record.can_be_built { "literal" } else { "fields" };
            if fields.is_empty() {
                fields.push(String::new());
            }
            self.list(kind, scope, &format!("{this} => {path}"), fields);
        }
        Ok(())
    }
}
