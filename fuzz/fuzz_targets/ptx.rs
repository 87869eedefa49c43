//! The parser, the printer, the IR, and the analysis with every rule.

#![no_main]

use ptxlens_analysis::{Options, Ptx};
use ptxlens_ir::Module;
use ptxlens_parser::{decode, parse};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = decode(bytes);
    round_trip(&text);
    inspect_ir(&text);
    let Ok(ptx) = Ptx::parse(&text) else { return };
    let options = options(bytes.len());
    for kernel in ptx.kernels() {
        let _ = kernel.analyze(&options);
    }
});

/// What is printed parses to the same tree.
fn round_trip(text: &str) {
    let Ok(mut module) = parse(text) else { return };
    let printed = module.to_string();
    let mut again = parse(&printed).unwrap_or_else(|error| panic!("{error}\n{printed}"));
    module.clear_spans();
    again.clear_spans();
    assert_eq!(module, again);
}

/// The parts that the analysis does not use.
fn inspect_ir(text: &str) {
    for module in Module::parse_all(text).unwrap_or_default() {
        for function in module.definitions().flat_map(|definition| module.decode(definition)) {
            let _ = (function.to_string(), function.type_errors().count(), function.control_flow());
        }
    }
}

/// The launch follows from the input's length, so that every input stays a plain PTX file.
fn options(length: usize) -> Options {
    let mut options = Options::default();
    options.detail = length.is_multiple_of(2);
    options.block = ["", "32x8", "33", "1024", "1"][length % 5].parse().ok();
    options.arch = ["", "sm_50", "sm_120"][length % 3].parse().ok();
    if length % 7 < 2 {
        options.dynamic_shared_bytes = Some(4096);
        options.arguments = ["0=1024", "2=-1", "3=7"].iter().flat_map(|it| it.parse()).collect();
    }
    options
}
