//! The `F32` maths built-ins, as generated code, against the host's `f64` functions and against `docs/maths.md`.
//!
//! `QLPIPE_MATH_STRIDE=N` tries every Nth float, and then every float in the binades that were worst. With
//! `--nocapture` the tests print the figures for the page.

mod accuracy;
mod exact;
mod formula;
mod inputs;
mod page;

#[test]
fn every_function_of_the_library_is_tested() {
    let tests = [include_str!("accuracy.rs"), include_str!("exact.rs")].concat();
    let library = include_str!("../../lang/std/math.ql");
    let names: Vec<_> =
        library.lines().filter_map(|line| Some(line.strip_prefix("pub fn ")?.split_once('(')?.0)).collect();
    assert!(names.contains(&"sin"));
    // These two are `%`. The language's own tests have the one for `F64`.
    for name in names.into_iter().filter(|name| !["remainder", "remainder64"].contains(name)) {
        assert!(
            [format!("\"{name}("), format!("({name}(")].iter().any(|call| tests.contains(call)),
            "`{name}` has no test"
        );
    }
}
