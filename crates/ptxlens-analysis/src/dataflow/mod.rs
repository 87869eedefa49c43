//! Data-flow analyses over SSA form. Each is computed once from those before it, and none recurses on the input.

mod arrays;
mod demand;
mod divisions;
mod fragments;
mod induction;
mod locals;
mod numbering;
mod promotion;
mod sites;
mod spaces;
mod taint;
mod uniformity;
mod versions;

pub(crate) use arrays::Arrays;
pub(crate) use demand::{Demand, demands};
pub(crate) use divisions::{is_fast_path, only_steers};
pub(crate) use fragments::Fragment;
pub(crate) use induction::{Counter, Inductions, is_invariant};
pub(crate) use locals::{REDUCTION_TABLE, indexed_locals};
pub(crate) use promotion::promotions;
pub(crate) use sites::{Site, SiteId, Sites, find_sites, first_site_from};
pub(crate) use spaces::Spaces;
pub(crate) use taint::{Source, Taint};
pub(crate) use uniformity::{UniformIn, Uniformity};
pub(crate) use versions::{Versions, plain_loads, repeated_loads, versions};
