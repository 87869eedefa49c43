//! Which values come from one source, as a fixed point over SSA form.
//!
//! [`Taint::certain`] starts with every phi tainted and works down, so it finds a sum that a loop keeps and nothing
//! sets: `s = phi(undefined, s + x)`. [`Taint::possible`] starts with none and works up.

use ptxlens_ir::index::Table;
use ptxlens_parser::Opcode;

use crate::code::{Inst, InstId, Kind, Operand, Value};
use crate::limits::MAX_SWEEPS;
use crate::ssa::{Program, Values};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// Any register that nothing has written.
    Undefined,
    Load(InstId),
}

pub(crate) struct Taint(Table<Value, bool>);

impl Taint {
    /// The values that change with the source on every path.
    pub(crate) fn certain(program: &Program<'_>, source: Source) -> Self {
        Self::settle(program, source, true, |taint, inst| {
            let keeps_taint = program.code.kept(inst).iter().all(|&kept| taint.has(kept));
            keeps_taint && taint.must_pass(program, inst)
        })
    }

    /// The values that are computed from the source on some path.
    pub(crate) fn possible(program: &Program<'_>, source: Source) -> Self {
        Self::settle(program, source, false, |taint, inst| {
            let passes = inst.op.kind.is_pure() || inst.op.kind == Kind::Mma;
            passes && program.code.read(inst).any(|value| taint.0[value])
        })
    }

    pub(crate) fn has(&self, operand: Operand) -> bool {
        operand.value().is_some_and(|value| self.0[value])
    }

    /// Nothing is tainted if the sweeps run out.
    fn settle(
        Program { code, cfg, values }: &Program<'_>,
        source: Source,
        needs_all_inputs: bool,
        passes: impl Fn(&Self, &Inst<'_>) -> bool,
    ) -> Self {
        let mut taint = Self(Table::filled(values.len(), needs_all_inputs));
        taint.0[Values::UNDEFINED] = source == Source::Undefined;
        for _ in 0..MAX_SWEEPS {
            let mut has_changed = false;
            for block in cfg.blocks() {
                for phi in &values.phis[block] {
                    let mut inputs = phi.inputs.iter().map(|&input| taint.0[input]);
                    let now =
                        if needs_all_inputs { inputs.all(|it| it) } else { inputs.any(|it| it) };
                    has_changed |= std::mem::replace(&mut taint.0[phi.value], now) != now;
                }
                for id in cfg.insts(block) {
                    let now = source == Source::Load(id) || passes(&taint, &code.insts[id]);
                    for value in code.written(&code.insts[id]) {
                        has_changed |= std::mem::replace(&mut taint.0[value], now) != now;
                    }
                }
            }
            if !has_changed {
                return taint;
            }
        }
        Self(Table::filled(values.len(), false))
    }

    /// Compilers fill the unused part of a word or a vector with an undefined value, and mask it off later. So taint
    /// stops wherever other operands could hide it.
    fn must_pass(&self, Program { code, values, .. }: &Program<'_>, inst: &Inst<'_>) -> bool {
        let sources = code.sources(inst);
        let has = |index| self.has(code.source(inst, index));
        if !inst.op.kind.is_pure() || !sources.iter().any(|&source| self.has(source)) {
            return false;
        }
        let constant = |index| values.constant(code, code.source(inst, index));
        let is_scaled = |a, b| has(a) && (has(b) || constant(b).is_some_and(|factor| factor != 0));
        match inst.op.kind {
            Kind::Move => sources.len() == 1,
            Kind::Sub | Kind::Xor => sources.first() != sources.get(1),
            Kind::Convert | Kind::ToGeneric | Kind::FromGeneric => true,
            Kind::Add | Kind::Neg | Kind::Abs | Kind::Not => true,
            Kind::Compare(_) => sources.len() == 2,
            Kind::Mul(_) => is_scaled(0, 1) || is_scaled(1, 0),
            Kind::Mad(_) => has(2) || is_scaled(0, 1) || is_scaled(1, 0),
            Kind::Shl => constant(1).is_some_and(|bits| bits < 8),
            Kind::Select => has(0) && has(1),
            Kind::Other if inst.op.is_float() || inst.op.ty.is_float() => {
                use Opcode::*;
                sources.len() == 1
                    || matches!(inst.op.opcode, Some(Add | Sub | Mul | Fma | Mad | Div))
            }
            _ => false,
        }
    }
}
