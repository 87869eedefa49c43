//! The lattice of abstract values, and its join under a condition.
//!
//! `Undefined` is the bottom and `Unknown` the top. The join is a gated phi (Ballance, Maccabe and Ottenstein, "The
//! program dependence web", 1990): it keeps which threads took which side. For `tid < 2 ? 10 : tid` it gives the
//! column `10, 10, 2, 3, …`, where a plain join would give `Unknown`.

use super::conditions::Condition;
use super::masks::Mask;
use super::sums::{Domain, Sum};
use super::{Assumptions, Provenance};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::symbolic) enum Abstract {
    /// Never written, so any value will do.
    Undefined,
    /// An integer, or the bits of a float.
    Number(Sum, Assumptions),
    Condition(Condition),
    /// It differs from lane to lane in a way that is not known.
    Unknown(Provenance),
}

impl Abstract {
    pub(in crate::symbolic) fn exactly(sum: Sum) -> Self {
        Self::Number(sum, Assumptions::NONE)
    }

    pub(in crate::symbolic) fn with(self, more: Assumptions) -> Self {
        match self {
            Self::Number(sum, assumptions) => Self::Number(sum, assumptions | more),
            other => other,
        }
    }
}

impl Domain {
    pub(in crate::symbolic) fn provenance_of(&self, fact: Abstract) -> Provenance {
        match fact {
            Abstract::Undefined => Provenance::default(),
            Abstract::Number(sum, _) => self.provenance(sum),
            Abstract::Condition(Condition { provenance, .. }) | Abstract::Unknown(provenance) => {
                provenance
            }
        }
    }

    pub(in crate::symbolic) fn condition(&mut self, fact: Abstract) -> Condition {
        match fact {
            Abstract::Condition(condition) => condition,
            Abstract::Number(sum, _) if sum.constant().is_some() => {
                self.decided(if sum == Sum::of(0) { Mask::NONE } else { Mask::ALL })
            }
            Abstract::Number(sum, _) if self.is_warp_uniform(sum) => {
                Condition::undecided(Assumptions::UNDECIDED, self.provenance(sum))
            }
            other => match self.provenance_of(other) {
                provenance @ (Provenance::Loaded(_)
                | Provenance::Computed(_)
                | Provenance::Budget) => Condition::undecided(Assumptions::DATA, provenance),
                provenance => Condition::undecided(Assumptions::AGREEING, provenance),
            },
        }
    }

    /// `yes` for the threads that `choice` holds for, else `no`.
    pub(in crate::symbolic) fn select(
        &mut self,
        choice: Condition,
        yes: Abstract,
        no: Abstract,
    ) -> Abstract {
        let (a, b, assumptions) = match (yes, no) {
            _ if yes == no || choice.no.possible == Mask::NONE => return yes,
            _ if choice.yes.possible == Mask::NONE => return no,
            (Abstract::Undefined, other) | (other, Abstract::Undefined) => return other,
            (Abstract::Condition(_), _) | (_, Abstract::Condition(_)) => {
                let (yes, no) = (self.condition(yes), self.condition(no));
                return Abstract::Condition(self.choose(choice, yes, no));
            }
            (Abstract::Number(a, these), Abstract::Number(b, those)) => (a, b, these | those),
            _ if choice.no.likely == Mask::NONE && choice.yes.likely != Mask::NONE => {
                return yes.with(choice.assumptions);
            }
            _ if choice.yes.likely == Mask::NONE && choice.no.likely != Mask::NONE => {
                return no.with(choice.assumptions);
            }
            (Abstract::Unknown(provenance), Abstract::Number(..))
            | (Abstract::Number(..), Abstract::Unknown(provenance)) => {
                return Abstract::Unknown(provenance);
            }
            _ => return Abstract::Unknown(self.provenance_of(yes).max(self.provenance_of(no))),
        };
        let leans = choice.yes.likely != choice.no.likely
            && self.masks.and(choice.yes.likely, choice.no.likely) == Mask::NONE;
        let chosen = if a == b {
            Some((a, Assumptions::NONE))
        } else if self.masks.and(choice.yes.possible, choice.no.possible) == Mask::NONE {
            self.blend(choice.yes.possible, a, b).map(|sum| (sum, Assumptions::NONE))
        } else if leans {
            let [yes, no] = [choice.yes.likely, choice.no.likely];
            let sum = if no == Mask::NONE { Some(a) } else { self.blend(yes, a, b) };
            sum.map(|sum| (sum, choice.assumptions | Assumptions::BOUNDS))
        } else if choice.assumptions.intersects(Assumptions::DATA) {
            None
        } else {
            self.either_within(choice, a, b).map(|sum| (sum, choice.assumptions))
        };
        chosen.map_or(Abstract::Unknown(choice.provenance), |(sum, assumed)| {
            Abstract::Number(sum, assumptions | assumed)
        })
    }

    /// For a choice that some threads have made for certain, and the others make alike in an unknown way.
    fn either_within(&mut self, choice: Condition, a: Sum, b: Sum) -> Option<Sum> {
        let open = self.either(a, b, choice.provenance)?;
        if choice.yes.possible == choice.no.possible {
            return Some(open);
        }
        let unless_surely_yes = self.blend(choice.no.possible, open, a)?;
        self.blend(choice.yes.possible, unless_surely_yes, b)
    }
}
