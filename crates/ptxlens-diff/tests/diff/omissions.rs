use ptxlens_diff::Omission::{self, *};
use ptxlens_report::KernelReport;

use crate::support::*;

fn omissions(before: &KernelReport, after: &KernelReport) -> Vec<Omission> {
    let kernel = diff(std::slice::from_ref(before), std::slice::from_ref(after)).kernels.remove(0);
    assert_eq!(kernel.omissions.len(), kernel.left_out.len());
    kernel.omissions
}

#[test]
fn each_difference_between_the_analyses_has_its_reason() {
    let after = |edit: fn(&mut KernelReport)| omissions(&kernel("k"), &with(edit));
    assert_eq!(after(|_| {}), []);
    assert_eq!(after(|it| it.registers.per_thread = Some(8)), [RegisterSource]);
    assert_eq!(after(|it| it.launch.max_registers = Some(32)), []);
    assert_eq!(after(|it| it.launch.block = [64, 1, 1]), []);
    let assumed = with(|it| it.launch.block_assumed = true);
    let given = with(|it| {
        (it.launch.block, it.launch.block_source) = ([64, 1, 1], ptxlens_report::BlockSource::Given)
    });
    assert_eq!(omissions(&assumed, &given), [AssumedBlock]);
    assert_eq!(after(|it| it.launch.arguments = [("2".to_owned(), 1)].into()), [Arguments]);
    assert_eq!(after(|it| it.launch.dynamic_shared_bytes = None), [DynamicShared]);
    assert_eq!(after(|it| it.memory.spill_store_bytes = Some(0)), [UnknownSpills]);
    assert_eq!(after(|it| it.estimated_occupancy = Some(1.0)), [UnknownOccupancy]);
    assert_eq!(after(|it| it.accesses_cut_short = true), [OverBudget]);
    assert_eq!(omissions(&sectors(&[4]), &sectors(&[0])), [UnknownCosts]);
}

#[test]
fn an_update_helps_only_where_the_current_side_has_what_the_baseline_lacks() {
    let whole = estimated(40, 1.0);
    let mut no_ptx = whole.clone();
    no_ptx.instruction_count = None;
    let over_budget = with(|kernel| kernel.unchecked_rules = vec!["low-occupancy".to_owned()]);
    let helps = |before, after| {
        let omissions = omissions(before, after);
        assert!(!omissions.is_empty());
        omissions.into_iter().any(Omission::ends_with_update)
    };
    for lacking in [&no_ptx, &over_budget] {
        assert!(helps(lacking, &whole));
        assert!(!helps(&whole, lacking));
        assert!(!helps(lacking, lacking));
    }
}
