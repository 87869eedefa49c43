//! The largest errors, the worst elements and the tolerance that they call for.

use crate::engine::Walk;
use crate::rule::{Gap, Judged, Limits, Rule};
use crate::{Failure, PassingTolerance};

const WORST_KEPT: usize = 5;

pub(super) struct Extremes {
    rule: Rule,
    non_finite: usize,
    absolute: Top<f64, 1>,
    relative: Top<f64, 1>,
    ulps: Top<u64, 1>,
    worst: Top<Badness, WORST_KEPT>,
    /// Each limit as it would have to be if it alone were raised; infinite if no value would do.
    needed: Limits,
}

/// How a mismatch ranks, least first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Badness {
    /// By its excess over the tolerance, and then by its distance.
    Finite {
        excess: f64,
        delta: f64,
    },
    NonFinite,
}

impl Extremes {
    pub(super) fn new(rule: Rule) -> Self {
        Self {
            rule,
            non_finite: 0,
            absolute: Top(Vec::new()),
            relative: Top(Vec::new()),
            ulps: Top(Vec::new()),
            worst: Top(Vec::new()),
            needed: rule.limits,
        }
    }

    #[inline]
    pub(super) fn add(&mut self, flat: usize, judged: &Judged) {
        let Some(gap) = judged.gap else {
            self.non_finite += 1;
            return self.worst.offer(Badness::NonFinite, flat, judged);
        };
        self.absolute.offer(gap.delta, flat, judged);
        if let Some(relative) = gap.relative() {
            self.relative.offer(relative, flat, judged);
        }
        self.ulps.offer(gap.ulps, flat, judged);
        let badness = Badness::Finite { excess: self.rule.excess(gap), delta: gap.delta };
        self.worst.offer(badness, flat, judged);
        self.raise_limits(gap);
    }

    /// Elements that pass now pass under larger limits too, so only mismatches come here.
    #[inline]
    fn raise_limits(&mut self, Gap { delta, magnitude, .. }: Gap) {
        let (limits, needed) = (self.rule.limits, &mut self.needed);
        let covers = |limits: Limits| delta <= limits.at(magnitude);
        if self.rule.tolerance.epsilon.is_some() {
            let estimate = || delta / magnitude.max(1.0);
            raise(&mut needed.epsilon, estimate, |epsilon| covers(Limits { epsilon, ..limits }));
        }
        if self.rule.tolerance.atol.is_some() {
            let estimate = || delta - limits.rtol * magnitude;
            raise(&mut needed.atol, estimate, |atol| covers(Limits { atol, ..limits }));
            let estimate = || (delta - limits.atol) / magnitude;
            raise(&mut needed.rtol, estimate, |rtol| covers(Limits { rtol, ..limits }));
        }
    }

    pub(super) fn into_failure(self, walk: &Walk, share: f64) -> Failure {
        let describe =
            |flat: usize, judged: &Judged| self.rule.describe(walk.tensor_index(flat), judged);
        let (in_force, needed) = (self.rule.tolerance, self.needed);
        let finite = |limit: f64| limit.is_finite().then_some(limit);
        let passing_tolerance = PassingTolerance {
            epsilon: in_force.epsilon.and(finite(needed.epsilon)),
            rtol: in_force.rtol.and(finite(needed.rtol)),
            atol: in_force.atol.and(finite(needed.atol)),
            ulps: in_force.ulps.and(self.ulps.0.first().map(|entry| entry.key)),
        };
        Failure {
            share,
            non_finite: self.non_finite,
            max_absolute: self.absolute.0.first().map(|entry| describe(entry.flat, &entry.judged)),
            max_relative: self.relative.0.first().map(|entry| describe(entry.flat, &entry.judged)),
            max_ulps: self.ulps.0.first().map(|entry| describe(entry.flat, &entry.judged)),
            worst: self.worst.0.iter().map(|entry| describe(entry.flat, &entry.judged)).collect(),
            passing_tolerance: if self.non_finite == 0 {
                passing_tolerance
            } else {
                Default::default()
            },
            map: None,
        }
    }
}

/// Raises `limit` until it `covers` an element. Trying the number as it will be printed, and not
/// trusting the estimate, makes sure that typing it in does pass.
#[inline]
fn raise(limit: &mut f64, estimate: impl Fn() -> f64, covers: impl Fn(f64) -> bool) {
    if limit.is_finite() && !covers(*limit) {
        *limit = three_digit_numbers_from(estimate()).find(|&n| covers(n)).unwrap_or(f64::INFINITY);
    }
}

/// The nearest number of three significant digits, and the next few.
#[cold]
fn three_digit_numbers_from(estimate: f64) -> impl Iterator<Item = f64> {
    let round = |number: f64| format!("{number:.2e}").parse::<f64>().ok();
    let next = move |number: &f64| {
        let exponent: i32 = format!("{number:e}").split_once('e')?.1.parse().ok()?;
        round((number + 10f64.powi(exponent - 2)).max(number.next_up()))
    };
    std::iter::successors(round(estimate), next).take(4)
}

/// The `N` mismatches with the largest keys. Ties go to the first index, in any memory order.
struct Top<K, const N: usize>(Vec<Entry<K>>);

struct Entry<K> {
    key: K,
    flat: usize,
    judged: Judged,
}

impl<K: PartialOrd + Copy, const N: usize> Top<K, N> {
    #[inline(always)]
    fn offer(&mut self, key: K, flat: usize, judged: &Judged) {
        let beats = |entry: &Entry<K>| key > entry.key || (key == entry.key && flat < entry.flat);
        if self.0.get(N - 1).is_none_or(beats) {
            let at = self.0.iter().position(beats).unwrap_or(self.0.len());
            self.0.insert(at, Entry { key, flat, judged: *judged });
            self.0.truncate(N);
        }
    }
}
