//! Every way to read a texture, in both stages, against the scalar sampler.

use crate::rig::*;
use crate::scalar_sampler::Levels;
use fastrand::Rng;
use qlpipe::glam::{IVec2, Vec3, Vec4, vec3, vec4};
use qlpipe::*;

const FORMATS: [Format; 6] =
    [Format::Rgba8, Format::Rgba8Srgb, Format::Rgba32Float, Format::R32Float, Format::Bgra8, Format::Depth32Float];
const FILTERS: [Filter; 3] = [Filter::Nearest, Filter::Bilinear, Filter::Trilinear];
const WRAPS: [Wrap; 3] = [Wrap::Repeat, Wrap::Mirror, Wrap::Clamp];

/// The arguments of the calls. A flat texture takes the x and y of each vector.
#[derive(Clone, Copy, Debug, Default)]
struct Case {
    at: Vec3,
    steps: [Vec3; 2],
    level: f32,
    reference: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    Vertex,
    Fragment,
}

/// A pipeline that makes some calls for each case. In the fragment stage a case has a quad, across which `at` moves
/// by its steps, and in the vertex stage it has a point on that quad's first pixel.
struct Probe {
    pipeline: Pipeline,
    calls: usize,
}

impl Probe {
    fn new(renderer: &Renderer, stage: Stage, is_cube: bool, format: Format, sampler: Sampler, calls: &[&str]) -> Self {
        let (kind, part) = if is_cube { ("TextureCube", "xyz") } else { ("Texture2D", "xy") };
        let declarations = format!(
            "struct Case {{ at: Vec3, steps: [Vec3; 2], level: F32, reference: F32 }}
            @uniform static cases: Slice[Case]
            @uniform static image: {kind}\n"
        );
        let unpack = format!(
            "let (dx, dy) = (own.steps[0].{part}, own.steps[1].{part})
            let (level, reference) = (own.level, own.reference); var at = own.at.{part}"
        );
        let stages = match stage {
            Stage::Fragment => fragment_with_outputs(
                &format!(
                    "let own = cases[pixel.x as I32 / 2]; {unpack}
                    if pixel.x as I32 % 2 == 1 {{ at += dx }}; if pixel.y > 1.0 {{ at += dy }}"
                ),
                &calls.iter().map(|&call| call.to_owned()).collect::<Vec<_>>(),
            ),
            Stage::Vertex => {
                let results: Vec<_> = (0..calls.len()).map(|index| format!("results[{index}]")).collect();
                let fragment = fragment_with_outputs("", &results);
                let fragment = fragment.replace("@position pixel: Vec4", &format!("results: [Vec4; {}]", calls.len()));
                format!(
                    "struct Point {{ @position clip: Vec4, @flat results: [Vec4; {}] }}
                    @vertex fn place(@vertex_index index: I32) -> Point {{
                        let own = cases[index]; {unpack}
                        Point {{ clip: vec4((2.0 * index as F32 + 0.5) / cases.len() as F32 - 1.0, 0.5, 0, 1), results: [{}] }}
                    }}\n{fragment}",
                    calls.len(),
                    calls.join(", ")
                )
            }
        };
        let builder = renderer.pipeline(&shader(&[&declarations, &stages])).texture("image", format, sampler);
        Self { pipeline: builder.targets(vec![Format::Rgba32Float; calls.len()]).build().unwrap(), calls: calls.len() }
    }

    /// The result of each call, for each case.
    fn run(&self, renderer: &Renderer, texture: &Texture, cases: &[Case]) -> Vec<Vec<Vec4>> {
        let value = |case: &Case| {
            let Case { at, steps, level, reference } = *case;
            Value::fields([
                ("at", at.into()),
                ("steps", steps.into()),
                ("level", level.into()),
                ("reference", reference.into()),
            ])
        };
        let (count, mut draw) = (cases.len() as u32, Draw::new(&self.pipeline).with("image", texture).unwrap());
        draw.set("cases", cases.iter().map(value).collect::<Vec<_>>()).unwrap();
        if self.pipeline.shader().has_vertex_stage() {
            draw = draw.mesh(&Mesh::new(Topology::Points).vertices(count));
        }
        let mut images = vec![Image::new(2 * count, 2, Format::Rgba32Float).unwrap(); self.calls];
        render_over(renderer, &mut images, &[draw]);
        (0..count).map(|case| images.iter().map(|image| pixel(image, 2 * case, 0)).collect()).collect()
    }
}

const CALLS: [&str; 5] = [
    "image.sample(at)",
    "image.sample_grad(at, dx, dy)",
    "image.sample_level(at, level)",
    "vec4(image.sample_compare(at, reference))",
    "vec4(vec2(image.size()), vec2(image.size(level as I32)))",
];

fn texture(images: &[Image], mipmaps: Mipmaps) -> Texture {
    match images {
        [image] => Texture::new(image, mipmaps).unwrap(),
        _ => Texture::cube(std::array::from_fn(|face| &images[face]), mipmaps).unwrap(),
    }
}

fn random_case(random: &mut Rng) -> Case {
    let reach = between(random, -7.0, 0.5).exp2();
    let mut vector = |reach: f32| random_vector(random, -reach, reach).truncate();
    let (at, steps) = (vector(2.5), [vector(reach), vector(reach)]);
    Case { at, steps, level: between(random, -0.9, 5.5), reference: random.f32() }
}

/// Weights have 8 bits, which allows 1/512 for each of three axes. Each level of bytes is rounded too.
fn tolerance(format: Format, filter: Filter) -> f32 {
    let weights = match filter {
        Filter::Nearest => 0.0,
        Filter::Bilinear => 2.0 / 512.0,
        _ => 3.0 / 512.0 + 0.004,
    };
    1e-4 + weights + if matches!(format, Format::Rgba8 | Format::Bgra8) { 1.5 / 255.0 } else { 0.0 }
}

fn check(stage: Stage, faces: usize, sizes: &[[u32; 2]], format: Format, sampler: Sampler) {
    let random = &mut Rng::with_seed(7);
    let cases: Vec<_> = (0..150).map(|_| random_case(random)).collect();
    let images: Vec<Vec<_>> =
        sizes.iter().map(|&size| (0..faces).map(|_| random_image(random, size, format)).collect()).collect();
    let models: Vec<_> = images.iter().map(|images| Levels::new(images)).collect();
    on_every_shape(|renderer| {
        let probe = Probe::new(renderer, stage, faces == 6, format, sampler, &CALLS);
        let results: Vec<_> =
            images.iter().map(|images| probe.run(renderer, &texture(images, Mipmaps::Generate), &cases)).collect();
        for (model, results) in models.iter().zip(&results) {
            for (case, found) in cases.iter().zip(results) {
                let by_steps = model.level_for(sampler, case.at, case.steps);
                let levels = [if stage == Stage::Vertex { 0.0 } else { by_steps }, by_steps, case.level, 0.0];
                let last = model.0.len() - 1;
                let [first, named] = [0, (case.level as usize).min(last)].map(|level| model.0[level][0].size.as_vec2());
                assert_eq!(found[4], first.extend(named.x).extend(named.y));
                for (call, level) in levels.into_iter().enumerate() {
                    // No one texel can stand for the three comparisons at a corner.
                    if call == 3 && model.touches_corner(0, case.at) {
                        continue;
                    }
                    let expected = match call {
                        3 => model.sample_compare(sampler, case.at, case.reference, 0.0, true),
                        _ => model.sample_level(sampler, case.at, level, call == 2),
                    };
                    assert!(
                        found[call].abs_diff_eq(expected, tolerance(format, sampler.filter)),
                        "{} is {}, not {expected}, in the {stage:?} stage for {first} {format:?}, {sampler:?}, {case:?}",
                        CALLS[call],
                        found[call]
                    );
                }
            }
        }
        results
    });
}

/// Every format with every filter, while the wraps and comparisons take turns.
fn states() -> impl Iterator<Item = (Format, Sampler)> {
    each_pixel([3, 6]).map(|(filter, format)| (filter as usize, format as usize)).map(|(filter, format)| {
        let wrap = [WRAPS[(filter + format) % 3], WRAPS[(filter + format + format / 3) % 3]];
        (
            FORMATS[format],
            Sampler {
                filter: FILTERS[filter],
                wrap,
                compare: COMPARISONS[(3 * format + filter) % 8],
                ..Sampler::default()
            },
        )
    })
}

const FLAT_SIZES: [[u32; 2]; 5] = [[16, 16], [13, 7], [1, 1], [2, 21], [30, 1]];
const CUBE_SIZES: [[u32; 2]; 3] = [[16, 16], [5, 5], [1, 1]];

#[test]
fn flat_textures_in_the_fragment_stage() {
    states().for_each(|(format, sampler)| check(Stage::Fragment, 1, &FLAT_SIZES, format, sampler));
}

#[test]
fn magnifying_minifying_and_mipmap_filters_are_separate() {
    use {MipmapFilter as Mipmap, TexelFilter::*};
    let choices = [
        (Nearest, Linear, Mipmap::Linear),
        (Linear, Nearest, Mipmap::None),
        (Nearest, Nearest, Mipmap::Linear),
        (Linear, Nearest, Mipmap::Nearest),
    ];
    for (index, (magnify, minify, mipmap)) in choices.into_iter().enumerate() {
        let filter = Filter::Separate(Filters { magnify, minify, mipmap, anisotropy: 1 });
        check(Stage::Fragment, 1, &FLAT_SIZES[..2], FORMATS[index], Sampler::new(filter, WRAPS[index % 3]));
    }
}

#[test]
fn flat_textures_in_the_vertex_stage() {
    states().step_by(4).for_each(|(format, sampler)| check(Stage::Vertex, 1, &FLAT_SIZES, format, sampler));
}

#[test]
fn cubes_in_the_fragment_stage() {
    states().take(12).step_by(2).for_each(|(format, sampler)| check(Stage::Fragment, 6, &CUBE_SIZES, format, sampler));
}

#[test]
fn cubes_in_the_vertex_stage() {
    states().skip(2).step_by(8).for_each(|(format, sampler)| check(Stage::Vertex, 6, &CUBE_SIZES, format, sampler));
}

#[test]
fn fetch_reads_one_texel_of_one_level_and_keeps_within_the_texture() {
    let random = &mut Rng::with_seed(8);
    let case = |(x, y): (u32, u32)| Case {
        at: vec3(x as f32 - 2.0, y as f32 - 1.0, 0.0),
        level: ((x + y) % 7) as f32 - 1.0,
        ..Case::default()
    };
    let far = Case { at: vec3(3e9, -3e9, 0.0), level: 3e9, ..Case::default() };
    let cases: Vec<_> = each_pixel([15, 9]).map(case).chain([far]).collect();
    for (format, stage) in FORMATS.into_iter().zip([Stage::Fragment, Stage::Vertex].into_iter().cycle()) {
        let images = [random_image(random, [11, 6], format)];
        let model = Levels::new(&images);
        on_every_shape(|renderer| {
            let calls = ["image.fetch(ivec2(at))", "image.fetch(ivec2(at), level as I32)"];
            let probe = Probe::new(renderer, stage, false, format, Sampler::default(), &calls);
            for (mipmaps, last) in [(Mipmaps::Generate, 3), (Mipmaps::None, 0)] {
                for (case, found) in cases.iter().zip(probe.run(renderer, &texture(&images, mipmaps), &cases)) {
                    for (found, level) in found.into_iter().zip([0, (case.level as usize).min(last)]) {
                        let face = &model.0[level][0];
                        let expected = face.texel(case.at.truncate().as_ivec2().clamp(IVec2::ZERO, face.size - 1));
                        let tolerance = if level == 0 { 1e-5 } else { tolerance(format, Filter::Nearest) };
                        assert!(
                            found.abs_diff_eq(expected, tolerance),
                            "{found}, not {expected}: {format:?}, {case:?}"
                        );
                    }
                }
            }
        });
    }
}

/// Where the samples lie along the long axis is left open, so these stripes do not change along it.
#[test]
fn anisotropic_filtering_keeps_the_detail_across_a_long_footprint() {
    let random = &mut Rng::with_seed(9);
    let stripes: Vec<f32> = (0..32).map(|_| random.f32()).collect();
    on_every_shape(|renderer| {
        for most in [1, 2, 16] {
            let sampler = Sampler::new(Filter::Anisotropic(most), Wrap::Repeat);
            let probe = Probe::new(renderer, Stage::Fragment, false, Format::R32Float, sampler, &CALLS[..2]);
            for (along, across) in [(Vec3::X, Vec3::Y), (Vec3::Y, Vec3::X)] {
                let texels: Vec<_> =
                    each_pixel([32, 32]).map(|(x, y)| stripes[if along == Vec3::X { y } else { x } as usize]).collect();
                let images = [Image::from_pixels(32, 32, Format::R32Float, &texels).unwrap()];
                let case = |(index, ratio): (usize, f32)| {
                    let mut steps = [along * ratio * 1.5 / 32.0, across * 1.5 / 32.0];
                    steps.rotate_left(index % 2);
                    Case { at: Vec3::splat(0.13 * index as f32), steps, ..Case::default() }
                };
                let cases: Vec<_> =
                    [1.1, 1.9, 2.5, 3.9, 7.5, 12.3, 15.9, 40.0].into_iter().enumerate().map(case).collect();
                let model = Levels::new(&images);
                for (case, found) in cases.iter().zip(probe.run(renderer, &texture(&images, Mipmaps::Generate), &cases))
                {
                    let expected =
                        model.sample_level(sampler, case.at, model.level_for(sampler, case.at, case.steps), false);
                    assert!(
                        found.iter().all(|found| found.abs_diff_eq(expected, 0.01)),
                        "{found:?}, not {expected}: {most}, {case:?}"
                    );
                }
            }
        }
    });
}

#[test]
fn anisotropic_filtering_averages_along_a_long_footprint() {
    let texels: Vec<_> = each_pixel([64, 64]).map(|(x, _)| f32::from(u8::from(x == 30))).collect();
    let images = vec![Image::from_pixels(64, 64, Format::R32Float, &texels).unwrap(); 6];
    let sampler = Sampler::new(Filter::Anisotropic(16), Wrap::Clamp);
    on_every_shape(|renderer| {
        for faces in [1, 6] {
            // Eight texels by one, about the middle of the +z face and then well to its right.
            let (middle, texel) = if faces == 1 { (Vec3::splat(0.5), 1.0 / 64.0) } else { (Vec3::Z, 1.0 / 32.0) };
            let steps = [8.0 * texel * Vec3::X, texel * Vec3::Y];
            let cases = [0.0, 4.0].map(|shift| Case { at: middle + shift * texel * Vec3::X, steps, ..Case::default() });
            let probe = Probe::new(renderer, Stage::Fragment, faces == 6, Format::R32Float, sampler, &CALLS[..1]);
            let found = probe.run(renderer, &texture(&images[..faces], Mipmaps::Generate), &cases);
            assert_eq!([found[0][0].x, found[1][0].x], [0.125, 0.0]);
        }
    });
}

#[test]
fn the_widest_and_tallest_textures_are_addressed_to_the_texel() {
    let ramp: Vec<f32> = (0..MAX_SIZE).map(|at| at as f32).collect();
    let places = [0.5, 0.75, 8191.5, 8192.25, 16382.75, 16383.5];
    on_every_shape(|renderer| {
        for filter in [Filter::Nearest, Filter::Trilinear] {
            let calls = ["image.sample(at)", "image.sample_level(at, 14.0)", "vec4(vec2(image.size()), 0, 0)"];
            let probe = Probe::new(
                renderer,
                Stage::Fragment,
                false,
                Format::R32Float,
                Sampler::new(filter, Wrap::Repeat),
                &calls,
            );
            for (width, height) in [(MAX_SIZE, 1), (1, MAX_SIZE)] {
                let images = [Image::from_pixels(width, height, Format::R32Float, &ramp).unwrap()];
                let cases = places.map(|place| Case { at: Vec3::splat(place / 16384.0), ..Case::default() });
                for (place, found) in
                    places.iter().zip(probe.run(renderer, &texture(&images, Mipmaps::Generate), &cases))
                {
                    let expected = if filter == Filter::Nearest { place.floor() } else { place - 0.5 };
                    assert_eq!(
                        (found[0].x, found[1].x, found[2]),
                        (expected, 8191.5, vec4(width as f32, height as f32, 0.0, 0.0))
                    );
                }
            }
        }
    });
}

#[test]
fn any_coordinates_read_within_the_texture() {
    let extremes =
        [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, -1e10, -1e-10, 1e-45, 0.0, 1.0, 1f32.next_down()];
    let random = &mut Rng::with_seed(10);
    let mut any = || extremes[random.usize(..extremes.len())];
    let mut vector = || vec3(any(), any(), any());
    let cases: Vec<_> = (0..500)
        .map(|_| Case { at: vector(), steps: [vector(), vector()], level: vector().x, reference: 0.0 })
        .collect();
    let images = vec![Image::from_pixels(5, 5, Format::Rgba8, &[[51u8, 102, 153, 204]; 25]).unwrap(); 6];
    let filters = [Filter::Nearest, Filter::Anisotropic(4), Filter::Trilinear, Filter::Trilinear];
    on_every_shape(|renderer| {
        for (index, (filter, faces)) in filters.into_iter().zip([1, 1, 1, 6]).enumerate() {
            let sampler =
                Sampler { wrap: [WRAPS[index % 3], WRAPS[(index + 1) % 3]], ..Sampler::new(filter, Wrap::Repeat) };
            let probe = Probe::new(renderer, Stage::Fragment, faces == 6, Format::Rgba8, sampler, &CALLS[1..3]);
            for (case, found) in
                cases.iter().zip(probe.run(renderer, &texture(&images[..faces], Mipmaps::Generate), &cases))
            {
                assert!(
                    found.iter().all(|found| found.abs_diff_eq(vec4(0.2, 0.4, 0.6, 0.8), 1e-6)),
                    "{found:?}: {case:?}"
                );
            }
        }
    });
}

#[test]
fn each_pixel_may_choose_among_textures() {
    let shader = shader(&["
        @uniform static even: Texture2D
        @uniform static odd: Texture2D
        fn middle(image: Texture2D) -> Vec4 { image.sample(vec2(0.5)) }
        @fragment fn shade(@position pixel: Vec4) -> Vec4 { if pixel.x as I32 % 2 == 0 { middle(even) } else { middle(odd) } }"]);
    let even = texture(&[Image::from_pixels(1, 1, Format::Rgba8, &[255u8, 0, 0, 255]).unwrap()], Mipmaps::None);
    let odd = texture(&[Image::from_pixels(2, 1, Format::R32Float, &[2.0f32, 4.0]).unwrap()], Mipmaps::None);
    on_every_shape(|renderer| {
        let pipeline =
            float_pipeline(renderer, &shader).texture("odd", Format::R32Float, Sampler::default()).build().unwrap();
        let draw = Draw::new(&pipeline).with("even", &even).unwrap().with("odd", &odd).unwrap();
        assert_pixels(&render(renderer, [9, 3], &[draw]), 0.0, |x, _| vec4((1 + 2 * (x % 2)) as f32, 0.0, 0.0, 1.0));
    });
}
