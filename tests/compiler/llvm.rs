//! What `build` emits, as LLVM's own tools see it, and the options that tune it.

use crate::folder::{Ended, Folder, project};

const PROGRAM: &str = "
    fn fib(n: Int) -> Int { if n < 2 { n } else { fib(n - 1) + fib(n - 2) } }
    fn twice(n: Int) -> Int { n + n }
    fn main() -> Int { print(1.5); twice(fib(10)) }";

const SHADER: &str = r#"
    extern "c" fn wave(x: F32) -> F32
    struct Corner { @position clip: Vec4, shade: F32 }
    @vertex fn place(position: Vec3) -> Corner { Corner { clip: vec4(position, 1.0), shade: sin(position.x) } }
    @fragment fn shade(corner: Corner) -> Vec4 { vec4(wave(corner.shade) * 0.5) }"#;

fn folder() -> Folder {
    Folder::with(&[("program.ql", PROGRAM), ("shader.ql", SHADER)])
}

/// Runs lines of shell with the tools of the LLVM that qlpipe uses, or says that it skipped them.
fn with_llvm_tools(folder: &Folder, needed: &str, lines: &str) -> Option<Ended> {
    let version = qlpipe_jit::llvm_version();
    let major = version.split('.').next().unwrap();
    let find = format!(
        "PATH=$(llvm-config-{major} --bindir || llvm-config --bindir):$PATH
        case $(opt --version) in *'version {major}.'*) ;; *) exit 1 ;; esac
        for tool in {needed}; do command -v $tool >/dev/null; done"
    );
    if folder.shell(&find).status != Some(0) {
        crate::tool::report_missing(&format!("one of {needed} for LLVM {major}"));
        return None;
    }
    Some(folder.shell(&format!("{find}\n{lines}")))
}

#[test]
fn opt_and_llc_accept_every_module() {
    let lines = "
        for input in 'shader.ql --bits 128' 'shader.ql --bits 256' 'shader.ql --bits 512' 'program.ql -O0' program.ql; do
            for form in llvm-ir bitcode; do
                qlpipe build $input --emit $form -o module
                opt -passes='default<O1>' module -o optimised.bc
                llc -relocation-model=pic -filetype=obj optimised.bc -o module.o
            done
        done
        cc module.o -pthread -o from_llc
        qlpipe build shader.ql --emit asm -o shader.s
        llvm-mc -filetype=obj shader.s -o shader.o
        qlpipe build program.ql --emit asm -o program.s
        llvm-mc -filetype=obj program.s -o program.o
        cc program.o -pthread -o from_assembly
        ./from_llc || echo $?
        ./from_assembly || echo $?";
    if let Some(ended) = with_llvm_tools(&folder(), "opt llc llvm-mc", lines) {
        assert_eq!(ended.succeeds(), "1.5\n110\n1.5\n110\n");
    }
}

#[test]
fn the_manuals_pass_plugin_runs() {
    let manual = std::fs::read_to_string(project().join("docs/compiler.md")).unwrap();
    let lines =
        manual.split("```").find(|block| block.contains("-load-pass-plugin")).unwrap().strip_prefix("sh").unwrap();
    let folder = folder();
    std::os::unix::fs::symlink(project().join("examples"), folder.path("examples")).unwrap();
    if let Some(ended) = with_llvm_tools(&folder, "opt llc c++", lines) {
        let ended = ended.exits(110);
        assert!(ended.errors.lines().any(|line| line == "main: 1 calls"), "{}", ended.errors);
    }
}

#[test]
fn a_shader_is_emitted_at_any_width_with_its_externs_declared() {
    let folder = folder();
    for (bits, register, too_wide) in [(128, "%xmm", "%ymm"), (256, "%ymm", "%zmm"), (512, "%zmm", "%tmm")] {
        let emit = |form| folder.shell(&format!("qlpipe build shader.ql --bits {bits} --emit {form}")).succeeds();
        let (ir, assembly) = (emit("llvm-ir"), emit("asm"));
        assert!(ir.contains(&format!("fmul <{} x float>", bits / 32)) && ir.contains("declare float @wave(float)"));
        assert!(assembly.contains(register) && !assembly.contains(too_wide));
    }
}

#[test]
fn the_early_forms_show_each_function() {
    let folder = folder();
    for form in ["hir", "mir"] {
        assert!(folder.shell(&format!("qlpipe build program.ql --emit {form}")).succeeds().contains("twice"));
        assert!(folder.shell(&format!("qlpipe build shader.ql --emit {form}")).succeeds().contains("wave"));
    }
}

#[test]
fn a_bad_pipeline_is_an_error() {
    let folder = folder();
    for command in ["build program.ql --emit obj -o out", "build shader.ql --emit obj -o out", "run program.ql"] {
        folder.shell(&format!("qlpipe {command} --passes no-such-pass")).fails_with(&["not valid", "no-such-pass"]);
        folder.shell(&format!("qlpipe {command} --passes 'function(sroa'")).fails_with(&["not valid"]);
    }
    let aborts = "qlpipe build shader.ql --emit obj -o out --passes 'function(sroa,licm)'";
    folder.shell(aborts).fails_with(&["LLVM cannot run the pass pipeline"]);
    assert!(!folder.path("out").exists());
}

#[test]
fn statistics_and_dumps_follow_the_passes() {
    let folder = folder();
    let errors = |options| folder.shell(&format!("qlpipe build program.ql --emit llvm-ir {options}")).exits(0).errors;
    let sizes = |text: &str| -> Vec<usize> {
        let line = text.lines().find(|line| line.contains("ql.twice.")).unwrap();
        line.split_whitespace().map_while(|word| word.parse().ok()).collect()
    };
    let (plain, inlined) = (errors("-O0 --stats"), errors("-O2 --stats"));
    let before = sizes(&plain)[0];
    assert!(before > 0 && plain.contains("lowering") && plain.contains("optimising"));
    assert_eq!([sizes(&plain), sizes(&inlined)], [[before, before], [before, 0]]);

    let dump = errors("--passes 'function(sroa)' --print-after-all");
    assert_eq!(dump.matches("IR Dump After SROAPass on main").count(), 1);
    assert!(!dump.contains("InstCombine"));
}
