//! What each format stores, and the memory that it is stored in.

use crate::rig::*;
use qlpipe::glam::{Vec4, ivec4, uvec4, vec4};
use qlpipe::*;

#[test]
fn bytes_clamp_round_to_nearest_and_store_nan_as_zero() {
    let cases = [
        (vec4(-1.0, 2.0, f32::NAN, f32::INFINITY), [0, 255, 0, 255], [0, 255, 0, 255]),
        (vec4(f32::NEG_INFINITY, -0.0, 1.0, -f32::NAN), [0, 0, 255, 0], [0, 0, 255, 0]),
        (vec4(0.49, 0.51, 127.6, 254.49) / 255.0, [0, 1, 128, 254], [6, 7, 188, 254]),
    ];
    let shader = shader(&[TINT]);
    on_every_shape(|renderer| {
        for format in [Format::Rgba8, Format::Bgra8, Format::Rgba8Srgb] {
            let pipeline = renderer.pipeline(&shader).targets([format]).build().unwrap();
            for (color, plain @ [red, green, blue, alpha], encoded) in cases {
                let expected = match format {
                    Format::Rgba8 => plain,
                    Format::Bgra8 => [blue, green, red, alpha],
                    _ => encoded,
                };
                // The first pixel is drawn and the others are cleared, in a tile that is touched and one that is not.
                let draw =
                    Draw::new(&pipeline).scissor(Rect { x: 0, y: 0, width: 1, height: 1 }).with("tint", color).unwrap();
                let mut image = Image::new(70, 1, format).unwrap();
                renderer.render(Pass::new().color(&mut image, color), [&draw]).unwrap();
                assert_eq!(image.bytes(), expected.repeat(70), "{color} as {format:?}");
            }
        }
    });
}

#[test]
fn integers_and_floats_go_to_several_targets_unchanged() {
    let shader = shader(&["
        struct Out { a: UVec4, b: U32, c: IVec4, d: I32, e: F32, f: Vec2 }
        @fragment fn shade(@position pixel: Vec4) -> Out {
            let x = pixel.x as I32
            let nan = uint_bits_to_float(0xffc12345 + x as U32) * pixel.x
            Out { a: uvec4(0xffffffff, x, 0x7fc00001, 1), b: 0xffffff00 + x as U32, c: ivec4(-x, -2147483647, 3, x), d: -1 - x, e: nan, f: vec2(-1e30, 1e-40) }
        }"]);
    let formats = [
        Format::Rgba32Uint,
        Format::R32Uint,
        Format::Rgba32Sint,
        Format::R32Sint,
        Format::R32Float,
        Format::Rgba32Float,
    ];
    let clears: [Load<Clear>; 6] = [
        uvec4(1, 2, 3, u32::MAX).into(),
        uvec4(4, 0, 0, 0).into(),
        ivec4(-1, 5, 6, 7).into(),
        ivec4(-2, 0, 0, 0).into(),
        Vec4::ONE.into(),
        Vec4::ZERO.into(),
    ];
    let cleared: [&[u32]; 6] = [&[1, 2, 3, !0], &[4], &[!0, 5, 6, 7], &[!1], &[1f32.to_bits()], &[0; 4]];
    let drawn = |x: u32| {
        let floats = [-1e30, 1e-40, 0.0, 1.0].map(f32::to_bits).into();
        [
            vec![!0, x, 0x7fc0_0001, 1],
            vec![0xffff_ff00 + x],
            vec![x.wrapping_neg(), 0x8000_0001, 3, x],
            vec![!x],
            vec![0x7fc0_0000],
            floats,
        ]
    };
    on_every_shape(|renderer| {
        for samples in [Samples::One, Samples::Four] {
            let pipeline = renderer.pipeline(&shader).targets(formats).samples(samples).build().unwrap();
            let mut images = formats.map(|format| Image::new(140, 1, format).unwrap());
            let pass = images.iter_mut().zip(clears).fold(Pass::new(), |pass, (image, clear)| pass.color(image, clear));
            renderer.render(pass, [&Draw::new(&pipeline).scissor(Rect { x: 0, y: 0, width: 67, height: 1 })]).unwrap();
            for (target, image) in images.iter().enumerate() {
                let expected =
                    (0..140).flat_map(|x| if x < 67 { drawn(x)[target].clone() } else { cleared[target].to_vec() });
                assert_eq!(image.words(), expected.collect::<Vec<_>>(), "{image:?} with {samples:?}");
            }
        }
    });
}

#[test]
fn srgb_samples_are_averaged_as_light() {
    let left_half = [vec4(0.0, -9.0, 0.5, 1.0), vec4(0.0, 9.0, 0.5, 1.0), vec4(-9.0, 0.0, 0.5, 1.0)];
    on_every_shape(|renderer| {
        for samples in [Samples::Four, Samples::Eight] {
            let pipeline = renderer
                .pipeline(&shader(&[PLACE, TINT]))
                .targets([Format::Rgba8Srgb])
                .samples(samples)
                .build()
                .unwrap();
            let mut images = [Image::new(1, 1, Format::Rgba8Srgb).unwrap()];
            render_over(renderer, &mut images, &[Draw::new(&pipeline).mesh(&mesh(Topology::Triangles, &left_half))]);
            assert_eq!(images[0].bytes(), [188, 188, 188, 128]);
        }
    });
}

#[test]
fn a_buffer_of_the_callers_may_be_unaligned_and_have_gaps() {
    let shader =
        shader(&["@fragment fn shade(@position pixel: Vec4) -> Vec4 { vec4(floor(pixel.xy), 1.0, 2.0) / 255.0 }"]);
    let (width, height, stride) = (131, 66, 4 * 131 + 7);
    on_every_shape(|renderer| {
        let pipeline = renderer.pipeline(&shader).blend(Blend::ADD).build().unwrap();
        let mut buffer = vec![9u8; 1 + stride * height];
        let target = Target::with_stride(&mut buffer[1..], width as u32, height as u32, Format::Rgba8, stride).unwrap();
        renderer.render(Pass::new().color(target, Load::Keep), [&Draw::new(&pipeline)]).unwrap();
        let row = |y| (0..width).flat_map(move |x| [9 + x as u8, 9 + y as u8, 10, 11]).chain([9; 7]);
        assert!(buffer == [9].into_iter().chain((0..height).flat_map(row)).collect::<Vec<_>>());
    });
}

#[test]
fn a_pass_without_draws_clears_or_keeps() {
    let before = random_image(&mut fastrand::Rng::with_seed(6), [70, 70], Format::Rgba8);
    let (mut kept, mut cleared, mut depth) =
        (before.clone(), before.clone(), Image::new(70, 70, Format::Depth32Float).unwrap());
    let pass =
        Pass::new().color(&mut kept, Load::Keep).color(&mut cleared, Vec4::W).depth(&mut depth, Load::Clear(0.25));
    any_renderer().render(pass, []).unwrap();
    assert_eq!(kept, before);
    assert!(cleared.bytes() == [0, 0, 0, 255].repeat(4900) && depth.floats() == [0.25; 4900]);
}

#[test]
fn a_large_image_asks_for_huge_pages_within_its_own_memory() {
    if !std::path::Path::new("/sys/kernel/mm/transparent_hugepage").exists() {
        return println!("skipped: this kernel has no transparent huge pages");
    }
    // At over 32 MiB, glibc gives a block a mapping of its own, whose flags nothing else has set.
    let image = Image::new(4096, 2100, Format::Rgba8).unwrap();
    let mappings = std::fs::read_to_string("/proc/self/smaps").unwrap();
    let is_advised = |byte: &u8| {
        let holds_byte = |line: &str| {
            let mut ends = line.split(['-', ' ']).map(|end| usize::from_str_radix(end, 16));
            let (Some(Ok(start)), Some(Ok(end))) = (ends.next(), ends.next()) else { return false };
            (start..end).contains(&std::ptr::from_ref(byte).addr())
        };
        let flags = mappings.lines().skip_while(|line| !holds_byte(line)).find(|line| line.starts_with("VmFlags:"));
        flags.unwrap().contains(" hg")
    };
    assert!(is_advised(&image.bytes()[16 << 20]) && !is_advised(&image.bytes()[0]));
}
