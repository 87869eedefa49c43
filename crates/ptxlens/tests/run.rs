//! `ptxlens run`, and runs in the gate.

#![cfg(test)]

mod support;

use std::fs;

use serde_json::Value;
use support::{Done, example, finish, ptxlens, root, run};
use tempfile::TempDir;

const GEMM: &str = "run gemm.ptx --kernel gemm<16> --grid 2x2 --block 16x16 --arg 0=@a.npy --arg 1=@b.npy --arg 2=empty:f32:32x32 --arg 3=32";
const SAXPY: &str = "run saxpy.ptx --grid 4 --block 256 --arg 1=0.5 --arg 2=random:f32:1000 --arg 3=random:f32:1000";

/// A copy of `examples/`.
struct Examples(TempDir);

impl Examples {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for entry in fs::read_dir(root().join("examples")).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
        }
        Self(folder)
    }

    fn run(&self, arguments: &str) -> Done {
        finish(ptxlens(arguments).env("COLUMNS", "160").current_dir(&self.0), b"")
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    /// Writes an example with one edit, under another name or its own.
    fn edit(&self, name: &str, [old, new]: [&str; 2], to: &str) {
        assert!(example(name).contains(old), "{old}");
        self.write(to, &example(name).replace(old, new));
    }
}

#[track_caller]
fn assert_says(done: &Done, status: i32, words: &str) {
    let said =
        format!("{} {}", done.stdout, done.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        done.status == status && said.contains(words),
        "status {}\n{}{}",
        done.status,
        done.stdout,
        done.stderr
    );
}

fn errors(report: &Value) -> Vec<&Value> {
    report["kernels"][0]["warnings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["level"] == "error")
        .collect()
}

#[test]
fn a_right_kernel_passes_with_its_work_counted() {
    let done = Examples::new().run(&format!("{GEMM} --expect 2=c.npy --format json"));
    let (report, work) = (done.json(), done.json()["kernels"][0]["work"].clone());
    assert_eq!(
        (done.status, &report["mismatches"], &work["source"]),
        (0, &0.into(), &"executed".into())
    );
    // 32 warps, and in each of two trips two loads of 4 sectors, and 32 of shared memory.
    assert_eq!(
        (&work["global_load_sectors"], &work["shared_load_wavefronts"]),
        (&512.0.into(), &2048.0.into())
    );
    assert!(work["merged_wavefronts"].as_f64() > Some(0.0));
}

#[test]
fn a_mismatch_has_its_diagnosis_and_its_writer() {
    let examples = Examples::new();
    let done = examples.run(&format!("{GEMM} --expect 2=a.npy"));
    for words in [
        "thread (0, 0) of block (0, 0) wrote the first wrong element, [0, 0]",
        "c[row * n + column] = sum;",
        "passes at",
    ] {
        assert_says(&done, 1, words);
    }
    assert_says(
        &examples.run(&format!("{GEMM} --expect 2=a.npy --atol 100")),
        0,
        "zeros in parameter 2 would pass too",
    );
    let half = format!("{} --expect 2=c.npy", GEMM.replace("2x2", "2x1"));
    assert_says(&examples.run(&half), 1, "no thread wrote the first wrong element, [16, 0]");
    assert_eq!(examples.run(&format!("{half} --format json")).json()["mismatches"], 512);
}

#[test]
fn a_defect_is_in_every_format_and_can_be_allowed() {
    let examples = Examples::new();
    for format in ["text", "json", "markdown", "sarif", "github", "html"] {
        assert_says(
            &examples.run(&format!("{SAXPY} --arg 0=1001 --format {format}")),
            1,
            "thread 232 of block 3 reads element 1,000 of parameter 2",
        );
    }
    assert_eq!(examples.run(&format!("{SAXPY} --arg 0=1001 --allow out-of-bounds")).status, 0);
}

#[test]
fn a_race_has_both_places_and_one_finding_for_each_line() {
    let examples = Examples::new();
    examples.edit("gemm.ptx", ["bar.sync", "// bar.sync"], "gemm.ptx");
    let report = examples.run(&format!("{GEMM} --format json")).json();
    let races: Vec<_> =
        errors(&report).into_iter().filter(|it| it["rule"] == "data-race").collect();
    let lines: Vec<_> = races
        .iter()
        .map(|it| [&it["source"], &it["other"]["source"]].map(|at| at["line"].as_u64().unwrap()))
        .collect();
    assert!(
        lines.iter().all(|pair| pair.contains(&13) && (pair.contains(&10) || pair.contains(&11))),
        "{lines:?}"
    );
    assert!(
        (1..=3).contains(&races.len())
            && races.iter().all(|it| it["occurrences"].as_u64() > Some(100))
    );
}

#[test]
fn saved_buffers_are_read_back_and_random_ones_follow_their_seed() {
    let examples = Examples::new();
    assert_eq!(
        examples
            .run(&format!("{SAXPY} --arg 0=1000 --save 3=y.npy --save 2=x.safetensors -j1"))
            .status,
        0
    );
    assert_eq!(
        examples
            .run(&format!("{SAXPY} --arg 0=1000 --expect 3=y.npy --expect 2=x.safetensors:2 -j3"))
            .status,
        0
    );
    assert_eq!(examples.run(&format!("{SAXPY} --arg 0=1000 --expect 3=y.npy --seed 1")).status, 1);
    // Two random buffers of one shape differ.
    assert_eq!(examples.run(&format!("{SAXPY} --arg 0=0 --expect 3=x.safetensors")).status, 1);
    for dtype in ["bf16", "e4m3", "e5m2", "i64"] {
        let launch = format!(
            "run saxpy.ptx --grid 1 --block 1 --arg 0=0 --arg 1=0 --arg 2=null --arg 3=random:{dtype}:3x5"
        );
        assert_eq!(examples.run(&format!("{launch} --save 3=n.npy")).status, 0);
        assert_eq!(
            examples.run(&format!("{launch} --expect 3=n.npy --save 3=n.safetensors")).status,
            0
        );
        assert_eq!(examples.run(&format!("compare n.npy n.safetensors --dtype {dtype}")).status, 0);
    }
}

#[test]
fn a_column_major_file_gives_the_same_buffer() {
    let file = |side| format!("crates/ptxlens/tests/tensors/fortran.{side}.npy");
    let launch = "run examples/saxpy.ptx --grid 1 --block 1 --arg 0=0 --arg 1=0 --arg 2=null";
    let ran = run(&format!(
        "{launch} --arg 3=@{} --expect 3={} --format json",
        file("actual"),
        file("expected")
    ));
    let compared =
        run(&format!("compare {} {} --atol 0 --format json", file("actual"), file("expected")));
    assert_eq!(ran.json()["mismatches"], compared.json()["mismatches"]);
}

#[test]
fn a_wrong_argument_lists_the_parameters() {
    let examples = Examples::new();
    for (flags, words) in [
        ("", "parameter 0 has no value"),
        (" --arg 0=zeros:f32:4", "parameter 0 has 4 bytes, and cannot take a buffer"),
        (" --arg 0=5000000000", "does not fit in its 4 bytes"),
        (" --arg 0=1 --arg 0=2", "given twice"),
        (" --arg 0=1 --arg 4=2", "`4` is no parameter"),
        (" --arg 0=1 --expect 1=a.npy", "neither a parameter that was given a buffer"),
        (" --arg 0=1 --expect 2=a.npy", "has the shape 1000, and a.npy has 32x32"),
        (" --arg 0=1 --global w=a.npy", "`w` is no variable"),
        (" --arg 0=1 --save 2=out.txt", "must end in .npy or .safetensors"),
    ] {
        let done = examples.run(&format!("{SAXPY}{flags}"));
        assert_says(&done, 2, words);
        assert_says(&done, 2, "saxpy(int, float, float const*, float*) takes 0 u32");
    }
    assert_says(&examples.run("run gemm.ptx --grid 1"), 2, "choose one kernel with --kernel");
    assert_says(
        &examples.run(&format!("{SAXPY} --arg 0=1 --max-memory 4KB")),
        2,
        "raise --max-memory",
    );
    assert_says(
        &examples.run(&format!("{} --arg 0=1", SAXPY.replace(" --block 256", ""))),
        2,
        "pass --block",
    );
}

#[test]
fn a_struct_a_variable_and_a_tensor_map_are_given_by_flags() {
    let examples = Examples::new();
    examples.write("k.ptx", ".version 8.0\n.target sm_90\n.address_size 64\n.global .f32 scale[1024];
        .entry k(.param .align 8 .b8 s[16], .param .align 64 .b8 map[128]) {
        .reg .pred p; .reg .f32 x, y; .reg .b64 a, m; .shared .align 128 .b8 tile[4096]; .shared .b64 bar;
        mbarrier.init.shared.b64 [bar], 1; mbarrier.arrive.expect_tx.shared.b64 _, [bar], 4096; mov.b64 m, map; cvta.param.u64 m, m;
        cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [m, {0, 0}], [bar];
        W: mbarrier.try_wait.parity.shared.b64 p, [bar], 0; @!p bra W;
        ld.param.u64 a, [s]; cp.async.bulk.global.shared::cta.bulk_group [a], [tile], 4096;
        ld.param.f32 x, [s+8]; ld.global.f32 y, [scale]; mul.f32 y, y, x; st.global.f32 [scale], y; }");
    let launch = "run k.ptx --grid 1 --block 1 --arg s=empty:f32:32x32 --arg map=map:32x32:@a.npy --global scale=c.npy --expect s=a.npy --expect scale=c.npy";
    assert_says(&examples.run(launch), 2, "parameter 0+8 has no value");
    assert_says(&examples.run(&format!("{launch} --arg 0+8=1")), 0, "`scale` matches c.npy");
    assert_says(
        &examples.run(&format!("{launch} --arg 0+8=2.0")),
        1,
        "`scale` differs from c.npy in 1 of 1,024",
    );
}

#[test]
fn what_cannot_be_run_is_status_2_with_its_line() {
    let examples = Examples::new();
    assert_says(
        &examples.run(&format!("{GEMM} --budget 100")),
        2,
        "(gemm.cu:10). If it would end, raise --budget",
    );
    examples.edit("saxpy.ptx", ["fma.rn.f32", "fma.rn.oob.f32"], "saxpy.ptx");
    assert_says(&examples.run(&format!("{SAXPY} --arg 0=1")), 2, "`fma.rn.oob.f32` at PTX line");
}

#[test]
fn a_saved_run_is_annotated_and_compared() {
    let examples = Examples::new();
    examples.run(&format!("{GEMM} --format json --output run.json"));
    let listing = examples.run("annotate run.json --source").stdout;
    let runs = |code: &str| {
        listing
            .lines()
            .find(|line| line.contains(code))
            .unwrap()
            .split_whitespace()
            .nth(1)
            .unwrap()
            .to_owned()
    };
    assert_eq!([runs("a_tile[y][x] = a["), runs("c[row * n + column]")], ["64×", "32×"]);
    assert_eq!(examples.run("diff run.json run.json").status, 0);
    examples.edit("gemm.ptx", ["bar.sync", "// bar.sync"], "gemm.ptx");
    assert_says(&examples.run("annotate run.json"), 2, "has changed since");
    examples.run(&format!("{GEMM} --format json --output racy.json"));
    assert_says(&examples.run("diff run.json racy.json"), 1, "data-race");
}

#[test]
fn check_fails_on_a_run_whatever_the_baseline_says() {
    let examples = Examples::new();
    assert_eq!(examples.run("check").status, 0);
    examples.edit("ptxlens.toml", ["c.npy", "b.npy"], "ptxlens.toml");
    for command in ["check", "check --update", "check"] {
        assert_says(&examples.run(command), 1, "differs from b.npy");
    }
    assert_eq!(examples.run("check --kernel saxpy").status, 0);
    examples.edit("ptxlens.toml", ["kernel = \"saxpy\"", "kernel = \"gone\""], "ptxlens.toml");
    assert_says(&examples.run("check"), 2, "no kernel with PTX that matches `gone`");
}

#[test]
fn check_compares_the_work_that_only_a_run_can_count() {
    let examples = Examples::new();
    let gather = |factor| {
        format!(".version 8.0\n.target sm_80\n.address_size 64\n.entry k(.param .u64 x) {{ .reg .b32 t, i; .reg .b64 p, q;
        ld.param.u64 p, [x]; mov.u32 t, %tid.x; ld.global.u32 i, [p]; add.u32 i, i, {factor}; mul.lo.u32 i, i, t;
        mad.wide.u32 q, i, 4, p; ld.global.u32 i, [q]; mad.wide.u32 q, t, 4, p; st.global.u32 [q+65536], i; }}")
    };
    examples.write("ptxlens.toml", "inputs = ['k.ptx']\n[[run]]\nkernel = 'k'\ngrid = 1\nblock = 256\nargs = { x = 'zeros:u32:20000' }");
    examples.write("k.ptx", &gather(1));
    examples.run("check --update");
    examples.write("k.ptx", &gather(32));
    let verdict = examples.run("check --format json").json();
    let of_run =
        verdict["kernels"].as_array().unwrap().iter().find(|it| it["launch"] == "run").unwrap();
    assert!(
        of_run["changes"]
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["metric"] == "cycles" && it["severity"] == "Critical"),
        "{of_run:#}"
    );
}

#[test]
fn diff_runs_both_builds_and_needs_no_reference() {
    let examples = Examples::new();
    assert_eq!(examples.run("diff saxpy.ptx saxpy.ptx").status, 0);
    examples.edit("saxpy.ptx", ["fma.rn.f32", "fma.rz.f32"], "new.ptx");
    assert_says(
        &examples.run("diff saxpy.ptx new.ptx"),
        1,
        "parameter 3 differs from what the baseline computes",
    );
    assert_eq!(examples.run("diff saxpy.ptx new.ptx --no-config").status, 0);
    examples.edit("ptxlens.toml", ["name = \"ragged\"", "ulps = 1"], "ptxlens.toml");
    assert_eq!(examples.run("diff saxpy.ptx new.ptx").status, 0);
    examples.edit("saxpy.ptx", ["setp.ge.s32", "setp.gt.s32"], "old.ptx");
    assert_says(
        &examples.run("diff old.ptx new.ptx"),
        0,
        "not compared, because the baseline fails it",
    );
}

#[test]
fn the_rules_that_need_a_run_fire_on_their_bad_examples_only() {
    let folder = tempfile::tempdir().unwrap();
    let reference = folder.path().join("good.npy");
    for rule in ptxlens_analysis::Rule::all().filter(|rule| rule.needs_run()) {
        let with = |kind: &str, flag: &str| {
            let file = format!("crates/ptxlens-analysis/tests/data/rules/{rule}.{kind}.ptx");
            let mut command = ptxlens(&format!(
                "run {file} --grid 1 --block {} --arg 0=zeros:i32:64 --format json {flag}",
                rule.example().block
            ));
            finish(command.arg(format!("0={}", reference.display())), b"")
        };
        assert_eq!(with("good", "--save").status, 0, "{rule}");
        assert_eq!(errors(&with("bad", "--expect").json())[0]["rule"], rule.name());
    }
}
