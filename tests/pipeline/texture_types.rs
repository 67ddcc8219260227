//! Every dimension of texture and every option of a sampler, against the scalar sampler.

use crate::rig::*;
use crate::scalar_sampler::{Levels, Point};
use fastrand::Rng;
use qlpipe::glam::{IVec3, Vec3, Vec4, ivec3, vec4};
use qlpipe::*;

/// The arguments of the calls, of which each texture takes the components that it has.
#[derive(Clone, Copy, Debug)]
struct Case {
    point: Point,
    steps: [Vec3; 2],
    level: f32,
    reference: f32,
}

/// The calls that a dimension has, each with its source.
fn calls(dimension: Dimension) -> Vec<(&'static str, String)> {
    let offset = if dimension.is_cube() { "" } else { ", offset: offset" };
    let axes = dimension.axes() + usize::from(dimension.is_array());
    let by_level = format!("image.sample_compare(at, reference, level{offset})");
    let by_steps = format!("image.sample_compare_grad(at, reference, dx, dy{offset})");
    let all = [
        ("sample", true, format!("image.sample(at + moved, level - 2.0{offset})")),
        ("grad", true, format!("image.sample_grad(at, dx, dy{offset})")),
        ("level", true, format!("image.sample_level(at, level{offset})")),
        ("compare", dimension.axes() < 3, format!("vec4({by_level}, {by_steps}, 0, 0)")),
        ("gather", dimension.axes() == 2, format!("image.gather(at, level as I32{offset})")),
        ("gather_compare", dimension.axes() == 2, format!("image.gather_compare(at, reference{offset})")),
        ("fetch", !dimension.is_cube(), "image.fetch(texel, level as I32)".to_owned()),
        ("size", true, format!("vec4(image.size(level as I32), {}image.levels())", "0, ".repeat(3 - axes))),
    ];
    all.into_iter().filter(|(_, applies, _)| *applies).map(|(name, _, source)| (name, source)).collect()
}

/// A shader that gives each case a quad, across which `moved` grows by its steps.
fn source(dimension: Dimension) -> Shader {
    let part = |count: usize| &"xyz"[..count];
    let (coordinates, axes) = (dimension.coordinates(), dimension.axes());
    let with_layer = |kind: &str, count: usize, value: String, layer: &str| match dimension.is_array() {
        true => format!("{kind}{}({value}, {layer})", count + 1),
        false => value,
    };
    let prelude = format!(
        "let own = cases[pixel.x as I32 / 2]
        let (dx, dy, offset) = (own.dx.{0}, own.dy.{0}, own.offset.{1})
        let (level, reference, at) = (own.level, own.reference, {2})
        let step = dx * (pixel.x as I32 % 2) as F32 + dy * floor(pixel.y)
        let (moved, texel) = ({3}, {4})",
        part(coordinates),
        part(axes),
        with_layer("vec", coordinates, format!("own.at.{}", part(coordinates)), "own.layer"),
        with_layer("vec", coordinates, "step".to_owned(), "0.0"),
        with_layer("ivec", axes, format!("(own.offset + 2).{}", part(axes)), "own.layer as I32"),
    );
    let calls: Vec<_> = calls(dimension).into_iter().map(|(_, source)| source).collect();
    shader(&[
        "struct Case { at: Vec3, layer: F32, offset: IVec3, dx: Vec3, dy: Vec3, level: F32, reference: F32 }\n",
        &format!("@uniform static cases: Slice[Case]\n@uniform static image: Texture{dimension}\n"),
        &fragment_with_outputs(&prelude, &calls),
    ])
}

fn random_case(random: &mut Rng, dimension: Dimension, scale: f32) -> Case {
    let reach = scale * between(random, -6.0, 0.0).exp2();
    let mut vector = |low: f32, high: f32| random_vector(random, low, high).truncate();
    let (at, steps) = (scale * vector(-1.2, 1.7), [vector(-reach, reach), vector(-reach, reach)]);
    let offset = if dimension.is_cube() { IVec3::ZERO } else { vector(-4.0, 4.0).as_ivec3() };
    let point = Point { at, layer: between(random, -1.0, 4.0), offset };
    Case { point, steps, level: between(random, -0.9, 4.5), reference: random.f32() }
}

/// What a call gives, unless the specification leaves that open.
fn expected(model: &Levels, dimension: Dimension, sampler: Sampler, call: &str, case: &Case) -> Option<Vec4> {
    let Case { point, steps, level, reference } = *case;
    let (by_steps, named) = (model.level_for(sampler, point.at, steps), (level as usize).min(model.0.len() - 1));
    let (faces, has_corner) = (&model.0[named], (0..model.0.len()).any(|level| model.touches_corner(level, point.at)));
    Some(match call {
        "sample" => model.sample_level(sampler, point, by_steps + level - 2.0, false),
        "grad" => model.sample_level(sampler, point, by_steps, false),
        "level" => model.sample_level(sampler, point, level, true),
        "compare" if has_corner => return None,
        "compare" => {
            let [named, found] = [(level, true), (by_steps, false)];
            let compare = |(level, is_named)| model.sample_compare(sampler, point, reference, level, is_named).x;
            vec4(compare(named), compare(found), 0.0, 0.0)
        }
        "gather" => model.gather(sampler, point)?.map(|texel| texel[(level as usize).min(3)]).into(),
        "gather_compare" => {
            model.gather(sampler, point)?.map(|texel| lit(compares(sampler.compare, reference, texel.x)).x).into()
        }
        "fetch" => {
            let layer = if dimension.is_array() { point.layer as i32 } else { point.offset.z + 2 };
            let at = (point.offset + 2).with_z(layer).clamp(IVec3::ZERO, faces[0].size.extend(faces.len() as i32) - 1);
            faces[at.z as usize].texel(at.truncate())
        }
        _ => {
            let (size, layers) = (faces[0].size, faces.len() as i32 / if dimension.is_cube() { 6 } else { 1 });
            let sides = match dimension {
                Dimension::D1 => ivec3(size.x, 0, 0),
                Dimension::D1Array => ivec3(size.x, layers, 0),
                Dimension::D2 | Dimension::Cube => size.extend(0),
                _ => size.extend(layers),
            };
            sides.as_vec3().extend(model.0.len() as f32)
        }
    })
}

/// Checks every call on a view of a texture. `model` has the view's texels.
fn check_texture(texture: &Texture, model: &Levels, sampler: Sampler, tolerance: f32) {
    let (dimension, random) = (texture.description().dimension, &mut Rng::with_seed(21));
    let scale = if sampler.unnormalized { 8.0 } else { 1.0 };
    let cases: Vec<_> = (0..120).map(|_| random_case(random, dimension, scale)).collect();
    let value = |&Case { point, steps: [dx, dy], level, reference }: &Case| {
        let vectors = [("at", point.at.into()), ("offset", point.offset.into()), ("dx", dx.into()), ("dy", dy.into())];
        let scalars = [("layer", point.layer), ("level", level), ("reference", reference)];
        Value::fields(vectors.into_iter().chain(scalars.map(|(name, value)| (name, value.into()))))
    };
    let (calls, shader) = (calls(dimension), source(dimension));
    // One shape is enough for each state, as the random programs compare the shapes with the interpreter.
    let shapes = renderers_with(&Options::default());
    let renderer = &shapes[(dimension as usize + texture.format() as usize) % shapes.len()];
    let builder = renderer.pipeline(&shader).texture("image", texture.format(), sampler);
    let pipeline = builder.targets(vec![Format::Rgba32Float; calls.len()]).build().unwrap();
    let mut draw = Draw::new(&pipeline).with("image", texture).unwrap();
    draw.set("cases", cases.iter().map(value).collect::<Vec<_>>()).unwrap();
    let mut images = vec![Image::new(2 * cases.len() as u32, 2, Format::Rgba32Float).unwrap(); calls.len()];
    render_over(renderer, &mut images, &[draw]);
    for ((name, source), image) in calls.iter().zip(&images) {
        let mut checked = 0;
        for (index, case) in cases.iter().enumerate() {
            let Some(expected) = expected(model, dimension, sampler, name, case) else { continue };
            let found = pixel(image, 2 * index as u32, 0);
            assert!(
                found.abs_diff_eq(expected, tolerance),
                "{source} is {found}, not {expected}, for {texture:?}, {sampler:?}, {case:?}"
            );
            checked += 1;
        }
        assert!(checked > 0 || dimension.is_cube() && *name == "compare", "no case checks {source}");
    }
}

fn random_layers([width, height, layers]: [u32; 3], format: Format) -> Vec<Image> {
    let random = &mut Rng::with_seed(20);
    (0..layers).map(|_| random_image(random, [width, height], format)).collect()
}

fn check(dimension: Dimension, size: [u32; 3], format: Format, sampler: Sampler) {
    let images = random_layers(size, format);
    let texture = Texture::from_layers(dimension, &images.iter().collect::<Vec<_>>(), Mipmaps::Generate).unwrap();
    // Four axes of 8-bit weights, the approximate logarithm, and the rounding of each level.
    check_texture(&texture, &Levels::of(dimension, &images), sampler, 0.018);
}

fn trilinear(across: Wrap, down: Wrap, wrap_depth: Wrap) -> Sampler {
    Sampler { wrap: [across, down], wrap_depth, border: [0.25, 0.5, 0.75, 1.0], ..Sampler::default() }
}

#[test]
fn rows_and_arrays() {
    use Wrap::*;
    check(Dimension::D1, [13, 1, 1], Format::R16Unorm, trilinear(Repeat, Border, Border));
    check(Dimension::D1Array, [8, 1, 3], Format::Rgba32Float, trilinear(Border, Repeat, Repeat));
    check(Dimension::D2Array, [9, 6, 4], Format::Rgba16Unorm, trilinear(Mirror, Repeat, Border));
    check(Dimension::D2Array, [8, 8, 2], Format::Rgba16Float, Sampler::new(Filter::Nearest, Clamp));
}

#[test]
fn volumes() {
    use Wrap::*;
    check(Dimension::D3, [6, 5, 11], Format::Rgba8, trilinear(Clamp, Repeat, Repeat));
    check(Dimension::D3, [8, 4, 2], Format::R32Float, trilinear(Repeat, Mirror, Mirror));
    check(
        Dimension::D3,
        [3, 4, 5],
        Format::Rgba16Unorm,
        Sampler { filter: Filter::Bilinear, ..trilinear(Repeat, Clamp, Border) },
    );
    check(Dimension::D3, [3, 4, 5], Format::Rg8Snorm, Sampler::new(Filter::Nearest, Repeat));
}

#[test]
fn cubes_and_their_arrays() {
    check(Dimension::Cube, [7, 7, 6], Format::Rgba32Float, Sampler::new(Filter::Bilinear, Wrap::Border));
    check(Dimension::CubeArray, [8, 8, 18], Format::Rgba16Unorm, Sampler::default());
}

#[test]
fn borders_and_mirroring_once() {
    use Wrap::*;
    let separate = Filter::Separate(Filters { magnify: TexelFilter::Nearest, ..Filters::default() });
    check(Dimension::D2, [9, 5, 1], Format::Rgba16Unorm, trilinear(Border, MirrorOnce, Repeat));
    check(
        Dimension::D2,
        [9, 5, 1],
        Format::Rgba32Float,
        Sampler { filter: separate, ..trilinear(Border, Border, Repeat) },
    );
    check(
        Dimension::D2,
        [4, 6, 1],
        Format::Rgba32Float,
        Sampler { filter: Filter::Nearest, ..trilinear(MirrorOnce, Border, Repeat) },
    );
}

#[test]
fn a_sampler_biases_and_clamps_the_level_of_detail() {
    let sampler = Sampler { lod_bias: 0.75, lod_range: [0.5, 2.25], ..Sampler::default() };
    check(Dimension::D2, [16, 16, 1], Format::Rgba32Float, sampler);
}

#[test]
fn the_level_of_detail_can_be_asked_for() {
    let shader = shader(&["@uniform static image: Texture2D\n@uniform static step: F32
        @fragment fn shade(@position pixel: Vec4) -> Vec4 { vec4(image.lod(step * pixel.xy / 16.0), 0, 0) }"]);
    let (renderer, sampler) = (any_renderer(), Sampler { lod_bias: 0.25, lod_range: [0.0, 3.0], ..Sampler::default() });
    let pipeline = float_pipeline(&renderer, &shader).texture("image", Format::Rgba8, sampler).build().unwrap();
    let texture = Texture::new(&Image::new(16, 16, Format::Rgba8).unwrap(), Mipmaps::Generate).unwrap();
    for (step, read, unclamped) in [(0.25, 0.0, -1.75), (2.0, 1.25, 1.25), (64.0, 3.0, 6.25)] {
        let draw = Draw::new(&pipeline).with("image", &texture).unwrap().with("step", step).unwrap();
        assert_pixels(&render(&renderer, [2, 2], &[draw]), 0.0, |_, _| vec4(read, unclamped, 0.0, 0.0));
    }
}

#[test]
fn coordinates_may_count_texels() {
    let sampler =
        Sampler { unnormalized: true, filter: Filter::Bilinear, ..trilinear(Wrap::Clamp, Wrap::Border, Wrap::Clamp) };
    check(Dimension::D2, [11, 7, 1], Format::Rgba32Float, sampler);
}

#[test]
fn a_face_of_a_cube_repeats_by_itself() {
    let images = random_layers([5, 5, 12], Format::Rgba16Unorm);
    let cubes =
        Texture::from_layers(Dimension::CubeArray, &images.iter().collect::<Vec<_>>(), Mipmaps::Generate).unwrap();
    let faces = cubes.view(Dimension::D2Array, 0..3, 4..7).unwrap();
    check_texture(&faces, &Levels::of(Dimension::D2Array, &images[4..7]), Sampler::default(), 0.012);
}

#[test]
fn a_view_starts_at_its_own_level_and_layer() {
    let images = random_layers([12, 12, 12], Format::Rgba32Float);
    let cubes =
        Texture::from_layers(Dimension::CubeArray, &images.iter().collect::<Vec<_>>(), Mipmaps::Generate).unwrap();
    let mut model = Levels::of(Dimension::Cube, &images[6..]);
    model.0 = model.0[1..3].to_vec();
    check_texture(&cubes.view(Dimension::Cube, 1..3, 6..12).unwrap(), &model, Sampler::default(), 0.012);
}

#[test]
fn a_border_has_only_the_channels_and_the_range_of_its_format() {
    let shader =
        shader(&["@uniform static image: Texture2D\n@fragment fn shade() -> Vec4 { image.sample(vec2(-1.0)) }"]);
    let sampler = Sampler { border: [2.0, -3.0, 0.5, 0.5], ..Sampler::new(Filter::Bilinear, Wrap::Border) };
    let renderer = any_renderer();
    let pipeline = float_pipeline(&renderer, &shader).texture("image", Format::Rg8Snorm, sampler).build().unwrap();
    let texture = Texture::new(&Image::new(2, 2, Format::Rg8Snorm).unwrap(), Mipmaps::None).unwrap();
    let image = render(&renderer, [1, 1], &[Draw::new(&pipeline).with("image", texture).unwrap()]);
    assert_eq!(pixel(&image, 0, 0), vec4(1.0, -1.0, 0.0, 1.0));
}
