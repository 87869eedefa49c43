//! What the executor hands to the analysis, which makes a kernel's report of it.

use std::collections::BTreeMap;

use crate::{Operation, Space};

records! {
    /// What the launches of one kernel did. An instruction is known by its offset in the PTX text.
    pub struct Execution {
        /// How many launches it sums.
        pub launches: u64,
        /// Their blocks.
        pub blocks: u64,
        /// The warps of those.
        pub warps: u64,
        /// How often each instruction ran.
        pub instructions: BTreeMap<u32, Runs>,
        /// What each instruction asked of global or shared memory.
        pub accesses: Vec<Traffic>,
        /// The most atomic updates of one sector, summed over the launches.
        pub serial_updates: u64,
        /// Whether a trap or a deadlock ended a launch before all its blocks had run.
        pub is_cut_short: bool,
        /// What went wrong. Of two of one kind, the first says more.
        pub defects: Vec<Defect>,
        /// What was not checked, and why.
        pub notes: Vec<String>,
    }

    /// How often something ran.
    #[derive(Copy, Eq)]
    pub struct Runs {
        /// By a warp, or a part of one.
        pub warps: u64,
        /// By a thread.
        pub threads: u64,
    }

    /// One instruction's accesses to one space.
    pub struct Traffic {
        /// The instruction.
        pub offset: u32,
        /// Global or shared.
        pub space: Space,
        /// What it does there.
        pub operation: Operation,
        /// Requests by a warp.
        pub requests: u64,
        /// Their sectors or wavefronts.
        pub cost: u64,
        /// The least that their bytes could cost.
        pub ideal: u64,
        /// What no better layout would save.
        pub unavoidable: u64,
        /// Their passes through L1, with the turns that atomics on one word take.
        pub wavefronts: u64,
        /// The bytes that the lanes ask for.
        pub bytes: u64,
        /// Those that no earlier access of the block did.
        pub new_bytes: u64,
        /// The sectors that no earlier access of the block touched.
        pub new_sectors: u64,
        /// The sectors that no earlier block touched.
        pub dram_sectors: u64,
        /// Atomic updates. Those to different words of one sector in one request count once.
        pub updates: u64,
        /// Each lane's address in the costliest request, from an aligned start. `None` if it is not active.
        pub worst: Vec<Option<i64>>,
    }

    /// A fault that a run saw, with its first occurrence.
    pub struct Defect {
        /// Its kind.
        pub kind: DefectKind,
        /// What it is about, in words that hold no line, name or count.
        pub subject: String,
        /// Which thread did what, and to which element.
        pub description: String,
        /// How to mend it.
        pub suggestion: String,
        /// Whether it cannot change the result, as with two stores of one value.
        pub is_harmless: bool,
        /// Where it shows.
        pub place: Place,
        /// The other instruction that has a part in it, such as the earlier access of a race.
        pub other: Option<Place>,
        /// Words that lead up to its place, such as `the other access is at`.
        pub other_role: String,
        /// How many times a thread had it, or for a mismatch, the elements.
        pub count: u64,
        /// Lines that say more, such as the diagnosis of a mismatch.
        pub details: Vec<String>,
    }

    /// An instruction of a run.
    pub struct Place {
        /// The line of the PTX, or 0 for the kernel as a whole.
        pub line: u32,
        /// The offset in the text.
        pub offset: u32,
        /// The offsets of the `call` instructions that lead to it, innermost first.
        pub calls: Vec<u32>,
    }
}

choices! {
    /// The faults that a run finds, by the names of their rules.
    DefectKind {
        /// An access outside its buffer or array.
        #[default]
        OutOfBounds = "out-of-bounds",
        /// An address that is no multiple of its access's width.
        MisalignedAccess = "misaligned-access",
        /// A value that nothing wrote, at an address, a branch or an output.
        UninitializedRead = "uninitialized-read",
        /// Two accesses with no order between them.
        DataRace = "data-race",
        /// A barrier that only some threads reach.
        DivergentBarrier = "divergent-barrier",
        /// Threads that wait for what cannot come.
        Deadlock = "deadlock",
        /// A member mask that does not match the lanes.
        BadWarpMask = "bad-warp-mask",
        /// A `trap`, or an assertion that fails.
        Trap = "trap",
        /// A buffer that differs from what it should hold.
        OutputMismatch = "output-mismatch",
    }
}

impl Execution {
    /// Adds another launch of the same kernel.
    pub fn add(&mut self, other: Self) {
        self.launches += other.launches;
        self.blocks += other.blocks;
        self.warps += other.warps;
        self.is_cut_short |= other.is_cut_short;
        self.serial_updates += other.serial_updates;
        for (offset, runs) in other.instructions {
            self.instructions.entry(offset).or_default().add(runs);
        }
        let key = |it: &Traffic| (it.offset, it.space, it.operation);
        for traffic in other.accesses {
            match self.accesses.binary_search_by_key(&key(&traffic), key) {
                Ok(index) => self.accesses[index].add(&traffic),
                Err(index) => self.accesses.insert(index, traffic),
            }
        }
        for defect in other.defects {
            let is_same = |it: &&mut Defect| {
                (it.kind, &it.subject, it.place.offset)
                    == (defect.kind, &defect.subject, defect.place.offset)
            };
            match self.defects.iter_mut().find(is_same) {
                Some(known) => known.count += defect.count,
                None => self.defects.push(defect),
            }
        }
        for note in other.notes {
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
    }

    /// Whether a defect can change the result.
    pub fn has_defect(&self) -> bool {
        self.defects.iter().any(|defect| !defect.is_harmless)
    }
}

impl Runs {
    /// Adds more runs.
    pub fn add(&mut self, other: Self) {
        self.warps += other.warps;
        self.threads += other.threads;
    }
}

impl Traffic {
    /// Adds another's counts, and keeps its own `worst`.
    pub fn add(&mut self, other: &Self) {
        self.requests += other.requests;
        self.cost += other.cost;
        self.ideal += other.ideal;
        self.unavoidable += other.unavoidable;
        self.wavefronts += other.wavefronts;
        self.bytes += other.bytes;
        self.new_bytes += other.new_bytes;
        self.new_sectors += other.new_sectors;
        self.dram_sectors += other.dram_sectors;
        self.updates += other.updates;
    }
}
