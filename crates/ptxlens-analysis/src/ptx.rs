//! A parsed text and its kernels.

use std::fmt;

use ptxlens_parser::{Function, FunctionKind, LineIndex, Outline};
use ptxlens_report::{KernelReport, Measured};

use crate::advice::Advice;
use crate::module::{Decoded, ItemId, ModuleIndex, demangle};
use crate::{Arch, Argument, Error, Options, kernel, launch};

/// The modules in one text. A kernel's body is parsed when it is analysed, so kernels can go to different threads.
pub struct Ptx<'a> {
    text: &'a str,
    modules: Vec<ModuleIndex<'a>>,
    lines: LineIndex,
}

impl fmt::Debug for Ptx<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.kernels()).finish()
    }
}

impl<'a> Ptx<'a> {
    /// Parses all but the kernels' bodies.
    pub fn parse(text: &'a str) -> Result<Self, Error> {
        let modules: Result<_, _> =
            Outline::parse_all(text)?.into_iter().map(ModuleIndex::new).collect();
        Ok(Self { text, modules: modules?, lines: LineIndex::new(text) })
    }

    /// The kernels that have bodies, in the order of the text.
    pub fn kernels(&self) -> impl Iterator<Item = Kernel<'_>> {
        self.modules.iter().flat_map(move |module| {
            module.outline.module().items.iter().zip(0..).filter_map(move |(found, item)| {
                let function = found
                    .as_function()
                    .filter(|f| f.kind == FunctionKind::Kernel && f.body.is_some())?;
                Some(Kernel { text: self.text, module, lines: &self.lines, item, function })
            })
        })
    }
}

/// One kernel of a [`Ptx`].
#[derive(Clone, Copy)]
pub struct Kernel<'k> {
    text: &'k str,
    module: &'k ModuleIndex<'k>,
    lines: &'k LineIndex,
    item: ItemId,
    function: &'k Function<'k>,
}

impl fmt::Debug for Kernel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.name()).finish()
    }
}

impl<'k> Kernel<'k> {
    /// Its name in the PTX.
    pub fn name(&self) -> &'k str {
        self.function.name
    }

    /// Its C++ or Rust name, or else its name in the PTX.
    pub fn demangled_name(&self) -> String {
        demangle(self.name())
    }

    /// Whether it has the parameter that an argument names.
    pub fn takes(&self, argument: &Argument) -> bool {
        launch::field(self.function, argument).is_some()
    }

    /// The offset of its module in the text, which tells the modules of one text apart.
    pub fn module_start(&self) -> u32 {
        self.module.outline.span().start
    }

    /// Its module alone, after enough empty lines to keep every line's number.
    pub fn module_text(&self) -> String {
        let span = self.module.outline.span();
        "\n".repeat(self.lines.line(span.start) as usize - 1) + &self.text[span.range()]
    }

    /// Whether its module declares a function that only a linker can supply.
    pub fn needs_linking(&self) -> bool {
        self.module.needs_linking
    }

    /// Its report, with `file` left empty.
    pub fn analyze(&self, options: &Options) -> Result<KernelReport, Error> {
        self.analyze_measured(options, None)
    }

    /// The architecture that it is analysed for under these options.
    pub fn arch(&self, options: &Options) -> Arch {
        let advice = Advice::new(options.vocabulary);
        launch::choose_arch(self.module.outline.module().target, options, &advice, &mut Vec::new())
    }

    /// The same as [`analyze`](Self::analyze), with exact resources in place of the estimates where they are given.
    pub fn analyze_measured(
        &self,
        options: &Options,
        measured: Option<&Measured>,
    ) -> Result<KernelReport, Error> {
        let body = self.module.outline.parse_body(self.item as usize)?.unwrap_or_default();
        let decoded = Decoded::new(body);
        let defined = decoded.defining(self.item, self.function);
        kernel::report(self.module, defined, self.lines, options, measured)
    }
}
