//! Blend equations and write masks, on every format that has them.

use crate::rig::*;
use crate::scalar_blender::{CONSTANT, FACTORS, blended};
use fastrand::Rng;
use qlpipe::BlendFactor::*;
use qlpipe::glam::{Vec4, vec4};
use qlpipe::*;

const SIZE: [u32; 2] = [13, 5];
const FORMATS: [Format; 5] = [Format::Rgba8, Format::Rgba32Float, Format::Rgba8Srgb, Format::Bgra8, Format::R32Float];
fn is_stored_as(format: Format, found: Vec4, exact: Vec4) -> bool {
    let encode = |color: Vec4| color.truncate().map(linear_to_srgb).extend(color.w);
    match format {
        Format::R32Float => (found.x - exact.x).abs() < 1e-6,
        Format::Rgba32Float => found.abs_diff_eq(exact, 1e-6),
        Format::Rgba8Srgb => encode(found).abs_diff_eq(encode(exact), 0.501 / 255.0),
        _ => found.abs_diff_eq(exact, 0.501 / 255.0),
    }
}

/// Draws random colours over random images, to as many targets at once as a pipeline can have.
fn check(targets: &[ColorTarget], per_pipeline: usize) {
    let random = &mut Rng::with_seed(5);
    let sources: Vec<_> = each_pixel(SIZE).map(|_| random_vector(random, -0.2, 1.2)).collect();
    for targets in targets.chunks(per_pipeline) {
        let before: Vec<_> = targets.iter().map(|target| random_image(random, SIZE, target.format)).collect();
        let outputs = match targets[0].blend.has_second_source() {
            true => vec!["source".to_owned(), "source.wzxy".to_owned()],
            false => vec!["source".to_owned(); targets.len()],
        };
        let stage = fragment_with_outputs("let source = sources[13 * (pixel.y as I32) + pixel.x as I32]", &outputs);
        let shader = shader(&["@uniform static sources: Slice[Vec4]\n", &stage]);
        on_every_shape(|renderer| {
            let pipeline = renderer.pipeline(&shader).targets(targets.iter().copied()).build().unwrap();
            let mut after = before.clone();
            render_over(
                renderer,
                &mut after,
                &[Draw::new(&pipeline).blend_constant(CONSTANT).with("sources", &sources[..]).unwrap()],
            );
            for ((&target, before), after) in targets.iter().zip(&before).zip(&after) {
                for ((&source, destination), found) in sources.iter().zip(colors(before)).zip(colors(after)) {
                    let exact = blended(target, source, vec4(source.w, source.z, source.x, source.y), destination);
                    assert!(
                        is_stored_as(target.format, found, exact),
                        "{source} on {destination} gave {found}, not {exact}: {target:?}"
                    );
                }
            }
            after
        });
    }
}

#[test]
fn a_target_blends_beside_an_integer_one() {
    let shader = shader(&["struct Out { color: Vec4, id: U32 }
        @fragment fn shade() -> Out { Out { color: vec4(1.0, 0.0, 0.0, 0.5), id: 7 } }"]);
    let renderer = any_renderer();
    let targets = [ColorTarget { blend: Blend::ALPHA, ..Format::Rgba8.into() }, Format::R32Uint.into()];
    let mut images = targets.map(|target| Image::new(1, 1, target.format).unwrap());
    render_over(&renderer, &mut images, &[Draw::new(&renderer.pipeline(&shader).targets(targets).build().unwrap())]);
    assert_eq!((images[0].bytes(), images[1].words()), (&[128, 0, 0, 128][..], &[7][..]));
}

#[test]
fn every_factor_on_either_side_of_every_operation() {
    let mut targets = Vec::new();
    for (turn, operation) in
        [BlendOperation::Add, BlendOperation::Subtract, BlendOperation::ReverseSubtract].into_iter().enumerate()
    {
        for index in 0..FACTORS.len() {
            let factor = |step: usize| FACTORS[(index + step * (turn + 1)) % FACTORS.len()];
            let color = BlendComponent { source: factor(0), destination: factor(1), operation };
            let alpha = BlendComponent { source: factor(3), destination: factor(7), operation };
            let formats = [Format::Rgba32Float, FORMATS[[0, 2, 3, 4][(index + turn) % 4]]];
            targets.extend(formats.map(|format| ColorTarget { blend: Blend { color, alpha }, ..format.into() }));
        }
    }
    check(&targets, 8);
}

#[test]
fn min_and_max_ignore_their_factors() {
    let [min, max] = [BlendOperation::Min, BlendOperation::Max].map(|operation| BlendComponent {
        source: Zero,
        destination: Source,
        operation,
    });
    let blends = [Blend { color: min, alpha: max }, Blend { color: max, alpha: min }];
    check(&blends.map(|blend| FORMATS.map(|format| ColorTarget { blend, ..format.into() })).concat(), 5);
}

#[test]
fn a_second_source() {
    let factors = [Source1, OneMinusSource1, Source1Alpha, OneMinusSource1Alpha];
    let equation = |index: usize| BlendComponent::sum(factors[index % 4], factors[(index + 1) % 4]);
    let target = |index| ColorTarget {
        blend: Blend { color: equation(index), alpha: equation(index + 2) },
        ..FORMATS[index].into()
    };
    check(&[0, 1, 2, 3].map(target), 1);
}

#[test]
fn every_write_mask() {
    let target = |bits: u8, turn: usize, blend| ColorTarget {
        format: FORMATS[(usize::from(bits) + turn) % 5],
        blend,
        writes: ColorWrites::from_bits_truncate(bits),
    };
    let targets: Vec<_> =
        (0..16).flat_map(|bits| [target(bits, 0, Blend::REPLACE), target(bits, 2, Blend::ALPHA)]).collect();
    check(&targets, 8);
}

#[test]
fn every_format_replaced() {
    check(&FORMATS.map(ColorTarget::from), 5);
}

#[test]
fn the_presets() {
    let presets = [
        (Blend::REPLACE, vec4(0.5, 0.25, 1.0, 0.25)),
        (Blend::ALPHA, vec4(0.875, 0.4375, 0.25, 0.625)),
        (Blend::PREMULTIPLIED, vec4(1.25, 0.625, 1.0, 0.625)),
        (Blend::ADD, vec4(1.5, 0.75, 1.0, 0.75)),
    ];
    let shader = shader(&["@fragment fn shade() -> Vec4 { vec4(0.5, 0.25, 1.0, 0.25) }"]);
    on_every_shape(|renderer| {
        for (blend, expected) in presets {
            let pipeline = float_pipeline(renderer, &shader).blend(blend).build().unwrap();
            let mut image = Image::new(3, 3, Format::Rgba32Float).unwrap();
            renderer.render(Pass::new().color(&mut image, vec4(1.0, 0.5, 0.0, 0.5)), [&Draw::new(&pipeline)]).unwrap();
            assert_pixels(&image, 0.0, |_, _| expected);
        }
    });
}

#[test]
fn every_blend_rounds_to_the_format() {
    let shader = shader(&[PLACE, "@fragment fn shade() -> Vec4 { vec4(0.4, 0.6, 1.4, 30.0) / 255.0 }"]);
    on_every_shape(|renderer| {
        let pipeline = renderer.pipeline(&shader).blend(Blend::ADD).build().unwrap();
        let mut images = [Image::new(2, 2, Format::Rgba8).unwrap()];
        render_over(renderer, &mut images, &[Draw::new(&pipeline).mesh(&sheet(0.5)).instances(10)]);
        assert_eq!(images[0].bytes(), [0, 10, 10, 255].repeat(4));
    });
}
