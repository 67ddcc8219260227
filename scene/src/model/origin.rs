//! Chooses the point that positions are counted from, so that `f32` keeps the detail of a distant mesh.

use glam::{DVec3, Vec3};

use super::bounds::used;
use crate::framing::{Aabb, Sphere};

/// A box this many of its own sizes from the origin has lost 6 of the 24 bits of an `f32`.
const FAR: f64 = 64.0;

impl Aabb {
    /// What to subtract from the contents so that `f32` holds them well: zero along each axis where they are near.
    ///
    /// It is a coordinate of the contents, so that subtracting it from `f32` values is exact.
    pub(super) fn origin(self) -> DVec3 {
        let size = self.size().max_element();
        if size < 0.0 { DVec3::ZERO } else { self.min.map(|low| if low.abs() > FAR * size { low } else { 0.0 }) }
    }
}

/// Narrows points to `f32`, relative to an origin that suits those that `indices` uses.
pub(super) fn localize(points: &[DVec3], indices: &[u32]) -> (DVec3, Vec<Vec3>) {
    let origin = Some(Aabb::of(used(points, indices)).origin()).filter(|&origin| origin != DVec3::ZERO);
    let origin = origin.unwrap_or_else(|| origin_without_strays(points, indices));
    (origin, points.iter().map(|&point| (point - origin).as_vec3()).collect())
}

/// The origin that suits the middle three quarters of a sample along each axis, so that a stray vertex at zero does not
/// cost a distant model its detail. It fits an `f32`, as the matrix of an instance must.
fn origin_without_strays(points: &[DVec3], indices: &[u32]) -> DVec3 {
    let sample = indices.iter().step_by(indices.len() / 256 + 1).map(|&index| points[index as usize]);
    let sample: Vec<DVec3> = sample.filter(|point| point.is_finite()).collect();
    if sample.is_empty() {
        return DVec3::ZERO;
    }
    let mut bulk = Aabb::EMPTY;
    for axis in 0..3 {
        let mut values: Vec<f64> = sample.iter().map(|point| point[axis]).collect();
        values.sort_by(f64::total_cmp);
        (bulk.min[axis], bulk.max[axis]) = (values[values.len() / 8], values[values.len() - 1 - values.len() / 8]);
    }
    let (sphere, origin) = (Sphere { center: bulk.center(), radius: bulk.size().length() }, bulk.origin().as_vec3());
    if sphere.radius > 0.0 && sphere.is_distant() && origin.is_finite() { origin.as_dvec3() } else { DVec3::ZERO }
}
