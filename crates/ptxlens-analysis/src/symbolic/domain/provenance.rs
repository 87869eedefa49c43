//! Why something is not known.

use ptxlens_report::{ParameterField, Setting};

use crate::advice::Advice;
use crate::code::{Code, InstId};

/// What an unknown comes from. Of two, the greater is reported, since mending the lesser would not help.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Provenance {
    /// Where a variable lies in memory.
    #[default]
    Address,
    /// An unknown that was taken to be aligned or in bounds.
    Assumed,
    Iteration(InstId),
    Parameter(ParameterField),
    BlockIndex,
    GridSize,
    /// An instruction that is not evaluated.
    Computed(InstId),
    Loaded(InstId),
    Budget,
}

impl Provenance {
    pub(crate) fn describe(self, code: &Code<'_>, advice: &Advice) -> String {
        match self {
            Self::Address => {
                "depends on where a variable lies, or on a register that is never written"
                    .to_owned()
            }
            Self::Assumed => "depends on the low bits of an unknown size or offset".to_owned(),
            Self::Iteration(inst) => {
                format!("changes with the iterations of the loop at line {}", code.insts[inst].line)
            }
            Self::Parameter(field) => {
                format!(
                    "depends on parameter {field}: pass {}",
                    advice.ask_for(Setting::Argument(field))
                )
            }
            Self::BlockIndex => "depends on the block index".to_owned(),
            Self::GridSize => "depends on the grid size".to_owned(),
            Self::Computed(inst) => {
                let inst = &code.insts[inst];
                let what =
                    inst.mnemonic.map_or("a call".to_owned(), |mnemonic| format!("`{mnemonic}`"));
                format!("depends on the result of {what} at line {}", inst.line)
            }
            Self::Loaded(inst) => {
                format!("depends on data loaded at line {}", code.insts[inst].line)
            }
            Self::Budget => "the analysis reached its budget".to_owned(),
        }
    }
}
