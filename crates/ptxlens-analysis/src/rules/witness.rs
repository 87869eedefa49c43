//! Reports a defect at the level that its evidence allows.

use ptxlens_report::{Level, Setting};

use super::sink::{Listing, Reported};
use super::{Context, Sink, Text};
use crate::code::InstId;
use crate::defects::Certainty;

/// Which blocks a defect was shown for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ShownFor {
    ThisBlock,
    /// Whatever the size, unless the code reads the block's shape.
    AnyRow,
    AnyShape,
}

impl ShownFor {
    /// Every block has a thread 0.
    pub(super) fn for_thread(thread: usize) -> Self {
        if thread == 0 { Self::AnyRow } else { Self::ThisBlock }
    }
}

pub(super) struct Witness<'w> {
    pub(super) inst: InstId,
    pub(super) subject: &'w str,
    pub(super) certainty: Certainty,
    pub(super) shown_for: ShownFor,
}

impl Context<'_, '_> {
    /// An error is certain for the launch. Anything less is a warning whose description ends in what it assumes.
    pub(super) fn report_defect<'s>(
        &self,
        sink: &'s mut Sink<'_, '_>,
        Witness { inst, subject, certainty, shown_for }: Witness<'_>,
        text: impl FnOnce() -> Text,
    ) -> Option<&'s mut Reported> {
        let needs_block = self.setup.is_block_assumed() && shown_for != ShownFor::AnyShape;
        let is_hidden = needs_block
            && !(shown_for == ShownFor::AnyRow && self.program().code.ignores_block_shape());
        let is_certain = certainty == Certainty::Certain && !needs_block;
        // Of a line's copies the surest is kept, which the sink does by cost.
        let rank = f64::from(u8::from(!is_hidden) + u8::from(is_certain));
        let reported = sink.ranked(inst, subject, rank, || {
            let block = (needs_block && !is_hidden).then(|| {
                format!(
                    "that the block has whole warps along x (pass {})",
                    self.advice.ask_for(Setting::Block)
                )
            });
            let assumed: Vec<_> = self.premise(certainty).into_iter().chain(block).collect();
            let mut text = text();
            if !assumed.is_empty() {
                text.description += &format!(", assuming {}", assumed.join(" and "));
            }
            text
        })?;
        if !is_certain {
            reported.finding.level = reported.finding.level.min(Level::Warning);
        }
        if is_hidden {
            reported.listing = Listing::UnderAssumedBlock;
        }
        Some(reported)
    }

    fn premise(&self, certainty: Certainty) -> Option<String> {
        Some(match certainty {
            Certainty::Certain => return None,
            Certainty::IfTaken(provenance) => {
                format!(
                    "that it is reached, which {}",
                    provenance.describe(&self.program().code, self.advice)
                )
            }
            Certainty::IfInBounds => "that bounds checks pass".to_owned(),
            Certainty::IfMaskIsFilled => "that the data uses all the bits of the mask".to_owned(),
            Certainty::IfPointerIsAligned => "that the pointer itself is aligned".to_owned(),
            Certainty::IfLanesDrift => "that the lanes of a warp do not run in step".to_owned(),
            Certainty::IfSeveralBlocks => {
                format!("more than one block (pass {})", self.advice.ask_for(Setting::Grid))
            }
        })
    }

    /// With a block that the driver refuses, no thread does anything.
    pub(super) fn cannot_launch(&self) -> bool {
        self.report
            .occupancy
            .as_ref()
            .is_some_and(|it| it.limiters == [ptxlens_report::Limiter::BlockSize])
    }
}
