//! Calls in both directions between Qlang and C, and `--link`.

use crate::folder::Folder;

/// Declaring narrow parameters as `int` shows whether the caller widened them.
const PROBE_C: &str = "
    #include <stdlib.h>
    #include <string.h>
    long widened(int a, int b, int c, int d, int e) { return a == -2 && b == 254 && c == -3 && d == 65533 && e == 1; }
    unsigned bits_of(float x) { unsigned bits; memcpy(&bits, &x, 4); return bits; }
    signed char minus(signed char x) { return -x; }
    double many(long a, long b, long c, long d, long e, long f, long g, float h, double i) { return a+b+c+d+e+f+g*h+i; }
    float level(float x) { return getenv(\"NEVER_SET_BY_ANYONE\") ? 0 : x / 4; }";

const PROBE_QL: &str = r#"
    extern "c" {
        fn widened(a: I8, b: U8, c: I16, d: U16, e: Bool) -> Int
        fn bits_of(x: F32) -> U32
        fn minus(x: I8) -> I8
        fn many(a: Int, b: Int, c: Int, d: Int, e: Int, f: Int, g: Int, h: F32, i: F64) -> F64
    }
    fn main() {
        let n = minus(2)
        let zero = (n + 2) as F32
        print((widened(n, n as U8, n as I16 - 1, (n as I16 - 1) as U16, n < 0), bits_of(zero / zero)))
        print(many(1, 2, 3, 4, 5, 6, 7, 0.5, 0.25))
    }"#;

#[test]
fn arguments_reach_c_widened_and_with_one_nan() {
    let folder = Folder::with(&[("probe.c", PROBE_C), ("probe.ql", PROBE_QL)]);
    folder.shell("mkdir 'a,b c'; cc -shared -fPIC probe.c -o 'a,b c/-probe.so'; cc -c probe.c").succeeds();
    let linked = folder.shell("qlpipe build probe.ql --link probe.o -o static; ./static");
    for ended in folder.each_way("probe.ql --link 'a,b c/-probe.so'").into_iter().chain([linked]) {
        assert_eq!(ended.succeeds(), format!("(1, {})\n24.75\n", 0x7fc0_0000));
    }
    folder.shell("qlpipe run probe.ql --link probe.o").fails_with(&["only `build --emit exe`"]);
    folder.shell("qlpipe run probe.ql --link absent.so").fails_with(&["cannot load the library `absent.so`"]);
    let lacking = folder.shell("cc -c -Dminus=other probe.c; qlpipe build probe.ql --link probe.o -o static");
    lacking.fails_with(&["no library defines the function `minus`", "probe.ql:5:12"]);
}

const LIBRARY_QL: &str = r#"
    extern "c" pub fn narrow(n: I32) -> I8 { n as I8 }
    extern "c" pub fn byte(n: I32) -> U8 { n as U8 }
    extern "c" pub fn invert(yes: Bool) -> Bool { !yes }
    extern "c" pub fn ratio(a: F32, b: F32) -> F32 { a / b }
    extern "c" pub fn depth(n: Int) -> Int { if n == 0 { 0 } else { depth(n - 1) + 1 } }
    extern "c" pub fn wide(n: Int) -> Int {
        var cells: [Int; 100000] = [1; 100000]
        cells[n] = 2
        cells[n / 2]
    }"#;

#[test]
fn results_reach_c_in_their_types_and_with_one_nan() {
    let caller = "
        #include <stdio.h>
        #include \"library.h\"
        int main(void) {
            union { float value; unsigned bits; } nan = { ratio(0, 0) };
            printf(\"%d %d %d %x\", narrow(0x1fe), byte(0x1fe), invert(0), nan.bits);
        }";
    let folder = Folder::with(&[("library.ql", LIBRARY_QL), ("caller.c", caller)]);
    let ended =
        folder.shell("qlpipe build library.ql --emit obj -o it.o --header library.h; cc caller.c it.o; ./a.out");
    assert_eq!(ended.succeeds(), "-2 254 1 7fc00000");
    // x86-64 leaves a narrow result's upper bits open, but a C compiler's IR says which way it widens.
    let ir = folder.shell("qlpipe build library.ql --emit llvm-ir -O0").succeeds();
    for definition in ["signext i8 @narrow(", "zeroext i8 @byte(", "zeroext i1 @invert("] {
        assert!(ir.contains(definition), "{ir}");
    }
}

#[test]
fn a_library_keeps_within_the_stack_of_each_thread_that_calls_it() {
    let caller = "
        #include <pthread.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include \"library.h\"
        static void *work(void *words) {
            char **argv = words;
            printf(\"%ld\\n\", (long)(*argv[1] == 'd' ? depth : wide)(atol(argv[2])));
            return 0;
        }
        int main(int argc, char **argv) {
            pthread_t thread;
            pthread_attr_t small;
            work(argv);
            pthread_attr_init(&small);
            pthread_attr_setstacksize(&small, 256 << 10);
            pthread_create(&thread, &small, work, argv);
            return pthread_join(thread, 0);
        }";
    let folder = Folder::with(&[("library.ql", LIBRARY_QL), ("caller.c", caller)]);
    let build =
        "qlpipe build library.ql --emit staticlib -o library.a --header library.h; cc caller.c library.a -pthread";
    folder.shell(build).succeeds();
    let run = |words| folder.shell(&format!("ulimit -s 4096; ./a.out {words}"));
    assert_eq!(run("depth 1000").succeeds(), "1000\n1000\n");
    assert_eq!(run("depth 30000").fails_with(&["nest too deeply", "library.ql:6:23"]).output, "30000\n");
    assert_eq!(run("depth -1").fails_with(&["nest too deeply"]).output, "");
    assert_eq!(run("wide 0").fails_with(&["too large for the stack", "library.ql:7:23"]).output, "2\n");
    run("wide -1").fails_with(&["index out of range", "library.ql:9:"]);
}

#[test]
fn a_header_never_holds_a_keyword_as_a_name() {
    let folder = Folder::with(&[("twice.ql", "extern \"c\" pub fn double(n: Int) -> Int { 2 * n }")]);
    folder.shell("qlpipe build twice.ql --emit header").fails_with(&["cannot declare `double`", "twice.ql:1:19"]);
}

fn shader(declarations: &str, value: &str) -> String {
    format!("{declarations}\n@fragment fn shade(@position at: Vec4) -> Vec4 {{ vec4(vec3({value}), 1.0) }}")
}

#[test]
fn link_binds_a_shaders_externs() {
    let declarations = "extern \"c\" fn level(x: F32) -> F32\n@pure extern \"c\" fn floorf(x: F32) -> F32";
    let (linked, plain) = (shader(declarations, "level(floorf(at.x))"), shader("", "floor(at.x) / 4.0"));
    let folder = Folder::with(&[("probe.c", PROBE_C), ("linked.ql", &linked), ("plain.ql", &plain)]);
    let lines = "
        cc -shared -fPIC probe.c -o probe.so
        qlpipe render linked.ql --size 5x3 --link probe.so --link libm.so.6 -o linked.png
        qlpipe render plain.ql --size 5x3 -o plain.png
        cmp linked.png plain.png
        qlpipe bench linked.ql --size 5x3 --frames 1 --link probe.so --link libm.so.6";
    folder.shell(lines).succeeds();
}

#[test]
fn a_shader_reaches_only_what_a_named_library_defines_itself() {
    for (name, options) in [("sinf", ""), ("system", ""), ("system", "--link libm.so.6")] {
        let never_called = shader(&format!("extern \"c\" fn {name}(x: F32) -> F32"), "1.0");
        let folder = Folder::with(&[("reach.ql", &never_called)]);
        let ended = folder.shell(&format!("qlpipe render reach.ql --size 2x2 -o out.png {options}"));
        ended.fails_with(&[&format!("not bound the extern function `{name}`"), "reach.ql:1:15"]);
    }
}
