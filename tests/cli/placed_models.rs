//! Scene files that draw models with their own materials.

use serde_json::{Value, json};

use crate::framing::SEEN;
use crate::keyframes::Gltf;
use crate::sandbox::{Sandbox, assert_near, text};

/// Each pixel is two units wide, so the square of a [`Gltf`] covers one, and is in pixel `i` at `x = 2 * i - 3`.
const STRIP: &str = "size = [4, 1]\ncamera = { eye = [0, 0, 9], target = [0, 0, 0], height = 2 }\n";

fn unlit(color: [f32; 4]) -> Value {
    let mode = if color[3] < 1.0 { "BLEND" } else { "OPAQUE" };
    json!([{"pbrMetallicRoughness": {"baseColorFactor": color}, "alphaMode": mode, "extensions": {"KHR_materials_unlit": {}}}])
}

/// Writes a model as `NAME/model.gltf`.
fn save(sandbox: &Sandbox, name: &str, gltf: Gltf) {
    gltf.write(sandbox);
    for file in ["model.gltf", "model.bin"] {
        sandbox.write(&format!("{name}/{file}"), sandbox.read(file));
    }
}

/// It has one-sided squares in `red`, `grey` and a half transparent `blue`.
fn with_squares() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, color) in [("red", [1.0, 0.0, 0.0, 1.0]), ("grey", [0.2, 0.2, 0.2, 1.0]), ("blue", [0.0, 0.0, 1.0, 0.5])]
    {
        save(&sandbox, name, Gltf::new(json!([{"mesh": 0}])).with("materials", unlit(color)));
    }
    sandbox.write("seen.ql", SEEN);
    sandbox
}

#[test]
fn models_stand_beside_ordinary_draws() {
    let sandbox = with_squares();
    let draws = "draw = [
        { mesh = 'blue/model.gltf', model = { scale = [2, 1, 1], translate = [0, 0, 1] } },
        { mesh = 'red/model.gltf', model = { scale = [-1, 1, 1], translate = [-1, 0, 0] } },
        { mesh = 'grey/model.gltf', normalize = true, model = { scale = 2, translate = [-3, 0, 0] } },
        { mesh = 'red/model.gltf', model.translate = [3, 0, 0], uniforms.base_color = [0, 1, 0, 1] },
        { mesh = 'red/model.gltf', model.translate = [3, 0, 1], cull = 'front' },
        { shader = 'seen.ql', attributes.position = [[0, -9, 0], [2, 0, 0], [0, 9, 0]] },
        { shader = 'fill.ql', uniforms.tint = [0, 0, 0, 1], write = 'b', scissor = [2, 0, 1, 1] },
    ]";
    // Linear 0.2 is 124 in sRGB. The blended square covers the later solid draws, but not the overlay.
    let wanted = [[124, 124, 124, 255], [128, 0, 128, 255], [128, 128, 0, 255], [0, 255, 0, 255]];
    let picture = sandbox.render_scene(&format!("{STRIP}{draws}"));
    picture.pixels.iter().zip(wanted).for_each(|(&found, wanted)| assert_near(found, wanted));
    assert_near(sandbox.render_scene(&format!("{STRIP}format = 'rgba8-srgb'\n{draws}")).at(0, 0), wanted[0]);
    sandbox.write("scene.toml", format!("{STRIP}{draws}")).run("render scene.toml -o a.npy --bit-depth 32");
    assert!((sandbox.floats("a.npy")[0] - 0.2).abs() < 1e-6);
    let alone = "draw = { mesh = 'blue/model.gltf', model.translate = [1, 0, 0] }";
    // It is stored premultiplied in 8 bits, so one step of rounding becomes two.
    let pixel = sandbox.render_scene(&format!("{STRIP}{alone}")).at(2, 0);
    assert!(matches!(pixel, [0, 0, 253..=255, 128]), "{pixel:?}");
}

#[test]
fn a_lone_model_looks_as_it_does_by_itself_wherever_it_is() {
    let sandbox = Sandbox::new();
    sandbox.write("a.obj", "v 9 0 1\nv 0 0 0\nv 0 3 0\nv 1 0 -4\nf 1 2 3\nf 1 3 4\nf 1 4 2\nf 2 4 3\n");
    let alone = sandbox.render("a.obj --size 32 --samples 1");
    for place in ["0, 0, 0", "5e7, 0, -3e6"] {
        let placed =
            sandbox.render_scene(&format!("size = [32, 32]\ndraw = {{ mesh = 'a.obj', model.translate = [{place}] }}"));
        assert_eq!(placed.shape(), alone.shape(), "{place}");
        placed.pixels.iter().zip(&alone.pixels).for_each(|(&found, &wanted)| assert_near(found, wanted));
    }
}

#[test]
fn a_users_shader_takes_the_materials_in_any_pass() {
    let sandbox = with_squares();
    let shader = "@uniform static view: Mat4\n@uniform static projection: Mat4\n@uniform static model: Mat4
        @uniform static base_color: Vec4\n@uniform static object_id: U32\n@uniform static cover: Texture2D
        struct Surface { color: Vec4, id: U32 }
        @vertex fn place(position: Vec3) -> Vec4 { projection * (view * (model * vec4(position, 1.0))) }
        @fragment fn shade(@position pixel: Vec4) -> Surface {
            Surface { color: vec4(base_color.rg, cover.fetch(ivec2(pixel.x as I32, 0), 0).x, 1.0), id: object_id }
        }";
    let passes = "target = { cover.format = 'depth', color.format = 'rgba32-float', id.format = 'r32-uint' }
        pass = [
            { depth = 'cover', camera = { eye = [0, 0, 1], target = [0, 0, 0], height = 2, near = 0, far = 4 }, draw = { mesh = 'red/model.gltf', model.translate = [-3, 0, 0] } },
            { color = ['color', 'id'], draw = [
                { shader = 'own.ql', mesh = 'red/model.gltf', materials = true, model.translate = [-3, 0, 0], uniforms.cover.target = 'cover' },
                { shader = 'own.ql', mesh = 'grey/model.gltf', materials = true, model.translate = [1, 0, 0], uniforms = { cover.target = 'cover', object_id = 7 } },
            ] },
        ]
        draw.shader = 'fill.ql'";
    sandbox.write("own.ql", shader).write("scene.toml", format!("{STRIP}{passes}"));
    sandbox.run("check scene.toml");
    sandbox.run("render scene.toml --save color=color.npy --save id=id.npy");
    assert_eq!(sandbox.floats("color.npy"), [[1.0, 0.0, 0.25, 1.0], [0.0; 4], [0.2, 0.2, 1.0, 1.0], [0.0; 4]].concat());
    assert_eq!(sandbox.words("id.npy", "<u4"), [1, 0, 7, 0]);
}

#[test]
fn each_model_plays_its_own_animation() {
    let sandbox = with_squares();
    // The second node is hidden until 1 s, so the model's count of draws changes.
    let mut gltf = Gltf::new(json!([{"mesh": 0}, {"mesh": 0, "translation": [2, 0, 0]}]))
        .with("materials", unlit([1.0, 0.0, 0.0, 1.0]))
        .animate(1, "scale", "STEP", &[0.0, 1.0], &[0.0, 0.0, 0.0, 1.0, 1.0, 1.0]);
    gltf.json["animations"][0]["name"] = "grow".into();
    save(&sandbox, "growing", gltf);
    let draws = "draw = [
        { mesh = 'growing/model.gltf', animation = 'grow', model.translate = [-3, 0, 0] },
        { mesh = 'blue/model.gltf', model.translate = [-3, 0, 1] },
        { mesh = 'growing/model.gltf', animation = 0, time = -1, model.translate = [1, 0, 0] },
    ]";
    sandbox.write("scene.toml", format!("{STRIP}{draws}")).run("render scene.toml --frames 3 --fps 1 -o %d.png");
    let pictures = ["0.png", "1.png", "2.png"].map(|name| sandbox.picture(name));
    assert_eq!(pictures.each_ref().map(|picture| picture.shape().concat()), ["#.#.", "###.", "####"]);
    pictures.iter().for_each(|picture| assert_near(picture.at(0, 0), [128, 0, 128, 255]));
    assert_eq!(sandbox.render("scene.toml --time 1"), pictures[1]);
}

#[test]
fn mistakes_are_shown_in_their_line() {
    let sandbox = with_squares();
    for (keys, phrase) in [
        ("instances = 2", "takes no `instances`"),
        ("animation = 'walk'", "no animation `walk`"),
        ("uniforms.base_colour = 1", "`base_color`"),
        ("shader = 'seen.ql', normalize = true", "`materials`"),
        ("shader = 'fill.ql', materials = true", "`@vertex`"),
        ("materials = false", "`shader` is missing"),
    ] {
        sandbox.write("scene.toml", format!("\ndraw = {{ mesh = 'red/model.gltf', {keys} }}"));
        sandbox.refuses(1, "render scene.toml -o a.png", &["scene.toml:2:", phrase]);
    }
    sandbox.write("scene.toml", "draw = { mesh = 'red/model.gltf' }");
    sandbox.refuses(1, "render scene.toml --wireframe -o a.png", &["`--wireframe`", "not with a scene file"]);
}

#[test]
fn what_only_a_later_variant_lacks_is_warned_of_once() {
    let sandbox = Sandbox::new();
    let mut gltf = Gltf::new(json!([{"mesh": 0}]))
        .with("materials", json!([{}, {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]))
        .with("textures", json!([{"source": 0}]))
        .with("images", json!([{"uri": "gone.png"}]))
        .with("extensions", json!({"KHR_materials_variants": {"variants": [{"name": "wood"}]}}));
    gltf.json["meshes"][0]["primitives"][0]["extensions"] =
        json!({"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [0]}]}});
    gltf.write(&sandbox);
    let draws = "draw = [
        { mesh = 'model.gltf' },
        { mesh = 'model.gltf', variant = 'wood' },
        { mesh = 'model.gltf', variant = 'wood', time = 1 },
    ]";
    sandbox.write("scene.toml", format!("{STRIP}{draws}"));
    let messages = text(&sandbox.run("render scene.toml -o a.png").stderr);
    assert_eq!(messages.matches("gone.png").count(), 1, "{messages}");
}

#[test]
fn glass_shows_the_models_and_the_ordinary_draws_behind_it() {
    let sandbox = with_squares();
    // At an index of refraction of 1 it reflects nothing.
    let extensions = json!({"KHR_materials_transmission": {"transmissionFactor": 1}, "KHR_materials_ior": {"ior": 1}});
    let clear =
        json!([{"pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0}, "extensions": extensions}]);
    save(&sandbox, "glass", Gltf::new(json!([{"mesh": 0}])).with("materials", clear));
    let draws = "draw = [
        { shader = 'fill.ql', uniforms.tint = [0, 1, 0, 1], scissor = [2, 0, 1, 1] },
        { mesh = 'glass/model.gltf', model = { scale = [4, 1, 1], translate = [0, 0, 1] }, uniforms.tone_mapping = false },
        { mesh = 'grey/model.gltf', model.translate = [-3, 0, 0] },
    ]";
    let picture = sandbox.render_scene(&format!("{STRIP}{draws}"));
    assert_near(picture.at(0, 0), [124, 124, 124, 255]);
    assert_near(picture.at(2, 0), [0, 255, 0, 255]);
    assert!(picture.at(3, 0)[3] < 4, "{picture:?}");
    // The extra pass comes first, so it is no feedback, which would have to draw every earlier frame.
    assert_eq!(sandbox.render("scene.toml --frame 1000000"), picture);
}

#[test]
fn the_maps_hold_every_model_with_ids_of_its_own() {
    let sandbox = with_squares();
    save(&sandbox, "pair", Gltf::new(json!([{"mesh": 0, "name": "left"}, {"mesh": 0, "translation": [2, 0, -1]}])));
    let draws = "target.shadow = { format = 'depth', size = [4, 4] }
    pass = { depth = 'shadow', draw = { mesh = 'grey/model.gltf' } }
    draw = [
        { shader = 'fill.ql' },
        { mesh = 'pair/model.gltf', model.translate = [-3, 0, 2] },
        { mesh = 'square.obj', shader = 'seen.ql', materials = true, model = { rotate = [60, 0, 0], translate = [1, 0, 0] } },
        { mesh = 'red/model.gltf', model.translate = [3, 0, 0], cull = 'front' },
    ]";
    let picture = sandbox.render_scene(&format!("{STRIP}{draws}"));
    assert_eq!(sandbox.render("scene.toml --depth depth.npy --normals normals.npy --ids ids.npy"), picture);
    assert_eq!(sandbox.words("ids.npy", "<u4"), [1, 2, 3, 0]);
    let normals = [[0.0, 0.0, 1.0], [0.0, 0.0, 1.0], [0.0, -0.75_f32.sqrt(), 0.5], [0.0; 3]];
    for (name, wanted) in [("depth.npy", vec![7.0, 8.0, 9.0, 0.0]), ("normals.npy", normals.concat())] {
        let found = sandbox.floats(name);
        assert!(
            found.len() == wanted.len() && found.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 1e-4),
            "{found:?}"
        );
    }
    let names: Value = serde_json::from_slice(&sandbox.read("ids.npy.json")).unwrap();
    let names = names["objects"].as_array().unwrap().iter().map(|object| object["name"].as_str().unwrap());
    assert_eq!(Vec::from_iter(names), ["pair/model.gltf: left", "pair/model.gltf", "square.obj", "red/model.gltf"]);
}

#[test]
fn the_maps_follow_an_animation() {
    let sandbox = Sandbox::new();
    let nearer = [0.0, 0.0, 0.0, 0.0, 0.0, 4.0];
    Gltf::new(json!([{"mesh": 0}])).animate(0, "translation", "LINEAR", &[0.0, 1.0], &nearer).write(&sandbox);
    sandbox.write("scene.toml", format!("{STRIP}draw = {{ mesh = 'model.gltf', model.translate = [-3, 0, 0] }}"));
    sandbox.run("render scene.toml --frames 2 --fps 1 --save depth=%d.npy");
    assert_eq!(["0.npy", "1.npy"].map(|name| sandbox.floats(name)[0]), [9.0, 5.0]);
}

#[test]
fn maps_that_would_lack_geometry_are_refused_and_a_scenes_own_are_kept() {
    let sandbox = with_squares();
    let (model, other) = ("{ mesh = 'red/model.gltf' }", "{ shader = 'seen.ql', mesh = 'square.obj' }");
    for (scene, phrases) in [
        (format!("draw = [{model},\n{other}]"), &["scene.toml:4:", "would lack this draw"][..]),
        (format!("pass.draw = {model}\ndraw = {model}"), &["scene.toml:4:", "one pass"]),
        (format!("pass = {{ camera.fov = 30, draw = {model} }}"), &["the scene's camera"]),
    ] {
        sandbox.write("scene.toml", format!("{STRIP}{scene}"));
        sandbox.refuses(1, "render scene.toml -o a.png --depth depth.npy", phrases);
    }
    let own = format!("target.depth.format = 'depth'\ncolor = 'output'\ndepth = 'depth'\ndraw = [{model}, {other}]");
    sandbox.write("scene.toml", format!("{STRIP}{own}")).run("render scene.toml -o a.png --depth depth.npy");
    assert_eq!(sandbox.floats("depth.npy")[0], 1.0);
}

#[test]
fn asking_for_maps_does_not_move_the_camera() {
    let sandbox = Sandbox::new();
    sandbox.write("small.ql", SEEN.replace("vec4(position, 1.0)", "vec4(0.1 * position, 1.0)"));
    let arguments = "square.obj --shader small.ql --size 16";
    assert_eq!(sandbox.render(&format!("{arguments} --depth depth.npy")), sandbox.render(arguments));
}

#[test]
fn a_draws_uniforms_turn_an_extension_on_for_that_draw_alone() {
    let sandbox = Sandbox::new();
    let draws = "draw = [
        { mesh = 'square.obj', model.translate = [-3, 0, 0] },
        { mesh = 'square.obj', model.translate = [-1, 0, 0], uniforms = { transmission = 1, roughness = 0, base_color = [1, 1, 1, 1] } },
    ]";
    let picture = sandbox.render_scene(&format!("{STRIP}{draws}"));
    assert!(picture.at(0, 0)[3] == 255 && picture.at(1, 0)[3] < 64, "{picture:?}");
}
