//! Decoded PTX.

pub mod scalar;
