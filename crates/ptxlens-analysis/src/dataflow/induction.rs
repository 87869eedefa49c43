//! Basic induction variables, found as cycles in the SSA graph (Wolfe, "Beyond induction variables", 1992), and the
//! comparison that counts a loop.
//!
//! ```text
//! loop:  i = phi(0, next)       an induction variable: it comes back as itself plus an invariant
//!        next = i + 4
//!        p = next < n           the counter: both sides are affine, and every iteration passes it
//!        @p bra loop
//! ```

use ptxlens_ir::index::Table;
use ptxlens_parser::{Comparison, StateSpace};

use crate::code::{InstId, Kind, Operand, Product, Value};
use crate::ssa::{BlockId, Loop, LoopId, Program};

/// Instructions looked at to settle one question.
const SEARCH_BUDGET: u32 = 96;

/// A comparison of two values that move by a fixed step, which every iteration makes to decide whether to leave.
#[derive(Clone, Copy)]
pub(crate) struct Counter {
    /// The block whose branch it decides.
    pub(crate) block: BlockId,
    pub(crate) compare: InstId,
    pub(crate) test: Comparison,
    /// The outcome of the test with which the loop is left.
    pub(crate) leaves_when: bool,
    /// Whether the test comes before the body, so that it is made once more than the body runs.
    pub(crate) is_at_top: bool,
    /// Whether the step is written in the code, as unrolling needs.
    pub(crate) has_constant_step: bool,
}

pub(crate) struct Inductions {
    /// True for a loop's phi that grows by the same amount in each iteration.
    pub(crate) is_induction: Table<Value, bool>,
    pub(crate) counters: Table<LoopId, Option<Counter>>,
}

impl Inductions {
    pub(crate) fn compute(program: &Program<'_>) -> Self {
        let Program { cfg, values, .. } = program;
        let mut found =
            Self { is_induction: Table::filled(values.len(), false), counters: Table::default() };
        for &within in cfg.loops.values() {
            let entries =
                cfg.predecessors[within.header].partition_point(|&from| from < within.header);
            for phi in &values.phis[within.header] {
                let next = &phi.inputs[entries..];
                let mut search = Search {
                    program,
                    within,
                    is_induction: &found.is_induction,
                    budget: SEARCH_BUDGET,
                };
                found.is_induction[phi.value] = next.iter().all(|&value| value == next[0])
                    && search.is_step_from(phi.value, Operand::Value(next[0]));
            }
            let latches = &cfg.predecessors[within.header][entries..];
            // Blocks that every iteration passes are the dominators of its latches, latest first.
            let chain = std::iter::successors(latches.first().copied(), |&block| {
                cfg.dominators.parent(block)
            });
            let counter = chain
                .take_while(|&block| within.contains(block))
                .filter(|&block| cfg.innermost[block] == cfg.innermost[within.header])
                .filter(|&block| {
                    latches.iter().all(|&latch| cfg.dominators.dominates(block, latch))
                })
                .find_map(|block| found.counter_at(program, within, block));
            found.counters.push(counter);
        }
        found
    }

    fn counter_at(&self, program: &Program<'_>, within: Loop, block: BlockId) -> Option<Counter> {
        let Program { code, cfg, values } = program;
        let branch = &code.insts[code.branch_of(cfg, block)?];
        let (guard, &[untaken, taken]) = (code.guard(branch)?, &cfg.successors[block]) else {
            return None;
        };
        let negation = values
            .def_inst(guard)
            .map(|id| &code.insts[id])
            .filter(|inst| inst.op.kind == Kind::Not);
        let compare = values.def_inst(negation.map_or(guard, |not| code.source(not, 0)))?;
        let inst = &code.insts[compare];
        let (Kind::Compare(test), &[a, b]) = (inst.op.kind, code.sources(inst)) else {
            return None;
        };
        let mut search =
            Search { program, within, is_induction: &self.is_induction, budget: SEARCH_BUDGET };
        let is_plain =
            inst.op.ty.is_integer() && code.guard(inst).is_none() && code.results(inst).len() == 1;
        let is_exit = within.contains(untaken) != within.contains(taken)
            && within.contains(cfg.block_of[compare]?);
        let stays_in = if within.contains(taken) { taken } else { untaken };
        let goes_straight_back = stays_in == within.header
            || cfg.insts(stays_in).all(|id| {
                matches!(code.insts[id].op.kind, Kind::Nop | Kind::Branch)
                    && cfg.successors[stays_in] == [within.header]
            });
        (is_plain && is_exit && search.is_affine(a) && search.is_affine(b)).then_some(Counter {
            block,
            compare,
            test,
            has_constant_step: [a, b]
                .into_iter()
                .any(|side| steps_by_constant(program, within, side)),
            leaves_when: within.contains(untaken)
                == (matches!(guard, Operand::Value(_)) == negation.is_none()),
            is_at_top: block == within.header
                && !goes_straight_back
                && is_only_a_test(program, block),
        })
    }
}

/// Whether an operand is one of the loop's phis plus constants, and that phi grows by a constant.
fn steps_by_constant(
    Program { code, values, .. }: &Program<'_>,
    within: Loop,
    operand: Operand,
) -> bool {
    let without_constants = |operand| {
        let strip = |&operand: &Operand| {
            let inst = &code.insts[values.def_inst(operand)?];
            let adds_constant =
                inst.op.kind == Kind::Add && values.constant(code, code.source(inst, 1)).is_some();
            (adds_constant || inst.op.kind == Kind::Convert).then(|| code.source(inst, 0))
        };
        std::iter::successors(Some(operand), strip)
            .take(SEARCH_BUDGET as usize)
            .last()
            .and_then(Operand::value)
    };
    let is_step = |operand| {
        let phi = without_constants(operand)
            .filter(|&value| values.info[value].block == within.header)
            .and_then(|value| values.phi(value));
        phi.is_some_and(|phi| {
            phi.inputs
                .last()
                .is_some_and(|&next| without_constants(Operand::Value(next)) == Some(phi.value))
        })
    };
    // nvcc counts an unrolled loop with a sum of its counter and the negated remainder.
    let sum =
        values.def_inst(operand).map(|id| &code.insts[id]).filter(|inst| inst.op.kind == Kind::Add);
    is_step(operand) || sum.is_some_and(|sum| code.sources(sum).iter().any(|&part| is_step(part)))
}

fn is_only_a_test(Program { code, cfg, .. }: &Program<'_>, block: BlockId) -> bool {
    let mut kinds = cfg.insts(block).map(|id| code.insts[id].op.kind);
    kinds.all(|kind| {
        matches!(
            kind,
            Kind::Nop | Kind::Move | Kind::Convert | Kind::Compare(_) | Kind::Not | Kind::Branch
        )
    })
}

/// Whether an operand is the same in every iteration of a loop.
pub(crate) fn is_invariant(program: &Program<'_>, within: Loop, operand: Operand) -> bool {
    Search { program, within, is_induction: &Table::default(), budget: SEARCH_BUDGET }
        .is_invariant(operand)
}

struct Search<'p, 'k> {
    program: &'p Program<'k>,
    within: Loop,
    is_induction: &'p Table<Value, bool>,
    budget: u32,
}

impl<'p> Search<'p, '_> {
    /// The unguarded instruction that defines an operand, while the budget lasts.
    fn open(&mut self, operand: Operand) -> Option<(Kind, &'p [Operand])> {
        let Program { code, values, .. } = self.program;
        self.budget = self.budget.checked_sub(1)?;
        let inst = &code.insts[values.def_inst(operand)?];
        let is_parameter = inst.op.kind == Kind::Load && inst.op.space == Some(StateSpace::Param);
        code.guard(inst)
            .is_none()
            .then(|| (if is_parameter { Kind::Other } else { inst.op.kind }, code.sources(inst)))
    }

    fn is_invariant(&mut self, operand: Operand) -> bool {
        let Some(value) = operand.value() else { return operand != Operand::Other };
        !self.within.contains(self.program.values.info[value].block)
            || self.open(operand).is_some_and(|(kind, sources)| {
                kind.is_pure() && sources.iter().all(|&s| self.is_invariant(s))
            })
    }

    fn is_step_from(&mut self, phi: Value, next: Operand) -> bool {
        next == Operand::Value(phi)
            || match self.open(next) {
                Some((Kind::Add, &[a, b])) if self.is_invariant(b) => self.is_step_from(phi, a),
                Some((Kind::Add, &[a, b])) => self.is_invariant(a) && self.is_step_from(phi, b),
                Some((Kind::Sub, &[a, b])) => self.is_invariant(b) && self.is_step_from(phi, a),
                Some((Kind::Mad(_), &[a, b, c])) => {
                    self.is_invariant(a) && self.is_invariant(b) && self.is_step_from(phi, c)
                }
                Some((Kind::Convert, &[a])) => self.is_step_from(phi, a),
                _ => false,
            }
    }

    fn is_affine(&mut self, operand: Operand) -> bool {
        let Some(value) = operand.value() else { return operand != Operand::Other };
        let block = self.program.values.info[value].block;
        if !self.within.contains(block) || (block == self.within.header && self.is_induction[value])
        {
            return true;
        }
        match self.open(operand) {
            Some((Kind::Add | Kind::Sub | Kind::Neg | Kind::Convert | Kind::Move, sources)) => {
                sources.iter().all(|&source| self.is_affine(source))
            }
            Some((Kind::Mul(Product::Low | Product::Wide) | Kind::Shl, &[a, b])) => {
                self.is_invariant(b) && self.is_affine(a)
            }
            _ => self.is_invariant(operand),
        }
    }
}
