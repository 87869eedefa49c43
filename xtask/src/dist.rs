//! A release's archive: the program, its completions, the licences and the manual.

use std::env::consts::EXE_SUFFIX;
use std::fs::{self, File};
use std::io::Write;
use std::path::MAIN_SEPARATOR;
use std::process::Command;

use anyhow::Result;
use walkdir::WalkDir;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::licences;
use crate::shell::{self, cargo};

const CONTENTS: [&str; 5] = ["README.md", "LICENSE-APACHE", "LICENSE-MIT", "docs", "examples"];
/// Each shell, and the name that it looks for.
const COMPLETIONS: [(&str, &str); 5] = [
    ("bash", "ptxlens.bash"),
    ("elvish", "ptxlens.elv"),
    ("fish", "ptxlens.fish"),
    ("powershell", "_ptxlens.ps1"),
    ("zsh", "_ptxlens"),
];

pub fn run(profile: &str) -> Result<()> {
    let (root, installed) = (shell::workspace_root(), tempfile::tempdir()?);
    let mut install = cargo("install --locked --path crates/ptxlens --profile");
    shell::run(install.arg(profile).arg("--root").arg(installed.path()))?;
    let program_name = format!("ptxlens{EXE_SUFFIX}");
    let program = installed.path().join("bin").join(&program_name);
    // The build must give the committed figures on the system that it is for.
    shell::run(Command::new(&program).arg("check").current_dir(root.join("examples")))?;

    let host = shell::output_of(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let name = format!("ptxlens-{}-{}", env!("CARGO_PKG_VERSION"), host.trim());
    let folder = root.join("target/dist");
    fs::create_dir_all(&folder)?;
    let path = folder.join(format!("{name}.zip"));
    let mut archive = ZipWriter::new(File::create(&path)?);
    let mut add = |member: &str, mode, bytes: &[u8]| {
        let options = SimpleFileOptions::default().unix_permissions(mode);
        archive.start_file(format!("{name}/{member}"), options)?;
        anyhow::Ok(archive.write_all(bytes)?)
    };
    add(&program_name, 0o755, &fs::read(&program)?)?;
    for (shell, file) in COMPLETIONS {
        let script = shell::output_of(Command::new(&program).args(["completions", shell]))?;
        add(&format!("completions/{file}"), 0o644, script.as_bytes())?;
    }
    for entry in CONTENTS.iter().flat_map(|it| WalkDir::new(root.join(it)).sort_by_file_name()) {
        let file = entry?.into_path();
        if file.is_file() {
            let member = file.strip_prefix(root)?.to_string_lossy().replace(MAIN_SEPARATOR, "/");
            add(&member, 0o644, &fs::read(&file)?)?;
        }
    }
    add("THIRD-PARTY-LICENSES", 0o644, licences::of_dependencies()?.as_bytes())?;
    archive.finish()?;
    println!("{}", path.display());
    Ok(())
}
