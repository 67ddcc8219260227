//! Bounding spheres and outlines, and which part of a model an automatic camera frames.
//!
//! That part, the subject, is normally all of it. Far geometry is left out when it is a stray speck or spike, or a
//! ground so large that whatever stands on it would shrink to a few pixels.

mod ground;
mod outline;

use std::collections::BTreeMap;

use glam::{DMat4, DVec3};

pub(crate) use outline::{Outline, OutlineBuilder};

/// How many primitives are sampled to decide whether all of them need a closer look.
const SAMPLED_PRIMITIVES: u64 = 512;

/// Strays are at least this many times as far from the middle of the subject as any corner of the subject is.
const STRAY_GAP: f64 = 4.0;

/// The greatest share of a model's area, or of its corners, that can be strays.
const MAX_STRAY_SHARE: f64 = 1.0 / 3.0;

/// A triangle this many times as long as it is wide shows as a line.
const SLIVER_RATIO: f64 = 256.0;

/// A bounding sphere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere {
    /// Its centre.
    pub center: DVec3,
    /// Above zero.
    pub radius: f64,
}

impl Sphere {
    /// What is framed when nothing is known of the geometry.
    pub(crate) const UNIT: Self = Self { center: DVec3::ZERO, radius: 1.0 };

    /// A single point gets a radius of 1.
    pub(crate) fn new(center: DVec3, radius: f64) -> Self {
        Self { center, radius: if radius > 0.0 { radius } else { 1.0 } }
    }

    /// The sphere around the finite `points` whose centre is that of their box.
    pub(crate) fn around(points: impl Iterator<Item = DVec3> + Clone) -> Self {
        let points = points.filter(|point| point.is_finite());
        let center = Aabb::of(points.clone()).center();
        Self::new(center, points.map(|point| point.distance_squared(center)).fold(0.0, f64::max).sqrt())
    }

    /// The sphere around `spheres` whose centre is that of their box.
    pub(crate) fn enclosing(spheres: &[Self]) -> Self {
        let center = Aabb::of(spheres.iter().flat_map(|it| [it.center - it.radius, it.center + it.radius])).center();
        Self { center, radius: spheres.iter().map(|it| it.reach_from(center)).fold(0.0, f64::max) }
    }

    /// The distance from `point` to the far side.
    pub(crate) fn reach_from(self, point: DVec3) -> f64 {
        self.center.distance(point) + self.radius
    }

    /// Whether it lies so far from the origin, for its size, that it has lost half the bits of an `f32`.
    pub(crate) fn is_distant(self) -> bool {
        self.center.length() > 4096.0 * self.radius
    }

    /// Around its image under `matrix`, unless that is a point or is not finite.
    pub(crate) fn transformed(self, matrix: DMat4) -> Option<Self> {
        let (center, radius) = (matrix.transform_point3(self.center), self.radius * greatest_scale(matrix));
        (center.is_finite() && radius.is_normal()).then_some(Self { center, radius })
    }

    /// Its image under a `matrix` that only moves and scales.
    pub(crate) fn placed(self, matrix: DMat4) -> Self {
        self.transformed(matrix).unwrap_or(self)
    }

    /// The margin is for the rounding of the points that gave the sphere its radius.
    pub(crate) fn holds(self, point: DVec3) -> bool {
        point.distance_squared(self.center) <= (1.001 * self.radius) * (1.001 * self.radius)
    }

    pub(crate) fn bounds(self) -> Aabb {
        Aabb { min: self.center - self.radius, max: self.center + self.radius }
    }

    /// The smallest sphere that holds both.
    pub(crate) fn union(self, other: Self) -> Self {
        let apart = self.center.distance(other.center);
        let radius = 0.5 * (apart + self.radius + other.radius);
        match radius {
            _ if radius <= self.radius => self,
            _ if radius <= other.radius => other,
            _ => Self { center: self.center.lerp(other.center, (radius - self.radius) / apart), radius },
        }
    }
}

/// The most that a matrix stretches any axis by.
pub(crate) fn greatest_scale(matrix: DMat4) -> f64 {
    [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| axis.truncate().length()).into_iter().fold(0.0, f64::max)
}

/// An axis-aligned bounding box in double precision, which may be empty.
#[derive(Clone, Copy)]
pub(crate) struct Aabb {
    pub min: DVec3,
    pub max: DVec3,
}

impl Aabb {
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    /// The box around the finite points.
    pub fn of(points: impl Iterator<Item = DVec3>) -> Self {
        points.filter(|point| point.is_finite()).fold(Self::EMPTY, Self::including)
    }

    pub fn including(self, point: DVec3) -> Self {
        self.union(Self { min: point, max: point })
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn is_empty(self) -> bool {
        self.min.x > self.max.x
    }

    /// The origin, for an empty box.
    pub fn center(self) -> DVec3 {
        if self.is_empty() { DVec3::ZERO } else { self.min.midpoint(self.max) }
    }

    pub fn size(self) -> DVec3 {
        self.max - self.min
    }

    pub fn corners(self) -> impl Iterator<Item = DVec3> {
        (0..8).map(move |bits| DVec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), self.max, self.min))
    }
}

/// What is to be seen.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Framing {
    /// What an automatic camera fits into the picture.
    pub subject: Sphere,
    /// All the geometry, which automatic near and far planes keep between them.
    pub contents: Sphere,
}

/// Points, lines and triangles in world space that can be read more than once.
pub(crate) trait Primitives {
    fn count(&self) -> u64;

    /// Hands over the one, two or three finite corners of every `step`th primitive.
    fn visit(&self, step: u64, visitor: &mut dyn FnMut(&[DVec3]));
}

impl Framing {
    pub fn whole(contents: Sphere) -> Self {
        Self { subject: contents, contents }
    }

    /// Finds the subject among `primitives`, all of which lie in `contents`.
    pub fn of(primitives: &dyn Primitives, contents: Sphere) -> Self {
        let (mut by_area, mut area_sum) = (Vec::new(), DVec3::ZERO);
        primitives.visit(primitives.count().div_ceil(SAMPLED_PRIMITIVES).max(1), &mut |corners| {
            let area = ground::area_vector(corners);
            area_sum = ground::add_unoriented(area_sum, area);
            by_area.extend(corners.iter().map(|&corner| (corner, area.length())));
        });
        let by_count: Vec<_> = by_area.iter().map(|&(corner, _)| (corner, 1.0)).collect();
        let mut middles = [&by_area, &by_count].into_iter().filter_map(|sample| cluster_center(sample, contents));
        let whole = middles.find_map(|middle| without_strays(middle, primitives)).unwrap_or(contents);
        let may_have_ground = ground::is_possible(by_area.iter().map(|&(corner, _)| corner), area_sum, whole);
        let standing = may_have_ground.then(|| ground::subject_on(primitives, whole)).flatten();
        Self { subject: standing.unwrap_or(whole), contents }
    }
}

/// The weighted median of the sample, if over half of its weight lies in a cluster with a wide gap around it.
fn cluster_center(sample: &[(DVec3, f64)], contents: Sphere) -> Option<DVec3> {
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
    distances.push(contents.reach_from(center));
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
fn without_strays(middle: DVec3, primitives: &dyn Primitives) -> Option<Sphere> {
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
