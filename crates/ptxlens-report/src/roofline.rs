use std::collections::BTreeMap;

use crate::SourceLocation;

records! {
    /// Arithmetic against global memory traffic. Bytes are those requested, before any cache.
    pub struct Roofline {
        /// `flops` over `bytes`.
        pub arithmetic_intensity: Option<f64>,
        /// The card's peak for `unit`.
        pub theoretical_peak_gflops: Option<f64>,
        /// Whether memory bounds it: by the kernel's `work`, which knows of caches, or else by the ridge point.
        pub memory_bound: Option<bool>,
        /// Floating-point operations per thread.
        pub flops: Option<f64>,
        /// The same by precision and unit.
        pub flops_by_unit: BTreeMap<Unit, f64>,
        /// Global bytes per thread.
        pub bytes: Option<f64>,
        /// If a trip count is unknown, the PTX line of the hot loop. The figures are then for one iteration of it.
        pub per_iteration_of: Option<u32>,
        /// Whether the counts rest on branches that could not be decided, or may differ from block to block.
        pub is_estimate: bool,
        /// The unit that needs the most time.
        pub unit: Option<Unit>,
        /// The card whose peaks are used.
        pub gpu: Option<String>,
        /// The card's memory bandwidth in GB/s.
        pub peak_bandwidth_gbs: Option<f64>,
        /// The intensity at which the card's arithmetic and bandwidth balance.
        pub ridge_point: Option<f64>,
        /// Why there is no intensity or no verdict.
        pub unknown: Option<String>,
    }

    /// A loop of the PTX. One source loop that is unrolled often leaves two.
    pub struct Loop {
        /// The PTX line of its first instruction.
        pub line: u32,
        /// The same place in the user's source.
        pub source: Option<SourceLocation>,
        /// 1 for an outermost loop.
        pub depth: u32,
        /// The most iterations that a thread of block 0 makes each time it enters.
        pub trip_count: Option<u64>,
        /// Whether other blocks may make another number.
        pub depends_on_block: bool,
        /// The trip count of thread 0 in terms of parameters, where it is not a number.
        pub trip_formula: Option<String>,
        /// Why `trip_count` is not known.
        pub unknown: Option<String>,
        /// Whether the lanes of a warp may leave it at different times.
        pub divergent: bool,
        /// Its part in the cycles of the kernel's `work`, from 0 to 1, with the loops inside it.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub share: Option<f64>,
    }
}

choices! {
    /// A precision and the hardware that computes in it.
    Unit {
        /// 16-bit floats on the ordinary cores.
        F16 = "f16",
        /// Single precision.
        #[default]
        F32 = "f32",
        /// Double precision.
        F64 = "f64",
        /// 4-bit floats on tensor cores.
        TensorF4 = "tensor-f4",
        /// 8-bit and 6-bit floats on tensor cores.
        TensorF8 = "tensor-f8",
        /// Integers on tensor cores, counted as FLOPs are.
        TensorInt = "tensor-int",
        /// f16 and bf16 on tensor cores.
        TensorF16 = "tensor-f16",
        /// tf32 on tensor cores.
        TensorTf32 = "tensor-tf32",
        /// f64 on tensor cores.
        TensorF64 = "tensor-f64",
        /// 4-bit integers on tensor cores.
        TensorInt4 = "tensor-int4",
    }
}
