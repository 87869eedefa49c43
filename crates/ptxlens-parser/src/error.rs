//! What can be wrong with the input, and where.

use std::fmt;

/// The first fault found in a text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {kind}")]
#[non_exhaustive]
pub struct ParseError {
    /// What is wrong.
    pub kind: ErrorKind,
    /// The line, counted from 1.
    pub line: u32,
    /// The column in characters, counted from 1.
    pub column: u32,
    /// The text of that line.
    pub source_line: String,
}

impl ParseError {
    pub(crate) fn new(text: &str, offset: usize, kind: ErrorKind) -> Self {
        // A fault at the very end is shown after the last token, not on an empty line.
        let offset = if offset >= text.len() { text.trim_end().len() } else { offset };
        let (before, after) = text.split_at(text.floor_char_boundary(offset));
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        let line_end = before.len() + after.find('\n').unwrap_or(after.len());
        Self {
            kind,
            line: memchr::memchr_iter(b'\n', before.as_bytes()).count() as u32 + 1,
            column: before[line_start..].chars().count() as u32 + 1,
            source_line: text[line_start..line_end].trim_end_matches('\r').to_owned(),
        }
    }

    /// What to do about it, where the cause is plain.
    pub fn help(&self) -> Option<&'static str> {
        match self.kind {
            ErrorKind::NotPtx(Some(language)) => Some(language.how_to_get_ptx()),
            ErrorKind::Empty if self.source_line.contains('\r') => Some(
                "its lines end in CR alone, so its first comment never ends; save it with LF or CRLF",
            ),
            ErrorKind::UnexpectedEnd { .. } => {
                Some("the file looks truncated; build or copy it again")
            }
            _ => None,
        }
    }
}

/// The kinds of fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is nothing but white space and comments.
    #[error("the input is empty, or only comments: expected `.version`")]
    Empty,
    /// The text does not start as PTX does. Holds what it looks like instead.
    #[error("this is {}not PTX: expected `.version`", .0.map(|l| format!("{l}, ")).unwrap_or_default())]
    NotPtx(Option<Language>),
    /// A token that the grammar does not allow here.
    #[error("expected {expected}, found `{found}`")]
    Unexpected {
        /// What would have been right.
        expected: &'static str,
        /// The token.
        found: String,
    },
    /// The text stops in the middle of something.
    #[error("expected {expected}, found the end of the input")]
    UnexpectedEnd {
        /// What should have followed.
        expected: &'static str,
    },
    /// A register, variable or label that is not in scope.
    #[error("`{name}` is not declared: expected {expected} in scope")]
    Undeclared {
        /// The name as written.
        name: String,
        /// What it would have to be.
        expected: &'static str,
    },
    /// A label or function with two definitions.
    #[error("`{0}` is defined twice")]
    Redefined(String),
    /// A limit on size or nesting is passed.
    #[error("{what} is over the limit of {limit}")]
    Limit {
        /// What is too large.
        what: &'static str,
        /// The most allowed.
        limit: usize,
    },
}

/// What people pass by mistake for PTX.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// CUDA C++ source.
    Cuda,
    /// Python source.
    Python,
    /// Rust source.
    Rust,
    /// LLVM IR.
    LlvmIr,
    /// `cuobjdump` output that holds no PTX.
    MachineCodeDump,
    /// Bytes that are not text.
    Binary,
}

impl Language {
    pub(crate) fn guess(text: &str) -> Option<Self> {
        const SIGNS: [(Language, &[&str]); 6] = [
            (Language::Binary, &["\0"]),
            (Language::MachineCodeDump, &["Fatbin elf code", "code for sm_"]),
            (Language::LlvmIr, &["target triple"]),
            (Language::Python, &["import triton", "import numba", "from numba", "cuda.jit"]),
            (Language::Cuda, &["__global__", "__device__", "#include", "<<<"]),
            (Language::Rust, &["ptx-kernel", "#[kernel]", "#![no_std]"]),
        ];
        let found = SIGNS.iter().find(|(_, signs)| signs.iter().any(|sign| text.contains(sign)));
        found.map(|&(language, _)| language)
    }

    fn how_to_get_ptx(self) -> &'static str {
        match self {
            Self::Cuda => {
                "compile it first: nvcc -ptx -lineinfo -arch=sm_80 kernel.cu -o kernel.ptx"
            }
            Self::Python => {
                "save Triton's `kernel.asm[\"ptx\"]` or the result of numba's `cuda.compile_ptx`"
            }
            Self::Rust => "compile it first: rustc --target nvptx64-nvidia-cuda --emit asm -O",
            Self::LlvmIr => {
                "compile it first: llc -march=nvptx64 -mcpu=sm_80 kernel.ll -o kernel.ptx"
            }
            Self::MachineCodeDump => {
                "keep PTX in the binary with nvcc -gencode arch=compute_80,code=compute_80"
            }
            Self::Binary => {
                "`cuobjdump -ptx FILE` prints the PTX in a binary; UTF-16 text needs a byte-order mark"
            }
        }
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cuda => "CUDA source",
            Self::Python => "Python source",
            Self::Rust => "Rust source",
            Self::LlvmIr => "LLVM IR",
            Self::MachineCodeDump => "a dump of machine code",
            Self::Binary => "binary data",
        })
    }
}
