//! The defects that a run saw, as findings at the user's own lines.

use std::collections::BTreeMap;

use ptxlens_report::{
    Defect, DefectKind, Finding, Level, MudaType, OtherPlace, Place, SourceLocation, build, grouped,
};
use rustc_hash::FxHashMap;

use crate::code::{Code, Inst, InstId};

/// A place in the source, and the calls that lead to it.
type Chain = (Option<SourceLocation>, Vec<SourceLocation>);

/// `located` gives the instruction whose place stands for another's. Repeats from one source line become one finding.
pub(crate) fn observed<'c, 'k: 'c, V>(
    code: &'c Code<'k, V>,
    located: impl Fn(InstId) -> &'c Inst<'k>,
    defects: &[Defect],
) -> Vec<Finding> {
    let with_mnemonics = code.insts.iter().filter(|(_, inst)| {
        !defects.is_empty() && (inst.mnemonic.is_some() || inst.source.is_some())
    });
    let by_offset: FxHashMap<_, _> = with_mnemonics.map(|(id, inst)| (inst.offset, id)).collect();
    let chain_of = |place: &Place| -> Chain {
        let offsets = [place.offset]
            .into_iter()
            .chain(place.calls.iter().copied())
            .filter(|_| place.line > 0);
        let frames: Vec<_> = offsets
            .filter_map(|offset| Some(located(*by_offset.get(&offset)?)))
            .filter(|inst| inst.source.is_some())
            .collect();
        let first = frames.iter().position(|inst| code.sources.is_users(inst.chain)).unwrap_or(0);
        let places = frames[first..].iter().flat_map(|inst| {
            code.sources.location(inst.source).into_iter().chain(code.sources.callers(inst.chain))
        });
        let mut places: Vec<_> = places.take(MOST_CALLS).collect();
        ((!places.is_empty()).then(|| places.remove(0)), places)
    };
    let mut findings: Vec<(Finding, &Defect)> = Vec::new();
    let mut by_line = BTreeMap::new();
    for defect in defects {
        let (source, called_from) = chain_of(&defect.place);
        let lines: Vec<_> =
            source.iter().chain(&called_from).map(|at| (at.file.clone(), at.line)).collect();
        let is_told_apart = defect.kind != DefectKind::DataRace || defect.is_harmless;
        let key = (defect.kind, is_told_apart.then_some(&defect.subject), lines);
        if let Some(&index) = by_line.get(&key) {
            let (finding, _): &mut (Finding, _) = &mut findings[index];
            (finding.copies, finding.occurrences) =
                (finding.copies + 1, finding.occurrences.map(|count| count + defect.count));
            continue;
        }
        by_line.insert(key, findings.len());
        let other = defect.other.as_ref().map(|place| {
            let (source, called_from) = chain_of(place);
            Box::new(build!(OtherPlace { line: place.line, source, called_from }))
        });
        let finding = build!(Finding {
            rule: defect.kind.name().to_owned(),
            level: if defect.is_harmless { Level::Note } else { Level::Error },
            muda_type: MudaType::Defects,
            line: Some(defect.place.line).filter(|&line| line > 0),
            source,
            called_from,
            other,
            occurrences: Some(defect.count),
            details: defect.details.clone(),
            description: defect.description.clone(),
            suggestion: defect.suggestion.clone(),
            subject: defect.subject.clone(),
            copies: 1,
        });
        findings.push((finding, defect));
    }
    findings.into_iter().map(|(finding, defect)| with_impact(finding, defect)).collect()
}

/// A recursion can be thousands of calls deep.
const MOST_CALLS: usize = 32;

fn with_impact(mut finding: Finding, defect: &Defect) -> Finding {
    let seen = match (defect.kind, finding.occurrences.unwrap_or(1)) {
        (DefectKind::OutputMismatch, 1) => "1 element is wrong".to_owned(),
        (DefectKind::OutputMismatch, count) => format!("{} elements are wrong", grouped(count)),
        (DefectKind::Trap | DefectKind::Deadlock, _) => "the launch does not finish".to_owned(),
        (_, 1) => "seen once".to_owned(),
        (_, count) => format!("seen {} times", grouped(count)),
    };
    let other = finding.other.as_ref().map(|other| {
        let calls = other.called_from.iter().map(|call| format!(", from {}", short(call)));
        let place = other.source.iter().map(short).chain(calls).collect::<String>();
        match place.is_empty() {
            true => format!("; {} PTX line {}", defect.other_role, other.line),
            false => format!("; {} {place} (PTX line {})", defect.other_role, other.line),
        }
    });
    finding.impact = seen + &other.unwrap_or_default();
    finding
}

fn short(at: &SourceLocation) -> String {
    format!("{}:{}", at.file.rsplit(['/', '\\']).next().unwrap_or_default(), at.line)
}
