//! The workflow commands of GitHub Actions.

use ptxlens_report::Level;

use super::{Diagnostic, Diagnostics};
use crate::fit::printable;

impl Diagnostics {
    /// Workflow commands for GitHub Actions: one annotation a line, then the totals.
    pub fn github(&self) -> String {
        let remarks =
            self.remarks.iter().map(|it| format!("::notice title=ptxlens::{}\n", data(it)));
        let totals = format!("ptxlens: {}\n", self.summary);
        self.items.iter().map(annotation).chain(remarks).chain([totals]).collect()
    }
}

fn annotation(item: &Diagnostic) -> String {
    let command = match item.level {
        Level::Error => "error",
        Level::Warning => "warning",
        _ => "notice",
    };
    let mut properties = Vec::new();
    if let Some(place) = item.place() {
        properties.push(format!("file={}", property(&place.file)));
        properties.extend(place.line.map(|line| format!("line={line}")));
        properties.extend(place.column.map(|column| format!("col={column}")));
    }
    properties.push(format!("title={}", property(&format!("ptxlens {}", item.rule))));
    let lines: Vec<_> = item.message.iter().map(|line| data(line)).collect();
    format!("::{command} {}::{}\n", properties.join(","), lines.join("%0A"))
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
