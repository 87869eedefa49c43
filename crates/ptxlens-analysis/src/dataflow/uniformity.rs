//! Uniformity analysis: which threads agree on each value, and why the others do not (Coutinho, Sampaio, Pereira and
//! Meira, "Divergence analysis and optimizations", 2011).
//!
//! The lattice is a chain, from the whole grid down to one thread. Everything starts at the top, and variance spreads
//! from thread indices and atomics to a fixed point: by data dependence, by sync dependence at the phis where threads
//! reconverge, and by temporal divergence at the phis that leave a loop.
//!
//! ```text
//! p = tid < 16                  thread
//! x = p ? 1 : 2, as a phi       thread: its inputs are constants, but the branch on p picks between them
//! y = ctaid * 4                 block
//! ```

use std::ops::RangeInclusive;

use ptxlens_hardware::WARP_SIZE;
use ptxlens_ir::index::{Lists, Table};
use ptxlens_parser::{Keyword, Opcode, SpecialRegister, StateSpace};

use super::Spaces;
use crate::Block;
use crate::code::{Inst, InstId, Kind, Operand, Value};
use crate::limits::{Budget, MAX_SWEEPS};
use crate::ssa::{BlockId, LoopId, Program};

/// The largest group of threads that agree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum UniformIn {
    #[default]
    Grid,
    Block,
    Warp,
    Thread,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Variance {
    pub(crate) level: UniformIn,
    /// Where the disagreement enters.
    pub(crate) because: InstId,
}

impl Variance {
    fn or(self, other: Self) -> Self {
        if other.level > self.level { other } else { self }
    }
}

pub(crate) struct Uniformity {
    pub(crate) values: Table<Value, Variance>,
    /// Of the branch that ends each block.
    pub(crate) branches: Table<BlockId, Variance>,
    /// Of the branches that decide by which edge threads come into each block that has phis.
    pub(crate) joins: Table<BlockId, Variance>,
    /// Of the branches that decide when threads leave each loop.
    pub(crate) loops: Table<LoopId, Variance>,
    /// Whether the budget ran out, so that every phi is taken to vary.
    pub(crate) is_over_budget: bool,
}

impl Uniformity {
    pub(crate) fn compute(program: &Program<'_>, spaces: &Spaces, block: Block) -> Self {
        let Program { cfg, values, .. } = program;
        let sync_dependences = sync_dependences(program);
        let sources = Sources { program, spaces, block };
        let mut found = Self {
            values: Table::filled(values.len(), Variance::default()),
            branches: Table::filled(cfg.block_count(), Variance::default()),
            joins: Table::filled(cfg.block_count(), Variance::default()),
            loops: Table::filled(cfg.loops.len(), Variance::default()),
            is_over_budget: sync_dependences.is_none(),
        };
        let has_cycles = cfg
            .blocks()
            .any(|block| cfg.predecessors[block].last().is_some_and(|&from| from >= block));
        for sweep in 0.. {
            let mut has_changed = false;
            found.is_over_budget |= sweep == MAX_SWEEPS;
            for block in cfg.blocks() {
                let gives_up = found.is_over_budget || cfg.is_irreducible_entry[block];
                let phis_changed = found.visit_phis(
                    program,
                    block,
                    sync_dependences.as_ref().filter(|_| !gives_up),
                );
                has_changed |= phis_changed;
                // A later sweep can only change what follows a phi that has changed.
                if sweep == 0 || has_changed {
                    cfg.insts(block).for_each(|id| found.visit(&sources, block, id));
                }
            }
            if !has_cycles || (sweep > 0 && !has_changed) {
                break;
            }
        }
        found
    }

    pub(crate) fn is_warp_uniform(&self, value: Value) -> bool {
        self.values[value].level <= UniformIn::Warp
    }

    pub(crate) fn is_block_uniform(&self, value: Value) -> bool {
        self.values[value].level <= UniformIn::Block
    }

    fn visit_phis(
        &mut self,
        program: &Program<'_>,
        block: BlockId,
        sync_dependences: Option<&Lists<BlockId, BlockId>>,
    ) -> bool {
        let Program { cfg, values, .. } = program;
        if values.phis[block].is_empty() {
            return false;
        }
        let here = Variance {
            level: UniformIn::Thread,
            because: cfg.insts(block).next().unwrap_or_default(),
        };
        let chosen = sync_dependences.map_or(here, |all| {
            all[block].iter().fold(Variance::default(), |s, &by| s.or(self.branches[by]))
        });
        let left = cfg.predecessors[block].iter().flat_map(|&from| cfg.loops_left(from, block));
        let temporal = left.fold(Variance::default(), |variance, id| variance.or(self.loops[id]));
        self.joins[block] = self.joins[block].or(chosen).or(temporal);
        let entries = cfg.predecessors[block].partition_point(|&from| from < block);
        let mut has_changed = false;
        for phi in &values.phis[block] {
            let differ = |inputs: &[Value]| inputs.iter().any(|&input| input != inputs[0]);
            let (entering, repeating) = phi.inputs.split_at(entries);
            let mut variance = phi
                .inputs
                .iter()
                .fold(temporal, |variance, &input| variance.or(self.values[input]));
            if differ(entering) || sync_dependences.is_none() {
                variance = variance.or(chosen);
            }
            if let Some(id) = cfg.loop_at(block).filter(|_| differ(repeating)) {
                variance = variance.or(self.loops[id]);
            }
            has_changed |= variance.level > self.values[phi.value].level;
            self.values[phi.value] = self.values[phi.value].or(variance);
        }
        has_changed
    }

    fn visit(&mut self, sources: &Sources<'_, '_>, block: BlockId, id: InstId) {
        let Program { code, cfg, .. } = sources.program;
        let inst = &code.insts[id];
        if inst.op.kind == Kind::Nop
            || inst.result_range().is_empty() && inst.op.kind != Kind::Branch
        {
            return;
        }
        let here = |level| Variance { level, because: id };
        let of = |operand: &Operand| match *operand {
            Operand::Value(value) | Operand::Negated(value) => self.values[value],
            Operand::Special(register, axis) => here(sources.special(register, axis)),
            Operand::Other if inst.op.kind != Kind::Branch => here(UniformIn::Thread),
            _ => Variance::default(),
        };
        let all =
            |operands: &[Operand]| operands.iter().map(of).fold(Variance::default(), Variance::or);
        let (given, conditions) =
            code.operands[inst.input_range()].split_at(code.sources(inst).len());
        let bounds = sources.bounds(inst, |operand| of(&operand).level);
        let own = all(given).or(here(*bounds.start()));
        let variance = Variance { level: own.level.min(*bounds.end()), ..own }.or(all(conditions));

        code.written(inst).for_each(|value| self.values[value] = variance);
        if inst.op.kind == Kind::Branch && cfg.successors[block].len() > 1 {
            self.branches[block] = variance;
            let reconvergence = cfg.post_dominators.parent(block);
            for id in cfg.loops_around(block) {
                if reconvergence
                    .is_some_and(|at| cfg.loops[id].contains(at) && at != cfg.loops[id].header)
                {
                    break;
                }
                self.loops[id] = self.loops[id].or(variance);
            }
        }
    }
}

/// Where disagreement comes from.
struct Sources<'p, 'k> {
    program: &'p Program<'k>,
    spaces: &'p Spaces,
    block: Block,
}

impl Sources<'_, '_> {
    fn special(&self, register: SpecialRegister, axis: u8) -> UniformIn {
        use SpecialRegister::*;
        let sizes = self.block.sizes();
        let axis = usize::from(axis).min(2);
        match register {
            // `%tid.x` is never taken as uniform, since the block may only be assumed.
            Tid if axis > 0
                && sizes[..axis].iter().fold(1u32, |n, &s| n.wrapping_mul(s)) % WARP_SIZE == 0 =>
            {
                UniformIn::Warp
            }
            Ntid | Nctaid | Nwarpid | Nsmid | Gridid | Nclusterid | ClusterNctaid
            | ClusterNctarank | Envreg => UniformIn::Grid,
            TotalSmemSize | DynamicSmemSize | AggrSmemSize | IsExplicitCluster => UniformIn::Grid,
            Ctaid | Clusterid | ClusterCtaid | ClusterCtarank | Smid => UniformIn::Block,
            Warpid => UniformIn::Warp,
            _ => UniformIn::Thread,
        }
    }

    /// The least and the most that an instruction's result can vary, whatever its sources do.
    fn bounds(
        &self,
        inst: &Inst<'_>,
        level: impl Fn(Operand) -> UniformIn,
    ) -> RangeInclusive<UniformIn> {
        let Program { code, values, .. } = self.program;
        let constant = |index| values.constant(code, code.source(inst, index));
        let is_whole_warp = || {
            inst.has(Keyword::Idx)
                && constant(2) == Some(31)
                && level(code.source(inst, 1)) <= UniformIn::Warp
        };
        match inst.op.kind {
            Kind::Shr | Kind::Div | Kind::And if self.is_warp_index(inst) => {
                UniformIn::Grid..=UniformIn::Warp
            }
            Kind::Branch if inst.has(Keyword::Uni) => UniformIn::Grid..=UniformIn::Warp,
            Kind::Branch => UniformIn::Grid..=UniformIn::Thread,
            kind if kind.is_pure() => UniformIn::Grid..=UniformIn::Thread,
            Kind::Load => match inst.op.space.or(self.spaces.of(code.source(inst, 0))) {
                _ if inst.op.is_ordered => UniformIn::Warp..=UniformIn::Thread,
                Some(StateSpace::Global | StateSpace::Const | StateSpace::Param) => {
                    UniformIn::Grid..=UniformIn::Thread
                }
                Some(StateSpace::Shared) => UniformIn::Block..=UniformIn::Thread,
                _ => UniformIn::Thread..=UniformIn::Thread,
            },
            Kind::Shuffle if is_whole_warp() => UniformIn::Grid..=UniformIn::Warp,
            Kind::Shuffle => UniformIn::Grid..=UniformIn::Thread,
            Kind::Vote => UniformIn::Warp..=UniformIn::Warp,
            Kind::Barrier => UniformIn::Block..=UniformIn::Block,
            Kind::Sync if inst.op.opcode == Some(Opcode::Mbarrier) => {
                UniformIn::Warp..=UniformIn::Thread
            }
            _ => UniformIn::Thread..=UniformIn::Thread,
        }
    }

    /// Whether it drops the lane from `%tid.x`.
    fn is_warp_index(&self, inst: &Inst<'_>) -> bool {
        let Program { code, values, .. } = self.program;
        let Operand::Constant(by) = code.source(inst, 1) else { return false };
        let drops_lane =
            if inst.op.kind == Kind::Shr { by >= 5 } else { by % i64::from(WARP_SIZE) == 0 };
        drops_lane
            && self.block.sizes()[0].is_multiple_of(WARP_SIZE)
            && values.moved(code, code.source(inst, 0)) == Operand::Special(SpecialRegister::Tid, 0)
    }
}

/// For each block with phis, the branches between its dominator and it that have not reconverged before it. `None` if
/// finding them is over budget.
fn sync_dependences(Program { cfg, values, .. }: &Program<'_>) -> Option<Lists<BlockId, BlockId>> {
    let mut seen: Table<BlockId, Option<BlockId>> = Table::filled(cfg.block_count(), None);
    let (mut pairs, mut work, mut budget) =
        (Vec::new(), Vec::new(), Budget::for_pairs_of(cfg.block_count()));
    for join in cfg.blocks().filter(|&block| !values.phis[block].is_empty()) {
        work.extend(cfg.predecessors[join].iter().filter(|&&from| from < join));
        while let Some(block) = work.pop() {
            if seen[block].replace(join) == Some(join) {
                continue;
            }
            let targets = cfg.successors[block]
                .iter()
                .filter(|&&to| Some(to) != cfg.exit && cfg.can_finish(to))
                .count();
            if targets > 1
                && cfg
                    .post_dominators
                    .parent(block)
                    .is_none_or(|reconvergence| reconvergence >= join || reconvergence < block)
            {
                pairs.push((join, block));
            }
            if Some(block) != cfg.dominators.parent(join) {
                work.extend(cfg.predecessors[block].iter().filter(|&&from| from < block));
            }
            budget.spend(cfg.successors[block].len() + cfg.predecessors[block].len()).ok()?;
        }
    }
    Some(Lists::group(cfg.block_count(), pairs.into_iter()))
}
