//! The files in `tests/samples`, which use every feature once, are sound. The fuzzers start from them.

use std::fs;

use qlpipe_scene::Loader;
use qlpipe_scene::model::{Model, Options};

use crate::folder::{Folder, fixture};
use crate::probe::corners;

#[test]
fn each_encoding_of_a_sample_gives_the_same_model() {
    let load = |name| {
        let model =
            Model::load(&fixture("samples").join(name), &Options { time: Some(0.5), ..Options::default() }).unwrap();
        assert_eq!(model.warnings, [], "{name}");
        model
    };
    for (text, binary) in
        [("shapes.ply", "shapes_binary.ply"), ("shapes.stl", "shapes_binary.stl"), ("moving.gltf", "moving.glb")]
    {
        let (text, binary) = (load(text), load(binary));
        assert_eq!((corners(&text), text.meshes, text.images), (corners(&binary), binary.meshes, binary.images));
    }
    assert_eq!(load("shapes.obj").instances.len(), 4);
}

#[test]
fn a_scene_file_is_checked_without_generating_code() {
    let loader = Loader::new(qlpipe_api::Renderer::new().unwrap());
    for name in ["compute.toml", "passes.toml", "uniforms.toml"] {
        loader.check_scene_file(&fixture("samples").join(name)).unwrap();
    }
    let folder = Folder::new();
    folder.put("plain.ql", fs::read(fixture("samples/plain.ql")).unwrap());
    let failure = loader.check_scene_file(&folder.put("a.toml", "[[draw]]\nshader = 'plain.ql'\nmesh = 'absent.obj'"));
    assert!(failure.unwrap_err().to_string().contains("a.toml:3:8"));
    assert_eq!(loader.renderer().compilations(), 0);
}
