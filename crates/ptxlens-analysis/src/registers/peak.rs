//! Where pressure peaks, and which lines define the values that are live there.

use ptxlens_report::{LiveValues, Peak, build};

use super::graph::{Graph, NodeId};
use super::pressure::Liveness;
use crate::code::{InstId, Operand, Value};
use crate::ssa::{BlockId, Program};

const LINES_NAMED: usize = 5;
/// Phis followed back to the instruction that feeds them.
const MAX_PHIS_FOLLOWED: usize = 8;

/// What values are grouped by: the line of the source where there is one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Line {
    Source { file: u32, line: u32 },
    Ptx(u32),
}

pub(super) fn describe(
    program: &Program<'_>,
    graph: &Graph,
    mut liveness: Liveness<'_>,
    block: BlockId,
    order: &[NodeId],
) -> Option<Peak> {
    let code = &program.code;
    liveness.enter(block);
    let highest = liveness.peak(order);
    let at = &code.insts[graph.nodes[*order.get(highest.position).or(order.last())?].inst];

    let defined = liveness.before(&order[highest.position..]).into_iter().filter_map(|value| {
        let id = origin(program, value)?;
        let inst = &code.insts[id];
        let line = inst.source.map(|source| code.sources.position(source));
        Some((
            line.map_or(Line::Ptx(inst.line), |at| Line::Source { file: at.file, line: at.line }),
            id,
            graph.words[value],
        ))
    });
    let mut defined: Vec<_> = defined.collect();
    defined.sort_unstable();
    let by_line = defined.chunk_by(|a, b| a.0 == b.0);
    let mut lines: Vec<_> =
        by_line.map(|own| (own[0].1, own.iter().map(|defined| defined.2).sum::<u32>())).collect();
    lines.sort_by_key(|&(first, words)| (std::cmp::Reverse(words), first));
    let live = lines.iter().take(LINES_NAMED).map(|&(first, words)| {
        build!(LiveValues {
            line: code.insts[first].line,
            source: code.sources.location(code.insts[first].source),
            words
        })
    });
    Some(build!(Peak {
        line: at.line,
        source: code.sources.location(at.source),
        words: highest.words,
        live: live.collect()
    }))
}

/// For a value that a loop carries, the instruction that updates it.
fn origin(Program { values, .. }: &Program<'_>, value: Value) -> Option<InstId> {
    let chain = std::iter::successors(Some(value), |&value| {
        values.phi(value)?.inputs.iter().copied().rfind(|&input| input != value)
    });
    chain.take(MAX_PHIS_FOLLOWED).find_map(|value| values.def_inst(Operand::Value(value)))
}
