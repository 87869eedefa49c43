//! The flags that say how near two tensors must be.

use ptxlens_tensor::{MaxMismatches, Options, Slice};

#[derive(clap::Args)]
#[command(next_help_heading = "Tolerance")]
pub struct ToleranceFlags {
    /// Pass when |a - e| <= max(E, E * |e|)
    #[arg(long, value_name = "E", allow_hyphen_values = true)]
    epsilon: Option<f64>,
    /// Pass when |a - e| <= A + R * |e|. Alone, it takes A as 0
    #[arg(long, value_name = "R", allow_hyphen_values = true)]
    rtol: Option<f64>,
    /// See --rtol. Alone, it takes R as 0
    #[arg(long, value_name = "A", allow_hyphen_values = true)]
    atol: Option<f64>,
    /// Pass when at most N representable values apart
    #[arg(long, value_name = "N", allow_hyphen_values = true)]
    ulps: Option<u64>,
    /// Let each tensor have so many mismatches: a count, or a share such as 0.1%
    #[arg(long, value_name = "N|P%", allow_hyphen_values = true)]
    max_mismatches: Option<MaxMismatches>,
    /// Compare this window only, such as 0:2,:,4:8 (ends are exclusive)
    #[arg(long, value_name = "RANGES", allow_hyphen_values = true)]
    slice: Option<Slice>,
}

impl ToleranceFlags {
    /// `otherwise` holds if no tolerance is given.
    pub fn options(&self, otherwise: Options) -> Options {
        let is_given = self.epsilon.or(self.rtol).or(self.atol).is_some() || self.ulps.is_some();
        let mut options = if is_given { Options::new() } else { otherwise };
        options = self.epsilon.into_iter().fold(options, Options::epsilon);
        options = self.rtol.into_iter().fold(options, Options::rtol);
        options = self.atol.into_iter().fold(options, Options::atol);
        options = self.ulps.into_iter().fold(options, Options::ulps);
        options = self.max_mismatches.into_iter().fold(options, Options::max_mismatches);
        self.slice.iter().cloned().fold(options, Options::slice)
    }
}
