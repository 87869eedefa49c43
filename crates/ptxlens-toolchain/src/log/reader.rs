//! Puts the lines of one stream of output together into kernels.

use ptxlens_report::{FunctionFrame, build};

use super::line::Line;
use super::{Entry, Log, Run};

#[derive(Default)]
pub(super) struct Reader<'a> {
    /// An index into the log's runs.
    run: Option<usize>,
    /// The kernels that wait for their `Used` line. There are several only where outputs are interleaved.
    open: Vec<usize>,
    /// The last kernel of this run. The copies of functions that are compiled into it follow it.
    last: Option<usize>,
    /// The function whose frame comes next.
    function: Option<&'a str>,
    /// Whether the last thing reported was a device function.
    is_after_function: bool,
    /// The kernel whose figures nvlink gives next.
    linked: Option<(&'a str, Option<&'a str>)>,
}

impl<'a> Reader<'a> {
    pub(super) fn read(&mut self, line: Line<'a>, log: &mut Log) {
        let is_after_function = std::mem::take(&mut self.is_after_function);
        match line {
            Line::Module => (self.run, self.last) = (None, None),
            Line::Fatal => *self = Self::default(),
            Line::Entry { name, arch } => self.open_kernel(name, arch, log),
            Line::Properties(name) => {
                self.function = Some(name);
                if let Some(&open) =
                    self.open.last().filter(|&&open| log.entries[open].name == name)
                {
                    log.entries[open].has_properties = true;
                }
            }
            Line::Frame { stack_bytes, spill_store_bytes, spill_load_bytes } => {
                let Some(name) = self.function.take().map(str::to_owned) else { return };
                let frame = build!(FunctionFrame {
                    name,
                    stack_bytes,
                    spill_store_bytes,
                    spill_load_bytes
                });
                self.add_frame(frame, log);
            }
            Line::Used(usage) => {
                if let Some(entry) = self.open.pop() {
                    log.entries[entry].usage = Some(usage);
                }
            }
            Line::CompileTime => {
                let run = self.run(log);
                log.runs[run].has_times = true;
                // Only what is compiled on its own has a time, so that function is no part of the last kernel.
                let last = self.last.filter(|_| is_after_function);
                let function = last.and_then(|last| log.entries[last].functions.pop());
                log.runs[run].separate_functions.extend(function);
            }
            Line::LinkedEntry { name, arch } => self.linked = Some((name, arch)),
            Line::LinkedUsed(usage) => {
                if let Some((name, arch)) = self.linked.take() {
                    log.add_linked(name, arch, usage);
                }
            }
        }
    }

    fn run(&mut self, log: &mut Log) -> usize {
        *self.run.get_or_insert_with(|| {
            log.runs.push(Run::default());
            log.runs.len() - 1
        })
    }

    fn open_kernel(&mut self, name: &str, arch: &str, log: &mut Log) {
        let run = self.run(log);
        let entry = log.add(Entry { run: Some(run), ..Entry::new(name, arch) });
        log.runs[run].entries.push(entry);
        // `Used` names no kernel, so there is no telling which of the two it is about.
        if let Some(&other) = self.open.last() {
            log.entries[other].is_interleaved = true;
            log.entries[entry].is_interleaved = true;
        }
        self.open.push(entry);
        self.last = Some(entry);
    }

    fn add_frame(&mut self, frame: FunctionFrame, log: &mut Log) {
        if let Some(&own) = self.open.last().filter(|&&open| log.entries[open].name == frame.name) {
            log.entries[own].frame = Some(frame);
        } else if let Some(last) = self.last {
            log.entries[last].functions.push(frame);
            self.is_after_function = true;
        } else {
            let run = self.run(log);
            log.runs[run].separate_functions.push(frame);
        }
    }
}
