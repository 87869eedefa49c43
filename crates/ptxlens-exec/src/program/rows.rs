//! Gives each register its rows in a frame.
//!
//! Most registers live within one basic block. Those share rows by a linear scan, which keeps a frame in the host's
//! cache, and leaves few rows to clear when a function is entered.

use ptxlens_ir::cfg::{BlockId, Cfg, InstId};
use ptxlens_ir::index::Table;
use ptxlens_ir::{Base, Function, Instruction, Operand, Origin, RegisterId};
use ptxlens_parser::Opcode;

#[derive(Clone, Copy, Default)]
struct Life {
    first: Option<BlockId>,
    last: InstId,
    /// Whether it may be read before it is written, or in another block.
    is_lasting: bool,
    is_read: bool,
}

pub(super) struct Rows {
    lives: Table<RegisterId, Life>,
    words: Table<RegisterId, u32>,
    assigned: Table<RegisterId, Option<u32>>,
    /// The first rows of free runs, by their length.
    free: [Vec<u32>; 5],
    /// What the current instruction has borrowed.
    scratch: Vec<(u32, u32)>,
    pub(super) count: u32,
}

impl Rows {
    pub(super) fn new(function: &Function<'_>, cfg: &Cfg) -> Self {
        let registers = function.registers();
        let unused = |it: &ptxlens_ir::Register| {
            let is_passed = !matches!(it.origin, Origin::Body(_));
            Life { is_lasting: is_passed, is_read: is_passed, ..Life::default() }
        };
        let mut lives: Table<RegisterId, Life> = registers.values().map(unused).collect();
        for block in cfg.blocks() {
            for id in cfg.insts(block).filter(|&id| id < function.instructions().end()) {
                let inst = &function.instructions()[id];
                visit(function, inst, &mut |register, is_read| {
                    let life = &mut lives[register];
                    life.is_lasting |=
                        life.first.map_or(is_read || inst.guard.is_some(), |first| first != block);
                    (life.first, life.last, life.is_read) =
                        (Some(block), id, life.is_read || is_read);
                });
            }
        }
        let words = registers.values().map(|it| it.ty.bits().div_ceil(32).clamp(1, 4)).collect();
        let mut rows = Self {
            lives,
            words,
            assigned: Table::filled(registers.len(), None),
            free: Default::default(),
            scratch: Vec::new(),
            count: 0,
        };
        for register in registers.ids() {
            if rows.lives[register].is_lasting {
                rows.assigned[register] = Some(rows.reserve(rows.words[register]));
            }
        }
        rows
    }

    /// Rows that nothing else will have.
    pub(super) fn reserve(&mut self, count: u32) -> u32 {
        let first = self.count;
        self.count = first.saturating_add(count);
        first
    }

    pub(super) fn is_read(&self, register: RegisterId) -> bool {
        self.lives[register].is_read
    }

    pub(super) fn of(&mut self, register: RegisterId) -> std::ops::Range<u32> {
        let words = self.words[register];
        let first = self.assigned[register].unwrap_or_else(|| self.take(words));
        self.assigned[register] = Some(first);
        first..first.saturating_add(words)
    }

    /// Rows that last until the instruction ends.
    pub(super) fn borrow(&mut self, words: u32) -> u32 {
        let first = self.take(words);
        self.scratch.push((first, words));
        first
    }

    fn take(&mut self, words: u32) -> u32 {
        self.free[words as usize].pop().unwrap_or_else(|| self.reserve(words))
    }

    pub(super) fn end_instruction(&mut self, function: &Function<'_>, id: InstId) {
        visit(function, &function.instructions()[id], &mut |register, _| {
            let life = self.lives[register];
            if let Some(first) =
                self.assigned[register].take_if(|_| !life.is_lasting && life.last == id)
            {
                self.scratch.push((first, self.words[register]));
            }
        });
        self.scratch.drain(..).for_each(|(first, words)| self.free[words as usize].push(first));
    }
}

/// Calls `found` with each register that an instruction reads, and then with each that it writes.
fn visit(function: &Function<'_>, inst: &Instruction, found: &mut impl FnMut(RegisterId, bool)) {
    if let Some(Base::Register(guard)) = inst.guard.map(|guard| guard.predicate) {
        found(guard, true);
    }
    function.sources(inst).iter().for_each(|operand| visit_operand(function, operand, true, found));
    let accumulates = function.mnemonic(inst).opcode() == Some(Opcode::Wgmma);
    function
        .destination(inst)
        .into_iter()
        .for_each(|operand| visit_operand(function, operand, accumulates, found));
}

fn visit_operand(
    function: &Function<'_>,
    operand: &Operand,
    is_read: bool,
    found: &mut impl FnMut(RegisterId, bool),
) {
    match *operand {
        Operand::Register(register) | Operand::Not(register) | Operand::Video { register, .. } => {
            found(register, is_read)
        }
        Operand::Offset(Base::Register(register), _)
        | Operand::Address { base: Some(Base::Register(register)), .. }
        | Operand::Element { index: Some(Base::Register(register)), .. } => found(register, true),
        Operand::Group(_, parts) => function
            .operands(parts)
            .iter()
            .for_each(|part| visit_operand(function, part, is_read, found)),
        _ => {}
    }
}
