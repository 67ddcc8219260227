//! Finds outliers: specks, points and spikes that lie far from the rest of a model and would hardly show.

use std::collections::BTreeMap;

use glam::DVec3;

use super::{Aabb, Primitives, Sphere, ground};

/// Strays are at least this many times as far from the middle of the subject as any corner of the subject is.
const STRAY_GAP: f64 = 4.0;

/// The greatest share of a model's area, or of its corners, that can be strays.
const MAX_STRAY_SHARE: f64 = 1.0 / 3.0;

/// A triangle this many times as long as it is wide shows as a line.
const SLIVER_RATIO: f64 = 256.0;

/// The weighted median of the sample, if over half of its weight lies in a cluster with a wide gap around it.
pub(super) fn cluster_center(sample: &[(DVec3, f64)], contents: Sphere) -> Option<DVec3> {
    let half = 0.5 * sample.iter().map(|&(_, weight)| weight).sum::<f64>();
    let median = |key: &dyn Fn(DVec3) -> f64| {
        let mut values: Vec<(f64, f64)> = sample.iter().map(|&(point, weight)| (key(point), weight)).collect();
        values.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut below = 0.0;
        values.into_iter().find_map(|(value, weight)| {
            below += weight;
            (below > half).then_some(value)
        })
    };
    let center = DVec3::new(median(&|point| point.x)?, median(&|point| point.y)?, median(&|point| point.z)?);
    let least = median(&|point| point.distance(center))?;
    let mut distances: Vec<f64> = sample.iter().map(|(point, _)| point.distance(center)).collect();
    distances.retain(|&distance| distance >= least && distance > 0.0);
    distances.push(contents.max_distance_from(center));
    distances.sort_by(f64::total_cmp);
    distances.windows(2).any(|pair| pair[1] >= STRAY_GAP * pair[0]).then_some(center)
}

/// The corners that lie within a range of distances from a point. Each stands for a third of its triangle's area.
#[derive(Clone, Copy)]
struct Shell {
    nearest: f64,
    farthest: f64,
    bounds: Aabb,
    corners: f64,
    /// Of triangles that are not slivers.
    area: f64,
    sliver_area: f64,
    /// The corners of points, lines and slivers, whose area does not measure how well they show.
    thin_corners: f64,
}

impl Shell {
    const EMPTY: Self = Self {
        nearest: f64::INFINITY,
        farthest: 0.0,
        bounds: Aabb::EMPTY,
        corners: 0.0,
        area: 0.0,
        sliver_area: 0.0,
        thin_corners: 0.0,
    };

    fn union(self, other: &Self) -> Self {
        Self {
            nearest: self.nearest.min(other.nearest),
            farthest: self.farthest.max(other.farthest),
            bounds: self.bounds.union(other.bounds),
            corners: self.corners + other.corners,
            area: self.area + other.area,
            sliver_area: self.sliver_area + other.sliver_area,
            thin_corners: self.thin_corners + other.thin_corners,
        }
    }

    /// Whether this is a small part of the model, which would hardly show in a picture of it and `inner` together.
    fn is_stray_from(&self, inner: &Self) -> bool {
        let gap = self.nearest / inner.farthest;
        let picture_area = self.farthest * self.farthest;
        let is_faint = self.area <= picture_area / (256.0 * 256.0) && self.sliver_area <= picture_area / 1024.0;
        let is_minor = self.area <= MAX_STRAY_SHARE * (self.area + inner.area + inner.sliver_area)
            && self.thin_corners <= (gap / 256.0).min(MAX_STRAY_SHARE) * (self.corners + inner.corners);
        gap >= STRAY_GAP && is_faint && is_minor
    }
}

/// The smallest cluster around `middle` that only strays lie beyond.
pub(super) fn without_strays(middle: DVec3, primitives: &dyn Primitives) -> Option<Sphere> {
    // By the exponent of the squared distance, so that each is 1.41 times as far out as the one before.
    let mut shells = BTreeMap::<i32, Shell>::new();
    primitives.visit(1, &mut |corners| {
        let area = ground::area_vector(corners).length();
        let sides = corners.iter().zip(corners.iter().cycle().skip(1));
        let is_thin = 2.0 * area * SLIVER_RATIO <= sides.map(|(a, b)| a.distance_squared(*b)).fold(0.0, f64::max);
        let (area, sliver_area, thin_corners) = if is_thin { (0.0, area / 3.0, 1.0) } else { (area / 3.0, 0.0, 0.0) };
        for &corner in corners {
            let square = corner.distance_squared(middle);
            let (nearest, farthest, bounds) = (square.sqrt(), square.sqrt(), Aabb::EMPTY.including(corner));
            let shell = shells.entry(libm::ilogb(square)).or_insert(Shell::EMPTY);
            *shell = shell.union(&Shell { nearest, farthest, bounds, corners: 1.0, area, sliver_area, thin_corners });
        }
    });
    let shells: Vec<Shell> = shells.into_values().collect();
    let merged = |shells: &[Shell]| shells.iter().fold(Shell::EMPTY, Shell::union);
    let mut cuts = (1..shells.len()).map(|cut| (merged(&shells[..cut]), merged(&shells[cut..])));
    let (inner, _) = cuts.find(|(inner, outer)| inner.farthest > 0.0 && outer.is_stray_from(inner))?;
    let (center, mut square) = (inner.bounds.center(), 0.0f64);
    primitives.visit(1, &mut |corners| {
        let kept = corners.iter().filter(|corner| corner.distance(middle) <= inner.farthest);
        square = kept.map(|corner| corner.distance_squared(center)).fold(square, f64::max);
    });
    Some(Sphere::new(center, square.sqrt()))
}
