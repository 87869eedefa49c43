//! Construction of pruned, loop-closed SSA form, with copy propagation.
//!
//! Blocks are visited once, in reverse postorder, with the current value of each register at hand (Brandis and
//! Mössenböck, "Single-pass generation of static single-assignment form for structured languages", 1994). A live
//! register gets a phi where different values arrive, at the header of a loop that writes it, and at any entry of an
//! irreducible loop. Copies vanish, so no later pass is moved by them.
//!
//! A value defined in a loop leaves it only through a phi, as in LLVM's LCSSA. That is where lanes that left at
//! different times reconverge.
//!
//! ```text
//!        mov  %i, 0             v1 = 0
//! loop:  mov  %j, %i            loop:  v2 = phi(v1, v3)
//!        add  %i, %j, 1                v3 = v2 + 1
//!        @%p bra loop           done:  v4 = phi(v3)
//! done:  st   [out], %i                st [out], v4
//! ```

use ptxlens_ir::index::{Lists, Table};
use smallvec::SmallVec;

use super::global_names::GlobalNames;
use super::values::{Phi, ValueInfo};
use super::{BlockId, Cfg, Definition, Values};
use crate::code::{Code, Inst, InstId, Kind, Lowered, Operand, Register, Value};

/// `None` if too many registers are live. Code that no path reaches is left with no values.
pub(super) fn construct<'k>(lowered: Lowered<'k>, cfg: &Cfg) -> Option<(Code<'k>, Values)> {
    let Lowered { mut code, register_bits, .. } = lowered;
    let GlobalNames { live, written } = GlobalNames::find(&code, register_bits.len(), cfg)?;
    let mut renamer = Renamer::new(&code.operands, &register_bits, cfg);
    // For each block not yet reached, a row of values for each edge into it, in the order of `live`.
    let mut arriving: Table<BlockId, Vec<Value>> = Table::filled(cfg.block_count(), Vec::new());
    // Where control only falls from one block into the next, the current values stand.
    let follows_on = |block: BlockId| match cfg.predecessors[block] {
        [from] => from.0 + 1 == block.0 && cfg.innermost[from] == cfg.innermost[block],
        _ => false,
    };
    let mut registers = Vec::new();

    for block in cfg.blocks() {
        if !follows_on(block) {
            registers.clear();
            live.for_each(block, |register| registers.push(register));
            let rows = std::mem::take(&mut arriving[block]);
            renamer.join(&Join::at(cfg, block), &registers, &rows, &written);
        }
        renamer.values.phis.end_list();
        cfg.insts(block).for_each(|id| renamer.rename(id, &mut code.insts[id], block));
        for &next in cfg.successors[block].iter().filter(|&&next| !follows_on(next)) {
            if next > block {
                let row = &mut arriving[next];
                if row.is_empty() {
                    row.reserve(live.count(next) * cfg.predecessors[next].len());
                }
                live.for_each(next, |register| row.push(renamer.current[register]));
            } else {
                for phi in renamer.values.phis.list_mut(next) {
                    phi.inputs.push(renamer.current[phi.register]);
                }
            }
        }
    }
    let Renamer { renamed, values, .. } = renamer;
    Some((code.with_operands(renamed), values))
}

struct Renamer<'r> {
    operands: &'r [Operand<Register>],
    register_bits: &'r Table<Register, u8>,
    /// In the places of `operands`.
    renamed: Vec<Operand>,
    current: Table<Register, Value>,
    values: Values,
}

impl<'r> Renamer<'r> {
    fn new(
        operands: &'r [Operand<Register>],
        register_bits: &'r Table<Register, u8>,
        cfg: &Cfg,
    ) -> Self {
        let mut info = Table::with_capacity(register_bits.len() + operands.len() / 8);
        info.push(ValueInfo { definition: Definition::Undefined, block: BlockId(0), bits: 0 });
        let phis = Lists::with_capacity(cfg.block_count(), cfg.block_count());
        Self {
            operands,
            register_bits,
            renamed: operands.iter().map(|operand| operand.rename(|_| None)).collect(),
            current: Table::filled(register_bits.len(), Values::UNDEFINED),
            values: Values { info, phis },
        }
    }

    /// Sets the values of the live `registers` from `rows`, which has a row for each forward edge.
    fn join(
        &mut self,
        join: &Join,
        registers: &[Register],
        rows: &[Value],
        written: &Lists<Register, BlockId>,
    ) {
        let mut phis = 0;
        for (column, &register) in registers.iter().enumerate() {
            let inputs = rows.chunks_exact(registers.len()).map(|row| row[column]);
            if let Some(value) = join.single(inputs.clone(), &written[register], &self.values) {
                self.current[register] = value;
                continue;
            }
            let value = self.define(register, Definition::Phi(phis), join.block);
            self.values.phis.push(Phi { value, inputs: inputs.collect(), register });
            phis += 1;
        }
    }

    fn rename(&mut self, id: InstId, inst: &mut Inst<'_>, block: BlockId) {
        if inst.op.kind == Kind::Move
            && let [Operand::Value(to), Operand::Value(from)] =
                self.operands[inst.result_range().start..inst.input_range().end]
            && self.register_bits[to] == self.register_bits[from]
        {
            self.current[to] = self.current[from];
            inst.op.kind = Kind::Nop;
            return;
        }
        for at in inst.input_range() {
            self.renamed[at] = self.operands[at].rename(|register| Some(self.current[register]));
        }
        for at in inst.result_range() {
            self.renamed[at] = self.operands[at]
                .rename(|register| Some(self.define(register, Definition::Inst(id), block)));
        }
    }

    fn define(&mut self, register: Register, definition: Definition, block: BlockId) -> Value {
        let bits = self.register_bits[register];
        self.current[register] = self.values.info.push(ValueInfo { definition, block, bits });
        self.current[register]
    }
}

/// What decides whether a register needs a phi at one block.
struct Join {
    block: BlockId,
    is_irreducible: bool,
    /// The blocks of the loop that starts here.
    own_loop: Option<(BlockId, BlockId)>,
    /// The blocks of the loops that edges leave to get here.
    left_loops: SmallVec<[(BlockId, BlockId); 2]>,
}

impl Join {
    fn at(cfg: &Cfg, block: BlockId) -> Self {
        let span = |id| (cfg.loops[id].header, cfg.loops[id].end);
        let left = |&from| cfg.loops_left(from, block).last().map(span);
        let mut left_loops: SmallVec<_> = cfg.predecessors[block].iter().filter_map(left).collect();
        left_loops.dedup();
        Self {
            block,
            is_irreducible: cfg.is_irreducible_entry[block],
            own_loop: cfg.loop_at(block).map(span),
            left_loops,
        }
    }

    /// The one value that arrives, if no phi is needed.
    fn single(
        &self,
        mut inputs: impl Iterator<Item = Value>,
        written: &[BlockId],
        values: &Values,
    ) -> Option<Value> {
        let first = inputs.next().unwrap_or(Values::UNDEFINED);
        let changes_in_loop = self.own_loop.is_some_and(|(header, end)| {
            written
                .get(written.partition_point(|&block| block < header))
                .is_some_and(|&block| block < end)
        });
        let leaves_loop = self
            .left_loops
            .iter()
            .any(|&(header, end)| (header..end).contains(&values.info[first].block));
        (!self.is_irreducible
            && !changes_in_loop
            && !leaves_loop
            && inputs.all(|input| input == first))
        .then_some(first)
    }
}
