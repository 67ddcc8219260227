//! Broken files are refused with their place and cause, and no damage to a file makes a reader panic.

use std::fs;

use qlpipe_scene::model::{Model, Options};

use crate::folder::{Folder, fixture, refusal};

#[test]
fn each_broken_file_says_what_is_wrong() {
    for (name, expected) in [
        ("truncated.stl", "the header says 36 triangles, but the file ends inside number 21"),
        ("index_out_of_range.obj", "vertex 1000 of 60 does not exist"),
        ("index_out_of_range.obj", "index_out_of_range.obj:126:"),
        ("huge_count.ply", "the header says 2000000000 vertices"),
        ("missing_buffer.gltf", "buffers[0]: `not_shipped.bin` was not found"),
        ("empty.obj", "empty.obj: the file has no geometry"),
    ] {
        let message = refusal(name, fs::read(fixture("broken").join(name)).unwrap());
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn empty_and_foreign_files_are_refused() {
    for extension in ["obj", "ply", "stl", "gltf", "glb", "fbx"] {
        for contents in ["", "<html><body>404</body></html>", "version 1\noid sha256:4d7a\nsize 12345\n"] {
            assert!(refusal(&format!("model.{extension}"), contents).starts_with("model."));
        }
    }
}

/// What [`Model`] promises to a renderer.
fn assert_drawable(model: &Model) {
    assert!(!model.instances.is_empty() && model.bounds.radius().is_finite());
    for instance in &model.instances {
        let mesh = &model[instance.mesh];
        let count = mesh.positions.len();
        assert!(mesh.indices.len().is_multiple_of(mesh.topology.corners()));
        assert!(mesh.indices.iter().all(|&index| (index as usize) < count));
        assert!(mesh.positions.iter().chain(&mesh.normals).all(|vector| vector.is_finite()));
        assert!(
            [mesh.normals.len(), mesh.colors.len(), mesh.tangents.len()].iter().all(|&len| len == 0 || len == count)
        );
        assert!(model[mesh.material].textures().all(|texture| mesh.uvs[texture.uv_set].len() == count));
    }
}

#[test]
fn damaged_files_load_soundly_or_are_refused() {
    let rounds = std::env::var("QLPIPE_DAMAGE_ROUNDS").map_or(60, |rounds| rounds.parse().unwrap());
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    let mut random = |below: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % below
    };
    let folder = Folder::new();
    let pairs = fs::read_dir(fixture("pairs")).unwrap().filter_map(|pair| fs::read_dir(pair.unwrap().path()).ok());
    let mut files: Vec<_> = pairs.flatten().map(|entry| entry.unwrap().path()).collect();
    files.retain(|path| Model::supports(path) && path.file_stem().unwrap() == "odd");
    files.sort();
    let (mut loaded, mut refused) = (0, 0);
    for file in files {
        let original = fs::read(&file).unwrap();
        for _ in 0..rounds {
            let mut bytes = original.clone();
            let at = random(bytes.len());
            let digit = (at..bytes.len()).find(|&at| bytes[at].is_ascii_digit()).unwrap_or(at);
            match random(5) {
                0 => bytes.truncate(at),
                1 => bytes[at] = random(256) as u8,
                2 => drop(bytes.remove(at)),
                3 => bytes[digit] = b'0' + random(10) as u8,
                _ => drop(bytes.splice(
                    digit..=digit,
                    ["4294967295", "-1", "1e39", "nan", "18446744073709551615"][random(5)].bytes(),
                )),
            }
            let path = folder.put(file.file_name().unwrap().to_str().unwrap(), bytes);
            match Model::load(&path, &Options { time: Some(0.5), ..Options::default() }).inspect(assert_drawable) {
                Ok(_) => loaded += 1,
                Err(_) => refused += 1,
            }
        }
    }
    assert!(loaded > 0 && refused > 0);
}
