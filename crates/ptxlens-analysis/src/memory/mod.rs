//! Global and shared accesses: where they are, what they cost, and how they are reported.

mod listing;
mod relayout;
mod reshape;

pub(crate) use listing::{coalesced_ratio, list};
pub(crate) use relayout::{Layout, Relayouts};
pub(crate) use reshape::{Better, Reshape, better_block, walks_its_row};
