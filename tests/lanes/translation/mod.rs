//! Random programs, each written in Qlang, GLSL and WGSL.
//!
//! The interpreter must give the same pixels for all three, which checks the translation from SPIR-V against a front
//! end that shares none of it. Generated code must then give the interpreter's bits at every width.

mod expression;
mod program;

use crate::case::{Case, Stage};
use crate::comparison::Expectation;
use crate::rendering::machines;
use program::LANGUAGES;
use std::ops::Range;

fn seeds() -> Range<u64> {
    let text = std::env::var("QLPIPE_TRANSLATION_SEEDS").unwrap_or_else(|_| "0..12".to_owned());
    let (start, end) = text.split_once("..").expect("QLPIPE_TRANSLATION_SEEDS is a range such as 0..500");
    start.parse().unwrap()..end.parse().unwrap()
}

/// Gives whether the program's lanes ended differently.
fn check(seed: u64, language: usize) -> Result<bool, String> {
    let [original, twin] = [0, language].map(|at| Case { source: program::generate(seed)[at].clone() });
    let with_source = |case: &Case, why| format!("{why}\n{}", case.source);
    let expected = Expectation::new(&original, Stage::Fragment).map_err(|why| with_source(&original, why))?;
    let found = Expectation::new(&twin, Stage::Fragment).map_err(|why| with_source(&twin, why))?;
    expected.compare_with(&found).map_err(|why| with_source(&twin, with_source(&original, why)))?;
    let pairs = std::env::var("QLPIPE_LANES_PAIRS").map_or(1, |pairs| pairs.parse().unwrap());
    let checked = machines(seed as usize, pairs).into_iter().try_for_each(|machine| found.check(machine));
    checked.map(|()| found.lanes_differ()).map_err(|why| with_source(&twin, why))
}

fn check_language(extension: &str) {
    let language = LANGUAGES.iter().position(|own| *own == extension).unwrap();
    let (mut diverging, mut failures) = (0, Vec::new());
    for seed in seeds() {
        match check(seed, language) {
            Ok(lanes_differ) => diverging += usize::from(lanes_differ),
            Err(why) => {
                println!("seed {seed} FAILS: {why}");
                failures.push(seed);
            }
        }
    }
    assert!(failures.is_empty(), "these seeds fail: {failures:?}");
    assert!(4 * diverging >= 3 * seeds().count(), "too few programs test anything");
}

#[test]
fn glsl_matches_qlang() {
    check_language("glsl");
}

#[test]
fn wgsl_matches_qlang() {
    check_language("wgsl");
}

#[test]
fn another_program_does_not_match() {
    let [original, other] = [(0, 0), (1, 1)].map(|(seed, at)| Case { source: program::generate(seed)[at].clone() });
    let [expected, found] = [&original, &other].map(|case| Expectation::new(case, Stage::Fragment).unwrap());
    assert!(expected.compare_with(&found).unwrap_err().starts_with("pixel"));
}
