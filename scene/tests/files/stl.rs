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

/// A fan of triangles about the origin, one for each attribute.
fn colored(header: &[u8], attributes: &[u16]) -> Vec<u8> {
    let mut bytes = header.to_vec();
    bytes.resize(80, b' ');
    bytes.extend((attributes.len() as u32).to_le_bytes());
    for (y, attribute) in (0_u8..).map(f32::from).zip(attributes) {
        bytes.extend(
            [[0.0; 3], [0.0; 3], [1.0, y, 0.0], [1.0, y + 1.0, 0.0]]
                .as_flattened()
                .iter()
                .flat_map(|value| value.to_le_bytes()),
        );
        bytes.extend(attribute.to_le_bytes());
    }
    bytes
}

#[test]
fn facet_colors_in_both_conventions() {
    let colors = |bytes: Vec<u8>| -> Vec<[u8; 3]> {
        let model = load("a.stl", bytes);
        let meshes = model.meshes.iter().filter(|mesh| !mesh.colors.is_empty());
        let facets = meshes.flat_map(|mesh| {
            assert_eq!(model[mesh.material].base_color, glam::Vec4::ONE);
            mesh.indices.chunks(3).map(|facet| {
                assert!(facet.iter().all(|&vertex| mesh.colors[vertex as usize] == mesh.colors[facet[0] as usize]));
                (mesh.colors[facet[0] as usize].truncate() * 255.0).round().to_array().map(|value| value as u8)
            })
        });
        facets.collect()
    };
    let (red, green, blue, grey, header) = ([255, 0, 0], [0, 132, 0], [0, 0, 255], [203; 3], [10, 20, 30]);
    let magics = b"part COLOR=\x0a\x14\x1e\xff";
    assert_eq!(colors(colored(magics, &[0x001f, 0x0200, 0x7c00, 0x801f, 0])), [red, green, blue, header, [0; 3]]);
    assert_eq!(colors(colored(magics, &[0, 0])), [header; 2]);
    assert_eq!(colors(colored(b"COLOR=\0\0\0\xff,MATERIAL=\x0a\x14\x1e\xff", &[0x8000])), [header]);
    assert_eq!(colors(colored(b"", &[0xfc00, 0x8200, 0x801f, 0x001f])), [red, green, blue, grey]);
    assert_eq!(colors([colored(b"", &[0]), colored(magics, &[0x001f])].concat()), [grey, red]);
    let meshlab = b"COLOR=\x7f\x7f\x7f MATERIAL=\x7f\x7f\x7f \x7f\x7f\x7f \x7f\x7f\x7f";
    assert_eq!(colors(colored(meshlab, &[0x801f, 0xfc00])), [red, blue]);
    assert!(colors(colored(meshlab, &[0, 0])).is_empty());
    assert!(colors(colored(b"", &[0, 0x2020])).is_empty());
}
