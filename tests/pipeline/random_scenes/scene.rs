//! The scene of a seed: what its images start with, its draws, and what the scalar rasterizer makes of them.

use super::case_counts::CaseCounts;
use super::figures::{Figure, FigureGenerator};
use super::states::STATES;
use crate::rig::*;
use crate::scalar_rasterizer::{Canvas, Color, Distance, Sample, Settings};
use fastrand::Rng;
use qlpipe::glam::Vec4;
use qlpipe::*;

/// Where a pass gets its first values from, and which images it leaves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start {
    Kept,
    Cleared,
    /// Cleared, with no images for depth and stencil.
    ColorOnly,
}

pub struct Scene {
    pub seed: u64,
    pub start: Start,
    /// Colour, depth and stencil.
    pub clear: (Vec4, f32, u8),
    /// The same, before the pass.
    pub images: [Image; 3],
    /// Each with the index of its state.
    pub draws: Vec<(usize, Settings, Mesh)>,
    pub expected: Canvas,
}

/// Figures, each with the index of its state.
type Plan = Vec<(usize, Figure)>;

/// Figures of any kind under any states. Some are drawn twice, as after a depth-only pass.
fn mixed_draws(generator: &mut FigureGenerator, count: usize, plan: &mut Plan) {
    for _ in 0..count {
        let figure = match (generator.random.u8(..16), plan.last()) {
            (0 | 1, _) => generator.grid_mesh(),
            (2 | 3, _) => generator.tiny_triangles(),
            (4, _) => generator.layers(1, [0.5; 2]),
            (5 | 6, Some((_, last))) => generator.recolored(last.clone()),
            _ => generator.loose_triangles(),
        };
        // Half of the draws have one of the states that follow the plain ones.
        let first = if generator.random.bool() { 0 } else { 2 * COMPARISONS.len() };
        plan.push((generator.random.usize(first..STATES.len()), figure));
    }
}

/// Deep overdraw. Sixteen variations have every comparison in both orders. The draws after it check that a renderer
/// keeps no stale bounds of depth.
fn overdraw(generator: &mut FigureGenerator, variation: usize, plan: &mut Plan) {
    let (opaque, depths) =
        (variation % 8, if (variation / 8).is_multiple_of(2) { [0.125, 0.875] } else { [0.875, 0.125] });
    let layers = generator.layers(10, depths);
    plan.push((opaque, layers.clone()));
    let mut again = generator.recolored(layers);
    generator.random.shuffle(&mut again.corners);
    again.corners.truncate(3);
    plan.push((generator.random.usize(..2 * COMPARISONS.len()), again));
    mixed_draws(generator, 2, plan);
    plan.push((opaque + COMPARISONS.len(), generator.layers(2, depths)));
    plan.push((opaque, generator.tiny_triangles()));
}

/// Large triangles that blend, over a few other figures.
fn blended_layers(generator: &mut FigureGenerator, plan: &mut Plan) {
    mixed_draws(generator, 2, plan);
    let blending: Vec<_> = (0..STATES.len()).filter(|&state| STATES[state].blend.is_some()).collect();
    for states in [&blending[COMPARISONS.len()..], &blending, &blending[COMPARISONS.len()..]] {
        plan.push((states[generator.random.usize(..states.len())], generator.layers(1, [0.375; 2])));
    }
}

impl Scene {
    pub fn new(seed: u64, samples: Samples, counts: &mut CaseCounts) -> Self {
        let random = &mut Rng::with_seed(seed << 4 | samples.count() as u64);
        let (kind, variation) = (seed % 4, seed as usize / 2);
        let mut size = match (kind, random.u8(..4)) {
            (3, _) => [random.u32(129..160), random.u32(65..80)],
            (_, 0) => [64 * random.u32(1..3), 16 * random.u32(1..3)],
            (1, 1) => [random.u32(1..20), random.u32(1..8)],
            _ => [random.u32(60..100), random.u32(9..36)],
        };
        size.rotate_left(random.usize(..2));
        let (mut generator, mut plan) = (FigureGenerator { random, size }, Plan::new());
        match kind {
            1 => mixed_draws(&mut generator, 16, &mut plan),
            3 => blended_layers(&mut generator, &mut plan),
            _ => overdraw(&mut generator, variation, &mut plan),
        }
        // The first draw should be able to pass.
        let far = match STATES[plan[0].0].depth.map(|test| test.compare) {
            Some(Compare::Greater | Compare::GreaterEqual) => 0.0,
            Some(Compare::Equal) => 0.5,
            _ => 1.0,
        };
        let mut scene = Self::empty(seed, random, size, samples, far);
        for (state, figure) in plan {
            let [x, y] = size.map(|side| random.u32(..side));
            let scissor = match random.u8(..8) {
                0 if !scene.draws.is_empty() => {
                    Rect { x, y, width: random.u32(1..=size[0] - x), height: random.u32(1..=size[1] - y) }
                }
                _ => Rect { x: 0, y: 0, width: size[0], height: size[1] },
            };
            let settings = Settings { reference: random.u8(..), scissor };
            let draw = |triangle| (triangle, scene.expected.draw(&STATES[state], settings, triangle));
            let drawn: Vec<_> = figure.triangles().map(draw).collect();
            counts.count_draw(&scene.expected, &STATES[state], &drawn);
            scene.draws.push((state, settings, figure.mesh()));
        }
        counts.count_scene(&scene);
        scene
    }

    fn empty(seed: u64, random: &mut Rng, size: [u32; 2], samples: Samples, far: f32) -> Self {
        let start = [Start::Kept, Start::Cleared, Start::ColorOnly][random.usize(..3)];
        let mut images =
            [Format::Rgba8, Format::Depth32Float, Format::Stencil8].map(|format| random_image(random, size, format));
        images[1].words_mut().fill_with(|| [0.5, far, far][random.usize(..3)].to_bits());
        images[2].words_mut().fill_with(|| random.u32(..256));
        let colors = colors(&images[0]);
        let clear = (colors[0], far, random.u8(..));
        let pixel = |index: usize| {
            let (color, depth, stencil) = match start {
                Start::Kept => (colors[index], images[1].floats()[index], images[2].words()[index] as u8),
                _ => clear,
            };
            let color = Color { value: (255.0 * color).round(), error: Vec4::ZERO };
            vec![Sample { color, depth: Distance::exactly(depth), stencil, is_doubtful: false }; samples.count()]
        };
        let expected = Canvas { size, samples, pixels: (0..colors.len()).map(pixel).collect() };
        Self { seed, start, clear, images, draws: Vec::new(), expected }
    }
}
