//! Rounded arithmetic is compared with `rustc_apfloat`, a port of LLVM's software floats.

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::support::{check, decode, seeded};

const MODES: [(&str, Round); 4] = [
    ("rn", Round::NearestTiesToEven),
    ("rz", Round::TowardZero),
    ("rm", Round::TowardNegative),
    ("rp", Round::TowardPositive),
];

/// Bits of a float, often at the ends of the range or with few bits set, where results tie and cancel.
fn bits<F: Float>() -> impl Strategy<Value = u64> {
    let fraction_bits = F::PRECISION as u32 - 1;
    let (top, ones) = ((1u64 << (F::BITS - F::PRECISION)) - 1, (1u64 << fraction_bits) - 1);
    let exponent = prop_oneof![0..=top, 0..3u64, top - 2..=top, top / 2 - 4..top / 2 + 4];
    let fraction = prop_oneof![
        0..=ones,
        0..3u64,
        ones - 2..=ones,
        (0..fraction_bits).prop_map(|bit| 1 << bit)
    ];
    (0..2u64, exponent, fraction).prop_map(move |(sign, exponent, fraction)| {
        sign << (F::BITS - 1) | exponent << fraction_bits | fraction
    })
}

fn agree<From: Float, To: Float>(mnemonic: &str, expected: impl Fn([From; 3]) -> To) {
    let scalar = decode(mnemonic).unwrap();
    let sources = [bits::<From>(), bits::<From>(), bits::<From>()];
    let outcome = TestRunner::new(seeded(2000)).run(&sources, |sources| {
        let found = scalar.evaluate(&sources[..scalar.signature().sources().len()]);
        let expected = expected(sources.map(|bits| From::from_bits(bits.into())));
        let are_nans = expected.is_nan() && To::from_bits(found.into()).is_nan();
        prop_assert!(
            are_nans || u128::from(found) == expected.to_bits(),
            "{found:#x}, not {:#x}",
            expected.to_bits()
        );
        Ok(())
    });
    outcome.unwrap_or_else(|error| panic!("{mnemonic}: {error}"));
}

fn arithmetic_agrees<F: Float>(ty: &str, modes: &[(&str, Round)]) {
    for &(mode, round) in modes {
        agree(&format!("add.{mode}.{ty}"), |[a, b, _]: [F; 3]| a.add_r(b, round).value);
        agree(&format!("sub.{mode}.{ty}"), |[a, b, _]: [F; 3]| a.sub_r(b, round).value);
        agree(&format!("mul.{mode}.{ty}"), |[a, b, _]: [F; 3]| a.mul_r(b, round).value);
        agree(&format!("fma.{mode}.{ty}"), |[a, b, c]: [F; 3]| a.mul_add_r(b, c, round).value);
        if F::BITS >= 32 {
            agree(&format!("div.{mode}.{ty}"), |[a, b, _]: [F; 3]| a.div_r(b, round).value);
        }
    }
}

#[test]
fn arithmetic_is_correctly_rounded_in_every_mode() {
    arithmetic_agrees::<Single>("f32", &MODES);
    arithmetic_agrees::<Double>("f64", &MODES);
    arithmetic_agrees::<Half>("f16", &MODES[..1]);
    arithmetic_agrees::<BFloat>("bf16", &MODES[..1]);
}

fn narrowing_agrees<From: FloatConvert<To>, To: Float>(types: &str) {
    for (mode, round) in MODES {
        agree(&format!("cvt.{mode}.{types}"), |[a, ..]: [From; 3]| {
            a.convert_r(round, &mut false).value
        });
    }
}

#[test]
fn conversions_are_correctly_rounded_in_every_mode() {
    narrowing_agrees::<Double, Single>("f32.f64");
    narrowing_agrees::<Double, Half>("f16.f64");
    narrowing_agrees::<Single, Half>("f16.f32");
    narrowing_agrees::<Single, BFloat>("bf16.f32");
    for (mode, round) in MODES {
        agree(&format!("cvt.{mode}i.f32.f32"), |[a, ..]: [Single; 3]| {
            a.round_to_integral(round).value
        });
    }
}

#[test]
fn modifiers_and_special_values_follow_the_isa() {
    let f = |value: f32| u64::from(value.to_bits());
    let (nan, tiny) = (0x7fff_ffff, 1);
    check(&[
        ("add.f32", &[tiny, tiny], 2),
        ("add.ftz.f32", &[tiny, tiny], 0),
        ("add.sat.f32", &[f(1.5), f(1.0)], f(1.0)),
        ("mul.sat.f32", &[nan, f(1.0)], 0),
        ("min.f32", &[nan, f(2.0)], f(2.0)),
        ("min.NaN.f32", &[nan, f(2.0)], nan),
        ("min.f32", &[f(0.0), f(-0.0)], f(-0.0)),
        ("copysign.f32", &[f(-1.0), f(3.0)], f(-3.0)),
        ("sqrt.rz.f32", &[f(2.0)], 0x3fb5_04f3),
        ("sqrt.rp.f32", &[f(2.0)], 0x3fb5_04f4),
        ("ex2.approx.f32", &[f(3.0)], f(8.0)),
        ("setp.ne.f32", &[nan, f(1.0)], 0),
        ("setp.neu.f32", &[nan, f(1.0)], 1),
        ("testp.subnormal.f32", &[tiny], 1),
        ("cvt.rzi.s32.f32", &[f(-2.7)], 0xffff_fffe),
        ("cvt.rni.s32.f32", &[f(2.5)], 2),
        ("cvt.rzi.u32.f32", &[f(-1.0)], 0),
        ("cvt.rzi.s32.f32", &[f(1e20)], 0x7fff_ffff),
        ("cvt.rzi.s32.f32", &[nan], 0),
        ("cvt.rz.f32.u32", &[0xffff_ffff], 0x4f7f_ffff),
        ("cvt.rn.f16x2.f32", &[f(1.0), f(2.0)], 0x3c00_4000),
        ("cvt.rn.satfinite.e4m3x2.f32", &[f(1e9), f(1.0)], 0x7e38),
        ("add.f16x2", &[0x3c00_4000, 0x3c00_4000], 0x4000_4400),
    ]);
}
