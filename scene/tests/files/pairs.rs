//! Each folder in `tests/pairs` has a clean file and an odd one that must look the same.

use std::fs;

use qlpipe_scene::model::{Model, Options, Topology};

use crate::folder::fixture;
use crate::probe::assert_look_alike;

fn load(pair: &str, stem: &str) -> Model {
    let files = fs::read_dir(fixture("pairs").join(pair)).unwrap().map(|entry| entry.unwrap().path());
    let mut models = files.filter(|path| path.file_stem().unwrap() == stem && Model::supports(path));
    Model::load(&models.next().unwrap(), &Options::default()).unwrap()
}

#[test]
fn every_pair_looks_the_same() {
    let index = fs::read_to_string(fixture("pairs/index.tsv")).unwrap();
    let names: Vec<&str> = index.lines().skip(1).filter_map(|line| line.split('\t').next()).collect();
    assert_eq!(names.len(), 21);
    for name in names {
        let (clean, odd) = (load(name, "clean"), load(name, "odd"));
        assert_eq!(clean.warnings, [], "{name}");
        assert_eq!(odd.warnings.len(), usize::from(name == "obj_missing_mtl"), "{name}: {:?}", odd.warnings);
        let finish = |model: &Model| {
            let material = &model[model[model.instances[0].mesh].material];
            (material.metallic, material.roughness, material.emissive, material.unlit)
        };
        assert_eq!(finish(&clean), finish(&odd), "{name}");
        if clean.meshes[0].topology == Topology::Points {
            assert_eq!(clean.meshes[0].indices.len(), 290);
            assert_eq!(clean.meshes, odd.meshes);
        } else {
            assert_look_alike(&clean, &odd, name);
        }
    }
}

#[test]
#[should_panic(expected = "against")]
fn the_comparison_tells_colours_apart() {
    assert_look_alike(&load("obj_bom_crlf", "clean"), &load("obj_missing_mtl", "clean"), "orange and grey");
}
