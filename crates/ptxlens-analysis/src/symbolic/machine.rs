//! The walk over the blocks, with the threads that reach each.

use rustc_hash::FxHashMap;

use super::Given;
use super::accesses::{BlockCost, CostKey};
use super::columns::Column;
use super::conditions::Threads;
use super::doubt::{Cause, Doubts};
use super::iterate::Running;
use super::log::{Log, Path};
use super::slice::{Slice, Step};
use super::state::Known;
use super::sums::Store;
use super::trace::{Observed, Repeats, Trace, Trips, Visits};
use crate::code::{InstId, Value};
use crate::dataflow::SiteId;
use crate::limits::{MAX_LANE_NUMBERS, MAX_STEPS_PER_INSTRUCTION};
use crate::ssa::{BlockId, LoopId};
use ptxlens_ir::index::{Id, Table};

/// The threads at a point in the code, and what it took to get them there.
#[derive(Clone, Copy)]
pub(super) struct Flow {
    pub(super) threads: Threads,
    pub(super) doubts: Doubts,
    pub(super) cause: Cause,
    pub(super) path: Path,
}

pub(super) struct Machine<'g, 'k> {
    pub(super) given: &'g Given<'g, 'k>,
    pub(super) slice: &'g Slice,
    pub(super) store: Store,
    /// Whether the block index is a symbol, and not 0.
    pub(super) is_any_block: bool,
    pub(super) thread_index: [Column; 3],
    pub(super) known: Table<Value, Known>,
    /// What each phi will be, from the edges followed so far.
    pub(super) arriving: Table<Value, Known>,
    pub(super) waiting: Table<BlockId, Option<Flow>>,
    /// The flow with which each block was last entered from outside any loop that it heads.
    entered: Table<BlockId, Option<Flow>>,
    pub(super) flow: Flow,
    pub(super) running: Vec<Running>,
    pub(super) steps: usize,
    /// Inputs given to phis, and entries of jump tables tried. They count against the budget, but not in the choice of how far to follow a loop.
    pub(super) merges: usize,
    pub(super) costs: FxHashMap<CostKey, BlockCost>,
    pub(super) sites: Table<SiteId, Observed>,
    pub(super) loops: Table<LoopId, Repeats>,
    pub(super) log: Log,
    pub(super) has_block_branch: bool,
    pub(super) blocks: Table<BlockId, Visits>,
}

impl<'g, 'k> Machine<'g, 'k> {
    pub(super) fn new(
        given: &'g Given<'g, 'k>,
        slice: &'g Slice,
        mut store: Store,
        is_any_block: bool,
    ) -> Self {
        let (cfg, values) = (&given.program.cfg, given.program.values.len());
        let [x, y, z] = given.block.sizes();
        let thread_index =
            [(1, x), (x, y), (x.saturating_mul(y), z)].map(|(stride, size)| match size {
                1 => Column::ZERO,
                _ => store.columns.build(|_, out| {
                    out.iter_mut().zip(0..).for_each(|(out, t)| *out = i64::from(t / stride % size))
                }),
            });
        Self {
            given,
            slice,
            store,
            is_any_block,
            thread_index,
            known: Table::filled(values, Known::Undefined),
            arriving: Table::filled(values, Known::Undefined),
            waiting: Table::filled(cfg.block_count(), None),
            entered: Table::filled(cfg.block_count(), None),
            flow: Flow {
                threads: Threads::ALL,
                doubts: Doubts::NONE,
                cause: Cause::default(),
                path: Path(0),
            },
            running: Vec::new(),
            steps: 0,
            merges: 0,
            costs: FxHashMap::with_capacity_and_hasher(
                given.sites.len().min(50),
                Default::default(),
            ),
            sites: Table::filled(given.sites.len(), Observed::default()),
            loops: Table::filled(
                cfg.loops.len(),
                Repeats { trips: Trips::Count(0), entries: 0.0, depends_on_block: false },
            ),
            log: Log::new(),
            has_block_branch: false,
            blocks: Table::filled(cfg.block_count(), Visits::default()),
        }
    }

    pub(super) fn run(mut self) -> Trace {
        let cfg = &self.given.program.cfg;
        let mut block = BlockId(0);
        self.waiting[block] = Some(self.flow);
        loop {
            if let Some(id) = self
                .running
                .last()
                .map(|running| running.id)
                .filter(|&id| cfg.loops[id].end == block)
            {
                if self.repeats() {
                    block = cfg.loops[id].header;
                }
                continue;
            }
            if block.index() == cfg.block_count() {
                let is_over_budget = self.is_over_budget();
                let Self { store, sites, loops, blocks, log, has_block_branch, .. } = self;
                return Trace {
                    store,
                    sites,
                    loops,
                    blocks,
                    log,
                    has_block_branch,
                    is_over_budget,
                };
            }
            if let Some(flow) = self.waiting[block].take() {
                self.visit(block, flow);
            }
            block.0 += 1;
        }
    }

    pub(super) fn is_over_budget(&self) -> bool {
        self.steps + self.merges > MAX_STEPS_PER_INSTRUCTION * (self.slice.size + 1000)
            || self.store.columns.stored() > MAX_LANE_NUMBERS
    }

    fn visit(&mut self, block: BlockId, flow: Flow) {
        let (cfg, values) = (&self.given.program.cfg, &self.given.program.values);
        let starts = cfg
            .loop_at(block)
            .filter(|&id| self.running.last().is_none_or(|running| running.id != id));
        self.flow = flow;
        if cfg.loop_at(block).is_none() || starts.is_some() {
            self.flow = self.rejoined(block, flow);
            self.entered[block] = Some(self.flow);
        }
        let is_irreducible = cfg.is_irreducible_entry[block];
        for phi in values.phis[block].iter().filter(|phi| self.slice.values[phi.value]) {
            self.known[phi.value] = match self.arriving[phi.value] {
                _ if is_irreducible => {
                    Known::Unknown(Cause::Iteration(cfg.insts(block).next().unwrap_or_default()))
                }
                Known::Unknown(cause) if !self.is_over_budget() => self.unknown(phi.value, cause),
                known => known,
            };
        }
        starts.into_iter().for_each(|id| self.enter_loop(id));

        let visits = self.weight() * f64::from(self.store.masks.count(self.flow.threads.likely));
        let is_undecided = self.flow.doubts.has(
            Doubts::UNDECIDED
                | Doubts::AGREEING
                | Doubts::DATA
                | Doubts::ALIGNED
                | Doubts::BLOCK_ZERO,
        );
        self.blocks[block].threads += visits;
        self.blocks[block].is_estimate |= is_undecided || is_irreducible;
        self.steps += self.slice.steps[block].len() + 1;
        for &step in &self.slice.steps[block] {
            match step {
                Step::Evaluate(inst) => self.evaluate(inst),
                Step::Access(site) => self.access(site),
                Step::Wait(inst) => self.wait(inst),
            }
        }
        self.leave(block);
    }

    /// Where all threads that passed a dominator must come, the doubts of the branches between are over.
    fn rejoined(&mut self, block: BlockId, flow: Flow) -> Flow {
        let cfg = &self.given.program.cfg;
        let anchor = cfg.dominators.parent(block).map(|above| {
            cfg.loops_left(above, block).last().map_or(above, |id| cfg.loops[id].header)
        });
        let is_repeated =
            |anchor| cfg.loop_at(anchor).is_some_and(|id| cfg.loops[id].contains(block));
        let before = match anchor.filter(|&anchor| cfg.post_dominators.dominates(block, anchor)) {
            Some(anchor) if is_repeated(anchor) => self
                .running
                .last()
                .filter(|r| r.iteration > 0)
                .map(|r| r.flow)
                .or(self.entered[anchor]),
            Some(anchor) => self.entered[anchor],
            None => None,
        };
        before.map_or(flow, |before| {
            let likely = self.store.masks.and(before.threads.likely, flow.threads.possible);
            Flow { threads: Threads { likely, ..flow.threads }, ..before }
        })
    }

    fn wait(&mut self, inst: InstId) {
        let is_whole =
            self.store.masks.warps(self.flow.threads.possible).iter().all(|&word| word != 0);
        let is_block_barrier = self.given.program.code.is_block_barrier(inst);
        self.log.is_out_of_step = !is_whole || (self.log.is_out_of_step && !is_block_barrier);
        self.log.break_epoch();
    }
}
