//! Which line a finding goes to, and in whose words it speaks.

use ptxlens_analysis::report::Finding;

use crate::support::{kernel_with, of_rule, report};

/// A scattered load after the given `.loc` lines, whose result is used at line 30 of file 1.
fn scattered(files: &[&str], locations: &str) -> Finding {
    let files: String =
        (1..).zip(files).map(|(n, path)| format!(".file {n} \"{path}\"\n")).collect();
    let code = format!(
        "mad.wide.u32 %rd1, %x, 512, %p;\n{locations}\nld.global.u32 %r1, [%rd1];\n.loc 1 30 1\nst.global.u32 [%p], %r1;"
    );
    of_rule(report(&kernel_with(&files, "", &code), "32"), "uncoalesced-access").remove(0)
}

fn lines(finding: &Finding) -> Vec<u32> {
    finding.source.iter().chain(&finding.called_from).map(|at| at.line).collect()
}

const INLINED: &str = ".loc 1 10 1\n.loc 2 20 1, function_name F, inlined_at 1 10 1\n.loc 3 5 1, function_name G, inlined_at 2 20 1";
const WRAPPER: &str = "/usr/local/cuda-12.4/include/sm_32_intrinsics.hpp";

#[test]
fn a_finding_is_at_the_users_innermost_line_with_its_callers() {
    assert_eq!(
        lines(&scattered(&["k.cu", "/src/cuda-kernels/tile.cuh", WRAPPER], INLINED)),
        [20, 10]
    );
    assert_eq!(
        lines(&scattered(&["k.cu", "/usr/local/cuda-12.4/include/mma.h", WRAPPER], INLINED)),
        [10]
    );
}

#[test]
fn a_librarys_own_kernel_has_its_findings_inside_it() {
    let files =
        ["site-packages/cutlass/device_kernel.h", "site-packages/cutlass/iterator.h", WRAPPER];
    assert_eq!(lines(&scattered(&files, INLINED)), [20, 10]);
}

#[test]
fn moved_code_takes_the_line_of_its_use() {
    assert_eq!(lines(&scattered(&["k.cu"], ".loc 1 10 1\n.loc 1 0 1")), [30]);
}

#[test]
fn a_fix_is_worded_for_the_language() {
    assert!(scattered(&["k.cu"], ".loc 1 10 1").suggestion.starts_with("let threadIdx.x select"));
    assert!(scattered(&["k.jl"], ".loc 1 10 1").suggestion.starts_with("let threadIdx().x select"));
    let code =
        "mov.u32 %r2, global_smem; mad.wide.u32 %rd1, %x, 512, %p; ld.global.u32 %r1, [%rd1];";
    let triton = report(&kernel_with(".extern .shared .b8 global_smem[];", "", code), "32");
    assert!(of_rule(triton, "uncoalesced-access")[0].suggestion.contains("tl.multiple_of"));
}
