//! The flags that ask for exact figures.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use ptxlens_project::{Error, Exact, Ptxas};

#[derive(clap::Args)]
#[command(next_help_heading = "Exact figures")]
pub struct ExactFlags {
    /// Take exact figures from the ptxas on PATH, or from this one. It needs no GPU
    #[arg(long, value_name = "PATH", num_args = 0..=1, require_equals = true, default_missing_value = "ptxas")]
    ptxas: Option<PathBuf>,
    /// An argument for ptxas, such as -O2. May repeat
    #[arg(long, value_name = "ARG", allow_hyphen_values = true, requires = "ptxas")]
    ptxas_arg: Vec<String>,
    /// The time that ptxas may take for one module and architecture
    #[arg(long, value_name = "SECONDS", default_value = "600", requires = "ptxas")]
    ptxas_timeout: NonZeroU32,
    /// Take exact figures from the output of a build with -Xptxas -v. May repeat
    #[arg(long, value_name = "FILE", conflicts_with_all = ["ptxas", "ptxas_arg", "ptxas_timeout"])]
    ptxas_log: Vec<PathBuf>,
}

impl ExactFlags {
    pub fn source(&self) -> Result<Option<Exact>, Error> {
        Ok(match &self.ptxas {
            Some(program) => {
                let time_limit = Duration::from_secs(self.ptxas_timeout.get().into());
                Some(Exact::Ptxas(Ptxas::new(program, time_limit)?.with_arguments(&self.ptxas_arg)))
            }
            None if self.ptxas_log.is_empty() => None,
            None => Some(Exact::read_logs(&self.ptxas_log)?),
        })
    }
}
