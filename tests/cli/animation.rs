//! Animated models and meshes, a glTF file's own cameras, and sequences with feedback.

use qlpipe::scene::{Frame, Loader, Pose, Settings};
use serde_json::json;

use crate::framing::{SEEN, assert_whole};
use crate::keyframes::Gltf;
use crate::sandbox::{Picture, Sandbox};

/// How many pixels of the middle row, and of the middle column, are at least half covered.
fn sides(picture: &Picture) -> [usize; 2] {
    let (width, height) = (picture.width, picture.pixels.len() / picture.width);
    let is_covered = |x, y| picture.at(x, y)[3] >= 128;
    [
        (0..width).filter(|&x| is_covered(x, height / 2)).count(),
        (0..height).filter(|&y| is_covered(width / 2, y)).count(),
    ]
}

#[test]
fn the_camera_of_a_sequence_takes_in_the_briefest_move() {
    let square = || Gltf::new(json!([{"mesh": 0}]));
    let (times, jump) = ([0.0, 5.4, 5.5, 5.6, 12.0], [[0.0; 3], [0.0; 3], [0.0, 6.0, 0.0], [0.0; 3], [0.0; 3]]);
    let jump = jump.as_flattened();

    let many: Vec<f32> = (0..1200).map(|key| key as f32 / 100.0).collect();
    let spike: Vec<f32> =
        (0..1200).flat_map(|key| [(key % 7) as f32 / 50.0, f32::from(key == 550) * 6.0, 0.0]).collect();
    // The keys are at rest, and only the tangents between them lift the square, by 6 at 5.5 s.
    let mut tangents = [0.0; 36];
    (tangents[16], tangents[19]) = (120.0, -120.0);
    // Half a turn between two keys swings an arm from one side, over the top, to the other.
    let (rest, turned) = ([0.0, 0.0, 0.0, 1.0], [0.0, 0.0, 0.9999, 0.01]);
    let arm = Gltf::new(json!([{"children": [1]}, {"mesh": 0, "translation": [5, 0, 0]}]));

    let mut skinned = Gltf::new(json!([{"mesh": 0, "skin": 0}, {}, {}])).with("skins", json!([{"joints": [1, 2]}]));
    let joints = skinned.accessor("VEC4", &[[0.0; 4], [0.0; 4], [1.0; 4], [1.0; 4]].concat());
    let weights = skinned.accessor("VEC4", &[1.0, 0.0, 0.0, 0.0].repeat(4));
    let attributes = &mut skinned.json["meshes"][0]["primitives"][0]["attributes"];
    (attributes["JOINTS_0"], attributes["WEIGHTS_0"]) = (joints.into(), weights.into());
    let mut morphed = square();
    let lift = morphed.accessor("VEC3", &[0.0, 6.0, 0.0].repeat(4));
    morphed.json["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": lift}]);

    // The second node is a speck 3 km away, which moves with the first.
    let speck = json!({"mesh": 0, "translation": [3000, 0, 0], "scale": [0.01, 0.01, 0.01]});
    let with_stray = Gltf::new(json!([{"mesh": 0, "children": [1]}, speck]));

    let (sandbox, loader) = (Sandbox::new(), Loader::new(qlpipe::Renderer::new().unwrap()));
    sandbox.write("seen.ql", SEEN);
    for (name, gltf) in [
        ("linear", square().animate(0, "translation", "LINEAR", &times, jump)),
        ("step", square().animate(0, "translation", "STEP", &times, jump)),
        ("long", square().animate(0, "translation", "LINEAR", &many, &spike)),
        ("cubic", square().animate(0, "translation", "CUBICSPLINE", &[0.0, 5.4, 5.6, 12.0], &tangents)),
        ("turn", arm.animate(0, "rotation", "LINEAR", &[0.0, 5.4, 5.6, 12.0], &[rest, rest, turned, turned].concat())),
        ("skin", skinned.animate(2, "translation", "LINEAR", &times, jump)),
        ("stray", with_stray.animate(0, "translation", "LINEAR", &times, jump)),
        ("morph", morphed.animate(0, "weights", "LINEAR", &times, &[0.0, 0.0, 1.0, 0.0, 0.0])),
    ] {
        gltf.write(&sandbox);
        let playing = Settings { pose: Pose::Playing, ..Settings::default() };
        let as_mesh = Settings { mesh: Some(sandbox.path("model.gltf")), ..playing.clone() };
        for (input, settings) in [("model.gltf", playing), ("seen.ql", as_mesh)] {
            let mut scene = loader.load(&sandbox.path(input), &settings).unwrap();
            let [rest, peak] = [0.0, 5.5].map(|time| {
                scene.render(&Frame { time, ..Frame::new([64, 64].into()) }).unwrap();
                Picture { width: 64, pixels: scene.picture().unwrap().to_rgba8().unwrap().as_chunks().0.to_vec() }
            });
            assert_ne!(rest, peak, "{name} as {input}");
            [rest, peak].iter().for_each(|picture| assert_whole(picture, 30, &format!("{name} as {input}")));
        }
    }
}

#[test]
fn a_files_camera_moves_with_its_node() {
    let sandbox = Sandbox::new();
    sandbox.write("seen.ql", SEEN);
    Gltf::new(json!([{"mesh": 0}, {"children": [2]}, {"camera": 0}]))
        .with("cameras", json!([{"type": "perspective", "perspective": {"yfov": 0.927_295_2, "znear": 0.1}}]))
        .animate(1, "translation", "LINEAR", &[0.0, 2.0], &[0.0, 0.0, 4.0, 0.0, 0.0, 16.0])
        .write(&sandbox);
    // The tangent of half the angle is 0.5, so the square is 128 pixels over its distance.
    for options in ["", "--shader seen.ql"] {
        sandbox.run(&format!("render model.gltf --camera 0 --size 64 --frames 4 --fps 1.5 -o %d.png {options}"));
        let found = ["0.png", "1.png", "3.png"].map(|name| sides(&sandbox.picture(name)));
        assert_eq!(found, [[32; 2], [16; 2], [8; 2]], "{options}");
    }
}

#[test]
fn a_files_cameras_are_numbered_as_in_its_list() {
    let sandbox = Sandbox::new();
    let lens = |size: f32| json!({"type": "orthographic", "orthographic": {"xmag": size, "ymag": size, "znear": 0, "zfar": 9}});
    let holder = |camera: usize, name: &str| json!({"camera": camera, "name": name, "translation": [0, 0, 4]});
    let mut cameras = json!([lens(1.0), lens(2.0), lens(4.0)]);
    cameras[2]["name"] = "wide".into();
    Gltf::new(json!([{"mesh": 0}, holder(2, "a"), holder(2, "b"), holder(1, "c")]))
        .with("cameras", cameras)
        .write(&sandbox);
    for (name, side) in [("1", 16), ("2", 8), ("wide", 8), ("b", 8), ("c", 16)] {
        assert_eq!(sides(&sandbox.render(&format!("model.gltf --size 32 --camera {name}"))), [side; 2], "{name}");
    }
    sandbox.refuses(1, "render model.gltf --camera 0 -o none.png", &["no camera `0`, only 1, 2"]);
}

#[test]
fn a_files_camera_keeps_all_of_its_aspect_ratio_in_view() {
    let sandbox = Sandbox::new();
    // Each sees 8 by 4 units of the square's plane.
    let cameras = json!([
        {"type": "perspective", "perspective": {"yfov": 0.927_295_2, "aspectRatio": 2, "znear": 0.1}},
        {"type": "orthographic", "orthographic": {"xmag": 4, "ymag": 2, "znear": 0, "zfar": 9}},
    ]);
    let holder = |camera: usize| json!({"camera": camera, "translation": [0, 0, 4]});
    Gltf::new(json!([{"mesh": 0}, holder(0), holder(1)])).with("cameras", cameras).write(&sandbox);
    for camera in 0..2 {
        for (size, side) in [("32x64", 8), ("64x32", 16), ("128x32", 16)] {
            let picture = sandbox.render(&format!("model.gltf --size {size} --camera {camera}"));
            assert_eq!(sides(&picture), [side; 2], "camera {camera} at {size}");
        }
    }
}

#[test]
fn a_mesh_follows_its_animation() {
    let sandbox = Sandbox::new();
    Gltf::new(json!([{"mesh": 0}]))
        .animate(0, "scale", "LINEAR", &[0.0, 1.0], &[1.0, 1.0, 1.0, 0.25, 1.0, 1.0])
        .write(&sandbox);
    let scene = "draw = { shader = 'copies.ql', mesh = 'model.gltf', instance_attributes.at = [[0, 0, 0], [0, 1, 0]] }";
    sandbox.write("seen.ql", SEEN).write("scene.toml", scene);
    sandbox.write(
        "copies.ql",
        SEEN.replace("position: Vec3", "position: Vec3, at: Vec3").replace("(position,", "(position + at,"),
    );
    for (input, height) in [("seen.ql --mesh model.gltf", 16), ("scene.toml", 24)] {
        let input = format!("{input} --size 32 --eye 0,0,5 --target 0,0,0 --ortho-height 4");
        assert_eq!(sides(&sandbox.render(&format!("{input} --time 1"))), [4, height], "{input}");
        sandbox.run(&format!("render {input} --frames 4 --fps 3 -o %d.png"));
        let found = ["0.png", "1.png", "2.png", "3.png"].map(|name| sides(&sandbox.picture(name)));
        assert_eq!(found, [16, 12, 8, 4].map(|width| [width, height]), "{input}");
    }
}

#[test]
fn a_shard_with_feedback_equals_the_whole_run() {
    let sandbox = Sandbox::new();
    Gltf::new(json!([{"mesh": 0}]))
        .animate(0, "translation", "LINEAR", &[0.0, 0.3], &[0.0, 0.0, 0.0, 3.0, 0.0, 0.0])
        .write(&sandbox);
    // Green sums every frame's time, and blue counts those that are even slightly negative.
    let trail = "@uniform static before: Texture2D\n@uniform static time: F32
        @fragment fn shade(@position pixel: Vec4) -> Vec4 {
            before.fetch(ivec2(pixel.x as I32, pixel.y as I32), 0) + vec4(0.0, time, -floor(time), 0.0)
        }";
    let scene = "size = [24, 24]\nformat = 'rgba32-float'
        draw = [{ shader = 'trail.ql', uniforms.before.target = 'output' }, { shader = 'seen.ql', mesh = 'model.gltf' }]";
    sandbox.write("trail.ql", trail).write("seen.ql", SEEN).write("scene.toml", scene);
    for options in ["--turntable 14", "--turntable 14 --time 0.1", "--turntable 5 --frames 14", "--frames 14"] {
        sandbox.run(&format!("render scene.toml {options} -o whole%d.npy"));
        sandbox.run(&format!("render scene.toml {options} --shard 2/2 -o part%d.npy"));
        for frame in [7, 13] {
            assert!(
                sandbox.read(&format!("part{frame}.npy")) == sandbox.read(&format!("whole{frame}.npy")),
                "{options}"
            );
        }
    }
    sandbox.run("render scene.toml --time 0.2 -o still.npy");
    let reds = |name: &str| sandbox.floats(name).into_iter().step_by(4).collect::<Vec<_>>();
    assert_eq!(reds("still.npy"), reds("whole6.npy"));
}
