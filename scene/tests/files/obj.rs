//! OBJ and MTL as people write them.

use glam::{DVec3, Vec2, Vec3, Vec4};
use qlpipe_scene::image::Samples;
use qlpipe_scene::model::{AlphaMode, Topology, Wrap};

use crate::folder::{Folder, load, refusal, swatch};
use crate::probe::{areas, corners};

pub const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

#[test]
fn spellings_of_one_triangle() {
    let utf16 = "\u{feff}".encode_utf16().chain(TRIANGLE.encode_utf16()).flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let clean = load("a.obj", TRIANGLE).meshes;
    assert_eq!(clean[0].normals, [Vec3::Z; 3]);
    for odd in [
        &utf16[..],
        b"\xef\xbb\xbfv 0 0 0\r\nv 1 0 0\r\nv 0 1 0\r\nf 1 2 3",
        b"v 0 0 0\rv 1 0 0\rv 0 1 0\rf 1 2 3\r",
        b"\tV\t0 0  0 \n\nV +1. 0 0 1\nV 0 .1E1 0\nF 1 2 3\n\0\0\x1a",
        b"v 0 \\\n0 0\nv 1\\ \r\n0 0\nv 0 1 0\nf 1 \\\r\n 2 \\\n3\n",
        b"# C:\\caf\xe9\\\nv 0 0 0 # one\nv 1 0 0#two\nv 0 1 0\ns off\nf 1/ 2// 3/0/0#face\n",
        b"f 1 2 3\nv 0 0 0\nv 1 0 0\nv 0 1 0\n",
        b"v 0 0 0\nv 1 0 0\nv 0 1 0\nvn 0 0 0\nvn -1.#IND00 nan -nan(ind)\nvn 0 0 7\nf -3//1 -2//2 -1//3\n",
    ] {
        let model = load("A.OBJ", odd);
        assert_eq!((model.meshes, model.warnings), (clean.clone(), vec![]), "{}", odd.escape_ascii());
    }
}

#[test]
fn faults_name_their_line_and_column() {
    for (text, expected) in [
        ("v 0 0 0\r\nv 1,5 0 0\r\n", "a.obj:2:3: expected a number, found `1,5`"),
        ("v 0 0\nv 0 0 0\n", "a.obj:1:6: expected a number, but the line ends"),
        ("v 0 0 0\nf 1 1 0\n", "a.obj:2:7: vertex 0 of 1 does not exist; they count from 1"),
        ("v 0 0 0\nf 1 1 -2\n", "a.obj:2:7: vertex -2 of 1 does not exist; they count from 1"),
        ("v 0 0 0\nf 1 1 4294967297\n", "a.obj:2:7: vertex 4294967297 of 1 does not exist"),
        ("v 0 0 0\nvn 0 0 1\nf 1//2 1 1\n", "a.obj:3:3: normal 2 of 1 does not exist"),
        ("v 0 0 0\nf 1 1/1/1/1 1\n", "a.obj:2:5: expected a vertex number, found `1/1/1/1`"),
        ("v 0 0 0\nf 1 1/- 1\n", "a.obj:2:5: expected a vertex number, found `1/-`"),
        ("v 0 0 0\nf 1 1", "a.obj:2:1: expected at least 3 vertices, found 2"),
        ("v 0 0 0\nsurf 0 1 0 1 1\n", "a.obj:2:1: no geometry: free-form curves and surfaces are not supported"),
    ] {
        assert_eq!(refusal("a.obj", text), expected);
    }
}

#[test]
fn a_concave_face_keeps_its_area_from_any_corner_and_either_side() {
    let points = "v 0 0 0\nv 0 3 0\nv 0 3 1\nv 0 1 1\nv 0 1 3\nv 0 0 3\n";
    for (mut face, sign) in [(["1", "2", "3", "4", "5", "6"], 1.0), (["6", "5", "4", "3", "2", "1"], -1.0)] {
        for _ in 0..face.len() {
            face.rotate_left(1);
            let areas = areas(&load("a.obj", format!("{points}f {}\n", face.join(" "))));
            assert!(areas.iter().all(|area| area.x * sign >= 0.0));
            assert_eq!(areas.iter().sum::<Vec3>(), Vec3::X * 10.0 * sign);
        }
    }
}

#[test]
fn objects_lines_and_point_clouds() {
    let model = load("a.obj", format!("o left wing\n{TRIANGLE}o tail\ng fin\nf 3 2 1\nl 1 2 3\no unused\n"));
    let parts = model.instances.iter().map(|part| (&model[part.object].name[..], model[part.mesh].topology));
    let expected = [("left wing", Topology::Triangles), ("tail", Topology::Triangles), ("tail", Topology::Lines)];
    assert_eq!(parts.collect::<Vec<_>>(), expected);
    assert_eq!(model.meshes[2].indices, [0, 1, 1, 2]);

    let cloud = &load("a.obj", "v 0 0 0 255 0 0\nv 1 0 0 0 51 0\n").meshes[0];
    assert_eq!(cloud.topology, Topology::Points);
    assert_eq!(cloud.colors, [Vec4::new(1.0, 0.0, 0.0, 1.0), Vec4::new(0.0, 0.2, 0.0, 1.0)]);
}

#[test]
fn a_distant_model_keeps_its_detail_and_a_near_one_its_coordinates() {
    let far = load("a.obj", "v 0 0 0\nv 9000000.001 5 0\nv 9000000.002 5 0\nv 9000000.001 5.001 0\nf 2 3 4\n");
    assert_eq!(far.offset, DVec3::new(9000000.001, 5.0, 0.0));
    assert!(corners(&far)[1].abs_diff_eq(Vec3::X * 0.001, 1e-8));

    let near = load("a.obj", "v 10.1 0 0\nv 11.1 0 0\nv 10.1 1 0\nf 1 2 3\n");
    assert_eq!((near.offset, near.meshes[0].positions[0].x), (DVec3::ZERO, 10.1));

    let tiny = load("a.obj", "v 0 0 0\nv 3e-30 0 0\nv 0 4e-30 0\nf 1 2 3\n");
    assert_eq!(tiny.meshes[0].normals, [Vec3::Z; 3]);
    assert!((tiny.bounds.radius() / 2.5e-30 - 1.0).abs() < 1e-6);
}

#[test]
fn materials_become_metallic_roughness() {
    let folder = Folder::new();
    folder.put("my maps/red paint.png", swatch([255, 0, 0, 255]));
    folder.put("grey.png", swatch([64, 64, 64, 255]));
    folder.put("flat.png", swatch([128, 128, 255, 255]));
    folder.put(
        "my things.mtl",
        "newmtl Material #1\nKd 0.5 1 0\nd 0.25\nNs 30\nbump grey.png\n\
         NEWMTL mapped\n\tMAP_KD -s 2 4 -o 0.5 0.25 0 -clamp on my maps\\red paint.png \nmap_d grey.png\nbump -bm 2 flat.png\n",
    );
    let text = format!("mtllib my things.mtl\nusemtl Material #1\n{TRIANGLE}usemtl Mapped # note\nf 1 2 3\n");
    let model = folder.load("a.obj", text);
    assert_eq!(model.warnings, []);
    let [plain, mapped] = &model.materials[..] else { panic!("expected two materials") };
    assert!(plain.base_color.abs_diff_eq(Vec4::new(0.214_041, 1.0, 0.0, 0.25), 1e-6));
    assert_eq!((plain.alpha_mode, plain.roughness, plain.normal_texture), (AlphaMode::Blend, 0.5, None));

    let texture = mapped.base_color_texture.unwrap();
    assert_eq!(model[texture.image].samples, Samples::U8(vec![255, 0, 0, 64].into()));
    assert_eq!(texture.sampler.wrap, [Wrap::Clamp; 2]);
    // The file's (1, 0) goes to (2.5, 0.25); both have v reversed here.
    assert_eq!(texture.transform.transform_point2(Vec2::ONE), Vec2::new(2.5, 0.75));
    assert_eq!((mapped.normal_texture.is_some(), mapped.normal_scale), (true, 2.0));
    assert_eq!(model.meshes[1].uvs, [[Vec2::ZERO; 3]]);
}

#[test]
fn what_is_missing_is_a_warning() {
    let folder = Folder::new();
    folder.put("bad.png", "not a picture");
    folder.put("a.mtl", "newmtl one\nKd red\nmap_Kd gone.png\nmap_Ke bad.png\n");
    let model = folder.load("a.obj", format!("mtllib a.mtl\nusemtl one\n{TRIANGLE}usemtl two\nf 1 2 3\n"));
    let warnings: Vec<String> = model.warnings.iter().map(ToString::to_string).collect();
    let expected = [
        "a.mtl:2:4: expected a number",
        "a.mtl:3:8: `gone.png` was not found",
        "a.mtl:4:8: `bad.png`: not a PNG",
        "a.obj:7:1: the material `two` is not defined",
    ];
    assert_eq!(warnings.len(), expected.len(), "{warnings:?}");
    warnings.iter().zip(expected).for_each(|(warning, expected)| assert!(warning.contains(expected), "{warning}"));
    assert_eq!(model.materials[0].base_color, model.materials[1].base_color);
}

#[test]
fn a_maps_options_may_follow_its_name() {
    let folder = Folder::new();
    let material = |map: &str| {
        folder.put("a.mtl", format!("newmtl a\nmap_Kd {map}\n"));
        let model = folder.load("a.obj", format!("mtllib a.mtl\nusemtl a\n{TRIANGLE}"));
        assert_eq!(model.warnings, [], "{map}");
        model.materials[0].base_color_texture.unwrap()
    };
    for name in ["wall.png", "old wall -s 2.png", "a - b.png"] {
        folder.put(name, swatch([9; 4]));
        let before = material(&format!("-s 2 4 -o -0.5 0 -clamp on {name}"));
        assert_ne!(material(name), before);
        assert_eq!(material(&format!("{name} -s 2 4 -o -0.5 0 -clamp on")), before);
        assert_eq!(material(&format!("-clamp on \"{name}\"\t-S 2 4 1 -o -0.5 0 # tiled")), before);
    }
}

#[test]
fn materials_share_an_image_that_has_their_opacity_merged_in() {
    let folder = Folder::new();
    folder.put("leaf.png", swatch([0, 99, 0, 255]));
    folder.put("mask.png", swatch([64, 64, 64, 255]));
    folder.put("a.mtl", ["a", "b"].map(|name| format!("newmtl {name}\nmap_Kd leaf.png\nmap_d mask.png\n")).concat());
    let model = folder.load("a.obj", format!("mtllib a.mtl\nusemtl a\n{TRIANGLE}usemtl b\nf 3 2 1\n"));
    assert_eq!(model.materials[0].base_color_texture, model.materials[1].base_color_texture);
    assert_eq!(model.images.len(), 3);
}
