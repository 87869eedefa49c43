//! Host threads change nothing: not a result, a count or a defect.

use std::ops::ControlFlow;

use proptest::prelude::*;
use ptxlens_exec::{Checks, Error};

use crate::support::case;

/// Between them they read other blocks' writes, race, overrun, diverge and add floats in an order that shows.
const STEPS: [&str; 12] = [
    "ld.global.u32 %r0, [%i]; add.u32 %v, %v, %r0;",
    "st.global.u32 [%i], %v;",
    "ld.global.u32 %r0, [%i+400]; xor.b32 %v, %v, %r0;",
    "st.global.u32 [%i+400], %g;",
    "cvt.rn.f32.u32 %r0, %g; sqrt.rn.f32 %r0, %r0; red.global.add.f32 [%out+16000], %r0;",
    "atom.global.add.u32 %v, [%out+16004], 1;",
    "st.shared.u32 [%s], %v;",
    "ld.shared.u32 %v, [%s+4];",
    "bar.sync 0;",
    "ld.global.u32 %r0, [%i+14000];",
    "rem.u32 %r0, %g, 7; setp.eq.u32 %p0, %r0, 3; @%p0 ret;",
    "setp.eq.u32 %p0, %g, 500; @%p0 trap;",
];

proptest! {
    #[test]
    fn any_number_of_jobs_gives_the_same(steps in prop::collection::vec(prop::sample::select(&STEPS[..]), 1..6), threads in 20..80u32, checks_all: bool) {
        let case = case(24, threads, &steps.concat());
        let with = |jobs| case.try_with(|launch| (launch.jobs, launch.checks) = (jobs, if checks_all { Checks::All } else { Checks::Memory })).unwrap();
        prop_assert_eq!(with(3), with(1));
    }
}

#[test]
fn the_caller_can_stop_a_run() {
    for jobs in [1, 2] {
        let stopped = case(4, 32, "L: add.u32 %v, %v, 1; bra L;").try_with(|launch| {
            launch.jobs = jobs;
            launch.progress = Some(&|_| ControlFlow::Break(()));
        });
        assert!(matches!(stopped, Err(Error::Interrupted)));
    }
}
