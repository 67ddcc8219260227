//! Automatic cameras and clipping planes keep the subject in the picture.

use crate::sandbox::{Picture, SQUARE, Sandbox, text};

/// Draws positions in white, through the camera.
pub const SEEN: &str = "@uniform static view: Mat4\n@uniform static projection: Mat4
    @vertex fn place(position: Vec3) -> Vec4 { projection * (view * vec4(position, 1.0)) }
    @fragment fn shade() -> Vec4 { vec4(1.0) }";

/// Checks that more than `least` pixels are covered, and none on the border.
#[track_caller]
pub fn assert_whole(picture: &Picture, least: usize, what: &str) {
    let rows = picture.shape();
    let is_cut = [&rows[0], &rows[rows.len() - 1]].iter().any(|row| row.contains('#'))
        || rows.iter().any(|row| row.starts_with('#') || row.ends_with('#'));
    assert!(!is_cut && picture.covered() > least, "{what}: {rows:#?}");
}

/// An OBJ object: a cube with this least corner and side.
fn cube([x, y, z]: [f64; 3], side: f64) -> String {
    let corner = |bits: u8| [(x, 1), (y, 2), (z, 4)].map(|(low, bit)| low + side * f64::from(bits & bit != 0));
    let corners: String = (0..8).map(corner).map(|[x, y, z]| format!("v {x} {y} {z}\n")).collect();
    format!(
        "o cube{x}\n{corners}f -8 -6 -5 -7\nf -4 -3 -1 -2\nf -8 -7 -3 -4\nf -6 -2 -1 -5\nf -8 -4 -2 -6\nf -7 -5 -1 -3\n"
    )
}

/// An OBJ object: a level square that faces up.
fn level(name: &str, y: f64, low: f64, high: f64) -> String {
    format!("o {name}\nv {low} {y} {low}\nv {low} {y} {high}\nv {high} {y} {high}\nv {high} {y} {low}\nf -4 -3 -2 -1\n")
}

fn differing<T: PartialEq>(first: &[T], second: &[T]) -> usize {
    first.iter().zip(second).filter(|(first, second)| first != second).count()
}

#[test]
fn a_large_ground_changes_nothing_near_the_camera() {
    let sandbox = Sandbox::new();
    let things = cube([-0.5, 0.0, -0.5], 1.0) + &level("mat", 0.005, -2.0, 2.0);
    sandbox.write("small.obj", things.clone() + &level("ground", 0.0, -20.0, 20.0));
    let speck = "o speck\nv 0 9e6 0\nv 1 9e6 0\nv 0 9e6 1\nf -3 -2 -1\n";
    sandbox.write("large.obj", things + &level("ground", 0.0, -3000.0, 7000.0) + speck);
    for lens in ["--fov 40", "--ortho-height 4"] {
        let [small, large] = ["small", "large"].map(|name| {
            sandbox.render(&format!("{name}.obj --size 64 --eye 2,3,3 --target 0,0,0 {lens} --ids ids.npy"));
            sandbox.words("ids.npy", "<u4")
        });
        assert_eq!(small[32 * 64 + 32], 1, "{lens}");
        assert!((1..=3).all(|id| small.contains(&id)) && differing(&small, &large) <= 8, "{lens}");
    }
    sandbox.render("large.obj --size 64 --ids ids.npy");
    assert!(sandbox.words("ids.npy", "<u4").into_iter().filter(|&id| id == 1).count() > 100);
}

/// An OBJ object: a level square from -3000 to 7000, in `cells` rows of as many squares.
fn divided_ground(cells: u32) -> String {
    let at = |step: u32| 10000.0 * f64::from(step) / f64::from(cells) - 3000.0;
    let cell = |index: u32| {
        let [left, right, back, front] = [index % cells, index % cells + 1, index / cells, index / cells + 1].map(at);
        format!("v {left} 0 {back}\nv {left} 0 {front}\nv {right} 0 {front}\nv {right} 0 {back}\nf -4 -3 -2 -1\n")
    };
    "o ground\n".to_owned() + &(0..cells * cells).map(cell).collect::<String>()
}

/// An OBJ file turned about the z axis by the angle with this sine.
fn tilted(model: &str, sine: f64) -> String {
    let cosine = (1.0 - sine * sine).sqrt();
    let turn = |line: &str| {
        let Some(point) = line.strip_prefix("v ") else { return format!("{line}\n") };
        let point: Vec<f64> = point.split(' ').map(|number| number.parse().unwrap()).collect();
        format!("v {} {} {}\n", cosine * point[0] - sine * point[1], sine * point[0] + cosine * point[1], point[2])
    };
    model.lines().map(turn).collect()
}

#[test]
fn what_stands_on_a_vast_ground_is_framed() {
    let sandbox = Sandbox::new();
    let thing = cube([0.0; 3], 2.0);
    let slab = divided_ground(1) + &level("underside", -5.0, -3000.0, 7000.0);
    for (name, ground) in [("coarse", divided_ground(1)), ("fine", divided_ground(40)), ("thick", slab)] {
        for sine in [0.0, -0.3] {
            sandbox.write("a.obj", tilted(&(thing.clone() + &ground), sine)).render("a.obj --size 32 --ids ids.npy");
            let shown = sandbox.words("ids.npy", "<u4").into_iter().filter(|&id| id == 1).count();
            assert!((200..700).contains(&shown), "{shown} pixels on a {name} ground with a slope of {sine}");
        }
    }
}

#[test]
fn a_sheet_with_no_one_subject_is_framed_whole() {
    let sandbox = Sandbox::new();
    for (name, things) in [
        ("nothing", String::new()),
        ("a mark", level("mark", 0.01, 0.0, 9.0)),
        ("a speck above", level("speck", 300.0, 0.0, 1.0)),
        ("a town", cube([0.0; 3], 30.0) + &cube([4000.0, 0.0, 900.0], 20.0)),
    ] {
        assert_whole(&sandbox.write("a.obj", divided_ground(8) + &things).render("a.obj --size 32"), 100, name);
    }
}

#[test]
fn strays_are_not_framed() {
    let sandbox = Sandbox::new();
    let speck = |x: f64, z: f64| format!("v {x} 0 {z}\nv {} 0 {z}\nv {x} 0.01 {z}\nf -3 -2 -1\n", x + 0.01);
    let model = cube([0.0; 3], 1.0);
    sandbox.write("seen.ql", SEEN).write("clean.obj", &model);
    let clean = ["clean.obj", "seen.ql --mesh clean.obj"].map(|input| sandbox.render(&format!("{input} --size 32")));
    for (name, odd) in [
        ("a speck", model.clone() + &speck(3000.0, -1500.0)),
        ("specks on all sides", model.clone() + &speck(900.0, 0.0) + &speck(-40.0, 0.0) + &speck(0.0, 1e20)),
        ("more specks than faces", model.clone() + &speck(3000.0, 0.0).repeat(100)),
        ("a point", model.clone() + "v 0 -500 0\np -1\n"),
        ("a speck at zero, far from the model", cube([2e7 + 1.0, 0.0, 0.0], 1.0) + &speck(0.0, 0.0)),
    ] {
        sandbox.write("odd.obj", odd);
        for (input, clean) in ["odd.obj", "seen.ql --mesh odd.obj"].into_iter().zip(&clean) {
            assert_eq!(sandbox.render(&format!("{input} --size 32")).shape(), clean.shape(), "{name}: {input}");
        }
    }
    sandbox.write("spike.obj", model + "v 0 -5000 0\nf 1 2 -1\n");
    assert!(sandbox.render("spike.obj --size 32").covered() >= clean[0].covered());
}

#[test]
fn a_distant_part_that_would_show_is_framed() {
    let sandbox = Sandbox::new();
    let picture = sandbox
        .write("two.obj", cube([0.0; 3], 1.0) + &cube([20.0, 0.0, 0.0], 0.3))
        .render("two.obj --size 256 --ids ids.npy");
    assert_whole(&picture, 50, "two cubes");
    assert!(sandbox.words("ids.npy", "<u4").contains(&2));
}

#[test]
fn the_planes_of_a_users_shader_suit_any_unit() {
    let sandbox = Sandbox::new();
    sandbox.write("seen.ql", SEEN);
    for unit in [1e-4, 1e3, 1e6] {
        sandbox.write("a.obj", level("square", 0.0, -unit, unit));
        // Seen from above at four times its half side, it is half as wide as the picture.
        let pose = format!("--pose 1,0,0,0,0,0,1,0,0,-1,0,{} --intrinsics 32,32,15.5,15.5", 4.0 * unit);
        for input in ["seen.ql --mesh a.obj", "a.obj --shader seen.ql", "a.obj"] {
            assert_eq!(sandbox.render(&format!("{input} --size 32 {pose}")).covered(), 256, "{input} at {unit}");
        }
    }
    // A target on the horizon must not push the near plane past the floor under the camera.
    sandbox.write("a.obj", level("floor", 0.0, -5000.0, 5000.0));
    assert_eq!(sandbox.render("seen.ql --mesh a.obj --size 32 --eye 0,2,0 --target 0,2,-5000").covered(), 512);
    // Nor may a floor that all but touches the camera pull it so close that the depth of a wall rounds to 1.
    let wall = "v -9 -9 -5\nv 9 -9 -5\nv 9 9 -5\nv -9 9 -5\nf -4 -3 -2 -1\n";
    sandbox.write("a.obj", level("floor", 0.0, -5.0, 5.0) + wall);
    assert_eq!(sandbox.render("seen.ql --mesh a.obj --size 32 --eye 0,1e-7,0 --target 0,0,-5").covered(), 1024);
}

#[test]
fn depth_stays_precise_where_the_target_is_only_a_direction() {
    let sandbox = Sandbox::new();
    let tinted = format!("@uniform static tint: F32\n{}", SEEN.replace("vec4(1.0) }", "vec4(tint) }"));
    sandbox.write("tinted.ql", tinted).write("under.obj", level("under", 0.0, -900.0, 900.0));
    sandbox.write("over.obj", level("over", 1.0, -900.0, 900.0));
    let picture = sandbox.render_scene(
        "size = [8, 8]\ncamera = { eye = [0, 2000, 0], target = [0, 1999, 0] }
        draw = [
            { shader = 'tinted.ql', mesh = 'under.obj', uniforms.tint = 0 },
            { shader = 'tinted.ql', mesh = 'over.obj', uniforms.tint = 1 },
        ]",
    );
    assert_eq!(picture.reds(), [255; 64]);
}

#[test]
fn the_automatic_camera_frames_what_the_vertex_stage_gives() {
    let sandbox = Sandbox::new();
    let moved = |parameters: &str, point: &str| {
        SEEN.replace("position: Vec3", &format!("position: Vec3{parameters}"))
            .replace("(position,", &format!("({point},"))
    };
    sandbox.write("seen.ql", SEEN).write("pins.ql", moved(", at: Vec3", "position + at"));
    sandbox.write("shrunk.ql", moved("", "position * 0.001 + 0.5")).write("grown.ql", moved("", "position * 4000.0"));
    let plain = sandbox.render("seen.ql --mesh square.obj --size 32").shape();
    for input in
        ["shrunk.ql --mesh square.obj", "grown.ql --mesh square.obj", "square.obj --shader grown.ql --samples 1"]
    {
        assert_eq!(sandbox.render(&format!("{input} --size 32")).shape(), plain, "{input}");
    }
    let instances = |places: &str| {
        sandbox.render_scene(&format!(
            "size = [32, 32]\ndraw = {{ shader = 'pins.ql', mesh = 'square.obj', instance_attributes.at = [{places}] }}"
        ))
    };
    assert_eq!(instances("[50, 0, 0]").shape(), plain);
    assert_whole(&instances("[-2, 0, 0], [2, 0, 0], [2, 3, 0]"), 80, "three instances");
}

#[test]
fn instances_too_distant_for_f32_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "pins.ql",
        SEEN.replace("position: Vec3", "position: Vec3, at: Vec3").replace("(position,", "(position + at,"),
    );
    let draw = "draw = { shader = 'pins.ql', mesh = 'square.obj', instance_attributes.at = [[100000003, 0, 0]] }";
    for camera in ["", "camera = { eye = [100000003, 0, 8], target = [100000003, 0, 0], near = 1, far = 20 }"] {
        sandbox.write("far.toml", format!("{camera}\n{draw}"));
        sandbox.refuses(1, "render far.toml -o out.png", &["far.toml:2:", "F32", "steps of 8"]);
    }
}

#[test]
fn intrinsics_are_in_the_pictures_pixels_in_every_pass() {
    let sandbox = Sandbox::new();
    let copy = "@uniform static resolution: Vec2\n@uniform static image: Texture2D
        @fragment fn shade(@position pixel: Vec4) -> Vec4 { image.sample(pixel.xy / resolution) }";
    sandbox.write("seen.ql", SEEN).write("copy.ql", copy);
    for extent in ["scale = 0.5", "size = [16, 4]"] {
        let picture = sandbox.render_scene(&format!(
            "size = [8, 8]\ncamera = {{ eye = [0, 0, 4], target = [0, 0, 0], intrinsics = [8, 8, 5.5, 3.5] }}
            target.other = {{ {extent} }}
            pass = {{ color = 'other', draw = {{ shader = 'seen.ql', mesh = 'square.obj' }} }}
            draw = {{ shader = 'copy.ql', uniforms.image = {{ target = 'other', filter = 'nearest' }} }}"
        ));
        assert_eq!(picture.shape(), [["........"; 2], ["....####"; 2], ["....####"; 2], ["........"; 2]].concat());
    }
}

#[test]
fn a_picture_with_nothing_in_it_gets_one_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("seen.ql", SEEN).write("a.obj", SQUARE);
    let behind_a_backdrop = "pass = { draw = { shader = 'fill.ql' } }\ndraw = { shader = 'seen.ql', mesh = 'a.obj' }";
    sandbox.write("scene.toml", behind_a_backdrop);
    let warnings = |arguments: String| {
        text(&sandbox.run(&format!("render {arguments} --size 8 -o %d.png")).stderr)
            .matches("nothing was drawn")
            .count()
    };
    for input in ["a.obj", "seen.ql --mesh a.obj --frames 3", "scene.toml"] {
        assert_eq!(warnings(format!("{input} --eye 0,0,5 --target 0,0,0")), 0, "{input}");
        assert_eq!(warnings(format!("{input} --eye 0,0,5 --target 0,0,9")), 1, "{input}");
    }
    assert_eq!(warnings("fill.ql".to_owned()), 0);
}
