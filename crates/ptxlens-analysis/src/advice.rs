//! Asks for settings in the caller's own words, and remembers which were asked for.

use std::cell::RefCell;
use std::collections::BTreeSet;

use ptxlens_report::{Setting, Vocabulary};

pub(crate) struct Advice {
    vocabulary: Vocabulary,
    needs: RefCell<BTreeSet<Setting>>,
}

impl Advice {
    pub(crate) fn new(vocabulary: Vocabulary) -> Self {
        Self { vocabulary, needs: RefCell::default() }
    }

    /// The name of a setting that would give a better answer.
    pub(crate) fn ask_for(&self, setting: Setting) -> String {
        self.needs.borrow_mut().insert(setting);
        self.vocabulary.name(setting)
    }

    pub(crate) fn needs(&self) -> Vec<Setting> {
        self.needs.borrow().iter().copied().collect()
    }
}
