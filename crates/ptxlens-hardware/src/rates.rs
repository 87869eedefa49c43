//! The cost model: how many cycles a card needs for counted work.
//!
//! Rates are per clock. Those of arithmetic follow from the card's peaks, and the clock from its f32 peak. The others:
//!
//! - A multiprocessor has four schedulers and 16 special function units, and 32 load/store units on the V100, A100, H100
//!   and B200 or else 16 (the block diagrams of NVIDIA's architecture whitepapers).
//! - L1 and shared memory serve one wavefront a clock (Nsight Compute's Kernel Profiling Guide).
//! - L2 moves 2,048 bytes a clock on the V100 and 5,120 on the A100 (the A100 whitepaper). The H100 is taken to have
//!   the A100's. No figure is published for the other cards, which get an estimate of 32 bytes a multiprocessor.
//! - Each 64-byte slice of L2 makes one atomic update a clock, and so does one address (the GK110 whitepaper).

use ptxlens_report::{Counts, Resource, Unit};

use crate::access::SECTOR_BYTES;
use crate::{Gpu, WARP_SIZE};

const SCHEDULERS: f64 = 4.0;
const SPECIAL_FUNCTION_UNITS: f64 = 16.0;
const L2_SLICE_BYTES: f64 = 64.0;
const L2_BYTES_PER_MULTIPROCESSOR: f64 = 32.0;

/// What the part of a card that runs some work does in one clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rates {
    gpu: Gpu,
    /// Those that have a block to run.
    multiprocessors: f64,
    /// The part of L2 and DRAM that the work has.
    share_of_card: f64,
    gigahertz: f64,
    /// In warp instructions for one multiprocessor.
    f32_rate: f64,
    f64_rate: f64,
    f16_rate: f64,
    request_rate: f64,
    l2_bytes: f64,
}

impl Rates {
    /// For one block, on a card that is full of others like it.
    pub fn per_block(gpu: Gpu) -> Self {
        Self::new(gpu, 1.0, 1.0 / f64::from(gpu.multiprocessors()))
    }

    /// For a launch of so many blocks.
    pub fn per_launch(gpu: Gpu, blocks: u64) -> Self {
        Self::new(gpu, blocks.clamp(1, gpu.multiprocessors().into()) as f64, 1.0)
    }

    fn new(gpu: Gpu, multiprocessors: f64, share_of_card: f64) -> Self {
        let (arch, all) = (gpu.arch().number(), f64::from(gpu.multiprocessors()));
        let f32_lanes = if arch <= 80 { 64.0 } else { 128.0 };
        let peak = |unit| gpu.peak_gflops(unit).unwrap_or(f64::INFINITY);
        let gigahertz = peak(Unit::F32) / (2.0 * f32_lanes * all);
        let fmas = |unit| peak(unit) / (2.0 * gigahertz * all * f64::from(WARP_SIZE));
        Self {
            gpu,
            multiprocessors,
            share_of_card,
            gigahertz,
            f32_rate: fmas(Unit::F32),
            f64_rate: fmas(Unit::F64),
            // The peak is for instructions on pairs.
            f16_rate: fmas(Unit::F16) / 2.0,
            request_rate: if matches!(arch, 70 | 80 | 90 | 100) { 1.0 } else { 0.5 },
            l2_bytes: match arch {
                70 => 2048.0,
                80 | 90 => 5120.0,
                _ => L2_BYTES_PER_MULTIPROCESSOR * all,
            },
        }
    }

    /// The clock, at which the peaks hold.
    pub fn gigahertz(&self) -> f64 {
        self.gigahertz
    }

    /// The cycles that one resource needs.
    pub fn cycles(&self, counts: &Counts, resource: Resource) -> f64 {
        let on_multiprocessors = |cycles: f64| cycles / self.multiprocessors;
        let on_card = |cycles: f64| cycles / self.share_of_card;
        let bytes = |sectors: f64| sectors * f64::from(SECTOR_BYTES);
        match resource {
            Resource::Issue => {
                on_multiprocessors((counts.warp_instructions + counts.spill_requests) / SCHEDULERS)
            }
            Resource::F32 => on_multiprocessors(counts.f32_instructions / self.f32_rate),
            Resource::F64 => on_multiprocessors(counts.f64_instructions / self.f64_rate),
            Resource::F16 => on_multiprocessors(counts.f16_instructions / self.f16_rate),
            Resource::Special => on_multiprocessors(
                counts.special_instructions * f64::from(WARP_SIZE) / SPECIAL_FUNCTION_UNITS,
            ),
            Resource::Tensor => {
                let each =
                    counts.tensor_flops.iter().map(|(&unit, flops)| flops / self.tensor_rate(unit));
                on_multiprocessors(each.fold(0.0, |sum, cycles| sum + cycles))
            }
            Resource::LoadStore => {
                let wavefronts = counts.shared_load_wavefronts + counts.shared_store_wavefronts
                    - counts.merged_wavefronts
                    + counts.other_wavefronts;
                let requests = (counts.memory_requests + counts.spill_requests) / self.request_rate;
                on_multiprocessors(requests.max(wavefronts + counts.spill_requests))
            }
            Resource::L2 => on_card(bytes(counts.l2_sectors) / self.l2_bytes),
            Resource::Dram => {
                on_card(bytes(counts.dram_sectors) * self.gigahertz / self.gpu.bandwidth_gbs())
            }
            Resource::Atomics => {
                let spread = counts.atomic_updates * L2_SLICE_BYTES / self.l2_bytes;
                on_card(spread.max(counts.serial_updates))
            }
            _ => 0.0,
        }
    }

    /// The resource that needs the most cycles, and those cycles. Of equals, it is the one furthest out.
    pub fn bound(&self, counts: &Counts) -> (Resource, f64) {
        let all = Resource::ALL.iter().map(|&resource| (resource, self.cycles(counts, resource)));
        all.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
    }

    /// For one multiprocessor. Where the card has no peak for the unit, that of the nearest one stands in.
    fn tensor_rate(&self, unit: Unit) -> f64 {
        let nearest = if unit == Unit::TensorF64 { Unit::F64 } else { Unit::TensorF16 };
        let peak = self.gpu.peak_gflops(unit).or(self.gpu.peak_gflops(nearest));
        peak.unwrap_or(f64::INFINITY) / (self.gigahertz * f64::from(self.gpu.multiprocessors()))
    }
}
