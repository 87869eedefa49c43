//! One element on one line.

use std::fmt::{self, Display, Formatter};

use super::{BAD, GOOD, Number, Tuple, rounded, styled};
use crate::{ElementComparison, Value, Verdict};

impl Display for ElementComparison {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (style, verdict) = match self.verdict {
            Verdict::Correct => (GOOD, "ok"),
            Verdict::WrongValue => (BAD, "wrong value"),
            Verdict::NanExpected => (BAD, "NaN expected"),
            Verdict::NanGot => (BAD, "NaN got"),
        };
        let style = styled(f, style);
        let [actual, expected] = [self.actual, self.expected]
            .map(|value| Shown { value, short_floats: self.short_floats });
        write!(f, "{style}{} {verdict}: got {actual}, expected {expected}", Tuple(&self.index))?;
        if let Some(delta) = self.delta {
            let limit = self.tolerance.unwrap_or(f64::NAN);
            // A near miss must not show as a delta equal to its tolerance.
            let apart = |&digits: &usize| rounded(delta, digits).0 != rounded(limit, digits).0;
            let digits = if delta == limit { 3 } else { (3..17).find(apart).unwrap_or(17) };
            match (self.actual, self.expected) {
                (Value::Int(a), Value::Int(e)) => write!(f, ", delta {}", a.abs_diff(e))?,
                _ => write!(f, ", delta {}", rounded(delta, digits))?,
            }
            if let (Some(ulps), Some(_)) = (self.ulps, self.ulp_tolerance) {
                write!(f, " ({})", Ulps(ulps))?;
            }
            match (self.tolerance.map(|limit| rounded(limit, digits)), self.ulp_tolerance.map(Ulps))
            {
                (Some(limit), Some(ulps)) => write!(f, ", tolerance {limit} or {ulps}")?,
                (Some(limit), None) => write!(f, ", tolerance {limit}")?,
                (None, Some(ulps)) => write!(f, ", tolerance {ulps}")?,
                (None, None) => {}
            }
        }
        write!(f, "{style:#}")
    }
}

pub(super) struct Ulps(pub(super) u64);

impl Display for Ulps {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} ulp{}", self.0, if self.0 == 1 { "" } else { "s" })
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Shown { value: *self, short_floats: false }.fmt(f)
    }
}

struct Shown {
    value: Value,
    /// Whether to show it with f32's digits: 0.1 and not 0.10000000149011612.
    short_floats: bool,
}

impl Display for Shown {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let real = |f: &mut Formatter<'_>, number: f64| match self.short_floats {
            true => Number(number as f32).fmt(f),
            false => Number(number).fmt(f),
        };
        match self.value {
            Value::Float(number) => real(f, number),
            Value::Int(whole) => write!(f, "{whole}"),
            Value::Complex(re, im) => {
                real(f, re)?;
                f.write_str(if im < 0.0 { "-" } else { "+" })?;
                real(f, im.abs())?;
                f.write_str("i")
            }
        }
    }
}
