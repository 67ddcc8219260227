//! Names that are not UTF-8 are compared as bytes, and the first library that defines a material wins.

use glam::Vec3;
use qlpipe_scene::model::Model;

use crate::folder::{Folder, load};
use crate::obj::TRIANGLE;

/// Two words of one length in Windows-1251, and two in Shift JIS whose last bytes are backslashes.
const PAIRS: [[&[u8]; 2]; 2] = [[b"\xea\xee\xf2", b"\xe4\xee\xec"], [b"\x95\x5c", b"\x94\x5c"]];

/// `text` with the names in the places of `$1` and `$2`.
fn fill(text: &str, names: [&[u8]; 2]) -> Vec<u8> {
    let mut pieces = text.as_bytes().split(|&byte| byte == b'$');
    let start = pieces.next().unwrap().to_vec();
    pieces.fold(start, |all, piece| [&all[..], names[usize::from(piece[0] - b'1')], &piece[1..]].concat())
}

fn colors(model: &Model) -> Vec<Vec3> {
    model.instances.iter().map(|instance| model[model[instance.mesh].material].base_color.truncate()).collect()
}

#[test]
fn materials_objects_and_groups_stay_distinct() {
    let folder = Folder::new();
    for names in PAIRS {
        folder.put("a.mtl", fill("newmtl $1\nKd 1 0 0\nnewmtl $2\nKd 0 1 0\n", names));
        for key in ["o", "g"] {
            let text = format!("mtllib a.mtl\n{key} $1\nusemtl $1\n{TRIANGLE}{key} $2\nusemtl $2\nf 1 2 3\n");
            let model = folder.load("a.obj", fill(&text, names));
            assert_eq!((colors(&model), model.objects.len(), model.warnings), (vec![Vec3::X, Vec3::Y], 2, vec![]));
        }
    }
}

#[test]
fn a_solids_name_does_not_make_its_file_binary() {
    let facet = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\n";
    let text = format!("solid $1\n{facet}endsolid $1\nsolid $2\n{facet}endsolid $2\n");
    assert_eq!(load("a.stl", fill(&text, [&[0xff; 90], &[0xfe; 90]])).objects.len(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn files_are_found_by_their_bytes() {
    use std::os::unix::ffi::OsStrExt;

    use qlpipe_scene::image::Samples;

    for names in PAIRS {
        let folder = Folder::new();
        let put = |name: &str, contents: Vec<u8>| {
            std::fs::write(folder.path("").join(std::ffi::OsStr::from_bytes(&fill(name, names))), contents).unwrap();
        };
        put("$1.png", crate::folder::swatch([1; 4]));
        put("$2.png", crate::folder::swatch([2; 4]));
        put("$1.mtl", fill("newmtl m\nmap_Kd $1.png\n", names));
        put("$2.mtl", fill("newmtl m\nmap_Kd .\\$2.PNG\n", names));
        let properties = ["x", "y", "z", "s", "t"].map(|name| format!("property float {name}\n")).concat();
        let mut files = vec![
            format!("mtllib $2.mtl\nusemtl m\n{TRIANGLE}"),
            format!(
                "ply\nformat ascii 1.0\ncomment TextureFile $2.png\nelement vertex 1\n{properties}end_header\n0 0 0 0 0\n"
            ),
        ];
        let escaped: String = names[1].iter().map(|byte| format!("%{byte:02X}")).collect();
        for uri in [escaped, "$2".into()].into_iter().filter(|_| !names[1].contains(&b'\\')) {
            let document = serde_json::json!({
                "asset": {"version": "2.0"},
                "accessors": [{"count": 1, "type": "VEC3", "componentType": 5126}],
                "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 0, "material": 0}]}],
                "materials": [{"emissiveTexture": {"index": 0}}],
                "textures": [{"source": 0}],
                "images": [{"uri": uri + ".png"}],
            });
            files.push(document.to_string());
        }
        for text in files {
            let model = folder.load("model", fill(&text, names));
            assert_eq!(model.warnings, [], "{text}");
            assert_eq!(model.images[0].samples, Samples::U8(vec![2; 4].into()), "{text}");
        }
    }
}

#[test]
fn the_first_library_that_defines_a_material_wins() {
    let folder = Folder::new();
    folder.put("a.mtl", "newmtl both\nKd 1 0 0\n");
    folder.put("b.mtl", "newmtl second\nKd 0 0 1\nnewmtl both\nKd 0 1 0\nd 0.5\n");
    for libraries in ["a.mtl b.mtl", "a.mtl\nmtllib b.mtl"] {
        let model =
            folder.load("a.obj", format!("mtllib {libraries}\nusemtl both\n{TRIANGLE}usemtl second\nf 1 2 3\n"));
        assert_eq!(colors(&model), [Vec3::X, Vec3::Z]);
        assert!(model.materials.iter().all(|material| material.base_color.w == 1.0));
    }
}
