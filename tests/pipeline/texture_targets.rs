//! Drawing into textures and reading them again, and the code that is compiled for what a draw has bound.

use crate::errors::assert_says;
use crate::rig::*;
use qlpipe::glam::{Vec3, Vec4, vec2, vec4};
use qlpipe::*;

/// Halfway between each texel and its neighbours to the left and above, plus 1.
const SHIFT: &str = "@uniform static image: Texture2D
    @fragment fn shade(@position pixel: Vec4) -> Vec4 { image.sample(floor(pixel.xy) / vec2(image.size())) + 1.0 }";

const RAMP: &str = "@fragment fn shade(@position pixel: Vec4) -> Vec4 { vec4(floor(pixel.xy), 0.0, 1.0) }";

fn blank(dimension: Dimension, [width, height, layers]: [u32; 3], levels: u32) -> Texture {
    let flat = TextureDescription::new(width, height, Format::Rgba32Float);
    Texture::blank(TextureDescription { dimension, layers, levels, ..flat }).unwrap()
}

fn draw_of(renderer: &Renderer, source: &str, texture: &Texture) -> Draw {
    let builder = float_pipeline(renderer, &shader(&[source])).texture("image", texture.format(), Sampler::default());
    Draw::new(&builder.build().unwrap()).with("image", texture).unwrap()
}

fn fill(renderer: &Renderer, target: Texture, color: Vec4) {
    renderer.render(Pass::new().color(target, color), []).unwrap();
}

#[test]
fn a_draw_sees_what_was_last_drawn_into_its_texture_and_wraps_round_it() {
    on_every_shape(|renderer| {
        let [a, b] = [(); 2].map(|()| blank(Dimension::D2, [70, 3, 1], 1));
        let [from_a, from_b] = [&a, &b].map(|texture| draw_of(renderer, SHIFT, texture));
        let ramp = Draw::new(&float_pipeline(renderer, &shader(&[RAMP])).build().unwrap());
        for (target, draw) in [(&a, &ramp), (&b, &from_a), (&a, &from_b)] {
            renderer.render(Pass::new().color(target, Load::Keep), [draw]).unwrap();
        }
        let twice =
            |at: u32, size: u32| (at + 2 * ((at + size - 1) % size) + (at + size - 2) % size) as f32 / 4.0 + 2.0;
        assert_pixels(&a.to_image().unwrap(), 0.0, |x, y| vec4(twice(x, 70), twice(y, 3), 2.0, 3.0));
        assert_eq!(renderer.compilations(), 3);
    });
}

#[test]
fn a_pass_reads_one_level_or_layer_while_it_draws_into_others() {
    let (renderer, layers) = (any_renderer(), blank(Dimension::D2Array, [2, 2, 3], 2));
    let part = |level, layer| layers.level(level).unwrap().layer(layer).unwrap();
    fill(&renderer, part(0, 1), Vec4::splat(5.0));
    let draw = draw_of(&renderer, SHIFT, &part(0, 1));
    for target in [part(0, 0), part(0, 2), part(1, 1)] {
        renderer.render(Pass::new().color(target, Vec4::ZERO), [&draw]).unwrap();
    }
    let reds = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1)]
        .map(|(level, layer)| part(level, layer).to_image().unwrap().floats()[0]);
    assert_eq!(reds, [6.0, 5.0, 6.0, 0.0, 6.0]);

    assert_says(renderer.render(Pass::new().color(part(0, 1), Vec4::ZERO), [&draw]), &["draws into", "`image`"]);
    assert_says(
        renderer.render(Pass::new().color(part(0, 1), Vec4::ZERO).color(part(0, 1), Vec4::ZERO), []),
        &["twice"],
    );
    assert_says(renderer.render(Pass::new().color(&layers, Vec4::ZERO), []), &["3 layers"]);
    assert_eq!(part(0, 1).to_image().unwrap().floats(), [5.0; 16]);
}

#[test]
fn faces_that_are_drawn_meet_at_their_seams_and_make_mipmaps() {
    let (renderer, cube) = (any_renderer(), blank(Dimension::Cube, [4, 4, 6], 3));
    (0..6).for_each(|face| fill(&renderer, cube.layer(face).unwrap(), Vec4::splat(face as f32)));
    cube.generate_mipmaps().unwrap();
    let source = "@uniform static image: TextureCube\n@uniform static toward: Vec3
        @fragment fn shade(@position pixel: Vec4) -> Vec4 { image.sample_level(toward, floor(pixel.x)) }";
    // The edge between +x and -y, and the corner of -x, +y and -z.
    for (toward, mean) in [(Vec3::new(1.0, -1.0, 0.0), 1.5), (Vec3::new(-1.0, 1.0, -1.0), 8.0 / 3.0)] {
        let draw = draw_of(&renderer, source, &cube).with("toward", toward).unwrap();
        assert_pixels(&render(&renderer, [3, 1], &[draw]), 1e-6, |_, _| Vec4::splat(mean));
    }
}

#[test]
fn the_planes_of_a_volume_are_drawn_one_by_one() {
    let (renderer, volume) = (any_renderer(), blank(Dimension::D3, [2, 2, 4], 1));
    (0..4).for_each(|plane| fill(&renderer, volume.layer(plane).unwrap(), Vec4::splat(plane as f32)));
    let source = "@uniform static image: Texture3D
        @fragment fn shade(@position pixel: Vec4) -> Vec4 { image.sample(vec3(0.5, 0.5, (pixel.x + 0.5) / 4.0)) }";
    let image = render(&renderer, [4, 1], &[draw_of(&renderer, source, &volume)]);
    assert_pixels(&image, 0.0, |x, _| Vec4::splat([0.5, 1.5, 2.5, 1.5][x as usize]));
}

#[test]
fn each_sample_of_a_multisampled_texture_is_fetched() {
    let left_half = [vec4(0.0, -9.0, 0.5, 1.0), vec4(0.0, 9.0, 0.5, 1.0), vec4(-9.0, 0.0, 0.5, 1.0)];
    let source = "@uniform static image: Texture2DMSArray
        @fragment fn shade(@position pixel: Vec4) -> Vec4 {
            vec4(image.fetch(ivec3(0, 0, pixel.y), pixel.x as I32).x, image.samples(), image.size().yz)
        }";
    on_every_shape(|renderer| {
        for samples in [Samples::Four, Samples::Eight] {
            let flat = TextureDescription::new(1, 1, Format::R8Unorm);
            let dimension = Dimension::D2MultisampledArray;
            let texture = Texture::blank(TextureDescription { dimension, layers: 2, samples, ..flat }).unwrap();
            let builder = renderer.pipeline(&shader(&[PLACE, TINT])).targets([Format::R8Unorm]).samples(samples);
            let draw = Draw::new(&builder.build().unwrap()).mesh(&mesh(Topology::Triangles, &left_half));
            renderer.render(Pass::new().color(texture.layer(1).unwrap(), Vec4::ZERO), [&draw]).unwrap();
            let (count, locations) = (samples.count() as u32, sample_locations(samples));
            assert_pixels(&render(renderer, [count, 2], &[draw_of(renderer, source, &texture)]), 0.0, |x, y| {
                vec4(lit(y == 1 && locations[x as usize].x < 0.5).x, count as f32, 1.0, 2.0)
            });
        }
    });
}

#[test]
fn depth_that_is_drawn_into_a_texture_is_compared() {
    let renderer = any_renderer();
    let source = "@uniform static image: Texture2D
        @fragment fn shade(@position pixel: Vec4) -> Vec4 {
            let uv = pixel.xy / vec2(4.0, 1.0)
            vec4(image.sample(uv).x, image.sample_compare(uv, 0.5), 0.0, 0.0)
        }";
    let depth_only = renderer.pipeline(&shader(&[PLACE])).depth(Depth::LESS).build().unwrap();
    for format in [Format::Depth16Unorm, Format::Depth24Unorm, Format::Depth32Float] {
        let texture = Texture::blank(TextureDescription::new(4, 1, format)).unwrap();
        let slope = Draw::new(&depth_only).mesh(&ramp(0.0, 1.0));
        renderer.render(Pass::new().depth(&texture, Load::Clear(1.0)), [&slope]).unwrap();
        let image = render(&renderer, [4, 1], &[draw_of(&renderer, source, &texture)]);
        assert_pixels(&image, 1e-5, |x, _| vec4((x as f32 + 0.5) / 4.0, lit(x >= 2).x, 0.0, 0.0));
    }
}

#[test]
fn a_samplers_numbers_change_without_new_code() {
    let renderer = any_renderer();
    let shader = shader(&["@uniform static image: Texture2D
        @fragment fn shade() -> Vec4 {
            let at = (u: F32, level: F32) => image.sample_level(vec2(u, 0.5), level).x
            vec4(at(0.5, 0.0), at(0.5, 0.5), at(0.5, 1.0), at(9.0, 0.0))
        }"]);
    let bordered = Sampler::new(Filter::Trilinear, Wrap::Border);
    let named = Sampler { lod_bias: 0.25, lod_range: [0.3125, 0.9375], border: [7.0; 4], ..bordered };
    let pipeline = float_pipeline(&renderer, &shader).texture("image", Format::R32Float, named).build().unwrap();
    // Each level holds its own number.
    let first = Image::from_pixels(2, 2, Format::R32Float, &[0.0f32; 4]).unwrap();
    let second = Image::from_pixels(1, 1, Format::R32Float, &[1.0f32]).unwrap();
    let texture = Texture::from_levels(Dimension::D2, &[&[&first], &[&second]]).unwrap();
    let sampled = |texture: Texture| {
        let draw = Draw::new(&pipeline).with("image", texture).unwrap();
        pixel(&render(&renderer, [1, 1], &[draw]), 0, 0).to_array()
    };
    assert_eq!(sampled(texture.clone()), [0.3125, 0.75, 0.9375, 7.0]);
    for step in 1..8u8 {
        let nudge = f32::from(step) / 64.0;
        let lod_range = [0.125 + nudge, 0.75 + nudge];
        let sampler = Sampler { lod_bias: -nudge, lod_range, border: [(step + 1).into(); 4], ..bordered };
        assert_eq!(
            sampled(texture.with_sampler(sampler)),
            [lod_range[0], 0.5 - nudge, lod_range[1], (step + 1).into()]
        );
    }
    assert_eq!(renderer.compilations(), 1);
}

#[test]
fn code_is_compiled_once_for_each_kind_of_texture_that_is_bound() {
    let renderer = any_renderer();
    let shader =
        shader(&["@uniform static image: Texture2D\n@fragment fn shade() -> Vec4 { image.sample(vec2(0.375)) }"]);
    let pipeline = float_pipeline(&renderer, &shader).build().unwrap();
    let floats = Image::from_pixels(2, 1, Format::R32Float, &[2.0f32, 6.0]).unwrap();
    let [first, second] = [(); 2].map(|()| Texture::new(&floats, Mipmaps::None).unwrap());
    let nearest = first.with_sampler(Sampler::new(Filter::Nearest, Wrap::Clamp));
    let bytes = Texture::new(&Image::from_pixels(1, 1, Format::Rgba8, &[255u8; 4]).unwrap(), Mipmaps::None).unwrap();
    let mut draw = Draw::new(&pipeline);
    for (texture, red, compilations) in [(&first, 3.0, 2), (&nearest, 2.0, 3), (&bytes, 1.0, 3), (&second, 3.0, 3)] {
        draw.set("image", texture).unwrap();
        let image = render(&renderer, [1, 1], std::slice::from_ref(&draw));
        assert_eq!((pixel(&image, 0, 0).x, renderer.compilations()), (red, compilations));
    }
    assert_says(
        draw.set("image", first.with_sampler(Sampler::new(Filter::Anisotropic(0), Wrap::Clamp))),
        &["anisotropy"],
    );
}

#[test]
fn a_texture_that_a_pass_is_drawing_is_refused_to_others() {
    let (renderer, texture) = (any_renderer(), blank(Dimension::D2, [1, 1, 1], 1));
    let mut refusals = Vec::new();
    let draw = Draw::new(&float_pipeline(&renderer, &shader(&[TINT])).build().unwrap());
    let pass = Pass::new().color(&texture, Vec4::ZERO).on_progress(|_| refusals.push(texture.to_image()));
    renderer.render(pass, [&draw]).unwrap();
    assert_says(refusals.remove(0), &["while something else writes"]);
    assert_eq!(pixel(&texture.to_image().unwrap(), 0, 0).truncate().truncate(), vec2(1.0, 1.0));
}

#[test]
fn impossible_textures_and_views_are_refused() {
    let flat = TextureDescription::new(8, 4, Format::Rgba8);
    let shaped = |dimension, layers| Texture::blank(TextureDescription { dimension, layers, ..flat });
    assert_says(shaped(Dimension::D1, 1), &["1 high"]);
    assert_says(shaped(Dimension::D2, 2), &["one layer"]);
    assert_says(shaped(Dimension::Cube, 6), &["square"]);
    assert_says(shaped(Dimension::D3, 2049), &["2049", "2048"]);
    assert_says(shaped(Dimension::D2Multisampled, 1), &["1 samples"]);
    assert_says(Texture::blank(TextureDescription { levels: 5, ..flat }), &["4 levels", "5"]);
    assert_says(Texture::blank(TextureDescription { format: Format::Bc1, ..flat }), &["compressed"]);
    let huge = TextureDescription::new(MAX_SIZE, MAX_SIZE, Format::Rgba32Float);
    assert_says(Texture::blank(TextureDescription { dimension: Dimension::D3, layers: 2048, ..huge }), &["8 GiB"]);

    let layers = blank(Dimension::D2Array, [4, 4, 6], 2);
    assert_says(layers.level(2), &["levels 0..2"]);
    assert_says(layers.layer(u32::MAX), &["layers 0..6"]);
    assert_says(layers.view(Dimension::Cube, 0..1, 0..6), &["cannot be seen as Cube"]);
    assert_says(layers.reinterpreted(Format::Rgba8), &["Rgba32Float", "Rgba8"]);
    assert_says(layers.write(&Image::new(4, 4, Format::Rgba8).unwrap()), &["same size"]);

    let mut image = Image::new(4, 4, Format::R8Uint).unwrap();
    assert_says(Texture::new(&image, Mipmaps::Generate), &["mipmaps", "R8Uint"]);
    assert_says(Texture::new(&image, Mipmaps::None).unwrap().write(&image), &["Texture::blank"]);
    assert_says(Texture::from_layers(Dimension::D3, &[], Mipmaps::None), &["needs an image"]);
    image = Image::new(4, 4, Format::Bc7).unwrap();
    assert_says(any_renderer().render(Pass::new().color(&mut image, Vec4::ZERO), []), &["Bc7"]);
}
