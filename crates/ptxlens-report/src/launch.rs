use std::collections::BTreeMap;

records! {
    /// How a kernel is taken to be launched.
    pub struct Launch {
        /// What tells it from the kernel's other launches, if it has several.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub name: Option<String>,
        /// Threads per block in x, y and z.
        pub block: [u32; 3],
        /// Where `block` comes from.
        pub block_source: BlockSource,
        /// Whether `block` is only assumed.
        pub block_assumed: bool,
        /// Blocks in x, y and z, if they were given.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub grid: Option<[u32; 3]>,
        /// Dynamic shared memory per block. `None` if the kernel uses some and its size was not given.
        pub dynamic_shared_bytes: Option<u64>,
        /// Whether that size is from Triton's metadata, and so a result of compiling the kernel.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        pub dynamic_shared_from_triton: bool,
        /// The limit on registers that was given, as nvcc's `-maxrregcount` sets it.
        pub max_registers: Option<u32>,
        /// The parameter values that were given and used, as `index` or `index+offset`.
        pub arguments: BTreeMap<String, i64>,
    }
}

choices! {
    /// Where a block size comes from.
    BlockSource {
        /// A flag or a setting.
        Given = "given",
        /// The kernel's `.reqntid`.
        Reqntid = "reqntid",
        /// The warp count in Triton's metadata.
        Triton = "triton",
        /// The kernel's `.maxntid`, which is only a bound.
        Maxntid = "maxntid",
        /// Nothing says.
        #[default]
        Default = "default",
    }
}
