//! An OBJ file's smoothing groups decide the normals that it lacks.

use glam::Vec3;

use crate::folder::load;

/// The normals at the ridge of a roof whose sides rise by `slope`. `$` in `faces` is each side's face, in turn.
fn ridge(slope: f32, faces: &str, is_split: bool) -> [Vec3; 2] {
    let points = format!("v 0 0 0\nv 0 1 0\nv -1 0 -{slope}\nv 1 0 -{slope}\nv 0 0 0\nv 0 1 0\nvn 0 1 1\n");
    let faces = faces.replacen('$', "f 1 2 3", 1).replacen('$', if is_split { "f 5 4 6" } else { "f 1 4 2" }, 1);
    let mesh = &load("a.obj", points + &faces).meshes[0];
    [0, 3].map(|corner| mesh.normals[mesh.indices[corner] as usize])
}

#[track_caller]
fn assert_smooth(is_smooth: bool, slope: f32, faces: &str, is_split: bool) {
    let sides = [-slope, slope].map(|x| if is_smooth { Vec3::Z } else { Vec3::new(x, 0.0, 1.0).normalize() });
    let found = ridge(slope, faces, is_split);
    assert!(found[0].abs_diff_eq(sides[0], 1e-5) && found[1].abs_diff_eq(sides[1], 1e-5), "{faces} {slope}: {found:?}");
}

#[test]
fn faces_are_smooth_only_within_a_group() {
    for slope in [0.05, 0.5, 3.0] {
        for faces in ["s 1\n$\n$", "s on\n$\n$", "s 7\n$\ns off\ns 07\n$", "S 4294967296\n$\n$"] {
            assert_smooth(true, slope, faces, false);
        }
        for faces in ["s off\n$\n$", "s 0\n$\n$", "s 1\n$\ns 2\n$", "s 1\n$\ns OFF\n$", "$\ns 1\n$"] {
            assert_smooth(false, slope, faces, false);
        }
        assert_smooth(slope < 0.1, slope, "$\n$", false);
    }
}

#[test]
fn a_seam_is_smooth_but_a_split_corner_stays_sharp() {
    assert_smooth(true, 0.5, "s 1\n$\n$", true);
    assert_smooth(false, 1.0, "s 1\n$\n$", true);
}

#[test]
fn the_files_own_normals_win() {
    let [given, made] = ridge(1.0, "s off\nf 1//1 2//1 3//1\nf 1 4 2", false);
    assert!(given.abs_diff_eq(Vec3::new(0.0, 1.0, 1.0).normalize(), 1e-5));
    assert!(made.abs_diff_eq(Vec3::new(1.0, 0.0, 1.0).normalize(), 1e-5));
}
