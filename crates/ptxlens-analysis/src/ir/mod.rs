//! A kernel as one flat list of instructions, with the functions that it calls written in place.

mod call;
mod lower;
mod op;
mod operands;
mod sources;

pub(crate) use lower::lower;
pub(crate) use op::{Kind, Op, Product, decode};
pub(crate) use ptxlens_ir::cfg::InstId;
use ptxlens_ir::cfg::{BlockId, Cfg, Terminator};
use ptxlens_parser::{Keyword, Mnemonic, Opcode, SpecialRegister, Variable};
pub(crate) use sources::{SourceId, Sources};

use crate::module::VariableKey;
use ptxlens_ir::ids;
use ptxlens_ir::index::Table;

ids! {
    /// A PTX register at first, and one definition of one once `flow::Values` has renamed the code.
    pub(crate) Value;
    pub(crate) LabelId;
    pub(crate) VariableId;
    /// One function's body, at one place where it is called.
    pub(crate) FrameId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Value(Value),
    /// `!%p`
    Negated(Value),
    /// An integer, or the bits of a float.
    Constant(i64),
    /// A special register, and the axis of one that has three.
    Special(SpecialRegister, u8),
    /// The address of a variable.
    Variable(VariableId),
    /// The address of a kernel parameter.
    Parameter(u32),
    Label(LabelId),
    /// `_`, or something that no pass looks into.
    Other,
}

impl Operand {
    #[inline]
    pub(crate) fn value(self) -> Option<Value> {
        match self {
            Self::Value(value) | Self::Negated(value) => Some(value),
            _ => None,
        }
    }
}

/// Its operands lie together in [`Code::operands`]: results, then sources, then any guard and, for each result,
/// the value that it keeps where the guard fails. An address is two sources: a base and a constant offset.
#[derive(Clone, Copy)]
pub(crate) struct Inst<'k> {
    pub(crate) op: Op,
    /// `None` for an instruction that lowering adds.
    pub(crate) mnemonic: Option<&'k Mnemonic<'k>>,
    /// Where its results start, its sources, and any guard, and where all end.
    bounds: [u32; 4],
    pub(crate) line: u32,
    /// In the text, which tells apart instructions that share a line.
    pub(crate) offset: u32,
    pub(crate) source: Option<SourceId>,
    pub(crate) frame: FrameId,
}

impl Inst<'_> {
    pub(crate) fn has(&self, keyword: Keyword) -> bool {
        self.mnemonic.is_some_and(|mnemonic| mnemonic.has(keyword))
    }

    #[inline]
    pub(crate) fn result_range(&self) -> std::ops::Range<usize> {
        self.bounds[0] as usize..self.bounds[1] as usize
    }

    /// Everything that it reads.
    #[inline]
    pub(crate) fn input_range(&self) -> std::ops::Range<usize> {
        self.bounds[1] as usize..self.bounds[3] as usize
    }
}

pub(crate) struct Frame<'k> {
    pub(crate) function: &'k str,
    /// The call that it stands in for. The kernel has none, nor has a function that could not be followed.
    pub(crate) call: Option<InstId>,
}

/// Who a call goes to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Callee<'k> {
    Defined(&'k str),
    External(&'k str),
    Indirect,
}

/// Functions that the driver provides.
const DRIVER_FUNCTIONS: [&str; 5] = ["vprintf", "malloc", "free", "__assertfail", "__assert_fail"];

/// Whether a function is part of the maths library, which users cannot change.
fn is_maths_library(name: &str) -> bool {
    ["__internal_", "__nv_", "__cuda_"].iter().any(|start| name.starts_with(start))
}

impl Callee<'_> {
    pub(crate) fn is_driver(self) -> bool {
        matches!(self, Self::External(name) if DRIVER_FUNCTIONS.contains(&name))
    }

    pub(crate) fn is_library(self) -> bool {
        self.is_driver()
            || matches!(self, Self::Defined(name) | Self::External(name) if is_maths_library(name))
    }
}

#[derive(Default)]
pub(crate) struct Code<'k> {
    pub(crate) insts: Table<InstId, Inst<'k>>,
    pub(crate) operands: Vec<Operand>,
    /// The width of each PTX register. A predicate's is 1.
    pub(crate) register_bits: Table<Value, u8>,
    pub(crate) address_bits: u8,
    pub(crate) labels: Table<LabelId, InstId>,
    pub(crate) variables: Table<VariableId, (VariableKey, &'k Variable<'k>)>,
    pub(crate) frames: Table<FrameId, Frame<'k>>,
    pub(crate) calls: Vec<(InstId, Callee<'k>)>,
    /// Summed over the branches that use them. Past the limit, they are left out of the code.
    pub(crate) table_entries: usize,
    /// Labels that `.pragma "nounroll"` follows.
    pub(crate) not_unrolled: Vec<InstId>,
    /// Where threads end. What follows it is the functions that could not be written in place.
    pub(crate) exit: InstId,
    pub(crate) sources: Sources,
    /// Where the kernel starts in the source.
    pub(crate) start: Option<SourceId>,
}

impl<'k> Code<'k> {
    pub(crate) fn control_flow(&self) -> Cfg {
        let ends_block = |inst: &Inst<'_>| matches!(inst.op.kind, Kind::Branch | Kind::Trap);
        let terminators =
            self.insts.iter().filter(|(_, inst)| ends_block(inst)).map(|(at, inst)| {
                let targets = self.sources(inst).iter().filter_map(|operand| match *operand {
                    Operand::Label(label) => Some(self.labels[label]),
                    _ => None,
                });
                Terminator {
                    at,
                    targets: targets.collect(),
                    falls_through: self.guard(inst).is_some(),
                }
            });
        Cfg::new(self.insts.end(), self.exit, &terminators.collect::<Vec<_>>())
    }

    /// The instructions that are not pure.
    pub(crate) fn effects(&self) -> impl Iterator<Item = (InstId, &Inst<'k>)> + Clone {
        self.insts.iter().filter(|(_, inst)| !inst.op.kind.is_pure())
    }

    /// A block's instructions that are not pure.
    pub(crate) fn effects_in(
        &self,
        cfg: &Cfg,
        block: BlockId,
    ) -> impl DoubleEndedIterator<Item = InstId> {
        cfg.insts(block).filter(|&id| !self.insts[id].op.kind.is_pure())
    }

    /// The branch that ends a block, if one does.
    pub(crate) fn branch_of(&self, cfg: &Cfg, block: BlockId) -> Option<InstId> {
        cfg.insts(block).next_back().filter(|&last| self.insts[last].op.kind == Kind::Branch)
    }

    pub(crate) fn is_in_library(&self, frame: FrameId) -> bool {
        let mut chain = std::iter::successors(Some(frame), |&frame| {
            Some(self.insts[self.frames[frame].call?].frame)
        });
        chain.any(|frame| frame != FrameId(0) && is_maths_library(self.frames[frame].function))
    }

    /// Whether it is a barrier that every thread of the block must wait at.
    #[inline]
    pub(crate) fn is_block_barrier(&self, id: InstId) -> bool {
        let inst = &self.insts[id];
        let operands = || if inst.has(Keyword::Red) { 2 } else { 1 };
        inst.op.kind == Kind::Barrier
            && self.sources(inst).len() == operands()
            && !inst.has(Keyword::Arrive)
    }

    /// Whether it can make one warp wait for another. A load or an atomic can only if its result steers the code.
    #[inline]
    pub(crate) fn may_order_warps(&self, id: InstId, steers: bool) -> bool {
        let inst = &self.insts[id];
        match (inst.op.kind, inst.op.opcode) {
            (Kind::Barrier | Kind::Call, _) => true,
            (Kind::Atomic, _) => steers,
            (Kind::Load, _) => steers && inst.op.is_ordered,
            (Kind::Sync, Some(Opcode::Membar | Opcode::Fence)) => false,
            // A thread waits only for its own copies.
            (Kind::Sync, Some(Opcode::Cp)) => {
                inst.has(Keyword::Mbarrier) || inst.has(Keyword::Bulk)
            }
            (Kind::Sync, _) => !inst.has(Keyword::Warp),
            _ => !inst.op.is_known,
        }
    }

    #[inline]
    pub(crate) fn results(&self, inst: &Inst<'_>) -> &[Operand] {
        &self.operands[inst.result_range()]
    }

    #[inline]
    pub(crate) fn sources(&self, inst: &Inst<'_>) -> &[Operand] {
        &self.operands[inst.bounds[1] as usize..inst.bounds[2] as usize]
    }

    /// The source at `index`, or [`Operand::Other`] where a malformed instruction has none.
    #[inline]
    pub(crate) fn source(&self, inst: &Inst<'_>, index: usize) -> Operand {
        let at = inst.bounds[1] as usize + index;
        if at < inst.bounds[2] as usize { self.operands[at] } else { Operand::Other }
    }

    #[inline]
    pub(crate) fn guard(&self, inst: &Inst<'_>) -> Option<Operand> {
        let [.., guard, end] = inst.bounds;
        (guard < end).then(|| self.operands[guard as usize])
    }

    /// What each result of a guarded instruction keeps where the guard fails.
    #[inline]
    pub(crate) fn kept(&self, inst: &Inst<'_>) -> &[Operand] {
        self.operands.get(inst.bounds[2] as usize + 1..inst.bounds[3] as usize).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn written(&self, inst: &Inst<'_>) -> impl Iterator<Item = Value> + Clone {
        self.results(inst).iter().filter_map(|operand| operand.value())
    }

    #[inline]
    pub(crate) fn read(&self, inst: &Inst<'_>) -> impl Iterator<Item = Value> + Clone {
        self.operands[inst.input_range()].iter().filter_map(|operand| operand.value())
    }
}
