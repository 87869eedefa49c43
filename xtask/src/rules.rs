//! What is generated from the rules: their reference, and their examples as PTX for the tests.

use std::fs;
use std::process::Command;

use anyhow::Result;
use ptxlens_analysis::Rule;

use crate::{shell, toolkit};

pub fn run() -> Result<()> {
    let nvcc = toolkit::install()?.join("nvcc");
    let folder = shell::workspace_root().join("crates/ptxlens-analysis/tests/data/rules");
    fs::create_dir_all(&folder)?;
    for rule in Rule::all() {
        for (kind, code) in [("bad", rule.example().bad), ("good", rule.example().good)] {
            let (source, ptx) =
                (folder.join("example.cu"), folder.join(format!("{rule}.{kind}.ptx")));
            fs::write(&source, code)?;
            let arch = if code.contains("griddepcontrol") { "-arch=sm_90" } else { "-arch=sm_80" };
            let mut compile = Command::new(&nvcc);
            compile.args(["-ptx", arch, "--pre-include=cstdio"]).arg(&source).arg("-o").arg(&ptx);
            shell::run(&mut compile)?;
            fs::remove_file(&source)?;
            // With the source in it, a test can tell when the PTX is stale.
            fs::write(&ptx, format!("/*\n{code}\n*/\n{}", fs::read_to_string(&ptx)?))?;
        }
    }
    shell::run(&mut shell::cargo("run --quiet -- explain --format markdown --output docs/rules.md"))
}
