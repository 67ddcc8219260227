//! From clip space to sub-pixel positions.

use crate::assembly::Meshlet;
use crate::context::Projection;
use crate::simd::Vector;
use glam::{DVec4, Vec2};
use qlpipe_jit::abi::MAX_LANES;

/// The range of w in which interpolation neither overflows nor underflows. A primitive beyond it is not drawn.
pub(super) const W_RANGE: [f32; 2] = [1e-22, 1e36];

/// The x of a vertex that has no position until it is clipped.
pub(super) const OUTSIDE: i32 = i32::MIN;

/// Room for the vertices of any meshlet and their padding.
pub(super) const CAPACITY: usize = (Meshlet::MAX_VERTICES + MAX_LANES).next_multiple_of(1024);

/// A vertex on the screen.
#[derive(Clone, Copy, Default)]
pub(super) struct Projected {
    pub position: [i32; 2],
    pub depth_and_inverse_w: [f32; 2],
    /// Where its varyings are in the chunk.
    pub row: usize,
}

impl Projection {
    /// Projects a vertex that clipping made, unless its w is out of range.
    pub(super) fn project(&self, clip: DVec4, row: usize) -> Option<Projected> {
        let point = (clip / clip.w).as_vec4();
        let position = Vec2::new(point.x, point.y).clamp(-self.guard, self.guard) * self.scale + self.centre;
        (W_RANGE[0]..=W_RANGE[1]).contains(&(clip.w as f32)).then(|| Projected {
            position: position.to_array().map(|at| at.round_ties_even() as i32),
            depth_and_inverse_w: [point.z * self.depth_range + self.near, clip.w.recip() as f32],
            row,
        })
    }
}

/// An item for each number that a vertex could have, so that looking one up needs no check. A chunk touches only as
/// many as it has vertices.
pub(super) type ByVertex<T> = [T; 1 << u16::BITS];

/// Clip-space x, y, z and w, and the point size. The extra words keep the arrays in different cache sets.
#[derive(bytemuck::Zeroable)]
#[repr(align(64))]
struct ClipPositions([[f32; CAPACITY + 80]; 5]);

/// The vertices of the meshlet that a thread is working on.
pub(crate) struct VertexScratch {
    clip_positions: Box<ClipPositions>,
    pub(super) positions: Box<ByVertex<[i32; 2]>>,
    /// The depth, and 1/w.
    depths: Box<ByVertex<[f32; 2]>>,
    /// The triangles that culling left.
    pub(super) survivors: Box<[u16; CAPACITY]>,
}

impl Default for VertexScratch {
    fn default() -> Self {
        use bytemuck::zeroed_box;
        Self { clip_positions: zeroed_box(), positions: zeroed_box(), depths: zeroed_box(), survivors: zeroed_box() }
    }
}

#[inline(always)]
fn zip<V: Vector>(first: V, second: V, pairs: &mut [[i32; 2]]) {
    let (first, second) = (first.to_array(), second.to_array());
    for (lane, pair) in pairs[..V::LANES].iter_mut().enumerate() {
        *pair = [first[lane], second[lane]];
    }
}

impl VertexScratch {
    pub fn clip_positions(&mut self) -> [&mut [f32]; 5] {
        self.clip_positions.0.each_mut().map(|array| &mut array[..])
    }

    pub(super) fn clip(&self, vertex: u16) -> DVec4 {
        DVec4::from_array([0, 1, 2, 3].map(|axis| f64::from(self.clip_positions.0[axis][usize::from(vertex)])))
    }

    pub(super) fn point_size(&self, vertex: u16) -> f32 {
        self.clip_positions.0[4][usize::from(vertex)]
    }

    /// A vertex whose varyings are at `row`. Its x may be [`OUTSIDE`].
    #[inline(always)]
    pub(super) fn projected(&self, vertex: u16, row: usize) -> Projected {
        let at = usize::from(vertex);
        Projected { position: self.positions[at], depth_and_inverse_w: self.depths[at], row }
    }

    /// Projects the first `count` vertices. A NaN fails every comparison, so it counts as outside.
    #[inline(always)]
    pub(super) fn project<V: Vector>(&mut self, projection: &Projection, count: usize) {
        let (magnitude, [xs, ys, zs, ws, _]) = (V::splat(i32::MAX), &self.clip_positions.0);
        for at in (0..count).step_by(V::LANES) {
            let (x, y, z, w) = (V::load(xs, at), V::load(ys, at), V::load(zs, at), V::load(ws, at));
            let inside = (x.and(magnitude).float_less_equal(w.float_multiply(V::float(projection.guard.x))))
                .and(y.and(magnitude).float_less_equal(w.float_multiply(V::float(projection.guard.y))))
                .and(x.and(magnitude).float_max(y.and(magnitude)).float_less_equal(V::float(f32::MAX)))
                .and(w.float_multiply(V::float(projection.z_range[0])).float_less_equal(z))
                .and(z.float_less_equal(w.float_multiply(V::float(projection.z_range[1]))))
                .and(V::float(W_RANGE[0]).float_less_equal(w).and(w.float_less_equal(V::float(W_RANGE[1]))));
            let inverse_w = V::float(1.0).float_divide(w);
            let x = x
                .float_multiply(inverse_w)
                .float_multiply(V::float(projection.scale.x))
                .float_add(V::float(projection.centre.x));
            let y = y
                .float_multiply(inverse_w)
                .float_multiply(V::float(projection.scale.y))
                .float_add(V::float(projection.centre.y));
            // A true division, so that z = w gives exactly the far plane.
            let depth =
                z.float_divide(w).float_multiply(V::float(projection.depth_range)).float_add(V::float(projection.near));
            zip(inside.select(x.round(), V::splat(OUTSIDE)), y.round(), &mut self.positions[at..]);
            zip(depth, inverse_w, bytemuck::cast_slice_mut(&mut self.depths[at..]));
        }
    }
}
