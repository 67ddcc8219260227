//! A model's automatic camera centres its silhouette and fills the picture to an even margin.

use std::f64::consts::TAU;

use qlpipe::glam::{DVec3, UVec2, dvec3};
use qlpipe::scene::camera::{Camera, Lens, Viewpoint};
use qlpipe::scene::{Frame, Loader, Pose, Scene, Settings};
use serde_json::json;

use crate::framing::SEEN;
use crate::keyframes::Gltf;
use crate::sandbox::Sandbox;

/// A long wedge, most of which is far from the middle of its box.
const WEDGE: [DVec3; 4] = [dvec3(9.0, 0.0, 1.0), dvec3(0.0, 0.0, 0.0), dvec3(0.0, 3.0, 0.0), dvec3(1.0, 0.0, -4.0)];

fn wedge() -> String {
    WEDGE.map(|DVec3 { x, y, z }| format!("v {x} {y} {z}\n")).concat() + "f 1 2 3\nf 1 3 4\nf 1 4 2\nf 2 4 3\n"
}

fn load(sandbox: &Sandbox, name: &str, settings: &Settings) -> Scene {
    Loader::new(qlpipe::Renderer::new().unwrap()).load(&sandbox.path(name), settings).unwrap()
}

/// The pixels between some points, each seen through its camera, and the left, right, bottom and top of the picture.
fn margins(seen: impl IntoIterator<Item = (Camera, DVec3)>, size: UVec2) -> [f64; 4] {
    let size = size.as_dvec2();
    seen.into_iter().fold([f64::INFINITY; 4], |least, (camera, point)| {
        let clip = camera.projection(size, None) * camera.view() * point.extend(1.0);
        let pixel = (clip.truncate().truncate() / clip.w + 1.0) * 0.5 * size;
        let own = [pixel.x, size.x - pixel.x, pixel.y, size.y - pixel.y];
        std::array::from_fn(|side| least[side].min(own[side]))
    })
}

/// Opposite margins are equal, and the least is 5% of the shorter side.
#[track_caller]
fn assert_even(margins @ [left, right, bottom, top]: [f64; 4], size: UVec2, tolerance: f64) {
    let errors = [left - right, bottom - top, left.min(bottom) - 0.05 * f64::from(size.min_element())];
    assert!(errors.iter().all(|error| error.abs() < tolerance), "{margins:?} at {size}");
}

#[test]
fn margins_are_even_for_every_lens_direction_and_shape() {
    let sandbox = Sandbox::new();
    let scene = load(sandbox.write("a.obj", wedge()), "a.obj", &Settings::default());
    let skewed = Lens::Pinhole { focal: [300.0, 200.0].into(), center: [40.0, 150.0].into() };
    for lens in [Lens::Perspective(30.0), Lens::Perspective(100.0), Lens::Orthographic(None), skewed] {
        for (azimuth, elevation) in [(35.0, 22.0), (0.0, 0.0), (-120.0, -50.0), (0.0, 90.0)] {
            for size in [UVec2::new(200, 200), UVec2::new(500, 200), UVec2::new(100, 400)] {
                let (lens, azimuth, elevation) = (Some(lens), Some(azimuth), Some(elevation));
                let camera =
                    scene.fit_camera(Viewpoint { lens, azimuth, elevation, ..Viewpoint::default() }, size).unwrap();
                let found @ [left, right, bottom, top] = margins(WEDGE.map(|point| (camera, point)), size);
                // A wide lens stops a twentieth of the subject's radius short of it, and then has room to spare.
                let depths = WEDGE.map(|point| -camera.view().transform_point3(point).z / 28.75f64.sqrt());
                if depths.into_iter().fold(f64::INFINITY, f64::min) > 0.05 + 1e-9 {
                    assert_even(found, size, 1e-3);
                } else {
                    let is_centred = (left - right).abs().max((bottom - top).abs()) < 1e-3;
                    assert!(is_centred && left.min(top) > 0.05 * f64::from(size.min_element()), "{found:?}");
                    assert!(depths.iter().all(|&depth| depth > 0.05 - 1e-9), "{depths:?}");
                }
            }
        }
    }
    let (size, target) = (UVec2::splat(200), Some(dvec3(1.0, 1.0, 0.0)));
    let aimed = scene.fit_camera(Viewpoint { target, ..Viewpoint::default() }, size).unwrap();
    let least = margins(WEDGE.map(|point| (aimed, point)), size).into_iter().fold(f64::INFINITY, f64::min);
    assert!(Some(aimed.target) == target && (least - 10.0).abs() < 1e-3, "{least}");
}

#[test]
fn a_dense_model_is_framed_from_a_part_of_its_points() {
    let (sandbox, size) = (Sandbox::new(), UVec2::splat(200));
    let coil = |step: u32| {
        let along = f64::from(step) / 50_000.0;
        let (sine, cosine) = (997.0 * along).sin_cos();
        dvec3(4.0 * along + along * cosine, 2.0 * along * along + sine, 3.0 * along - along * cosine)
    };
    let text: String = (0..50_000).map(coil).map(|DVec3 { x, y, z }| format!("v {x} {y} {z}\np -1\n")).collect();
    let camera = load(sandbox.write("a.obj", text), "a.obj", &Settings::default()).camera(size);
    assert_even(margins((0..50_000).map(|step| (camera, coil(step))), size), size, 1.0);
}

#[test]
fn a_turntable_turns_rigidly_and_fills_the_picture_over_a_whole_turn() {
    let (sandbox, size) = (Sandbox::new(), UVec2::new(300, 200));
    sandbox.write("a.obj", wedge());
    for lens in [None, Some(Lens::Orthographic(None))] {
        let viewpoint = Viewpoint { lens, ..Viewpoint::default() };
        let mut scene = load(&sandbox, "a.obj", &Settings { viewpoint, ..Settings::default() });
        let frame = |number| Frame { number, turntable: 180.try_into().ok(), ..Frame::new(size) };
        let cameras: Vec<Camera> = (0..180).map(|number| scene.camera_of(&frame(number)).unwrap()).collect();
        assert_even(margins(cameras.iter().flat_map(|&camera| WEDGE.map(|it| (camera, it))), size), size, 0.5);
        let pivot = |camera: &Camera| camera.view().transform_point3(dvec3(4.5, 1.5, -1.5));
        assert!(cameras.iter().all(|it| pivot(it).abs_diff_eq(pivot(&cameras[0]), 1e-9) && it.lens == cameras[0].lens));
    }
}

#[test]
fn an_animation_fills_the_picture_over_its_whole_length() {
    let (sandbox, size) = (Sandbox::new(), UVec2::splat(200));
    // Sixteen turns, so that each component of the rotation peaks at the same two angles in every turn.
    let times: Vec<f32> = (0..=256u16).map(|key| f32::from(key) / 16.0).collect();
    let turn = |&time: &f32| [0.0, 0.0, (time * TAU as f32 / 2.0).sin(), (time * TAU as f32 / 2.0).cos()];
    Gltf::new(json!([{"children": [1]}, {"mesh": 0, "translation": [5, 0, 0]}]))
        .animate(0, "rotation", "LINEAR", &times, &Vec::from_iter(times.iter().flat_map(turn)))
        .write(&sandbox);
    let mut scene = load(&sandbox, "model.gltf", &Settings { pose: Pose::Playing, ..Settings::default() });
    let camera = scene.camera(size);
    assert_eq!(scene.camera_at(size, 3.3).unwrap(), camera);
    let rim = (0..360).map(|degrees| f64::from(degrees).to_radians().sin_cos());
    assert_even(margins(rim.map(|(y, x)| (camera, 37f64.sqrt() * dvec3(x, y, 0.0))), size), size, 1.0);
}

#[test]
fn a_users_shader_keeps_the_framing_unless_it_moves_the_model() {
    let sandbox = Sandbox::new();
    let timed = |from: &str, to: &str| format!("@uniform static time: F32\n{}", SEEN.replace(from, to));
    sandbox.write("a.obj", wedge()).write("blinking.ql", timed("vec4(1.0) }", "vec4(1.0 + time) }"));
    sandbox.write("swelling.ql", timed("(position,", "(position * (1.0 + time),"));
    let shape = |options: &str| sandbox.render(&format!("a.obj --size 40 --samples 1 {options}")).shape();
    let built_in = shape("");
    assert!(built_in.iter().any(|row| row[..4].contains('#')), "{built_in:#?}");
    assert_eq!(shape("--shader blinking.ql"), built_in);
    assert_eq!(shape("--shader swelling.ql"), sandbox.render("swelling.ql --mesh a.obj --size 40").shape());
}
