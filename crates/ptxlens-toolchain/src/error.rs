//! What can go wrong.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use ptxlens_report::{Control, Setting, Vocabulary};

/// Why there are no exact figures.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The program is missing, or could not be run.
    #[error("{}", self.message(Vocabulary::default()))]
    #[non_exhaustive]
    Start {
        /// The program as it was named.
        program: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The copy of the module that ptxas reads could not be written.
    #[error("cannot write a temporary file for ptxas: {0}")]
    Scratch(io::Error),
    /// ptxas ran out of time.
    #[error("{}", self.message(Vocabulary::default()))]
    TimeLimit(Duration),
    /// ptxas does not know the architecture, which is too old or too new for it.
    #[error("{}", self.message(Vocabulary::default()))]
    #[non_exhaustive]
    UnknownArch {
        /// The architecture asked for.
        arch: String,
        /// ptxas's own words.
        message: String,
    },
    /// ptxas ended with an error.
    #[error("`ptxas {arguments}` failed: {message}")]
    #[non_exhaustive]
    Failed {
        /// Its arguments, without the temporary files.
        arguments: String,
        /// Its own words, or how it ended if it said nothing.
        message: String,
    },
    /// The output has no figures for the kernel on this architecture.
    #[error("{}", self.message(Vocabulary::default()))]
    #[non_exhaustive]
    NotCovered {
        /// Its name in the PTX.
        kernel: String,
        /// The architecture asked for.
        arch: String,
        /// The architectures that there are figures for.
        covered: Vec<String>,
    },
    /// The log has several kernels of this name, or several builds of one, and they disagree.
    #[error(
        "the log gives `{kernel}` for {arch} more than once, with different figures; \
         pass the log of one build of this file"
    )]
    #[non_exhaustive]
    Ambiguous {
        /// Its name in the PTX.
        kernel: String,
        /// The architecture asked for.
        arch: String,
    },
    /// The log announces the kernel's stack and spills, and the line that gives them is gone.
    #[error(
        "the log has lost the line with the spills of `{kernel}`, which does not start with `ptxas`; \
         pass the build's output unfiltered"
    )]
    #[non_exhaustive]
    Filtered {
        /// Its name in the PTX.
        kernel: String,
    },
    /// The kernel's lines are mixed with those of another ptxas that wrote to the log at the same time.
    #[error(
        "the log's lines on `{kernel}` for {arch} are mixed with another kernel's; \
         build with one job, or with ninja or `make --output-sync`"
    )]
    #[non_exhaustive]
    Interleaved {
        /// Its name in the PTX.
        kernel: String,
        /// The architecture asked for.
        arch: String,
    },
}

impl Error {
    /// What `Display` gives, with its advice in a front end's words.
    pub fn message(&self, vocabulary: Vocabulary) -> String {
        let setting = vocabulary.name(Setting::Arch);
        match self {
            Self::Start { program, cause } => {
                let advice = where_to_get(cause, vocabulary);
                format!("cannot run `{}`: {cause}{advice}", program.display())
            }
            Self::TimeLimit(limit) => {
                let control = vocabulary.control(Control::PtxasTimeLimit);
                format!("ptxas was stopped after {} s; raise {control}", limit.as_secs_f64())
            }
            Self::UnknownArch { arch, message } => format!(
                "this ptxas does not know {arch}; pass {setting} with one that it does ({message})"
            ),
            Self::NotCovered { kernel, arch, covered } => {
                let advice = match covered[..] {
                    [] => String::new(),
                    _ => format!(", only for {}; pass {setting}", covered.join(", ")),
                };
                format!("the output of ptxas does not cover `{kernel}` for {arch}{advice}")
            }
            other => other.to_string(),
        }
    }
}

fn where_to_get(cause: &io::Error, vocabulary: Vocabulary) -> String {
    match cause.kind() {
        io::ErrorKind::NotFound => format!(
            "; ptxas comes with the CUDA Toolkit or `pip install nvidia-cuda-nvcc`, and {} names it",
            vocabulary.control(Control::PtxasPath)
        ),
        _ => String::new(),
    }
}
