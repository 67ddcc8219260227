//! Random triangles under random states, against the scalar rasterizer.

use crate::rig::*;
use crate::scalar_rasterizer::{Canvas, Sample, State, Triangle};
use fastrand::Rng;
use qlpipe::glam::{Vec2, Vec4, vec2};
use qlpipe::*;

/// Powers of two, so that positions are exact. There are two tiles side by side.
const SIZE: [u32; 2] = [128, 16];

fn states() -> Vec<State> {
    use StencilOperation::*;
    let test = |compare, write| State { depth: Some(Depth { compare, write }), ..State::default() };
    let less = test(Compare::Less, true);
    let counting = Stencil {
        back: StencilFace { pass: DecrementWrap, depth_fail: Invert, ..StencilFace::default() },
        ..StencilFace { pass: IncrementWrap, ..StencilFace::default() }.into()
    };
    let masking = Stencil {
        read_mask: 1,
        ..StencilFace { compare: Compare::Equal, fail: Replace, ..StencilFace::default() }.into()
    };
    vec![
        less,
        State { takes_derivatives: true, cull: Cull::Back, ..test(Compare::LessEqual, true) },
        State { cull: Cull::Front, ..State::default() },
        test(Compare::GreaterEqual, true),
        State { blends: true, ..test(Compare::LessEqual, false) },
        State { blends: true, ..less },
        State { discards: true, ..less },
        State { writes_depth: true, ..less },
        State { has_no_color: true, ..less },
        State { stencil: Some(counting), ..less },
        State { stencil: Some(masking), blends: true, discards: true, ..State::default() },
    ]
}

fn pipeline(renderer: &Renderer, state: State, samples: Samples) -> Pipeline {
    let when = |holds, text| if holds { text } else { "" };
    let shader = shader(&[
        "struct Corner { @position clip: Vec4, @flat color: Vec4 }
        @vertex fn place(position: Vec4, color: Vec4) -> Corner { Corner { clip: position, color } }
        struct Out { color: Vec4, ",
        when(state.writes_depth, "@depth depth: F32"),
        "}\n@fragment fn shade(corner: Corner) -> Out {\n",
        when(state.discards, "if (corner.clip.x as I32 + 2 * (corner.clip.y as I32)) % 3 == 0 { discard() }\n"),
        "Out { color: corner.color",
        when(state.takes_derivatives, " * dfdx(corner.clip.x) * dfdy(corner.clip.y)"),
        when(state.writes_depth, ", depth: corner.color.r"),
        "} }",
    ]);
    let builder =
        renderer.pipeline(&shader).samples(samples).cull(state.cull).depth(state.depth).stencil(state.stencil);
    let builder = builder.targets((!state.has_no_color).then_some(Format::Rgba8));
    builder.blend(if state.blends { Blend::ALPHA } else { Blend::REPLACE }).build().unwrap()
}

fn triangle(random: &mut Rng, previous: Option<Triangle>) -> Triangle {
    // Coarse grids put many samples exactly on edges.
    let grid = [2.0, 16.0, 256.0][random.usize(..3)];
    let near = |random: &mut Rng, point: Vec2, reach: f32| {
        ((point + reach * vec2(between(random, -1.0, 1.0), between(random, -1.0, 1.0))) * grid).round() / grid
    };
    let middle = vec2(between(random, 0.0, 128.0), between(random, 0.0, 16.0));
    let reach = [1.5, 6.0, 20.0, 90.0][random.usize(..4)];
    let mut points = [(); 3].map(|()| near(random, middle, reach));
    let level = random.bool().then(|| f32::from(random.u8(1..4)) / 4.0);
    let mut depths = [(); 3].map(|()| level.unwrap_or_else(|| random.f32()));
    let mut ws = [(); 3].map(|()| [0.5, 1.0, 4.0][random.usize(..3)]);
    let kind = random.u8(..10);
    match kind {
        0 => points[2] = near(random, points[0].midpoint(points[1]), 0.3),
        1 => points[0] = near(random, middle, 200_000.0).round(),
        2 => depths[0] = between(random, -2.0, 3.0),
        3 => (ws[0], depths[0]) = (-1.0, between(random, 1.1, 3.0)),
        _ => {}
    }
    let mut clip = [0, 1, 2].map(|corner| at(SIZE, points[corner], depths[corner]) * ws[corner]);
    if let (4 | 5, Some(previous)) = (kind, previous) {
        (clip[0], clip[1]) = (previous.clip[2], previous.clip[1]);
    }
    Triangle { clip, color: Vec4::from([(); 4].map(|()| f32::from(random.u8(..)))) / 255.0 }
}

struct Scene {
    /// Colour, depth and stencil, before the pass.
    images: [Image; 3],
    /// The index of a state, the stencil reference, and the triangles.
    draws: Vec<(usize, u8, Mesh)>,
    expected: Canvas,
}

fn scene(seed: u64, samples: Samples) -> Scene {
    let (random, states) = (&mut Rng::with_seed(seed), states());
    let mut images =
        [Format::Rgba8, Format::Depth32Float, Format::Stencil8].map(|format| random_image(random, SIZE, format));
    images[1].words_mut().fill_with(|| [0.5f32, 1.0, 1.0][random.usize(..3)].to_bits());
    images[2].words_mut().fill_with(|| random.u32(..256));
    let sample = |(index, color): (usize, Vec4)| Sample {
        color: (255.0 * color).round(),
        depth: images[1].floats()[index].into(),
        depth_error: 0.0,
        stencil: images[2].words()[index] as u8,
        is_doubtful: false,
    };
    let pixels = colors(&images[0]).into_iter().enumerate().map(|pixel| vec![sample(pixel); samples.count()]).collect();
    let mut expected = Canvas { size: SIZE, samples, pixels };
    let mut draw = || {
        let (state, reference, mut previous) = (random.usize(..states.len()), random.u8(..), None);
        let triangles: Vec<_> =
            (0..random.usize(1..10)).map(|_| *previous.insert(triangle(random, previous))).collect();
        triangles.iter().for_each(|&triangle| expected.draw(states[state], reference, triangle));
        let positions: Vec<_> = triangles.iter().flat_map(|triangle| triangle.clip).collect();
        let colors: Vec<_> = triangles.iter().flat_map(|triangle| [triangle.color, Vec4::ZERO, Vec4::ONE]).collect();
        (state, reference, mesh(Topology::Triangles, &positions).attribute("color", &colors))
    };
    let draws = (0..8).map(|_| draw()).collect();
    Scene { images, draws, expected }
}

/// Returns how many pixels could be checked.
fn compare(seed: usize, [color, depth, stencil]: &[Image; 3], expected: &Canvas) -> usize {
    let mut checked = 0;
    for (index, (found, samples)) in colors(color).into_iter().zip(&expected.pixels).enumerate() {
        if samples.iter().any(|sample| sample.is_doubtful) {
            continue;
        }
        let mean = samples.iter().map(|sample| sample.color).sum::<Vec4>() / samples.len() as f32;
        let (found, depth, stencil) = (255.0 * found, f64::from(depth.floats()[index]), stencil.words()[index]);
        assert!(
            found.abs_diff_eq(mean, 0.501)
                && (depth - samples[0].depth).abs() <= samples[0].depth_error
                && stencil == u32::from(samples[0].stencil),
            "pixel {index} of scene {seed} has {found}, depth {depth} and stencil {stencil}, not {samples:?}"
        );
        checked += 1;
    }
    checked
}

/// `SCENES` in the environment multiplies the number of scenes.
fn check(samples: Samples, count: u64) {
    let count = count * std::env::var("SCENES").map_or(1, |factor| factor.parse().unwrap());
    let scenes: Vec<_> = (0..count).map(|seed| scene(seed, samples)).collect();
    // Enough empty triangles to end a batch.
    let nothing = mesh(Topology::Triangles, &[Vec4::W]).attribute("color", &[Vec4::ONE]).indices(&[0u16; 3 * 4096]);
    on_every_shape(|renderer| {
        let pipelines: Vec<_> = states().into_iter().map(|state| pipeline(renderer, state, samples)).collect();
        let (mut checked, mut results) = (0, Vec::new());
        for (seed, scene) in scenes.iter().enumerate() {
            let mut draws = Vec::new();
            for (index, (state, reference, mesh)) in scene.draws.iter().enumerate() {
                draws.push(Draw::new(&pipelines[*state]).mesh(mesh).stencil_reference(*reference));
                if seed % 4 == 0 && index % 3 == 1 {
                    draws.push(Draw::new(&pipelines[0]).mesh(&nothing).instances(65));
                }
            }
            let mut images = scene.images.clone();
            render_over(renderer, &mut images, &draws);
            checked += compare(seed, &images, &scene.expected);
            results.push(images);
        }
        let all = scenes.len() * (SIZE[0] * SIZE[1]) as usize;
        assert!(checked * 10 > all * 9, "only {checked} of {all} pixels were certain");
        results
    });
}

#[test]
fn with_one_sample() {
    check(Samples::One, 60);
}

#[test]
fn with_four_samples() {
    check(Samples::Four, 16);
}

#[test]
fn with_eight_samples() {
    check(Samples::Eight, 8);
}
