//! Valid and nearly valid PTX that is built to exhaust the stack, the memory or the user's patience.

use ptxlens_analysis::report::KernelReport;
use ptxlens_analysis::{Options, Rule, analyze};

use crate::support::{HEADER, kernel, kernel_with, report};

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

#[track_caller]
fn assert_refused(ptx: &str, cause: &str) {
    let error = analyze(ptx, &Options::default()).unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
}

#[track_caller]
fn assert_noted(report: &KernelReport, part: &str) {
    assert!(report.notes.iter().any(|note| note.contains(part)), "{:?}", report.notes);
}

#[test]
fn a_huge_range_of_registers_is_counted_and_never_made() {
    let found = report(
        &kernel(
            ".reg .b64 %z<2000000000>; mov.b64 %z1999999999, %p; st.global.u32 [%z1999999999], 1;",
        ),
        "",
    );
    assert_eq!(found.registers.b64_regs, Some(2_000_000_041));
    assert_eq!(found.accesses[0].cost, Some(1));
}

#[test]
fn deep_nesting_is_refused() {
    let nested =
        |open: &str, close: &str| format!("{}1{}", open.repeat(100_000), close.repeat(100_000));
    assert_refused(&kernel(&nested("{", "}")), "the nesting of scopes");
    assert_refused(
        &kernel(&format!("mov.u32 %r1, {};", nested("(", ")"))),
        "the nesting of this expression",
    );
    assert_refused(
        &kernel(&format!("mov.u32 %r1, {};", nested("-", ""))),
        "the nesting of this expression",
    );
    assert_refused(
        &format!("{HEADER}.global .u32 g[1] = {};", nested("{", "}")),
        "the nesting of this initialiser",
    );
}

#[test]
fn text_that_would_be_read_again_and_again_is_refused() {
    for place in [".entry k { @ }", ".novel @;", ".entry k .novel @ { }"] {
        assert_refused(&(HEADER.to_owned() + &place.replace('@', &"/* ".repeat(200_000))), "`*/`");
    }
    assert_refused(
        &kernel(&lines(2000, |n| format!(".reg .b32 %t<{}>;", 2000 - n))),
        "`%t` is defined twice",
    );
    let tables = lines(2000, |n| format!("L{n}: T{n}: .branchtargets L<2000>;"));
    assert_refused(&kernel(&tables), "a range of labels that exist");
}

#[test]
fn an_array_whose_size_overflows_has_no_size() {
    let arrays = ".shared .b64 big[4294967296][4294967296]; .local .b64 own[9223372036854775807];";
    let found =
        report(&kernel(&format!("{arrays} st.shared.u32 [big+8], 1; st.local.u32 [own], 1;")), "");
    assert_eq!((found.memory.shared_bytes, found.memory.local_bytes), (None, None));
    assert_eq!(found.estimated_occupancy, None);
    assert_noted(&found, "a shared array is open or overflows");
    assert_noted(&found, "a local array is open or overflows");
}

#[test]
fn a_name_whose_back_references_nest_stays_mangled() {
    let references = ('0'..='9').chain('A'..='Z').map(|digit| format!("S_IS{digit}_S{digit}_E"));
    let name = format!("_Z1f1aIiiE{}", references.collect::<String>());
    assert_eq!(report(&format!("{HEADER}.entry {name} {{ ret; }}"), "").demangled_name, name);
}

#[test]
fn an_address_that_changes_in_an_irreducible_loop_is_unknown() {
    let code = "setp.lt.u32 %q1, %x, %n; @%q1 bra B;
        A: mul.lo.s32 %s, %s, 3; B: add.s32 %s, %s, %x; st.shared.u32 [%s], 1; setp.lt.u32 %q2, %s, %m; @%q2 bra A;";
    let found = report(&kernel(code), "");
    assert_eq!(found.accesses[0].cost, None);
    assert!(found.registers.per_thread.is_some());
}

#[test]
fn recursion_and_long_call_chains_are_not_followed_to_the_end() {
    let store = "st.shared.u32 [common], 1;";
    let chain = lines(3000, |n| format!(".func f{} {{ call f{n}; call f{n}; ret; }}", n + 1));
    let items = format!(".shared .u32 common; .func f0 {{ {store} call f0; ret; }}\n{chain}");
    let found = report(&kernel_with(&items, "", "call f3000;"), "");
    assert!(found.accesses[0].unknown.as_ref().unwrap().contains("too large to follow"));
    assert_eq!(found.memory.shared_stores, Some(1));
    assert_noted(&found, "leaves out functions");
}

#[test]
fn loops_nested_too_deep_leave_only_counts() {
    let code = lines(20_000, |n| format!("L{n}: add.s32 %x, %x, 1;"))
        + &lines(20_000, |n| format!("@%q1 bra L{};", 19_999 - n));
    let found = report(&kernel(&code), "");
    assert_eq!((found.registers.per_thread, found.instruction_count), (None, Some(40_007)));
    assert_noted(&found, "its loops nest more than 256 deep");
    assert_eq!(found.unchecked_rules.len(), Rule::all().filter(|rule| !rule.needs_run()).count());
}

#[test]
fn a_jump_table_that_every_block_uses_leaves_only_counts() {
    let code =
        "T: .branchtargets L<5000>;".to_owned() + &lines(5000, |n| format!("L{n}: brx.idx %n, T;"));
    assert_noted(&report(&kernel(&code), ""), "its jump tables have more than 1000000 entries");
}

#[test]
fn too_many_live_values_leave_the_registers_unknown() {
    let loads = lines(7000, |n| format!("ld.global.f32 %z{n}, [%p]; @%q1 bra L{n}; L{n}:"));
    let stores = lines(7000, |n| format!("st.global.f32 [%p], %z{n};"));
    let found = report(&kernel(&format!(".reg .f32 %z<7000>;{loads}{stores}")), "");
    assert_eq!(found.registers.per_thread, None);
    assert_noted(&found, "too many values are live");
    assert!(found.unchecked_rules.contains(&"register-spill".to_owned()));
}

#[test]
fn a_loop_that_passes_doubt_along_its_registers_ends_at_the_budget() {
    let start = lines(2000, |n| format!("mov.b32 %z{n}, %x;"));
    let copies = lines(1999, |n| format!("mov.b32 %z{n}, %z{};", n + 1));
    let code = format!(
        ".reg .b32 %z<2000>;{start} L: {copies} mul.lo.s32 %z1999, %z1999, 3;
         add.s32 %m, %m, 1; setp.lt.s32 %q1, %m, %n; @%q1 bra L; st.shared.u8 [%z0], 1;"
    );
    let found = report(&kernel(&code), "");
    assert_eq!(found.accesses[0].unknown.as_deref(), Some("the analysis reached its budget"));
    assert!(found.unchecked_rules.contains(&"bank-conflict".to_owned()));
}

#[test]
fn a_search_that_is_cut_short_says_so() {
    let tests = lines(3000, |n| format!("setp.eq.u32 %q1, %n, {n}; @%q1 bra L{n};"));
    let ladder = tests + &lines(3000, |n| format!("L{n}: add.u32 %m, %m, 1;"));
    assert_noted(&report(&kernel(&ladder), ""), "which threads agree is over the analysis budget");

    let pairs =
        lines(3000, |n| format!("st.shared.u8 [%s+{n}], 1; ld.shared.u8 %r1, [%s+{}];", 4000 + n));
    assert_noted(&report(&kernel(&pairs), "64"), "was not checked for missing-barrier");

    let strides = lines(40, |n| {
        format!(
            ".loc 1 {} 1\nmad.lo.s32 %r1, %x, {}, %s; ld.shared.u32 %r2, [%r1];",
            n + 1,
            128 * (n + 1)
        )
    });
    let findings = report(&kernel_with(".file 1 \"k.cu\"", "", &strides), "32").warnings;
    assert_eq!(
        findings.iter().filter(|found| found.suggestion.contains("reached its budget")).count(),
        8
    );
}

#[test]
fn a_report_counts_every_unknown_directive_and_names_the_first() {
    let found = report(&kernel_with(&lines(500, |n| format!(".novel{n} 1;")), "", ""), "");
    assert_eq!((found.unmodelled_instructions, found.unmodelled.len()), (Some(500), 100));
}
