//! The depth and stencil tests.

use crate::rig::*;
use crate::scalar_rasterizer::stencil_test;
use qlpipe::glam::{Vec4, vec2, vec4};
use qlpipe::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

/// It discards nothing in the top five rows.
const MAY_DISCARD: &str =
    "@fragment fn shade(@position pixel: Vec4) -> Vec4 { if pixel.y > 5.0 { discard() }; vec4(1.0) }";

#[test]
fn every_depth_comparison_on_every_path() {
    let stored = [0.0, 1e-40, 0.25, 0.5f32.next_down(), 0.5, 0.5f32.next_up(), 1.0];
    let writing = "struct Out { color: Vec4, @depth depth: F32 }
        @fragment fn shade(@position pixel: Vec4) -> Out { Out { color: vec4(1.0), depth: pixel.z } }";
    let shaders = [TINT, MAY_DISCARD, writing].map(|stage| shader(&[PLACE, stage]));
    on_every_shape(|renderer| {
        for (path, shader) in shaders.iter().enumerate() {
            for (index, compare) in COMPARISONS.into_iter().enumerate() {
                let test = Depth { compare, write: (index + path) % 3 != 0 };
                let pipeline = float_pipeline(renderer, shader).depth(test).build().unwrap();
                for new in [0.0, -0.0, 0.5, 1.0] {
                    let mut images = [
                        Image::new(7, 1, Format::Rgba32Float),
                        Image::from_pixels(7, 1, Format::Depth32Float, &stored),
                    ]
                    .map(Result::unwrap);
                    render_over(renderer, &mut images, &[Draw::new(&pipeline).mesh(&sheet(new))]);
                    println!("{new} under {test:?} on path {path}");
                    assert_pixels(&images[0], 0.0, |x, _| lit(compares(compare, new, stored[x as usize])));
                    assert_eq!(
                        images[1].floats(),
                        stored.map(|old| if test.write && compares(compare, new, old) { new } else { old })
                    );
                }
            }
        }
    });
}

fn depths(renderer: &Renderer, draws: &[Draw]) -> Vec<f32> {
    let mut image = Image::new(8, 1, Format::Depth32Float).unwrap();
    renderer.render(Pass::new().depth(&mut image, Load::Clear(1.0)), draws).unwrap();
    image.floats().to_vec()
}

fn depth_only<'a>(renderer: &'a Renderer, shader: &Shader) -> PipelineBuilder<'a> {
    renderer.pipeline(shader).targets([Format::Rgba8; 0]).depth(Depth { compare: Compare::Always, write: true })
}

#[test]
fn depth_bias_has_a_constant_a_slope_and_a_clamp() {
    // Depth runs from 1/4 to 3/8 over 8 pixels, so its slope is 2^-6, and a constant step is 2^(-2 - 23).
    let cases = [
        (DepthBias { constant: 1 << 15, slope: 0.0, clamp: 0.0 }, 1.0 / 1024.0),
        (DepthBias { constant: -(1 << 15), slope: 2.0, clamp: 0.0 }, 1.0 / 32.0 - 1.0 / 1024.0),
        (DepthBias { constant: 0, slope: 8.0, clamp: 0.0625 }, 0.0625),
        (DepthBias { constant: 0, slope: -8.0, clamp: -0.0625 }, -0.0625),
        (DepthBias { constant: 0, slope: -8.0, clamp: 0.0625 }, -0.125),
        (DepthBias { constant: 0, slope: -20.0, clamp: 0.0 }, -0.3125),
    ];
    on_every_shape(|renderer| {
        for (bias, offset) in cases {
            let pipeline = depth_only(renderer, &shader(&[PLACE, TINT])).depth_bias(bias).build().unwrap();
            let expected: Vec<_> = (0..8).map(|x| (0.25 + centre(x, 0).x / 64.0 + offset).max(0.0)).collect();
            assert_eq!(depths(renderer, &[Draw::new(&pipeline).mesh(&ramp(0.25, 0.375))]), expected, "{bias:?}");
        }
    });
}

#[test]
fn a_shaders_depth_is_clamped_to_the_viewports_range() {
    let shader = shader(&["@uniform static depths: [F32; 8]
        struct Out { @depth depth: F32 }
        @fragment fn shade(@position pixel: Vec4) -> Out { Out { depth: depths[pixel.x as I32] } }"]);
    let written = [-1.0, 0.0, 0.125, 0.5, 0.875, 1.0, 7.0, f32::NAN];
    on_every_shape(|renderer| {
        let draw = Draw::new(&depth_only(renderer, &shader).build().unwrap()).with("depths", written).unwrap();
        let narrow = draw.clone().viewport(Viewport { depth: [0.25, 0.75], ..Viewport::new(0.0, 0.0, 8.0, 1.0) });
        assert_eq!(depths(renderer, &[draw]), [0.0, 0.0, 0.125, 0.5, 0.875, 1.0, 1.0, 0.0]);
        assert_eq!(depths(renderer, &[narrow]), [0.25, 0.25, 0.25, 0.5, 0.75, 0.75, 0.75, 0.25]);
    });
}

#[test]
fn a_discarded_fragment_leaves_no_depth_even_without_a_colour_target() {
    let shader =
        shader(&[PLACE, "@fragment fn shade(@position pixel: Vec4) -> Vec4 { if pixel.x < 3.0 { discard() }; pixel }"]);
    on_every_shape(|renderer| {
        let draw = Draw::new(&depth_only(renderer, &shader).build().unwrap()).mesh(&sheet(0.5));
        assert_eq!(depths(renderer, &[draw]), [1.0, 1.0, 1.0, 0.5, 0.5, 0.5, 0.5, 0.5]);
    });
}

#[test]
fn depth_and_stencil_need_no_image() {
    let shader = shader(&[PLACE, TINT]);
    let equal = Stencil::from(StencilFace { compare: Compare::Equal, ..StencilFace::default() });
    on_every_shape(|renderer| {
        let pipeline = float_pipeline(renderer, &shader).depth(Depth::LESS).stencil(equal).build().unwrap();
        let draws = [(7, 1.0), (8, 2.0)].map(|(reference, tint)| {
            let mesh = ramp(0.0, 1.0 / tint);
            Draw::new(&pipeline).mesh(&mesh).stencil_reference(reference).with("tint", Vec4::splat(tint)).unwrap()
        });
        let mut image = Image::new(8, 2, Format::Rgba32Float).unwrap();
        renderer.render(Pass::new().color(&mut image, Vec4::ZERO).clear_depth(0.5).clear_stencil(7), &draws).unwrap();
        assert_pixels(&image, 0.0, |x, _| lit(x < 4));
    });
}

/// Each stored value has a column. The top row passes the depth test and the bottom row fails it.
#[test]
fn every_stencil_comparison_and_operation_on_both_faces() {
    use StencilOperation::*;
    let operations = [Keep, Zero, Replace, Invert, IncrementClamp, DecrementClamp, IncrementWrap, DecrementWrap];
    let face = |comparison: usize, turn: usize| {
        let [fail, depth_fail, pass] = [0, 3, 5].map(|step| operations[(turn + step) % 8]);
        StencilFace { compare: COMPARISONS[comparison % 8], fail, depth_fail, pass }
    };
    let before = [
        Image::new(256, 2, Format::Rgba32Float),
        Image::from_pixels(256, 2, Format::Depth32Float, &[[1.0f32; 256], [0.0; 256]].concat()),
        Image::from_pixels(256, 2, Format::Stencil8, &(0..512u32).map(|at| at % 256).collect::<Vec<_>>()),
    ]
    .map(Result::unwrap);
    let back =
        mesh(Topology::Triangles, &[vec4(-1.0, -1.0, 0.5, 1.0), vec4(-1.0, 3.0, 0.5, 1.0), vec4(3.0, -1.0, 0.5, 1.0)]);
    // The rasterizer tests for the first, and the kernel for the second.
    let shaders = [TINT, MAY_DISCARD].map(|stage| shader(&[PLACE, stage]));
    on_every_shape(|renderer| {
        for (index, shader) in (0..12).flat_map(|index| shaders.iter().map(move |shader| (index, shader))) {
            let (read_mask, write_mask) = if index < 8 { (0xff, 0xff) } else { (0x3c, 0x96) };
            let stencil =
                Stencil { front: face(index, index), back: face(index + 3, 3 * index), read_mask, write_mask };
            let pipeline = float_pipeline(renderer, shader).depth(Depth::LESS).stencil(stencil).build().unwrap();
            for (is_front, reference) in [(true, 0), (true, 0x5a), (true, 255), (false, 0), (false, 0xc3), (false, 255)]
            {
                let (mut images, mesh) = (before.clone(), if is_front { sheet(0.5) } else { back.clone() });
                render_over(renderer, &mut images, &[Draw::new(&pipeline).mesh(&mesh).stencil_reference(reference)]);
                for (at, (x, y)) in each_pixel([256, 2]).enumerate() {
                    let mut value = x as u8;
                    let passes = stencil_test(stencil, is_front, y == 0, reference, &mut value) && y == 0;
                    let depth = if passes { 0.5 } else { before[1].floats()[at] };
                    let found = (pixel(&images[0], x, y), images[1].floats()[at], images[2].words()[at]);
                    assert_eq!(found, (lit(passes), depth, value.into()), "{reference} at {x},{y} under {stencil:?}");
                }
            }
        }
    });
}

#[test]
fn pixels_that_fail_the_stencil_test_or_are_hidden_are_not_shaded() {
    let shader = shader(&[PLACE, "extern \"c\" fn count()\n@fragment fn shade() -> Vec4 { count(); vec4(1.0) }"]);
    let is_one = StencilFace { compare: Compare::Equal, ..StencilFace::default() };
    let tags = StencilFace { pass: StencilOperation::Replace, ..StencilFace::default() };
    let mask: Vec<_> = each_pixel([40, 10]).map(|(x, _)| u32::from(x % 5 == 0)).collect();
    // The face, the blending, the depths of the sheets, and the pixels that are shaded.
    let cases = [
        (is_one, Blend::REPLACE, [0.5, 0.4, 0.3], 80),
        (is_one, Blend::ALPHA, [0.3, 0.4, 0.5], 80),
        (tags, Blend::REPLACE, [0.5, 0.4, 0.3], 400),
    ];
    on_every_shape(|renderer| {
        for (face, blend, depths, shaded) in cases {
            let calls = Arc::new(AtomicU32::new(0));
            let own = Arc::clone(&calls);
            let functions = HostFunctions::new().register("count", move || _ = own.fetch_add(1, Ordering::Relaxed));
            let builder = float_pipeline(renderer, &shader).host_functions(&functions).blend(blend);
            let pipeline = builder.depth(Depth::LESS).stencil(Stencil::from(face)).build().unwrap();
            let mut images =
                [Image::new(40, 10, Format::Rgba32Float), Image::from_pixels(40, 10, Format::Stencil8, &mask)]
                    .map(Result::unwrap);
            let draws = depths.map(|depth| Draw::new(&pipeline).mesh(&sheet(depth)).stencil_reference(1));
            render_over(renderer, &mut images, &draws);
            assert_pixels(&images[0], 0.0, |x, _| lit(face == tags || x % 5 == 0));
            assert_eq!(calls.load(Ordering::Relaxed), shaded, "{face:?} with {blend:?}");
        }
    });
}

/// A first pass of depth alone is of use only if every later path finds the very same bits.
#[test]
fn every_path_agrees_on_a_triangles_depth() {
    let random = &mut fastrand::Rng::with_seed(14);
    let corner = |_| (random_vector(random, -1.0, 1.0) * vec4(2.0, 2.0, 0.7, 0.5) + vec4(0.0, 0.0, 0.5, 1.0)) * 3.0;
    let mesh = mesh(Topology::Triangles, &(0..90).map(corner).collect::<Vec<_>>());
    let (shader, equal) = (shader(&[PLACE, TINT]), Depth { compare: Compare::Equal, write: false });
    on_every_shape(|renderer| {
        for samples in [Samples::One, Samples::Eight] {
            let builder = || float_pipeline(renderer, &shader).samples(samples);
            let draw = |builder: PipelineBuilder<'_>| Draw::new(&builder.build().unwrap()).mesh(&mesh);
            let expected = render(renderer, [90, 70], &[draw(builder().depth(Depth::LESS))]);
            let first = draw(depth_only(renderer, &shader).depth(Depth::LESS).samples(samples));
            let most = Blend::both(BlendComponent { operation: BlendOperation::Max, ..Blend::ADD.color });
            for second in [builder(), builder().blend(most), builder().stencil(Stencil::from(StencilFace::default()))] {
                let image = render(renderer, [90, 70], &[first.clone(), draw(second.depth(equal))]);
                assert_pixels(&image, 0.0, |x, y| pixel(&expected, x, y));
            }
        }
    });
}

/// One draw piles more triangles on one tile than a batch holds. Each covers the left of one pixel.
#[test]
fn depth_stencil_and_samples_last_from_one_batch_to_the_next() {
    const COUNT: usize = 300_000;
    let (size, random) = ([64, 8], &mut fastrand::Rng::with_seed(15));
    let plan: Vec<_> = (0..COUNT).map(|_| (random.u32(..32) * 2, random.u32(..2) * 4 + 1, random.u16(..))).collect();
    let triangle = |&(x, y, depth): &(u32, u32, u16)| {
        [vec2(0.0625, -0.75), vec2(0.0625, 0.5), vec2(-0.625, 0.125)]
            .map(|step| at(size, centre(x, y) + step, f32::from(depth) / 65536.0))
    };
    let mesh = mesh(Topology::Triangles, &plan.iter().flat_map(triangle).collect::<Vec<_>>());
    // The nearest depth, the first triangle that had it, and how many passed.
    let mut expected = [(1.0, None, 0u8); 512];
    for (index, &(x, y, depth)) in plan.iter().enumerate() {
        let (own, depth) = (&mut expected[(64 * y + x) as usize], f32::from(depth) / 65536.0);
        if depth < own.0 {
            *own = (depth, Some(index as f32), own.2 + 1);
        }
    }
    let shader = shader(&[PLACE, "@fragment fn shade(@primitive_index index: I32) -> Vec4 { vec4(index as F32) }"]);
    let counting = Stencil::from(StencilFace { pass: StencilOperation::IncrementWrap, ..StencilFace::default() });
    on_every_shape(|renderer| {
        // The triangle holds the first and third of four samples.
        for (samples, share, stencil) in
            [(Samples::One, 1.0, None), (Samples::Four, 0.5, None), (Samples::Four, 0.5, Some(counting))]
        {
            let pipeline = float_pipeline(renderer, &shader).samples(samples).depth(Depth::LESS).stencil(stencil);
            let mut images = [Format::Rgba32Float, Format::Depth32Float, Format::Stencil8]
                .map(|format| Image::new(64, 8, format).unwrap());
            images[0].words_mut().fill(8f32.to_bits());
            images[1].words_mut().fill(1f32.to_bits());
            render_over(renderer, &mut images, &[Draw::new(&pipeline.build().unwrap()).mesh(&mesh)]);
            let color = |index: f32| share * index + (1.0 - share) * 8.0;
            assert_pixels(&images[0], 0.0, |x, y| Vec4::splat(expected[(64 * y + x) as usize].1.map_or(8.0, color)));
            assert_eq!(images[1].floats(), expected.map(|own| own.0));
            assert_eq!(images[2].words(), expected.map(|own| stencil.map_or(0, |_| own.2.into())));
        }
    });
}

#[test]
fn a_bias_cannot_push_depth_out_of_the_viewport() {
    let shader = shader(&["struct Corner { @position clip: Vec4 }
        @vertex fn place(position: Vec4) -> Corner { Corner { clip: position } }"]);
    on_every_shape(|renderer| {
        for stencil in [None, Some(StencilFace::default().into())] {
            let bias = DepthBias { constant: 1 << 23, ..DepthBias::default() };
            let pipeline =
                renderer.pipeline(&shader).depth(Depth::LESS).stencil(stencil).depth_bias(bias).build().unwrap();
            let viewport = Viewport { depth: [0.25, 0.5], ..Viewport::new(0.0, 0.0, 2.0, 2.0) };
            let mut depth = Image::new(2, 2, Format::Depth32Float).unwrap();
            let draw = Draw::new(&pipeline).mesh(&sheet(0.5)).viewport(viewport);
            renderer.render(Pass::new().depth(&mut depth, Load::Clear(1.0)), [&draw]).unwrap();
            assert_eq!(depth.floats(), [0.5; 4]);
        }
    });
}
