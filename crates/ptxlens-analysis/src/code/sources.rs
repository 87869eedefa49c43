//! From `.loc` to the line that the user wrote.

use std::num::NonZeroU32;
use std::sync::Arc;

use ptxlens_ir::Module;
use ptxlens_parser::{Location, Position};
use ptxlens_report::{SourceLocation, build};
use rustc_hash::FxHashMap;

/// Parts of the paths of code that users include and do not write.
const LIBRARY_PATHS: [&str; 17] = [
    "/cuda/include/",
    "/cuda-",
    "/CUDA/v",
    "/targets/",
    "nvidia/cu",
    "/include/c++/",
    "/include/cccl/",
    "/include/crt/",
    "/usr/include/",
    "site-packages/",
    "dist-packages/",
    "triton/language/",
    "/rustc/",
    "/rustlib/",
    ".cargo/registry/",
    ".cargo/git/",
    ".julia/packages/",
];

/// Starts of the names of toolkit headers, for paths that have lost their folders.
const TOOLKIT_HEADERS: [&str; 6] =
    ["sm_", "cuda_", "device_", "math_functions", "vector_", "__clang_cuda"];

fn is_library(path: &str) -> bool {
    let path = path.replace('\\', "/");
    let name = path.rsplit('/').next().unwrap_or_default();
    let is_header = name.ends_with(".hpp") || name.ends_with(".h") || name.ends_with(".cuh");
    let is_toolkit_header =
        is_header && TOOLKIT_HEADERS.iter().any(|start| name.starts_with(start));
    is_toolkit_header
        || !name.ends_with(".cu") && LIBRARY_PATHS.iter().any(|part| path.contains(part))
}

/// One line and column of the user's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SourceId(NonZeroU32);

#[derive(Default)]
pub(crate) struct Sources {
    /// Each file in use, and whether it is a library's.
    files: FxHashMap<u32, Option<(Arc<str>, bool)>>,
    positions: Vec<Position>,
    ids: FxHashMap<Position, SourceId>,
    /// For a position that was last seen inlined, what it resolved to.
    resolved: FxHashMap<Position, Option<Position>>,
}

impl Sources {
    /// The innermost place in the chain of inlined calls that is the user's, else the outermost.
    pub(super) fn locate(
        &mut self,
        location: &Location<'_>,
        module: &Module<'_>,
    ) -> Option<SourceId> {
        let position = location.position;
        let file = self.files.entry(position.file);
        let file = file.or_insert_with(|| {
            module.file(position.file).map(|path| (Arc::from(path), is_library(path)))
        });
        let is_library = file.as_ref().is_some_and(|&(_, is_library)| is_library);
        let own = Some(position).filter(|_| file.is_some() && position.line > 0);
        let chosen = match location.inlined_at {
            Some(call) if own.is_none() || is_library => {
                self.resolved.get(&call).copied().flatten().or(own)
            }
            _ => own,
        };
        self.resolved.insert(position, chosen);
        let chosen = chosen?;
        Some(*self.ids.entry(chosen).or_insert_with(|| {
            self.positions.push(chosen);
            SourceId(NonZeroU32::MIN.saturating_add(self.positions.len() as u32 - 1))
        }))
    }

    pub(crate) fn position(&self, id: SourceId) -> Position {
        self.positions[id.0.get() as usize - 1]
    }

    pub(crate) fn location(&self, id: Option<SourceId>) -> Option<SourceLocation> {
        let Position { file, line, column } = self.position(id?);
        Some(build!(SourceLocation {
            file: self.files.get(&file)?.as_ref()?.0.clone(),
            line,
            column
        }))
    }
}
