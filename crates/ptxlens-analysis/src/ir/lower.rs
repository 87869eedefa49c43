//! Bodies to [`Code`]: statements in order, with dense ids for registers, labels and variables.

use std::collections::VecDeque;

use ptxlens_parser::{
    Instruction, Keyword, LineIndex, Mnemonic, Opcode, Operand as Written, StateSpace, Statement,
    SymbolId, SymbolKind, Type,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::operands::Binding;
use super::{
    Code, Frame, FrameId, Inst, InstId, Kind, LabelId, Op, Operand, SourceId, Value, VariableId,
};
use crate::limits::{MAX_INLINED_STATEMENTS, MAX_TABLE_ENTRIES};
use crate::module::{Defined, ItemId, ModuleIndex, Reach, VariableKey};
use ptxlens_ir::index::Table;

pub(crate) fn lower<'k>(
    module: &'k ModuleIndex<'k>,
    reach: &Reach<'k>,
    lines: &'k LineIndex,
) -> Code<'k> {
    let kernel = reach.functions[0];
    let mut lowering = Lowering {
        module,
        lines,
        code: Code::default(),
        variables: FxHashMap::default(),
        module_registers: FxHashMap::default(),
        slots: FxHashMap::default(),
        parameter_blocks: 0,
        call_stack: Vec::new(),
        inlined: FxHashSet::default(),
        inline_budget: MAX_INLINED_STATEMENTS,
        exit: LabelId(0),
    };
    lowering.code.insts = Table::with_capacity(kernel.body.statements().len() + 1);
    lowering.code.register_bits = Table::with_capacity(kernel.body.symbols().len());
    lowering.code.operands.reserve(4 * kernel.body.statements().len());
    lowering.code.address_bits = module.outline.module().address_size.unwrap_or(32);
    lowering.exit = lowering.new_label();

    let parameters = (0..kernel.function.parameters.len() as u32)
        .map(|index| Binding::Operand(Operand::Parameter(index)));
    let mut scope = lowering.scope(kernel, None, parameters.collect(), Vec::new());
    lowering.body(&mut scope);
    lowering.code.exit = lowering.code.insts.end();
    lowering.place_label(lowering.exit);
    lowering.emit(&scope, Op::synthetic(Kind::Trap, Type::B32), &[], &[], None);

    lowering.inline_budget = 0;
    for &function in &reach.functions[1..] {
        if !lowering.inlined.contains(&function.item) {
            let mut scope = lowering.scope(function, None, Vec::new(), Vec::new());
            lowering.body(&mut scope);
            lowering.emit(&scope, Op::synthetic(Kind::Trap, Type::B32), &[], &[], None);
        }
    }
    lowering.code
}

pub(super) struct Lowering<'k> {
    pub(super) module: &'k ModuleIndex<'k>,
    lines: &'k LineIndex,
    pub(super) code: Code<'k>,
    pub(super) variables: FxHashMap<VariableKey, VariableId>,
    pub(super) module_registers: FxHashMap<ItemId, Binding>,
    /// The register that stands for the bytes at an offset of a call's `.param` variable.
    pub(super) slots: FxHashMap<u32, FxHashMap<i64, Value>>,
    pub(super) parameter_blocks: u32,
    pub(super) call_stack: Vec<ItemId>,
    pub(super) inlined: FxHashSet<ItemId>,
    pub(super) inline_budget: usize,
    exit: LabelId,
}

/// One function being lowered.
pub(super) struct Scope<'k> {
    pub(super) defined: Defined<'k>,
    frame: FrameId,
    /// By symbol: the register, for a scalar one that the body declares.
    pub(super) registers: Vec<Option<Value>>,
    /// The other symbols, filled on first use.
    pub(super) bindings: FxHashMap<SymbolId, Binding>,
    pub(super) parameters: Vec<Binding>,
    pub(super) results: Vec<Binding>,
    /// By statement.
    labels: FxHashMap<u32, LabelId>,
    /// The sums that the current instruction's operands stand for, in order.
    pub(super) helpers: VecDeque<Operand>,
    end: LabelId,
    line: u32,
    offset: u32,
    source: Option<SourceId>,
}

impl<'k> Lowering<'k> {
    pub(super) fn scope(
        &mut self,
        defined: Defined<'k>,
        call: Option<InstId>,
        parameters: Vec<Binding>,
        results: Vec<Binding>,
    ) -> Scope<'k> {
        Scope {
            defined,
            frame: self.code.frames.push(Frame { function: defined.function.name, call }),
            registers: self.plain_registers(defined),
            bindings: FxHashMap::default(),
            parameters,
            results,
            labels: FxHashMap::default(),
            helpers: VecDeque::new(),
            end: self.new_label(),
            line: self.lines.line(defined.function.span.start),
            offset: defined.function.span.start,
            source: None,
        }
    }

    pub(super) fn body(&mut self, scope: &mut Scope<'k>) {
        self.call_stack.push(scope.defined.item);
        for (statement, index) in scope.defined.body.statements().zip(0..) {
            match statement {
                Statement::Instruction(instruction) => self.instruction(scope, instruction),
                Statement::Label(_) => {
                    if let Some(label) = self.label_of(scope, index) {
                        self.place_label(label);
                    }
                }
                Statement::Location(location) => {
                    scope.source = self.code.sources.locate(location, &self.module.files);
                    self.code.start = self.code.start.or(scope.source);
                }
                Statement::Pragma(words) if words.contains(&"nounroll") => {
                    self.code.not_unrolled.push(self.code.insts.end());
                }
                _ => {}
            }
        }
        self.place_label(scope.end);
        self.call_stack.pop();
    }

    pub(super) fn new_label(&mut self) -> LabelId {
        self.code.labels.push(InstId(0))
    }

    pub(super) fn place_label(&mut self, label: LabelId) {
        self.code.labels[label] = self.code.insts.end();
    }

    /// `None` if the statement names a prototype or a table, and not a place.
    fn label_of(&mut self, scope: &mut Scope<'k>, statement: u32) -> Option<LabelId> {
        let is_place = matches!(scope.defined.body.statement(statement), Some(Statement::Label(_)));
        is_place.then(|| {
            *scope.labels.entry(statement).or_insert_with(|| self.code.labels.push(InstId(0)))
        })
    }

    #[inline(always)]
    fn instruction(&mut self, scope: &mut Scope<'k>, instruction: Instruction<'k>) {
        scope.line = self.lines.line(instruction.span.start);
        scope.offset = instruction.span.start;
        let mut op = scope.defined.ops[instruction.mnemonic_index()];
        let guard =
            instruction.guard.map(|guard| self.predicate(scope, guard.predicate, guard.negated));
        match op.kind {
            Kind::Call => return self.call(scope, instruction, op, guard),
            Kind::Branch => return self.branch(scope, instruction, op, guard),
            Kind::Load | Kind::Store
                if op.space == Some(StateSpace::Param)
                    && self.passes_parameter(scope, instruction, op, guard) =>
            {
                return;
            }
            _ => {}
        }
        let is_sum = |operand: &_| matches!(operand, Written::Offset(..) | Written::Element { .. });
        if instruction.operands.iter().any(is_sum) {
            self.add_helpers(scope, instruction);
        }
        let first = self.code.operands.len();
        let mut sources = instruction.operands;
        if let Some(destination) = instruction.destination() {
            self.push_operand(scope, destination);
            sources = &sources[1..];
        }
        let results = self.code.operands.len() - first;
        for source in sources {
            self.push_operand(scope, source);
        }
        if op.kind == Kind::Mma && instruction.mnemonic.has(Keyword::MmaAsync) {
            // wgmma accumulates in place.
            self.code.operands.extend_from_within(first..first + results);
        }
        if op.kind == Kind::Move {
            op.kind = match (results, self.code.operands.len() - first - results) {
                (results, sources) if results == sources => Kind::Move,
                (1, _) => Kind::Pack,
                (_, 1) => Kind::Unpack,
                _ => Kind::Opaque,
            };
        }
        self.finish(scope, op, Some(instruction.mnemonic), first, results, guard);
    }

    /// A branch's sources are its index if it has one, then its targets.
    fn branch(
        &mut self,
        scope: &mut Scope<'k>,
        instruction: Instruction<'k>,
        op: Op,
        guard: Option<Operand>,
    ) {
        let body = scope.defined.body;
        let statement_of = |id| match body.symbol(id).map(|symbol| symbol.kind) {
            Some(SymbolKind::Label(statement)) => Some(statement),
            _ => None,
        };
        let first = self.code.operands.len();
        if let Some(branch) = instruction.as_branch() {
            branch.index.into_iter().for_each(|index| self.push_operand(scope, index));
            let targets = match statement_of(branch.target).and_then(|at| body.statement(at)) {
                Some(Statement::BranchTargets(table)) => {
                    self.code.table_entries += table.targets.len();
                    if self.code.table_entries > MAX_TABLE_ENTRIES {
                        &[]
                    } else {
                        &table.targets[..]
                    }
                }
                _ => std::slice::from_ref(&branch.target),
            };
            for &target in targets {
                let label =
                    statement_of(target).and_then(|statement| self.label_of(scope, statement));
                self.code.operands.push(Operand::Label(label.unwrap_or(self.exit)));
            }
        } else {
            self.code.operands.push(Operand::Label(if op.opcode == Some(Opcode::Ret) {
                scope.end
            } else {
                self.exit
            }));
        }
        self.finish(scope, op, Some(instruction.mnemonic), first, 0, guard);
    }

    pub(super) fn emit(
        &mut self,
        scope: &Scope<'k>,
        op: Op,
        results: &[Operand],
        sources: &[Operand],
        guard: Option<Operand>,
    ) -> InstId {
        let first = self.code.operands.len();
        self.code.operands.extend(results.iter().chain(sources));
        self.finish(scope, op, None, first, results.len(), guard)
    }

    /// Makes an instruction of the operands from `first` on.
    #[inline(always)]
    fn finish(
        &mut self,
        scope: &Scope<'k>,
        op: Op,
        mnemonic: Option<&'k Mnemonic<'k>>,
        first: usize,
        results: usize,
        guard: Option<Operand>,
    ) -> InstId {
        let after_sources = self.code.operands.len();
        if let Some(guard) = guard {
            self.code.operands.push(guard);
            self.code.operands.extend_from_within(first..first + results);
        }
        self.code.insts.push(Inst {
            op,
            mnemonic,
            bounds: [
                first as u32,
                (first + results) as u32,
                after_sources as u32,
                self.code.operands.len() as u32,
            ],
            line: scope.line,
            offset: scope.offset,
            source: scope.source,
            frame: scope.frame,
        })
    }

    #[inline]
    pub(super) fn new_register(&mut self, bits: u32) -> Value {
        self.code.register_bits.push(bits.min(128) as u8)
    }
}
