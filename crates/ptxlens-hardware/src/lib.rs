#![doc = include_str!("../README.md")]

mod access;
mod arch;
mod block;
mod cards;
mod curves;
mod gpu;
mod grid;
mod occupancy;
mod rates;
mod warp;

pub use access::{AccessPattern, Cost, SECTOR_BYTES};
pub use arch::{Arch, Limits};
pub use block::{Block, MAX_THREADS_PER_BLOCK};
pub use curves::{OccupancyCurves, occupancy_curves};
pub use gpu::Gpu;
pub use grid::Grid;
pub use occupancy::{MAX_REGISTERS, Resources, occupancy, register_limit};
pub use ptxlens_report as report;
pub use ptxlens_report::ValueError;
pub use rates::Rates;
pub use warp::{WARP_SIZE, distinct, lanes};
