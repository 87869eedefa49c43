//! Global and shared accesses: where they are, what they cost, and how they are reported.

mod listing;
mod locals;
mod relayout;
mod reshape;
mod sites;
mod versions;

pub(crate) use listing::{coalesced_ratio, list};
pub(crate) use locals::indexed_locals;
pub(crate) use relayout::{Layout, Relayouts};
pub(crate) use reshape::{Better, Reshape, better_block, walks_its_row};
pub(crate) use sites::{Site, SiteId, Sites, find_sites, first_site_from};
pub(crate) use versions::{VectorGroup, Versions, repeated_loads, vector_groups, versions};
