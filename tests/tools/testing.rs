//! `qlpipe test`

use crate::folder::Folder;

const TESTS: &str = r#"extern "c" fn labs(n: Int) -> Int
@uniform static gain: F32 = 2

@test fn sums_pass() { print("quiet"); assert(gain * 2 == 4 && labs(-3) == 3) }

@test fn sums_fail() {
    print(f"got {1 + 1}")
    assert(1 + 1 == 3)
}

@test fn endless() { loop { print("again") } }
fn down(n: I32) -> I32 { down(n + 1) + 1 }
@test fn bottomless() { down(0) }
"#;

#[test]
fn each_failure_is_shown_with_its_line_and_output() {
    let output = Folder::with(&[("a.ql", TESTS)]).shell("qlpipe test a.ql --loop-budget 1000").exits(1).output;
    let verdicts = "running 4 tests\ntest sums_pass ... ok\ntest sums_fail ... FAILED\ntest endless ... FAILED\n";
    assert!(output.starts_with(verdicts), "{output}");
    for part in [
        "---- sums_fail ----\ngot 2\n",
        "a.ql:8:5",
        "assert(1 + 1 == 3)",
        "a.ql:11:22",
        "more lines",
        "nest too deeply",
    ] {
        assert!(output.contains(part), "no {part:?} in:\n{output}");
    }
    assert!(!output.contains("quiet") && output.lines().count() < 200);
    assert!(output.ends_with("test result: FAILED. 1 passed; 3 failed; 0 filtered out\n"), "{output}");
}

#[test]
fn a_filter_chooses_tests() {
    let output = Folder::with(&[("a.ql", TESTS)]).shell("qlpipe test a.ql pass --show-output").succeeds();
    let result = "test result: ok. 1 passed; 0 failed; 3 filtered out";
    assert_eq!(output, format!("running 1 test\ntest sums_pass ... ok\n\n---- sums_pass ----\nquiet\n\n{result}\n"));
}

#[test]
fn a_file_with_errors_runs_nothing() {
    let ended = Folder::with(&[("a.ql", "@test fn a() { b() }")]).shell("qlpipe test a.ql").fails_with(&["a.ql:1:16"]);
    assert_eq!(ended.output, "");
}
