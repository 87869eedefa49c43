use super::{Body, Function, FunctionKind, Section, Variable};
use crate::Span;

/// One PTX module: what follows one `.version`. Its `Display` prints PTX.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Module<'a> {
    /// The comments before `.version`, where compilers name themselves.
    pub banner: &'a str,
    /// `.version`
    pub version: Version,
    /// The architecture in `.target`, such as `sm_90a` or `compute_75`.
    pub target: &'a str,
    /// The other words of `.target`, such as `debug`.
    pub target_options: Vec<&'a str>,
    /// `.address_size`
    pub address_size: Option<u8>,
    /// All that follows the header, in order.
    pub items: Vec<Item<'a>>,
}

impl<'a> Module<'a> {
    /// Every kernel and device function, declared or defined.
    pub fn functions(&self) -> impl Iterator<Item = &Function<'a>> {
        self.items.iter().filter_map(Item::as_function)
    }

    /// Every `.entry`, declared or defined.
    pub fn kernels(&self) -> impl Iterator<Item = &Function<'a>> {
        self.functions().filter(|function| function.kind == FunctionKind::Kernel)
    }

    /// Empties every span, so that `==` compares two trees by content alone.
    pub fn clear_spans(&mut self) {
        for item in &mut self.items {
            match item {
                Item::Variable(variable) => variable.span = Span::default(),
                Item::Unknown(directive) => directive.span = Span::default(),
                Item::Function(function) => clear_function_spans(function),
                _ => {}
            }
        }
    }
}

fn clear_function_spans(function: &mut Function<'_>) {
    let clear = |variable: &mut Variable<'_>| variable.span = Span::default();
    function.span = Span::default();
    function.results.iter_mut().chain(&mut function.parameters).for_each(clear);
    function.body.iter_mut().for_each(Body::clear_spans);
}

/// A version of the PTX ISA.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// Before the dot.
    pub major: u16,
    /// After the dot.
    pub minor: u16,
}

/// Something at module level.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Item<'a> {
    /// One variable. A declaration of several gives one item each.
    Variable(Variable<'a>),
    /// `.entry` or `.func`
    Function(Function<'a>),
    /// `.alias name, target;`
    Alias {
        /// The new name.
        name: &'a str,
        /// The function that it stands for.
        target: &'a str,
    },
    /// `.file`
    File(SourceFile<'a>),
    /// `.section`
    Section(Section<'a>),
    /// `.pragma`, with its strings.
    Pragma(Vec<&'a str>),
    /// A further `.target`, with its words.
    Target(Vec<&'a str>),
    /// A directive that this version does not know.
    Unknown(UnknownDirective<'a>),
}

impl<'a> Item<'a> {
    /// The function, if it is one.
    pub fn as_function(&self) -> Option<&Function<'a>> {
        match self {
            Self::Function(function) => Some(function),
            _ => None,
        }
    }
}

/// A source file that `.loc` refers to by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceFile<'a> {
    /// The number that `.loc` uses.
    pub index: u32,
    /// The folder, in LLVM's two-string form.
    pub folder: Option<&'a str>,
    /// The path as the compiler saw it.
    pub path: &'a str,
    /// Its time of modification.
    pub timestamp: Option<u64>,
    /// Its size in bytes.
    pub size: Option<u64>,
}

/// A directive of a later ISA, kept as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnknownDirective<'a> {
    /// Its first word, without the dot.
    pub name: &'a str,
    /// All of it.
    pub text: &'a str,
    /// Where it stands.
    pub span: Span,
}
