//! Normals that are made or repaired, and positions that cannot be drawn.

use std::f32::consts::TAU;
use std::fmt::Write;

use glam::Vec3;

use crate::folder::{load, refusal};
use crate::obj::TRIANGLE;
use crate::probe::{areas, assert_look_alike};

/// A closed prism around z, as separate triangles. Those that `is_reversed` picks are wound backwards.
fn prism(sides: usize, is_reversed: fn(usize) -> bool) -> String {
    let rim = |side: usize, z: f32| {
        let angle = (side % sides) as f32 / sides as f32 * TAU;
        Vec3::new(angle.cos(), angle.sin(), z)
    };
    let triangles = (0..sides).flat_map(|side| {
        let [a, b, c, d] = [rim(side, 0.0), rim(side + 1, 0.0), rim(side + 1, 3.0), rim(side, 3.0)];
        [[a, b, c], [a, c, d], [Vec3::ZERO, b, a], [Vec3::Z * 3.0, d, c]]
    });
    let mut text = String::new();
    for (index, triangle) in triangles.enumerate() {
        triangle.iter().for_each(|point| writeln!(text, "v {} {} {}", point.x, point.y, point.z).unwrap());
        text += if is_reversed(index) { "f -1 -2 -3\n" } else { "f -3 -2 -1\n" };
    }
    text
}

#[test]
fn gentle_edges_are_smooth_and_creases_sharp() {
    for (sides, is_round) in [(12, true), (8, false)] {
        let model = load("a.obj", prism(sides, |_| false));
        let mesh = &model.meshes[0];
        for (triangle, area) in mesh.indices.chunks(3).zip(areas(&model)) {
            for &vertex in triangle {
                let radial = mesh.positions[vertex as usize].with_z(0.0);
                let expected = if is_round && area.z.abs() < 1e-4 { radial } else { area.normalize() };
                assert!(mesh.normals[vertex as usize].abs_diff_eq(expected, 1e-5), "{sides} sides, at {radial}");
            }
        }
    }
}

#[test]
fn mixed_winding_is_as_smooth_as_clean_winding() {
    let clean = load("a.obj", prism(20, |_| false));
    assert_look_alike(&clean, &load("a.obj", prism(20, |index| index % 3 == 0)), "every third");
    assert_look_alike(&clean, &load("a.obj", prism(20, |_| true)), "inside out");
}

#[test]
fn a_knife_edge_is_not_taken_for_mixed_winding() {
    let model = load("a.obj", "v 0 0 0\nv 1 0 0\nv 0 9 1\nv 0 9 -1\nf 1 2 3\nf 2 1 4\n");
    let mesh = &model.meshes[0];
    for (triangle, area) in mesh.indices.chunks(3).zip(areas(&model)) {
        assert!(triangle.iter().all(|&vertex| mesh.normals[vertex as usize].abs_diff_eq(area.normalize(), 1e-6)));
    }
}

#[test]
fn a_triangle_wound_against_its_normals_is_turned_over() {
    let model = load("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nvn 0 0 1\nf 1//1 3//1 2//1\n");
    assert_eq!(areas(&model), [Vec3::Z]);
}

#[test]
fn primitives_that_are_not_finite_are_skipped() {
    let model = load("a.obj", format!("{TRIANGLE}v nan 0 0\nv 0 inf 0\nf 1 2 4\nf 1 2 5 3 4\n"));
    assert_eq!((model.bounds.min, model.bounds.max), (Vec3::ZERO, Vec3::new(1.0, 1.0, 0.0)));
    assert_eq!((areas(&model), model.warnings.len()), (vec![Vec3::Z], 1));
    assert_eq!(refusal("a.obj", "v nan 0 0\n"), "a.obj: the file has no geometry with finite coordinates");
}

/// How many vertices the creases add to a square grid of small triangles with these heights.
fn split_vertices(height: fn(f32, f32) -> f32) -> usize {
    const SIDE: usize = 80;
    let mut text = String::new();
    for (x, y) in (0..SIDE * SIDE).map(|at| ((at % SIDE) as f32, (at / SIDE) as f32)) {
        writeln!(text, "v {x} {y} {}", height(x, y)).unwrap();
    }
    for at in (1..SIDE * (SIDE - 1)).filter(|at| at % SIDE > 0) {
        writeln!(text, "f {at} {} {} {}", at + 1, at + SIDE + 1, at + SIDE).unwrap();
    }
    load("a.obj", text).meshes[0].positions.len() - SIDE * SIDE
}

#[test]
fn a_rim_in_a_scan_is_smooth_and_a_finely_meshed_chamfer_sharp() {
    let rim = |x: f32, y: f32| -1.3 * (x - 20.3 - 0.37 * y).hypot(0.4) + 0.03 * (1.7 * x * y).sin();
    let splits = split_vertices(rim);
    assert!(splits < 10, "{splits}");
    assert_eq!(split_vertices(|x, _| (x - 40.0).max(0.0)), 80);
    assert_eq!(split_vertices(|x, y| (x - 40.0).max(0.0) + 0.002 * x * y), 80);
}
