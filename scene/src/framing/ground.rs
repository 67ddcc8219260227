//! Finds what stands on a vast, flat ground, whatever the ground's slope and however finely it is divided.

use glam::DVec3;

use super::{Aabb, Primitives, Sphere};

/// The least radius of a ground, in radii of what stands on it.
const GROUND_RATIO: f64 = 64.0;

/// Whatever is farther than this share of the ground's radius from the subject's tip belongs to the ground.
const SUBJECT_REACH: f64 = 4.0 / GROUND_RATIO;

/// The least area of a ground, in squares of its radius. A strip 12 times as long as it is wide has about this much.
const MIN_AREA: f64 = 1.0 / 3.0;

/// How uneven a ground may be, as a share of the height of what stands on it.
const MAX_ROUGHNESS: f64 = 1.0 / 8.0;

/// The cosine of the greatest angle, about 2.5 degrees, between a ground and the triangles that give its direction.
const LEVEL_COSINE: f64 = 0.999;

/// Along the normal, and as long as the area. It is zero for a point or a line.
pub(super) fn area_vector(corners: &[DVec3]) -> DVec3 {
    if let &[a, b, c] = corners { 0.5 * (b - a).cross(c - a) } else { DVec3::ZERO }
}

/// Adds an area vector to a sum of them, whichever way its triangle is wound.
pub(super) fn add_unoriented(sum: DVec3, area: DVec3) -> DVec3 {
    if sum.dot(area) < 0.0 { sum - area } else { sum + area }
}

/// Whether a sample of corners, whose area vectors add up to `area`, is flat enough to come from a ground and what stands
/// on it. This spares most models a closer look.
pub(super) fn is_possible(sample: impl Iterator<Item = DVec3>, area: DVec3, whole: Sphere) -> bool {
    let up = area.normalize_or(DVec3::Y);
    let heights = sample.filter(|&corner| whole.contains(corner)).map(|corner| corner.dot(up));
    let Span { low, high } = heights.fold(Span::EMPTY, Span::including);
    high - low <= 2.0 * SUBJECT_REACH * whole.radius
}

/// The sphere around what stands on a ground, if that is what the primitives within `whole` are.
pub(super) fn subject_on(primitives: &dyn Primitives, whole: Sphere) -> Option<Sphere> {
    let visit = |visitor: &mut dyn FnMut(&[DVec3])| {
        primitives.visit(1, &mut |corners| {
            if corners.iter().all(|&corner| whole.contains(corner)) {
                visitor(corners);
            }
        });
    };
    let mean_normal = |counts: &dyn Fn(DVec3) -> bool| {
        let mut sum = DVec3::ZERO;
        visit(&mut |corners| {
            sum = Some(area_vector(corners)).filter(|&area| counts(area)).map_or(sum, |area| add_unoriented(sum, area));
        });
        sum.try_normalize()
    };
    // The subject's own faces tilt the first estimate.
    let rough = mean_normal(&|_| true)?;
    let up = mean_normal(&|area| area.dot(rough).abs() >= LEVEL_COSINE * area.length())?;
    let height = |corner: &DVec3| (*corner - whole.center).dot(up);
    let span = |corners: &[DVec3]| corners.iter().map(height).fold(Span::EMPTY, Span::including);

    // The subject may be on either side, so its tip is the lowest corner or the highest.
    let (mut all, mut tips) = (Span::EMPTY, [DVec3::ZERO; 2]);
    visit(&mut |corners| {
        for corner in corners {
            let at = height(corner);
            tips = [if at < all.low { *corner } else { tips[0] }, if at > all.high { *corner } else { tips[1] }];
            all = all.including(at);
        }
    });
    let mut grounds = [Span::EMPTY; 2];
    visit(&mut |corners| {
        for (ground, tip) in grounds.iter_mut().zip(tips) {
            let far = corners.iter().filter(|corner| corner.distance(tip) > SUBJECT_REACH * whole.radius);
            *ground = far.map(height).fold(*ground, Span::including);
        }
    });
    let (below, above) = (grounds[0].low - all.low, all.high - grounds[1].high);
    let (ground, surface, rise) =
        if below > above { (grounds[0], grounds[0].low, below) } else { (grounds[1], grounds[1].high, above) };
    if !rise.is_normal() {
        return None;
    }

    // A primitive that only just leaves the ground is part of it, unless it is too small to be.
    let roughness = MAX_ROUGHNESS * rise;
    let stands_out = |corners: &[DVec3]| {
        let Span { low, high } = span(corners);
        let is_small = corners.iter().all(|corner| corner.distance(corners[0]) <= rise);
        (ground.low - low).max(high - ground.high) > if is_small { roughness / 8.0 } else { roughness }
    };
    let (mut bounds, mut gap, mut area) = (Aabb::EMPTY, f64::INFINITY, 0.0);
    visit(&mut |corners| {
        let from_surface = corners.iter().map(|corner| (height(corner) - surface).abs());
        if stands_out(corners) {
            bounds = corners.iter().copied().fold(bounds, Aabb::including);
            gap = from_surface.fold(gap, f64::min);
        } else if from_surface.fold(0.0, f64::max) <= roughness {
            area += area_vector(corners).length();
        }
    });
    let (center, mut square) = (bounds.center(), 0.0f64);
    visit(&mut |corners| {
        if stands_out(corners) {
            square = corners.iter().map(|corner| corner.distance_squared(center)).fold(square, f64::max);
        }
    });
    let radius = square.sqrt();
    let is_vast = whole.radius >= GROUND_RATIO * radius && area >= MIN_AREA * whole.radius * whole.radius;
    // Neither a mark on a sheet nor a speck high above one is a subject.
    let stands = rise >= radius / 32.0 && gap < 4.0 * radius;
    (is_vast && stands).then_some(Sphere { center, radius })
}

/// A range of heights.
#[derive(Clone, Copy)]
struct Span {
    low: f64,
    high: f64,
}

impl Span {
    const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };

    fn including(self, height: f64) -> Self {
        Self { low: self.low.min(height), high: self.high.max(height) }
    }
}
