//! Draco, meshopt and quantized files against the plain file that they were made from; see `compressed/README.md`.

use std::fs;

use glam::{Vec2, Vec3, Vec4};
use meshoptimizer_rs::{Workspace, codec};
use qlpipe_scene::model::{Model, Options, Topology};
use serde_json::{Value, json};

use crate::folder::{Folder, fixture, refusal};
use crate::probe::corners;

#[derive(Clone, Copy, Debug)]
struct Corner {
    position: Vec3,
    normal: Option<Vec3>,
    uv: Option<Vec2>,
    color: Vec4,
}

fn load(name: &str, time: Option<f32>) -> Model {
    let model = Model::load(&fixture("compressed").join(name), &Options { time, ..Options::default() }).unwrap();
    assert_eq!(model.warnings, [], "{name}");
    model
}

fn attributes(model: &Model) -> Vec<Corner> {
    let mesh = &model[model.instances[0].mesh];
    let corner = |(position, &index): (Vec3, &u32)| Corner {
        position,
        normal: mesh.normals.get(index as usize).map(|normal| normal.normalize()),
        uv: mesh.uvs.first().map(|uvs| uvs[index as usize]),
        color: mesh.colors[index as usize],
    };
    corners(model).into_iter().zip(&mesh.indices).map(corner).collect()
}

impl Corner {
    /// Within the rounding of quantization, in the attributes that `self` has.
    fn is_near(&self, plain: &Self) -> bool {
        self.position.abs_diff_eq(plain.position, 0.01)
            && self.color.abs_diff_eq(plain.color, 0.01)
            && self.normal.is_none_or(|normal| normal.abs_diff_eq(plain.normal.unwrap(), 0.03))
            && self.uv.is_none_or(|uv| uv.abs_diff_eq(plain.uv.unwrap(), 0.002))
    }
}

/// Compression may reorder the triangles, and start each at any corner.
fn assert_same_triangles(name: &str, time: Option<f32>) {
    let (found, plain) = (attributes(&load(name, time)), attributes(&load("plain.glb", time)));
    assert_eq!((found.len(), plain.len()), (96, 96), "{name}");
    assert!(found[0].normal.is_some() && (found[0].uv.is_some() || name == "meshopt_fallback.glb"), "{name}");
    for wanted in plain.chunks(3) {
        let is_it = |own: &[Corner]| (0..3).any(|turn| (0..3).all(|at| own[(at + turn) % 3].is_near(&wanted[at])));
        assert!(found.chunks(3).any(is_it), "{name} at {time:?} lacks {wanted:?}");
    }
}

#[test]
fn compressed_meshes_match_the_plain_one_at_rest_and_posed() {
    assert_ne!(corners(&load("plain.glb", None)), corners(&load("plain.glb", Some(1.0))));
    for name in ["draco_morphed.glb", "meshopt_ext.glb", "meshopt_khr.glb", "meshopt_fallback.glb", "quantized.glb"] {
        [None, Some(1.0)].into_iter().for_each(|time| assert_same_triangles(name, time));
    }
    assert_same_triangles("draco.glb", None);
    // This one has the skin but not the morph target, so only the far corner, which that does not move, is known.
    let tip = corners(&load("draco.glb", Some(1.0))).into_iter().max_by(|a, b| a.z.total_cmp(&b.z)).unwrap();
    assert!(tip.abs_diff_eq(Vec3::new(2.5, 2.0 * 0.28 - 0.96, 2.0 * 0.96 + 0.28), 0.01), "{tip}");
}

#[test]
fn a_draco_point_cloud_has_every_vertex_with_its_colour() {
    let model = load("draco_points.gltf", None);
    let (points, plain) = (attributes(&model), attributes(&load("plain.glb", None)));
    assert_eq!((model.meshes[0].topology, points.len()), (Topology::Points, 25));
    assert!(plain.iter().all(|wanted| points.iter().any(|point| point.is_near(wanted))));
}

/// A GLB's JSON and its binary chunk.
fn unpacked(name: &str) -> (Value, Vec<u8>) {
    let bytes = fs::read(fixture("compressed").join(name)).unwrap();
    let end = 20 + u32::from_le_bytes(*bytes[12..].first_chunk().unwrap()) as usize;
    (serde_json::from_slice(&bytes[20..end]).unwrap(), bytes[end + 8..].to_vec())
}

fn packed(json: &Value, data: &[u8]) -> Vec<u8> {
    let mut text = json.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |value: usize| (value as u32).to_le_bytes();
    let header = [*b"glTF", word(2), word(28 + text.len() + data.len()), word(text.len()), *b"JSON"];
    [header.as_flattened(), &text, &word(data.len()), b"BIN\0", data].concat()
}

#[test]
fn meshopt_index_sequences_are_read() {
    let (mut json, mut data) = unpacked("plain.glb");
    let stream = codec::encode_index_sequence(&[24, 0, 4], Default::default(), &mut Workspace::default()).unwrap();
    let compression = json!({
        "buffer": 0, "byteOffset": data.len(), "byteLength": stream.len(), "byteStride": 2, "count": 3, "mode": "INDICES",
    });
    data.extend(stream);
    let (view, indices) =
        (json["bufferViews"].as_array().unwrap().len(), &json["meshes"][0]["primitives"][0]["indices"]);
    let indices = indices.as_u64().unwrap() as usize;
    json["accessors"][indices] = json!({"bufferView": view, "type": "SCALAR", "componentType": 5123, "count": 3});
    json["buffers"].as_array_mut().unwrap().push(json!({"byteLength": 6}));
    let view = json!({"buffer": 1, "byteLength": 6, "extensions": {"EXT_meshopt_compression": compression}});
    json["bufferViews"].as_array_mut().unwrap().push(view);
    let found = corners(&Folder::new().load("a.glb", packed(&json, &data)));
    assert_eq!(found, [Vec3::new(2.0, 2.0, 1.0), Vec3::ZERO, 2.0 * Vec3::X]);
}

#[test]
fn a_draco_stream_counts_for_more_than_its_accessors() {
    let (mut json, data) = unpacked("draco.glb");
    let primitive = json["meshes"][0]["primitives"][0].clone();
    for index in primitive["attributes"].as_object().unwrap().values().chain([&primitive["indices"]]) {
        json["accessors"][index.as_u64().unwrap() as usize]["count"] = json!(3);
    }
    assert_eq!(corners(&Folder::new().load("a.glb", packed(&json, &data))), corners(&load("draco.glb", None)));
}

#[test]
fn short_streams_and_huge_counts_are_refused() {
    let draco = "/meshes/0/primitives/0/extensions/KHR_draco_mesh_compression";
    let (json, _) = unpacked("draco.glb");
    let view = json.pointer(&format!("{draco}/bufferView")).unwrap();
    let positions = &json["meshes"][0]["primitives"][0]["attributes"]["POSITION"];
    let meshopt = "/bufferViews/0/extensions/EXT_meshopt_compression";
    for (name, pointer, value, expected) in [
        ("draco.glb", format!("/bufferViews/{view}/byteLength"), 90, "meshes[0]: the Draco data in buffer view"),
        ("draco.glb", format!("/accessors/{positions}/count"), 1 << 30, "over the limit of 256 MiB"),
        ("draco.glb", format!("{draco}/attributes/POSITION"), 99, "no attribute 99, for POSITION"),
        ("draco.glb", format!("{draco}/bufferView"), 99, "its buffer view 99 does not exist"),
        ("meshopt_ext.glb", format!("{meshopt}/byteLength"), 9, "bufferViews[0]: its meshopt data is cut short"),
        ("meshopt_ext.glb", format!("{meshopt}/byteLength"), 1 << 20, "but buffer 0 has"),
        ("meshopt_ext.glb", format!("{meshopt}/count"), 1 << 30, "over the limit of 256 MiB"),
    ] {
        let (mut json, data) = unpacked(name);
        *json.pointer_mut(&pointer).unwrap() = json!(value);
        let message = refusal("a.glb", packed(&json, &data));
        assert!(message.contains(expected), "{pointer}: {message}");
    }
}

#[test]
fn a_lower_limit_holds_for_compressed_geometry() {
    let options = Options { max_decoded_bytes: Some(500), ..Options::default() };
    for name in ["plain.glb", "draco.glb", "meshopt_ext.glb"] {
        let message = Model::load(&fixture("compressed").join(name), &options).unwrap_err().to_string();
        assert!(message.contains("over the limit of 500 bytes"), "{message}");
    }
}

#[test]
fn a_damaged_byte_in_a_stream_never_panics() {
    let folder = Folder::new();
    for name in ["draco.glb", "draco_morphed.glb", "meshopt_khr.glb"] {
        let (json, data) = unpacked(name);
        let is_refused = |&at: &usize| {
            let mut data = data.clone();
            data[at] ^= 1 << (at % 8);
            Model::load(&folder.put("a.glb", packed(&json, &data)), &Options::default()).is_err()
        };
        assert!((0..data.len()).step_by(5).filter(is_refused).count() > 0, "{name}");
    }
}
