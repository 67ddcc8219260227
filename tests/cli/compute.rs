//! Dispatches, buffers, storage images and occlusion counts in scene files.

use qlpipe::Renderer;
use qlpipe::scene::{Frame, Loader, Settings};

use crate::sandbox::{Sandbox, text};

/// Adds `gain * (frame + 1)` to each element.
const ADD: &str = "@uniform static sums: Buffer[I32]
    @uniform static frame: I32
    @uniform static gain: I32 = 1
    @compute @workgroup_size(4) fn add(@global_id id: I32) { if id < sums.len() { sums[id] += gain * (frame + 1) } }";

const SUMS: &str = "buffer.sums = [0, 10, 20, 30, 40]\ndispatch = { shader = 'add.ql', invocations.buffer = 'sums' }\n";

fn with_sums() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("add.ql", ADD).write("sums.toml", SUMS);
    sandbox
}

#[test]
fn a_buffer_is_kept_from_frame_to_frame_in_every_shard() {
    let sandbox = with_sums();
    for shard in 1..=2 {
        sandbox.run(&format!("render sums.toml --frames 5 --shard {shard}/2 --set gain=2 --save sums=%d.npy"));
    }
    for frame in 0..5 {
        let added = (frame + 1) * (frame + 2);
        assert_eq!(sandbox.words(&format!("{frame}.npy"), "<i4"), [0, 10, 20, 30, 40].map(|start| start + added));
    }
    sandbox.write("fresh.toml", SUMS.replace("[0, 10, 20, 30, 40]", "{ values = [7], keep = false }"));
    sandbox.run("render fresh.toml --frames 999998..1000000 --save sums=%d.npy");
    assert_eq!(sandbox.words("999999.npy", "<i4"), [1_000_007]);
    sandbox.run("render sums.toml fresh.toml --save sums=batch/{name}.npy --set sums=5,6");
    assert_eq!([sandbox.words("batch/sums.npy", "<i4"), sandbox.words("batch/fresh.npy", "<i4")], [[6, 7]; 2]);
    assert!(text(&sandbox.run("bench sums.toml --frames 2 --json").stdout).contains("frame_ms"));
    assert_eq!(text(&sandbox.run("check sums.toml").stderr), "");
}

#[test]
fn a_frame_is_the_same_when_it_is_drawn_again_or_gone_back_to() {
    let sandbox = with_sums();
    let mut scene =
        Loader::new(Renderer::new().unwrap()).load(&sandbox.path("sums.toml"), &Settings::default()).unwrap();
    assert!(scene.has_feedback() && !scene.has_picture());
    for is_final in [false, true] {
        for number in [0, 0, 3, 3, 3, 4, 4, 1, 6, 0] {
            scene.render(&Frame { number, is_final, ..Frame::new([1, 1].into()) }).unwrap();
            assert_eq!(scene.buffer("sums").unwrap().read::<u32>()[1], 10 + (number + 1) * (number + 2) / 2);
        }
    }
    // Only the frame that is drawn again sees the change.
    let frame = Frame { number: 2, ..Frame::new([1, 1].into()) };
    scene.render(&frame).unwrap();
    scene.set("gain", 100).unwrap();
    scene.render(&frame).unwrap();
    assert_eq!(scene.buffer("sums").unwrap().read::<u32>()[0], 1 + 2 + 300);
}

#[test]
fn a_histogram_of_a_target_is_drawn_by_a_later_pass() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "histogram.ql",
        "@uniform static picture: Texture2D
        @uniform static bins: Buffer[U32]
        @uniform static resolution: Vec2
        @compute @workgroup_size(8, 8) fn count(@global_id id: IVec2) {
            if all(less_than(vec2(id), resolution)) { atomic_add(bins[(picture.fetch(id).r * 3.0) as I32], 1) }
        }
        @fragment fn show(@position pixel: Vec4) -> Vec4 { vec4(bins[pixel.x as I32] as F32 / 255.0) }",
    );
    sandbox.write(
        "scene.toml",
        "size = [4, 1]\ntarget.small.size = [11, 9]\nbuffer.bins = { length = 4, keep = false }
        [[pass]]\ncolor = 'small'\ndraw = { shader = 'fill.ql', scissor = [0, 0, 5, 3] }
        [[dispatch]]\nshader = 'histogram.ql'\ninvocations.target = 'small'\nuniforms.picture.target = 'small'
        [[draw]]\nshader = 'histogram.ql'",
    );
    assert_eq!(sandbox.render("scene.toml --frames 1..2").reds(), [11 * 9 - 15, 0, 0, 15]);
    assert!(text(&sandbox.run("trace scene.toml --frame 2 --pixel 3,0").stdout).contains("output = (15, 15, 15, 15)"));
}

#[test]
fn a_target_is_a_storage_image() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "grow.ql",
        "@uniform static image: Image2D
        @compute @workgroup_size(2, 2) fn grow(@global_id id: IVec2) {
            image.store(id, image.load(id) + vec4(id.x as F32 + 1.0, 0.0, 0.0, 0.0) / 255.0)
        }",
    );
    let scene = |keep| {
        format!("size = [3, 1]\nclear = [0.2, 0, 0]\ndraw = {{ shader = 'fill.ql', scissor = [1, 0, 1, 1] }}
        dispatch = {{ shader = 'grow.ql', invocations.target = 'output', uniforms.image = {{ target = 'output', keep = {keep} }} }}")
    };
    assert_eq!(sandbox.write("a.toml", scene(false)).render("a.toml --frame 900000").reds(), [52, 255, 54]);
    assert_eq!(sandbox.write("a.toml", scene(true)).render("a.toml --frame 3").reds(), [4, 255, 12]);
}

#[test]
fn occlusion_counts_go_into_a_buffer() {
    let sandbox = Sandbox::new();
    let draw = |index, scale, z| {
        format!(
            "[[draw]]\nshader = 'flat.ql'\nmesh = 'square.obj'\nocclusion = {{ buffer = 'seen', index = {index} }}
        model = {{ scale = {scale}, translate = [0, 0, {z}] }}\n"
        )
    };
    let draws = [draw(0, 0.5, 0.2), draw(2, 1.0, 0.5), draw(1, 1.0, 0.7)].concat();
    sandbox.write("a.toml", format!("size = [8, 8]\nbuffer.seen = [9, 9, 9, 9]\n{draws}"));
    sandbox.run("render a.toml --frame 900000 --save seen=seen.npy");
    assert_eq!(sandbox.words("seen.npy", "<u8"), [16, 0, 0, 0, 48, 0, 9, 0]);
}

#[test]
fn a_dispatch_prints_and_faults_at_its_line() {
    let sandbox = with_sums();
    sandbox.write(
        "check.ql",
        "@uniform static iteration: I32\n@compute @workgroup_size(2) fn check(@global_id id: I32) {
            if id == 3 { print(iteration * 10) }\nassert(id < 2 || iteration < 5)\n}",
    );
    let scene = |count| {
        format!(
            "repeat = {count}\nbuffer.sums.length = 1\ndispatch = [{{ shader = 'add.ql', workgroups = 1 }}, {{ shader = 'check.ql', workgroups = 2 }}]"
        )
    };
    let printed =
        text(&sandbox.write("a.toml", scene(5)).run("render a.toml --print-limit 2 --save sums=a.npy").stderr);
    assert!(
        printed.contains("check.ql:3:26: iteration 1, invocation 1 of workgroup 1,0,0: 10\n")
            && !printed.contains(": 20"),
        "{printed}"
    );
    let phrases = ["check.ql:4:1", "invocation 0 of workgroup 1,0,0 of dispatch 1, in iteration 5"];
    sandbox.write("a.toml", scene(6)).refuses(1, "render a.toml --save sums=b.npy", &phrases);
}

#[test]
fn bad_dispatches_and_buffers_are_refused_at_their_line() {
    let sandbox = with_sums();
    sandbox.write("floats.ql", "@uniform static sums: Buffer[F32]\n@fragment fn shade() -> Vec4 { vec4(sums[0]) }");
    let with_buffer = |buffer: &str| SUMS.replace("[0, 10, 20, 30, 40]", buffer);
    let with_grid = |grid: &str| SUMS.replace("invocations.buffer = 'sums'", grid);
    for (scene, phrases) in [
        (with_buffer("[1.5]"), &["a.toml:1:16", "a whole number"][..]),
        (with_buffer("100"), &["a.toml:1:15", "`{ length = N }`"]),
        (with_buffer("{ keep = true }"), &["a.toml:1:", "needs a `length`"]),
        (with_buffer("{ length = 1, file = 'a.npy' }"), &["a.toml:1:", "`file` cannot be used with `length`"]),
        (with_buffer("{ length = [4000000000, 4000000000, 9] }"), &["a.toml:1:", "over the limit"]),
        (with_buffer("{ length.buffer = 'sums' }"), &["a.toml:1:", "its own length from another"]),
        (with_buffer("'absent.npy'"), &["a.toml:1:15", "absent.npy"]),
        (with_grid("invocations.buffer = 'sum'"), &["a.toml:2:", "did you mean `sums`"]),
        (with_grid("uniforms.gain = 1"), &["a.toml:2:", "needs `invocations` or `workgroups`"]),
        (with_grid("workgroups = [1, 1, 1, 1]"), &["a.toml:2:", "one, two or three"]),
        (with_grid("workgroups = [1000000, 1000000]"), &["a.toml:2:", "4000000000000 invocations, over the limit"]),
        (with_grid("workgroups = 4000000000"), &["a.toml:2:", "too many to number"]),
        (SUMS.replace("add.ql", "fill.ql"), &["a.toml:2:23", "no `@compute` function"]),
        (format!("{SUMS}draw.shader = 'add.ql'"), &["a.toml:3:15", "goes in a `dispatch`"]),
        (format!("{SUMS}draw.shader = 'floats.ql'"), &["floats.ql:1:", "a buffer of I32"]),
        (format!("{SUMS}buffer.spare.length = 1"), &["a.toml:3:", "no shader has this buffer"]),
        (format!("{SUMS}buffer.output.length = 1"), &["a.toml:3:", "the name of a target"]),
        (
            format!("{SUMS}draw = {{ shader = 'fill.ql', occlusion = {{ buffer = 'sums', index = 5 }} }}"),
            &["a.toml:3:", "no element 5"],
        ),
        ("dispatch = { shader = 'add.ql', workgroups = 1 }".to_owned(), &["add.ql:1:", "`[buffer.sums]`"]),
    ] {
        sandbox.write("a.toml", scene).refuses(1, "render a.toml --save sums=out.npy", phrases);
    }
    sandbox.write("a.toml", with_buffer("[1.5]")).refuses(1, "check a.toml", &["a.toml:1:16"]);
    assert!(text(&sandbox.run_to(1, "check a.toml --json").stdout).contains(r#""column":16"#));
    sandbox.refuses(1, "render add.ql -o out.png", &["only a `@compute`", "buffer.sums.length", "--save sums="]);
    sandbox.refuses(1, "render sums.toml -o out.png", &["draws no picture", "--save"]);
    sandbox.refuses(1, "render sums.toml --save sums=out.png", &["is a buffer", ".npy"]);
    sandbox.refuses(1, "render sums.toml --save sum=out.npy", &["did you mean `sums`"]);
    sandbox.refuses(1, "render sums.toml --frame 100001 --save sums=out.npy", &["feedback"]);
}

#[test]
fn the_example_s_particles_stay_near_the_attractor() {
    let sandbox = Sandbox::new();
    sandbox.copy("examples/particles");
    let run = "render particles.toml --size 64 --frame 30 --set positions={length=500} --save positions=a.npy -o a.png";
    assert_eq!(text(&sandbox.run(run).stderr), "");
    let positions = sandbox.floats("a.npy");
    assert!(
        positions.len() == 1500 && positions.iter().all(|it| it.abs() < 2.5) && positions.iter().any(|it| *it > 1.0)
    );
    assert!(sandbox.picture("a.png").reds().iter().filter(|&&red| red > 0).count() > 50);
}
