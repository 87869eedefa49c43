//! What ptxas merges, combines or allocates by itself is not waste.

use ptxlens_analysis::Ptx;
use ptxlens_analysis::report::{Assumption, Level, Limiter, Measured, RegisterSource, Unit, build};

use crate::support::{findings, kernel, kernel_with, launch, levels, of_rule, report};

#[test]
fn merged_shared_loads_have_the_cost_of_one() {
    let loads = |stride| {
        format!(
            "mad.lo.u32 %r1, %x, {stride}, %s; ld.shared.f32 %f0, [%r1];\nld.shared.f32 %f1, [%r1+4];
             ld.shared.f32 %f2, [%r1+8]; ld.shared.f32 %f3, [%r1+12];"
        )
    };
    let accesses = report(&kernel(&loads(16)), "32").accesses;
    assert_eq!(accesses.iter().map(|it| it.cost.unwrap()).collect::<Vec<_>>(), [4, 0, 0, 0]);
    assert_eq!(
        (accesses[0].merged_bytes, accesses[1].merged_into),
        (Some(16), Some(accesses[0].line))
    );
    assert_eq!(levels("bank-conflict", &loads(16), "32"), []);
    let conflicts = findings("bank-conflict", &loads(128), "32");
    assert_eq!(conflicts[0].subject, "16-byte shared load");
    assert!(conflicts[0].suggestion.starts_with("add 16 bytes of padding after every 128"));
}

#[test]
fn a_fragment_is_costed_by_its_rows() {
    let load = |stride| {
        format!(
            "wmma.load.a.sync.aligned.row.m16n16k16.shared.f16 {{%r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7}}, [%s], {stride};"
        )
    };
    let access = |stride| report(&kernel(&load(stride)), "32").accesses.remove(0);
    assert_eq!([64, 72].map(|stride| access(stride).cost), [Some(32), Some(4)]);
    assert_eq!(access(64).assumptions, [Assumption::FragmentRows]);
    assert!(findings("bank-conflict", &load(64), "32")[0].suggestion.starts_with("add 16 bytes"));
}

#[test]
fn stores_that_fill_a_record_are_told_to_be_one() {
    let code =
        "mad.wide.u32 %rd1, %x, 8, %p; st.global.u32 [%rd1], %x; st.global.u32 [%rd1+4], %x;";
    assert!(findings("uncoalesced-access", code, "32")[0].suggestion.contains("one 8-byte store"));
}

#[test]
fn only_some_atomics_are_combined() {
    let fires = |code: &str| !levels("atomic-contention", code, "64").is_empty();
    assert!(!fires("red.global.add.u32 [%p], %x;"));
    assert!(fires(
        "shr.u32 %r1, %x, 5; mad.wide.u32 %rd1, %r1, 4, %p; red.global.add.u32 [%rd1], %x;"
    ));
    assert!(!fires("red.shared.add.u32 [%s], %x;"));
    assert!(fires("red.shared.add.f32 [%s], 1.0;"));
}

#[test]
fn a_load_repeats_through_registers_with_equal_values() {
    let twice = |second| {
        format!(
            "mad.wide.u32 %rd1, %x, 4, %p; ld.global.u32 %r1, [%rd1+8]; mov.u32 %r9, {second};
             mad.wide.u32 %rd2, %r9, 4, %p; add.u64 %rd3, %rd2, 8; ld.global.u32 %r2, [%rd3];"
        )
    };
    assert_eq!(levels("redundant-load", &twice("%tid.x"), "32"), [Level::Note]);
    assert_eq!(levels("redundant-load", &twice("%tid.y"), "32"), []);
}

#[test]
fn a_cubin_at_its_limit_with_an_unexplained_stack_spills() {
    let spills = |registers, code| {
        let text = kernel_with("", ".maxnreg 32", code);
        let cubin =
            build!(Measured { source: RegisterSource::Cubin, registers, stack_bytes: Some(16) });
        let ptx = Ptx::parse(&text).unwrap();
        let found = ptx.kernels().next().unwrap().analyze_measured(&launch("32"), Some(&cubin));
        of_rule(found.unwrap(), "register-spill").len()
    };
    assert_eq!([spills(32, ""), spills(30, ""), spills(32, ".local .b8 own[16];")], [1, 0, 0]);
}

#[test]
fn tensor_memory_limits_the_blocks() {
    let code = "tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%s], 256;";
    let found = report(&kernel(code).replace("sm_80", "sm_100a"), "128").occupancy.unwrap();
    assert_eq!((found.blocks_per_sm, found.limiters), (2, vec![Limiter::TensorMemory]));
}

#[test]
fn int4_products_have_twice_the_peak_of_int8() {
    let product = "mma.sync.aligned.m16n8k64.row.col.s32.s4.s4.s32 {%r1, %r2, %r3, %r4}, {%r0, %r0, %r0, %r0}, {%r0, %r0}, {%r0, %r0, %r0, %r0};";
    let code = format!(
        "mad.wide.u32 %rd1, %x, 4, %p; ld.global.u32 %r0, [%rd1]; {} st.global.u32 [%rd1], %r1;",
        product.repeat(6)
    );
    let roofline = report(&kernel(&code), "256").roofline;
    assert_eq!(
        (roofline.unit, roofline.theoretical_peak_gflops),
        (Some(Unit::TensorInt4), Some(1_248_000.0))
    );
    assert_eq!(roofline.memory_bound, Some(true));
}
