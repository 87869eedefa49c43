//! A front end's command or option, as a page shows it.

use askama::Template;
use ptxlens_report::{Control, Vocabulary};

/// A front end's own name is something to type, so it is set as code. Plain words are not.
#[derive(Template)]
#[template(
    ext = "html",
    source = "{% if is_code %}<code>{{ name }}</code>{% else %}{{ name }}{% endif %}"
)]
pub(super) struct ControlName {
    name: String,
    is_code: bool,
}

impl ControlName {
    pub(super) fn new(control: Control, vocabulary: Vocabulary) -> Self {
        let name = vocabulary.control(control);
        Self { is_code: name != control.to_string(), name: name.replace('`', "") }
    }
}

impl askama::filters::HtmlSafe for ControlName {}
