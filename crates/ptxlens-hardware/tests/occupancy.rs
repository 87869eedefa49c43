//! The occupancy calculator, against NVIDIA's.

#![cfg(test)]

use ptxlens_hardware::report::Limiter;
use ptxlens_hardware::{Arch, Resources, occupancy};

fn reference() -> impl Iterator<Item = (Arch, Resources, u32, u32)> {
    let mut rows = include_str!("data/occupancy.tsv").lines().map(|line| line.split('\t'));
    let header = rows.next().unwrap();
    rows.map(move |row| {
        let row: std::collections::BTreeMap<_, _> = header.clone().zip(row).collect();
        let number = |column: &str| row[column].parse::<u32>().unwrap();
        let mut resources = Resources::new(row["block"].parse().unwrap(), number("registers"));
        (resources.shared_bytes, resources.barriers) =
            (number("shared_bytes").into(), number("barriers"));
        (row["arch"].parse().unwrap(), resources, number("blocks_per_sm"), number("warps_per_sm"))
    })
}

#[test]
fn equals_nvidias_calculator() {
    assert_eq!(reference().count(), 6000);
    for (arch, resources, blocks, warps) in reference() {
        let found = occupancy(arch, resources).unwrap();
        assert_eq!(
            (found.blocks_per_sm, found.warps_per_sm),
            (blocks, warps),
            "{arch} {resources:?}"
        );
    }
}

#[test]
fn the_next_step_is_enough_and_nothing_less_is() {
    let mut steps = 0;
    for (arch, now, blocks, _) in reference() {
        let Some(step) = occupancy(arch, now).unwrap().next_step else { continue };
        let with = |more_registers, more_bytes| {
            let mut then = now;
            then.registers = step.registers.map_or(now.registers, |most| most + more_registers);
            then.shared_bytes =
                step.shared_bytes.map_or(now.shared_bytes, |most| most + more_bytes);
            then.barriers = step.barriers.unwrap_or(now.barriers);
            occupancy(arch, then).unwrap()
        };
        assert!(with(0, 0).blocks_per_sm > blocks && with(0, 0).occupancy == step.occupancy);
        assert!(step.registers.is_none() || with(1, 0).blocks_per_sm <= blocks);
        assert!(step.shared_bytes.is_none() || with(0, 1).blocks_per_sm <= blocks);
        steps += 1;
    }
    assert!(steps > 1000);
}

#[test]
fn names_the_limiter_and_the_best_block() {
    let at = |arch: &str, block: &str, registers| {
        occupancy(arch.parse().unwrap(), Resources::new(block.parse().unwrap(), registers))
    };
    let small = at("sm_86", "32", 32).unwrap();
    assert_eq!(
        (small.limiters, small.best_block.map(|best| best.threads)),
        (vec![Limiter::Blocks], Some(768))
    );
    assert_eq!(at("sm_90a", "1024", 65).unwrap().limiters, [Limiter::Registers]);
    assert_eq!(at("sm_80", "1x1x65", 8).unwrap().limiters, [Limiter::BlockSize]);
    assert_eq!(at("sm_80", "4000000000x2", u32::MAX).unwrap().blocks_per_sm, 0);
    assert_eq!(at("sm_101f", "64", 8), at("11.0", "64", 8));
    assert_eq!(at("sm_130", "64", 8), None);
}

#[test]
fn a_renamed_family_keeps_its_code() {
    let runs_on = |gpu: &str| "sm_101f".parse::<Arch>().unwrap().ptx_runs_on(gpu.parse().unwrap());
    assert_eq!(["sm_101", "sm_110f", "sm_103"].map(runs_on), [true, true, false]);
}
