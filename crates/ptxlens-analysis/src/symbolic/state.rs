//! What is known of one value for every thread of the block.

use super::conditions::Condition;
use super::doubt::{Cause, Doubts};
use super::masks::Mask;
use super::sums::{Store, Sum};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Known {
    /// Never written, so any value will do.
    Undefined,
    /// An integer, or the bits of a float.
    Number(Sum, Doubts),
    Condition(Condition),
    /// It differs from lane to lane in a way that is not known.
    Unknown(Cause),
}

impl Known {
    pub(super) fn exactly(sum: Sum) -> Self {
        Self::Number(sum, Doubts::NONE)
    }

    pub(super) fn with(self, more: Doubts) -> Self {
        match self {
            Self::Number(sum, doubts) => Self::Number(sum, doubts | more),
            other => other,
        }
    }
}

impl Store {
    pub(super) fn cause_of(&self, known: Known) -> Cause {
        match known {
            Known::Undefined => Cause::default(),
            Known::Number(sum, _) => self.cause(sum),
            Known::Condition(Condition { cause, .. }) | Known::Unknown(cause) => cause,
        }
    }

    pub(super) fn condition(&mut self, known: Known) -> Condition {
        match known {
            Known::Condition(condition) => condition,
            Known::Number(sum, _) if sum.constant().is_some() => {
                self.decided(if sum == Sum::of(0) { Mask::NONE } else { Mask::ALL })
            }
            Known::Number(sum, _) if self.is_warp_uniform(sum) => {
                Condition::undecided(Doubts::UNDECIDED, self.cause(sum))
            }
            other => match self.cause_of(other) {
                cause @ (Cause::Loaded(_) | Cause::Computed(_) | Cause::Budget) => {
                    Condition::undecided(Doubts::DATA, cause)
                }
                cause => Condition::undecided(Doubts::AGREEING, cause),
            },
        }
    }

    /// `yes` for the threads that `choice` holds for, else `no`.
    pub(super) fn select(&mut self, choice: Condition, yes: Known, no: Known) -> Known {
        let (a, b, doubts) = match (yes, no) {
            _ if yes == no || choice.no.possible == Mask::NONE => return yes,
            _ if choice.yes.possible == Mask::NONE => return no,
            (Known::Undefined, other) | (other, Known::Undefined) => return other,
            (Known::Condition(_), _) | (_, Known::Condition(_)) => {
                let (yes, no) = (self.condition(yes), self.condition(no));
                return Known::Condition(self.choose(choice, yes, no));
            }
            (Known::Number(a, these), Known::Number(b, those)) => (a, b, these | those),
            _ if choice.no.likely == Mask::NONE && choice.yes.likely != Mask::NONE => {
                return yes.with(choice.doubts);
            }
            _ if choice.yes.likely == Mask::NONE && choice.no.likely != Mask::NONE => {
                return no.with(choice.doubts);
            }
            (Known::Unknown(cause), Known::Number(..))
            | (Known::Number(..), Known::Unknown(cause)) => return Known::Unknown(cause),
            _ => return Known::Unknown(self.cause_of(yes).max(self.cause_of(no))),
        };
        let leans = choice.yes.likely != choice.no.likely
            && self.masks.and(choice.yes.likely, choice.no.likely) == Mask::NONE;
        let chosen = if a == b {
            Some((a, Doubts::NONE))
        } else if self.masks.and(choice.yes.possible, choice.no.possible) == Mask::NONE {
            self.blend(choice.yes.possible, a, b).map(|sum| (sum, Doubts::NONE))
        } else if leans {
            let [yes, no] = [choice.yes.likely, choice.no.likely];
            let sum = if no == Mask::NONE { Some(a) } else { self.blend(yes, a, b) };
            sum.map(|sum| (sum, choice.doubts | Doubts::BOUNDS))
        } else if choice.doubts.has(Doubts::DATA) {
            None
        } else {
            self.either_within(choice, a, b).map(|sum| (sum, choice.doubts))
        };
        chosen.map_or(Known::Unknown(choice.cause), |(sum, assumed)| {
            Known::Number(sum, doubts | assumed)
        })
    }

    /// For a choice that some threads have made for certain, and the others make alike in an unknown way.
    fn either_within(&mut self, choice: Condition, a: Sum, b: Sum) -> Option<Sum> {
        let open = self.either(a, b, choice.cause)?;
        if choice.yes.possible == choice.no.possible {
            return Some(open);
        }
        let unless_surely_yes = self.blend(choice.no.possible, open, a)?;
        self.blend(choice.yes.possible, unless_surely_yes, b)
    }
}
