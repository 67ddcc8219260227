//! Clips a triangle or a line to the near and far planes and the guard band. Few primitives come here.

use arrayvec::ArrayVec;
use glam::{DVec3, DVec4, Vec2};

/// Each plane adds at most one corner, but rounding can make a polygon very slightly concave.
const MAX_CORNERS: usize = 16;

/// A corner of what is left.
#[derive(Clone, Copy)]
pub(super) struct ClipVertex {
    pub clip: DVec4,
    /// How much of each of the primitive's vertices it is.
    pub weights: DVec3,
    /// Which of them it is, if clipping did not make it.
    pub original: Option<usize>,
}

/// The side on which `w_weight * w + sign * clip[axis]` is not negative.
#[derive(Clone, Copy)]
struct Plane {
    axis: usize,
    sign: f64,
    w_weight: f64,
}

impl Plane {
    fn all(guard: Vec2) -> [Self; 6] {
        let (x, y) = (f64::from(guard.x), f64::from(guard.y));
        let planes = [(2, 1.0, 0.0), (2, -1.0, 1.0), (0, 1.0, x), (0, -1.0, x), (1, 1.0, y), (1, -1.0, y)];
        planes.map(|(axis, sign, w_weight)| Self { axis, sign, w_weight })
    }

    fn distance(self, point: DVec4) -> f64 {
        self.w_weight * point.w + self.sign * point[self.axis]
    }

    fn keeps(self, corner: &ClipVertex) -> bool {
        self.distance(corner.clip) >= 0.0
    }

    /// Where an edge crosses. Written with determinants, it stays accurate between two enormous vertices, and gives
    /// the same bits in either direction, so that two triangles agree on the edge that they share.
    fn crossing(self, from: &ClipVertex, to: &ClipVertex) -> ClipVertex {
        let (a, b, axis) = (from.clip, to.clip, self.axis);
        let span = self.w_weight * (b.w - a.w) + self.sign * (b[axis] - a[axis]);
        let clip = (self.w_weight * (b.w * a - a.w * b) + self.sign * (b[axis] * a - a[axis] * b)) / span;
        ClipVertex {
            clip,
            weights: (self.distance(b) * from.weights - self.distance(a) * to.weights) / span,
            original: None,
        }
    }
}

/// The corners of a convex polygon, or the two ends of a line.
pub(super) type Polygon<T = ClipVertex> = ArrayVec<T, MAX_CORNERS>;

/// What is left of a line or a triangle. One with a coordinate that is not finite leaves nothing.
pub(super) fn clip<const N: usize>(vertices: [DVec4; N], guard: Vec2) -> Option<Polygon> {
    let planes = Plane::all(guard);
    let is_beyond = |plane: &Plane| vertices.iter().all(|&vertex| plane.distance(vertex) < 0.0);
    if planes.iter().any(is_beyond) || !vertices.iter().all(|vertex| vertex.is_finite()) {
        return None;
    }
    let mut polygon = Polygon::default();
    for (index, clip) in vertices.into_iter().enumerate() {
        polygon.push(ClipVertex { clip, weights: DVec3::AXES[index], original: Some(index) });
    }
    for plane in planes {
        if polygon.iter().all(|corner| plane.keeps(corner)) {
            continue;
        }
        let before = std::mem::take(&mut polygon);
        for (index, corner) in before.iter().enumerate() {
            let next = &before[(index + 1) % before.len()];
            let is_closing_line = N == 2 && index == 1;
            if plane.keeps(corner) {
                _ = polygon.try_push(*corner);
            }
            if plane.keeps(corner) != plane.keeps(next) && !is_closing_line {
                _ = polygon.try_push(plane.crossing(corner, next));
            }
        }
    }
    (polygon.len() >= N).then_some(polygon)
}
