//! Seeded random modules.

#![cfg(test)]

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use ptxlens_parser::{Keyword, Opcode, StateSpace, Type, parse, parse_all};

fn scalar() -> impl Strategy<Value = String> {
    prop_oneof![
        (0..20u32).prop_map(|index| format!("%r{index}")),
        any::<i64>().prop_map(|value| value.to_string()),
        any::<u64>().prop_map(|value| format!("0x{value:x} >> (2 + 1)")),
        any::<u32>().prop_map(|bits| format!("0f{bits:08x}")),
        (-1e9..1e9f64).prop_map(|value| format!("{value:e}")),
        select(&[
            "_",
            "!%r1",
            "-%r2.h0",
            "%tid.y",
            "%r3.b3210",
            "g",
            "g+-4",
            "g[%r1+2]",
            "g[3]",
            "WARP_SZ"
        ])
        .prop_map(String::from),
    ]
}

fn operand() -> impl Strategy<Value = String> {
    let list = || prop::collection::vec(scalar(), 1..5).prop_map(|items| items.join(","));
    prop_oneof![
        3 => scalar(),
        1 => list().prop_map(|items| format!("{{{items}}}")),
        1 => list().prop_map(|items| format!("[%r1, {{{items}}}]")),
        1 => list().prop_map(|items| format!("{{{items}}}|%r5")),
        1 => any::<i32>().prop_map(|offset| format!("[ %r4 + {offset} ]")),
    ]
}

fn statement() -> impl Strategy<Value = String> {
    let plain = Opcode::ALL
        .iter()
        .filter(|opcode| !matches!(opcode, Opcode::Bra | Opcode::Brx | Opcode::Call));
    let opcodes: Vec<_> = plain.map(|opcode| opcode.name()).chain(["novel"]).collect();
    let words =
        Keyword::ALL.iter().map(|word| word.name()).chain(Type::ALL.iter().map(|ty| ty.name()));
    let words: Vec<_> = words
        .chain(StateSpace::ALL.iter().map(|space| space.name()))
        .chain(["v4", "m8n8k4", "new"])
        .collect();
    let modifiers = prop::collection::vec((select(&["", " ", "/*}*/"]), select(words)), 0..4);
    let instruction = (
        select(&["", "@%r0 ", "@!%r1\n"]),
        select(opcodes),
        modifiers,
        prop::collection::vec(operand(), 5..8),
    );
    prop_oneof![
        4 => instruction.prop_map(|(guard, opcode, modifiers, operands)| {
            let modifiers: String = modifiers.iter().map(|(gap, word)| format!("{gap}.{word}")).collect();
            format!("{guard}{opcode}{modifiers} {};", operands.join(", "))
        }),
        1 => select(include_str!("data/statements.txt").lines().collect::<Vec<_>>()).prop_map(|code| format!("{{ {code}\n}}")),
    ]
}

const FAULTS: [&str; 5] = ["%r20", "%r\u{0}1", "09", "0f3F80", "{%r1,}"];

/// The tokens of a line that is in, or just outside, the forms that compilers write.
fn plain_line() -> impl Strategy<Value = Vec<&'static str>> {
    const STARTS: [&str; 8] = [
        "add.s32 ",
        "add.s32 \t",
        "add.s32 .sat ",
        "exit$1: add.s32 ",
        "exit : add.s32 ",
        "@%r1 add.s32 ",
        "@!r2 add.s32 ",
        "add.s32\n",
    ];
    const OPERANDS: [&str; 32] = [
        "%r1",
        "%r19",
        "%r01",
        " %r2",
        "r3",
        "%r5x",
        "%rd1234567",
        "%rd12345678",
        "%registers2",
        "%r1|%r2",
        "%r1.x",
        "%r1+4",
        "0",
        "017",
        "-5",
        "- 5",
        "123456789",
        "1U",
        "1.5",
        "1e3",
        "2*3",
        "0x1F",
        "0xFFFFFFFFFFFFFFFF",
        "0f3F800000",
        "0d3FF0000000000000",
        "[%r1]",
        "[ %r1 + -8 ]",
        "[%r1+010]",
        "[16]",
        "[%r1].unified",
        "{%r1, %r2}",
        "{ %r1,1 }",
    ];
    let operand = || prop_oneof![100 => select(&OPERANDS), 1 => select(&FAULTS)];
    (select(&STARTS), [operand(), operand(), operand()], select(&[",", ", ", " ,"]))
        .prop_map(|(start, [a, b, c], comma)| vec!["{", start, a, comma, b, comma, c, ";\n\t", "}"])
}

fn module() -> impl Strategy<Value = String> {
    let item = select(include_str!("data/items.txt").lines().collect::<Vec<_>>());
    (item, prop::collection::vec(statement(), 0..12)).prop_map(|(item, statements)| {
        format!(
            ".version 9.5 .target sm_90a, debug .global .u32 g[4], table[4]; .shared .b8 tile[8]; .func one; .func none;
             {item}\n.entry k {{ .reg .b32 %r<20>, %rd<9>, %f<9>, %p<9>; {} }}",
            statements.join("\n")
        )
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn printing_then_parsing_gives_the_same_tree(text in module()) {
        let mut first = parse(&text).unwrap();
        let printed = first.to_string();
        let mut second = parse(&printed).unwrap();
        first.clear_spans();
        second.clear_spans();
        prop_assert_eq!(first, second);
    }

    /// A comment before and after each token keeps the quick readers of operands away from it.
    #[test]
    fn the_quick_readers_agree_with_the_general_grammar(lines in prop::collection::vec(plain_line(), 1..12)) {
        let [plain, commented] = ["", "/**/"].map(|comment| {
            let code = lines.iter().flatten().map(|token| format!("{comment}{token}{comment}"));
            format!(
                ".version 9.5 .target sm_80 .entry k {{ .reg .b32 %r<20>, %rd<99999999>, r<9>, %r5x, %registers<3>;
                 exit; add.s32 %r1, %r1, 1; {} ret; }} // The quick readers stop short of the end.",
                code.collect::<String>()
            )
        });
        let tree = |text| parse(text).ok().map(|mut module| {
            module.clear_spans();
            module
        });
        prop_assert_eq!(tree(&plain).is_none(), lines.iter().flatten().any(|token| FAULTS.contains(token)));
        prop_assert_eq!(tree(&plain), tree(&commented));
    }

    #[test]
    fn a_fault_in_damaged_text_is_placed_in_it(text in module(), at in any::<prop::sample::Index>(), damage in "[ -~\né\0]{0,3}") {
        let start = text.floor_char_boundary(at.index(text.len()));
        let damaged = format!("{}{damage}{}", &text[..start], &text[text.ceil_char_boundary(start + 2)..]);
        if let Err(error) = parse_all(&damaged) {
            prop_assert_eq!(damaged.split('\n').nth(error.line as usize - 1), Some(&error.source_line[..]));
        }
    }
}
