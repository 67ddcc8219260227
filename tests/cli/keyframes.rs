//! Builds small glTF files whose nodes, joints, morph weights and cameras are animated.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// The corners of the square from -1 to 1 in the plane z = 0, as a strip.
pub const SQUARE_STRIP: [f32; 12] = [-1.0, -1.0, 0.0, 1.0, -1.0, 0.0, -1.0, 1.0, 0.0, 1.0, 1.0, 0.0];

pub struct Gltf {
    pub json: Value,
    bytes: Vec<u8>,
}

impl Gltf {
    /// Mesh 0 is the square, unlit, white and double-sided. The scene has every node that is no other's child.
    pub fn new(nodes: Value) -> Self {
        let json = json!({
            "asset": {"version": "2.0"}, "accessors": [], "nodes": nodes,
            "materials": [{"doubleSided": true, "extensions": {"KHR_materials_unlit": {}}}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 5, "material": 0}]}],
            "animations": [{"samplers": [], "channels": []}],
        });
        let mut gltf = Self { json, bytes: Vec::new() };
        gltf.accessor("VEC3", &SQUARE_STRIP);
        gltf
    }

    pub fn accessor(&mut self, ty: &str, values: &[f32]) -> usize {
        let width = ty.strip_prefix("VEC").map_or(1, |width| width.parse().unwrap());
        let (offset, count) = (self.bytes.len(), values.len() / width);
        self.bytes.extend(values.iter().flat_map(|value| value.to_le_bytes()));
        let accessor =
            json!({"bufferView": 0, "byteOffset": offset, "count": count, "type": ty, "componentType": 5126});
        push(&mut self.json["accessors"], accessor)
    }

    pub fn animate(mut self, node: usize, path: &str, interpolation: &str, times: &[f32], values: &[f32]) -> Self {
        let ty = match path {
            "rotation" => "VEC4",
            "weights" => "SCALAR",
            _ => "VEC3",
        };
        let (input, output) = (self.accessor("SCALAR", times), self.accessor(ty, values));
        let animation = &mut self.json["animations"][0];
        let sampler = json!({"input": input, "output": output, "interpolation": interpolation});
        let sampler = push(&mut animation["samplers"], sampler);
        push(&mut animation["channels"], json!({"sampler": sampler, "target": {"node": node, "path": path}}));
        self
    }

    pub fn with(mut self, key: &str, value: Value) -> Self {
        self.json[key] = value;
        self
    }

    /// As `model.gltf`.
    pub fn write(mut self, sandbox: &Sandbox) {
        self.json["buffers"] = json!([{"uri": "model.bin", "byteLength": self.bytes.len()}]);
        self.json["bufferViews"] = json!([{"buffer": 0, "byteLength": self.bytes.len()}]);
        sandbox.write("model.bin", self.bytes).write("model.gltf", self.json.to_string());
    }
}

fn push(list: &mut Value, item: Value) -> usize {
    let list = list.as_array_mut().unwrap();
    list.push(item);
    list.len() - 1
}
