//! A kernel and its callees, decoded into operations on rows of 32 lanes.
//!
//! Basic blocks are laid out in reverse postorder with each loop in one piece. So the lanes that are furthest behind
//! have the lowest program counter, and running those first makes a warp reconverge.

mod decode;
mod kernels;
mod lower;
pub(crate) mod op;
mod operands;
mod rows;

use std::ops::Range;

use ptxlens_ir::layout::SharedLayout;
use ptxlens_ir::{Module, Reach, VariableKey};
use ptxlens_parser::{LineIndex, StateSpace, Tuning, Variable};
use ptxlens_report::{Operation, Place, build};
use rustc_hash::FxHashMap;

use self::lower::Lowering;
use self::op::{Instruction, Op, Slot, Target};
use crate::Elements;
use crate::defects::Calls;
use crate::memory::address::{self, MAX_ARRAY_TAG, RESERVED_SHARED, SharedTag};
use crate::module::Variables;

#[derive(Default)]
pub(crate) struct Program {
    pub(crate) instructions: Vec<Instruction>,
    /// The line and the offset in the text that each comes from.
    pub(crate) places: Vec<(u32, u32)>,
    /// The kernel is first.
    pub(crate) functions: Vec<Function>,
    pub(crate) by_address: FxHashMap<u64, u32>,
    /// The offsets of the PTX instructions of each basic block.
    pub(crate) blocks: Vec<Vec<u32>>,
    pub(crate) sites: Vec<Site>,
    /// The value of each row that all warps share.
    pub(crate) constants: Vec<u32>,
    /// The buffer behind each slot of the constant space after the parameters'.
    pub(crate) constant_buffers: Vec<u64>,
    /// By their tags, less one.
    pub(crate) shared_arrays: Vec<SharedArray>,
    pub(crate) static_shared_bytes: u64,
    /// Whether it asks where the shared memory is that cards keep for libraries.
    pub(crate) uses_reserved_shared: bool,
    pub(crate) is_tritons: bool,
}

#[derive(Default)]
pub(crate) struct Function {
    pub(crate) entry: u32,
    /// The rows of a frame, and how many of them may be read before they are written.
    pub(crate) rows: u32,
    pub(crate) lasting_rows: u32,
    /// Those whose address is taken, by their slots.
    pub(crate) locals: Vec<Local>,
    pub(crate) parameters: Vec<Vec<Slot>>,
    pub(crate) results: Vec<Vec<Slot>>,
}

/// A variable on the stack. Each word of it is a row of its frame.
pub(crate) struct Local {
    pub(crate) first_row: u32,
    pub(crate) bytes: u32,
    pub(crate) elements: Elements,
}

/// One way in which an instruction reaches memory. A copy has two.
pub(crate) struct Site {
    pub(crate) pc: u32,
    pub(crate) operation: Operation,
    /// False for what the load/store unit has no part in.
    pub(crate) is_counted: bool,
    /// The bytes that a lane accesses.
    pub(crate) bytes: u32,
    /// Whether it is atomic only among the threads of its block.
    pub(crate) is_of_block: bool,
}

pub(crate) struct SharedArray {
    /// The dynamic array has no end of its own.
    pub(crate) start: u32,
    pub(crate) end: Option<u32>,
    pub(crate) elements: Elements,
}

/// What lowering needs of the whole module.
struct Scope<'s> {
    module: &'s Module<'s>,
    variables: &'s Variables,
    lines: &'s LineIndex,
    shared_addresses: FxHashMap<VariableKey, u32>,
    /// Where each of the kernel's parameters lies among the arguments.
    arguments: FxHashMap<VariableKey, Range<u32>>,
}

impl Program {
    pub(crate) fn new<'k>(
        module: &'k Module<'k>,
        kernel: &'k ptxlens_ir::Function<'k>,
        variables: &Variables,
        lines: &LineIndex,
    ) -> Result<Self, &'static str> {
        let reach = Reach::of(module, kernel);
        let addresses =
            reach.functions().iter().map(|function| address::of_function(function.item()));
        let mut program = Self {
            by_address: addresses.zip(0..).skip(1).collect(),
            constants: vec![0; 2],
            is_tritons: is_tritons(module, kernel),
            constant_buffers: variables.constants.clone(),
            ..Self::default()
        };
        let parameters = ptxlens_ir::layout::Layout::of_parameters(kernel);
        let arguments = parameters.placements().iter().map(|it| {
            (it.key, it.offset as u32..(it.offset + it.variable.bytes().unwrap_or(0)) as u32)
        });
        let shared_addresses = program.place_shared(module, &reach)?;
        let scope =
            Scope { module, variables, lines, shared_addresses, arguments: arguments.collect() };
        let mut constants = FxHashMap::from_iter([(0, Slot::ZERO)]);
        for function in reach.functions() {
            let lowered = Lowering::run(&scope, &mut program, &mut constants, function)?;
            program.functions.push(lowered);
        }
        Ok(program)
    }

    pub(crate) fn place(&self, pc: u32, calls: &[u32]) -> Place {
        let (line, offset) = self.places[pc as usize];
        build!(Place {
            line,
            offset,
            calls: calls.iter().map(|&call| self.places[call as usize].1).collect()
        })
    }

    /// The calls that lead to an operation, as far out as each function has only one.
    pub(crate) fn certain_calls(&self, pc: u32) -> Calls {
        let only_call = |&pc: &u32| {
            let function =
                self.functions.partition_point(|function| function.entry <= pc) as u32 - 1;
            let may_call = |op: &Op| match op {
                Op::Call(call) => {
                    matches!(call.target, Target::Pointer(_))
                        || matches!(call.target, Target::Function(it) if it == function)
                }
                _ => false,
            };
            let mut calls = self
                .instructions
                .iter()
                .zip(0..)
                .filter(|(it, _)| function != 0 && may_call(&it.op));
            calls.next().filter(|_| calls.next().is_none()).map(|(_, pc)| pc)
        };
        std::iter::successors(only_call(&pc), only_call).take(self.functions.len()).collect()
    }

    fn place_shared<'k>(
        &mut self,
        module: &'k Module<'k>,
        reach: &Reach<'k>,
    ) -> Result<FxHashMap<VariableKey, u32>, &'static str> {
        let layout = SharedLayout::of(module, reach);
        self.static_shared_bytes = layout
            .static_bytes()
            .filter(|&bytes| bytes < 1 << 30)
            .ok_or("the size of a shared array is open or too large")?;
        let mut addresses = FxHashMap::default();
        let named = reach.functions().iter().flat_map(|function| function.named_variables());
        for array in named
            .filter_map(|key| layout.find(key))
            .filter(|it| it.variable.space == StateSpace::Shared)
        {
            let start = RESERVED_SHARED + array.offset as u32;
            let is_dynamic = layout.dynamic_arrays().iter().any(|it| it.key == array.key);
            let end =
                array.variable.bytes().filter(|_| !is_dynamic).map(|bytes| start + bytes as u32);
            let index = self
                .shared_arrays
                .iter()
                .position(|it| (it.start, it.end) == (start, end))
                .unwrap_or_else(|| {
                    self.shared_arrays.push(SharedArray {
                        start,
                        end,
                        elements: element_names(array.variable),
                    });
                    self.shared_arrays.len() - 1
                });
            // Where there is one array, as in Triton's kernels, its addresses are just the hardware's.
            let is_tagged = index < MAX_ARRAY_TAG && !(is_dynamic && self.static_shared_bytes == 0);
            addresses.insert(
                array.key,
                SharedTag::new(if is_tagged { index as u32 + 1 } else { 0 }).address(start),
            );
        }
        Ok(addresses)
    }
}

/// numba has a source in Python too, but never fixes the block.
fn is_tritons(module: &Module<'_>, kernel: &ptxlens_ir::Function<'_>) -> bool {
    let has_its_array = module.outline().find("global_smem").is_some();
    kernel.header().tuning(Tuning::ReqNTid).is_some()
        && (has_its_array || module.file(1).is_some_and(|path| path.ends_with(".py")))
}

/// Compilers declare most arrays as bytes, so their elements are then taken to be as wide as an access.
pub(crate) fn element_names(variable: &Variable<'_>) -> Elements {
    let name = ptxlens_ir::names::variable_name(variable.name);
    let name = if name.starts_with("__local_depot") {
        "the function's private arrays".to_owned()
    } else {
        format!("`{name}`")
    };
    Elements::new(name, variable.element_bytes().filter(|&bytes| bytes > 1))
}
