//! Bounding spheres and boxes, in double precision.

use glam::{DMat4, DVec3};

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
    pub(crate) fn of_points(points: impl Iterator<Item = DVec3> + Clone) -> Self {
        let points = points.filter(|point| point.is_finite());
        let center = Aabb::of(points.clone()).center();
        Self::new(center, points.map(|point| point.distance_squared(center)).fold(0.0, f64::max).sqrt())
    }

    /// The sphere around `spheres` whose centre is that of their box.
    pub(crate) fn enclosing(spheres: &[Self]) -> Self {
        let center = Aabb::of(spheres.iter().flat_map(|it| [it.center - it.radius, it.center + it.radius])).center();
        Self { center, radius: spheres.iter().map(|it| it.max_distance_from(center)).fold(0.0, f64::max) }
    }

    /// The distance from `point` to the far side.
    pub(crate) fn max_distance_from(self, point: DVec3) -> f64 {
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
    pub(crate) fn contains(self, point: DVec3) -> bool {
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

    /// The box around this one's transformed corners.
    pub fn transformed(self, matrix: &DMat4) -> Self {
        Self::of(self.corners().map(|corner| matrix.transform_point3(corner)))
    }

    pub fn corners(self) -> impl Iterator<Item = DVec3> {
        (0..8).map(move |bits| DVec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), self.max, self.min))
    }
}
