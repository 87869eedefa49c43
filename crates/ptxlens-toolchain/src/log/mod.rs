//! The figures in the verbose output of ptxas and nvlink.

mod line;
mod reader;

use std::collections::{BTreeSet, HashMap};

use ptxlens_report::{FunctionFrame, Measured, RegisterSource, build};

pub(crate) use self::line::version;
use self::line::{Line, Usage};
use self::reader::Reader;
use crate::Error;

/// For sm_90 alone, nvlink adds what the driver reserves to a kernel that has shared memory. ptxas never does.
const RESERVED_SHARED_BYTES: u64 = 1024;

/// The kernels in the output of `ptxas -v`, `nvcc -Xptxas -v` or `nvcc --resource-usage`.
#[derive(Clone, Debug, Default)]
pub struct Log {
    entries: Vec<Entry>,
    by_name: HashMap<String, Vec<usize>>,
    runs: Vec<Run>,
    pub(crate) version: Option<String>,
    /// Whether ptxas was given `-c`, which its output does not say.
    pub(crate) is_relocatable: Option<bool>,
}

/// One ptxas's work on one module.
#[derive(Clone, Debug, Default)]
struct Run {
    entries: Vec<usize>,
    /// Functions that are compiled once for all kernels, as under `-c` and `-g`.
    separate_functions: Vec<FunctionFrame>,
    /// Whether it prints compile times, without which not all separate functions can be told from the others.
    has_times: bool,
}

/// One kernel on one architecture.
#[derive(Clone, Debug, Default)]
struct Entry {
    name: String,
    arch: String,
    /// `None` if only nvlink tells of it.
    run: Option<usize>,
    usage: Option<Usage>,
    linked: Option<Usage>,
    /// Whether the log has the line that announces its frame.
    has_properties: bool,
    frame: Option<FunctionFrame>,
    /// Its own copies of the functions that it calls. They spill by its register limit.
    functions: Vec<FunctionFrame>,
    is_interleaved: bool,
}

impl Entry {
    fn new(name: &str, arch: &str) -> Self {
        Self { name: name.to_owned(), arch: arch.to_owned(), ..Self::default() }
    }
}

impl Log {
    /// Reads a build's output. Lines that are not from ptxas or nvlink are passed over.
    pub fn parse(text: &str) -> Self {
        let mut log = Self { version: version(text).map(str::to_owned), ..Self::default() };
        let mut readers: HashMap<_, Reader<'_>> = HashMap::new();
        for text in line::without_cut_line(text).split(['\n', '\r']) {
            if let Some(line) = Line::read(text) {
                readers.entry(line::project(text)).or_default().read(line, &mut log);
            }
        }
        log
    }

    /// Whether it tells of no kernel at all.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Whether it has nvlink's figures for the kernel, which are final.
    pub fn is_linked(&self, kernel: &str, arch: &str) -> bool {
        self.named(kernel).any(|entry| entry.arch == arch && entry.linked.is_some())
    }

    /// The figures of a kernel, by its name in the PTX, on an architecture such as `sm_90a`.
    pub fn measured(&self, kernel: &str, arch: &str) -> Result<Measured, Error> {
        let entries = || self.named(kernel).filter(|entry| entry.arch == arch);
        let sound = entries().filter(|entry| !entry.is_interleaved);
        if sound
            .clone()
            .any(|entry| entry.has_properties && entry.usage.is_some() && entry.frame.is_none())
        {
            return Err(Error::Filtered { kernel: kernel.to_owned() });
        }
        let mut found = sound.filter_map(|entry| self.measure(entry));
        let figures =
            |m: &Measured| (m.registers, m.shared_bytes, m.stack_bytes, m.spill_store_bytes);
        let (kernel, arch) = (kernel.to_owned(), arch.to_owned());
        match found.next() {
            Some(first) if found.all(|other| figures(&other) == figures(&first)) => Ok(first),
            Some(_) => Err(Error::Ambiguous { kernel, arch }),
            None if entries().any(|entry| entry.is_interleaved) => {
                Err(Error::Interleaved { kernel, arch })
            }
            None => {
                let others = self.named(&kernel).filter(|entry| entry.arch != arch);
                let covered: BTreeSet<_> = others.map(|entry| entry.arch.clone()).collect();
                Err(Error::NotCovered { kernel, arch, covered: covered.into_iter().collect() })
            }
        }
    }

    fn named(&self, kernel: &str) -> impl Iterator<Item = &Entry> + Clone + use<'_> {
        self.by_name.get(kernel).into_iter().flatten().map(|&entry| &self.entries[entry])
    }

    fn measure(&self, entry: &Entry) -> Option<Measured> {
        let usage = entry.linked.or(entry.usage)?;
        let run = entry.run.map(|run| &self.runs[run]);
        let is_relocatable = self
            .is_relocatable
            .unwrap_or(run.is_some_and(|run| !run.separate_functions.is_empty()));
        let frame = entry.frame.as_ref();
        Some(build!(Measured {
            source: RegisterSource::Ptxas,
            ptxas_version: self.version.clone(),
            is_lower_bound: is_relocatable && entry.linked.is_none(),
            registers: usage.registers,
            shared_bytes: Some(usage.shared_bytes),
            barriers: usage.barriers,
            stack_bytes: frame.map(|frame| frame.stack_bytes),
            spill_store_bytes: frame.map(|frame| frame.spill_store_bytes),
            spill_load_bytes: frame.map(|frame| frame.spill_load_bytes),
            functions: run.map(|run| self.functions(entry, run)).unwrap_or_default(),
        }))
    }

    fn functions(&self, entry: &Entry, run: &Run) -> Vec<FunctionFrame> {
        // Without times, a separate function looks like a copy in the kernel before it, even if only others call it.
        let unplaced = run.entries.iter().take_while(|_| !run.has_times);
        let unplaced = unplaced.flat_map(|&other| &self.entries[other].functions);
        let mut seen = BTreeSet::new();
        let all = entry.functions.iter().chain(&run.separate_functions).chain(unplaced);
        all.filter(|function| seen.insert(&function.name)).cloned().collect()
    }

    fn add(&mut self, entry: Entry) -> usize {
        self.by_name.entry(entry.name.clone()).or_default().push(self.entries.len());
        self.entries.push(entry);
        self.entries.len() - 1
    }

    /// nvlink names no architecture when it links for one, which is then the one last compiled for.
    fn add_linked(&mut self, name: &str, arch: Option<&str>, mut usage: Usage) {
        let last_arch = || self.named(name).last().map(|entry| &entry.arch[..]);
        let Some(arch) = arch.or_else(last_arch).map(str::to_owned) else { return };
        if matches!(&arch[..], "sm_90" | "sm_90a") {
            usage.shared_bytes =
                usage.shared_bytes.checked_sub(RESERVED_SHARED_BYTES).unwrap_or(usage.shared_bytes);
        }
        let mut compiled = self.by_name.get(name).cloned().unwrap_or_default();
        compiled.retain(|&entry| self.entries[entry].arch == arch);
        let (linked, unlinked): (Vec<_>, Vec<_>) =
            compiled.into_iter().partition(|&entry| self.entries[entry].linked.is_some());
        if unlinked.is_empty() {
            // One object can go into several programs, with other functions in each.
            let earlier = linked.last().map(|&entry| self.entries[entry].clone());
            self.add(Entry { linked: Some(usage), ..earlier.unwrap_or(Entry::new(name, &arch)) });
        }
        for entry in unlinked {
            self.entries[entry].linked = Some(usage);
        }
    }
}
