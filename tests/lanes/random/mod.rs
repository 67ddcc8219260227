//! Random well-typed programs. The first that generated code gets wrong is cut down, and shown as a case to keep.

mod expression;
mod loops;
mod program;
mod ranges;
mod reduce;
mod sampling;
mod statement;
mod types;

use crate::case::{Case, Stage};
use crate::comparison::Expectation;
use crate::rendering::{PAIRS, machines};
use program::Construct;
use std::ops::Range;
use std::sync::Once;

/// The seeds are dealt to so many tests, which can run at once.
const SHARES: u64 = 4;

fn seeds() -> Range<u64> {
    let text = std::env::var("QLPIPE_LANES_SEEDS").unwrap_or_else(|_| "0..384".to_owned());
    let (start, end) = text.split_once("..").expect("QLPIPE_LANES_SEEDS is a range such as 0..500");
    start.parse().unwrap()..end.parse().unwrap()
}

/// Seeds in one round go through every machine, and have the same stage and the same test.
fn round(seed: u64) -> u64 {
    seed / PAIRS as u64
}

/// Gives whether the program's lanes ended differently, or else what is wrong.
fn check(seed: u64) -> Result<bool, String> {
    static REDUCED: Once = Once::new();
    let case = Case { source: program::generate(seed).source };
    let stage = if round(seed) % 3 == 2 { *case.stages().last().unwrap() } else { Stage::Fragment };
    let expectation = Expectation::new(&case, stage).map_err(|why| format!("{why}\n{}", case.source))?;
    let pairs = std::env::var("QLPIPE_LANES_PAIRS").map_or(1, |pairs| pairs.parse().unwrap());
    for machine in machines(seed as usize, pairs) {
        expectation.check(machine).inspect_err(|_| {
            // It takes hundreds of compilations, and a run's failures tend to have one cause.
            REDUCED.call_once(|| {
                let difference = |case: &Case| Expectation::new(case, stage).ok()?.check(machine).err();
                let reduced = reduce::reduce(&case, |case| difference(case).is_some());
                println!("cut down from seed {seed}: {}\n{}", difference(&reduced).unwrap_or_default(), reduced.source);
            });
        })?;
    }
    Ok(expectation.lanes_differ())
}

/// Prints a line for each program, and goes on after one that fails.
fn check_share(share: u64) {
    let (mut count, mut diverging, mut failures) = (0, 0, Vec::new());
    for seed in seeds().filter(|&seed| round(seed) % SHARES == share) {
        count += 1;
        match std::panic::catch_unwind(|| check(seed)).unwrap_or_else(|_| Err("a panic".to_owned())) {
            Ok(lanes_differ) => {
                println!("seed {seed} passes{}", if lanes_differ { "" } else { ", with all lanes alike" });
                diverging += usize::from(lanes_differ);
            }
            Err(why) => {
                println!("seed {seed} FAILS: {why}");
                failures.push(seed);
            }
        }
    }
    assert!(failures.is_empty(), "these seeds fail: {failures:?}");
    assert!(count < 50 || 4 * diverging >= 3 * count, "too few programs test anything");
}

macro_rules! shares {
    ($($name:ident: $share:literal),*) => {
        const _: () = assert!([$($share),*].len() as u64 == SHARES);
        $(
            #[test]
            fn $name() {
                check_share($share);
            }
        )*
    };
}

shares!(first_programs_match: 0, second_programs_match: 1, third_programs_match: 2, fourth_programs_match: 3);

#[test]
fn programs_hold_each_construct_and_type() {
    use Construct::*;
    const COUNT: usize = 400;
    let programs: Vec<_> = (0..COUNT as u64).map(program::generate).collect();
    let percent =
        |holds: &dyn Fn(&program::Program) -> bool| 100 * programs.iter().filter(|it| holds(it)).count() / COUNT;
    let often = [NestedDivergence, LoopExit, EarlyReturn, VaryingIndex, RangeChain, ConstantBounds, UniformBounds];
    let sometimes = [ClosureCall, NestedCountedLoops, SampleInLoop, SampleInBranch];
    for (constructs, least) in [(&often[..], 25), (&[MixedLoopCondition], 25), (&sometimes, 10), (&[StoreInBranch], 3)]
    {
        for construct in constructs {
            let share = percent(&|program| program.constructs.contains(construct));
            println!("{construct:?}: {share}%");
            assert!(share >= least, "only {share}% of programs have {construct:?}");
        }
    }
    let numbers = ["I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64", "F32", "F64", "Int", "UInt", "ISize", "USize"];
    let texts =
        numbers.map(|ty| format!("as {ty}")).into_iter().chain(["struct", "enum", "match", "defer"].map(Into::into));
    for text in texts {
        let share = percent(&|program| program.source.contains(&text));
        println!("{text}: {share}%");
        assert!(share >= 3, "only {share}% of programs have `{text}`");
    }
}
