//! Why something is not known, and what is assumed instead.

use std::ops::{BitOr, BitOrAssign};

use ptxlens_report::{Assumption, ParameterField, Setting};

use crate::advice::Advice;

use crate::code::{Code, InstId};

/// What an unknown comes from. Of two causes the greater is reported, since mending the lesser would not help.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Cause {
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

impl Cause {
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

/// The assumptions behind a value or a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Doubts(u16);

impl Doubts {
    pub(crate) const NONE: Self = Self(0);
    /// A bounds check passes.
    pub(crate) const BOUNDS: Self = Self(1);
    /// An unknown uniform offset is aligned.
    pub(crate) const ALIGNED: Self = Self(1 << 1);
    /// A branch goes a way that is not known, but the same way for a whole warp.
    pub(crate) const UNDECIDED: Self = Self(1 << 2);
    /// Lanes agree on a condition that rests on unknown sizes.
    pub(crate) const AGREEING: Self = Self(1 << 3);
    /// Each lane decides by its own data.
    pub(crate) const DATA: Self = Self(1 << 4);
    /// An equality with an unknown picks out lanes.
    pub(crate) const PICKED: Self = Self(1 << 5);
    /// The block index is taken as any.
    pub(crate) const ANY_BLOCK: Self = Self(1 << 6);
    /// The block index, taken as 0, has a part in it.
    pub(crate) const BLOCK_ZERO: Self = Self(1 << 7);
    /// The block index, taken as 0, has a part in how the lanes are spaced.
    pub(crate) const SPACED_BY_BLOCK: Self = Self(1 << 8);
    /// An undecided branch may go differently for different warps.
    pub(crate) const BY_WARP: Self = Self(1 << 9);
    /// An address in another block's shared memory.
    pub(crate) const REMOTE: Self = Self(1 << 10);
    /// The size in a bounds check is a multiple of a warp, or of all that the block's indices span.
    pub(crate) const WHOLE_WARPS: Self = Self(1 << 11);
    pub(crate) const WHOLE_BLOCKS: Self = Self(1 << 12);
    /// Those that leave a choice open. The others only say where a known outcome comes from.
    pub(crate) const OPEN: Self = Self(0b11_1111);

    pub(crate) fn within(self, kept: Self) -> Self {
        Self(self.0 & kept.0)
    }

    pub(crate) fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }

    pub(crate) fn assumptions(self) -> Vec<Assumption> {
        let all = [
            (Self::BOUNDS, Assumption::InBounds),
            (Self::ALIGNED, Assumption::Aligned),
            (Self::AGREEING | Self::DATA, Assumption::AllLanes),
            (Self::SPACED_BY_BLOCK, Assumption::BlockZero),
            (Self::ANY_BLOCK, Assumption::AnyBlock),
        ];
        all.into_iter()
            .filter(|&(doubts, _)| self.has(doubts))
            .map(|(_, assumption)| assumption)
            .collect()
    }
}

impl BitOr for Doubts {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Doubts {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
