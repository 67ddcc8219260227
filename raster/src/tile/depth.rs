//! The rasterizer's depth test.

use super::compare::Comparator;
use super::planes::Plane;
use crate::simd::Vector;
use qlpipe_jit::state::{Compare, Depth};

/// Depths are not negative, so they order as their bits do.
#[derive(Clone, Copy)]
pub(super) struct DepthTest {
    comparator: Comparator,
    /// What is added to a difference to make a tie go the other way.
    tie_breaker: i32,
    pub write: bool,
    /// What a primitive's depth is clamped to.
    range: [f32; 2],
    /// What a depth of 1 is in the plane if that holds integers, or 0 if it holds floats.
    scale: f32,
}

impl DepthTest {
    pub fn new(Depth { compare, write }: Depth) -> Self {
        Self {
            comparator: Comparator::new(compare),
            tie_breaker: if matches!(compare, Compare::Less | Compare::GreaterEqual) { -1 } else { 1 },
            write,
            range: [0.0, 1.0],
            scale: 0.0,
        }
    }

    pub fn within(self, range: [f32; 2], scale: f32) -> Self {
        Self { range, scale, ..self }
    }

    #[inline(always)]
    pub fn writing(self, write: bool) -> Self {
        Self { write, ..self }
    }

    /// Depths as the plane holds them. That keeps their order.
    #[inline(always)]
    pub fn as_stored<V: Vector>(self, depths: V) -> V {
        let depths = depths.float_max(V::float(self.range[0])).float_min(V::float(self.range[1]));
        if self.scale.to_bits() == 0 { depths } else { depths.float_multiply(V::float(self.scale)).round().opaque() }
    }

    /// Tests and writes the `covered` lanes of the block at `word`, and returns those that passed. Where the stored depth
    /// was `drawn_later`, a tie goes as it would have in drawing order.
    #[inline(always)]
    pub fn run<V: Vector>(self, own: V, [covered, drawn_later]: [V; 2], depths: &mut Plane, word: usize) -> V {
        let own = self.as_stored(own);
        let nearer = own.subtract(V::load(depths, word)).add(drawn_later.and(V::splat(self.tie_breaker)));
        let passed = covered.and(self.comparator.accepts(nearer));
        if self.write {
            own.store_where(passed, depths, word);
        }
        passed
    }
}
