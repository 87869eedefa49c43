#![doc = include_str!("../README.md")]

mod binary;
mod error;
mod log;
mod ptxas;
mod triton;

pub use binary::{
    BinaryError, Container, Cubin, CubinKernel, EmbeddedPtx, ImageKind, Module, read_binary,
};
pub use error::Error;
pub use log::Log;
pub use ptxas::Ptxas;
pub use triton::{TritonMetadata, TritonParameter};
