//! The executor, on any text: each parameter of eight bytes is a buffer, and each other a small number.

#![no_main]

use ptxlens_exec::{Block, Contents, Elements, Error, Launch, Memory, Module};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = run(text);
});

fn run(text: &str) -> Result<(), Error> {
    let mut memory = Memory::with_limit(1 << 24);
    let module = Module::load(text, &mut memory)?;
    for name in module.kernel_names().take(4) {
        let kernel = module.kernel(name)?;
        let mut arguments = vec![0; kernel.argument_bytes()];
        for parameter in kernel.parameters() {
            match &mut arguments[parameter.bytes.clone()] {
                pointer @ [_, _, _, _, _, _, _, _] => {
                    let address = memory
                        .allocate(Elements::new("a buffer", None), Contents::Zeros(1 << 14))?;
                    pointer.copy_from_slice(&address.to_le_bytes());
                }
                [first, ..] => *first = 48,
                [] => {}
            }
        }
        let (Ok(grid), Some(block)) = ("2".parse(), kernel.required_block().or(Block::new(&[48])))
        else {
            continue;
        };
        let mut launch = Launch::new(grid, block, &arguments);
        (launch.budget, launch.dynamic_shared_bytes) = (20_000, 1 << 14);
        let outcome = kernel.launch(&mut memory, &launch)?;
        assert!(outcome.execution.defects.iter().all(|defect| defect.count > 0));
    }
    Ok(())
}
