//! Where variables lie in their state spaces.

mod shared;

use ptxlens_parser::{StateSpace, Variable};
use rustc_hash::FxHashMap;

pub use self::shared::SharedLayout;
pub(crate) use self::shared::is_dynamic_shared;
use crate::{Function, Module, VariableKey};

/// A variable and where it starts.
#[derive(Clone, Copy, Debug)]
pub struct Placement<'k> {
    /// Which variable it is.
    pub key: VariableKey,
    /// Its declaration.
    pub variable: &'k Variable<'k>,
    /// Bytes from the start of the layout. 0 after a variable whose size is open or overflows.
    pub offset: u64,
}

/// Variables placed one after another, each on its own alignment.
#[derive(Debug, Default)]
pub struct Layout<'k> {
    placements: Vec<Placement<'k>>,
    indices: FxHashMap<VariableKey, usize>,
    bytes: Option<u64>,
}

impl<'k> Layout<'k> {
    /// The variables in the order given.
    pub fn new(variables: impl IntoIterator<Item = (VariableKey, &'k Variable<'k>)>) -> Self {
        let mut layout = Self { bytes: Some(0), ..Self::default() };
        for (key, variable) in variables {
            let alignment = variable.alignment().into();
            let offset = layout.bytes.and_then(|end| end.checked_next_multiple_of(alignment));
            layout.place(Placement { key, variable, offset: offset.unwrap_or(0) });
            let copies = variable.range.unwrap_or(1).into();
            let bytes = variable.bytes().and_then(|bytes| bytes.checked_mul(copies));
            layout.bytes = offset.zip(bytes).and_then(|(offset, bytes)| offset.checked_add(bytes));
        }
        layout
    }

    /// A module's variables of one space, such as its constant bank.
    pub fn of_module(module: &'k Module<'k>, space: StateSpace) -> Self {
        let variables = module.variables(space);
        Self::new(variables.map(|(item, variable)| (VariableKey::Module(item), variable)))
    }

    /// The variables of one space that a function's body declares, such as its stack frame.
    pub fn of_frame(function: &'k Function<'k>, space: StateSpace) -> Self {
        Self::new(function.declarations().filter(|(_, variable)| variable.space == space))
    }

    /// A function's `.param` parameters. For a kernel, this is the buffer that a launch passes.
    pub fn of_parameters(function: &'k Function<'k>) -> Self {
        let parameters = (0..).zip(&function.header().parameters);
        let in_memory = parameters.filter(|(_, variable)| variable.space != StateSpace::Reg);
        let key = |index| VariableKey::Parameter(function.item(), index);
        Self::new(in_memory.map(|(index, variable)| (key(index), variable)))
    }

    /// Where the last variable ends. `None` if a size is open or overflows.
    pub fn bytes(&self) -> Option<u64> {
        self.bytes
    }

    /// The variables, in the order in which they were placed.
    pub fn placements(&self) -> &[Placement<'k>] {
        &self.placements
    }

    /// Where a variable lies, if it is in this layout.
    pub fn find(&self, key: VariableKey) -> Option<Placement<'k>> {
        self.indices.get(&key).map(|&index| self.placements[index])
    }

    fn place(&mut self, placement: Placement<'k>) {
        self.indices.insert(placement.key, self.placements.len());
        self.placements.push(placement);
    }
}
