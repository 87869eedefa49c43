//! What makes a kernel wrong: races, bad addresses, reads that come too early, and barriers out of place.
//!
//! Most searches read the log of the symbolic run. Each gives a witness, and the [`Certainty`] of it.

mod alignment;
mod bounds;
mod certainty;
mod copies;
mod divergent_barriers;
mod footprint;
mod grid_order;
mod idle_barriers;
mod races;
mod truncation;
mod undecided;
mod uninitialized;
mod updates;
mod warp_masks;

pub(crate) use alignment::{Misalignment, misaligned_accesses};
pub(crate) use bounds::overruns;
pub(crate) use certainty::Certainty;
pub(crate) use copies::early_reads;
pub(crate) use divergent_barriers::divergent_barriers;
pub(crate) use grid_order::loads_after_grid_wait;
pub(crate) use idle_barriers::{Side, idle_barriers};
pub(crate) use races::{Party, Race, Scope, races};
pub(crate) use truncation::truncated_products;
pub(crate) use undecided::undecided_pairs;
pub(crate) use uninitialized::{Use, unset_registers, unset_shared_reads};
pub(crate) use updates::updates_by_every_block;
pub(crate) use warp_masks::{MaskFault, mask_faults};
