//! The client's file of promises, which only grows.

use std::collections::{BTreeMap, HashSet};
use std::fs;

use anyhow::Result;

use super::checks::Check;
use crate::shell::workspace_root;

pub const NAME: &str = "released-api";

/// Writes each check after its `cfg` attribute, unless an earlier release has the same line.
pub fn append<'a>(commit: &str, checks: impl Iterator<Item = (String, &'a Check)>) -> Result<()> {
    let mut lists = BTreeMap::<_, Vec<&str>>::new();
    for (attribute, Check { subject, start, entry, end }) in checks {
        lists.entry((subject, attribute, start, end)).or_default().push(entry);
    }
    let file = workspace_root().join("tests").join(NAME).join("src/promises.rs");
    let earlier = fs::read_to_string(&file)?;
    let mut seen: HashSet<_> = earlier.lines().map(str::to_owned).collect();
    let lines = lists.into_iter().map(|((_, attribute, start, end), entries)| {
        format!("{attribute}{start}{}{end}", entries.join(", "))
    });
    let added: Vec<_> = lines.filter(|line| seen.insert(line.clone())).collect();
    if !added.is_empty() {
        fs::write(file, format!("{earlier}\n// Released at {commit}\n{}\n", added.join("\n")))?;
    }
    Ok(())
}
