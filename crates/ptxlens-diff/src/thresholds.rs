//! How much worse is too much.

use std::collections::BTreeSet;

use crate::Severity;

/// Lists each threshold once, for its field, its default and its name.
macro_rules! thresholds {
    ($($(#[$doc:meta])* $name:ident = $default:literal,)*) => {
        /// Where a change becomes a `Warning` or `Critical`. Infinity switches a step off.
        ///
        /// Where the work of both sides is known, those for registers, instructions, occupancy and accesses apply only
        /// once they are set, or differ from their defaults.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct DiffThresholds {
            $($(#[$doc])* pub $name: f64,)*
            /// Those that [`set`](Self::set) has set.
            explicit: BTreeSet<String>,
        }

        impl Default for DiffThresholds {
            fn default() -> Self {
                Self { $($name: $default,)* explicit: BTreeSet::new() }
            }
        }

        impl DiffThresholds {
            /// The names that [`set`](Self::set) takes, which are those of the fields.
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            fn field(&mut self, name: &str) -> Option<&mut f64> {
                match name {
                    $(stringify!($name) => Some(&mut self.$name),)*
                    _ => None,
                }
            }
        }
    };
}

thresholds! {
    /// Growth in the cycles of a kernel's work over this percentage is a warning.
    cycles_increase_warning = 10.0,
    /// Growth in the cycles of a kernel's work over this percentage is critical.
    cycles_increase_critical = 25.0,
    /// Growth in registers over this percentage is a warning.
    register_increase_warning = 10.0,
    /// Growth in registers over this percentage is critical.
    register_increase_critical = 25.0,
    /// Growth to at most this many physical registers is only for information.
    register_floor = 32.0,
    /// Growth in instructions over this percentage is a warning.
    instruction_increase_warning = 15.0,
    /// Growth in instructions over this percentage is critical.
    instruction_increase_critical = 50.0,
    /// A fall in occupancy of this many points or more is a warning.
    occupancy_decrease_warning = 10.0,
    /// A fall in occupancy of this many points or more is critical.
    occupancy_decrease_critical = 25.0,
    /// This many more muda warnings, or more, are a warning.
    warning_count_increase = 2.0,
    /// Growth in spill or stack bytes over this percentage is a warning.
    spill_increase_warning = 0.0,
    /// Growth in spill or stack bytes over this percentage, or from zero, is critical.
    spill_increase_critical = 25.0,
    /// Growth in sectors or wavefronts over the ideal of more than this percentage is a warning.
    access_increase_warning = 10.0,
    /// Growth in sectors or wavefronts over the ideal of more than this percentage is critical.
    access_increase_critical = 50.0,
    /// Growth in the cost of an old finding over this percentage is critical.
    finding_increase_critical = 0.0,
    /// Changes of this percentage or less are dropped.
    negligible_change = 0.1,
}

/// A threshold that could not be set.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ThresholdError {
    /// No threshold has this name.
    #[error("`{0}` is not a threshold; they are {names}", names = DiffThresholds::NAMES.join(", "))]
    Unknown(String),
    /// The value is negative or not a number.
    #[error("the threshold `{0}` must be a number from 0 up")]
    OutOfRange(String),
}

impl DiffThresholds {
    /// Sets a threshold by the name of its field, with `_` or `-` between the words.
    pub fn set(&mut self, name: &str, value: f64) -> Result<(), ThresholdError> {
        let field = self.field(&name.replace('-', "_"));
        let field = field.ok_or_else(|| ThresholdError::Unknown(name.to_owned()))?;
        if value.is_nan() || value < 0.0 {
            return Err(ThresholdError::OutOfRange(name.to_owned()));
        }
        *field = value;
        self.explicit.insert(name.replace('-', "_"));
        Ok(())
    }

    /// The same with only those static steps on that somebody chose.
    pub(crate) fn beside_known_work(&self) -> Self {
        let (mut chosen, mut defaults) = (self.clone(), Self::default());
        let is_static = |name: &&&str| {
            ["register_increase", "instruction", "occupancy", "access"]
                .iter()
                .any(|start| name.starts_with(start))
        };
        for &name in
            Self::NAMES.iter().filter(is_static).filter(|&&name| !self.explicit.contains(name))
        {
            let default = defaults.field(name).copied();
            if let Some(step) = chosen.field(name).filter(|step| Some(**step) == default) {
                *step = f64::INFINITY;
            }
        }
        chosen
    }

    pub(crate) fn is_negligible(&self, before: f64, after: f64) -> bool {
        before == after || before != 0.0 && growth(before, after).abs() <= self.negligible_change
    }
}

/// Growth in percent, which is infinite from zero.
pub(crate) fn growth(before: f64, after: f64) -> f64 {
    if before == after { 0.0 } else { rounded((after - before) * 100.0 / before.abs()) }
}

/// To six decimals, so that a rounding error cannot carry a figure over a threshold.
pub(crate) fn rounded(number: f64) -> f64 {
    Some((number * 1e6).round() / 1e6).filter(|rounded| rounded.is_finite()).unwrap_or(number)
}

/// The severity of a growth that must be over a step to count.
pub(crate) fn grade(growth: f64, warning: f64, critical: f64) -> Severity {
    if growth > critical {
        Severity::Critical
    } else if growth > warning {
        Severity::Warning
    } else {
        Severity::Info
    }
}
