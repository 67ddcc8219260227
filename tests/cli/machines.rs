//! The same bytes at every width and thread count, and on other CPUs.

use qlpipe::Width;
use std::io::Write;

use crate::sandbox::{PROGRAM, Sandbox, text};

fn same_everywhere(scene: &str) {
    let sandbox = Sandbox::new();
    sandbox.copy("benches/scenes");
    let widths = Width::ALL.into_iter().filter(|&width| width <= Width::widest());
    let mut runs: Vec<_> = widths.map(|width| (width.bits(), 2)).collect();
    runs.extend([1, 7].map(|threads| (Width::widest().bits(), threads)));
    for width in Width::ALL.into_iter().filter(|&width| width > Width::widest()) {
        _ = writeln!(std::io::stderr(), "skipped {width}: this CPU lacks them");
    }
    let mut first = None;
    for (bits, threads) in runs {
        let picture =
            sandbox.render(&format!("{scene}.toml --size 301x170 --time 0.5 --bits {bits} --threads {threads}"));
        assert!(picture.pixels.iter().filter(|&&pixel| pixel != picture.pixels[0]).count() > 1000, "{scene} is blank");
        let bytes = sandbox.read("out.png");
        assert!(*first.get_or_insert(bytes.clone()) == bytes, "{scene} differs at {bits} bits and {threads} threads");
    }
}

macro_rules! scenes {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            same_everywhere(&stringify!($name).replace('_', "-"));
        }
    )*};
}
scenes!(mandelbrot raymarch clouds blur knot knot_msaa crowd layers floor sparks);

#[test]
fn info_names_the_renderer() {
    let sandbox = Sandbox::new();
    let output = text(&sandbox.run("info --bits 128").stdout);
    let version =
        output.lines().next().unwrap().strip_prefix("qlpipe (LLVM ").unwrap().strip_suffix(", 128 bits)").unwrap();
    assert_eq!(version.split('.').filter(|part| part.parse::<u32>().is_ok()).count(), 3);
    let json: serde_json::Value = serde_json::from_slice(&sandbox.run("info --json --threads 3").stdout).unwrap();
    assert_eq!((&json["threads"], &json["bits"]), (&3.into(), &Width::widest().bits().into()));
}

#[test]
fn bench_reports_one_pipeline_for_like_draws() {
    let sandbox = Sandbox::new();
    let draw = |rest: &str| format!("[[draw]]\nshader = 'fill.ql'\n{rest}\n");
    sandbox.write(
        "scene.toml",
        [draw(""), draw("uniforms.tint = [1, 0, 0, 1]"), draw("blend = 'add'"), draw("")].concat(),
    );
    let output = sandbox.run("bench scene.toml --size 64x64 --frames 3 --json --stages");
    let json: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&json["pipelines"], &json["frames"]), (&2.into(), &3.into()));
    assert!(json["renderer"].as_str().unwrap().starts_with("qlpipe (LLVM "));
    assert!(json["compile_ms"].as_f64().unwrap() > 0.0 && json["frame_ms"].as_f64().unwrap() > 0.0);
    assert!(json["vertex_ms"] == 0.0 && json["shading_ms"].as_f64().unwrap() > 0.0, "{json}");
}

#[test]
fn bench_leaves_the_disk_cache_alone() {
    let sandbox = Sandbox::new();
    for (arguments, is_cached) in [("bench fill.ql --size 4", false), ("render fill.ql --size 4 -o out.png", true)] {
        let output = sandbox.command(PROGRAM, arguments).env("QLPIPE_CACHE", sandbox.path("cache")).output().unwrap();
        assert!(output.status.success());
        assert_eq!(sandbox.path("cache").exists(), is_cached, "{arguments}");
    }
}

fn emulated(cpu: &str, bits: u32) {
    let sandbox = Sandbox::new();
    if !cfg!(all(target_arch = "x86_64", target_os = "linux")) {
        _ = writeln!(std::io::stderr(), "skipped {cpu}: it needs x86-64 Linux");
        return;
    }
    if !crate::tool::is_installed("qemu-x86_64") {
        return;
    }
    let run = |arguments: &str| {
        sandbox.command("qemu-x86_64", &format!("-cpu {cpu}")).arg(PROGRAM).args(arguments.split(' ')).output().unwrap()
    };
    let info = text(&run("info").stdout);
    assert!(info.lines().next().is_some_and(|line| line.ends_with(&format!(", {bits} bits)"))), "{info}");

    let refusal = run(&format!("render fill.ql -o refused.png --bits {}", 2 * bits));
    assert_eq!(refusal.status.code(), Some(1));
    assert!(text(&refusal.stderr).contains(&format!("{} bits", 2 * bits)) && !sandbox.path("refused.png").exists());

    let arguments = "square.obj --size 48x32";
    let emulated = run(&format!("render {arguments} -o emulated.png"));
    assert!(emulated.status.success(), "{}", text(&emulated.stderr));
    assert!(sandbox.render(arguments).covered() > 100);
    assert!(sandbox.read("emulated.png") == sandbox.read("out.png"));
}

#[test]
fn a_cpu_with_sse2_alone() {
    emulated("qemu64", 128);
}

#[test]
fn a_cpu_whose_system_does_not_save_wide_registers() {
    emulated("Haswell,-xsave", 128);
}

#[test]
fn a_cpu_with_avx2() {
    emulated("Haswell", 256);
}

/// Each thread is made to need 4 GiB of address space, so that a limit on that decides how many can start.
#[test]
fn a_picture_is_drawn_on_the_threads_that_the_system_allows() {
    let expected = Sandbox::new().render("square.obj --size 80");
    for (limit, threads) in [("-v 3145728", 1), ("-v 7340032", 1), ("-v 15728640", 3)] {
        let sandbox = Sandbox::under(limit);
        let run = |arguments| {
            let output = sandbox.command(PROGRAM, arguments).env("RUST_MIN_STACK", (4u64 << 30).to_string()).output();
            let output = output.unwrap();
            assert!(output.status.success(), "{arguments} under {limit}: {}", text(&output.stderr));
            text(&output.stdout)
        };
        assert!(run("info --threads 8").contains(&format!("threads: {threads}\n")), "under {limit}");
        run("render square.obj --size 80 --threads 8 -o out.png");
        assert!(sandbox.picture("out.png") == expected, "under {limit}");
    }
}
