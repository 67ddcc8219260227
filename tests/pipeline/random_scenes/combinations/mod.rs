//! Random combinations of target formats, sample counts, render areas and states.
//!
//! Each pass is drawn with none of its draws, then with one, and so on, into images that keep every sample. The model
//! then has only one draw to account for between two results, and no rounding error adds up.

mod model;
mod state;

use crate::rig::*;
use crate::scalar_blender::CONSTANT;
use crate::scalar_codec::Codec;
use fastrand::Rng;
use model::{DEPTHS, STENCIL_REFERENCE, Triangle, check_draw, is_rounding_of, random_color, texel};
use qlpipe::glam::{DVec4, IVec4, UVec4, Vec4};
use qlpipe::*;
use state::{State, pick};
use std::collections::{BTreeSet, HashSet};

const DEPTH_FORMATS: [Format; 3] = [Format::Depth16Unorm, Format::Depth24Unorm, Format::Depth32Float];

/// The value of every channel of a cleared colour target, and the cleared depth and stencil value.
const CLEAR: (u8, f32, u8) = (1, 0.5, 7);

fn color_formats() -> Vec<Format> {
    Format::ALL.iter().copied().filter(|format| format.is_color()).collect()
}

struct Scene {
    /// Colour, then depth and stencil.
    images: Vec<Image>,
    is_cleared: bool,
    area: Rect,
    draws: Vec<(State, Vec<Triangle>)>,
}

impl Scene {
    fn new(seed: u64) -> Self {
        let (random, all) = (&mut Rng::with_seed(seed), color_formats());
        let mut size = [random.u32(60..80), random.u32(3..12)];
        size.rotate_left(random.usize(..2));
        let [width, height] = size;
        // Consecutive seeds go through all the formats, in a different company each time round.
        let count = [8, 1, 5, 0, 8, 1, 8, 3][seed as usize % 8];
        let mut formats: Vec<_> = (0..count).map(|at| all[(5 * seed as usize + at) % all.len()]).collect();
        random.shuffle(&mut formats);
        let draws = (0..3).map(|_| (State::random(random, &formats), Triangle::grid(random, size))).collect();
        formats.extend([DEPTH_FORMATS[seed as usize / 3 % 3], Format::Stencil8]);
        let image = |format: Format| {
            let color = |at: usize| match format.scalar() {
                _ if DEPTH_FORMATS.contains(&format) => Vec4::splat(DEPTHS[at]),
                Scalar::F32 => random_color(random),
                _ => 192.0 * random_color(random),
            };
            let palette: Vec<_> =
                (0..5).map(color).map(|color| Codec::of(format).encode(color.as_dvec4().into())).collect();
            let mut image = Image::multisampled(width, height, format, ALL_SAMPLES[seed as usize % 3]).unwrap();
            let texels = bytemuck::cast_slice_mut::<_, u8>(image.words_mut()).chunks_exact_mut(format.bytes());
            texels.for_each(|texel| texel.copy_from_slice(&palette[random.usize(..5)]));
            image
        };
        let images = formats.into_iter().map(image).collect();
        let [x, y] = size.map(|side| random.u32(..side / 2));
        let part = Rect { x, y, width: random.u32(width / 2..=width - x), height: random.u32(height / 2..=height - y) };
        let whole = Rect { x: 0, y: 0, width, height };
        Self { images, is_cleared: random.u8(..3) == 0, area: pick(random, &[part, whole, whole]), draws }
    }

    /// The images and their resolves after these draws, and the draws' counts.
    fn render(&self, renderer: &Renderer, draws: &[Draw]) -> (Vec<Image>, Vec<Image>, Vec<u64>) {
        let resolve = |image: &Image| Image::new(image.size().x, image.size().y, image.format()).unwrap();
        let (mut images, mut resolves) = (self.images.clone(), self.images.iter().map(resolve).collect::<Vec<_>>());
        fn load<T>(is_cleared: bool, value: T) -> Load<T> {
            if is_cleared { Load::Clear(value) } else { Load::Keep }
        }
        let mut pass = Pass::new().area(self.area);
        for (image, resolve) in images.iter_mut().zip(&mut resolves) {
            let color = |clear| load(self.is_cleared, clear);
            pass = match (image.format(), image.format().scalar()) {
                (Format::Stencil8, _) => pass.stencil(image, load(self.is_cleared, CLEAR.2)),
                (format, _) if DEPTH_FORMATS.contains(&format) => pass.depth(image, load(self.is_cleared, CLEAR.1)),
                (_, Scalar::F32) => pass.color(image, color(Clear::Float(Vec4::splat(CLEAR.0.into())))),
                (_, Scalar::I32) => pass.color(image, color(Clear::Sint(IVec4::splat(CLEAR.0.into())))),
                _ => pass.color(image, color(Clear::Uint(UVec4::splat(CLEAR.0.into())))),
            }
            .resolve(resolve);
        }
        let counts = renderer.render(pass, draws).unwrap().samples_passed.into_values().collect();
        (images, resolves, counts)
    }

    fn is_in_area(&self, index: usize) -> bool {
        let (size, Rect { x, y, width, height }) = (self.images[0].size(), self.area);
        (x..x + width).contains(&(index as u32 % size.x)) && (y..y + height).contains(&(index as u32 / size.x % size.y))
    }

    fn check_loaded(&self, loaded: &[Image]) {
        for (start, image) in self.images.iter().zip(loaded) {
            let value = match image.format() {
                Format::Stencil8 => CLEAR.2.into(),
                format if DEPTH_FORMATS.contains(&format) => CLEAR.1.into(),
                _ => CLEAR.0.into(),
            };
            let cleared = Codec::of(image.format()).encode([value; 4]);
            for index in 0..image.bytes().len() / cleared.len() {
                let expected = if self.is_cleared && self.is_in_area(index) { &cleared } else { texel(start, index) };
                assert_eq!(texel(image, index), expected, "sample {index} of {image:?}, with no draws");
            }
        }
    }

    fn check_resolve(&self, image: &Image, resolve: &Image) {
        let (codec, pixels, mut checked) =
            (Codec::of(image.format()), image.size().element_product() as usize, HashSet::new());
        for pixel in 0..pixels {
            let samples: Vec<_> =
                (0..image.samples().count()).map(|sample| texel(image, sample * pixels + pixel)).collect();
            let found = texel(resolve, pixel);
            if !self.is_in_area(pixel) {
                assert!(found.iter().all(|&byte| byte == 0), "pixel {pixel} of {resolve:?} is outside the area");
            } else if !image.format().is_color() || image.format().scalar() != Scalar::F32 {
                assert_eq!(found, samples[0], "pixel {pixel} of {resolve:?}");
            } else if checked.len() < 30 && checked.insert((samples.clone(), found)) {
                let mean = samples.iter().map(|sample| DVec4::from(codec.decode(sample))).sum::<DVec4>()
                    / samples.len() as f64;
                assert!(is_rounding_of(&codec, found, mean), "{samples:?} of {image:?} resolved to {found:?}");
            }
        }
    }

    fn draws(&self, renderer: &Renderer) -> Vec<Draw> {
        let draw = |(state, triangles): &(State, Vec<Triangle>)| {
            let size = self.images[0].size().into();
            let vertices =
                triangles.iter().flat_map(|it| it.corners.map(|corner| (at(size, corner, it.depth), it.color)));
            let (positions, colors): (Vec<_>, Vec<_>) = vertices.unzip();
            let draw = Draw::new(&state.pipeline(renderer, self.images[0].samples())).count_samples(true);
            let mesh = mesh(Topology::Triangles, &positions).attribute("color", &colors);
            draw.mesh(&mesh).blend_constant(CONSTANT).stencil_reference(STENCIL_REFERENCE)
        };
        self.draws.iter().map(draw).collect()
    }
}

/// The cases that a draw which passed some samples has exercised.
fn cases(scene: &Scene, state: &State) -> Vec<String> {
    let depth_format = scene.images[scene.images.len() - 2].format();
    let is_blended = |target: &ColorTarget| target.blend != Blend::REPLACE;
    let is_integer = |target: &ColorTarget| target.format.scalar() != Scalar::F32;
    let mut cases: Vec<_> = state.targets.iter().map(|target| format!("{:?}", target.format)).collect();
    cases.extend(state.targets.iter().filter(|it| is_blended(it)).map(|target| format!("blended {:?}", target.format)));
    cases.extend(state.depth.map(|_| format!("{depth_format:?}")));
    let flags = [
        state.targets.windows(2).any(|pair| is_blended(&pair[0]) && is_integer(&pair[1])),
        state.targets.iter().any(|target| target.blend.has_second_source()),
        state.stencil.is_some(),
        state.sample_mask != u32::MAX,
        state.alpha_to_coverage,
        state.discards,
        state.writes_depth,
        state.writes_mask,
        state.shades_samples && scene.images[0].samples() != Samples::One,
    ];
    cases.extend(FLAGS.iter().zip(flags).filter(|(_, holds)| *holds).map(|(name, _)| (*name).to_owned()));
    cases
}

const FLAGS: [&str; 9] = [
    "blending beside integers",
    "a second source",
    "stencil",
    "a sample mask",
    "alpha to coverage",
    "discard",
    "written depth",
    "a written mask",
    "sample shading",
];

#[test]
fn every_format_under_random_states() {
    let (renderers, mut seen) = (renderers_with(&Options::default()), BTreeSet::new());
    for seed in super::chosen_seeds().unwrap_or(0..56) {
        let (scene, renderer) = (Scene::new(seed), &renderers[seed as usize / 2 % renderers.len()]);
        println!("scene {seed} on {:?}", renderer.machine());
        let draws = scene.draws(renderer);
        let (mut last, mut counts) = (scene.render(renderer, &[]), Vec::new());
        scene.check_loaded(&last.0);
        for (index, (state, triangles)) in scene.draws.iter().enumerate() {
            println!("{state:?}");
            let next = scene.render(renderer, &draws[..=index]);
            counts.push(check_draw(state, triangles, scene.area, &last.0, &next.0));
            assert_eq!(next.2, counts, "the samples that passed");
            seen.extend(cases(&scene, state).into_iter().filter(|_| counts[index] > 0));
            last = next;
        }
        last.0.iter().zip(&last.1).for_each(|(image, resolve)| scene.check_resolve(image, resolve));
        // Counting takes another path through the rasterizer, which must draw the same, as must another width.
        let other =
            if seed % 5 == 0 { scene.draws(&renderers[(seed as usize / 2 + 1) % renderers.len()]) } else { draws };
        let uncounted: Vec<_> = other.into_iter().map(|draw| draw.count_samples(false)).collect();
        assert!(
            scene.render(renderer, &uncounted).0 == last.0,
            "the picture differs without counts, or at another width"
        );
    }
    if super::chosen_seeds().is_none_or(|seeds| seeds.count() >= 100) {
        let blended = color_formats().into_iter().filter(|format| format.scalar() == Scalar::F32);
        let formats = color_formats().into_iter().chain(DEPTH_FORMATS).map(|format| format!("{format:?}"));
        let wanted = formats.chain(blended.map(|format| format!("blended {format:?}"))).chain(FLAGS.map(String::from));
        let missing: Vec<_> = wanted.filter(|case| !seen.contains(case)).collect();
        assert!(missing.is_empty(), "no scene has {missing:?}");
    }
}
