//! What a project says about single kernels: their launch, their budgets and the findings that it allows.

use std::borrow::Cow;

use ptxlens_analysis::{Argument, Block, Options, Rule};
use ptxlens_diff::{Budget, KernelSnapshot, without_signature};
use ptxlens_report::KernelReport;

use super::KernelFilter;

/// Where several entries match a kernel, the last to give a setting decides it.
#[derive(Clone, Debug, Default)]
pub(crate) struct ByKernel(pub(crate) Vec<Entry>);

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) pattern: KernelFilter,
    /// Must match the end of the path.
    pub(crate) file: Option<KernelFilter>,
    pub(crate) block: Option<Block>,
    pub(crate) dynamic_shared_bytes: Option<u64>,
    pub(crate) max_registers: Option<u32>,
    pub(crate) arguments: Vec<Argument>,
    pub(crate) budget: Budget,
    pub(crate) allowances: Vec<Allowance>,
}

#[derive(Clone, Debug)]
pub(crate) struct Allowance {
    pub(crate) rule: Rule,
    /// A part of the subject. Without it, all the rule's findings are allowed.
    pub(crate) subject: Option<String>,
    pub(crate) reason: String,
}

impl ByKernel {
    /// The entries for a kernel, in their order. A pattern must match a whole name, so that one for `add` says
    /// nothing about `add_bias`.
    fn matching(&self, name: &str, demangled: &str, file: &str) -> Vec<&Entry> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let instance = without_signature(demangled);
        let path = instance.split('<').next().unwrap_or_default();
        let own = path.rsplit("::").next().unwrap_or_default();
        let names = [name, demangled, &instance, &instance[path.len() - own.len()..], path, own];
        let file = format!("/{}", file.replace('\\', "/"));
        let ends = || file.match_indices('/').map(|(at, _)| &file[at + 1..]);
        let fits = |entry: &&Entry| {
            names.iter().any(|name| entry.pattern.matches_whole(name))
                && entry
                    .file
                    .as_ref()
                    .is_none_or(|pattern| ends().any(|it| pattern.matches_whole(it)))
        };
        self.0.iter().filter(fits).collect()
    }

    fn of_report(&self, kernel: &KernelReport) -> Vec<&Entry> {
        self.matching(&kernel.name, &kernel.demangled_name, &kernel.file)
    }

    /// Each of `variants`, with what it leaves open filled in.
    pub(crate) fn complete<'a>(
        &self,
        variants: &'a [Options],
        name: &str,
        demangled: impl FnOnce() -> String,
        file: &str,
    ) -> Cow<'a, [Options]> {
        let mut variants = Cow::from(variants);
        if self.0.is_empty() {
            return variants;
        }
        for entry in self.matching(name, &demangled(), file).iter().rev() {
            for options in variants.to_mut() {
                options.block = options.block.or(entry.block);
                options.dynamic_shared_bytes =
                    options.dynamic_shared_bytes.or(entry.dynamic_shared_bytes);
                options.max_registers = options.max_registers.or(entry.max_registers);
                // Of two values for one parameter, the later counts.
                options.arguments.splice(..0, entry.arguments.iter().cloned());
            }
        }
        variants
    }

    pub(crate) fn budget(&self, kernel: &KernelReport) -> Budget {
        let mut budget = Budget::default();
        for entry in self.of_report(kernel) {
            budget.max_registers = entry.budget.max_registers.or(budget.max_registers);
            budget.min_occupancy = entry.budget.min_occupancy.or(budget.min_occupancy);
            budget.max_spill_bytes = entry.budget.max_spill_bytes.or(budget.max_spill_bytes);
        }
        budget
    }

    /// Leaves a note in place of the findings that are allowed.
    pub(crate) fn remove_allowed(&self, kernel: &mut KernelReport) {
        for allowance in self.of_report(kernel).iter().flat_map(|entry| &entry.allowances) {
            let before = kernel.warnings.len();
            kernel.warnings.retain(|finding| !allowance.covers(&finding.rule, &finding.subject));
            if kernel.warnings.len() < before {
                kernel.notes.push(format!("{} is allowed: {}", allowance.rule, allowance.reason));
            }
        }
    }

    /// The same for a side that was saved, perhaps before they were allowed.
    pub(crate) fn remove_allowed_from_saved(&self, kernel: &mut KernelSnapshot) {
        let entries = self.matching(kernel.name(), kernel.demangled_name(), kernel.file());
        for allowance in entries.iter().flat_map(|entry| &entry.allowances) {
            kernel.retain_findings(|rule, subject| !allowance.covers(rule, subject));
        }
    }

    /// A sentence for each setting that has no effect on these kernels.
    pub(crate) fn unused(&self, kernels: &[KernelReport], used: &[Argument]) -> Vec<String> {
        let entries: Vec<_> = kernels.iter().map(|kernel| self.of_report(kernel)).collect();
        let mut unused = Vec::new();
        for entry in &self.0 {
            let pattern = entry.pattern.pattern();
            let matched: Vec<_> = (kernels.iter().zip(&entries))
                .filter(|(_, entries)| entries.iter().any(|&other| std::ptr::eq(other, entry)))
                .collect();
            if matched.is_empty() {
                unused.push(format!(
                    "the pattern `{pattern}` matches no kernel, so its settings, budgets and allowances do \
                     nothing; it must match a whole name, and can have `*` and `?`"
                ));
                continue;
            }
            for argument in entry.arguments.iter().filter(|argument| !used.contains(argument)) {
                unused.push(format!("the argument {argument} names no parameter of `{pattern}`"));
            }
            let findings = || matched.iter().flat_map(|(kernel, _)| &kernel.warnings);
            for allowance in &entry.allowances {
                if !findings().any(|finding| allowance.covers(&finding.rule, &finding.subject)) {
                    let rule = &allowance.rule;
                    unused.push(format!(
                        "the allowance of {rule} for `{pattern}` matches no finding"
                    ));
                }
            }
        }
        unused
    }
}

impl Allowance {
    fn covers(&self, rule: &str, subject: &str) -> bool {
        self.rule.name() == rule && self.subject.as_ref().is_none_or(|part| subject.contains(part))
    }
}
