use ptxlens_analysis::report::{FunctionFrame, Level, Measured, RegisterSource, build};
use ptxlens_analysis::{Ptx, Rule, analyze};

use crate::support::{
    case, findings, kernel, kernel_with, launch, levels, of_rule, read, report, table,
};

fn example(rule: &str) -> String {
    read(&format!("tests/data/rules/{rule}.bad.ptx"))
}

#[test]
fn each_rule_fires_on_its_bad_example_and_not_on_its_good_one() {
    for rule in Rule::all() {
        let example = rule.example();
        for (kind, code) in [("bad", example.bad), ("good", example.good)] {
            let ptx = read(&format!("tests/data/rules/{rule}.{kind}.ptx"));
            assert!(ptx.starts_with(&format!("/*\n{code}\n*/")), "{rule}: run `cargo xtask rules`");
            let found = of_rule(report(&ptx, example.block), rule.name());
            assert_eq!(
                found.first().map(|finding| finding.level),
                (kind == "bad" && !rule.needs_run()).then_some(rule.level()),
                "{rule} {kind}"
            );
        }
    }
}

#[test]
fn labelled_verdicts_are_right() {
    for row in table("cases/lints.tsv") {
        assert_eq!(
            !of_rule(case(&row), &row["rule"]).is_empty(),
            row["expect"] == "fires",
            "{row:?}"
        );
    }
}

#[test]
fn levels_and_thresholds_can_be_set() {
    let strided = kernel("mad.wide.u32 %rd1, %x, 12, %p; st.global.u32 [%rd1], %x;");
    let with = |change: fn(&mut ptxlens_analysis::Options)| {
        let mut options = launch("256");
        change(&mut options);
        analyze(&strided, &options).unwrap().kernels[0]
            .warnings
            .iter()
            .map(|finding| finding.level)
            .collect::<Vec<_>>()
    };
    assert_eq!(with(|_| {}), [Level::Warning]);
    assert_eq!(with(|options| options.thresholds.set("uncoalesced-ratio", 3.5).unwrap()), []);
    assert_eq!(
        with(|options| options.rule_levels.extend(Rule::all().map(|rule| (rule, None)))),
        []
    );
    assert_eq!(
        with(|options| options
            .rule_levels
            .extend(Rule::all().map(|rule| (rule, Some(Level::Error))))),
        [Level::Error]
    );
}

#[test]
fn a_misaligned_start_and_a_stride_that_may_be_one_are_not_uncoalesced() {
    let count = |code| findings("uncoalesced-access", code, "32").len();
    assert_eq!(count("mad.wide.u32 %rd1, %x, 1, %p; st.global.u8 [%rd1+1], %x;"), 0);
    assert_eq!(
        count("mul.lo.u32 %r1, %x, %n; mad.wide.u32 %rd1, %r1, 4, %p; st.global.u32 [%rd1], %x;"),
        0
    );
    assert_eq!(
        count("mad.wide.u32 %rd1, %x, 32, %p; st.global.v4.u32 [%rd1], {%x, %x, %x, %x};"),
        1
    );
}

#[test]
fn a_two_way_conflict_is_a_note_and_a_wide_broadcast_is_none() {
    let at = |stride: u32, load: &str| {
        levels("bank-conflict", &format!("mad.lo.u32 %r1, %x, {stride}, %s; {load}, [%r1];"), "32")
    };
    assert_eq!(
        [8, 16].map(|stride| at(stride, "ld.shared.u32 %r2")),
        [[Level::Note], [Level::Warning]]
    );
    assert_eq!(at(0, "ld.shared.v4.u32 {%r2, %r3, %r4, %r5}"), []);
}

#[test]
fn suggestions_are_worked_out() {
    let suggested =
        |rule: &str, block| of_rule(report(&example(rule), block), rule).remove(0).suggestion;
    assert_eq!(
        suggested("bank-conflict", "32x32"),
        "add 4 bytes of padding after every 128 bytes of `tile`: then none of its 2 known accesses conflicts"
    );
    assert!(suggested("uncoalesced-access", "32x8").starts_with("swap x and y"));
    assert!(suggested("low-occupancy", "64").contains("bytes of shared memory would give 15.6%"));
    let narrow =
        "mad.lo.u32 %r1, %y, 1000, %x; mad.wide.u32 %rd1, %r1, 4, %p; st.global.u32 [%rd1], %x;";
    assert!(
        findings("uncoalesced-access", narrow, "2x64")[0].suggestion.contains("blocks of 32x4x1")
    );
    // Padding for the column would put the diagonal in one bank.
    let column_and_diagonal = "mad.lo.u32 %r1, %x, 128, %s; st.shared.u32 [%r1], %x; mad.lo.u32 %r2, %x, 124, %s; st.shared.u32 [%r2], %x;";
    assert!(
        !findings("bank-conflict", column_and_diagonal, "32")[0].suggestion.contains("add 4 bytes")
    );
}

#[test]
fn copies_of_a_line_are_one_finding_at_the_users_own_line() {
    let store = |offset| {
        format!(
            ".loc 1 7 3 .loc 2 90 1, function_name $f, inlined_at 1 7 3 st.global.u32 [%rd1+{offset}], %x;"
        )
    };
    let code = format!("mad.wide.u32 %rd1, %x, 128, %p; {} {}", store(0), store(4096));
    let files = ".file 1 \"app/main.cu\" .file 2 \"/opt/cuda/include/cuda/helpers.h\"";
    let found = of_rule(report(&kernel_with(files, "", &code), "32"), "uncoalesced-access");
    let summary: Vec<_> = found
        .iter()
        .map(|finding| (finding.source.as_ref().unwrap().to_string(), finding.copies))
        .collect();
    assert_eq!(summary, [("app/main.cu:7".to_owned(), 2)]);
}

/// Each thread writes its own word, and then reads that of the thread opposite.
fn exchange(before: &str, between: &str) -> String {
    format!(
        "mad.lo.u32 %r1, %x, 4, %s; sub.u32 %r2, 63, %x; mad.lo.u32 %r3, %r2, 4, %s; setp.eq.u32 %q1, %n, 0; setp.lt.u32 %q2, %x, %m;
         {before} st.shared.u32 [%r1], %x; {between} ld.shared.u32 %r4, [%r3];"
    )
}

#[test]
fn a_missing_barrier_needs_evidence() {
    let at =
        |before, between, launched| levels("missing-barrier", &exchange(before, between), launched);
    assert_eq!(at("", "", "64"), [Level::Error]);
    for between in ["bar.warp.sync -1;", "membar.cta;", "red.global.add.u32 [%p], 1;"] {
        assert_eq!(at("", between, "64"), [Level::Error], "{between}");
    }
    assert_eq!(at("@%q2", "", "64"), [Level::Warning]);
    assert_eq!(at("", "", ""), []);
    for between in [
        "bar.sync 0;",
        "bar.sync 1, 64;",
        "mbarrier.try_wait.parity.shared.b64 %q3, [%s+4096], 0;",
        "@%q1 bar.sync 0;",
    ] {
        assert_eq!(at("", between, "64"), [], "{between}");
    }
    // No launch takes both the write and the read.
    assert_eq!(at("@%q1", "@!%q1", "64"), []);
}

#[test]
fn warps_that_wait_at_different_instructions_do_not_race_or_diverge() {
    let code = "setp.lt.u32 %q1, %x, 32; @!%q1 bra producer; barrier.sync 0; ld.shared.u32 %r1, [%s]; bra done;
        producer: st.shared.u32 [%s], %n; barrier.sync 0; done: st.global.u32 [%p], %n;";
    assert_eq!(
        [levels("missing-barrier", code, "64"), levels("divergent-barrier", code, "64")],
        [[], []]
    );
}

#[test]
fn a_divergent_barrier_is_silent_where_it_hangs_on_an_assumed_block() {
    let code =
        "setp.ge.u32 %q1, %x, 128; @%q1 bra after; bar.sync 0; after: st.global.u32 [%p], %n;";
    assert_eq!(
        ["256", "128", ""].map(|block| levels("divergent-barrier", code, block).len()),
        [1, 0, 0]
    );
}

#[test]
fn exact_figures_settle_what_an_estimate_only_warns_of() {
    let ptx = kernel_with(".func helper { ret; }", "", "call helper;");
    let with = |measured: Measured| {
        let found = Ptx::parse(&ptx)
            .unwrap()
            .kernels()
            .next()
            .unwrap()
            .analyze_measured(&launch("1024"), Some(&measured));
        found
            .unwrap()
            .warnings
            .iter()
            .map(|finding| (finding.rule.clone(), finding.level))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        with(build!(Measured { source: RegisterSource::Ptxas, registers: 65 })),
        [("launch-limit".to_owned(), Level::Error)]
    );
    let functions = vec![build!(FunctionFrame { name: "helper".to_owned(), spill_store_bytes: 8 })];
    let spilling = build!(Measured { source: RegisterSource::Ptxas, registers: 64, functions });
    assert_eq!(with(spilling), [("register-spill".to_owned(), Level::Warning)]);

    let cubin = |stack| {
        build!(Measured { source: RegisterSource::Cubin, registers: 32, stack_bytes: Some(stack) })
    };
    let text = example("register-spill");
    let ptx = Ptx::parse(&text).unwrap();
    let spills = [0, 96].map(|stack| {
        let found =
            ptx.kernels().next().unwrap().analyze_measured(&launch("1024"), Some(&cubin(stack)));
        of_rule(found.unwrap(), "register-spill").len()
    });
    assert_eq!(spills, [0, 1]);

    let unbounded = example("register-spill")
        .replace(".maxntid 1024, 1, 1", "")
        .replace(".minnctapersm 2", ".maxnreg 255");
    let kernels =
        analyze(&read("tests/data/cases/lints/registers.ptx"), &launch("1024")).unwrap().kernels;
    let estimated = of_rule(
        kernels.into_iter().find(|found| found.name == "ring96_unbounded").unwrap(),
        "launch-limit",
    );
    assert_eq!((estimated[0].level, estimated[0].rests_on_estimate), (Level::Warning, true));
    assert!(of_rule(report(&unbounded, "256"), "register-spill").is_empty());
}

#[test]
fn a_tensor_core_kernels_low_occupancy_is_a_note() {
    let mma = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%f1}, {%r1}, {%r1}, {%f1};";
    assert_eq!(
        [levels("low-occupancy", "", "32"), levels("low-occupancy", mma, "32")],
        [[Level::Warning], [Level::Note]]
    );
}

#[test]
fn inactive_lanes_and_the_fields_of_a_strided_struct_are_not_uncoalesced() {
    let odd_lanes = "and.b32 %r1, %x, 1; setp.eq.u32 %q1, %r1, 1; mad.wide.u32 %rd1, %x, 4, %p; @%q1 st.global.u32 [%rd1], %x;";
    let fields = |size| {
        format!(
            "mul.lo.u32 %r1, %x, %n; mad.wide.u32 %rd1, %r1, {size}, %p; st.global.u32 [%rd1], %x; st.global.u32 [%rd1+4], %x;"
        )
    };
    let counts = [odd_lanes, &fields(1), &fields(4)]
        .map(|code| findings("uncoalesced-access", code, "32").len());
    assert_eq!(counts, [0, 0, 1]);
}

#[test]
fn what_a_compiler_chose_is_not_put_to_the_author() {
    let triton = kernel_with(
        ".extern .shared .b8 global_smem[];",
        "",
        "mov.u32 %r1, global_smem; bar.sync 0;",
    );
    assert_eq!(
        [triton.clone(), triton.replace("global_smem", "pool")].map(|ptx| of_rule(
            report(&ptx, ""),
            "redundant-barrier"
        )
        .len()),
        [0, 1]
    );
    assert_eq!(levels("generic-address", "ld.u32 %r1, [%p];", ""), [Level::Note]);

    let with_shortcut = "cvt.u64.u32 %rd2, %n; mov.u64 %rd1, 7; top: setp.lt.u64 %q1, %rd1, 4294967296; @%q1 bra small;
        rem.u64 %rd3, %rd1, %rd2; bra join; small: cvt.u32.u64 %r1, %rd1; rem.u32 %r2, %r1, %n; cvt.u64.u32 %rd3, %r2;
        join: mad.lo.u64 %rd1, %rd3, %rd3, %rd1; setp.ne.u64 %q2, %rd1, 0; @%q2 bra top;";
    assert_eq!(levels("slow-division", with_shortcut, ""), [Level::Warning]);
}

#[test]
fn threads_that_fail_the_same_bounds_check_again_only_exit() {
    let then = |second: &str| {
        let code = format!(
            "setp.ge.s32 %q1, %x, %n; @%q1 bra join; bar.sync 0; join: setp.ge.s32 %q2, %x, {second}; @%q2 bra end;
             st.global.u32 [%p], %x; end:"
        );
        levels("divergent-barrier", &code, "64")
    };
    assert_eq!([then("%n"), then("%m")], [vec![], vec![Level::Warning]]);
}

#[test]
fn a_bound_that_is_padded_to_the_block_parts_no_threads() {
    let padded_to = |size: u32, block| {
        let code = format!(
            "mul.lo.u32 %r2, %n, {size}; mov.u32 %r1, %x; top: bar.sync 0; add.u32 %r1, %r1, 192; setp.lt.u32 %q1, %r1, %r2;
             @%q1 bra top; st.global.u32 [%p], %x;"
        );
        levels("divergent-barrier", &code, block).len()
    };
    assert_eq!(
        [padded_to(192, "192"), padded_to(64, "192"), padded_to(64, ""), padded_to(1, "")],
        [0, 1, 0, 1]
    );
}

#[test]
fn a_race_is_seen_across_a_loop_and_an_asynchronous_copy() {
    let idle = "mov.u32 %r9, 0; top: add.u32 %r9, %r9, 1; setp.lt.u32 %q9, %r9, %n; @%q9 bra top;";
    assert_eq!(levels("missing-barrier", &exchange("", idle), "64"), [Level::Error]);
    let copied = |between| {
        exchange("", between).replace(
            "st.shared.u32 [%r1], %x;",
            "cp.async.ca.shared.global [%r1], [%p], 4; cp.async.wait_all;",
        )
    };
    assert_eq!(
        ["", "bar.sync 0;"].map(|between| levels("missing-barrier", &copied(between), "64").len()),
        [1, 0]
    );
    assert!(
        of_rule(
            report(&kernel_with("", ".maxntid 32", &exchange("", "")), "64"),
            "missing-barrier"
        )
        .is_empty()
    );
}

#[test]
fn a_parameter_that_is_indexed_once_is_read_in_place() {
    let indexed = |stored: &str| {
        let code = format!(
            ".local .align 4 .b8 copy[64]; st.local.u32 [copy], {stored}; mov.u64 %rd1, copy; mad.wide.u32 %rd2, %x, 4, %rd1;
             ld.local.u32 %r1, [%rd2];"
        );
        levels("local-memory", &code, "").len()
    };
    assert_eq!([indexed("%n"), indexed("%x")], [0, 1]);
}
