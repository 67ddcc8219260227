//! Which parts of the standard library a compilation takes in.

use std::path::Path;

use qlpipe_lang::builtin::{Builtin, Form};
use qlpipe_lang::{NoFiles, analyze};

/// The name of each function in a text that has no errors, and in the library beside it.
fn functions(text: &str, used: &str) -> Vec<String> {
    let analysis = analyze(Path::new("a.ql"), text, &|_: &Path| Ok(used.to_owned()));
    assert_eq!(analysis.diagnose(), [], "{text}");
    analysis.module().functions().map(|function| analysis.module().function(function).name.text.clone()).collect()
}

#[test]
fn only_what_the_source_can_reach_is_compiled() {
    assert_eq!(functions("fn main() { print(1.5) }", ""), ["main"]);
    let found = functions("use b.wave\nfn main() { wave(1) }", "pub fn wave(x: F32) -> F32 { `sin`(x) }");
    assert!(found.contains(&"sin".into()) && !found.contains(&"exp".into()), "{found:?}");
    assert!(functions("use std.math\nuse std.texture", "").contains(&"exp".into()));
}

#[test]
fn each_built_in_finds_its_code_when_nothing_else_is_mentioned() {
    let mut lowered = 0;
    for builtin in Builtin::functions().filter(|builtin| matches!(builtin.form(), Form::Slots(..))) {
        let text = format!("fn main() {{ {}({}) }}", builtin.name(), "1,".repeat(builtin.parameters().len()));
        if !analyze(Path::new("a.ql"), &text, &NoFiles).has_errors() {
            lowered += usize::from(functions(&text, "").len() > 1);
        }
    }
    assert!(lowered >= 20);
    functions("fn main() { 1.5 % 2 }", "");
    functions("fn main() { var x: F64 = 1.5; x %= 2 }", "");
    let both = ["sample(at)", "sample_level(at, 0)", "sample_grad(at, at, at)", "sample_compare(at, 0)", "size()"];
    let flat = both.iter().chain(&["fetch(ivec2(0))"]).map(|call| ("Texture2D", "xy", call));
    for (ty, part, call) in flat.chain(both.iter().map(|call| ("TextureCube", "xyz", call))) {
        let stage = format!("@fragment fn shade(@position p: Vec4) -> Vec4 {{ let at = p.{part}; t.{call}; p }}");
        functions(&format!("@uniform static t: {ty}\n{stage}"), "");
    }
}
