//! Inlining, with scalar replacement of the `.param` variables that carry arguments and results
//! (Muchnick, "Advanced Compiler Design and Implementation", 15.2 and 12.2). Every later pass sees through the call.
//!
//! ```text
//! st.param.b32 [arg], %r1;            slot0 = r1
//! call (ret), twice, (arg);           (inlined call)  t = slot0;  u = t + t;  slot1 = u
//! ld.param.b32 %r2, [ret];            r2 = slot1
//! ```

use ptxlens_ir::{self as ir, Base, Call, Function, Instruction, Symbol, VariableKey, ids};
use ptxlens_parser::{StateSpace, Type};
use rustc_hash::FxHashMap;

use super::{Lowering, Operand, Scope};
use crate::code::{Callee, FrameId, Kind, Op, Register};
use crate::limits::MAX_CALL_DEPTH;

ids! {
    /// A `.param` variable through which a call passes values. Caller and callee each have a name for it.
    pub(super) ParamVariable;
}

/// The register that stands for the bytes at each offset.
pub(super) type ParamSlots = FxHashMap<i64, Register>;

#[derive(Clone, Copy)]
enum Direction {
    ToCallee,
    ToCaller,
}

impl<'k> Lowering<'k> {
    pub(super) fn call(
        &mut self,
        scope: &mut Scope<'k>,
        inst: &Instruction,
        op: Op,
        guard: Option<Operand>,
    ) {
        let caller = scope.function;
        let Some(call) = caller.call(inst) else {
            self.emit(scope, Op { kind: Kind::Opaque, ..op }, &[], &[], guard);
            return;
        };
        let (callee, definition) = self.callee(caller, call.target);
        if let Some(definition) = definition.filter(|definition| self.can_inline(definition)) {
            return self.inline(scope, call, definition, op, guard);
        }
        let results: Vec<_> = call.results.iter().flat_map(|it| self.flatten(scope, it)).collect();
        let mut sources = vec![self.base(scope, call.target)];
        sources.extend(call.arguments.iter().flat_map(|it| self.argument_values(scope, it)));
        let id = self.emit(scope, op, &results, &sources, guard);
        self.code.calls.push((id, callee));
    }

    fn callee(
        &self,
        caller: &'k Function<'k>,
        target: Base,
    ) -> (Callee<'k>, Option<&'k Function<'k>>) {
        let Base::Symbol(id) = target else { return (Callee::Indirect, None) };
        match caller.symbol(id) {
            Symbol::Function(item) if let Some(found) = self.module.device_function(item) => {
                (Callee::Defined(found.header().name), Some(found))
            }
            Symbol::Function(_) | Symbol::UndeclaredFunction => {
                (Callee::External(caller.name(id)), None)
            }
            _ => (Callee::Indirect, None),
        }
    }

    fn can_inline(&self, callee: &Function<'_>) -> bool {
        inlining_cost(callee) <= self.inline_budget
            && self.call_stack.len() <= MAX_CALL_DEPTH
            && !self.call_stack.contains(&callee.item())
    }

    fn argument_values(&mut self, scope: &mut Scope<'k>, argument: &ir::Operand) -> Vec<Operand> {
        let Some(variable) = self.passed_variable(scope, argument) else {
            return self.flatten(scope, argument);
        };
        let mut slots: Vec<_> = self.params[variable].values().copied().collect();
        slots.sort();
        slots.into_iter().map(Operand::Value).collect()
    }

    fn inline(
        &mut self,
        scope: &mut Scope<'k>,
        call: Call<'_>,
        callee: &'k Function<'k>,
        op: Op,
        guard: Option<Operand>,
    ) {
        self.inline_budget -= inlining_cost(callee);
        self.inlined.insert(callee.item());
        let after = self.new_label();
        if let Some(guard) = guard {
            let skipped = match guard {
                Operand::Value(register) => Operand::Negated(register),
                other => other.value().map_or(other, Operand::Value),
            };
            let branch = Op::synthetic(Kind::Branch, Type::B32);
            self.emit(scope, branch, &[], &[Operand::Label(after)], Some(skipped));
        }
        let marker = self.emit(scope, Op { kind: Kind::InlinedCall, ..op }, &[], &[], None);
        self.code.calls.push((marker, Callee::Defined(callee.header().name)));

        let mut inner = self.enter(callee, Some(marker));
        let parameters = callee.parameters().iter().zip(call.arguments);
        let results = callee.results().iter().zip(call.results);
        for (&formal, actual) in parameters.clone().chain(results.clone()) {
            if let Symbol::Variable(key) = formal
                && let Some(variable) = self.passed_variable(scope, actual)
            {
                inner.params.insert(key, variable);
            }
        }
        for (&formal, actual) in parameters {
            self.copy(scope, &mut inner, formal, actual, Direction::ToCallee);
        }
        self.body(&mut inner);
        for (&formal, actual) in results {
            self.copy(scope, &mut inner, formal, actual, Direction::ToCaller);
        }
        self.place_label(after);
    }

    /// Copies between the caller's register or constant and the callee's own storage.
    fn copy(
        &mut self,
        caller: &mut Scope<'k>,
        callee: &mut Scope<'k>,
        formal: Symbol,
        actual: &ir::Operand,
        direction: Direction,
    ) {
        let outer = self.flatten(caller, actual);
        let inner: Vec<_> = match (formal, &outer[..]) {
            (_, [Operand::Other]) => return,
            (Symbol::Registers(registers), _) if registers.iter().len() == outer.len() => {
                registers.iter().map(|it| Operand::Value(callee.registers[it])).collect()
            }
            (Symbol::Variable(key), [only]) => {
                let bits = only.value().map_or(32, |register| self.register_bits[register].into());
                let variable = self.param_variable(callee, key);
                vec![Operand::Value(self.slot(variable, 0, bits))]
            }
            _ => return,
        };
        let (to, from) = match direction {
            Direction::ToCallee => (inner, outer),
            Direction::ToCaller => (outer, inner),
        };
        self.emit(caller, Op::synthetic(Kind::Move, Type::B64), &to, &from, None);
    }

    /// The `.param` variable that an operand names or points into. A kernel's own parameters are memory.
    fn passed_variable(
        &mut self,
        scope: &mut Scope<'k>,
        operand: &ir::Operand,
    ) -> Option<ParamVariable> {
        let (ir::Operand::Symbol(id) | ir::Operand::Address { base: Some(Base::Symbol(id)), .. }) =
            *operand
        else {
            return None;
        };
        let Symbol::Variable(key) = scope.function.symbol(id) else { return None };
        let is_kernel_parameter =
            scope.frame == FrameId(0) && matches!(key, VariableKey::Parameter(..));
        let is_passed = scope.function.variable(key)?.space == StateSpace::Param;
        (is_passed && !is_kernel_parameter).then(|| self.param_variable(scope, key))
    }

    fn param_variable(&mut self, scope: &mut Scope<'k>, key: VariableKey) -> ParamVariable {
        *scope.params.entry(key).or_insert_with(|| self.params.push(ParamSlots::default()))
    }

    fn slot(&mut self, variable: ParamVariable, offset: i64, bits: u32) -> Register {
        let existing = self.params[variable].get(&offset).copied();
        let slot = existing.unwrap_or_else(|| self.new_register(bits));
        self.params[variable].insert(offset, slot);
        slot
    }

    /// Lowers an `ld.param` or `st.param` of a call's argument or result to copies. False for any other access.
    pub(super) fn passes_parameter(
        &mut self,
        scope: &mut Scope<'k>,
        inst: &Instruction,
        op: Op,
        guard: Option<Operand>,
    ) -> bool {
        let (address, value) =
            match (scope.function.destination(inst), scope.function.sources(inst)) {
                (Some(value), [address, ..]) | (None, [address, value, ..]) => (address, value),
                _ => return false,
            };
        let ir::Operand::Address { offset, .. } = *address else { return false };
        let Some(variable) = self.passed_variable(scope, address) else { return false };
        for (part, index) in self.flatten(scope, value).into_iter().zip(0..) {
            let offset = offset.wrapping_add(index * i64::from(op.ty.bytes()));
            let written = self.params[variable].get(&offset).copied();
            let (kind, to, from) = match written {
                _ if op.kind == Kind::Store => {
                    (Kind::Move, Operand::Value(self.slot(variable, offset, op.ty.bits())), part)
                }
                Some(slot) if u32::from(self.register_bits[slot]) == op.ty.bits() => {
                    (Kind::Move, part, Operand::Value(slot))
                }
                // Read at another width than it was written, or the result of a call that is not inlined.
                _ => (Kind::Opaque, part, written.map_or(Operand::Other, Operand::Value)),
            };
            self.emit(scope, Op::synthetic(kind, op.ty), &[to], &[from], guard);
        }
        true
    }
}

fn inlining_cost(callee: &Function<'_>) -> usize {
    callee.syntax().statements().len() + 1
}
