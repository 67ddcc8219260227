//! Each key of a draw reaches the pipeline.

use crate::sandbox::{Picture, Sandbox, assert_near};

/// A square over the whole image at depth `z`, whose red is `red` 255ths.
fn layer(z: f32, red: u8, rest: &str) -> String {
    let red = f32::from(red) / 255.0;
    format!(
        "[[draw]]\nshader = 'flat.ql'\nmesh = 'square.obj'\nmodel.translate = [0, 0, {z}]\n\
         uniforms.tint = [{red}, 0, 0, 1]\n{rest}\n"
    )
}

fn row(draws: &[String]) -> Vec<u8> {
    Sandbox::new().render_scene(&format!("size = [4, 1]\n{}", draws.concat())).reds()
}

fn inline(rest: &str) -> Picture {
    Sandbox::new().render_scene(&format!("size = [4, 4]\n[[draw]]\nshader = 'flat.ql'\n{rest}"))
}

#[test]
fn blending_and_write_masks() {
    // The source is (0.8, 0.4, 0, 0.25), and the destination (0.2, 0.4, 0.6, 0.8).
    let cases = [
        ("", [204, 102, 0, 64]),
        ("blend = 'alpha'", [89, 102, 115, 217]),
        ("blend = 'premultiplied'", [242, 178, 115, 217]),
        ("blend = 'add'", [255, 204, 153, 255]),
        ("blend.color = { src = 'dst', dst = 'zero' }", [41, 41, 0, 51]),
        (
            "blend = { color = { dst = 'one', operation = 'reverse-subtract' }, alpha = { operation = 'max' } }",
            [0, 0, 153, 204],
        ),
        ("blend.color.src = 'constant'\nblend_constant = [0.5, 1, 1, 0]", [102, 102, 0, 0]),
        ("write = 'ra'", [204, 102, 153, 64]),
    ];
    let draw = |(x, (keys, _)): (usize, &(&str, _))| {
        format!(
            "[[pass.draw]]\nshader = 'fill.ql'\nuniforms.tint = [0.8, 0.4, 0, 0.25]\nscissor = [{x}, 0, 1, 1]\n{keys}\n"
        )
    };
    let draws: String = cases.iter().enumerate().map(draw).collect();
    // A later pass copies the target, so that the picture has the values as they are stored.
    let copy = "@uniform static blended: Texture2D
        @fragment fn shade(@position pixel: Vec4) -> Vec4 { blended.sample(vec2(pixel.x / 8.0, 0.5)) }";
    let picture = Sandbox::new().write("copy.ql", copy).render_scene(&format!(
        "size = [8, 1]\ntarget.blended = {{}}\n[[draw]]\nshader = 'copy.ql'\nuniforms.blended.target = 'blended'\n\
         [[pass]]\ncolor = 'blended'\nclear = [0.2, 0.4, 0.6, 0.8]\n{draws}"
    ));
    cases.iter().zip(picture.pixels).for_each(|((_, wanted), found)| assert_near(found, *wanted));
}

#[test]
fn depth() {
    let at = |x: u32, rest: &str| format!("scissor = [{x}, 0, 1, 1]\n{rest}");
    let tests = [
        layer(0.5, 10, ""),
        layer(0.75, 20, &at(0, "")),
        layer(0.75, 30, &at(1, "depth = 'greater'")),
        layer(0.75, 40, &at(2, "depth = 'off'")),
        layer(0.5, 50, &at(3, "depth_bias.constant = -4")),
    ];
    assert_eq!(row(&tests), [10, 30, 40, 50]);
    let writes = [layer(0.25, 10, &at(0, "")), layer(0.25, 10, &at(1, "depth.write = false")), layer(0.5, 20, "")];
    assert_eq!(row(&writes), [10, 20, 20, 20]);
    assert_eq!(row(&["clear_depth = 0.4\n".to_owned(), layer(0.3, 10, &at(0, "")), layer(0.5, 20, "")]), [10, 0, 0, 0]);
}

#[test]
fn stencil() {
    let draws = [
        "clear_stencil = 4\n".to_owned(),
        layer(
            0.5,
            0,
            "depth = 'off'\nscissor = [0, 0, 2, 1]\nstencil = { pass = 'replace', reference = 3, write_mask = 1 }",
        ),
        layer(
            0.5,
            0,
            "depth = 'off'\nscissor = [1, 0, 2, 1]\nstencil = { front.pass = 'increment-clamp', back.pass = 'zero' }",
        ),
        layer(0.5, 99, "stencil = { compare = 'equal', reference = 5 }"),
    ];
    // The values are 5, 6, 5 and 4.
    assert_eq!(row(&draws), [99, 0, 99, 0]);
}

#[test]
fn culling_viewports_and_transforms() {
    assert_eq!(inline("mesh = 'square.obj'\ncull = 'back'").covered(), 16);
    assert_eq!(inline("mesh = 'square.obj'\ncull = 'front'").covered(), 0);
    assert_eq!(inline("mesh = 'square.obj'\nviewport = [1, 0, 2, 3]").shape(), [".##.", ".##.", ".##.", "...."]);
    let turned =
        "mesh = 'square.obj'\nmodel = { scale = [1, 0.25, 1], rotate = [0, 0, 90], translate = [0.75, 0.5, 0.5] }";
    assert_eq!(inline(turned).shape(), ["...#", "...#", "...#", "...."]);
}

#[test]
fn topologies() {
    let corners = "attributes.position = [[-1, 1, 0], [-1, 0, 0], [0, 1, 0], [0, 0, 0]]\n";
    assert_eq!(inline(&format!("{corners}topology = 'triangle-strip'")).shape(), ["##..", "##..", "....", "...."]);
    assert_eq!(inline(&format!("{corners}indices = [[0, 1, 2], [2, 1, 3]]")).covered(), 4);
    let points = "topology = 'points'\nattributes.position = [[-0.75, 0.75, 0], [0.25, -0.25, 0]]";
    assert_eq!(inline(points).shape(), ["#...", "....", "..#.", "...."]);
    let lines = "topology = 'line-strip'\nindices = [0, 1, 'restart', 2, 3]\n\
                 attributes.position = [[-2, 0.75, 0], [2, 0.75, 0], [-2, -0.25, 0], [2, -0.25, 0]]";
    assert_eq!(inline(lines).shape(), ["####", "....", "####", "...."]);
}

#[test]
fn counted_vertices_and_instance_attributes() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "dots.ql",
        "struct Dot { @position clip: Vec4, @flat level: U32 }
        @vertex fn place(@vertex_index index: I32, start: F32, level: U32) -> Dot {
            Dot { clip: vec4(start + 0.5 * index as F32, 0.0, 0.0, 1.0), level }
        }
        @fragment fn shade(dot: Dot) -> Vec4 { vec4(dot.level as F32 / 255.0) }",
    );
    let scene = "size = [4, 1]\n[[draw]]\nshader = 'dots.ql'\ntopology = 'points'\nvertices = 2\n\
                 instance_attributes = { start = [-0.75, 0.25], level = [7, 9] }";
    assert_eq!(sandbox.render_scene(scene).reds(), [7, 7, 9, 9]);
}

#[test]
fn samples() {
    // The square's edge runs down the middle of the pixel, with half of each pattern's samples on either side.
    let sandbox = Sandbox::new();
    let scene =
        "size = [1, 1]\nsamples = 4\n[[draw]]\nshader = 'flat.ql'\nmesh = 'square.obj'\nmodel.translate = [-1, 0, 0]";
    assert_near(sandbox.render_scene(scene).middle(), [255, 255, 255, 128]);
    assert_eq!(sandbox.render("scene.toml --samples 1").middle(), [0; 4]);
}
