//! Value numbering (Cocke and Schwartz, "Programming Languages and Their Compilers", 1970), on demand.
//!
//! Two pure instructions with the same mnemonic and equal operands give equal values, so the first stands for both.

use ptxlens_ir::index::Table;
use ptxlens_parser::SpecialRegister::{Clock, Clock64, Globaltimer, GlobaltimerLo, Smid, Warpid};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::code::{Kind, Op, Operand, Value};
use crate::ssa::Program;

/// Beyond this many instructions, a value stands for itself.
const MOST_DEPTH: u32 = 12;

pub(super) struct Numbering<'p, 'k> {
    program: &'p Program<'k>,
    leaders: Table<Value, Option<Operand>>,
    expressions: FxHashMap<(Op, SmallVec<[Operand; 3]>), Operand>,
}

impl<'p, 'k> Numbering<'p, 'k> {
    pub(super) fn new(program: &'p Program<'k>) -> Self {
        let leaders = Table::filled(program.values.len(), None);
        Self { program, leaders, expressions: FxHashMap::default() }
    }

    /// An address as the leader of its base and an offset, with any constant that was added moved into the offset.
    pub(super) fn address(&mut self, base: Operand, offset: i64) -> (Operand, i64) {
        let Program { code, values, .. } = self.program;
        let sum = values
            .def_inst(base)
            .map(|id| &code.insts[id])
            .filter(|it| it.op.kind == Kind::Add && code.guard(it).is_none());
        match sum.and_then(|sum| {
            Some((code.source(sum, 0), values.constant(code, code.source(sum, 1))?))
        }) {
            Some((base, added)) => (self.leader(base, MOST_DEPTH), offset.wrapping_add(added)),
            None => (self.leader(base, MOST_DEPTH), offset),
        }
    }

    fn leader(&mut self, operand: Operand, depth: u32) -> Operand {
        let Program { code, values, .. } = self.program;
        let (Operand::Value(value), Some(id), 1..) = (operand, values.def_inst(operand), depth)
        else {
            return operand;
        };
        if let Some(leader) = self.leaders[value] {
            return leader;
        }
        let inst = &code.insts[id];
        let is_parameter =
            inst.op.kind == Kind::Load && matches!(code.source(inst, 0), Operand::Parameter(_));
        // The other pure kinds leave out modifiers that decide the result.
        let is_function =
            inst.op.kind.is_pure() && !matches!(inst.op.kind, Kind::Other | Kind::Compare(_));
        let changes = |source: &Operand| {
            matches!(
                source,
                Operand::Other
                    | Operand::Special(
                        Clock | Clock64 | Globaltimer | GlobaltimerLo | Smid | Warpid,
                        _
                    )
            )
        };
        if !(is_function || is_parameter)
            || code.sources(inst).iter().any(changes)
            || code.guard(inst).is_some()
            || code.results(inst).len() != 1
        {
            return operand;
        }
        let sources =
            code.sources(inst).iter().map(|&source| self.leader(source, depth - 1)).collect();
        let leader = *self.expressions.entry((inst.op, sources)).or_insert(operand);
        self.leaders[value] = Some(leader);
        leader
    }
}
