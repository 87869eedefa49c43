use std::sync::Arc;

use crate::{FunctionFrame, Requests, SourceLocation};

records! {
    /// A kernel's use of memory. Loads and stores are counted as instructions, by the space that they name.
    /// Without PTX, the counts are not known.
    pub struct Memory {
        /// Loads from global memory.
        pub global_loads: Option<u32>,
        /// Stores to global memory.
        pub global_stores: Option<u32>,
        /// Loads from shared memory.
        pub shared_loads: Option<u32>,
        /// Stores to shared memory.
        pub shared_stores: Option<u32>,
        /// Loads from local memory.
        pub local_loads: Option<u32>,
        /// Stores to local memory.
        pub local_stores: Option<u32>,
        /// Loads that name no space.
        pub generic_loads: Option<u32>,
        /// Stores that name no space.
        pub generic_stores: Option<u32>,
        /// Loads from constant memory.
        pub constant_loads: Option<u32>,
        /// `atom` and `red`, in any space.
        pub atomics: Option<u32>,
        /// Barriers, fences and waits.
        pub synchronizations: Option<u32>,
        /// Asynchronous and bulk copies.
        pub async_copies: Option<u32>,
        /// Ideal over actual sectors, among the global accesses whose cost is known.
        pub coalesced_ratio: Option<f64>,
        /// Entries of `accesses` whose cost is not known.
        pub unknown_accesses: Option<u32>,
        /// Static shared memory per block, as `ptxas -v` prints it.
        pub shared_bytes: Option<u64>,
        /// Declared `.local` memory per thread. ptxas may keep some of it in registers.
        pub local_bytes: Option<u64>,
        /// The stack frame per thread, from ptxas or a cubin.
        pub stack_bytes: Option<u64>,
        /// Bytes of spill stores in the kernel's own code. Only ptxas knows them.
        pub spill_store_bytes: Option<u64>,
        /// Bytes of spill loads in the kernel's own code. Only ptxas knows them.
        pub spill_load_bytes: Option<u64>,
        /// The called functions that have a stack frame or spill. Only ptxas knows them.
        pub called_frames: Vec<FunctionFrame>,
        /// The largest allocation of tensor memory, in columns.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub tensor_columns: Option<u32>,
        /// Block barriers in use.
        pub barriers: u32,
    }

    /// One instruction's access to one space.
    // Accesses are most of a report, so they share their texts.
    pub struct Access {
        /// The line of the PTX.
        pub line: u32,
        /// The space, traced where the instruction names none.
        pub space: Space,
        /// What it does there.
        pub operation: Operation,
        /// Bytes per thread.
        pub bytes: Option<u32>,
        /// What `cost` counts. `None` for a generic address.
        pub metric: Option<Metric>,
        /// The cost for the first warp of block 0 that runs it, on its first pass. Where only a run knows it, the mean.
        pub cost: Option<u32>,
        /// The least that the bytes asked for could cost, at the merged width if there is one.
        pub ideal: Option<u32>,
        /// The width of the one access that ptxas makes of this and its neighbours. `cost` is then that of all.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub merged_bytes: Option<u32>,
        /// The line of the neighbour that has this one's cost. Its own `cost` and `ideal` are then 0.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub merged_into: Option<u32>,
        /// Another warp or a later pass, if one is further from its ideal.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub worst: Option<Box<WorstCase>>,
        /// In a run, all its requests.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub executed: Option<Box<Requests>>,
        /// Why `cost` is not known.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub unknown: Option<Arc<str>>,
        /// Why a later pass or call has no cost, though the first has. `worst` does not cover it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub later_unknown: Option<Arc<str>>,
        /// What `cost` takes for granted.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub assumptions: Vec<Assumption>,
        /// How many loops it is in.
        pub loop_depth: u32,
        /// The same place in the user's source.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub source: Option<SourceLocation>,
    }

    /// The costliest execution of an access that was followed.
    pub struct WorstCase {
        /// Its cost.
        pub cost: u32,
        /// Its ideal.
        pub ideal: u32,
        /// The warp, counted from 0.
        pub warp: u32,
        /// The iteration of the innermost loop, counted from 0.
        pub iteration: u64,
    }
}

choices! {
    /// The state space of an access.
    Space {
        /// Device memory.
        #[default]
        Global = "global",
        /// The block's shared memory.
        Shared = "shared",
        /// An address whose space could not be traced.
        Generic = "generic",
    }

    /// What an access does.
    Operation {
        /// It reads.
        #[default]
        Load = "load",
        /// It writes.
        Store = "store",
        /// `atom` or `red`.
        Atomic = "atomic",
    }

    /// The unit of an access's cost.
    Metric {
        /// Distinct 32-byte sectors of global memory.
        #[default]
        Sectors = "sectors",
        /// Passes through the 32 banks of shared memory.
        Wavefronts = "wavefronts",
    }

    /// Something that a cost takes for granted.
    Assumption {
        /// A bounds check against an unknown size passes.
        #[default]
        InBounds = "in-bounds",
        /// An unknown offset that the whole warp shares is aligned.
        Aligned = "aligned",
        /// Every lane takes a branch that depends on its own data.
        AllLanes = "all-lanes",
        /// The lanes' spacing depends on the block index, so other blocks may cost more or less.
        BlockZero = "block-zero",
        /// Block 0 was not seen to run it, so the cost is for any block and iteration that does.
        AnyBlock = "any-block",
        /// The lanes of a `wmma` access, whose layout is not documented, each move a piece of one row.
        FragmentRows = "fragment-rows",
    }
}
