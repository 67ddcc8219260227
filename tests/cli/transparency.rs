//! Blended surfaces are drawn from back to front, whatever their number and their order in the file.

use serde_json::{Value, json};

use crate::sandbox::{Picture, Sandbox};

const VIEW: &str = "model.gltf --view front --target 0,0,0 --background black";

/// Writes a model with one unlit mesh for each list of triangles. Mesh N has half-opaque colour N, of red, green and
/// blue. Nodes, meshes and materials are all listed in the given order.
fn write_model(sandbox: &Sandbox, meshes: &[Vec<[f32; 3]>], mode: u32, order: &[usize]) {
    let (mut bytes, mut accessors, mut materials) = (Vec::<u8>::new(), Vec::new(), Vec::new());
    for &index in order {
        let count = meshes[index].len();
        accessors.push(
            json!({"bufferView": 0, "byteOffset": bytes.len(), "count": count, "type": "VEC3", "componentType": 5126}),
        );
        bytes.extend(meshes[index].as_flattened().iter().flat_map(|value| value.to_le_bytes()));
        let color = [0, 1, 2, 3].map(|channel| if channel == 3 { 0.5 } else { f32::from(channel == index) });
        materials.push(json!({"pbrMetallicRoughness": {"baseColorFactor": color}, "alphaMode": "BLEND", "extensions": {"KHR_materials_unlit": {}}}));
    }
    let each = |item: &dyn Fn(usize) -> Value| (0..order.len()).map(item).collect::<Value>();
    let document = json!({
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "model.bin", "byteLength": bytes.len()}],
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "accessors": accessors,
        "materials": materials,
        "meshes": each(&|at| json!({"primitives": [{"attributes": {"POSITION": at}, "material": at, "mode": mode}]})),
        "nodes": each(&|at| json!({"mesh": at})),
    });
    sandbox.write("model.bin", bytes).write("model.gltf", document.to_string());
}

/// The channels of a pixel, from the brightest to the dimmest, which is from the nearest layer to the farthest.
fn layers(picture: &Picture, x: usize, y: usize) -> [usize; 3] {
    let pixel = picture.at(x, y);
    let mut channels = [0, 1, 2];
    channels.sort_by_key(|&channel| std::cmp::Reverse(pixel[channel]));
    // A half, a quarter and an eighth, in sRGB.
    assert!(channels.iter().zip([188, 137, 99]).all(|(&at, value)| pixel[at].abs_diff(value) <= 2), "{pixel:?}");
    channels
}

#[test]
fn thousands_of_interleaved_primitives_are_each_in_order() {
    const SIDE: usize = 48;
    const STACKS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let stack = |x: usize, y: usize| STACKS[(x + 5 * y + x * y / 3) % 6];
    let sandbox = Sandbox::new();
    // Each pixel has its own stack of three triangles or points, at depths that no other has.
    for (mode, corners) in [(4, &[[-0.4, -0.4], [0.4, -0.4], [0.0, 0.4]][..]), (0, &[[0.0, 0.0]])] {
        let mut meshes = vec![Vec::new(); 3];
        for (x, y) in (0..SIDE * SIDE).map(|at| (at % SIDE, at / SIDE)) {
            let middle = [x as f32 + 0.5 - SIDE as f32 / 2.0, SIDE as f32 / 2.0 - 0.5 - y as f32];
            for (layer, mesh) in stack(x, y).into_iter().enumerate() {
                let z = -((3 * (y * SIDE + x) + layer) as f32) / 512.0;
                meshes[mesh].extend(corners.iter().map(|[dx, dy]| [middle[0] + dx, middle[1] + dy, z]));
            }
        }
        for order in [[0, 1, 2], [2, 0, 1]] {
            write_model(&sandbox, &meshes, mode, &order);
            let picture = sandbox.render(&format!("{VIEW} --size {SIDE} --ortho-height {SIDE} --samples 1"));
            for (x, y) in (0..SIDE * SIDE).map(|at| (at % SIDE, at / SIDE)) {
                assert_eq!(layers(&picture, x, y), stack(x, y), "mode {mode}, pixel {x},{y}");
            }
        }
    }
}

#[test]
fn the_order_of_nodes_does_not_break_ties_in_depth() {
    let (sandbox, triangle) = (Sandbox::new(), vec![[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 1.0, 0.0]]);
    let [first, second, third] = [[0, 1, 2], [2, 1, 0], [1, 2, 0]].map(|order| {
        write_model(&sandbox, &vec![triangle.clone(); 3], 4, &order);
        layers(&sandbox.render(&format!("{VIEW} --size 9")), 4, 4)
    });
    assert_eq!([second, third], [first; 2]);
}
