//! The rules. Each is one file with its manual and its examples, and reads what the passes have found.

mod context;
mod definition;
mod lane_map;
mod phrases;
mod run;
mod sink;

use self::context::Context;
pub(crate) use self::context::{Figures, RuleSettings};
use self::definition::{Check, Definition};
pub use self::definition::{Example, Rule, RuleThresholds};
pub(crate) use self::run::{findings, findings_over_budget, findings_without_code};
use self::sink::{Sink, Text};

mod atomic_contention;
mod bank_conflict;
mod call_in_loop;
mod debug_code;
mod divergent_barrier;
mod fp64_promotion;
mod generic_address;
mod launch_limit;
mod local_memory;
mod low_occupancy;
mod missing_barrier;
mod narrow_access;
mod redundant_barrier;
mod redundant_load;
mod register_spill;
mod slow_division;
mod uncoalesced_access;

/// Of findings at one level, those of an earlier rule usually cost more, and come first.
const DEFINITIONS: &[Definition] = &[
    launch_limit::RULE,
    missing_barrier::RULE,
    divergent_barrier::RULE,
    debug_code::RULE,
    register_spill::RULE,
    local_memory::RULE,
    uncoalesced_access::RULE,
    bank_conflict::RULE,
    atomic_contention::RULE,
    fp64_promotion::RULE,
    low_occupancy::RULE,
    slow_division::RULE,
    call_in_loop::RULE,
    narrow_access::RULE,
    generic_address::RULE,
    redundant_load::RULE,
    redundant_barrier::RULE,
];
