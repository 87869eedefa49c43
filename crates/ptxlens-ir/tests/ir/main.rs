//! Tests through the public API.

#![cfg(test)]

mod floats;
mod functions;
mod integers;
mod layouts;
mod support;
mod types;
