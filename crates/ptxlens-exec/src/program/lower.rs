//! Lays out one function's basic blocks, and its frame.

use ptxlens_ir::cfg::{BlockId, Cfg, InstId};
use ptxlens_ir::index::Table;
use ptxlens_ir::{self as ir, Base, Symbol, VariableKey};
use ptxlens_parser::StateSpace;
use ptxlens_report::Operation;
use rustc_hash::FxHashMap;

use super::op::{Instruction, Op, Slot};
use super::rows::Rows;
use super::{Function, Local, Program, Scope, Site, element_names};
use crate::limits::MAX_ROWS;
use crate::memory::address::MAX_SLOT_BYTES;

/// Why an instruction cannot be run.
pub(super) struct Refusal(pub(super) String);

pub(super) type Decoded<T = ()> = Result<T, Refusal>;

impl From<ir::scalar::Unsupported> for Refusal {
    fn from(reason: ir::scalar::Unsupported) -> Self {
        Self(reason.to_string())
    }
}

impl From<&str> for Refusal {
    fn from(reason: &str) -> Self {
        Self(reason.to_owned())
    }
}

/// A `.local` or `.param` variable.
#[derive(Clone, Copy)]
pub(super) struct OnStack {
    pub(super) first_row: u32,
    pub(super) bytes: u32,
    local: Option<u32>,
}

pub(super) struct Lowering<'l> {
    pub(super) scope: &'l Scope<'l>,
    pub(super) program: &'l mut Program,
    constants: &'l mut FxHashMap<u32, Slot>,
    pub(super) function: &'l ir::Function<'l>,
    pub(super) cfg: &'l Cfg,
    pub(super) rows: Rows,
    pub(super) stack: FxHashMap<VariableKey, OnStack>,
    locals: Vec<Local>,
    /// Holds the carry of extended arithmetic.
    pub(super) carry: Slot,
    /// Of the instruction being lowered.
    pub(super) at: InstId,
    pub(super) guard: Option<(Slot, bool)>,
    place: (u32, u32),
}

impl<'l> Lowering<'l> {
    pub(super) fn run(
        scope: &Scope<'_>,
        program: &mut Program,
        constants: &mut FxHashMap<u32, Slot>,
        function: &ir::Function<'_>,
    ) -> Result<Function, &'static str> {
        let cfg = &function.control_flow().ok_or("its jump tables are too large")?;
        let mut rows = Rows::new(function, cfg);
        let carry = Slot::in_frame(rows.reserve(1));
        let start = function.header().span.start;
        let mut lowering = Lowering {
            scope,
            program,
            constants,
            function,
            cfg,
            rows,
            stack: FxHashMap::default(),
            locals: Vec::new(),
            carry,
            at: InstId(0),
            guard: None,
            place: (scope.lines.line(start), start),
        };
        lowering.place_variables()?;
        let [parameters, results] = [function.parameters(), function.results()]
            .map(|list| list.iter().map(|&it| lowering.rows_of(it)).collect());
        let (entry, lasting_rows) = (lowering.pc(), lowering.rows.count);
        lowering.blocks();
        let Lowering { rows, locals, .. } = lowering;
        if rows.count as usize > MAX_ROWS {
            return Err("a function's registers and local variables are too large");
        }
        Ok(Function { entry, rows: rows.count, lasting_rows, locals, parameters, results })
    }

    pub(super) fn is_kernel(&self) -> bool {
        self.program.functions.is_empty()
    }

    pub(super) fn pc(&self) -> u32 {
        self.program.instructions.len() as u32
    }

    pub(super) fn variable(&self, key: VariableKey) -> Option<&'l ptxlens_parser::Variable<'l>> {
        match key {
            VariableKey::Module(item) => self.scope.module.variable(item),
            _ => self.function.variable(key),
        }
    }

    fn place_variables(&mut self) -> Result<(), &'static str> {
        let passed =
            self.function.parameters().iter().chain(self.function.results()).filter_map(|symbol| {
                match *symbol {
                    Symbol::Variable(key) => Some(key),
                    _ => None,
                }
            });
        for key in passed.chain(self.function.named_variables()) {
            let Some(variable) = self.variable(key) else { continue };
            // Old compilers declare local variables for a whole module. Only one function uses each.
            let is_on_stack =
                matches!(variable.space.base(), StateSpace::Local | StateSpace::Param)
                    && !self.scope.arguments.contains_key(&key);
            if is_on_stack && !self.stack.contains_key(&key) {
                let bytes = variable
                    .bytes()
                    .filter(|&bytes| bytes <= MAX_SLOT_BYTES)
                    .ok_or("the size of a local variable is open or too large")?
                    as u32;
                self.stack.insert(
                    key,
                    OnStack { first_row: self.rows.reserve(bytes.div_ceil(4)), bytes, local: None },
                );
            }
        }
        Ok(())
    }

    /// The rows that hold a parameter, a result or an argument.
    pub(super) fn rows_of(&mut self, symbol: Symbol) -> Vec<Slot> {
        let rows: Vec<_> = match symbol {
            Symbol::Registers(registers) => {
                registers.iter().flat_map(|it| self.rows.of(it)).collect()
            }
            Symbol::Variable(key) => self
                .stack
                .get(&key)
                .into_iter()
                .flat_map(|it| (it.first_row..).take(it.bytes.div_ceil(4) as usize))
                .collect(),
            _ => Vec::new(),
        };
        rows.into_iter().map(Slot::in_frame).collect()
    }

    /// The index of a variable among those whose address is taken.
    pub(super) fn local(&mut self, key: VariableKey) -> Option<u32> {
        let (variable, place) = (self.variable(key)?, self.stack.get_mut(&key)?);
        let &mut OnStack { first_row, bytes, .. } = place;
        Some(*place.local.get_or_insert_with(|| {
            self.locals.push(Local { first_row, bytes, elements: element_names(variable) });
            self.locals.len() as u32 - 1
        }))
    }

    fn blocks(&mut self) {
        let (function, cfg, first) = (self.function, self.cfg, self.pc() as usize);
        let mut starts: Table<BlockId, u32> = Table::default();
        let end = function.instructions().end();
        for block in cfg.blocks() {
            let insts = cfg.insts(block).filter(|&id| id < end);
            let offsets: Vec<_> =
                insts.clone().map(|id| function.instructions()[id].span.start).collect();
            self.place = offsets
                .first()
                .map_or(self.place, |&offset| (self.scope.lines.line(offset), offset));
            starts.push(self.pc());
            // The entry is empty, and leads to the next.
            if block == BlockId(0) {
                continue;
            }
            self.prepare(Op::Enter {
                block: self.program.blocks.len() as u32,
                length: offsets.len().max(1) as u32,
            });
            self.program.blocks.push(offsets);
            insts.for_each(|id| self.instruction(id));
            let Some(last) = cfg.insts(block).next_back().filter(|&last| last < end) else {
                self.prepare(if self.is_kernel() { Op::Exit } else { Op::Return });
                continue;
            };
            let next = cfg.block_of[InstId(last.0 + 1)]
                .filter(|next| cfg.successors[block].contains(next));
            if let Some(next) = next.filter(|next| next.0 != block.0 + 1) {
                self.prepare(Op::Jump(next.0));
            }
        }
        // Until now, jumps have named blocks.
        for instruction in &mut self.program.instructions[first..] {
            let targets = match &mut instruction.op {
                Op::Jump(target) => std::slice::from_mut(target),
                Op::JumpTable { targets, .. } => targets,
                _ => continue,
            };
            targets.iter_mut().for_each(|target| *target = starts[BlockId(*target)]);
        }
    }

    fn instruction(&mut self, id: InstId) {
        let inst = &self.function.instructions()[id];
        (self.at, self.place, self.guard) =
            (id, (self.scope.lines.line(inst.span.start), inst.span.start), None);
        let decoded = match inst.guard.map(|guard| (guard.predicate, guard.is_negated)) {
            Some((Base::Symbol(_), _)) => Err("its guard is not a register".into()),
            Some((Base::Register(register), is_negated)) => {
                self.guard = Some((Slot::in_frame(self.rows.of(register).start), is_negated));
                self.decode(inst)
            }
            None => self.decode(inst),
        };
        if let Err(Refusal(reason)) = decoded {
            self.emit(Op::Unsupported(Box::new((
                self.function.mnemonic(inst).to_string(),
                reason,
            ))));
        }
        self.rows.end_instruction(self.function, id);
    }

    /// Adds an operation under the instruction's guard.
    pub(super) fn emit(&mut self, op: Op) {
        self.program.instructions.push(Instruction { op, guard: self.guard });
        self.program.places.push(self.place);
    }

    /// Adds one that all lanes run, such as one that works out an operand.
    pub(super) fn prepare(&mut self, op: Op) {
        self.program.instructions.push(Instruction { op, guard: None });
        self.program.places.push(self.place);
    }

    pub(super) fn constant(&mut self, word: u32) -> Slot {
        *self.constants.entry(word).or_insert_with(|| {
            self.program.constants.push(word);
            Slot::constant(self.program.constants.len() - 1)
        })
    }

    /// A site of the operation that is emitted next.
    pub(super) fn site(&mut self, operation: Operation, bytes: u32, is_counted: bool) -> u32 {
        self.program.sites.push(Site {
            pc: self.pc(),
            operation,
            is_counted,
            bytes,
            is_of_block: false,
        });
        self.program.sites.len() as u32 - 1
    }
}
