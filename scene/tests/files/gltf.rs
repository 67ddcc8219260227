//! glTF documents built for one feature each, against values worked out by hand.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::{DVec3, Vec3, Vec4};
use qlpipe_scene::Error;
use qlpipe_scene::model::{AlphaMode, FlatMesh, Model, Options, Projection};
use serde_json::{Value, json};

use crate::folder::Folder;
use crate::probe::{areas, corners};

/// A document that starts as one node with the triangle (0, X, Y).
struct Document {
    json: Value,
    data: Vec<u8>,
}

impl Document {
    fn new() -> Self {
        let json = json!({
            "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}, {}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "buffers": [{"uri": "my%20data.bin"}], "bufferViews": [], "accessors": [],
        });
        let mut document = Self { json, data: Vec::new() };
        document.floats("VEC3", 3, &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
        document
    }

    fn accessor(&mut self, kind: &str, component: u32, count: usize, bytes: &[u8]) -> usize {
        let views = self.json["bufferViews"].as_array_mut().unwrap();
        views.push(json!({"buffer": 0, "byteOffset": self.data.len(), "byteLength": bytes.len()}));
        let index = views.len() - 1;
        let accessor = json!({"bufferView": index, "type": kind, "componentType": component, "count": count});
        self.json["accessors"].as_array_mut().unwrap().push(accessor);
        self.data.extend(bytes);
        index
    }

    fn floats(&mut self, kind: &str, count: usize, values: &[f32]) -> usize {
        self.accessor(kind, 5126, count, &values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())
    }

    fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    /// An animation with keys at 1 and 3 seconds.
    fn animate(&mut self, node: usize, path: &str, interpolation: &str, output: usize) -> Value {
        let input = self.floats("SCALAR", 2, &[1.0, 3.0]);
        json!({
            "channels": [{"sampler": 0, "target": {"node": node, "path": path}}, {"sampler": 0, "target": {"path": "pointer"}}],
            "samplers": [{"input": input, "output": output, "interpolation": interpolation}],
        })
    }

    fn save(&self, folder: &Folder) -> std::path::PathBuf {
        folder.put("my data.bin", &self.data);
        folder.put("a.gltf", format!("\u{feff}{:#}", self.json))
    }

    fn load(&self, time: Option<f32>) -> Result<Model, Error> {
        Model::load(&self.save(&Folder::new()), &Options { time, ..Options::default() })
    }

    fn assert_corner(&self, time: Option<f32>, corner: usize, expected: [f32; 3]) {
        let found = corners(&self.load(time).unwrap())[corner];
        assert!(found.abs_diff_eq(expected.into(), 1e-5), "at {time:?}: {found}");
    }
}

#[test]
fn animation_is_sampled_in_each_interpolation() {
    let mut document = Document::new();
    let straight = document.floats("VEC3", 2, &[2.0, 0.0, 0.0, 6.0, 0.0, 0.0]);
    let turn = document.floats("VEC4", 2, &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, -FRAC_1_SQRT_2, -FRAC_1_SQRT_2]);
    let spline = [9.0, 0.0, 4.0, 0.0, 2.0, 9.0].map(|x| [x, 0.0, 0.0]);
    let spline = document.floats("VEC3", 6, spline.as_flattened());

    let (slide, rival) =
        (document.animate(0, "translation", "LINEAR", straight), document.animate(0, "translation", "STEP", straight));
    document.json["animations"] = json!([slide, rival]);
    assert_eq!(document.load(None).unwrap().duration, 3.0);
    for (time, x) in [(None, 0.0), (Some(0.0), 2.0), (Some(1.5), 3.0), (Some(9.0), 6.0)] {
        document.assert_corner(time, 0, [x, 0.0, 0.0]);
    }
    document.json["animations"] = json!([rival, document.animate(0, "rotation", "LINEAR", turn)]);
    // A third of the short way round a quarter turn, after a step that has not happened.
    document.assert_corner(Some(1.0 + 2.0 / 3.0), 1, [2.0 + 0.866_025, 0.5, 0.0]);
    document.json["animations"] = json!([document.animate(0, "translation", "CUBICSPLINE", spline)]);
    document.assert_corner(Some(2.0), 0, [2.0, 0.0, 0.0]);
}

#[test]
fn morph_targets_follow_mesh_node_and_animation_weights() {
    let mut document = Document::new();
    let up = document.floats("VEC3", 3, &[0.0, 0.0, 4.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    document.primitive()["targets"] = json!([{"POSITION": 0}, {"POSITION": up}]);
    document.json["meshes"][0]["weights"] = json!([0, 0.25]);
    document.assert_corner(None, 0, [0.0, 0.0, 1.0]);
    document.json["nodes"][0]["weights"] = json!([0, 0.5]);
    document.assert_corner(None, 0, [0.0, 0.0, 2.0]);
    let weights = document.floats("SCALAR", 4, &[0.0, 1.0, 2.0, 0.5]);
    document.json["animations"] = json!([document.animate(0, "weights", "LINEAR", weights)]);
    document.assert_corner(Some(2.0), 0, [0.0, 0.0, 3.0]);
    document.assert_corner(Some(2.0), 1, [2.0, 0.0, 0.0]);
}

#[test]
fn a_skin_blends_joints_and_ignores_its_own_node() {
    let mut document = Document::new();
    let joints = document.accessor("VEC4", 5121, 3, &[0, 1, 9, 9, 0, 1, 9, 9, 0, 1, 9, 9]);
    let weights = document.accessor("VEC4", 5121, 3, &[255, 0, 0, 0, 0, 255, 0, 0, 204, 51, 0, 0]);
    let inverses = [glam::Mat4::IDENTITY, glam::Mat4::from_translation(-Vec3::X)].map(|matrix| matrix.to_cols_array());
    let inverses = document.floats("MAT4", 2, inverses.as_flattened());
    document.primitive()["attributes"] = json!({"POSITION": 0, "JOINTS_0": joints, "WEIGHTS_0": weights});
    document.json["skins"] = json!([{"joints": [1, 2], "inverseBindMatrices": inverses}]);
    document.json["nodes"] = json!([
        {"mesh": 0, "skin": 0, "translation": [7, 7, 7]},
        {"children": [2], "translation": [0, 0, 1]},
        {"translation": [1, 0, 5], "scale": [2, 2, 2]},
    ]);
    document.assert_corner(None, 0, [0.0, 0.0, 1.0]);
    document.assert_corner(None, 1, [1.0, 0.0, 6.0]);
    document.assert_corner(None, 2, [-0.2, 1.2, 2.0]);
}

#[test]
fn a_mirrored_node_keeps_its_front() {
    let mut document = Document::new();
    let tangents = document.floats("VEC4", 3, &[1.0, 0.0, 0.0, 1.0].repeat(3));
    let normals = document.floats("VEC3", 3, &[0.0, 0.0, 1.0].repeat(3));
    document.primitive()["attributes"] = json!({"POSITION": 0, "NORMAL": normals, "TANGENT": tangents});
    document.json["nodes"] = json!([{"mesh": 0, "children": [1]}, {"mesh": 0, "scale": [1, -2, 1]}]);
    let model = document.load(None).unwrap();
    assert_eq!(areas(&model), [Vec3::Z, Vec3::Z * 2.0]);
    assert!(model.instances.iter().all(|instance| instance.matrix.determinant() > 0.0));

    let flat = FlatMesh::load(&document.save(&Folder::new()), &Options::default()).unwrap();
    assert_eq!((flat.positions[5], &flat.indices[..]), (Vec3::Y * -2.0, &[0, 1, 2, 3, 5, 4][..]));
    assert_eq!((flat.normals[5], flat.tangents[5]), (Vec3::Z, Vec4::new(1.0, 0.0, 0.0, -1.0)));
}

#[test]
fn distant_nodes_and_cameras_are_recentred_in_full_precision() {
    let mut document = Document::new();
    document.json["scenes"][0]["nodes"] = json!([0, 1, 2]);
    document.json["cameras"] = json!([{"type": "perspective", "perspective": {"yfov": 0.5, "znear": 0.1}}]);
    document.json["nodes"] = json!([
        {"mesh": 0, "translation": [90000000.25, 0, 0]},
        {"mesh": 0, "translation": [90000000.75, 0, 0]},
        {"camera": 0, "translation": [90000001.25, 0, 4], "scale": [3, 3, 3]},
    ]);
    let model = document.load(None).unwrap();
    assert_eq!((model.offset, corners(&model)[3], model.meshes.len()), (DVec3::X * 90000000.25, Vec3::X * 0.5, 1));
    assert_eq!(model.cameras[0].matrix, glam::Mat4::from_translation(Vec3::new(1.0, 0.0, 4.0)));
    assert_eq!(model.cameras[0].projection, Projection::Perspective { vertical_fov: 0.5, aspect: None });
}

#[test]
fn quantized_and_instanced_meshes() {
    let mut document = Document::new();
    let positions = document.accessor("VEC3", 5120, 3, &[0, 0, 0, 127, 0, 0, 0, 128, 0]);
    let places = document.floats("VEC3", 2, &[0.0, 0.0, 0.0, 0.0, 0.0, 5.0]);
    document.json["extensionsRequired"] = json!(["KHR_mesh_quantization", "EXT_mesh_gpu_instancing"]);
    document.json["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}}});
    document.primitive()["attributes"]["POSITION"] = json!(positions);
    document.assert_corner(None, 5, [0.0, -128.0, 5.0]);
    document.json["accessors"][positions]["normalized"] = json!(true);
    document.assert_corner(None, 5, [0.0, -1.0, 5.0]);
}

#[test]
fn line_and_point_modes() {
    let mut document = Document::new();
    for (mode, indices) in [(0, &[0, 1, 2][..]), (1, &[0, 1]), (2, &[0, 1, 1, 2, 2, 0]), (3, &[0, 1, 1, 2])] {
        document.primitive()["mode"] = json!(mode);
        assert_eq!(document.load(None).unwrap().meshes[0].indices, indices);
    }
}

#[test]
fn a_material_survives_its_missing_textures() {
    let mut document = Document::new();
    document.primitive()["material"] = json!(0);
    document.json["images"] = json!([{"uri": "gone.png"}]);
    document.json["textures"] = json!([{"source": 0}]);
    document.json["materials"] = json!([{
        "alphaMode": "MASK", "emissiveFactor": [1, 0.5, 0], "normalTexture": {"index": 0}, "occlusionTexture": {"index": 0},
        "extensions": {"KHR_materials_unlit": {}, "KHR_materials_emissive_strength": {"emissiveStrength": 4}},
    }]);
    let model = document.load(None).unwrap();
    let material = &model.materials[0];
    assert_eq!((material.alpha_mode, material.emissive), (AlphaMode::Mask(0.5), Vec3::new(4.0, 2.0, 0.0)));
    assert!(material.unlit && !material.double_sided && material.textures().count() == 0);
    assert_eq!(model.warnings.len(), 1);
    assert!(model.warnings[0].to_string().ends_with("images[0]: `gone.png` was not found; leaving the texture out"));
}

#[test]
fn faults_name_their_item() {
    let chain: Vec<Value> = (1..2000).map(|child| json!({"children": [child]})).chain([json!({"mesh": 0})]).collect();
    for (pointer, value, expected) in [
        ("/asset/version", json!("1.0"), "asset: glTF 1.0 is not supported"),
        ("/extensionsRequired", json!(["EXT_texture_avif"]), "unsupported extension EXT_texture_avif"),
        ("/nodes/0/mesh", json!(3), "nodes[0]: its mesh 3 does not exist"),
        ("/nodes/0/mesh", json!("box"), "nodes[0].mesh: invalid type"),
        ("/nodes", json!([{"children": [1]}, {"children": [0]}]), "nodes[0]: its ancestors form a cycle"),
        ("/nodes", json!([{"children": [1]}, {"children": [1]}]), "nodes[1]: it is a child of both node 0 and node 1"),
        ("/nodes", json!(chain), "nodes[1024]: nodes are nested over the limit of 1024 deep"),
        ("/accessors/0/count", json!(2_000_000_000), "accessors[0]: its 2000000000 elements need 24000000000 bytes"),
        (
            "/accessors/0",
            json!({"type": "VEC3", "componentType": 5126, "count": 2_000_000_000}),
            "over the limit of 256 MiB",
        ),
        ("/accessors/0/type", json!("VEC2"), "accessors[0]: it has 2 components, but POSITION needs 3"),
        ("/bufferViews/0/byteOffset", json!(4), "bufferViews[0]: it ends at byte 40, but buffer 0 has 36 bytes"),
        ("/buffers/0/uri", json!("../data.bin"), "buffers[0]: `../data.bin` is outside the model's folder"),
    ] {
        let mut document = Document::new();
        document.json["extensionsRequired"] = json!([]);
        *document.json.pointer_mut(pointer).unwrap() = value;
        let message = document.load(None).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert!(crate::folder::refusal("a.gltf", "{\n \"asset\": ]").starts_with("a.gltf:2:11: invalid JSON"));
}
