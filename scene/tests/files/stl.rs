//! STL in text and in binary.

use glam::{DVec3, Vec3};

use crate::folder::{load, refusal};
use crate::probe::corners;

const FACET: &str = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\n";

fn binary(count: u32, word: fn(u32) -> [u8; 4]) -> Vec<u8> {
    let values = [0.0_f32, 0.0, -1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];
    let words = [count].into_iter().chain(values.map(f32::to_bits)).flat_map(word);
    format!("{:80}", "solid facet normal").bytes().chain(words).chain([0, 0]).collect()
}

#[test]
fn forms_of_one_triangle() {
    let clean = format!("solid a\n{FACET}endsolid a\n");
    for odd in [
        clean.clone().into_bytes(),
        format!("\u{feff}\r\n  {}\0\0\0", clean.to_uppercase().replace('\n', "\r\n\t")).into_bytes(),
        clean.replace('\n', " ").into_bytes(),
        clean.replace("end", "end ").replace("0 0 1\n", "-1.#IND nan 0\n").into_bytes(),
        binary(1, u32::to_le_bytes),
        binary(1, u32::to_be_bytes),
        binary(0, u32::to_le_bytes),
        binary(1, u32::to_le_bytes)[..132].to_vec(),
        binary(1, u32::to_be_bytes)[..132].to_vec(),
        binary(0, u32::to_le_bytes)[..132].to_vec(),
        [binary(1, u32::to_le_bytes), vec![0; 378]].concat(),
        [binary(1, u32::to_be_bytes), vec![0; 378]].concat(),
    ] {
        let model = load("a.STL", &odd);
        assert_eq!(corners(&model), [Vec3::ZERO, Vec3::X, Vec3::Y], "{}", odd.escape_ascii());
        assert_eq!((&model.meshes[0].normals[..], &model.warnings[..]), (&[Vec3::Z; 3][..], &[][..]));
    }
}

#[test]
fn every_solid_is_an_object() {
    let model =
        load("a.stl", format!("solid left half\n{FACET}endsolid\nsolid\nendsolid\nsolid right\n{FACET}endsolid\n"));
    let names: Vec<&str> = model.instances.iter().map(|instance| &model[instance.object].name[..]).collect();
    assert_eq!(names, ["left half", "right"]);
    let solid = format!("solid a\n{FACET}endsolid a\n");
    assert_eq!(load("a.stl", solid.repeat(3).replace('\n', " ")).instances.len(), 3);
    assert_eq!(load("a.stl", format!("solid\n{FACET}endsolid").repeat(3)).instances.len(), 3);
    assert_eq!(load("a.stl", binary(1, u32::to_le_bytes).repeat(3)).instances.len(), 3);
}

#[test]
fn text_keeps_full_precision_until_it_is_recentred() {
    let model = load("a.stl", format!("solid\n{}endsolid\n", FACET.replace("vertex ", "vertex 50000000")));
    assert_eq!((model.offset, corners(&model)), (DVec3::X * 5e8, vec![Vec3::ZERO, Vec3::X, Vec3::Y]));
}

#[test]
fn faults_name_their_place() {
    let message = "a.stl: byte 134: the header says 4294967295 triangles, but the file ends inside number 2";
    assert_eq!(refusal("a.stl", binary(u32::MAX, u32::to_le_bytes)), message);
    assert!(refusal("a.stl", &binary(1, u32::to_le_bytes)[..131]).ends_with("the file ends inside number 1"));
    assert_eq!(refusal("a.stl", format!("solid\n{}", &FACET[..56])), "a.stl:2:1: the file ends inside this facet");
    assert_eq!(
        refusal("a.stl", format!("solid\n{}", FACET.replace("vertex 1 0 0\n", ""))),
        "a.stl:2:1: a facet has 2 vertices"
    );
}
