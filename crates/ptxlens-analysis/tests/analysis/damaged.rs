//! Compiler output with seeded damage. Whatever still parses must give a report that holds together.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;
use ptxlens_analysis::{Rule, analyze};

use crate::support::{launch, read, seeded};

const EXTREMES: [&str; 9] = [
    "0",
    "-1",
    "31",
    "64",
    "2147483647",
    "4294967296",
    "9223372036854775807",
    "-9223372036854775808",
    "0f7FC00000",
];

#[derive(Clone, Debug)]
enum Damage {
    DropLine(Index),
    CopyLine {
        from: Index,
        to: Index,
    },
    /// The last operand of a line becomes a number, or that of another line.
    Number(Index, &'static str),
    Operand {
        from: Index,
        to: Index,
    },
    /// A line takes the mnemonic of another.
    Mnemonic {
        from: Index,
        to: Index,
    },
}

fn damage() -> impl Strategy<Value = Damage> {
    let two = any::<(Index, Index)>;
    prop_oneof![
        any::<Index>().prop_map(Damage::DropLine),
        two().prop_map(|(from, to)| Damage::CopyLine { from, to }),
        (any::<Index>(), select(&EXTREMES)).prop_map(|(at, number)| Damage::Number(at, number)),
        two().prop_map(|(from, to)| Damage::Operand { from, to }),
        two().prop_map(|(from, to)| Damage::Mnemonic { from, to }),
    ]
}

fn example() -> impl Strategy<Value = String> {
    let paths = Rule::all()
        .flat_map(|rule| ["bad", "good"].map(|kind| format!("tests/data/rules/{rule}.{kind}.ptx")));
    select(paths.map(|path| read(&path)).collect::<Vec<_>>())
}

/// Only instructions are touched, so that most results still parse.
fn apply(text: &str, damages: &[Damage]) -> String {
    let mut lines: Vec<_> = text.lines().map(|line| line.trim().to_owned()).collect();
    let is_code = |&at: &usize| lines[at].ends_with(';') && !lines[at].starts_with(['.', ')']);
    let code: Vec<_> = (0..lines.len()).filter(is_code).collect();
    for damage in damages {
        let line = |at: &Index| &*lines[*at.get(&code)];
        let before_last = |at| line(at).rsplit_once(' ').unwrap_or_default();
        let after_first = |at| line(at).split_once(' ').unwrap_or_default();
        let (at, new) = match damage {
            Damage::DropLine(at) => (at, String::new()),
            Damage::CopyLine { from, to } => (to, line(from).to_owned()),
            Damage::Number(at, number) => (at, format!("{} {number};", before_last(at).0)),
            Damage::Operand { from, to } => {
                (to, format!("{} {}", before_last(to).0, before_last(from).1))
            }
            Damage::Mnemonic { from, to } => {
                (to, format!("{} {}", after_first(from).0, after_first(to).1))
            }
        };
        lines[*at.get(&code)] = new;
    }
    lines.join("\n")
}

#[test]
fn damaged_code_is_refused_or_gives_figures_that_agree() {
    const CASES: u32 = 2000;
    let launches = select(&["", "1", "33", "32x8 1=-1", "64 2=2147483647"]);
    let cases = (example(), prop::collection::vec(damage(), 1..6), launches);
    let (analysed, costed) = (Cell::new(0), Cell::new(0));
    let outcome = TestRunner::new(seeded(CASES)).run(&cases, |(text, damages, launched)| {
        let mut options = launch(launched);
        options.detail = true;
        let Ok(report) = analyze(&apply(&text, &damages), &options) else { return Ok(()) };
        analysed.update(|count| count + 1);
        for kernel in report.kernels {
            let [low, high] = kernel.registers.range.unwrap();
            prop_assert!((low..=high).contains(&kernel.registers.per_thread.unwrap()));
            for access in kernel.accesses {
                prop_assert_eq!(access.cost.is_none(), access.unknown.is_some());
                prop_assert!(access.cost >= access.ideal);
                costed.update(|count| count + u32::from(access.cost.is_some()));
            }
        }
        Ok(())
    });
    outcome.unwrap();
    let (analysed, costed) = (analysed.get(), costed.get());
    assert!(analysed > CASES / 4 && costed > analysed, "{analysed} analysed, with {costed} costs");
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_file_that_ends_inside_a_kernel_is_refused(text in example(), at in any::<Index>()) {
        let start = text.rfind(".entry").unwrap() + 1;
        let end = start + text[start..].find("\n}").unwrap();
        prop_assert!(analyze(&text[..start + at.index(end - start)], &launch("")).is_err());
    }
}
