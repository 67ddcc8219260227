//! Every format as a texture, against the scalar codec.

use crate::formats::{is_close, numbers};
use crate::rig::*;
use crate::scalar_codec::{Codec, uncompressed};
use fastrand::Rng;
use qlpipe::glam::{Vec4, uvec2, vec4};
use qlpipe::*;

const SIZE: [u32; 2] = [7, 5];

/// Reads up to eight textures whose channels have one type, each into its own target. `call` may use `pixel`.
fn read(renderer: &Renderer, textures: &[Texture], sampler: Sampler, call: &str) -> Vec<Image> {
    let scalar = textures[0].format().scalar();
    let prefix = [(Scalar::U32, "U"), (Scalar::I32, "I")].iter().find(|own| own.0 == scalar).map_or("", |own| own.1);
    let names: Vec<_> = (0..textures.len()).map(|index| format!("image{index}")).collect();
    let declarations: String =
        names.iter().map(|name| format!("@uniform static {name}: {prefix}Texture2D\n")).collect();
    let stage = fragment_with_outputs("", &names.iter().map(|name| format!("{name}.{call}")).collect::<Vec<_>>());
    let shader = shader(&[&declarations, &stage.replace(": Vec4,", &format!(": {prefix}Vec4,"))]);
    let (format, named) = (Format::of_words(scalar, 4), names.iter().zip(textures));
    let builder = renderer.pipeline(&shader).targets(vec![format; textures.len()]);
    let builder =
        named.clone().fold(builder, |builder, (name, texture)| builder.texture(name, texture.format(), sampler));
    let draw =
        named.fold(Draw::new(&builder.build().unwrap()), |draw, (name, texture)| draw.with(name, texture).unwrap());
    let mut images = vec![Image::new(SIZE[0], SIZE[1], format).unwrap(); textures.len()];
    render_over(renderer, &mut images, &[draw]);
    images
}

/// A texture that holds an image's bytes as they are, where its format can be sampled.
pub fn in_place(image: &Image) -> Texture {
    if !image.format().supports(Usage::SAMPLED) {
        return Texture::new(image, Mipmaps::None).unwrap();
    }
    let texture = Texture::blank(TextureDescription::new(image.size().x, image.size().y, image.format())).unwrap();
    texture.write(image).unwrap();
    texture
}

/// Calls `test` with the formats of one type, eight at a time, on one shape after another.
fn in_batches(scalar: Scalar, mut test: impl FnMut(&Renderer, &[Format])) {
    let formats: Vec<_> = uncompressed().filter(|format| format.scalar() == scalar).collect();
    formats.chunks(8).zip(renderers_with(&Options::default()).iter().cycle()).for_each(|(batch, on)| test(on, batch));
}

#[test]
fn any_bits_of_any_format_are_fetched_exactly() {
    let random = &mut Rng::with_seed(22);
    let mut noise = |&format: &Format| {
        let mut image = Image::new(SIZE[0], SIZE[1], format).unwrap();
        random.fill(image.bytes_mut());
        // As a float, this word would be a signalling NaN.
        image.words_mut()[0] = 0x7f80_0001;
        image
    };
    for scalar in [Scalar::F32, Scalar::U32, Scalar::I32] {
        // Integers are not mixed, whatever the filter.
        let call =
            if scalar == Scalar::F32 { "fetch(ivec2(pixel.xy))" } else { "sample((pixel.xy + 0.3) / vec2(7, 5))" };
        in_batches(scalar, |renderer, formats| {
            let images: Vec<_> = formats.iter().map(&mut noise).collect();
            let textures: Vec<_> = images.iter().map(in_place).collect();
            for (image, found) in images.iter().zip(read(renderer, &textures, Sampler::default(), call)) {
                let (format, codec) = (image.format(), Codec::of(image.format()));
                for (bytes, &color) in image.bytes().chunks(format.bytes()).zip(found.words().as_chunks().0) {
                    let (found, exact) = (numbers(format, color), codec.decode(bytes));
                    assert!((0..4).all(|at| is_close(found[at], exact[at])), "{format:?}: {found:?}, not {exact:?}");
                }
            }
        });
    }
}

#[test]
fn every_float_format_is_filtered() {
    let (random, sampler) = (&mut Rng::with_seed(23), Sampler::new(Filter::Bilinear, Wrap::Repeat));
    in_batches(Scalar::F32, |renderer, formats| {
        let images: Vec<_> = formats.iter().map(|&format| random_image(random, SIZE, format)).collect();
        let textures: Vec<_> = images.iter().map(in_place).collect();
        let found = read(renderer, &textures, sampler, "sample((pixel.xy + vec2(0.25, 0.5)) / vec2(7, 5))");
        for (image, found) in images.iter().zip(found) {
            println!("{image:?}");
            let mut texels = colors(image);
            if matches!(image.format(), Format::Rgba8Srgb | Format::Bgra8Srgb) {
                // The filter takes linear light in 16 bits.
                texels.iter_mut().for_each(|texel| *texel = (*texel * 65280.0).round() / 65280.0);
            }
            let texel = |x: u32, y: u32| texels[(y % SIZE[1] * SIZE[0] + x % SIZE[0]) as usize];
            let row = |x, y| texel(x, y).lerp(texel(x + 1, y), 0.25);
            assert_pixels(&found, 1e-6, |x, y| row(x, y).lerp(row(x, y + 1), 0.5));
        }
    });
}

#[test]
fn srgb_is_filtered_to_the_same_bits_in_place_and_decoded() {
    let (random, sampler) = (&mut Rng::with_seed(24), Sampler::new(Filter::Bilinear, Wrap::Mirror));
    on_every_shape(|renderer| {
        let image = random_image(random, SIZE, Format::Rgba8Srgb);
        let textures = [in_place(&image), Texture::new(&image, Mipmaps::None).unwrap()];
        let found = read(renderer, &textures, sampler, "sample(pixel.xy * 0.17)");
        assert_eq!(found[0].words(), found[1].words());
    });
}

#[test]
fn compressed_textures_show_their_blocks_up_to_their_edges() {
    let (random, renderer) = (&mut Rng::with_seed(24), any_renderer());
    let formats: Vec<_> = Format::ALL.iter().copied().filter(|format| format.decompressed().is_some()).collect();
    for formats in formats.chunks(8) {
        let images: Vec<_> = formats.iter().map(|&format| random_image(random, SIZE, format)).collect();
        let textures: Vec<_> = images.iter().map(|image| Texture::new(image, Mipmaps::Generate).unwrap()).collect();
        for (image, found) in
            images.iter().zip(read(&renderer, &textures, Sampler::default(), "fetch(ivec2(pixel.xy))"))
        {
            let (format, codec) = (image.format(), Codec::of(image.format().decompressed().unwrap()));
            assert_eq!(image.bytes().len(), 4 * format.bytes());
            assert_pixels(&found, 1e-5, |x, y| {
                let block = format.decompress(&image.bytes()[(y / 4 * 2 + x / 4) as usize * format.bytes()..]);
                let bytes = block[(y % 4 * 4 + x % 4) as usize].map(u32::to_le_bytes);
                Vec4::from(codec.decode(bytes.as_flattened()).map(|value| value as f32))
            });
        }
    }
}

#[test]
fn a_texture_gives_back_the_image_that_it_was_made_from() {
    let random = &mut Rng::with_seed(25);
    for format in uncompressed() {
        let image = random_image(random, SIZE, format);
        let copy = Texture::new(&image, Mipmaps::None).unwrap().to_image().unwrap();
        assert_eq!((copy.format(), colors(&copy)), (format, colors(&image)));
    }
}

#[test]
fn mipmaps_of_your_own_are_kept() {
    let [large, small] = [(2, 10u8), (1, 200)].map(|(side, value)| {
        Image::from_pixels(side, side, Format::R8Unorm, &vec![value; (side * side) as usize]).unwrap()
    });
    let texture = Texture::from_levels(Dimension::D2, &[&[&large], &[&small]]).unwrap();
    assert_eq!(texture.level(1).unwrap().to_image().unwrap(), small);
    assert_eq!(texture.level(1).unwrap().size(), uvec2(1, 1));
}

#[test]
fn views_swizzle_and_reinterpret() {
    let image = Image::from_pixels(SIZE[0], SIZE[1], Format::Rgba8Srgb, &[[51u8, 102, 153, 204]; 35]).unwrap();
    let plain = in_place(&image).reinterpreted(Format::Rgba8).unwrap();
    let swizzled = plain.swizzled([Swizzle::Alpha, Swizzle::Zero, Swizzle::Red, Swizzle::One]);
    let twice = swizzled.swizzled([Swizzle::Blue, Swizzle::Alpha, Swizzle::Red, Swizzle::Green]);
    let expected = [vec4(0.2, 0.4, 0.6, 0.8), vec4(0.8, 0.0, 0.2, 1.0), vec4(0.2, 1.0, 0.8, 0.0)];
    assert_eq!(plain.to_image().unwrap().bytes(), image.bytes());
    let found = read(&any_renderer(), &[plain, swizzled, twice], Sampler::default(), "sample(pixel.xy)");
    found.iter().zip(expected).for_each(|(image, color)| assert_pixels(image, 1e-6, |_, _| color));
}
