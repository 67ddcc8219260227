//! A rasterizer that is too simple to be wrong: each triangle against each sample around it, in homogeneous
//! coordinates, so that it needs no clipper.
//!
//! Its coverage is exact for vertices whose w is a power of two. Clipping makes vertices that are not, so a sample
//! very near the outline of a clipped triangle is marked as doubtful, as is one where two depths are too close to call.

use crate::rig::{compares, sample_locations};
use qlpipe::glam::{DVec2, DVec3, Vec4, dvec2, dvec3, vec4};
use qlpipe::{Blend, Compare, Cull, Depth, Rect, Samples, Stencil, StencilOperation};

/// How far snapping can move the outline of a clipped triangle, in pixels.
const SNAP: f64 = 0.01;

/// Triangles with a vertex further than this many pixels away may be clipped.
const FAR: f64 = 4096.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct State {
    pub cull: Cull,
    pub depth: Option<Depth>,
    pub stencil: Option<Stencil>,
    /// `Blend::ALPHA` or `Blend::ADD`.
    pub blend: Option<Blend>,
    /// Pixels whose x + 2y is a multiple of 3 are discarded.
    pub discards: bool,
    /// The depth is the colour's red.
    pub writes_depth: bool,
    pub has_no_color: bool,
    /// Green is the interpolated shade.
    pub is_smooth: bool,
    /// Blue is 0.5 + 2 dfdx(shade) + dfdy(shade).
    pub takes_derivatives: bool,
}

/// What a draw sets besides its pipeline and mesh.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub reference: u8,
    pub scissor: Rect,
}

#[derive(Clone, Copy, Debug)]
pub struct Vertex {
    pub clip: Vec4,
    /// A triangle takes its first vertex's.
    pub color: Vec4,
    /// From 0 to 1.
    pub shade: f32,
}

pub type Triangle = [Vertex; 3];

/// Channels from 0 to 255, and how far from them a renderer may be.
#[derive(Clone, Copy, Debug)]
pub struct Color {
    pub value: Vec4,
    pub error: Vec4,
}

/// A depth, and how far from it a renderer may be.
#[derive(Clone, Copy, Debug)]
pub struct Distance {
    pub value: f64,
    pub error: f64,
    /// The triangle that it was interpolated on. Drawn again, that must give the same bits, whatever their error.
    pub source: Option<[Vec4; 3]>,
}

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub color: Color,
    pub depth: Distance,
    pub stencil: u8,
    pub is_doubtful: bool,
}

pub struct Canvas {
    pub size: [u32; 2],
    pub samples: Samples,
    pub pixels: Vec<Vec<Sample>>,
}

/// What became of a triangle, as counts of samples that are not in doubt.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub covered: usize,
    pub passed: usize,
    /// Covered, and exactly on an edge.
    pub on_edge: usize,
    /// Tested against an equal depth.
    pub tied: usize,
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

/// A triangle as functions of a point (x, y, 1) in pixels.
struct Planes {
    /// Positive inside, and in proportion to the weight of the opposite vertex.
    edges: [DVec3; 3],
    depth: DVec3,
    is_front: bool,
    is_clipped: bool,
    /// The corners of a box that holds it.
    bounds: [DVec2; 2],
}

impl Planes {
    fn of(triangle: Triangle, size: [u32; 2]) -> Option<Self> {
        let ([width, height], clip) = (size.map(f64::from), triangle.map(|vertex| vertex.clip.as_dvec4()));
        let snap = |at: f64, w: f64| (at / w * 256.0).round() / 256.0 * w;
        let corners =
            clip.map(|v| dvec3(snap((v.x + v.w) * width / 2.0, v.w), snap((v.w - v.y) * height / 2.0, v.w), v.w));
        let [a, b, c] = corners;
        let volume = a.dot(b.cross(c));
        let edges = [b.cross(c), c.cross(a), a.cross(b)].map(|edge| edge * volume.signum());
        let depths = clip.map(|vertex| vertex.z / vertex.w);
        let depth = match depths == [depths[0]; 3] {
            true => dvec3(0.0, 0.0, depths[0]),
            false => (edges[0] * clip[0].z + edges[1] * clip[1].z + edges[2] * clip[2].z) / volume.abs(),
        };
        let is_clipped =
            clip.iter().any(|v| v.z < 0.0 || v.z > v.w) || corners.iter().any(|v| v.x.abs().max(v.y.abs()) > FAR * v.z);
        let bounds = match corners.map(|corner| corner.truncate() / corner.z) {
            [a, b, c] if clip.iter().all(|v| v.w > 0.0) => [a.min(b).min(c) - SNAP, a.max(b).max(c) + SNAP],
            _ => [DVec2::ZERO, dvec2(width, height)],
        };
        // With y down, counter-clockwise is negative.
        (volume != 0.0).then_some(Self { edges, depth, is_front: volume < 0.0, is_clipped, bounds })
    }

    /// How far from a point, in pixels, a renderer may in effect interpolate. Slopes are single floats, and their
    /// rounding counts for more the further they are followed from a vertex.
    fn drift(&self) -> f64 {
        let [low, high] = self.bounds;
        if self.is_clipped { SNAP } else { 1e-4 + f64::from(f32::EPSILON) * (high - low).element_sum() }
    }

    /// The shade at the centre of a pixel, which may be outside the triangle, and its error.
    fn shade(&self, triangle: &Triangle, x: u32, y: u32) -> (f64, f64) {
        let (mut sum, mut total, mut magnitude, mut steepness) = (0.0, 0.0, 0.0, 0.0);
        for (edge, vertex) in self.edges.iter().zip(triangle) {
            let weight = edge.x * (f64::from(x) + 0.5) + edge.y * (f64::from(y) + 0.5) + edge.z;
            sum += weight * f64::from(vertex.shade);
            total += weight;
            magnitude += weight.abs();
            steepness += edge.x.abs() + edge.y.abs();
        }
        // Past the horizon there is nothing to interpolate.
        if total > 0.0 {
            (sum / total, 2.0 * self.drift() * steepness * magnitude / (total * total))
        } else {
            (0.0, 1.0)
        }
    }

    /// What the fragment shader gives, once it is clamped.
    fn color(&self, state: &State, triangle: &Triangle, x: u32, y: u32) -> Color {
        let (mut value, mut error) = (triangle[0].color, Vec4::ZERO);
        if state.is_smooth {
            let (shade, doubt) = self.shade(triangle, x, y);
            (value.y, error.y) = (shade as f32, doubt as f32);
        }
        if state.takes_derivatives {
            let terms = [(x | 1, y, 2.0), (x & !1, y, -2.0), (x, y | 1, 1.0), (x, y & !1, -1.0)];
            let (mut sum, mut doubts) = (0.5, 0.0);
            for (x, y, factor) in terms {
                let (shade, doubt) = self.shade(triangle, x, y);
                (sum, doubts) = (sum + factor * shade, doubts + factor.abs() * doubt);
            }
            (value.z, error.z) = (sum as f32, doubts as f32);
        }
        Color { value: 255.0 * value.clamp(Vec4::ZERO, Vec4::ONE), error: 255.0 * error.min(Vec4::ONE) }
    }
}

impl Canvas {
    pub fn draw(&mut self, state: &State, Settings { reference, scissor }: Settings, triangle: Triangle) -> Outcome {
        let mut outcome = Outcome::default();
        let is_kept = |planes: &Planes| state.cull != if planes.is_front { Cull::Front } else { Cull::Back };
        let Some(planes) = Planes::of(triangle, self.size).filter(is_kept) else { return outcome };
        let ([a, b, c], plane, [low, high]) = (planes.edges, planes.depth, planes.bounds);
        // The edges and the near and far planes, each with the change in it that snapping can make.
        let sides = [a, b, c, plane, DVec3::Z - plane].map(|side| (side, SNAP * side.truncate().length()));
        let slope = plane.truncate().length();
        let error = if slope == 0.0 { 0.0 } else { 1e-6 + slope * planes.drift() };
        let (source, locations) = (Some(triangle.map(|vertex| vertex.clip)), sample_locations(self.samples));

        let columns = scissor.x.max(low.x as u32)..(scissor.x + scissor.width).min(high.x.ceil() as u32);
        let rows = scissor.y.max(low.y as u32)..(scissor.y + scissor.height).min(high.y.ceil() as u32);
        for (x, y) in rows.flat_map(|y| columns.clone().map(move |x| (x, y))) {
            if state.discards && (x + 2 * y) % 3 == 0 {
                continue;
            }
            let mut color = None;
            'samples: for (sample, location) in self.pixels[(y * self.size[0] + x) as usize].iter_mut().zip(&locations)
            {
                let (across, down) = (x as f64 + location.x as f64, y as f64 + location.y as f64);
                let (mut covers, mut is_on_edge, mut is_near_outline) = (true, false, false);
                for (index, &(side, margin)) in sides.iter().enumerate() {
                    let height = side.x * across + side.y * down + side.z;
                    if height < -margin {
                        continue 'samples;
                    }
                    is_near_outline |= height < margin;
                    if index < 3 {
                        let is_top_or_left = side.x > 0.0 || (side.x == 0.0 && side.y > 0.0);
                        covers &= height > 0.0 || (height == 0.0 && is_top_or_left);
                        is_on_edge |= height == 0.0;
                    }
                }
                sample.is_doubtful |= planes.is_clipped && is_near_outline;
                if !covers {
                    continue;
                }
                let depth = match state.writes_depth {
                    true => Distance::exactly(triangle[0].color.x),
                    false => Distance { value: plane.x * across + plane.y * down + plane.z, error, source },
                };
                let is_tied = state.depth.is_some() && depth.value == sample.depth.value;
                let passes = sample.test(state, reference, planes.is_front, depth);
                if passes && !state.has_no_color {
                    let color = *color.get_or_insert_with(|| planes.color(state, &triangle, x, y));
                    sample.color = color.onto(sample.color, state.blend);
                }
                if !sample.is_doubtful {
                    outcome.covered += 1;
                    outcome.passed += usize::from(passes);
                    outcome.on_edge += usize::from(is_on_edge);
                    outcome.tied += usize::from(is_tied);
                }
            }
        }
        outcome
    }
}

impl Distance {
    pub fn exactly(depth: f32) -> Self {
        Self { value: depth.into(), error: 0.0, source: None }
    }
}

impl Sample {
    /// Runs the depth and stencil tests, and says whether both passed.
    fn test(&mut self, state: &State, reference: u8, is_front: bool, depth: Distance) -> bool {
        let compare = state.depth.map_or(Compare::Always, |test| test.compare);
        self.is_doubtful |= (depth.value - self.depth.value).abs() < depth.error + self.depth.error
            && !matches!(compare, Compare::Always | Compare::Never)
            && depth.source != self.depth.source;
        let depth_passes = compares(compare, depth.value, self.depth.value);
        let stencil_passes = state
            .stencil
            .is_none_or(|stencil| stencil_test(stencil, is_front, depth_passes, reference, &mut self.stencil));
        if depth_passes && stencil_passes && state.depth.is_some_and(|test| test.write) {
            self.depth = depth;
        }
        depth_passes && stencil_passes
    }
}

impl Color {
    /// What an 8-bit target that held `old` holds after this is written.
    fn onto(self, old: Self, blend: Option<Blend>) -> Self {
        let alpha = self.value.w / 255.0;
        let (own, kept) = match blend {
            None => (Vec4::ONE, 0.0),
            Some(Blend::ADD) => (Vec4::ONE, 1.0),
            Some(_) => (vec4(alpha, alpha, alpha, 1.0), 1.0 - alpha),
        };
        let (value, error) = (own * self.value + kept * old.value, own * self.error + kept * old.error);
        // Whatever is within the error before rounding is between these two after it.
        let [low, high] = [value - error, value + error].map(|end| end.clamp(Vec4::ZERO, Vec4::splat(255.0)).round());
        Self { value: (low + high) / 2.0, error: (high - low) / 2.0 }
    }
}
