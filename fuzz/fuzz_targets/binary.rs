//! The readers of fatbins, cubins, ELF files, archives and wheels, and the report on a cubin's kernels.

#![no_main]

use ptxlens_analysis::{CompiledKernel, Options};
use ptxlens_toolchain::{BinaryError, Cubin, read_binary};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = read_binary(bytes, |modules| {
        for module in modules {
            assert!(module.ptx(|_| true).flatten().all(|ptx| ptx.number > 0));
            module.cubins(|_| true).flatten().for_each(|cubin| analyze(&cubin));
        }
        Ok::<_, BinaryError>(())
    });
});

fn analyze(cubin: &Cubin) {
    let Ok(arch) = cubin.arch.parse() else { return };
    for kernel in &cubin.kernels {
        let report =
            CompiledKernel::new(&kernel.name).analyze(arch, &Options::default(), &kernel.measured);
        assert!(report.estimated_occupancy.is_none_or(|share| (0.0..=1.0).contains(&share)));
    }
}
