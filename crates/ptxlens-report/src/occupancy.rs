records! {
    /// How many blocks and warps fit on one multiprocessor.
    pub struct Occupancy {
        /// Resident blocks. 0 means that the launch fails.
        pub blocks_per_sm: u32,
        /// Resident warps.
        pub warps_per_sm: u32,
        /// The most warps that a multiprocessor holds.
        pub max_warps_per_sm: u32,
        /// `warps_per_sm` over `max_warps_per_sm`.
        pub occupancy: f64,
        /// The resources that leave no room for one more block.
        pub limiters: Vec<Limiter>,
        /// What would make room for one more block, if using less can.
        pub next_step: Option<OccupancyStep>,
        /// The largest block size that gives the highest occupancy.
        pub best_block: Option<BestBlock>,
        /// Whether dynamic shared memory of unknown size, or linking, may make it lower.
        pub is_upper_bound: bool,
        /// The occupancy at the two ends of an estimated register range, where they differ.
        pub range: Option<[f64; 2]>,
    }

    /// The most that a kernel may use to reach the next occupancy. What need not change is `None`.
    pub struct OccupancyStep {
        /// Registers per thread.
        pub registers: Option<u32>,
        /// Shared memory per block, static and dynamic.
        pub shared_bytes: Option<u64>,
        /// Barriers per block.
        pub barriers: Option<u32>,
        /// The occupancy that this gives.
        pub occupancy: f64,
    }

    /// A block size and its occupancy.
    pub struct BestBlock {
        /// Threads per block.
        pub threads: u32,
        /// The occupancy that it gives.
        pub occupancy: f64,
    }
}

choices! {
    /// A resource that limits occupancy.
    Limiter {
        /// The register file.
        #[default]
        Registers = "registers",
        /// Shared memory.
        SharedMemory = "shared memory",
        /// The warps that a multiprocessor holds.
        Warps = "warps",
        /// The blocks that a multiprocessor holds.
        Blocks = "blocks",
        /// Block barriers, from sm_90 on.
        Barriers = "barriers",
        /// The block is larger than the hardware or the kernel's launch bounds allow.
        BlockSize = "block size",
        /// Columns of tensor memory, from sm_100 on.
        TensorMemory = "tensor memory",
    }
}
