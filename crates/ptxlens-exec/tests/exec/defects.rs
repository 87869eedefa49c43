//! Each defect but the races, beside code that looks like it and is right.

use ptxlens_exec::Checks;

use crate::support::case;

#[test]
fn an_overrun_names_its_thread_and_element_and_counts_its_repeats() {
    let defect = case(3, 64, "ld.global.u32 %v, [%i+15724];").finds("out-of-bounds", "");
    assert_eq!(
        defect.description,
        "thread 37 of block 2 reads element 4,096 of `in`, which has 4,096"
    );
    assert_eq!(defect.count, 27);
    case(1, 1, "st.global.u32 [%o+-4], 1;").finds("out-of-bounds", "element -1 of `out`");
    case(1, 1, "mov.u64 %rd0, 0; ld.u32 %v, [%rd0];").finds("out-of-bounds", "null pointer");
}

#[test]
fn an_overrun_into_the_next_array_is_seen() {
    case(1, 1, "st.shared.u32 [bar], 0; st.shared.u32 [%s+8192], 1;")
        .finds("out-of-bounds", "element 2,048 of `tile`");
    case(1, 1, ".local .b32 a[2], b[2]; st.local.u32 [b], 0; st.local.u32 [a+8], 1;")
        .finds("out-of-bounds", "element 2 of `a`");
}

#[test]
fn only_the_misaligned_lanes_are_dropped() {
    let ran = case(1, 4, "ld.global.v2.u32 {%r0, %v}, [%i];").run();
    assert_eq!(
        ran.first_defect(
            "misaligned-access",
            "thread 1 of block 0 reads 8 bytes at element 1 of `in`"
        )
        .count,
        2
    );
    assert_eq!(ran.out[..4], [1, 0, 3, 0]);
}

#[test]
fn an_undefined_value_is_reported_where_it_decides_something() {
    let using = |code: &str| case(1, 32, &format!("ld.shared.u32 %r0, [%s]; {code}"));
    let defect = using("\nadd.u32 %v, %r0, 1;")
        .finds("uninitialized-read", "comes from element 0 of `tile`");
    assert!(defect.other.unwrap().line < defect.place.line);
    using("setp.eq.u32 %p0, %r0, 5; @%p0 bra E; mov.u32 %v, 1; E:")
        .finds("uninitialized-read", "branches on");
    using("and.b32 %r0, %r0, 3; mad.wide.u32 %rd0, %r0, 4, %in; ld.global.u32 %r1, [%rd0];")
        .finds("uninitialized-read", "makes an address");
    using("st.shared.u32 [%s+128], %r0; ld.shared.u32 %v, [%s+128];")
        .finds("uninitialized-read", "writes to element 0 of `out`");
    case(1, 1, "red.global.add.u32 [%empty], 1;")
        .finds("uninitialized-read", "updates element 0 of `empty`");
    case(1, 20, "shfl.sync.down.b32 %v, %t, 1, 31, -1;").finds("uninitialized-read", "lane 20");
}

#[test]
fn an_undefined_value_that_decides_nothing_is_not() {
    for code in [
        "setp.eq.u32 %p0, %t, 99; selp.u32 %v, %r0, 0, %p0;",
        "mul.lo.u32 %v, %r0, %v;",
        "st.shared.u8 [%s], 0; ld.shared.u32 %r0, [%s]; and.b32 %v, %r0, 255;",
        "add.u32 %r1, %r0, %t; sub.u32 %r1, %r1, %r0; sub.u32 %v, %r1, %t;",
        "setp.eq.u32 %p0, %r0, 5; setp.eq.u32 %p1, %t, 99; and.pred %p0, %p0, %p1; @%p0 ret;",
    ] {
        case(1, 32, &format!("ld.shared.u32 %r0, [%s]; {code}")).gives(|_| 0);
    }
}

#[test]
fn the_memory_checks_alone_say_what_they_left_out() {
    let ran = case(1, 64, "ld.shared.u32 %v, [tile]; st.shared.u32 [tile], %t;")
        .try_with(|launch| launch.checks = Checks::Memory)
        .unwrap();
    assert_eq!(ran.execution.defects, []);
    assert!(ran.execution.notes[0].contains("not looked for"));
}

#[test]
fn a_barrier_in_a_branch_is_divergent_within_a_warp_or_between_warps() {
    for first in [7, 32] {
        let body =
            format!("setp.ge.u32 %p0, %t, {first}; @%p0 bra E;\nbar.sync 0;\nE: bar.sync 0;");
        let defect = case(1, 64, &body).finds("divergent-barrier", "thread 0 of block 0");
        assert_eq!(defect.other.unwrap().line, defect.place.line + 1);
    }
    case(
        1,
        64,
        "setp.ge.u32 %p0, %t, 32; @%p0 bra B; bar.sync 0; bra E; B: bar.sync 0; E: bar.sync 0;",
    )
    .is_clean();
}

#[test]
fn a_mask_must_name_its_caller_and_no_lane_that_waits_elsewhere() {
    case(1, 32, "bar.warp.sync 0xffff;").finds("bad-warp-mask", "thread 16 of block 0");
    case(1, 32, "setp.lt.u32 %p0, %t, 8; @%p0 bar.warp.sync -1; bar.sync 0;")
        .finds("bad-warp-mask", "lane 8 never comes");
    case(1, 32, "setp.lt.u32 %p0, %t, 8; @%p0 bar.warp.sync -1;").is_clean();
}

#[test]
fn a_deadlock_ends_the_launch() {
    let ran =
        case(3, 64, "L: ld.volatile.global.u32 %r0, [%in]; setp.eq.u32 %p0, %r0, 0; @%p0 bra L;")
            .run();
    ran.first_defect("deadlock", "a change of element 0 of `in`");
    assert!(ran.execution.is_cut_short);
    case(1, 64, "shr.u32 %r0, %t, 5; bar.sync %r0, 64;")
        .finds("deadlock", "barrier 0 for 64 threads");
}
