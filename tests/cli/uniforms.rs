//! Values and textures from a scene file and from `--set`.

use qlpipe::scene::image::Samples;

use crate::sandbox::{Sandbox, assert_near};

#[test]
fn standard_uniforms() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "clock.ql",
        "@uniform static resolution: Vec2\n@uniform static time: F32\n@uniform static frame: I32
        @fragment fn shade() -> Vec4 { vec4(resolution, time, frame as F32) }",
    );
    sandbox.run("render clock.ql --size 2x1 --time 1.5 --frame 5 --fps 10 --bit-depth 32 -o out.npy");
    assert_eq!(sandbox.floats("out.npy")[..4], [2.0, 1.0, 2.0, 5.0]);
}

#[test]
fn aggregates() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "sum.ql",
        "struct Lamp { at: IVec2, on: Bool }
        enum Shape { Dot, Ring(F32), Box { width: F32 } }
        @uniform static lamps: [Lamp; 2]
        @uniform static shapes: Slice[Shape]
        @uniform static turn: Mat2
        @uniform static pair: (U8, F32)
        @fragment fn shade() -> Vec4 {
            var total = 0.0
            for i in 0..shapes.len() {
                total += match shapes[i] { Shape.Dot => 1.0, Shape.Ring(r) => r, Shape.Box { width } => 2.0 * width }
            }
            vec4(if lamps[1].on { lamps[1].at.y as F32 } else { 0.0 }, total, turn[1].x, pair[0] as F32 + pair[1])
        }",
    );
    sandbox.write(
        "scene.toml",
        "size = [1, 1]\nformat = 'rgba32-float'\n[[draw]]\nshader = 'sum.ql'\n[draw.uniforms]
        lamps = [{ at = [1, 2], on = false }, { at = [3, -4], on = true }]
        shapes = ['Dot', { Ring = 10 }, { Box = { width = 100 } }]
        turn = [[1, 2], [3, 4]]
        pair = [0xff, 0.5]",
    );
    sandbox.run("render scene.toml -o out.npy");
    assert_eq!(sandbox.floats("out.npy"), [-4.0, 211.0, 3.0, 255.5]);
    sandbox
        .run("render scene.toml -o out.npy --set shapes=[{Ring=7}] --set turn=0,0,.5,0 --set pair=1,1 --set pair=2,2");
    assert_eq!(sandbox.floats("out.npy"), [-4.0, 7.0, 0.5, 4.0]);
    sandbox.refuses(1, "render scene.toml -o out.npy --set pair=256,0", &["from 0 to 255"]);
}

/// The first channel of a texture that is read by `call`, and bound by `binding`.
fn read(sandbox: &Sandbox, ty: &str, call: &str, binding: &str) -> f32 {
    sandbox.write("read.ql", format!("@uniform static t: {ty}\n@fragment fn shade() -> Vec4 {{ vec4(t.{call}) }}"));
    sandbox.write("scene.toml", format!("size = [1, 1]\n[[draw]]\nshader = 'read.ql'\nuniforms.t = {binding}"));
    sandbox.run("render scene.toml --bit-depth 32 -o out.npy");
    sandbox.floats("out.npy")[0]
}

#[test]
fn textures() {
    let sandbox = Sandbox::new();
    sandbox.write_png("four.png", 2, &[0, 51, 102, 255].map(|red| [red, 0, 0, 255]));
    sandbox.write_image("bright.exr", 1, Samples::F32([7.5, 0.0, 0.0, 1.0][..].into()), 1);
    sandbox.write_png("grey.jpg", 1, &[[102, 102, 102, 255]]);
    sandbox.write("bright.hdr", b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x00\x00\x83");
    for (call, keys, wanted) in [
        ("sample(vec2(0.6, 0.25))", "image = 'four.png', filter = 'nearest'", 0.2),
        ("sample(vec2(0.5, 0.25))", "image = 'four.png', filter = 'bilinear'", 0.1),
        ("sample_level(vec2(0.25), 1.0)", "image = 'four.png'", 0.4),
        ("sample_grad(vec2(0.25), vec2(1.0, 0.0), vec2(0.0, 0.01))", "image = 'four.png', anisotropy = 8", 0.1),
        ("sample(vec2(1.25, 1.75))", "image = 'four.png', wrap = ['repeat', 'clamp']", 0.4),
        ("sample(vec2(1.25, 1.75))", "image = 'four.png', wrap = 'mirror'", 0.2),
        ("sample(vec2(0.25, 0.75))", "image = 'four.png', srgb = true", 0.1329),
        ("sample(vec2(0.5))", "image = 'bright.exr'", 7.5),
        ("sample(vec2(0.5))", "image = 'bright.hdr'", 4.0),
        ("sample(vec2(0.5))", "image = 'grey.jpg'", 0.4),
        ("sample_compare(vec2(0.5), 9.0)", "image = 'bright.exr'", 0.0),
        ("sample_compare(vec2(0.5), 9.0)", "image = 'bright.exr', compare = 'greater'", 1.0),
    ] {
        let found = read(&sandbox, "Texture2D", call, &format!("{{ {keys} }}"));
        assert!((found - wanted).abs() < 0.005, "{call} with {keys} is {found}, not {wanted}");
    }
}

#[test]
fn cubes_and_textures_from_the_command_line() {
    let sandbox = Sandbox::new();
    (0..6).for_each(|face| _ = sandbox.write_png(&format!("{face}.png"), 1, &[[51 * face, 0, 0, 255]]));
    let cube = "{ cube = ['0.png', '1.png', '2.png', '3.png', '4.png', '5.png'] }";
    assert!((read(&sandbox, "TextureCube", "sample(vec3(0.0, -1.0, 0.0))", cube) - 0.6).abs() < 1e-3);

    sandbox.write("show.ql", "@uniform static t: Texture2D\n@fragment fn shade() -> Vec4 { t.sample(vec2(0.5)) }");
    assert_near(sandbox.render("show.ql --size 1 --set t=2.png").middle(), [102, 0, 0, 255]);
    sandbox.refuses(1, "render show.ql -o none.png", &["show.ql:1:", "`t`"]);
}
