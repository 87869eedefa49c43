//! GitHub's Markdown, for a comment on a pull request or a job's summary.

mod diff;
mod report;

pub use self::diff::diff_markdown;
pub use self::report::{MarkdownOptions, markdown, markdown_with};
use crate::fit::printable;
use crate::words::count;

/// GitHub takes 65,536 characters in a comment. Counting bytes keeps under that however they are counted.
const MOST_BYTES: usize = 64_000;
/// One long name or text must not crowd out the rest.
const MOST_CHARACTERS_IN_A_CELL: usize = 500;

/// Takes whole rows for as long as they fit, and then says how many did not.
#[derive(Default)]
struct Document {
    text: String,
    /// What must go before the next row, and is not worth having without it.
    heading: String,
    rows_left_out: u64,
}

impl Document {
    fn heading(&mut self, heading: &str) {
        self.heading = format!("\n{heading}\n");
    }

    fn row(&mut self, row: &str) {
        let size = self.text.len() + self.heading.len() + row.len();
        if self.rows_left_out > 0 || size >= MOST_BYTES {
            self.rows_left_out += 1;
            return;
        }
        self.text += &std::mem::take(&mut self.heading);
        self.text += row;
        self.text.push('\n');
    }

    fn table_row(&mut self, cells: &[&str]) {
        self.row(&format!("| {} |", cells.join(" | ")));
    }

    fn finish(mut self) -> String {
        if self.rows_left_out > 0 {
            let rest = count(self.rows_left_out, "more row");
            self.text +=
                &format!("\n_{rest} did not fit. The JSON and SARIF formats have them all._\n");
        }
        self.text
    }
}

/// Text that stays text, in a table's cell or outside one.
fn escaped(text: &str) -> String {
    let mut characters: Vec<_> =
        printable(text).chars().take(MOST_CHARACTERS_IN_A_CELL + 1).collect();
    if let Some(last) = characters.get_mut(MOST_CHARACTERS_IN_A_CELL) {
        *last = '…';
    }
    let is_word = |index: usize| characters.get(index).is_some_and(|c| c.is_alphanumeric());
    let mut safe = String::new();
    for (index, &c) in characters.iter().enumerate() {
        match c {
            '<' => safe += "&lt;",
            '>' => safe += "&gt;",
            '&' => safe += "&amp;",
            '|' | '`' | '\\' => safe += &format!("&#{};", u32::from(c)),
            '_' if is_word(index.wrapping_sub(1)) && is_word(index + 1) => safe.push(c),
            '*' | '_' | '[' | ']' | '~' | '$' => safe.extend(['\\', c]),
            _ => safe.push(c),
        }
    }
    safe
}

/// A name or path. In `<code>`, GitHub makes no mention or link of it either.
fn code(text: &str) -> String {
    format!("<code>{}</code>", escaped(text))
}

/// A sentence whose code is in backticks.
fn prose(text: &str) -> String {
    let pieces: Vec<_> = text.split('`').collect();
    if pieces.len() % 2 == 0 || text.len() > MOST_CHARACTERS_IN_A_CELL {
        return escaped(text);
    }
    let styles = [escaped, code].into_iter().cycle();
    pieces.into_iter().zip(styles).map(|(piece, style)| style(piece)).collect()
}

/// A first line, and labelled ones under it.
fn stacked(first: &str, details: &[(&str, &str)]) -> String {
    let details = details.iter().map(|(label, text)| format!("<br>_{label}:_ {}", prose(text)));
    std::iter::once(prose(first)).chain(details).collect()
}
