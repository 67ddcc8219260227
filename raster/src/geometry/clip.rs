//! Clips a triangle or a line to the near and far planes, the guard band and the shader's clip distances.
//! Few primitives come here.

use crate::context::Projection;
use arrayvec::ArrayVec;
use glam::{DVec3, DVec4};

/// Each plane adds at most one corner, but rounding can make a polygon very slightly concave.
const MAX_CORNERS: usize = 24;

/// A corner of what is left.
#[derive(Clone, Copy)]
pub(super) struct ClipVertex {
    pub clip: DVec4,
    /// How much of each of the primitive's vertices it is.
    pub weights: DVec3,
    /// Which of them it is, if clipping did not make it.
    pub original: Option<usize>,
}

/// The boundary of a half-space that primitives are clipped to.
#[derive(Clone, Copy)]
enum Plane {
    /// Keeps the side on which `w_weight * w + sign * clip[axis]` is not negative.
    Frustum { axis: usize, sign: f64, w_weight: f64 },
    /// Keeps the side on which a clip distance is not negative. It has these values at the primitive's vertices.
    Distance(DVec3),
}

impl Plane {
    fn frustum(&Projection { guard, z_range, .. }: &Projection) -> [Self; 6] {
        let (x, y) = (f64::from(guard.x), f64::from(guard.y));
        let [near, far] = z_range.map(f64::from);
        let planes = [(2, 1.0, 0.0 - near), (2, -1.0, far), (0, 1.0, x), (0, -1.0, x), (1, 1.0, y), (1, -1.0, y)];
        planes.map(|(axis, sign, w_weight)| Self::Frustum { axis, sign, w_weight })
    }

    fn distance(self, vertex: &ClipVertex) -> f64 {
        match self {
            Self::Frustum { axis, sign, w_weight } => w_weight * vertex.clip.w + sign * vertex.clip[axis],
            Self::Distance(distances) => distances.dot(vertex.weights),
        }
    }

    fn keeps(self, vertex: &ClipVertex) -> bool {
        self.distance(vertex) >= 0.0
    }

    /// Where an edge crosses. Written with determinants, it stays accurate between two enormous vertices, and gives
    /// the same bits in either direction, so that two triangles agree on the edge that they share.
    fn crossing(self, from: &ClipVertex, to: &ClipVertex) -> ClipVertex {
        let (a, b, at_from, at_to) = (from.clip, to.clip, self.distance(from), self.distance(to));
        let (clip, span) = match self {
            Self::Frustum { axis, sign, w_weight } => (
                w_weight * (b.w * a - a.w * b) + sign * (b[axis] * a - a[axis] * b),
                w_weight * (b.w - a.w) + sign * (b[axis] - a[axis]),
            ),
            Self::Distance(_) => (at_to * a - at_from * b, at_to - at_from),
        };
        ClipVertex { clip: clip / span, weights: (at_to * from.weights - at_from * to.weights) / span, original: None }
    }
}

/// The corners of a convex polygon, or the two ends of a line.
pub(super) type Polygon<T = ClipVertex> = ArrayVec<T, MAX_CORNERS>;

/// What is left of a line or a triangle. `distances` gives each clip distance at its vertices. A coordinate that is
/// not finite, or a distance that is NaN, leaves nothing.
pub(super) fn clip<const N: usize>(
    vertices: [DVec4; N],
    projection: &Projection,
    distances: impl Iterator<Item = DVec3> + Clone,
) -> Option<Polygon> {
    let original = |(index, clip)| ClipVertex { clip, weights: DVec3::AXES[index], original: Some(index) };
    let mut polygon: Polygon = vertices.into_iter().enumerate().map(original).collect();
    // An infinite distance would make NaN where its vertex has no weight.
    let finite = |distances: DVec3| Plane::Distance(distances.map(|it| it.clamp(f32::MIN.into(), f32::MAX.into())));
    let planes = Plane::frustum(projection).into_iter().chain(distances.map(finite));
    let is_beyond = |plane: Plane| !polygon.iter().any(|vertex| plane.keeps(vertex));
    if !vertices.iter().all(|vertex| vertex.is_finite()) || planes.clone().any(is_beyond) {
        return None;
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
