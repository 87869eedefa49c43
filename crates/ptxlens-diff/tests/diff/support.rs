use ptxlens_diff::{
    DiffReport, DiffThresholds, Severity, Snapshot, compare_reports, compare_snapshots,
};
use ptxlens_report::*;

pub fn kernel(name: &str) -> KernelReport {
    build!(KernelReport {
        name: name.to_owned(),
        demangled_name: name.to_owned(),
        file: "k.ptx".to_owned(),
        arch: "sm_80".to_owned(),
        launch: build!(Launch { block: [256, 1, 1], dynamic_shared_bytes: Some(0) }),
        instruction_count: Some(100),
    })
}

pub fn with(edit: impl FnOnce(&mut KernelReport)) -> KernelReport {
    let mut kernel = kernel("k");
    edit(&mut kernel);
    kernel
}

pub fn exact(registers: u32, occupancy: f64) -> KernelReport {
    with(|kernel| {
        kernel.registers.per_thread = Some(registers);
        kernel.registers.source = RegisterSource::Ptxas;
        kernel.estimated_occupancy = Some(occupancy);
        kernel.occupancy = Some(build!(Occupancy { limiters: vec![Limiter::Registers] }));
    })
}

/// An estimate that may be off by 8.
pub fn estimated(registers: u32, occupancy: f64) -> KernelReport {
    let mut kernel = exact(registers, occupancy);
    kernel.registers.source = RegisterSource::Estimate;
    kernel.registers.range = Some([registers - 8, registers + 8]);
    kernel
}

/// A finding of one of the analysis's rules, with what that rule says of itself.
pub fn finding(rule: &str, subject: &str, cost: f64) -> Finding {
    use Dependency::{Code, Launch, Occupancy, Registers};
    let (depends_on, raises) = match rule {
        "launch-limit" | "low-occupancy" => (vec![Occupancy], None),
        "register-spill" => (vec![Code, Registers], Some(Figure::Spills)),
        "uncoalesced-access" | "narrow-access" => (vec![Code, Launch], Some(Figure::Sectors)),
        "bank-conflict" => (vec![Code, Launch], Some(Figure::Wavefronts)),
        "slow-division" => (vec![Code, Launch], None),
        "fp64-promotion" => (vec![Code], None),
        _ => panic!("{rule} is not described here"),
    };
    let (rule, subject) = (rule.to_owned(), subject.to_owned());
    build!(Finding { rule, subject, cost: Some(cost), depends_on, raises })
}

pub fn of_access(rule: &str, bytes: u32, space: Space, operation: Operation, cost: f64) -> Finding {
    let access = build!(AccessKind { space, operation, bytes });
    let mut finding = finding(rule, &access.to_string(), cost);
    finding.access = Some(access);
    finding
}

/// Global accesses in a loop, whose ideal is 4 sectors. A cost of 0 is unknown.
pub fn sectors(costs: &[u32]) -> KernelReport {
    let access = |&cost: &u32| {
        build!(Access {
            metric: Some(Metric::Sectors),
            cost: (cost > 0).then_some(cost),
            ideal: Some(4),
            loop_depth: 1
        })
    };
    with(|kernel| kernel.accesses = costs.iter().map(access).collect())
}

/// The verdict, which must be the same from a baseline that was written out and read again.
pub fn diff(before: &[KernelReport], after: &[KernelReport]) -> DiffReport {
    let [before, after] = [before, after].map(|kernels| Report::new(kernels.to_vec()));
    let direct = compare_reports(&before, &after, &DiffThresholds::default());
    let saved = Snapshot::from_json(Snapshot::from(&before).to_json().as_bytes()).unwrap();
    let from_saved = compare_snapshots(&saved, &(&after).into(), &DiffThresholds::default());
    assert_eq!(severities(&direct), severities(&from_saved));
    direct
}

pub fn severities(diff: &DiffReport) -> Vec<(&str, Severity)> {
    let changes = diff.kernels.iter().flat_map(|kernel| &kernel.changes);
    changes.map(|change| (&change.metric[..], change.severity)).collect()
}

pub fn severity(metric: &str, before: KernelReport, after: KernelReport) -> Option<Severity> {
    let diff = diff(&[before], &[after]);
    severities(&diff).into_iter().find(|change| change.0 == metric).map(|change| change.1)
}
