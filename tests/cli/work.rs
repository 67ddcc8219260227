//! A scene that asks for days of work is refused before any of it is done.

use crate::sandbox::Sandbox;

#[test]
fn too_many_instances_vertices_or_pixels() {
    let sandbox = Sandbox::new();
    let square =
        |instances: u32| format!("[[draw]]\nshader = 'flat.ql'\nmesh = 'square.obj'\ninstances = {instances}\n");
    sandbox.write("count.ql", "@vertex fn place(@vertex_index at: I32) -> Vec4 { vec4(at as F32) }\n@fragment fn shade() -> Vec4 { vec4(1.0) }");
    for (scene, phrases) in [
        (square(4_000_000_000), &["a.toml:4:13", "4000000000 instances, over the limit of 268435456"][..]),
        (square(200_000_000).repeat(2), &["a.toml:8:13", "400000000 instances"]),
        (
            "draw = { shader = 'count.ql', vertices = 3000000, instances = 2000 }".to_owned(),
            &["a.toml:1:", "6000000000 vertices, over the limit of 4294967296"],
        ),
        ("draw = { shader = 'fill.ql', instances = 1000000 }".to_owned(), &["921600000000 pixels, over the limit"]),
    ] {
        sandbox.write("a.toml", scene).refuses(1, "render a.toml -o out.png", phrases);
    }
}

#[test]
fn too_many_frames_of_feedback() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "copy.ql",
        "@uniform static before: Texture2D\n@fragment fn shade() -> Vec4 { before.fetch(ivec2(0), 0) }",
    );
    sandbox.write("a.toml", "draw = { shader = 'copy.ql', uniforms.before.target = 'output' }");
    for options in
        ["--time 1e30", "--frame 100001", "--frames 2000000000 --shard 2/2", "--turntable 900000 --frame 800000"]
    {
        sandbox.refuses(1, &format!("render a.toml --size 1 {options} -o %d.png"), &["feedback", "100000 frames"]);
    }
    sandbox.refuses(1, "trace a.toml --pixel 0,0 --time 1e30", &["100000 frames"]);
    sandbox.refuses(1, "render a.toml --size 4096 --frame 90000 -o out.png", &["feedback", "pixels, over the limit"]);
    assert_eq!(sandbox.render("fill.ql --size 1 --time 1e30").middle(), [255; 4]);
}
