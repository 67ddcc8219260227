//! Axis-aligned rectangles of sub-pixel steps, pixels or tiles.

use crate::record::{MAX_SIZE, Rect};
use crate::simd::Vector;
use glam::{IVec2, UVec2};
use qlpipe_jit::abi::{Primitive, SUBPIXEL_BITS};
use qlpipe_jit::state::Samples;

/// From `min`, up to but not including `max`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Bounds {
    pub min: IVec2,
    pub max: IVec2,
}

/// Where a pixel's samples lie, as rounding offsets: adding them to the ends of a range of sub-pixel steps and dropping
/// the sub-pixel bits gives the range of pixels that have a sample in it.
#[derive(Clone, Copy)]
pub(crate) struct SampleBounds {
    pub first: i32,
    pub end: i32,
}

impl SampleBounds {
    pub fn of(samples: Samples) -> Self {
        let offsets = || samples.positions().iter().flatten().map(|offset| (1 << SUBPIXEL_BITS) - 1 - offset);
        Self { first: offsets().fold(i32::MAX, i32::min), end: offsets().fold(0, i32::max) }
    }
}

/// For each lane's triangle, the pixels along one axis that may have a sample within it.
#[derive(Clone, Copy)]
pub(crate) struct Extent<V> {
    pub first: V,
    pub end: V,
}

impl<V: Vector> Extent<V> {
    /// The least and the greatest of the corners' coordinates, which are floats.
    #[inline(always)]
    pub fn ends([a, b, c]: [V; 3]) -> [V; 2] {
        [a.float_min(b).float_min(c), a.float_max(b).float_max(c)]
    }

    #[inline(always)]
    pub fn of(corners: [V; 3], sample_bounds: SampleBounds) -> Self {
        Self::between(Self::ends(corners), sample_bounds)
    }

    /// The part of that from `min` up to `max`. The floats are clamped, since SSE2 has no minimum of integers.
    #[inline(always)]
    pub fn clamped(corners: [V; 3], sample_bounds: SampleBounds, [min, max]: [i32; 2]) -> Self {
        let [least, greatest] = Self::ends(corners);
        let least = least.float_max(V::float(((min << SUBPIXEL_BITS) - sample_bounds.first) as f32));
        let greatest = greatest.float_min(V::float(((max << SUBPIXEL_BITS) - sample_bounds.end) as f32));
        Self::between([least, greatest], sample_bounds)
    }

    #[inline(always)]
    fn between([least, greatest]: [V; 2], sample_bounds: SampleBounds) -> Self {
        Self {
            first: least.round().add(V::splat(sample_bounds.first)).shift_right::<{ SUBPIXEL_BITS as i32 }>(),
            end: greatest.round().add(V::splat(sample_bounds.end)).shift_right::<{ SUBPIXEL_BITS as i32 }>(),
        }
    }

    /// Whether it has pixels from `min` up to `max`. It may err towards true if that range is empty.
    #[inline(always)]
    pub fn overlaps(self, [min, max]: [i32; 2]) -> V {
        self.has_pixels().and(self.end.greater(V::splat(min))).and(V::splat(max).greater(self.first))
    }

    #[inline(always)]
    pub fn has_pixels(self) -> V {
        self.end.greater(self.first)
    }
}

impl Bounds {
    /// The identity of [`union`](Self::union).
    pub const EMPTY: Self = Self { min: IVec2::MAX, max: IVec2::MIN };

    pub fn of_size(size: UVec2) -> Self {
        Self { min: IVec2::ZERO, max: size.as_ivec2() }
    }

    /// The part of a rectangle that can lie in an image.
    pub fn of_rect(rect: Rect) -> Self {
        let [min, max] = [UVec2::new(rect.x, rect.y), rect.end()].map(|at| at.min(UVec2::splat(MAX_SIZE)).as_ivec2());
        Self { min, max }
    }

    pub fn size(self) -> UVec2 {
        (self.max - self.min).as_uvec2()
    }

    /// The start and the end along an axis.
    #[inline(always)]
    pub fn along(self, axis: usize) -> [i32; 2] {
        [self.min[axis], self.max[axis]]
    }

    /// In sub-pixel steps. By the top-left rule a sample at the greatest x or y is never covered.
    #[inline(always)]
    pub fn around(primitive: &Primitive) -> Self {
        let [a, b, c] = &primitive.corners;
        let (a, b, c) = (IVec2::new(a.x, a.y), IVec2::new(b.x, b.y), IVec2::new(c.x, c.y));
        Self { min: a.min(b).min(c), max: a.max(b).max(c) }
    }

    /// The pixels that may have a sample within these sub-pixel steps.
    #[inline(always)]
    pub fn pixels(self, sample_bounds: SampleBounds) -> Self {
        Self {
            min: (self.min + sample_bounds.first) >> SUBPIXEL_BITS,
            max: (self.max + sample_bounds.end) >> SUBPIXEL_BITS,
        }
    }

    #[inline(always)]
    pub fn translated(self, by: IVec2) -> Self {
        Self { min: self.min + by, max: self.max + by }
    }

    #[inline(always)]
    pub fn intersect(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        (self.min.x >= self.max.x) | (self.min.y >= self.max.y)
    }

    /// The position of a point within it, in reading order.
    #[inline]
    pub fn index(self, point: IVec2) -> usize {
        ((point.y - self.min.y) * (self.max.x - self.min.x) + point.x - self.min.x) as usize
    }

    #[inline]
    pub fn contains(self, point: IVec2) -> bool {
        self.min.cmple(point).all() && point.cmplt(self.max).all()
    }
}
