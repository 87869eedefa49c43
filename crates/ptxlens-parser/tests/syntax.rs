//! The corners of the language. Each valid snippet is one that ptxas 13.5 or 11.8 takes.

#![cfg(test)]

use ptxlens_parser::*;

const HEADER: &str = ".version 9.5\n.target sm_100a\n.address_size 64\n";

fn in_kernel(code: &str) -> String {
    format!(
        "{HEADER}.global .u32 table[4]; .shared .b8 tile[64];
         .func (.reg .b32 r) one(.reg .b32 a) {{ ret; }} .func none() {{ ret; }}
         .entry k() {{ .reg .b32 %r<9>; .reg .b64 %rd<9>; .reg .f32 %f<9>; .reg .pred %p<9>;\n{code}\n}}"
    )
}

#[track_caller]
fn assert_round_trip(text: &str) {
    let mut module = parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let printed = module.to_string();
    let mut again = parse(&printed).unwrap_or_else(|error| panic!("{error}\n{printed}"));
    module.clear_spans();
    again.clear_spans();
    assert_eq!(module, again);
}

fn with_body<T>(code: &str, look: impl FnOnce(&Body<'_>) -> T) -> T {
    let text = in_kernel(code);
    look(parse(&text).unwrap().kernels().next().unwrap().body.as_ref().unwrap())
}

fn last_operand(code: &str) -> String {
    with_body(code, |body| {
        format!("{:?}", body.instructions().last().unwrap().operands.last().unwrap())
    })
}

/// The symbol of each instruction's first operand.
fn first_symbols(code: &str) -> Vec<(usize, SymbolKind)> {
    with_body(code, |body| {
        let first = |instruction: Instruction<'_>| match instruction.operands.first() {
            Some(&Operand::Symbol(id)) => Some((id.index(), body.symbol(id).unwrap().kind)),
            _ => None,
        };
        body.instructions().filter_map(first).collect()
    })
}

#[test]
fn statements_round_trip() {
    for code in include_str!("data/statements.txt").lines() {
        assert_round_trip(&in_kernel(code));
        with_body(code, |body| {
            assert!(body.instructions().all(|found| found.mnemonic.is_known()), "{code}")
        });
    }
}

#[test]
fn module_items_round_trip() {
    for code in include_str!("data/items.txt").lines() {
        assert_round_trip(&format!(
            "{HEADER}.global .u32 table[4]; .func none() {{ ret; }}\n{code}\n"
        ));
    }
}

#[test]
fn every_word_of_the_isa_prints_as_it_is_read() {
    for opcode in Opcode::ALL {
        assert_eq!(Opcode::from_name(opcode.name()), Some(*opcode));
    }
    for word in
        Keyword::ALL.iter().map(|word| word.name()).chain(Type::ALL.iter().map(|ty| ty.name()))
    {
        with_body(&format!("trap.{word};"), |body| {
            let mnemonic = &body.instructions().next().unwrap().mnemonic;
            assert!(mnemonic.is_known(), "{word}");
            assert_eq!(mnemonic.to_string(), format!("trap.{word}"));
        });
    }
}

#[test]
fn constants_fold_as_in_c() {
    for (text, value) in [
        ("017", 15),
        ("0b101", 5),
        ("0XFFU", 255),
        ("18446744073709551615", -1),
        ("1 + 2 * 3", 7),
        ("7 % 4", 3),
        ("-8 >> 1", -4),
        ("(.u64)-1 >> 60", 15),
        ("-1 < 1U", 0),
        ("(1 << 4) | ~0 & 3 ? WARP_SZ * 2 : -1", 64),
    ] {
        assert_eq!(
            last_operand(&format!("mov.u64 %rd1, {text};")),
            format!("Constant(Integer({value}))"),
            "{text}"
        );
    }
    assert_eq!(
        last_operand("mov.f32 %f1, -.5e1;"),
        format!("Constant(F64({}))", (-5f64).to_bits())
    );
    assert_eq!(
        last_operand("mov.f32 %f1, 0F3f800000;"),
        format!("Constant(F32({}))", 1f32.to_bits())
    );
}

#[test]
fn an_inner_declaration_hides_only_its_own_names_and_only_from_there_on() {
    let symbols = first_symbols(
        "mov.b32 %r1, 0; mov.b32 %r2, 0;
         { mov.b32 %r01, 0; .reg .b64 %r<2>; mov.b64 %r1, 0; mov.b32 %r2, 0; .reg .b16 %r2; mov.b16 %r2, 0; }
         mov.b32 %r1, 0; mov.b32 %r2, 0;",
    );
    assert_eq!(symbols.iter().map(|&(id, _)| id).collect::<Vec<_>>(), [0, 1, 0, 2, 1, 3, 0, 1]);
}

#[test]
fn a_label_is_seen_in_all_of_its_scope() {
    let targets: Vec<_> = first_symbols("L: { bra L; L: } bra L; { bra L; }")
        .into_iter()
        .map(|(_, kind)| kind)
        .collect();
    assert!(matches!(targets[0], SymbolKind::Label(_)));
    assert_ne!(targets[0], targets[1]);
    assert_eq!(targets[1], targets[2]);
}

#[test]
fn a_label_may_start_like_an_instruction() {
    let code =
        "ret; ret$1: ret : bra ret$1; bra ret; // Far enough from the end to be read quickly.\n";
    with_body(code, |body| assert_eq!(body.instructions().count(), 3));
}

#[test]
fn only_some_first_operands_are_written() {
    for (code, is_written) in [
        ("bar.sync %r1, 64;", false),
        ("bar.red.popc.u32 %r1, 0, !%p1;", true),
        ("st.global.u32 [%rd1], %r1;", false),
        ("mbarrier.init.shared.b64 [tile], 1;", false),
        ("mbarrier.arrive.shared.b64 %rd1, [tile];", true),
        ("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r1, 32;", false),
        ("call (%r1), one, (7);", true),
        ("call none;", false),
    ] {
        with_body(code, |body| {
            assert_eq!(
                body.instructions().next().unwrap().destination().is_some(),
                is_written,
                "{code}"
            )
        });
    }
}

#[test]
fn words_of_a_later_isa_are_kept() {
    let code = "teleport.b32 %r1, %r2; ld.global.L3::keep.u32 %r1, [%rd1]; mov.u32 %r1, %dieid;\n.hint 1, \"x\";\nret;";
    assert_round_trip(&in_kernel(code));
    with_body(code, |body| {
        let known: Vec<_> = body.instructions().map(|found| found.mnemonic.is_known()).collect();
        assert_eq!(known, [false, false, true, true]);
        assert!(body.symbols().iter().any(|symbol| symbol.kind == SymbolKind::UnknownSpecial));
        assert!(
            body.statements()
                .any(|s| matches!(s, Statement::Unknown(found) if found.text == ".hint 1, \"x\";"))
        );
    });
    assert_round_trip(&format!(
        "{HEADER}.region {{ a;\nb; }}\n.global .f128 x; .entry k() .lanes 2, 3 {{ }}"
    ));
}

#[test]
fn bulk_data_is_decoded_on_request() {
    let text = format!(
        "{HEADER}.global .u8 t[] = {{1, 0xFF00(generic(t)+4)}}; .section .debug_info {{ S: .b32 E-S, 2 E: }}"
    );
    let [Item::Variable(variable), Item::Section(section)] = &parse(&text).unwrap().items[..]
    else {
        panic!()
    };
    let address = InitialItem::Address { name: "t", offset: 4, generic: true, mask: Some(0xFF00) };
    let one = InitialItem::Constant(Constant::Integer(1));
    assert_eq!(
        variable.initializer.unwrap().items(),
        [InitialItem::Open, one, address, InitialItem::Close]
    );
    assert_eq!(
        section.entries()[1],
        SectionEntry::Data(Type::B32, DataValue::Difference("E", "S"))
    );
    assert_eq!(section.entries().len(), 4);
}

#[test]
fn a_dump_of_several_modules_is_split() {
    let banner =
        "\nFatbin ptx code:\n================\narch = sm_80\ncode version = [9,5]\ncompressed\n\n";
    let elf = "\nFatbin elf code:\n================\narch = sm_80\n";
    let text =
        format!("{elf}{banner}{HEADER}.entry a {{ }}\n{elf}{banner}{HEADER}.entry b {{ }}\n{elf}");
    let modules = parse_all(&text).unwrap();
    assert_eq!(
        modules.iter().flat_map(|m| m.kernels()).map(|kernel| kernel.name).collect::<Vec<_>>(),
        ["a", "b"]
    );
    assert!(parse(&text).is_err());
}
