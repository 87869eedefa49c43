//! The facts of each pass as text, by instruction.

use ptxlens_report::Space;

use crate::advice::Advice;
use crate::code::{InstId, Kind, Operand, Value};
use crate::dataflow::{self, Spaces};
use crate::facts::Facts;
use crate::launch::Setup;
use crate::ssa::{BlockId, Program, Values};
use crate::symbolic::{FirstPass, Trips, Uncosted};
use crate::{defects, memory, registers};

/// The active lanes whose addresses are printed.
const LANES_SHOWN: usize = 4;

pub(super) struct Subject<'s, 'k> {
    pub(super) facts: &'s Facts<'k>,
    pub(super) setup: &'s Setup,
    pub(super) advice: &'s Advice,
}

pub(super) type Printed = Vec<(InstId, String)>;

impl Subject<'_, '_> {
    fn line(&self, id: InstId) -> u32 {
        self.facts.program.code.insts[id].line
    }

    fn first(&self, block: BlockId) -> Option<InstId> {
        self.facts.program.cfg.insts(block).find(|&id| id != self.facts.program.code.exit)
    }

    fn each_inst(&self, fact: impl Fn(InstId) -> Option<String>) -> Printed {
        let cfg = &self.facts.program.cfg;
        let insts = cfg.blocks().flat_map(|block| cfg.insts(block));
        insts.filter_map(|id| Some((id, fact(id)?))).collect()
    }
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn name(value: Value) -> String {
    if value == Values::UNDEFINED { "undef".to_owned() } else { format!("v{}", value.0) }
}

fn operand(operand: &Operand) -> Option<String> {
    Some(match *operand {
        Operand::Value(value) => name(value),
        Operand::Negated(value) => format!("!{}", name(value)),
        Operand::Constant(constant) => constant.to_string(),
        Operand::Special(register, _) => format!("%{register}"),
        Operand::Variable(id) => format!("variable{}", id.0),
        Operand::Parameter(index) => format!("param{index}"),
        Operand::Label(_) | Operand::Other => return None,
    })
}

/// Lowering and inlining show here too.
pub(super) fn ssa(subject: &Subject<'_, '_>) -> Printed {
    let Program { code, cfg, values } = &subject.facts.program;
    let list = |operands: &[Operand]| joined(operands.iter().filter_map(operand));
    let mut printed = Printed::new();
    for (block, first) in cfg.blocks().filter_map(|block| Some((block, subject.first(block)?))) {
        for phi in &values.phis[block] {
            let inputs = joined(phi.inputs.iter().copied().map(name));
            printed.push((first, format!("{} = phi({inputs})", name(phi.value))));
        }
        for (id, inst) in cfg.insts(block).map(|id| (id, &code.insts[id])) {
            let (results, inputs) =
                (list(code.results(inst)), list(&code.operands[inst.input_range()]));
            match (inst.op.kind, &results[..]) {
                (Kind::Nop, _) => {}
                (Kind::Branch, _) if inputs.is_empty() => {}
                (kind, "") => printed.push((id, format!("{kind:?}({inputs})"))),
                (kind, _) => printed.push((id, format!("{results} = {kind:?}({inputs})"))),
            }
        }
    }
    printed
}

pub(super) fn control_flow(subject: &Subject<'_, '_>) -> Printed {
    let cfg = &subject.facts.program.cfg;
    let name = |block: Option<BlockId>| match block {
        None => "none".to_owned(),
        Some(BlockId(0)) => "entry".to_owned(),
        Some(_) if block == cfg.exit => "exit".to_owned(),
        Some(block) => format!("b{}", block.0),
    };
    let describe = |block| {
        let first = subject.first(block)?;
        let [idom, ipdom] =
            [&cfg.dominators, &cfg.post_dominators].map(|it| name(it.parent(block)));
        let irreducible = if cfg.is_irreducible_entry[block] { ", irreducible" } else { "" };
        let depth = cfg.loop_depth(first);
        Some((
            first,
            format!("b{}: idom {idom}, ipdom {ipdom}, depth {depth}{irreducible}", block.0),
        ))
    };
    cfg.blocks().filter_map(describe).collect()
}

pub(super) fn spaces(subject: &Subject<'_, '_>) -> Printed {
    let (code, spaces) = (&subject.facts.program.code, Spaces::compute(&subject.facts.program));
    subject.each_inst(|id| {
        let inst =
            Some(&code.insts[id]).filter(|it| it.op.kind.has_address() && it.op.space.is_none())?;
        Some(spaces.of(code.source(inst, 0)).map_or("untraced".to_owned(), |it| it.to_string()))
    })
}

pub(super) fn uniformity(subject: &Subject<'_, '_>) -> Printed {
    let Facts { program, uniformity, .. } = subject.facts;
    subject.each_inst(|id| {
        let variance = uniformity.values[program.code.written(&program.code.insts[id]).next()?];
        Some(format!("{:?}", variance.level))
    })
}

pub(super) fn induction(subject: &Subject<'_, '_>) -> Printed {
    let Facts { program: Program { cfg, values, .. }, inductions, .. } = subject.facts;
    let mut printed = Printed::new();
    for (id, found) in cfg.loops.iter() {
        for phi in values.phis[found.header].iter().filter(|it| inductions.is_induction[it.value]) {
            let update = phi.inputs.last().and_then(|&next| values.def_inst(Operand::Value(next)));
            printed.extend(update.map(|update| (update, "induction".to_owned())));
        }
        printed.extend(inductions.counters[id].map(|counter| {
            let place = if counter.is_at_top { "top" } else { "bottom" };
            (
                counter.compare,
                format!("counter at the {place}, leaves when {}", counter.leaves_when),
            )
        }));
    }
    printed
}

pub(super) fn versions(subject: &Subject<'_, '_>) -> Printed {
    let Facts { program, sites, versions, .. } = subject.facts;
    let loads = dataflow::plain_loads(program, sites).map(|(id, _)| sites[id].inst);
    let repeats = dataflow::repeated_loads(program, sites, versions).into_iter();
    let numbered = loads.map(|id| (id, format!("version {}", versions[id])));
    numbered
        .chain(
            repeats.map(|(first, id)| {
                (sites[id].inst, format!("repeats line {}", subject.line(first)))
            }),
        )
        .collect()
}

pub(super) fn promotion(subject: &Subject<'_, '_>) -> Printed {
    let found = dataflow::promotions(&subject.facts.program).into_iter();
    found
        .map(|it| (it.narrowing, format!("widened at line {}", subject.line(it.widening))))
        .collect()
}

pub(super) fn locals(subject: &Subject<'_, '_>) -> Printed {
    let found = dataflow::indexed_locals(&subject.facts.program).into_iter();
    let first = |accesses: &[InstId]| *accesses.iter().min().unwrap();
    found
        .map(|it| {
            (first(&it.accesses), format!("{} indexed, in {} bytes", it.accesses.len(), it.bytes))
        })
        .collect()
}

pub(super) fn divisions(subject: &Subject<'_, '_>) -> Printed {
    let program = &subject.facts.program;
    subject.each_inst(|id| {
        let role = match program.code.insts[id].op.kind {
            Kind::Div if dataflow::only_steers(program, id) => "steers an unrolled loop",
            Kind::Div if dataflow::is_fast_path(program, id) => "fast path",
            Kind::Div => "the author's",
            _ => return None,
        };
        Some(role.to_owned())
    })
}

/// A shared address is 32 bits, so it shows any value that the evaluator computes.
pub(super) fn addresses(subject: &Subject<'_, '_>) -> Printed {
    let Facts { program, sites, trace, .. } = subject.facts;
    let describe = |(id, site): (_, &dataflow::Site)| {
        let sample = match trace.sites[id].first {
            FirstPass::Costed(sample) => sample,
            FirstPass::NotRun => return (site.inst, "not run".to_owned()),
            FirstPass::Uncosted(
                Uncosted::Address(why)
                | Uncosted::Stride { provenance: why, .. }
                | Uncosted::Lanes(why),
            ) => {
                return (site.inst, why.describe(&program.code, subject.advice));
            }
        };
        let access = trace.domain.warp_access(sample);
        let lanes = ptxlens_hardware::lanes(access.active).take(LANES_SHOWN);
        let mut text = joined(lanes.map(|lane| match site.space {
            Space::Shared => format!("{:#x}", access.addresses[lane] as u32),
            _ => access.addresses[lane].to_string(),
        }));
        if sample.address.concrete().is_none() {
            text = format!("unknown + ({text}), cost {}", sample.cost.actual);
        }
        if access.active != u32::MAX {
            text += &format!(", lanes {:#x}", access.active);
        }
        for assumption in trace.sites[id].assumptions.reported() {
            text += &format!(", {assumption:?}");
        }
        (site.inst, text)
    };
    sites.iter().map(describe).collect()
}

pub(super) fn trips(subject: &Subject<'_, '_>) -> Printed {
    let Facts { program, trace, .. } = subject.facts;
    let describe = |(id, found): (_, &crate::ssa::Loop)| {
        let trips = match &trace.loops[id].trips {
            Trips::Count(count) => count.to_string(),
            Trips::Unknown { formula: Some(formula), .. } => formula.clone(),
            Trips::Unknown { provenance, .. } => provenance.describe(&program.code, subject.advice),
        };
        Some((subject.first(found.header)?, trips))
    };
    program.cfg.loops.iter().filter_map(describe).collect()
}

pub(super) fn barriers(subject: &Subject<'_, '_>) -> Printed {
    let facts = subject.facts;
    let (mut races, mut divergent) = (Vec::new(), Vec::new());
    assert!(
        defects::races(
            facts,
            ptxlens_parser::StateSpace::Shared,
            defects::Scope::Warps,
            &mut races
        )
        .is_ok()
    );
    assert!(defects::divergent_barriers(facts, &mut divergent).is_ok());
    let races = races.into_iter().map(|race| {
        let [earlier, later] = [race.earlier, race.later].map(|party| party.inst);
        (
            later,
            format!(
                "races with line {} on {}",
                subject.line(earlier),
                facts.shared.describe(race.address)
            ),
        )
    });
    let divergent = divergent
        .into_iter()
        .map(|it| (it.barrier, format!("diverges at line {}", subject.line(it.branch))));
    let idle = defects::idle_barriers(&facts.program).into_iter().map(|(id, side)| match side {
        defects::Side::Before => (id, "no access before".to_owned()),
        defects::Side::After => (id, "no access after".to_owned()),
    });
    races.chain(divergent).chain(idle).collect()
}

pub(super) fn vectors(subject: &Subject<'_, '_>) -> Printed {
    let groups = memory::vector_groups(subject.facts).into_iter().enumerate();
    let members = groups.flat_map(|(index, group)| {
        let fact = format!("group {index}, of {} bytes", group.bytes);
        group.sites.into_iter().map(move |id| (subject.facts.sites[id].inst, fact.clone()))
    });
    members.collect()
}

/// In the best schedule. An instruction that is folded away has no count.
pub(super) fn pressure(subject: &Subject<'_, '_>) -> Printed {
    let live = registers::estimate(subject.facts, subject.setup, true).unwrap().live;
    subject.each_inst(|id| live.get(&id).map(|words| format!("{words} live")))
}
