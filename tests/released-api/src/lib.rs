//! A client of every released item. Compiling it is the test: see "Compatibility" in `docs/contributing.md`.

// Nothing here runs, and a deprecated item is still there.
#![allow(unused, deprecated, irrefutable_let_patterns)]
// A promise about a feature that the manifest lacks would never be compiled.
#![deny(unexpected_cfgs)]

#[macro_use]
mod checks;
#[macro_use]
mod invocations;
#[rustfmt::skip]
#[allow(clippy::style, clippy::complexity, clippy::suspicious, reason = "generated")]
mod promises;
