//! Writing a baseline, so that its changes read well in a review.

use crate::{Snapshot, stable_name};

impl Snapshot {
    /// The text of a baseline: sorted, and with one figure or finding a line.
    pub fn to_json(&self) -> String {
        let mut sorted = self.clone();
        for kernel in &mut sorted.kernels {
            let stable = stable_name(kernel.demangled_name());
            if stable != kernel.demangled_name() || stable.contains("(anonymous namespace)") {
                (kernel.name, kernel.demangled_name) = (stable, None);
            }
        }
        sorted
            .kernels
            .sort_by(|a, b| (&a.file, &a.name, &a.arch).cmp(&(&b.file, &b.name, &b.arch)));
        fold_values(&serde_json::to_string_pretty(&sorted).expect("every key is a string"))
    }
}

/// Joins the lines of each value of a kernel, and of each of its findings.
fn fold_values(pretty: &str) -> String {
    const FIELD_INDENT: usize = 6;
    let (mut text, mut deepest_line) = (String::new(), FIELD_INDENT);
    for line in pretty.lines() {
        let content = line.trim_start();
        let indent = line.len() - content.len();
        let closes = content.starts_with([']', '}']);
        if indent > deepest_line || indent == deepest_line && closes {
            text += if text.ends_with(',') { " " } else { "" };
            text += content;
            continue;
        }
        text += if text.is_empty() { "" } else { "\n" };
        text += line;
        if indent <= FIELD_INDENT {
            deepest_line = FIELD_INDENT + if content == "\"findings\": [" { 2 } else { 0 };
        }
    }
    text + "\n"
}
