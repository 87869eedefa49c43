#![doc = include_str!("../README.md")]

// The formats.
mod diagnostics;
mod html;
mod markdown;
mod text;

// What they share.
mod changes;
mod figures;
mod findings;
mod fit;
mod listing;
mod name;
mod sources;
mod words;

pub use diagnostics::Diagnostics;
pub use html::{HtmlOptions, diff_html, html};
pub use markdown::{diff_markdown, markdown};
pub use sources::SourceLines;
pub use text::{TextOptions, View, annotated, diff_text, text};

/// For the `ptxlens` program alone, which pins this crate's exact version. Any release may change it.
#[doc(hidden)]
pub mod cli {
    pub use crate::fit::printable;
    pub use crate::name::whole_name;
    pub use crate::text::{Snippet, occupancy_text, snippet_text};
}
