//! What a caller can supply to get a better answer, and what its own users call that.

use std::fmt;

use crate::Control;

/// Something that a caller can supply. Libraries say which one would help, and leave its name to a [`Vocabulary`].
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "setting", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Setting {
    /// The architecture.
    Arch,
    /// A named card.
    Gpu,
    /// The block size.
    Block,
    /// The size of dynamic shared memory.
    DynamicShared,
    /// The value of a parameter.
    Argument(ParameterField),
    /// The limit that nvcc's `-maxrregcount` sets.
    MaxRegisters,
    /// A ptxas to take exact figures from.
    Ptxas,
    /// The grid size.
    Grid,
}

/// A scalar in a kernel's parameters. It is written `2`, or `0+16` for the field at byte 16 of a struct.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ParameterField {
    /// The parameter, counted from 0.
    pub index: u32,
    /// The byte within it.
    pub offset: u32,
}

impl fmt::Display for ParameterField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            0 => write!(f, "{}", self.index),
            offset => write!(f, "{}+{offset}", self.index),
        }
    }
}

/// In plain words, which fit after "pass".
impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Arch => "an architecture",
            Self::Gpu => "a card",
            Self::Block => "a block size",
            Self::DynamicShared => "its size",
            Self::Argument(field) => return write!(f, "a value for parameter {field}"),
            Self::MaxRegisters => "a register limit",
            Self::Ptxas => "a ptxas",
            Self::Grid => "a grid size",
        })
    }
}

/// A front end's names for the [`Setting`]s and [`Control`]s, such as its flags. The default names them in plain words.
///
/// ```
/// use ptxlens_report::{Setting, Vocabulary};
///
/// let keywords = Vocabulary::new(|setting| match setting {
///     Setting::Block => "`block=`".to_owned(),
///     other => other.to_string(),
/// });
/// assert_eq!(keywords.name(Setting::Block), "`block=`");
/// assert_eq!(Vocabulary::default().name(Setting::Block), "a block size");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Vocabulary {
    setting: fn(Setting) -> String,
    control: fn(Control) -> String,
}

impl Vocabulary {
    /// From the function that names each setting.
    pub const fn new(name: fn(Setting) -> String) -> Self {
        Self { setting: name, control: |control| control.to_string() }
    }

    /// The same, with the function that names each control.
    pub const fn with_controls(self, name: fn(Control) -> String) -> Self {
        Self { control: name, ..self }
    }

    /// What the front end calls a setting.
    pub fn name(self, setting: Setting) -> String {
        (self.setting)(setting)
    }

    /// What the front end calls a control.
    pub fn control(self, control: Control) -> String {
        (self.control)(control)
    }
}

impl Default for Vocabulary {
    fn default() -> Self {
        Self::new(|setting| setting.to_string())
    }
}

/// Wording changes no result, so it never makes two sets of options differ.
impl PartialEq for Vocabulary {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Vocabulary {}
