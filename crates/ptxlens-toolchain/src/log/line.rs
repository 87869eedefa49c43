//! What one line of a build's output says. Build tools put their own text before and after it.

use std::str::FromStr;

/// A line that matters.
pub(super) enum Line<'a> {
    /// `ptxas info : 0 bytes gmem`, which opens the report on a module.
    Module,
    /// `ptxas info : Compiling entry function 'k' for 'sm_80'`
    Entry { name: &'a str, arch: &'a str },
    /// `ptxas info : Function properties for f`, of a kernel or a device function.
    Properties(&'a str),
    /// `0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads`
    Frame { stack_bytes: u64, spill_store_bytes: u64, spill_load_bytes: u64 },
    /// `ptxas info : Used 8 registers, ...`
    Used(Usage),
    /// `ptxas info : Compile time = 1.2 ms`
    CompileTime,
    /// `ptxas fatal : ...`
    Fatal,
    /// `nvlink info : Function properties for 'k':`, with `(target: sm_80)` if it links for several.
    LinkedEntry { name: &'a str, arch: Option<&'a str> },
    /// `nvlink info : used 8 registers, ...`
    LinkedUsed(Usage),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Usage {
    pub(super) registers: u32,
    pub(super) shared_bytes: u64,
    /// Older versions do not print it.
    pub(super) barriers: Option<u32>,
}

impl<'a> Line<'a> {
    pub(super) fn read(line: &'a str) -> Option<Self> {
        if let Some(stack_bytes) = number_before(line, " bytes stack frame") {
            return Some(Self::Frame {
                stack_bytes,
                spill_store_bytes: number_before(line, " bytes spill stores")?,
                spill_load_bytes: number_before(line, " bytes spill loads")?,
            });
        }
        if let Some(name) = name_after(line, "Function properties for '") {
            return Some(Self::LinkedEntry { name, arch: name_after(line, "(target: ") });
        }
        if let Some(name) = name_after(line, "Function properties for ") {
            return Some(Self::Properties(name));
        }
        if let Some(name) = name_after(line, "Compiling entry function '") {
            return Some(Self::Entry { name, arch: name_after(line, "' for '")? });
        }
        if line.contains("nvlink") && line.contains(": used ") {
            return Usage::read(line).map(Self::LinkedUsed);
        }
        match line.split_once("ptxas")?.1 {
            rest if rest.contains(": Used ") => Usage::read(rest).map(Self::Used),
            rest if rest.contains(" bytes gmem") => Some(Self::Module),
            rest if rest.contains(": Compile time = ") => Some(Self::CompileTime),
            rest if rest.contains(" fatal ") => Some(Self::Fatal),
            _ => None,
        }
    }
}

impl Usage {
    fn read(line: &str) -> Option<Self> {
        // Old versions print a sum, such as `1024+0 bytes smem`.
        let shared = word_before(line, " bytes smem").unwrap_or("0");
        Some(Self {
            registers: number_before(line, " registers")?,
            shared_bytes: shared
                .split('+')
                .try_fold(0u64, |sum, part| sum.checked_add(part.parse().ok()?))?,
            barriers: number_before(line, " barriers"),
        })
    }
}

/// The text without a last line that stops in the middle of a kernel's resources, whose shared memory would read as 0.
pub(super) fn without_cut_line(text: &str) -> &str {
    const ENDINGS: [&str; 9] =
        ["registers", "barriers", "mem", "]", ")", "size", "textures", "surfaces", "samplers"];
    let (whole, last) = text.split_at(text.rfind(['\n', '\r']).map_or(0, |at| at + 1));
    let is_cut =
        last.contains(" registers") && !ENDINGS.iter().any(|end| last.trim_end().ends_with(end));
    if is_cut { whole } else { text }
}

/// The number in MSBuild's `3>`, which tells apart the projects that it builds at once.
pub(super) fn project(line: &str) -> Option<u32> {
    line.split_once('>')?.0.trim_start().split(':').next()?.parse().ok()
}

/// The `13.5.37` in `Cuda compilation tools, release 13.5, V13.5.37`, which ptxas and nvcc print for `--version`.
pub(crate) fn version(text: &str) -> Option<&str> {
    let line = text.split_once("Cuda compilation tools, release ")?.1.lines().next()?;
    line.split_once(", V")?.1.split_whitespace().next()
}

fn word_before<'a>(line: &'a str, phrase: &str) -> Option<&'a str> {
    line.split_once(phrase)?.0.rsplit([' ', '\t', '>']).next()
}

fn number_before<T: FromStr>(line: &str, phrase: &str) -> Option<T> {
    word_before(line, phrase)?.parse().ok()
}

fn name_after<'a>(line: &'a str, phrase: &str) -> Option<&'a str> {
    let ends_name = |c: char| !(c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '%'));
    line.split_once(phrase)?.1.split(ends_name).next().filter(|name| !name.is_empty())
}
