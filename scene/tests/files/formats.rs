//! A model's format is told from its contents, and glTF's integers may be spelt as any JSON number.

use std::fs;

use qlpipe_scene::Input;
use qlpipe_scene::model::{FlatMesh, Options};

use crate::folder::{Folder, fixture, refusal, swatch};
use crate::obj::TRIANGLE;

/// A folder with the files that the samples name.
fn folder() -> Folder {
    let folder = Folder::new();
    for name in ["moving.bin", "shapes.mtl", "tile.png"] {
        folder.put(name, sample(name));
    }
    folder
}

fn sample(name: &str) -> Vec<u8> {
    fs::read(fixture("samples").join(name)).unwrap()
}

#[test]
fn every_format_loads_under_any_name() {
    let folder = folder();
    let names = ["moving.glb", "moving.gltf", "shapes.obj", "shapes.ply", "shapes_binary.ply", "shapes.stl"];
    let mut files = names.map(|name| (name, sample(name))).to_vec();
    let stl = sample("shapes_binary.stl");
    for header in ["solid", "ply\n", "{", "glTF", "v 1 2 3\n"] {
        let bytes = [header.as_bytes(), &stl[header.len()..]].concat();
        files.extend([("a.stl", [&bytes[..], &[0; 300]].concat()), ("a.stl", bytes)]);
    }
    let licensed = format!("{}o thing\n{TRIANGLE}", "# All rights reserved.\n".repeat(500));
    files.push(("a.obj", format!("\u{feff}{licensed}").encode_utf16().flat_map(u16::to_le_bytes).collect()));
    for (name, bytes) in files {
        let expected = folder.load(name, &bytes);
        for other in ["upload", "upload.tmp", "b.obj", "b.glb", "b.ply"] {
            // Padding makes a binary STL's length inconclusive, so a model's extension is trusted over it.
            if bytes.ends_with(&[0; 300]) && other.starts_with("b.") {
                continue;
            }
            let (model, path) = (folder.load(other, &bytes), folder.path(other));
            assert_eq!((&model.meshes, &model.materials), (&expected.meshes, &expected.materials), "{name} as {other}");
            assert_eq!(Input::of(&path), Ok(Input::Model(path.clone())));
            assert!(FlatMesh::load(&path, &Options::default()).is_ok());
        }
    }
}

#[test]
fn other_files_are_not_taken_for_models() {
    for bytes in [b"v is for vertex\n".to_vec(), [swatch([1; 4]), vec![7; 99]].concat(), vec![1; 999]] {
        assert_eq!(refusal("upload", &bytes), "upload: not a glTF, GLB, OBJ, PLY or STL file");
        assert!(Input::of(&Folder::new().put("notes.txt", bytes)).is_err());
    }
    assert_eq!(refusal("upload", ""), "upload: the file is empty");
}

#[test]
fn gltf_integers_may_be_written_as_floats() {
    fn spell(json: &serde_json::Value, suffix: &str) -> String {
        use serde_json::Value::{Array, Number, Object};
        let list = |items: Vec<String>| items.join(",");
        match json {
            Array(items) => format!("[{}]", list(items.iter().map(|item| spell(item, suffix)).collect())),
            Object(fields) => {
                format!(
                    "{{{}}}",
                    list(fields.iter().map(|(key, it)| format!("{key:?}:{}", spell(it, suffix))).collect())
                )
            }
            Number(number) if !number.is_f64() => format!("{number}{suffix}"),
            other => other.to_string(),
        }
    }
    let (folder, json) = (folder(), serde_json::from_slice(&sample("moving.gltf")).unwrap());
    let clean = folder.load("a.gltf", spell(&json, ""));
    for suffix in [".0", "e0", ".000E+0"] {
        let odd = folder.load("a.gltf", spell(&json, suffix));
        assert_eq!((&odd.meshes, &odd.materials, &odd.instances), (&clean.meshes, &clean.materials, &clean.instances));
    }
    assert!(refusal("a.gltf", spell(&json, ".5")).contains("invalid type: floating point"));
}
