//! Expected counts are worked out by hand from the code and the launch.

use ptxlens_analysis::report::{Level, Resource, Setting, Work, WorkScope};

use crate::support::{kernel, kernel_with, report};

/// `%r1` is the global thread index, and `%rd1` the address of its float.
const OWN: &str = "mov.u32 %r2, %ctaid.x; mov.u32 %r3, %ntid.x; mad.lo.u32 %r1, %r2, %r3, %x; mad.wide.u32 %rd1, %r1, 4, %p;";

fn work(code: &str, launched: &str) -> Work {
    let found = report(&kernel(code), launched);
    found.work.unwrap_or_else(|| panic!("{:?}", found.work_unknown))
}

/// `body` with `%r9` from 0 to `bound`.
fn repeated(bound: &str, body: &str) -> String {
    format!(
        "mov.u32 %r9, 0; top: {body} add.u32 %r9, %r9, 1; setp.lt.u32 %q9, %r9, {bound}; @%q9 bra top;"
    )
}

#[test]
fn a_streaming_kernel_is_bound_by_the_distinct_sectors_of_its_launch() {
    let code = format!(
        "{OWN} ld.global.f32 %f1, [%rd1]; add.f32 %f1, %f1, %f1; st.global.f32 [%rd1], %f1;"
    );
    let (launch, block) = (work(&code, "256 grid=1000"), work(&code, "256"));
    let counts = &launch.counts;
    assert_eq!(
        [counts.global_load_sectors, counts.global_store_sectors, counts.dram_sectors],
        [32e3, 32e3, 64e3]
    );
    assert_eq!([counts.f32_instructions, counts.flops, counts.bytes_stored], [8e3, 256e3, 1024e3]);
    assert_eq!(
        (launch.per, launch.bound, block.per),
        (WorkScope::Launch, Resource::Dram, WorkScope::Block)
    );
    // 2,048,000 bytes at 2,039 GB/s and 1.41 GHz, and one block's part of them at a 108th of that rate.
    assert_eq!([launch.cycles.round(), block.cycles.round()], [1417.0, 153.0]);
}

#[test]
fn a_long_loop_counts_every_trip_and_every_distinct_sector_once() {
    let walk = |step: u32| {
        let body = format!(
            "mad.wide.u32 %rd2, %r9, {step}, %rd1; ld.global.f32 %f1, [%rd2]; add.f32 %f2, %f2, %f1;"
        );
        let counts = work(
            &format!("{OWN} {} st.shared.f32 [%s], %f2;", repeated("%n", &body)),
            "32 grid=1 n=10000",
        )
        .counts;
        [counts.f32_instructions, counts.dram_sectors]
    };
    assert_eq!(walk(0), [1e4, 4.0]);
    assert_eq!(walk(4), [1e4, 1254.0]);
    assert_eq!(walk(128), [1e4, 4e4]);
    assert_eq!(walk(4096), [1e4, 4e4]);
}

#[test]
fn what_all_blocks_read_comes_from_dram_once() {
    let code = format!(
        "{OWN} mad.wide.u32 %rd2, %x, 4, %p; ld.global.f32 %f1, [%rd2+0x10000000]; st.global.f32 [%rd1], %f1;"
    );
    let counts = work(&code, "256 grid=100").counts;
    assert_eq!([counts.l2_sectors, counts.dram_sectors], [6400.0, 3232.0]);
}

#[test]
fn trips_that_differ_between_blocks_are_averaged() {
    let code = format!(
        "{OWN} add.u32 %r4, %r2, 1; {} st.global.f32 [%rd1], %f2;",
        repeated("%r4", "add.f32 %f2, %f2, %f2;")
    );
    let (found, exact) = (work(&code, "32 grid=600").counts.f32_instructions, 600.0 * 601.0 / 2.0);
    assert!((found / exact - 1.0).abs() < 0.01, "{found}");
}

#[test]
fn both_sides_of_a_divergent_branch_are_paid_and_half_of_an_undecided_one() {
    let adds = |test: &str| {
        let sides =
            "@%q1 bra other; add.f32 %f1, %f1, %f1; bra join; other: mul.f32 %f1, %f1, %f1; join:";
        work(&format!("{test} {sides} st.shared.f32 [%s], %f1;"), "64").counts.f32_instructions
    };
    assert_eq!(adds("setp.lt.u32 %q1, %x, 16;"), 3.0);
    assert_eq!(adds("setp.lt.u32 %q1, %x, 32;"), 2.0);
    assert_eq!(adds("setp.eq.u32 %q1, %n, 0;"), 2.0);
}

#[test]
fn instructions_expand_as_ptxas_expands_them() {
    let issued = |op: &str| {
        let code = format!(
            "ld.shared.b32 %r1, [%s]; ld.shared.b32 %r2, [%s+64]; {op} st.shared.b32 [%s], %r1;"
        );
        work(&code, "32").counts.warp_instructions
    };
    let added = |op| issued(op) - issued("");
    assert_eq!(added("mov.b32 %r3, %r1; mov.b32 %r1, %r3;"), 0.0);
    assert_eq!(added("div.u32 %r3, %r1, %r2;"), 0.0, "dead code");
    assert_eq!([added("div.u32 %r1, %r1, %r2;"), added("div.u32 %r1, %r1, 8;")], [18.0, 1.0]);
    assert_eq!(
        [added("div.rn.f32 %r1, %r1, %r2;"), added("div.approx.ftz.f32 %r1, %r1, %r2;")],
        [10.0, 2.0]
    );
}

#[test]
fn neighbouring_shared_loads_count_as_the_wide_one_that_ptxas_makes() {
    let loads = |first: u32| {
        let each: String =
            (0..4).map(|i| format!("ld.shared.f32 %f{i}, [%r1+{}];", first + 4 * i)).collect();
        let found = report(&kernel(&format!("mad.lo.u32 %r1, %x, 16, %s; {each}")), "32");
        let counts = found.work.unwrap().counts;
        (
            counts.memory_requests,
            counts.shared_load_wavefronts,
            found.warnings.iter().all(|it| it.rule != "bank-conflict"),
        )
    };
    assert_eq!(loads(0), (1.0, 4.0, true));
    assert_eq!(loads(4), (3.0, 12.0, false));
}

#[test]
fn updates_of_one_address_wait_for_each_other() {
    let bound =
        |address| work(&format!("{OWN} red.global.add.f32 [{address}], %f1;"), "256 grid=1000");
    assert_eq!((bound("%p").bound, bound("%p").cycles), (Resource::Atomics, 256e3));
    assert_eq!(bound("%rd1").bound, Resource::Dram);
}

#[test]
fn a_size_that_is_not_given_has_two_stand_ins_and_is_asked_for() {
    let code =
        format!("{OWN} {} st.global.f32 [%rd1], %f2;", repeated("%n", "add.f32 %f2, %f2, %f2;"));
    let found = report(&kernel(&code), "32");
    let work = found.work.unwrap();
    assert_eq!(
        [work.counts.f32_instructions, work.alternative.unwrap().f32_instructions],
        [4096.0, 16384.0]
    );
    assert!(
        matches!(work.stand_ins[..], [it] if it.value == 4096 && found.needs.contains(&it.setting))
    );
    assert!(found.needs.contains(&Setting::Grid) && !work.assumes_trips);
    assert_eq!(found.loops[0].share, Some(1.0));
}

#[test]
fn a_loop_that_ends_on_data_is_marked_and_a_spin_runs_once() {
    let counted = format!(
        "ld.global.u32 %r4, [%p]; {} st.global.f32 [%p], %f2;",
        repeated("%r4", "add.f32 %f2, %f2, %f2;")
    );
    assert!(work(&counted, "32").assumes_trips);
    assert!(
        !work(
            "top: ld.volatile.global.u32 %r4, [%p]; setp.eq.u32 %q1, %r4, 0; @%q1 bra top;",
            "32"
        )
        .assumes_trips
    );
}

#[test]
fn work_behind_a_call_that_cannot_be_followed_is_unknown() {
    let found = report(&kernel_with(".extern .func elsewhere();", "", "call elsewhere;"), "32");
    assert_eq!(found.work, None);
    assert!(found.work_unknown.unwrap().contains("cannot be followed"));
}

#[test]
fn waste_that_runs_once_beside_a_long_loop_is_a_note() {
    let level = |trips| {
        let hot = repeated(trips, "fma.rn.f32 %f2, %f2, %f2, %f2;");
        let found = report(
            &kernel(&format!(
                "mov.f32 %f2, 1.0; {hot} mad.wide.u32 %rd1, %x, 128, %p; st.global.f32 [%rd1], %f2;"
            )),
            "256",
        );
        (found.warnings[0].level, found.warnings[0].share.unwrap() < 0.05)
    };
    assert_eq!([level("2"), level("100000")], [(Level::Warning, false), (Level::Note, true)]);
}
