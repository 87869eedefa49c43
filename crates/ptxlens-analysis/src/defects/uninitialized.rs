//! Registers and shared words that nothing writes, and whose value decides an address, a branch or an output.

use fixedbitset::FixedBitSet;
use ptxlens_parser::{Keyword, Opcode, StateSpace};
use ptxlens_report::Operation;
use rustc_hash::FxHashSet;

use super::Certainty;
use super::footprint::Footprint;
use crate::code::{Inst, InstId, Kind, Operand, SHARED_START, VariableId};
use crate::dataflow::{Arrays, Source, Taint};
use crate::facts::Facts;
use crate::limits::{Budget, OverBudget};
use crate::ssa::{Program, Values};
use crate::symbolic::{Assumptions, Column, Domain, Event, Mask};

/// No card has more shared memory for a block.
const MOST_SHARED_BYTES: usize = 256 << 10;

#[derive(Clone, Copy)]
pub(crate) enum Use {
    Address,
    Branch,
    Output,
}

pub(crate) struct UnsetRegister {
    pub(crate) inst: InstId,
    pub(crate) used_as: Use,
    pub(crate) certainty: Certainty,
}

pub(crate) struct UnsetRead {
    pub(crate) load: InstId,
    pub(crate) thread: usize,
    pub(crate) address: i64,
    pub(crate) user: InstId,
    pub(crate) used_as: Use,
    pub(crate) certainty: Certainty,
}

pub(crate) fn unset_registers(facts: &Facts<'_>) -> Vec<UnsetRegister> {
    let Program { code, cfg, values } = &facts.program;
    let undefined = Operand::Value(Values::UNDEFINED);
    let enters_loop = cfg
        .loops
        .values()
        .flat_map(|it| &values.phis[it.header])
        .any(|phi| phi.inputs.contains(&Values::UNDEFINED));
    if !enters_loop && !code.operands.contains(&undefined) {
        return Vec::new();
    }
    let taint = Taint::certain(&facts.program, Source::Undefined);
    let accesses = facts.trace.log.events.iter().filter_map(|event| {
        let (inst, used_as) = (event.visit.inst, use_by(facts, &taint, event)?);
        Some(UnsetRegister { inst, used_as, certainty: Certainty::of(&event.visit)? })
    });
    let branches = tainted_branches(facts, &taint).map(|(inst, _)| UnsetRegister {
        inst,
        used_as: Use::Branch,
        certainty: Certainty::Certain,
    });
    accesses.chain(branches).collect()
}

fn use_by(facts: &Facts<'_>, taint: &Taint, event: &Event) -> Option<Use> {
    let code = &facts.program.code;
    let inst = &code.insts[event.visit.inst];
    let stored = code.sources(inst).get(2..).unwrap_or_default();
    // A value that is stored as it is may be the padding of a struct.
    let is_output = event.is_output()
        && matches!(inst.op.kind, Kind::Store | Kind::Atomic)
        && stored
            .iter()
            .all(|&value| taint.has(value) && value != Operand::Value(Values::UNDEFINED));
    taint.has(event.base).then_some(Use::Address).or(is_output.then_some(Use::Output))
}

/// Those that surely run, with their threads.
fn tainted_branches(facts: &Facts<'_>, taint: &Taint) -> impl Iterator<Item = (InstId, Mask)> {
    let Program { code, cfg, .. } = &facts.program;
    facts.trace.blocks.iter().filter(|(_, profile)| profile.is_certain).filter_map(
        move |(block, profile)| {
            let branch = code.branch_of(cfg, block)?;
            taint.has(code.guard(&code.insts[branch])?).then_some((branch, profile.run_by))
        },
    )
}

/// Adds them to `found`, which keeps what was found before any budget ran out.
pub(crate) fn unset_shared_reads(
    facts: &Facts<'_>,
    found: &mut Vec<UnsetRead>,
) -> Result<(), OverBudget> {
    let (code, domain, log) = (&facts.program.code, &facts.trace.domain, &facts.trace.log);
    let is_read = |event: &Event| {
        (event.space, event.operation) == (Some(StateSpace::Shared), Operation::Load)
    };
    if !log.events.iter().any(is_read)
        || facts.is_cut_short()
        || code.insts.values().any(writes_unseen)
    {
        return Ok(());
    }
    let (mut written, mut arrays) = (Written::default(), Arrays::new(&facts.program));
    let (mut budget, mut judged) = (Budget::for_pairs_of(log.events.len()), FxHashSet::default());
    let mut complete = FxHashSet::default();
    for (order, event) in log.events.iter().enumerate() {
        if may_set_shared(facts, event) {
            if !written.add(facts, &mut arrays, event) {
                return Ok(());
            }
            continue;
        }
        if !is_read(event)
            || code.insts[event.visit.inst].op.kind != Kind::Load
            || event.visit.is_symbolic
        {
            continue;
        }
        let Some((load, certainty)) =
            Footprint::of(domain, order, event).zip(Certainty::of(&event.visit))
        else {
            continue;
        };
        let Some(column) = load
            .address
            .concrete()
            .filter(|_| certainty == Certainty::Certain || !event.visit.is_repeat)
        else {
            continue;
        };
        if written.has_span(domain, column, load.bytes)
            || !complete.insert((column, load.bytes, load.threads()))
        {
            continue;
        }
        let places = domain
            .masks
            .threads(load.threads())
            .map(|thread| (thread, domain.columns.at(column, thread)));
        let mut unset: Vec<_> =
            places.filter(|&(_, address)| written.has_none(facts, address, load.bytes)).collect();
        if unset.is_empty() || !judged.insert(load.inst()) {
            continue;
        }
        budget.spend(code.insts.len() + log.events.len())?;
        // A later store can come first if no barrier is between, unless it is the reader's own.
        let mut later = Written::default();
        let concurrent = log.events[order..]
            .iter()
            .take_while(|it| !log.has_only_barriers || it.time.epoch == event.time.epoch);
        for store in
            concurrent.filter(|it| may_set_shared(facts, it) && !is_own_update(facts, it, event))
        {
            if !later.add(facts, &mut arrays, store) {
                unset.clear();
            }
        }
        unset.retain(|&(_, address)| later.has_none(facts, address, load.bytes));
        found.extend(first_use(facts, &load, &unset, certainty));
    }
    Ok(())
}

fn is_own_update(facts: &Facts<'_>, store: &Event, load: &Event) -> bool {
    let threads = |event: &Event| event.visit.threads.possible;
    store.extent == load.extent
        && load.extent.is_some_and(|(address, _)| {
            facts.trace.domain.columns.is_rising(address.column)
                || threads(store) == threads(load)
                    && facts.trace.domain.masks.count(threads(load)) == 1
        })
}

fn first_use(
    facts: &Facts<'_>,
    load: &Footprint<'_>,
    unset: &[(usize, i64)],
    certainty: Certainty,
) -> Option<UnsetRead> {
    unset.first()?;
    let (trace, taint) = (&facts.trace, Taint::certain(&facts.program, Source::Load(load.inst())));
    let until_next =
        trace.log.events[load.order + 1..].iter().take_while(|it| it.visit.inst != load.inst());
    let accesses = until_next
        .filter(|it| trace.log.paths.are_compatible(it.visit.path, load.event.visit.path))
        .filter_map(|event| {
            Some((
                event.visit.inst,
                event.visit.threads.likely,
                use_by(facts, &taint, event)?,
                Certainty::of(&event.visit)?,
            ))
        });
    let is_once = facts.program.cfg.loop_depth(load.inst()) == 0;
    let branches = tainted_branches(facts, &taint)
        .filter(|_| is_once)
        .map(|(inst, threads)| (inst, threads, Use::Branch, Certainty::Certain));
    accesses.chain(branches).find_map(|(user, threads, used_as, reached)| {
        let &(thread, address) =
            unset.iter().find(|it| trace.domain.masks.contains(threads, it.0))?;
        Some(UnsetRead {
            load: load.inst(),
            thread,
            address,
            user,
            used_as,
            certainty: certainty.max(reached),
        })
    })
}

/// Whether it may write shared memory with no event in the log.
fn writes_unseen(inst: &Inst<'_>) -> bool {
    let is_remote = inst.op.opcode == Some(Opcode::Mapa);
    let names_shared =
        inst.op.space == Some(StateSpace::Shared) || inst.op.opcode == Some(Opcode::Mbarrier);
    is_remote
        || !inst.op.is_known
        || inst.op.kind == Kind::Call
        || matches!(inst.op.kind, Kind::Opaque | Kind::Sync) && names_shared
}

/// Adding to a word does not give it a value.
fn may_set_shared(facts: &Facts<'_>, event: &Event) -> bool {
    let inst = &facts.program.code.insts[event.visit.inst];
    event.space.is_none_or(|space| space == StateSpace::Shared)
        && match event.operation {
            Operation::Load => false,
            Operation::Atomic => !inst.has(Keyword::Add),
            _ => true,
        }
}

/// The bytes of shared memory that some thread may have written.
#[derive(Default)]
struct Written {
    bytes: FixedBitSet,
    seen: FxHashSet<(Column, u32, Mask)>,
    /// The arrays that are taken to be written whole.
    whole: FxHashSet<VariableId>,
}

impl Written {
    /// False if the store may go anywhere.
    fn add(&mut self, facts: &Facts<'_>, arrays: &mut Arrays<'_, '_>, store: &Event) -> bool {
        let domain = &facts.trace.domain;
        let is_exact = !store.visit.assumptions.intersects(
            Assumptions::WITHIN_BLOCK
                | Assumptions::ALIGNED
                | Assumptions::AGREEING
                | Assumptions::DATA,
        );
        if let Some((column, bytes)) = store
            .extent
            .filter(|_| is_exact)
            .and_then(|(address, bytes)| Some((address.concrete()?, bytes)))
        {
            let threads = store.visit.threads.possible;
            if !self.has_span(domain, column, bytes) && self.seen.insert((column, bytes, threads)) {
                // Neighbouring threads mostly write one run of bytes.
                let mut run = 0..0;
                domain.masks.threads(threads).for_each(|thread| {
                    let start = offset_of(domain.columns.at(column, thread));
                    if start != run.end {
                        self.fill(run.start, run.len());
                        run.start = start;
                    }
                    run.end = start + bytes as usize;
                });
                self.fill(run.start, run.len());
            }
            return true;
        }
        let Some(array) = arrays.of(store.base) else { return false };
        let (key, variable) = facts.program.code.variables[array];
        let Some(start) = facts.shared.offset_of(key) else { return false };
        let size = variable
            .bytes()
            .filter(|_| !facts.shared.is_dynamic(key))
            .map_or(MOST_SHARED_BYTES, |size| size as usize);
        if self.whole.insert(array) {
            self.fill(start as usize, size);
        }
        true
    }

    fn fill(&mut self, start: usize, count: usize) {
        let end = start.saturating_add(count).min(MOST_SHARED_BYTES);
        self.bytes.grow(end.next_power_of_two());
        self.bytes.insert_range(start.min(end)..end);
    }

    /// Whether it has every byte from the lowest of these accesses to the end of the highest.
    fn has_span(&self, domain: &Domain, column: Column, bytes: u32) -> bool {
        domain.columns.extremes(column).is_some_and(|(least, most)| {
            let (start, end) = (offset_of(least), offset_of(most.saturating_add(bytes.into())));
            start <= end && end <= self.bytes.len() && self.bytes.contains_all_in_range(start..end)
        })
    }

    /// An address outside every array is another rule's.
    fn has_none(&self, facts: &Facts<'_>, address: i64, bytes: u32) -> bool {
        let is_in_array = || {
            facts.shared.array_at(address).is_some_and(|(array, offset)| {
                array.0.variable.bytes().is_none_or(|size| offset < size)
            })
        };
        let start = offset_of(address);
        start < MOST_SHARED_BYTES
            && !(start..start + bytes as usize).any(|byte| self.bytes.contains(byte))
            && is_in_array()
    }
}

fn offset_of(address: i64) -> usize {
    address.wrapping_sub(SHARED_START) as u32 as usize
}
