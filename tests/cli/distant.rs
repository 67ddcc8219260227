//! A scene far from the origin gives the picture that it gives near it.

use crate::sandbox::{Picture, Sandbox};

/// Here an `f32` moves in steps of 8.
const FAR: f64 = 100_000_003.0;

fn shader(has_model: bool, parameter: &str, point: &str) -> String {
    let model = if has_model { "@uniform static model: Mat4" } else { "const model: Mat4 = mat4(1.0)" };
    format!(
        "{model}\n@uniform static view: Mat4\n@uniform static projection: Mat4
        struct Corner {{ @position clip: Vec4 }}
        @vertex fn place({parameter}) -> Corner {{ Corner {{ clip: projection * view * model * vec4({point}, 1.0) }} }}
        @fragment fn shade() -> Vec4 {{ vec4(1.0) }}"
    )
}

/// Draws `scene` with `X` standing for `x`, where `there.obj` is the square at `x`.
fn picture(sandbox: &Sandbox, scene: &str, x: f64) -> Picture {
    let (left, right) = (x - 1.0, x + 1.0);
    sandbox.write("there.obj", format!("v {left} -1 0\nv {right} -1 0\nv {right} 1 0\nv {left} 1 0\nf 1 2 3 4\n"));
    let scene = scene.replace("X+1", &right.to_string()).replace('X', &x.to_string());
    sandbox.render_scene(&format!("size = [32, 32]\n{scene}"))
}

#[test]
fn distant_geometry_is_drawn_however_the_scene_gives_it() {
    let sandbox = Sandbox::new();
    sandbox.write("placed.ql", shader(true, "position: Vec3", "position"));
    sandbox.write("bare.ql", shader(false, "position: Vec3", "position"));
    sandbox.write("copies.ql", shader(false, "position: Vec3, lift: Vec3", "position + lift"));
    for scene in [
        "draw = { shader = 'placed.ql', mesh = 'there.obj', model = { rotate = [20, 0, 30], scale = 2 } }",
        "draw = { shader = 'placed.ql', mesh = 'there.obj', model.translate = [-X, 0, 0] }",
        "draw = { shader = 'placed.ql', mesh = 'square.obj', model.translate = [X, 0, 0] }",
        "draw = { shader = 'bare.ql', attributes.position = [[X, 0, 0], [X+1, 0, 0], [X, 1, 0]] }",
        "draw = { shader = 'copies.ql', mesh = 'there.obj', instance_attributes.lift = [[0, 0, 0], [0, 0.5, 0]] }",
        "camera = { eye = [X, 1, 6], target = [X, 0, 0] }
        draw = [
            { shader = 'bare.ql', attributes.position = [[X, 1, 0], [X+1, 1, 0], [X, 2, 0]] },
            { shader = 'bare.ql', mesh = 'there.obj' },
            { shader = 'placed.ql', mesh = 'square.obj', model = { translate = [X+1, -1, 1], scale = 0.5 } },
            { shader = 'flat.ql', attributes.position = [[-1, -1, 0], [-0.5, -1, 0], [-1, -0.5, 0]] },
        ]",
    ] {
        let (near, far) = (picture(&sandbox, scene, 0.0), picture(&sandbox, scene, FAR));
        assert!(near.covered() > 50, "{scene}");
        assert_eq!(far.shape(), near.shape(), "{scene}");
    }
}

#[test]
fn what_cannot_be_moved_still_lands_where_the_scene_put_it() {
    let sandbox = Sandbox::new();
    sandbox.write("bare.ql", shader(false, "position: Vec3", "position"));
    sandbox.write("pins.ql", shader(false, "position: Vec3, place: Vec3", "position * 0.5 + place"));
    let scene = "camera = { eye = [X, 0, 8], target = [X, 0, 0], height = 8 }
        draw = [
            { shader = 'bare.ql', mesh = 'there.obj' },
            { shader = 'pins.ql', mesh = 'square.obj', instance_attributes.place = [[X, 2, 0]] },
        ]";
    let near = picture(&sandbox, scene, 0.0);
    assert_eq!(near.covered(), 8 * 8 + 4 * 4);
    assert_eq!(picture(&sandbox, scene, 16384.0), near);
}

#[test]
fn a_small_thing_in_a_large_scene_keeps_its_coordinates() {
    let sandbox = Sandbox::new();
    let sees_eye = "@uniform static eye: Vec3\n@fragment fn shade() -> Vec4 { vec4(eye / 255.0, 1.0) }";
    sandbox.write("placed.ql", shader(true, "position: Vec3", "position")).write("eye.ql", sees_eye);
    let scene = "camera = { eye = [10, 20, 30], target = [0, 0, 0] }
        draw = [{ shader = 'placed.ql', mesh = 'square.obj', model = { scale = 0.001, translate = [50, 0, 0] } }, { shader = 'eye.ql' }]";
    assert_eq!(picture(&sandbox, scene, 0.0).middle(), [10, 20, 30, 255]);
}
