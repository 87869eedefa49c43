//! A module: its items by name, and its device functions decoded.

mod reach;

use ptxlens_parser::{
    FunctionKind, InitialItem, Item, Outline, ParseError, StateSpace, UnknownDirective, Variable,
};
use rustc_hash::FxHashMap;

pub use self::reach::Reach;
use crate::Function;

/// An index into the module's items.
pub type ItemId = u32;

/// A variable's identity within its module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum VariableKey {
    /// Declared at module level.
    Module(ItemId),
    /// Declared by a statement of a function's body.
    Local(ItemId, u32),
    /// A function's parameter, by its index.
    Parameter(ItemId, u32),
    /// A function's result, by its index.
    Result(ItemId, u32),
}

/// A function of a module that has a body, which may not be parsed yet.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Definition<'m, 'a> {
    /// Its index among the module's items.
    pub item: ItemId,
    /// Its name, parameters and directives.
    pub header: &'m ptxlens_parser::Function<'a>,
}

impl<'m, 'a> Definition<'m, 'a> {
    fn new(item: ItemId, header: &'m ptxlens_parser::Function<'a>) -> Option<Self> {
        header.body.is_some().then_some(Self { item, header })
    }
}

/// A module with its device functions decoded. Kernels are decoded on demand, so each can go to its own thread.
#[derive(Debug)]
pub struct Module<'a> {
    outline: Outline<'a>,
    device_functions: FxHashMap<ItemId, Function<'a>>,
    aliases: FxHashMap<&'a str, &'a str>,
    first_declared: FxHashMap<&'a str, ItemId>,
    /// Functions whose addresses are in initialisers, such as tables of virtual functions.
    tabled_functions: Vec<ItemId>,
    /// The largest alignment among the dynamic shared arrays, if there are any.
    dynamic_shared_alignment: Option<u32>,
    files: FxHashMap<u32, String>,
}

impl<'a> Module<'a> {
    /// The modules in one text.
    pub fn parse_all(text: &'a str) -> Result<Vec<Self>, ParseError> {
        Outline::parse_all(text)?.into_iter().map(Self::new).collect()
    }

    /// Fails if the body of a device function does not parse.
    pub fn new(outline: Outline<'a>) -> Result<Self, ParseError> {
        let mut module = Self {
            outline,
            device_functions: FxHashMap::default(),
            aliases: FxHashMap::default(),
            first_declared: FxHashMap::default(),
            tabled_functions: Vec::new(),
            dynamic_shared_alignment: None,
            files: FxHashMap::default(),
        };
        let outline = &module.outline;
        for (item, id) in outline.module().items.iter().zip(0..) {
            match item {
                Item::Function(function) => {
                    module.first_declared.entry(function.name).or_insert(id);
                    if function.kind == FunctionKind::Device
                        && let Some(definition) = Definition::new(id, function)
                    {
                        module.device_functions.insert(id, Function::decode(outline, definition)?);
                    }
                }
                Item::Variable(variable) if crate::layout::is_dynamic_shared(variable) => {
                    module.dynamic_shared_alignment =
                        module.dynamic_shared_alignment.max(Some(variable.alignment()));
                }
                Item::Variable(variable) => {
                    module.tabled_functions.extend(named_items(outline, variable));
                }
                Item::Alias { name, target } => drop(module.aliases.insert(name, target)),
                Item::File(file) => {
                    let folder = file.folder.map(|folder| format!("{folder}/")).unwrap_or_default();
                    module.files.insert(file.index, folder + file.path);
                }
                _ => {}
            }
        }
        Ok(module)
    }

    /// The module as it was parsed, without bodies.
    pub fn outline(&self) -> &Outline<'a> {
        &self.outline
    }

    /// Its items, in order.
    pub fn items(&self) -> impl Iterator<Item = (ItemId, &Item<'a>)> + Clone {
        (0..).zip(&self.outline.module().items)
    }

    /// The item at an index.
    pub fn item(&self, id: ItemId) -> Option<&Item<'a>> {
        self.outline.module().items.get(id as usize)
    }

    /// The functions that have bodies, in order.
    pub fn definitions(&self) -> impl Iterator<Item = Definition<'_, 'a>> {
        self.items().filter_map(|(item, it)| Definition::new(item, it.as_function()?))
    }

    /// The kernels that have bodies, in order.
    pub fn kernels(&self) -> impl Iterator<Item = Definition<'_, 'a>> {
        self.definitions().filter(|definition| definition.header.kind == FunctionKind::Kernel)
    }

    /// Parses and decodes a function that has a body, such as one of [`kernels`](Self::kernels).
    pub fn decode(&self, definition: Definition<'_, 'a>) -> Result<Function<'a>, ParseError> {
        Function::decode(&self.outline, definition)
    }

    /// The device function that an item names, through an alias if need be. `None` if it is external.
    pub fn device_function(&self, id: ItemId) -> Option<&Function<'a>> {
        let name = self.item(id)?.as_function()?.name;
        let aliased = self.aliases.get(name).and_then(|target| self.outline.find(target));
        self.device_functions.get(&aliased.map_or(id, |item| item as ItemId))
    }

    /// The module-level variable at an index.
    pub fn variable(&self, id: ItemId) -> Option<&Variable<'a>> {
        match self.item(id)? {
            Item::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    /// The module-level variables of one state space, in order.
    pub fn variables(&self, space: StateSpace) -> impl Iterator<Item = (ItemId, &Variable<'a>)> {
        let variables = self.items().filter_map(|(id, _)| Some((id, self.variable(id)?)));
        variables.filter(move |(_, variable)| variable.space == space)
    }

    /// Its directives of a later ISA, in order.
    pub fn unknown_directives(&self) -> impl Iterator<Item = &UnknownDirective<'a>> {
        self.items().filter_map(|(_, item)| match item {
            Item::Unknown(directive) => Some(directive),
            _ => None,
        })
    }

    /// The path that `.file` gives to an index.
    pub fn file(&self, index: u32) -> Option<&str> {
        self.files.get(&index).map(String::as_str)
    }

    /// Where a function is first named, which may be before its definition.
    pub(crate) fn first_declaration(&self, function: &Function<'_>) -> ItemId {
        self.first_declared.get(function.header().name).copied().unwrap_or(function.item())
    }

    pub(crate) fn dynamic_shared_alignment(&self) -> Option<u32> {
        self.dynamic_shared_alignment
    }
}

fn named_items(outline: &Outline<'_>, variable: &Variable<'_>) -> Vec<ItemId> {
    // Tables of numbers can be huge, and a name has a letter that no number has.
    let could_name =
        |text: &str| text.bytes().any(|byte| byte == b'_' || byte.is_ascii_lowercase());
    let initializer = variable.initializer.filter(|initializer| could_name(initializer.text()));
    let items = initializer.into_iter().flat_map(|initializer| initializer.items());
    let named = items.filter_map(|item| match item {
        InitialItem::Address { name, .. } => outline.find(name).map(|item| item as ItemId),
        _ => None,
    });
    named.collect()
}
