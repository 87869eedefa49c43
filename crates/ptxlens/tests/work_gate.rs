//! The gate on work, as a user runs it.

#![cfg(test)]

mod support;

use std::fs;

use support::{Done, finish, ptxlens};
use tempfile::TempDir;

/// A kernel `name(in, out, n)`. `%i` is the global thread index, `%from` and `%to` its floats, and `%s` a shared array.
fn kernel(name: &str, directives: &str, code: &str) -> String {
    format!(
        ".version 8.8\n.target sm_80\n.address_size 64
        .entry {name}(.param .u64 in, .param .u64 out, .param .u32 n) {directives} {{
        .reg .b32 %i, %n, %x, %s, %k, %r<9>; .reg .b64 %in, %out, %from, %to; .reg .f32 %f<9>; .reg .pred %p;
        .shared .align 16 .b8 tile[32768];
        ld.param.u64 %in, [in]; ld.param.u64 %out, [out]; ld.param.u32 %n, [n]; mov.u32 %s, tile;
        mov.u32 %x, %tid.x; mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ntid.x; mad.lo.u32 %i, %r0, %r1, %x;
        mad.wide.u32 %from, %i, 4, %in; mad.wide.u32 %to, %i, 4, %out;
        {code}
        ret; }}\n"
    )
}

const COPY: &str = "ld.global.f32 %f0, [%from]; st.global.f32 [%to], %f0;";

/// A copy with `trips` times `unrolled` multiply-adds on the way.
fn computing(trips: u32, unrolled: usize) -> String {
    let body = "fma.rn.f32 %f0, %f0, %f0, %f0;\n".repeat(unrolled);
    format!(
        "ld.global.f32 %f0, [%from]; mov.u32 %k, 0;
        top: {body} add.u32 %k, %k, 1; setp.lt.u32 %p, %k, {trips}; @%p bra top;
        st.global.f32 [%to], %f0;"
    )
}

fn exchanging(barrier: &str) -> String {
    format!(
        "ld.global.f32 %f0, [%from]; mad.lo.u32 %r2, %x, 4, %s; st.shared.f32 [%r2], %f0; {barrier}
        xor.b32 %r3, %x, 32; mad.lo.u32 %r3, %r3, 4, %s; ld.shared.f32 %f0, [%r3]; st.global.f32 [%to], %f0;"
    )
}

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn run(&self, arguments: &str) -> Done {
        finish(ptxlens(arguments.trim()).current_dir(self.0.path()).env("COLUMNS", "500"), b"")
    }
}

fn diff(before: &str, after: &str, flags: &str) -> Done {
    Folder::with(&[("a.ptx", before), ("b.ptx", after)]).run(&format!("diff a.ptx b.ptx {flags}"))
}

fn diff_code(before: &str, after: &str, flags: &str) -> Done {
    diff(&kernel("k", "", before), &kernel("k", "", after), flags)
}

/// Each side is analysed with its own flags.
fn diff_launches([before, after]: [(&str, &str); 2]) -> Done {
    let folder = Folder::with(&[
        ("a.ptx", &kernel("k", "", before.0)),
        ("b.ptx", &kernel("k", "", after.0)),
    ]);
    assert_eq!(
        folder.run(&format!("analyze a.ptx --format json -o a.json {}", before.1)).status,
        0
    );
    assert_eq!(folder.run(&format!("analyze b.ptx --format json -o b.json {}", after.1)).status, 0);
    folder.run("diff a.json b.json")
}

#[track_caller]
fn expect(done: &Done, status: i32, words: &str) {
    let all = done
        .stdout
        .split_whitespace()
        .chain(done.stderr.split_whitespace())
        .collect::<Vec<_>>()
        .join(" ");
    assert!(
        done.status == status && all.contains(words),
        "{}\n{}{}",
        done.status,
        done.stdout,
        done.stderr
    );
}

#[test]
fn a_longer_loop_fails_and_its_revert_is_an_improvement() {
    for flags in ["", "--block 128 --grid 1000"] {
        expect(&diff_code(&computing(10, 8), &computing(1000, 8), flags), 1, "critical cycles");
        expect(&diff_code(&computing(1000, 8), &computing(10, 8), flags), 0, "k improved");
    }
}

#[test]
fn more_instructions_for_the_same_work_fail_only_on_a_threshold_that_is_set() {
    let (rolled, unrolled) = (computing(1000, 16), computing(125, 128));
    expect(&diff_code(&rolled, &unrolled, ""), 0, "k changed");
    expect(
        &diff_code(&rolled, &unrolled, "--threshold instruction_increase_critical=50"),
        1,
        "critical instructions",
    );
}

#[test]
fn the_steps_for_cycles_can_be_set() {
    let (before, after) = (computing(1000, 16), computing(1150, 16));
    expect(&diff_code(&before, &after, ""), 0, "warning cycles");
    expect(
        &diff_code(&before, &after, "--threshold cycles_increase_critical=12"),
        1,
        "critical cycles",
    );
}

#[test]
fn a_reduction_whose_blocks_take_more_needs_the_grids_to_be_judged() {
    let summing = |count: u32| {
        let loads: String = (0..count)
            .map(|i| format!("ld.global.f32 %f1, [%from+{}]; add.f32 %f0, %f0, %f1;", i << 24))
            .collect();
        format!("{loads} setp.ne.u32 %p, %x, 0; @%p ret; st.global.f32 [%to], %f0;")
    };
    let (one, four) = (summing(1), summing(4));
    expect(&diff_code(&one, &four, "--block 256"), 0, "pass --grid to be sure");
    assert_eq!(diff_code(&one, &four, "--block 256 --strict").status, 1);
    expect(&diff_launches([(&one, "--grid 4000"), (&four, "--grid 1000")]), 0, "No regression");
    expect(&diff_launches([(&one, "--grid 4000"), (&four, "--grid 4000")]), 1, "for the launch");
}

#[test]
fn a_stride_that_nobody_gave_does_not_hide_a_slower_load() {
    let strided = format!("mul.lo.u32 %r2, %i, %n; mad.wide.u32 %from, %r2, 4, %in; {COPY}");
    expect(&diff_code(COPY, &strided, ""), 1, "critical cycles");
    expect(&diff_code(&strided, COPY, ""), 0, "k improved");
}

#[test]
fn a_cost_that_becomes_unknown_fails() {
    let second = |index| {
        format!(
            "ld.global.u32 %r2, [%from]; mad.wide.u32 %from, {index}, 4, %out; ld.global.u32 %r3, [%from+0x4000000]; add.u32 %r3, %r3, %r2; st.global.u32 [%to], %r3;"
        )
    };
    expect(
        &diff_code(&second("%i"), &second("%r2"), "--block 256"),
        1,
        "a cost that was known is now unknown",
    );
    expect(&diff_code(&second("%r2"), &second("%i"), "--block 256"), 0, "No regression");
}

#[test]
fn a_fault_does_not_hide_behind_a_changed_block() {
    let (safe, racy) = (exchanging("bar.sync 0;"), exchanging(""));
    expect(
        &diff_launches([(&safe, "--block 64"), (&racy, "--block 128")]),
        1,
        "missing-barrier is new",
    );
    expect(
        &diff_launches([(COPY, "--block 1024"), (COPY, "--block 2048")]),
        1,
        "launch-limit is new",
    );
    let conflicting = safe.replace("%x, 4, %s", "%x, 128, %s");
    expect(
        &diff(&kernel("k", "", &safe), &kernel("k", ".reqntid 128", &conflicting), ""),
        1,
        "bank-conflict is new",
    );
}

#[test]
fn a_deleted_barrier_fails_under_the_assumed_block_and_says_so() {
    let (safe, racy) = (exchanging("bar.sync 0;"), exchanging(""));
    expect(&diff_code(&safe, &racy, ""), 1, "under an assumed block of 256x1x1");
    expect(&diff_code(&racy, &racy, ""), 0, "1 needs --block");
    expect(&diff_code(&racy, &safe, ""), 0, "k improved");
}

#[test]
fn a_pipeline_and_tensor_cores_are_named_when_they_are_lost() {
    let copied = "mad.lo.u32 %r2, %x, 4, %s; cp.async.ca.shared.global [%r2], [%from], 4; cp.async.wait_all; ld.shared.f32 %f0, [%r2]; st.global.f32 [%to], %f0;";
    expect(&diff_code(copied, COPY, ""), 1, "asynchronous copies are no longer used");
    let product = format!(
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {{%f0, %f1, %f2, %f3}}, {{%r0, %r1}}, {{%r0}}, {{%f0, %f1, %f2, %f3}}; {COPY}"
    );
    expect(&diff_code(&product, &computing(100, 8), ""), 1, "tensor cores are no longer used");
}

#[test]
fn a_renamed_or_retargeted_kernel_is_still_compared() {
    let (fast, slow) =
        (kernel("k", "", &computing(10, 8)), kernel("renamed", "", &computing(1000, 8)));
    expect(&diff(&fast, &slow, ""), 1, "against k");
    expect(
        &diff(&fast, &slow.replace("renamed", "k").replace("sm_80", "sm_90"), ""),
        1,
        "against sm_80",
    );
    let unrelated = ".version 8.8\n.target sm_80\n.entry other() { ret; }";
    expect(&diff(&fast, unrelated, ""), 2, "no kernel is on both sides");
}

#[test]
fn a_new_opcode_that_is_not_modelled_is_no_improvement() {
    let done = diff_code(&computing(1000, 8), &format!("frobnicate.f32 %f1, %f0; {COPY}"), "");
    expect(&done, 1, "a new instruction is not modelled");
    assert!(!done.stdout.contains("improved"));
}

#[test]
fn strict_passes_only_what_was_fully_guarded() {
    expect(&diff_code(COPY, COPY, "--strict --block 256"), 0, "1 of 1 kernel fully guarded");
    expect(&diff_code(COPY, COPY, "--strict"), 1, "0 of 1 kernel fully guarded: 1 needs --block");
}

#[test]
fn a_denied_rule_that_could_not_run_is_no_pass() {
    let folder = Folder::with(&[("k.ptx", &kernel("k", "", &exchanging("bar.sync 0;")))]);
    expect(
        &folder.run("analyze k.ptx --deny missing-barrier"),
        2,
        "missing-barrier could not check k",
    );
    assert_eq!(folder.run("analyze k.ptx --deny missing-barrier --block 64").status, 0);
    expect(
        &folder.run("analyze k.ptx --deny bank-conflict --allow bank-conflict"),
        2,
        "switched off",
    );
}

#[test]
fn a_budget_holds_however_its_file_is_written() {
    for file in ["./ptx/k.ptx", r"ptx\k.ptx", r".\ptx\*.ptx"] {
        let config = format!(
            "inputs = ['ptx']\n[[kernel]]\npattern = 'k'\nfile = '{file}'\nbudget = {{ max_registers = 1 }}"
        );
        let folder =
            Folder::with(&[("ptx/k.ptx", &kernel("k", "", COPY)), ("ptxlens.toml", &config)]);
        expect(&folder.run("check --update"), 1, "where the budget is 1");
    }
}

#[test]
fn init_asks_for_all_that_is_lacking_at_once() {
    let sized = kernel("sized", "", &computing(7, 1).replace("%k, 7", "%k, %n"));
    let folder = Folder::with(&[
        ("ptx/a.ptx", &sized),
        ("ptx/b.ptx", &kernel("fixed", ".reqntid 64", COPY)),
    ]);
    expect(&folder.run("init ptx"), 0, "2 of 2 kernels");
    let draft = fs::read_to_string(folder.0.path().join("ptxlens.toml")).unwrap();
    assert!(draft.ends_with("pattern = \"sized\"\n# block = \"256x1x1\"\n# grid = \"1x1x1\"\n# args = { 2 = 4096 }\n"), "{draft}");
    expect(&folder.run("init"), 2, "exists");
    expect(&folder.run("check --update --strict"), 1, "1 of 2 kernels fully guarded");

    let filled = ["block", "grid", "args"]
        .iter()
        .fold(draft, |text, key| text.replace(&format!("# {key} ="), &format!("{key} =")));
    folder.write("ptxlens.toml", &filled);
    expect(&folder.run("check --update --strict"), 0, "2 of 2 kernels fully guarded");
    assert_eq!(folder.run("init --print").stdout, "inputs = [\"ptx\"]\n");
}

#[test]
fn each_launch_of_a_kernel_is_held_to_its_own_baseline() {
    let config = "inputs = ['k.ptx']\n[[kernel]]\npattern = 'k'\nblock = 128\ngrid = 1000
        launch = [{ name = 'short', args = { n = 1 } }, { name = 'long', args = { n = 1000 } }]";
    let looping = |unrolled| kernel("k", "", &computing(7, unrolled).replace("%k, 7", "%k, %n"));
    let folder = Folder::with(&[("k.ptx", &looping(8)), ("ptxlens.toml", config)]);
    expect(&folder.run("check --update"), 0, "2 kernels compared");
    folder.write("k.ptx", &looping(16));
    let verdict = folder.run("check --format json").json();
    let outcome = |index: usize| {
        (
            verdict["kernels"][index]["launch"].as_str(),
            verdict["kernels"][index]["has_regression"].as_bool(),
        )
    };
    assert_eq!(
        [outcome(0), outcome(1)],
        [(Some("short"), Some(false)), (Some("long"), Some(true))]
    );
}

#[test]
fn tritons_parameters_go_by_their_names_and_a_lost_hint_is_named() {
    let ttir = |hint: &str| {
        format!(
            "tt.func public @k(%a: !tt.ptr<f32> loc(\"a\"), %b: !tt.ptr<f32> loc(\"b\"), %width: i32 {hint} loc(\"width\")) {{"
        )
    };
    let (ptx, metadata) = (
        kernel("k", "", &computing(7, 1).replace("%k, 7", "%k, %n")),
        r#"{"num_warps": 4, "shared": 0}"#,
    );
    let folder = Folder::with(&[]);
    for (side, hint) in [("old", "{tt.divisibility = 16 : i32}"), ("new", "")] {
        for (extension, text) in [("ptx", &ptx[..]), ("json", metadata), ("ttir", &ttir(hint))] {
            folder.write(&format!("{side}/k.{extension}"), text);
        }
    }
    assert_eq!(
        folder.run("analyze old --arg width=9 --format json").json()["kernels"][0]["loops"][0]["trip_count"],
        9
    );
    expect(&folder.run("init old --print"), 0, "args = { width = 4096 }");
    expect(&folder.run("diff old new"), 0, "no longer knows that `width` is a multiple of 16");
}

#[test]
fn a_size_with_a_thousands_comma_is_refused() {
    expect(&diff_code(COPY, COPY, "--block 1,024"), 2, "without a comma");
    assert_eq!(diff_code(COPY, COPY, "--block 32,8 --grid 64,100").status, 0);
}

#[test]
fn coalescing_is_not_shown_where_most_accesses_are_unknown() {
    let gather = "ld.global.u32 %r2, [%from]; mad.wide.u32 %from, %r2, 4, %in; ld.global.u32 %r3, [%from]; st.global.u32 [%from], %r2;";
    let shown = |code| {
        Folder::with(&[("k.ptx", &kernel("k", "", code))])
            .run("analyze k.ptx")
            .stdout
            .contains("Coalescing")
    };
    assert_eq!([shown(COPY), shown(gather)], [true, false]);
}
