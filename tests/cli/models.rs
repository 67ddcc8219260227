//! Pictures of model files.

use std::io::Write;
use std::process::Stdio;

use qlpipe::Renderer;
use qlpipe::scene::image::{self, Samples};
use qlpipe::scene::{Loader, Settings};
use serde_json::{Value, json};

use crate::sandbox::{PROGRAM, SQUARE, Sandbox, assert_near, text};

/// Writes `model.gltf`, in which mesh N is the square with material N, and merges `rest` into it.
pub fn squares(sandbox: &Sandbox, materials: &[Value], rest: Value) {
    let corners = [[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [-1.0, 1.0, 0.0], [1.0, 1.0, 0.0]];
    let (uvs, times, moves) = ([0.0, 1.0, 1.0, 1.0, 0.0, 0.0, 1.0, 0.0], [0.0, 2.0], [0.0, 0.0, 0.0, 0.0, 0.0, -4.0]);
    let floats = [corners.as_flattened(), &uvs, &times, &moves].concat();
    sandbox.write("model.bin", floats.into_iter().flat_map(f32::to_le_bytes).collect::<Vec<_>>());
    let accessor = |at: u32, count: u32, ty: &str| json!({"bufferView": 0, "byteOffset": 4 * at, "count": count, "type": ty, "componentType": 5126});
    let mesh = |material| json!({"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "mode": 5, "material": material}]});
    let mut document = json!({
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "model.bin", "byteLength": 112}],
        "bufferViews": [{"buffer": 0, "byteLength": 112}],
        "accessors": [accessor(0, 4, "VEC3"), accessor(12, 4, "VEC2"), accessor(20, 2, "SCALAR"), accessor(22, 2, "VEC3")],
        "materials": materials,
        "meshes": (0..materials.len()).map(mesh).collect::<Vec<_>>(),
        "nodes": [{"mesh": 0}],
    });
    document.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
    document["scenes"] = json!([{"nodes": Vec::from_iter(0..document["nodes"].as_array().unwrap().len())}]);
    sandbox.write("model.gltf", document.to_string());
}

fn unlit(color: [f32; 4], alpha_mode: &str) -> Value {
    json!({"pbrMetallicRoughness": {"baseColorFactor": color}, "alphaMode": alpha_mode, "extensions": {"KHR_materials_unlit": {}}})
}

#[test]
fn nothing_outside_a_triangles_range_shows_at_a_multisampled_edge() {
    // The square shows the middle texel of three by three, and only that is green.
    let mut atlas = [[255, 0, 255, 255]; 9];
    atlas[4] = [0, 255, 0, 255];
    let sandbox = Sandbox::new();
    sandbox.write_png("atlas.png", 3, &atlas);
    let transform = json!({"KHR_texture_transform": {"offset": [0.334, 0.334], "scale": [0.332, 0.332]}});
    let mut material = unlit([1.0; 4], "OPAQUE");
    material["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 0, "extensions": transform});
    let nearest = json!({"magFilter": 9728, "minFilter": 9728});
    let rest =
        json!({"images": [{"uri": "atlas.png"}], "samplers": [nearest], "textures": [{"source": 0, "sampler": 0}]});
    squares(&sandbox, &[material], rest);

    let picture = sandbox.render("model.gltf --size 48 --samples 8 --azimuth 30 --elevation 20");
    assert!(picture.pixels.iter().filter(|pixel| (1..255).contains(&pixel[3])).count() > 40);
    assert_eq!(picture.pixels.iter().find(|pixel| pixel[3] > 0 && pixel[0] > 0), None);

    // With its positions as its colours, the square is reddest along its right edge.
    let primitive = json!({"attributes": {"POSITION": 0, "COLOR_0": 0}, "mode": 5, "material": 0});
    squares(&sandbox, &[unlit([0.25, 0.0, 0.0, 1.0], "OPAQUE")], json!({"meshes": [{"primitives": [primitive]}]}));
    sandbox.run("render model.gltf --size 24 --samples 8 --azimuth 30 --elevation 20 --bit-depth 32 -o colors.npy");
    let reddest = sandbox.floats("colors.npy").into_iter().step_by(4).fold(0.0, f32::max);
    assert!((0.24..0.2501).contains(&reddest), "{reddest}");
}

#[test]
fn a_model_offers_only_the_uniforms_that_change_its_picture() {
    let sandbox = Sandbox::new();
    let adjustable = |material: Value| {
        squares(&sandbox, &[material], json!({}));
        let scene =
            Loader::new(Renderer::new().unwrap()).load(&sandbox.path("model.gltf"), &Settings::default()).unwrap();
        let hinted = |(shader, name, ..): (&qlpipe::Shader, &str, _, _)| {
            let hint = shader.hint(name);
            assert!(hint.range.is_some() || hint.is_color || name == "tone_mapping", "{name} has no control");
            name.to_owned()
        };
        let mut names: Vec<_> = scene.adjustable_uniforms().map(hinted).collect();
        names.sort();
        names.join(" ")
    };
    assert_eq!(adjustable(json!({})), "base_color emissive exposure metallic roughness tone_mapping");
    assert_eq!(adjustable(unlit([1.0; 4], "MASK")), "alpha_cutoff base_color");
}

#[test]
fn odd_files_look_like_clean_ones() {
    let sandbox = Sandbox::new();
    sandbox.copy("scene/tests/pairs").run("render . --size 128 -o pictures");
    let pairs: Vec<_> = sandbox.list("pictures").into_iter().filter(|name| !name.ends_with(".png")).collect();
    assert_eq!(pairs.len(), 21);
    for pair in pairs {
        let [clean, odd] = ["clean", "odd"].map(|name| sandbox.picture(&format!("pictures/{pair}/{name}.png")));
        let is_far = |(clean, odd): &(&[u8; 4], &[u8; 4])| clean.iter().zip(*odd).any(|(a, b)| a.abs_diff(*b) > 2);
        let far = clean.pixels.iter().zip(&odd.pixels).filter(is_far).count();
        assert!(far <= 16 && clean.covered() > 100, "{pair}: {far} of {} pixels differ", clean.covered());
    }
}

#[test]
fn broken_files_are_refused() {
    let sandbox = Sandbox::new();
    for name in sandbox.copy("scene/tests/broken").list(".") {
        if ![".gitattributes", "index.tsv", "fill.ql", "flat.ql", "square.obj"].contains(&name.as_str()) {
            sandbox.refuses(1, &format!("render {name} -o out.png"), &[&name]);
        }
    }
}

#[test]
fn the_default_picture_is_framed_and_has_no_fringe() {
    let sandbox = Sandbox::new();
    squares(&sandbox, &[unlit([1.0, 0.5, 0.0, 1.0], "OPAQUE")], json!({}));
    for size in ["96x48", "48x96"] {
        let picture = sandbox.render(&format!("model.gltf --size {size}"));
        let rows = picture.shape();
        assert!(rows.iter().all(|row| row.starts_with('.') && row.ends_with('.')), "{rows:#?}");
        assert!(!rows[0].contains('#') && !rows[rows.len() - 1].contains('#') && picture.covered() > 600);
        assert!(picture.pixels.iter().filter(|pixel| (1..255).contains(&pixel[3])).count() > 30);
        for &[red, green, blue, _] in picture.pixels.iter().filter(|pixel| pixel[3] > 0) {
            assert!(red >= 252 && green.abs_diff(188) <= 3 && blue == 0, "{red} {green} {blue}");
        }
    }
    assert_eq!(sandbox.render("model.gltf --size 32 --background #336699").at(0, 0), [0x33, 0x66, 0x99, 255]);
    assert_eq!(sandbox.render("model.gltf --size 32 --view back").covered(), 0);
}

#[test]
fn deep_formats() {
    let sandbox = Sandbox::new();
    squares(&sandbox, &[unlit([0.5, 0.0, 0.0, 0.5], "BLEND")], json!({}));
    let middle = |name: &str, options: &str| {
        sandbox.run(&format!("render model.gltf --size 1 --view front --ortho-height 1 -o {name} {options}"));
        image::read(&sandbox.path(name)).unwrap().samples
    };
    assert_eq!(middle("out.exr", ""), Samples::F32([0.25, 0.0, 0.0, 0.5][..].into()));
    // 0.5 is 0.735357 in sRGB.
    assert_eq!(middle("out.png", "--bit-depth 16"), Samples::U16([48192, 0, 0, 32768][..].into()));
    assert!(matches!(middle("out.jpg", ""), Samples::U8(bytes) if bytes[0].abs_diff(94) <= 2));
}

#[test]
fn transparency_is_sorted_for_each_view() {
    let sandbox = Sandbox::new();
    let mut materials = [[1.0, 0.0, 0.0, 0.5], [0.0, 0.0, 1.0, 0.5]].map(|color| unlit(color, "BLEND"));
    materials.iter_mut().for_each(|material| material["doubleSided"] = true.into());
    squares(&sandbox, &materials, json!({"nodes": [{"mesh": 0, "translation": [0, 0, 1]}, {"mesh": 1}]}));
    // Over black, the nearer gives 0.5 and the farther 0.25.
    assert_near(sandbox.render("model.gltf --size 9 --background black --view front").middle(), [188, 0, 137, 255]);
    assert_near(sandbox.render("model.gltf --size 9 --background black --view back").middle(), [137, 0, 188, 255]);
}

#[test]
fn textures_of_each_kind_have_their_effect() {
    let sandbox = Sandbox::new();
    let with = |pixel: [u8; 4], material: Value| {
        sandbox.write_png("map.png", 1, &[pixel]);
        squares(&sandbox, &[material], json!({"images": [{"uri": "map.png"}], "textures": [{"source": 0}]}));
        sandbox.render("model.gltf --size 9 --view front").middle()
    };
    let (map, matt) = (json!({"index": 0}), json!({"metallicFactor": 0, "baseColorFactor": [0.5, 0.5, 0.5, 1]}));
    let plain = with([0; 4], json!({"pbrMetallicRoughness": matt}))[0];
    let normal = |pixel| with(pixel, json!({"pbrMetallicRoughness": matt, "normalTexture": map}))[0];
    // The key light is above and to the left.
    assert!(normal([128, 220, 215, 255]) > plain && normal([128, 35, 215, 255]) < plain);
    assert!(normal([35, 128, 215, 255]) > normal([220, 128, 215, 255]));

    let mut packed = json!({"pbrMetallicRoughness": matt, "occlusionTexture": map});
    let apart = with([90, 255, 255, 255], packed.clone());
    packed["pbrMetallicRoughness"]["metallicRoughnessTexture"] = map.clone();
    assert!(with([90, 255, 255, 255], packed) == apart && apart[0] < plain - 5);
    let black = json!({"baseColorFactor": [0, 0, 0, 1]});
    let glow = json!({"pbrMetallicRoughness": black, "emissiveFactor": [1, 1, 1], "emissiveTexture": map});
    // Tone mapping leaves a colour alone if one of its channels is zero.
    assert_near(with([200, 100, 0, 255], glow), [200, 100, 0, 255]);
    let masked = json!({"pbrMetallicRoughness": {"baseColorTexture": map}, "alphaMode": "MASK", "alphaCutoff": 0.3});
    assert_eq!([70, 80].map(|alpha| with([9, 9, 9, alpha], masked.clone())[3]), [0, 255]);
}

#[test]
fn a_samplers_three_filters_are_independent() {
    const NEAREST: u32 = 9728;
    const LINEAR: u32 = 9729;
    let sandbox = Sandbox::new();
    // Black and white stripes two texels wide, so level 1 has them too and level 2 is grey.
    let stripe = |at: usize| if at & 2 == 0 { [0, 0, 0, 255] } else { [255; 4] };
    sandbox.write_png("map.png", 16, &(0..256).map(stripe).collect::<Vec<_>>());
    let mut material = unlit([1.0; 4], "OPAQUE");
    material["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 0});
    let greys = |magnify: u32, minify: u32, size: u32| {
        let (samplers, textures) =
            (json!([{"magFilter": magnify, "minFilter": minify}]), json!([{"source": 0, "sampler": 0}]));
        squares(
            &sandbox,
            std::slice::from_ref(&material),
            json!({"images": [{"uri": "map.png"}], "textures": textures, "samplers": samplers}),
        );
        let picture = sandbox.render(&format!("model.gltf --size {size} --samples 1 --view front --ortho-height 2"));
        (picture.at(0, 0)[0], picture.reds().iter().any(|red| (1..255).contains(red)))
    };
    assert_eq!([greys(NEAREST, 9987, 64).1, greys(LINEAR, NEAREST, 64).1], [false, true]);
    // Six pixels are at level 1.415. The first is 4/3 texels in, which is 1/6 of the way from black to white in level 1.
    let linear = [0.0, 0.0, 0.0, 1.0 / 6.0, 0.415 * 0.5, 0.585 / 6.0 + 0.415 * 0.5];
    for (minify, linear) in [NEAREST, LINEAR, 9984, 9985, 9986, 9987].into_iter().zip(linear) {
        let wanted = (255.0 * (1.055 * f64::powf(linear, 1.0 / 2.4) - 0.055)).max(0.0);
        let magnify = if minify % 2 == 0 { LINEAR } else { NEAREST };
        let (found, has_greys) = greys(magnify, minify, 6);
        assert!((f64::from(found) - wanted).abs() < 8.0, "{minify}: {found} is not {wanted}");
        assert_eq!(has_greys, ![NEAREST, 9984].contains(&minify), "{minify}");
    }
}

#[test]
fn animation_and_the_files_own_camera() {
    let sandbox = Sandbox::new();
    let rest = json!({
        "nodes": [{"mesh": 0}, {"camera": 0, "translation": [0, 0, 3]}],
        "cameras": [{"name": "main", "type": "perspective", "perspective": {"yfov": 0.1, "znear": 0.1}}],
        "animations": [{"samplers": [{"input": 2, "output": 3}], "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}]}],
    });
    squares(&sandbox, &[json!({})], rest);
    let depth = |name: &str| (sandbox.floats(name)[0] * 1000.0).round() / 1000.0;
    sandbox.render("model.gltf --size 1 --camera main --time 0.5 --depth depth.npy");
    assert_eq!(depth("depth.npy"), 4.0);
    sandbox.run("render model.gltf --size 1 --camera 0 --frames 4 --fps 1 -o %d.png --depth %d.npy");
    assert_eq!(["0.npy", "1.npy", "2.npy", "3.npy"].map(depth), [3.0, 5.0, 7.0, 7.0]);
    sandbox.refuses(1, "render model.gltf --camera mian -o none.png", &["did you mean `main`"]);
}

#[test]
fn a_shader_of_the_users_own() {
    let sandbox = Sandbox::new();
    squares(
        &sandbox,
        &[unlit([0.2, 0.4, 0.6, 1.0], "OPAQUE")],
        json!({"nodes": [{"mesh": 0, "translation": [9, 0, 0]}]}),
    );
    let shader = |declaration: &str| {
        format!(
            "{declaration}\n@uniform static view: Mat4\n@uniform static projection: Mat4\n@uniform static base_color: Vec4
            struct Corner {{ @position clip: Vec4, color: Vec4 }}
            @vertex fn place(position: Vec3, color: Vec4) -> Corner {{
                Corner {{ clip: projection * view * model * vec4(position, 1.0), color }}
            }}
            @fragment fn shade(corner: Corner) -> Vec4 {{ corner.color * base_color }}"
        )
    };
    for declaration in ["@uniform static model: Mat4", "const model: Mat4 = mat4(1.0)"] {
        let picture = sandbox.write("own.ql", shader(declaration)).render("model.gltf --size 9 --shader own.ql");
        assert_near(picture.middle(), [51, 102, 153, 255]);
    }
    assert_eq!(sandbox.render("own.ql --mesh model.gltf --size 9 --set base_color=1,0,0,1").middle(), [255, 0, 0, 255]);
}

#[test]
fn references_stay_in_the_models_folder_unless_a_root_is_named() {
    let sandbox = Sandbox::new();
    sandbox
        .write("red.mtl", "newmtl red\nKd 1 0 0\n")
        .write("inner/a.obj", format!("mtllib ../red.mtl\nusemtl red\n{SQUARE}"));
    sandbox.refuses(1, "render inner/a.obj --size 9 -o out.png", &["a.obj:1:1", "--root"]);
    let red = sandbox.render("inner/a.obj --size 9 --root .").middle();
    assert!(red[0] > 2 * red[1].min(127), "{red:?}");
}

#[test]
fn a_model_may_come_through_a_pipe() {
    let sandbox = Sandbox::new();
    let piped = |arguments: &str, input: &str| {
        let mut command = sandbox.command(PROGRAM, &format!("render {arguments} --size 9 -o piped.png"));
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        if output.status.success() { Ok(sandbox.picture("piped.png")) } else { Err(text(&output.stderr)) }
    };
    sandbox.write("scenes/a.toml", "[[draw]]\nshader = '../flat.ql'\nmesh = '-'");
    for arguments in ["flat.ql --mesh -", "flat.ql --mesh /dev/stdin", "flat.ql --mesh /dev/fd/0", "scenes/a.toml"] {
        assert_eq!(piped(arguments, SQUARE).unwrap().covered(), 81, "{arguments}");
    }
    let red = format!("mtllib red.mtl\nusemtl red\n{SQUARE}");
    sandbox.write("red.mtl", "newmtl red\nKd 1 0 0\n").write("red.obj", &red);
    assert!(piped("-", &red).unwrap_err().contains("--root"));
    assert_eq!(piped("- --root .", &red), Ok(sandbox.render("red.obj --size 9")));
}

#[test]
fn points_without_normals_show_their_color_plus_emission() {
    let sandbox = Sandbox::new();
    let color = |material: Value| {
        let primitive = json!({"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "mode": 0, "material": 0});
        let rest = json!({"meshes": [{"primitives": [primitive]}], "images": [{"uri": "map.png"}], "textures": [{"source": 0}]});
        squares(sandbox.write_png("map.png", 1, &[[0, 255, 0, 255]]), &[material], rest);
        sandbox.render("model.gltf --size 9 --set point_size=20").middle()
    };
    let mut material =
        json!({"pbrMetallicRoughness": {"baseColorFactor": [0.25, 0, 0, 1]}, "emissiveFactor": [0.25, 1, 0]});
    assert_near(color(material.clone()), [188, 255, 0, 255]);
    material["emissiveTexture"] = json!({"index": 0});
    assert_near(color(material.clone()), [137, 255, 0, 255]);
    material["extensions"] = json!({"KHR_materials_unlit": {}});
    assert_near(color(material), [137, 0, 0, 255]);
}

#[test]
fn a_node_scaled_to_nothing_is_not_framed() {
    let sandbox = Sandbox::new();
    let picture = |nodes: Value| {
        squares(&sandbox, &[unlit([1.0; 4], "OPAQUE")], json!({"nodes": nodes}));
        sandbox.render("model.gltf --size 16")
    };
    let hidden = json!({"mesh": 0, "scale": [0, 0, 0], "translation": [50, 0, 0]});
    assert_eq!(picture(json!([{"mesh": 0}, hidden])), picture(json!([{"mesh": 0}])));
    assert_eq!(picture(json!([hidden])).covered(), 0);
}

#[test]
fn an_animation_is_read_once_and_each_frame_equals_a_still() {
    use qlpipe::scene::camera::Viewpoint;
    use qlpipe::scene::{Frame, Loader, Pose, Settings};

    let sandbox = Sandbox::new();
    let loader = Loader::new(qlpipe::Renderer::new().unwrap());
    let (eye, target) = (Some([0.0, 1.0, 9.0].into()), Some([0.0, 1.0, 0.0].into()));
    let viewpoint = Viewpoint { eye, target, near: Some(1.0), far: Some(20.0), ..Viewpoint::default() };
    let path = sandbox.copy("scene/tests/samples").path("moving.gltf");
    let load = |pose| loader.load(&path, &Settings { pose, viewpoint, ..Settings::default() }).unwrap();
    let times = [1.0, 2.0, 0.5, 0.0];
    let (mut playing, stills) = (load(Pose::Playing), times.map(|time| load(Pose::At(time))));
    ["moving.gltf", "moving.bin", "tile.png"].iter().for_each(|name| std::fs::remove_file(sandbox.path(name)).unwrap());

    let mut before = Vec::new();
    for (time, mut still) in times.into_iter().zip(stills) {
        let [played, held] = [&mut playing, &mut still].map(|scene| {
            scene.render(&Frame { time, ..Frame::new([48, 48].into()) }).unwrap();
            scene.picture().unwrap().to_rgba8().unwrap()
        });
        // The two are centred on different points, so an edge may round to another sample.
        let differing = |other: &[u8]| played.iter().zip(other).filter(|(a, b)| a.abs_diff(**b) > 1).count();
        assert!(differing(&held) <= 16, "at {time}: {}", differing(&held));
        assert!(before.is_empty() || differing(&before) > 100, "at {time}");
        before = played;
    }
}

#[test]
fn a_misspelt_uniform_is_answered_with_those_that_a_user_may_set() {
    let message = text(&Sandbox::new().run_to(1, "render square.obj --set unknown=1 -o a.png").stderr);
    assert!(message.contains("`roughness`") && !message.contains("`lamps`"), "{message}");
}
