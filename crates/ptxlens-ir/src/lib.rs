//! Decoded PTX.

pub mod cfg;
pub mod index;
pub mod scalar;
