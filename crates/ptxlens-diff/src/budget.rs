//! Limits that hold whatever the baseline says.

use ptxlens_report::{Setting, Vocabulary};

use crate::thresholds::rounded;
use crate::{Change, ChangeKind, KernelSnapshot, Severity};

/// The most that a kernel may use. What is `None` has no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Budget {
    /// Physical registers per thread.
    pub max_registers: Option<u32>,
    /// Occupancy, from 0 to 1.
    pub min_occupancy: Option<f64>,
    /// Bytes of spill stores, in the kernel and the functions that it calls.
    pub max_spill_bytes: Option<u64>,
}

impl Budget {
    /// The limits that a kernel breaks or cannot be held to. An estimate breaks one only if all its range does.
    pub(crate) fn breaches(
        self,
        kernel: &KernelSnapshot,
        vocabulary: Vocabulary,
    ) -> impl Iterator<Item = Change> {
        let registers = self.max_registers.map(|most| Limit {
            metric: "register_count",
            bound: most.into(),
            is_ceiling: true,
            value: kernel.registers.map(f64::from),
            at_best: kernel.register_range.map(|[low, _]| low.into()),
            is_estimate: kernel.has_estimate(),
            why_unknown: "the registers are not known".to_owned(),
        });
        let occupancy = self.min_occupancy.map(|least| Limit {
            metric: "estimated_occupancy",
            bound: rounded(least * 100.0),
            is_ceiling: false,
            // An upper bound can show that the budget is broken, but not that it is kept.
            value: kernel.occupancy.filter(|&percent| {
                kernel.dynamic_shared_bytes.is_some() || percent < rounded(least * 100.0)
            }),
            at_best: kernel.occupancy_range.map(|[_, high]| high),
            is_estimate: kernel.has_estimate(),
            why_unknown: match kernel.occupancy {
                Some(_) => "the size of dynamic shared memory is not given",
                None => "the occupancy is not known",
            }
            .to_owned(),
        });
        let spills = self.max_spill_bytes.map(|most| Limit {
            metric: "spill_store_bytes",
            bound: most as f64,
            is_ceiling: true,
            value: kernel.spill_store_bytes.map(|bytes| bytes as f64),
            at_best: None,
            is_estimate: false,
            why_unknown: format!(
                "only ptxas knows the spills, so pass {}",
                vocabulary.name(Setting::Ptxas)
            ),
        });
        let breaches = [registers, occupancy, spills]
            .into_iter()
            .flatten()
            .filter_map(move |limit| limit.breach(vocabulary));
        breaches.map(|change| change.at(kernel.register_place()))
    }
}

struct Limit {
    metric: &'static str,
    bound: f64,
    is_ceiling: bool,
    value: Option<f64>,
    /// The better end of an estimate's range.
    at_best: Option<f64>,
    is_estimate: bool,
    why_unknown: String,
}

impl Limit {
    fn breach(self, vocabulary: Vocabulary) -> Option<Change> {
        let Some(value) = self.value else {
            let unchecked = Change {
                metric: self.metric.to_owned(),
                kind: ChangeKind::Budget,
                baseline: Some(self.bound),
                severity: Severity::Warning,
                ..Change::default()
            };
            return Some(unchecked.noting(format!("not checked: {}", self.why_unknown)));
        };
        let breaks = |value| if self.is_ceiling { value > self.bound } else { value < self.bound };
        let change = Change {
            kind: ChangeKind::Budget,
            is_improvement: false,
            is_estimate: self.is_estimate,
            ..Change::new(self.metric, self.bound, value, Severity::Critical)
        };
        breaks(value).then(|| {
            if self.at_best.is_none_or(breaks) {
                change
            } else {
                change.within_estimate_error(vocabulary)
            }
        })
    }
}
