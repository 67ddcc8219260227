//! Sequences, many inputs, and shards of either.

use crate::sandbox::{SQUARE, Sandbox, text};

/// Red is the frame's number, and green its time in tenths of a second.
const CLOCK: &str = "@uniform static time: F32\n@uniform static frame: I32
    @fragment fn shade() -> Vec4 { vec4(frame as F32, 10.0 * time, 0.0, 255.0) / 255.0 }";

#[test]
fn frames_go_to_numbered_files_a_stream_or_one_file() {
    let sandbox = Sandbox::new();
    let run = |rest: &str| sandbox.write("clock.ql", CLOCK).run(&format!("render clock.ql --size 1 --fps 5 {rest}"));
    run("--frames 2..=3 -o frames/{frame}.png");
    assert_eq!(sandbox.list("frames"), ["0002.png", "0003.png"]);
    assert_eq!(sandbox.picture("frames/0003.png").pixels, [[3, 6, 0, 255]]);
    assert_eq!(run("--frames 2 --time 1 -o -").stdout, [0, 10, 0, 255, 1, 12, 0, 255]);

    let count =
        |name: &str, marker: &[u8]| sandbox.read(name).windows(marker.len()).filter(|&bytes| bytes == marker).count();
    run("--frames 3 -o clock.png");
    run("--frames 3 -o clock.gif");
    assert_eq!((count("clock.png", b"fcTL"), count("clock.gif", b"\x21\xf9\x04")), (3, 3));
}

#[test]
fn shards_of_frames_join_into_the_whole() {
    let sandbox = Sandbox::new();
    let raw = |shard: &str| {
        sandbox.write("clock.ql", CLOCK).run(&format!("render clock.ql --size 1 --frames 7 -o - {shard}")).stdout
    };
    assert_eq!(["1/3", "2/3", "3/3"].map(|shard| raw(&format!("--shard {shard}"))).concat(), raw(""));
    assert_eq!(raw("--shard 0/3"), raw("--shard 3/3"));
}

#[test]
fn a_turntable_goes_once_round() {
    let sandbox = Sandbox::new();
    sandbox.run(
        "render square.obj --size 9 --view front --turntable 8 -o %d.png --normals %d.npy --set camera_normals=true",
    );
    // The camera moves to the right, so the square's normal turns to the left.
    for (name, x) in [("0.npy", 0.0), ("1.npy", -0.5f32.sqrt()), ("7.npy", 0.5f32.sqrt())] {
        assert!((sandbox.floats(name)[3 * 40] - x).abs() < 1e-5, "{name}");
    }
    assert!(!sandbox.path("8.png").exists());
}

#[test]
fn a_batch_goes_on_past_a_bad_file_and_overwrites_none_of_its_own() {
    let sandbox = Sandbox::new();
    let triangle = "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid\n";
    sandbox
        .write("in/a.obj", SQUARE)
        .write("in/a.stl", triangle)
        .write("in/bad.obj", "f 1 2 3\n")
        .write("in/notes.txt", "");
    sandbox.write("in/deep/v1.2.obj", SQUARE).write("in/z.obj", SQUARE).write("in/._z.obj", "\0");
    let said = text(&sandbox.run_to(1, "render in --size 16 -o out").stderr);
    assert!(said.contains("bad.obj:1:") && said.contains("1 of 5"), "{said}");
    assert_eq!(sandbox.list("out"), ["a.obj.png", "a.stl.png", "deep", "z.png"]);
    assert_eq!(sandbox.picture("out/deep/v1.2.png"), sandbox.render("square.obj --size 16"));

    sandbox.run("render in --size 16 -o first/{name}.jpg --shard 1/3");
    sandbox.run("render in --size 16 -o second --shard 2/3");
    assert_eq!([sandbox.list("first"), sandbox.list("second")], [["a.obj.jpg", "deep"], ["a.stl.png", "z.png"]]);
}

#[test]
fn models_of_one_kind_share_a_pipeline() {
    let sandbox = Sandbox::new();
    let loader = qlpipe::scene::Loader::new(qlpipe::Renderer::new().unwrap());
    for name in ["square.obj", "other.obj"] {
        loader.load(&sandbox.write("other.obj", SQUARE.replace("-1", "-2")).path(name), &Default::default()).unwrap();
    }
    assert_eq!(loader.renderer().compilations(), 1);
}

#[test]
fn a_picture_never_replaces_the_texture_of_another_input() {
    let sandbox = Sandbox::new();
    sandbox.write("wood.obj", SQUARE).write("a.mtl", "newmtl a\nmap_Kd wood.png").write_png("wood.png", 1, &[[9; 4]]);
    sandbox.write("yard.obj", format!("mtllib a.mtl\nusemtl a\n{SQUARE}"));
    let texture = sandbox.read("wood.png");
    for inputs in ["wood.obj yard.obj", "wood.obj yard.obj --shard 1/2", "."] {
        let message = text(&sandbox.run_to(1, &format!("render {inputs} --size 4 -o .")).stderr);
        assert!(message.contains("yard.obj` is made from it"), "{message}");
        assert_eq!(sandbox.read("wood.png"), texture);
    }
    sandbox.run("render square.obj yard.obj --size 5 -o .");
    assert_eq!(sandbox.picture("yard.png").width, 5);
}

#[test]
fn two_spellings_of_one_output_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("sub/keep", "");
    for outputs in ["-o a.png --depth ./a.png", "-o sub/../a.png --ids a.png", "-o new/%d.png --ids ./new/%d.png"] {
        sandbox.refuses(2, &format!("render square.obj {outputs}"), &["two outputs"]);
    }
}
