//! Cameras and dataset maps, against geometry worked out here.

use qlpipe::glam::{DMat3, DVec2, DVec3, dvec3};
use qlpipe::scene::image::{self, Samples};

use crate::sandbox::Sandbox;

const TETRAHEDRON: [DVec3; 4] =
    [dvec3(1.0, 0.8, 0.9), dvec3(-1.1, -0.9, 1.0), dvec3(-0.7, 1.2, -1.0), dvec3(1.0, -1.0, -0.8)];
const FACES: [[usize; 3]; 4] = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];

fn list(values: &[f64]) -> String {
    values.iter().map(f64::to_string).collect::<Vec<_>>().join(",")
}

/// How far along a ray the nearest face is, its normal, and how far inside its edges the ray meets it.
fn cast(origin: DVec3, direction: DVec3) -> Option<(f64, DVec3, f64)> {
    let hits = FACES.iter().filter_map(|face| {
        let [a, b, c] = face.map(|corner| TETRAHEDRON[corner]);
        let [u, v, distance] = (DMat3::from_cols(b - a, c - a, -direction).inverse() * (origin - a)).to_array();
        let (inside, normal) = (u.min(v).min(1.0 - u - v), (b - a).cross(c - a).normalize());
        (inside >= 0.0).then_some((distance, -normal * normal.dot(direction).signum(), inside))
    });
    hits.min_by(|a, b| a.0.total_cmp(&b.0))
}

fn depth_matches_a_ray_cast(is_parallel: bool, scale: f64, offset: f64) {
    let sandbox = Sandbox::new();
    let place = |point: DVec3| list(&(point * scale + offset).to_array());
    let vertices = TETRAHEDRON.map(|point| format!("v {}\n", place(point).replace(',', " "))).concat();
    sandbox
        .write("solid.obj", vertices + &FACES.map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1)).concat());
    let (eye, size) = (dvec3(3.0, 1.0, 4.0), DVec2::new(160.0, 120.0));
    let lens = if is_parallel { format!("--ortho-height {}", 4.0 * scale) } else { "--fov 45".to_owned() };
    let camera = format!("--eye {} --target {} {lens}", place(eye), place(DVec3::ZERO));
    sandbox.render(&format!("solid.obj --size 160x120 {camera} --depth depth.npy --normals normals.npy"));
    let (depths, normals) = (sandbox.floats("depth.npy"), sandbox.floats("normals.npy"));

    let forward = -eye.normalize();
    let right = forward.cross(DVec3::Y).normalize();
    let mut compared = 0;
    for (at, &depth) in depths.iter().enumerate() {
        let from_middle = (DVec2::new((at % 160) as f64, (at / 160) as f64) + 0.5 - 0.5 * size) / (0.5 * size.y);
        let aside = right * from_middle.x - right.cross(forward) * from_middle.y;
        let hit = if is_parallel {
            cast(eye + 2.0 * aside, forward)
        } else {
            cast(eye, forward + aside * 22.5f64.to_radians().tan())
        };
        if let Some((distance, normal, 0.02..)) = hit {
            assert!((f64::from(depth) / (distance * scale) - 1.0).abs() < 1e-5, "pixel {at}: {depth} for {distance}");
            assert!(normal.as_vec3().abs_diff_eq(qlpipe::glam::Vec3::from_slice(&normals[3 * at..]), 1e-4));
            compared += 1;
        }
    }
    assert!(compared > 1500 && depths[0] == 0.0, "{compared}");
}

#[test]
fn perspective_depth_and_normals() {
    depth_matches_a_ray_cast(false, 1.0, 0.0);
}

#[test]
fn orthographic_depth_and_normals() {
    depth_matches_a_ray_cast(true, 1.0, 0.0);
}

#[test]
fn tiny_and_distant_models_keep_their_depth() {
    depth_matches_a_ray_cast(false, 1e-25, 0.0);
    depth_matches_a_ray_cast(false, 1.0, 5e6);
}

#[test]
fn a_point_lands_where_opencv_puts_it() {
    let sandbox = Sandbox::new();
    let rotation_vector = dvec3(0.3, -0.5, 0.2);
    let (rotation, shift) =
        (DMat3::from_axis_angle(rotation_vector.normalize(), rotation_vector.length()), dvec3(0.2, -0.1, 5.0));
    sandbox.write(
        "points.obj",
        TETRAHEDRON.map(|point| format!("v {} {} {}\np -1\n", point.x, point.y, point.z)).concat(),
    );
    let mut wanted = TETRAHEDRON.map(|point| {
        let seen = rotation * point + shift;
        let (u, v) = (110.0 * seen.x / seen.z + 70.3, 95.0 * seen.y / seen.z + 44.6);
        v.round() as usize * 128 + u.round() as usize
    });
    wanted.sort();
    let matrix = [0, 1, 2].map(|row| rotation.row(row).extend(shift[row]).to_array());
    for pose in [list(matrix.as_flattened()), list([rotation_vector, shift].map(|part| part.to_array()).as_flattened())]
    {
        sandbox.render(&format!(
            "points.obj --size 128x96 --intrinsics 110,95,70.3,44.6 --pose {pose} --set point_size=1 --ids ids.npy"
        ));
        let ids = sandbox.words("ids.npy", "<u4");
        assert_eq!((0..ids.len()).filter(|&at| ids[at] > 0).collect::<Vec<_>>(), wanted);
    }
}

#[test]
fn named_views_and_the_up_axis() {
    let sandbox = Sandbox::new();
    let corners: String = (0..8).map(|bits| format!("v {} {} {}\n", bits & 1, bits >> 1 & 1, bits >> 2)).collect();
    sandbox.write("cube.obj", corners + "f 1 3 4 2\nf 5 6 8 7\nf 1 2 6 5\nf 3 7 8 4\nf 1 5 7 3\nf 2 4 8 6\n");
    for (options, facing) in [
        ("--view front", [0.0, 0.0, 1.0]),
        ("--view left", [-1.0, 0.0, 0.0]),
        ("--view top", [0.0, 1.0, 0.0]),
        ("--eye 0.5,-9,0.5", [0.0, -1.0, 0.0]),
        ("--azimuth 90 --elevation 0 --orthographic", [1.0, 0.0, 0.0]),
        ("--view front --up z", [0.0, -1.0, 0.0]),
        ("--view top --up z", [0.0, 0.0, 1.0]),
    ] {
        sandbox.render(&format!("cube.obj --size 9 --normals normals.npy {options}"));
        let found = sandbox.floats("normals.npy");
        assert!(found[3 * 40..].iter().zip(facing).all(|(found, wanted)| (found - wanted).abs() < 1e-5), "{options}");
    }
}

#[test]
fn maps_are_never_blended_and_fit_a_png() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "two.obj",
        "o far\nv -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\no near\nv 0 -1 1\nv 1 0 1\nv -1 0.3 1\nf 4 5 6\n",
    );
    let options = "two.obj --size 40 --eye 0,0,3 --target 0,0,0 --ortho --depth depth.png --ids ids.png";
    sandbox.render(options);
    let grey = |name| match image::read(&sandbox.path(name)).unwrap().samples {
        Samples::U16(values) => values.iter().step_by(4).copied().collect::<Vec<_>>(),
        _ => panic!("{name} should have 16 bits"),
    };
    let pairs: std::collections::BTreeSet<_> = grey("ids.png").into_iter().zip(grey("depth.png")).collect();
    assert_eq!(Vec::from_iter(pairs), [(0, 0), (1, 3000), (2, 2000)]);
    sandbox.refuses(1, &format!("render {options} --depth-scale 30000 -o new.png"), &["--depth-scale"]);
}

#[test]
fn a_distant_mesh_looks_like_a_near_one_under_a_users_shader() {
    let shader = "@uniform static view: Mat4\n@uniform static projection: Mat4
        struct Corner { @position clip: Vec4 }
        @vertex fn place(position: Vec3) -> Corner { Corner { clip: projection * (view * vec4(position, 1.0)) } }
        @fragment fn shade() -> Vec4 { vec4(1.0) }";
    let sandbox = Sandbox::new();
    let triangle = |x: f64| format!("v {x} 0 0\nv {} 0 0\nv {x} 1 0\nf 1 2 3\n", x + 1.0);
    sandbox.write("seen.ql", shader).write("near.obj", triangle(0.0)).write("far.obj", triangle(1e9));
    let near = sandbox.render("seen.ql --mesh near.obj --size 32");
    assert!(near.covered() > 100);
    assert_eq!(sandbox.render("seen.ql --mesh far.obj --size 32"), near);

    let scene = |mesh: &str, x: f64| {
        let camera = format!("camera = {{ eye = [{x}, 0, 3], target = [{x}, 0, 0] }}");
        sandbox.render_scene(&format!("size = [32, 32]\n{camera}\n[[draw]]\nshader = 'seen.ql'\nmesh = '{mesh}'"))
    };
    assert_eq!(scene("far.obj", 1e9), scene("near.obj", 0.0));
}
