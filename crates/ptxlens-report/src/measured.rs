use crate::RegisterSource;

records! {
    /// A kernel's resources as NVIDIA's tools give them. They take the place of the estimates.
    pub struct Measured {
        /// The tool or file that they come from.
        pub source: RegisterSource,
        /// The version of ptxas, such as `13.5.37`.
        pub ptxas_version: Option<String>,
        /// Whether they are from before linking, which can only raise them.
        pub is_lower_bound: bool,
        /// Registers per thread.
        pub registers: u32,
        /// Static shared memory per block.
        pub shared_bytes: Option<u64>,
        /// Block barriers.
        pub barriers: Option<u32>,
        /// The kernel's own stack frame. A cubin's includes those of the functions that it calls.
        pub stack_bytes: Option<u64>,
        /// Bytes of spill stores in the kernel's own code.
        pub spill_store_bytes: Option<u64>,
        /// Bytes of spill loads in the kernel's own code.
        pub spill_load_bytes: Option<u64>,
        /// The block that the kernel requires, if the source records it.
        pub required_block: Option<[u32; 3]>,
        /// Its launch bound, if the source records it.
        pub largest_block: Option<[u32; 3]>,
        /// The most registers that ptxas was allowed, if the source records it.
        pub register_limit: Option<u32>,
        /// The device functions compiled with it. Those that it cannot reach are passed over.
        pub functions: Vec<FunctionFrame>,
    }

    /// The stack frame and spills of a device function.
    pub struct FunctionFrame {
        /// Its name in the PTX.
        pub name: String,
        /// In a report, its C++ or Rust name, or `name` again.
        pub demangled_name: String,
        /// Its stack frame.
        pub stack_bytes: u64,
        /// Bytes of its spill stores.
        pub spill_store_bytes: u64,
        /// Bytes of its spill loads.
        pub spill_load_bytes: u64,
    }
}
