//! A kernel in static single assignment (SSA) form, with its control-flow graph.

mod construction;
mod global_names;
mod liveness;
mod values;
mod verifier;

use std::fmt;

use ptxlens_ir::cfg::MAX_TABLE_ENTRIES;
pub(crate) use ptxlens_ir::cfg::{BlockId, Cfg, Loop, LoopId};

pub(crate) use self::liveness::LiveIn;
pub(crate) use self::values::{Definition, Values};
use crate::code::{Code, Inst, InstId, Lowered};
use crate::limits::MAX_LOOP_DEPTH;

/// A kernel's code with its control flow and data flow.
pub(crate) struct Program<'k> {
    pub(crate) code: Code<'k>,
    pub(crate) cfg: Cfg,
    pub(crate) values: Values,
}

/// The budget that a kernel is over.
#[derive(Clone, Copy, Debug)]
pub(crate) enum TooLarge {
    JumpTables,
    LoopDepth,
    LiveValues,
}

impl<'k> Program<'k> {
    pub(crate) fn new(lowered: Lowered<'k>) -> Result<Self, TooLarge> {
        if lowered.table_entries > MAX_TABLE_ENTRIES {
            return Err(TooLarge::JumpTables);
        }
        let cfg = lowered.code.control_flow();
        if cfg.loops.values().any(|found| found.depth > MAX_LOOP_DEPTH) {
            return Err(TooLarge::LoopDepth);
        }
        let (code, values) = construction::construct(lowered, &cfg).ok_or(TooLarge::LiveValues)?;
        let program = Self { code, cfg, values };
        debug_assert_eq!(verifier::verify(&program), Ok(()));
        Ok(program)
    }

    /// The instruction whose source line stands for this one. Code that a compiler has moved or merged has line 0, so
    /// it takes that of its result's first use, or else of an operand.
    pub(crate) fn located(&self, id: InstId) -> &Inst<'k> {
        const MOST_AHEAD: usize = 64;
        let Self { code, values, .. } = self;
        let inst = &code.insts[id];
        if inst.source.is_some() || inst.chain.is_none() {
            return inst;
        }
        let ahead = code.insts.values().skip(id.0 as usize + 1).take(MOST_AHEAD);
        let users = ahead
            .filter(|user| code.read(user).any(|value| code.written(inst).any(|it| it == value)));
        let operands = code
            .sources(inst)
            .iter()
            .rev()
            .filter_map(|&it| Some(&code.insts[values.def_inst(it)?]));
        users.chain(operands).find(|other| other.source.is_some()).unwrap_or(inst)
    }
}

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::JumpTables => {
                write!(f, "its jump tables have more than {MAX_TABLE_ENTRIES} entries in all")
            }
            Self::LoopDepth => write!(f, "its loops nest more than {MAX_LOOP_DEPTH} deep"),
            Self::LiveValues => f.write_str("too many values are live across its blocks"),
        }
    }
}
