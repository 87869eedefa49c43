//! What only listings and plots need. It is worked out on request, and is no part of a stored report.

use crate::{SourceLocation, Space};

records! {
    /// A kernel line by line, and its figures as curves and pictures.
    pub struct Detail {
        /// The kernel's code, then that of each function that it calls.
        pub lines: Vec<CodeLine>,
        /// The places in the user's source that `lines` refer to.
        pub sources: Vec<SourceLocation>,
        /// Occupancy against registers per thread, at each count where it changes.
        pub occupancy_by_registers: Vec<(u64, f64)>,
        /// Occupancy against threads per block.
        pub occupancy_by_block: Vec<(u64, f64)>,
        /// Occupancy against bytes of shared memory per block, at each size where it changes.
        pub occupancy_by_shared: Vec<(u64, f64)>,
        /// The addresses of each access that a finding is about.
        pub lane_maps: Vec<LaneMap>,
    }

    /// An instruction, a label that is jumped to, or the start of a function.
    pub struct CodeLine {
        /// The line of the PTX.
        pub line: u32,
        /// Which of the three it is.
        pub kind: LineKind,
        /// The code with single spaces, or the function's name.
        pub text: String,
        /// An index into [`Detail::sources`].
        pub source: Option<u32>,
        /// An estimate of the registers that hold values here.
        pub live: Option<u32>,
        /// How many loops it is in.
        pub loop_depth: u32,
        /// Whether it is a branch that the lanes of a warp may take differently.
        pub is_divergent: bool,
    }

    /// One warp's addresses at its worst execution of an access.
    pub struct LaneMap {
        /// The rule whose finding it shows.
        pub rule: String,
        /// The line of the PTX.
        pub line: u32,
        /// Global or shared.
        pub space: Space,
        /// Bytes per lane.
        pub bytes: u32,
        /// As the code stands.
        pub now: Lanes,
        /// With the change that the finding suggests, if one was worked out.
        pub mended: Option<Lanes>,
    }

    /// The addresses of a warp, and what they cost.
    pub struct Lanes {
        /// For each of the 32 lanes, its address from an aligned start. `None` if it is not active.
        pub addresses: Vec<Option<i64>>,
        /// Sectors or wavefronts.
        pub cost: u32,
    }
}

choices! {
    /// What a line of a listing is.
    LineKind {
        /// An instruction.
        #[default]
        Instruction = "instruction",
        /// A label.
        Label = "label",
        /// The start of a called function.
        Function = "function",
    }
}
