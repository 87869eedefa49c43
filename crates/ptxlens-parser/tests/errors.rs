//! Broken input is refused, with its place and its cause.

#![cfg(test)]

use ptxlens_parser::{ErrorKind, Language, decode, parse, parse_all};

const KERNEL: &str = "// é\n.version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k(.param .u64 p)\n.maxntid 64\n{\n\
    .reg .b32 %r<3>;\n.reg .pred %p;\ntop:\nmov.u32 %r1, %tid.x;\n@%p bra top;\n}";

fn message(from: &str, to: &str) -> String {
    assert!(KERNEL.contains(from));
    parse(&KERNEL.replacen(from, to, 1)).unwrap_err().to_string()
}

#[test]
fn each_fault_has_its_place_and_what_was_expected() {
    for (from, to, expected) in [
        (
            "%r1,",
            "%r3,",
            "line 11, column 9: `%r3` is not declared: expected a register or variable in scope",
        ),
        (
            "%tid.x",
            "%rd1",
            "line 11, column 14: `%rd1` is not declared: expected a register or variable in scope",
        ),
        (
            "bra top",
            "bra end",
            "line 12, column 9: `end` is not declared: expected a label in scope",
        ),
        ("top:", "{ top: }", "line 12, column 9: `top` is not declared: expected a label in scope"),
        ("top:", "top: top:", "line 10, column 6: `top` is defined twice"),
        ("%tid.x;", "%tid.x", "line 12, column 1: expected `,` or `;`, found `@`"),
        (", %tid.x", "", "line 11, column 12: expected another operand, found `;`"),
        ("%tid.x", "1/0", "line 11, column 14: expected an expression that has a value, found `1`"),
        ("%tid.x", "0f3F80", "line 11, column 14: expected `0f` and 8 hex digits, found `0f3F80`"),
        (
            "sm_80",
            "sm_",
            "line 3, column 9: expected an architecture, such as `sm_80`, found `sm_`",
        ),
        ("top:", "top: /* open", "line 10, column 6: expected `*/`, found the end of the input"),
        ("top;\n}", "top;\n.entry next { }", "line 13, column 1: expected `}`, found `.entry`"),
    ] {
        assert_eq!(message(from, to), expected);
    }
}

#[test]
fn a_file_cut_anywhere_in_a_kernel_is_refused() {
    for end in KERNEL.find(".visible").unwrap() + 1..KERNEL.len() {
        assert!(parse(&KERNEL[..end]).is_err(), "{}", &KERNEL[..end]);
        assert!(parse(&format!("{}\0", &KERNEL[..end])).is_err(), "{}", &KERNEL[..end]);
    }
}

#[test]
fn other_text_is_named() {
    let kind = |text| parse_all(text).unwrap_err().kind;
    assert_eq!(kind(""), ErrorKind::Empty);
    assert_eq!(kind("// nothing\n\0"), ErrorKind::Empty);
    assert_eq!(kind("hello"), ErrorKind::NotPtx(None));
    assert_eq!(kind("\x7fELF\0\0"), ErrorKind::NotPtx(Some(Language::Binary)));
    let cuda = parse("// add\n__global__ void add() {}").unwrap_err();
    assert_eq!((cuda.line, &cuda.source_line[..]), (2, "__global__ void add() {}"));
    assert!(cuda.help().unwrap().contains("nvcc -ptx"));
}

#[test]
fn deep_nesting_is_refused_without_overflowing_the_stack() {
    let nested = |open: &str, inner: &str, close: &str| {
        open.repeat(100_000) + inner + &close.repeat(100_000)
    };
    for (from, to) in [
        ("top:", nested("{", "", "}")),
        ("%tid.x", nested("(", "1", ")")),
        ("%tid.x", nested("~", "1", "")),
        ("%tid.x", nested("1?", "1", ":1")),
        (".visible", format!(".global .u32 t = {}; .visible", nested("{", "1", "}"))),
    ] {
        assert!(message(from, &to).contains("over the limit"));
    }
}

#[test]
fn files_as_they_are_saved_give_the_same_tree() {
    let tree = |bytes: &[u8]| parse(&decode(bytes)).unwrap().to_string();
    let utf16: Vec<u8> =
        "\u{feff}".encode_utf16().chain(KERNEL.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let texts = [
        KERNEL.replace('\n', "\r\n"),
        format!("\u{feff}{KERNEL}"),
        format!("{KERNEL}\n\0"),
        format!("{KERNEL}\x0c\x1a"),
    ];
    let latin1 = [KERNEL.as_bytes(), b"// \xe9"].concat();
    for variant in texts.map(String::into_bytes).into_iter().chain([utf16, latin1]) {
        assert_eq!(tree(&variant), tree(KERNEL.as_bytes()));
    }
}

#[test]
fn lines_that_end_in_a_carriage_return_alone_are_named_as_the_cause() {
    let error = parse("// Generated\r.version 8.0\r.target sm_80\r").unwrap_err();
    assert!(error.help().unwrap().contains("CR alone"));
}
