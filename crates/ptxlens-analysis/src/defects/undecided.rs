//! Pairs of shared accesses with nothing between them, of which one has an address that is not known.
//!
//! No rule can say whether they race, so they are not findings. But a change that makes a new pair by removing a
//! barrier has taken away the only order between them. It is a reaching analysis: an access generates, a wait kills.

use ptxlens_ir::index::Table;
use ptxlens_parser::{Keyword, Opcode, StateSpace};
use ptxlens_report::{Operation, Space};
use rustc_hash::FxHashSet;

use super::footprint::Footprint;
use crate::code::{InstId, Kind, VariableId};
use crate::dataflow::{Arrays, Site, first_site_from};
use crate::facts::Facts;
use crate::limits::MAX_SWEEPS;
use crate::ssa::{BlockId, Program};

pub(crate) struct UndecidedPair {
    pub(crate) earlier: InstId,
    pub(crate) later: InstId,
    /// That of the later.
    pub(crate) operation: Operation,
    pub(crate) array: VariableId,
}

/// One access stands for all that share this.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Class {
    array: VariableId,
    operation: Operation,
    is_copy: bool,
    is_unknown: bool,
}

type Reaching = Vec<(Class, InstId)>;

pub(crate) fn undecided_pairs(facts: &Facts<'_>) -> Vec<UndecidedPair> {
    let (Program { code, cfg, .. }, trace) = (&facts.program, &facts.trace);
    let shared = trace.log.events.iter().filter(|event| event.space == Some(StateSpace::Shared));
    let unknown: FxHashSet<_> = shared
        .filter(|event| Footprint::of(&trace.domain, 0, event).is_none())
        .map(|event| event.visit.inst)
        .collect();
    let mut found: Vec<UndecidedPair> = Vec::new();
    if unknown.is_empty() {
        return found;
    }
    let mut arrays = Arrays::new(&facts.program);
    let mut class_of = |site: &Site| {
        let array = (site.space == Space::Shared).then(|| arrays.of(site.base))??;
        let is_copy = matches!(code.insts[site.inst].op.kind, Kind::AsyncCopy | Kind::BulkCopy);
        Some(Class {
            array,
            operation: site.operation,
            is_copy,
            is_unknown: unknown.contains(&site.inst),
        })
    };
    let mut at_end: Table<BlockId, Reaching> = Table::filled(cfg.block_count(), Vec::new());
    for _ in 0..MAX_SWEEPS {
        let mut has_grown = false;
        for block in cfg.blocks() {
            let mut reaching = Reaching::new();
            cfg.predecessors[block]
                .iter()
                .flat_map(|&from| &at_end[from])
                .for_each(|&it| add(&mut reaching, it));
            for later in code.effects_in(cfg, block) {
                reaching.retain(|(class, _)| !orders(&facts.program, later, class.is_copy));
                let sites =
                    facts.sites.values().skip(first_site_from(&facts.sites, later).0 as usize);
                for class in sites.take_while(|site| site.inst == later).filter_map(&mut class_of) {
                    let Class { array, operation, .. } = class;
                    let rival = reaching.iter().find(|(it, _)| {
                        it.array == array
                            && it.operation != operation
                            && (it.is_unknown || class.is_unknown)
                    });
                    let is_new =
                        || found.iter().all(|it| (it.array, it.operation) != (array, operation));
                    if let Some(&(_, earlier)) = rival.filter(|_| is_new()) {
                        found.push(UndecidedPair { earlier, later, operation, array });
                    }
                    add(&mut reaching, (class, later));
                }
            }
            has_grown |= reaching.len() > at_end[block].len();
            at_end[block] = reaching;
        }
        if !has_grown {
            break;
        }
    }
    found
}

/// A kernel has few arrays. The limit keeps one with thousands from taking quadratic time.
fn add(reaching: &mut Reaching, access: (Class, InstId)) {
    const MOST_CLASSES: usize = 64;
    if reaching.len() < MOST_CLASSES && reaching.iter().all(|it| it.0 != access.0) {
        reaching.push(access);
    }
}

/// A barrier does not wait for a copy, and a wait for copies orders nothing else.
fn orders(Program { code, .. }: &Program<'_>, id: InstId, is_copy: bool) -> bool {
    let inst = &code.insts[id];
    match (inst.op.kind, inst.op.opcode) {
        (Kind::Sync, Some(Opcode::Cp)) => is_copy && !inst.has(Keyword::CommitGroup),
        (Kind::Barrier, _) | (Kind::Sync, Some(Opcode::Bar)) => !is_copy,
        (Kind::Sync, Some(Opcode::Membar | Opcode::Fence)) => false,
        (kind, _) => matches!(kind, Kind::Sync | Kind::Call),
    }
}
