//! Two faces in one place that look opposite ways are each seen from the front only.

use glam::{Vec3, Vec4};
use qlpipe_scene::model::Model;

use crate::folder::{Folder, load};
use crate::probe::views;

const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";

/// The model is a surface near z = 0 that must be red from above and blue from below, and lit on both sides.
#[track_caller]
fn assert_two_colored(model: &Model, label: &str) {
    // The first and third views look towards +z.
    let hits = views(model);
    for (view, is_above) in hits.chunks(hits.len() / 4).zip([false, true, false, true]) {
        let (color, normal) = if is_above { (Vec3::X, Vec3::Z) } else { (Vec3::Z, -Vec3::Z) };
        assert!(view.iter().flatten().count() > 20, "{label}");
        for hit in view.iter().flatten() {
            assert!(hit.color.abs_diff_eq(color.extend(1.0), 1e-4) && hit.normal.dot(normal) > 0.9, "{label}: {hit:?}");
        }
    }
}

#[test]
fn each_side_of_an_obj_face_shows_its_own_material() {
    let folder = Folder::new();
    folder.put("a.mtl", "newmtl red\nKd 1 0 0\nnewmtl blue\nKd 0 0 1\n");
    let warped = SQUARE.replace("v 1 1 0", "v 1 1 0.001");
    for (points, front, back) in [
        (SQUARE, "f 1 2 3 4", "f 4 3 2 1"),
        (&warped, "s 1\nf 1 2 3 4", "s 1\nf 2 1 4 3"),
        (SQUARE, "f 1 2 3\nf 1 3 4", "o back\nf 5 8 7\nf 5 7 6"),
        (SQUARE, "f 1 2 3\nf 1 3 4", "f 4 3 2\nf 4 2 1"),
        (SQUARE, "f 1 2 3 4", "f 4 3 2\nf 4 2 1"),
        (SQUARE, "f 1//1 2//1 3//1", "f 3//1 2//1 1//1"),
    ] {
        let (front, back) = (format!("usemtl red\n{front}\n"), format!("usemtl blue\n{back}\n"));
        for faces in [format!("{front}{back}"), format!("{back}{front}")] {
            assert_two_colored(
                &folder.load("a.obj", format!("mtllib a.mtl\n{points}{points}vn 0 0 1\n{faces}")),
                &faces,
            );
        }
    }
}

#[test]
fn twins_may_differ_in_their_colors() {
    let header = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n\
                  element face 2\nproperty list uchar int vertex_indices\n\
                  property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n";
    let ply = format!("{header}0 0 0\n1 0 0\n0 1 0\n3 0 1 2 255 0 0\n3 2 1 0 0 0 255\n");
    assert_two_colored(&load("a.ply", ply), "PLY");

    let facet = |corners: [Vec3; 3], attribute: u16| {
        let floats = [Vec3::ZERO].into_iter().chain(corners).flat_map(|point| point.to_array());
        floats.flat_map(f32::to_le_bytes).chain(attribute.to_le_bytes()).collect::<Vec<_>>()
    };
    let (front, back) = (facet([Vec3::ZERO, Vec3::X, Vec3::Y], 0xfc00), facet([Vec3::Y, Vec3::X, Vec3::ZERO], 0x801f));
    assert_two_colored(&load("a.stl", [&[0; 80][..], &[2, 0, 0, 0], &front, &back].concat()), "STL");
}

#[test]
fn a_face_without_a_twin_keeps_both_sides() {
    let folder = Folder::new();
    folder.put("a.mtl", "newmtl red\nKd 1 0 0\n");
    // Twins, a repeated face, and a face that covers only a part of another.
    let faces = "f 1 2 5\nf 5 2 1\nf 3 4 5\nf 4 5 3\nf 1 2 3 4\nf 3 2 1\n";
    let model = folder.load("a.obj", format!("mtllib a.mtl\nusemtl red\n{SQUARE}v 0 0 1\n{faces}"));
    let parts = model.meshes.iter().map(|mesh| (mesh.indices.len() / 3, model[mesh.material].double_sided));
    assert_eq!(parts.collect::<Vec<_>>(), [(5, true), (2, false)]);
    assert!(model.materials.iter().all(|material| material.base_color == Vec4::new(1.0, 0.0, 0.0, 1.0)));
}
