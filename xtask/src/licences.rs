//! The notices that the program's dependencies ask to have passed on with it.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;
use walkdir::WalkDir;

use crate::shell::{cargo, output_of};

/// Crates that build C carry its licence some folders down.
const DEEPEST_NOTICE: usize = 4;

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    license: Option<String>,
    /// `None` for the workspace's own.
    source: Option<String>,
    manifest_path: PathBuf,
}

pub fn of_dependencies() -> Result<String> {
    let tree = output_of(&mut cargo(
        "tree --locked --package ptxlens --edges normal,no-proc-macro --prefix none",
    ))?;
    let linked: BTreeSet<Vec<_>> =
        tree.lines().map(|line| line.split(' ').take(2).collect()).collect();
    let metadata = output_of(&mut cargo("metadata --locked --format-version 1"))?;
    let mut text = String::new();
    for package in serde_json::from_str::<Metadata>(&metadata)?.packages {
        let Package { name, version, license, source, mut manifest_path } = package;
        if source.is_none() || !linked.contains(&vec![&name[..], &format!("v{version}")]) {
            continue;
        }
        writeln!(text, "==== {name} {version}: {}\n", license.unwrap_or_default())?;
        manifest_path.pop();
        for entry in WalkDir::new(manifest_path).max_depth(DEEPEST_NOTICE).sort_by_file_name() {
            let entry = entry?;
            let file = entry.file_name().to_string_lossy().to_uppercase();
            if entry.file_type().is_file()
                && ["LICEN", "COPYRIGHT", "NOTICE"].iter().any(|start| file.starts_with(start))
            {
                writeln!(text, "{}", String::from_utf8_lossy(&std::fs::read(entry.path())?))?;
            }
        }
    }
    Ok(text)
}
