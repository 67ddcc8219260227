//! Compiling and running in a process that is restricted, or whose floating-point mode has been changed.

use crate::folder::Folder;

const SHADER: &str = "@fragment fn shade(@position at: Vec4) -> Vec4 { at / 4.0 }\nfn main() { print(7) }";

#[test]
fn denied_executable_memory_is_named() {
    // PR_SET_MDWE with PR_MDWE_REFUSE_EXEC_GAIN, which Linux has had since 6.3 and which outlasts `exec`.
    let deny = "#include <sys/prctl.h>\n#include <unistd.h>
        int main(int count, char **words) { return prctl(65, 1L, 0L, 0L, 0L) ? 77 : execvp(words[1], words + 1); }";
    let folder = Folder::with(&[("a.ql", SHADER), ("deny.c", deny)]);
    if folder.shell("cc deny.c -o deny; ./deny true").status == Some(77) {
        _ = std::io::Write::write_all(&mut std::io::stderr(), b"skipped: this kernel has no PR_SET_MDWE\n");
        return;
    }
    for command in ["render a.ql --size 4 -o out.png", "run a.ql"] {
        let ended = folder.shell(&format!("./deny qlpipe {command}")).fails_with(&["cannot get executable memory"]);
        assert!(!ended.errors.contains("LLVM") && !ended.errors.contains("JIT"), "{}", ended.errors);
    }
}

#[test]
fn compiling_needs_no_thread() {
    let refuse = "#include <errno.h>\nint pthread_create(void) { return EAGAIN; }";
    let folder = Folder::with(&[("a.ql", SHADER), ("refuse.c", refuse)]);
    folder.shell("cc -shared -fPIC -w refuse.c -o librefuse.so").succeeds();
    assert_eq!(folder.shell("LD_PRELOAD=./librefuse.so qlpipe run a.ql").succeeds(), "7\n");
}

#[cfg(target_arch = "x86_64")]
#[test]
fn programs_and_exports_keep_subnormals_whatever_mode_they_find() {
    // Sets flush-to-zero and denormals-are-zero, as a library built with `-ffast-math` does.
    let flush = "#include <xmmintrin.h>
        __attribute__((constructor)) static void flush(void) { _mm_setcsr(_mm_getcsr() | 0x8040); }
        float tiny(void) { return 0x1p-126f; }";
    let source = "extern \"c\" fn tiny() -> F32
        extern \"c\" pub fn halved() -> U32 { float_bits_to_uint(tiny() * 0.5) }
        fn main() { print(halved()) }
        @test fn halves() { assert(halved() == 0x400000) }";
    let caller = "#include <stdio.h>\n#include <xmmintrin.h>\nunsigned halved(void);
        int main(void) { unsigned bits = halved(); printf(\"%u %x\\n\", bits, _mm_getcsr() & 0x8040); }";
    let folder = Folder::with(&[("a.ql", source), ("flush.c", flush), ("caller.c", caller)]);
    folder.shell("cc -shared -fPIC flush.c -o libflush.so").succeeds();
    for preload in ["", "export LD_PRELOAD=$PWD/libflush.so;"] {
        for line in ["qlpipe run {}", "qlpipe run --interpret {}", "qlpipe build {} -o program; ./program"] {
            let line = line.replace("{}", "a.ql --link ./libflush.so");
            assert_eq!(folder.shell(&format!("{preload} {line}")).succeeds(), "4194304\n", "{preload} {line}");
        }
        folder.shell(&format!("{preload} qlpipe test a.ql --link ./libflush.so")).succeeds();
    }
    let linked =
        "qlpipe build a.ql --emit staticlib -o liba.a; cc caller.c flush.c liba.a -pthread -o caller; ./caller";
    assert_eq!(folder.shell(linked).succeeds(), "4194304 8040\n");
}
