//! What can be compared between two analyses of a kernel. A difference in how they were made is no change in it.

use ptxlens_report::Dependency;

use crate::KernelSnapshot;
use crate::finding_snapshot::FindingSnapshot;

pub(crate) struct Likeness {
    pub(crate) registers: bool,
    pub(crate) occupancy: bool,
    pub(crate) accesses: bool,
    barriers: bool,
    /// Whether both sides have PTX.
    code: bool,
    /// Each difference, with what it rules out.
    pub(crate) left_out: Vec<String>,
}

impl Likeness {
    pub(crate) fn of(before: &KernelSnapshot, after: &KernelSnapshot) -> Self {
        let mut left_out = Vec::new();
        let without_ptx = match (before.instructions, after.instructions) {
            (Some(_), Some(_)) => None,
            (None, None) => Some("neither side has PTX"),
            (None, _) => Some("the baseline has no PTX"),
            (_, None) => Some("there is no PTX now"),
        };
        left_out.extend(
            without_ptx.map(|why| {
                format!("instructions, access costs and findings about the code: {why}")
            }),
        );
        for (side, when) in [(before, "in the baseline"), (after, "now")] {
            left_out.extend(
                match side.unchecked_rules.len() {
                    0 => None,
                    1..=3 => Some(side.unchecked_rules.join(", ")),
                    count => Some(format!("what {count} rules would find")),
                }
                .map(|what| format!("{what}: the analysis reached a budget {when}")),
            );
        }
        let code = without_ptx.is_none();
        let mut alike = |what: &str, setting: &str, describe: fn(&KernelSnapshot) -> String| {
            let (old, new) = (describe(before), describe(after));
            if old != new {
                left_out.push(format!("{what}: {setting} {old} in the baseline and {new} now"));
            }
            old == new
        };
        let of_registers = "registers, spills, occupancy and their findings";
        let registers = alike(of_registers, "the registers are", register_origin)
            && alike(of_registers, "-maxrregcount is", |kernel| given(kernel.max_registers));
        let block = alike("occupancy, access costs and their findings", "the block is", |kernel| {
            kernel.block.map(|size| size.to_string()).join("x")
        });
        let arguments = !code
            || alike("access costs and their findings", "the arguments are", |kernel| {
                let values = kernel.arguments.iter().map(|(name, value)| format!("{name}={value}"));
                given(values.reduce(|all, next| format!("{all}, {next}")))
            });
        // Triton works the size out from the kernel, so a change in it is a change in the kernel.
        let is_compiled = before.dynamic_shared_from_triton && after.dynamic_shared_from_triton;
        let shared = is_compiled
            || alike("occupancy and its findings", "dynamic shared memory is", |kernel| {
                given(kernel.dynamic_shared_bytes.map(|bytes| format!("{bytes} bytes")))
            });
        let barriers = !block
            || alike("findings about barriers", "the block is", |kernel| {
                if kernel.block_assumed { "assumed" } else { "known" }.to_owned()
            });
        let occupancy = registers && block && shared;
        Self {
            registers,
            occupancy,
            accesses: code && block && arguments,
            barriers,
            code,
            left_out,
        }
    }

    /// Whether both sides would have had this finding if both had its cause.
    pub(crate) fn covers(&self, finding: &FindingSnapshot) -> bool {
        (self.registers || !finding.rests_on_estimate)
            && finding.depends_on.iter().all(|&dependency| self.agrees_in(dependency))
    }

    fn agrees_in(&self, dependency: Dependency) -> bool {
        match dependency {
            Dependency::Code => self.code,
            Dependency::Launch => self.accesses,
            Dependency::KnownBlock => self.barriers,
            // Only ptxas knows whether a local array ends up in registers.
            Dependency::Registers | Dependency::Stack => self.registers,
            Dependency::Occupancy => self.occupancy,
            _ => self.accesses && self.barriers && self.occupancy,
        }
    }
}

fn register_origin(kernel: &KernelSnapshot) -> String {
    match kernel.registers {
        None => "unknown",
        Some(_) if kernel.has_estimate() => "estimated",
        Some(_) if kernel.before_linking => "from before linking",
        Some(_) => "exact",
    }
    .to_owned()
}

fn given(value: Option<impl ToString>) -> String {
    value.map_or("not given".to_owned(), |value| value.to_string())
}
