//! PLY in its three encodings.

use glam::{Vec2, Vec3, Vec4};
use qlpipe_scene::image::Samples;
use qlpipe_scene::model::{AlphaMode, FlatMesh, Options};

use crate::folder::{Folder, load, refusal, swatch};
use crate::probe::areas;

const POINTS: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [1.1, 0.0, 0.0], [0.0, 1.3, 0.0], [1.1, 1.3, 0.0]];
const VERTICES: &str = "element vertex 4\nproperty float x\nproperty float y\nproperty float z\n";
const TEXT_POINTS: &str = "0 0 0\n1.1 0 0\n0 1.3 0\n1.1 1.3 0\n";
const FACES: &str = "element face 1\nproperty list uchar int vertex_indices\n";

fn text(elements: &str, body: &str) -> String {
    format!("ply\nformat ascii 1.0\n{VERTICES}{elements}end_header\n{TEXT_POINTS}{body}")
}

fn binary(order: &str, line_end: &str, face: [u32; 4]) -> Vec<u8> {
    let word = if order == "big" { u32::to_be_bytes } else { u32::to_le_bytes };
    let header = format!("ply\nformat binary_{order}_endian 1.0\ncomment C:\\scans\\\n{VERTICES}{FACES}end_header\n");
    let mut bytes = header.replace('\n', line_end).into_bytes();
    bytes.extend(POINTS.as_flattened().iter().flat_map(|value| word(value.to_bits())));
    bytes.push(4);
    bytes.extend(face.into_iter().flat_map(word));
    bytes
}

#[test]
fn encodings_agree() {
    let clean = text(FACES, "4 0 1 3 2\n");
    let expected = load("a.ply", &clean).meshes;
    assert_eq!(
        (&expected[0].positions[..], &expected[0].indices[..]),
        (&POINTS.map(Vec3::from)[..], &[0, 1, 3, 0, 3, 2][..])
    );
    for odd in [
        binary("little", "\n", [0, 1, 3, 2]),
        binary("big", "\r\n", [0, 1, 3, 2]),
        [binary("big", "\r", [0, 1, 3, 2]), vec![0; 99]].concat(),
        format!("\u{feff}{}", clean.to_uppercase().replace(' ', "\t").replace('\n', " \r\n\r\n")).into_bytes(),
        format!(
            "ply\nformat ascii 1.0\nelement nothing 99999999999\n{FACES}{VERTICES}end_header\n4 0 1\n3 2\n{TEXT_POINTS}"
        )
        .into_bytes(),
    ] {
        assert_eq!(load("a.ply", &odd).meshes, expected, "{}", odd.escape_ascii());
    }
}

#[test]
fn faults_name_their_place() {
    let bytes = binary("little", "\n", [0, 1, 4, 2]);
    let face = bytes.len() - 17;
    assert_eq!(
        refusal("a.ply", &bytes),
        format!("a.ply: byte {face}: vertex 4 of 4 does not exist; they count from 0")
    );
    let cut = format!("a.ply: byte {face}: the header says 1 faces, but the file ends inside number 1");
    assert_eq!(refusal("a.ply", &bytes[..bytes.len() - 1]), cut);
    assert_eq!(refusal("a.ply", text(FACES, "-3 0 1 2\n")), "a.ply:14:1: a list cannot have -3 items");
    assert_eq!(refusal("a.ply", text("property half w\n", "")), "a.ply:7:10: unknown type `half`");
    let pasted = "a.ply:7:1: expected `property` or `element`, found `property\\u{a0}float`";
    assert_eq!(refusal("a.ply", text("property\u{a0}float w\n", "")), pasted);
}

#[test]
fn faces_may_carry_colours_and_texture_coordinates() {
    let folder = Folder::new();
    folder.put("skin 1.png", swatch([1, 2, 3, 255]));
    let faces = format!(
        "comment TextureFile skin 1.png\n{FACES}property list uchar float texcoord\n\
         property uchar red\nproperty uchar green\nproperty uchar blue\n"
    );
    let model = folder.load("a.ply", text(&faces, "3 0 1 2 6 0 0 1 0 0 0.25 255 51 0\n"));
    assert_eq!(model.meshes[0].uvs, [[Vec2::Y, Vec2::ONE, Vec2::new(0.0, 0.75)]]);
    assert_eq!(model.meshes[0].colors, [Vec4::new(1.0, 0.2, 0.0, 1.0); 3]);
    assert!(model.materials[0].base_color_texture.is_some());
}

#[test]
fn strips_keep_one_winding() {
    let model =
        load("a.ply", text("element tristrips 1\nproperty list int int vertex_indices\n", "8 0 1 2 3 -1 0 1 2\n"));
    assert_eq!(areas(&model), [Vec3::Z * (1.1 * 1.3); 3]);
}

#[test]
fn a_flat_mesh_has_the_bits_and_order_of_the_file() {
    let normal = Vec3::new(0.6, 0.1, -0.7937);
    for shift in [0.0, 12345.678] {
        let points = POINTS.map(|point| Vec3::from(point) + Vec3::X * shift);
        let rows: String = points.iter().map(|point| format!("{} {} 0 0.6 0.1 -0.7937\n", point.x, point.y)).collect();
        let file = format!(
            "ply\nformat ascii 1.0\n{VERTICES}property float nx\nproperty float ny\nproperty float nz\n\
             {FACES}end_header\n{rows}3 3 2 1\n"
        );
        let flat = FlatMesh::load(&Folder::new().put("a.ply", file), &Options::default()).unwrap();
        assert_eq!((flat.positions, flat.normals, flat.indices), (points.to_vec(), vec![normal; 4], vec![3, 2, 1]));
        assert!(flat.uvs.is_empty() && flat.colors.is_empty() && flat.tangents.is_empty());
    }
}

#[test]
fn a_binary_header_may_mix_its_line_ends() {
    const ENDS: [&str; 4] = ["\n", "\r\n", "\r", "\r\r\n"];
    let lines = format!("ply\nformat binary_little_endian 1.0\n{VERTICES}");
    // The body starts with a plain byte, or with what could be more of the last line's end.
    for start in [[1, 0], *b"\n\0", *b"\r\n"] {
        let x = f32::from_le_bytes([start[0], start[1], 0, 0x3e]);
        let points = POINTS.map(|point| Vec3::from(point) + Vec3::X * x);
        for (first, rest, last) in (0..64).map(|at| (ENDS[at % 4], ENDS[at / 4 % 4], ENDS[at / 16])) {
            let header = format!("{}end_header{last}", lines.replace('\n', rest).replacen(rest, first, 1));
            let body = points.iter().flat_map(Vec3::to_array).flat_map(f32::to_le_bytes);
            let model = load("a.ply", header.bytes().chain(body).collect::<Vec<_>>());
            assert_eq!(model.meshes[0].positions, points, "{header:?} and {start:?}");
        }
    }
}

#[test]
fn each_face_takes_the_texture_that_it_numbers() {
    let folder = Folder::new();
    folder.put("red.png", swatch([255, 0, 0, 255]));
    folder.put("green.png", swatch([0, 255, 0, 255]));
    let elements = "comment TextureFile red.png\ncomment TextureFile unused.png\ncomment TextureFile green.png\n\
                    element face 5\nproperty list uchar int vertex_indices\n\
                    property list uchar float texcoord\nproperty int texnumber\n";
    let faces = [2, 0, 2, -1, 3].map(|number| format!("3 0 1 2 6 0 0 1 0 0 1 {number}\n")).concat();
    let model = folder.load("a.ply", text(elements, &faces));
    let parts = model.meshes.iter().map(|mesh| {
        (mesh.indices.len() / 3, model[mesh.material].base_color_texture.map(|it| model[it.image].samples.clone()))
    });
    let [red, green] = [[255, 0, 0, 255], [0, 255, 0, 255]].map(|rgba| Some(Samples::U8(rgba.to_vec().into())));
    assert_eq!(parts.collect::<Vec<_>>(), [(2, green), (1, red), (2, None)]);
    let [warning] = &model.warnings[..] else { panic!("{:?}", model.warnings) };
    assert!(warning.cause.starts_with("`texnumber` 3 of 3 does not exist"), "{warning}");
}

#[test]
fn splats_have_a_color_and_an_opacity() {
    let names = ["x", "y", "z", "f_dc_0", "f_dc_1", "f_dc_2", "f_rest_0", "opacity"];
    let properties = names.map(|name| format!("property float {name}\n")).concat();
    let body = "0 0 0 1 0 -1 7 0\n1 0 0 9 -9 nan 7 1.0986123\n";
    let model = load("a.ply", format!("ply\nformat ascii 1.0\nelement vertex 2\n{properties}end_header\n{body}"));
    let (mesh, material) = (&model.meshes[0], &model.materials[0]);
    assert!(mesh.colors[0].abs_diff_eq(Vec4::new(0.7821, 0.5, 0.2179, 0.5), 1e-4), "{:?}", mesh.colors);
    assert!(mesh.colors[1].abs_diff_eq(Vec4::new(1.0, 0.0, 0.0, 0.75), 1e-4), "{:?}", mesh.colors);
    assert_eq!((material.unlit, material.alpha_mode, material.base_color), (true, AlphaMode::Blend, Vec4::ONE));
}
