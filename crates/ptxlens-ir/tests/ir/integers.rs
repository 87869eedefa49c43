//! Expected values are worked out from the PTX ISA's definitions.

use proptest::prelude::*;
use proptest::sample::select;
use ptxlens_ir::operation::ShuffleMode;
use ptxlens_ir::scalar::NotScalar;

use crate::support::{check, decode, seeded};

const MINUS_1: u64 = 0xffff_ffff;

#[test]
fn arithmetic_wraps_or_saturates_at_its_width() {
    check(&[
        ("add.u16", &[0xffff, 2], 1),
        ("add.sat.s32", &[0x7fff_ffff, 1], 0x7fff_ffff),
        ("sub.sat.s32", &[0x8000_0000, 1], 0x8000_0000),
        ("add.s16x2", &[0x0001_ffff, 0x0001_0001], 0x0002_0000),
        ("mul.hi.s32", &[MINUS_1, 5], MINUS_1),
        ("mul.hi.u32", &[MINUS_1, 5], 4),
        ("mul.hi.u64", &[u64::MAX, u64::MAX], u64::MAX - 1),
        ("mul.wide.s16", &[0xffff, 3], 0xffff_fffd),
        ("mad.wide.u32", &[MINUS_1, 2, 2], 0x2_0000_0000),
        ("div.s32", &[0xffff_fff9, 2], 0xffff_fffd),
        ("div.s32", &[0x8000_0000, MINUS_1], 0x8000_0000),
        ("rem.s32", &[0xffff_fff9, 2], MINUS_1),
        ("min.u32", &[MINUS_1, 1], 1),
        ("min.s32", &[MINUS_1, 1], MINUS_1),
        ("min.relu.s32", &[MINUS_1, 1], 0),
        ("abs.s32", &[0x8000_0000], 0x8000_0000),
        ("sad.s32", &[MINUS_1, 3, 10], 14),
        ("dp4a.s32.u32", &[0x0102_03ff, 0x0101_01ff, 1000], 751),
        ("dp2a.hi.u32.u32", &[0x0002_0003, 0x0a14_0000, 1], 81),
    ]);
}

#[test]
fn products_of_24_bits_cut_their_factors() {
    check(&[
        ("mul24.lo.u32", &[0x0100_0003, 5], 15),
        ("mul24.lo.s32", &[0x00ff_ffff, 5], 0xffff_fffb),
        ("mul24.hi.u32", &[0xffff_ffff, 0xffff_ffff], 0xffff_fe00),
        ("mul24.hi.s32", &[0x0080_0000, 2], 0xffff_ff00),
        ("mad24.lo.u32", &[0x0100_0003, 5, 0x0100_0000], 0x0100_000f),
        ("mad24.hi.sat.s32", &[0x007f_ffff, 0x007f_ffff, 0x7fff_ffff], 0x7fff_ffff),
    ]);
}

#[test]
fn bits_are_counted_and_found() {
    check(&[
        ("popc.b32", &[0xf0f0_0001], 9),
        ("popc.b64", &[u64::MAX], 64),
        ("clz.b32", &[0], 32),
        ("clz.b64", &[1 << 40], 23),
        ("brev.b32", &[0x0000_0013], 0xc800_0000),
        ("brev.b64", &[1], 1 << 63),
        ("bfind.u32", &[0], MINUS_1),
        ("bfind.u64", &[1 << 40], 40),
        ("bfind.s32", &[0xffff_ff00], 7),
        ("bfind.s32", &[MINUS_1], MINUS_1),
        ("bfind.shiftamt.u32", &[0x100], 23),
        ("fns.b32", &[0xaaaa_aaaa, 3, 1], 3),
        ("fns.b32", &[0xaaaa_aaaa, 2, MINUS_1], 1),
        ("cnot.b32", &[7], 0),
    ]);
}

#[test]
fn fields_stop_at_the_edge_of_the_register() {
    check(&[
        ("bfe.u32", &[0x1234_5678, 8, 12], 0x456),
        ("bfe.u32", &[0x1234_5678, 0x108, 0x104], 6),
        ("bfe.s32", &[0x0000_0f00, 8, 4], MINUS_1),
        ("bfe.s32", &[0x8000_0000, 28, 8], 0xffff_fff8),
        ("bfe.s32", &[0x8000_0000, 40, 1], MINUS_1),
        ("bfe.s32", &[MINUS_1, 4, 0], 0),
        ("bfe.u64", &[0xab << 56, 56, 200], 0xab),
        ("bfi.b32", &[0xff, 0x1234_5678, 8, 4], 0x1234_5f78),
        ("bfi.b32", &[0xff, 0, 28, 8], 0xf000_0000),
        ("bfi.b32", &[0xff, 7, 32, 8], 7),
        ("bmsk.wrap.b32", &[1, 2], 6),
        ("szext.wrap.s32", &[0x80, 8], 0xffff_ff80),
    ]);
}

#[test]
fn shifts_clamp_their_amounts_and_funnels_may_wrap() {
    check(&[
        ("shl.b32", &[1, 32], 0),
        ("shl.b16", &[1, 0x1_0001], 0),
        ("shr.u32", &[MINUS_1, 33], 0),
        ("shr.s32", &[0x8000_0000, 99], MINUS_1),
        ("shf.l.wrap.b32", &[0xf000_0000, 0x0000_0001, 36], 0x1f),
        ("shf.l.clamp.b32", &[0xf000_0000, 0x0000_0001, 36], 0xf000_0000),
        ("shf.r.wrap.b32", &[0x0000_0010, 0x0000_000f, 36], 0xf000_0001),
        ("shf.r.clamp.b32", &[0x0000_0010, 0x0000_000f, 36], 0xf),
    ]);
}

#[test]
fn permutations_pick_bytes_by_mode() {
    let with = |selector| [0x3322_1100, 0xf766_5544, selector];
    check(&[
        ("prmt.b32", &with(0x0527), 0x0055_22f7),
        ("prmt.b32", &with(0xffff_1f91), 0x11ff_0011),
        ("prmt.b32.f4e", &with(1), 0x4433_2211),
        ("prmt.b32.b4e", &with(0), 0x5566_f700),
        ("prmt.b32.rc8", &with(2), 0x2222_2222),
        ("prmt.b32.ecl", &with(2), 0x3322_2222),
        ("prmt.b32.ecr", &with(1), 0x1111_1100),
        ("prmt.b32.rc16", &with(1), 0x3322_3322),
    ]);
}

#[test]
fn comparisons_and_conversions_follow_their_types() {
    check(&[
        ("setp.lt.s32", &[MINUS_1, 0], 1),
        ("setp.lo.u32", &[MINUS_1, 0], 0),
        ("setp.eq.xor.b32", &[3, 3, 1], 0),
        ("set.gt.u32.s32", &[1, 0], MINUS_1),
        ("set.gt.f32.s32", &[1, 0], 0x3f80_0000),
        ("selp.b16", &[1, 2, 0], 2),
        ("slct.u32.s32", &[1, 2, MINUS_1], 2),
        ("cvt.s64.s8", &[0x180], (-128i64) as u64),
        ("cvt.u16.s32", &[0xffff_fffe], 0xfffe),
        ("cvt.sat.u8.s32", &[0xffff_fffe], 0),
        ("cvt.sat.s8.u32", &[200], 127),
    ]);
}

#[test]
fn a_form_with_no_defined_meaning_is_refused() {
    for mnemonic in ["popc.b16", "add.rn.s32", "mul.wide.u64", "bfe.f32", "vadd.s32.s32.s32"] {
        assert!(matches!(decode(mnemonic), Err(NotScalar::Unsupported(_))), "{mnemonic}");
    }
    assert_eq!(decode("mov.b32"), Err(NotScalar::OtherOpcode));
}

#[test]
fn a_shuffle_stays_within_its_segment() {
    let (eights, whole) = (0x1807, 31);
    assert_eq!(ShuffleMode::Up.source_lane(9, 1, 0x1800), Some(8));
    assert_eq!(ShuffleMode::Up.source_lane(8, 1, 0x1800), None);
    assert_eq!(ShuffleMode::Down.source_lane(15, 1, eights), None);
    assert_eq!(ShuffleMode::Down.source_lane(15, 1, whole), Some(16));
    assert_eq!(ShuffleMode::Butterfly.source_lane(5, 3, whole), Some(6));
    assert_eq!(ShuffleMode::Index.source_lane(21, 10, eights), Some(18));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn lop3_computes_the_function_whose_table_it_is_given(a: u32, b: u32, c: u32) {
        let functions: [fn(u32, u32, u32) -> u32; 3] =
            [|a, b, c| a & b | !c, |a, b, c| a ^ b ^ c, |a, b, c| !a & (b | c)];
        for function in functions {
            let table = function(0xf0, 0xcc, 0xaa) & 0xff;
            let found = decode("lop3.b32").unwrap().evaluate(&[a, b, c, table].map(u64::from));
            prop_assert_eq!(found, function(a, b, c).into());
        }
    }

    #[test]
    fn a_carry_chain_is_a_wide_sum(a: u64, b: u64, op in select(&["add", "sub"])) {
        let low = decode(&format!("{op}.cc.u32")).unwrap().outcome(&[a & MINUS_1, b & MINUS_1]);
        let high = decode(&format!("{op}c.u32")).unwrap().evaluate(&[a >> 32, b >> 32, low.flag.into()]);
        prop_assert_eq!(high << 32 | low.value, if op == "add" { a.wrapping_add(b) } else { a.wrapping_sub(b) });
    }
}
