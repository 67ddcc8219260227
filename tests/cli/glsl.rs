//! GLSL with a `main`, as glslViewer, WebGL and OpenGL run it.

use crate::sandbox::{Sandbox, assert_near, text};

const CORNERS: [[u8; 4]; 4] = [[10, 0, 0, 255], [20, 0, 0, 255], [30, 0, 0, 255], [40, 0, 0, 255]];

#[test]
fn the_book_of_shaders_runs_unedited() {
    let sandbox = Sandbox::new();
    sandbox
        .write("lib/half.glsl", "#pragma once\n#include \"../lib/half.glsl\"\nfloat halve(float x) { return x / 2.; }");
    sandbox.write(
        "a.frag",
        "#extension GL_OES_standard_derivatives : require
        #ifdef GL_ES\nprecision mediump float;\n#endif
        #include \"lib/half.glsl\"
        uniform vec2 u_resolution, u_mouse;
        uniform float u_time;
        uniform struct { bool is_on; float levels[2]; } lamp;
        void main() {
            vec2 st = gl_FragCoord.xy / u_resolution + u_mouse;
            gl_FragColor = vec4(st, halve(u_time), lamp.is_on ? lamp.levels[1] : 0.);
        }",
    );
    let picture = sandbox.render("a.frag --size 2 --time 0.4 --set lamp={is_on=true,levels=[0,0.6]}");
    assert_near(picture.at(0, 0), [64, 191, 51, 153]);
    assert_near(picture.at(1, 1), [191, 64, 51, 153]);
}

#[test]
fn a_texture_gives_its_size_to_the_uniform_named_after_it() {
    let sandbox = Sandbox::new();
    sandbox.write_png("a.png", 4, &CORNERS).write(
        "a.frag",
        "uniform sampler2D u_tex0; uniform vec2 u_tex0Resolution;
        void main() { gl_FragColor = vec4(u_tex0Resolution / 255., texture2D(u_tex0, vec2(0)).ba); }",
    );
    assert_eq!(sandbox.render("a.frag --size 1 --set u_tex0=a.png").pixels, [[4, 1, 0, 255]]);
    let arguments = "a.frag --size 1 --set u_tex0=a.png --set u_tex0Resolution=8,9";
    assert_eq!(sandbox.render(arguments).pixels, [[8, 9, 0, 255]]);
}

#[test]
fn an_unbound_buffer_is_reported_at_its_block() {
    let source = "#version 430\nbuffer Counts { uint counts[]; };\nvoid main() { gl_FragColor = vec4(counts[0]); }";
    Sandbox::new().write("a.frag", source).refuses(1, "render a.frag --size 1 -o a.png", &["`Counts`", "a.frag:2:8"]);
}

#[test]
fn a_varying_with_no_vertex_stage_is_the_meshs_own() {
    let sandbox = Sandbox::new();
    sandbox.write_png("a.png", 2, &CORNERS).write(
        "a.frag",
        "uniform sampler2D texture; varying vec2 v_texcoord;
        void main() { gl_FragData[0] = texture2D(texture, v_texcoord); }",
    );
    assert_eq!(sandbox.render("a.frag --size 2 --set texture=a.png").pixels, CORNERS);
    let uvs = "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4";
    sandbox.write("a.obj", format!("v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\n{uvs}"));
    let camera = "camera = { eye = [0, 0, 3], target = [0, 0, 0], height = 2 }";
    let draw = "[[draw]]\nshader = 'a.frag'\nmesh = 'a.obj'\nuniforms.texture = 'a.png'";
    assert_eq!(sandbox.render_scene(&format!("size = [2, 2]\n{camera}\n{draw}")).pixels, CORNERS);
    sandbox.write("normals.frag", "varying vec3 v_normal; void main() { gl_FragColor = vec4(v_normal, 1); }");
    assert_eq!(sandbox.render("square.obj --shader normals.frag --size 16").middle(), [0, 0, 255, 255]);
}

#[test]
fn stages_are_linked_by_name_and_depth_is_opengls() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.vert",
        "attribute vec4 a_position; uniform float z; varying mat2 unused; varying float first, second;
        void main() { unused = mat2(1); first = .2; second = a_position.y; gl_Position = vec4(a_position.xy, z, 1); }",
    );
    sandbox.write(
        "a.frag",
        "#version 300 es\nin float second; in float first; out vec4 color;
        void main() { color = vec4(first, second, gl_FragCoord.z, gl_FrontFacing); }",
    );
    for input in ["a.frag", "a.vert --mesh square.obj"] {
        let picture = sandbox.render(&format!("{input} --size 1x2 --set z=-0.6"));
        assert_near(picture.at(0, 0), [51, 128, 51, 255]);
        assert_near(picture.at(0, 1), [51, 0, 51, 255]);
    }
    assert_eq!(sandbox.render("a.frag --size 2 --set z=-1.1").covered(), 0);
}

#[test]
fn the_scenes_camera_gives_the_depths_that_qlang_gets() {
    let sandbox = Sandbox::new();
    let uniforms = ["model", "view", "projection"].map(|name| format!("@uniform static {name}: Mat4\n")).concat();
    let stages = "@vertex fn place(position: Vec3) -> Vec4 { projection * view * model * vec4(position, 1) }
        @fragment fn shade(@position at: Vec4) -> Vec4 { vec4(at.z, 0, 0, 1) }";
    sandbox
        .write("a.ql", uniforms + stages)
        .write("a.frag", "void main() { gl_FragColor = vec4(gl_FragCoord.z, 0, 0, 1); }");
    let draw = |shader| {
        let camera = "camera = { eye = [1, 0, 3], target = [0, 0, 0], near = 2, far = 5 }";
        let model = "model = { translate = [0, 0.5, 0], scale = 0.7 }";
        sandbox.render_scene(&format!(
            "size = [8, 8]\n{camera}\n[[draw]]\nshader = '{shader}'\nmesh = 'square.obj'\n{model}"
        ))
    };
    let expected = draw("a.ql");
    assert!((10..50).contains(&expected.covered()));
    for product in ["u_modelViewProjectionMatrix", "projectionMatrix * modelViewMatrix", "projection * view * model"] {
        let (names, main) = (product.replace('*', ","), format!("gl_Position = {product} * vec4(inPosition, 1);"));
        sandbox.write("a.vert", format!("uniform mat4 {names}; in vec3 inPosition; void main() {{ {main} }}"));
        draw("a.frag").pixels.iter().zip(&expected.pixels).for_each(|(found, wanted)| assert_near(*found, *wanted));
    }
}

#[test]
fn vulkans_glsl_counts_from_the_top() {
    let sandbox = Sandbox::new();
    sandbox.write_png("a.png", 2, &CORNERS).write(
        "a.frag",
        "#version 450
        layout(push_constant) uniform Constants { vec2 resolution; };
        layout(set = 0, binding = 0) uniform texture2D image;
        layout(set = 0, binding = 1) uniform sampler linear;
        layout(location = 0) out vec4 color;
        void main() { color = texture(sampler2D(image, linear), gl_FragCoord.xy / resolution); color.g = gl_FragCoord.y - .5; }",
    );
    let picture = sandbox.render("a.frag --size 2 --set image=a.png");
    assert_eq!([picture.at(0, 0), picture.at(1, 1)], [[10, 0, 0, 255], [40, 255, 0, 255]]);
}

#[test]
fn the_twins_of_the_benchmark_scenes_draw_their_pictures() {
    let sandbox = Sandbox::new();
    sandbox.copy("benches/scenes");
    for name in ["blur", "clouds", "floor", "knot", "sparks"] {
        let scene = text(&sandbox.read(&format!("{name}.toml")));
        let [original, twin] = [scene.clone(), scene.replace(".ql", ".glsl")]
            .map(|scene| sandbox.write("scene.toml", scene).render("scene.toml --size 48x27"));
        original.pixels.iter().zip(&twin.pixels).for_each(|(wanted, found)| assert_near(*found, *wanted));
    }
}

#[test]
fn check_and_build_take_every_stage() {
    let sandbox = Sandbox::new();
    sandbox.write("a.frag", "void main() { gl_FragColor = vec4(1); }").write(
        "b.comp",
        "layout(local_size_x = 4) in; layout(std430) buffer; buffer Items { uint items[]; }; shared uint sum;
        void main() { atomicAdd(sum, 1u); barrier(); items[gl_GlobalInvocationID.x] = sum; }",
    );
    assert_eq!(text(&sandbox.run("check a.frag b.comp --json").stdout).trim(), "[]");
    assert!(text(&sandbox.run("build a.frag --emit llvm-ir").stdout).contains("define "));
    assert!(text(&sandbox.run("build b.comp --emit mir").stdout).contains("barrier"));
    sandbox.refuses(2, "build a.frag --emit exe -o a", &["only Qlang"]);
    sandbox.refuses(1, "run a.frag", &["a.frag", "takes only Qlang"]);
    sandbox.refuses(1, "fmt a.frag", &["a.frag", "takes only Qlang"]);
}

#[test]
fn no_output_replaces_an_include() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.frag", "#include \"one.png\"\nvoid main() { gl_FragColor.r = 1.; }")
        .write("one.png", "// precious");
    sandbox.refuses(2, "build a.frag --emit mir -o one.png", &["would replace"]);
    sandbox.write("a.vert", "#if 0\n#include <lib/b.glsl>\n#endif\nvoid main() {}");
    sandbox.write("lib/b.glsl", "#include \"../two.png\"").write("two.png", "// precious");
    for output in ["one.png", "two.png"] {
        sandbox.refuses(1, &format!("render a.frag --size 2 -o {output}"), &[output, "cannot write"]);
        assert_eq!(sandbox.read(output), b"// precious");
    }
}
