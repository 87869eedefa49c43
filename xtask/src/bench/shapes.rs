//! PTX that grows in one direction.

use std::fmt::{Display, from_fn};

use crate::shell::workspace_root;

/// It is made as it is written out. A child's peak memory starts at its parent's, so the parent must stay small.
pub type Text = Box<dyn Display>;

const HEADER: &str = ".version 8.0\n.target sm_80\n.address_size 64\n";

pub struct Shape {
    pub unit: &'static str,
    /// The larger of the two sizes that are measured. The other is a tenth of it.
    pub size: usize,
    pub text: fn(usize) -> Text,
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
pub fn module(kernels: usize) -> Text {
    let path = workspace_root().join("examples/gemm.ptx");
    let example = std::fs::read_to_string(path).expect("the example is in the repository");
    Box::new(from_fn(move |f| {
        let (header, rest) = example.split_at(example.find(".visible .entry").unwrap_or(0));
        let (pair, files) = rest.split_once(".file").unwrap_or_default();
        let copies = repeated(kernels / 2, |n| pair.replace("4gemm", &format!("9gemm{n:05}")));
        write!(f, "{header}{copies}.file{files}")
    }))
}

/// Kernels of a dozen instructions.
pub fn small_kernels(count: usize) -> Text {
    with_header(repeated(count, |n| kernel(n, 1, "")))
}

fn straight_code(instructions: usize) -> Text {
    let code = repeated(instructions / 4, |n| {
        format!(
            "add.s64 %rd{n}, %own, {};\nld.global.f32 %f{n}, [%rd{n}];\n\
             fma.rn.f32 %sum, %f{n}, %f{n}, %sum;\nst.global.f32 [%rd{n}+1024], %sum;",
            2048 * n
        )
    });
    with_header(kernel(0, instructions / 4, code))
}

fn branches(blocks: usize) -> Text {
    let code = repeated(blocks / 2, |n| {
        format!(
            "setp.lt.u32 %p{n}, %x, {};\n@%p{n} bra L{n};\n\
             ld.global.f32 %f{n}, [%own+{}];\nadd.f32 %sum, %sum, %f{n};\nL{n}:",
            n % 200,
            1024 * n
        )
    });
    with_header(kernel(0, blocks / 2, code))
}

fn loop_nest(depth: usize) -> Text {
    let tops = repeated(depth, |n| format!("mov.u32 %r{n}, 0;\nL{n}:"));
    let body = "ld.global.f32 %f0, [%own];\nadd.f32 %sum, %sum, %f0;\nadd.s64 %own, %own, 1024;\n";
    let ends = repeated(depth, |outwards| {
        let n = depth - 1 - outwards;
        format!("add.s32 %r{n}, %r{n}, 1;\nsetp.lt.s32 %p{n}, %r{n}, %n;\n@%p{n} bra L{n};")
    });
    with_header(kernel(0, depth, format!("{tops}{body}{ends}")))
}

fn call_chain(length: usize) -> Text {
    let call = |callee: usize| {
        format!(
            "{{ .param .f32 given, got; st.param.f32 [given], %sum;\n\
             call.uni (got), f{callee}, (given); ld.param.f32 %sum, [got]; }}"
        )
    };
    let functions = repeated(length, move |n| {
        format!(
            ".func (.param .f32 out) f{n}(.param .f32 in) {{\n.reg .f32 %sum;\nld.param.f32 %sum, [in];\n{}\n\
             add.f32 %sum, %sum, %sum;\nst.param.f32 [out], %sum;\nret;\n}}",
            n.checked_sub(1).map(call).unwrap_or_default()
        )
    });
    with_header(from_fn(move |f| write!(f, "{functions}{}", kernel(0, 1, call(length - 1)))))
}

/// `code` finds the thread's index in `%x`, its element's address in `%own` and a size in `%n`.
fn kernel(number: usize, registers: usize, code: impl Display) -> impl Display {
    from_fn(move |f| {
        write!(
            f,
            ".visible .entry k{number}(.param .u64 data, .param .u32 size) {{\n\
         .reg .pred %p<{registers}>;\n.reg .b32 %x, %n, %r<{registers}>;\n\
         .reg .f32 %sum, %f<{registers}>;\n.reg .b64 %base, %own, %rd<{registers}>;\n\
         ld.param.u64 %base, [data];\nld.param.u32 %n, [size];\nmov.u32 %x, %tid.x;\n\
         mad.wide.u32 %own, %x, 4, %base;\nld.global.f32 %sum, [%own];\n\
         {code}\nst.global.f32 [%own], %sum;\nret;\n}}"
        )
    })
}

fn with_header(items: impl Display + 'static) -> Text {
    Box::new(from_fn(move |f| write!(f, "{HEADER}{items}")))
}

fn repeated<T: Display>(count: usize, line: impl Fn(usize) -> T) -> impl Display {
    from_fn(move |f| (0..count).try_for_each(|n| writeln!(f, "{}", line(n))))
}

#[cfg(test)]
mod tests {
    use ptxlens_analysis::{Options, analyze};

    use super::*;

    #[test]
    fn each_shape_has_the_size_that_it_is_asked_for() {
        let kernels = |text: fn(usize) -> Text| {
            analyze(&text(20).to_string(), &Options::default()).unwrap().kernels
        };
        let instructions = |text| kernels(text)[0].instruction_count.unwrap();
        let around = instructions(small_kernels);
        assert_eq!([kernels(module).len(), kernels(small_kernels).len()], [20, 20]);
        assert_eq!(instructions(straight_code), around + 20);
        assert_eq!(kernels(branches)[0].instruction_mix["control"], 10 + 1);
        assert_eq!(kernels(loop_nest)[0].loops.last().unwrap().depth, 20);
        assert_eq!(instructions(call_chain), around + 20 * 7);
    }
}
