//! Branches and calls.

use ptxlens_ir::{Base, Instruction, Operand, Symbol};
use ptxlens_parser::{Keyword, Opcode, Type};
use ptxlens_report::Operation;

use super::Form;
use crate::memory::address;
use crate::program::lower::{Decoded, Lowering, Refusal};
use crate::program::op::{Builtin, Call, Op, Slot, Target};
use crate::program::operands::MALFORMED;

impl Lowering<'_> {
    pub(super) fn control(&mut self, inst: &Instruction, form: &mut Form<'_>) -> Decoded<Op> {
        form.allow(&[Keyword::Uni]);
        let mut targets =
            self.function.branch_targets(inst).map(|target| Some(self.cfg.block_of[target?]?.0));
        let opcode = form.opcode;
        Ok(match opcode {
            Opcode::Bra => Op::Jump(targets.next().flatten().ok_or(MALFORMED)?),
            Opcode::Brx if form.has(Keyword::Idx) => {
                let targets = targets.collect::<Option<_>>().ok_or(MALFORMED)?;
                Op::JumpTable { index: self.word(&form.sources::<2>()?[0])?, targets }
            }
            Opcode::Call => self.call(inst)?,
            Opcode::Ret if !self.is_kernel() => Op::Return,
            Opcode::Ret | Opcode::Exit => Op::Exit,
            Opcode::Trap | Opcode::Brkpt => Op::Trap,
            _ => return Err(MALFORMED.into()),
        })
    }

    fn call(&mut self, inst: &Instruction) -> Decoded<Op> {
        let call = self.function.call(inst).ok_or(MALFORMED)?;
        let formals = match call.target {
            Base::Symbol(id) if let Symbol::Function(item) = self.function.symbol(id) => {
                self.scope.module.item(item).and_then(|it| it.as_function())
            }
            _ => None,
        };
        let arguments = call.arguments.iter().enumerate().map(|(index, argument)| {
            let ty = formals.and_then(|header| header.parameters.get(index)?.ty);
            self.passed(argument, ty.unwrap_or(Type::B64))
        });
        let arguments = arguments.collect::<Decoded<_>>()?;
        let results = call.results.iter().map(|result| match result {
            Operand::Register(_) | Operand::Symbol(_) | Operand::Group(..) => {
                self.passed(result, Type::B64)
            }
            _ => Err(MALFORMED.into()),
        });
        let results: Vec<Vec<Slot>> = results.collect::<Decoded<_>>()?;
        if results.iter().flatten().any(|slot| slot.is_constant()) {
            return Err(MALFORMED.into());
        }
        Ok(Op::Call(Box::new(Call { target: self.target(call.target)?, arguments, results })))
    }

    fn passed(&mut self, operand: &Operand, ty: Type) -> Decoded<Vec<Slot>> {
        let mut slots = Vec::new();
        for element in self.function.elements(operand) {
            match *element {
                Operand::Register(register) => {
                    slots.extend(self.rows.of(register).map(Slot::in_frame))
                }
                Operand::Symbol(id)
                    if let symbol @ Symbol::Variable(key) = self.function.symbol(id)
                        && self.stack.contains_key(&key) =>
                {
                    slots.extend(self.rows_of(symbol))
                }
                _ => slots.extend(self.source(element, ty).map(|it| [it.low, it.high])?),
            }
        }
        Ok(slots)
    }

    fn target(&mut self, target: Base) -> Decoded<Target> {
        let id = match target {
            Base::Register(register) => {
                return Ok(Target::Pointer(self.source(&Operand::Register(register), Type::U64)?));
            }
            Base::Symbol(id) => id,
        };
        if let Symbol::Function(item) = self.function.symbol(id)
            && let Some(function) = self.scope.module.device_function(item)
            && let Some(&index) =
                self.program.by_address.get(&address::of_function(function.item()))
        {
            return Ok(Target::Function(index));
        }
        let builtin = match self.function.name(id) {
            "vprintf" => Builtin::Printf,
            "__assertfail" | "__assert_fail" => Builtin::AssertFail,
            "malloc" => Builtin::Malloc,
            "free" => Builtin::Free,
            name if name.starts_with("cuda") || name.starts_with("__cuda") => {
                return Err(Refusal(format!(
                    "`{name}` belongs to dynamic parallelism, which is not supported"
                )));
            }
            name => {
                return Err(Refusal(format!(
                    "`{name}` is not defined in this module: link it in, or build without -rdc"
                )));
            }
        };
        Ok(Target::Builtin(builtin, self.site(Operation::Load, 1, false)))
    }
}
