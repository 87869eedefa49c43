/// A setting that could not be read from its text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not {expected}")]
pub struct ValueError {
    text: String,
    expected: String,
}

impl ValueError {
    /// `expected` completes "`text` is not ...".
    pub fn new(text: &str, expected: impl Into<String>) -> Self {
        Self { text: text.to_owned(), expected: expected.into() }
    }

    /// For a word that is none of `names`. It suggests the closest.
    pub fn misspelt<'n>(text: &str, what: &str, names: impl IntoIterator<Item = &'n str>) -> Self {
        let likeness = |name: &&str| {
            strsim::jaro_winkler(text, name) + f64::from(u8::from(name.contains(text)))
        };
        let closest = names.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        Self::new(
            text,
            closest.map_or(what.to_owned(), |name| format!("{what}; did you mean `{name}`?")),
        )
    }
}
