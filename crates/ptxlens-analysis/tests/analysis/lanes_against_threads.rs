//! The lane evaluator against a plain evaluation of random index expressions, one thread at a time.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fmt::Write;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;
use ptxlens_analysis::report::Assumption;

use crate::support::{kernel, report, seeded};

#[derive(Clone, Debug)]
enum Expression {
    Leaf(&'static str),
    Number(u32),
    Binary(&'static str, Box<[Expression; 2]>),
    /// If the first is less than the second, the third, else the fourth: by `selp`, or by a branch.
    Choice(bool, Box<[Expression; 4]>),
    /// The first, with the second added so many times in a loop.
    Repeated(u32, Box<[Expression; 2]>),
}

/// None of these makes a small number negative, so a parameter can stay unknown without overflowing.
const GROWING: [&str; 9] = [
    "add.s32",
    "mul.lo.s32",
    "and.b32",
    "or.b32",
    "xor.b32",
    "div.u32",
    "rem.u32",
    "min.u32",
    "max.s32",
];
const WRAPPING: [&str; 9] = [
    "sub.s32",
    "shl.b32",
    "shr.u32",
    "shr.s32",
    "div.s32",
    "rem.s32",
    "mul.hi.u32",
    "mul.hi.s32",
    "min.s32",
];

impl Expression {
    fn value(&self, leaf: &impl Fn(&str) -> u32) -> u32 {
        match self {
            Self::Leaf(name) => leaf(name),
            Self::Number(number) => *number,
            Self::Choice(_, parts) => {
                parts[if parts[0].value(leaf) < parts[1].value(leaf) { 2 } else { 3 }].value(leaf)
            }
            Self::Repeated(times, parts) => {
                parts[0].value(leaf).wrapping_add(parts[1].value(leaf).wrapping_mul(*times))
            }
            Self::Binary(operation, parts) => {
                let (a, b) = (parts[0].value(leaf), parts[1].value(leaf));
                match *operation {
                    "add.s32" => a.wrapping_add(b),
                    "sub.s32" => a.wrapping_sub(b),
                    "mul.lo.s32" => a.wrapping_mul(b),
                    "mul.hi.u32" => ((u64::from(a) * u64::from(b)) >> 32) as u32,
                    "mul.hi.s32" => ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32,
                    "and.b32" => a & b,
                    "or.b32" => a | b,
                    "xor.b32" => a ^ b,
                    "shl.b32" => a.checked_shl(b).unwrap_or(0),
                    "shr.u32" => a.checked_shr(b).unwrap_or(0),
                    "shr.s32" => (a as i32 >> b.min(31)) as u32,
                    "div.u32" => a / (b | 1),
                    "rem.u32" => a % (b | 1),
                    "div.s32" => (a as i32).wrapping_div(b as i32 | 1) as u32,
                    "rem.s32" => (a as i32).wrapping_rem(b as i32 | 1) as u32,
                    "min.u32" => a.min(b),
                    "min.s32" => (a as i32).min(b as i32) as u32,
                    _ => (a as i32).max(b as i32) as u32,
                }
            }
        }
    }

    /// Writes PTX that computes it, and returns the operand that holds it.
    fn emit(&self, code: &mut String, registers: &mut u32) -> String {
        *registers += 1;
        let id = *registers;
        let mut part = |part: &Self| part.emit(code, registers);
        let text = match self {
            Self::Leaf(name) => format!("mov.u32 %r{id}, {name};"),
            Self::Number(number) => return number.to_string(),
            Self::Binary(operation, parts) => match parts.each_ref().map(&mut part) {
                [a, b] if operation.starts_with("div") || operation.starts_with("rem") => {
                    format!("or.b32 %r{id}, {b}, 1; {operation} %r{id}, {a}, %r{id};")
                }
                [a, b] => format!("{operation} %r{id}, {a}, {b};"),
            },
            Self::Choice(branches, parts) => {
                let [a, b, yes, no] = parts.each_ref().map(&mut part);
                let by_branch = format!(
                    "mov.u32 %r{id}, {yes}; @%q1 bra join{id}; mov.u32 %r{id}, {no}; join{id}:"
                );
                let choice = if *branches {
                    by_branch
                } else {
                    format!("selp.b32 %r{id}, {yes}, {no}, %q1;")
                };
                format!("setp.lt.u32 %q1, {a}, {b}; {choice}")
            }
            Self::Repeated(times, parts) => {
                let [start, step] = parts.each_ref().map(&mut part);
                format!(
                    "mov.u32 %r{id}, {start}; mov.u32 %r0, {times};
                     top{id}: add.s32 %r{id}, %r{id}, {step}; sub.s32 %r0, %r0, 1; setp.ne.s32 %q1, %r0, 0; @%q1 bra top{id};"
                )
            }
        };
        writeln!(code, "{text}").unwrap();
        format!("%r{id}")
    }
}

fn expression(
    operations: Vec<&'static str>,
    numbers: BoxedStrategy<u32>,
    depth: u32,
) -> impl Strategy<Value = Expression> {
    let leaves = select(&["%x", "%x", "%y", "%tid.z", "%laneid", "%ntid.x", "%n"])
        .prop_map(Expression::Leaf);
    prop_oneof![leaves, numbers.prop_map(Expression::Number)].prop_recursive(depth, 24, 3, move |inner| {
        let pair = || [inner.clone(), inner.clone()].prop_map(Box::new);
        prop_oneof![
            8 => (select(operations.clone()), pair()).prop_map(|(operation, parts)| Expression::Binary(operation, parts)),
            1 => (any::<bool>(), prop::array::uniform4(inner.clone())).prop_map(|(by, parts)| Expression::Choice(by, Box::new(parts))),
            1 => (1..70u32, pair()).prop_map(|(times, parts)| Expression::Repeated(times, parts)),
        ]
    })
}

/// Compares a global and a shared load at `index`, made by the threads for which `guard` is even.
/// Gives the number of costs that it compared.
fn check(
    index: &Expression,
    guard: &Expression,
    [x, y, z]: [u32; 3],
    n: u32,
    is_given: bool,
) -> Result<u32, TestCaseError> {
    let (mut code, mut registers) = (String::new(), 0);
    let [at, when] = [index, guard].map(|expression| expression.emit(&mut code, &mut registers));
    code += &format!(
        "and.b32 %r0, {when}, 1; setp.ne.u32 %q1, %r0, 0; @%q1 ret; mad.wide.s32 %rd1, {at}, 4, %p; ld.global.u32 %r0, [%rd1];
         cvt.u64.u32 %rd2, %s; mad.wide.s32 %rd2, {at}, 4, %rd2; ld.shared.u32 %r0, [%rd2];"
    );
    let argument = if is_given { format!("n={n}") } else { String::new() };
    let accesses = report(&kernel(&code), &format!("{x}x{y}x{z} {argument}")).accesses;

    let words_of = |warp: u32| -> BTreeSet<i64> {
        let active = (warp * 32..(warp * 32 + 32).min(x * y * z)).filter_map(|thread| {
            let leaf = |name: &str| match name {
                "%x" => thread % x,
                "%y" => thread / x % y,
                "%tid.z" => thread / x / y,
                "%laneid" => thread % 32,
                "%ntid.x" => x,
                _ => n,
            };
            guard.value(&leaf).is_multiple_of(2).then(|| i64::from(index.value(&leaf) as i32))
        });
        active.collect()
    };
    let warps: Vec<_> =
        (0..(x * y * z).div_ceil(32)).map(words_of).filter(|words| !words.is_empty()).collect();
    let sectors = |words: &BTreeSet<i64>| {
        (words.iter().map(|word| word >> 3).collect::<BTreeSet<_>>().len(), words.len().div_ceil(8))
    };
    let wavefronts = |words: &BTreeSet<i64>| {
        (
            (0..32)
                .map(|bank| words.iter().filter(|&word| word & 31 == bank).count())
                .max()
                .unwrap(),
            1,
        )
    };
    prop_assert_eq!(accesses.len(), 2);
    let mut compared = 0;
    for (access, cost) in accesses.iter().zip([sectors as fn(&_) -> _, wavefronts]) {
        let is_for_skipped_iterations =
            warps.is_empty() && access.assumptions.contains(&Assumption::AnyBlock);
        if is_for_skipped_iterations
            || !is_given && (access.cost.is_none() || !access.assumptions.is_empty())
        {
            continue;
        }
        let first =
            access.cost.zip(access.ideal).map(|(cost, ideal)| (cost as usize, ideal as usize));
        prop_assert_eq!(first, warps.first().map(cost), "{}", code);
        compared += 1;
        if is_given {
            let ratio = |(cost, ideal): (usize, usize)| cost * 12 / ideal;
            let worst = access
                .worst
                .as_ref()
                .map(|worst| (worst.cost as usize, worst.ideal as usize))
                .or(first);
            prop_assert_eq!(worst.map(ratio), warps.iter().map(cost).map(ratio).max(), "{}", code);
        }
    }
    Ok(compared)
}

fn wrapping() -> impl Strategy<Value = Expression> {
    expression(
        [GROWING, WRAPPING].concat(),
        prop_oneof![4 => 0..40u32, 1 => any::<u32>()].boxed(),
        4,
    )
}

fn blocks() -> impl Strategy<Value = [u32; 3]> {
    prop_oneof![(1..200u32).prop_map(|x| [x, 1, 1]), [1..34u32, 1..8u32, 1..4u32]]
}

/// The share of the costs, two for each case, that were compared and not skipped as unknown or assumed.
fn share_compared<S: Strategy>(
    cases: S,
    check: impl Fn(S::Value) -> Result<u32, TestCaseError>,
) -> f64 {
    const CASES: u32 = 1500;
    let compared = Cell::new(0);
    let count = |more| compared.update(|count| count + more);
    TestRunner::new(seeded(CASES)).run(&cases, |case| check(case).map(count)).unwrap();
    f64::from(compared.get()) / f64::from(2 * CASES)
}

#[test]
fn known_arguments_give_exact_costs() {
    let cases = (wrapping(), wrapping(), blocks(), any::<u32>());
    let share =
        share_compared(cases, |(index, guard, block, n)| check(&index, &guard, block, n, true));
    assert!(share > 0.95, "{share}");
}

#[test]
fn a_cost_without_assumptions_holds_for_any_argument() {
    let indices = expression(GROWING.to_vec(), select(&[1, 2, 3, 7, 8, 16, 31, 32]).boxed(), 3);
    let share = share_compared((indices, blocks(), 0..12u32), |(index, block, n)| {
        check(&index, &Expression::Number(0), block, n, false)
    });
    assert!(share > 0.5, "{share}");
}
