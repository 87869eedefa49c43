//! Why part of a kernel was not compared.

use serde::{Deserialize, Serialize};

/// Why something is in a kernel's [`left_out`](crate::KernelDiff::left_out).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Omission {
    /// The current side has no PTX.
    NoPtx,
    /// Only the baseline has no PTX.
    NoPtxInBaseline,
    /// The analysis of the current side reached a budget.
    OverBudget,
    /// That of the baseline did, in something that the current side has in full.
    OverBudgetInBaseline,
    /// The registers are estimated, exact, from before linking or unknown on one side only.
    RegisterSource,
    /// The sides have different limits on registers.
    MaxRegisters,
    /// They have different blocks.
    Block,
    /// Only one side's block is assumed.
    AssumedBlock,
    /// They have different arguments.
    Arguments,
    /// They have different sizes of dynamic shared memory.
    DynamicShared,
    /// Only one side knows its spills.
    UnknownSpills,
    /// Only one side knows its occupancy.
    UnknownOccupancy,
    /// The costs of some accesses have become known, or unknown.
    UnknownCosts,
    /// The current side has an error that one of the other omissions keeps from being judged.
    UnjudgedError,
    /// A side is a report of trueno-explain, which has few figures.
    TruenoReport,
}

impl Omission {
    /// Whether it ends once the baseline is written from the current side. One that the current side causes does not.
    pub fn ends_with_update(self) -> bool {
        !matches!(self, Self::NoPtx | Self::OverBudget)
    }
}
