//! A bounded set of points with nearly the convex hull of a model, and so with its silhouette from every side.

use std::f64::consts::TAU;

use glam::{DMat4, DQuat, DVec3};

use super::Aabb;

/// The most columns along each side of a [`ColumnGrid`]. The hull is then right to under 1% of the model's width.
const MAX_COLUMNS: usize = 128;

/// A coarser grid would cut too much off the hull, so the corners of the bounding box are used instead.
const MIN_COLUMNS: usize = 8;

/// How finely a solid of revolution is divided along its axis, and round it.
const RINGS: usize = 256;
const RING_POINTS: u32 = 64;

/// Finite points. Whatever holds them in view holds the geometry that they were taken from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outline(Vec<DVec3>);

impl Outline {
    /// No outline has more points than this.
    pub const MAX_POINTS: usize = 2 * MAX_COLUMNS * MAX_COLUMNS;

    /// The outline of those `points` that are finite, in at most `limit` points, or 8 if that is more.
    pub fn of(mut points: Vec<DVec3>, limit: usize) -> Self {
        points.retain(|point| point.is_finite());
        let limit = limit.clamp(8, Self::MAX_POINTS);
        if points.len() <= limit {
            return Self(points);
        }
        let (bounds, columns) = (Aabb::of(points.iter().copied()), (limit / 2).isqrt());
        if columns < MIN_COLUMNS {
            return Self(bounds.corners().collect());
        }
        let mut grid = ColumnGrid::new(bounds, columns);
        points.into_iter().for_each(|point| grid.add(point));
        grid.finish()
    }

    pub fn points(&self) -> &[DVec3] {
        &self.0
    }

    pub fn union(mut self, other: &Self) -> Self {
        self.0.extend(&other.0);
        Self::of(self.0, Self::MAX_POINTS)
    }

    pub fn transformed(&self, matrix: DMat4) -> Self {
        Self::of(self.0.iter().map(|&point| matrix.transform_point3(point)).collect(), Self::MAX_POINTS)
    }

    /// The outline of the solid that this one sweeps in a turn about the unit vector `axis` through `pivot`.
    pub fn revolved(&self, pivot: DVec3, axis: DVec3) -> Self {
        let profile = self.0.iter().map(|&point| ((point - pivot).dot(axis), (point - pivot).cross(axis).length()));
        let heights = profile.clone().map(|(height, _)| height);
        let (low, high) = (heights.clone().fold(f64::INFINITY, f64::min), heights.fold(f64::NEG_INFINITY, f64::max));
        let mut rings = [None::<(f64, f64)>; RINGS];
        for (height, radius) in profile {
            let ring = &mut rings[(((height - low) / (high - low) * RINGS as f64) as usize).min(RINGS - 1)];
            *ring = ring.filter(|&(_, widest)| widest >= radius).or(Some((height, radius)));
        }
        let spoke = |step: u32| {
            DQuat::from_axis_angle(axis, TAU * f64::from(step) / f64::from(RING_POINTS)) * axis.any_orthonormal_vector()
        };
        let spokes: Vec<DVec3> = (0..RING_POINTS).map(spoke).collect();
        let ring =
            |(height, radius): (f64, f64)| spokes.iter().map(move |spoke| pivot + height * axis + radius * spoke);
        Self(rings.into_iter().flatten().flat_map(ring).collect())
    }
}

/// Makes an outline from a stream of points, in constant memory.
pub(crate) enum OutlineBuilder {
    Whole(Vec<DVec3>),
    Thinned(ColumnGrid),
}

impl OutlineBuilder {
    /// For up to `count` finite points within `bounds`.
    pub fn new(bounds: Aabb, count: u64) -> Self {
        match count <= Outline::MAX_POINTS as u64 {
            true => Self::Whole(Vec::new()),
            false => Self::Thinned(ColumnGrid::new(bounds, MAX_COLUMNS)),
        }
    }

    #[inline]
    pub fn add(&mut self, point: DVec3) {
        match self {
            Self::Whole(points) => points.push(point),
            Self::Thinned(grid) => grid.add(point),
        }
    }

    pub fn finish(self) -> Outline {
        match self {
            Self::Whole(points) => Outline(points),
            Self::Thinned(grid) => grid.finish(),
        }
    }
}

/// Divides a box into columns along its longest side, and keeps the two outermost points of each. A point that is
/// dropped lies within a column's width of the line between those two.
pub(crate) struct ColumnGrid {
    /// The two axes across the columns, and the one along them.
    axes: [usize; 3],
    origin: DVec3,
    /// Columns in a unit of length.
    density: DVec3,
    columns: usize,
    ends: Vec<[DVec3; 2]>,
}

impl ColumnGrid {
    fn new(bounds: Aabb, columns: usize) -> Self {
        let along = bounds.size().max_position();
        Self {
            axes: [(along + 1) % 3, (along + 2) % 3, along],
            origin: bounds.min,
            density: columns as f64 / bounds.size(),
            columns,
            ends: vec![[DVec3::INFINITY, DVec3::NEG_INFINITY]; columns * columns],
        }
    }

    #[inline]
    fn add(&mut self, point: DVec3) {
        // A flat box gives NaN, which the cast makes column 0.
        let (cell, [first, second, along]) = (((point - self.origin) * self.density).to_array(), self.axes);
        let [row, column] = [cell[first], cell[second]].map(|at| (at as u32 as usize).min(self.columns - 1));
        let [low, high] = &mut self.ends[row * self.columns + column];
        if point[along] < low[along] {
            *low = point;
        }
        if point[along] > high[along] {
            *high = point;
        }
    }

    fn finish(self) -> Outline {
        Outline(self.ends.into_iter().flatten().filter(|point| point.is_finite()).collect())
    }
}
