//! What a run counted, by the instructions of the analysis.

use ptxlens_hardware::Cost;
use ptxlens_parser::LineIndex;
use ptxlens_report::{Execution, LineRuns, Operation, Run, Runs, Space, Traffic, build};
use rustc_hash::FxHashMap;

use crate::code::{Inst, InstId};
use crate::ssa::Program;

pub(crate) struct Executed<'e> {
    pub(crate) execution: &'e Execution,
    /// A function that is inlined in several places has its counts shared out evenly among them.
    copies: FxHashMap<u32, u32>,
}

impl<'e> Executed<'e> {
    pub(crate) fn new(execution: &'e Execution, program: &Program<'_>) -> Self {
        let mut copies = FxHashMap::default();
        for (_, inst) in program.code.insts.iter().filter(|&(id, _)| stands_for_ptx(program, id)) {
            *copies.entry(inst.offset).or_default() += 1;
        }
        Self { execution, copies }
    }

    /// An instruction's part of the counts at its offset.
    pub(crate) fn weight(&self, program: &Program<'_>, id: InstId) -> f64 {
        let copies =
            self.copies.get(&program.code.insts[id].offset).filter(|_| stands_for_ptx(program, id));
        copies.map_or(0.0, |&copies| 1.0 / f64::from(copies))
    }

    pub(crate) fn runs(&self, inst: &Inst<'_>) -> Runs {
        self.execution.instructions.get(&inst.offset).copied().unwrap_or_default()
    }

    pub(crate) fn traffic(&self, inst: &Inst<'_>) -> &'e [Traffic] {
        let all = &self.execution.accesses[..];
        let rest = &all[all.partition_point(|it| it.offset < inst.offset)..];
        &rest[..rest.partition_point(|it| it.offset == inst.offset)]
    }

    /// For a generic address, the space that most of its requests went to.
    pub(crate) fn of_access(
        &self,
        inst: &Inst<'_>,
        space: Space,
        operation: Operation,
    ) -> Option<&'e Traffic> {
        let alike = self.traffic(inst).iter().filter(|it| {
            it.operation == operation && (it.space == space || space == Space::Generic)
        });
        alike.max_by_key(|it| it.requests)
    }
}

fn stands_for_ptx(Program { code, cfg, .. }: &Program<'_>, id: InstId) -> bool {
    code.insts[id].mnemonic.is_some() && (cfg.block_of[id].is_some() || id > code.exit)
}

/// That of one request, to the nearest whole number.
pub(crate) fn mean_cost(traffic: &Traffic) -> Cost {
    let mean = |total: u64| ((total + traffic.requests / 2) / traffic.requests.max(1)) as u32;
    Cost::new(mean(traffic.cost), mean(traffic.ideal), mean(traffic.unavoidable))
}

/// The addresses and the active lanes of the costliest request.
pub(crate) fn worst_request(traffic: &Traffic) -> ([i64; 32], u32) {
    let of_lane = |lane: usize| traffic.worst.get(lane).copied().flatten();
    (
        std::array::from_fn(|lane| of_lane(lane).unwrap_or(0)),
        (0..32).fold(0, |active, lane| active | u32::from(of_lane(lane).is_some()) << lane),
    )
}

/// `offsets` are those of all the kernel's instructions, whether they ran or not.
pub(crate) fn summary(execution: &Execution, mut offsets: Vec<u32>, lines: &LineIndex) -> Run {
    offsets.sort_unstable();
    let runs = |offset: &u32| execution.instructions.get(offset).copied();
    let stretches = offsets.chunk_by(|a, b| runs(a) == runs(b)).filter_map(|stretch| {
        let Runs { warps, threads, .. } = runs(&stretch[0])?;
        Some(build!(LineRuns {
            first: lines.line(stretch[0]),
            last: lines.line(stretch[stretch.len() - 1]),
            warps,
            threads
        }))
    });
    build!(Run {
        launches: execution.launches,
        blocks: execution.blocks,
        is_cut_short: execution.is_cut_short,
        unchecked: execution.notes.clone(),
        lines: stretches.collect(),
    })
}
