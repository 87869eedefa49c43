use ptxlens_analysis::analyze;
use ptxlens_analysis::report::Level::{self, Error, Warning};

use crate::support::{findings, kernel, launch, levels, of_rule, read, report, table};

const SILENT: [Level; 0] = [];
/// `%r1` is the thread's own word of the shared array, and `%rd1` its own element of `p`.
const OWN: &str = "mad.lo.u32 %r1, %x, 4, %s; mad.wide.u32 %rd1, %x, 4, %p;";

#[test]
fn labelled_faults_are_found_and_their_look_alikes_are_not() {
    for row in table("defects/findings.tsv") {
        let flags: Vec<_> = row["flags"].split(' ').collect();
        let mut options = launch("");
        for pair in flags.chunks(2) {
            match pair[0] {
                "--block" => options.block = Some(pair[1].parse().unwrap()),
                "--arg" => options.arguments.push(pair[1].parse().unwrap()),
                _ => options.dynamic_shared_bytes = Some(pair[1].parse().unwrap()),
            }
        }
        let kernels = analyze(&read(&format!("tests/data/defects/{}", row["file"])), &options)
            .unwrap()
            .kernels;
        let found = kernels.into_iter().find(|kernel| kernel.name == row["kernel"]).unwrap();
        assert_eq!(!of_rule(found, &row["rule"]).is_empty(), row["expect"] == "fires", "{row:?}");
    }
}

#[test]
fn an_overrun_is_an_error_only_where_it_is_certain() {
    let store = format!("{OWN} st.shared.u32 [%r1+16000], %x;");
    assert_eq!(levels("out-of-bounds", &store, "96"), SILENT);
    assert_eq!(levels("out-of-bounds", &store, "97"), [Error]);
    let assumed = report(&kernel(&store), "");
    assert_eq!(
        (assumed.warnings.len(), &*assumed.under_assumed_block[0].rule),
        (0, "out-of-bounds")
    );

    let guarded = format!("{OWN} setp.eq.u32 %q1, %n, 7; @%q1 st.shared.u32 [%r1+16000], %x;");
    let found = findings("out-of-bounds", &guarded, "128");
    assert_eq!(found[0].level, Warning);
    assert!(
        found[0].description.contains("assuming that it is reached, which depends on parameter 1")
    );
    assert_eq!(levels("out-of-bounds", &guarded, "128 n=7"), [Error]);
    assert_eq!(levels("out-of-bounds", &guarded, "128 n=8"), SILENT);
    let checked = format!("{OWN} setp.lt.u32 %q1, %x, %n; @%q1 st.shared.u32 [%r1+16000], %x;");
    assert_eq!(levels("out-of-bounds", &checked, "128"), SILENT);
}

#[test]
fn an_index_that_lands_in_the_next_array_has_left_its_own() {
    let code = format!(
        ".shared .b32 next[64]; {OWN} st.shared.u32 [next], %x; st.shared.u32 [%r1+16384], %x;"
    );
    assert_eq!(levels("out-of-bounds", &code, "32"), [Error]);
}

#[test]
fn the_last_iteration_of_a_long_loop_is_checked() {
    let until = |end| {
        format!(
            "mov.u32 %r2, 0; L: mad.lo.u32 %r1, %r2, 4, %s; st.shared.u32 [%r1], %x;
             add.u32 %r2, %r2, 1; setp.lt.u32 %q1, %r2, {end}; @%q1 bra L;"
        )
    };
    assert_eq!(levels("out-of-bounds", &until(4096), "1"), SILENT);
    assert_eq!(levels("out-of-bounds", &until(4097), "1"), [Error]);
}

#[test]
fn an_offset_from_a_pointer_may_be_made_up_for() {
    let code = "mad.wide.u32 %rd1, %x, 16, %p; ld.global.v4.f32 {%f0, %f1, %f2, %f3}, [%rd1+4];";
    assert_eq!(levels("misaligned-access", code, "32"), [Warning]);
    assert_eq!(levels("misaligned-access", &code.replace("16,", "20,"), "32"), [Error]);
    assert_eq!(levels("misaligned-access", &code.replace("+4", "+32"), "32"), SILENT);
}

#[test]
fn a_tile_loop_with_run_time_trips_needs_both_barriers() {
    let tiles = |second: &str| {
        format!(
            "{OWN} xor.b32 %r3, %x, 32; mad.lo.u32 %r4, %r3, 4, %s; mov.u32 %r2, 0;
             setp.le.s32 %q2, %n, 0; @%q2 bra END;
             L: ld.global.f32 %f1, [%rd1]; st.shared.f32 [%r1], %f1; bar.sync 0;
             ld.shared.f32 %f2, [%r4]; st.global.f32 [%rd1], %f2; {second}
             add.u32 %r2, %r2, 64; setp.lt.s32 %q1, %r2, %n; @%q1 bra L; END:"
        )
    };
    assert_eq!(levels("missing-barrier", &tiles(""), "64"), [Error]);
    assert_eq!(levels("missing-barrier", &tiles("bar.sync 0;"), "64"), SILENT);
    // An outer loop that is not counted either, around an inner one whose end only data gives.
    let nested = |second| {
        let inner = tiles(second).replace(
            "setp.lt.s32 %q1, %r2, %n;",
            "ld.global.u32 %r8, [%p+4096]; setp.ne.u32 %q1, %r8, 0;",
        );
        format!(
            "mov.u32 %r9, 0; OUTER: {inner} bar.sync 0; add.u32 %r9, %r9, 1; setp.lt.u32 %q3, %r9, %m; @%q3 bra OUTER;"
        )
    };
    assert_eq!(levels("missing-barrier", &nested(""), "64"), [Error]);
    assert_eq!(levels("missing-barrier", &nested("bar.sync 0;"), "64"), SILENT);
}

#[test]
fn a_volatile_reduction_may_read_on_into_the_next_warp() {
    let reduce = |writers| {
        format!(
            "{OWN} st.volatile.shared.u32 [%r1], %x; ld.volatile.shared.u32 %r2, [%r1+64];
             and.b32 %r3, %x, 31; setp.lt.u32 %q1, %r3, {writers}; @%q1 st.global.u32 [%rd1], %r2;"
        )
    };
    assert_eq!(levels("missing-barrier", &reduce(16), "64"), SILENT);
    assert_eq!(levels("missing-barrier", &reduce(17), "64"), [Error]);
}

#[test]
fn a_copy_needs_its_wait_and_then_a_barrier() {
    let reading = |offset, between: &str| {
        let code = format!(
            "{OWN} cp.async.ca.shared.global [%r1], [%rd1], 4; {between}
             xor.b32 %r3, %x, {offset}; mad.lo.u32 %r4, %r3, 4, %s; ld.shared.u32 %r5, [%r4];"
        );
        levels("missing-wait", &code, "64")
    };
    assert_eq!(reading(0, "cp.async.wait_all;"), SILENT);
    assert_eq!(reading(0, "cp.async.wait_group 0;"), [Error]);
    assert_eq!(
        reading(0, "cp.async.commit_group; cp.async.commit_group; cp.async.wait_group 1;"),
        SILENT
    );
    assert_eq!(reading(32, "bar.sync 0; cp.async.wait_all;"), [Error]);
    assert_eq!(reading(32, "cp.async.wait_all; bar.sync 0;"), SILENT);
}

#[test]
fn named_lanes_may_shuffle_on_another_branch() {
    let shuffle = "shfl.sync.idx.b32 %r2, %x, 0, 31, -1;";
    let sides = |other: &str| {
        let code = format!(
            "setp.lt.u32 %q1, %x, 16; @%q1 bra LOW; {other} bra END; LOW: {shuffle} END: bar.sync 0;"
        );
        levels("bad-warp-mask", &code, "32")
    };
    assert_eq!(sides(shuffle), SILENT);
    assert_eq!(sides("ret;"), SILENT);
    assert_eq!(sides(""), [Error]);
}

#[test]
fn a_sum_that_is_never_set_is_found_through_its_loop() {
    let sum = |start: &str| {
        let code = format!(
            "{OWN} {start} mov.u32 %r2, 0; L: ld.global.f32 %f1, [%rd1]; add.f32 %f0, %f0, %f1;
             add.u32 %r2, %r2, 1; setp.lt.u32 %q1, %r2, 100; @%q1 bra L; st.global.f32 [%rd1], %f0;"
        );
        levels("uninitialized-read", &code, "32")
    };
    assert_eq!(sum(""), [Error]);
    assert_eq!(sum("mov.f32 %f0, 0f00000000;"), SILENT);
    let padding = format!(
        "{OWN} st.global.u32 [%rd1], %r9; mov.b64 %rd2, {{%x, %r9}}; st.global.u64 [%p], %rd2;"
    );
    assert_eq!(levels("uninitialized-read", &padding, "1"), SILENT);
}

#[test]
fn a_histogram_must_be_cleared() {
    let histogram = |clear: &str| {
        let code = format!(
            "{OWN} {clear} bar.sync 0; ld.global.u32 %r2, [%rd1]; mad.lo.u32 %r3, %r2, 4, %s;
             red.shared.add.u32 [%r3], 1; bar.sync 0; ld.shared.u32 %r4, [%r1]; st.global.u32 [%rd1], %r4;"
        );
        levels("uninitialized-read", &code, "64")
    };
    assert_eq!(histogram(""), [Error]);
    assert_eq!(histogram("st.shared.u32 [%r1], 0;"), SILENT);
    assert_eq!(histogram("mad.lo.u32 %r7, %n, 4, %r1; st.shared.u32 [%r7], 0;"), SILENT);
}

#[test]
fn one_thread_of_each_block_races_with_the_other_blocks() {
    let update = |index: &str| {
        format!(
            "mov.u32 %r1, %ctaid.x; setp.ne.u32 %q1, %x, 0; @%q1 ret; mad.wide.u32 %rd1, {index}, 4, %p;
             ld.global.u32 %r2, [%rd1]; add.u32 %r3, %r2, %r1; st.global.u32 [%rd1], %r3;"
        )
    };
    assert_eq!(levels("data-race", &update("%n"), "64 grid=2"), [Error]);
    assert_eq!(levels("data-race", &update("%n"), "64"), [Warning]);
    assert_eq!(levels("data-race", &update("%n"), "64 grid=1"), SILENT);
    assert_eq!(levels("data-race", &update("%r1"), "64 grid=2"), SILENT);
}

#[test]
fn a_stencil_in_place_races() {
    let stencil =
        |offset| format!("{OWN} ld.global.f32 %f1, [%rd1+4]; st.global.f32 [%rd1+{offset}], %f1;");
    assert_eq!(levels("data-race", &stencil(0), "64"), [Error]);
    assert_eq!(levels("data-race", &stencil(0), "32"), [Warning]);
    assert_eq!(levels("data-race", &stencil(4), "64"), SILENT);
}

#[test]
fn accesses_whose_addresses_come_from_data_are_left_undecided() {
    let scatter = |between: &str| {
        let code = format!(
            "{OWN} ld.global.u32 %r2, [%rd1]; mad.lo.u32 %r3, %r2, 4, %s; st.shared.u32 [%r3], %x; {between}
             ld.shared.u32 %r4, [%r1]; st.global.u32 [%rd1], %r4;"
        );
        let found = report(&kernel(&code), "64");
        (found.warnings.len(), found.undecided.len())
    };
    assert_eq!(
        [scatter(""), scatter("bar.sync 0;"), scatter("bar.warp.sync -1;")],
        [(0, 1), (0, 0), (0, 0)]
    );
}
