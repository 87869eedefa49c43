//! Why a kernel could not be run.

use ptxlens_report::{Control, Setting, SourceLocation, Vocabulary};

/// Why a run has no verdict. A fault of the kernel itself is a finding, and none of these.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[error("{}", self.message(Vocabulary::default()))]
pub enum RunError {
    /// No kernel fits the pattern, or several do.
    #[non_exhaustive]
    Choice {
        /// The pattern, if there is one.
        pattern: Option<String>,
        /// The kernels that fit it.
        candidates: Vec<String>,
    },
    /// Nothing says how large a block is.
    NoBlock,
    /// A value is missing, or does not fit what it is given to.
    #[non_exhaustive]
    Argument {
        /// What is wrong.
        problem: String,
        /// The kernel's name, and then a line for each parameter and variable.
        parameters: Vec<String>,
    },
    /// A tensor could not be read or compared.
    Tensor(#[from] ptxlens_tensor::Error),
    /// The executor refused the launch, or stopped it.
    #[non_exhaustive]
    Executor {
        /// Why.
        error: Box<ptxlens_exec::Error>,
        /// The place in the user's source.
        at: Option<SourceLocation>,
    },
}

impl From<ptxlens_exec::Error> for RunError {
    fn from(error: ptxlens_exec::Error) -> Self {
        Self::Executor { error: Box::new(error), at: None }
    }
}

impl RunError {
    /// What `Display` gives, with its advice in a front end's words.
    pub fn message(&self, vocabulary: Vocabulary) -> String {
        const LISTED: usize = 8;
        match self {
            Self::Choice { pattern, candidates } if candidates.is_empty() => {
                format!(
                    "there is no kernel with PTX{}",
                    pattern.as_ref().map(|it| format!(" that matches `{it}`")).unwrap_or_default()
                )
            }
            Self::Choice { candidates, .. } => {
                let rest = Some(candidates.len().saturating_sub(LISTED))
                    .filter(|&rest| rest > 0)
                    .map(|rest| format!("; and {rest} more"));
                let listed = candidates[..candidates.len().min(LISTED)].join("; ");
                format!(
                    "choose one kernel with {}: {listed}{}",
                    vocabulary.control(Control::KernelFilter),
                    rest.unwrap_or_default()
                )
            }
            Self::NoBlock => format!(
                "the kernel does not say how large its blocks are: pass {}",
                vocabulary.name(Setting::Block)
            ),
            Self::Argument { problem, .. } => problem.clone(),
            Self::Tensor(error) => error.to_string(),
            Self::Executor { error, at } => {
                let advice = match **error {
                    ptxlens_exec::Error::Budget { .. } => {
                        format!(". If it would end, raise {}", vocabulary.control(Control::Budget))
                    }
                    ptxlens_exec::Error::Memory { .. } => format!(
                        ". Make the launch smaller, or raise {}",
                        vocabulary.control(Control::MemoryLimit)
                    ),
                    _ => String::new(),
                };
                format!(
                    "{error}{}{advice}",
                    at.as_ref().map(|at| format!(" ({at})")).unwrap_or_default()
                )
            }
        }
    }
}
