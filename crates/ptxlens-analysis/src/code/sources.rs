//! From `.loc` to the line that the user wrote.

use std::num::NonZeroU32;
use std::sync::Arc;

use ptxlens_ir::Module;
use ptxlens_parser::{Location, Position};
use ptxlens_report::{SourceLocation, build};
use rustc_hash::FxHashMap;

use crate::limits::MAX_CALL_DEPTH;

/// Parts of the paths of code that users include and do not write.
const LIBRARY_PATHS: [&str; 16] = [
    "/cuda/include/",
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

/// Who wrote a file, the user first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Author {
    User,
    Library,
    /// The toolkit's wrappers of single instructions.
    Intrinsics,
}

fn author(path: &str) -> Author {
    let path = path.replace('\\', "/");
    let name = path.rsplit('/').next().unwrap_or_default();
    let is_header = name.ends_with(".hpp") || name.ends_with(".h") || name.ends_with(".cuh");
    // The toolkit's folder is `cuda-12.4`, and a project's may be `cuda-kernels`.
    let is_in_toolkit =
        || path.split("/cuda-").skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    if is_header && TOOLKIT_HEADERS.iter().any(|start| name.starts_with(start)) {
        Author::Intrinsics
    } else if !name.ends_with(".cu")
        && (LIBRARY_PATHS.iter().any(|part| path.contains(part)) || is_in_toolkit())
    {
        Author::Library
    } else {
        Author::User
    }
}

/// One line and column of the user's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SourceId(NonZeroU32);

/// A place with the calls that it was inlined through.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ChainId(NonZeroU32);

#[derive(Clone, Copy)]
struct Link {
    position: Position,
    caller: Option<ChainId>,
    /// The place in the chain that findings go to.
    chosen: Option<(Author, SourceId)>,
}

#[derive(Default)]
pub(crate) struct Sources {
    files: FxHashMap<u32, Option<(Arc<str>, Author)>>,
    positions: Vec<Position>,
    ids: FxHashMap<Position, SourceId>,
    links: Vec<Link>,
    chains: FxHashMap<(Position, Option<ChainId>), ChainId>,
    /// `inlined_at` names a position, and means the chain in which that was last seen.
    latest: FxHashMap<Position, ChainId>,
}

impl Sources {
    /// The place is the innermost in the chain that is the user's, else the innermost that is a library's own.
    pub(super) fn locate(
        &mut self,
        location: &Location<'_>,
        module: &Module<'_>,
    ) -> (Option<SourceId>, ChainId) {
        let position = location.position;
        let caller = location.inlined_at.and_then(|call| self.latest.get(&call).copied());
        let chain = self
            .chains
            .get(&(position, caller))
            .copied()
            .unwrap_or_else(|| self.add_link(position, caller, module));
        self.latest.insert(position, chain);
        (self.link(chain).chosen.map(|(_, id)| id), chain)
    }

    fn add_link(
        &mut self,
        position: Position,
        caller: Option<ChainId>,
        module: &Module<'_>,
    ) -> ChainId {
        let file = self.files.entry(position.file);
        let file = file.or_insert_with(|| {
            module.file(position.file).map(|path| (Arc::from(path), author(path)))
        });
        let own = file.as_ref().map(|&(_, author)| author).filter(|_| position.line > 0);
        let outer = caller.and_then(|caller| self.link(caller).chosen);
        let is_better = |&own: &Author| {
            outer.is_none_or(|(outer, _)| own <= outer && own != Author::Intrinsics)
        };
        let chosen = own.filter(is_better).map(|own| (own, self.id_of(position))).or(outer);
        self.links.push(Link { position, caller, chosen });
        let chain = ChainId(NonZeroU32::MIN.saturating_add(self.links.len() as u32 - 1));
        self.chains.insert((position, caller), chain);
        chain
    }

    fn id_of(&mut self, position: Position) -> SourceId {
        *self.ids.entry(position).or_insert_with(|| {
            self.positions.push(position);
            SourceId(NonZeroU32::MIN.saturating_add(self.positions.len() as u32 - 1))
        })
    }

    fn link(&self, chain: ChainId) -> Link {
        self.links[chain.0.get() as usize - 1]
    }

    /// Whether its place is in the user's own code, and not in a library's.
    pub(crate) fn is_users(&self, chain: Option<ChainId>) -> bool {
        chain
            .and_then(|chain| self.link(chain).chosen)
            .is_some_and(|(author, _)| author == Author::User)
    }

    pub(crate) fn position(&self, id: SourceId) -> Position {
        self.positions[id.0.get() as usize - 1]
    }

    pub(crate) fn location(&self, id: Option<SourceId>) -> Option<SourceLocation> {
        self.location_at(self.position(id?))
    }

    /// The calls that the place of a chain was inlined through, innermost first.
    pub(crate) fn callers(&self, chain: Option<ChainId>) -> Vec<SourceLocation> {
        let Some(first) = chain.map(|chain| self.link(chain)) else { return Vec::new() };
        let chosen = first.chosen.map(|(_, id)| self.position(id));
        let links = std::iter::successors(Some(first), |link| Some(self.link(link.caller?)));
        let callers =
            links.skip_while(|link| Some(link.position) != chosen).skip(1).take(MAX_CALL_DEPTH);
        callers
            .filter(|link| link.position.line > 0)
            .filter_map(|link| self.location_at(link.position))
            .collect()
    }

    fn location_at(&self, Position { file, line, column }: Position) -> Option<SourceLocation> {
        Some(build!(SourceLocation {
            file: self.files.get(&file)?.as_ref()?.0.clone(),
            line,
            column
        }))
    }
}
