//! Named cards and their published peaks.

use std::fmt;
use std::str::FromStr;

use ptxlens_report::Unit;

use crate::cards::{CARDS, Card};
use crate::{Arch, ValueError};

/// A named card, such as `h100`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gpu(&'static Card);

impl Gpu {
    /// Every card that is known.
    pub fn all() -> impl Iterator<Item = Self> {
        CARDS.iter().map(Self)
    }

    /// The card that stands for an architecture where none is named.
    pub fn default_for(arch: Arch) -> Option<Self> {
        Self::all().find(|gpu| gpu.0.arch == arch.number() && gpu.0.is_default)
    }

    /// The same, or for an architecture that has none, the card of the nearest.
    pub fn nearest_to(arch: Arch) -> Self {
        let distance = |gpu: &Self| (gpu.0.arch.abs_diff(arch.number()), gpu.0.arch);
        Self::all().filter(|gpu| gpu.0.is_default).min_by_key(distance).unwrap_or(Self(&CARDS[0]))
    }

    /// Its streaming multiprocessors.
    pub fn multiprocessors(self) -> u32 {
        self.0.multiprocessors
    }

    /// The word that names it in settings.
    pub fn key(self) -> &'static str {
        self.0.key
    }

    /// Its architecture.
    pub fn arch(self) -> Arch {
        Arch::sm(self.0.arch)
    }

    /// Its memory bandwidth in GB/s.
    pub fn bandwidth_gbs(self) -> f64 {
        self.0.bandwidth_gbs
    }

    /// Its dense peak in GFLOP/s. `None` if it has no such unit, or no figure is published.
    pub fn peak_gflops(self, unit: Unit) -> Option<f64> {
        if unit == Unit::TensorInt4 {
            // From sm_90 on, ptxas makes int4 products of int8 ones.
            let factor = if self.0.arch < 90 { 2.0 } else { 1.0 };
            return Some(factor * self.peak_gflops(Unit::TensorInt)?);
        }
        self.0
            .teraflops
            .iter()
            .find(|&&(found, _)| found == unit)
            .map(|&(_, teraflops)| (teraflops * 1000.0).round())
    }

    /// The document that its figures come from.
    pub fn source(self) -> &'static str {
        self.0.source
    }
}

impl FromStr for Gpu {
    type Err = ValueError;

    /// Takes `rtx4090`, `RTX 4090` and `4090` alike.
    fn from_str(text: &str) -> Result<Self, ValueError> {
        let word: String = text
            .chars()
            .filter(char::is_ascii_alphanumeric)
            .map(|c| c.to_ascii_lowercase())
            .collect();
        let found = Self::all()
            .find(|gpu| gpu.key() == word || gpu.key().strip_prefix("rtx") == Some(&word));
        found.ok_or_else(|| {
            let keys: Vec<_> = Self::all().map(Self::key).collect();
            ValueError::new(text, format!("a known card: {}", keys.join(", ")))
        })
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name)
    }
}
