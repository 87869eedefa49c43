//! The executor through its public interface, on small kernels whose results are known.

#![cfg(test)]

mod asynchronous;
mod control;
mod defects;
mod hostile;
mod matrices;
mod memory;
mod races;
mod support;
mod threads;
mod warps;
