//! Branches, calls, and the driver's functions.

use ptxlens_exec::Error;

use crate::support::{Case, case, module};

fn with_items(items: &str, threads: u32, body: &str) -> Case {
    Case { text: module(items, body), ..case(1, threads, "") }
}

#[test]
fn lanes_leave_a_loop_apart_and_meet_after_it() {
    let body = "mov.u32 %r0, %t; L: setp.eq.u32 %p0, %r0, 0; @%p0 bra E; add.u32 %v, %v, %r0; sub.u32 %r0, %r0, 1; bra L;
        E: activemask.b32 %r1; and.b32 %v, %v, %r1;";
    case(1, 64, body).gives(|t| t * (t + 1) / 2);
}

#[test]
fn a_jump_table_parts_the_lanes() {
    let body = "T: .branchtargets A, B, C; rem.u32 %r0, %t, 3; brx.idx %r0, T; A: add.u32 %v, %v, 1; B: add.u32 %v, %v, 10; C: add.u32 %v, %v, 100;";
    case(1, 40, body).gives(|t| [111, 110, 100][t as usize % 3]);
    case(1, 4, &body.replace("%t, 3", "%t, 4")).finds("trap", "thread 3 of block 0 takes entry 3");
}

const FIBONACCI: &str = ".func (.reg .b32 r) fib(.reg .b32 n) { .reg .pred p; .reg .b32 a, b;
    mov.u32 r, n; setp.lt.u32 p, n, 2; @p ret;
    sub.u32 a, n, 1; call (a), fib, (a); sub.u32 b, n, 2; call (b), fib, (b); add.u32 r, a, b; ret; }";

#[test]
fn recursion_goes_to_another_depth_in_each_lane() {
    with_items(FIBONACCI, 10, "call (%v), fib, (%t);")
        .gives(|t| [0, 1, 1, 2, 3, 5, 8, 13, 21, 34][t as usize]);
}

#[test]
fn endless_recursion_is_a_defect_and_not_a_crash() {
    let defect =
        with_items(".func f() { call f; ret; }", 1, "call f;").finds("trap", "overflows its stack");
    assert!(defect.place.calls.len() > 1000);
}

#[test]
fn lanes_call_through_different_pointers_in_a_table() {
    let items = format!(
        "{FIBONACCI} .func (.reg .b32 r) twice(.reg .b32 n) {{ add.u32 r, n, n; ret; }} .const .u64 table[3] = {{twice, fib}};"
    );
    let body = |count| {
        format!("P: .callprototype (.reg .b32 _) _ (.reg .b32 _); rem.u32 %r0, %t, {count};
        mov.u64 %rd0, table; mad.wide.u32 %rd0, %r0, 8, %rd0; ld.const.u64 %rd0, [%rd0]; call (%v), %rd0, (%t), P;")
    };
    with_items(&items, 6, &body(2)).gives(|t| [0, 1, 4, 2, 8, 5][t as usize]);
    with_items(&items, 6, &body(3)).finds("trap", "thread 2 of block 0 calls 0x0");
}

#[test]
fn printf_takes_its_arguments_as_the_format_says() {
    let bytes: Vec<_> = b"%2d|%-5.1f|%llx|%.2s|%c%%\n\0".iter().map(u8::to_string).collect();
    let items = format!(
        ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a); .global .b8 text[] = {{{}}};",
        bytes.join(",")
    );
    let body = ".local .align 8 .b8 list[40]; cvta.global.u64 %rd0, text; cvta.local.u64 %rd1, list; neg.s32 %r0, %t;
        st.u32 [%rd1], %r0; st.f64 [%rd1+8], 2.5; st.u64 [%rd1+16], 0x100000000; st.u64 [%rd1+24], %rd0; st.u32 [%rd1+32], 65;
        call (%v), vprintf, (%rd0, %rd1);";
    let ran = with_items(&items, 2, body).run();
    assert_eq!(ran.printed, " 0|2.5  |100000000|%2|A%\n-1|2.5  |100000000|%2|A%\n");
    ran.has(2, |_| 5);
}

#[test]
fn the_heap_has_bounds_and_ends_at_free() {
    let items =
        ".extern .func (.param .b64 r) malloc(.param .b64 n); .extern .func free(.param .b64 p);";
    let heap = |body: &str| with_items(items, 2, &format!("call (%rd0), malloc, (8); {body}"));
    heap("st.u32 [%rd0+4], %t; ld.u32 %v, [%rd0+4]; call free, (%rd0);").gives(|t| t);
    heap("st.u32 [%rd0+8], %t;").finds("out-of-bounds", "which has 2");
    heap("call free, (%rd0); st.u32 [%rd0], %t;").finds("out-of-bounds", "has been freed");
    heap("call free, (%rd0); call free, (%rd0);").finds("out-of-bounds", "already freed");
    heap("call (%rd0), malloc, (0x10000000); setp.eq.u64 %p0, %rd0, 0; selp.u32 %v, 1, 0, %p0;")
        .gives(|_| 1);
}

#[test]
fn a_kernel_that_never_ends_stops_in_its_loop() {
    let endless = case(1, 32, "\n\nL: add.u32 %v, %v, 1; bra L;");
    let line = endless.text.lines().position(|line| line.starts_with("L:")).unwrap() as u32 + 1;
    assert!(
        matches!(endless.try_with(|launch| launch.budget = 10_000), Err(Error::Budget { line: found, .. }) if found == line)
    );
}

#[test]
fn what_is_not_supported_fails_only_where_it_is_reached() {
    let body = |first| {
        format!(
            "setp.ge.u32 %p0, %t, {first}; @%p0 add.sat.rz.u32 %v, %t, 1; @%p0 stacksave.u64 %rd0;"
        )
    };
    case(1, 32, &body(32)).gives(|_| 0);
    let error = case(1, 32, &body(31)).try_with(|_| {}).unwrap_err();
    assert!(error.to_string().starts_with("`add.sat.rz.u32` at PTX line"), "{error}");
}

#[test]
fn each_opcode_that_is_listed_as_supported_has_a_decoder() {
    let families: Vec<_> = ptxlens_exec::families().collect();
    assert_eq!(
        families.iter().map(|it| it.supported.len() + it.unsupported.len()).sum::<usize>(),
        ptxlens_parser::Opcode::ALL.len()
    );
    for name in families.iter().flat_map(|family| &family.supported) {
        let outcome = case(1, 1, &format!("{name}.b32 %r0, %r1, %r2, %r3, %r4;")).try_with(|_| {});
        assert!(!format!("{outcome:?}").contains("no decoder"), "{name}");
    }
}

#[test]
fn a_launch_that_a_driver_refuses_is_an_error() {
    let refusal = |case: Case, shared| {
        case.try_with(|launch| launch.dynamic_shared_bytes = shared).unwrap_err().to_string()
    };
    assert!(refusal(case(1, 2048, ""), 0).contains("more than the hardware allows"));
    assert!(refusal(case(1, 32, ""), 1 << 20).contains("bytes of shared memory"));
}
