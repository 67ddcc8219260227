//! Random well-typed programs. One that generated code gets wrong is cut down, and shown as a case to keep.

mod expression;
mod program;
mod reduce;
mod statement;
mod types;

use crate::case::{Case, Stage};
use crate::comparison::Expectation;
use crate::rendering::machines;
use std::ops::Range;

fn seeds() -> Range<u64> {
    let text = std::env::var("QLPIPE_LANES_SEEDS").unwrap_or_else(|_| "0..48".to_owned());
    let (start, end) = text.split_once("..").expect("QLPIPE_LANES_SEEDS is a range such as 0..500");
    start.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn programs_match_the_interpreter() {
    let (mut diverging, mut faulting, mut failures) = (0, 0, Vec::new());
    for seed in seeds() {
        let case = Case { source: program::generate(seed) };
        let stage = if seed % 3 == 2 { *case.stages().last().unwrap() } else { Stage::Fragment };
        let expectation = Expectation::new(&case, stage).unwrap_or_else(|why| panic!("seed {seed}: {why}"));
        diverging += usize::from(expectation.lanes_differ());
        faulting += usize::from(expectation.fault().is_some());
        if let Some(machine) = machines(seed as usize).into_iter().find(|&machine| expectation.check(machine).is_err())
        {
            let difference = |case: &Case| Expectation::new(case, stage).ok()?.check(machine).err();
            let reduced = reduce::reduce(&case, |case| difference(case).is_some());
            eprintln!("seed {seed}: {}\n{}", difference(&reduced).unwrap_or_default(), reduced.source);
            failures.push(seed);
        }
    }
    let count = seeds().count();
    println!("{count} programs: lanes differ in {diverging}, and {faulting} fault");
    assert!(failures.is_empty(), "these seeds differ: {failures:?}");
    assert!(count < 20 || 4 * diverging >= 3 * count, "too few programs test anything");
}
