//! `--views`, `--cameras`, `--normalize` and `--animation`, against arithmetic that uses only the files.

use qlpipe::glam::{DMat4, DVec3, dvec3};
use serde_json::{Value, json};

use crate::keyframes::Gltf;
use crate::sandbox::{Sandbox, text};

/// A bumpy ring, whose facets are seen at every angle. It spans about 6 units, and is not centred on the origin.
fn ring() -> Vec<[DVec3; 3]> {
    let point = |around: u32, across: u32| {
        let (u, v) = (f64::from(around % 12 * 30).to_radians(), f64::from(across % 6 * 60).to_radians());
        let radius = 2.0 + (0.75 + 0.25 * (3.0 * u).sin()) * v.cos();
        // Multiples of 1/64 stay exact under any offset that the tests use.
        (dvec3(1.0 + radius * u.cos(), 2.0 + 0.8 * v.sin() + 0.3 * u.sin(), radius * u.sin()) * 64.0).round() / 64.0
    };
    let quads = (0..72).map(|at| [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(u, v)| point(at / 6 + u, at % 6 + v)));
    quads.flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect()
}

fn ring_at(offset: DVec3) -> String {
    let corner = |point: DVec3| format!("v {} {} {}\n", point.x + offset.x, point.y + offset.y, point.z + offset.z);
    ring().into_iter().map(|corners| corners.map(corner).concat() + "f -3 -2 -1\n").collect()
}

fn distance_to(point: DVec3, [a, b, c]: [DVec3; 3]) -> f64 {
    let (normal, edges) = ((b - a).cross(c - a).normalize(), [(a, b), (b, c), (c, a)]);
    if edges.iter().all(|&(from, to)| (to - from).cross(point - from).dot(normal) >= 0.0) {
        return (point - a).dot(normal).abs();
    }
    let nearest = |(from, to): (DVec3, DVec3)| {
        from.lerp(to, ((point - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0))
    };
    edges.map(|edge| nearest(edge).distance(point)).into_iter().fold(f64::INFINITY, f64::min)
}

fn read(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_slice(&sandbox.read(name)).unwrap()
}

fn matrix(rows: &Value) -> DMat4 {
    DMat4::from_cols_array_2d(&serde_json::from_value(rows.clone()).unwrap()).transpose()
}

fn poses(cameras: &Value) -> Vec<DMat4> {
    cameras["frames"].as_array().unwrap().iter().map(|frame| matrix(&frame["transform_matrix"])).collect()
}

/// The point in the world of each pixel that has a depth, in all the frames of `set/transforms.json`.
fn unprojected(sandbox: &Sandbox) -> Vec<DVec3> {
    let (cameras, mut points) = (read(sandbox, "set/transforms.json"), Vec::new());
    let [width, fx, fy, cx, cy] = ["w", "fl_x", "fl_y", "cx", "cy"].map(|key| cameras[key].as_f64().unwrap());
    for (frame, pose) in cameras["frames"].as_array().unwrap().iter().zip(poses(&cameras)) {
        let depths = sandbox.floats(&format!("set/{}", frame["depth_file_path"].as_str().unwrap()));
        for (at, depth) in depths.into_iter().map(f64::from).enumerate().filter(|&(_, depth)| depth > 0.0) {
            let (column, row) = (at as f64 % width + 0.5, (at as f64 / width).floor() + 0.5);
            let spread = if cameras["camera_model"] == "ORTHOPHOTO" { 1.0 } else { depth };
            points.push(pose.transform_point3(dvec3(spread * (column - cx) / fx, spread * (cy - row) / fy, -depth)));
        }
    }
    points
}

fn depth_lands_on_the_model(lens: &str) {
    let (sandbox, triangles) = (Sandbox::new(), ring());
    let corners = || triangles.iter().flatten().copied();
    let (low, high) = (corners().reduce(DVec3::min).unwrap(), corners().reduce(DVec3::max).unwrap());
    let side = (high - low).max_element();
    for offset in [DVec3::ZERO, dvec3(4.5e6, -300.0, 7e5)] {
        for normalize in ["", "--normalize"] {
            sandbox.write("ring.obj", ring_at(offset)).run(&format!(
                "render ring.obj --size 64x48 --views 5 {lens} {normalize} -o set/%d.png --depth set/depth/%d.npy
                --cameras set/transforms.json"
            ));
            let restore =
                |point: DVec3| if normalize.is_empty() { point - offset } else { point * side + (low + high) / 2.0 };
            let error = |point| triangles.iter().map(|&it| distance_to(point, it)).fold(f64::INFINITY, f64::min);
            let points = unprojected(&sandbox);
            let worst = points.iter().copied().map(restore).map(error).fold(0.0, f64::max) / side;
            assert!(points.len() > 2000 && worst < 1e-4, "{worst} in {} points at {offset} {normalize}", points.len());
            if !normalize.is_empty() {
                let to_world = matrix(&read(&sandbox, "set/transforms.json")["model_matrix"]);
                assert!(restore(to_world.transform_point3(low + offset)).abs_diff_eq(low, 1e-6));
            }
        }
    }
}

#[test]
fn perspective_depth_lands_on_the_model() {
    depth_lands_on_the_model("");
}

#[test]
fn orthographic_depth_lands_on_the_model() {
    depth_lands_on_the_model("--orthographic");
}

#[test]
fn the_depth_of_faces_that_are_seen_edge_on_stays_within_them() {
    // A pixel is 0.1 wide. Each face is a few sub-pixel steps high, and its long edge runs close to a row's centres.
    let face = |row: u32| {
        let (y, shift) = (0.1 * f64::from(row) - 1.95, 1e-5 * f64::from(row));
        [dvec3(2.0, y + shift - 2e-4, 2.0), dvec3(-2.0, y - shift + 1e-4, 2.0), dvec3(0.0, y - 2e-3, -2.0)]
    };
    let (sandbox, faces) = (Sandbox::new(), Vec::from_iter((0..40).map(face)));
    let corner = |point: DVec3| format!("v {} {} {}\n", point.x, point.y, point.z);
    sandbox.write("slats.obj", String::from_iter(faces.iter().map(|face| face.map(corner).concat() + "f -3 -2 -1\n")));
    sandbox.run(
        "render slats.obj --size 48 --eye 0,0,9 --target 0,0,0 --ortho-height 4.8 --frames 1 -o set/%d.png
        --depth set/depth/%d.npy --cameras set/transforms.json",
    );
    let (points, error) = (unprojected(&sandbox), |point| faces.iter().map(move |&face| distance_to(point, face)));
    let worst = points.iter().map(|&point| error(point).fold(f64::INFINITY, f64::min)).fold(0.0, f64::max) / 4.0;
    assert!(points.len() > 200 && worst < 1e-4, "{worst} in {} points", points.len());
}

#[test]
fn cameras_that_are_read_back_give_the_same_pictures() {
    let sandbox = Sandbox::new();
    sandbox.write("near.obj", ring_at(DVec3::ZERO)).write("far.obj", ring_at(DVec3::splat(3e8)));
    for (input, options, frames) in [
        ("near.obj", "", 1),
        ("far.obj", "--views 3", 3),
        ("far.obj --normalize", "--turntable 2 --orthographic", 2),
        ("near.obj", "--eye 1,2.5,0 --target 3,2,1 --intrinsics 20,25,11.5,19 --near 1.2 --far 3", 1),
    ] {
        sandbox.run(&format!("render {input} {options} --size 40x30 -o a%d.npy --bit-depth 32 --cameras a.json"));
        sandbox.run(&format!("render {input} --views a.json -o b%d.npy --bit-depth 32"));
        for frame in 0..frames {
            let [first, second] = ["a", "b"].map(|name| sandbox.floats(&format!("{name}{frame}.npy")));
            assert!(first == second && first.iter().sum::<f32>() > 50.0, "frame {frame} of {input} {options}");
        }
    }
}

#[test]
fn views_surround_the_subject_at_one_distance() {
    let sandbox = Sandbox::new();
    let directions = |options: &str| {
        sandbox.run(&format!("render square.obj --size 8 --samples 1 -o - --cameras a.json {options}"));
        let poses = poses(&read(&sandbox, "a.json"));
        let distance = poses[0].w_axis.truncate().length();
        assert!(poses.iter().all(|pose| pose.w_axis.truncate().abs_diff_eq(distance * pose.z_axis.truncate(), 1e-9)));
        Vec::from_iter(poses.iter().map(|pose| pose.z_axis.truncate()))
    };
    let all = directions("--views 40");
    for axis in DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        assert!((9..=11).contains(&all.iter().filter(|direction| direction.dot(axis) > 0.5).count()), "{axis}");
    }
    assert!(directions("--views 9 --elevations 30,90 --up z").iter().all(|direction| direction.z > 0.5));
    let ring = directions("--views 4 --elevation 0").into_iter().map(DVec3::round);
    assert_eq!(Vec::from_iter(ring), [DVec3::Z, DVec3::X, DVec3::NEG_Z, DVec3::NEG_X]);
}

/// Four units in front of the origin.
const FRONT: [[f64; 4]; 4] = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 4.0], [0.0, 0.0, 0.0, 1.0]];

#[test]
fn the_intrinsics_of_other_programs_are_followed() {
    let sandbox = Sandbox::new();
    let shapes = |cameras: Value, options: &str| {
        sandbox.write("a.json", format!("\u{feff}{cameras}"));
        let output = sandbox.run(&format!("render square.obj --views a.json --samples 1 -o %d.png {options}"));
        let shape = |frame| sandbox.picture(&format!("{frame}.png")).shape().join("/");
        (Vec::from_iter((0..cameras["frames"].as_array().unwrap().len()).map(shape)), text(&output.stderr))
    };
    let blender =
        json!({"camera_angle_x": 2.0 * 0.75f64.atan(), "frames": [{"file_path": "./r_0", "transform_matrix": FRONT}]});
    assert_eq!(shapes(blender, "--size 6x4"), (vec!["....../..##../..##../......".to_owned()], String::new()));

    let nerfstudio = json!({"camera_model": "OPENCV", "w": 4.0, "h": 3, "fl_x": 4, "fl_y": 2, "cx": 3, "cy": 0.5, "k1": 0.1,
    "frames": [
        {"transform_matrix": FRONT},
        {"transform_matrix": FRONT[..3], "w": 4, "h": 2, "camera_model": "ORTHOPHOTO", "fl_x": 1, "cx": 1, "cy": 2},
    ]});
    let (found, messages) = shapes(nerfstudio.clone(), "");
    assert_eq!(found, ["..##/..../....", "..../##.."]);
    assert!(messages.contains("a.json") && messages.contains("distortion"), "{messages}");
    assert_eq!(shapes(nerfstudio, "--size 8x6").0[0], ["....####/....####", &"/........".repeat(4)].concat());
}

#[test]
fn a_bad_file_of_cameras_is_refused_at_its_key() {
    let sandbox = Sandbox::new();
    let mirrored = [[-1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 4]];
    let by_columns = DMat4::from_cols_array_2d(&FRONT).transpose().to_cols_array_2d();
    for (frame, phrases) in [
        (json!({}), ["frames[1].transform_matrix", "missing"]),
        (json!({"transform_matrix": mirrored}), ["frames[1].transform_matrix", "not a rotation"]),
        (json!({"transform_matrix": by_columns}), ["frames[1].transform_matrix", "row by row"]),
        (json!({"transform_matrix": FRONT, "fl_x": -2}), ["frames[1].fl_x", "above 0"]),
        (json!({"transform_matrix": FRONT, "camera_angle_x": 40}), ["frames[1].camera_angle_x", "radians"]),
        (json!({"transform_matrix": FRONT, "w": 1e9, "h": 2}), ["frames[1].w", "limit"]),
        (json!({"transform_matrix": FRONT, "camera_model": "OPENCV_FISHEYE"}), ["frames[1].camera_model", "FISHEYE"]),
    ] {
        sandbox.write("a.json", json!({"frames": [{"transform_matrix": FRONT}, frame]}).to_string());
        sandbox.refuses(1, "render square.obj --views a.json -o %d.png", &phrases);
    }
    sandbox.write("a.json", "{\n\"frames\": [").refuses(
        1,
        "render square.obj --views a.json -o a.png",
        &["a.json", "line 2"],
    );
    sandbox.write("a.json", json!({"frames": [{"transform_matrix": FRONT}]}).to_string());
    sandbox.refuses(1, "render square.obj --views a.json --cameras ./a.json -o a.png", &["a.json", "cannot write"]);
    sandbox.refuses(2, "render square.obj --views a.json --eye 1,1,1 -o a.png", &["--views"]);
    sandbox.refuses(2, "render square.obj --views 0 -o a.png", &["--views"]);
    sandbox.refuses(2, "render square.obj fill.ql -o out --cameras b.json", &["{name}"]);
}

#[test]
fn no_json_file_of_a_run_replaces_another() {
    let sandbox = Sandbox::new();
    for options in ["--ids i.png --cameras", "--ids i.png --report", "--cameras i.png.json --report"] {
        sandbox.refuses(
            2,
            &format!("render square.obj -o a.png {options} ./i.png.json"),
            &["cannot both", "i.png.json"],
        );
    }
}

#[test]
fn each_input_and_every_shard_lists_all_its_files() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.obj", ring_at(DVec3::ZERO)).write("in/deep/b.obj", ring_at(DVec3::X));
    sandbox.run("render in --size 8 --views 2 -o color/{name}/%d.png --cameras sets/{name}/transforms.json");
    for (name, path) in [("a", "../../color/a/1.png"), ("deep/b", "../../../color/deep/b/1.png")] {
        assert_eq!(read(&sandbox, &format!("sets/{name}/transforms.json"))["frames"][1]["file_path"], path);
        sandbox.picture(&format!("sets/{name}/{path}"));
    }
    sandbox.run("render in/a.obj --size 8 --views 4 --shard 2/2 -o train/r_%d.png --cameras transforms_train.json");
    let cameras = read(&sandbox, "transforms_train.json");
    assert_eq!(sandbox.list("train"), ["r_2.png", "r_3.png"]);
    assert_eq!((poses(&cameras).len(), &cameras["frames"][0]["file_path"]), (4, &json!("train/r_0")));
    assert!((cameras["camera_angle_x"].as_f64().unwrap().to_degrees() - 30.0).abs() < 1e-9);
}

#[test]
fn one_animation_is_chosen_by_name_or_number() {
    let sandbox = Sandbox::new();
    let mut gltf = Gltf::new(json!([{"mesh": 0}]))
        .animate(0, "scale", "LINEAR", &[0.0, 1.0], &[1.0, 1.0, 1.0, 2.0, 1.0, 1.0])
        .animate(0, "scale", "LINEAR", &[0.0, 1.0], &[0.5, 1.0, 1.0, 3.0, 1.0, 1.0]);
    let both = gltf.json["animations"][0].clone();
    let clip =
        |name: &str, at: usize| json!({"name": name, "samplers": both["samplers"], "channels": [both["channels"][at]]});
    gltf.json["animations"] = json!([clip("walk", 0), clip("run", 1)]);
    gltf.write(&sandbox);
    sandbox.write("seen.ql", crate::framing::SEEN);
    for input in ["model.gltf", "seen.ql --mesh model.gltf"] {
        for (options, width) in [("--time 1", 8), ("--animation run --time 1", 12), ("--animation 1", 2)] {
            let camera = "--size 16 --samples 1 --eye 0,0,5 --target 0,0,0 --ortho-height 8";
            assert_eq!(
                sandbox.render(&format!("{input} {options} {camera}")).covered(),
                4 * width,
                "{input} {options}"
            );
        }
    }
    sandbox.refuses(1, "render model.gltf --animation 2 -o a.png", &["no animation `2`", "0 `walk`, 1 `run`"]);
    sandbox.refuses(1, "render square.obj --animation 0 -o a.png", &["square.obj", "animations"]);
    sandbox.refuses(1, "render fill.ql --normalize -o a.png", &["--normalize"]);
}
