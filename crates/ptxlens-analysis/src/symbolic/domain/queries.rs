//! Questions about addresses that a run has recorded.

use ptxlens_hardware::{Cost, lanes};

use super::Provenance;
use super::columns::{Column, Offsets, WARP};
use super::masks::Mask;
use super::sums::{Domain, Sum, Term};

/// One warp's execution of an access.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    pub(crate) cost: Cost,
    pub(crate) warp: u32,
    pub(crate) iteration: u64,
    /// The addresses and the active threads of the whole block at that time.
    pub(crate) address: Sum,
    pub(crate) active: Mask,
}

/// The known part of each lane's address, and the lanes that take part.
#[derive(Clone, Copy)]
pub(crate) struct WarpAccess {
    pub(crate) addresses: [i64; WARP],
    pub(crate) active: u32,
}

impl Domain {
    pub(crate) fn warp_access(&self, sample: Sample) -> WarpAccess {
        let warp = sample.warp as usize;
        WarpAccess {
            addresses: self.columns.of_warp(sample.address.column, warp),
            active: self.masks.warps(sample.active)[warp],
        }
    }

    /// The bytes from each active lane to the next, if that is the same for all.
    pub(crate) fn lane_stride(&self, sample: Sample) -> Option<i64> {
        let WarpAccess { addresses, active } = self.warp_access(sample);
        let mut differences = lanes(active)
            .zip(lanes(active).skip(1))
            .map(|(a, b)| addresses[b].wrapping_sub(addresses[a]));
        differences.next().filter(|&first| differences.all(|difference| difference == first))
    }

    /// Whether its unknown part is the same for every thread.
    pub(crate) fn has_only_block_unknowns(&self, sum: Sum) -> bool {
        self.terms(sum).iter().all(|term| {
            term.factor.offsets == Offsets::ZERO && !self.symbols[term.symbol].is_per_warp
        })
    }

    pub(crate) fn is_multiple(&self, sum: Sum, bytes: u32) -> bool {
        self.columns.zero_bits(sum.column).min(self.zero_bits_of_unknowns(sum))
            >= bytes.trailing_zeros()
    }

    /// Whether every lane's address is a multiple of `bytes`, given that the pointer in it is.
    pub(crate) fn is_aligned(&self, address: Sum, bytes: u32) -> bool {
        self.is_multiple(address.column.into(), bytes)
            && self.are_unknowns_aligned(address, bytes, true)
    }

    /// Whether the unknowns add a multiple of `bytes`. With `has_pointer`, one of them may be the pointer itself.
    pub(in crate::symbolic) fn are_unknowns_aligned(
        &self,
        address: Sum,
        bytes: u32,
        has_pointer: bool,
    ) -> bool {
        let mut loose = self
            .terms(address)
            .iter()
            .filter(|term| self.columns.zero_bits(term.factor) < bytes.trailing_zeros());
        let is_pointer = |term: &Term| {
            term.factor == Column::of(1)
                && matches!(
                    self.symbols[term.symbol].provenance,
                    Provenance::Address | Provenance::Parameter(_)
                )
        };
        loose.next().is_none_or(|first| has_pointer && is_pointer(first) && loose.next().is_none())
    }
}
