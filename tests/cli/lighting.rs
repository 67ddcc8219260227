//! What lights a model and how it is shown: environments, lamps, tone mapping, the options and copies of the shaders.

use std::f64::consts::{PI, TAU};

use qlpipe::glam::{DQuat, DVec3};
use serde_json::{Value, json};

use crate::light_meter::{LightMeter, assert_close, material, tilted};
use crate::models::squares;
use crate::sandbox::{Sandbox, assert_near, project, text};

/// A white surface with no specular lobe.
fn chalk() -> Value {
    material([1.0; 3], 0.0, 1.0, json!({"specular": {"specularFactor": 0}}))
}

/// The light that leaves a square which faces this way, seen head on.
fn facing(meter: &mut LightMeter, material: &Value, normal: DVec3) -> qlpipe::glam::Vec3 {
    meter.look_from(normal);
    meter.light(
        material,
        json!({"nodes": [{"mesh": 0, "rotation": DQuat::from_rotation_arc(DVec3::Z, normal).to_array()}]}),
    )
}

#[test]
fn an_environment_is_fixed_to_the_world_and_blurred_by_roughness() {
    let mut meter = LightMeter::under(|direction| 1.0 + direction);
    let metal = |roughness| material([1.0; 3], 1.0, roughness, json!({}));
    let ways = [
        DVec3::X,
        DVec3::NEG_X,
        DVec3::Z,
        DVec3::NEG_Z,
        DVec3::new(0.3, 0.9, -0.2),
        DVec3::new(-0.3, -0.9, 0.2),
        DVec3::ONE,
    ];
    for normal in ways.map(DVec3::normalize) {
        assert_close(facing(&mut meter, &metal(0.0), normal), 1.0 + normal, 0.005);
        // A lobe keeps of a linear gradient its own mean cosine: 2/3 for a matt surface, and 0.867 for this one.
        assert_close(facing(&mut meter, &chalk(), normal), 1.0 + normal * (2.0 / 3.0), 0.02);
        assert_close(facing(&mut meter, &metal(0.5), normal), 1.0 + normal * 0.867, 0.02);
    }
    meter.settings.look.up = Some(DVec3::Z);
    assert_close(facing(&mut meter, &metal(0.0), tilted(30.0)), 1.0 + DVec3::new(0.5, 0.75_f64.sqrt(), 0.0), 0.005);
}

#[test]
fn a_small_sun_keeps_its_power() {
    // One pixel of the image, just above the horizon and just beside +z.
    let sun = DVec3::new(-1.0, 1.0, 128.0 / PI).normalize();
    let solid_angle = (TAU / 128.0) * (PI / 64.0);
    let mut meter = LightMeter::under(|direction| {
        DVec3::splat(if direction.distance(sun) < 0.02 { PI / solid_angle } else { 0.0 })
    });
    for normal in [0.0, 30.0, 60.0, 120.0].map(tilted) {
        assert_close(facing(&mut meter, &chalk(), normal), DVec3::splat(normal.dot(sun).max(0.0)), 0.08);
    }
}

#[test]
fn lamps_fall_off_with_distance_range_and_angle() {
    let under = |meter: &LightMeter, lamp: Value, size: f64| {
        let node =
            json!({"translation": [3.0 * size, 0, 4.0 * size], "extensions": {"KHR_lights_punctual": {"light": 0}}});
        let nodes = json!([{"mesh": 0, "scale": [size, size, size]}, node]);
        meter.light(&chalk(), json!({"nodes": nodes, "extensions": {"KHR_lights_punctual": {"lights": [lamp]}}}))
    };
    let dark = LightMeter::under(|_| DVec3::ZERO);
    let (point, lit) =
        (json!({"type": "point", "intensity": 50, "color": [1, 0.5, 0]}), DVec3::new(1.0, 0.5, 0.0) * 1.6 / PI);
    assert_close(under(&dark, point.clone(), 1.0), lit, 1e-4);
    assert_close(under(&dark, point.clone(), 0.1), 100.0 * lit, 1e-2);
    let with = |key: &str, value: Value| {
        let mut lamp = point.clone();
        (lamp["type"], lamp[key]) = (if key == "spot" { "spot" } else { "point" }.into(), value);
        under(&dark, lamp, 1.0)
    };
    assert_close(with("range", json!(10)), lit * (15.0 / 16.0), 1e-4);
    assert_close(with("range", json!(4.9)), DVec3::ZERO, 0.0);
    let cone =
        |inner: f64, outer: f64| with("spot", json!({"innerConeAngle": inner.acos(), "outerConeAngle": outer.acos()}));
    assert_close(cone(0.7, 0.6), lit, 1e-4);
    assert_close(cone(0.9, 0.7), 0.25 * lit, 1e-4);
    assert_close(cone(0.95, 0.85), DVec3::ZERO, 0.0);

    // Beside the studio, a lamp of any strength adds at most π lux.
    let studio = LightMeter::new();
    let added = |intensity: f64| {
        under(&studio, json!({"type": "point", "intensity": intensity}), 1.0) - studio.light(&chalk(), json!({}))
    };
    assert_close(added(50.0), DVec3::splat(1.6 / PI), 1e-4);
    assert_close(added(50_000.0), DVec3::splat(0.8), 1e-4);
}

#[test]
fn tone_mapping_is_khronos_pbr_neutral() {
    let mut meter = LightMeter::new();
    meter.settings.is_linear = false;
    for light in
        [[0.5, 0.3, 0.1], [0.3, 0.05, 0.2], [0.0, 0.6, 0.01], [0.9, 0.9, 0.9], [8.0, 2.0, 0.5]].map(DVec3::from)
    {
        let darkest = light.min_element();
        let color = light - if darkest <= 0.08 { darkest - darkest * darkest / 0.16 } else { 0.04 };
        let peak = color.max_element();
        let mapped = 1.0 - 0.24 * 0.24 / (peak + 1.0 - 2.0 * 0.76);
        let kept = 1.0 / (0.15 * (peak - mapped) + 1.0);
        let wanted = if peak <= 0.76 { color } else { color * (mapped / peak * kept) + mapped * (1.0 - kept) };
        let extensions = json!({"specular": {"specularFactor": 0}, "emissive_strength": {"emissiveStrength": 8}});
        let mut glowing = material([0.0; 3], 0.0, 1.0, extensions);
        glowing["emissiveFactor"] = json!((light / 8.0).to_array());
        assert_close(meter.light(&glowing, json!({})), wanted, 1e-5);
    }
}

#[test]
fn materials_that_differ_in_sides_or_in_idle_extensions_share_one_pipeline() {
    let meter = LightMeter::new();
    let idle = json!({"clearcoat": {}, "sheen": {}, "transmission": {}, "volume": {"thicknessFactor": 1}, "ior": {"ior": 1.5}, "specular": {}});
    let mut materials = [json!({}), idle].map(|extensions| material([0.5; 3], 0.0, 0.5, extensions));
    materials[1]["doubleSided"] = true.into();
    let from_behind =
        |mesh| meter.pixels(&materials, json!({"nodes": [{"mesh": mesh, "rotation": [0, 1, 0, 0]}]}))[0].w;
    assert_eq!([0, 1].map(from_behind), [0.0, 1.0]);
    assert_eq!(meter.compilations(), 1);
}

#[test]
fn the_ground_is_darkened_by_what_hides_the_sky() {
    // A box that is open below, from y = 0 to 2. Seen from above, x runs from -2 to 2 in 80 pixels.
    let corners = (0..8).map(|bits| format!("v {} {} {}\n", (bits & 1) * 2 - 1, bits & 2, (bits >> 2) * 2 - 1));
    let sandbox = Sandbox::new();
    sandbox.write(
        "box.obj",
        corners.collect::<String>() + "f 3 4 8 7\nf 1 2 4 3\nf 5 6 8 7\nf 1 3 7 5\nf 2 4 8 6\nf 1 2 6 5\n",
    );
    let options =
        "box.obj --size 80 --samples 1 --ortho-height 4 --target 0,0,0 --ground-shadow --set shadow_opacity=1";
    let above = sandbox.render(&format!("{options} --view top"));
    let alphas: Vec<u8> = (61..80).map(|x| above.at(x, 40)[3]).collect();
    // Near the foot of a wall, nearly half of the sky is hidden.
    assert!((100..128).contains(&alphas[0]) && alphas[18] == 0 && alphas.is_sorted_by(|a, b| a >= b), "{alphas:?}");
    assert_eq!(above.at(61, 40)[..3], [0; 3]);
    assert_eq!(sandbox.render(&format!("{options} --view bottom")).covered(), 40 * 40);
}

#[test]
fn clay_hides_colours_and_a_wireframe_shows_the_edges_that_are_seen() {
    let sandbox = Sandbox::new();
    sandbox.write_png("map.png", 2, &[[255, 0, 0, 255], [255, 0, 0, 0]]);
    let leaf = json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}, "alphaMode": "BLEND", "emissiveFactor": [0, 1, 0]});
    squares(&sandbox, &[leaf], json!({"images": [{"uri": "map.png"}], "textures": [{"source": 0}]}));
    let clay = sandbox.render("model.gltf --size 8 --view front --ortho-height 2 --clay");
    let [red, green, blue, alpha] = clay.at(2, 4);
    assert!(red > 100 && [green, blue, alpha, clay.at(5, 4)[3]] == [red, red, 255, 0], "{clay:?}");

    // The second square is hidden, and so is its diagonal.
    let hidden = json!({"mesh": 0, "translation": [0, 0, -1], "scale": [0.5, -0.5, 1]});
    squares(&sandbox, &[json!({})], json!({"nodes": [{"mesh": 0}, hidden]}));
    let wires = sandbox.render("model.gltf --size 21 --view front --ortho-height 2 --wireframe --set wire_color=1,0,0");
    let is_wire = |x, y| wires.at(x, y)[0] > wires.at(x, y)[1];
    assert!((1..20).all(|at| is_wire(at, at)) && !is_wire(13, 7) && !is_wire(15, 10), "{wires:?}");
}

#[test]
fn a_wireframe_leaves_a_dense_mesh_its_colour() {
    let sandbox = Sandbox::new();
    // A white square of 64 by 64 cells.
    let vertices = (0..65 * 65).map(|at| format!("v {} {} 0 1 1 1\n", at % 65, at / 65));
    let corners = (0..64 * 64).map(|cell| 1 + cell % 64 + cell / 64 * 65);
    let faces = corners.map(|first| format!("f {first} {} {} {}\n", first + 1, first + 66, first + 65));
    sandbox.write("grid.obj", vertices.chain(faces).collect::<String>());
    let light = |size: u32, option: &str| {
        sandbox.run(&format!(
            "render grid.obj --size {size} --view front --ortho-height 64 {option} -o a.npy --bit-depth 32"
        ));
        sandbox.floats("a.npy").iter().step_by(4).sum::<f32>()
    };
    // Cells of 3 pixels still show their lines, and those of a quarter of a pixel hardly do.
    for (size, wanted) in [(192, 0.5..0.8), (16, 0.9..1.0)] {
        let share = light(size, "--wireframe") / light(size, "");
        assert!(wanted.contains(&share), "{share} of the light is left at {size} pixels");
    }
}

#[test]
fn setting_the_uniform_of_an_extension_gives_it_to_every_material() {
    let mut meter = LightMeter::new();
    meter.look_from(DVec3::new(-0.6, 0.2, 0.6).normalize());
    let cases = [
        (&["ior=2"][..], json!({"ior": {"ior": 2}})),
        (&["specular=0.3"], json!({"specular": {"specularFactor": 0.3}})),
        (&["clearcoat=1"], json!({"clearcoat": {"clearcoatFactor": 1}})),
        (
            &["sheen_color=0,0,1", "sheen_roughness=1"],
            json!({"sheen": {"sheenColorFactor": [0, 0, 1], "sheenRoughnessFactor": 1}}),
        ),
        (&["iridescence=1"], json!({"iridescence": {"iridescenceFactor": 1}})),
        (&["anisotropy_strength=1"], json!({"anisotropy": {"anisotropyStrength": 1}})),
        (
            &["transmission=1", "thickness=0.5", "dispersion=2"],
            json!({"transmission": {"transmissionFactor": 1}, "volume": {"thicknessFactor": 0.5}, "dispersion": {"dispersion": 2}}),
        ),
    ];
    let orange = |extensions| material([0.8, 0.4, 0.1], 0.0, 0.3, extensions);
    let core = meter.light(&orange(json!({})), json!({}));
    for (assignments, extensions) in cases {
        meter.settings.uniforms.clear();
        let wanted = meter.light(&orange(extensions), json!({}));
        meter.settings.uniforms = assignments.iter().map(|text| text.parse().unwrap()).collect();
        assert_eq!(meter.light(&orange(json!({})), json!({})), wanted, "{assignments:?}");
        assert_ne!(wanted, core, "{assignments:?}");
    }
}

#[test]
fn a_lone_copy_of_a_built_in_shader_is_checked_with_the_built_in_modules() {
    let sandbox = Sandbox::new();
    let source = |name: &str| std::fs::read_to_string(project("shaders/model").join(name)).unwrap();
    sandbox.write("mine.ql", source("layered.ql")).write("module/lighting.ql", source("lighting.ql"));
    assert_eq!(text(&sandbox.run("check mine.ql module/lighting.ql").stderr), "");
    sandbox.write("mine.ql", source("plain.ql").replace("let (to_eye, normal)", "let (to_eye, norm)"));
    sandbox.refuses(1, "check mine.ql", &["mine.ql:", "`normal`"]);
    sandbox.write("program.ql", "use brdf.max3\nfn main() { print(max3(vec3(1.0))) }");
    sandbox.refuses(1, "check program.ql", &["program.ql:1:", "brdf"]);
}

#[test]
fn a_copy_of_a_built_in_shader_draws_as_they_do() {
    let sandbox = Sandbox::new();
    sandbox.write_png("map.png", 2, &[[255, 0, 0, 255], [40, 90, 200, 255]]);
    let mut painted = material([1.0; 3], 0.0, 0.4, json!({}));
    painted["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 0});
    let glass = material([0.5, 1.0, 1.0], 0.0, 0.2, json!({"transmission": {"transmissionFactor": 1}}));
    let nodes = json!([{"mesh": 0}, {"mesh": 1, "translation": [1, 0, 1]}]);
    squares(
        &sandbox,
        &[painted, glass],
        json!({"nodes": nodes, "images": [{"uri": "map.png"}], "textures": [{"source": 0}]}),
    );
    let source = |name: &str| std::fs::read_to_string(project("shaders/model").join(name)).unwrap();
    sandbox.write("mine.ql", source("layered.ql")).write("variant.ql", source("variant.ql"));
    let output = sandbox.run("render model.gltf --size 24 --shader mine.ql -o mine.png");
    assert_eq!(text(&output.stderr), "");
    assert_eq!(sandbox.picture("mine.png"), sandbox.render("model.gltf --size 24"));

    // A module beside the copy replaces the built-in one. Half of white is 0.46 once it is tone mapped.
    sandbox.write("plain.ql", source("plain.ql"));
    sandbox.write("studio.ql", "pub fn studio_radiance(direction: Vec3, roughness: F32) -> F32 { 0.5 }");
    assert_near(
        sandbox.render("square.obj --size 9 --shader plain.ql --set base_color=1,1,1,1").middle(),
        [181, 181, 181, 255],
    );
}

#[test]
fn a_users_own_shader_keeps_its_modules_and_its_names() {
    let sandbox = Sandbox::new();
    squares(&sandbox, &[material([1.0; 3], 0.0, 0.5, json!({"ior": {"ior": 1}}))], json!({}));
    sandbox.write("variant.ql", "pub const GREEN: F32 = 0.4").write(
        "own.ql",
        "use variant.GREEN
        @uniform static ior: F32 = 0.2
        @vertex fn place(position: Vec3) -> Vec4 { vec4(position, 1.0) }
        @fragment fn shade() -> Vec4 { vec4(ior, GREEN, 0.0, 1.0) }",
    );
    assert_near(sandbox.render("model.gltf --size 9 --shader own.ql").middle(), [51, 102, 0, 255]);
}

#[test]
fn options_that_cannot_be_followed_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.hdr", "sunny").write_png("sky.png", 1, &[[255; 4]]);
    sandbox.refuses(1, "render square.obj --environment absent.hdr -o out.png", &["absent.hdr"]);
    sandbox.refuses(1, "render square.obj --environment notes.hdr -o out.png", &["notes.hdr", "not a PNG"]);
    sandbox.refuses(1, "render square.obj --environment sky.png --shader flat.ql -o out.png", &["--environment"]);
    sandbox.refuses(1, "render fill.ql --wireframe -o out.png", &["--wireframe"]);
    sandbox.refuses(1, "render fill.ql --clay -o out.png", &["--clay"]);
    squares(&sandbox, &[material([1.0; 3], 0.0, 0.5, json!({"sheen": {"sheenColorFactor": "red"}}))], json!({}));
    sandbox.refuses(1, "render model.gltf -o out.png", &["materials[0]", "KHR_materials_sheen", "sheenColorFactor"]);
}
