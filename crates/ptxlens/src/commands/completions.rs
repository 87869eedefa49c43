use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Arg, CommandFactory, ValueHint};
use ptxlens_analysis::{Gpu, Rule};

use crate::analysing::Denied;
use crate::{Cli, Status, output};

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ptxlens completions bash > ~/.local/share/bash-completion/completions/ptxlens
  ptxlens completions zsh > ~/.zfunc/_ptxlens    # a folder of your fpath
  ptxlens completions fish > ~/.config/fish/completions/ptxlens.fish")]
pub struct Completions {
    /// The shell to write it for
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<Status> {
        let mut cli = Cli::command().mut_subcommands(|command| command.mut_args(with_choices));
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut cli, "ptxlens", &mut script);
        // With two colons, zsh takes every word after the first path for another path, and completes no more flags.
        let script = String::from_utf8(script)?.replace("'*::paths", "'*:paths");
        output::print(&script).map(|()| Status::Done)
    }
}

/// These values have parsers of their own, which forgive and suggest more than a list of clap's would.
fn with_choices(argument: Arg) -> Arg {
    let mut choices: Vec<_> = match argument.get_id().as_str() {
        "rule" | "allow" => Rule::all().map(Rule::name).collect(),
        "deny" => Denied::names().collect(),
        "gpu" => Gpu::all().map(Gpu::key).collect(),
        "arch" => Gpu::all().map(|gpu| &*gpu.arch().to_string().leak()).collect(),
        _ if is_free_text(&argument) => return argument.value_hint(ValueHint::Other),
        _ => return argument,
    };
    choices.sort_unstable();
    choices.dedup();
    argument.value_parser(PossibleValuesParser::new(choices))
}

/// A shell would offer files for such a value.
fn is_free_text(argument: &Arg) -> bool {
    argument.get_action().takes_values()
        && argument.get_possible_values().is_empty()
        && argument.get_value_hint() == ValueHint::Unknown
}
