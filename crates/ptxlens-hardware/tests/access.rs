//! Sector and wavefront counts, against the definitions worked out byte by byte.

#![cfg(test)]

use std::collections::BTreeSet;

use ptxlens_hardware::report::Space;
use ptxlens_hardware::{AccessPattern, lanes};

fn strided(start: i64, stride: i64) -> [i64; 32] {
    std::array::from_fn(|lane| start + stride * lane as i64)
}

#[test]
fn sectors_are_the_distinct_aligned_32_bytes_touched() {
    for bytes in [1, 2, 4, 8, 16, 32] {
        let pattern = AccessPattern::new(Space::Global, bytes).unwrap();
        for (stride, active) in (-9..40).zip([u32::MAX, 0xffff, 0x8421_8421, 1].into_iter().cycle())
        {
            let addresses = strided(4096 + i64::from(bytes), stride * i64::from(bytes));
            let touched: BTreeSet<_> = lanes(active)
                .flat_map(|lane| addresses[lane]..addresses[lane] + i64::from(bytes))
                .collect();
            let sectors: BTreeSet<_> = touched.iter().map(|byte| byte.div_euclid(32)).collect();
            let cost = pattern.cost(&addresses, active);
            assert_eq!(
                (cost.actual as usize, cost.ideal as usize),
                (sectors.len(), touched.len().div_ceil(32)),
                "{bytes} bytes, stride {stride}"
            );
        }
    }
}

#[test]
fn a_word_stride_conflicts_by_its_common_factor_with_32() {
    let pattern = AccessPattern::plain_load(Space::Shared, 4).unwrap();
    let ways = |stride: i64| pattern.cost(&strided(0, 4 * stride), u32::MAX).actual;
    assert_eq!([0, 1, 2, 3, 12, 32, 33].map(ways), [1, 1, 2, 1, 4, 32, 1]);
}

#[test]
fn wide_shared_accesses_are_served_in_parts_that_only_loads_merge() {
    let cost = |pattern: Option<AccessPattern>, stride| {
        let cost = pattern.unwrap().cost(&strided(0, stride), u32::MAX);
        (cost.actual, cost.unavoidable)
    };
    assert_eq!(cost(AccessPattern::plain_load(Space::Shared, 16), 16), (4, 4));
    assert_eq!(cost(AccessPattern::plain_load(Space::Shared, 16), 0), (2, 2));
    assert_eq!(cost(AccessPattern::new(Space::Shared, 16), 0), (4, 4));
}

#[test]
fn what_no_instruction_does_has_no_pattern_and_no_lanes_cost_nothing() {
    assert_eq!(AccessPattern::new(Space::Generic, 4), None);
    assert_eq!([0, 3, 64].map(|bytes| AccessPattern::new(Space::Global, bytes)), [None; 3]);
    for space in [Space::Global, Space::Shared] {
        assert_eq!(AccessPattern::new(space, 8).unwrap().cost(&[i64::MAX; 32], 0).actual, 0);
    }
}
