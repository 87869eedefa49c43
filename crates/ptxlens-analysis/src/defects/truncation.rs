//! 64-bit products that are cut to 32 bits on their way to a global address, as in `int at = row * width; a[at]`.

use ptxlens_report::Space;
use rustc_hash::FxHashSet;

use crate::code::{Inst, InstId, Kind, Operand, Product};
use crate::facts::Facts;
use crate::ssa::Program;
use crate::symbolic::Meaning;

/// The sums looked through from a cut to its product.
const MOST_DEPTH: u32 = 4;

pub(crate) struct Truncation {
    pub(crate) cut: InstId,
    pub(crate) product: InstId,
    pub(crate) access: InstId,
}

pub(crate) fn truncated_products(facts: &Facts<'_>) -> Vec<Truncation> {
    let program @ Program { code, values, .. } = &facts.program;
    let product_cut_by =
        |inst: &Inst<'_>| product_in(program, cut_operand(program, inst)?, MOST_DEPTH);
    let mut found = Vec::new();
    if code.insts.values().all(|inst| product_cut_by(inst).is_none()) {
        return found;
    }
    let mut visited = FxHashSet::default();
    for (id, site) in facts.sites.iter().filter(|(_, site)| site.space == Space::Global) {
        let mut work = Vec::from_iter(site.base.value().filter(|_| !has_exact_index(facts, id)));
        while let Some(value) = work.pop() {
            if !visited.insert(value) {
                continue;
            }
            work.extend(values.phi(value).iter().flat_map(|phi| &phi.inputs));
            let Some(cut) = values.def_inst(Operand::Value(value)) else { continue };
            let inst = &code.insts[cut];
            if let Some(product) = product_cut_by(inst) {
                found.push(Truncation { cut, product, access: site.inst });
            } else if matches!(
                inst.op.kind,
                Kind::Add
                    | Kind::Mul(_)
                    | Kind::Mad(_)
                    | Kind::Shl
                    | Kind::Convert
                    | Kind::FromGeneric
            ) {
                work.extend(code.read(inst));
            }
        }
    }
    found
}

/// Whether the arguments show that every index is small: no block index or loop has a part in it.
fn has_exact_index(facts: &Facts<'_>, site: crate::dataflow::SiteId) -> bool {
    let (code, domain) = (&facts.program.code, &facts.trace.domain);
    facts.trace.sites[site].address.is_some_and(|address| {
        let is_small = |(least, most): (i64, i64)| least >= 0 && most <= i32::MAX.into();
        matches!(domain.terms(address), [term] if matches!(domain.symbols[term.symbol].meaning, Meaning::Parameter(_)))
            && domain.columns.extremes(address.column).is_some_and(is_small)
            && facts.program.cfg.loop_depth(facts.sites[site].inst) == 0
            && !code.reads_block_index()
    })
}

/// The 64-bit value whose low half an instruction keeps.
fn cut_operand(Program { code, values, .. }: &Program<'_>, inst: &Inst<'_>) -> Option<Operand> {
    let source = code.source(inst, 0);
    match inst.op.kind {
        Kind::Convert if inst.op.ty.bits().min(inst.op.source_ty.bits()) == 32 => {
            source.value().filter(|&it| values.info[it].bits == 64).map(|_| source)
        }
        // Up by 32 and down again, by less if the index is scaled too.
        Kind::Shr if inst.op.ty.bits() == 64 => {
            let up = &code.insts[values.def_inst(source)?];
            (up.op.kind == Kind::Shl && values.constant(code, code.source(up, 1)) == Some(32))
                .then(|| code.source(up, 0))
        }
        _ => None,
    }
}

/// A product by a constant, or by a quotient, is mostly part of a remainder, which is small.
fn product_in(program: &Program<'_>, operand: Operand, depth: u32) -> Option<InstId> {
    let Program { code, values, .. } = program;
    let (id, depth) = (values.def_inst(operand)?, depth.checked_sub(1)?);
    let inst = &code.insts[id];
    let is_size = |index| {
        let factor = code.source(inst, index);
        let is_quotient = values
            .def_inst(factor)
            .is_some_and(|it| matches!(code.insts[it].op.kind, Kind::Div | Kind::Shr | Kind::Neg));
        values.constant(code, factor).is_none() && !is_quotient
    };
    match inst.op.kind {
        Kind::Mul(Product::Low | Product::Wide) | Kind::Mad(Product::Low | Product::Wide) => {
            (is_size(0) && is_size(1)).then_some(id)
        }
        Kind::Add => code.sources(inst).iter().find_map(|&term| product_in(program, term, depth)),
        _ => None,
    }
}
