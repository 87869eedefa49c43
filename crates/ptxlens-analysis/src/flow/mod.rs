//! Control flow and data flow. Each pass is computed once from those before it, and none recurses on the input.

mod divisions;
mod induction;
mod liveness;
mod merging;
mod promotion;
mod spaces;
mod uniformity;
mod values;

pub(crate) use divisions::{is_fast_path, only_steers};
pub(crate) use induction::{Counter, Inductions, is_invariant};
pub(crate) use liveness::LiveIn;
use merging::Merging;
pub(crate) use promotion::promotions;
pub(crate) use ptxlens_ir::cfg::{BlockId, Cfg, Loop, LoopId};
pub(crate) use spaces::Spaces;
pub(crate) use uniformity::{Level, Uniformity};
pub(crate) use values::{Definition, Values};
