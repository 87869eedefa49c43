//! From one PTX instruction to operations. Each decoder takes the modifiers that it understands, and one that is left
//! over makes the instruction unsupported, so none is ever ignored.

mod control;
mod copies;
pub(super) mod matrix;
mod memory;
mod synchronization;
mod values;
pub(super) mod video;

use ptxlens_ir::scalar::{Modifiers, NotScalar, Scalar};
use ptxlens_ir::{Instruction, Operand};
use ptxlens_parser::{Class, Keyword, MemoryOrder, Modifier, Opcode, StateSpace};

use super::lower::{Decoded, Lowering};
use super::op::{Op, Ordering, Scope};
use super::operands::MALFORMED;
use crate::support::is_supported;

/// An instruction that is being taken apart.
pub(super) struct Form<'f> {
    opcode: Opcode,
    modifiers: Modifiers<'f>,
    to: Option<&'f Operand>,
    from: &'f [Operand],
}

impl<'f> Form<'f> {
    fn has(&mut self, keyword: Keyword) -> bool {
        self.modifiers.take(keyword)
    }

    /// Takes modifiers that cannot change a result.
    fn allow(&mut self, keywords: &[Keyword]) {
        for &keyword in keywords {
            self.has(keyword);
        }
    }

    fn one_of(&mut self, keywords: &[Keyword]) -> Option<Keyword> {
        keywords.iter().copied().find(|&keyword| self.has(keyword))
    }

    fn space(&mut self) -> Option<StateSpace> {
        self.modifiers
            .take_map(|it| if let Modifier::Space(space) = it { Some(space) } else { None })
    }

    fn vector(&mut self) -> u32 {
        self.modifiers
            .take_map(
                |it| if let Modifier::Vector(length) = it { Some(length.into()) } else { None },
            )
            .unwrap_or(1)
    }

    fn order(&mut self) -> Option<MemoryOrder> {
        self.modifiers
            .take_map(|it| if let Modifier::Order(order) = it { Some(order) } else { None })
    }

    /// A cluster counts as the device.
    fn scope(&mut self) -> Scope {
        match self
            .modifiers
            .take_map(|it| if let Modifier::Scope(scope) = it { Some(scope) } else { None })
        {
            Some(ptxlens_parser::Scope::Cta) => Scope::Block,
            _ => Scope::Device,
        }
    }

    fn ordering(&mut self) -> Ordering {
        let (order, scope) = (self.order(), self.scope());
        Ordering {
            is_strong: order.is_some_and(|order| order != MemoryOrder::Weak),
            is_of_block: scope == Scope::Block,
            releases: matches!(order, Some(MemoryOrder::Release | MemoryOrder::AcqRel))
                .then_some(scope),
        }
    }

    /// Takes the hints for caches, and the operand that one of them has.
    fn drop_cache_hints(&mut self) {
        use Keyword::*;
        if self.has(L2CacheHint) {
            self.from = self.from.split_last().map_or(self.from, |(_, rest)| rest);
        }
        self.allow(&[Ca, Cg, Cs, Lu, Wb, Wt, Nc, Mmio, L264B, L2128B, L2256B]);
        self.allow(&[L1EvictNormal, L1EvictUnchanged, L1EvictFirst, L1EvictLast, L1NoAllocate]);
        self.allow(&[L2EvictNormal, L2EvictUnchanged, L2EvictFirst, L2EvictLast, L2NoAllocate]);
    }

    fn sources<const N: usize>(&self) -> Decoded<&'f [Operand; N]> {
        self.from.try_into().map_err(|_| MALFORMED.into())
    }
}

impl<'l> Lowering<'l> {
    pub(in crate::program) fn decode(&mut self, inst: &'l Instruction) -> Decoded {
        let (function, mnemonic) = (self.function, self.function.mnemonic(inst));
        let opcode = mnemonic.opcode().ok_or("this version does not know the instruction")?;
        if !is_supported(opcode) {
            return Err("it is not supported".into());
        }
        let mut form = Form {
            opcode,
            modifiers: Modifiers::of(mnemonic),
            to: function.destination(inst),
            from: function.sources(inst),
        };
        let op = match Scalar::decode(mnemonic) {
            Ok(scalar) => return self.scalar(scalar, &form),
            Err(_) if opcode.class() == Class::Video => Some(self.video(&mut form)?),
            Err(NotScalar::Unsupported(reason)) => return Err(reason.into()),
            Err(NotScalar::OtherOpcode) if is_hint(opcode, mnemonic) => return self.hint(&form),
            Err(NotScalar::OtherOpcode) => self.effect(inst, &mut form)?,
        };
        form.modifiers.finish()?;
        op.into_iter().for_each(|op| self.emit(op));
        Ok(())
    }

    /// `None` for an instruction that has nothing to do here.
    fn effect(&mut self, inst: &Instruction, form: &mut Form<'l>) -> Decoded<Option<Op>> {
        use Opcode::*;
        Ok(Some(match form.opcode {
            Mov => self.copy(form)?,
            Cvta => self.convert_address(form)?,
            Isspacep => self.test_space(form)?,
            Mapa | Getctarank => self.rank(form)?,
            Ld | Ldu => self.load(form)?,
            St => self.store(form)?,
            Atom | Red => self.atomic(form)?,
            Tensormap => return self.tensor_map_edit(form),
            Shfl | Vote | Match | Redux | Elect | Activemask => self.collective(form)?,
            Bar | Barrier => self.barrier(form)?,
            Membar | Fence => return Ok(synchronization::fence(form)),
            Mbarrier => self.mbarrier(form)?,
            Nanosleep => form.modifiers.any_type().map(|_| Op::Sleep)?,
            Cp => return self.asynchronous_copy(form),
            Ldmatrix | Stmatrix | Movmatrix | Mma | Wmma | Wgmma => return self.matrix(form),
            Bra | Brx | Call | Ret | Exit | Trap | Brkpt => self.control(inst, form)?,
            _ => return Err("it has no decoder".into()),
        }))
    }

    fn hint(&mut self, form: &Form<'_>) -> Decoded {
        if form.to.is_some() {
            let to = self.destination(form.to)?;
            self.emit(Op::MoveWide { to, from: super::op::Wide::ZERO });
        }
        Ok(())
    }
}

/// Whether it only tunes caches, registers or the overlap of launches, which no result can show.
fn is_hint(opcode: Opcode, mnemonic: &ptxlens_parser::Mnemonic<'_>) -> bool {
    use Opcode::*;
    mnemonic.is_known()
        && (matches!(
            opcode,
            Prefetch
                | Prefetchu
                | Applypriority
                | Createpolicy
                | Setmaxnreg
                | Griddepcontrol
                | Pmevent
        ) || opcode == Cp && mnemonic.has(Keyword::Prefetch))
}
