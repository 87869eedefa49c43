//! Who a call goes to, and which functions are not the user's.

use ptxlens_ir::Module;
use ptxlens_parser::{Function, Linkage};

/// Functions that the driver provides.
const DRIVER_FUNCTIONS: [&str; 5] = ["vprintf", "malloc", "free", "__assertfail", "__assert_fail"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Callee<'k> {
    Defined(&'k str),
    External(&'k str),
    Indirect,
}

impl Callee<'_> {
    pub(crate) fn is_driver(self) -> bool {
        matches!(self, Self::External(name) if DRIVER_FUNCTIONS.contains(&name))
    }

    /// Whether it prints or asserts.
    pub(crate) fn is_diagnostic(self) -> bool {
        self.is_driver() && !matches!(self, Self::External("malloc" | "free"))
    }

    pub(crate) fn is_library(self) -> bool {
        self.is_driver()
            || matches!(self, Self::Defined(name) | Self::External(name) if is_maths_library(name))
    }
}

/// Whether a function is part of the maths library, which users cannot change.
pub(super) fn is_maths_library(name: &str) -> bool {
    ["__internal_", "__nv_", "__cuda_"].iter().any(|start| name.starts_with(start))
}

/// Whether a module declares a function that only a linker can supply.
pub(crate) fn needs_linking(module: &Module<'_>) -> bool {
    let outline = module.outline();
    let is_defined = |name: &str| {
        let named = outline.find(name).and_then(|item| outline.module().items[item].as_function());
        named.is_some_and(|function| function.body.is_some())
    };
    let is_unresolved = |function: &Function<'_>| {
        function.linkage == Some(Linkage::Extern)
            && !Callee::External(function.name).is_driver()
            && !is_defined(function.name)
    };
    module.items().filter_map(|(_, item)| item.as_function()).any(is_unresolved)
}
