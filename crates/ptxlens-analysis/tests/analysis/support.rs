use std::collections::BTreeMap;
use std::path::Path;

use proptest::test_runner::{Config, RngSeed};
use ptxlens_analysis::report::{Finding, KernelReport, Level};
use ptxlens_analysis::{Options, Rule, analyze};

pub const HEADER: &str = ".version 8.8\n.target sm_80\n.address_size 64\n";

/// Code in a kernel `k(p, n, m)`, with `%p` the global pointer, `%n` and `%m` the integers, `%x` and `%y` the
/// thread index, and `%s` the address of a shared array.
pub fn kernel(code: &str) -> String {
    kernel_with("", "", code)
}

pub fn kernel_with(items: &str, directives: &str, code: &str) -> String {
    format!(
        "{HEADER}{items}\n.entry k(.param .u64 p, .param .u32 n, .param .u32 m) {directives} {{
         .reg .b32 %n, %m, %x, %y, %s, %r<400>; .reg .b64 %p, %rd<40>; .reg .f32 %f<400>; .reg .f64 %fd<40>;
         .reg .pred %q<40>; .shared .align 16 .b8 tile[16384];
         ld.param.u64 %p, [p]; ld.param.u32 %n, [n]; ld.param.u32 %m, [m];
         mov.u32 %x, %tid.x; mov.u32 %y, %tid.y; mov.u32 %s, tile;\n{code}\nret; }}"
    )
}

/// A block size, then any grid and arguments, such as `32x8 grid=4 n=64`.
pub fn launch(text: &str) -> Options {
    let mut options = Options::default();
    for word in text.split([' ', ',']).filter(|word| !matches!(*word, "" | "-")) {
        match word.contains('=') {
            true if let Some(grid) = word.strip_prefix("grid=") => {
                options.grid = Some(grid.parse().unwrap())
            }
            true => options.arguments.push(word.parse().unwrap()),
            false => options.block = Some(word.parse().unwrap()),
        }
    }
    options
}

#[track_caller]
pub fn report(ptx: &str, launched: &str) -> KernelReport {
    analyze(ptx, &launch(launched))
        .unwrap_or_else(|error| panic!("{error}\n{ptx}"))
        .kernels
        .pop()
        .unwrap()
}

pub fn read(path: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

pub fn table(name: &str) -> Vec<BTreeMap<String, String>> {
    let text = read(&format!("tests/data/{name}"));
    let mut rows = text.lines().map(|line| line.split('\t').map(String::from));
    let header = rows.next().unwrap();
    let rows: Vec<_> = rows.map(|row| header.clone().zip(row).collect()).collect();
    assert!(!rows.is_empty());
    rows
}

/// The kernel that a row of a table of cases is about.
pub fn case(row: &BTreeMap<String, String>) -> KernelReport {
    let options = launch(&format!("{} {}", row["block"], row.get("args").map_or("", |args| args)));
    let kernels =
        analyze(&read(&format!("tests/data/cases/{}", row["file"])), &options).unwrap().kernels;
    kernels.into_iter().find(|kernel| kernel.name == row["kernel"]).unwrap()
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() }
}

pub fn of_rule(found: KernelReport, rule: &str) -> Vec<Finding> {
    assert!(rule.parse::<Rule>().is_ok());
    found.warnings.into_iter().filter(|finding| finding.rule == rule).collect()
}

pub fn findings(rule: &str, code: &str, launched: &str) -> Vec<Finding> {
    of_rule(report(&kernel(code), launched), rule)
}

pub fn levels(rule: &str, code: &str, launched: &str) -> Vec<Level> {
    findings(rule, code, launched).iter().map(|finding| finding.level).collect()
}
