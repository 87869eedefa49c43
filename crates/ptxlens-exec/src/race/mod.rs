//! Data races, by the happens-before order of PTX's memory model, whatever order the threads happened to run in.
//!
//! Each word keeps its last plain write and two later accesses, as in FastTrack (Flanagan and Freund, 2009) and HiRace
//! (Jacobson, Burtscher and Gopalakrishnan, 2024). Barriers order nearly all accesses, and that takes one comparison.
//! What fences, atomics and mbarriers order is a vector clock, [`Knowledge`], which most kernels never need.

mod clock;
mod knowledge;
mod record;
mod shadow;

pub(crate) use clock::{Clock, Observer, Published};
pub(crate) use knowledge::Knowledge;
pub(crate) use record::{Agent, Layout, Record};
pub(crate) use shadow::{Check, Conflict, Shadow};
