//! Finds twin faces: two faces in one place that look opposite ways.
//!
//! OBJ, PLY and STL cannot give a face a second material for its back, so exporters such as SketchUp's write the face
//! twice. Drawn two-sided, the twins would z-fight, or blend twice. Each is therefore drawn from its front only.
//!
//! Faces are matched by a hash of their outline that is a sum over its directed edges, where reversing an edge negates
//! its term. So the hash does not depend on the first corner or on vertex numbers, a twin's is its negative, and the
//! inner edges of a polygon that was cut into triangles cancel.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::quality::FixedState;
use glam::DVec3;
use rayon::prelude::*;

/// A fifth of a degree, which allows for rounded positions.
const COS_COPLANAR: f64 = 0.999_994;

/// One face, or consecutive faces that look the same way.
struct Outline {
    hash: i64,
    faces: Range<u32>,
}

/// Whether each face has a twin. A face is a list of vertices, and `position` gives a vertex's.
pub(super) fn find<'a>(faces: impl Iterator<Item = &'a [u32]>, position: impl Fn(u32) -> DVec3) -> Vec<bool> {
    let mut outlines = Vec::new();
    let (mut polygon, mut polygon_normal) = (Outline { hash: 0, faces: 0..0 }, DVec3::ZERO);
    for (index, face) in (0..).zip(faces) {
        let (hash, normal) = measure(face, &position);
        outlines.push(Outline { hash, faces: index..index + 1 });
        if normal.dot(polygon_normal) > COS_COPLANAR {
            polygon = Outline { hash: polygon.hash.wrapping_add(hash), faces: polygon.faces.start..index + 1 };
        } else {
            let ended = std::mem::replace(&mut polygon, Outline { hash, faces: index..index + 1 });
            outlines.extend((ended.faces.len() > 1).then_some(ended));
            polygon_normal = normal;
        }
    }
    let mut has_twin = vec![false; polygon.faces.end as usize];
    outlines.extend((polygon.faces.len() > 1).then_some(polygon));

    outlines.par_sort_unstable_by_key(|outline| outline.hash.unsigned_abs());
    for alike in outlines.chunk_by(|a, b| a.hash.unsigned_abs() == b.hash.unsigned_abs()) {
        if alike.iter().any(|outline| outline.hash != alike[0].hash) {
            alike.iter().flat_map(|outline| outline.faces.clone()).for_each(|face| has_twin[face as usize] = true);
        }
    }
    has_twin
}

/// The hash of a face's outline, and its unit normal or zero.
fn measure(face: &[u32], position: impl Fn(u32) -> DVec3) -> (i64, DVec3) {
    let Some(&last) = face.last() else { return (0, DVec3::ZERO) };
    let origin = position(last);
    let corner = |point: DVec3| {
        // Adding zero turns -0 into +0.
        let [x, y, z] = (point + DVec3::ZERO).to_array().map(f64::to_bits);
        (point - origin, [1, 2].map(|seed| FixedState::with_seed(seed).hash_one((x, y, z)).cast_signed()))
    };
    let (mut hash, mut area, mut previous) = (0_i64, DVec3::ZERO, corner(origin));
    for &vertex in face {
        let next = corner(position(vertex));
        let ((from, [a, b]), (to, [c, d])) = (previous, next);
        hash = hash.wrapping_add(a.wrapping_mul(d).wrapping_sub(b.wrapping_mul(c)));
        area += from.cross(to);
        previous = next;
    }
    (hash, area.normalize_or_zero())
}
