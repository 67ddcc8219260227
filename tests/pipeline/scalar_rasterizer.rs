//! A rasterizer that is too simple to be wrong: every triangle against every sample, in homogeneous coordinates, so
//! that it needs no clipper.
//!
//! Its arithmetic is exact for vertices on the sub-pixel grid whose w is a power of two. Clipping makes vertices that
//! are not, so a sample very near the outline of a clipped triangle is marked as doubtful, as is one where two
//! depths are too close to call.

use crate::rig::{compares, each_pixel, sample_locations};
use qlpipe::glam::{DVec3, Vec4, dvec3};
use qlpipe::{Compare, Cull, Depth, Samples, Stencil, StencilOperation};

/// How far snapping can move the outline of a clipped triangle, in pixels.
const SNAP: f64 = 0.01;

/// Triangles with a vertex further than this many pixels away may be clipped.
const FAR: f64 = 4096.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct State {
    pub cull: Cull,
    pub depth: Option<Depth>,
    pub stencil: Option<Stencil>,
    pub blends: bool,
    /// Pixels whose x + 2y is a multiple of 3 are discarded.
    pub discards: bool,
    /// The depth is the colour's red.
    pub writes_depth: bool,
    pub has_no_color: bool,
    /// It changes nothing here, but the renderer must then shade whole quads.
    pub takes_derivatives: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Triangle {
    pub clip: [Vec4; 3],
    pub color: Vec4,
}

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// Whole numbers from 0 to 255.
    pub color: Vec4,
    pub depth: f64,
    pub depth_error: f64,
    pub stencil: u8,
    pub is_doubtful: bool,
}

pub struct Canvas {
    pub size: [u32; 2],
    pub samples: Samples,
    pub pixels: Vec<Vec<Sample>>,
}

pub fn stencil_result(operation: StencilOperation, stored: u8, reference: u8) -> u8 {
    match operation {
        StencilOperation::Keep => stored,
        StencilOperation::Zero => 0,
        StencilOperation::Replace => reference,
        StencilOperation::Invert => !stored,
        StencilOperation::IncrementClamp => stored.saturating_add(1),
        StencilOperation::DecrementClamp => stored.saturating_sub(1),
        StencilOperation::IncrementWrap => stored.wrapping_add(1),
        StencilOperation::DecrementWrap => stored.wrapping_sub(1),
    }
}

/// Runs the stencil test on `stored`, and says whether it passed.
pub fn stencil_test(stencil: Stencil, is_front: bool, depth_passes: bool, reference: u8, stored: &mut u8) -> bool {
    let face = if is_front { stencil.front } else { stencil.back };
    let passes = compares(face.compare, reference & stencil.read_mask, *stored & stencil.read_mask);
    let operation = match (passes, depth_passes) {
        (false, _) => face.fail,
        (true, false) => face.depth_fail,
        (true, true) => face.pass,
    };
    *stored = stencil_result(operation, *stored, reference) & stencil.write_mask | *stored & !stencil.write_mask;
    passes
}

impl Canvas {
    pub fn draw(&mut self, state: State, reference: u8, triangle: Triangle) {
        let ([width, height], clip) = (self.size.map(f64::from), triangle.clip.map(|vertex| vertex.as_dvec4()));
        let [a, b, c] = clip.map(|v| dvec3((v.x + v.w) * width / 2.0, (v.w - v.y) * height / 2.0, v.w));
        let volume = a.dot(b.cross(c));
        // With y down, counter-clockwise is negative.
        let is_front = volume < 0.0;
        if volume == 0.0 || state.cull == if is_front { Cull::Front } else { Cull::Back } {
            return;
        }
        let edges = [b.cross(c), c.cross(a), a.cross(b)].map(|edge| edge * volume.signum());
        let depths = clip.map(|vertex| vertex.z / vertex.w);
        let plane = match depths == [depths[0]; 3] {
            true => dvec3(0.0, 0.0, depths[0]),
            false => (edges[0] * clip[0].z + edges[1] * clip[1].z + edges[2] * clip[2].z) / volume.abs(),
        };
        let is_clipped = clip.iter().any(|v| v.z < 0.0 || v.z > v.w)
            || [a, b, c].iter().any(|v| v.x.abs().max(v.y.abs()) > FAR * v.z);
        let slope = plane.truncate().length();
        let depth_error = if slope == 0.0 { 0.0 } else { 1e-6 + slope * if is_clipped { SNAP } else { 1e-4 } };

        let locations = sample_locations(self.samples);
        for ((x, y), samples) in each_pixel(self.size).zip(&mut self.pixels) {
            if state.discards && (x + 2 * y) % 3 == 0 {
                continue;
            }
            for (sample, location) in samples.iter_mut().zip(&locations) {
                let point = dvec3(f64::from(x as f32 + location.x), f64::from(y as f32 + location.y), 1.0);
                let inside = |margin: f64| {
                    let beside = |line: &DVec3| line.dot(point) >= margin * line.truncate().length();
                    edges.iter().chain(&[plane, DVec3::Z - plane]).all(beside)
                };
                if !inside(-SNAP) {
                    continue;
                }
                sample.is_doubtful |= is_clipped && !inside(SNAP);
                let is_top_or_left = |edge: &DVec3| edge.x > 0.0 || (edge.x == 0.0 && edge.y > 0.0);
                let covers =
                    edges.iter().all(|edge| edge.dot(point) > 0.0 || (edge.dot(point) == 0.0 && is_top_or_left(edge)));
                if covers {
                    let own = if state.writes_depth {
                        (triangle.color.x.into(), 0.0)
                    } else {
                        (plane.dot(point), depth_error)
                    };
                    sample.merge(state, reference, is_front, triangle.color, own);
                }
            }
        }
    }
}

impl Sample {
    fn merge(&mut self, state: State, reference: u8, is_front: bool, color: Vec4, (depth, error): (f64, f64)) {
        let compare = state.depth.map_or(Compare::Always, |test| test.compare);
        self.is_doubtful |= compare != Compare::Always && (depth - self.depth).abs() < error + self.depth_error;
        let depth_passes = compares(compare, depth, self.depth);
        let stencil_passes = state
            .stencil
            .is_none_or(|stencil| stencil_test(stencil, is_front, depth_passes, reference, &mut self.stencil));
        if !(depth_passes && stencil_passes) {
            return;
        }
        if state.depth.is_some_and(|test| test.write) {
            (self.depth, self.depth_error) = (depth, error);
        }
        if state.blends {
            self.color = ((255.0 * color.w) * color.with_w(1.0) + (1.0 - color.w) * self.color).round();
        } else if !state.has_no_color {
            self.color = (255.0 * color).round();
        }
    }
}
