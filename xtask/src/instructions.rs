//! The manual's page on the instructions that run, made from the executor's own list.

use std::fs;

use anyhow::{Result, ensure};

use crate::shell::workspace_root;

const PAGE: &str = "docs/instructions.md";
const WIDTH: usize = 120;

pub fn write() -> Result<()> {
    Ok(fs::write(workspace_root().join(PAGE), page())?)
}

pub fn check() -> Result<()> {
    let committed = fs::read_to_string(workspace_root().join(PAGE));
    ensure!(
        committed.is_ok_and(|it| it == page()),
        "{PAGE} is stale: run `cargo xtask instructions`"
    );
    Ok(())
}

fn page() -> String {
    let mut paragraphs = vec![
        "# Instructions that run".to_owned(),
        "<!-- Written by `cargo xtask instructions`. -->".to_owned(),
        "A thread of [a run](running.md) that reaches any other instruction or modifier ends it with status 2, and the \
         message names the instruction and its line. Code that no thread reaches does not matter. A module must have \
         `.address_size 64`."
            .to_owned(),
    ];
    for family in ptxlens_exec::families() {
        let list = |label: &str, names: &[&str]| {
            (!names.is_empty()).then(|| format!("{label}`{}`", names.join("`, `")))
        };
        paragraphs.push(format!("## {}", family.title));
        paragraphs.extend(list("", &family.supported));
        paragraphs.extend(Some(family.remarks.to_owned()).filter(|it| !it.is_empty()));
        paragraphs.extend(list("**Not supported:** ", &family.unsupported));
    }
    let options =
        textwrap::Options::new(WIDTH).word_splitter(textwrap::WordSplitter::NoHyphenation);
    paragraphs
        .iter()
        .map(|paragraph| textwrap::fill(paragraph, &options))
        .collect::<Vec<_>>()
        .join("\n\n")
        + "\n"
}
