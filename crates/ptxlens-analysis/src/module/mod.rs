//! What kernels share: the module around them, and facts that need no control flow.

mod census;
mod names;
mod reach;
mod shared;

pub(crate) use census::Census;
pub(crate) use names::{compiler, demangle};
use ptxlens_parser::{
    Body, Function, FunctionKind, InitialItem, Item, Linkage, Outline, ParseError, Statement,
    Variable,
};
pub(crate) use reach::Reach;
use rustc_hash::FxHashMap;
pub(crate) use shared::{SHARED_START, SharedLayout};

use crate::ir::{Callee, Op, decode};
use crate::limits::MAX_DIRECTIVES_NAMED;

/// An index into the module's items.
pub(crate) type ItemId = u32;

/// A module with its device functions parsed. Kernels are parsed one at a time, when analysed.
pub(crate) struct ModuleIndex<'a> {
    pub(crate) outline: Outline<'a>,
    device_bodies: FxHashMap<ItemId, Decoded<'a>>,
    aliases: FxHashMap<&'a str, &'a str>,
    /// Where each function is first named, which orders its shared variables.
    first_declared: FxHashMap<&'a str, ItemId>,
    /// Functions whose addresses are in initialisers, such as tables of virtual functions.
    tabled_functions: Vec<ItemId>,
    /// The largest alignment among the dynamic shared arrays, if there are any.
    dynamic_shared_alignment: Option<u32>,
    /// Module-level directives of a later ISA, each with the offset of its first use.
    unknown_directives: Vec<(&'a str, u32)>,
    unknown_directive_count: u32,
    /// Whether it declares a function that only a linker can supply.
    pub(crate) needs_linking: bool,
    pub(crate) files: FxHashMap<u32, String>,
}

/// A function with its body.
#[derive(Clone, Copy)]
pub(crate) struct Defined<'k> {
    pub(crate) item: ItemId,
    pub(crate) function: &'k Function<'k>,
    pub(crate) body: &'k Body<'k>,
    /// What each of the body's mnemonics means.
    pub(crate) ops: &'k [Op],
}

/// A parsed body, with its mnemonics decoded.
pub(crate) struct Decoded<'a> {
    body: Body<'a>,
    ops: Vec<Op>,
}

impl<'a> Decoded<'a> {
    pub(crate) fn new(body: Body<'a>) -> Self {
        Self { ops: body.mnemonics().iter().map(decode).collect(), body }
    }

    pub(crate) fn defining<'k>(&'k self, item: ItemId, function: &'k Function<'k>) -> Defined<'k> {
        Defined { item, function, body: &self.body, ops: &self.ops }
    }
}

/// A variable's identity: a module item, or a statement of a function's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct VariableKey {
    pub(crate) item: ItemId,
    pub(crate) statement: Option<u32>,
}

impl<'a> ModuleIndex<'a> {
    pub(crate) fn new(outline: Outline<'a>) -> Result<Self, ParseError> {
        let mut index = Self {
            device_bodies: FxHashMap::default(),
            aliases: FxHashMap::default(),
            first_declared: FxHashMap::default(),
            tabled_functions: Vec::new(),
            dynamic_shared_alignment: None,
            unknown_directives: Vec::new(),
            unknown_directive_count: 0,
            needs_linking: false,
            files: FxHashMap::default(),
            outline,
        };
        for (item, id) in index.outline.module().items.iter().zip(0..) {
            match item {
                Item::Function(function) => {
                    index.first_declared.entry(function.name).or_insert(id);
                    index.needs_linking |= is_unresolved(&index.outline, function);
                    if function.kind == FunctionKind::Device {
                        index.device_bodies.extend(
                            index
                                .outline
                                .parse_body(id as usize)?
                                .map(|body| (id, Decoded::new(body))),
                        );
                    }
                }
                Item::Variable(variable) if shared::is_dynamic(variable) => {
                    index.dynamic_shared_alignment =
                        index.dynamic_shared_alignment.max(Some(variable.alignment()));
                }
                Item::Variable(variable) => {
                    index.tabled_functions.extend(named_items(&index.outline, variable))
                }
                Item::Alias { name, target } => drop(index.aliases.insert(name, target)),
                Item::File(file) => {
                    let folder = file.folder.map(|folder| format!("{folder}/")).unwrap_or_default();
                    index.files.insert(file.index, folder + file.path);
                }
                Item::Unknown(directive) => {
                    index.unknown_directive_count += 1;
                    let named = &mut index.unknown_directives;
                    if named.len() < MAX_DIRECTIVES_NAMED
                        && named.iter().all(|&(name, _)| name != directive.name)
                    {
                        named.push((directive.name, directive.span.start));
                    }
                }
                _ => {}
            }
        }
        Ok(index)
    }

    pub(crate) fn item(&self, id: ItemId) -> &Item<'a> {
        &self.outline.module().items[id as usize]
    }

    /// The device function that an item names, through an alias if need be. `None` if it is external.
    pub(crate) fn device_function(&self, id: ItemId) -> Option<Defined<'_>> {
        let name = self.item(id).as_function()?.name;
        let item = self
            .aliases
            .get(name)
            .and_then(|target| self.outline.find(target))
            .map_or(id, |item| item as u32);
        Some(self.device_bodies.get(&item)?.defining(item, self.item(item).as_function()?))
    }
}

fn is_unresolved(outline: &Outline<'_>, function: &Function<'_>) -> bool {
    let definition =
        || outline.module().items[outline.find(function.name)?].as_function()?.body.as_ref();
    function.linkage == Some(Linkage::Extern)
        && !Callee::External(function.name).is_driver()
        && definition().is_none()
}

fn named_items(outline: &Outline<'_>, variable: &Variable<'_>) -> Vec<ItemId> {
    // Tables of numbers can be huge, and a name has a letter that no number has.
    let could_name =
        |text: &str| text.bytes().any(|byte| byte == b'_' || byte.is_ascii_lowercase());
    let items = variable
        .initializer
        .filter(|initializer| could_name(initializer.text()))
        .map(|i| i.items());
    let named = items.into_iter().flatten().filter_map(|item| match item {
        InitialItem::Address { name, .. } => outline.find(name).map(|item| item as ItemId),
        _ => None,
    });
    named.collect()
}

impl<'k> Defined<'k> {
    #[inline]
    pub(crate) fn declaration(self, statement: u32) -> Option<&'k Variable<'k>> {
        match self.body.statement(statement)? {
            Statement::Variable(variable) => Some(variable),
            _ => None,
        }
    }
}
