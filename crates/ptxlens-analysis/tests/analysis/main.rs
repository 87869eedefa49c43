//! Tests through the public API. They read as PTX.

#![cfg(test)]

mod accesses;
mod damaged;
mod defects;
mod hostile;
mod lanes_against_threads;
mod layers;
mod lines;
mod loops;
mod registers;
mod resources;
mod roofline;
mod rules;
mod support;
mod waste;
mod work;
