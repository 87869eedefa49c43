//! Following a comparison: its listed elements, and its progress.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use ptxlens_render::cli::printable;
use ptxlens_tensor::{ElementComparison, Listing, Visitor};

/// A comparison that is over sooner shows no progress.
const PROGRESS_DELAY: Duration = Duration::from_millis(500);

/// Hands each listed element to `list` with its tensor's name, until that fails. With no listing, it shows progress.
pub struct Watcher<F, E> {
    list: F,
    listing: Listing,
    tensor: Option<String>,
    listed: Result<(), E>,
    bar: ProgressBar,
}

impl<F: FnMut(Option<&str>, &ElementComparison) -> Result<(), E>, E> Watcher<F, E> {
    pub fn new(listing: Listing, list: F) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% {msg}");
        let bar = ProgressBar::hidden().with_style(style.expect("the template is valid"));
        let bar = bar.with_finish(ProgressFinish::AndClear);
        Self { list, listing, tensor: None, listed: Ok(()), bar }
    }

    /// Clears the bar, and gives the error that ended the listing.
    pub fn finish(self) -> Result<(), E> {
        self.bar.finish_and_clear();
        self.listed
    }
}

impl<F: FnMut(Option<&str>, &ElementComparison) -> Result<(), E>, E> Visitor for Watcher<F, E> {
    fn element(&mut self, element: &ElementComparison) {
        if self.listed.is_ok() {
            self.listed = (self.list)(self.tensor.as_deref(), element);
        }
    }

    fn listing(&self) -> Listing {
        if self.listed.is_ok() { self.listing } else { Listing::Nothing }
    }

    fn tensor(&mut self, name: &str) {
        self.tensor = Some(name.to_owned());
        self.bar.set_message(printable(name).into_owned());
    }

    fn progress(&mut self, done: usize, total: usize) {
        // A bar would be drawn over a listing.
        if self.listing != Listing::Nothing || self.bar.elapsed() < PROGRESS_DELAY {
            return;
        }
        if self.bar.length().is_none() {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.update(|state| {
            state.set_len(total as u64);
            state.set_pos(done as u64);
        });
    }
}
