//! The abstract domain: what can be said of one SSA value for all threads of a block at once.
//!
//! A [`Column`] is a concrete integer for each thread, and a [`Mask`] a set of threads. A [`Sum`] adds unknowns to a
//! column, and a [`Condition`] is a predicate that is partly decided. [`Abstract`] is the lattice over them. All are
//! small ids into one [`Domain`], which hash-conses them, so equal values have equal ids.

mod arithmetic;
mod assumptions;
mod bits;
mod columns;
mod conditions;
mod formula;
mod intern;
mod masks;
mod provenance;
mod queries;
mod sums;
mod value;

pub(crate) use assumptions::Assumptions;
pub(crate) use columns::{Column, Offsets, WARP, Width};
pub(crate) use conditions::{Condition, NormalForm, Relation, Threads};
pub(crate) use masks::Mask;
pub(crate) use provenance::Provenance;
pub(crate) use queries::{Sample, WarpAccess};
pub(crate) use sums::{Domain, Meaning, Sum, Terms};
pub(super) use value::Abstract;
