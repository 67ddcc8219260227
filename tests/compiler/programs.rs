//! A program does the same through `run`, as an executable, and in the interpreter.

use crate::folder::{Folder, project};

/// The text of each Qlang file in one of the language's test folders.
fn sources(folder: &str) -> Vec<(String, String)> {
    let paths =
        std::fs::read_dir(project().join("lang/tests").join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: std::path::PathBuf| {
        (path.file_name().unwrap().to_str().unwrap().to_owned(), std::fs::read_to_string(&path).unwrap())
    };
    let sources: Vec<_> = paths.filter(|path| path.extension().is_some_and(|end| end == "ql")).map(read).collect();
    assert!(sources.len() >= 12);
    sources
}

#[test]
fn programs_give_their_status_every_way_and_unoptimised() {
    for (name, text) in sources("programs") {
        let status = text.lines().next().and_then(|line| line.strip_prefix("// exit: ")?.parse().ok()).unwrap();
        let folder = Folder::with(&[(&name, &text)]);
        for ended in folder.each_way(&name).into_iter().chain([folder.shell(&format!("qlpipe run -O0 {name}"))]) {
            assert_eq!(ended.status, Some(status), "{name}: {}", ended.errors);
        }
    }
}

#[test]
fn faults_name_their_place_after_what_was_printed() {
    let faults = [
        ("let v = [1, 2]; print(v[n])", "index out of range"),
        ("print(7 / (n - 2))", "division by zero"),
        ("assert(n == 3)", "assertion failed"),
        ("match n { 0 => print(0), }", "no arm"),
    ];
    for (code, cause) in faults {
        let source = format!("fn f(n: Int) {{\n    {code}\n}}\nfn main() {{ print(1); f(2); print(3) }}");
        let [run, built, interpreted] = Folder::with(&[("100% é %s.ql", &source)]).each_way("'100% é %s.ql'");
        assert!(run.errors.contains(&format!("2 |     {code}\n")) && run == interpreted, "{run:?}\n{interpreted:?}");
        for ended in [run, built] {
            assert_eq!(ended.fails_with(&[cause, "100% é %s.ql:2:"]).output, "1\n");
        }
    }
}

#[test]
fn runaway_recursion_is_a_fault_even_as_a_tail_call() {
    let source = "fn down(n: Int) -> Int { up(n + 1) }\nfn up(n: Int) -> Int { down(n) }\nfn main() -> Int { down(0) }";
    for ended in Folder::with(&[("deep.ql", source)]).each_way("deep.ql") {
        ended.fails_with(&["calls nest too deeply", "deep.ql:"]);
    }
}

#[test]
fn deep_recursion_and_large_arrays_fit_until_the_stack_is_full() {
    let source = |depth| {
        format!(
            "fn wide(n: Int) -> Int {{
                var cells: [Int; 1000000] = [n; 1000000]
                if n > 0 {{ cells[n] = wide(n - 1) }}
                cells[cells[n] % 7] + cells[n]
            }}
            fn deep(n: Int) -> Int {{ if n == 0 {{ 0 }} else {{ deep(n - 1) + 1 }} }}
            fn main() {{ print(deep(1000000)); print(wide({depth})) }}"
        )
    };
    let folder = Folder::with(&[("fits.ql", &source(2)), ("full.ql", &source(100))]);
    for run in ["qlpipe run {}", "qlpipe run -O0 {}", "qlpipe build {} -o program; ./program"] {
        assert_eq!(folder.shell(&run.replace("{}", "fits.ql")).succeeds(), "1000000\n3\n");
        folder.shell(&run.replace("{}", "full.ql")).fails_with(&["too large for the stack", "full.ql:1:4"]);
    }
}

#[test]
fn values_print_the_same_every_way() {
    let source = r#"
        extern "c" fn putchar(code: I32) -> I32
        struct Hit { at: Vec2, ids: [U8; 2] }
        enum Ray { Miss, Bounced(Hit, Bool), Lost { depth: Int } }
        fn main() {
            let hit = Hit { at: vec2(0.1, -2.0), ids: [3, 255] }
            print([Ray.Lost { depth: -4 }, Ray.Miss, Ray.Bounced(hit, true)])
            putchar(62)
            print(f"%s %n \"é\" {(-1 as I8, !(0 as U64))} {(0.0 / 0.0, -1.0 / 0.0, -0.0)}")
        }"#;
    let expected = "[Ray.Lost { depth: -4 }, Ray.Miss, Ray.Bounced(Hit { at: vec2(0.1, -2.0), ids: [3, 255] }, true)]\n\
        >%s %n \"é\" (-1, 18446744073709551615) (NaN, -inf, -0.0)\n";
    for ended in Folder::with(&[("print.ql", source)]).each_way("print.ql") {
        assert_eq!(ended.succeeds(), expected);
    }
}

#[test]
fn a_long_array_prints_whole() {
    let source = "fn main() { var squares = [0; 5000]; for i in 0..5000 { squares[i] = i * i }; print(squares) }";
    let squares: Vec<_> = (0..5000).map(|i| i * i).collect();
    let printed = Folder::with(&[("long.ql", source)]).shell("qlpipe run long.ql").succeeds();
    assert_eq!(printed, format!("{squares:?}\n"));
}

#[test]
fn floats_print_with_the_interpreters_digits() {
    let source = "
        fn main() {
            var power: F64 = 5e-324
            for _ in 0..2098 { print((power, power as F32)); power *= 2.0 }
            var decade: F64 = 1e-30
            for _ in 0..60 { print((decade, decade as F32)); decade *= 10.0 }
            print((1e23 as F64, 1e16 as F64, 9999999999999998.0 as F64, 0.0001, 0.00009, 1048576.25))
            var state: U64 = 1
            for _ in 0..4000 {
                state = state * 6364136223846793005 + 1442695040888963407
                let value = (state >> 11) as F64 / ((state >> (state >> 58)) + 1) as F64
                print((value, value as F32, (state >> 40) as F32 / 8.0, (state >> 11) as F64 / 4.0))
            }
        }";
    let folder = Folder::with(&[("floats.ql", source)]);
    let [compiled, interpreted] = ["", "--interpret"].map(|way| folder.shell(&format!("qlpipe run floats.ql {way}")));
    let [compiled, interpreted] = [compiled.succeeds(), interpreted.succeeds()];
    assert_eq!([compiled.lines().count(), interpreted.lines().count()], [6159; 2]);
    compiled.lines().zip(interpreted.lines()).for_each(|(compiled, interpreted)| assert_eq!(compiled, interpreted));
}

#[test]
fn no_level_or_width_changes_a_result() {
    let source = "
        fn main() {
            var sum = 0.0
            var x = 0.37
            for i in 0..300 {
                x = fract(x * 3.9 * (1.0 - x) + sin(i as F32) * 0.01)
                sum += x * x + floor(x * 9.0) / 3.0 + pow(x, 1.7)
            }
            print((sum, x, (sum * 1e30) as I32))
        }";
    let folder = Folder::with(&[("sum.ql", source)]);
    let expected = folder.shell("qlpipe run sum.ql --interpret").succeeds();
    for options in
        ["-O0", "-O1", "-O2", "-O3", "-O3 --bits 128", "--passes 'function(sroa,instcombine,gvn)' --verify-each"]
    {
        assert_eq!(folder.shell(&format!("qlpipe run sum.ql {options}")).succeeds(), expected, "{options}");
    }
}

#[test]
fn own_names_never_clash_with_those_of_c() {
    let source = r#"
        extern "c" fn printf(text: USize) -> I32
        extern "c" fn cbrt(x: F64) -> F64
        fn exit(n: Int) -> Int { if n > 50 { printf(0) as Int } else { n + 1 } }
        fn llvm(n: Int) -> Int { n * 2 }
        fn größe[T](a: T) -> T { a }
        extern "c" pub fn main() -> Int { print(cbrt(8.0)); llvm(exit(größe(2))) + größe(1.0) as Int }"#;
    for ended in Folder::with(&[("names.ql", source)]).each_way("names.ql") {
        assert_eq!(ended.exits(7).output, "2.0\n");
    }
    let folder = Folder::with(&[("taken.ql", "extern \"c\" pub fn exit(n: I32) {}\nfn main() { assert(false) }")]);
    folder.shell("qlpipe run taken.ql").fails_with(&["`exit` cannot be exported", "taken.ql:1:19"]);
}

#[test]
fn an_undefined_symbol_is_an_error_at_its_declaration() {
    // The second is a variable of the C library.
    for name in ["no_such_function", "environ"] {
        let source = format!("fn main() -> Int {{ {name}() }}\nextern \"c\" fn {name}() -> Int");
        let folder = Folder::with(&[("missing.ql", &source)]);
        for ended in folder.each_way("missing.ql") {
            ended.fails_with(&[&format!("no library defines the function `{name}`"), "missing.ql:2:15"]);
        }
        assert!(!folder.path("program").exists());
    }
}

#[test]
fn output_that_cannot_be_written_ends_the_run() {
    let folder = Folder::with(&[("once.ql", "fn main() { print(1) }"), ("ever.ql", "fn main() { loop { print(1) } }")]);
    for way in ["", "--interpret"] {
        folder.shell(&format!("qlpipe run {way} once.ql >/dev/full")).fails_with(&["cannot write the output"]);
        assert_eq!(folder.shell(&format!("qlpipe run {way} ever.ql | head -n 1")).succeeds(), "1\n");
    }
}
