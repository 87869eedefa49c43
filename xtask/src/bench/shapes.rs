//! PTX that grows in one direction.

use std::fmt::Write;

const HEADER: &str = ".version 8.0\n.target sm_80\n.address_size 64\n";

pub struct Shape {
    pub unit: &'static str,
    /// The larger of the two sizes that are measured. The other is a tenth of it.
    pub size: usize,
    pub text: fn(usize) -> String,
}

pub const SHAPES: [Shape; 5] = [
    Shape { unit: "kernels", size: MODULE_KERNELS, text: module },
    Shape { unit: "instructions in a kernel", size: 500_000, text: straight_code },
    Shape { unit: "basic blocks", size: 50_000, text: branches },
    Shape { unit: "nested loops", size: 250, text: loop_nest },
    Shape { unit: "functions in a call chain", size: 50_000, text: call_chain },
];

/// So many of the example's kernels make just over 50 MB.
pub const MODULE_KERNELS: usize = 10_000;

/// Copies of the two tiled matrix products in `examples/`.
pub fn module(kernels: usize) -> String {
    let example = include_str!("../../../examples/gemm.ptx");
    let start = example.find(".visible .entry").unwrap_or(0);
    let (pair, files) = example[start..].split_once(".file").unwrap_or_default();
    let copies = repeated(kernels / 2, |n| pair.replace("4gemm", &format!("9gemm{n:05}")));
    format!("{}{copies}.file{files}", &example[..start])
}

/// Kernels of a dozen instructions.
pub fn small_kernels(count: usize) -> String {
    HEADER.to_owned() + &repeated(count, |n| kernel(&format!("k{n}"), 1, ""))
}

fn straight_code(instructions: usize) -> String {
    let code = repeated(instructions / 4, |n| {
        format!(
            "add.s64 %rd{n}, %own, {};\nld.global.f32 %f{n}, [%rd{n}];\n\
             fma.rn.f32 %sum, %f{n}, %f{n}, %sum;\nst.global.f32 [%rd{n}+1024], %sum;",
            2048 * n
        )
    });
    HEADER.to_owned() + &kernel("k", instructions / 4, &code)
}

fn branches(blocks: usize) -> String {
    let code = repeated(blocks / 2, |n| {
        format!(
            "setp.lt.u32 %p{n}, %x, {};\n@%p{n} bra L{n};\n\
             ld.global.f32 %f{n}, [%own+{}];\nadd.f32 %sum, %sum, %f{n};\nL{n}:",
            n % 200,
            1024 * n
        )
    });
    HEADER.to_owned() + &kernel("k", blocks / 2, &code)
}

fn loop_nest(depth: usize) -> String {
    let tops = repeated(depth, |n| format!("mov.u32 %r{n}, 0;\nL{n}:"));
    let body = "ld.global.f32 %f0, [%own];\nadd.f32 %sum, %sum, %f0;\nadd.s64 %own, %own, 1024;\n";
    let ends = repeated(depth, |outwards| {
        let n = depth - 1 - outwards;
        format!("add.s32 %r{n}, %r{n}, 1;\nsetp.lt.s32 %p{n}, %r{n}, %n;\n@%p{n} bra L{n};")
    });
    HEADER.to_owned() + &kernel("k", depth, &(tops + body + &ends))
}

fn call_chain(length: usize) -> String {
    let call = |callee: usize| {
        format!(
            "{{ .param .f32 given, got; st.param.f32 [given], %sum;\n\
             call.uni (got), f{callee}, (given); ld.param.f32 %sum, [got]; }}"
        )
    };
    let functions = repeated(length, |n| {
        format!(
            ".func (.param .f32 out) f{n}(.param .f32 in) {{\n.reg .f32 %sum;\nld.param.f32 %sum, [in];\n{}\n\
             add.f32 %sum, %sum, %sum;\nst.param.f32 [out], %sum;\nret;\n}}",
            n.checked_sub(1).map(call).unwrap_or_default()
        )
    });
    HEADER.to_owned() + &functions + &kernel("k", 1, &call(length - 1))
}

/// `code` finds the thread's index in `%x`, its element's address in `%own` and a size in `%n`.
fn kernel(name: &str, registers: usize, code: &str) -> String {
    format!(
        ".visible .entry {name}(.param .u64 data, .param .u32 size) {{\n\
         .reg .pred %p<{registers}>;\n.reg .b32 %x, %n, %r<{registers}>;\n\
         .reg .f32 %sum, %f<{registers}>;\n.reg .b64 %base, %own, %rd<{registers}>;\n\
         ld.param.u64 %base, [data];\nld.param.u32 %n, [size];\nmov.u32 %x, %tid.x;\n\
         mad.wide.u32 %own, %x, 4, %base;\nld.global.f32 %sum, [%own];\n\
         {code}\nst.global.f32 [%own], %sum;\nret;\n}}"
    )
}

fn repeated(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).fold(String::new(), |mut text, n| {
        let _ = writeln!(text, "{}", line(n));
        text
    })
}

#[cfg(test)]
mod tests {
    use ptxlens_analysis::{Options, analyze};

    use super::*;

    #[test]
    fn each_shape_has_the_size_that_it_is_asked_for() {
        let kernels =
            |text: fn(usize) -> String| analyze(&text(20), &Options::default()).unwrap().kernels;
        let instructions = |text| kernels(text)[0].instruction_count.unwrap();
        let around = instructions(small_kernels);
        assert_eq!([kernels(module).len(), kernels(small_kernels).len()], [20, 20]);
        assert_eq!(instructions(straight_code), around + 20);
        assert_eq!(kernels(branches)[0].instruction_mix["control"], 10 + 1);
        assert_eq!(kernels(loop_nest)[0].loops.last().unwrap().depth, 20);
        assert_eq!(instructions(call_chain), around + 20 * 7);
    }
}
