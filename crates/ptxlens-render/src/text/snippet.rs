//! A line of a file with a mark under it, in the style of rustc.

use unicode_width::UnicodeWidthStr;

use super::TextOptions;
use super::page::{ACCENT, BAD, Page};
use crate::fit::{keep_end, keep_start, printable};

/// A place in a file.
#[derive(Clone, Copy, Debug)]
pub struct Snippet<'a> {
    /// The file's name.
    pub file: &'a str,
    /// Counted from 1.
    pub line: u32,
    /// In characters, counted from 1. 0 marks nothing.
    pub column: u32,
    /// The text of the line, if it is at hand.
    pub text: Option<&'a str>,
}

/// The place, and its line with the column marked. A long line is cut around the mark.
pub fn snippet_text(snippet: Snippet<'_>, options: &TextOptions) -> String {
    let mut page = Page::new(options);
    write(&mut page, snippet);
    page.text
}

/// Returns the width of the gutter.
pub(super) fn write(page: &mut Page, Snippet { file, line, column, text }: Snippet<'_>) -> usize {
    let number = line.to_string();
    let gutter = " ".repeat(number.len().max(2));
    let place =
        if column == 0 { format!("{file}:{line}") } else { format!("{file}:{line}:{column}") };
    page.put(&format!("{gutter}--> "), ACCENT).plain(&place).end_line();
    let Some(text) = text else { return gutter.len() };

    let room = page.width.saturating_sub(gutter.len() + 3);
    let shown = |part: &str| printable(&part.replace('\t', "    ")).into_owned();
    let split =
        text.char_indices().nth(column.saturating_sub(1) as usize).map_or(text.len(), |(at, _)| at);
    let (before, after) = (shown(&text[..split]), shown(&text[split..]));
    let before = keep_end(&before, room - after.width().min(room / 2));
    let after = keep_start(&after, room - before.width());
    page.put(&format!("{gutter} |"), ACCENT).end_line();
    page.put(&format!("{number:>0$} | ", gutter.len()), ACCENT)
        .plain(&before)
        .plain(&after)
        .end_line();
    page.put(&format!("{gutter} | "), ACCENT);
    if column > 0 {
        page.plain(&" ".repeat(before.width())).put("^", BAD);
    }
    page.end_line();
    gutter.len()
}
