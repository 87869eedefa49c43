//! ptxas 13 accepts and refuses the same instructions.

use crate::support::with_kernel;

const DECLARATIONS: &str =
    ".reg .b32 %b; .reg .u32 %u; .reg .s32 %s; .reg .f32 %f; .reg .b16 %h; .reg .u64 %d;
    .reg .f64 %g; .reg .pred %p; .reg .v2 .b32 %v; .local .u32 x;";

const ACCEPTED: [&str; 11] = [
    "add.s32 %u, %s, %b",
    "add.f32 %b, %f, 1.0",
    "and.b32 %f, %f, %u",
    "mul.wide.u32 %d, %u, 4",
    "shl.b64 %d, %d, %u",
    "setp.lt.and.f32 %p|%p, %f, %f, !%p",
    "cvt.u16.u8 %u, %d",
    "ld.global.u8 %u, [%d]",
    "st.global.v2.b32 [%d], %v",
    "mov.b64 {%b, _}, %g",
    "min.f32 %f, %f, %f",
];

const REFUSED: [(&str, &str); 13] = [
    ("add.s32 %s, %s, %d", "a `.u64` register stands where `.s32` is needed"),
    ("add.s32 %s, %s, %f", "a `.f32` register stands where `.s32` is needed"),
    ("add.f32 %u, %f, %f", "a `.u32` register stands where `.f32` is needed"),
    ("add.s32 %s, %s, 1.5", "an integer is needed"),
    ("mul.wide.u32 %u, %u, 4", "a `.u32` register stands where `.u64` is needed"),
    ("selp.b32 %b, 1, 2, %u", "a `.u32` register stands where `.pred` is needed"),
    ("setp.lt.s32 %p, %s, %s, %p", "2 operands are needed, and 3 are given"),
    ("@%u ret", "a `.u32` register stands where `.pred` is needed"),
    ("ld.global.u32 %h, [%d]", "a `.b16` register stands where `.u32` is needed"),
    ("ld.global.f32 %g, [%d]", "a `.f64` register stands where `.f32` is needed"),
    ("ld.global.v4.b32 %v, [%d]", "4 operands are needed, and 2 are given"),
    ("mov.b64 %d, {%h, %h}", "a `.b16` register stands where `.b32` is needed"),
    ("mov.b32 %b, %v.w", "`%v` cannot be used in this way"),
];

fn errors(instruction: &str) -> Vec<String> {
    with_kernel(&format!(".entry k() {{ {DECLARATIONS} {instruction}; }}"), |_, kernel| {
        kernel.type_errors().map(|error| error.to_string()).collect()
    })
}

#[test]
fn operands_that_fit_are_accepted() {
    for instruction in ACCEPTED {
        assert_eq!(errors(instruction), [""; 0], "{instruction}");
    }
}

#[test]
fn operands_that_do_not_fit_are_named() {
    for (instruction, error) in REFUSED {
        assert_eq!(errors(instruction), [error], "{instruction}");
    }
}
