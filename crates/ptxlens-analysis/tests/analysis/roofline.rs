//! Expected figures are derived by hand.

use ptxlens_analysis::report::{Roofline, Unit};
use ptxlens_analysis::{Gpu, analyze};

use crate::support::{kernel, launch, read, report};

fn example(file: &str, name: &str, launched: &str) -> Roofline {
    let kernels =
        analyze(&read(&format!("../../examples/{file}")), &launch(launched)).unwrap().kernels;
    kernels.into_iter().find(|kernel| kernel.demangled_name.contains(name)).unwrap().roofline
}

#[test]
fn saxpy_is_two_flops_for_twelve_bytes() {
    let found = example("saxpy.ptx", "saxpy", "");
    assert_eq!((found.flops, found.bytes, found.is_estimate), (Some(2.0), Some(12.0), false));
    assert_eq!((found.memory_bound, found.theoretical_peak_gflops), (Some(true), Some(19500.0)));
}

#[test]
fn a_tiled_product_gains_intensity_with_its_tile() {
    // Each step loads two floats and does one multiply-add for each column of the tile.
    let [small, large] = [("<16>", "16x16"), ("<32>", "32x32")]
        .map(|(name, block)| example("gemm.ptx", name, block));
    assert_eq!([small.arithmetic_intensity, large.arithmetic_intensity], [Some(4.0), Some(8.0)]);
    assert!(small.per_iteration_of.is_some());

    let whole = example("gemm.ptx", "<32>", "32x32 3=4096");
    assert_eq!(
        (whole.flops, whole.bytes, whole.per_iteration_of),
        (Some(8192.0), Some(128.0 * 8.0 + 4.0), None)
    );
}

#[test]
fn nested_and_triangular_loops_are_weighted() {
    let nest = |inner_end: &str| {
        let code = format!(
            "mov.u32 %r1, 0; outer: add.u32 %r1, %r1, 1; mov.u32 %r2, 0;
             inner: add.f64 %fd1, %fd1, %fd1; add.u32 %r2, %r2, 1; setp.lt.u32 %q1, %r2, {inner_end}; @%q1 bra inner;
             setp.lt.u32 %q2, %r1, 1000; @%q2 bra outer;"
        );
        report(&kernel(&code), "").roofline
    };
    assert_eq!(
        (nest("300").flops, nest("300").unit, nest("300").is_estimate),
        (Some(300_000.0), Some(Unit::F64), false)
    );
    let triangular = nest("%r1");
    assert_eq!((triangular.flops, triangular.per_iteration_of.is_some()), (Some(1.0), true));
}

#[test]
fn matrix_products_count_by_shape() {
    for (instruction, unit, flops) in [
        (
            "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%f1}, {%r1}, {%r1}, {%f1};",
            Unit::TensorF16,
            128.0,
        ),
        (
            "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%r2}, {%r1}, {%r1}, {%r2};",
            Unit::TensorInt,
            256.0,
        ),
        (
            "wmma.mma.sync.aligned.row.row.m16n16k16.f32.f32 {%f1}, {%r1}, {%r1}, {%f1};",
            Unit::TensorF16,
            256.0,
        ),
        (
            "wgmma.mma_async.sync.aligned.m64n128k8.f32.tf32.tf32 {%f1}, %rd1, %rd2, 1, 1, 1;",
            Unit::TensorTf32,
            1024.0,
        ),
        ("fma.rn.f16x2 %r1, %r1, %r1, %r1;", Unit::F16, 4.0),
    ] {
        assert_eq!(
            report(&kernel(instruction), "").roofline.flops_by_unit,
            [(unit, flops)].into(),
            "{instruction}"
        );
    }
}

#[test]
fn what_cannot_be_counted_gives_no_verdict() {
    let copy = "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%s], [%p, {%n}], [%s];";
    let tiled = report(&kernel(&format!("add.f32 %f1, %f1, %f1; {copy}")), "").roofline;
    assert_eq!((tiled.flops, tiled.bytes, tiled.memory_bound), (Some(1.0), None, None));

    let no_card =
        report(&kernel("ld.global.f32 %f1, [%p];").replace("sm_80", "sm_87"), "").roofline;
    assert_eq!(
        (no_card.arithmetic_intensity, no_card.theoretical_peak_gflops, no_card.memory_bound),
        (Some(0.0), None, None)
    );
}

#[test]
fn a_card_sets_the_architecture_and_the_peaks() {
    let mut options = launch("");
    options.gpu = Some("RTX 4090".parse().unwrap());
    let found = analyze(&kernel("add.f32 %f1, %f1, %f1;"), &options).unwrap().kernels.remove(0);
    assert_eq!((&found.arch[..], found.roofline.theoretical_peak_gflops), ("sm_89", Some(82600.0)));
    assert!(Gpu::all().all(|gpu| gpu.arch().is_known() && Gpu::default_for(gpu.arch()).is_some()));
}

#[test]
fn work_that_block_0_skips_still_counts() {
    let work = "ld.global.f32 %f1, [%p]; add.f32 %f2, %f1, %f1;";
    for guard in ["mov.u32 %r1, %ctaid.y; setp.eq.u32 %q1, %r1, 0;", "setp.lt.s32 %q1, %x, %n;"] {
        let found = report(&kernel(&format!("{guard} @%q1 ret; {work}")), "").roofline;
        assert_eq!((found.flops, found.bytes), (Some(1.0), Some(4.0)), "{guard}");
    }
}

#[test]
fn a_branch_on_the_iteration_makes_an_estimate() {
    let code = "mov.u32 %r1, 0; top: rem.u32 %r2, %r1, 100; setp.ne.u32 %q1, %r2, 0; @%q1 bra next; ld.global.f32 %f1, [%p];
        next: add.u32 %r1, %r1, 1; setp.lt.u32 %q2, %r1, 10000; @%q2 bra top;";
    assert!(report(&kernel(code), "").roofline.is_estimate);
}

#[test]
fn a_loop_that_does_not_decide_the_verdict_gives_none() {
    let code = "mov.u32 %r1, 0; long: fma.rn.f32 %f1, %f1, %f1, %f1; add.u32 %r1, %r1, 1; setp.lt.u32 %q1, %r1, 4096; @%q1 bra long;
        mov.u32 %r2, 0; open: mad.wide.u32 %rd1, %r2, 1024, %p; mad.wide.u32 %rd1, %x, 4, %rd1; st.global.f32 [%rd1], %f1; add.u32 %r2, %r2, 1; setp.lt.u32 %q2, %r2, %n; @%q2 bra open;";
    let verdict = |launched| report(&kernel(code), launched).roofline.memory_bound;
    assert_eq!([verdict(""), verdict("n=2"), verdict("n=100000")], [None, Some(false), Some(true)]);
}
