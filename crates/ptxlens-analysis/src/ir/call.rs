//! Calls. A callee's body is written in place where it can be, and `.param` variables become registers, so that
//! every later pass sees through the call.

use ptxlens_parser::{
    Call, Instruction, Operand as Written, StateSpace, SymbolKind, Type, Variable,
};

use super::lower::{Lowering, Scope};
use super::operands::Binding;
use super::{Callee, Kind, Op, Operand, Value};
use crate::limits::MAX_CALL_DEPTH;
use crate::module::Defined;

impl<'k> Lowering<'k> {
    pub(super) fn call(
        &mut self,
        scope: &mut Scope<'k>,
        instruction: Instruction<'k>,
        op: Op,
        guard: Option<Operand>,
    ) {
        let Some(call) = instruction.as_call() else {
            self.emit(scope, Op { kind: Kind::Opaque, ..op }, &[], &[], guard);
            return;
        };
        let target = &scope.defined.body.symbols()[call.target.index()];
        let (callee, defined) = match target.kind {
            SymbolKind::Global(item) => match self.module.device_function(item) {
                Some(defined) => (Callee::Defined(defined.function.name), Some(defined)),
                None => (Callee::External(&target.name), None),
            },
            SymbolKind::UndeclaredFunction => (Callee::External(&target.name), None),
            _ => (Callee::Indirect, None),
        };
        match defined.filter(|&defined| self.can_inline(defined)) {
            Some(defined) => self.inline(scope, call, defined, op, guard),
            None => {
                let results: Vec<_> =
                    call.results.iter().flat_map(|result| self.flattened(scope, result)).collect();
                let mut sources = self.flattened(scope, &Written::Symbol(call.target));
                call.arguments
                    .iter()
                    .for_each(|argument| sources.extend(self.argument_values(scope, argument)));
                let id = self.emit(scope, op, &results, &sources, guard);
                self.code.calls.push((id, callee));
            }
        }
    }

    fn can_inline(&self, callee: Defined<'_>) -> bool {
        callee.body.statements().len() < self.inline_budget
            && self.call_stack.len() <= MAX_CALL_DEPTH
            && !self.call_stack.contains(&callee.item)
    }

    fn argument_values(&mut self, scope: &mut Scope<'k>, argument: &Written<'_>) -> Vec<Operand> {
        let Some(Binding::Passed(block)) = self.named_binding(scope, argument) else {
            return self.flattened(scope, argument);
        };
        let mut values: Vec<_> =
            self.slots.get(&block).into_iter().flat_map(|slots| slots.values().copied()).collect();
        values.sort();
        values.into_iter().map(Operand::Value).collect()
    }

    fn named_binding(&mut self, scope: &mut Scope<'k>, operand: &Written<'_>) -> Option<Binding> {
        let Written::Symbol(id) = *operand else { return None };
        Some(self.binding(scope, id))
    }

    fn inline(
        &mut self,
        scope: &mut Scope<'k>,
        call: Call<'_>,
        callee: Defined<'k>,
        op: Op,
        guard: Option<Operand>,
    ) {
        self.inline_budget -= callee.body.statements().len() + 1;
        self.inlined.insert(callee.item);
        let after = self.new_label();
        if let Some(guard) = guard {
            let skipped = match guard {
                Operand::Value(value) => Operand::Negated(value),
                other => other.value().map_or(other, Operand::Value),
            };
            self.emit(
                scope,
                Op::synthetic(Kind::Branch, Type::B32),
                &[],
                &[Operand::Label(after)],
                Some(skipped),
            );
        }
        let marker = self.emit(scope, Op { kind: Kind::InlinedCall, ..op }, &[], &[], None);
        self.code.calls.push((marker, Callee::Defined(callee.function.name)));

        let mut bind =
            |this: &mut Self, declared: &[Variable<'_>], given: &[Written<'_>]| -> Vec<Binding> {
                let pairs = declared.iter().zip(given);
                pairs
                    .map(|(declared, given)| match this.named_binding(scope, given) {
                        Some(passed @ Binding::Passed(_)) if declared.space != StateSpace::Reg => {
                            passed
                        }
                        _ => this.bind_storage(declared),
                    })
                    .collect()
            };
        let parameters = bind(self, &callee.function.parameters, call.arguments);
        let results = bind(self, &callee.function.results, call.results);
        for (&parameter, argument) in parameters.iter().zip(call.arguments) {
            self.copy_across(scope, parameter, argument, true);
        }
        let mut inner = self.scope(callee, Some(marker), parameters, results);
        self.body(&mut inner);
        for (&result, destination) in inner.results.iter().zip(call.results) {
            self.copy_across(scope, result, destination, false);
        }
        self.place_label(after);
    }

    /// Copies between the caller's register or constant and the callee's own storage.
    fn copy_across(
        &mut self,
        scope: &mut Scope<'k>,
        inner: Binding,
        outer: &Written<'_>,
        inwards: bool,
    ) {
        let outer = self.flattened(scope, outer);
        let inner: Vec<_> = match (inner, &outer[..]) {
            (_, [Operand::Other]) => return,
            (Binding::Registers(first, parts), _) if usize::from(parts) == outer.len() => (first.0
                ..first.0 + u32::from(parts))
                .map(|part| Operand::Value(Value(part)))
                .collect(),
            (Binding::Passed(block), [only]) => {
                let bits = only.value().map_or(32, |value| self.code.register_bits[value].into());
                vec![Operand::Value(self.slot(block, 0, bits))]
            }
            _ => return,
        };
        let (to, from) = if inwards { (inner, outer) } else { (outer, inner) };
        self.emit(scope, Op::synthetic(Kind::Move, Type::B64), &to, &from, None);
    }

    fn slot(&mut self, block: u32, offset: i64, bits: u32) -> Value {
        let existing = self.slots.get(&block).and_then(|slots| slots.get(&offset)).copied();
        let slot = existing.unwrap_or_else(|| self.new_register(bits));
        self.slots.entry(block).or_default().insert(offset, slot);
        slot
    }

    /// Lowers an `ld.param` or `st.param` of a call's argument or result to copies. False for any other access.
    pub(super) fn passes_parameter(
        &mut self,
        scope: &mut Scope<'k>,
        instruction: Instruction<'_>,
        op: Op,
        guard: Option<Operand>,
    ) -> bool {
        let Some(transfer) = instruction.as_load().or(instruction.as_store()) else { return false };
        let Written::Address(address) = *transfer.address else { return false };
        let Some(Binding::Passed(block)) = address.base.map(|base| self.binding(scope, base))
        else {
            return false;
        };
        for (part, index) in self.flattened(scope, transfer.value).into_iter().zip(0..) {
            let offset = address.offset.wrapping_add(index * i64::from(op.ty.bytes()));
            let written = self.slots.get(&block).and_then(|slots| slots.get(&offset)).copied();
            let (kind, to, from) = match written {
                _ if op.kind == Kind::Store => {
                    (Kind::Move, Operand::Value(self.slot(block, offset, op.ty.bits())), part)
                }
                Some(slot) if u32::from(self.code.register_bits[slot]) == op.ty.bits() => {
                    (Kind::Move, part, Operand::Value(slot))
                }
                // Read at another width than it was written, or the result of a call that is not followed.
                _ => (Kind::Opaque, part, written.map_or(Operand::Other, Operand::Value)),
            };
            self.emit(scope, Op::synthetic(kind, op.ty), &[to], &[from], guard);
        }
        true
    }
}
