//! Passes that repeat, the uniforms that count iterations and frames, and traces of chosen passes.

use qlpipe::Renderer;
use qlpipe::scene::{Frame, Loader, Scene, Settings};

use crate::sandbox::{Sandbox, text};

/// Appends `digit + iteration` to a decimal number.
const APPEND: &str = "@uniform static before: Texture2D
    @uniform static iteration: I32
    @uniform static digit: I32 = 1
    @fragment fn shade() -> F32 { 10.0 * before.fetch(ivec2(0)).r + (digit + iteration) as F32 }";

const START: &str = "size = [2, 1]\ntarget.x = { format = 'r32-float', size = [3, 1] }\ndraw.shader = 'fill.ql'\n[[pass]]\ncolor = 'x'\n";

fn append(more: &str) -> String {
    format!("color = 'x'\ndraw = {{ shader = 'append.ql', uniforms.before.target = 'x'{more} }}\n")
}

fn with_scene(passes: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("append.ql", APPEND).write("a.toml", format!("{START}{passes}"));
    sandbox
}

fn numbers(passes: &str) -> Vec<f32> {
    let sandbox = with_scene(passes);
    sandbox.run("render a.toml --frame 900000 --save x=x.npy");
    sandbox.floats("x.npy")
}

#[test]
fn a_pass_and_a_group_read_their_last_iteration() {
    assert_eq!(numbers(&format!("[[pass]]\nrepeat = 5\n{}", append(""))), [12345.0; 3]);
    assert_eq!(
        numbers(&format!("clear = 7\n[[pass]]\nrepeat = 3\n{}", append(", scissor = [0, 0, 1, 1]"))),
        [7123.0, 7.0, 7.0]
    );
    let (outer, inner) = (append(", uniforms.digit = 7"), append(""));
    assert_eq!(
        numbers(&format!("[[pass]]\nrepeat = 2\n[[pass.pass]]\n{outer}[[pass.pass]]\nrepeat = 2\n{inner}")),
        [712_812.0; 3]
    );
}

#[test]
fn only_a_pass_s_own_clear_is_repeated() {
    let sandbox = Sandbox::new();
    let pass = "repeat = 3\ndraw = { shader = 'fill.ql', uniforms.tint = [0.2, 0, 0, 0], blend = 'add' }";
    assert_eq!(sandbox.render_scene(&format!("size = [1, 1]\nclear = [0.2, 0, 0]\n{pass}")).reds(), [204]);
    assert_eq!(sandbox.render_scene(&format!("size = [1, 1]\n[[pass]]\nclear = [0.2, 0, 0]\n{pass}")).reds(), [102]);
}

#[test]
fn repeated_dispatches_make_pascal_s_triangle() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "row.ql",
        "@uniform static old: Buffer[U32]\n@uniform static row: Buffer[U32]
        @uniform static before: UTexture2D\n@uniform static after: UImage2D
        @compute @workgroup_size(1) fn next(@global_id id: I32) {
            row[id] = old[id] + if id > 0 { old[id - 1] } else { 0 }
            after.store(ivec2(id, 0), if id > 0 { before.fetch(ivec2(id, 0)) + before.fetch(ivec2(id - 1, 0)) } else { uvec4(1) })
        }",
    );
    sandbox.write(
        "a.toml",
        "buffer.row = [1, 0, 0, 0, 0, 0, 0]\ntarget.x = { format = 'r32-uint', size = [7, 1] }\n[[pass]]\nrepeat = 3
        [[pass.dispatch]]\nshader = 'row.ql'\nworkgroups.buffer = 'row'
        uniforms = { old.copy_of = 'row', before.target = 'x', after.target = 'x' }",
    );
    sandbox.run("render a.toml --frame 1 --save row=row.npy --save x=x.npy");
    assert_eq!(sandbox.words("row.npy", "<u4"), [1, 6, 15, 20, 15, 6, 1]);
    assert_eq!(sandbox.words("x.npy", "<u4"), [1, 5, 10, 10, 5, 1, 0]);
}

#[test]
fn bad_repeats_are_refused_at_their_line() {
    for (passes, phrases) in [
        ("repeat = 0", &["a.toml:6:10", "from 1 to"][..]),
        ("[[pass]]\nrepeat = 2000\n[[pass.pass]]\nrepeat = 2000", &["a.toml:7:10", "passes, over the limit"]),
        ("[[pass]]\ncolor = 'x'\n[[pass.pass]]", &["a.toml:7:1", "takes only `repeat`"]),
        (
            "repeat = 1000000\ndraw = { shader = 'append.ql', instances = 1000 }",
            &["a.toml:7:", "instances, over the limit"],
        ),
    ] {
        with_scene(passes).refuses(1, "render a.toml -o out.png", phrases);
    }
}

#[test]
fn any_pass_and_iteration_can_be_traced() {
    let sandbox = with_scene(&format!("[[pass]]\nrepeat = 4\n{}", append("")));
    let trace = |options: &str| text(&sandbox.run(&format!("trace a.toml {options}")).stdout);
    let last = trace("--pixel 2,0 --drawing x");
    assert!(
        last.contains("pass 0, pixel 2,0") && last.contains("pass 1, iteration 3,") && last.ends_with("x = (1234.0)\n"),
        "{last}"
    );
    let second = trace("--pixel 2,0 --pass 1 --iteration 1");
    assert!(second.starts_with("pass 1, iteration 1, pixel 2,0") && second.ends_with("x = (12.0)\n"), "{second}");
    sandbox.refuses(1, "trace a.toml --pixel 0,0 --pass 3", &["no pass 3: the last is 2"]);
    sandbox.refuses(1, "trace a.toml --pixel 0,0 --pass 1 --iteration 4", &["no iteration 4: the last is 3"]);
    sandbox.refuses(1, "trace a.toml --pixel 3,0 --pass 1", &["no pixel 3,0 in pass 1, which is 3x1"]);
    sandbox.refuses(1, "trace a.toml --pixel 0,0 --pass 2 --drawing x", &["pass 2 does not draw `x`"]);

    sandbox.write(
        "a.toml",
        "target.shadow = { format = 'depth', size = [16, 16] }\ndraw.shader = 'fill.ql'\n[[pass]]\ndepth = 'shadow'
        draw = { shader = 'flat.ql', mesh = 'square.obj', model.translate = [0, 0, 0.25] }",
    );
    assert!(trace("--size 4 --pixel 12,5 --drawing shadow").ends_with("shadow = (0.25)\n"));
}

const COUNTS: &str =
    "@uniform static still_frames: I32\n@uniform static time_step: F32\n@uniform static gain: F32 = 1.0
    @fragment fn shade() -> Vec4 { vec4(still_frames as F32, time_step, gain, 1.0) }";

#[test]
fn still_frames_restart_when_anything_changes() {
    let sandbox = Sandbox::new();
    sandbox.write("counts.ql", COUNTS);
    let counts = |options: &str| {
        sandbox.run(&format!("render counts.ql --size 1 --bit-depth 32 {options} -o a.npy"));
        sandbox.floats("a.npy")[..2].to_vec()
    };
    assert_eq!(
        [counts("--fps 8"), counts("--frame 5 --fps 4"), counts("--turntable 9 --frame 5")],
        [[0.0, 0.125], [5.0, 0.25], [0.0, 0.0]]
    );

    let settings = Settings { is_deep: true, ..Settings::default() };
    let scene = &mut Loader::new(Renderer::new().unwrap()).load(&sandbox.path("counts.ql"), &settings).unwrap();
    let count = |scene: &mut Scene, number, side: u32, gain: f32, turn| {
        let size = [side, side].into();
        scene.set("gain", gain).unwrap();
        scene.render(&Frame { number, camera: Some(scene.camera(size).orbit(turn, 0.0)), ..Frame::new(size) }).unwrap();
        scene.image("output").unwrap().floats()[0]
    };
    let frames = [
        (3, 1, 1.0, 0.0),
        (4, 1, 2.0, 0.0),
        (6, 1, 2.0, 0.0),
        (6, 1, 2.0, 5.0),
        (7, 1, 2.0, 5.0),
        (8, 2, 2.0, 5.0),
        (2, 2, 2.0, 5.0),
    ];
    assert_eq!(
        frames.map(|(number, side, gain, turn)| count(scene, number, side, gain, turn)),
        [3.0, 0.0, 2.0, 0.0, 1.0, 0.0, 2.0]
    );
}

#[test]
fn a_shader_keeps_its_own_use_of_the_newer_names_and_is_warned_of_unset_uniforms() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "own.ql",
        "@uniform static time_step: F32 = 0.2\n@uniform static iteration: F32\n@uniform static still_frames: I32
        @uniform static spare: F32\n@uniform static unused: Texture2D\n@uniform static idle: Buffer[F32]
        fn never() -> Vec4 { unused.sample(vec2(spare, idle[0])) }
        @fragment fn shade() -> Vec4 { vec4(time_step, iteration, still_frames as F32 / 255.0, 1.0) }",
    );
    let said = text(&sandbox.run("render own.ql --size 1 --frame 900000 --set still_frames=9 -o a.png").stderr);
    assert_eq!(sandbox.picture("a.png").pixels, [[51, 0, 9, 255]]);
    assert!(said.contains("nothing sets `iteration`") && said.contains("own.ql:2:"), "{said}");
    assert_eq!(said.matches("warning").count(), 1, "{said}");
    assert_eq!(text(&sandbox.run("render own.ql --size 1 --set iteration=1 -o a.png").stderr), "");
    assert!(
        text(&sandbox.write("a.toml", "draw.shader = 'own.ql'").run("check a.toml").stderr)
            .contains("nothing sets `iteration`")
    );
}
