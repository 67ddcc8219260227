//! Each format's codec, on the host and in generated code, against the scalar codec.

use crate::rig::*;
use crate::scalar_codec::{Codec, uncompressed};
use fastrand::Rng;
use qlpipe::glam::{UVec4, Vec4};
use qlpipe::*;

/// The numbers that a colour's bits stand for.
pub fn numbers(format: Format, color: [u32; 4]) -> [f64; 4] {
    color.map(|bits| match format.scalar() {
        Scalar::U32 => bits.into(),
        Scalar::I32 => bits.cast_signed().into(),
        _ => f32::from_bits(bits).into(),
    })
}

/// The bits of colours: the ends of every range, ties, and random values of all sizes.
pub fn awkward_colors(scalar: Scalar) -> Vec<[u32; 4]> {
    let random = &mut Rng::with_seed(11);
    let edges = [0.0, 1.0, 0.5, f32::NAN, f32::INFINITY, f32::MAX, 65504.0, 65519.9, 65520.0, 65024.0, 65408.0, 1e-45];
    let ties = [-25.0, -24.0, -21.0, -20.0, -15.0, -14.0, 0.0].into_iter().flat_map(|power: f32| {
        [1.0, 1.5, 1.0 + 1.0 / 2048.0, 1.0 + 3.0 / 128.0, 1023.0 / 512.0].map(|x| x * power.exp2())
    });
    let special: Vec<f32> = edges.into_iter().chain(ties).flat_map(|x| [x, -x, x.next_down(), x.next_up()]).collect();
    let mut channel = || match (scalar, random.u8(..3)) {
        (Scalar::F32, 0) => special[random.usize(..special.len())].to_bits(),
        (Scalar::F32, 1) => between(random, -1.1, 1.1).to_bits(),
        (Scalar::F32, _) => between(random, -27.0, 17.0).exp2().to_bits(),
        _ => (random.i32(..) >> random.u32(..32)).cast_unsigned(),
    };
    (0..1024).map(|_| [(); 4].map(|()| channel())).collect()
}

/// Whether two values are the same, but for the rounding of an `f32`.
pub fn is_close(found: f64, exact: f64) -> bool {
    found == exact || (found.is_nan() && exact.is_nan()) || (found - exact).abs() <= 1.2e-7 * exact.abs().min(1.0)
}

#[test]
fn the_host_decodes_every_format() {
    let random = &mut Rng::with_seed(12);
    for format in uncompressed() {
        let codec = Codec::of(format);
        assert_eq!(format.bytes(), codec.bytes(), "{format:?}");
        let every_half = (0..=u16::MAX).filter(|_| format == Format::R16Float).map(u128::from);
        for texel in (0..2000).map(|_| random.u128(..)).chain([0, u128::MAX]).chain(every_half) {
            let bytes = texel.to_le_bytes();
            let (found, exact) = (numbers(format, format.decode(format.read(&bytes))), codec.decode(&bytes));
            assert!((0..4).all(|at| is_close(found[at], exact[at])), "{format:?}: {found:?}, not {exact:?}");
        }
    }
}

#[test]
fn the_host_encodes_every_format() {
    for format in uncompressed() {
        let (codec, mut found) = (Codec::of(format), vec![0; format.bytes()]);
        for color in awkward_colors(format.scalar()) {
            format.write(format.encode(color), &mut found);
            assert_eq!(found, codec.encode(numbers(format, color)), "{:?} as {format:?}", numbers(format, color));
        }
    }
}

#[test]
fn a_stored_depth_or_colour_survives_being_decoded_and_encoded() {
    for (format, step) in [(Format::Depth24Unorm, 251), (Format::Depth16Unorm, 1), (Format::R8Unorm, 1)] {
        let greatest = format.fields()[0].max();
        for bits in (0..greatest).step_by(step).chain([greatest]) {
            assert_eq!(format.encode(format.decode([bits, 0, 0, 0]))[0], bits, "{format:?}");
        }
        assert_eq!(f32::from_bits(format.decode([greatest, 0, 0, 0])[0]), 1.0);
    }
}

#[test]
fn compressed_blocks_decode_as_in_another_decoder() {
    use texture2ddecoder as other;
    type Decoder = fn(&[u8], &mut [u32]);
    // The other decoder gives bytes. It ignores BC1's alpha, and lets BC2 and BC3 have BC1's three-colour mode.
    let cases: [(Format, Decoder); 6] = [
        (Format::Bc1Rgb, other::decode_bc1_block),
        (Format::Bc2, other::decode_bc2_block),
        (Format::Bc3, other::decode_bc3_block),
        (Format::Bc4Unorm, other::decode_bc4_block),
        (Format::Bc5Unorm, other::decode_bc5_block),
        (Format::Bc7, other::decode_bc7_block),
    ];
    let random = &mut Rng::with_seed(13);
    for (format, decode) in cases {
        let texels = format.decompressed().unwrap();
        for _ in 0..300 {
            let mut block = random.u128(..).to_le_bytes();
            match format {
                Format::Bc2 | Format::Bc3 => (block[9], block[11]) = (block[9] | 128, block[11] & 127),
                Format::Bc7 => block[0] |= 128,
                _ => {}
            }
            let mut expected = [0; 16];
            decode(&block, &mut expected);
            for (pixel, bgra) in format.decompress(&block).into_iter().zip(expected) {
                let found = numbers(texels, texels.decode(pixel)).map(|value| 255.0 * value.min(1.0));
                let bytes = [2, 1, 0, 3].map(|byte| f64::from(bgra.to_le_bytes()[byte]));
                assert!(
                    (0..format.channels()).all(|at| (found[at] - bytes[at]).abs() < 1.01),
                    "{format:?}: {found:?}, {bytes:?}"
                );
            }
        }
    }
}

#[test]
fn compressed_blocks_hold_transparency_and_negative_values() {
    let texel = |format: Format, block: u128, index: usize| {
        let texels = format.decompressed().unwrap();
        Vec4::from(texels.decode(format.decompress(&block.to_le_bytes())[index]).map(f32::from_bits))
    };
    // Blue is the lesser end, so there are three colours. The first texels take each index in turn.
    let three_colors = 0b11_10_01_00 << 32 | 0xf800 << 16 | 0x001f;
    assert_eq!(
        [0, 1, 3].map(|at| texel(Format::Bc1, three_colors, at)),
        [Vec4::Z + Vec4::W, Vec4::X + Vec4::W, Vec4::ZERO]
    );
    assert_eq!(texel(Format::Bc1Rgb, three_colors, 3), Vec4::W);
    // From 127 to -127 in sevenths.
    let ramp = 0o7210 << 16 | 0x81 << 8 | 0x7f;
    for (at, expected) in [1.0, -1.0, 5.0 / 7.0, -5.0 / 7.0].into_iter().enumerate() {
        assert!((texel(Format::Bc4Snorm, ramp, at).x - expected).abs() < 2e-5);
        assert!((texel(Format::Bc5Snorm, ramp << 64, at).y - expected).abs() < 2e-5);
    }
}

/// The mode with one region, whose ends have 10 bits and are stored as they are.
#[test]
fn bc6h_blocks_decode_by_the_formulas_of_the_specification() {
    const WEIGHTS: [i32; 16] = [0, 4, 9, 13, 17, 21, 26, 30, 34, 38, 43, 47, 51, 55, 60, 64];
    let random = &mut Rng::with_seed(15);
    for is_signed in [false, true].repeat(100) {
        let block = random.u128(..) << 5 | 0b00011;
        let field = |offset: usize, width: usize| ((block >> offset) % (1 << width)) as i32;
        let end = |offset: usize| match (field(offset, 10), field(offset, 10) << 22 >> 22) {
            (0, _) => 0,
            (_, signed) if is_signed && signed.abs() >= 511 => 0x7fff * signed.signum(),
            (_, signed) if is_signed => 64 * signed + 32 * signed.signum(),
            (1023, _) => 0xffff,
            (unsigned, _) => 64 * unsigned + 32,
        };
        let format = if is_signed { Format::Bc6hSfloat } else { Format::Bc6hUfloat };
        for (texel, pixel) in format.decompress(&block.to_le_bytes()).into_iter().enumerate() {
            let weight = WEIGHTS[if texel == 0 { field(65, 3) } else { field(64 + 4 * texel, 4) } as usize];
            let expected = [5, 15, 25].map(|offset| {
                let mixed = (end(offset) * (64 - weight) + end(offset + 30) * weight + 32) >> 6;
                let magnitude = half::f16::from_bits((mixed.abs() * 31 / if is_signed { 32 } else { 64 }) as u16);
                magnitude.to_f32() * mixed.signum() as f32
            });
            let found = Format::Rgba16Float.decode(pixel).map(f32::from_bits);
            assert_eq!(found, [expected[0], expected[1], expected[2], 1.0], "{format:?}");
        }
    }
}

fn color_formats(scalar: Scalar) -> Vec<Format> {
    uncompressed().filter(|format| format.is_color() && format.scalar() == scalar).collect()
}

/// A shader that writes the bits in `colors`, one entry for each column, to this many targets.
fn column_shader(scalar: Scalar, targets: usize) -> Shader {
    let (ty, value) = match scalar {
        Scalar::U32 => ("UVec4", "bits"),
        Scalar::I32 => ("IVec4", "ivec4(bits)"),
        _ => ("Vec4", "uint_bits_to_float(bits)"),
    };
    let stage = fragment_with_outputs("let bits = colors[pixel.x as I32]", &vec![value.to_owned(); targets]);
    shader(&["@uniform static colors: Slice[UVec4]\n", &stage.replace(": Vec4,", &format!(": {ty},"))])
}

fn draw_columns(renderer: &Renderer, targets: &[ColorTarget], colors: &[[u32; 4]], images: &mut [Image]) {
    let shader = column_shader(targets[0].format.scalar(), targets.len());
    let pipeline = renderer.pipeline(&shader).targets(targets.to_vec()).build().unwrap();
    let colors: Vec<_> = colors.iter().copied().map(UVec4::from).collect();
    render_over(renderer, images, &[Draw::new(&pipeline).with("colors", colors).unwrap()]);
}

#[test]
fn a_shader_stores_every_colour_format() {
    for scalar in [Scalar::F32, Scalar::U32, Scalar::I32] {
        let colors = awkward_colors(scalar);
        for formats in color_formats(scalar).chunks(8) {
            let encoded = |&format: &Format| {
                let codec = Codec::of(format);
                colors.iter().flat_map(|&color| codec.encode(numbers(format, color))).collect::<Vec<_>>()
            };
            let expected: Vec<_> = formats.iter().map(encoded).collect();
            on_every_shape(|renderer| {
                let targets: Vec<_> = formats.iter().map(|&format| format.into()).collect();
                let mut images: Vec<_> =
                    formats.iter().map(|&format| Image::new(colors.len() as u32, 1, format).unwrap()).collect();
                draw_columns(renderer, &targets, &colors, &mut images);
                images.iter().zip(&expected).for_each(|(image, bytes)| assert!(image.bytes() == bytes, "{image:?}"));
            });
        }
    }
}

#[test]
fn every_float_format_blends_and_masks() {
    const WIDTH: usize = 50;
    let random = &mut Rng::with_seed(14);
    let mut colors = || [(); WIDTH].map(|()| random_vector(random, -1.2, 1.2).to_array().map(f32::to_bits));
    let (sources, destinations) = (colors(), colors());
    let blend = Blend::both(BlendComponent::sum(BlendFactor::DestinationAlpha, BlendFactor::OneMinusSourceAlpha));
    for formats in color_formats(Scalar::F32).chunks(8) {
        let target = |(index, &format): (usize, _)| ColorTarget {
            format,
            blend,
            writes: ColorWrites::all() - ColorWrites::from_bits_truncate(1u8 << (index % 5)),
        };
        let targets: Vec<_> = formats.iter().enumerate().map(target).collect();
        let start = |&format: &Format| {
            let bytes = destinations.map(|color| Codec::of(format).encode(numbers(format, color))).concat();
            Image::from_pixels(WIDTH as u32, 1, format, &bytes).unwrap()
        };
        let before: Vec<_> = formats.iter().map(start).collect();
        on_every_shape(|renderer| {
            let mut after = before.clone();
            draw_columns(renderer, &targets, &sources, &mut after);
            for (index, &ColorTarget { format, writes, .. }) in targets.iter().enumerate() {
                let codec = Codec::of(format);
                let fit = |value: f64| codec.range().map_or(value, |(least, greatest)| value.clamp(least, greatest));
                for (x, &source) in sources.iter().enumerate() {
                    let [old, found] =
                        [&before, &after].map(|all| codec.decode(&all[index].bytes()[x * codec.bytes()..]));
                    let new = numbers(format, source).map(fit);
                    // The result lies between the stored forms of values just below and just above the exact one.
                    let [low, high] = [-1e-6, 1e-6].map(|error| {
                        codec.decode(&codec.encode(std::array::from_fn(|at| match writes.has(at) {
                            true => new[at] * old[3] + old[at] * fit(1.0 - new[3]) + error,
                            false => old[at],
                        })))
                    });
                    let fits = (0..4).all(|at| (low[at]..=high[at]).contains(&found[at]));
                    assert!(fits, "{format:?} with {writes:?}: {found:?}, not {low:?}");
                }
            }
            after
        });
    }
}
