//! Targets that are arrays, cubes and volumes: drawn a layer at a time, stored to whole, sampled and saved.

use crate::sandbox::{Sandbox, text};

/// Writes `base + iteration`.
const COUNT: &str = "@uniform static iteration: I32
    @uniform static base: F32 = 1
    @fragment fn shade() -> F32 { base + iteration as F32 }";

const ARRAY: &str = "size = [1, 1]
target.x = { format = 'r32-float', size = [2, 1], layers = 3 }
draw.shader = 'fill.ql'
";

fn with_count() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("count.ql", COUNT);
    sandbox
}

/// The first pixel of each layer of [`ARRAY`]'s target.
fn saved(sandbox: &Sandbox, passes: &str, options: &str) -> Vec<f32> {
    sandbox.write("a.toml", format!("{ARRAY}{passes}")).run(&format!("render a.toml --save x=x.npy {options}"));
    sandbox.floats("x.npy").into_iter().step_by(2).collect()
}

/// The picture of one pixel whose colour is an expression of the texture `t`, which is the target `x`.
fn sampled(sandbox: &Sandbox, target: &str, passes: &str, (ty, keys): (&str, &str), color: &str) -> Vec<f32> {
    sandbox.write("show.ql", format!("@uniform static t: {ty}\n@fragment fn shade() -> Vec4 {{ {color} }}"));
    let draw = format!("draw = {{ shader = 'show.ql', uniforms.t = {{ target = 'x', {keys} }} }}");
    let scene = format!("size = [1, 1]\nformat = 'rgba32-float'\ntarget.x = {{ {target} }}\n{draw}\n{passes}");
    sandbox.write("a.toml", scene).run("render a.toml -o out.npy");
    sandbox.floats("out.npy")
}

#[test]
fn the_first_pass_clears_every_layer_and_later_ones_only_their_own() {
    let (sandbox, start) = (with_count(), "[[pass]]\ncolor = 'x'\nlayer = 1\nclear = 7\ndraw.shader = 'count.ql'\n");
    assert_eq!(saved(&sandbox, start, ""), [7.0, 1.0, 7.0]);
    assert_eq!(saved(&sandbox, &format!("{start}[[pass]]\ncolor = 'x'\nlayer = 2\nclear = 9"), ""), [7.0, 1.0, 9.0]);
    let repeated = "[[pass]]\ncolor = 'x'\nlayer = 'iteration'\nrepeat = 2\ndraw.shader = 'count.ql'\nsamples = 4";
    assert_eq!(saved(&sandbox, repeated, ""), [1.0, 2.0, 0.0]);
    let trace = text(&sandbox.run("trace a.toml --pixel 0,0 --drawing x --iteration 1").stdout);
    assert!(trace.contains("count.ql"), "{trace}");
}

#[test]
fn a_pass_reads_the_other_layers_and_the_frame_before() {
    let sandbox = with_count();
    sandbox.write(
        "next.ql",
        "@uniform static iteration: I32\n@uniform static t: Texture2DArray
        @fragment fn shade() -> F32 { t.fetch(ivec3(0, 0, (iteration + 2) % 3)).r + 1.0 }",
    );
    let pass = "[[pass]]\ncolor = 'x'\nlayer = 'iteration'\nrepeat = 3\n\
        draw = { shader = 'next.ql', uniforms.t.target = 'x' }";
    assert_eq!(saved(&sandbox, pass, ""), [1.0, 2.0, 3.0]);
    assert_eq!(saved(&sandbox, pass, "--frame 2"), [7.0, 8.0, 9.0]);
}

#[test]
fn a_cube_is_filtered_across_its_faces_at_every_level() {
    let (sandbox, cube) = (with_count(), "format = 'r32-float', size = [4, 4], dimension = 'cube'");
    let pass = "[[pass]]\ncolor = 'x'\nlayer = 'iteration'\nrepeat = 6\ndraw.shader = 'count.ql'";
    let color = "vec4(t.sample(vec3(0, -1, 0)).r, t.sample(vec3(1, 0, 1)).r, \
        t.sample_level(vec3(0, 0, -1), 2).r, t.sample_level(vec3(-1, 1, 0), 1).r)";
    assert_eq!(sampled(&sandbox, cube, pass, ("TextureCube", "filter = 'trilinear'"), color), [4.0, 3.0, 6.0, 2.5]);
}

#[test]
fn layers_of_depth_are_cleared_and_compared() {
    let (sandbox, maps) = (with_count(), "format = 'depth16', size = [2, 2], layers = 2");
    let passes = "[[pass]]\ndepth = 'x'\nlayer = 0\n[[pass]]\ndepth = 'x'\nlayer = 1\nclear_depth = 0.25";
    let color = "vec4(t.sample_compare(vec3(0.5, 0.5, 0), 0.5), t.sample_compare(vec3(0.5, 0.5, 1), 0.5), 0, 1)";
    assert_eq!(sampled(&sandbox, maps, passes, ("Texture2DArray", "wrap = 'clamp'"), color), [1.0, 0.0, 0.0, 1.0]);
}

#[test]
fn a_dispatch_stores_to_a_target_of_any_dimension() {
    let sandbox = Sandbox::new();
    let pass = "[[pass]]\ndispatch = { shader = 'store.ql', uniforms.image.target = 'x', invocations.target = 'x' }";
    for (shape, image, texel, texture, point, wanted) in [
        ("dimension = '1d', size = [4, 1]", "1D", "id.x", "1D", "0.5", 1.5),
        ("dimension = '1d-array', size = [4, 1], layers = 3", "1DArray", "id.xy", "1DArray", "vec2(0.5, 2)", 21.5),
        ("size = [2, 2], layers = 3", "2DArray", "id", "2DArray", "vec3(0.5, 0.5, 2)", 205.5),
        ("dimension = '3d', size = [2, 2], layers = 4", "3D", "id", "3D", "vec3(0.5)", 155.5),
        (
            "dimension = 'cube-array', size = [2, 2], layers = 2",
            "2DArray",
            "id",
            "CubeArray",
            "vec4(0, 1, 0, 1)",
            805.5,
        ),
    ] {
        let store = format!("image.store({texel}, vec4((id.x + 10 * id.y + 100 * id.z) as F32))");
        let entry = "@compute @workgroup_size(4) fn fill(@global_id id: IVec3)";
        sandbox.write("store.ql", format!("@uniform static image: Image{image}\n{entry} {{ {store} }}"));
        let (target, ty) = (format!("format = 'r32-float', {shape}"), format!("Texture{texture}"));
        let found = sampled(&sandbox, &target, pass, (&ty, "wrap = 'clamp'"), &format!("t.sample({point})"));
        assert_eq!(found[0], wanted, "{shape}");
    }
}

#[test]
fn each_layer_can_have_a_camera() {
    let sandbox = with_count();
    sandbox.write(
        "eyes.ql",
        "@uniform static first: Mat4\n@uniform static second: Mat4
        @fragment fn shade() -> Vec4 { vec4((first * vec4(0, 0, 0, 1)).w, (second * vec4(0, 0, 0, 1)).w, 0, 1) }",
    );
    let pass = |layer, z| {
        format!("[[pass]]\ncolor = 'x'\nlayer = {layer}\ncamera = {{ eye = [0, 0, {z}], target = [0, 0, 0] }}\n")
    };
    let draw =
        "draw = { shader = 'eyes.ql', uniforms = { first.camera_of = 'x', second = { camera_of = 'x', layer = 2 } } }";
    let start = ARRAY.replace("draw.shader = 'fill.ql'", draw);
    sandbox.write("a.toml", format!("format = 'rgba32-float'\n{start}{}{}", pass(0, 3), pass(2, 5)));
    sandbox.run("render a.toml -o out.npy");
    assert_eq!(sandbox.floats("out.npy"), [3.0, 5.0, 0.0, 1.0]);
}

#[test]
fn bad_shapes_and_layers_are_refused_at_their_line() {
    let sandbox = with_count();
    sandbox.write("flat.ql", "@uniform static t: Texture2D\n@fragment fn shade() -> Vec4 { t.sample(vec2(0)) }");
    let pass = |keys: &str| format!("{ARRAY}[[pass]]\ncolor = 'x'\n{keys}");
    let shaped = |shape: &str| pass("layer = 0").replace("size = [2, 1], layers = 3", shape);
    for (scene, phrases) in [
        (pass(""), &["a.toml:4:", "has 3 layers, so the pass needs a `layer`"][..]),
        (pass("layer = 3"), &["a.toml:6:", "from 0 to 2"]),
        (pass("layer = 'iteration'"), &["a.toml:6:", "does not `repeat`"]),
        (pass("layer = 'iteration'\nrepeat = 4"), &["a.toml:6:", "more iterations than the 3 layers"]),
        (shaped("size = [2, 1]"), &["a.toml:6:", "no target of the pass has layers"]),
        (shaped("layers = 2049"), &["a.toml:2:", "from 1 to 2048"]),
        (shaped("dimension = '3d'"), &["a.toml:2:", "`layers`"]),
        (shaped("dimension = 'cube', layers = 6, size = [2, 2]"), &["a.toml:2:", "only an array or a volume"]),
        (shaped("dimension = 'cube', size = [2, 1]"), &["a.toml:2:", "must be square"]),
        (shaped("dimension = '1d', size = [2, 2]"), &["a.toml:2:", "1 pixel high"]),
        (shaped("layers = 2000, size = [1, 9]"), &["18000 pixels high"]),
        (
            pass("layer = 0")
                .replace("draw.shader = 'fill.ql'", "draw = { shader = 'flat.ql', uniforms.t.target = 'x' }"),
            &["a.toml:3:", "Texture2DArray, not Texture2D"],
        ),
    ] {
        sandbox.write("a.toml", scene).refuses(1, "render a.toml -o out.png --save x=x.npy", phrases);
    }
}
