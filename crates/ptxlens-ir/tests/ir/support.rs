use proptest::test_runner::{Config, RngSeed};
use ptxlens_ir::scalar::{NotScalar, Scalar};
use ptxlens_ir::{Function, Module};

pub const HEADER: &str = ".version 8.8\n.target sm_90\n.address_size 64\n";

/// Gives `inspect` the first kernel of a module.
pub fn with_kernel<T>(items: &str, inspect: impl FnOnce(&Module<'_>, &Function<'_>) -> T) -> T {
    let text = format!("{HEADER}{items}");
    let module = Module::parse_all(&text).unwrap().remove(0);
    let kernel = module.decode(module.kernels().next().unwrap()).unwrap();
    inspect(&module, &kernel)
}

pub fn decode(mnemonic: &str) -> Result<Scalar, NotScalar> {
    let kernel =
        |sources| format!(".entry k() {{ .reg .b32 %r; {mnemonic} %r{}; }}", ", 0".repeat(sources));
    let parses = |text: &String| ptxlens_parser::parse(&format!("{HEADER}{text}")).is_ok();
    let kernel = (1..=5).map(kernel).find(parses).unwrap();
    with_kernel(&kernel, |_, kernel| Scalar::decode(kernel.mnemonics().next().unwrap().0))
}

/// Each row is a mnemonic, its sources and its result, as bits.
#[track_caller]
pub fn check(rows: &[(&str, &[u64], u64)]) {
    let wrong = rows.iter().filter_map(|&(mnemonic, sources, expected)| {
        let found = decode(mnemonic).map(|scalar| scalar.evaluate(sources));
        (found != Ok(expected))
            .then(|| format!("{mnemonic} {sources:x?}: {found:x?}, not {expected:x}"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() }
}
