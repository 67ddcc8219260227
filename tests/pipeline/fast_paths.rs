//! The short ways that optimised code and the rasterizer have for common cases. Quick code at 128 bits takes none of
//! them, and the other tests hold that to independent values.

use crate::rig::*;
use crate::texture_formats::in_place;
use fastrand::Rng;
use qlpipe::glam::{Mat2, Vec2, Vec4, vec2};
use qlpipe::*;

const SIZE: [u32; 2] = [136, 72];

/// The picture must be the same at every width, before and after the code is optimised.
fn assert_same_in_both_tiers(target: Format, draws: impl Fn(&Renderer) -> Vec<Draw>) {
    let mut first = None;
    for width in Width::ALL {
        let machine = Machine { width, instructions: width.min(Width::widest()), registers: None };
        let renderer = Renderer::for_machine(machine, Options { cache: CodeCache::Off, ..Options::default() }).unwrap();
        let draws = draws(&renderer);
        for tier in ["quick", "optimised"] {
            let mut image = Image::new(SIZE[0], SIZE[1], target).unwrap();
            renderer.render(Pass::new().color(&mut image, Vec4::ZERO), &draws).unwrap();
            let first = first.get_or_insert_with(|| image.words().to_vec());
            let differing = image.words().iter().zip(&*first).position(|(own, first)| own != first);
            assert_eq!(differing, None, "{tier} code at {width}");
            renderer.optimize_at_once();
        }
    }
    assert!(first.unwrap().iter().filter(|&&pixel| pixel != 0).count() > 8000);
}

#[test]
fn blended_sprites_of_any_scale_and_orientation_keep_their_bits() {
    let shader = shader(&["@uniform static image: Texture2D
        struct Corner { @position clip: Vec4, uv: Vec2 }
        @vertex fn place(position: Vec4, uv: Vec2) -> Corner { Corner { clip: position, uv } }
        @fragment fn shade(corner: Corner) -> Vec4 { image.sample_level(corner.uv, 0.0) * vec4(1.0, 1.0, 1.0, 0.3) }"]);
    for (format, filter, wrap, is_in_place) in [
        (Format::Rgba8, Filter::Bilinear, Wrap::Clamp, false),
        (Format::Rgba8Srgb, Filter::Bilinear, Wrap::Repeat, false),
        (Format::Rgba8Srgb, Filter::Bilinear, Wrap::Clamp, true),
        (Format::Rgba16Float, Filter::Bilinear, Wrap::Border, true),
        (Format::R32Float, Filter::Bilinear, Wrap::Mirror, true),
        (Format::Rgba8, Filter::Nearest, Wrap::Repeat, false),
        (Format::Rgba16Float, Filter::Nearest, Wrap::Clamp, true),
    ] {
        assert_same_in_both_tiers(Format::Rgba8, |renderer| {
            let builder = renderer.pipeline(&shader).blend(Blend::ALPHA);
            let sampler = Sampler { border: [1.0; 4], ..Sampler::new(filter, wrap) };
            let pipeline = builder.texture("image", format, sampler).build().unwrap();
            let random = &mut Rng::with_seed(8);
            let sprite = |index: usize| {
                // The narrowest textures have rows that are shorter than a window.
                let texels = [[70, 50], [33, 9], [29, 40], [3, 3], [61, 2]][index % 5];
                let image = random_image(random, texels, format);
                let texture = if is_in_place { in_place(&image) } else { Texture::new(&image, Mipmaps::None).unwrap() };
                let scale = [vec2(1.0, 1.0), vec2(0.4, -0.9), vec2(-1.0, 1.0), vec2(1.9, 1.1)][index % 4];
                let to_texels = Mat2::from_scale_angle(scale, [0.0, 0.0, 0.05][index % 3]);
                let origin = vec2(between(random, -20.0, 70.0), between(random, -20.0, 20.0));
                let offsets = [vec2(0.0, 0.0), vec2(0.0, 75.0), vec2(90.0, 0.0), vec2(90.0, 75.0)];
                let uv = offsets.map(|offset| (to_texels * offset - 5.0) / Vec2::from(texels.map(|side| side as f32)));
                let mut corners = offsets.map(|offset| at(SIZE, origin + offset, 0.5));
                corners[3] *= if index.is_multiple_of(7) { 1.1 } else { 1.0 };
                let mesh = mesh(Topology::TriangleStrip, &corners).attribute("uv", &uv);
                Draw::new(&pipeline).mesh(&mesh).with("image", &texture).unwrap()
            };
            (0..60).map(sprite).collect()
        });
    }
}

#[test]
fn large_and_small_blended_triangles_keep_their_order_under_a_scissor() {
    let shader = shader(&["struct Corner { @position clip: Vec4, tint: Vec2 }
        @vertex fn place(position: Vec4, tint: Vec2) -> Corner { Corner { clip: position, tint } }
        @fragment fn shade(corner: Corner) -> Vec4 { vec4(corner.tint.x, corner.tint.y, 1.0, 0.4) }"]);
    // The sides of the scissors fall at each place within a block.
    for inset in 0..4 {
        assert_same_in_both_tiers(Format::Rgba8, |renderer| {
            let pipeline = renderer.pipeline(&shader).blend(Blend::ALPHA).build().unwrap();
            let random = &mut Rng::with_seed(3);
            let mut corners = Vec::new();
            for side in [150.0, 3.0, 40.0, 3.0, 3.0, 90.0].repeat(12) {
                let origin = vec2(between(random, -0.5 * side, 130.0), between(random, -0.5 * side, 70.0));
                corners.extend([Vec2::ZERO, Vec2::Y, Vec2::X].map(|corner| at(SIZE, origin + side * corner, 0.5)));
            }
            corners.extend([vec2(-9.0, -9.0), vec2(-9.0, 300.0), vec2(300.0, -9.0)].map(|xy| at(SIZE, xy, 0.5)));
            let tints = Vec::from_iter(corners.iter().map(|_| vec2(random.f32(), random.f32())));
            let mesh = mesh(Topology::Triangles, &corners).attribute("tint", &tints);
            let scissor = Rect { x: inset, y: 3 - inset, width: SIZE[0] - 2 * inset, height: SIZE[1] - 3 };
            vec![Draw::new(&pipeline).mesh(&mesh).scissor(scissor)]
        });
    }
}

#[test]
fn samples_at_the_centres_of_texels_keep_their_bits() {
    // The last rows are a 256th of a texel off, and the last columns lie beyond the texture.
    let shader = shader(&["@uniform static image: Texture2D
        @fragment fn shade(@position pixel: Vec4) -> Vec4 {
            let shift = vec2(-3.0, if pixel.y > 50.0 { 0.004 } else { 0.0 })
            image.sample((pixel.xy + shift) / vec2(image.size()))
        }"]);
    for (format, wrap) in [
        (Format::Rgba8Srgb, Wrap::Clamp),
        (Format::Bgra8Srgb, Wrap::Repeat),
        (Format::Rgba8Srgb, Wrap::Border),
        (Format::Rgba16Float, Wrap::Mirror),
        (Format::Rgba32Float, Wrap::Border),
        (Format::R32Float, Wrap::Repeat),
    ] {
        assert_same_in_both_tiers(Format::Rgba32Float, |renderer| {
            let sampler = Sampler { border: [0.25; 4], ..Sampler::new(Filter::Bilinear, wrap) };
            let pipeline = float_pipeline(renderer, &shader).texture("image", format, sampler).build().unwrap();
            let image = random_image(&mut Rng::with_seed(4), [110, 80], format);
            vec![Draw::new(&pipeline).with("image", in_place(&image)).unwrap()]
        });
    }
}

#[test]
fn a_primitive_that_fills_its_tiles_shows_where_no_later_one_covers_it() {
    let (backdrop, solid) = (shader(&[TINT]), shader(&[PLACE, TINT]));
    on_every_shape(|renderer| {
        let [backdrop, solid] = [&backdrop, &solid].map(|shader| float_pipeline(renderer, shader).depth(None));
        let [backdrop, solid] = [backdrop, solid].map(|builder| builder.build().unwrap());
        let triangle = |corners: [Vec2; 3]| mesh(Topology::Triangles, &corners.map(|corner| at(SIZE, corner, 0.5)));
        let huge = triangle([vec2(0.0, 0.0), vec2(0.0, 400.0), vec2(400.0, 0.0)]);
        let small = triangle([vec2(10.0, 10.0), vec2(10.0, 30.2), vec2(30.2, 10.0)]);
        for first in [Draw::new(&backdrop), Draw::new(&solid).mesh(&huge)] {
            let first = first.scissor(Rect { x: 8, y: 0, width: 128, height: 72 });
            let draws = [first, Draw::new(&solid).mesh(&small).with("tint", Vec4::X).unwrap()];
            assert_pixels(&render(renderer, SIZE, &draws), 0.0, |x, y| match x >= 10 && y >= 10 && x + y < 40 {
                true => Vec4::X,
                false => lit(x >= 8),
            });
        }
    });
}

#[test]
fn tables_of_constants_are_read_whatever_their_size() {
    for len in [5, 24, 25, 56, 100, 130] {
        let entries: Vec<_> = (0..len).map(|index| format!("{}.0", index * index)).collect();
        let shader = shader(&[&format!(
            "const SQUARES: [F32; {len}] = [{}]
            @fragment fn shade(@position pixel: Vec4) -> Vec4 {{ vec4(SQUARES[pixel.x as I32 % {len}]) }}",
            entries.join(", ")
        )]);
        on_every_shape(|renderer| {
            let draws = [Draw::new(&float_pipeline(renderer, &shader).build().unwrap())];
            assert_pixels(&render(renderer, [140, 2], &draws), 0.0, |x, _| Vec4::splat((x % len).pow(2) as f32));
        });
    }
}

#[test]
fn each_arm_of_a_long_match_keeps_its_own_constants() {
    let arms: String = (0..200).map(|arm| format!("{} => pixel.y * {arm}.25 + {}.0,\n", 3 * arm, 1000 + arm)).collect();
    let shader = shader(&[&format!(
        "@fragment fn shade(@position pixel: Vec4) -> Vec4 {{ vec4(match pixel.x as I32 {{ {arms} _ => -1.0 }}) }}"
    )]);
    on_every_shape(|renderer| {
        let draws = [Draw::new(&float_pipeline(renderer, &shader).build().unwrap())];
        assert_pixels(&render(renderer, [600, 1], &draws), 0.0, |x, _| {
            let arm = (x / 3) as f32;
            Vec4::splat(if x % 3 == 0 { 0.5 * (arm + 0.25) + 1000.0 + arm } else { -1.0 })
        });
    });
}

#[test]
fn a_filled_tile_keeps_the_loaded_pixels_that_its_primitive_leaves() {
    let shader = shader(&["@fragment fn shade(@position pixel: Vec4) -> Vec4 { pixel.xyxy }"]);
    on_every_shape(|renderer| {
        let pipeline = float_pipeline(renderer, &shader).depth(None).build().unwrap();
        // Whole tiles, whole cells of some, and a part of a cell.
        for (x, width) in [(0, 136), (64, 64), (8, 112), (3, 130)] {
            let before = random_image(&mut Rng::with_seed(3), SIZE, Format::Rgba32Float);
            let mut images = [before.clone()];
            render_over(renderer, &mut images, &[Draw::new(&pipeline).scissor(Rect { x, y: 0, width, height: 64 })]);
            assert_pixels(&images[0], 0.0, |column, row| match (x..x + width).contains(&column) && row < 64 {
                true => Vec4::from((centre(column, row), centre(column, row))),
                false => pixel(&before, column, row),
            });
        }
    });
}

#[test]
fn small_blended_triangles_on_one_quad_are_each_added_to_the_samples_that_they_cover() {
    let shader = shader(&[PLACE, TINT]);
    // Each covers all the samples of the pixel at `x` in row 4.
    let covering = |x: f32| [vec2(x, 4.0), vec2(x, 6.0), vec2(x + 2.0, 4.0)].map(|corner| at(SIZE, corner, 0.5));
    let corners: Vec<_> = (0..41).flat_map(|index| covering(if index % 4 == 3 { 7.0 } else { 4.0 })).collect();
    for samples in ALL_SAMPLES {
        on_every_shape(|renderer| {
            let builder = float_pipeline(renderer, &shader).depth(None).blend(Blend::ADD).samples(samples);
            let draw = Draw::new(&builder.build().unwrap()).mesh(&mesh(Topology::Triangles, &corners));
            let image = render(renderer, SIZE, &[draw]);
            assert_eq!([4, 7, 10].map(|x| pixel(&image, x, 4).x), [31.0, 10.0, 0.0], "{samples:?}");
        });
    }
}

#[test]
fn blended_triangles_of_every_size_add_their_flat_varyings_to_the_pixels_that_they_cover() {
    let shader = shader(&["struct Corner { @position clip: Vec4, @flat number: F32 }
        @vertex fn place(position: Vec4, @vertex_index index: I32) -> Corner {
            Corner { clip: position, number: (index / 3) as F32 }
        }
        @fragment fn shade(corner: Corner) -> Vec4 { vec4(1.0, corner.number, corner.number * corner.number, 0.0) }"]);
    let random = &mut Rng::with_seed(5);
    let sides = |[a, b, c]: [Vec2; 3], point: Vec2| {
        [(a, b), (b, c), (c, a)].map(|(from, to)| (to - from).perp_dot(point - from))
    };
    // With whole coordinates these products are exact. No pixel's centre is on an edge, so no fill rule is needed.
    let triangles: Vec<_> = (0..)
        .map(|index: usize| {
            let (middle, radius) = (vec2(between(random, 0.0, 136.0), between(random, 0.0, 72.0)), 3 << (index % 7));
            [(); 3].map(|()| middle.round() + Vec2::from([(); 2].map(|()| random.i32(-radius..radius) as f32)))
        })
        .filter(|&triangle| each_pixel(SIZE).all(|(x, y)| !sides(triangle, centre(x, y)).contains(&0.0)))
        .take(80)
        .collect();
    let corners: Vec<_> = triangles.as_flattened().iter().map(|&corner| at(SIZE, corner, 0.5)).collect();
    let sum = |x, y| -> Vec4 {
        let covers = |triangle| {
            matches!(sides(triangle, centre(x, y)).map(|side| side > 0.0), [true, true, true] | [false, false, false])
        };
        let numbers = (0u8..).zip(&triangles).filter(|&(_, &triangle)| covers(triangle)).map(|it| f32::from(it.0));
        numbers.map(|number| Vec4::new(1.0, number, number * number, 0.0)).sum()
    };
    on_every_shape(|renderer| {
        let pipeline = float_pipeline(renderer, &shader).depth(None).blend(Blend::ADD).build().unwrap();
        let draw = Draw::new(&pipeline).mesh(&mesh(Topology::Triangles, &corners));
        for _tier in ["quick", "optimised"] {
            for (left, top, width, height) in [(0, 0, 136, 72), (5, 3, 121, 66)] {
                let image = render(renderer, SIZE, &[draw.clone().scissor(Rect { x: left, y: top, width, height })]);
                let is_inside = |x, y| (left..left + width).contains(&x) && (top..top + height).contains(&y);
                assert_pixels(&image, 0.0, |x, y| lit(is_inside(x, y)) * sum(x, y));
            }
            renderer.optimize_at_once();
        }
    });
}

/// Shades a band of whole vectors for each number, so that no other lane decides which path it takes.
fn assert_for_each(numbers: &[f32], body: &str, expected: impl Fn(f32) -> f32) {
    let bits: Vec<_> = numbers.iter().map(|number| number.to_bits().to_string()).collect();
    let shader = shader(&[&format!(
        "const BITS: [U32; {}] = [{}]
        fn of(x: F32) -> F32 {{ {body} }}
        @fragment fn shade(@position pixel: Vec4) -> Vec4 {{ vec4(of(uint_bits_to_float(BITS[pixel.y as I32 / 8]))) }}",
        bits.len(),
        bits.join(", ")
    )]);
    on_every_shape(|renderer| {
        let draws = [Draw::new(&float_pipeline(renderer, &shader).build().unwrap())];
        for _tier in ["quick", "optimised"] {
            let image = render(renderer, [8, 8 * numbers.len() as u32], &draws);
            for (band, &number) in (0..).zip(numbers) {
                let (found, expected) = (pixel(&image, 3, 8 * band + 2).x, expected(number));
                assert!(
                    found.total_cmp(&expected).is_eq() || (found.is_nan() && expected.is_nan()),
                    "{number}: {found}"
                );
            }
            renderer.optimize_at_once();
        }
    });
}

fn extreme_numbers() -> Vec<f32> {
    let sizes = [0.0, 1e-45, 0.5, 1.0, 2.75, 8388607.5, 2147483520.0, 2147483648.0, 2147483904.0, 3e38];
    sizes.into_iter().chain([f32::INFINITY, f32::NAN]).flat_map(|size| [size, -size]).collect()
}

#[test]
fn a_floor_is_exact_beyond_the_integers() {
    assert_for_each(&extreme_numbers(), "floor(x)", f32::floor);
}

#[test]
fn a_division_by_a_doubling_number_is_exact_until_and_after_that_overflows() {
    for last in [3, 127, 128, 140] {
        let body = format!("var (by, y) = (0.5, x)\nfor _ in 0..{last} + 2 {{ y = x / by\nby += by }}\ny");
        assert_for_each(&extreme_numbers(), &body, |x| x / 2f32.powi(last));
    }
}
