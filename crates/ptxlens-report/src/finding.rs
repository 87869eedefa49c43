use std::fmt;

use crate::{Operation, OtherPlace, SourceLocation, Space};

records! {
    /// One piece of muda.
    pub struct Finding {
        /// The rule that found it, such as `bank-conflict`.
        pub rule: String,
        /// How much it matters.
        pub level: Level,
        /// The kind of waste.
        pub muda_type: MudaType,
        /// The line of the PTX.
        pub line: Option<u32>,
        /// The same place in the user's source.
        pub source: Option<SourceLocation>,
        /// The calls through which that place was inlined, innermost first.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub called_from: Vec<SourceLocation>,
        /// For a defect of a run, another instruction that has a part in it.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub other: Option<Box<OtherPlace>>,
        /// For a defect of a run, how many times a thread had it, or how many elements differ.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub occurrences: Option<u64>,
        /// Lines of plain text that say more, such as the diagnosis of a mismatch.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub details: Vec<String>,
        /// What is wrong.
        pub description: String,
        /// What it costs.
        pub impact: String,
        /// How to mend it.
        pub suggestion: String,
        /// What it is about, in words that hold no line, name or count, such as `4-byte global load`.
        /// With `rule`, it identifies the finding from one build to the next. Several findings can share both.
        pub subject: String,
        /// How bad it is, for comparing findings of one rule and subject. Unrolling does not change it.
        pub cost: Option<f64>,
        /// The instructions that it stands for, such as the unrolled copies of one source line.
        pub copies: u32,
        /// For waste, the cycles that its code needs over those of the kernel's `work`, from 0 to 1.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub share: Option<f64>,
        /// The first `rule_revision` that could have found it.
        #[serde(skip_serializing_if = "crate::is_zero")]
        pub since: u32,
        /// Whether it rests on estimated registers.
        pub rests_on_estimate: bool,
        /// What its rule reads. Two analyses that differ in one of these may differ in this finding too.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub depends_on: Vec<Dependency>,
        /// The figure of the kernel that this waste raises. Rules that share one can report the same fault.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub raises: Option<Figure>,
        /// The kind of access that `subject` names, if it names one.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub access: Option<AccessKind>,
    }

    /// What an access is, apart from where it stands.
    #[derive(Copy, Eq, PartialOrd, Ord, Hash)]
    pub struct AccessKind {
        /// Its state space.
        pub space: Space,
        /// What it does there.
        pub operation: Operation,
        /// Bytes per thread.
        pub bytes: u32,
    }
}

impl Finding {
    /// Whether it is a defect or a mismatch that a run saw, and that fails it.
    pub fn fails_run(&self) -> bool {
        self.occurrences.is_some() && self.level == Level::Error
    }
}

/// `4-byte global load`
impl fmt::Display for AccessKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-byte {} {}", self.bytes, self.space, self.operation)
    }
}

choices! {
    /// How much a finding matters, least first.
    Level {
        /// Worth knowing.
        Note = "note",
        /// It costs time.
        #[default]
        Warning = "warning",
        /// The kernel is wrong or cannot launch.
        Error = "error",
    }

    /// The kinds of waste.
    MudaType {
        /// Data moved without need.
        #[default]
        Transport = "Transport",
        /// Threads kept waiting.
        Waiting = "Waiting",
        /// More work than the result needs.
        Overprocessing = "Overprocessing",
        /// Wrong results or failed launches.
        Defects = "Defects",
    }

    /// Something that a rule reads.
    Dependency {
        /// The instructions, which a kernel without PTX lacks.
        #[default]
        Code = "code",
        /// Addresses, branches and trip counts, which follow from the block and the arguments.
        Launch = "launch",
        /// Whether the block is known or only assumed.
        KnownBlock = "known-block",
        /// The register count and the spills, estimated or exact.
        Registers = "registers",
        /// The stack frame, which only ptxas or a cubin gives.
        Stack = "stack",
        /// Occupancy, which follows from the registers, the block and the shared memory.
        Occupancy = "occupancy",
    }

    /// A figure of a kernel that waste can raise.
    Figure {
        /// The sectors of its global accesses.
        #[default]
        Sectors = "sectors",
        /// The wavefronts of its shared accesses.
        Wavefronts = "wavefronts",
        /// The bytes that it spills.
        Spills = "spills",
    }
}
