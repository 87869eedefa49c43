use ptxlens_analysis::analyze;
use ptxlens_analysis::report::{Access, Assumption, ParameterField, Setting, Space, Vocabulary};

use crate::support::{case, kernel, kernel_with, launch, report, table};

fn last(code: &str, launched: &str) -> Access {
    report(&kernel(code), launched).accesses.pop().unwrap()
}

/// A load of the global word at an index.
fn at(index: &str) -> String {
    format!("mad.wide.s32 %rd9, {index}, 4, %p; ld.global.u32 %r99, [%rd9];")
}

#[test]
fn labelled_costs_are_exact() {
    for row in table("cases/access.tsv") {
        let accesses = case(&row).accesses.into_iter();
        let found = accesses.filter(|access| {
            access.line.to_string() == row["ptx_line"] && access.space.name() == row["space"]
        });
        assert_eq!(
            found.map(|access| access.cost).collect::<Vec<_>>(),
            [row["value"].parse().ok()],
            "{row:?}"
        );
    }
}

#[test]
fn an_unknown_cost_says_why() {
    let why =
        |code: &str| last(&format!("{code} {}", at("%r1")), "256").unknown.unwrap().to_string();
    assert_eq!(
        why("mul.lo.s32 %r1, %x, %m;"),
        "stride is parameter 2: pass a value for parameter 2"
    );
    assert_eq!(why("div.u32 %r1, %x, %n;"), "depends on parameter 1: pass a value for parameter 1");
    assert_eq!(
        why(&format!("\n{} mov.b32 %r1, %r99;\n", at("%x"))),
        "depends on data loaded at line 11"
    );
    assert_eq!(
        why("setp.gt.u32 %q1, %x, 300; @!%q1 ret; mov.b32 %r1, %x;"),
        "no thread runs it with this block and these arguments"
    );
    assert!(
        why("setp.eq.u32 %q1, %x, %n; @!%q1 ret; shl.b32 %r1, %x, 5;")
            .starts_with("the choice of lanes")
    );
}

#[test]
fn assumptions_are_listed_and_arguments_remove_them() {
    let code = format!("setp.ge.s32 %q1, %x, %n; @%q1 ret; add.s32 %r1, %x, %m; {}", at("%r1"));
    let (assumed, given) = (last(&code, "256"), last(&code, "256 n=16 2=1"));
    assert_eq!(
        (assumed.cost, assumed.assumptions),
        (Some(4), vec![Assumption::InBounds, Assumption::Aligned])
    );
    assert_eq!((given.cost, given.ideal, given.assumptions), (Some(3), Some(2), vec![]));

    let later_blocks = last(
        &format!("mov.u32 %r1, %ctaid.x; setp.eq.u32 %q1, %r1, 0; @%q1 ret; {}", at("%x")),
        "256",
    );
    assert_eq!(
        (later_blocks.cost, later_blocks.assumptions),
        (Some(4), vec![Assumption::AnyBlock])
    );
}

#[test]
fn a_struct_field_can_be_given() {
    let ptx = kernel(&format!(
        "mov.b64 %rd1, m; ld.param.u32 %r1, [%rd1+8]; mul.lo.s32 %r2, %x, %r1; {}",
        at("%r2")
    ));
    let ptx = ptx.replace(".param .u32 m", ".param .align 4 .b8 m[12]");
    assert_eq!(
        report(&ptx, "").accesses[0].unknown.as_deref(),
        Some("stride is parameter 2+8: pass a value for parameter 2+8")
    );
    assert_eq!(report(&ptx, "2+8=2").accesses[0].cost, Some(8));
}

#[test]
fn a_tree_reduction_conflicts_only_later() {
    let found = last(
        "mov.u32 %r1, 1;
         top: mul.lo.u32 %r2, %x, %r1; setp.lt.u32 %q1, %r2, 1024; mad.lo.u32 %r3, %r2, 4, %s; @%q1 st.shared.u32 [%r3], %x;
         shl.b32 %r1, %r1, 1; setp.lt.u32 %q2, %r1, 1024; @%q2 bra top;",
        "1024",
    );
    let worst = found.worst.unwrap();
    assert_eq!((found.cost, worst.cost, worst.ideal, worst.iteration), (Some(1), 32, 1, 5));
}

#[test]
fn another_warp_can_be_the_worst() {
    let found =
        last(&format!("shr.u32 %r1, %x, 5; mad.lo.u32 %r2, %x, %r1, %x; {}", at("%r2")), "96");
    assert_eq!(
        (found.cost, found.worst.map(|worst| (worst.cost, worst.warp))),
        (Some(4), Some((12, 2)))
    );
}

#[test]
fn generic_pointers_are_traced_through_calls() {
    let items = ".func get(.param .b64 from) { .reg .b64 %a; .reg .b32 %v; ld.param.b64 %a, [from]; ld.u32 %v, [%a]; ret; }";
    let traced = |pointer: &str| {
        let code = format!(
            "{pointer} mad.wide.u32 %rd2, %x, 8, %rd1; {{ .param .b64 a; st.param.b64 [a], %rd2; call get, (a); }}"
        );
        let access = report(&kernel_with(items, "", &code), "").accesses.remove(0);
        (access.space, access.cost)
    };
    assert_eq!(traced("mov.b64 %rd1, %p;"), (Space::Global, Some(8)));
    assert_eq!(traced("cvta.shared.u64 %rd1, tile;"), (Space::Shared, Some(2)));
    let either =
        "cvta.shared.u64 %rd3, tile; setp.eq.u32 %q1, %n, 0; selp.b64 %rd1, %rd3, %p, %q1;";
    assert_eq!(traced(either), (Space::Generic, None));
}

#[test]
fn wide_and_matrix_accesses_are_served_in_parts() {
    let cost = |stride: u32, access: &str| {
        last(&format!("mad.lo.u32 %r1, %x, {stride}, %s; {access}"), "32").cost.unwrap()
    };
    let quad = "ld.shared.v4.u32 {%r2, %r3, %r4, %r5}, [%r1];";
    assert_eq!([16, 32, 0].map(|stride| cost(stride, quad)), [4, 8, 2]);
    assert_eq!(cost(0, "ld.shared.u64 %rd1, [%r1];"), 1);
    assert_eq!(cost(128, "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r2}, [%r1];"), 8);
    assert_eq!(cost(64, "stmatrix.sync.aligned.m8n8.x2.shared.b16 [%r1], {%x, %x};"), 8);
    assert_eq!(cost(8, "red.shared.add.u32 [%r1], 1;"), 2);

    let copy = report(
        &kernel(
            "mad.lo.u32 %r1, %x, 16, %s; mad.wide.u32 %rd1, %x, 8, %p; cp.async.ca.shared.global [%r1], [%rd1], 8;",
        ),
        "",
    );
    let sides: Vec<_> =
        copy.accesses.iter().map(|side| (side.space, side.cost, side.ideal)).collect();
    assert_eq!(sides, [(Space::Global, Some(8), Some(8)), (Space::Shared, Some(4), Some(2))]);
}

#[test]
fn the_coalesced_ratio_leaves_out_what_is_unknown() {
    let memory = report(
        &kernel(&format!("{} {} shl.b32 %r1, %x, 3; {}", at("%x"), at("%r99"), at("%r1"))),
        "",
    )
    .memory;
    assert_eq!((memory.coalesced_ratio, memory.unknown_accesses), (Some(8.0 / 36.0), Some(1)));
    assert_eq!(report(&kernel(""), "").memory.coalesced_ratio, None);
}

#[test]
fn what_holds_only_for_the_first_pass_or_block_says_so() {
    let chase = last(
        &format!("mov.u32 %r99, %x; top: {} setp.ne.u32 %q1, %r99, 0; @%q1 bra top;", at("%r99")),
        "",
    );
    assert_eq!(
        (chase.cost, chase.later_unknown.as_deref()),
        (Some(4), Some("depends on data loaded at line 10"))
    );
    let scaled =
        last(&format!("mov.u32 %r1, %ctaid.x; mul.lo.u32 %r2, %x, %r1; {}", at("%r2")), "");
    assert_eq!((scaled.cost, scaled.assumptions), (Some(1), vec![Assumption::BlockZero]));
}

#[test]
fn a_copy_reads_nothing_for_lanes_whose_size_is_zero() {
    let code = "setp.lt.u32 %q1, %x, 4; selp.b32 %r2, 16, 0, %q1; mad.lo.u32 %r1, %x, 16, %s; mad.wide.u32 %rd1, %x, 16, %p;
        cp.async.cg.shared.global [%r1], [%rd1], 16, %r2;";
    let costs: Vec<_> = report(&kernel(code), "32").accesses.iter().map(|side| side.cost).collect();
    assert_eq!(costs, [Some(2), Some(4)]);
}

#[test]
fn a_missing_setting_is_typed_and_named_in_the_callers_words() {
    let ptx =
        kernel("mul.lo.s32 %r1, %x, %m; mad.wide.s32 %rd1, %r1, 4, %p; st.global.u32 [%rd1], %x;");
    let mut options = launch("64");
    options.vocabulary = Vocabulary::new(|setting| format!("<{setting:?}>").to_lowercase());
    let found = analyze(&ptx, &options).unwrap().kernels.remove(0);
    let stride = Setting::Argument(ParameterField { index: 2, offset: 0 });
    assert_eq!(found.needs, [stride, Setting::Grid]);
    assert!(
        found.accesses[0].unknown.as_ref().unwrap().ends_with(&options.vocabulary.name(stride))
    );
    assert_eq!(report(&ptx, "64 m=8 grid=4").needs, []);
}
