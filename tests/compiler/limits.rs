//! What is too large or never ends gets an error from each subcommand, within 2 GiB of address space.

use crate::folder::{Ended, Folder};

const COMMANDS: [&str; 5] = ["check", "test", "run", "build --emit mir", "render --size 4 --threads 2 -o out.png"];

fn capped(folder: &Folder, line: &str) -> Ended {
    folder.shell(&format!("ulimit -v 2097152; {line}"))
}

/// A file that is a program, a test and a shader, all of which call `work`.
fn calling_work(items: &str) -> String {
    format!(
        "{items}\nfn main() {{ work(1) }}\n@test fn works() {{ work(1) }}\n\
         @fragment fn shade(@position at: Vec4) -> Vec4 {{ vec4(work(at.x as I32) as F32) }}\n"
    )
}

#[test]
fn a_huge_or_endless_file_is_not_read_to_its_end() {
    let folder = Folder::with(&[("uses_huge.ql", "use huge"), ("uses_endless.ql", "use endless")]);
    std::fs::File::create(folder.path("huge.ql")).unwrap().set_len(3 << 30).unwrap();
    std::os::unix::fs::symlink("/dev/zero", folder.path("endless.ql")).unwrap();
    for command in COMMANDS {
        for file in ["huge.ql", "endless.ql"] {
            capped(&folder, &format!("qlpipe {command} {file}")).fails_with(&[file, " MiB"]);
            capped(&folder, &format!("qlpipe {command} uses_{file}")).fails_with(&[&format!("{file}:1:5"), " MiB"]);
        }
    }
    for line in ["qlpipe fmt huge.ql", "qlpipe fmt --check endless.ql", "yes | qlpipe fmt -"] {
        capped(&folder, line).fails_with(&["larger than 4 MiB"]);
    }
}

#[test]
fn each_subcommand_refuses_what_is_too_deep_or_too_large() {
    let deep = format!("fn work(n: I32) -> I32 {{ {}n{} }}", "(".repeat(5000), ")".repeat(5000));
    for (items, cause) in [
        (deep.as_str(), "more than 200 levels deep"),
        ("fn work(n: I32) -> I32 { [[[n; 65536]; 65536]; 65536][n][n][n] }", "1048576 numbers at most"),
        ("fn grow[T](a: T) -> I32 { grow((a, a)) }\nfn work(n: I32) -> I32 { grow(n) }", "arguments of this function"),
        (
            "fn f() -> I32 { var a = [0; 1000000]; f() }\nconst A: I32 = f()\nfn work(n: I32) -> I32 { A }",
            "work out `A`",
        ),
    ] {
        let folder = Folder::with(&[("a.ql", &calling_work(items))]);
        // Each of them lowers in the same way, and working out a constant takes a while.
        for command in &COMMANDS[if cause.contains("work out") { 4 } else { 0 }..] {
            capped(&folder, &format!("qlpipe {command} a.ql")).fails_with(&["error[limit]", cause, "a.ql:1:"]);
        }
    }
}

#[test]
fn an_endless_loop_is_named_whatever_runs_within_it() {
    let source = calling_work(
        "fn sum(n: I32) -> I32 { var sum = 0; for i in 0..n + 700 { for j in 0..9 { sum += j } }; sum }
         fn work(n: I32) -> I32 {
             var total = n
             for round in 0..3 {
                 while total != -1 { total = (total + sum(n)) & 255 }
             }
             total
         }",
    );
    let folder = Folder::with(&[("a.ql", &source)]);
    let parts = ["exhausted the iteration budget", "a.ql:5:18", "--loop-budget"];
    capped(&folder, "qlpipe render a.ql --size 4 --threads 2 -o out.png").fails_with(&parts);
    capped(&folder, "qlpipe test a.ql --loop-budget 20000 >&2").fails_with(&parts);
    assert!(!folder.path("out.png").exists());
}

#[test]
fn a_loop_is_charged_for_the_work_that_it_does() {
    let long = "x = x * 0.5 + 1.0; ".repeat(100);
    let rare = format!("if round == 500 {{ {long} }}");
    // A thousand iterations fit the second budget and not the first.
    for (body, budgets) in [
        ("x += 1.0", [1000, 1001]),
        (&long, [10_000, 30_000]),
        (&rare, [2000, 8000]),
        ("x = sin(x)", [4000, 12_000]),
        ("x = cbrtf(x)", [30_000, 100_000]),
        ("b = a; x += b[0]", [20_000, 60_000]),
        ("for i in 0..1000 { x = sin(x); if i == 1 { break } }", [1_000_000, 1_500_000]),
    ] {
        let source = calling_work(&format!(
            "extern \"c\" fn cbrtf(x: F32) -> F32
             fn work(n: I32) -> I32 {{
                 var (x, round, a, b) = (n as F32, 0, [1.0; 40], [0.0; 40])
                 while round < 1000 {{ round += 1; {body} }}
                 x as I32
             }}"
        ));
        let folder = Folder::with(&[("a.ql", &source)]);
        for command in ["render a.ql --size 2 --link libm.so.6 -o out.png", "test a.ql"] {
            let [short, enough] = budgets.map(|it| folder.shell(&format!("qlpipe {command} --loop-budget {it} >&2")));
            assert_eq!([short.status, enough.status], [Some(1), Some(0)], "{command} of {body}: {}", enough.errors);
            short.fails_with(&["budget", "a.ql:4:18"]);
        }
    }
}

/// The lanes of a shader may take turns at the inner loop. A test has only one.
#[test]
fn a_shader_pays_more_for_a_loop_within_one_that_may_be_endless() {
    let source = calling_work(
        "fn halve(start: F32, n: I32) -> F32 { var x = start; for i in 0..n % 1 + 100 { x = x * 0.5 + 1.0 }; x }
         fn work(n: I32) -> I32 {
             var (x, round) = (n as F32, 0)
             while round < 100 { round += 1; x = halve(x, n) }
             x as I32
         }",
    );
    let folder = Folder::with(&[("a.ql", &source)]);
    folder.shell("qlpipe test a.ql --loop-budget 11000").exits(0);
    folder.shell("qlpipe render a.ql --size 2 -o out.png --loop-budget 50000").fails_with(&["budget", "a.ql:4:14"]);
    folder.shell("qlpipe render a.ql --size 2 -o out.png --loop-budget 203000").exits(0);
}

#[test]
fn lines_past_the_limit_are_counted() {
    let source = calling_work("fn work(n: I32) -> I32 { var i = 0; while i < 30000 { i += 1; print(i) }; n }");
    let folder = Folder::with(&[("a.ql", &source)]);
    let said = |command| folder.shell(&format!("qlpipe {command} 2>&1")).succeeds().replace(',', "");
    let rendered = said("render a.ql --size 8 -o out.png");
    let shown = rendered.lines().filter(|line| line.starts_with("a.ql")).count();
    assert!(shown > 0 && rendered.contains(&format!(" {} more", 64 * 30_000 - shown)), "{rendered}");
    assert!(said("test a.ql --show-output").contains(" 29900 more"));
}

#[test]
fn an_interrupt_ends_a_render_within_a_loop() {
    // The host function interrupts its own process, so the signal arrives while the shader runs.
    let shader = "extern \"c\" fn interrupt()
        @fragment fn shade(@position at: Vec4) -> Vec4 { interrupt(); var x = at; loop { x = sin(x); if x.x > 2 { return x } } }";
    let host = "#include <signal.h>\n#include <unistd.h>\nvoid interrupt(void) { kill(getpid(), SIGINT); }";
    let folder = Folder::with(&[("a.ql", shader), ("host.c", host)]);
    folder.shell("cc -shared -fPIC host.c -o libhost.so").succeeds();
    let ended =
        folder.shell("exec qlpipe render a.ql --link ./libhost.so --size 4 --loop-budget 2147483647 -o out.png");
    assert_eq!((ended.status, ended.errors.as_str()), (None, ""));
    assert_eq!(folder.shell("ls -A").succeeds(), "a.ql\nhost.c\nlibhost.so\n");
}

#[test]
fn a_very_long_function_is_optimised_only_on_request() {
    let program = |lines| format!("fn main() -> Int {{ var n: Int = 0\n{}n }}", "n = step(n)\n".repeat(lines));
    let step = format!("\nfn step(n: Int) -> Int {{ (n + 1){} }}", " * (n - n + 1)".repeat(40));
    let folder = Folder::with(&[("short.ql", &(program(3) + &step)), ("long.ql", &(program(3000) + &step))]);
    let is_spared = |arguments| {
        let ir = folder.shell(&format!("qlpipe build --emit llvm-ir --passes verify {arguments}")).succeeds();
        ir.contains("optnone")
    };
    assert_eq!(["short.ql", "long.ql", "long.ql -O2"].map(is_spared), [false, true, false]);
    folder.shell("qlpipe run long.ql").exits(3000 % 256);
}

#[test]
fn a_stage_with_too_many_loops_never_reaches_llvm() {
    let levels: String = (0..13).map(|n| format!("fn f{}(n: I32) -> I32 {{ f{n}(f{n}(n)) }}\n", n + 1)).collect();
    let leaf = "fn f0(n: I32) -> I32 { var m = n; while m > 9 { m >>= 1 }; m }";
    let folder =
        Folder::with(&[("a.ql", &calling_work(&format!("{leaf}\n{levels}fn work(n: I32) -> I32 {{ f13(n) }}")))]);
    capped(&folder, "qlpipe render a.ql --size 4 --threads 2 -o out.png").fails_with(&["8192 branches", "a.ql:18:"]);
}

#[test]
fn many_samples_of_textures_with_one_state_share_one_routine() {
    let textures: String = (0..20).map(|layer| format!("@uniform static layer{layer}: Texture2D\n")).collect();
    let taps: String = (0..200).map(|tap| format!("sum += layer{}.sample(at.xy + {tap})\n", tap % 20)).collect();
    let source = format!("{textures}@fragment fn shade(@position at: Vec4) -> Vec4 {{ var sum = at\n{taps}sum }}");
    let ir =
        Folder::with(&[("a.ql", &source)]).shell("qlpipe build a.ql --emit llvm-ir -o a.ll && cat a.ll").succeeds();
    let count = |kind| ir.lines().filter(|line| line.contains(kind) && line.contains(" sample_grad")).count();
    assert_eq!(count("define "), 1);
    assert!((180..200).contains(&count(" call ")), "{} calls", count(" call "));
}
