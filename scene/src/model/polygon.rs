//! Triangulates convex and concave polygons, keeping their winding.

use earcut::Earcut;
use glam::{DVec2, DVec3};

/// Ear clipping is quadratic at worst, so this bounds the time that one face can take.
const MAX_CORNERS: usize = 1 << 16;

/// Why a face of this many corners is refused, if it is.
pub(super) fn check_corners(corners: usize) -> Result<(), String> {
    if corners > MAX_CORNERS {
        Err(format!("a face has {corners} corners; the limit is {MAX_CORNERS}"))
    } else {
        Ok(())
    }
}

/// Splits a list of corners into faces of the given sizes.
pub(super) fn faces<'a>(mut corners: &'a [u32], sizes: &'a [u32]) -> impl Iterator<Item = &'a [u32]> {
    sizes.iter().map_while(move |&size| corners.split_off(..size as usize))
}

/// Holds scratch buffers, which are reused from face to face.
#[derive(Default)]
pub(super) struct Triangulator {
    earcut: Earcut<f64>,
    outline: Vec<DVec2>,
    triangles: Vec<u32>,
}

impl Triangulator {
    /// Appends the triangles of `face`, whose corners index `points`.
    #[inline]
    pub(super) fn triangulate(&mut self, face: &[u32], points: &[DVec3], indices: &mut Vec<u32>) {
        match *face {
            [a, b, c] => indices.extend([a, b, c]),
            _ => self.triangulate_polygon(face, points, indices),
        }
    }

    fn triangulate_polygon(&mut self, face: &[u32], points: &[DVec3], indices: &mut Vec<u32>) {
        if face.len() < 3 || !self.project(face, points) || self.is_convex() {
            return (2..face.len()).for_each(|last| indices.extend([face[0], face[last - 1], face[last]]));
        }
        self.earcut.earcut(self.outline.iter().map(DVec2::to_array), &[], &mut self.triangles);
        for &[a, b, c] in self.triangles.as_chunks().0 {
            let [p, q, r] = [a, b, c].map(|corner| self.outline[corner as usize]);
            let corners = if (q - p).perp_dot(r - p) < 0.0 { [a, c, b] } else { [a, b, c] };
            indices.extend(corners.map(|corner| face[corner as usize]));
        }
    }

    /// Projects the face to 2D, counter-clockwise. Fails if it has no area.
    fn project(&mut self, face: &[u32], points: &[DVec3]) -> bool {
        let relative = |corner: u32| points[corner as usize] - points[face[0] as usize];
        let area: DVec3 = face.windows(2).map(|edge| relative(edge[0]).cross(relative(edge[1]))).sum();
        let Some(normal) = area.try_normalize() else { return false };
        // Dropping a coordinate is exact, so coincident and collinear corners stay so.
        let axis = normal.abs().max_position();
        let (u, v, sign) = ((axis + 1) % 3, (axis + 2) % 3, normal[axis].signum());
        self.outline.clear();
        self.outline.extend(face.iter().map(|&corner| relative(corner)).map(|at| DVec2::new(at[u], at[v] * sign)));
        true
    }

    /// Whether there is no reflex corner, and a fan from the first corner, at the origin, does not overlap itself.
    fn is_convex(&self) -> bool {
        let at = |index: usize| self.outline[index % self.outline.len()];
        (0..self.outline.len()).all(|index| {
            let (a, b, c) = (at(index), at(index + 1), at(index + 2));
            a.perp_dot(b) >= 0.0 && (b - a).perp_dot(c - b) >= 0.0
        })
    }
}
