//! The variable that an address is computed from, by a search up its use-def chains.
//!
//! `a + 4 * (tid + 256)` is an address in `a`, even where the number happens to lie in the array after it.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::code::{Kind, Operand, Value, VariableId};
use crate::ssa::Program;

/// The values looked through for one address.
const MOST_VISITED: usize = 128;

pub(crate) struct Arrays<'p, 'k> {
    program: &'p Program<'k>,
    known: FxHashMap<Operand, Option<VariableId>>,
}

impl<'p, 'k> Arrays<'p, 'k> {
    pub(crate) fn new(program: &'p Program<'k>) -> Self {
        Self { program, known: FxHashMap::default() }
    }

    /// `None` if no variable has a part in the address, or several do.
    pub(crate) fn of(&mut self, address: Operand) -> Option<VariableId> {
        *self.known.entry(address).or_insert_with(|| search(self.program, address))
    }
}

fn search(Program { code, values, .. }: &Program<'_>, address: Operand) -> Option<VariableId> {
    let mut work: SmallVec<[Operand; 16]> = smallvec![address];
    let (mut visited, mut found) = (SmallVec::<[Value; 32]>::new(), None);
    while let Some(operand) = work.pop() {
        let value = match operand {
            Operand::Variable(id) if *found.get_or_insert(id) != id => return None,
            Operand::Value(_) if visited.len() == MOST_VISITED => return None,
            Operand::Value(value) if !visited.contains(&value) => value,
            _ => continue,
        };
        visited.push(value);
        work.extend(
            values.phi(value).iter().flat_map(|phi| &phi.inputs).map(|&it| Operand::Value(it)),
        );
        let Some(inst) = values.def_inst(operand).map(|id| &code.insts[id]) else { continue };
        match inst.op.kind {
            Kind::Mul(_) | Kind::Shl | Kind::Shr | Kind::Div | Kind::Rem | Kind::Compare(_) => {}
            Kind::Mad(_) => work.push(code.source(inst, 2)),
            kind if kind.is_pure() => work.extend(code.sources(inst).iter().copied()),
            _ => {}
        }
        work.extend(code.kept(inst).iter().copied());
    }
    found
}
