//! Floats that pass through double precision: a forward taint analysis (Denning, "A lattice model of secure
//! information flow", 1976) over the chain `History`.
//!
//! ```text
//! d = cvt.f64.f32 x             Widened
//! e = mul.f64 d, 0.5            ComputedOn
//! y = cvt.f32.f64 e             reported
//! ```

use ptxlens_ir::index::Table;
use ptxlens_parser::{Class, Opcode, Type};

use crate::code::{Inst, InstId, Kind, Operand, Value};
use crate::ssa::Program;

pub(crate) struct Promotion {
    pub(crate) widening: InstId,
    pub(crate) narrowing: InstId,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum History {
    None,
    Widened(InstId),
    ComputedOn(InstId),
    /// It comes from a double that a loop carries, which the author declared so.
    Chosen,
}

pub(crate) fn promotions(Program { code, cfg, values }: &Program<'_>) -> Vec<Promotion> {
    let converts = |inst: &Inst<'_>, to, from| {
        inst.op.opcode == Some(Opcode::Cvt) && (inst.op.ty, inst.op.source_ty) == (to, from)
    };
    if !code.insts.values().any(|inst| converts(inst, Type::F32, Type::F64)) {
        return Vec::new();
    }
    let mut history: Table<Value, History> = Table::filled(values.len(), History::None);
    let mut found = Vec::new();
    for block in cfg.blocks() {
        for phi in &values.phis[block] {
            let is_double = |&input: &Value| {
                values
                    .def_inst(Operand::Value(input))
                    .is_some_and(|id| code.insts[id].op.ty == Type::F64)
            };
            let is_carried =
                cfg.loop_at(block).is_some() && phi.inputs.last().is_some_and(is_double);
            let inputs = phi.inputs.iter().map(|&input| history[input]);
            history[phi.value] =
                if is_carried { History::Chosen } else { inputs.fold(History::None, History::max) };
        }
        for id in cfg.insts(block).filter(|&id| code.insts[id].op.kind.is_pure()) {
            let inst = &code.insts[id];
            let computes = inst.op.ty == Type::F64
                && inst.op.opcode.is_some_and(|opcode| {
                    matches!(
                        opcode.class(),
                        Class::Arithmetic | Class::Division | Class::Transcendental
                    )
                });
            let result =
                match code.read(inst).map(|value| history[value]).fold(History::None, History::max)
                {
                    _ if converts(inst, Type::F64, Type::F32) => History::Widened(id),
                    History::ComputedOn(widening) if converts(inst, Type::F32, Type::F64) => {
                        found.push(Promotion { widening, narrowing: id });
                        History::None
                    }
                    _ if converts(inst, Type::F32, Type::F64)
                        || matches!(inst.op.kind, Kind::Compare(_)) =>
                    {
                        History::None
                    }
                    History::Widened(widening) if computes => History::ComputedOn(widening),
                    other => other,
                };
            code.written(inst).for_each(|value| history[value] = result);
        }
    }
    found
}
