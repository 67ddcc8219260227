//! A full disk, a closed pipe or a signal leaves no part of a file, and leaves an old one as it was.

use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::process::{Output, Stdio};

use crate::sandbox::{PROGRAM, Sandbox, text};

/// No encoder makes much of this smaller.
const NOISE: &str =
    "@fragment fn shade(@position p: Vec4) -> Vec4 { vec4(fract(p.xyx * p.yxx * vec3(0.37, 0.71, 0.13)), 1.0) }";

fn with_closed_output(sandbox: &Sandbox, arguments: &str) -> Output {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    sandbox.command(PROGRAM, arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap()
}

#[test]
fn a_full_disk_is_an_error_for_every_command_that_writes() {
    // No file may grow beyond one block.
    let sandbox = Sandbox::under("-f 1");
    let program: String = (0..60).map(|at| format!("extern \"c\"   pub fn number{at}() -> I32 {{ {at} }}\n")).collect();
    sandbox.write("noise.ql", NOISE).write("long.ql", &program);
    for (command, name) in [
        ("render noise.ql --size 48 -o", "a.png"),
        ("render noise.ql --size 48 -o", "a.jpg"),
        ("render noise.ql --size 48 -o", "a.exr"),
        ("render noise.ql --size 48 --frames 2 -o", "a.gif"),
        ("render noise.ql --size 24 --frames 2 -o", "a.apng"),
        ("render fill.ql --size 48 -o small.png --save output=b.npy --save", "output=a.npy"),
        ("build long.ql --emit mir -o", "a.mir"),
        ("build long.ql --emit obj -o", "a.o"),
        ("build long.ql --emit header -o", "a.h"),
        ("fmt", "long.ql"),
    ] {
        let file = name.trim_start_matches("output=");
        sandbox.write(file, &program).refuses(1, &format!("{command} {name}"), &["cannot write", "too large"]);
        assert_eq!(text(&sandbox.read(file)), program, "{name}");
    }
    sandbox.refuses(1, "render noise.ql --size 48 --frames 2 -o %d.png", &["0.png: cannot write"]);
    // The first is small enough, and is finished before the second's buffer is written out.
    sandbox.write(
        "two.toml",
        "size = [1, 1]\ntarget.big.size = [24, 24]\npass = [{ color = 'big', draw.shader = 'noise.ql' }, {}]",
    );
    sandbox.refuses(1, "render two.toml --frames 2 -o one.gif --save big=two.apng", &["two.apng: cannot write"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_device_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.refuses(1, "render fill.ql --size 4 -o /dev/full", &["/dev/full: cannot write", "No space"]);
    let full = std::fs::File::create("/dev/full").unwrap();
    let output = sandbox.command(PROGRAM, "render fill.ql --size 4 -o -").stdout(full).output().unwrap();
    assert!(output.status.code() == Some(1) && text(&output.stderr).contains("No space"), "{output:?}");
}

#[test]
fn a_closed_standard_output_ends_the_run_quietly() {
    for arguments in ["info", "render fill.ql --size 64 --frames 100 -o -", "build fill.ql --emit mir"] {
        let output = with_closed_output(&Sandbox::new(), arguments);
        assert_eq!((output.status.code(), text(&output.stderr)), (Some(0), String::new()));
    }
}

#[test]
fn a_closed_standard_output_is_an_error_if_it_cuts_a_file_short() {
    let sandbox = Sandbox::new();
    let output = with_closed_output(&sandbox, "render fill.ql --size 4 --frames 3 -o - --save output=a.gif");
    assert!(output.status.code() == Some(1) && text(&output.stderr).contains("was closed"), "{output:?}");
    assert_eq!(sandbox.list("."), Sandbox::new().list("."));
}

#[test]
fn a_signal_during_an_animation_leaves_the_old_file() {
    let sandbox = Sandbox::new();
    for signal in [2, 15, 9] {
        let before = sandbox.write("a.gif", "old").list(".");
        let arguments = "render fill.ql --size 64 --frames 2000000000 -o a.gif --save output=-";
        let mut child = sandbox.command(PROGRAM, arguments).stdout(Stdio::piped()).spawn().unwrap();
        let mut frames = child.stdout.take().unwrap();
        frames.read_exact(&mut vec![0; 3 * 64 * 64 * 4]).unwrap();
        assert!(sandbox.command("sh", "-c").arg(format!("kill -{signal} {}", child.id())).status().unwrap().success());
        std::io::copy(&mut frames, &mut std::io::sink()).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(sandbox.read("a.gif"), b"old");
        // A file system with no nameless files keeps the hidden one of a process that is killed outright.
        let mut after = sandbox.list(".");
        after.retain(|name| signal != 9 || !name.ends_with(".part"));
        assert_eq!(after, before);
    }
}

#[test]
fn build_takes_a_dash_for_standard_output() {
    let sandbox = Sandbox::new();
    let printed = sandbox.run("build fill.ql --emit mir").stdout;
    assert!(!printed.is_empty() && sandbox.run("build fill.ql --emit mir -o -").stdout == printed);
    sandbox.write("one.ql", "extern \"c\" pub fn one() -> I32 { 1 }");
    let header = sandbox.run("build one.ql --emit header").stdout;
    assert_eq!(sandbox.run("build one.ql --emit mir -o one.mir --header -").stdout, header);
    sandbox.refuses(2, "build one.ql --emit mir --header -", &["`--header`"]);
    assert!(!sandbox.path("-").exists());
}
