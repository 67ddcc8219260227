//! `qlpipe check`, and how `run` and `build` refuse.

use crate::folder::Folder;

const RECURSIVE: &str = "fn f(x: F32) -> F32 { f(x) }\n@fragment fn shade() -> Vec4 { vec4(f(1.0)) }";

#[test]
fn check_lowers_shaders_programs_and_tests() {
    let growing = "fn f[T](a: T) { f((a, a)) }\n@test fn grows() { f(1) }";
    let folder = Folder::with(&[("good.ql", "fn main() {}"), ("shader.ql", RECURSIVE), ("test.ql", growing)]);
    assert_eq!(folder.shell("qlpipe check good.ql").exits(0).errors, "");
    let ended = folder.shell("qlpipe check absent.ql shader.ql test.ql good.ql");
    ended.fails_with(&["cannot read absent.ql", "a shader cannot recurse", "shader.ql:1:23", "test.ql:1:"]);
}

#[test]
fn json_holds_every_diagnostic_and_only_errors_fail() {
    let warned = "fn main() -> Int { let n: Int = 1; match n { 1 => 2, } }";
    let folder = Folder::with(&[("a \"b\".ql", RECURSIVE), ("warned.ql", warned), ("good.ql", "")]);
    assert_eq!(folder.shell("qlpipe check --json good.ql").succeeds(), "[]\n");
    folder.shell("qlpipe check warned.ql").exits(0);
    let ended = folder.shell("qlpipe check --json warned.ql 'a \"b\".ql'").exits(1);
    let reports: Vec<serde_json::Value> = serde_json::from_str(&ended.output).unwrap();
    let summary =
        |report: &serde_json::Value| ["severity", "code", "path"].map(|key| report[key].as_str().unwrap().to_owned());
    let expected = [["warning", "non-exhaustive", "warned.ql"], ["error", "recursion", "a \"b\".ql"]];
    assert_eq!(reports.iter().map(summary).collect::<Vec<_>>(), expected);
    assert_eq!([&reports[1]["line"], &reports[1]["column"]], [1, 23]);
}

#[test]
fn two_declarations_of_one_symbol_must_agree() {
    let main = "use other.size\nextern \"c\" fn labs(n: Int) -> Int\nfn main() -> Int { labs(-2) + size() }";
    let other = |ty| format!("extern \"c\" fn labs(n: {ty}) -> Int\npub fn size() -> Int {{ labs(-3) }}");
    for ended in Folder::with(&[("main.ql", main), ("other.ql", &other("Int"))]).each_way("main.ql") {
        ended.exits(5);
    }
    let folder = Folder::with(&[("main.ql", main), ("other.ql", &other("F32"))]);
    folder.shell("qlpipe run main.ql").fails_with(&["`labs` is declared with two signatures", "other.ql:1:"]);
}

#[test]
fn a_failed_build_damages_nothing() {
    let good = "fn main() {}";
    let folder = Folder::with(&[("bad.ql", "fn main() { 1 + true }"), ("good.ql", good), ("out", "precious")]);
    folder.shell("qlpipe build bad.ql -o out").fails_with(&["bad.ql:1:"]);
    folder.shell("qlpipe build good.ql --emit staticlib -o out").fails_with(&["no exported function"]);
    folder.shell("CC=false qlpipe build good.ql -o out").fails_with(&["running `false` failed"]);
    folder.shell("qlpipe build good.ql -o out --header absent/good.h").fails_with(&["absent/good.h"]);
    folder.shell("qlpipe build good.ql --emit asm -o ./good.ql").exits(2);
    folder.shell("qlpipe build good.ql").exits(2);
    assert_eq!([folder.read("out"), folder.read("good.ql")], ["precious", good]);
    assert_eq!(folder.shell("ls -A").succeeds(), "bad.ql\ngood.ql\nout\n");
}

#[test]
fn a_shader_is_not_run_as_a_program() {
    let folder = Folder::with(&[("red.ql", "@fragment fn shade() -> Vec4 { vec4(1.0) }")]);
    for ended in folder.each_way("red.ql") {
        ended.fails_with(&["has no `main`", "qlpipe render", "red.ql:1:1"]);
    }
}
